"""Keeps a parameter inside its declared set: after each update it moves to the nearest point there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Rational

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, ZERO
from eqc.compiler.ir.kinds import Combine, MatrixOp, Role, SetKind
from eqc.compiler.ir.matrix_ops import Algebra, Matrix
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Assign, Builder, Domain, Equation, Objective, Tensor, indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from .brakes import braked, clears_open_ends, open_ends

_ROUNDING = Rational(1, 2**21)
"""More than single precision loses in a product of matrices, relative to their norms."""
_LEFT = Rational(1, 3)
"""Of the distance to an open end, what a rule's `nearest` leaves. It is enough not to put on the brake."""


def kept_in_sets(
    builder: Builder, objective: Objective, lines: Sequence[Assign], initial: dict[str, str]
) -> list[Assign]:
    """The rule's lines, between those that keep its parameters in their sets. Brakes are added to `initial`."""
    if not lines:
        return []
    statement, copies, sources = lines[0].statement, dict[str, str](), dict[str, str]()
    for param in (builder.tensors[name] for name in objective.params):
        if param.domain.is_whole:
            message = f"{param.name} takes only whole values, so a gradient cannot move it"
            raise error_at(Code.OBJECTIVE, message, objective.span, "leave it out with `over`, or make it a `state`")
        x: Expr = param.read()
        if any(open_ends(param.domain)):
            before = replace(builder.declare(param.name, param.axes, param.span), role=Role.CELL)
            brake = Tensor(f"brake.in{statement + 1}.{param.name}", param.axes, Role.STATE, param.span)
            builder.tensors |= {before.name: before, brake.name: brake}
            copies[before.name], initial[brake.name] = param.name, _named(builder, param, ONE)
            x, setting = braked(builder, param, before, brake)
            sources[brake.name] = _named(builder, param, setting)
        if (kept := _in_closed_set(builder, param, x)) != param.read():
            sources[param.name] = _named(builder, param, kept)
    return [line for line in (Assign(copies, statement), *lines, Assign(sources, statement)) if line.sources]


def nearest(builder: Builder, param: Tensor, x: Expr) -> Expr:
    """A rule's `nearest`, of a value at the parameter's own indices. It goes only part of the way to an open end."""
    for limit, inward in open_ends(param.domain):
        farthest = limit + _LEFT * (param.read() - limit)
        farthest = select(clears_open_ends(farthest, param.domain), farthest, param.read())
        x = (ops.MAXIMUM if inward > 0 else ops.MINIMUM)(farthest, x)
    return _in_closed_set(builder, param, x, _LEFT)


def along_set(builder: Builder, param: Tensor, request: Equation) -> Equation:
    """A gradient by the parameter, less the part that only leads out of its set.

    The projection removes that part from a plain step anyway. But a rule that scales each entry, as Adam does, would
    mix it with the rest, and come to rest away from the minimum.
    """
    at = request.body.args[1].args
    if param.domain.kind not in (SetKind.SIMPLEX, SetKind.SYM, SetKind.SPD, SetKind.ORTH) or not set(at) <= set(
        indices(request.loops)
    ):
        return request
    raw = builder.define_over(request.loops, replace(request, loops=()))
    if param.domain.kind == SetKind.SIMPLEX:
        last = [loop for loop in request.loops if loop.index == at[-1]]
        return replace(request, body=raw - builder.define(request, raw * param.read(*at), Combine.SUM, last))
    rows, columns = (next(loop for loop in request.loops if loop.index == place) for place in at[-2:])
    gradient, w = Matrix.of(raw, rows, columns), Matrix.of(param.read(*at), rows, columns)
    if param.domain.kind == SetKind.ORTH:
        algebra = Algebra(builder, replace(request, loops=tuple(a for a in request.loops if a not in (rows, columns))))
        along = gradient - algebra.product(w, gradient.T, w)
    else:
        along = gradient + gradient.T
    return replace(request, body=along.at(*at[-2:]) / 2)


def _like(param: Tensor) -> Equation:
    return Equation(param.name, indices(param.axes), param.axes, ZERO, span=param.span, note="kept in its set")


def _named(builder: Builder, param: Tensor, body: Expr) -> str:
    return builder.define_over(param.axes, replace(_like(param), body=body, loops=())).name


def _positive_definite(algebra: Algebra, a: Matrix, least: Expr) -> Matrix:
    """`a` itself, if no eigenvalue is below `least` or lost in rounding. Otherwise they are raised above both."""
    values, vectors = algebra.apply(MatrixOp.EIGENVALUES, a), algebra.apply(MatrixOp.EIGENVECTORS, a)
    lowest, size = values.at(a.rows, a.rows), algebra.total(a, lambda x: ops.ABS(x), Combine.MAX) * a.rows
    inside = ops.AND(ops.LE(least, lowest), ops.LT(size, size + lowest / 4))
    raised = Matrix(a.rows, a.rows, lambda m, n: vectors.at(m, n) * ops.MAXIMUM(least, values.at(n, n)))
    near = algebra.product(raised, vectors.T)
    near = (near + near.T).times(HALF) + Matrix.identity(a.rows).times(_ROUNDING * select(ops.EQ(size, 0), 1, size))
    return Matrix(a.rows, a.columns, lambda m, n: select(inside, a.at(m, n), near.at(m, n)))


def _in_closed_set(builder: Builder, param: Tensor, x: Expr, left: Expr = ZERO) -> Expr:
    """A positive definite matrix keeps the share `left` of the parameter's least eigenvalue."""
    like, domain = _like(param), param.domain
    if domain.kind == SetKind.SIMPLEX:  # x − τ, where τ is the greatest (sum of the k largest − 1) / k
        axis, other = param.axes[-1], param.axes[-1].fresh()
        x = builder.define(like, x)
        x = builder.define(
            like, x - builder.define(like, x, Combine.MAX, [axis])
        )  # or a long step would round the 1 away
        larger = substitute(x, {axis.index: other.index})
        among = replace(like, loops=(*like.loops, other), guard=ops.LE(x, larger))
        total, count = (builder.define(among, body, Combine.SUM, [other]) for body in (larger, ONE))
        return ops.MAXIMUM(0, x - builder.define(like, builder.define(like, (total - 1) / count), Combine.MAX, [axis]))
    if domain.kind in (SetKind.SYM, SetKind.SPD, SetKind.ORTH):
        algebra, a = Algebra(builder, replace(like, loops=param.axes[:-2])), Matrix.of(x, *param.axes[-2:])
        near = (a + a.T).times(HALF)
        if domain.kind == SetKind.SPD:
            now = Matrix.of(param.read(), *param.axes[-2:])
            least = left * algebra.apply(MatrixOp.EIGENVALUES, now).at(a.rows, a.rows) if left else ZERO
            near = _positive_definite(algebra, near, least)
        elif domain.kind == SetKind.ORTH:
            near = algebra.apply(MatrixOp.POLAR, a)
        return near.at(*indices(param.axes[-2:]))
    return clamped(x, domain)


def clamped(x: Expr, domain: Domain) -> Expr:
    """Within the closed ends of an interval."""
    for clip, limit, excluded in zip((ops.MAXIMUM, ops.MINIMUM), (domain.lo, domain.hi), domain.open_ends, strict=True):
        if limit is not None and not excluded:
            x = clip(limit, x)
    return x
