"""Whether a polynomial is 0 wherever it is defined, once no more of its names are to be unfolded."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator

from eqc.compiler.verify.prove.terms.kinds import INDICATORS
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Factor, NoProof, Poly, add, conditions, term
from eqc.compiler.verify.prove.terms.show import Speller
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.extremes import witnessed
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.matrices.properties import Known, needed_within, order
from eqc.compiler.verify.prove.theories.radix import split_indices
from eqc.compiler.verify.prove.theories.simplify import Simplifier

from .matrix_algebra import MatrixAlgebra
from .terms import binders as b
from .terms import constructors as f
from .terms import kinds
from .theories import ranges

Closer = Callable[[Poly, Context, int], bool]
QUICKLY, PLAINLY, FULLY = -100, 0, 12
"""How deeply cases and summands may nest. The first also leaves out the identities that make expressions larger."""
_MOST_NORMALISATIONS = 4
_COUNTED = (kinds.ELEMENT, kinds.SYMBOL, kinds.INDEX, kinds.SIZE)


def needed(p: Poly) -> Iterator[Factor]:
    """The factors that must have values for `p` to have one. A derivative may be 0 for want of any path."""
    for monomial in p.terms:
        if not any(a.kind in INDICATORS or a.kind == kinds.DERIVATIVE for a, _ in monomial):
            yield from monomial
            yield from (x for a, _ in monomial if a.kind.is_strict for arg in a.args for x in needed(arg))
            yield from (x for a, _ in monomial for x in needed_within(a))


def definedness(p: Poly) -> Iterator[Fact]:
    for a, e in dict.fromkeys(needed(p)):
        if not a.positive and (e < 0 or e.denominator % 2 == 0):
            signs = NONZERO if e.denominator % 2 else POSITIVE if e < 0 else NONNEGATIVE
            yield Fact(a.args[0] if a.kind == kinds.BASE else a.poly, signs)
        if a.kind == kinds.LOG and not a.name:  # 0 log 0 has a value
            yield Fact(a.args[0], POSITIVE if ((a, 1),) in p.terms else NONNEGATIVE)
        if a.kind == kinds.INVERSE:
            yield Fact(b.of_matrix(kinds.DET, a.args[0]), NONZERO)


def cleared(p: Poly, context: Context, keep_sign: bool) -> Poly:
    """Times its divisors, so far as they are known not to be 0."""

    def signs_of(a: Atom) -> Signs:
        return POSITIVE if a.positive else context.signs(a.args[0] if a.kind == kinds.BASE else a.poly)

    for _ in range(64):
        divisors = ((a, e, signs_of(a)) for a, e in p.factors if e < 0)
        options = [(a.height, len(a.atoms), -e, a.key, a, signs) for a, e, signs in divisors if 0 not in signs]
        if not options:
            break
        *_, most, _, a, signs = max(options)
        count = math.ceil(most) + (math.ceil(most) % 2 if keep_sign and signs == NONZERO else 0)
        sign = -1 if count % 2 and 1 not in signs else 1
        p = add(term((*monomial, (a, count)), c * sign) for monomial, c in p.terms.items())
    return p


def by_exponents(p: Poly) -> dict[Poly, Poly]:
    """The factor of each exponential. Nothing if there are cases, in which an exponent may have no value."""
    groups: dict[Poly, Poly] = {}
    for monomial, c in p.terms.items():
        exponent = add(a.args[0] * e for a, e in monomial if a.kind == kinds.EXP)
        groups[exponent] = groups.get(exponent, ZERO) + term((x for x in monomial if x[0].kind != kinds.EXP), c)
    return {} if any(map(conditions, p.terms)) else groups


class Tactics:
    def __init__(self, speller: Speller) -> None:
        self.speller, self.reasons = speller, dict[str, None]()
        self.levels = [Simplifier(level, self.reasons) for level in range(3)]

    def note(self, reason: str) -> None:
        self.reasons[reason] = None

    def attempt(self, works: Callable[[], bool]) -> bool:
        """What a failed attempt used is no part of the proof."""
        before = dict(self.reasons)
        if works():
            return True
        self.reasons.clear()
        self.reasons.update(before)
        return False

    def prepared(self, p: Poly, context: Context, level: int) -> tuple[Poly, Context, Atom | None]:
        """Simplified under what its being defined implies; and an indicator that is worth deciding."""
        question = None
        for _ in range(16):
            context = context.knowing(definedness(p))
            p = self.levels[level](p, context)
            before, (p, question) = p, ranges.segmented(p, context)
            if p != before:
                self.note("split sums and products at each other's limits")
            elif context.knowing(definedness(p)) is context:
                break
        return p, context, question

    def vanishes(self, p: Poly, context: Context, depth: int = FULLY) -> bool:
        return self.attempt(lambda: self._vanishes(p, context, depth))

    def _vanishes(self, p: Poly, context: Context, depth: int) -> bool:
        for level in (0, 1):
            p, context, question = self.prepared(p, context, level)
            if self._is_plainly_zero(p, context, level):
                return True
            if depth == QUICKLY:
                return False
            if test := _block_boundary(p, context):
                return all(self._vanishes(p, self.case(case, context), depth) for case in cases(test, context))
        if (split := split_indices(p, context))[0] != p:
            self.note("take each index of a product of sizes as two")
            return self._vanishes(*split, depth)
        if self.attempt(lambda: self._by_matrix_algebra(p, context, depth)):
            return True
        if depth <= 0:
            return False
        if (unified := self._congruent(p, context, depth)) != p:
            return self._vanishes(unified, context, depth - 1)
        if self.attempt(lambda: self._by_brute_force(p, context, depth)):
            return True
        if (outcome := self.by_cases(p, context, depth, question, self.vanishes)) is not None:
            return outcome
        if (
            self.by_witness(p, context, depth, self.vanishes)
            or self._by_exponents(p, context, depth)
            or self._by_factors(p, context, depth)
            or self._multiplied_through(p, context, depth)
        ):
            return True
        return self.by_summands(p, context, depth, self.vanishes)

    def _is_plainly_zero(self, p: Poly, context: Context, level: int) -> bool:
        if not p or is_undefined(p):
            return True
        numerator = cleared(p, context, keep_sign=False)
        if numerator != p and self.attempt(lambda: not self.levels[level](numerator, context)):
            self.note("clear the denominators")
            return True
        return False

    def _normal_forms(self, p: Poly, context: Context) -> Iterator[tuple[Poly, Context, list[Atom]]]:
        """Each is nearer to the normal form than the last. With it, the indicators that stood in the way."""
        for _ in range(_MOST_NORMALISATIONS):
            algebra = MatrixAlgebra(p, {a for a, _ in needed(p)}, Known(context, self.levels[1]))
            if not algebra.applies:
                return
            before, (p, context, _) = p, self.prepared(algebra.normalised(), context, 1)
            yield p, context, algebra.field.questions
            if p == before:
                return

    def normalised(self, p: Poly, context: Context) -> Poly:
        """With its products, traces and determinants of matrices in normal form."""
        p, context, _ = self.prepared(p, context, 1)
        return [p, *(form for form, _, _ in self._normal_forms(p, context))][-1]

    def _by_matrix_algebra(self, p: Poly, context: Context, depth: int) -> bool:
        self.note("reduce products of matrices by the equations that they satisfy")
        last = p, context, list[Atom]()
        for last in self._normal_forms(p, context):
            if self._is_plainly_zero(last[0], last[1], 1):
                return True
        form, here, questions = last
        if depth <= 4:
            return False
        if questions:
            return all(self.vanishes(p, self.case(case, context), depth - 4) for case in cases(questions[0], context))
        return form != p and (self._by_exponents(form, here, 3) or not self._congruent(form, here, 3))

    def _by_brute_force(self, p: Poly, context: Context, depth: int) -> bool:
        full, context, _ = self.prepared(p, context, 2)
        if full != p and self._is_plainly_zero(full, context, 2):
            return True
        if _binders(full) < _binders(p):
            return self._vanishes(full, context, depth - 1)
        if (cut := ranges.trimmed(p)) != p:
            self.note("take the end terms out of sums")
            return self._is_plainly_zero(self.prepared(cut, context, 1)[0], context, 1)
        return False

    def _congruent(self, p: Poly, context: Context, depth: int) -> Poly:
        """Make one atom of two that are the same function of equal arguments."""
        atoms = sorted(
            {a for a, _ in needed(p) if a.kind.is_strict and a.kind != kinds.EXP}, key=lambda a: (len(a.atoms), a.key)
        )
        for x, y in itertools.islice(itertools.combinations(atoms, 2), 100):
            alike = x.label == y.label and x not in y.atoms and _leaves(x) == _leaves(y)
            gaps = (u - v for u, v in zip(x.args, y.args, strict=True))
            if alike and all(self.vanishes(gap, context, min(depth - 1, 2)) for gap in gaps):
                return b.substitute(p, {y: x.args[0] if x.kind == kinds.BASE else x.poly})
        return p

    def _by_exponents(self, p: Poly, context: Context, depth: int) -> bool:
        """a exp(x) - a exp(y) is 0 if x - y is."""
        if len(groups := by_exponents(p)) != 2:
            return False
        return self.vanishes(add(groups.values()), context, depth - 1) and self.vanishes(
            add(x * s for x, s in zip(groups, (1, -1), strict=True)), context, depth - 1
        )

    def _by_factors(self, p: Poly, context: Context, depth: int) -> bool:
        if (goal := ranges.factor_by_factor(p, context)) and self.vanishes(*goal, depth - 3):
            self.note("compare two products factor by factor")
            return True
        return False

    def _multiplied_through(self, p: Poly, context: Context, depth: int) -> bool:
        """x is 0 if M x is, for an M that has an inverse."""
        inverses = (a for a, _ in needed(p) if a.kind == kinds.INVERSE and len(b.entry(*a.args).terms) > 1)
        for a, side in itertools.product(dict.fromkeys(inverses) if depth > 4 else (), (1, -1)):
            matrix, index, k = a.args[0], a.args[side].single, b.fresh()
            if not index or index.kind != kinds.SYMBOL or index in matrix.atoms:
                continue
            if context.is_arbitrary(index, order(matrix)) and _is_defined_all_along(p, index):
                entry = b.entry(matrix, *(index.poly, k.poly)[::side])
                product = b.sum_over(k, ONE, order(matrix), entry * b.substitute(p, {index: k.poly}))
                if self.vanishes(product, context, depth - 4):
                    self.note("multiply both sides by a matrix that is inverted")
                    return True
        return False

    def by_cases(self, p: Poly, context: Context, depth: int, question: Atom | None, closes: Closer) -> bool | None:
        """None if there is nothing to ask."""
        tests = [a for a in p.inner(*INDICATORS) if a.free <= p.free and context.decide(a) is None]
        tests.sort(key=lambda a: (len(a.atoms), (a, 1) not in p.factors))
        few = (a for a in p.inner(*_COUNTED) if a.is_integer and a.free <= p.free)
        values = (test for a in few for test in context.first_value(a))
        if not (test := next(itertools.chain(tests, filter(None, [question]), values), None)):
            return None
        return all(closes(p, self.case(case, context), depth - 1) for case in cases(test, context))

    def case(self, indicator: Atom, context: Context) -> Context:
        self.note(f"take by itself the case {self.speller.atom(indicator)[1:-1]}")
        return context.assuming([indicator])

    def by_witness(self, p: Poly, context: Context, depth: int, closes: Closer) -> bool:
        goals = witnessed(p, {a for a, _ in needed(p)}, context, self.levels[0])
        if goals and all(closes(*goal, depth - 1) for goal in goals):
            self.note("name a position k* at which a maximum or a minimum is reached")
            return True
        return False

    def by_summands(self, p: Poly, context: Context, depth: int, closes: Closer) -> bool:
        if any(closes(s.body, s.context, depth - 3) for s in ranges.summands(p, context)):
            self.note("put everything under one sum, and look at a single term")
            return True
        return False


def _block_boundary(p: Poly, context: Context) -> Atom | None:
    """An indicator of the block that an entry lies in. An inverse that one block needs is known to exist only there."""
    for a, _ in p.factors if p.inner(kinds.INVERSE) else ():
        indices = [x for x in a.atoms if x.kind not in (kinds.SIZE, kinds.GE)]
        if a.kind == kinds.GE and [x.kind for x in indices] == [kinds.SYMBOL] and context.decide(a) is None:
            return a
    return None


def _is_defined_all_along(p: Poly, index: Atom) -> bool:
    """Has it a value at every position, if it has at one? So has an inverse."""
    factors = (factor for part in (p, *(a.args[0] for a in p.inner(kinds.SUM))) for factor in part.factors)
    divides = any(index in a.atoms and e < 0 for a, e in factors)
    return not divides and not any(
        a.partial and index in a.atoms for a in p.atoms if a.kind not in (kinds.INVERSE, kinds.SUM)
    )


def _binders(p: Poly) -> tuple[int, int]:
    counts = [len(a.bound) for a in p.atoms]
    return max(counts, default=0), sum(counts)


def cases(test: Atom, context: Context) -> list[Atom]:
    """Indicators that decide it, one of which must hold."""
    (gap,) = test.args
    if test.kind == kinds.GE:
        options = [f.at_least(gap), f.zero(gap + 1) if context.holds(f.at_least(gap + 1)) else f.above(-gap)]
    elif test.kind == kinds.GT or not context.signs(gap) >= NONZERO:
        options = [f.zero(gap), f.above(gap), f.above(-gap)]
    else:
        options = [f.zero(gap), f.nonzero(gap)]
    if any(option and not option.single for option in options):
        raise NoProof
    return [a for option in options if (a := option.single) and context.decide(a) is not False]


def is_undefined(p: Poly) -> bool:
    return any(a.kind == kinds.UNDEFINED for a, _ in needed(p))


def _leaves(a: Atom) -> frozenset[str]:
    return frozenset(map(f.tensor_of, a.atoms)) - {""}
