"""The big operators: sums, products, extrema and their positions, and `concat`. A `Reduce` in, its value out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import extents, index_capture, indexing, linear_algebra
from eqc.compiler.elaborate.lower.direction import Direction, direction
from eqc.compiler.elaborate.lower.ordered_products import ordered_product
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, TRUE, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings


def reduce(term: t.Reduce, env: Env) -> Value:
    if term.operator == "prod" and (falling := _falling_product(term, env)):
        term = falling
    bound, stated, guard, value, inner = _opened(term, env)
    if term.operator == "prod" and value.rank == 2:
        return ordered_product(env, value, bound[0], guard, _order_of_factors(term, bound, value, env))
    if any(symbols(env.sizes.resolve(axis.size)) & set(indices(bound)) for axis in value.axes):
        raise env.mismatch("the shape of this changes with the index, so its values cannot be combined", value)
    if term.operator == "prod" and value.axes and isinstance(term.binders[0].set, t.Run):
        hint = "\\prod multiplies them element by element"
        raise env.mismatch(f"each factor is {env.describe(value)}, which cannot multiply the next", value, hint)
    outer = env.within(*(axis for axis in bound if axis.is_example))
    if term.operator in _JOINS:
        if guard != TRUE or any(axis.is_example for axis in bound):
            raise error_at(Code.INVALID_INDEX, "concat takes plain ranges, and not the examples", term.span)
        if isinstance(run := term.binders[0].set, t.Run) and indexing.direction_of(run, env) is Direction.DOWN:
            value = value.substitute({bound[0].index: bound[0].lo + bound[0].hi - bound[0].index})
        return _JOINS[term.operator](env, value, bound)
    if term.operator in ("argmax", "argmin"):
        if bound[1:]:
            raise error_at(Code.ARGUMENTS, f"{term.operator} takes one index", term.span)
        first, lo = (
            linear_algebra.position_of(
                Combine(term.operator.removeprefix("arg")), inner.named(value), bound[0], guard, outer
            ),
            bound[0].lo,
        )
        is_whole_axis = env.sizes.was_unknown(lo) or (lo.is_Integer and lo < 1)
        return first if is_whole_axis else replace(first, origin=ONE)  # j = 2, …, N does not renumber the classes
    total = outer.store(value.with_body(value.body), Combine(term.operator), bound, guard)
    if env.mode.is_exact:
        return total
    return replace(total, body=extents.if_within_limits(total.body, bound, stated, env))


def _opened(term: t.Reduce, env: Env) -> tuple[tuple[Axis, ...], Expr, Expr, Value, Env]:
    """Its loops, the condition that their ranges state, the whole condition, its body's value, and the Env of that."""
    bound, guard, inner = indexing.bind_indices(term.binders, env, endless=term.operator in ("sum", "prod"))
    stated, inner = guard, index_capture.binding((binder.index for binder in term.binders), inner)
    for part in term.conditions:
        test = inner.lower_condition(part)
        if test.axes:
            raise env.mismatch("this condition must be one truth value", test)
        guard, inner = ops.AND(guard, test.body), inner.where(test.body)
    value = inner.lower(term.body)
    for axis in bound:
        indexing.range_from_conditions(axis, guard, env)
    return bound, stated, guard, value, inner


def _direction(limits: t.Limits, env: Env) -> Direction:
    if getattr(limits.hi, "operator", "") == "∞":
        return Direction.UP
    return direction(indexing.integer(limits.lo, env), indexing.integer(limits.hi, env), env)


