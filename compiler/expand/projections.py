"""Keeps a parameter inside its declared set: after each update it moves to the nearest point there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sympy import Expr, Rational

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, ZERO
from eqc.compiler.ir.kinds import Combine, MatrixOp, Origin, Role, SetKind
from eqc.compiler.ir.matrix_ops import Algebra, Matrix
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Assign, Builder, Domain, Equation, Objective, Tensor, indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from .brakes import braked, clears_open_ends, open_ends
from .definite import DefiniteBrakes

_ROUNDING = Rational(1, 2**21)
"""More than single precision loses in a product of matrices, relative to their norms."""
_LEFT = Rational(1, 3)
"""Of the distance to an open end, what a rule's `nearest` leaves. It is enough not to put on the brake."""


def kept_in_sets(
    builder: Builder, objective: Objective, lines: Sequence[Assign], initial: dict[str, str], loss: str,
    definite: Mapping[str, DefiniteBrakes],
) -> list[Assign]:  # fmt: skip
    """The rule's lines, between those that keep its parameters in their sets. Brakes are added to `initial`."""
    if not lines:
        return []
    statement, earlier, later = lines[0].statement, dict[str, str](), dict[str, str]()

    def add_state(state: Tensor, start: Expr) -> None:
        builder.tensors[state.name], initial[state.name] = state, _named(builder, state, start)

    def copy_of(param: Tensor) -> Tensor:
        before = replace(builder.declare(param.name, param.axes, param.span), role=Role.CELL)
        builder.tensors[before.name], earlier[before.name] = before, param.name
        return before

    for param in (builder.tensors[name] for name in objective.params):
        if param.domain.is_integer:
            message = f"{param.name} takes only whole values, so a gradient cannot move it"
            raise error_at(Code.OBJECTIVE, message, objective.span, "leave it out with `over`, or make it a `state`")
        x: Expr = param.read()
        if any(open_ends(param.domain)):
            add_state(brake := Tensor(f"brake.in{statement + 1}.{param.name}", param.axes, Role.STATE, param.span), ONE)
            x, setting, _ = braked(builder, brake, param.domain, copy_of(param).read(), x)
            later[brake.name] = _named(builder, brake, setting)
        elif brakes := definite.get(param.name):
            for state, start in brakes.starts.items():
                add_state(state, start)
            earlier[brakes.steepest.name] = _named(builder, brakes.steepest, brakes.steepest_so_far(loss))
            x, settings = brakes.after_step(copy_of(param))
            later |= {brake.name: _named(builder, brake, setting) for brake, setting in settings.items()}
        if (kept := _in_closed_set(builder, param, x)) != param.read():
            later[param.name] = _named(builder, param, kept)
    return [line for line in (Assign(earlier, statement), *lines, Assign(later, statement)) if line.sources]


def nearest(builder: Builder, param: Tensor, x: Expr) -> Expr:
    """A rule's `nearest`, of a value at the parameter's own indices. It goes only part of the way to an open end."""
    for limit, inward in open_ends(param.domain):
        farthest = limit + _LEFT * (param.read() - limit)
        farthest = select(clears_open_ends(farthest, param.domain), farthest, param.read())
        x = (ops.MAXIMUM if inward > 0 else ops.MINIMUM)(farthest, x)
    return _in_closed_set(builder, param, x, _LEFT)


def along_set(builder: Builder, param: Tensor, request: Equation, brakes: DefiniteBrakes | None) -> Equation:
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
    rows, columns = (next(loop for loop in request.loops if loop.index == subscript) for subscript in at[-2:])
    gradient, w = Matrix.of(raw, rows, columns), Matrix.of(param.read(*at), rows, columns)
    outer = replace(request, at=at[:-2], loops=tuple(a for a in request.loops if a not in (rows, columns)))
    if param.domain.kind == SetKind.ORTH:
        along = gradient - Algebra(builder, outer).product(w, gradient.T, w)
    else:
        along = brakes.weighted(gradient + gradient.T, outer) if brakes else gradient + gradient.T
    return replace(request, body=along.at(*at[-2:]) / 2)


def _like(param: Tensor) -> Equation:
    return Equation(param.name, indices(param.axes), param.axes, ZERO, span=param.span, note=Origin.KEPT_IN_SET)


def _named(builder: Builder, param: Tensor, body: Expr) -> str:
    return builder.define_over(param.axes, replace(_like(param), body=body, loops=())).name


def _positive_definite(algebra: Algebra, a: Matrix, least: Expr) -> Matrix:
    """`a` itself, if no eigenvalue is below `least` or lost in rounding. Otherwise they are raised above both.

    Rounding is judged on the correlations, so that each row and column may have a unit of its own.
    """

    def correlation(m: Expr, n: Expr) -> Expr:
        first, second = (ops.SQRT(select(ops.LT(0, a.at(k, k)), a.at(k, k), 1)) for k in (m, n))
        return ops.MAXIMUM(-1, ops.MINIMUM(1, a.at(m, n) / first / second))

    margin = algebra.apply(MatrixOp.EIGENVALUES, replace(a, at=correlation)).at(a.rows, a.rows)
    values, vectors = algebra.apply(MatrixOp.EIGENVALUES, a), algebra.apply(MatrixOp.EIGENVECTORS, a)
    lowest, size = values.at(a.rows, a.rows), algebra.total(a, lambda x: ops.ABS(x), Combine.MAX) * a.rows
    inside = ops.AND(ops.LE(least, lowest), ops.LT(0, lowest), ops.LT(a.rows, a.rows + margin / 4))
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
