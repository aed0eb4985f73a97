"""`fix` and an `argmin` over real numbers: a recurrence that stops when it has settled.

No derivative passes through the iterations, which may have begun at the answer. It comes from the equation that the
answer satisfies, by the implicit function theorem: see autodiff/implicit.py.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from eqc.compiler.autodiff.forward import generic_direction
from eqc.compiler.elaborate.constructs import derivatives
from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import linear_algebra
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, ZERO, reads, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp, Origin, SetKind
from eqc.compiler.ir.ops import Failure, select
from eqc.compiler.ir.program import Axis, Domain, Equation, flat_position, indices, reachable
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings

from . import convergence
from .convergence import SETTLED, Progress
from .halting import HaltingLoop

ITERATIONS, NEWTON_STEPS, TRIALS = sp.Integer(10**6), sp.Integer(500), sp.Integer(16)
_PROBES = sp.Integer(4)

_NO_FIXED_POINT = Failure("this does not converge", "if it is only slow, raise the size `iterations`")
_STUCK = Failure("this does not converge: its steps are too small to change it", "take longer steps")
_NO_MINIMUM = Failure("no optimum is found here", "the objective must be smooth, and reach its best at some point")


class _Step(NamedTuple):
    new: Value
    change: Value
    """It would vanish at the answer."""
    status: Callable[[Progress], Expr]


Method = Callable[["_Problem", Value, HaltingLoop], _Step]


@dataclass(frozen=True)
class _Problem:
    """The iterates are flat vectors, and `shape` is that of the variable."""

    term: t.Solve
    shape: Value
    enclosing: tuple[Axis, ...]
    """The examples and the enclosing loops, for each of which there is a problem of its own."""
    is_integer: bool

    def shaped(self, vector: Value) -> Value:
        shape = self.shape.fresh()
        return replace(shape, body=vector.at(flat_position(shape.axes) + 1))

    def kept(self, value: Value, env: Env) -> Value:
        """A tensor of its own in every problem, even where some share a value, so that each can vary it."""
        enclosing = env.enclosing([value.body, *indices(self.enclosing)])
        tensor = env.builder.declare(env.stem, boxed((*enclosing, *value.axes)), env.span)
        env.builder.tensors[tensor.name] = replace(
            tensor, domain=Domain(SetKind.INTEGER if self.is_integer else SetKind.REAL)
        )
        env.emit(Equation(tensor.name, indices(tensor.axes), (*enclosing, *value.axes), value.body))
        return replace(value, body=tensor.read())

    def body(self, vector: Value, env: Env) -> Value:
        """The map's value as a flat vector, or what is to be made least."""
        first, variable = len(env.builder.equations), self.kept(self.shaped(vector), env)
        value = env.bind({self.term.variable: variable}).lower(self.term.body)
        _check_reach(self.term, variable, value, env.builder.equations[first + 1 :], env)
        if self.term.operator == "fix":
            return _flat(value if value.axes and not value.loose else self.shape.with_body(value.body), env)
        return Value(-value.body if self.term.operator.endswith("max") else value.body)


def solve(term: t.Solve, start: Value, env: Env) -> Value:
    problem, start = _posed(term, start, env)
    if term.operator == "fix":
        most = env.sizes.setting("iterations", ITERATIONS)
        found, reach = _iterated(problem, start, most, _mapped, _NO_FIXED_POINT, env)
        found = found if problem.is_integer else _unless_stuck(problem, found, reach, env)
    else:
        found, _ = _iterated(problem, start, NEWTON_STEPS, _newton, _NO_MINIMUM, env)
    point = problem.kept(found.with_body(ops.IMPLICIT(found.body, ZERO)), env)
    if problem.is_integer:
        return problem.shaped(point)
    value = problem.body(point, env)
    if term.operator in ("min", "max"):  # at its least point, moving the point changes nothing
        least = env.store(value).body
        return env.store(Value(ops.IMPLICIT(least, least) * (1 if term.operator == "min" else -1)))
    if term.operator == "fix":
        slopes = linear_algebra.transpose(env, derivatives.partial_derivative(value, point, env))
        slopes = linear_algebra.elementwise(
            env, "add", lambda a, b: a - b, slopes, linear_algebra.identity(point.axes[0].size)
        )
    else:
        value = derivatives.partial_derivative(value, point, env)
        slopes = derivatives.partial_derivative(value, point.fresh(), env)
    inverse = linear_algebra.primitive(env, MatrixOp.INVERSE, slopes)
    moved = linear_algebra.multiply(env, inverse.with_body(-ops.SG(inverse.body)), value)
    return problem.shaped(env.store(found.with_body(ops.IMPLICIT(found.body, moved.aligned(found.axes)))))


