"""The big operators: sums, products, extrema and their positions, and `concat`. A `Reduce` in, its value out."""

from __future__ import annotations

from dataclasses import replace

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import extents, index_capture, indexing, linear_algebra
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at


def reduce(term: t.Reduce, env: Env) -> Value:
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
    if any(symbols(env.sizes.resolve(axis.size)) & set(indices(bound)) for axis in value.axes):
        raise env.mismatch("the shape of this changes with the index, so its values cannot be combined", value)
    if term.operator == "prod" and value.rank == 2:
        hint = "write a recurrence for a product of matrices, or index the elements"
        raise env.mismatch("a product of matrices could be taken in either order, or element by element", value, hint)
    outer = env.within(*(axis for axis in bound if axis.is_example))
    if term.operator == "concat":
        if guard != TRUE or any(axis.is_example for axis in bound):
            raise error_at(Code.INVALID_INDEX, "concat takes plain ranges, and not the examples", term.span)
        joined = len(bound) + (1 if value.axes and not value.is_row else 0)
        return linear_algebra.merge_axes(env, Value(value.body, bound + value.axes), joined)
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
