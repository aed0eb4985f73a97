"""The simplest terms to values: numbers, names, elements, sums, products, blocks and cases."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import indexing, linear_algebra, unit_axes
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.operands import call_or_product
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, TRUE, ZERO, symbols
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings

from .constants import CONSTANTS


def number(term: t.Number, env: Env) -> Value:
    return Value(sp.Rational(term.value.numerator, term.value.denominator))


def _value_of(use: t.Use, env: Env) -> Value:
    """The whole of a name, before its subscripts."""
    entity = use.entity
    if entity.kind == EntityKind.EXAMPLE:
        return Value(env.example(entity).index)
    if entity.kind == EntityKind.COUNT:
        return Value(EXAMPLES)
    value = env.bindings.get(entity) or env.globals.values.get(entity)
    if value is None and entity.kind == EntityKind.INDEX:
        hint = "an index of a quantifier must stand on the left too"
        raise error_at(Code.WRONG_KIND, f"{use.span.text} has no one value here", use.span, hint)
    if value is None:
        raise env.globals.unavailable.get(entity) or ShapePending
    return replace(value.fresh(), span=use.span, entity=entity)


def name(use: t.Use, env: Env) -> Value:
    if use.entity.kind == EntityKind.CONSTANT:
        return CONSTANTS[use.entity.key](use, env)
    value = _value_of(use, env)
    if use.rival and use.rival.entity.kind != EntityKind.CONSTANT and _may_have_axes(use.rival, env):
        rival = use.rival.entity.key
        raise two_readings(
            f"{use.span.text} is a name, and also an element of {rival}",
            use.span,
            f"[{rival}]_{{{', '.join(item.span.text for item in use.rival.items)}}} for the element",
            "the index with another letter, for the name",
        )
    if use.entity.kind != EntityKind.FORMAL or symbols(value.body) & set(indices(env.examples)):
        value = indexing.pick_examples(value, use.examples, use.span, env, use.entity.examples)
    items = env.recorder.subscripts[use] = indexing.items_of(use, value, env)
    return indexing.subscript(value, items, use.span, env)


def _may_have_axes(use: t.Use, env: Env) -> bool:
    try:
        return _value_of(use, env).rank >= len(use.items)
    except ShapePending:
        return True


def element(term: t.Element, env: Env) -> Value:
    value = env.lower(term.of)
    if term.bracketed and len(term.items) == 1 and not isinstance(term.items[0], t.Slice):
        inside = env.lower(term.items[0])
        if not value.axes or inside.axes or env.as_index(inside.body) is None:
            raise call_or_product(term.span, value.text, inside.text)
    return indexing.subscript(indexing.pick_examples(value, term.examples, term.span, env), term.items, term.span, env)


def of_one_shape(terms: tuple[t.Term, ...], env: Env) -> list[Value]:
    """The values of terms that have one shape. While a recurrence is solved, the others stand in for unknown ones."""
    values = []
    for term in terms:
        try:
            values.append(env.lower(term))
        except ShapePending:
            if not env.sizes.is_lenient:
                raise
            values.append(Value(sp.Symbol("unknown"), loose=True))
    if all(value.span is None for value in values):
        raise ShapePending
    return values


def add(term: t.Sum, env: Env) -> Value:
    values = of_one_shape(term.terms, env)
    for part, value in zip(term.terms, values, strict=True):
        if t.is_multiple_of_size_i(part) and not value.axes and any(linear_algebra.is_square(env, v) for v in values):
            raise linear_algebra.identity_or_size(part.span)

    def added(*parts: Expr) -> Expr:
        return sp.Add(*(-part if minus else part for part, minus in zip(parts, term.negated, strict=True)))

    return linear_algebra.elementwise(env, "add", added, *unit_axes.conformed(env, unit_axes.stretched(env, values)))


def after_sum(term: t.AfterSum, env: Env) -> Value:
    value = env.lower(term.term)
    if env.example(term.example).index in symbols(value.body):
        sign, text = f"\\sum_{term.example.name.stem.text}", term.term.span.text
        raise two_readings(
            f"{text} varies with the example without showing it, so the sum before it may or may not take it",
            term.term.span,
            f"{sign} (… + {text}) if it does",
            f"({sign} …) + {text} if it does not",
            edits=term.edits,
        )
    return value


def multiply(term: t.Product, env: Env) -> Value:
    values = [env.lower(factor) for factor in term.factors]
    for before, factor, value, dot in zip(values, term.factors[1:], values[1:], term.dotted[1:], strict=False):
        square = isinstance(factor, t.Apply) and factor.operator == "[]" and not dot and not value.axes
        if square and before.axes and before.entity and env.as_index(value.body) is not None:
            raise call_or_product(factor.span, before.text, value.text)
    return linear_algebra.chain_product(env, values, term.dotted)


def blocks(term: t.Blocks, env: Env) -> Value:
    return linear_algebra.blocks(env, [[env.lower(cell) for cell in row] for row in term.rows])


def cases(term: t.Cases, env: Env) -> Value:
    values, tests, rest = list[Value](), list[Value](), env
    for position, branch in enumerate(term.values):
        tests += [rest.lower_condition(part) for part in term.conditions[position : position + 1]]
        test = tests[position].body if position < len(tests) and not tests[position].axes else TRUE
        try:
            values.append(rest.where(test).lower(branch))
        except ShapePending:
            if not env.sizes.is_lenient:
                raise
            values.append(Value(ZERO, loose=True))
        rest = rest.where(ops.NOT(test)) if test != TRUE else rest

    def chosen(*parts: Expr) -> Expr:
        branches, conditions = parts[: len(values)], parts[len(values) :]
        result = branches[-1] if len(branches) > len(conditions) else ops.UNDEFINED()
        for branch, holds in reversed(list(zip(branches, conditions, strict=False))):
            result = select(holds, branch, result)
        return result

    origins = {value.origin for value in values}
    result = linear_algebra.elementwise(env, "choose between", chosen, *values, *tests)
    return replace(result, origin=origins.pop()) if len(origins) == 1 else result