def _posed(term: t.Solve, start: Value, env: Env) -> tuple[_Problem, Value]:
    """One trial of the body shows what it varies with."""
    if start.loose:
        raise error_at(
            Code.UNKNOWN_SIZE,
            "the size of this first value is not known",
            term.span,
            "write \\mathbf{0}_n or \\mathbf{1}_n",
        )
    with env.attempt(keep=False):
        value = env.bind({term.variable: env.store(start)}).lower(term.body)
        if term.operator != "fix" and value.axes:
            raise env.mismatch(f"{term.operator} needs a scalar, not {env.describe(value)}", value)
        if value.axes and not start.axes:
            raise env.mismatch(f"this starts as a scalar and becomes {env.describe(value)}", start, value)
        linear_algebra.common_shape(env, [start, value], "iterate between")
        used = symbols(env.sizes.resolve(value.body)) | symbols(start.body)
        is_integer = term.operator == "fix" and all(env.as_index(x.body) is not None for x in (start, value))
    shape = Value(ZERO, start.axes, start.row, origin=value.origin if is_integer else ZERO)
    return _Problem(term, shape, env.enclosing(used), is_integer), _flat(start, env)


def _flat(value: Value, env: Env) -> Value:
    if value.rank > 1:
        return linear_algebra.merge_axes(env, value, value.rank)
    axis = axis_of(value.axes[0].size if value.axes else ONE)
    return Value(value.aligned([axis]), (axis,))


def _check_reach(term: t.Solve, variable: Value, value: Value, equations: list[Equation], env: Env) -> None:
    """Refuse a body that reaches the name which the variable hides, or one example's variable from another's."""
    name = variable.body.name
    is_followed = term.operator != "fix" and not term.start
    if not is_followed and term.hidden in env.globals.values and term.hidden.key in env.builder.tensors:
        sources = replace(env.builder.base, tensors=env.builder.tensors, equations=tuple(env.builder.equations))
        known = sources.definitions.keys() - {name}
        starts = [read.name for read in reads(value.body)]
        if term.hidden.key in reachable(starts, lambda other: sources.sources(other) if other in known else ()):
            x = term.variable.span.text if term.variable.span else ""
            raise two_readings(
                f"this is made of the file's {x}, which the {x} under {term.operator} hides",
                term.body.span,
                f"another letter z under {term.operator}, and \\left. … \\right|_{{{x} = z}}, for it to follow",
                f"another letter under {term.operator}, for it to stay",
            )
    varying = set(reachable([name], lambda other: (e.tensor for e in equations if other in (r.name for r in e.reads))))
    for equation in equations if env.builder.tensors[name].examples else ():
        if any(read.name in varying and read.args[:1] != equation.at[:1] for read in equation.reads):
            raise error_at(
                Code.UNSUPPORTED,
                f"each example has a {term.operator} of its own, so they cannot interact in it",
                term.span,
            )


def _mapped(problem: _Problem, x: Value, loop: HaltingLoop) -> _Step:
    new = loop.inside.named(problem.body(x, loop.inside))
    after = new.aligned(x.axes)
    change = x.with_body(select(ops.EQ(after, x.body), 0, after - x.body))  # an entry may stay infinite
    return _Step(new, change, lambda now: convergence.of_a_contraction(loop, now))


