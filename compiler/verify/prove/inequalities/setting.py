"""What a rule for bounds is given, and what it gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from eqc.compiler.verify.prove.tactics import needed
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import Factor, Poly, conditions, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.matrices import Simplify
from eqc.compiler.verify.prove.theories.simplify import is_defined

from .evident import evident_signs

Bound = tuple[str, Poly]
"""A reason, and a bound that has a value wherever what it bounds has."""
Closer = Callable[[Signs, Poly, Context, int], bool]


@dataclass(frozen=True)
class Setting:
    goal: Poly
    """It has a value. A bound is seldom of use unless it is in terms of what this speaks of."""
    context: Context
    simplify: Simplify

    def under(self, context: Context) -> Setting:
        return replace(self, context=context)

    def simplified(self, p: Poly) -> Poly:
        return self.simplify(p, self.context)

    def is_nonnegative(self, p: Poly) -> bool:
        return evident_signs(p, self.context) <= NONNEGATIVE

    def is_positive(self, p: Poly) -> bool:
        return evident_signs(p, self.context) == POSITIVE

    @cached_property
    def _needed(self) -> frozenset[Factor]:
        """A logarithm is not among them, since 0 log 0 has a value."""
        return frozenset(x for x in needed(self.goal) if x[0].kind != kinds.LOG or (x,) in self.goal.terms)

    def has_value(self, p: Poly) -> bool:
        return all(
            factor in self._needed or is_defined(term([factor]), self.context.assuming(conditions(monomial)))
            for monomial in p.terms
            for factor in monomial
        )


LowerBounds = Callable[[Poly, Setting], Iterator[Bound]]
