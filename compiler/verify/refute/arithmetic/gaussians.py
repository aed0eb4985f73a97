"""Closed forms for integrals of polynomial × exp(quadratic) × sines and cosines of linear forms, over all the reals.

The coefficients are any numbers of a lower level, so derivatives and the unknowns of outer integrals pass through.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from flint import arb, fmpq

from .budget import Diverges, budget
from .enclosures import NO_INTEGRAL
from .functions import COS, EXP, SIN, SQRT
from .numbers import HALF, RECIPROCAL, Number, sign
from .symbolic_numbers import Groups, Monomial, Space

Terms = Mapping[Monomial, Number]
Form = dict[int, Number]
"""A linear one: the coefficient of each unknown."""


@dataclass(slots=True)
class _Complex:
    """It must be the left operand, as the other numbers would take it for a constant of their own."""

    real: Number
    imag: Number = 0

    def __add__(self, other: _Complex) -> _Complex:
        return _Complex(self.real + other.real, self.imag + other.imag)

    def __mul__(self, other: Number) -> _Complex:
        budget.spend(3)
        if not isinstance(other, _Complex):
            return _Complex(self.real * other, self.imag * other)
        return _Complex(
            self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real
        )


class Bell:
    """The exponential of a quadratic, as a multiple of a normal density. Unless it is one, its integral diverges.

    The square is completed in each unknown in turn, which makes that one normal given those after it.
    """

    def __init__(self, exponent: Terms, unknowns: Sequence[int]) -> None:
        """The unknowns are in order."""
        self.variances, self.offsets, self.slopes = Form(), Form(), dict[int, Form]()
        self._covariances: dict[tuple[int, int], Number] = {}
        rest = dict(exponent)
        later = {k: set[int]() for k in unknowns}
        for monomial in rest:
            if len(set(monomial)) == 2:
                later[monomial[0]].add(monomial[1])
        for k in unknowns:
            self._complete(k, rest, later)
        self.peak: Number = rest.get((), 0)
        """The greatest value of the exponent."""
        self.means = Form()
        for k in reversed(unknowns):
            self.means[k] = self.offsets[k] + sum(slope * self.means[j] for j, slope in self.slopes[k].items())

    def _complete(self, k: int, rest: dict[Monomial, Number], later: dict[int, set[int]]) -> None:
        """−x²/2v + x l = −(x − v l)²/2v + v l²/2, where l is affine in the later unknowns."""
        budget.spend(12 + 2 * (1 + len(later[k])) ** 2)
        if sign(square := rest.pop((k, k), 0)) >= 0:
            raise Diverges(NO_INTEGRAL)
        variance = self.variances[k] = RECIPROCAL(square * -2)
        pulls: list[tuple[Monomial, Number]] = [((), rest.pop((k,), 0))]
        pulls += [((j,), rest.pop((k, j))) for j in sorted(later[k])]
        shifts = [pull * variance for _, pull in pulls]
        self.offsets[k], self.slopes[k] = shifts[0], dict(zip(sorted(later[k]), shifts[1:], strict=True))
        for position, ((first, _), shift) in enumerate(zip(pulls, shifts, strict=True)):
            for second, pull in pulls[position:]:
                added = shift * pull * HALF if first == second else shift * pull
                rest[first + second] = rest.get(first + second, 0) + added
        for j in self.slopes[k]:
            later[j] |= {i for i in later[k] if i > j}

    def mass(self, is_flat: bool) -> Number:
        """Its integral. Unless `is_flat`, that is divided by the constant of the standard normal density."""
        volume = SQRT(math.prod(self.variances.values()))
        return EXP(self.peak) * (volume * (2 * arb.pi()).sqrt() ** len(self.variances) if is_flat else volume)

    def covariance(self, i: int, j: int) -> Number:
        if j < i:
            i, j = j, i
        if (i, j) not in self._covariances:
            budget.spend(3 + 2 * len(self.slopes[i]))
            passed = sum(slope * self.covariance(k, j) for k, slope in self.slopes[i].items())
            self._covariances[i, j] = passed + self.variances[i] if i == j else passed
        return self._covariances[i, j]

    def drawn(self, noise: Form) -> Form:
        """The unknowns, from a standard normal draw for each."""
        values = Form()
        for k in reversed(self.variances):
            centre = self.offsets[k] + sum(slope * values[j] for j, slope in self.slopes[k].items())
            values[k] = centre + SQRT(self.variances[k]) * noise[k]
        return values


class _Moments:
    """Of a normal law with the bell's covariance. Its means may be complex."""

    def __init__(self, bell: Bell, means: Form, one: Number) -> None:
        self.bell, self.means, self.known = bell, means, dict[Monomial, Number]({(): one})

    def __call__(self, monomial: Monomial) -> Number:
        """By Stein's identity: E[x m] = E[x] E[m] + Σ Cov[x, y] E[∂m/∂y]."""
        if monomial not in self.known:
            budget.spend(3 * len(monomial))
            first, rest = monomial[0], monomial[1:]
            total = self(rest) * self.means[first]
            for other in dict.fromkeys(rest):
                position = rest.index(other)
                lower = self(rest[:position] + rest[position + 1 :])
                total = total + lower * (self.bell.covariance(first, other) * rest.count(other))
            self.known[monomial] = total
        return self.known[monomial]


