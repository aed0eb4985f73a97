"""`\\lim`, as a request; and the size of a remainder."""

from __future__ import annotations

import sympy as sp

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import linear_algebra
from eqc.compiler.elaborate.mode import Mode, only_in_claims
from eqc.compiler.elaborate.names.scopes import SIZES
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, new_index, reads, symbols
from eqc.compiler.ir.program import Axis, Domain
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at

from . import variables


def limit(term: t.Limit, env: Env) -> Value:
    """The variable is real, unless it is declared whole or can only be."""
    if env.mode is not Mode.CLAIM:
        raise only_in_claims("only a claim can take a limit", term.span)
    point, hidden = point_of(term, env), term.hidden
    if hidden and (hidden.bold or (hidden in env.globals.values and env.globals.values[hidden].axes)):
        hint = "move along a line: x + t v, as t \\to 0"
        raise error_at(Code.UNSUPPORTED, "the variable of a limit is one number", term.span, hint)
    if not (hidden and (hidden.kind in SIZES or hidden.is_integer)):
        try:
            with env.attempt():
                return _along(Axis(sp.Dummy(term.variable.key, real=True), -INFINITY, INFINITY), term, point, env)
        except SpecError:
            if point.body != INFINITY:
                raise
    if point.body != INFINITY:
        raise error_at(Code.WRONG_KIND, f"{term.variable.key} is whole, so it can only tend to ∞", term.point.span)
    return _along(Axis(new_index(term.variable.key), ONE, INFINITY), term, point, env)


def point_of(term: t.Limit, env: Env) -> Value:
    point = env.lower(term.point)
    if point.axes and not point.loose:
        raise env.mismatch(f"a number is expected here, not {env.describe(point)}", point, "write x + h, as h \\to 0")
    return Value(point.body)


def _along(axis: Axis, term: t.Limit, point: Value, env: Env) -> Value:
    inner, first = env.within(axis), len(env.theory.restrictions)
    variable = Value(axis.index) if axis.index.is_integer else inner.store(Value(axis.index))
    value = inner.bind({term.variable: variable}).lower(variables.following(term.body, term.variable, term.hidden, env))
    values = env.store(Value(value.body, (axis, *value.axes)))
    variables.forget_restrictions(first, variable, term.hidden, env)
    noted = env.theory.restrictions[first:]
    env.theory.restrictions[first:] = [found for found in noted if axis.index not in symbols(found.subject)]
    _refuse_hidden_size(term, values, env)
    return env.store(value.with_body(ops.LIMIT(values.body, axis.index, point.body, _side(term, point, env))))


def _side(term: t.Limit, point: Value, env: Env) -> int:
    """A name that is declared positive tends to 0 from above."""
    tensor = env.builder.tensors.get(term.hidden.key) if term.hidden else None
    domain = tensor.domain if tensor else Domain()
    return term.side or int(domain.lo == point.body) - int(domain.hi == point.body)


def _refuse_hidden_size(term: t.Limit, values: Value, env: Env) -> None:
    if not (term.hidden and term.hidden.kind in SIZES) or env.sizes.is_lenient:
        return
    size, program = env.lower(t.Use(term.span, term.hidden)).body, env.builder.program()
    names = program.ancestors(read.name for read in reads(values.body))
    parts = [end for name in names for axis in program.tensors[name].axes for end in (axis.lo, axis.hi)]
    for equation in (equation for name in names for equation in program.definitions[name]):
        parts += [equation.body, equation.guard, *(end for loop in equation.loops for end in (loop.lo, loop.hi))]
    if any(size in symbols(env.sizes.resolve(part)) for part in parts):
        message = f"this uses a name that has the size {term.hidden.key}, which cannot follow it to ∞"
        raise error_at(Code.UNSUPPORTED, message, term.body.span, "write its formula here")


def magnitude(term: t.Magnitude, env: Env) -> Value:
    value = env.lower(term.of)
    return Value(linear_algebra.total(env, value.with_body(ops.ABS(value.body))))


def order(term: t.Order, _: Env) -> Value:
    hint = "for example: claim e^h = 1 + h + O(h^2) \\quad \\text{as } h \\to 0"
    raise error_at(Code.CLAIM, "an order can only be a term on one side of a claim's equation", term.span, hint)
