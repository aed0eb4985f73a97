"""Polynomials in matrices. A word is a string with a character for each factor, and the empty one is an identity.

A vector is a matrix with one column. The coefficients are the prover's own polynomials, which commute.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, Poly, add, multiply

Word = str
Terms = dict[Word, Poly]


@dataclass(frozen=True)
class Letter:
    matrix: Matrix
    weight: int
    """Rules lead from heavier words to lighter ones, so a heavy letter is eliminated where that can be done."""
    transposed: Word


class Alphabet:
    def __init__(self) -> None:
        self.letters: dict[Word, Letter] = {}
        self._names: dict[Poly, Word] = {}
        self.rank, self.trace = cache(self._rank), cache(self._trace)

    def find(self, matrix: Matrix) -> Word | None:
        return self._names.get(matrix.array)

    def letter(self, matrix: Matrix, weight: int, is_diagonal: bool = False) -> Word:
        if matrix.array not in self._names:
            matrix = Matrix.of(matrix.array)
            both = {x.array: x for x in ((matrix,) if is_diagonal else (matrix, matrix.T))}
            names = [chr(ord("A") + len(self.letters) + k) for k in range(len(both))]
            for name, other, array in zip(names, reversed(names), both, strict=True):
                self._names[array], self.letters[name] = name, Letter(Matrix.of(array), weight, other)
        return self._names[matrix.array]

    def _rank(self, word: Word) -> tuple[int, int, Word]:
        """A well-order that multiplication keeps."""
        return sum(self.letters[x].weight for x in word), len(word), word

    def transposed(self, word: Word) -> Word:
        return "".join(self.letters[x].transposed for x in reversed(word))

    def rows(self, word: Word) -> Poly:
        return self.letters[word[0]].matrix.rows

    def columns(self, word: Word) -> Poly:
        return self.letters[word[-1]].matrix.columns

    def is_square(self, word: Word) -> bool:
        return self.rows(word) == self.columns(word)

    def entry(self, word: Word, row: Poly, column: Poly) -> Poly:
        if not word:
            return f.zero(row - column)
        sizes = {b.fresh(): self.columns(x) for x in word[:-1]}
        at = [row, *(ONE if size == ONE else k.poly for k, size in sizes.items()), column]
        summed = {k: size for k, size in sizes.items() if size != ONE}
        ranges = multiply(f.within(ONE, k.poly, size) for k, size in summed.items())
        factors = (self.letters[x].matrix.at(at[k], at[k + 1]) for k, x in enumerate(word))
        return b.total(summed, ranges * multiply(factors))

    def _trace(self, word: Word) -> Poly:
        size = self.rows(word)
        return Matrix(size, size, lambda i, j: self.entry(word, i, j)).trace()


@dataclass(frozen=True, eq=False)
class Expression:
    """A sum of words that all have one shape."""

    alphabet: Alphabet
    terms: Terms

    @staticmethod
    def of(alphabet: Alphabet, parts: Iterable[tuple[Word, Poly]]) -> Expression:
        terms: Terms = {}
        for word, c in parts:
            terms[word] = terms[word] + c if word in terms else c
        return Expression(alphabet, {word: c for word, c in terms.items() if c})

    def word(self, word: Word) -> Expression:
        """Another expression in its alphabet."""
        return Expression(self.alphabet, {word: ONE})

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Expression) -> Expression:
        return Expression.of(self.alphabet, (*self.terms.items(), *other.terms.items()))

    def __sub__(self, other: Expression) -> Expression:
        return self + other * -ONE

    def __mul__(self, scalar: Poly) -> Expression:
        return Expression.of(self.alphabet, ((word, c * scalar) for word, c in self.terms.items()))

    def __matmul__(self, other: Expression) -> Expression:
        parts = ((u + v, c * d) for u, c in self.terms.items() for v, d in other.terms.items())
        return Expression.of(self.alphabet, parts)

    @property
    def T(self) -> Expression:
        return Expression(self.alphabet, {self.alphabet.transposed(word): c for word, c in self.terms.items()})

    @property
    def lead(self) -> Word:
        return max(self.terms, key=self.alphabet.rank)

    @property
    def letter(self) -> Word | None:
        """The letter that is all there is to it."""
        return self.lead if list(self.terms.values()) == [ONE] and len(self.lead) == 1 else None

    def matrix(self, size: Poly) -> Matrix:
        """For a square one."""
        return Matrix(size, size, lambda i, j: add(c * self.alphabet.entry(w, i, j) for w, c in self.terms.items()))
