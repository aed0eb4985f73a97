"""What is known of the matrices in a goal in; relations between their words out.

A relation is used far from where its letters were found. So a function of a matrix gets its relations only if it is
known to have a value, and not merely to have one in some case.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix, Span
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Poly, term
from eqc.compiler.verify.prove.theories.ac_matching import Rule
from eqc.compiler.verify.prove.theories.matrices.functions import OF_NUMBERS
from eqc.compiler.verify.prove.theories.matrices.properties import Known, thin_size
from eqc.compiler.verify.prove.theories.simplify import is_defined

from .groebner import Basis
from .networks import Reader
from .words import Expression, Word

_ELIMINATED = 16
"""The inverse of a sum outweighs so many of the letters that came before it."""


class _Call(NamedTuple):
    function: MatrixOp
    size: Poly
    operand: Expression
    result: Expression


class _Eigenbasis(NamedTuple):
    """M X = X Λ, where Λ has `size` entries."""

    operand: Expression
    vectors: Expression
    size: Poly
    value: Callable[[Poly], Poly]


class Axioms:
    def __init__(self, reader: Reader, basis: Basis, known: Known) -> None:
        self.reader, self.basis, self.known, self.alphabet = reader, basis, known, reader.alphabet
        self.identity = Expression(self.alphabet, {"": ONE})
        self.inverses: dict[Word, Expression | None] = {}
        self._calls: list[_Call] = []
        self._eigenbases: list[_Eigenbasis] = []
        self._diagonals: list[Word] = []
        self._spelled_out: set[Word] = set()
        self._heaviest = 1

    def read(self, matrix: Matrix, weight: int | None = None) -> Expression:
        """With `weight`, that of the matrix itself, if it is a letter."""
        matrix = self.known.simplified(matrix)
        if weight is not None and matrix.body.single and matrix.body.single.kind in (kinds.INVERSE, kinds.OPAQUE):
            self.alphabet.letter(matrix, weight)
        return self.reader.expression(matrix, self.known.context)

    def equate(self, first: Expression, *others: Expression) -> None:
        for other in others:
            self.basis.add(first - other)

    def are_equal(self, first: Expression, second: Expression) -> bool:
        return all(map(self.basis.field.is_zero, self.basis.reduced(first - second).terms.values()))

    def assume(self, rule: Rule) -> None:
        """An equation between vectors or matrices, which holds at every index of their ranges."""
        gap, guard, sizes = term(rule.pattern) - rule.value, self.known(rule.guard), []
        if len(guard.terms) != 1:
            return
        (tests,) = guard.terms
        for k in rule.variables:
            if not (found := b.limits(k, tests)) or not (found[0].free | found[1].free).isdisjoint(rule.variables):
                return
            sizes.append(found[1] - found[0] + 1)
            gap, tests = b.substitute(gap, {k: k.poly + found[0] - 1}), found[2]
        if not tests and all(map(self.known.is_positive, sizes)):
            i, j, *_ = (*rule.variables, b.fresh())
            relation = self.reader.expression(Matrix.over((i, j), gap, *(*sizes, ONE)[:2]), self.known.context)
            self.basis.add(relation)
            for x in dict.fromkeys("".join(relation.terms)):
                if inverse := self.inverse_of(x):
                    self.equate(self.identity, inverse @ inverse.word(x), inverse.word(x) @ inverse)

    def inverse_of(self, x: Word) -> Expression | None:
        if x not in self.inverses:
            self.inverses[x], matrix = None, self.alphabet.letters[x].matrix
            if matrix.rows == matrix.columns and self._has_values(x) and self.known.is_invertible(matrix):
                self._note_inverses(self.identity.word(x), self.read(matrix.inverse()))
        return self.inverses[x]

    def _has_values(self, x: Word) -> bool:
        here, _, (body, *_) = self.known.context.inside(self.alphabet.letters[x].matrix.array.factors[0][0])
        return x in self.reader.defined or is_defined(body, here) or any(x in call.result.terms for call in self._calls)

    def _note_inverses(self, first: Expression, second: Expression) -> None:
        for x, y in ((first, second), (second, first), (first.T, second.T), (second.T, first.T)):
            if x.letter:
                self.inverses[x.letter] = y

    def invert(self, matrix: Matrix) -> None:
        m = self.read(matrix)
        if not m.letter:
            self._heaviest *= _ELIMINATED
        k = self.read(matrix.inverse(), self.alphabet.rank(m.letter)[0] if m.letter else self._heaviest)
        self._note_inverses(m, k)
        self.equate(self.identity, m @ k, k @ m)

    def apply(self, function: MatrixOp, matrix: Matrix) -> None:
        if define := _DEFINITIONS.get(function):
            define(self, matrix)

    def _call(self, function: MatrixOp, matrix: Matrix, weight: int) -> tuple[Expression, Expression]:
        result, operand = self.read(matrix.applied(function), weight), self.read(matrix)
        self._calls.append(_Call(function, matrix.rows, operand, result))
        return operand, result

    def pseudo_invert(self, matrix: Matrix) -> None:
        """Penrose's four conditions."""
        m, transposed = self._call(MatrixOp.PINV_T, matrix, 1)
        x = transposed.T
        self.equate(m @ x @ m, m)
        self.equate(x @ m @ x, x)
        self.equate(m @ x, (m @ x).T)
        self.equate(x @ m, (x @ m).T)
        for side in (matrix, matrix.T):
            if self.known.is_invertible(side.T @ side if side.rows != side.columns else side):
                self.equate(x @ m if side is matrix else m @ x, self.identity)

    def take_root(self, matrix: Matrix) -> None:
        m, root = self._call(MatrixOp.ROOT, matrix, 0)
        self.equate(root @ root, m)

    def exponentiate(self, matrix: Matrix) -> None:
        m, power = self._call(MatrixOp.EXPM, matrix, 1)
        self.equate(m @ power, power @ m)

    def factor(self, matrix: Matrix) -> None:
        if self.known.is_symmetric(matrix):
            m, lower = self._call(MatrixOp.CHOLESKY, matrix, 0)
            self.equate(lower @ lower.T, m)

    def orthonormalise(self, matrix: Matrix) -> None:
        m, q = self._call(MatrixOp.ORTHONORMAL, matrix, 1)
        self.equate(q.T @ q, self.identity)
        self.equate(q @ q.T @ m, m)

    def diagonalise(self, matrix: Matrix) -> None:
        if self.known.is_symmetric(matrix):
            vectors, m = self.read(matrix.applied(MatrixOp.EIGENVECTORS), 0), self.read(matrix)
            basis = _Eigenbasis(m, vectors, matrix.rows, lambda k: matrix.measure(MatrixOp.EIGENVALUES, k, k))
            self._eigenbases.append(basis)
            self.equate(self.identity, vectors.T @ vectors, vectors @ vectors.T)
            self.equate(vectors @ self._diagonal(basis.value, matrix.rows) @ vectors.T, m)

    def decompose(self, matrix: Matrix) -> None:
        """A = U diag(s) Vᵀ. The right vectors are laid out as rows."""
        if (count := thin_size(matrix, self.known.context)) is None:
            self.basis.field.questions += filter(None, [f.at_least(matrix.rows - matrix.columns).single])
            return

        def value(k: Poly) -> Poly:
            return matrix.measure(MatrixOp.SINGULAR_VALUES, k, k)

        rows, inner, columns = (Span(ZERO, size) for size in (matrix.rows, count, matrix.columns))
        left = self.read(matrix.applied(MatrixOp.LEFT_VECTORS).block(rows, inner), 0)
        right, m = self.read(matrix.applied(MatrixOp.RIGHT_VECTORS).block(inner, columns), 0), self.read(matrix)
        self.equate(self.identity, left.T @ left, right @ right.T)
        self.equate(left @ self._diagonal(value, count) @ right, m)
        for gram, vectors in ((m @ m.T, left), (m.T @ m, right.T)):
            self._eigenbases.append(_Eigenbasis(gram, vectors, count, lambda k: value(k) ** 2))

    def _diagonal(self, entry: Callable[[Poly], Poly], size: Poly) -> Expression:
        k = b.fresh()
        return self.read(Matrix.diagonal(k, entry(k.poly), size))

    def relate_diagonals(self) -> bool:
        """They commute, and a reciprocal or a root of one is its inverse or its root. Is any of that new?"""
        before = len(self._diagonals), len(self._spelled_out)
        for x, diagonal in list(self.reader.diagonals.items()):
            own, (a, power) = self.identity.word(x), diagonal.factor
            if x not in self._diagonals:
                for other in (y for y in self._diagonals if self.alphabet.rows(y) == diagonal.size):
                    self.equate(own.word(x + other), own.word(other + x))
                self._diagonals.append(x)
            if power in (-1, f.HALF, -f.HALF) and x not in self._spelled_out and self._has_values(x):
                self._spelled_out.add(x)
                entry = term([(a, 1 if power == f.HALF else -power)])
                other_one = self.reader.expression(
                    Matrix.diagonal(diagonal.index, entry, diagonal.size), self.known.context
                )
                self.equate(*((own @ own, other_one) if power == f.HALF else (own @ other_one, self.identity)))
        return before != (len(self._diagonals), len(self._spelled_out))

    def relate_calls(self) -> None:
        """What follows from equations between operands, which the other relations may have to show."""
        for (function, _, m, result), (other, _, n, second) in itertools.product(self._calls, repeat=2):
            if function == other:
                variants = [(n, second)] if function in _ONE_SIDED else [(n, second), (n.T, second.T)]
                for operand, value in variants:
                    for x in self._intertwiners(function, m, operand):
                        self.equate(result @ x, x @ value)
                    if function == MatrixOp.EXPM and self._are_alike(m, operand):
                        self._multiply_exponentials(m, operand, result @ value, value @ result)
        for call in (call for call in self._calls if call.function in _PRIMARY):
            for vector, value in self._eigenvectors(call):
                self.equate(call.result @ vector, value)

    def _are_alike(self, m: Expression, n: Expression) -> bool:
        """Have they one shape? That of a multiple of the identity is not kept."""
        shapes = [(self.alphabet.rows(x.lead), self.alphabet.columns(x.lead)) for x in (m, n) if x and x.lead]
        return len(shapes) == 2 and shapes[0] == shapes[1]

    def _intertwiners(self, function: MatrixOp, m: Expression, n: Expression) -> Iterator[Expression]:
        """The X for which M X = X N, and so f(M) X = X f(N)."""
        if self._are_alike(m, n) and self.are_equal(m, n):
            yield self.identity
        if function in _PRIMARY and m and n and m.lead and n.lead:
            shape = self.alphabet.rows(m.lead), self.alphabet.rows(n.lead)
            for x in list(self.alphabet.letters):
                fits = (self.alphabet.rows(x), self.alphabet.columns(x)) == shape and self._has_values(x)
                if fits and self.are_equal(m @ m.word(x), m.word(x) @ n):
                    yield m.word(x)

    def _multiply_exponentials(self, m: Expression, n: Expression, *products: Expression) -> None:
        if self.are_equal(m @ n, n @ m):
            alike = (
                call for call in self._calls if call.function == MatrixOp.EXPM and self._are_alike(call.operand, m)
            )
            sums = [call.result for call in alike if self.are_equal(call.operand, m + n)]
            self.equate(*products, *sums, *([self.identity] if self.are_equal(m, n * -ONE) else []))

    def _eigenvectors(self, call: _Call) -> Iterator[tuple[Expression, Expression]]:
        """Each X with M X = X Λ for a diagonal Λ, and X f(Λ)."""
        m, function = call.operand, OF_NUMBERS[call.function]
        for operand, vectors, size, value in self._eigenbases:
            if self._are_alike(m, operand) and self.are_equal(m, operand):
                k = b.fresh()
                yield vectors, vectors @ self.read(Matrix.diagonal(k, function(value(k.poly)), size))
        for x in list(self.alphabet.letters) if call.function == MatrixOp.EXPM else ():
            fits = (self.alphabet.rows(x), self.alphabet.columns(x)) == (call.size, ONE)
            if fits and list((image := self.basis.reduced(m @ m.word(x))).terms) == [x]:
                yield m.word(x), m.word(x) * function(image.terms[x])


_PRIMARY = (MatrixOp.ROOT, MatrixOp.EXPM)
"""At any matrices, each of these agrees with one polynomial."""
_ONE_SIDED = (MatrixOp.CHOLESKY, MatrixOp.ORTHONORMAL)
"""These do not commute with the transpose."""
_DEFINITIONS: dict[MatrixOp, Callable[[Axioms, Matrix], None]] = {
    MatrixOp.INVERSE: Axioms.invert,
    MatrixOp.PINV_T: Axioms.pseudo_invert,
    MatrixOp.ROOT: Axioms.take_root,
    MatrixOp.EXPM: Axioms.exponentiate,
    MatrixOp.CHOLESKY: Axioms.factor,
    MatrixOp.ORTHONORMAL: Axioms.orthonormalise,
    MatrixOp.EIGENVALUES: Axioms.diagonalise,
    MatrixOp.SINGULAR_VALUES: Axioms.decompose,
}
