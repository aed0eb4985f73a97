"""The functions of a whole matrix that index notation cannot state, with their adjoints as equations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from sympy import Expr

from .program import Axis, Builder, Equation
from .scalars import HALF, ONE, Read, is_leaf, new_index, op, select, substitute, symbols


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

    @staticmethod
    def of(body: Expr, rows: Axis, columns: Axis) -> Matrix:
        def at(m: Expr, n: Expr) -> Expr:
            return substitute(body, {rows.index: m - 1 + rows.lo, columns.index: n - 1 + columns.lo})

        return Matrix(rows.size, columns.size, at)

    @staticmethod
    def identity(size: Expr) -> Matrix:
        return Matrix(size, size, lambda m, n: select(op("eq", m, n), 1))


@dataclass(frozen=True)
class Algebra:
    """Writes matrix operations as equations, once for each point of the loops of `like`."""

    builder: Builder
    like: Equation

    def product(self, a: Matrix, b: Matrix, *more: Matrix) -> Matrix:
        m, n, k = _axis("m", a.rows), _axis("n", b.columns), _axis("k", a.columns)
        inside = replace(self.like, loops=(*self.like.loops, m, n, k))
        term = a.at(m.index, k.index) * b.at(k.index, n.index)
        result = Matrix.of(self.builder.define(inside, term, "sum", [k]), m, n)
        return self.product(result, *more) if more else result

    def total(self, a: Matrix, function: Callable[[Expr], Expr], kind: str) -> Expr:
        m, n = _axis("m", a.rows), _axis("n", a.columns)
        inside = replace(self.like, loops=(*self.like.loops, m, n))
        return self.builder.define(inside, function(a.at(m.index, n.index)), kind, [m, n])

    def apply(self, name: str, a: Matrix) -> Matrix:
        """A determinant is given as a constant matrix."""
        m, n = _axis("m", a.rows), _axis("n", a.columns)
        body = a.at(m.index, n.index)
        outer = [loop for loop in self.like.loops if loop.index in symbols(body)]
        if not is_leaf(body):
            body = self.builder.define(replace(self.like, loops=(*self.like.loops, m, n)), body)
        known = symbols(self.like.guard) <= {loop.index for loop in outer}
        equation = replace(self.like, body=body, op=name, loops=(), guard=self.like.guard if known else ONE)
        if name.endswith("det"):
            return Matrix.of(self.builder.define_over(outer, replace(equation, loops=(m, n))), m, n)
        return Matrix.of(self.builder.define_over([*outer, m, n], equation), m, n)


def _axis(name: str, size: Expr) -> Axis:
    return Axis(new_index(name), ONE, size)


def _determinant_adjoint(algebra: Algebra, a: Matrix, _: Matrix, cotangent: Matrix) -> Matrix:
    """The cofactors of A = B − uvᵀ are det B · ((1 − vᵀB⁻¹u) B⁻¹ + B⁻¹uvᵀB⁻¹)ᵀ, by Sherman and Morrison.

    u is 0 unless A is singular. Then B is singular too only if A has lost two ranks, and every cofactor is 0.
    """
    scale = algebra.total(a, lambda x: op("abs", x), "max")
    singular = op("eq", algebra.apply("sign_det", a).at(ONE, ONE), 0)
    shift = op("sg", select(singular, select(op("eq", scale, 0), 1, scale)))
    u = Matrix(a.rows, ONE, lambda m, _: shift * op("sin", m))  # no combination of sines with whole weights is 0
    v = Matrix(ONE, a.rows, lambda _, n: op("sin", n))
    b = a + Matrix(a.rows, a.rows, lambda m, n: u.at(m, ONE) * v.at(ONE, n))
    inverse, volume = algebra.apply("inverse", b), algebra.apply("det", b).at(ONE, ONE)
    left, right = algebra.product(inverse, u), algebra.product(v, inverse)
    rest = 1 - algebra.product(v, left).at(ONE, ONE)

    def cofactor(m: Expr, n: Expr) -> Expr:
        # This 0 has no finite slope, so that a second derivative, which the formula lacks there, is not taken for 0.
        zero = op("sqrt", a.at(m, n) - op("sg", a.at(m, n)))
        value = volume * (rest * inverse.at(n, m) + left.at(n, ONE) * right.at(ONE, m))
        return select(op("ne", volume, 0), value, zero)

    return Matrix(a.rows, a.rows, cofactor).times(cotangent.at(ONE, ONE))


def _root_adjoint(algebra: Algebra, a: Matrix, _: Matrix, cotangent: Matrix) -> Matrix:
    """The root of [[Aᵀ, G], [0, Aᵀ]] has in its corner the X that solves √Aᵀ X + X √Aᵀ = G."""
    size = a.rows

    def block(m: Expr, n: Expr) -> Expr:
        top, left = op("le", m, size), op("le", n, size)
        upper = select(left, a.at(n, m), cotangent.at(m, n - size))
        return select(top, upper, select(op("not", left), a.at(n - size, m - size)))

    root = algebra.apply("root", Matrix(2 * size, 2 * size, block))
    return Matrix(size, size, lambda m, n: root.at(m, n + size))


def _pseudo_inverse_adjoint(algebra: Algebra, a: Matrix, result: Matrix, cotangent: Matrix) -> Matrix:
    """At constant rank (Golub and Pereyra). `result` is A⁺ᵀ."""
    product, inverse = algebra.product, result.T
    beyond_columns = Matrix.identity(a.rows) - product(a, inverse)
    beyond_rows = Matrix.identity(a.columns) - product(inverse, a)
    across = product(beyond_columns, cotangent, inverse, result) + product(result, inverse, cotangent, beyond_rows)
    return across - product(result, cotangent.T, result)


def _over_gaps(a: Matrix, gap: Callable[[Expr, Expr], Expr]) -> Matrix:
    """Each entry off the diagonal, divided. Two values may meet, so long as nothing depends on their vectors."""

    def at(m: Expr, n: Expr) -> Expr:
        entry, inverse = a.at(m, n), op("pow", gap(m, n), -1)
        return select(op("ne", m, n), select(op("vanishes", entry, inverse), 0, entry * inverse))

    return Matrix(a.rows, a.columns, at)


def _columns_times(a: Matrix, factor: Callable[[Expr], Expr]) -> Matrix:
    return Matrix(a.rows, a.columns, lambda m, n: a.at(m, n) * factor(n))


def _eigenvalues_adjoint(algebra: Algebra, a: Matrix, _: Matrix, cotangent: Matrix) -> Matrix:
    vectors = algebra.apply("eigenvectors", a)
    return algebra.product(_columns_times(vectors, lambda n: cotangent.at(n, n)), vectors.T)


def _eigenvectors_adjoint(algebra: Algebra, a: Matrix, vectors: Matrix, cotangent: Matrix) -> Matrix:
    values, turns = algebra.apply("eigenvalues", a), algebra.product(vectors.T, cotangent)
    inner = _over_gaps((turns - turns.T).times(HALF), lambda m, n: values.at(n, n) - values.at(m, m))
    return algebra.product(vectors, inner, vectors.T)


def _thin(a: Matrix) -> Matrix:
    return replace(a, columns=min(a.rows, a.columns))


def _singular_vectors(algebra: Algebra, a: Matrix) -> tuple[Matrix, Matrix]:
    return _thin(algebra.apply("left_vectors", a)), _thin(algebra.apply("right_vectors", a).T)


def _singular_values_adjoint(algebra: Algebra, a: Matrix, _: Matrix, cotangent: Matrix) -> Matrix:
    u, v = _singular_vectors(algebra, a)
    return algebra.product(_columns_times(u, lambda n: cotangent.at(n, n)), v.T)


def _singular_vectors_adjoint(algebra: Algebra, a: Matrix, u: Matrix, v: Matrix, cotangent: Matrix) -> Matrix:
    """Of U in U S Vᵀ: its columns turn within their span, and leave it if U is tall. `a` gives only S."""
    values, turns = algebra.apply("singular_values", a), algebra.product(u.T, cotangent)
    inner = _over_gaps(turns - turns.T, lambda m, n: values.at(n, n) ** 2 - values.at(m, m) ** 2)
    left = algebra.product(u, _columns_times(inner, lambda n: values.at(n, n)))
    if u.rows > u.columns:
        beyond = cotangent - algebra.product(u, turns)

        def scaled(m: Expr, n: Expr) -> Expr:
            entry, inverse = beyond.at(m, n), 1 / values.at(n, n)
            return select(op("vanishes", entry, inverse), 0, entry * inverse)

        left += Matrix(u.rows, u.columns, scaled)
    return algebra.product(left, v.T)


def _fourier_adjoint(algebra: Algebra, _: Matrix, __: Matrix, cotangent: Matrix) -> Matrix:
    def conjugate(z: Matrix) -> Matrix:
        return _columns_times(z, lambda n: 3 - 2 * n)

    return conjugate(algebra.apply("fourier", conjugate(cotangent)))


@dataclass(frozen=True)
class Primitive:
    adjoint: Callable[[Algebra, Matrix, Matrix, Matrix], Matrix] | None
    """From the operand, the result and the result's cotangent. A scalar is given as a constant matrix."""
    of_diagonal: Callable[[Expr], tuple[str, Expr]] | None = None
    """What it is for a diagonal matrix: a function of each entry, under "=" or a reduction."""


