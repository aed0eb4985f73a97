"""Puts a statement in a kernel, inside as many of the kernel's last loops as it can share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent
from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.ops import COSTLY
from eqc.compiler.ir.program import Axis, Equation, Tensor
from eqc.compiler.ir.traversal import substitute

from .loop_ir import Assignment, Loop, Node, Start, Target, leaves
from .tasks import own_example


@dataclass(frozen=True)
class Nest:
    """An equation with its loops in order. Each outer loop is by itself a subscript of the element written."""

    equation: Equation
    start: Start
    outer: tuple[Axis, ...]
    lane: Expr | None

    @property
    def split_depth(self) -> int:
        """Workers who share a block of examples divide the loop inside the one over those, if there is any."""
        return int(len(self.outer) > 1 and self.outer[0].is_example)


def as_nest(equation: Equation, start: Start, tensors: Mapping[str, Tensor], target: Target) -> Nest:
    loops = {loop.index: loop for loop in equation.loops}
    # On a CPU, the loops after a subscript that data chooses stay inside it, so a row is scattered in one piece.
    subscripts = equation.at if target.is_device else takewhile(lambda subscript: not reads(subscript), equation.at)
    outer = tuple(loops[subscript] for subscript in dict.fromkeys(subscripts) if subscript in loops)
    example = None if target.within_example else own_example(equation)
    lane = None if target.is_device else example.index if example else _best_lane(equation, outer, target)
    if target.is_cooperative and own_example(equation):
        outer = _longest_first(outer, lane, target.lanes)
    return Nest(equation, start, outer, lane)


def _longest_first(outer: tuple[Axis, ...], lane: Expr | None, lanes: int) -> tuple[Axis, ...]:
    """After the examples comes the loop that workers can best divide."""

    def length(loop: Axis) -> int:
        return min(extent(loop) // (lanes if loop.index == lane else 1), cost_model.MIN_SPLIT_EXTENT)

    best = max((loop for loop in outer if not loop.is_example), key=length, default=None)
    return tuple(sorted(outer, key=lambda loop: (not loop.is_example, loop != best, extent(loop) == 1)))


def jumps(equation: Equation, loop: Axis) -> int:
    """How many accesses move along the loop by other steps than to the next element."""
    moved = [read for read in (Read(equation.tensor, *equation.at), *equation.reads) if loop.index in symbols(read)]
    return sum([slope(p, loop.index) for p in read.args] != [0] * (len(read.args) - 1) + [1] for read in moved)


def _best_lane(equation: Equation, outer: tuple[Axis, ...], target: Target) -> Expr | None:
    """The loop along which the fewest accesses jump about."""

    def cost(loop: Axis) -> float:
        used = min(1.0, extent(loop) / target.lanes)
        folding = cost_model.LANE_REDUCTION_COST / extent(loop) if loop in equation.bound else 0
        return (1 + jumps(equation, loop) * target.lanes * cost_model.GATHER_COST) / used + folding * target.lanes

    last = [loop for loop in equation.loops if loop.index in equation.at[-1:]]
    if target.is_cooperative and not last:  # as in a concatenation, whose subscript has several digits
        last = [loop for loop in equation.free if slope(equation.at[-1], loop.index) == 1][:1]
    candidates = [x for x in (*(last or outer[-1:]), *equation.bound) if extent(x) > 1 and not x.is_example]
    best = min(candidates, key=cost, default=None)
    # Gathering pays where it lets much arithmetic be done in vectors.
    costly = sum(is_op(x, *COSTLY) for x in nodes(equation.body))
    cheap = sum(is_op(x, ops.SELECT, ops.MAXIMUM, ops.MINIMUM) for x in nodes(equation.body))
    arithmetic = cost_model.COSTLY_OPERATOR_WEIGHT * costly + cheap
    return best.index if best and cost(best) < target.lanes * (1 + arithmetic) else None


def shared_loops(body: list[Node], nest: Nest, target: Target) -> list[Loop]:
    """The loops at the end of `body` that the nest can join.

    In a cooperative plan, one number for each row gives up its vectors to stay in the loop over those rows.
    """
    is_whole = target.is_cooperative and len(nest.equation.loops) == len(nest.outer) > 0
    is_one_a_row = is_whole and nest.outer[nest.split_depth].index == nest.lane
    joined: list[Loop] = []
    names: dict[Expr, Expr] = {}
    for axis in nest.outer:
        last = body[-1] if body else None
        if not isinstance(last, Loop) or (last.axis.lo, last.axis.hi) != (axis.lo, axis.hi):
            break
        names[axis.index] = last.axis.index
        agrees = last.is_vector == (axis.index == nest.lane) or (is_one_a_row and not last.is_vector)
        if not agrees or not _is_aligned(last, nest.equation, names):
            break
        joined.append(last)
        body = last.body
    return joined


def _is_aligned(loop: Loop, equation: Equation, names: Mapping[Expr, Expr]) -> bool:
    """Does each iteration of the loop touch only its own part of whatever both sides use, and one writes?"""
    write = Read(equation.tensor, *equation.at)
    for leaf in leaves(loop.body):
        assert isinstance(leaf, Assignment)
        other = Read(leaf.equation.tensor, *leaf.equation.at)
        for ours, theirs in (
            (write, other),
            *((r, other) for r in equation.reads),
            *((write, r) for r in leaf.equation.reads),
        ):
            if ours.name == theirs.name:
                pairs = zip(ours.args, theirs.args, strict=True)
                if not any(substitute(a, names) == b == loop.axis.index for a, b in pairs):
                    return False
    return True


def insert(body: list[Node], nest: Nest, joined: list[Loop]) -> None:
    loops = list(joined)
    for axis in nest.outer[len(joined) :]:
        loop = Loop(axis.fresh(), axis.index == nest.lane)
        (loops[-1].body if loops else body).append(loop)
        loops.append(loop)
    names = {axis.index: loop.axis.index for axis, loop in zip(nest.outer, loops, strict=True)}
    inner = {axis.index: axis.fresh() for axis in nest.equation.loops if axis.index not in names}
    names |= {index: axis.index for index, axis in inner.items()}
    equation = replace(nest.equation.substitute(names), loops=tuple(inner.values()))
    lane = inner[nest.lane].index if nest.lane in inner else None
    (loops[-1].body if loops else body).append(Assignment(equation, nest.start, lane))
