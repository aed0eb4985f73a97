"""Dormand and Prince's method of order 8, as a recurrence of `attempts` steps whose lengths follow the error.

No derivative passes through the lengths, so one of any order is the same method on the equations that the derivative
obeys. Their error is estimated too: a solution that stands still may have derivatives that do not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from eqc.compiler.autodiff.landmarks import Landmark
from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ROUNDING, ZERO, Read
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.ops import Failure, select
from eqc.compiler.ir.program import Axis, Equation, Tensor, indices

from .quadrature import is_finite, named, reduced

ATTEMPTS, DECIMALS = sp.Integer(512), sp.Integer(10)
_STAGES = 12
_RESULT, _FIFTH, _THIRD, _TIMES = map(sp.Integer, range(_STAGES + 1, _STAGES + 5))
"""The rows of the tableau below those of the stages. Two estimate the error, by methods of lower orders."""
_SHORTEST = sp.Rational(1, 10**10) + 16 * ROUNDING
"""A step that has come down to this fraction of the whole way has met a singularity."""
_SPARE = 4
"""The longest steps take one in so many of the attempts. All are computed anyway, and short ones miss less."""
_HUGE = sp.Integer(10**12)

_SINGULAR = Failure(
    "the solution of this equation blows up, or its right side has no value, before the time at which it is read"
)
_STIFF = Failure(
    "this equation is too stiff for an explicit method, or its solution changes too often, to reach the time asked for",
    "raise the size `attempts`, or lower the size `decimals`",
)
_BEHIND = Failure("this solution is read both before and after its initial time", "read each side by itself", True)

Field = Callable[[Expr, Value, Env, bool], Value]
"""The slope at a time and a state, which are flat vectors. It is told whether this is a step of the grid."""


class _Step(NamedTuple):
    new: Expr
    fifth: Expr
    third: Expr
    slope: Expr
    """At its end."""


@dataclass(frozen=True)
class _Sequence:
    """A value before the first attempt, and after each."""

    tensor: Tensor
    grid: Grid
    axes: tuple[Axis, ...]

    def at(self, number: Expr) -> Read:
        return self.tensor.read(*indices(self.grid.enclosing), number, *indices(self.axes))

    @property
    def before(self) -> Read:
        return self.at(self.grid.attempt.index - 1)

    def define(self, body: Expr) -> None:
        grid = self.grid
        loops, now = (*grid.enclosing, grid.attempt, *self.axes), self.at(grid.attempt.index)
        grid.env.emit(Equation(self.tensor.name, now.args, loops, body, note=Origin.STEPPING))


class Problem(NamedTuple):
    """There is one for each point of `enclosing`."""

    field: Field
    start: Expr
    first: Value
    landmarks: Sequence[Landmark]
    """Times at which the slope jumps, bends or peaks. No step passes over one."""
    enclosing: Sequence[Axis]


class Grid:
    """The solution at the ends of its steps, for the time `way` from its start."""

    def __init__(self, problem: Problem, way: Expr, env: Env) -> None:
        (self.field, self.start, first, self.landmarks, self.enclosing), self.env = problem, env
        self.attempt, (self.entry,) = axis_of(env.sizes.setting("attempts", ATTEMPTS), "k"), first.axes
        self.tolerance = ops.POW(sp.Integer(10), -env.sizes.setting("decimals", DECIMALS)) + 16 * ROUNDING
        self.sign, self.distance = (named(ops.SG(x), env) for x in (select(ops.LT(way, 0), -1, 1), ops.ABS(way)))
        self.tableau = env.store(_tableau())
        self.state, self.covered = self._sequence(first.body, self.entry), self._sequence(ZERO)
        self.longest = self.distance * _SPARE / self.attempt.hi
        self.length = self._sequence(self.longest)
        self._advance(env.within(self.attempt))

    def _sequence(self, first: Expr, *axes: Axis) -> _Sequence:
        loops = (*self.enclosing, replace(self.attempt, lo=ZERO), *axes)
        sequence = _Sequence(self.env.builder.declare(self.env.stem, boxed(loops), self.env.span), self, axes)
        self.env.emit(Equation(sequence.tensor.name, sequence.at(ZERO).args, (*self.enclosing, *axes), first))
        return sequence

    def _advance(self, env: Env) -> None:
        """Once the way is covered, the steps have the length 0."""
        covered, each = self.covered.before, env.within(self.entry)
        stop = reduce(ops.MINIMUM, (self._next(mark, env) for mark in self.landmarks), self.distance)
        end = named(ops.MINIMUM(covered + self.length.before, stop), env)
        step = self._step(covered, self.state.before, self.sign * (end - covered), env, True)
        sizes = _Step(*(ops.ABS(ops.SG(x)) for x in step))
        errors = [self._error(sizes, ops.ABS(ops.SG(self.state.before)), env, self.entry)]
        slopes = (each.store(Value(ops.TANGENT(x))).body for x in step)
        largest = (reduced(Combine.MAX, select(is_finite(x), ops.ABS(x)), env, self.entry) for x in slopes)
        errors.append(self._error(_Step(*largest), None, env))
        is_good = ops.AND(*(ops.LE(error, 1) for error in errors))
        self.state.define(select(is_good, step.new, self.state.before))
        self.covered.define(select(is_good, end, covered))
        worst = ops.MAXIMUM(ops.MAXIMUM(*map(ops.SG, errors)), 1 / _HUGE)
        factor = ops.MINIMUM(ops.MAXIMUM(ops.POW(worst, -sp.Rational(1, 8)) * sp.Rational(4, 5), sp.Rational(1, 5)), 5)
        length = ops.MINIMUM(factor * (end - covered), self.longest)
        self.length.define(select(ops.AND(is_good, ops.EQ(end, stop)), self.length.before, length))

    def _next(self, mark: Landmark, env: Env) -> Expr:
        way = ops.SG(self.sign * (mark.place - self.start))
        return reduced(Combine.MIN, select(ops.LT(self.covered.before, way), way, self.distance), env, *mark.axes)

    def _error(self, step: _Step, old: Expr | None, env: Env, *axes: Axis) -> Expr:
        """As a multiple of what is allowed: the tolerance, of each entry's size. A derivative's is of the largest yet.

        What has only been 0 has no size, and is measured by where its slope would take it.
        """
        peak, each = self._sequence(ZERO, *axes), env.within(*axes)
        if old is None:
            highest = ops.MAXIMUM(peak.before, step.new)
            allowed = (self.tolerance + ops.MINIMUM(100 * self.tolerance, sp.Rational(1, 10**5))) * highest
        else:
            highest = named(ops.MAXIMUM(peak.before, old), each)
            allowed = self.tolerance * ops.MAXIMUM(old, step.new) + (self.tolerance / 10**4 + 4 * ROUNDING) * highest
        unsized = select(ops.EQ(peak.before if old is None else highest, 0), self.distance * step.slope)
        allowed = named(allowed + self.tolerance * select(is_finite(unsized), unsized), each)

        def multiple(error: Expr) -> Expr:
            share = select(ops.EQ(error, 0), 0, select(ops.LT(error, allowed * _HUGE), error / allowed, _HUGE))
            return reduced(Combine.MAX, select(is_finite(step.new), share, _HUGE), env, *axes)

        fifth, third = multiple(step.fifth), multiple(step.third)
        error = named(select(ops.EQ(fifth, 0), 0, fifth**2 / ops.SQRT(fifth**2 + third**2 / 100)), env)
        peak.define(select(ops.LE(error, 1), highest, peak.before) if old is None else highest)
        return error

    def _step(self, covered: Expr, state: Expr, length: Expr, env: Env, is_of_grid: bool) -> _Step:
        stage, entry, length = axis_of(sp.Integer(_STAGES), "s"), self.entry, named(length, env)
        enclosing, inner = env.enclosing([state, length, *indices(self.enclosing)]), env.within(stage)
        slopes = env.builder.declare(env.stem, boxed((*enclosing, stage, entry)), env.span)

        def slope(number: Expr) -> Read:
            return slopes.read(*indices(enclosing), number, entry.index)

        def weighted(row: Expr, last: Expr, within: Env) -> Expr:
            own = axis_of(last, "r")
            return length * reduced(
                Combine.SUM, self.tableau.at(row, own.index) * slope(own.index), within.within(entry), own
            )

        time = self.start + self.sign * covered + length * self.tableau.at(_TIMES, stage.index)
        there = Value(state + weighted(stage.index, stage.index - 1, inner), (entry,))
        body = self.field(time, inner.store(there), inner, is_of_grid).aligned([entry])
        env.emit(Equation(slopes.name, slope(stage.index).args, (*enclosing, stage, entry), body, note=Origin.STEPPING))
        new, fifth, third = (weighted(row, stage.hi, env) for row in (_RESULT, _FIFTH, _THIRD))
        return _Step(named(state + new, env.within(entry)), fifth, third, slope(stage.hi))

    def at(self, time: Expr, env: Env) -> Value:
        """By one more step, from the last point of the grid before it."""
        wanted = named(ops.SG(self.sign * (time - self.start)), env)
        is_passed = ops.LE(self.covered.at(self.attempt.index), wanted)
        number = env.store(Value(select(is_passed, 1)), Combine.SUM, [self.attempt]).body
        number = env.as_index(number)
        covered, state = self.covered.at(number), self.state.at(number)
        new = self._step(covered, state, time - self.start - self.sign * covered, env, False).new
        last = self.attempt.hi
        failure = select(ops.LT(self.length.at(last), self.distance * _SHORTEST), _SINGULAR, _STIFF)
        new = select(ops.LT(self.covered.at(last), wanted), failure, new)
        return env.store(Value(select(ops.LT(wanted, 0), _BEHIND, new), (self.entry,)))


@cache
def _rows() -> list[list[Expr]]:
    from scipy.integrate import DOP853

    rows = [*DOP853.A, DOP853.B, DOP853.E5, DOP853.E3, DOP853.C]
    return [[sp.Rational(repr(float(x))) for x in row[:_STAGES]] for row in rows]


def _tableau() -> Value:
    row, column = axis_of(_TIMES, "m"), axis_of(sp.Integer(_STAGES), "n")

    def chosen(axis: Axis, values: Sequence[Expr]) -> Expr:
        return sp.Add(*(select(ops.EQ(axis.index, k), x) for k, x in enumerate(values, 1) if x != 0))

    return Value(chosen(row, [chosen(column, values) for values in _rows()]), (row, column))
