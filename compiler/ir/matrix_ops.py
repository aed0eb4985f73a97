"""The functions of a whole matrix that index notation cannot state, with their adjoints as equations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sympy import Expr

from . import ops
from .expr import HALF, INFINITY, ONE, ZERO, Read, is_leaf, new_index, symbols
from .kinds import Combine, EquationKind, MatrixOp
from .ops import Failure, select
from .program import Axis, Builder, Equation
from .traversal import substitute


@dataclass(frozen=True)
class Matrix:
    """A matrix-valued expression. Rows and columns count from 1."""

    rows: Expr
    columns: Expr
    at: Callable[[Expr, Expr], Expr]

    @property
    def T(self) -> Matrix:
        return Matrix(self.columns, self.rows, lambda m, n: self.at(n, m))

    def __add__(self, other: Matrix) -> Matrix:
        return Matrix(self.rows, self.columns, lambda m, n: self.at(m, n) + other.at(m, n))

    def __sub__(self, other: Matrix) -> Matrix:
        return self + other.times(-ONE)

    def times(self, factor: Expr) -> Matrix:
        return Matrix(self.rows, self.columns, lambda m, n: factor * self.at(m, n))

    def beside(self, other: Matrix) -> Matrix:
        def at(m: Expr, n: Expr) -> Expr:
            return select(ops.LE(n, self.columns), self.at(m, n), other.at(m, n - self.columns))

        return Matrix(self.rows, self.columns + other.columns, at)

    def where(self, condition: Callable[[Expr, Expr], Expr], otherwise: Expr = ZERO) -> Matrix:
        return Matrix(self.rows, self.columns, lambda m, n: select(condition(m, n), self.at(m, n), otherwise))

    @staticmethod
    def of(body: Expr, rows: Axis, columns: Axis) -> Matrix:
        def at(m: Expr, n: Expr) -> Expr:
            return substitute(body, {rows.index: m - 1 + rows.lo, columns.index: n - 1 + columns.lo})

        return Matrix(rows.size, columns.size, at)

    @staticmethod
    def identity(size: Expr) -> Matrix:
        return Matrix(size, size, lambda m, n: select(ops.EQ(m, n), 1))


@dataclass(frozen=True)
class Algebra:
    """Writes matrix operations as equations, once for each point of the loops of `like`."""

    builder: Builder
    like: Equation
    reached: Matrix | None = None
    """In a backward pass that takes precautions: it is 0 at those elements of the result that nothing uses."""

    def product(self, a: Matrix, b: Matrix, *more: Matrix) -> Matrix:
        m, n, k = _axis("m", a.rows), _axis("n", b.columns), _axis("k", a.columns)
        inside = replace(self.like, loops=(*self.like.loops, m, n, k))
        term = a.at(m.index, k.index) * b.at(k.index, n.index)
        result = Matrix.of(self.builder.define(inside, term, Combine.SUM, [k]), m, n)
        return self.product(result, *more) if more else result

    def named(self, a: Matrix) -> Matrix:
        m, n = _axis("m", a.rows), _axis("n", a.columns)
        inside = replace(self.like, loops=(*self.like.loops, m, n))
        return Matrix.of(self.builder.define(inside, a.at(m.index, n.index)), m, n)

    def total(self, a: Matrix, function: Callable[[Expr], Expr], kind: Combine) -> Expr:
        m, n = _axis("m", a.rows), _axis("n", a.columns)
        inside = replace(self.like, loops=(*self.like.loops, m, n))
        return self.builder.define(inside, function(a.at(m.index, n.index)), kind, [m, n])

    def apply_checked(self, name: EquationKind, a: Matrix) -> Matrix:
        """For an adjoint that may fail where the value did not."""
        found, m, n = self.apply(name, a), _axis("m", a.rows), _axis("n", a.columns)
        if self.reached is None:
            return found
        inside = replace(self.like, loops=(*self.like.loops, m, n), op=name)
        return Matrix.of(self.builder.define(inside, checked(self.builder, inside, found.at(m.index, n.index))), m, n)

    def apply(self, name: EquationKind, a: Matrix) -> Matrix:
        """A scalar is given as a constant matrix."""
        m, n = _axis("m", a.rows), _axis("n", a.columns)
        body = a.at(m.index, n.index)
        outer = [loop for loop in self.like.loops if loop.index in symbols(body)]
        if not is_leaf(body):
            body = self.builder.define(replace(self.like, loops=(*self.like.loops, m, n)), body)
        known = symbols(self.like.guard) <= {loop.index for loop in outer}
        equation = replace(self.like, body=body, op=name, loops=(), guard=self.like.guard if known else ONE)
        if PRIMITIVES[name].is_scalar:
            return Matrix.of(self.builder.define_over(outer, replace(equation, loops=(m, n))), m, n)
        return Matrix.of(self.builder.define_over([*outer, m, n], equation), m, n)


def checked(builder: Builder, equation: Equation, element: Expr) -> Expr:
    """An `element` of the result of a primitive's equation, marked for guard/matrices.py."""
    own = [loop for loop in equation.loops[-2:] if loop.index in symbols(element)]
    finite = ops.LT(ops.ABS(builder.define(equation, element, Combine.SUM, own)), INFINITY)
    return ops.CHECKED(element, builder.define(equation, select(finite, 0, Failure(PRIMITIVES[equation.op].fails))))


