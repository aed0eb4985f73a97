"""Links about distributions. Two laws differ if some moment or probability does, and that one is shown."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement, product
from random import Random

from flint import arb, fmpq

from eqc.compiler.ir.expr import reads
from eqc.compiler.ir.theory import Claim, LawKind, Link, Relation
from eqc.compiler.verify.refute.arithmetic.budget import Impossible, OutOfBudget, TooCostly, Undecided, budget
from eqc.compiler.verify.refute.arithmetic.measures import MeasureKind
from eqc.compiler.verify.refute.arithmetic.numbers import Comparator, Number, plain
from eqc.compiler.verify.refute.arithmetic.symbolic_numbers import NeedsValue, Unknown

from . import integration
from .interpreter import Frame
from .inverse_index import Element
from .predicates import Case, Comparison, Predicate, Shape, SideValues

Entries = tuple[Element, ...]
"""Those of a moment, each as often as its power."""
Statistic = tuple[Number, Number, str]
"""Its values under the two laws, and what it is."""

_USUAL_ORDER, _HIGHEST_ORDER, _MOST_MIXED = 4, 8, 12
_CHEAP = 10_000
"""The work after which no moments above the usual order are begun."""
_THRESHOLDS = (fmpq(3, 7), fmpq(-9, 11), fmpq(17, 9))


class _Law:
    """Of one side, at one value of the claim's indices."""

    def __init__(self, frame: Frame, side: SideValues, at: Element, names: Sequence[str]) -> None:
        self.frame, self.side, self.at, laws = frame, side, at, frame.compiled.theory.laws
        self.sources = frozenset(name for name in frame.compiled.ancestors(names) if name in laws)
        self.is_discrete = all(laws[name].kind == LawKind.DISCRETE for name in self.sources)
        self._moments: dict[Entries, Number] = {}

    def value(self, frame: Frame, entry: Element) -> Number:
        if (key := (self, entry)) not in frame.kept:
            frame.kept[key] = self.side.lifted(frame, self.at, entry)
        return frame.kept[key]

    def moment(self, entries: Entries) -> Number:
        """Central, from the second on."""
        if entries not in self._moments:
            centres = [self.moment((entry,)) if entries[1:] else 0 for entry in entries]
            pairs = list(zip(entries, centres, strict=True))
            self._moments[entries] = integration.mean(
                self.frame, self.sources, lambda inner: math.prod(self.value(inner, e) - c for e, c in pairs)
            )
        return self._moments[entries]

    def if_normal(self, entries: Entries) -> Number:
        """The central moment that its covariance would then give, by Isserlis's theorem."""
        if len(entries) < 2:
            return int(not entries)
        first, rest = entries[0], entries[1:]
        return sum(
            rest.count(other) * self.moment((first, other)) * self.if_normal(rest[:k] + rest[k + 1 :])
            for k, other in enumerate(rest)
            if other not in rest[:k]
        )

    def probability(self, comparator: Comparator, bounds: dict[Element, Number]) -> Number:
        return integration.mean(
            self.frame,
            self.sources,
            lambda inner: math.prod(comparator(self.value(inner, entry), bound) for entry, bound in bounds.items()),
        )

    def is_affine_in_normals(self, entries: Sequence[Element]) -> bool:
        space, inner = integration.drawing(self.frame, self.sources, {})
        try:
            monomials = {monomial for entry in entries for monomial in space.terms(self.value(inner, entry))}
        except NeedsValue as need:
            if need.space is not space:
                raise
            return False
        atoms = [space.atoms[number] for monomial in monomials for number in monomial]
        is_normal = all(isinstance(atom, Unknown) and atom.measure.kind == MeasureKind.NORMAL for atom in atoms)
        return is_normal and all(len(monomial) < 2 for monomial in monomials)