def _newton(problem: _Problem, x: Value, loop: HaltingLoop) -> _Step:
    env = loop.inside
    value = env.store(problem.body(x, env))
    gradient = derivatives.partial_derivative(value, x, env)
    hessian = derivatives.partial_derivative(gradient, x.fresh(), env)
    flat = Value(convergence.FLAT)
    direction = env.store(env.call_prelude("descent_direction", x, gradient, hessian, flat))
    # The last two trials look to either side, for what the slope and the curvature cannot show.
    trial, step, along = axis_of(TRIALS + 2, "s"), axis_of(TRIALS, "s"), direction.aligned(x.axes)
    aside = (2 * (trial.index - TRIALS) - 3) * (1 + ops.ABS(x.body)) / 256
    move = select(ops.LE(trial.index, TRIALS), ops.POW(sp.Integer(4), 1 - trial.index) * along, aside)
    values = env.store(Value(problem.body(x.with_body(x.body + move), env.within(trial)).body, (trial,)))
    tried = Value(values.at(step.index), (step,))
    falls = ops.OR(*(convergence.is_lower(values.at(TRIALS + k), value.body) for k in (1, 2)))
    length = env.call_prelude("step_length", x, direction, gradient, value, tried)
    diagonal = x.with_body(hessian.at(*indices(x.axes) * 2))
    slope, curvature = _extreme(gradient, Combine.MAX, env), _extreme(diagonal, Combine.MIN, env)
    saturation = env.store(Value(ops.SATURATION(value.body, x.at(ONE)))).body
    new = x.with_body(x.body + length.body * along)
    return _Step(new, direction, lambda now: convergence.of_a_descent(loop, now, slope, curvature, falls, saturation))


def _extreme(value: Value, which: Combine, env: Env) -> Expr:
    return linear_algebra.total(env, value.with_body(ops.ABS(value.body)), which)


def _iterated(
    problem: _Problem, start: Value, most: Expr, step: Method, otherwise: Expr, env: Env
) -> tuple[Value, Expr]:
    """The first iterate that has settled, and its `Progress.reach`."""
    loop, own = HaltingLoop(problem.enclosing, most, env), start.axes
    x, reach = loop.carry(start.body, *own), loop.carry(ZERO)
    taken = step(problem, problem.kept(Value(ops.SG(x.before), own).fresh(), loop.inside), loop)
    new = x.define(select(loop.has_stopped, x.before, taken.new.aligned(own)))
    size = _extreme(Value(select(ops.LT(ops.ABS(new), INFINITY), new), own), Combine.MAX, loop.inside)
    largest = reach.define(ops.MAXIMUM(ops.MINIMUM(reach.before, ONE), size))
    drift = Value(convergence.drift(taken.change.aligned(own), new, largest), own)
    now = Progress(
        _extreme(taken.change, Combine.MAX, loop.inside), size, largest, _extreme(drift, Combine.MAX, loop.inside)
    )
    status = loop.stop(taken.status(now))
    return env.store(Value(select(ops.EQ(status, SETTLED), x.last, otherwise), own).fresh()), ops.SG(reach.last)


def _unless_stuck(problem: _Problem, found: Value, reach: Expr, env: Env) -> Value:
    """A step below one rounding looks like none. So the map is tried at the answer, and at pairs of points round it."""
    x, trial, first = found.with_body(ops.SG(found.body)), axis_of(_PROBES + 1, "s"), len(env.builder.equations)
    inside, distance = replace(env.within(trial), is_repeated=True), reach / 256
    side = select(ops.EQ(trial.index, 1), 0, 2 * ops.MOD(trial.index, 2) - 1)
    direction = generic_direction(0, [ops.DIV(trial.index, 2), *indices(x.axes)])
    probes = problem.kept(x.with_body(x.body + side * direction * distance), inside)
    mapped = inside.store(problem.body(probes, inside)).aligned(x.axes)
    absorbed = inside.store(x.with_body(ops.ABSORBED(mapped, ops.ABS(probes.at(ONE))))).aligned(x.axes)
    env.builder.equations[first:] = [replace(e, note=e.note or Origin.TRIAL) for e in env.builder.equations[first:]]
    change = inside.store(x.with_body(mapped - probes.aligned(x.axes))).aligned(x.axes)
    own_change, own_absorbed = (substitute(value, {trial.index: ONE}) for value in (change, absorbed))
    response = env.store(x.with_body(ops.ABS(change - own_change)), Combine.SUM, [trial]).aligned(x.axes)
    step = ops.ABS(own_change) + ops.ABS(own_absorbed)
    is_stuck = convergence.is_stuck(step, response / (_PROBES * distance), x.body, reach)
    return env.store(found.with_body(select(is_stuck, _STUCK, found.body)))
