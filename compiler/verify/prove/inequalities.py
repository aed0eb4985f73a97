"""Whether a polynomial is positive, or at least 0, wherever it is defined."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import permutations

from eqc.compiler.verify.prove.terms.kinds import INDICATORS
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Monomial,
    Number,
    Poly,
    add,
    conditions,
    multiply,
    size_of,
    term,
    without,
)
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.extremes import with_one_term
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, POSITIVE, Signs, times, to_power
from eqc.compiler.verify.prove.theories.ranges import summands
from eqc.compiler.verify.prove.theories.sympy_bridge import factorised

from .tactics import FULLY, Tactics, by_exponents, cleared, is_undefined, needed
from .terms import binders as b
from .terms import constructors as f
from .terms import kinds


def has_sign(tactics: Tactics, wanted: Signs, p: Poly, context: Context, depth: int = FULLY) -> bool:
    """`wanted` is POSITIVE or NONNEGATIVE."""
    return tactics.attempt(lambda: _has_sign(tactics, wanted, p, context, depth))


def _has_sign(tactics: Tactics, wanted: Signs, p: Poly, context: Context, depth: int) -> bool:
    again, forms = partial(has_sign, tactics, wanted), []
    for level in (0, 1):
        p, context, question = tactics.prepared(p, context, level)
        numerator = tactics.levels[level](cleared(p, context, keep_sign=True), context)
        if is_undefined(p) or any(_by_factors(q, context) <= wanted for q in (p, numerator)):
            tactics.note("each factor's sign is known")
            return True
        forms.append(p)
    if depth <= 0:
        return False
    if tactics.by_witness(p, context, depth, again):
        return True
    if (outcome := tactics.by_cases(p, context, depth, question, again)) is not None:
        return outcome
    for reason, goals in (
        step for form in dict.fromkeys((*forms, numerator)) for step in _reductions(form, wanted, context)
    ):
        if tactics.attempt(partial(_all_have, tactics, goals, context, depth - 3)):
            tactics.note(reason)
            return True
    if (full := tactics.levels[2](p, context)) != p and again(full, context, depth - 3):
        return True
    return wanted == NONNEGATIVE and any(_by_summands(tactics, q, context, depth) for q in dict.fromkeys(forms))


def _by_summands(tactics: Tactics, p: Poly, context: Context, depth: int) -> bool:
    """Each term is not negative; or in a double sum, each term together with its mirror image."""
    if tactics.by_summands(p, context, depth, partial(has_sign, tactics, NONNEGATIVE)):
        return True
    for outer in summands(p, context):
        for inner in (s for s in summands(outer.body, outer.context) if (s.lo, s.hi) == (outer.lo, outer.hi)):
            mirrored = b.substitute(inner.body, {outer.index: inner.index.poly, inner.index: outer.index.poly})
            if has_sign(tactics, NONNEGATIVE, inner.body + mirrored, inner.context, depth - 6):
                tactics.note("write it as a double sum, and pair each term with its mirror image")
                return True
    return False


def _all_have(tactics: Tactics, goals: list[tuple[Poly, Signs]], context: Context, depth: int) -> bool:
    return all(has_sign(tactics, signs, p, context, depth) for p, signs in goals)


def _by_factors(p: Poly, context: Context) -> Signs:
    if len(signs := context.signs(p)) == 1 or not p:
        return signs
    c, factors = factorised(p)
    product = times(POSITIVE, c)
    for factor, power in factors:
        product = times(product, to_power(context.signs(factor), power))
    return signs & product


def _reductions(p: Poly, wanted: Signs, context: Context) -> Iterator[tuple[str, list[tuple[Poly, Signs]]]]:
    """Other goals that together imply this one."""
    for lower in with_one_term(p, {a for a, _ in needed(p)}, context):
        yield "a sum of terms that are not negative is at least each of them", [(lower, wanted)]
    merged = _one_logarithm(p, context)
    sums = [
        b.sum_over(s.index, s.lo, s.hi, _one_logarithm(s.body, s.context)) for s in summands(p, context, weighted=True)
    ]
    for form in dict.fromkeys((merged, p, *sums)):
        if (lower := _by_tangents(form, context)) != form:
            yield "bound by tangents: log x ≤ x − 1, and 1 + x ≤ exp x", [(lower, wanted)]
    logs = [(a, c) for a, _ in merged.factors if a.kind == kinds.LOG and (c := merged.terms.get(((a, 1),)))]
    for a, c in (pair for pair in logs if len(logs) == 1 and context.signs(pair[0].args[0]) == POSITIVE):
        rest = (merged - a.poly * c) * (1 / Fraction(c))
        yield "exp is increasing", [((a.args[0] - f.exp(-rest)) * c, wanted)]
    if len(groups := by_exponents(p)) == 2:
        for (x, u), (y, v) in permutations(groups.items()):  # u exp x + v exp y
            yield "exp is increasing", [(u, wanted), (u + v, NONNEGATIVE), (x - y, wanted)]
    for a in dict.fromkeys(a for a, _ in p.factors if a.kind not in INDICATORS):
        powers = p.by_powers(a) or {}
        if set(powers) <= {0, f.HALF} and f.HALF in powers:  # u + v √x
            u, v, x = powers.get(0, ZERO), powers[f.HALF], a.args[0] if a.kind == kinds.BASE else a.poly
            yield "compare squares", [(v, NONNEGATIVE), (v * v * x - u * u, wanted)]
            yield "compare squares", [(u, NONNEGATIVE), (u * u - v * v * x, wanted)]
        top = max(powers, default=0)
        if top and set(powers) <= {0, Fraction(top) / 2, top} and Fraction(top) / 2 in powers:
            square, linear, rest = powers[top], powers[Fraction(top) / 2], powers.get(0, ZERO)
            if context.signs(square) == POSITIVE:
                yield "complete the square", [(square * rest * 4 - linear * linear, wanted)]


def _one_logarithm(p: Poly, context: Context) -> Poly:
    """w log x - w log y as w log (x / y)."""
    weights = {a: (p.by_powers(a) or {}) for a, _ in p.factors if a.kind == kinds.LOG}
    logs = {a: w[1] for a, w in weights.items() if set(w) - {0} == {1} and context.signs(a.args[0]) <= NONNEGATIVE}
    if len(logs) < 2 or any(w.inner(kinds.LOG) for w in logs.values()):
        return p
    unit = min(logs.values(), key=lambda w: size_of(w.ordered()[0][1]))
    ratios = {a: Fraction(w.ordered()[0][1]) / unit.ordered()[0][1] for a, w in logs.items()}
    if any(logs[a] != unit * ratio for a, ratio in ratios.items()):
        return p
    if any(context.signs(a.args[0]) != POSITIVE and not _divides(a.args[0], unit) for a in logs):
        return p  # log 0 has a value only beside a factor of 0
    return (
        p
        - add(a.poly * w for a, w in logs.items())
        + unit * f.log(multiply(f.power(a.args[0], e) for a, e in ratios.items()))
    )


def _divides(x: Poly, weight: Poly) -> bool:
    return bool(x.single and dict(f.content(weight)[1]).get(x.single, 0) > 0)


def _by_tangents(p: Poly, context: Context) -> Poly:
    """A lower bound, term by term."""

    def bound(monomial: Monomial, c: Number) -> Poly:
        summed, body = b.flattened(monomial)
        for flat, d in body.terms.items() if len(body.terms) == 1 else ():
            here = context.assuming(conditions(flat))
            for a, e in flat:
                if a.kind == kinds.EXP or (
                    a.kind == kinds.LOG and e == 1 and (not a.name or here.signs(a.args[0]) <= NONNEGATIVE)
                ):
                    weight, (x,) = term(without(flat, a), c * d), a.args
                    signs = here.signs(weight)
                    if a.kind == kinds.EXP and signs <= NONNEGATIVE:
                        return b.total(summed, weight * (x * e + 1))
                    if a.kind == kinds.LOG and not signs >= NONZERO:
                        return b.total(summed, weight * (x - 1 if 1 not in signs else ONE - f.power(x, -1)))
        return term(monomial, c)

    return add(bound(monomial, c) for monomial, c in p.terms.items())
