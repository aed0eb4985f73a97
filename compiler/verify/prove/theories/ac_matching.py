"""Equalities as rules: a monomial, with its sums, is found inside another and replaced."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.kinds import INDICATORS
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Factor, Monomial, Number, Poly, shape, size_of, term

Values = dict[Atom, Poly]
_SUBSCRIPTED = (
    kinds.ELEMENT,
    kinds.LOCATION,
    kinds.INVERSE,
    kinds.ADJUGATE,
    kinds.OPAQUE,
    kinds.OUTPUT,
    kinds.SLOT,
    kinds.PERMUTED,
    kinds.COMPONENT,
)
_MOST_INSTANCES = 64
_flattened = lru_cache(maxsize=1 << 12)(b.flattened)


@dataclass(frozen=True)
class Rule:
    """`pattern` is `value`, for all values of the variables at which the indicator `guard` holds."""

    pattern: Monomial
    value: Poly
    variables: b.Variables = ()
    guard: Poly = ONE
    reason: str = ""

    @cached_property
    def flat(self) -> tuple[b.Variables, Monomial, Number]:
        summed, body = b.flattened(self.pattern)
        ((monomial, c),) = body.terms.items()
        return summed, tuple(sorted(monomial, key=lambda x: (x[0].kind in INDICATORS, -len(x[0].free)))), c

    @cached_property
    def needs(self) -> frozenset[int]:
        return frozenset(a.label for a in term(self.pattern).atoms if a.kind in _SUBSCRIPTED)

    @cached_property
    def entries(self) -> frozenset[object]:
        return _entries(self.pattern)


def _entries(monomial: Monomial) -> frozenset[object]:
    """The tensors and the inverses that its factors, and those of its sums, are entries of."""
    factors = (x for a, _ in monomial for x, _ in (a.args[0].factors if a.kind == kinds.SUM else [(a, 1)]))
    return frozenset(filter(None, map(_owner, factors)))


def _owner(a: Atom) -> object:
    if a.kind == kinds.INVERSE and not a.args[0].free:
        return a.args[0]
    return a.label if a.kind == kinds.ELEMENT else None


def weight(monomial: Monomial) -> tuple[float, int]:
    """Rules lead from heavier monomials to lighter ones."""
    heavy = (
        size_of(e) * len(a.atoms) * (0.01 if a.kind in (kinds.SIZE, kinds.SYMBOL, *INDICATORS) else 1)
        for a, e in monomial
    )
    return float(sum(heavy)), shape(monomial)


def oriented(gap: Poly, variables: b.Variables, guard: Poly, reason: str, lead: Monomial | None = None) -> Rule:
    """The rule that `gap` is 0."""
    lead = max(gap.terms, key=weight) if lead is None else lead
    return Rule(lead, term(lead) - gap * (1 / Fraction(gap.terms[lead])), variables, guard, reason)


def instances(variables: Collection[Atom], pattern: Poly, target: Poly) -> Iterator[Values]:
    """Values of the variables that may make subscripts in `pattern` agree with those in `target`."""
    options: dict[Atom, dict[Poly, None]] = {variable: {} for variable in variables}
    theirs = target.inner(*_SUBSCRIPTED)
    for mine in pattern.inner(*_SUBSCRIPTED):
        for other in (a for a in theirs if a.label == mine.label):
            pairs = list(zip(mine.args, other.args, strict=False))
            if mine.kind in (kinds.INVERSE, kinds.ADJUGATE) or getattr(mine.name, "symmetric", False):
                pairs += zip(mine.args[-2:], other.args[:-3:-1], strict=True)
            for subscript, wanted in pairs:
                own = [v for v in variables if v in subscript.free]
                value = (subscript - wanted).solve(own[0]) if len(own) == 1 else None
                if value is not None and value.free <= target.free:
                    options[own[0]][value] = None
    choices = itertools.islice(itertools.product(*options.values()), _MOST_INSTANCES)
    return (dict(zip(options, choice, strict=True)) for choice in choices)


def applied(
    rules: Iterable[Rule], monomial: Monomial, holds: Callable[[Monomial, Poly], bool]
) -> tuple[Rule, Poly] | None:
    """The first rule that fits, and what it leaves. `holds` says if a guard follows from a monomial's indicators."""
    labels, entries = {a.label for factor, _ in monomial for a in factor.atoms}, _entries(monomial)
    if not (rules := [rule for rule in rules if rule.entries <= entries and rule.needs <= labels]):
        return None
    summed, body = _flattened(monomial)
    if len(body.terms) != 1:
        return None
    ((flat, c),) = body.terms.items()
    for rule in rules:
        inner, pattern, scale = rule.flat
        for values, rest in _matches(pattern, dict(flat), {}, (*rule.variables, *inner)):
            if not all(v in values for v in rule.variables):
                continue
            gone = {values[v].single for v in inner}
            kept = [term(rest), *(values[v] for v in rule.variables)]
            apart = len(gone) == len(inner) and gone <= set(summed) and all(p.free.isdisjoint(gone) for p in kept)
            if apart and holds(rest, b.substitute(rule.guard, values)):
                value = b.substitute(b.occupied(inner, pattern) * rule.value, values)
                result = b.total((v for v in summed if v not in gone), term(rest, Fraction(c) / scale) * value)
                if result != term(monomial):
                    return rule, result
    return None


def _matches(
    pattern: tuple[Factor, ...], target: dict[Atom, Number], values: Values, variables: b.Variables
) -> Iterator[tuple[Values, Monomial]]:
    if not pattern:
        yield values, tuple((a, e) for a, e in target.items() if e)
        return
    (mine, power), open_ones = pattern[0], [v for v in variables if v in pattern[0][0].free and v not in values]
    for theirs, has in target.items():
        if (
            theirs.kind == mine.kind
            and _owner(mine) in (None, _owner(theirs))
            and has * power > 0
            and size_of(has) >= size_of(power)
        ):
            for more in instances(open_ones, mine.poly, theirs.poly) if open_ones else [{}]:
                if b.substitute(mine.poly, values | more) == theirs.poly:
                    yield from _matches(pattern[1:], {**target, theirs: has - power}, values | more, variables)
