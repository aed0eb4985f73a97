"""An extremum over real numbers. A model finds it by iterating, and a claim has it exactly, as a request."""

from __future__ import annotations

from dataclasses import replace

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import complex_notation, restrictions, types
from eqc.compiler.elaborate.mode import Mode, UnavailableInMode, only_in_claims
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, Read
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.ir.program import Domain
from eqc.compiler.ir.theory import Relation
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at

from . import symbolic_requests, variables
from .cancellation import refuse_cancelled
from .iterative import fixed_points

_CONVEX_SETS = (SetKind.REAL, SetKind.SYM, SetKind.SPD, SetKind.SIMPLEX)


def solve(term: t.Solve, env: Env) -> Value:
    if term.rival is None:
        return _over_reals(term, env)
    try:
        with env.attempt():
            return _over_reals(term, env)
    except SpecError as error:
        if error.diagnostics[0].code != Code.SHAPE_MISMATCH or isinstance(error, UnavailableInMode):
            raise
        with env.attempt():
            return env.lower(term.rival)


def _over_reals(term: t.Solve, env: Env) -> Value:
    if env.mode is Mode.DERIVATION or (env.mode.is_exact and (term.start or term.operator == "fix")):
        message = f"{term.operator} from a first value is found by iterating, so it has no exact formula"
        hint = "state the equation that the answer satisfies"
        raise UnavailableInMode(*error_at(Code.UNSUPPORTED, message, term.span, hint).diagnostics)
    if term.start:
        return fixed_points.solve(term, env.named(env.lower(term.start)), env)
    shape, domain = _range(term, env)
    if term.operator != "fix":
        term = replace(term, body=variables.following(term.body, term.variable, term.hidden, env))
    if env.mode.is_exact:
        return _exactly(term, shape, domain, env)
    if domain != Domain():
        raise only_in_claims(f"in a model, {term.operator} takes a set without bounds", term.span)
    return fixed_points.solve(term, shape, env)


def _range(term: t.Solve, env: Env) -> tuple[Value, Domain]:
    """Zeros in the variable's shape, and its set."""
    members = types.lower_set(term.members.node, term.members.scope, env) if term.members else None
    if term.like is None:
        assert members
        return Value(ZERO, members.axes), members.domain
    name = env.lower(term.like)
    return name.with_body(ZERO), members.domain if members else variables.domain_of(name, env)


def _exactly(term: t.Solve, shape: Value, domain: Domain, env: Env) -> Value:
    if domain.kind not in _CONVEX_SETS:
        hint = "it can be one of reals, of symmetric or definite matrices, or the simplex"
        raise error_at(
            Code.UNSUPPORTED, f"{term.operator} cannot range over the set of {term.variable.key}", term.span, hint
        )
    first, sign = len(env.theory.restrictions), -1 if term.operator.endswith("max") else 1
    variable = replace(symbolic_requests.bound_tensor(term.variable.key, shape, domain, env), row=shape.row)
    value = env.bind({term.variable: variable}).lower(term.body)
    if value.axes or complex_notation.holds_complex(value, env):
        raise env.mismatch(f"{term.operator} needs a real scalar, not {env.describe(value)}", value)
    refuse_cancelled(first, term.body, [value.body], variable, term.hidden, env)
    variables.forget_restrictions(first, variable, term.hidden, env)
    objective, is_position = env.store(Value(sign * value.body)).body, term.operator.startswith("arg")
    if is_position:
        position = env.store(variable.with_body(ops.MINIMISER(variable.body, objective)))
        text = f"one {term.variable.span.text if term.variable.span else ''} is best"
        restrictions.require(term, position, Relation.DEFINED, env, "", text=text)
        return position
    if term.is_reached:
        text = f"the {'minimum' if sign > 0 else 'maximum'} is reached"
        position = _exactly(replace(term, operator="arg" + term.operator), shape, domain, env)
        env.theory.restrictions[-1:] = []
        restrictions.require(term, position, Relation.DEFINED, env, "", text=text)
    return Value(sign * env.store(Value(ops.INFIMUM(objective, Read(variable.body.name)))).body)
