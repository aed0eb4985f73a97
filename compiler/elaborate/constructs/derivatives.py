"""Derivatives, as requests that the calculus passes replace by equations."""

from __future__ import annotations

from dataclasses import replace

from eqc.compiler.elaborate.core.env import Frame, Value
from eqc.compiler.elaborate.lower import extents, linear_algebra, parameter_groups
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, reads
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Domain, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings, wrapped

from . import expressions as lowering
from . import substitution


def derivative(term: t.Derivative, frame: Frame) -> Value:
    if isinstance(term.of, t.Call) and term.of.function.kind == EntityKind.OBJECTIVE and term.of.arguments:
        y, x = objective(term.of, frame)
        if lowering.lower(term.by, frame).entity is not frame.work.rule_phi:
            raise error_at(Code.DERIVATIVE, "the gradient elsewhere is taken by \\phi", term.by.span)
    else:
        y, x = lowering.lower(term.of, frame), variable(t.untransposed(term.by), frame)
        _refuse_idle_argument(term, y, x, frame)
    result = partial_derivative(y, x, frame)
    if t.untransposed(term.by) is not term.by and x.axes:  # by xᵀ, the entries of x lie along a row
        if y.rank + x.rank > 2 or y.is_row:
            raise frame.mismatch("a derivative by a transpose is of a scalar, or of a column by a row", y, x)
        return linear_algebra.transpose(frame, result)
    if not y.axes:
        flipped = term.numerator and not term.nabla and x.rank == 1
        return replace(result, row=x.row != flipped)
    if not x.axes:
        return replace(result, row=y.row)
    by_a_row = isinstance(term.of, t.Derivative) and t.untransposed(term.of.by) is not term.of.by
    if term.numerator and not term.nabla and not by_a_row:  # ∂²f / ∂x ∂zᵀ shows its own layout
        return replace(result, axes=result.axes[x.rank :] + result.axes[: x.rank])
    return result


def _refuse_idle_argument(term: t.Derivative, y: Value, x: Value, frame: Frame) -> None:
    """`∇_x f(z)`, where f calls its argument x, and z does not depend on the spec's x."""
    call = t.unbraced(term.of)
    if not (isinstance(call, t.Call) and call.function.kind == EntityKind.FUNCTION and x.entity) or frame.work.lenient:
        return
    if all(formal.name != x.entity.name for formal in frame.work.pieces(call.function)[0].formals):
        return
    if x.body.name not in frame.work.program().ancestors(read.name for read in reads(y.body)):
        name = term.by.span.text
        raise two_readings(
            f"this could be by the argument of {call.function.key}, or by the spec's {name}, which gives 0",
            term.span,
            f"\\left. \\nabla_{{{name}}} {call.function.key}({name}) \\right|_{{{name} = …}} for the argument",
            f"({call.span.text}) in brackets, for the spec's {name}",
            edits=wrapped(call.span),
        )


def variable(term: t.Term, frame: Frame) -> Value:
    value = lowering.lower(term, frame)
    if not isinstance(value.body, Read) or frame.work.tensors.get(value.body.name, None) is None:
        if frame.work.lenient and isinstance(value.body, Read):
            return value
        raise error_at(
            Code.DERIVATIVE,
            f"{term.span.text} cannot be varied",
            term.span,
            "it must be an input, a parameter or a defined name",
        )
    return value


def partial_derivative(y: Value, x: Value, frame: Frame) -> Value:
    """Every element of y by every element of x, with x's axes first."""
    if members := frame.work.groups.get(getattr(x.body, "name", "")):
        y = y if isinstance(y.body, Read) else frame.store(y)
        parts = [partial_derivative(y, parameter_groups.whole(frame.work.tensors[name]), frame) for name in members]
        every = parameter_groups.joined(members, parts, frame)
        chosen = every.substitute(dict(zip(indices(every.axes), x.body.args, strict=False)))
        return Value(chosen.body, x.axes + chosen.axes)
    if isinstance(x.body, Read) and x.body.name in frame.work.tensors:
        tensor = frame.work.tensors[x.body.name]
        if tensor.domain.is_whole and tensor.role != Role.TEMPORARY and tensor.role != Role.DEFINED:
            raise error_at(
                Code.DERIVATIVE,
                f"{x.text} takes only whole values, so nothing has a derivative by it",
                x.span or frame.span,
            )
        if tensor.role in (Role.TEMPORARY, Role.DEFINED):  # once varied, it is a real number like any other
            frame.work.tensors[tensor.name] = replace(tensor, domain=Domain())
    y = y.fresh()
    y = y if isinstance(y.body, Read) else frame.store(y)
    substitution.refuse_if_recomputed(x, y, frame)
    result = frame.store(Value(ops.PARTIAL(y.body, x.body), x.axes + y.axes))
    if frame.work.exact or frame.work.lenient:
        return result
    return result.with_body(extents.if_in_range(result.body, x.body, x.axes, frame))


def objective(term: t.Call, frame: Frame) -> tuple[Value, Value]:
    """A rule's `L` or `L[point]`, and the point."""
    phi = frame.work.rule_phi
    assert phi is not None
    loss, here = frame.bindings[term.function], frame.bindings[phi].fresh()
    if not term.arguments:
        return loss, here
    if term.arguments[1:] or term.items:
        raise error_at(Code.ARGUMENTS, "L takes one argument, the parameters", term.span)
    pair = substitution.pair(
        here.body.name, substitution.overwritten(here, lowering.lower(term.arguments[0], frame), frame), frame
    )
    point = here.with_body(Read(pair[1].name, *pair[1].args, *indices(here.axes)))
    return frame.store(Value(ops.REPLACED(loss.body, *pair))), point
