"""Derivatives and evaluation bars, as requests that the calculus passes replace by equations."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from ...grammar.diagnostics import fault
from ..program import Domain, Equation, indices
from ..scalars import Op, Read, all_of, between, op, select, symbols
from . import algebra, groups
from . import lower as lowering
from . import terms as t
from .values import Frame, Value


def derivative(term: t.Derivative, frame: Frame) -> Value:
    if isinstance(term.of, t.Call) and term.of.function.kind == "objective" and term.of.arguments:
        y, x = objective(term.of, frame)
        if lowering.lower(term.by, frame).entity is not frame.work.rule_phi:
            raise fault("the gradient elsewhere is taken by \\phi", term.by.span)
    else:
        y, x = lowering.lower(term.of, frame), variable(t.untransposed(term.by), frame)
    result = partial_derivative(y, x, frame)
    if t.untransposed(term.by) is not term.by and x.axes:  # by xᵀ, the entries of x lie along a row
        if y.rank + x.rank > 2 or y.is_row:
            raise frame.mismatch("a derivative by a transpose is of a scalar, or of a column by a row", y, x)
        return algebra.transpose(frame, result)
    if not y.axes:
        flipped = frame.work.numerator_layout and not term.nabla and x.rank == 1
        return replace(result, row=x.row != flipped)
    if not x.axes:
        return replace(result, row=y.row)
    by_a_row = isinstance(term.of, t.Derivative) and t.untransposed(term.of.by) is not term.of.by
    if frame.work.numerator_layout and not term.nabla and not by_a_row:  # ∂²f / ∂x ∂zᵀ shows its own layout
        return replace(result, axes=result.axes[x.rank :] + result.axes[: x.rank])
    return result


def variable(term: t.Term, frame: Frame) -> Value:
    value = lowering.lower(term, frame)
    if not isinstance(value.body, Read) or frame.work.tensors.get(value.body.name, None) is None:
        if frame.work.lenient and isinstance(value.body, Read):
            return value
        raise fault(
            f"{term.span.text} cannot be varied", term.span, "it must be an input, a parameter or a defined name"
        )
    return value


def partial_derivative(y: Value, x: Value, frame: Frame) -> Value:
    """Every element of y by every element of x, with x's axes first."""
    if members := frame.work.groups.get(getattr(x.body, "name", "")):
        y = y if isinstance(y.body, Read) else frame.store(y)
        parts = [partial_derivative(y, groups.whole(frame.work.tensors[name]), frame) for name in members]
        every = groups.joined(members, parts, frame)
        chosen = every.substitute(dict(zip(indices(every.axes), x.body.args, strict=False)))
        return Value(chosen.body, x.axes + chosen.axes)
    if isinstance(x.body, Read) and x.body.name in frame.work.tensors:
        tensor = frame.work.tensors[x.body.name]
        if tensor.domain.is_whole and tensor.role != "temporary" and tensor.role != "defined":
            raise fault(f"{x.text} takes only whole values, so nothing has a derivative by it", x.span or frame.span)
        if tensor.role in ("temporary", "defined"):  # once varied, it is a real number like any other
            frame.work.tensors[tensor.name] = replace(tensor, domain=Domain())
    y = y.fresh()
    y = y if isinstance(y.body, Read) else frame.store(y)
    return frame.store(Value(Op("partial", y.body, x.body), x.axes + y.axes))


def evaluation_bar(term: t.Replaced, frame: Frame) -> Value:
    replacements = []
    for name, source in zip(term.names, term.values, strict=True):
        target = variable(name, frame)
        whole = overwritten(target, lowering.lower(source, frame), frame)
        for member, part in groups.shared_out(target.body.name, whole, frame).items():
            replacements += _pair(member, part, frame)
    if len({read.name for read in replacements[::2]}) < len(replacements[::2]):
        raise fault("an evaluation bar replaces each name once", term.span, "nest two bars to replace two elements")
    value = frame.store(lowering.lower(term.body, frame))
    return frame.store(value.with_body(Op("replaced", value.body, *replacements)))


def overwritten(
    target: Value, new: Value, frame: Frame, guard: Expr | None = None, free: tuple[Expr, ...] = ()
) -> Value:
    """The whole of the tensor that `target` is part of, with `new` in that part.

    The indices in `free` run over the part, as those of its own axes do.
    """
    if new.axes and not new.loose and not target.axes:
        raise frame.mismatch(f"{target.text} is a scalar, and cannot be given {frame.kind(new)}", target, new)
    algebra.common_shape(frame, [target, new], "assign between")
    tensor = frame.work.tensors[target.body.name]
    whole = Value(tensor.read(), tensor.axes[tensor.examples :]).fresh()
    whole = whole.substitute(dict(zip(indices(tensor.axes), target.body.args[: tensor.examples], strict=False)))
    ranges = {axis.index: axis for axis in (*(loop for loop in frame.loops if loop.index in free), *target.axes)}
    solved, conditions = dict[Expr, Expr](), list[Expr]()
    for axis, place in zip(whole.axes, target.body.args[tensor.examples :], strict=True):
        own = [index for index in ranges if index in symbols(place) and index not in solved]
        if len(own) == 1 and own[0] not in symbols(place - own[0]):
            solved[own[0]] = axis.index - (place - own[0])
            limits = ranges[own[0]].map(frame.work.resolve)
            full = place == own[0] and frame.work.sizes.same(limits.size, frame.work.resolve(axis.size))
            conditions += [] if full else [between(limits.lo, own[0], limits.hi)]
        elif own:
            raise fault("an index on the left of an assignment may only be shifted", target.span or frame.span)
        else:
            conditions.append(op("eq", axis.index, place))
    inside = all_of([*conditions, *([] if guard is None else [guard])])
    chosen = Value(select(inside, new.aligned(target.axes), whole.body)).substitute(solved)
    axes = tuple(axis.map(lambda limit: Value(limit).substitute(solved).body) for axis in whole.axes)
    return Value(chosen.body, axes)


def _pair(name: str, new: Value, frame: Frame) -> list[Expr]:
    """For a `replaced` request: the tensor, and its replacement with the indices of the loops that it varies with."""
    work = frame.work
    examples = work.examples[: work.tensors[name].examples]
    context = frame.context([new.body, *indices(examples)])
    tensor = work.declare(frame.stem, (*context, *new.axes), frame.span)
    frame.emit(Equation(tensor.name, indices(tensor.axes), tensor.axes, new.body))
    return [Read(name), Read(tensor.name, *indices(context))]


def objective(term: t.Call, frame: Frame) -> tuple[Value, Value]:
    """A rule's `L` or `L[point]`, and the point."""
    phi = frame.work.rule_phi
    assert phi is not None
    loss, here = frame.bindings[term.function], frame.bindings[phi].fresh()
    if not term.arguments:
        return loss, here
    if term.arguments[1:] or term.items:
        raise fault("L takes one argument, the parameters", term.span)
    pair = _pair(here.body.name, overwritten(here, lowering.lower(term.arguments[0], frame), frame), frame)
    point = here.with_body(Read(pair[1].name, *pair[1].args, *indices(here.axes)))
    return frame.store(Value(Op("replaced", loss.body, *pair))), point
