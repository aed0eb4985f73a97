"""A call in, its value out. What is called decides the rule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.mode import only_in_claims
from eqc.compiler.elaborate.names.scopes import EntityKind, Name
from eqc.compiler.elaborate.resolve import ast as t
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import builtins, derivatives, distributions, functions, optimisers, symbolic_requests
from .iterative import solutions
from .probability import queries

_HIGHEST_ORDER = 9

_SPECIAL_FORMS: dict[Name, Callable[[t.Call, Env], Value]] = {
    optimisers.NEAREST: optimisers.nearest,
    derivatives.CONTRACT: derivatives.contract,
    **dict.fromkeys(distributions.NAMES, distributions.call),
    **dict.fromkeys(builtins.INDICATORS, builtins.indicator),
}
"""The built-in functions that lower their arguments themselves."""

_FUNCTIONS: dict[EntityKind, Callable[[t.Call, list[Value], Env], Value]] = {
    EntityKind.BUILTIN: builtins.call_builtin,
    EntityKind.UNSPECIFIED: symbolic_requests.call_unspecified,
    EntityKind.FUNCTION: functions.inline,
}


def call(term: t.Call, env: Env) -> Value:
    entity = term.function
    if entity.kind in (EntityKind.SET, EntityKind.RULE):
        raise error_at(Code.WRONG_KIND, f"{entity.key} is a {entity.kind}, not a value", term.span)
    if entity.kind in (EntityKind.UNSPECIFIED, EntityKind.DISTRIBUTION) and not env.mode.is_exact:
        raise only_in_claims(f"{entity.key} has no formula, so only a claim can use it", term.span)
    is_of_one_variable = entity.kind in (EntityKind.FUNCTION, EntityKind.UNSPECIFIED) and len(term.arguments) == 1
    if term.nablas and (term.primes or not is_of_one_variable):
        raise error_at(Code.DERIVATIVE, "\\nabla needs its variable here", term.span, "write \\nabla_x")
    if isinstance(term, t.Probability):
        return queries.probability(term, env)
    if entity.kind == EntityKind.OBJECTIVE:
        return optimisers.objective(term, env)[0]
    if entity.kind == EntityKind.BUILTIN and entity.name in _SPECIAL_FORMS:
        return _SPECIAL_FORMS[entity.name](term, env)
    arguments = [env.lower(argument) for argument in term.arguments]
    if term.nablas:
        return _gradient(term, arguments[0], env)
    if term.primes:
        return _differentiated(term, arguments, env)
    return apply(term, arguments, env)


def let(term: t.Let, env: Env) -> Value:
    return env.bind({term.variable: env.store(env.lower(term.value))}).lower(term.body)


def apply(term: t.Call, arguments: list[Value], env: Env) -> Value:
    if term.function.is_solution and term.function in env.bindings:
        return solutions.present_value(term, arguments, env)
    return _FUNCTIONS[term.function.kind](term, arguments, env)


def _differentiated(term: t.Call, arguments: list[Value], env: Env) -> Value:
    """`σ'(z)`, element by element."""
    if len(arguments) != 1:
        raise error_at(Code.DERIVATIVE, "a prime differentiates a function of one number", term.span)
    if term.primes > _HIGHEST_ORDER:
        raise error_at(Code.LIMIT, f"the order of a derivative is at most {_HIGHEST_ORDER}", term.span)
    inner = env.within(*arguments[0].axes)
    variable = inner.store(Value(arguments[0].body, span=arguments[0].span))
    result = apply(term, [variable], inner)
    if result.axes:
        raise env.mismatch(
            "a prime differentiates a function whose value is one number", replace(result, span=term.span)
        )
    for _ in range(term.primes):
        result = derivatives.partial_derivative(result, variable, inner)
    return arguments[0].with_body(result.body)


def _gradient(term: t.Call, argument: Value, env: Env) -> Value:
    """`\\nabla f(u)`."""
    point = env.store(argument)
    result = apply(term, [point], env)
    if result.axes:
        raise env.mismatch("a gradient is of a function whose value is a number", replace(result, span=term.span))
    for _ in range(term.nablas):
        result = derivatives.partial_derivative(result, point.fresh(), env)
    return replace(result, row=argument.row and term.nablas == 1)