class _Comparing:
    """The statistics of one case, the plainest first."""

    def __init__(self, left: _Law, right: _Law | None, shape: Shape) -> None:
        """With no `right`, the left is compared with the normal law that has its mean and covariance."""
        self.left, self.right, self.shape = left, right, shape
        self.entries: list[Element] = list(product(*map(range, shape)))

    def _is_normal(self) -> bool:
        """Then the first two moments say all."""
        return all(law.is_affine_in_normals(self.entries) for law in (self.left, self.right) if law)

    def statistics(self) -> Iterator[Statistic]:
        try:
            yield from self._moments()
        except OutOfBudget as error:  # a law with heavy tails has no moments
            if isinstance(error, TooCostly) or not self.right:
                raise
            for entry, bound in product(self.entries, _THRESHOLDS):
                left, right = (law.probability(Comparator.LE, {entry: bound}) for law in (self.left, self.right))
                yield left, right, f"the probabilities that the sides{self._where((entry,))} are at most {bound}"

    def _moments(self) -> Iterator[Statistic]:
        start = budget.spent
        for order in (1, 2) if self.right else ():
            yield from map(self._moment, combinations_with_replacement(self.entries, order))
        if self._is_normal():
            return
        yield from self._at_a_draw()
        for order in range(3, _HIGHEST_ORDER + 1):
            if order > _USUAL_ORDER and budget.spent - start > _CHEAP and not budget.is_confirming:
                return
            yield from map(self._moment, self._some(order))

    def _some(self, order: int) -> list[Entries]:
        """The powers of each entry, and a sample of the mixed products."""
        generator = Random(order)
        mixed = (tuple(sorted(generator.choices(self.entries, k=order))) for _ in range(_MOST_MIXED))
        return list(dict.fromkeys([*((entry,) * order for entry in self.entries), *mixed]))

    def _at_a_draw(self) -> Iterator[Statistic]:
        left, right = self.left, self.right
        if right and left.is_discrete and right.is_discrete:
            with suppress(Impossible, Undecided):
                drawn = {entry: plain(left.value(left.frame, entry)) for entry in self.entries}
                if not any(isinstance(value, arb) for value in drawn.values()):
                    value = ", ".join(map(str, drawn.values()))
                    text = f"the probabilities that the sides are {f'[{value}]' if self.entries[1:] else value}"
                    yield left.probability(Comparator.EQ, drawn), right.probability(Comparator.EQ, drawn), text

    def _moment(self, entries: Entries) -> Statistic:
        own, where = self.left.moment(entries), self._where(entries)
        if not self.right:
            text = f"its central moment of order {len(entries)}{where}, and that of a normal law with its covariance"
            return own, self.left.if_normal(entries), text
        names = {1: "means", 2: "covariances" if len(set(entries)) > 1 else "variances"}
        name = names.get(len(entries), f"central moments of order {len(entries)}")
        return own, self.right.moment(entries), f"the {name} of the sides{where}"

    def _where(self, entries: Entries) -> str:
        if len(self.entries) == 1:
            return ""
        axes = [axis for axis, size in enumerate(self.shape) if size > 1]
        shown = entries if len(set(entries)) > 1 else entries[:1]
        return " at " + ", ".join(f"[{', '.join(str(entry[axis] + 1) for axis in axes)}]" for entry in shown)


class LawLink(Predicate):
    def __init__(self, claim: Claim, link: Link) -> None:
        super().__init__(claim, link)
        self.is_whole = True

    def _comparing(self, frame: Frame, case: Case) -> _Comparing:
        left, right = (
            _Law(frame, values, case.at, [read.name for read in reads(side.body)])
            for values, side in ((self.left, self.link.left), (self.right, self.link.right))
        )
        shape = self.left.as_matrix(self.left.shape(frame, case.at))
        return _Comparing(left, right if self.link.relation == Relation.SAME_LAW else None, shape)

    def compare(self, frame: Frame, twin: Frame, case: Case) -> Comparison | None:
        if case.shapes or not self.guard(frame, list(case.at)):
            return super().compare(frame, twin, case)
        gaps, scale = list[tuple[Relation, Number]](), list[Number]()
        for left, right, text in self._comparing(frame, case).statistics():
            if not arb(plain(left - right)).contains(0):
                return Comparison(
                    case, (left, right), [(Relation.EQUAL, left - right)], (left, right), f"these are {text}"
                )
            gaps.append((Relation.EQUAL, left - right))
            scale += [left, right]
        return Comparison(case, (0, 0), gaps, (1, *scale))
