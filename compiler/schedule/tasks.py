"""Turns ordered equations into tasks: what each reads and writes, how it starts, and how it relates to the examples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sympy import Expr

from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.analysis.dependence import Sweep, flatten, order
from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE, ZERO, Operator, Read, factors, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind, Origin
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.program import IDENTITY, Axis, Builder, Equation, Program, Tensor, indices

from .loop_ir import ACROSS_WORKERS, FRESH, Start, Target


@dataclass(frozen=True, eq=False)
class Task:
    """One equation, one recurrence of tasks, or the fetch of the input `fetched`."""

    equation: Equation | None = None
    start: Start = Start.OVERWRITE
    by_example: bool = False
    across: frozenset[str] = frozenset()
    """The per-example tensors that it reads at other examples than its own."""
    sweep: Sweep | None = None
    inner: tuple[Task, ...] = ()
    fetched: str = ""
    local: frozenset[str] = frozenset()
    """What each iteration of the recurrence makes anew."""

    @cached_property
    def reads(self) -> frozenset[str]:
        own = [read.name for read in self.equation.reads] if self.equation else []
        return frozenset(own).union(*(task.reads for task in self.inner))

    @cached_property
    def writes(self) -> frozenset[str]:
        own = [self.equation.tensor] if self.equation else [self.fetched] if self.fetched else []
        return frozenset(own).union(*(task.writes for task in self.inner))


def own_example(equation: Equation) -> Axis | None:
    """The example loop that runs across the lanes."""
    examples = [loop for loop in equation.loops if loop.is_example]
    return next((loop for loop in examples if loop.index in equation.at[:1]), examples[0] if examples else None)


def with_partial_sums(
    program: Program, across: Mapping[EquationKind, Operator] = ACROSS_WORKERS
) -> tuple[Program, set[str]]:
    """Each worker reduces its own examples into its own copy of a tensor, and the copies are then combined."""
    builder, partial = Builder(program, keep_equations=False), set[str]()
    for name, own in program.definitions.items():
        tensor = program.tensors[name]
        folds = [equation for equation in own if own_example(equation) and not tensor.examples]
        if folds:
            copy = builder.declare(name, tensor.axes, tensor.span)
            partial.add(copy.name)
            builder.equations += [replace(equation, tensor=copy.name) for equation in folds]
            kind, body = folds[0].op if len(own) > len(folds) else Combine.ASSIGN, across[folds[0].op](copy.read())
            builder.equations.append(
                replace(folds[0], at=copy.read().args, loops=copy.axes, body=body, op=kind, guard=TRUE)
            )
        builder.equations += [equation for equation in own if equation not in folds]
    return builder.program(), partial


def with_own_examples_first(program: Program) -> Program:
    """A contraction over the first of two example axes takes a transposed copy, which has its lanes side by side."""
    builder = Builder(program, keep_equations=False)
    for equation in program.equations:
        own, operands = own_example(equation), factors(equation.body)
        is_contraction = equation.op == Combine.SUM and len(operands) == 2 and equation.guard == TRUE
        for read in (x for x in operands if is_contraction and isinstance(x, Read)):
            if own and program.tensors[read.name].examples == 2 and read.args[0] != own.index == read.args[1]:
                others = [loop for loop in equation.loops if loop is not own and read.has(loop.index)]
                if len(others) + 1 < len(equation.loops):
                    copy = builder.define_over(
                        [own, *others], replace(equation, loops=(), body=read, op=Combine.ASSIGN)
                    )
                    equation = replace(equation, body=equation.body.xreplace({read: copy}))
        builder.equations.append(equation)
    return builder.program()


def with_plain_operands(program: Program) -> Program:
    """A matrix routine takes a buffer with two strides."""
    builder = Builder(program, keep_equations=False)
    for equation in program.equations:
        if equation.op in PRIMITIVES:
            body, matrix = equation.body, equation.loops[-2:]
            strided = isinstance(body, Read) and all(slope(p, a.index) is not None for p in body.args for a in matrix)
            if not strided or len(equation.reads) > 1:
                equation = replace(equation, body=builder.define(equation, body))
        builder.equations.append(equation)
    return builder.program()


def tasks(entry: Entry, partial: set[str], target: Target) -> list[Task]:
    program, started = entry.program, set[str]()
    found = [
        Task(fetched=n, by_example=not target.is_device)
        for n, t in program.tensors.items()
        if t.is_input and t.examples
    ]

    fills: dict[str, Equation] = {}

    def task(item: Equation | Sweep, starts: dict[str, Start], around: tuple[Sweep, ...] = ()) -> Task:
        if isinstance(item, Sweep):
            inner = [task(part, starts, (*around, item)) for part in item.body]
            count = Counter(equation.tensor for equation in flatten(item.body))
            anew = [name for name in item.time_axes if name in fills and count[name] == len(program.definitions[name])]
            first = [task(_in_this_iteration(fills.pop(name), (*around, item)), {}) for name in anew]
            return Task(sweep=item, inner=(*first, *inner))
        assigns = item.op == Combine.ASSIGN or item.op in PRIMITIVES
        start = Start.OVERWRITE if assigns else starts.pop(item.tensor, Start.ACCUMULATE)
        example = None if target.is_device else own_example(item)
        others = (
            r.name for r in item.reads if example and program.tensors[r.name].examples and r.args[0] != example.index
        )
        return Task(item, start, example is not None or item.tensor in partial, frozenset(others))

    for item in order(program):
        starts: dict[str, Start] = {}
        for name in dict.fromkeys(equation.tensor for equation in flatten([item]) if equation.tensor not in started):
            started.add(name)
            own, tensor = program.definitions[name], program.tensors[name]
            first = item if isinstance(item, Equation) else _first_in_each_iteration(item, own)
            if (first and _sets_all(first, tensor)) or _are_complete(own, tensor):
                starts[name] = Start.FRESH if name in partial else Start.OVERWRITE
            else:
                fills[name] = _fill(tensor, own, name in partial)
        main = task(item, starts)
        found += [*(task(fills.pop(name), {}) for name in list(fills)), main]
    zero = [tensor for name, tensor in program.tensors.items() if not tensor.is_input and name not in started]
    return [*(task(_fill(tensor, [], False), {}) for tensor in zero), *found, *(task(e, {}) for e in _commits(entry))]


def _in_this_iteration(fill: Equation, sweeps: Sequence[Sweep]) -> Equation:
    """A loop that halts uses the same memory in each iteration."""
    return fill.substitute({fill.at[s.time_axes[fill.tensor]]: s.axis.index for s in sweeps if s.halts})


def _first_in_each_iteration(sweep: Sweep, own: Sequence[Equation]) -> Equation | None:
    """The one of a tensor's equations that reaches each element before the others do, if that can be told."""
    if len(own) == 1:
        return own[0]
    timed = [item for item in sweep.body if isinstance(item, Equation) and item.tensor == own[0].tensor]
    subscripts = zip(*(equation.at for equation in timed), strict=True)
    in_step = any(len(set(column)) == 1 and is_time_subscript(column[0], sweep.axis.index) for column in subscripts)
    if len(timed) < len(own) or not in_step:
        return None
    return next(origin for item, origin in sweep.origins if item is timed[0])


