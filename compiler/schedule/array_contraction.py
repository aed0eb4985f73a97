"""Array contraction: a tensor that one iteration of a recurrence makes and uses up loses its time axis.

Tasks and tensors go in, and come out with fewer axes, so that they stay in cache.
"""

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

from .tasks import Task, is_time_subscript


def contract_arrays(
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
        time = task.sweep.axis.index
        time_axes = {name: axis for name in own if (axis := _time_axis(inside[name], time)) is not None}
        for name, axis in time_axes.items():
            folded[name] = replace(folded[name], axes=folded[name].axes[:axis] + folded[name].axes[axis + 1 :])
        return replace(
            task, inner=tuple(fold(_without(inner, time_axes)) for inner in task.inner), local=frozenset(time_axes)
        )

    shortened = [fold(task) for task in tasks]
    for sweep in _halting(shortened):
        shortened = _double_buffered(shortened, sweep, folded)
    return shortened, folded


def _halting(tasks: Iterable[Task]) -> Iterator[Sweep]:
    for task in tasks:
        if task.sweep and task.sweep.halts:
            yield task.sweep
        yield from _halting(task.inner)


def _double_buffered(tasks: Sequence[Task], sweep: Sweep, tensors: dict[str, Tensor]) -> list[Task]:
    """A loop that halts keeps the iteration before in slot 0 and its own in slot 1, and ends each with a copy."""
    time, own = sweep.axis.index, sweep.time_axes
    time_axes = {x.name: x.args.index(time) for x in _accesses(tasks) if x.name in own and time in x.args}
    for name, axis in time_axes.items():
        axes = tensors[name].axes
        tensors[name] = replace(
            tensors[name], axes=(*axes[:axis], Axis(axes[axis].index, ZERO, ONE), *axes[axis + 1 :])
        )
    slots = {time: ONE, time - 1: ZERO, sweep.axis.hi: ONE}

    def moved(read: Read) -> Read:
        return Read(
            read.name, *(slots.get(x, x) if k == time_axes.get(read.name) else x for k, x in enumerate(read.args))
        )

    def copy(equation: Equation) -> Equation:
        axis = time_axes[equation.tensor]
        at = (*equation.at[:axis], ZERO, *equation.at[axis + 1 :])
        return replace(equation, at=at, body=Read(equation.tensor, *equation.at), guard=TRUE)

    def rewritten(task: Task) -> Task:
        inner = tuple(map(rewritten, task.inner))
        if task.sweep is sweep:
            carried = (
                x for x in inner if x.equation and x.equation.tensor in time_axes and x.equation.op == Combine.ASSIGN
            )
            inner += tuple(replace(x, equation=copy(x.equation), across=frozenset()) for x in carried if x.equation)
        if (equation := task.equation) is None:
            return replace(task, inner=inner)
        at = moved(Read(equation.tensor, *equation.at)).args
        iteration = at[time_axes[equation.tensor]] if equation.tensor in time_axes else None
        loops = tuple(Axis(iteration, ZERO, ONE) if loop.index == iteration else loop for loop in equation.loops)
        return replace(task, equation=replace(equation, at=at, loops=loops).map(lambda x: replace_reads(x, moved)))

    return list(map(rewritten, tasks))


def _accesses(tasks: Iterable[Task]) -> Iterator[Read]:
    for task in tasks:
        yield from (Read(task.equation.tensor, *task.equation.at), *task.equation.reads) if task.equation else ()
        yield from _accesses(task.inner)


def _time_axis(accesses: Sequence[Read], time: Expr) -> int | None:
    """The axis on which every access has one subscript, which no two iterations share."""
    for axis, subscripts in enumerate(zip(*(access.args for access in accesses), strict=True)):
        if len(set(subscripts)) == 1 and is_time_subscript(subscripts[0], time):
            return axis
    return None


def _without(task: Task, time_axes: Mapping[str, int]) -> Task:
    def shortened(read: Read) -> Read:
        return Read(read.name, *(x for axis, x in enumerate(read.args) if axis != time_axes.get(read.name)))

    def rewritten(equation: Equation) -> Equation:
        at = shortened(Read(equation.tensor, *equation.at)).args
        return replace(equation, at=at).map(lambda expr: replace_reads(expr, shortened))

    inner = tuple(_without(inner, time_axes) for inner in task.inner)
    return replace(task, equation=task.equation and rewritten(task.equation), inner=inner)
