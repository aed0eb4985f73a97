"""Derivatives, as requests that the calculus passes replace by equations."""

from __future__ import annotations

from dataclasses import replace

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import extents, linear_algebra, parameter_groups
from eqc.compiler.elaborate.names.scopes import EntityKind, Name, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, reads
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.program import Domain, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings, wrapped

from . import optimisers, substitution

CONTRACT = Name(Stem("contract"))


def derivative(term: t.Derivative, env: Env) -> Value:
    if isinstance(term.of, t.Call) and term.of.function.kind == EntityKind.OBJECTIVE and term.of.arguments:
        y, x = optimisers.objective(term.of, env)
        if env.lower(term.by).entity is not env.rule_phi:
            raise error_at(Code.DERIVATIVE, "the gradient elsewhere is taken by \\phi", term.by.span)
    else:
        y, x = env.lower(term.of), substitution.variable(t.untransposed(term.by), env)
        _refuse_idle_argument(term, y, x, env)
    if term.sign == "′" and x.axes:
        raise env.mismatch("a prime differentiates a function of one number", x, "write \\nabla for a gradient")
    return _laid_out(partial_derivative(y, x, env), term, y, x, env)


def contract(term: t.Call, env: Env) -> Value:
    """The chain rule's product of derivatives, summed over what each shares with the next, whatever the shapes."""
    links = [link for argument in term.arguments if isinstance(link := t.unbracketed(argument), t.Derivative)]
    if len(links) != len(term.arguments) or len(links) < 2:
        raise error_at(Code.ARGUMENTS, "contract takes two derivatives or more", term.span)
    pairs = [(env.lower(link.of), substitution.variable(link.by, env)) for link in links]
    if not _is_same(pairs[0][1], pairs[1][0]):
        links, pairs = links[::-1], pairs[::-1]
    (y, x), result = pairs[0], partial_derivative(*pairs[0], env)
    for middle, variable in pairs[1:]:
        if middle.rank != x.rank or not all(map(env.agree, middle.axes, x.axes, [term.span] * x.rank)):
            raise env.mismatch("each derivative must be of what the one before it is by", middle, x)
        slopes, shared = partial_derivative(middle, variable, env), result.axes[: x.rank]
        own = slopes.axes[: variable.rank]
        product = Value(result.body * slopes.aligned((*own, *shared)), own + result.axes[x.rank :])
        result, x = env.store(product, Combine.SUM, shared) if shared else product, variable
    return _laid_out(result, links[-1], y, x, env)


def _is_same(a: Value, b: Value) -> bool:
    return a.entity is b.entity or b.entity is None


def _laid_out(result: Value, term: t.Derivative, y: Value, x: Value, env: Env) -> Value:
    if t.untransposed(term.by) is not term.by and x.axes:  # by xᵀ, the entries of x lie along a row
        if y.rank + x.rank > 2 or y.is_row:
            raise env.mismatch("a derivative by a transpose is of a scalar, or of a column by a row", y, x)
        return linear_algebra.transpose(env, result)
    if not y.axes:
        flipped = term.numerator and not term.nabla and x.rank == 1
        return replace(result, row=x.row != flipped)
    if not x.axes:
        return replace(result, row=y.row)
    by_a_row = isinstance(term.of, t.Derivative) and t.untransposed(term.of.by) is not term.of.by
    if term.numerator and not term.nabla and not by_a_row:  # ∂²f / ∂x ∂zᵀ shows its own layout
        return replace(result, axes=result.axes[x.rank :] + result.axes[: x.rank])
    return result


def _refuse_idle_argument(term: t.Derivative, y: Value, x: Value, env: Env) -> None:
    """`∇_x f(z)`, where f calls its argument x, and z does not depend on the spec's x."""
    call = t.unbraced(term.of)
    if (
        not (isinstance(call, t.Call) and call.function.kind == EntityKind.FUNCTION and x.entity)
        or env.sizes.is_lenient
    ):
        return
    if all(formal.name != x.entity.name for formal in env.globals.pieces(call.function)[0].formals):
        return
    if x.body.name not in env.builder.program().ancestors(read.name for read in reads(y.body)):
        name = term.by.span.text
        raise two_readings(
            f"this could be by the argument of {call.function.key}, or by the spec's {name}, which gives 0",
            term.span,
            f"\\left. \\nabla_{{{name}}} {call.function.key}({name}) \\right|_{{{name} = …}} for the argument",
            f"({call.span.text}) in brackets, for the spec's {name}",
            edits=wrapped(call.span),
        )


def partial_derivative(y: Value, x: Value, env: Env) -> Value:
    """Every element of y by every element of x, with x's axes first."""
    if members := env.builder.groups.get(getattr(x.body, "name", "")):
        y = y if isinstance(y.body, Read) else env.store(y)
        parts = [partial_derivative(y, parameter_groups.whole(env.builder.tensors[name]), env) for name in members]
        every = parameter_groups.joined(members, parts, env)
        chosen = every.substitute(dict(zip(indices(every.axes), x.body.args, strict=False)))
        return Value(chosen.body, x.axes + chosen.axes)
    if isinstance(x.body, Read) and x.body.name in env.builder.tensors:
        tensor = env.builder.tensors[x.body.name]
        if tensor.domain.is_integer and tensor.role != Role.TEMPORARY and tensor.role != Role.DEFINED:
            raise error_at(
                Code.DERIVATIVE,
                f"{x.text} takes only whole values, so nothing has a derivative by it",
                x.span or env.span,
            )
        if tensor.role in (Role.TEMPORARY, Role.DEFINED):  # once varied, it is a real number like any other
            env.builder.tensors[tensor.name] = replace(tensor, domain=Domain())
    y = y.fresh()
    y = y if isinstance(y.body, Read) else env.store(y)
    substitution.refuse_if_recomputed(x, y, env)
    result = env.store(Value(ops.PARTIAL(y.body, x.body), x.axes + y.axes))
    if env.mode.is_exact or env.sizes.is_lenient:
        return result
    return result.with_body(extents.if_in_range(result.body, x.body, x.axes, env))