def is_time_subscript(subscript: Expr, time: Expr) -> bool:
    """Does this subscript depend on nothing but the time, and differ at each?"""
    return symbols(subscript) == {time} and bool(slope(subscript, time))


def _sets_all(equation: Equation, tensor: Tensor) -> bool:
    bound = set(indices(equation.bound))
    return equation.covers(tensor) and all(symbols(part) & bound for part in conjuncts(equation.guard))


def _are_complete(pieces: Sequence[Equation], tensor: Tensor) -> bool:
    plain = all(piece.op == Combine.ASSIGN and piece.guard == TRUE for piece in pieces)
    return plain and sum(volume(piece.loops) for piece in pieces) == volume(tensor.axes)


def _fill(tensor: Tensor, own: Sequence[Equation], is_partial: bool) -> Equation:
    body: Expr = IDENTITY.get(own[0].op if own else Combine.ASSIGN, ZERO)
    guard = ops.EQ(FRESH, 1) if is_partial else TRUE
    return Equation(
        tensor.name, indices(tensor.axes), tensor.axes, body, guard=guard, span=tensor.span, note=Origin.START
    )


def _commits(entry: Entry) -> Iterator[Equation]:
    for name, source in entry.commits.items():
        new = entry.program.tensors[source]
        span = next((equation.span for equation in entry.program.definitions[source]), None)
        yield Equation(name, indices(new.axes), new.axes, new.read(), span=span)
