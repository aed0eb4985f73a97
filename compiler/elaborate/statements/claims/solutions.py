"""`claim u(t) = formula`, where a differential equation defines u: the formula obeys it, and starts where u does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum

from sympy import Expr

from eqc.compiler.elaborate.constructs import derivatives, substitution
from eqc.compiler.elaborate.constructs.iterative import solutions
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, Read, is_op, reads
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.program import Domain, Program, Tensor
from eqc.compiler.ir.theory import Relation
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at

from .stated import Stated

_FRACTION = "fraction of the way"


def as_equations(links: Sequence[Stated], env: Env) -> tuple[list[Stated], Env]:
    """The equation is to hold all the way from the start to t, whatever is assumed of t."""
    stated = {link: pair for link in links if (pair := _formula_for_a_solution(link, env))}
    if not stated:
        return list(links), env
    formulas, call = {call.function: formula for call, formula in stated.values()}, next(iter(stated.values()))[0]
    if len(formulas) < len(stated) or len({own.arguments[0].span.text for own, _ in stated.values()}) > 1:
        raise error_at(Code.CLAIM, "a claim gives each solution one formula, and all at one time", env.span)
    system = {member: equation for x in formulas for member, equation in solutions.system_of(x, env).items()}
    time, bindings, found = call.arguments[0], dict[Entity, Value](), list[Stated]()
    assert isinstance(time, t.Use) and time.node
    written = (time.node,)

    def term_of(value: Value, span: Span) -> t.Use:
        entity = Entity(Name(Stem("value")), EntityKind.FORMAL)
        bindings[entity] = value
        return t.Use(span, entity)

    def along(moment: Value) -> tuple[Value, dict[Entity, Value]]:
        moment = env.store(moment)
        moved = (time,), (term_of(moment, time.span),), written
        values = {x: env.bind(bindings).lower(t.Replaced(f.span, f, *moved)) for x, f in formulas.items()}
        return moment, _with_rates(system, values, moment, env)

    start, end = solutions.start_of(system, env), substitution.variable(time, env)
    for formula in formulas.values():
        _require_continuity(formula, end, env)
    fraction = env.builder.tensors.setdefault(
        _FRACTION, Tensor(_FRACTION, (), Role.GIVEN, env.span, Domain(lo=ZERO, hi=ONE))
    )
    (now, values), (_, firsts) = along(Value(start.body + fraction.read() * (end.body - start.body))), along(start)
    slopes = solutions.slopes(system, now, {member: env.store(value) for member, value in values.items()}, env)
    for member, equation in system.items():
        span = formulas[member].span if member in formulas else call.span
        pairs = [
            (derivatives.partial_derivative(values[member], now, env), slopes[member], equation.slope),
            (firsts[member], solutions.initial_value(member, equation, env), equation.initial[0]),
        ]
        for own, wanted, piece in pairs[member in _rates(system) :]:
            sides = term_of(replace(own, row=wanted.row), span), term_of(wanted, piece.body.span)
            found.append(Stated(sides[0], Relation.EQUAL, sides[1], text=piece.span.text))
    return [*found, *(link for link in links if link not in stated)], env.bind(bindings)


def _formula_for_a_solution(link: Stated, env: Env) -> tuple[t.Call, t.Term] | None:
    for call, formula in ((link.left, link.right), (link.right, link.left)) if link.relation == Relation.EQUAL else ():
        if isinstance(call, t.Call) and call.function.is_solution and not (call.items or call.primes or call.nablas):
            time = call.arguments[0] if len(call.arguments) == 1 else None
            is_variable = isinstance(time, t.Use) and time.entity.kind == EntityKind.GIVEN and not time.items
            if is_variable and not any(entity.is_solution for entity in env.globals.uses(formula)):
                return call, formula
    return None


def _rates(system: solutions.System) -> dict[Entity, Entity]:
    """For each member of the second order, that which is its derivative."""
    return {x: own.coupled[0][1].function for x, own in system.items() if own.is_of_second_order}


def _with_rates(system: solutions.System, values: Mapping[Entity, Value], time: Value, env: Env) -> dict[Entity, Value]:
    found = dict(values)
    for member, rate in _rates(system).items():
        if member in values:
            found[rate] = derivatives.partial_derivative(values[member], time, env)
        if rate in values:
            raise error_at(Code.CLAIM, f"the formula for {member.key} gives that for its derivative", env.span)
    if missing := next((member for member in system if member not in found), None):
        message = f"these equations are solved together, so the claim needs a formula for {missing.key} too"
        raise error_at(Code.CLAIM, message, env.span, "separate the formulas with commas")
    return found


class _Course(IntEnum):
    """How a value goes with time."""

    FIXED = 0
    MONOTONE = 1
    CONTINUOUS = 2
    """Like a monotone one, it is so on one interval, and has no value outside that."""
    POLES = 3
    JUMPS = 4
    """For all that is known."""


_MONOTONE = (ops.EXP, ops.EXPM1, ops.TANH, ops.SIGMOID, ops.ARCTAN, ops.ERF, ops.ERFC)


def _require_continuity(formula: t.Term, time: Value, env: Env) -> None:
    """arctan(tan t) has the slope 1 wherever it has one, and yet it is not t."""
    with env.attempt(keep=False):
        body, program = env.lower(formula).body, env.builder.program()
        course = _Courses(program, time.body.name).of(body)
    if course == _Course.JUMPS:
        hint = "define it as a function g, and claim what g' is"
        message = "this formula may jump, so its derivative cannot show that it is the solution"
        raise error_at(Code.UNSUPPORTED, message, formula.span, hint)


class _Courses:
    def __init__(self, program: Program, time: str) -> None:
        self.program, self.moving = program, set(program.descendants([time]))
        self.known = {time: _Course.MONOTONE}

    def of(self, expr: Expr) -> _Course:
        if self.moving.isdisjoint(read.name for read in reads(expr)):
            return _Course.FIXED
        inner = [self.of(x) for x in expr.args]
        if isinstance(expr, Read):
            return _Course.JUMPS if any(inner) else self._of_tensor(expr.name)
        worst, is_single = max(inner), sum(map(bool, inner)) == 1
        if expr.is_Add or expr.is_Mul or (is_op(expr, ops.SELECT) and not inner[0]):
            return worst if is_single else max(worst, _Course.CONTINUOUS)
        if (expr.is_Pow or is_op(expr, ops.POW)) and expr.args[1].is_Integer:
            return max(worst, _Course.POLES if expr.args[1] < 0 else _Course.CONTINUOUS)
        if worst >= _Course.POLES:
            return _Course.JUMPS
        if is_op(expr, *_MONOTONE) or (is_op(expr, ops.POW) and not inner[0]):
            return worst
        if is_op(expr, ops.SIN, ops.COS):
            return _Course.CONTINUOUS
        if worst == _Course.MONOTONE and is_single and is_op(expr, ops.SQRT, ops.LOG, ops.LOG1P, ops.POW):
            return _Course.POLES if is_op(expr, ops.POW) else worst
        return _Course.JUMPS

    def _of_tensor(self, name: str) -> _Course:
        if name not in self.known:
            self.known[name] = _Course.JUMPS  # for a recurrence
            self.known[name] = max(self._of_equations(name))
        return self.known[name]

    def _of_equations(self, name: str) -> Iterator[_Course]:
        for equation in self.program.definitions[name]:
            is_plain = equation.op in (Combine.ASSIGN, Combine.SUM) and not self.of(equation.guard)
            least = _Course.FIXED if equation.op == Combine.ASSIGN else _Course.CONTINUOUS
            yield max(self.of(equation.body), least) if is_plain else _Course.JUMPS
