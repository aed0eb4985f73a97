"""Keeps a parameter inside its declared set: after each update it moves to the nearest point there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from sympy import Expr, Rational

from ...grammar.diagnostics import fault
from ..primitives import Algebra, Matrix
from ..program import Assign, Builder, Equation, Objective, Tensor, indices
from ..scalars import HALF, ONE, ZERO, op, select, substitute

MARGIN = Rational(1, 10**6)
"""How far a parameter stays from an open end. Single precision can still tell the two apart."""
_ROUNDING = Rational(1, 2**21)
"""More than single precision loses in a product of matrices, relative to their norms."""


def project(builder: Builder, params: Iterable[Tensor], objective: Objective) -> list[Assign]:
    sources = {}
    for param in params:
        like = Equation(param.name, indices(param.axes), param.axes, ZERO, span=param.span, note="kept in its set")
        if param.domain.is_whole:
            message = f"{param.name} takes only whole values, so a gradient cannot move it"
            raise fault(message, objective.span, "leave it out with `over`, or make it a `state`")
        if (nearest := _nearest(builder, like, param)) != param.read():
            sources[param.name] = builder.define_over(param.axes, replace(like, body=nearest, loops=())).name
    return [Assign(sources, objective.lines[0].statement)] if sources and objective.lines else []


def _positive_definite(algebra: Algebra, a: Matrix) -> Matrix:
    """`a` itself if it is RRᵀ for its root R. Otherwise each eigenvalue λ becomes (λ + r)² / 4r, where r = √(λ² + ε²).

    That is max(λ, 0) to the fourth order in ε, and as a congruence it stays positive however r is rounded.
    """
    square = op("maximum", algebra.total(a, lambda x: x**2, "sum"), MARGIN**2)
    identity = Matrix.identity(a.rows).times(_ROUNDING)
    floor = identity.times(op("sqrt", square))
    factor = algebra.apply("root", a - floor)
    residual = algebra.total(algebra.product(factor, factor.T) + floor - a, lambda x: x**2, "sum")
    inside = op("lt", residual, _ROUNDING**2 * square)
    root = algebra.apply("root", algebra.product(a, a) + identity.times(square))
    near = algebra.product(a + root, algebra.apply("inverse", root), (a + root).T)
    near = (near + near.T).times(HALF**3) + floor
    return Matrix(a.rows, a.columns, lambda m, n: select(inside, a.at(m, n), near.at(m, n)))


def _nearest(builder: Builder, like: Equation, param: Tensor) -> Expr:
    x, domain = param.read(), param.domain
    if domain.kind == "simplex":  # x − τ, where τ is the greatest (sum of the k largest − 1) / k
        axis, other = param.axes[-1], param.axes[-1].fresh()
        larger = substitute(x, {axis.index: other.index})
        among = replace(like, loops=(*like.loops, other), guard=op("le", x, larger))
        total, count = (builder.define(among, body, "sum", [other]) for body in (larger, ONE))
        return op("maximum", 0, x - builder.define(like, builder.define(like, (total - 1) / count), "max", [axis]))
    if domain.kind in ("Sym", "SPD", "Orth"):
        algebra, a = Algebra(builder, replace(like, loops=param.axes[:-2])), Matrix.of(x, *param.axes[-2:])
        near = (a + a.T).times(HALF)
        if domain.kind == "SPD":
            near = _positive_definite(algebra, near)
        elif domain.kind == "Orth":  # the polar factor
            near = algebra.product(a, algebra.apply("inverse", algebra.apply("root", algebra.product(a.T, a))))
        return near.at(*indices(param.axes[-2:]))
    for name, limit, is_open, inward in zip(
        ("maximum", "minimum"), (domain.lo, domain.hi), domain.open_ends, (1, -1), strict=True
    ):
        if limit is not None:
            x = op(name, limit + inward * int(is_open) * MARGIN * op("maximum", 1, op("abs", limit)), x)
    return x
