"""Roots, exponentials, pseudo-inverses, Cholesky factors and spectra, from those of simpler matrices.

Eigenvalues and singular values lie on a diagonal, the largest first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Number, Poly, add, size_of, term, without

from .factors import inverted_by, products
from .properties import Known, is_orthogonal, order, orthogonal_order, separated

ROOT, EXPM, PINV_T, CHOLESKY = MatrixOp.ROOT, MatrixOp.EXPM, MatrixOp.PINV_T, MatrixOp.CHOLESKY
EIGENVALUES, SINGULAR_VALUES = MatrixOp.EIGENVALUES, MatrixOp.SINGULAR_VALUES
NORM, RADIUS = MatrixOp.SPECTRAL_NORM, MatrixOp.RADIUS

OF_NUMBERS: dict[MatrixOp, Callable[[Poly], Poly]] = {
    ROOT: lambda x: f.power(x, f.HALF),
    CHOLESKY: lambda x: f.power(x, f.HALF),
    EXPM: f.exp,
    PINV_T: lambda x: f.nonzero(x) and f.nonzero(x) * f.power(x, -1),
}
"""What each does to the entries of a diagonal matrix."""
_DEGREES: dict[MatrixOp, Number] = {
    ROOT: f.HALF, CHOLESKY: f.HALF, PINV_T: -1, EIGENVALUES: 1, SINGULAR_VALUES: 1, NORM: 1, RADIUS: 1,
}  # fmt: skip
"""f(cM) = cᵈ f(M) for a positive c."""
_EVEN = (SINGULAR_VALUES, NORM, RADIUS)
"""They ignore a sign and a transpose."""


@dataclass(frozen=True)
class _Call:
    function: MatrixOp
    array: Poly
    at: tuple[Poly, ...]
    known: Known

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix.of(self.array)

    def of(self, other: Matrix) -> Poly:
        return other.measure(self.function, *self.at)

    def mirrored(self, other: Matrix) -> Poly:
        """The eigenvalue that is as far from the other end."""
        return other.measure(self.function, *(other.rows + 1 - k for k in self.at))


def of_simpler_matrix(a: Atom, known: Known) -> Poly | None:
    call = _Call(MatrixOp(str(a.name)), a.args[0], a.args[1:], known)
    is_spectrum = call.function in (EIGENVALUES, SINGULAR_VALUES)
    if not call.array.single or (is_spectrum and call.at[0] != call.at[1]):
        return None
    values = (rule(call) for functions, rule in _RULES if call.function in functions)
    return next((value for value in values if value is not None), None)


def _of_diagonal(call: _Call) -> Poly | None:
    (i, j), matrix = call.at, call.matrix
    return f.zero(i - j) * OF_NUMBERS[call.function](matrix.at(i, i)) if call.known.is_diagonal(matrix) else None


def _above_diagonal(call: _Call) -> Poly | None:
    return ZERO if call.known.is_positive(call.at[1] - call.at[0]) else None


def _scaled(call: _Call) -> Poly | None:
    ends, (body, *sizes) = b.opened(call.array.factors[0][0])
    if not body:
        return ZERO
    c, common, rest = f.content(body)
    is_even, known = call.function in _EVEN, call.known
    scalars = (x for x in common if x[0].free.isdisjoint(ends) and x[0].kind not in kinds.INDICATORS)
    taken = [x for x in scalars if is_even or known.is_positive(term([x]))]
    sign = 1 if c > 0 or is_even else -1
    core = Matrix.over((ends[0], ends[1]), term((x for x in common if x not in taken), sign) * rest, *sizes)
    scale = term(taken, size_of(c))
    if sign < 0 and rest == ONE and call.function == EIGENVALUES:
        return -scale * call.mirrored(core * -1)
    if scale == ONE and (c > 0 or not is_even or rest != ONE):
        return None
    return f.power(f.absolute(scale) if is_even else scale, _DEGREES[call.function]) * call.of(core)


def _shifted(call: _Call) -> Poly | None:
    (i, j), (body, *sizes) = b.opened(call.array.factors[0][0])
    delta = f.zero(i.poly - j.poly).factors[0][0]
    multiples = (term(without(m, delta), c) for m, c in body.terms.items() if (delta, 1) in m)
    if not (shift := add(x for x in multiples if x.free.isdisjoint((i, j)))):
        return None
    rest = call.of(Matrix.over((i, j), body - shift * delta.poly, *sizes))
    return rest * f.exp(shift) if call.function == EXPM else rest + shift


def _transposed(call: _Call) -> Poly | None:
    """A matrix and its transpose give one atom."""
    other = call.matrix.T
    return call.of(other) if _rank(other) < _rank(call.matrix) else None


def _rank(matrix: Matrix) -> tuple[int, int]:
    return matrix.body.colour({matrix.array.factors[0][0].bound[0]: 1}), matrix.rows.key


def _of_inverse(call: _Call) -> Poly | None:
    if (original := inverted_by(call.array)) is None:
        return None
    if call.function == ROOT:
        return original.applied(ROOT).inverse().at(*call.at)
    is_ordered = call.function == SINGULAR_VALUES or call.known.is_definite(original)
    return f.power(call.mirrored(original), -1) if is_ordered else None


def _of_square(call: _Call) -> Poly | None:
    """Of GᵀG. Beyond the singular values of G, its eigenvalues are 0."""
    for left, right in products(call.array):
        if call.known.is_zero(left - right.T):
            if call.function == ROOT and call.known.is_semidefinite(left):
                return left.at(*call.at)
            if call.function == EIGENVALUES and call.known.context.holds(f.at_least(left.columns - call.at[0])):
                return left.measure(SINGULAR_VALUES, *call.at) ** 2
    return None


def _of_semidefinite(call: _Call) -> Poly | None:
    return call.matrix.measure(EIGENVALUES, *call.at or (ONE, ONE)) if call.known.is_semidefinite(call.matrix) else None


def _largest(call: _Call) -> Poly | None:
    is_norm = call.at[0] == ONE if call.at else call.known.is_symmetric(call.matrix)
    return call.matrix.measure(NORM) if is_norm else None


def _of_orthogonal(call: _Call) -> Poly | None:
    matrix = call.matrix
    return ONE if matrix.rows == matrix.columns and is_orthogonal(call.array, call.known.context) else None


def _of_rank_one(call: _Call) -> Poly | None:
    (i, j), (body, *_) = b.opened(call.array.factors[0][0])
    if body.partial or not separated(body, [i], [j]):
        return None
    square = (call.matrix.T @ call.matrix).trace()
    if call.function == NORM:
        return f.power(square, f.HALF)
    return call.matrix.at(*call.at) * OF_NUMBERS[PINV_T](square)


def _similar(call: _Call) -> Poly | None:
    """Of X N X⁻¹."""
    for basis in _bases(call, call.matrix.rows, only_orthogonal=call.function == EIGENVALUES):
        inverse = call.known.simplified(basis.inverse())
        if _is_simpler(inner := call.known.simplified(inverse @ call.matrix @ basis), call.matrix):
            if call.function in (EIGENVALUES, RADIUS):
                return call.of(inner)
            return (basis @ inner.applied(call.function) @ inverse).at(*call.at)
    return None


def _rotated(call: _Call) -> Poly | None:
    """Of Q N or N Q."""
    for matrix in (call.matrix, call.matrix.T):
        for basis in _bases(call, matrix.rows, only_orthogonal=True):
            if _is_simpler(inner := call.known.simplified(basis @ matrix), matrix):
                return call.of(inner)
    return None


def _is_simpler(matrix: Matrix, other: Matrix) -> bool:
    return len(matrix.array.atoms) < len(other.array.atoms)


def _bases(call: _Call, size: Poly, only_orthogonal: bool) -> Iterator[Matrix]:
    """The invertible matrices of that size which occur in the operand, and their transposes."""
    found: dict[Poly, None] = {}
    for a in call.array.inner(kinds.ELEMENT, kinds.OPAQUE, kinds.INVERSE):
        if all(x.free <= call.array.free for x in a.args[:-2]) and orthogonal_order(a, call.known.context) == size:
            found[_whole(a, size).array] = None
        elif a.kind == kinds.INVERSE and not only_orthogonal and a.args[0].free <= call.array.free:
            is_basis = order(a.args[0]) == size and call.known.is_invertible(Matrix.of(a.args[0]))
            found |= dict.fromkeys((a.args[0], _whole(a, size).array) if is_basis else ())
    for array in found:
        yield from (Matrix.of(array), Matrix.of(array).T)


def _whole(entry: Atom, size: Poly) -> Matrix:
    return Matrix(size, size, lambda i, j: b.rebuilt(entry, 1, (), (*entry.args[:-2], i, j)))


_RULES: tuple[tuple[tuple[MatrixOp, ...], Callable[[_Call], Poly | None]], ...] = (
    ((CHOLESKY,), _above_diagonal),
    (tuple(OF_NUMBERS), _of_diagonal),
    (tuple(_DEGREES), _scaled),
    ((EIGENVALUES, EXPM), _shifted),
    (_EVEN, _transposed),
    (_EVEN, _of_orthogonal),
    (_EVEN, _of_semidefinite),
    ((SINGULAR_VALUES, RADIUS), _largest),
    ((ROOT, EIGENVALUES, SINGULAR_VALUES), _of_inverse),
    ((ROOT, EIGENVALUES), _of_square),
    ((PINV_T, NORM), _of_rank_one),
    ((ROOT, EXPM, EIGENVALUES, RADIUS), _similar),
    ((SINGULAR_VALUES, NORM), _rotated),
)
