"""Brakes for a positive definite parameter S, under a rule that scales each entry as Adam does.

Such a rule moves every entry by about its rate, whatever the scale of S. So each diagonal entry has the brake of a
positive number, which also shortens the steps in its row and column, and then each eigenvalue has one.

The rule also loses a gentle direction of the gradient G beside a steep one, since both share the same entries. So it
is given WG + GW, where W has the eigenvectors of S, and weights down those that are steep or braked. At most, W is a
multiple of S. That evens out a likelihood, and vanishes at a minimum on the edge of the set, where SG = 0.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from sympy import Expr, Rational

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, ZERO, Read
from eqc.compiler.ir.kinds import MatrixOp, Origin, Role
from eqc.compiler.ir.matrix_ops import Algebra, Matrix
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Builder, Domain, Equation, Tensor, indices
from eqc.compiler.ir.traversal import substitute

from .brakes import Braked, braked

_POSITIVE = Domain(lo=ZERO, open_ends=(True, False))
_LEAST_WEIGHT = Rational(1, 10**15)
"""It keeps the diagonal of W positive where S starts outside its set."""

Vector = Callable[[Expr], Expr]


class DefiniteBrakes:
    def __init__(self, builder: Builder, param: Tensor, statement: int) -> None:
        self.builder, self.param = builder, param
        self.like = Equation(param.name, (), param.axes[:-2], ZERO, span=param.span, note=Origin.KEPT_IN_SET)
        self.algebra = Algebra(builder, self.like)
        self.diagonal, self.spectrum, self.steepest = (
            Tensor(f"brake.{kind}{statement + 1}.{param.name}", param.axes[:-1], Role.STATE, param.span)
            for kind in ("diagonal", "spectrum", "steepest")
        )
        self.starts = {self.diagonal: ONE, self.spectrum: ONE, self.steepest: ZERO}

    def steepest_so_far(self, loss: str) -> Expr:
        """The greatest slope that the loss has had along each eigenvalue."""
        request = replace(self.like, loops=(), body=ops.PARTIAL(Read(loss), self.param.read()), note=Origin.GRADIENT)
        gradient = self._matrix(self.builder.define_over(self.param.axes, request))
        vectors = self.algebra.apply(MatrixOp.EIGENVECTORS, self._matrix(self.param.read()))
        slopes = self.algebra.product(vectors.T, gradient, vectors)
        return ops.MAXIMUM(self.steepest.read(), ops.ABS(self._diagonal(slopes)))

    def weighted(self, gradient: Matrix, like: Equation) -> Matrix:
        """`gradient` is symmetric, at the indices that `like` has for the parameter's other axes.

        Each entry is scaled so that a diagonal W changes nothing.
        """
        s = self._matrix(ops.SG(self.param.read()))
        values, vectors = self.algebra.apply(MatrixOp.EIGENVALUES, s), self.algebra.apply(MatrixOp.EIGENVECTORS, s)
        brake, steepest, top = (
            self._vector(self.spectrum.read()),
            self._vector(self.steepest.read()),
            values.at(ONE, ONE),
        )

        def weight(n: Expr) -> Expr:
            gentleness = select(ops.LT(steepest(ONE), steepest(n)), (steepest(ONE) / steepest(n)) ** 2, 1)
            least = ops.MAXIMUM(_LEAST_WEIGHT, select(ops.LT(0, top), values.at(n, n) / top, 1))
            return ops.MAXIMUM(least, ops.MINIMUM(ops.ABS(brake(n)), gentleness))

        own = self._composed(vectors, weight)
        subscripts = dict(zip(indices(self.like.loops), like.at, strict=True))
        w = replace(own, at=lambda m, n: substitute(own.at(m, n), subscripts))
        half = Algebra(self.builder, like).product(w, gradient)
        return replace(w, at=lambda m, n: (half.at(m, n) + half.at(n, m)) / (w.at(m, m) + w.at(n, n)))

    def after_step(self, before: Tensor) -> tuple[Expr, dict[Tensor, Expr]]:
        """The parameter's value and those of its brakes. A start outside the set is not braked."""
        algebra, old, asked = self.algebra, self._matrix(before.read()), self._matrix(self.param.read())
        whole, were = (asked + asked.T).times(HALF) - old, algebra.apply(MatrixOp.EIGENVALUES, old)

        was_inside = ops.LT(0, were.at(old.rows, old.rows))

        def held(brake: Tensor, start: Expr, end: Expr) -> Braked:
            return braked(self.builder, brake, _POSITIVE, select(was_inside, start, 1), select(was_inside, end, 1))

        diagonal = held(self.diagonal, self._diagonal(old), self._diagonal(asked))
        root = self._vector(ops.SQRT(diagonal.share))
        step = algebra.named(replace(whole, at=lambda m, n: root(m) * whole.at(m, n) * root(n)))
        moved, vectors = algebra.named(old + step), algebra.apply(MatrixOp.EIGENVECTORS, old)
        start, end = self._diagonal(were), self._diagonal(algebra.apply(MatrixOp.EIGENVALUES, moved))
        # Any turn of its eigenvector lowers a small eigenvalue, by more than a braked one could ever climb back.
        to_first_order = start + self._diagonal(algebra.product(vectors.T, step, vectors))
        is_on = ops.LT(ops.ABS(self.spectrum.read()), 1)
        spectrum = held(self.spectrum, start, select(is_on, to_first_order, end))
        change = self._vector(select(was_inside, spectrum.value - end))
        back = self._composed(algebra.apply(MatrixOp.EIGENVECTORS, moved), change)
        rows, columns = (axis.index - axis.lo + 1 for axis in self.param.axes[-2:])
        return (moved + back).at(rows, columns), {self.diagonal: diagonal.setting, self.spectrum: spectrum.setting}

    def _composed(self, vectors: Matrix, values: Vector) -> Matrix:
        return self.algebra.product(replace(vectors, at=lambda m, n: vectors.at(m, n) * values(n)), vectors.T)

    def _matrix(self, element: Expr) -> Matrix:
        return Matrix.of(element, *self.param.axes[-2:])

    def _vector(self, element: Expr) -> Vector:
        """`element` is at a brake's own indices."""
        return lambda m: self._matrix(element).at(m, ONE)

    def _diagonal(self, a: Matrix) -> Expr:
        """At a brake's own indices."""
        rows = self.param.axes[-2]
        return a.at(rows.index - rows.lo + 1, rows.index - rows.lo + 1)