def _axis(name: str, size: Expr) -> Axis:
    return Axis(new_index(name), ONE, size)


def negligible(part: Expr, whole: Expr, roundings: int) -> Expr:
    """Is |part| within about so many roundings of `whole`, in the precision that runs it?"""
    return ops.LE(whole + ops.ABS(part) / (2 * roundings), whole)


def reciprocal(x: Expr) -> Expr:
    """The pseudo-inverse of a number."""
    return select(ops.NE(x, 0), ops.POW(x, -1))


def _columns_times(a: Matrix, factor: Callable[[Expr], Expr]) -> Matrix:
    return Matrix(a.rows, a.columns, lambda m, n: a.at(m, n) * factor(n))


def _thin(a: Matrix) -> Matrix:
    return replace(a, columns=min(a.rows, a.columns))


def _singular_vectors(algebra: Algebra, a: Matrix) -> tuple[Matrix, Matrix]:
    return _thin(algebra.apply(MatrixOp.LEFT_VECTORS, a)), _thin(algebra.apply(MatrixOp.RIGHT_VECTORS, a).T)


def _cofactors_adjoint(algebra: Algebra, a: Matrix, cofactors: Matrix, cotangent: Matrix) -> Matrix:
    """Jacobi's formula cancels near a singular matrix. There it is taken in the bases of the singular vectors.

    With G so turned, and pₘₙ the product of the singular values but those two, it is diag(Σₙ pₘₙ Gₙₙ) − p ⊙ Gᵀ.
    """
    product, size = algebra.product, a.rows
    values, (u, v) = algebra.apply(MatrixOp.SINGULAR_VALUES, a), _singular_vectors(algebra, a)
    regular = ops.LT(values.at(ONE, ONE), 100 * values.at(size, size))
    safe = Matrix(size, size, lambda m, n: select(regular, a.at(m, n), select(ops.EQ(m, n), 1)))
    inverse = algebra.apply(MatrixOp.INVERSE, safe).T
    along = algebra.total(
        Matrix(size, size, lambda m, n: inverse.at(m, n) * cotangent.at(m, n)), lambda x: x, Combine.SUM
    )
    jacobi = cofactors.times(along) - product(cofactors, cotangent.T, inverse)

    m, n, k = (_axis(name, size) for name in "mnk")
    factor = select(ops.OR(ops.EQ(k.index, m.index), ops.EQ(k.index, n.index)), 1, values.at(k.index, k.index))
    others = algebra.builder.define(
        replace(algebra.like, loops=(*algebra.like.loops, m, n, k)), factor, Combine.PROD, [k]
    )
    p, turned = Matrix.of(others, m, n).where(lambda m, n: ops.NE(m, n)), product(u.T, cotangent, v)
    sums = product(p, Matrix(size, ONE, lambda m, _: turned.at(m, m)))
    inner = Matrix(size, size, lambda m, n: select(ops.EQ(m, n), sums.at(m, ONE), -p.at(m, n) * turned.at(n, m)))
    spectral = product(u, inner, v.T).times(algebra.apply(MatrixOp.SIGN_DET, product(u, v.T)).at(ONE, ONE))
    return Matrix(size, size, lambda m, n: select(regular, jacobi.at(m, n), spectral.at(m, n)))


