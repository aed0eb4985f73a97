"""The search for a proof of a sign: by cases, by summands, and by goals that imply it."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import permutations

from eqc.compiler.verify.prove.tactics import FULLY, Tactics, by_exponents, cleared, definedness, is_undefined, needed
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.kinds import INDICATORS
from eqc.compiler.verify.prove.terms.polynomial import (
    ZERO,
    Poly,
)
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.extremes import with_one_term
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.ranges import summands

from .comparisons import past_kinks
from .estimates import by_estimates
from .evident import evident_signs
from .samples import is_hopeless
from .setting import Setting
from .slopes import by_slopes
from .tangents import by_tangents, one_logarithm

_FOR_SLOPES = 6
"""The depth that must be left for the mean value theorem to be tried."""


def has_sign(tactics: Tactics, wanted: Signs, p: Poly, context: Context, depth: int = FULLY) -> bool:
    """`wanted` is POSITIVE or NONNEGATIVE."""
    closes = partial(_by_search, tactics)
    if (lower := past_kinks(p, Setting(p, context, tactics.levels[0]))) != p and closes(wanted, lower, context, 0):
        tactics.note("a maximum changes by no more than its argument")
        return True
    if depth <= 0:
        return closes(wanted, p, context, depth)
    if closes(wanted, p, context, 0):
        return True
    if p.height and not p.inner(kinds.ELEMENT, kinds.CALL, kinds.SIZE):  # numbers alone, whose sums can be done
        p = tactics.levels[2](p, context)
    ways = [partial(by_estimates, tactics, wanted, p, context, closes), partial(closes, wanted, p, context, depth)]
    is_piecewise = not p.height and p.inner(kinds.ABS, kinds.MAXIMUM)  # then its cases are the shorter way
    is_possible = not is_hopeless(p, context.knowing(definedness(p)))
    return is_possible and any(map(tactics.attempt, reversed(ways) if is_piecewise else ways))


def _by_search(tactics: Tactics, wanted: Signs, p: Poly, context: Context, depth: int) -> bool:
    return tactics.attempt(lambda: _has_sign(tactics, wanted, p, context, depth))


def _has_sign(tactics: Tactics, wanted: Signs, p: Poly, context: Context, depth: int) -> bool:
    again, forms = partial(_by_search, tactics, wanted), []
    if 0 < depth < FULLY and is_hopeless(p, context):
        return False
    for level in (0, 1):
        p, context, question = tactics.prepared(p, context, level)
        numerator = tactics.levels[level](cleared(p, context, keep_sign=True), context)
        if is_undefined(p) or any(evident_signs(q, context) <= wanted for q in dict.fromkeys((p, numerator))):
            tactics.note("each factor's sign is known, or it is a sum of squares")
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
    if depth >= _FOR_SLOPES and by_slopes(tactics, wanted, p, context, partial(_by_search, tactics)):
        return True
    if (full := tactics.levels[2](p, context)) != p and again(full, context, depth - 3):
        return True
    return wanted == NONNEGATIVE and any(_by_summands(tactics, q, context, depth) for q in dict.fromkeys(forms))


def _by_summands(tactics: Tactics, p: Poly, context: Context, depth: int) -> bool:
    """Each term is not negative; or in a double sum, each term together with its mirror image."""
    if tactics.by_summands(p, context, depth, partial(_by_search, tactics, NONNEGATIVE)):
        return True
    for outer in summands(p, context):
        for inner in (s for s in summands(outer.body, outer.context) if (s.lo, s.hi) == (outer.lo, outer.hi)):
            mirrored = b.substitute(inner.body, {outer.index: inner.index.poly, inner.index: outer.index.poly})
            if _by_search(tactics, NONNEGATIVE, inner.body + mirrored, inner.context, depth - 6):
                tactics.note("write it as a double sum, and pair each term with its mirror image")
                return True
    return False


def _all_have(tactics: Tactics, goals: list[tuple[Poly, Signs]], context: Context, depth: int) -> bool:
    return all(_by_search(tactics, signs, p, context, depth) for p, signs in goals)


def _reductions(p: Poly, wanted: Signs, context: Context) -> Iterator[tuple[str, list[tuple[Poly, Signs]]]]:
    """Other goals that together imply this one."""
    for lower in with_one_term(p, {a for a, _ in needed(p)}, context):
        yield "a sum of terms that are not negative is at least each of them", [(lower, wanted)]
    merged = one_logarithm(p, context)
    sums = [
        b.sum_over(s.index, s.lo, s.hi, one_logarithm(s.body, s.context)) for s in summands(p, context, weighted=True)
    ]
    for form in dict.fromkeys((merged, p, *sums)):
        if (lower := by_tangents(form, context)) != form:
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
