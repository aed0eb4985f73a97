"""Judges from a plan whether to vectorise within an example, along its own axes, or across examples.

The first suits examples which are large matrices, such as a sequence of tokens, and not those which are vectors.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent, points, volume
from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.ir.expr import symbols
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Axis, Equation, Program, indices

from .fusion import jumps
from .loop_ir import Assignment, Loop, Node, Plan, Product, kernels
from .tasks import own_example


class Batches(Enum):
    """The minibatches for which it pays to vectorise within an example."""

    ANY = auto()
    SMALL = auto()
    NONE = auto()


class Size(Enum):
    """Whether a model is worth a plan in which the workers share each block of examples, and divide every kernel."""

    SMALL = auto()
    MEDIUM = auto()
    """Only if a worker by itself cannot fill its vectors from one example."""
    LARGE = auto()


def may_vectorise_within(program: Program) -> bool:
    """Is an example much work, and is each equation about one at most?"""
    loops = [equation.loops for equation in program.equations if any(loop.is_example for loop in equation.loops)]
    are_separate = all(sum(x.is_example for x in own) == 1 for own in loops)
    return are_separate and sum(map(points, loops)) >= cost_model.MIN_EXAMPLE_POINTS


def size_of(entry: Entry) -> Size:
    program = entry.program
    by_example = [equation for equation in program.equations if own_example(equation)]
    if any(sum(x.is_example for x in e.loops) > 1 or e.op in PRIMITIVES for e in by_example):
        return Size.SMALL  # each worker takes its own examples' pairs, and factorises their matrices
    shared = [t for t in program.tensors.values() if t.role in (Role.PARAM, Role.GIVEN) and not t.examples]
    shared += [program.tensors[name] for name in entry.outputs.values()]
    if sum(points(tensor.axes) for tensor in shared) >= cost_model.MIN_COOPERATIVE_NUMBERS:
        return Size.LARGE
    if not by_example:
        is_large = sum(points(e.loops) for e in program.equations) >= cost_model.MIN_LARGE_PROGRAM_POINTS
        return Size.LARGE if is_large else Size.SMALL
    work = sum(points(equation.loops) for equation in by_example)
    if work >= cost_model.MIN_LARGE_EXAMPLE_POINTS:
        return Size.LARGE
    return Size.MEDIUM if work >= cost_model.MIN_COOPERATIVE_POINTS else Size.SMALL


def suits(plan: Plan) -> Batches:
    """For how many examples does a plan that vectorises within one use its vectors well enough?"""
    parts = [
        (work * volume(repeats), used)
        for kernel, repeats in kernels(plan.steps)
        for work, used in _parts(kernel.body, (), None, plan)
    ]
    useful, spent = sum(work for work, _ in parts), sum(work / used for work, used in parts)
    reuses_weights = useful >= cost_model.MIN_POINTS_PER_WEIGHT * _weights(plan)
    is_cooperative = plan.target.is_cooperative  # then a whole block of examples shares each weight
    if (reuses_weights or is_cooperative) and useful >= cost_model.MIN_EFFICIENCY_FOR_ANY_BATCH * spent:
        return Batches.ANY
    least = cost_model.MIN_COOPERATIVE_EFFICIENCY if is_cooperative else cost_model.MIN_EFFICIENCY_FOR_FEW_EXAMPLES
    return Batches.SMALL if useful >= least * spent else Batches.NONE


def _weights(plan: Plan) -> int:
    """How many numbers the examples share in their products."""
    products = (node for kernel, _ in kernels(plan.steps) for node in kernel.body if isinstance(node, Product))
    pairs = [(plan.tensors[node.a.name], plan.tensors[node.b.name]) for node in products]
    shared = {x.name: x for a, b in pairs for x in (a, b) if (a.examples or b.examples) and not x.examples}
    return sum(volume(tensor.axes) for tensor in shared.values())


def _parts(body: list[Node], around: tuple[Axis, ...], lane: Axis | None, plan: Plan) -> Iterator[tuple[int, float]]:
    """The work of each equation about an example, and the fraction of a vector that it uses."""
    lanes = plan.target.lanes
    for node in body:
        if isinstance(node, Loop):
            yield from _parts(node.body, (*around, node.axis), node.axis if node.is_vector else lane, plan)
        elif isinstance(node, Product | Assignment) and any(x.is_example for x in (*around, *node.equation.loops)):
            work = points((*around, *node.equation.loops))
            if isinstance(node, Product):
                rows = volume(node.rows)
                yield work, _fill(node.columns[-1], lanes) * rows / (rows + cost_model.PACKING_COST)
            else:
                own = next((loop for loop in node.equation.loops if loop.index == node.lane), lane)
                used = _statement_fill(node.equation, own, lanes)
                if node.equation.op == Combine.SUM and not _reads_afresh(node.equation, around):
                    yield work, used / cost_model.STATEMENT_COST  # across examples, the microkernel would take it
                else:
                    yield cost_model.STATEMENT_COST * work, used


def _reads_afresh(equation: Equation, around: tuple[Axis, ...]) -> bool:
    """Does some operand move with every loop? If none does, examples side by side would share what they load."""
    loops = set(indices((*around, *equation.loops)))
    return not equation.reads or any(loops <= symbols(read) for read in equation.reads)


def _fill(axis: Axis, lanes: int) -> float:
    return max(1, extent(axis)) / max(1, extent(axis) + -extent(axis) % lanes)


def _statement_fill(equation: Equation, lane: Axis | None, lanes: int) -> float:
    return _fill(lane, lanes) / (1 + jumps(equation, lane)) if lane else 1 / lanes
