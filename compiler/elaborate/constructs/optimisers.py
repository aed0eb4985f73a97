"""The two names that only a `rule` has: its objective `L`, and `nearest`. Both become requests."""

from __future__ import annotations

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import linear_algebra
from eqc.compiler.elaborate.names.scopes import Name, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.program import indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import substitution

NEAREST = Name(Stem("nearest"))


def objective(term: t.Call, env: Env) -> tuple[Value, Value]:
    """A rule's `L` or `L[point]`, and the point."""
    phi = env.rule_phi
    assert phi is not None
    loss, here = env.bindings[term.function], env.bindings[phi].fresh()
    if not term.arguments:
        return loss, here
    if term.arguments[1:] or term.items:
        raise error_at(Code.ARGUMENTS, "L takes one argument, the parameters", term.span)
    pair = substitution.pair(here.body.name, substitution.overwritten(here, env.lower(term.arguments[0]), env), env)
    point = here.with_body(Read(pair[1].name, *pair[1].args, *indices(here.axes)))
    return env.store(Value(ops.REPLACED(loss.body, *pair))), point


def nearest(term: t.Call, env: Env) -> Value:
    """A rule's `nearest[point]`, as a request that expand/optimisers.py answers from the parameters' sets."""
    assert env.rule_phi is not None
    if len(term.arguments) != 1 or term.items or term.primes:
        raise error_at(Code.ARGUMENTS, "nearest takes one argument, the parameters", term.span)
    here, point = env.bindings[env.rule_phi].fresh(), env.lower(term.arguments[0])
    point = env.store(linear_algebra.elementwise(env, "pair", lambda _, x: x, here, point))
    if len(point.body.args) > here.rank:
        raise error_at(Code.ARGUMENTS, "nearest takes one point at a time", term.span)
    return env.store(point.with_body(ops.NEAREST(point.body)))
