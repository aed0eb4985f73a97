"""Takes the time axis from each tensor that one turn of a recurrence makes and uses up, so that it stays in cache."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from sympy import Expr

from eqc.compiler.analysis.dependence import Sweep
from eqc.compiler.ir.expr import ONE, TRUE, ZERO, Read
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, Equation, Tensor
from eqc.compiler.ir.traversal import replace_reads

from .tasks import Task, is_clock


def fold_turns(
    tasks: Sequence[Task], tensors: Mapping[str, Tensor], kept: Container[str]
) -> tuple[list[Task], dict[str, Tensor]]:
    """The `kept` tensors stay as they are. A recurrence's `local` lists those that lost an axis to it."""
    uses, folded = Counter(access.name for access in _accesses(tasks)), dict(tensors)

    def fold(task: Task) -> Task:
        if task.sweep is None:
            return task
        inside: dict[str, list[Read]] = {}
        for access in _accesses(task.inner):
            inside.setdefault(access.name, []).append(access)
        own = (name for name in inside if name in task.writes and name not in kept and len(inside[name]) == uses[name])
        clocks = {name: axis for name in own if (axis := _clock(inside[name], task.sweep.axis.index)) is not None}
        for name, axis in clocks.items():
            folded[name] = replace(folded[name], axes=folded[name].axes[:axis] + folded[name].axes[axis + 1 :])
        return replace(
            task, inner=tuple(fold(_without(inner, clocks)) for inner in task.inner), local=frozenset(clocks)
        )

    shortened = [fold(task) for task in tasks]
    for sweep in _halting(shortened):
        shortened = _with_two_turns(shortened, sweep, folded)
    return shortened, folded


def _halting(tasks: Iterable[Task]) -> Iterator[Sweep]:
    for task in tasks:
        yield from [task.sweep] if task.sweep and task.sweep.halts else []
        yield from _halting(task.inner)


def _with_two_turns(tasks: Sequence[Task], sweep: Sweep, tensors: dict[str, Tensor]) -> list[Task]:
    """A loop that halts keeps the turn before in place 0 and its own in place 1, and ends each turn with a copy."""
    time, own = sweep.axis.index, sweep.clocks
    clocks = {read.name: read.args.index(time) for read in _accesses(tasks) if read.name in own and time in read.args}
    for name, axis in clocks.items():
        axes = tensors[name].axes
        tensors[name] = replace(
            tensors[name], axes=(*axes[:axis], Axis(axes[axis].index, ZERO, ONE), *axes[axis + 1 :])
        )
    places = {time: ONE, time - 1: ZERO, sweep.axis.hi: ONE}

    def moved(read: Read) -> Read:
        return Read(
            read.name, *(places.get(x, x) if k == clocks.get(read.name) else x for k, x in enumerate(read.args))
        )

    def copy(equation: Equation) -> Equation:
        axis = clocks[equation.tensor]
        at = (*equation.at[:axis], ZERO, *equation.at[axis + 1 :])
        return replace(equation, at=at, body=Read(equation.tensor, *equation.at), guard=TRUE)

    def rewritten(task: Task) -> Task:
        inner = tuple(map(rewritten, task.inner))
        if task.sweep is sweep:
            carried = (
                x for x in inner if x.equation and x.equation.tensor in clocks and x.equation.op == Combine.ASSIGN
            )
            inner += tuple(replace(x, equation=copy(x.equation), across=frozenset()) for x in carried if x.equation)
        if (equation := task.equation) is None:
            return replace(task, inner=inner)
        at = moved(Read(equation.tensor, *equation.at)).args
        turn = at[clocks[equation.tensor]] if equation.tensor in clocks else None
        loops = tuple(Axis(turn, ZERO, ONE) if loop.index == turn else loop for loop in equation.loops)
        return replace(task, equation=replace(equation, at=at, loops=loops).map(lambda x: replace_reads(x, moved)))

    return list(map(rewritten, tasks))


def _accesses(tasks: Iterable[Task]) -> Iterator[Read]:
    for task in tasks:
        yield from (Read(task.equation.tensor, *task.equation.at), *task.equation.reads) if task.equation else ()
        yield from _accesses(task.inner)


def _clock(accesses: Sequence[Read], time: Expr) -> int | None:
    """The axis on which every access is at one place, which no two turns share."""
    for axis, places in enumerate(zip(*(access.args for access in accesses), strict=True)):
        if len(set(places)) == 1 and is_clock(places[0], time):
            return axis
    return None


def _without(task: Task, clocks: Mapping[str, int]) -> Task:
    def shortened(read: Read) -> Read:
        return Read(read.name, *(place for axis, place in enumerate(read.args) if axis != clocks.get(read.name)))

    def rewritten(equation: Equation) -> Equation:
        at = shortened(Read(equation.tensor, *equation.at)).args
        return replace(equation, at=at).map(lambda expr: replace_reads(expr, shortened))

    inner = tuple(_without(inner, clocks) for inner in task.inner)
    return replace(task, equation=task.equation and rewritten(task.equation), inner=inner)
