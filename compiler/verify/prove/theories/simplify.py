"""A polynomial and what is known in; the same value in a more nearly canonical form out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.functions import Function
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Number,
    Poly,
    add,
    conditions,
    is_natural,
    may_fail,
    multiply,
    term,
    without,
)

from .ac_matching import Rule, applied, oriented
from .context import Context
from .identities import IDENTITIES
from .intervals import NONNEGATIVE, NONZERO, POSITIVE
from .matrices.factors import contractions
from .rewrites import Site

_MOST_ROUNDS = 24
_MULTILINEAR = (kinds.INDEX, kinds.SYMBOL, kinds.SIZE, kinds.ELEMENT, kinds.SUM, kinds.ARRAY, kinds.INVERSE)
_OF_ANY_MATRIX = (MatrixOp.SPECTRAL_NORM, MatrixOp.RADIUS, MatrixOp.SINGULAR_VALUES, MatrixOp.PINV_T, MatrixOp.EXPM)


class Simplifier:
    def __init__(self, level: int, reasons: dict[str, None]) -> None:
        """It uses the identities up to `level`, and adds to `reasons` those that did something."""
        self.level, self.reasons = level, reasons
        self.identities = [identity for identity in IDENTITIES if identity.level <= level]
        self._done: dict[tuple[object, ...], Poly] = {}

    @cached_property
    def _plainly(self) -> Simplifier:
        return Simplifier(0, self.reasons) if self.level else self

    def __call__(self, p: Poly, context: Context) -> Poly:
        for _ in range(_MOST_ROUNDS):
            before, p = p, add(self._monomial(monomial, context) * c for monomial, c in p.terms.items())
            if p == before:
                break
        return p

    def _monomial(self, monomial: Monomial, context: Context) -> Poly:
        if (
            not self.level
            and all(_is_multilinear(a) for a, _ in monomial)
            and _has_plain_guards(context.knowledge.rules)
        ):
            context = context.about_integers
        if (monomial, context) not in self._done:
            context.check_time()
            self._done[monomial, context] = self._step(monomial, context)
        return self._done[monomial, context]

    def _step(self, monomial: Monomial, context: Context) -> Poly:
        tests = _reduced(tuple(conditions(monomial)), context, self)
        others = without(monomial, *conditions(monomial))
        if tests != term((a, 1) for a in conditions(monomial)):
            return tests * term(others)
        here = context.assuming(conditions(monomial))
        result = multiply([tests, *(self._factor(a, e, here) for a, e in others)])
        return result if result != term(monomial) else self._as_a_whole(monomial, context, here)

    def indicator(self, a: Atom, context: Context) -> Poly:
        if (value := self._factor(a, 1, context)) != a.poly:
            return value
        if (known := context.decide(a)) is not None:
            return ONE if known else ZERO
        signs, (gap,) = context.signs(a.args[0]), a.args
        if a.kind == kinds.NE and signs != NONZERO | signs:
            return f.above(gap if 1 in signs else -gap)
        return f.zero(gap) if a.kind == kinds.GE and 1 not in signs else value

    def _factor(self, a: Atom, power: Number, context: Context) -> Poly:
        if a.kind == kinds.ARRAY and not a.free:
            context = context.ground
        if (a, power, context) not in self._done:
            self._done[a, power, context] = self._atom(a, power, context)
        return self._done[a, power, context]

    def _atom(self, a: Atom, power: Number, context: Context) -> Poly:
        if a in context.values:
            return f.power(context.values[a], power)
        if a.kind == kinds.SUM and not is_natural(power) and (inside := self(a.poly, context)) != a.poly:
            return f.power(inside, power)
        if a.bound:
            here, variables, before = context.inside(a)
            outer = self._plainly if a.kind == kinds.MAX else self  # a guard stays a product of indicators
            args = [self(before[0], context if a.kind == kinds.SUM else here), *(outer(x, context) for x in before[1:])]
        else:
            here = Context(context.knowledge) if a.kind == kinds.AVERAGE else context
            variables, before, args = (), a.args, [self(arg, here) for arg in a.args]
        same = term([(a, power)])
        value = b.rebuilt(a, power, variables, args) if tuple(args) != before or a.kind == kinds.BASE else same
        if value != same and not _is_turned(a, value, args):
            return value
        for identity in self.identities:
            if a.kind in identity.kinds and (found := identity.apply(Site(a, power, context, self))) not in (
                None,
                same,
            ):
                self.reasons[identity.reason] = None
                return found or ZERO
        return same

    def _as_a_whole(self, monomial: Monomial, context: Context, here: Context) -> Poly:
        def holds(rest: Monomial, guard: Poly) -> bool:
            return context.assuming(conditions(rest)).holds(guard)

        rules = (*context.knowledge.rules, *self._cancellations(monomial))
        if found := applied(rules, monomial, holds):
            self.reasons[found[0].reason] = None
            return found[1]
        if self.level:
            powers = [a for a, e in monomial if a.kind == kinds.POW and e == 1]
            for x, y in ((x, y) for k, x in enumerate(powers) for y in powers[:k] if x.args[0] == y.args[0]):
                if not here.signs(x.args[0]) <= NONZERO:
                    return term(without(monomial, x, y)) * f.raised(x.args[0], x.args[1] + y.args[1])
            for a in conditions(monomial):
                rest, others = term(without(monomial, a)), context.assuming(conditions(without(monomial, a)))
                if (value := _as_arithmetic(a, others)) and is_defined(rest, others):
                    return rest * value
        return term(monomial)

    def _cancellations(self, monomial: Monomial) -> Iterator[Rule]:
        """The rules by which a factor undoes a division."""
        sums = [a.args[0] for a, _ in monomial if a.kind == kinds.SUM]
        inner = [factor for body in sums for factor in body.factors]
        for a, e in dict.fromkeys((*monomial, *inner) if self.level > 1 else inner):
            if a.kind in (kinds.INVERSE, kinds.ADJUGATE) or (a.kind == kinds.OPAQUE and a.name == MatrixOp.ROOT):
                yield from contractions(a.kind, a.args[0])
            elif e < 0 and (
                a.kind == kinds.SUM or (a.kind == kinds.BASE and self.level > 1 and len(a.args[0].terms) > 1)
            ):
                yield _division(a)


@lru_cache(maxsize=1 << 14)
def _is_multilinear(a: Atom) -> bool:
    """Is it made only of entries, their sums over ranges, and inverses?"""
    return all(x.kind in _MULTILINEAR or (x.kind in kinds.INDICATORS and x.args[0].is_integer) for x in a.atoms)


def _has_plain_guards(rules: tuple[Rule, ...]) -> bool:
    return all(_is_multilinear(a) for rule in rules for a, _ in rule.guard.factors)


def _as_arithmetic(test: Atom, context: Context) -> Poly | None:
    """[i ≠ j] is 1 − [i = j]; and where x is 0 or 1, [x = 1] is x."""
    (gap,) = test.args
    if test.kind == kinds.NE and gap.is_integer:
        return ONE - f.zero(gap)
    x = gap - gap.constant
    if test.kind != kinds.EQ or not (
        x.single and x.single.kind == kinds.ELEMENT and x.is_integer and gap.constant in (0, -1)
    ):
        return None
    is_binary = context.signs(x) | context.signs(ONE - x) <= NONNEGATIVE
    return (x if gap.constant else ONE - x) if is_binary else None


def _is_turned(a: Atom, value: Poly, args: list[Poly]) -> bool:
    """Has a diagonal matrix only been transposed? That could go on for ever."""
    return (
        a.kind == kinds.INVERSE
        and tuple(args[1:]) == a.args[1:]
        and any(x.args[:1] == a.args[:1] for x, _ in value.factors)
    )


@lru_cache(maxsize=1 << 10)
def _division(a: Atom) -> Rule:
    general = {variable: b.fresh(variable.kind) for variable in sorted(a.free, key=lambda v: v.key)}
    divisor = b.substitute(
        a.args[0] if a.kind == kinds.BASE else a.poly, {old: new.poly for old, new in general.items()}
    )
    if a.kind == kinds.SUM:  # gathered again, it cancels by itself
        return Rule(next(iter(divisor.terms)), term(next(iter(divisor.terms))), tuple(general.values()))
    return oriented(
        divisor * f.power(divisor, -1) - 1, tuple(general.values()), ONE, "cancel a sum against its reciprocal"
    )


def _reduced(tests: tuple[Atom, ...], context: Context, simplifier: Simplifier) -> Poly:
    """Their product, with each one simplified under the others that bear on it."""
    kept, plain = list(tests), _plain_ranges(tests, context)
    for a in (a for a in tests if a not in plain):
        near = [x for x in kept if x is not a]
        value = simplifier.indicator(a, context.assuming(_related(a, near)))
        if value == ONE:
            kept = near
        elif value != a.poly:
            return value * term((x, 1) for x in near)
    return term((x, 1) for x in kept)


def _plain_ranges(tests: tuple[Atom, ...], context: Context) -> list[Atom]:
    """The pairs that are all that is known of a variable, and keep it from 1 to a size. Nothing simplifies them."""
    found: list[Atom] = []
    for k in {k for a in tests for k in a.free} - context.variables:
        own = [a for a in tests if k in a.free]
        if len(own) == 2 and (ends := b.limits(k, tuple((a, 1) for a in own))) and ends[0] == ONE:
            size = ends[1].single
            is_open = size and size.kind == kinds.SIZE and size not in context.values
            found += own if is_open and 1 in context.ground.signs(ends[1] - 1) else []
    return found


def _related(a: Atom, others: list[Atom]) -> list[Atom]:
    """Those that are linked to it by atoms other than sizes."""
    found, seen = list[Atom](), {x for x in a.args[0].atoms if x.kind != kinds.SIZE} or set(a.atoms)
    while new := [x for x in others if x not in found and (not seen.isdisjoint(x.atoms) or not x.free)]:
        found += new
        seen |= {y for x in new for y in x.atoms if y.kind != kinds.SIZE}
    return [x for x in others if x in found]


def is_defined(p: Poly, context: Context) -> bool:
    """Is it known to have a value? A name counts as having one, which holds so long as it is not unfolded."""

    def defined(a: Atom, power: Number, here: Context) -> bool:
        if not may_fail(a, power) or (a.kind in (kinds.ELEMENT, kinds.DERIVATIVE) and is_natural(power)):
            return True
        signs = here.signs(a.args[0] if a.kind in (kinds.BASE, kinds.LOG) else a.poly)
        if (power < 0 and 0 in signs) or (power.denominator % 2 == 0 and -1 in signs):
            return False
        if a.kind == kinds.LOG:
            return signs <= (NONZERO if a.name else POSITIVE) and is_defined(a.args[0], here)
        if a.kind == kinds.POW:
            is_repeated = a.args[1].is_integer and here.signs(a.args[1]) <= NONNEGATIVE
            return (is_repeated or here.signs(a.args[0]) == POSITIVE) and all(is_defined(arg, here) for arg in a.args)
        if a.kind == kinds.INVERSE and 0 in here.signs(b.of_matrix(kinds.DET, a.args[0])):
            return False
        if a.kind in (kinds.INVERSE, kinds.DET) or (a.kind == kinds.OPAQUE and a.name in _OF_ANY_MATRIX):
            return all(is_defined(arg, here) for arg in a.args)
        if a.kind in (kinds.SUM, kinds.PROD, kinds.ARRAY):
            inner, _, args = here.inside(a)
            return is_defined(args[0], inner)
        if isinstance(a.kind, Function):
            total = not a.kind.is_partial
        else:
            total = a.kind in f.BUILDERS or a.kind in (kinds.BASE, kinds.EXP, kinds.ELEMENT) or not a.partial
        return total and all(is_defined(arg, here) for arg in a.args if not a.bound)

    return all(defined(a, e, context.assuming(conditions(m))) for m in p.terms for a, e in m)