def _determinant_adjoint(algebra: Algebra, a: Matrix, result: Matrix, cotangent: Matrix) -> Matrix:
    if algebra.reached is None:
        return algebra.apply(MatrixOp.INVERSE, a).T.times(result.at(ONE, ONE) * cotangent.at(ONE, ONE))
    return algebra.apply(MatrixOp.COFACTORS, a).times(cotangent.at(ONE, ONE))


def _by_blocks(name: EquationKind, algebra: Algebra, a: Matrix, _: Matrix, cotangent: Matrix) -> Matrix:
    """An analytic function of [[Aᵀ, G], [0, Aᵀ]] has the adjoint in its corner (Mathias)."""
    size = a.rows

    def block(m: Expr, n: Expr) -> Expr:
        lower = select(ops.LT(size, n), a.at(n - size, m - size))
        return select(ops.LE(m, size), a.T.beside(cotangent).at(m, n), lower)

    whole = algebra.apply_checked(name, Matrix(2 * size, 2 * size, block))
    return Matrix(size, size, lambda m, n: whole.at(m, n + size))


def _sylvester(algebra: Algebra, r: Matrix, c: Matrix) -> Matrix:
    """The X of RX + XR = C."""
    return _thin(algebra.apply_checked(MatrixOp.SYLVESTER, r.beside(c)))


def _sylvester_adjoint(algebra: Algebra, a: Matrix, result: Matrix, cotangent: Matrix) -> Matrix:
    x, y = _thin(result), _sylvester(algebra, _thin(a).T, _thin(cotangent))
    return (algebra.product(y, x.T) + algebra.product(x.T, y)).times(-ONE).beside(y)


def _root_adjoint(algebra: Algebra, a: Matrix, root: Matrix, cotangent: Matrix) -> Matrix:
    if algebra.reached is None:
        return _by_blocks(MatrixOp.ROOT, algebra, a, root, cotangent)
    return _sylvester(algebra, root.T, cotangent)


def _polar_adjoint(algebra: Algebra, a: Matrix, q: Matrix, cotangent: Matrix) -> Matrix:
    """With A = QH, Q turns by the X of HX + XH = QᵀG − GᵀQ, and leaves its span if it is tall."""
    if a.rows < a.columns:
        return _polar_adjoint(algebra, a.T, q.T, cotangent.T).T
    product, values = algebra.product, algebra.apply(MatrixOp.SINGULAR_VALUES, a)
    h, rotation = product(q.T, a), product(q.T, cotangent)
    found = product(q, _sylvester(algebra, h, rotation - rotation.T))
    if a.rows > a.columns:
        found += product(cotangent - product(q, rotation), _sylvester(algebra, h, Matrix.identity(a.columns).times(2)))
    singular = negligible(values.at(a.columns, a.columns), values.at(ONE, ONE), 8)
    return found.where(
        lambda *_: ops.NOT(singular), Failure("polar has no derivative at a matrix that lacks full rank")
    )


def _cholesky_adjoint(algebra: Algebra, _: Matrix, factor: Matrix, cotangent: Matrix) -> Matrix:
    """½ L⁻ᵀ P L⁻¹, where P is the symmetric matrix with the lower triangle of LᵀG (Murray)."""
    inverse = algebra.apply_checked(MatrixOp.INVERSE, factor.T)
    return algebra.product(inverse, _mirrored(algebra.product(factor.T, cotangent)), inverse.T).times(HALF)


