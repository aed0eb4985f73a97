"""Terms to values: one case for each kind of term. Shapes are checked on the way."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Frame, NotYet, Value
from eqc.compiler.elaborate.lower import (
    complex_notation,
    extents,
    index_capture,
    indexing,
    linear_algebra,
    restrictions,
)
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.operands import call_or_product
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, INFINITY, ONE, TRAINING, TRUE, ZERO, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import Failure, select
from eqc.compiler.ir.program import Axis, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings

from . import builtins, calls, derivatives, substitution
from .iterative import fixed_points, integrals


def lower(term: t.Term, frame: Frame) -> Value:
    """A term that must be a number or a tensor."""
    value = lower_any(term, frame)
    if value.condition:
        raise error_at(
            Code.WRONG_KIND,
            "a condition is not a number",
            term.span,
            "write \\mathbb{I}[…] for 1 where it holds, and 0 elsewhere",
        )
    return value


def condition(term: t.Term, frame: Frame) -> Value:
    value = lower_any(term, frame)
    if value.body == TRAINING:
        return replace(value, body=ops.NE(TRAINING, 0), condition=True)
    if not value.condition:
        raise error_at(Code.WRONG_KIND, "a condition is expected here", term.span, "for example: z > 0")
    return value


def lower_any(term: t.Term, frame: Frame) -> Value:
    first = len(frame.work.restrictions)
    value = replace(_lower(term, frame), span=term.span, entity=term.entity if isinstance(term, t.Use) else None)
    if frame.work.exact:
        value = complex_notation.without_angle_of_zero(term, value, frame)
        restrictions.note(term, value, first, frame)
    return value


def _lower(term: t.Term, frame: Frame) -> Value:
    match term:
        case t.Number(value=number):
            return Value(sp.Rational(number.numerator, number.denominator))
        case t.Use():
            return _use(term, frame)
        case t.Element():
            return _element(term, frame)
        case t.Sum():
            return _sum(term, frame)
        case t.Product(factors=factors, dotted=dotted):
            values = [lower(factor, frame) for factor in factors]
            for before, factor, value, dot in zip(values, factors[1:], values[1:], dotted[1:], strict=False):
                square = isinstance(factor, t.Apply) and factor.operator == "[]" and not dot and not value.axes
                if square and before.axes and before.entity and frame.work.as_index(value.body) is not None:
                    raise call_or_product(factor.span, before.text, value.text)
            return linear_algebra.chain_product(frame, values, dotted)
        case t.AfterSum(term=inner, example=example):
            value = lower(inner, frame)
            if frame.work.examples[example.name.stem.primes].index in symbols(value.body):
                sign, text = f"\\sum_{example.name.stem.text}", inner.span.text
                raise two_readings(
                    f"{text} varies with the example without showing it, so the sum before it may or may not take it",
                    inner.span,
                    f"{sign} (… + {text}) if it does",
                    f"({sign} …) + {text} if it does not",
                    edits=term.edits,
                )
            return value
        case t.AsPrinted(operands=(row,)):
            frame.work.warnings.append(term.warning)
            return lower_any(row, frame)
        case t.Apply():
            return builtins.apply(term, frame)
        case t.Call():
            return calls.call(term, frame)
        case t.Reduce():
            return _reduce(term, frame)
        case t.Cases():
            return _cases(term, frame)
        case t.Blocks(rows=rows):
            return linear_algebra.blocks(frame, [[lower(cell, frame) for cell in row] for row in rows])
        case t.Derivative():
            return derivatives.derivative(term, frame)
        case t.Integral():
            return integrals.integral(term, frame)
        case t.Solve():
            return fixed_points.solve(term, frame)
        case t.Replaced():
            return substitution.evaluation_bar(term, frame)
    raise error_at(Code.WRONG_KIND, "a value is expected here", term.span)


def value_of(use: t.Use, frame: Frame) -> Value:
    """The whole of a name, before its subscripts."""
    entity = use.entity
    if entity.kind == EntityKind.EXAMPLE:
        return Value(frame.work.examples[entity.name.stem.primes].index)
    if entity.kind == EntityKind.COUNT:
        return Value(EXAMPLES)
    value = frame.bindings.get(entity) or frame.work.values.get(entity)
    if value is None and entity.kind == EntityKind.INDEX:
        hint = "an index of a quantifier must stand on the left too"
        raise error_at(Code.WRONG_KIND, f"{use.span.text} has no one value here", use.span, hint)
    if value is None:
        raise frame.work.withheld.get(entity) or NotYet
    return replace(value.fresh(), span=use.span, entity=entity)


def _use(use: t.Use, frame: Frame) -> Value:
    if use.entity.kind == EntityKind.CONSTANT:
        return builtins.constant(use, frame)
    value = value_of(use, frame)
    if use.rival and use.rival.entity.kind != EntityKind.CONSTANT and _may_have_axes(use.rival, frame):
        name = use.rival.entity.key
        raise two_readings(
            f"{use.span.text} is a name, and also an element of {name}",
            use.span,
            f"[{name}]_{{{', '.join(item.span.text for item in use.rival.items)}}} for the element",
            "the index with another letter, for the name",
        )
    if use.entity.kind != EntityKind.FORMAL or symbols(value.body) & set(indices(frame.work.examples)):
        value = indexing.pick_examples(value, use.examples, use.span, frame, use.entity.examples)
    items = frame.work.subscripts[use] = indexing.items_of(use, value, frame)
    return indexing.subscript(value, items, use.span, frame)


def _may_have_axes(use: t.Use, frame: Frame) -> bool:
    try:
        return value_of(use, frame).rank >= len(use.items)
    except NotYet:
        return True


def _element(term: t.Element, frame: Frame) -> Value:
    value = lower(term.of, frame)
    if term.bracketed and len(term.items) == 1 and not isinstance(term.items[0], t.Slice):
        inside = lower(term.items[0], frame)
        if not value.axes or inside.axes or frame.work.as_index(inside.body) is None:
            raise call_or_product(term.span, value.text, inside.text)
    return indexing.subscript(
        indexing.pick_examples(value, term.examples, term.span, frame), term.items, term.span, frame
    )


def known(terms: tuple[t.Term, ...], frame: Frame) -> list[Value]:
    """The values of terms that have one shape. While a recurrence is solved, the others stand in for unknown ones."""
    values = []
    for term in terms:
        try:
            values.append(lower(term, frame))
        except NotYet:
            if not frame.work.lenient:
                raise
            values.append(Value(sp.Symbol("unknown"), loose=True))
    if all(value.span is None for value in values):
        raise NotYet
    return values


def _sum(term: t.Sum, frame: Frame) -> Value:
    values = known(term.terms, frame)
    for part, value in zip(term.terms, values, strict=True):
        if t.is_multiple_of_size_i(part) and not value.axes and any(linear_algebra.is_square(frame, v) for v in values):
            raise linear_algebra.identity_or_size(part.span)

    def added(*parts: Expr) -> Expr:
        return sp.Add(*(-part if minus else part for part, minus in zip(parts, term.negated, strict=True)))

    return linear_algebra.elementwise(frame, "add", added, *values)


def _reduce(term: t.Reduce, frame: Frame) -> Value:
    bound, guard, inner = indexing.bind_indices(term.binders, frame, endless=term.operator in ("sum", "prod"))
    stated, inner = guard, index_capture.binding((binder.index for binder in term.binders), inner)
    for part in term.conditions:
        test = condition(part, inner)
        if test.axes:
            raise frame.mismatch("this condition must be one truth value", test)
        guard, inner = ops.AND(guard, test.body), inner.where(test.body)
    value = lower(term.body, inner)
    for axis in bound:
        indexing.range_from_conditions(axis, guard, frame)
    if any(symbols(frame.work.resolve(axis.size)) & set(indices(bound)) for axis in value.axes):
        raise frame.mismatch("the shape of this changes with the index, so its values cannot be combined", value)
    if term.operator == "prod" and value.rank == 2:
        hint = "write a recurrence for a product of matrices, or index the elements"
        raise frame.mismatch("a product of matrices could be taken in either order, or element by element", value, hint)
    outer = frame.within(*(axis for axis in bound if axis.is_example))
    if term.operator == "concat":
        if guard != TRUE or any(axis.is_example for axis in bound):
            raise error_at(Code.INVALID_INDEX, "concat takes plain ranges, and not the examples", term.span)
        joined = len(bound) + (1 if value.axes and not value.is_row else 0)
        return linear_algebra.merge_axes(frame, Value(value.body, bound + value.axes), joined)
    if term.operator in ("argmax", "argmin"):
        if bound[1:]:
            raise error_at(Code.ARGUMENTS, f"{term.operator} takes one index", term.span)
        first, lo = (
            position_of(Combine(term.operator.removeprefix("arg")), inner.named(value), bound[0], guard, outer),
            bound[0].lo,
        )
        is_whole_axis = frame.work.was_unknown(lo) or (lo.is_Integer and lo < 1)
        return first if is_whole_axis else replace(first, origin=ONE)  # j = 2, …, N does not renumber the classes
    total = outer.store(value.with_body(value.body), Combine(term.operator), bound, guard)
    if frame.work.exact:
        return total
    return replace(total, body=extents.if_within_limits(total.body, bound, stated, frame))


def position_of(extreme: Combine, value: Value, axis: Axis, guard: Expr, frame: Frame) -> Value:
    """The first index at which `value` reaches its maximum or its minimum."""
    best = frame.store(value, extreme, [axis], guard).body
    worse = ops.LT(*((value.body, best) if extreme == Combine.MAX else (best, value.body)))
    first = frame.store(value.with_body(axis.index), Combine.MIN, [axis], ops.AND(guard, ops.NOT(worse)))
    if guard != TRUE and not frame.work.exact:
        empty = Failure("no index meets the condition, so none is the best", is_certain=True)
        first = frame.store(first.with_body(select(ops.LT(first.body, INFINITY), first.body, empty)))
    return replace(first, origin=axis.lo)


def _cases(term: t.Cases, frame: Frame) -> Value:
    values, tests, rest = list[Value](), list[Value](), frame
    for position, branch in enumerate(term.values):
        tests += [condition(part, rest) for part in term.conditions[position : position + 1]]
        test = tests[position].body if position < len(tests) and not tests[position].axes else TRUE
        try:
            values.append(lower(branch, rest.where(test)))
        except NotYet:
            if not frame.work.lenient:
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
    result = linear_algebra.elementwise(frame, "choose between", chosen, *values, *tests)
    return replace(result, origin=origins.pop()) if len(origins) == 1 else result
