"""A function of one unknown in; bounds on it over whole ranges out, so that no peak can hide between samples.

Arb's own integrator encloses an integral. It is given the range mapped to the real line, where an end is approached
exponentially, and goes out to where the function has died away and its constants allow no further feature.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from flint import acb, acb_poly, arb, arb_poly, fmpq

from .budget import Diverges, OutOfBudget, Undecided, Undefined, budget
from .functions import EXP, LOG
from .numbers import Comparator, Function, Infinite, Lifted, Number, exponent_of, plain, power, rational
from .symbolic_numbers import Monomial, Polynomial

Operation = Callable[..., Number]
Range = tuple[arb, arb]
Terms = list[tuple[arb_poly, Monomial]]
"""A sum of polynomials in the unknown, each times some compound atoms."""

NO_INTEGRAL = "an integral does not converge, or converges too slowly"
_NO_BOUND = "the error of an integral could not be bounded"
_FARTHEST = 1000
"""The logarithm of the greatest distance at which a function is examined."""
_SLOWEST_DECAY = 64
"""What is left beyond s is at most this many times the function there, if it falls as exp(−s / 64) does."""
_MOST_CELLS = 2000
_NEAREST_END = 10
"""How much further, in s, a change of sign is looked for than the constants suggest."""
_NAN = acb(1) / 0
"""Its radius is infinite. Arb would take a NaN of radius 0 for a result."""


class _Unbounded(Exception):
    pass


class Enclosed:
    """`x` as a function of the unknown with this number. A derivative that its weights carry is left out."""

    def __init__(self, x: Polynomial, unknown: int) -> None:
        self.unknown, self.is_plain, self._constants = unknown, True, [0.0]
        self.atoms = {
            number: (atom.function, [self._terms(operand, x) for operand in atom.operands])
            for number, atom in x.space.beneath(x.terms).items()
        }
        spread = (max(self._constants) - min(self._constants)) * math.log(2)
        nested = {n for _, operands in self.atoms.values() for terms in operands for _, atoms in terms for n in atoms}
        is_slow = any(_is_slow(self.atoms[number][0]) for number in nested)
        largest = 2 ** min(20, max(map(abs, self._constants)))
        self.reach = 6 + 2 * spread + (2 * largest if is_slow else 0)
        """The logarithm of a distance beyond which no operand changes its leading term."""
        self.terms = self._terms(x, x)
        self.work = 25 + 12 * (len(self.terms) + sum(1 + sum(map(len, parts)) for _, parts in self.atoms.values()))

    def _terms(self, y: Number, x: Polynomial) -> Terms:
        found = dict[Monomial, arb_poly]()
        for monomial, weight in y.terms.items() if x.space.owns(y) else [((), y)]:
            self.is_plain &= not isinstance(weight, Lifted)
            if not (size := arb(plain(weight))).contains(0):
                self._constants.append(exponent_of(size))
            atoms = tuple(number for number in monomial if number != self.unknown)
            found[atoms] = found.get(atoms, 0) + arb_poly([*[0] * (len(monomial) - len(atoms)), size])
        return [(poly, atoms) for atoms, poly in found.items()]

    def values(self, t: acb, analytic: bool = False) -> list[acb]:
        """Of its terms. With `analytic`, they are not finite where a branch cut is near."""
        budget.spend(self.work)
        known, centre = dict[int, acb](), t.mid()

        def each(terms: Terms) -> Iterator[acb]:
            for poly, atoms in terms:  # expanded about the centre, where large terms have already cancelled
                factor = acb_poly(poly)(acb_poly([centre, 1]))(t - centre) if poly.degree() > 1 else acb_poly(poly)(t)
                yield math.prod((known[number] for number in atoms), start=factor)

        for number, (function, operands) in self.atoms.items():
            known[number] = _complex(function, analytic, *(sum(each(terms), acb(0)) for terms in operands))
        return list(each(self.terms))

    def ranges(self, t: Range) -> list[Range]:
        """Of its terms. Unlike a ball, a range keeps its sign however wide it is."""
        budget.spend(2 * self.work)
        known = dict[int, Range]()

        def each(terms: Terms) -> list[Range]:
            return [reduce(_times, (known[n] for n in atoms), _polynomial(poly, t)) for poly, atoms in terms]

        for number, (function, operands) in self.atoms.items():
            known[number] = _real(function, *(_total(each(terms)) for terms in operands))
        return each(self.terms)


def _hull(*values: arb) -> Range:
    if not all(value.is_finite() for value in values):
        raise _Unbounded
    return min(value.lower() for value in values), max(value.upper() for value in values)


def _times(a: Range, b: Range) -> Range:
    return _hull(*(x * y for x in a for y in b))


def _total(parts: Sequence[Range]) -> Range:
    return _hull(sum((lo for lo, _ in parts), arb(0)), sum((hi for _, hi in parts), arb(0)))


def _polynomial(poly: arb_poly, t: Range) -> Range:
    if poly.degree() <= 1:
        return _hull(*map(poly, t))
    near, far = sorted(t, key=abs)
    first, *others = poly(arb_poly([near, far - near])).coeffs() or [arb(0)]
    return _total([_hull(first), *(_hull(arb(0), other) for other in others)])


def _real(function: Operation, x: Range, other: Range | None = None) -> Range:
    lo, hi = x
    if isinstance(function, Comparator):
        signs = {sign for sign, may in ((-1, lo < 0), (0, lo <= 0 <= hi), (1, hi > 0)) if may}
        return _hull(*(arb(int(sign in function.signs)) for sign in signs))
    if isinstance(function, Function):
        if function.starts_at_zero and hi < 0:
            raise Undefined
        if (ends := function.bounds(lo, hi)) is not None:
            return _hull(*ends)
    if function is power and other:
        if lo > 0:
            return _real(EXP, _times(_real(LOG, x), other))
        if hi < 0 or other[0] > 0:  # of either sign, and no larger than this
            size = _hull(*(abs(base) ** exponent for base in x for exponent in other if base != 0), arb(0))[1]
            return -size, size
    ball = _complex(function, False, *(acb(ends[0].union(ends[1])) for ends in (x, other) if ends))
    return _hull(ball.real)


def _complex(function: Operation, analytic: bool, z: acb, other: acb | None = None) -> acb:
    if function is power and other is not None:
        return z.pow(other, analytic=analytic and not (other.imag == 0 and other.real.is_integer()))
    ball = function.ball(z, analytic) if isinstance(function, Function) else None
    return _NAN if ball is None else ball


def _is_slow(function: Operation) -> bool:
    return function is power or (isinstance(function, Function) and function.is_slow)


class Stretch:
    """The integral of a function from `lo` to `hi`, as one over all real s."""

    def __init__(self, function: Enclosed, lo: Number, hi: Number) -> None:
        self.function, self.ends = function, [arb(plain(end)) for end in (lo, hi) if not isinstance(end, Infinite)]
        self.way = -1 if isinstance(lo, Infinite) else 1
        sizes = (abs(exponent_of(end)) for end in self.ends if not end.contains(0))
        self.reach = function.reach + max(sizes, default=0)

    def _point(self, s: Number) -> tuple[Number, Number]:
        """And its derivative by s. The point moves one way with s, and so does the derivative on each side of 0."""
        match self.ends:
            case [lo, hi]:
                return lo + (hi - lo) / (1 + (-s).exp()), (hi - lo) / (2 + 2 * s.cosh())
            case [end]:
                return end + self.way * s.exp(), s.exp()
        return s.sinh(), s.cosh()

    def _terms(self, s: float) -> list[arb]:
        t, slope = self._point(acb(s))
        return [(value * slope).real for value in self.function.values(t)]

    def scale(self) -> arb:
        """The size of its terms, before they cancel."""
        near = (term for s in (-2.1, -0.6, 0.4, 1.9) for term in self._terms(s))
        far = (sum(self._terms(way * s), arb(0)) for s in (6, 12, 24) if s < self.reach - 2 for way in (-1, 1))
        return max((term.abs_lower() for term in (*near, *far) if term.is_finite()), default=arb(0))

    def separating(self) -> list[fmpq] | None:
        """Points between which the function keeps its sign, unless they all but coincide. None if they are too many."""
        reach = min(self.reach + _NEAREST_END, _FARTHEST)
        cells, found = [(-reach, reach + 0.1)], list[fmpq]()
        for _ in range(_MOST_CELLS):
            first, last = cells.pop()
            ends = _hull(*(self._point(arb(s))[0] for s in (first, last)))
            try:
                lo, hi = _total(self.function.ranges(ends))
            except _Unbounded:
                lo, hi = arb(-1), arb(1)
            if lo >= 0 or hi <= 0:
                found.append(rational(self._point(arb((first + last) / 2))[0]))
            elif last - first > 2.0**-30:
                cells += [(first, (first + last) / 2), ((first + last) / 2, last)]
            if not cells:
                return found
        return None

    def end(self, way: int, tolerance: arb) -> tuple[float, arb]:
        """How far to go in this direction, and a bound on what lies beyond."""
        if (s := self.reach) > _FARTHEST:
            raise OutOfBudget(_NO_BOUND)
        while s <= _FARTHEST:
            values = [sum(self._terms(way * (s - back)), arb(0)) for back in (0, 0.37, 0.81)]
            if all(value.is_finite() for value in values):
                if (rest := _SLOWEST_DECAY * max(value.abs_upper() for value in values)) <= tolerance:
                    return way * s, rest
                if all(value.contains(0) for value in values):
                    raise OutOfBudget(_NO_BOUND)
            s *= 1.3
        raise Diverges(NO_INTEGRAL)

    def _bounds(self, s: acb, analytic: bool) -> acb:
        if analytic or s.real.rad() < 1e-20:
            t, slope = self._point(s)
            return sum(self.function.values(t, analytic), acb(0)) * slope
        ends = s.real.lower(), s.real.upper()
        points, slopes = zip(*map(self._point, (*ends, arb(0)) if s.real.contains(0) else ends), strict=True)
        try:
            lo, hi = _times(_total(self.function.ranges(_hull(*points))), _hull(*slopes))
        except _Unbounded:
            return _NAN
        return acb(lo.union(hi))

    def integral(self, tolerance: arb, bits: int) -> arb:
        (first, before), (last, after) = (self.end(way, tolerance) for way in (-1, 1))
        raised = list[Exception]()

        def bounds(s: acb, analytic: bool) -> acb:
            """An exception cannot pass through Arb, so it waits while zeros bring the integration to an end."""
            try:
                return acb(0) if raised else self._bounds(s, analytic)
            except Exception as error:
                raised.append(error)
                return acb(0)

        found = acb.integral(bounds, first, last, rel_tol=2.0**-bits, abs_tol=tolerance, depth_limit=200)
        if raised:
            raise raised[0]
        if found.is_finite() and not found.imag.contains(0):
            raise Undefined
        return found.real + arb(0, 1) * (before + after)


def checked(function: Enclosed, pieces: Sequence[tuple[Number, Number]], estimate: Callable[[], Number]) -> Number:
    """The integral over these ranges. The estimate, which is finer and has the derivatives, stands if borne out."""
    stretches, bits = [Stretch(function, lo, hi) for lo, hi in pieces], budget.checked_bits
    is_plain = function.is_plain and not any(isinstance(end, Lifted) for piece in pieces for end in piece)
    scale = max(stretch.scale() for stretch in stretches)
    try:
        value = estimate()
        scale = max(scale, arb(plain(value)).abs_upper())
    except (Diverges, Undecided):
        if not is_plain:
            raise
        value = None
    bound = sum((stretch.integral(scale * arb(2) ** -bits, bits) for stretch in stretches), arb(0))
    if not (bound.is_finite() and bound.rad() <= max(scale, bound.abs_lower()) * arb(2) ** (12 - bits)):
        raise OutOfBudget(_NO_BOUND)
    if value is not None and bound.overlaps(arb(plain(value))):
        return value + arb(0, 2) * bound.rad() if budget.is_confirming else value
    if not is_plain:
        raise OutOfBudget("the derivative of an integral with so narrow or distant a peak could not be computed")
    return bound


def has_no_later_peak(function: Enclosed, seen: range, negligible: float) -> bool:
    """Of a series: does each term stay about as small as it was in `seen`, or add less than 2 to this power?"""

    def sizes(lo: int, hi: int) -> list[arb]:
        return [max(map(abs, ends)) for ends in function.ranges((arb(lo), arb(hi)))]

    if function.reach > _FARTHEST:
        return False
    try:
        allowed = [8 * max(column) for column in zip(*(sizes(k, k) for k in seen[-6:]), strict=True)]
    except _Unbounded:
        return False
    cells = [(seen.stop, seen.stop << math.ceil(function.reach / math.log(2)))]
    tiny = arb(2) ** int(negligible) if negligible > -math.inf else arb(0)
    for _ in range(_MOST_CELLS):
        lo, hi = cells.pop()
        try:
            is_quiet = all(size <= most or size * hi <= tiny for size, most in zip(sizes(lo, hi), allowed, strict=True))
        except _Unbounded:
            is_quiet = False
        if not is_quiet:
            if lo == hi:
                return False
            middle = math.isqrt(lo * hi)
            cells += [(middle + 1, hi), (lo, middle)]
        if not cells:
            return True
    return False
