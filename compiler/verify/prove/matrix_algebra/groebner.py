"""Relations between matrices in; rules that rewrite words out, by Buchberger's algorithm as Mora gave it for words.

Completion need not end, so it has a budget. Every rule follows from the relations however early it stops.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator

from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, add, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NULL

from .words import Alphabet, Expression, Terms, Word

_MOST_OVERLAPS, _MOST_RULES, _MOST_TERMS = 2500, 160, 24
_SLACK = 4
"""How much longer than twice the longest relation an overlap may be."""


class Field:
    """Decides which coefficients may be divided by."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.questions: list[Atom] = []
        """Indicators that a coefficient is 0. More may follow in each of their cases."""

    def is_zero(self, c: Poly) -> bool:
        """A sum that is divided by is no part of the normal form, so it is multiplied out first."""
        for _ in range(len(c.factors)):
            divisors = [x for x in c.factors if x[0].kind == kinds.BASE and x[1] <= -1]
            if not divisors or len(c.terms) < 2:
                break
            a, e = min(divisors, key=lambda x: x[1])
            if 0 in self.context.signs(a.args[0]):
                break
            c = add(term((*monomial, (a, -int(e))), d) for monomial, d in c.terms.items())
        return self.context.signs(c) == NULL

    def is_unit(self, c: Poly) -> bool:
        return 0 not in self.context.signs(c)

    def ask(self, c: Poly) -> None:
        _, monomial, rest = f.content(c)
        for factor in (*(a.poly for a, e in monomial if e > 0), rest):
            if not self.is_unit(factor) and not factor.partial and (test := f.zero(factor).single):
                self.questions.append(test)

    def solved(self, relation: Expression) -> tuple[Word, Terms] | None:
        """Its leading word, and what that equals."""
        terms = {word: c for word, c in relation.terms.items() if c.number is not None or not self.is_zero(c)}
        if not (lead := max(terms, key=relation.alphabet.rank, default="")):
            return None
        if not self.is_unit(c := terms.pop(lead)):
            self.ask(c)
            return None
        scale = -f.power(c, -1)
        return lead, {word: -ONE if d == c else ONE if d == -c else d * scale for word, d in terms.items()}


class Basis:
    def __init__(self, alphabet: Alphabet, field: Field) -> None:
        self.alphabet, self.field = alphabet, field
        self.rules: dict[Word, Terms] = {}
        self._waiting: list[Expression] = []
        self._overlaps: list[tuple[int, int, Word, Word, int]] = []
        self._numbers, self._longest, self._budget = itertools.count(), 0, _MOST_OVERLAPS

    def add(self, relation: Expression) -> None:
        """It is 0, and so is its transpose."""
        self._waiting += relation.T, relation
        self._longest = max(self._longest, *map(len, relation.terms), 0)

    def reduced(self, expression: Expression) -> Expression:
        todo, done, rank = dict(expression.terms), Terms(), self.alphabet.rank
        while todo:
            word = max(todo, key=rank)
            if not (c := todo.pop(word)):
                continue
            for lead in self.rules:
                if lead in word:
                    before, _, after = word.partition(lead)
                    for middle, d in self.rules[lead].items():
                        other = before + middle + after
                        todo[other] = todo[other] + c * d if other in todo else c * d
                    if len(todo) > _MOST_TERMS:
                        self.field.context.check_time()
                    break
            else:
                done[word] = c
        return Expression(self.alphabet, done)

    def complete(self) -> None:
        """The shortest overlaps go first."""
        while True:
            while self._waiting:
                self._insert(self._waiting.pop(0))
            is_spent = self._budget <= 0 or len(self.rules) >= _MOST_RULES
            if is_spent or not self._overlaps or self._overlaps[0][0] > 2 * self._longest + _SLACK:
                return
            _, _, first, second, shared = heapq.heappop(self._overlaps)
            if first in self.rules and second in self.rules and not self._is_redundant(first + second[shared:]):
                self._budget -= 1
                left, right = (Expression(self.alphabet, self.rules[lead]) for lead in (first, second))
                self._insert(left @ left.word(second[shared:]) - right.word(first[:-shared]) @ right)

    def _is_redundant(self, overlap: Word) -> bool:
        """With a third rule inside it, it follows from two shorter overlaps."""
        inside = overlap[1:-1]
        return any(lead in inside for lead in self.rules)

    def _insert(self, relation: Expression) -> None:
        self.field.context.check_time()
        relation = self.reduced(relation)
        if len(relation.terms) > _MOST_TERMS or not (solved := self.field.solved(relation)):
            return
        lead, value = solved
        for other in [other for other in self.rules if lead in other]:
            self._waiting.append(Expression(self.alphabet, {**self.rules.pop(other), other: -ONE}))
        self.rules[lead] = value
        for other in self.rules:
            for first, second in dict.fromkeys(((lead, other), (other, lead))):
                for shared in range(1, min(len(first), len(second))):
                    if first.endswith(second[:shared]):
                        length = len(first) + len(second) - shared
                        heapq.heappush(self._overlaps, (length, next(self._numbers), first, second, shared))
        if self._budget > 0:
            self._waiting += self._turned(Expression(self.alphabet, {**value, lead: -ONE}))

    def _turned(self, relation: Expression) -> Iterator[Expression]:
        """If X is square and XY is a multiple of the identity other than 0, so is YX. If XᵀXY is 0, so is XY."""
        words = [word for word in relation.terms if word]
        for word in words if len(relation.terms) == 1 else ():
            for k in range(1, len(word) // 2 + 1):
                if word[:k] == self.alphabet.transposed(word[k : 2 * k]):
                    yield from (relation.word(word[k:]), relation.word(word[k:]).T)
        if "" in relation.terms and self.field.is_unit(relation.terms[""]):
            for length in range(1, min(map(len, words)) + 1):
                first, last = words[0][:length], words[0][-length:]
                if self.alphabet.is_square(first) and all(word.startswith(first) for word in words):
                    yield Expression(self.alphabet, {w and w[length:] + first: c for w, c in relation.terms.items()})
                if self.alphabet.is_square(last) and all(word.endswith(last) for word in words):
                    yield Expression(self.alphabet, {w and last + w[:-length]: c for w, c in relation.terms.items()})