def _mirrored(a: Matrix) -> Matrix:
    return Matrix(a.rows, a.columns, lambda m, n: select(ops.LE(n, m), a.at(m, n), a.at(n, m)))


def _orthonormal_adjoint(algebra: Algebra, a: Matrix, q: Matrix, cotangent: Matrix) -> Matrix:
    """(G − QP) R⁻ᵀ, where P is the symmetric matrix with the lower triangle of GᵀQ (Seeger and others)."""
    product = algebra.product
    inverse = algebra.apply_checked(MatrixOp.INVERSE, product(q.T, a).where(lambda m, n: ops.LE(m, n)))
    return product(cotangent - product(q, _mirrored(product(cotangent.T, q))), inverse.T)


def _pseudo_inverse_adjoint(algebra: Algebra, a: Matrix, result: Matrix, cotangent: Matrix) -> Matrix:
    """At constant rank (Golub and Pereyra). `result` is A⁺ᵀ."""
    product, inverse = algebra.product, result.T
    if algebra.reached and a.rows < a.columns:  # so that no square of the longer side is formed
        return _pseudo_inverse_adjoint(algebra, a.T, inverse, cotangent.T).T
    seen = product(inverse, cotangent)
    beyond_rows = Matrix.identity(a.columns) - product(inverse, a)
    across = product(cotangent - product(a, seen), product(inverse, result)) + product(result, seen, beyond_rows)
    return across - product(result, product(cotangent.T, result))


MEETING = Failure(
    "this derivative passes through eigenvectors or singular vectors whose values coincide, and they have none there",
    "a matrix function has one if it is written as a single product U diag[f] Uᵀ, A^{1/2}, expm[A] or polar[A]",
)


def _is_used(algebra: Algebra, reached: Matrix) -> Callable[[Expr], Expr]:
    """Of a column of the result. Its cotangent cannot tell, because that of U in U log(Λ) Uᵀ is 0 where Λ = I."""
    counts = algebra.product(Matrix(ONE, reached.rows, lambda *_: ONE), reached)
    return lambda n: ops.NE(counts.at(ONE, n), 0)


def _over_gaps(algebra: Algebra, rotation: Matrix, values: Matrix) -> Matrix:
    """(Tₘₙ − Tₙₘ) / (λₙ − λₘ) off the diagonal. Two values may meet, so long as nothing uses their vectors.

    It fails too where they are so near that the quotient is mostly rounding.
    """
    size = rotation.rows
    largest = ops.MAXIMUM(ops.ABS(values.at(ONE, ONE)), ops.ABS(values.at(size, size)))
    is_used = algebra.reached and _is_used(algebra, algebra.reached)

    def at(m: Expr, n: Expr) -> Expr:
        rise, gap = rotation.at(m, n) - rotation.at(n, m), values.at(n, n) - values.at(m, m)
        if not is_used:
            return select(ops.NE(m, n), rise * ops.POW(gap, -1))
        cancels = negligible(rise, ops.ABS(rotation.at(m, n)) + ops.ABS(rotation.at(n, m)), 1 << 12)
        near = negligible(gap, ops.ABS(values.at(m, m)) + ops.ABS(values.at(n, n)), 1 << 9)
        meet = ops.OR(negligible(gap, largest, 8), ops.AND(near, cancels))
        matters = ops.AND(ops.NE(m, n), ops.OR(is_used(m), is_used(n)))
        return select(matters, select(meet, MEETING, rise * ops.POW(gap, -1)))

    return algebra.named(Matrix(size, size, at)) if is_used else Matrix(size, size, at)


