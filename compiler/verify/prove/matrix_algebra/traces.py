"""The trace of a word in; a sum of traces of lighter words out. A word from a row to a column is its own trace.

Each rotation and transpose of a word has the same trace, and the rules may reduce each in another way. So every such
reduction is a linear relation between traces, and those are kept in echelon form.
"""

from __future__ import annotations

from functools import cache

from eqc.compiler.verify.prove.terms.polynomial import ONE, Poly, add

from .groebner import Basis
from .words import Expression, Terms, Word

_MOST_WORDS = 400


class Traces:
    """Here the empty word stands for the number 1."""

    def __init__(self, basis: Basis) -> None:
        self.basis, self.alphabet = basis, basis.alphabet
        self._rows: dict[Word, Terms] = {}
        self._seen: set[Word] = set()
        self._variants = cache(self._find_variants)

    def value(self, word: Word) -> Poly | None:
        """None if it is as light as it can be made."""
        least = self._variants(word)[0]
        self.explore(least)
        if least not in self._rows:
            return None
        terms = self._eliminated(Expression(self.alphabet, {least: ONE})).terms
        return add(c * self.alphabet.trace(w) if w else c for w, c in terms.items())

    def restart(self) -> None:
        """There are new rules. Two may meet only round the back of a trace, which shows in a word that closes one."""
        self._seen.clear()
        closing = [
            "",
            *(x for x, letter in self.alphabet.letters.items() if letter.matrix.rows != letter.matrix.columns),
        ]
        for lead in list(self.basis.rules):
            for word in (lead + x for x in closing if not x or self.alphabet.rows(x) == self.alphabet.columns(lead)):
                if self.alphabet.is_square(word) and len(word) <= 3:
                    self.explore(self._variants(word)[0])

    def explore(self, start: Word) -> None:
        todo = [start]
        for word in todo:  # grows as it is walked
            if word and word not in self._seen and len(todo) < _MOST_WORDS:
                self._seen.add(word)
                itself = Expression(self.alphabet, {word: ONE})
                for variant in self._variants(word):
                    if variant not in (reduced := self.basis.reduced(itself.word(variant))).terms:
                        other = self._traced(reduced, self.alphabet.rows(variant))
                        todo += other.terms
                        if solved := self.basis.field.solved(self._eliminated(itself - other)):
                            self._rows[solved[0]] = solved[1]

    def _traced(self, expression: Expression, size: Poly) -> Expression:
        parts = ((self._variants(w)[0], c) if w else ("", c * size) for w, c in expression.terms.items())
        return Expression.of(self.alphabet, parts)

    def _eliminated(self, expression: Expression) -> Expression:
        while words := [word for word in expression.terms if word in self._rows]:
            self.basis.field.context.check_time()
            word = max(words, key=self.alphabet.rank)
            expression += Expression(self.alphabet, {**self._rows[word], word: -ONE}) * expression.terms[word]
        return expression

    def _find_variants(self, word: Word) -> list[Word]:
        """The least first. One with a vector in it is turned only so that it starts with a row."""
        turned = {w[k:] + w[:k] for w in (word, self.alphabet.transposed(word)) for k in range(len(w))}
        return sorted([w for w in turned if self.alphabet.rows(w) == ONE] or turned)
