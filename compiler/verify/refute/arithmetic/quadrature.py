"""Limits of functions that can only be evaluated: integrals in one dimension, infinite series, and roots.

Each result is widened by its distance from a coarser approximation. One that does not settle has no value.
Samples can miss a peak, so enclosures.py checks them where it can.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import accumulate, count, pairwise

from flint import arb, ctx, fmpq

from .budget import Diverges, OutOfBudget, Undecided, budget
from .enclosures import NO_INTEGRAL, Enclosed, has_no_later_peak
from .numbers import HALF, Infinite, Number, as_float, divide, either_way, exponent_of, is_zero, plain, rational, sign

Function = Callable[[Number], Number]
_OFFSET = fmpq(1, 4099)
"""Keeps the nodes off the middle of the range, where a pole would cancel and sin x / x has no value."""
_FINEST_LEVEL, _FARTHEST_NODE, _MOST_TERMS = 9, 8, 4096
_FAR_TERMS = (1 << 30, 1 << 40)
LONGEST_HEAD = 2000
"""A series is summed term by term past any integer that its claim names, up to this."""
WIDEST_UNCHECKED = 32
"""Quadrature with no bound to check it has nodes enough to meet a peak of width 1 this far out."""


class _Rule(Enum):
    """The kind of range that nodes are spread over."""

    BELL = auto()
    """The whole line, under a normal density."""
    LINE = auto()
    RAY = auto()
    INTERVAL = auto()


def _magnitude(x: Number) -> float:
    """About log₂ of the largest absolute value that it might have."""
    x = plain(x)
    if isinstance(x, Infinite) or not arb(x).is_finite():
        raise Undecided
    return exponent_of(arb(x).abs_upper())


def attainable_bits(dimensions: int) -> int:
    """The cost of nested quadrature is that of one to the power of the dimension, so more must settle for less."""
    return min(ctx.prec * 7 // 16, 224) if dimensions == 1 else ctx.prec // 8 if ctx.prec <= 320 else 44


@lru_cache(maxsize=1 << 15)
def _node(rule: _Rule, step: int, halvings: int, precision: int) -> tuple[arb, arb]:
    """A node and its weight. Under each rule an integrand dies out so fast that the trapezoid sum converges rapidly."""
    t = arb(fmpq(step, 1 << halvings) + _OFFSET)
    if rule == _Rule.BELL:
        return 4 * t, arb(4)
    u, slope = t.sinh(), t.cosh()
    if rule == _Rule.LINE:
        return u.sinh(), slope * u.cosh()
    grown = (u * (2 if rule == _Rule.RAY else 3)).exp()
    return (
        (grown, 2 * slope * grown) if rule == _Rule.RAY else (grown / (1 + grown), 3 * slope * grown / (1 + grown) ** 2)
    )


def integral(function: Function, lo: Number, hi: Number, bits: int, bell: bool = False) -> Number:
    """Of a function that is smooth inside the range. A `bell` has the standard normal density as a factor."""
    budget.estimated = True
    finite = [end for end in (lo, hi) if not isinstance(end, Infinite)]
    rule, origin = (
        (_Rule.BELL if bell else _Rule.LINE, _Rule.RAY, _Rule.INTERVAL)[len(finite)],
        finite[0] if finite else 0,
    )
    scale = hi - lo if rule == _Rule.INTERVAL else -1 if rule == _Rule.RAY and isinstance(lo, Infinite) else 1

    def term(step: int, halvings: int = 2) -> Number:
        budget.spend(10)
        point, weight = _node(rule, step, halvings, ctx.prec)
        return function(origin + scale * point) * weight

    terms = {0: term(0)}
    least_steps, least_halvings = (8, 3) if bell or budget.trusted_up_to > WIDEST_UNCHECKED else (9, 5)
    tail = sum(_extend(terms, term, direction, bits, least_steps) for direction in (1, -1))
    first, last, largest = min(terms), max(terms), max(map(_magnitude, terms.values()))
    estimate = sum(terms.values()) * fmpq(1, 4)
    for halvings in range(3, _FINEST_LEVEL + 1):
        first, last = 2 * first, 2 * last
        added = [term(step, halvings) for step in range(first + 1, last, 2)]
        coarser, estimate = estimate, estimate * HALF + sum(added) * fmpq(1, 1 << halvings)
        largest, change = max([largest, *map(_magnitude, added)]), arb(plain(estimate - coarser))
        is_settled = change.contains(0) or exponent_of(change) <= max(largest - bits, _magnitude(tail))
        if is_settled and halvings >= least_halvings:
            total = estimate + either_way(4 * (estimate - coarser)) + tail
            return total * scale if rule == _Rule.INTERVAL else total
    raise Diverges(NO_INTEGRAL)


def _extend(terms: dict[int, Number], term: Callable[[int], Number], direction: int, bits: int, least: int) -> Number:
    """Add nodes on one side until they no longer count. Gives a bound on those left out."""
    largest = max(map(_magnitude, terms.values()))
    for step in range(direction, direction * 4 * _FARTHEST_NODE, direction):
        before = terms[step - direction]
        try:
            largest = max(largest, _magnitude(value := term(step)))
        except Undecided:  # the node cannot be told from the end of the range
            if _magnitude(before) > largest - bits // 3:
                raise
            return arb(0, 1) * before
        terms[step] = value
        if abs(step) >= least and _magnitude(value) <= min(largest - bits, _magnitude(before)):
            return arb(0, 4) * value
    raise Diverges(NO_INTEGRAL)


def series(term: Callable[[int], Number], first: int, least: int, bounds: Enclosed | None = None) -> Number:
    """The sum from `first` on. At least `least` terms are looked at, and `bounds` vouch for those that are not."""
    budget.estimated = True
    bits, terms = attainable_bits(1), list[Number]()

    def dies_out() -> bool:
        return bounds is not None and _magnitude(term(first + _MOST_TERMS)) <= max(sizes) - bits

    def is_over() -> bool:
        if bounds is None or first + len(terms) < 8:
            budget.trust_up_to(LONGEST_HEAD)
            return True
        return has_no_later_peak(bounds, range(first, first + len(terms)), max(sizes) - bits)

    for length in (least << doublings for doublings in count()):
        terms += [term(first + position) for position in range(len(terms), length)]
        sizes = list(map(_magnitude, terms))
        late, before = max(sizes[3 * length // 4 :]), max(sizes[length // 2 : 3 * length // 4])
        if late == -math.inf or (late <= max(sizes) - bits and late < before - 4):
            if not is_over():
                if length >= _MOST_TERMS:
                    raise OutOfBudget("a series has terms that count, too far out to be summed")
                continue
            return sum(terms) + sum(arb(0, 4) * x for x in terms[3 * length // 4 :])
        shrinking = sizes[-1] == -math.inf or abs(as_float(divide(terms[length // 2], terms[-1]))) > 1.05
        may_accelerate = 64 <= length <= max(256, least) and shrinking
        if may_accelerate and (total := _accelerated(terms, bits)) is not None and is_over():
            if _is_continued(terms, total, term if bounds else None):
                break
            budget.trust_up_to(LONGEST_HEAD)  # the tail is taken to go on as it began
            return total
        if length >= _MOST_TERMS or (length >= 256 and not shrinking and not dies_out()):
            break
    raise Diverges("a series does not converge, or converges too slowly")


def _is_continued(terms: Sequence[Number], total: Number, formula: Callable[[int], Number] | None) -> bool:
    """Acceleration gives a value to a divergent series too, such as ζ(1/2) to that of 1/√k.

    If the late terms have one sign, the tail must have it, and a term that is a formula must fall faster than 1/k.
    """
    late = [arb(plain(x)) for x in terms[len(terms) // 2 :] if not is_zero(x)]
    if not (all(x > 0 for x in late) or all(x < 0 for x in late)):
        return False
    if arb(plain(total - sum(terms))) * late[-1] < 0:
        return True
    if formula is None:
        return False
    near, far = (abs(arb(plain(formula(k)))) * k for k in _FAR_TERMS)
    return bool(far > near)


def _accelerated(terms: Sequence[Number], bits: int) -> Number | None:
    """By Levin's u-transform, which sums alternating, geometric and algebraic tails. Zero terms are passed over."""
    terms = [x for x in terms if not is_zero(x)]
    if len(terms) < 32 or any(arb(plain(x)).contains(0) for x in terms):
        return None
    sums, order = list(accumulate(terms)), min(len(terms) - 16, ctx.prec // 6)

    def transform(start: int, order: int) -> Number:
        budget.spend(10 * order)
        weights = [
            divide((-1) ** j * math.comb(order, j) * (start + j + 1) ** (order - 2), terms[start + j])
            for j in range(order + 1)
        ]
        return divide(sum(w * s for w, s in zip(weights, sums[start:], strict=False)), sum(weights))

    try:
        best, *others = transform(len(terms) - order - 1, order), transform(4, order), transform(8, order - 8)
    except Undecided:
        return None
    total = best + sum(either_way(16 * (best - other)) for other in others)
    return total if exponent_of(arb(plain(total)).rad()) < max(map(_magnitude, sums)) - bits // 3 else None


def scan(lo: Number, hi: Number) -> list[fmpq]:
    """Points inside a range, at which to look for changes of sign."""
    ends = [rational(plain(end)) for end in (lo, hi) if not isinstance(end, Infinite)]
    if len(ends) == 2:
        shares = [fmpq(1, 10**9), *(fmpq(k, 127) for k in range(1, 127)), 1 - fmpq(1, 10**9)]
        return [ends[0] + (ends[1] - ends[0]) * share for share in shares]
    steps = [fmpq(1, 10**9), *(fmpq(k, 13) for k in range(1, 80)), *(fmpq(7 * 3**k, 2**k) for k in range(12))]
    ways = [way for way, end in ((-1, lo), (1, hi)) if isinstance(end, Infinite)]
    return sorted(sum(ends) + way * step for way in ways for step in steps)


def roots(function: Function, points: Sequence[fmpq]) -> list[Number]:
    """Where the function changes sign between these points. A root moves with whatever the function is taped by."""
    signs = [(x, direction) for x in points if (direction := sign(function(x)))]
    return [_root(function, a, b) for (a, before), (b, after) in pairwise(signs) if before != after]


def _root(function: Function, a: fmpq, b: fmpq) -> Number:
    budget.estimated = True
    rising = sign(function(b))
    for _ in range(40):
        middle = (a + b) / 2
        a, b = (a, middle) if arb(plain(function(middle))).mid() * rising > 0 else (middle, b)
    x, nudge = arb((a + b) / 2).mid(), arb(2) ** (-ctx.prec // 3)
    for _ in range(6):
        value = arb(plain(function(x)))
        slope = ((plain(function(x + nudge)) - value) / nudge).mid()
        x = (x - value / slope).mid()
    if not abs(x - a) < 4 * (b - a):
        raise OutOfBudget("the point where a condition changes cannot be found")
    for _ in range(3):  # each step makes one more order of derivative right
        step = divide(function(x), slope)
        x = x - step
    return x + either_way(4 * step)