def _falling_product(term: t.Reduce, env: Env) -> t.Reduce | None:
    """Π_{k=K}^1 of matrices, with a range that counts down. For anything else that is a mere custom."""
    binder, *others = term.binders
    if others or not isinstance(limits := binder.set, t.Limits) or _direction(limits, env) is not Direction.DOWN:
        return None
    run = t.Run(limits.span, (limits.lo, limits.hi), True, Direction.DOWN)
    with env.attempt(keep=False):
        is_of_matrices = _opened(term, env)[3].rank == 2
    if is_of_matrices:
        return replace(term, binders=(replace(binder, set=run),))
    if isinstance(limits.hi, t.Number) and any(entity.kind == EntityKind.SIZE for entity in t.entities(limits.lo)):
        k, a, b = binder.index.key, limits.lo.span.text, limits.hi.span.text
        message = f"this product could count down from {a} to {b}, or be empty"
        raise two_readings(message, limits.span, f"\\prod_{{{k}={b}}}^{{{a}}} for all these factors", "1 for none")
    return None


def _order_of_factors(term: t.Reduce, bound: tuple[Axis, ...], factor: Value, env: Env) -> Direction:
    members, k = term.binders[0].set, bound[0].index.name
    if bound[1:] or bound[0].is_example or not isinstance(members, t.Limits | t.Run | None):
        hint = "write \\prod_{k=1}^K or \\prod_{k=K}^1 with one index, or index the elements"
        raise env.mismatch("a product of matrices needs an order, which these indices do not give", factor, hint)
    if bound[0].hi == INFINITY:
        raise error_at(Code.UNSUPPORTED, "a product of matrices has finitely many factors", term.span)
    if isinstance(members, t.Run):
        return indexing.direction_of(members, env)
    if members and _direction(members, env) is Direction.UNKNOWN:
        a, b = members.lo.span.text, members.hi.span.text
        raise two_readings(
            f"the matrices could be taken with {k} rising from {a} to {b}, or falling",
            members.span,
            f"W_{{{a}}} W_{{{a} + 1}} \\cdots W_{{{b}}} for rising",
            f"W_{{{a}}} W_{{{a} - 1}} \\cdots W_{{{b}}} for falling",
        )
    return Direction.UP


def _stacked(env: Env, value: Value, bound: tuple[Axis, ...]) -> Value:
    joined = len(bound) + (1 if value.axes and not value.is_row else 0)
    return linear_algebra.merge_axes(env, Value(value.body, bound + value.axes), joined)


def _side_by_side(env: Env, value: Value, bound: tuple[Axis, ...]) -> Value:
    return linear_algebra.transpose(env, _stacked(env, linear_algebra.transpose(env, value), bound))


def require_side_by_side(env: Env, values: Sequence[Value], is_row: bool) -> None:
    """Refuse a list with commas that could be meant otherwise. That of `[a, b]^T` `is_row`, so it may hold numbers."""
    span = values[0].span or env.span
    if is_row and all(value.is_row or not value.axes for value in values):
        return
    if all(not value.axes for value in values):
        hint = "write [a; b] for a column, or [a; b]^T for a row"
        raise error_at(Code.AMBIGUOUS, "a list of numbers could be a row or a column", span, hint)
    if not all(value.rank == 2 or value.is_row for value in values):
        hint = "write [a; b] to stack them, or \\begin{bmatrix} a & b \\end{bmatrix} for the columns of a matrix"
        raise error_at(Code.AMBIGUOUS, "a list of vectors could be stacked or set side by side", span, hint)


def _listed(is_row: bool) -> Callable[[Env, Value, tuple[Axis, ...]], Value]:
    def joined(env: Env, value: Value, bound: tuple[Axis, ...]) -> Value:
        require_side_by_side(env, [value], is_row)
        return _side_by_side(env, value, bound)

    return joined


def _entries(env: Env, value: Value, bound: tuple[Axis, ...]) -> Value:
    if value.axes:
        hint = "to stack vectors, write \\operatorname{concat} round them"
        raise env.mismatch(
            f"dots among arguments make a vector of numbers, and this is {env.describe(value)}", value, hint
        )
    return _stacked(env, value, bound)


_JOINS: dict[str, Callable[[Env, Value, tuple[Axis, ...]], Value]] = {
    "concat": _stacked,
    "beside": _side_by_side,
    "list": _listed(is_row=False),
    "row": _listed(is_row=True),
    "entries": _entries,
}
"""The operators that lay their values out in order. Only dots make those after the first (see resolve/dots.py)."""
