"""What is known at one point of a proof, and the signs that follow from it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.functions import KNOWN, Function
from eqc.compiler.verify.prove.terms.kinds import INDICATORS, Kind
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Number,
    Poly,
    conditions,
    is_guard,
    term,
)

from .ac_matching import Rule, instances
from .constants import enclosure_of_constant
from .definiteness import definiteness, signs_of_form, signs_of_matrix_function
from .intervals import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, Interval, Signs, plus, sign_of, times, to_power
from .linear_arithmetic import contradicts

MEANINGS = {kinds.GE: NONNEGATIVE, kinds.GT: POSITIVE, kinds.EQ: NULL, kinds.NE: NONZERO}
_FEW_VALUES = 12
_UNIT = Interval((0, True), (1, True))
_RANGES: dict[Kind, Interval] = {
    kinds.PI: Interval((Fraction(314159, 10**5), False), (Fraction(314160, 10**5), False)),
    kinds.SIZE: Interval((1, True)),
    **dict.fromkeys(INDICATORS, _UNIT),
    **{
        row: Interval((-row.bound, row.attains_bound), (row.bound, row.attains_bound))
        for row in KNOWN.values()
        if row.bound is not None
    },
    kinds.ABS: Interval.of(NONNEGATIVE),
    kinds.DENSITY: Interval.of(POSITIVE),
}


@dataclass(frozen=True)
class Fact:
    """`of` has one of these signs, for all values of the variables at which the indicator `guard` holds."""

    of: Poly
    signs: Signs
    variables: b.Variables = ()
    guard: Poly = ONE


@dataclass
class Deadline:
    at: float


@dataclass(frozen=True)
class Knowledge:
    """What the declarations and the assumptions say."""

    deadline: Deadline
    about: Callable[[Atom], list[Fact]] = lambda _: []
    """What an atom's declared set says of it."""
    structure: Mapping[str, SetKind] = field(default_factory=dict)
    """Sym, SPD, Orth, Perm or Graph, for the tensors whose last two axes are such a matrix."""
    orders: Callable[[Atom], Poly] = lambda _: ZERO
    """The size of the matrix that an element is in."""
    rules: tuple[Rule, ...] = ()

    @cached_property
    def contexts(self) -> dict[object, Context]:
        return {}