def _eigenvalues_adjoint(algebra: Algebra, a: Matrix, _: Matrix, cotangent: Matrix) -> Matrix:
    vectors = algebra.apply(MatrixOp.EIGENVECTORS, a)
    return algebra.product(_columns_times(vectors, lambda n: cotangent.at(n, n)), vectors.T)


def _eigenvectors_adjoint(algebra: Algebra, a: Matrix, vectors: Matrix, cotangent: Matrix) -> Matrix:
    inner = _over_gaps(algebra, algebra.product(vectors.T, cotangent), algebra.apply(MatrixOp.EIGENVALUES, a))
    return algebra.product(vectors, inner.times(HALF), vectors.T)


def _singular_values_adjoint(algebra: Algebra, a: Matrix, _: Matrix, cotangent: Matrix) -> Matrix:
    u, v = _singular_vectors(algebra, a)
    return algebra.product(_columns_times(u, lambda n: cotangent.at(n, n)), v.T)


def _singular_vectors_adjoint(is_left: bool, algebra: Algebra, a: Matrix, _: Matrix, cotangent: Matrix) -> Matrix:
    """Of U in U S Vᵀ: its columns turn within their span, and leave it if U is tall. V is the U of the transpose."""
    assert algebra.reached
    (u, v), values, reached = _singular_vectors(algebra, a), algebra.apply(MatrixOp.SINGULAR_VALUES, a), algebra.reached
    if not is_left:
        u, v, cotangent, reached = v, u, cotangent.T, reached.T
    algebra, cotangent = replace(algebra, reached=_thin(reached)), _thin(cotangent)
    rotation, is_used = algebra.product(u.T, cotangent), _is_used(algebra, _thin(reached))
    inner = _over_gaps(algebra, rotation, values)

    def share(m: Expr, n: Expr) -> Expr:
        both = values.at(m, m) + values.at(n, n)
        return select(ops.NE(both, 0), inner.at(m, n) * values.at(n, n) / both)

    def leaving(m: Expr, n: Expr) -> Expr:
        vanishes = negligible(values.at(n, n), values.at(ONE, ONE), 8)
        return select(is_used(n), select(vanishes, MEETING, beyond.at(m, n) / values.at(n, n)))

    left = algebra.product(u, Matrix(u.columns, u.columns, share))
    if u.rows > u.columns:
        beyond = cotangent - algebra.product(u, rotation)
        left += algebra.named(Matrix(u.rows, u.columns, leaving))
    return algebra.product(left, v.T) if is_left else algebra.product(v, left.T)


def _fourier_adjoint(algebra: Algebra, _: Matrix, __: Matrix, cotangent: Matrix) -> Matrix:
    def conjugate(z: Matrix) -> Matrix:
        return _columns_times(z, lambda n: 3 - 2 * n)

    return conjugate(algebra.apply(MatrixOp.FOURIER, conjugate(cotangent)))


@dataclass(frozen=True)
class Primitive:
    adjoint: Callable[[Algebra, Matrix, Matrix, Matrix], Matrix] | None
    """From the operand, the result and the result's cotangent. A scalar is given as a constant matrix."""
    fails: str = ""
    """What is wrong if the result is not finite."""
    of_diagonal: Callable[[Expr], tuple[Combine, Expr]] | None = None
    """What it is for a diagonal matrix: a function of each entry, under "=" or a reduction."""
    is_scalar: bool = False
    """Any other result has the operand's shape, and is filled out with zeros if need be."""


_UNSYMMETRIC = "eigenvalues and eigenvectors need a finite, symmetric matrix, and this is not one"
_NOT_FINITE = "this needs a finite matrix, and is given one that is not"