class _Wave:
    """The mean of a polynomial times cos(phase + turns π/2) under a bell. It is the real part of an exponential's."""

    def __init__(self, bell: Bell, phase: Terms, turns: int) -> None:
        form = {monomial[0]: weight for monomial, weight in phase.items() if monomial}
        budget.spend(30 + 2 * len(form) * len(bell.means))
        shifts = {i: sum(weight * bell.covariance(i, j) for j, weight in form.items()) for i in bell.means}
        angle = phase.get((), 0) + sum(weight * bell.means[j] for j, weight in form.items())
        damping = EXP(sum(weight * shifts[j] for j, weight in form.items()) * -HALF)
        self.factor = _Complex(COS(angle), SIN(angle)) * _Complex(*[(1, 0), (0, 1), (-1, 0), (0, -1)][turns % 4])
        self.factor *= damping
        self.moments = _Moments(bell, {i: _Complex(bell.means[i], shift) for i, shift in shifts.items()}, _Complex(1))

    def mean(self, polynomial: Terms) -> Number:
        total = sum((self.moments(monomial) * weight for monomial, weight in polynomial.items()), _Complex(0))
        return (total * self.factor).real


class _ClosedForm:
    """Integrates any polynomial in the unknowns, times one product of exponentials, sines and cosines."""

    def __init__(self, space: Space, bell: Bell, waves: Monomial, is_flat: bool) -> None:
        self.mass, self.moments = bell.mass(is_flat), _Moments(bell, bell.means, 1)
        self.waves = [_Wave(bell, phase, turns) for phase, turns in _phases(space, waves)]

    def __call__(self, polynomial: Terms) -> Number:
        budget.spend(5 + 2 * len(polynomial))
        if self.waves:
            return self.mass * (sum(wave.mean(polynomial) for wave in self.waves) * fmpq(1, len(self.waves)))
        return self.mass * sum(self.moments(monomial) * weight for monomial, weight in polynomial.items())


def _phases(space: Space, waves: Monomial) -> Iterator[tuple[Terms, int]]:
    """A product of sines and cosines is the average of the cosines of these phases, each with its quarter turns."""
    for later in product((1, -1), repeat=len(waves) - 1) if waves else ():
        ways = list(zip((1, *later), waves, strict=True))
        phase = sum(space.operand(number) * way for way, number in ways)
        yield space.terms(phase), -sum(way for way, number in ways if space.function_of(number) is SIN)


def _is_polynomial(space: Space, number: int, degree: int) -> bool:
    """Is the operand of this atom a polynomial in the unknowns, of no higher degree?"""
    return all(len(m) <= degree and not any(map(space.function_of, m)) for m in space.operand(number).terms)


def split(space: Space, compounds: Monomial) -> tuple[Monomial, Monomial]:
    """The exponentials of quadratics, and the other atoms."""
    fits = {n for n in compounds if space.is_exponential(n) and _is_polynomial(space, n, 2)}
    return tuple(n for n in compounds if n in fits), tuple(n for n in compounds if n not in fits)


def bell(space: Space, exponentials: Monomial, unknowns: Monomial, is_flat: bool) -> Bell:
    """Of their product. Unless `is_flat`, the standard normal density of the unknowns is a factor too."""
    if (key := (Bell, exponentials, unknowns, is_flat)) not in space.kept:
        exponent: dict[Monomial, Number] = {} if is_flat else {(k, k): -HALF for k in unknowns}
        for number in exponentials:
            budget.spend(len(terms := space.operand(number).terms))
            for monomial, weight in terms.items():
                exponent[monomial] = exponent[monomial] + weight if monomial in exponent else weight
        space.kept[key] = Bell(exponent, unknowns)
    found: Bell = space.kept[key]
    return found


def _closed_form(space: Space, compounds: Monomial, unknowns: Monomial, is_flat: bool) -> _ClosedForm | None:
    """For the product of these atoms, if they are all of the kinds that have one."""
    if (key := (_ClosedForm, compounds, unknowns, is_flat)) not in space.kept:
        exponentials, others = split(space, compounds)
        is_closed = all(space.function_of(n) in (SIN, COS) and _is_polynomial(space, n, 1) for n in others)
        space.kept[key] = (
            _ClosedForm(space, bell(space, exponentials, unknowns, is_flat), others, is_flat) if is_closed else None
        )
    found: _ClosedForm | None = space.kept[key]
    return found


def closed_part(space: Space, x: Number, unknowns: Monomial, is_flat: bool) -> tuple[Number, Groups]:
    """The integral of the terms that have a closed form, and the other terms.

    A term that diverges is left among the others, which may cancel it.
    """
    total, left, divergent = 0, Groups(), 0
    for compounds, polynomial in space.grouped(x).items():
        try:
            form = _closed_form(space, compounds, unknowns, is_flat)
        except Diverges:
            form, divergent = None, divergent + 1
        if form:
            total += form(polynomial)
        else:
            left[compounds] = polynomial
    if divergent and divergent == len(left):
        raise Diverges(NO_INTEGRAL)
    return total, left