@dataclass(frozen=True, eq=False)
class Context:
    knowledge: Knowledge
    facts: tuple[Fact, ...] = ()
    values: Mapping[Atom, Poly] = field(default_factory=dict)
    """Atoms that an equality has been solved for."""

    def check_time(self) -> None:
        if time.monotonic() > self.knowledge.deadline.at:
            raise TimeoutError

    @cached_property
    def variables(self) -> frozenset[Atom]:
        said = (*(fact.of for fact in self.facts), *self.values.values(), *(a.poly for a in self.values))
        return frozenset[Atom]().union(*(p.free for p in said))

    @cached_property
    def ground(self) -> Context:
        """What it says without its variables. Contexts under different binders share this, and so what it caches."""
        facts = tuple(x for x in self.facts if (x.of.free | x.guard.free).issubset(x.variables))
        return self._shared(facts, {a: value for a, value in self.values.items() if not (a.free or value.free)})

    @cached_property
    def about_integers(self) -> Context:
        """What it says without the signs of real numbers. That is all that bears on a plain sum of products."""
        return self._shared(tuple(x for x in self.facts if x.of.is_integer), self.values)

    def _shared(self, facts: tuple[Fact, ...], values: Mapping[Atom, Poly]) -> Context:
        return self.knowledge.contexts.setdefault((facts, *values.items()), Context(self.knowledge, facts, values))

    @cached_property
    def memo(self) -> dict[object, Any]:
        """For a theory to keep what it has found here."""
        return {}

    def with_rules(self, rules: Iterable[Rule]) -> Context:
        new = tuple(rules)
        return replace(self, knowledge=replace(self.knowledge, rules=self.knowledge.rules + new)) if new else self

    def knowing(self, facts: Iterable[Fact]) -> Context:
        new = tuple(fact for fact in dict.fromkeys(facts) if fact not in self.facts)
        if new and new not in self._children:
            self._children[new] = replace(self, facts=self.facts + new)
        return self._children[new] if new else self

    @cached_property
    def _children(self) -> dict[object, Context]:
        return {}

    def assuming(self, indicators: Iterable[Atom]) -> Context:
        here = self.knowing(Fact(a.args[0], MEANINGS[a.kind]) for a in indicators if a.kind != kinds.EQ)
        for gap in (a.args[0] for a in indicators if a.kind == kinds.EQ):
            if gap not in here._children:
                here._children[gap] = here._solving(b.substitute(gap, here.values))
            here = here._children[gap]
        return here

    def _solving(self, gap: Poly) -> Context:
        if not (solved := pivot(gap)):
            return self.knowing([Fact(gap, NULL)])
        return self.substituting(*solved, Fact(gap, NULL))

    def substituting(self, solved: Atom, value: Poly, *more: Fact) -> Context:
        change = {solved: value}
        limits = [replace(fact, of=b.substitute(fact.of, change)) for fact in (*self.facts, *self.about(solved))]
        values = {a: b.substitute(old, change) for a, old in self.values.items()}
        return replace(self, facts=tuple(dict.fromkeys((*self.facts, *more, *limits))), values=values | change)

    def given(self, guard: Poly) -> Context:
        """Where a product of indicators holds."""
        return self.assuming(conditions(next(iter(guard.terms)))) if len(guard.terms) == 1 else self

    def inside(self, binder: Atom) -> tuple[Context, b.Variables, tuple[Poly, ...]]:
        """A binder's variables and arguments, and what is known wherever its body counts."""
        variables, args = b.opened(binder, self.variables | binder.free)
        x = variables[0].poly
        match binder.kind, args:
            case (kinds.SUM, (guard,)) | (kinds.MAX, (_, guard)):
                here = self.given(guard)
            case kinds.PROD, (_, lo, hi):
                here = self.given(f.within(lo, x, hi))
            case kinds.COMPOSED, (_, _, lo, hi, *_):
                here = self.given(f.within(lo, x, hi))
            case kinds.SERIES, _:
                here = self.given(f.at_least(x))
            case kinds.ARRAY, (_, *sizes):
                here = self.assuming(
                    [a for v, n in zip(variables, sizes, strict=True) for a, _ in f.within(ONE, v.poly, n).factors]
                )
            case kinds.INTEGRAL, (_, lo, hi):
                assert isinstance(binder.name, tuple)
                ordered = any(binder.name) or self.signs(hi - lo) <= NONNEGATIVE
                gaps = (gap for gap, infinite in zip((x - lo, hi - x), binder.name, strict=True) if not infinite)
                here = self.knowing(Fact(gap, POSITIVE) for gap in gaps) if ordered else self
            case _:
                here = self
        return here, variables, args

    def holds(self, guard: Poly) -> bool:
        """Is a sum of products of indicators 1 for certain?"""
        return is_guard(guard) and any(all(self.decide(a) for a, _ in monomial) for monomial in guard.terms)

    def decide(self, indicator: Atom) -> bool | None:
        signs, meaning = self.signs(indicator.args[0]), MEANINGS[indicator.kind]
        return False if signs.isdisjoint(meaning) else True if signs <= meaning else None

    def first_value(self, a: Atom) -> list[Atom]:
        """If an integer atom has only a few values, the indicator that it has the least of them."""
        values = self.interval(a.poly)
        if values.hi[0] - values.lo[0] > _FEW_VALUES:
            return []
        options = (f.zero(a.poly - n).single for n in range(math.ceil(values.lo[0]), math.floor(values.hi[0]) + 1))
        return [test for test in options if test and self.decide(test) is not False][:1]

    def range_of(self, index: Atom) -> tuple[Poly, Poly] | None:
        """The tightest ends that are known of it, among those that only sizes enter."""
        ends: dict[Number, Poly] = {}
        for gap in self._gaps:
            slope, end = gap.terms.get(((index, 1),), 0), gap.solve(index)
            if slope not in (1, -1) or end is None or any(a.kind != kinds.SIZE for a, _ in end.factors):
                continue
            if slope not in ends or self.signs((end - ends[slope]) * slope) <= NONNEGATIVE:
                ends[slope] = end
        return (ends[1], ends[-1]) if len(ends) == 2 else None

    def is_arbitrary(self, index: Atom, size: Poly) -> bool:
        """Is nothing known of it but that it lies from 1 to `size`?"""
        ends = (index.poly - 1, size - index.poly)
        said = [*(fact.of for fact in self.facts if fact.of not in ends), *self.values.values()]
        return not any(index in p.atoms for p in (*said, *(a.poly for a in self.values)))

    def statements(self) -> Iterator[Poly]:
        """All that is said beyond the declared sets of single elements."""
        yield from (fact.of for fact in self.facts)
        yield from (term(rule.pattern) - rule.value for rule in self.knowledge.rules)

    def structure_of(self, a: Atom) -> SetKind | None:
        """The set of matrices that an element's tensor lies in."""
        return self.knowledge.structure.get(f.tensor_of(a))

    def order_of(self, a: Atom) -> Poly:
        return self.knowledge.orders(a)

    def about(self, a: Atom) -> list[Fact]:
        """What holds of an atom by its declaration or its meaning."""
        match a.kind, a.args:
            case kinds.MAXIMUM, (x, y):
                return [Fact(a.poly - x, NONNEGATIVE), Fact(a.poly - y, NONNEGATIVE)]
            case kinds.ABS, (x,):
                return [Fact(a.poly - x, NONNEGATIVE), Fact(a.poly + x, NONNEGATIVE)]
            case kinds.FLOOR, (x,):
                return [Fact(x - a.poly, NONNEGATIVE), Fact(a.poly + 1 - x, POSITIVE)]
            case kinds.PERMUTED, (x, size) if self.holds(f.within(ONE, x, size)):
                return [Fact(a.poly - 1, NONNEGATIVE), Fact(size - a.poly, NONNEGATIVE)]
            case kinds.ITEM, (_, *values) if all(value.number is not None for value in values):
                return [Fact(a.poly - min(value.constant for value in values), NONNEGATIVE)]
        if a.kind in INDICATORS:
            return [Fact(a.poly, NONNEGATIVE), Fact(ONE - a.poly, NONNEGATIVE)]
        return self.knowledge.about(a)

    def relevant(self, p: Poly) -> Iterator[Fact]:
        """Facts with no variables left, that share an atom with `p`."""
        own = [a for a, _ in p.factors]
        yield from (fact for a in own for fact in self.about(a))
        for fact in self.facts:
            for values in instances(fact.variables, fact.of, p) if fact.variables else [{}]:
                of = b.substitute(fact.of, values)
                if any(a in own for a, _ in of.factors) and (
                    fact.guard == ONE or self.holds(b.substitute(fact.guard, values))
                ):
                    yield Fact(of, fact.signs)

    @cached_property
    def _gaps(self) -> list[Poly]:
        return [gap for fact in self.facts if not fact.variables and fact.guard == ONE for gap in _integer_gaps(fact)]

    def _never(self, gap: Poly) -> bool:
        def implied(a: Atom) -> list[Poly]:
            facts = self.about(a) if a.kind != kinds.ELEMENT else self.relevant(a.poly)
            return [gap for fact in facts for gap in _integer_gaps(fact)]

        return contradicts(gap, self._gaps, implied)

    @cached_property
    def _signs(self) -> dict[tuple[Poly, int], Signs]:
        return {}

    def signs(self, p: Poly, depth: int = 2) -> Signs:
        """Those that it may have, where it is defined. `depth` is how many facts may be chained."""
        if p.number is not None:
            return Signs({sign_of(p.number)})
        if (p, depth) not in self._signs:
            self._signs[p, depth] = ANY  # for a question that comes round to itself
            self._signs[p, depth] = self._find_signs(p, depth)
        return self._signs[p, depth]

    def _find_signs(self, p: Poly, depth: int) -> Signs:
        signs, scaled = ANY, p * math.lcm(*(c.denominator for c in p.terms.values()))
        if scaled.is_integer:
            signs -= {sign for sign in (1, -1) if self._never(scaled * sign - 1)}
            signs -= {0} if self._never(scaled) or self._never(-scaled) else set()
            facts = (*self.facts, *(fact for a, _ in p.factors for fact in self.about(a)))
            for fact in (fact for fact in facts if fact.signs == NONZERO and not fact.variables):
                signs -= {0} if fact.guard == ONE and self._is_zero(scaled, fact.of) else set()
            if len(signs) == 1 or all(len(m) == 1 and m[0][1] == 1 and not m[0][0].bound for m in p.terms if m):
                return signs
        signs &= self.interval(p).signs
        if (repeated := p.single) and repeated.kind in (kinds.POW, kinds.PROD) and 0 in signs:
            here, _, (factor, *_) = self.inside(repeated) if repeated.bound else (self, (), repeated.args)
            signs &= ANY if 0 in here.signs(factor) else NONZERO
        for fact in self.relevant(p) if depth else ():
            for monomial in (m for m in fact.of.terms if m and m in p.terms and len(signs) > 1):
                ratio = Fraction(p.terms[monomial]) / fact.of.terms[monomial]
                signs &= plus(times(fact.signs, ratio), self.signs(p - fact.of * ratio, depth - 1))
        c, monomial, rest = f.content(p)
        if len(signs) > 1 and monomial and not p.single:
            product = times(self.signs(rest, depth), c)
            for a, e in monomial:
                product = times(product, to_power(self.signs(a.args[0] if a.kind == kinds.BASE else a.poly), e))
            signs &= product
        return signs

    def _is_zero(self, p: Poly, other: Poly) -> bool:
        """Would `other` be 0 if `p` were?"""
        gaps = [*self._gaps, p, -p]
        return other.is_integer and all(contradicts(other * sign - 1, gaps, lambda _: ()) for sign in (1, -1))

    def interval(self, p: Poly) -> Interval:
        result = Interval.point(0)
        for monomial, c in p.terms.items():
            result += (self._of_monomial(monomial) & enclosure_of_constant(term(monomial))) * Interval.point(c)
        return result

    def _of_monomial(self, monomial: Monomial) -> Interval:
        tests = conditions(monomial)
        here = self.assuming([a for a in tests if a.kind != kinds.EQ]) if len(tests) < len(monomial) else self
        result = _UNIT if tests else Interval.point(1)
        if tests and all(map(self.decide, tests)):
            result = Interval.point(1)
        for a, e in monomial:
            result *= Interval.point(1) if a in tests else here._of_atom(a) ** e
        return result

    @cached_property
    def _intervals(self) -> dict[Atom, Interval]:
        return {}

    def _of_atom(self, a: Atom) -> Interval:
        if a not in self._intervals:
            self._intervals[a] = found = _RANGES.get(a.kind, Interval())
            found &= self._by_meaning(a)
            for fact in self.relevant(a.poly):
                if slope := fact.of.terms.get(((a, 1),)):
                    value, signs = a.poly - fact.of * (1 / Fraction(slope)), times(fact.signs, slope)
                    if a not in value.atoms:
                        found &= Interval.of(signs if value else signs & found.signs) + self.interval(value)
            self._intervals[a] = found
        return self._intervals[a]

    def _by_meaning(self, a: Atom) -> Interval:
        def enclosure(p: Poly, here: Context = self) -> Interval:
            return here.interval(p) & Interval.of(here.signs(p))

        match a.kind, a.args:
            case kinds.BASE, (x,):
                return enclosure(x)
            case kinds.EXP, (x,):
                return Interval.of(POSITIVE) & (Interval.of(self.signs(x)) + Interval.point(1))
            case kinds.LOG, (x,) if not a.name or self.signs(x) <= NONNEGATIVE:
                return Interval.of(self.signs(x - 1))
            case kinds.LOG, (x,):
                return Interval.of(times(self.signs(x - 1), self.signs(x + 1)))
            case Function(is_increasing=True), (x,):
                return Interval.of(self.signs(x))
            case kinds.ABS, (x,):
                return Interval.of(to_power(self.signs(x), 2))
            case kinds.POW, (x, _) if self.signs(x) <= NONNEGATIVE:
                return Interval.of(self.signs(x) | POSITIVE)
            case kinds.DET, (matrix,):
                return Interval.of(definiteness(matrix, self))
            case kinds.INVERSE, (matrix, m, n) if m == n and definiteness(matrix, self) == POSITIVE:
                return Interval.of(POSITIVE)
            case kinds.INTEGRAL_OVER | kinds.COMPOSED, _:
                here, _, (body, *_) = self.inside(a)
                signs = here.signs(body)
                return Interval.of(signs) if a.kind == kinds.INTEGRAL_OVER or signs <= NONNEGATIVE else Interval()
            case kinds.OPAQUE, _:
                return Interval.of(signs_of_matrix_function(a, self))
            case kinds.AVERAGE, (x,):
                return enclosure(x, Context(self.knowledge))
            case kinds.SUM, _:
                return Interval.of(self._signs_of_sum(a))
            case kinds.PROD, (_, lo, hi):
                here, _, (body, *_) = self.inside(a)
                each = enclosure(body, here)
                if each.lo[0] < 0:
                    return Interval()
                each = each.against_one()
                if self.signs(hi - lo) <= NONNEGATIVE:
                    return each
                return Interval(min(each.lo, (1, True), key=lambda end: (end[0], not end[1])), max(each.hi, (1, True)))
        return Interval()

    def _signs_of_sum(self, a: Atom) -> Signs:
        here, variables, (body,) = self.inside(a)
        (monomial,) = body.terms
        each = here.signs(term(factor for factor in monomial if factor[0].kind not in INDICATORS))
        if each >= NONZERO:
            return signs_of_form(a, self)
        ranges = [b.limits(variable, monomial) for variable in variables]
        plain = all(ranges) and len(conditions(monomial)) == 2 * len(variables)
        filled = plain and all(self.signs(r[1] - r[0]) <= NONNEGATIVE for r in ranges if r)
        return each if filled else each | NULL


def _integer_gaps(fact: Fact) -> list[Poly]:
    """Integer polynomials that are at least 0."""
    p = fact.of * math.lcm(*(c.denominator for c in fact.of.terms.values()))
    return [p * sign - (0 not in fact.signs) for sign in (1, -1) if -sign not in fact.signs] if p.is_integer else []


def pivot(gap: Poly) -> tuple[Atom, Poly] | None:
    """The atom to solve `gap` = 0 for, and its value. Indices go before sizes, and those before all else."""
    ranks = {kinds.INDEX: 0, kinds.REAL: 1, kinds.SYMBOL: 2, kinds.SIZE: 4}
    for a in sorted((a for a, _ in gap.factors), key=lambda a: (ranks.get(a.kind, 3), a.key)):
        solvable = a.kind in (*ranks, kinds.ELEMENT, kinds.SUM, kinds.DET) and (value := gap.solve(a)) is not None
        if solvable and value is not None and not value.partial:
            return a, value
    return None