PRIMITIVES: dict[EquationKind, Primitive] = {
    MatrixOp.EIGENVALUES: Primitive(_eigenvalues_adjoint, _UNSYMMETRIC),  # values lie on the diagonal, largest first
    MatrixOp.EIGENVECTORS: Primitive(_eigenvectors_adjoint, _UNSYMMETRIC),
    MatrixOp.SINGULAR_VALUES: Primitive(_singular_values_adjoint, _NOT_FINITE),
    MatrixOp.LEFT_VECTORS: Primitive(partial(_singular_vectors_adjoint, True), _NOT_FINITE),
    MatrixOp.RIGHT_VECTORS: Primitive(partial(_singular_vectors_adjoint, False), _NOT_FINITE),  # as rows
    MatrixOp.POLAR: Primitive(_polar_adjoint, _NOT_FINITE),
    MatrixOp.PINV_T: Primitive(  # the transpose of the pseudo-inverse
        _pseudo_inverse_adjoint, _NOT_FINITE, lambda x: (Combine.ASSIGN, reciprocal(x))
    ),
    MatrixOp.RADIUS: Primitive(
        lambda algebra, a, _, g: algebra.apply_checked(MatrixOp.RADIUS_SLOPE, a).times(g.at(ONE, ONE)),
        "rounding decides the spectral radius of this matrix, or it is not finite",
        is_scalar=True,
    ),
    MatrixOp.RADIUS_SLOPE: Primitive(
        lambda _, __, ___, g: g.where(
            lambda m, n: ops.EQ(g.at(m, n), 0), Failure("the spectral radius has only a first derivative", "", True)
        ),
        "the spectral radius has no derivative here, where the largest eigenvalue is defective",
    ),
    MatrixOp.INVERSE: Primitive(
        lambda algebra, _, b, g: algebra.product(b.T, g, b.T).times(-ONE),
        "this needs the inverse of a matrix that is singular, too nearly so for the precision, or not finite",
        lambda x: (Combine.ASSIGN, ops.POW(x, -1)),
    ),
    MatrixOp.DET: Primitive(_determinant_adjoint, of_diagonal=lambda x: (Combine.PROD, x), is_scalar=True),
    MatrixOp.LOG_DET: Primitive(  # of its absolute value
        lambda algebra, a, _, g: algebra.apply_checked(MatrixOp.INVERSE, a).T.times(g.at(ONE, ONE)),
        of_diagonal=lambda x: (Combine.SUM, ops.LOG(ops.ABS(x))),
        is_scalar=True,
    ),
    MatrixOp.SIGN_DET: Primitive(None, of_diagonal=lambda x: (Combine.PROD, ops.SIGN(x)), is_scalar=True),
    MatrixOp.COFACTORS: Primitive(_cofactors_adjoint),
    MatrixOp.CHOLESKY: Primitive(
        _cholesky_adjoint, "cholesky needs a symmetric, positive definite matrix, and this is not one"
    ),
    MatrixOp.ORTHONORMAL: Primitive(
        _orthonormal_adjoint, "orthonormal needs finite, independent columns, and these are not"
    ),
    MatrixOp.ROOT: Primitive(
        _root_adjoint,
        "this matrix has no real principal root: it has a negative eigenvalue, a defective 0, or is not finite",
        lambda x: (Combine.ASSIGN, ops.SQRT(x)),
    ),
    MatrixOp.SYLVESTER: Primitive(_sylvester_adjoint, "the derivative of this root or polar factor is not finite"),
    MatrixOp.EXPM: Primitive(
        partial(_by_blocks, MatrixOp.EXPM),
        "this matrix is not finite, or so large that its exponential overflows or is lost in rounding",
    ),
    MatrixOp.FOURIER: Primitive(_fourier_adjoint),  # its two columns are the real and the imaginary parts of a vector
    MatrixOp.ARGSORT: Primitive(None, "this precision cannot hold so many positions"),  # of one column
}


def operand(equation: Equation) -> Matrix:
    return Matrix.of(equation.body, *equation.loops[-2:])


def result(equation: Equation, name: str, before: Callable[[tuple[Expr, ...]], tuple[Expr, ...]] = tuple) -> Matrix:
    """The tensor `name`, read where `equation` writes. `before` adds any further indices that it has."""
    return Matrix.of(Read(name, *before(equation.at)), *equation.loops[-2:])
