"""A sum of words in; its determinant out, as known factors times that of the simplest sum that these moves reach.

    det(X E) = det X · det E                for a square X, which may be brought in by its inverse
    det(cI + L R) = cⁿ⁻ᵏ det(cI + R L)      Sylvester's identity, for an n×k matrix L
    det Eᵀ = det E

The determinant lemmas, and the two Schur complements of one matrix, are short chains of them.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Poly, multiply
from eqc.compiler.verify.prove.theories.matrices.factors import inverted_by

from .axioms import Axioms
from .words import Expression, Word

_MOST_STATES, _MOST_TERMS = 120, 16


@dataclass(frozen=True)
class _State:
    """The determinant of `core`, times those of the `peeled` matrices and the powers in `scales`."""

    core: Expression
    size: Poly
    peeled: tuple[tuple[Expression, Poly], ...] = ()
    scales: tuple[tuple[Poly, Poly], ...] = ()

    @property
    def value(self) -> Poly:
        factors = (_determinant(x, size) for x, size in (*self.peeled, (self.core, self.size)))
        return multiply((*itertools.starmap(f.raised, self.scales), *factors))


def _determinant(expression: Expression, size: Poly) -> Poly:
    if list(expression.terms) == [""]:
        return f.raised(expression.terms[""], size)
    if not expression.letter:
        return expression.matrix(size).determinant()
    matrix = expression.alphabet.letters[expression.letter].matrix
    original = inverted_by(matrix.array)
    return f.power(original.determinant(), -1) if original else matrix.determinant()


class Determinants:
    def __init__(self, axioms: Axioms, divisors: Sequence[Expression]) -> None:
        """`divisors` are the other matrices whose determinants are taken, and so are likely factors."""
        self.axioms, self.alphabet, self.field = axioms, axioms.alphabet, axioms.basis.field
        self.divisors = [x for divisor in divisors if len(divisor.terms) > 1 for x in (divisor, divisor.T)]

    def value(self, matrix: Expression, size: Poly) -> Poly | None:
        """None if it is as simple as it can be made."""
        if matrix.letter and matrix.letter not in self.axioms.basis.rules:
            return None
        start, numbers = _State(matrix, size), itertools.count()
        best = self._scaled(start)
        queue, seen = [(self._cost(best), 0, best)], {self._cost(best)}
        for _ in range(_MOST_STATES):
            if not queue or not any(best.core.terms) or best.size == ONE:
                break
            self.field.context.check_time()
            for state in map(self._scaled, self._moves(heapq.heappop(queue)[2])):
                if len(state.core.terms) <= _MOST_TERMS and (cost := self._cost(state)) not in seen:
                    seen.add(cost)
                    heapq.heappush(queue, (cost, next(numbers) + 1, state))
                    best = min(best, state, key=self._cost)
        return None if best is start else best.value if best.core else ZERO

    def _cost(self, state: _State) -> tuple[object, ...]:
        """The same for a matrix and its transpose."""
        letters = [self.alphabet.letters[x] for x in "".join(state.core.terms)]
        inverted = sum(len(x.matrix.body.inner(kinds.INVERSE)) for x in letters)
        heavy = sum(x.weight for x in letters if x.weight > 1)
        spellings = (tuple(sorted((w, c.key) for w, c in x.terms.items())) for x in (state.core, state.core.T))
        return state.size != ONE, heavy, len(state.core.terms), inverted, len(letters), min(spellings), state.size.key

    def _scaled(self, state: _State) -> _State:
        """So that its least word whose coefficient is a plain unit has the coefficient 1."""
        for word in sorted(state.core.terms, key=lambda w: (len(w), min(w, self.alphabet.transposed(w)))):
            if (c := state.core.terms[word]) == ONE:
                break
            if len(c.terms) == 1 and self.field.is_unit(c):
                return _State(state.core * f.power(c, -1), state.size, state.peeled, (*state.scales, (c, state.size)))
        return state

    def _moves(self, state: _State) -> Iterator[_State]:
        size, peeled, scales = state.size, state.peeled, state.scales
        yield _State(self.axioms.basis.reduced(state.core), size, peeled, scales)
        for core in (state.core, state.core.T):
            for x in dict.fromkeys(word[0] for word in core.terms if word):
                if inverse := self.axioms.inverse_of(x):
                    parts = (core.word(w[1:]) if w[:1] == x else inverse @ core.word(w) for w in core.terms)
                    rest = Expression.of(self.alphabet, self._cancelled(parts, core))
                    yield _State(rest, size, (*peeled, (core.word(x), size)), scales)
            for left, right in self._factorisations(core, size):
                if self.alphabet.columns(left.lead) == size and (right.lead or len(core.terms) == 1):
                    yield _State(right, size, (*peeled, (left, size)), scales)
            if c := core.terms.get(""):
                constant = core.word("") * c
                for left, right in self._factorisations(core - constant, size):
                    inner = self.alphabet.columns(left.lead)
                    if not self.axioms.known.is_positive(inner):
                        continue
                    if inner == size or self.field.is_unit(c):
                        turned = Expression.of(self.alphabet, self._cancelled([right @ left], core.word("")))
                        yield _State(constant + turned, inner, peeled, (*scales, (c, size - inner)))
                    else:
                        self.field.ask(c)

    def _cancelled(
        self, parts: Iterator[Expression] | list[Expression], like: Expression
    ) -> Iterator[tuple[Word, Poly]]:
        """The terms of the parts, each times a coefficient of `like`, and with no letter beside its inverse."""
        for part, scale in zip(parts, like.terms.values(), strict=True):
            for word, c in part.terms.items():
                kept = ""
                for x in word:
                    inverse = self.axioms.inverses.get(x)
                    kept = kept[:-1] if kept and inverse and inverse.letter == kept[-1] else kept + x
                yield kept, c * scale

    def _factorisations(self, whole: Expression, size: Poly) -> Iterator[tuple[Expression, Expression]]:
        """A left factor is guessed from the words that end as the longest does."""
        if not whole or not (longest := max(whole.terms, key=_by_length)):
            return
        guesses = [whole.word(longest[:k]) for k in range(1, len(longest) + 1)]
        for end in (longest[k:] for k in range(1, len(longest))):
            terms = {w.removesuffix(end): c for w, c in whole.terms.items() if w.endswith(end)}
            if len(terms) > 1:
                guesses.append(Expression(self.alphabet, terms))
        guesses += (x for x in self.divisors if self.alphabet.rows(x.lead) == size)
        for left in guesses:
            if right := self._quotient(whole, left):
                yield left, right

    def _quotient(self, whole: Expression, left: Expression) -> Expression | None:
        lead, quotient = max(left.terms, key=_by_length), Expression(self.alphabet, {})
        if len(left.terms[lead].terms) > 1 or not self.field.is_unit(left.terms[lead]):
            return None
        while whole:
            if not (word := max(whole.terms, key=_by_length)).startswith(lead):
                return None
            step = whole.word(word[len(lead) :]) * (whole.terms[word] * f.power(left.terms[lead], -1))
            whole, quotient = whole - left @ step, quotient + step
            if word in whole.terms:
                return None
        return quotient


def _by_length(word: Word) -> tuple[int, Word]:
    return len(word), word
