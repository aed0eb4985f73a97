"""Links that hold "for some" value of some tensors. That value is sought as a minimum of how badly the link fails."""

from __future__ import annotations

from functools import reduce

from flint import arb

from eqc.compiler.ir.theory import Claim, Link, Relation
from eqc.compiler.verify.refute.arithmetic.budget import OutOfBudget, Undecided
from eqc.compiler.verify.refute.arithmetic.numbers import Infinite, Number, is_zero, maximum, plain, sign

from .interpreter import Frame
from .predicates import FAILS, INEQUALITIES, ROUGHLY, Case, Comparison, Condition, Predicate
from .regions import Region, Values, frame_at, nested

_STRICT = (Relation.LESS, Relation.GREATER, Relation.UNEQUAL, Relation.DEFINITE)


class WitnessedLink(Predicate):
    def __init__(self, claim: Claim, link: Link) -> None:
        super().__init__(claim, link)
        self.is_whole = True

    def compare(self, frame: Frame, twin: Frame, case: Case) -> Comparison | None:
        if self.link.relation not in (Relation.EQUAL, *INEQUALITIES):
            raise OutOfBudget('the search can judge "for some" only of an equation or an inequality')
        if case.shapes or not self.guard(frame, list(case.at)):
            return super().compare(frame, twin, case)
        region = Region(frame, self.link.witnesses)
        least = region.minimum(lambda inner: _shortfall(self._conditions(inner, case)), enough=0)
        if isinstance(least.value, Infinite) or (least.lowest and least.lowest[0] < 0):
            return Comparison(case, (), [], ())
        value, is_strict = plain(least.vouched()), self.link.relation in _STRICT
        if not least.lowest and sign(value) >= 1 - is_strict:
            return self._failure(frame, case, region.place(least.points[0]))
        if least.lowest and arb(value) > 0:
            return self._failure(frame, case, region.place((*least.points, least.lowest[1])[0]))
        if least.lowest and (is_strict or not region.attained(least)):
            raise Undecided
        return Comparison(case, (), ROUGHLY if least.lowest else [], ())

    def _comparisons(self, frame: Frame, case: Case) -> list[Comparison]:
        parts = [case] if self.link.relation.is_definiteness else self.parts(frame, case)
        return [found for part in parts if (found := Predicate.compare(self, frame, frame, part))]

    def _conditions(self, frame: Frame, case: Case) -> list[Condition]:
        return [condition for found in self._comparisons(frame, case) for condition in found.conditions]

    def _failure(self, frame: Frame, case: Case, values: Values) -> Comparison:
        found = self._comparisons(frame_at(frame, values), case)
        sides = found[0].sides if len(found) == 1 else tuple([part.sides[k] for part in found] for k in range(2))
        names = [name.partition(".")[0] for name in values]
        nearest = ", ".join(f"{name} = {{}}" for name in names)
        detail = f"it holds for no {', '.join(names)}, and comes nearest at {nearest}"
        return Comparison(case, sides, FAILS, (), detail, tuple(map(nested, values.values())))


def _shortfall(conditions: list[Condition]) -> Number:
    """Above 0 where they fail. At 0, only the strict ones do."""
    squares = [gap * gap for relation, gap in conditions if relation == Relation.EQUAL and not is_zero(gap)]
    parts = [
        -gap * (gap if relation == Relation.UNEQUAL else 1)
        for relation, gap in conditions
        if relation != Relation.EQUAL
    ]
    return reduce(maximum, [*parts, sum(squares)] if squares or not parts else parts)