SPECTRAL = {  # values lie on the diagonal, largest first
    "eigenvalues": Primitive(_eigenvalues_adjoint),
    "eigenvectors": Primitive(_eigenvectors_adjoint),
    "singular_values": Primitive(_singular_values_adjoint),
    "left_vectors": Primitive(
        lambda algebra, a, _, g: _singular_vectors_adjoint(algebra, a, *_singular_vectors(algebra, a), _thin(g)),
    ),
    "right_vectors": Primitive(
        lambda algebra, a, _, g: (
            _singular_vectors_adjoint(algebra, a, *_singular_vectors(algebra, a)[::-1], _thin(g.T)).T
        ),
    ),
    "fourier": Primitive(  # its two columns are the real and the imaginary parts of a vector
        _fourier_adjoint
    ),
}

PRIMITIVES = {
    **SPECTRAL,
    "inverse": Primitive(
        lambda algebra, _, b, g: algebra.product(b.T, g, b.T).times(-ONE),
        lambda x: ("=", op("pow", x, -1)),
    ),
    "det": Primitive(_determinant_adjoint, lambda x: ("prod", x)),
    "log_det": Primitive(  # of its absolute value
        lambda algebra, a, _, g: algebra.apply("inverse", a).T.times(g.at(ONE, ONE)),
        lambda x: ("sum", op("log", op("abs", x))),
    ),
    "sign_det": Primitive(None, lambda x: ("prod", op("sign", x))),
    "root": Primitive(_root_adjoint, lambda x: ("=", op("sqrt", x))),
    "pinv_t": Primitive(  # the transpose of the pseudo-inverse, which has the operand's shape
        _pseudo_inverse_adjoint,
        lambda x: ("=", select(op("ne", x, 0), op("pow", x, -1))),
    ),
}


def operand(equation: Equation) -> Matrix:
    return Matrix.of(equation.body, *equation.loops[-2:])


def result(equation: Equation, name: str, before: Callable[[tuple[Expr, ...]], tuple[Expr, ...]] = tuple) -> Matrix:
    """The tensor `name`, read where `equation` writes. `before` adds any further indices that it has."""
    return Matrix.of(Read(name, *before(equation.at)), *equation.loops[-2:])
