"""Finds the order in which a Program of fixed sizes can be computed.

Equations that depend on each other form a recurrence. It becomes a `Sweep`: a loop along one axis of each of its
tensors, in which nothing is read before it is written. The dependences that the loop does not carry are ordered
again inside it, which is how recurrences nest.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from sympy import Expr, Integer

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, new_index, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.ops import between, conjuncts
from eqc.compiler.ir.program import Axis, Equation, Program
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Label, SpecError, error_at

from .integer_sets import Region, slope

T = TypeVar("T")


@dataclass(frozen=True)
class Sweep:
    """Run `body` at each value of the index. In its equations that index is a constant, limited by their guards."""

    axis: Axis
    backward: bool
    body: tuple[Equation | Sweep, ...]
    origins: tuple[tuple[Equation, Equation], ...] = ()
    """Each equation as it is at one time, and as it was before."""

    @property
    def halts(self) -> bool:
        """May it stop after an iteration in which no `settled(…)` was 0? The later iterations would change nothing.

        `fix`, `argmin` and integrals make these. All else in an iteration leads to that equation, so it runs last.
        """
        last = self.body[-1]
        marked = isinstance(last, Equation) and is_op(last.body, ops.SETTLED) and last.at[-1] == self.axis.index
        return marked and self.axis.lo == 1 and not self.backward

    @property
    def time_axes(self) -> dict[str, int]:
        """The axis of each of its tensors that counts the iterations, if it halts. Only two are then kept."""
        equations = flatten(self.body) if self.halts else ()
        return {e.tensor: e.at.index(self.axis.index) for e in equations}


@dataclass(frozen=True)
class Need:
    """Equation number `reader` has a `read` of what equation number `writer` may write."""

    reader: int
    writer: int
    read: Read


def components(items: Iterable[T], needs: Callable[[T], Iterable[T]]) -> list[list[T]]:
    """The strongly connected components, each after all that it needs (Tarjan's algorithm, without recursion)."""
    rank: dict[T, float] = {}
    found: list[list[T]] = []
    stack: list[T] = []
    for root in items:
        path: list[tuple[T, Iterator[T], int]] = []
        entering = [] if root in rank else [root]
        while entering or path:
            if entering:
                item = entering.pop()
                rank[item] = len(stack)
                path.append((item, iter(needs(item)), len(stack)))
                stack.append(item)
            item, rest, position = path[-1]
            for other in rest:
                if other not in rank:
                    entering.append(other)
                    break
                rank[item] = min(rank[item], rank[other])
            else:
                path.pop()
                if rank[item] == position:
                    found.append(stack[position:])
                    rank.update(dict.fromkeys(stack[position:], math.inf))
                    del stack[position:]
                else:
                    rank[path[-1][0]] = min(rank[path[-1][0]], rank[item])
    return found


def recurring(program: Program, names: Iterable[str]) -> set[str]:
    """The tensors of recurrences, among these and what they are made of."""
    groups = components(names, program.sources)
    return {name for group in groups for name in group if group[1:] or name in program.sources(name)}


def order(program: Program) -> tuple[Equation | Sweep, ...]:
    return _with_strays(_arrange(program, dict(enumerate(program.equations)), dependences(program)))


def _with_strays(items: Sequence[Equation | Sweep]) -> tuple[Equation | Sweep, ...]:
    """A loop that halts has no room for later iterations, so it takes in what could be written for all at once."""
    kept: list[Equation | Sweep] = []
    for item in items:
        if isinstance(item, Sweep):
            time_axes, now = item.time_axes, item.axis.index
            strays = [
                e for e in kept if isinstance(e, Equation) and e.tensor in time_axes and e.at[time_axes[e.tensor]] != 0
            ]
            origins = tuple((_at_time(e, e.at[time_axes[e.tensor]], now), e) for e in strays)
            kept = [other for other in kept if not any(other is stray for stray in strays)] if strays else kept
            body = _with_strays([*(timed for timed, _ in origins), *item.body])
            item = replace(item, body=body, origins=origins + item.origins)
        kept.append(item)
    return tuple(kept)


def dependences(program: Program) -> list[Need]:
    equations = program.equations
    writers: dict[str, list[int]] = {}
    for number, equation in enumerate(equations):
        writers.setdefault(equation.tensor, []).append(number)
    cyclic = {name: k for k, group in enumerate(components(program.tensors, program.sources)) for name in group}
    return [
        Need(reader, writer, read)
        for reader, equation in enumerate(equations)
        for read in equation.reads
        for writer in writers.get(read.name, ())
        if cyclic[read.name] != cyclic[equation.tensor] or _may_meet(equation, read, equations[writer])
    ]


def flatten(items: Iterable[Equation | Sweep]) -> Iterator[Equation]:
    for item in items:
        yield from flatten(item.body) if isinstance(item, Sweep) else [item]


def sweeps(items: Iterable[Equation | Sweep]) -> Iterator[Sweep]:
    for item in items:
        yield from (item, *sweeps(item.body)) if isinstance(item, Sweep) else ()


def _may_meet(reader: Equation, read: Read, writer: Equation) -> bool:
    reading, writing = Region(reader.loops, reader.guard), Region(writer.loops, writer.guard)
    spans = zip(map(reading.bounds, read.args), map(writing.bounds, writer.at), strict=True)
    return all(a[0] <= b[1] and b[0] <= a[1] for a, b in spans)


def _arrange(program: Program, equations: dict[int, Equation], needs: list[Need]) -> tuple[Equation | Sweep, ...]:
    by_reader: dict[int, list[Need]] = {number: [] for number in equations}
    for need in needs:
        by_reader[need.reader].append(need)
    items: list[Equation | Sweep] = []
    for group in components(equations, lambda number: (need.writer for need in by_reader[number])):
        members = {number: equations[number] for number in sorted(group)}
        inner = [need for number in members for need in by_reader[number] if need.writer in members]
        try:
            items.append(_sweep(program, members, inner, False) if inner else equations[group[0]])
        except SpecError:  # in Gram–Schmidt, q_k · u_n for k < n keeps time with n even where it is read by k
            items.append(_sweep(program, members, inner, True))
    return tuple(items)


def _sweep(program: Program, equations: dict[int, Equation], needs: list[Need], leftmost: bool) -> Sweep:
    first = next(iter(equations))
    for position in range(len(program.equations[first].at)):
        if (time_axes := _time_axes(program, equations, needs, first, position, leftmost)) is None:
            continue
        for sign in (1, -1):
            leads = [_lead(program, need, time_axes, sign) for need in needs]
            if (delays := _delays(equations, needs, leads)) is None:
                continue
            left = [n for n, lead in zip(needs, leads, strict=True) if lead + delays[n.writer] >= delays[n.reader]]
            if len(left) < len(needs):
                times = {k: equations[k].at[time_axes[k]] + sign * delays[k] for k in equations}
                spans = [
                    Region(program.equations[k].loops).bounds(program.equations[k].at[time_axes[k]]) for k in times
                ]
                ends = [end + sign * delays[k] for k, span in zip(times, spans, strict=True) for end in span]
                name = program.tensors[equations[first].tensor].axes[position].index.name
                axis = Axis(new_index(name), Integer(min(ends)), Integer(max(ends)))
                timed = {k: _at_time(equations[k], times[k], axis.index) for k in equations}
                return Sweep(
                    axis, sign < 0, _arrange(program, timed, left), tuple((timed[k], equations[k]) for k in timed)
                )
    raise _cycle(program, list(equations.values()))


def _time_axes(
    program: Program, equations: dict[int, Equation], needs: list[Need], first: int, position: int, leftmost: bool
) -> dict[int, int] | None:
    """For each equation, the axis of its tensor that keeps time with axis `position` of the first's."""
    time_axes = {first: position}
    for _ in equations:
        for need in needs:
            if need.reader in time_axes and need.writer not in time_axes:
                reader = program.equations[need.reader]
                if (axis := linked(reader, reader.at[time_axes[need.reader]], need.read.args, leftmost)) is not None:
                    time_axes[need.writer] = axis
            elif need.writer in time_axes and need.reader not in time_axes:
                reader = program.equations[need.reader]
                if (axis := linked(reader, need.read.args[time_axes[need.writer]], reader.at, leftmost)) is not None:
                    time_axes[need.reader] = axis
        if len(time_axes) == len(equations):
            return time_axes if all(_can_keep_time(equations[k], axis) for k, axis in time_axes.items()) else None
    return None


def linked(equation: Equation, subscript: Expr, others: Sequence[Expr], leftmost: bool = False) -> int | None:
    """Which of `others` moves with `subscript`: by a shared index, by a guard that names both, or as another constant.

    A shared index comes before a guard, unless the `leftmost` of either kind is wanted.
    """
    direct = symbols(subscript)
    guarded = [symbols(part) for part in conjuncts(equation.guard)]
    for near in (direct, direct.union(*(group for group in guarded if group & direct)))[leftmost:]:
        for axis, other in enumerate(others):
            if symbols(other) & near:
                return axis
    return next((axis for axis, other in enumerate(others) if not symbols(other)), None) if not direct else None


def _can_keep_time(equation: Equation, axis: int) -> bool:
    subscript = equation.at[axis]
    moving = [loop for loop in equation.loops if loop.index in symbols(subscript)]
    fixed = symbols(subscript) <= {loop.index for loop in moving}  # not already pinned by an enclosing sweep
    return fixed and len(moving) < 2 and all(slope(subscript, loop.index) and not loop.is_example for loop in moving)


def _lead(program: Program, need: Need, time_axes: dict[int, int], sign: int) -> float:
    """How far, at most, the element read lies ahead of the element written."""
    reader = program.equations[need.reader]
    distance = need.read.args[time_axes[need.writer]] - reader.at[time_axes[need.reader]]
    return Region(reader.loops, reader.guard).bounds(sign * distance)[1]


def _delays(equations: Iterable[int], needs: list[Need], leads: list[float]) -> dict[int, int] | None:
    """Hold each equation back until nothing that it reads lies ahead of it (Bellman–Ford), if that can be done."""
    if math.inf in leads:
        return None
    delays = dict.fromkeys(equations, 0)
    for _ in range(len(delays) + 1):
        before = dict(delays)
        for need, lead in zip(needs, leads, strict=True):
            delays[need.reader] = int(max(delays[need.reader], delays[need.writer] + lead))
        if delays == before:
            return delays
    return None


def _at_time(equation: Equation, time: Expr, now: Expr) -> Equation:
    """The part of an equation that runs when `time` is `now`."""
    for loop in equation.loops:
        if step := slope(time, loop.index):
            gap = (now - time + step * loop.index) * (1 if step > 0 else -1)
            value = ops.DIV(gap, abs(step))
            active = ops.AND(between(loop.lo, value, loop.hi), ops.EQ(ops.MOD(gap, abs(step)), 0))
            pinned = equation.substitute({loop.index: value})
            return replace(pinned, guard=ops.AND(active, pinned.guard))
    return replace(equation, guard=ops.AND(ops.EQ(now, time), equation.guard))


def _cycle(program: Program, equations: list[Equation]) -> SpecError:
    named = [e for e in equations if program.tensors[e.tensor].role != Role.TEMPORARY] or equations
    name = named[0].tensor.partition(".")[0]
    spans = list(dict.fromkeys(e.span for e in named if e.span))
    message = f"{name} is defined in terms of itself, and no order computes it"
    if not spans:
        return error_at(Code.CIRCULAR, message, None)
    hint = "in a recurrence each element needs only earlier ones, or only later ones: h_t from h_{t-1}"
    return error_at(
        Code.CIRCULAR, message, spans[0], *(Label(span, "is part of the cycle") for span in spans[1:4]), hint
    )
