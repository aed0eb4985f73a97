"""The instances that stand for a density with no formula. Their products and marginals have closed forms.

Each outcome is normal about an affine form of the earlier outcomes and the conditions. A skewed density mixes that
with a shifted copy, whose share varies with the conditions. So its mean is not affine, nor its variance constant.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from flint import arb, fmpq

from eqc.compiler.verify.refute.arithmetic.budget import budget
from eqc.compiler.verify.refute.arithmetic.functions import EXP, LOG, SQRT
from eqc.compiler.verify.refute.arithmetic.numbers import HALF, RECIPROCAL, Number, divide, is_zero
from eqc.compiler.verify.refute.arithmetic.symbolic_numbers import FACTOR

from .inverse_index import Element
from .points import REALS, Range

SHARE = (0, 0, 0)
"""The coordinate that makes a density skewed, unless it is 0."""
_GATE, _VARIANCE, _MEAN, _SHIFT, _FAR, _NEAR = range(1, 7)
_UNIT, _POSITIVE = Range(fmpq(0), fmpq(1)), Range(fmpq(0), open_ends=(True, False))

Coordinate = Callable[[Element, Range, fmpq | None], Number]
Affine = Sequence[Number]
"""An offset, and then weights."""


def _at(form: Affine, values: Sequence[Number]) -> Number:
    return sum((x * weight for weight, x in zip(form[1:], values, strict=True)), form[0])


@dataclass(frozen=True)
class Outcome:
    mean: Affine
    """Of the conditions, and then the earlier outcomes."""
    variance: Number
    shift: Number
    """What the copy adds to the mean."""


@dataclass(frozen=True)
class Density:
    outcomes: Sequence[Outcome]
    share: Number
    gate: Affine
    """The copy has the weight share × exp(−gate²)."""

    @property
    def conditions(self) -> int:
        return len(self.outcomes[0].mean) - 1

    def __call__(self, arguments: Sequence[Number]) -> Number:
        """The outcomes come first."""
        values, conditions = arguments[: len(self.outcomes)], arguments[len(self.outcomes) :]
        budget.spend(20 + 3 * len(values) * len(arguments))
        exponent = tilt = 0
        for position, outcome in enumerate(self.outcomes):
            residual = values[position] - _at(outcome.mean, [*conditions, *values[:position]])
            precision = RECIPROCAL(outcome.variance)
            exponent += residual * (residual * (precision * -HALF))
            if not is_zero(outcome.shift):
                tilt += (residual - outcome.shift * HALF) * (outcome.shift * precision)
        normal = divide(EXP(exponent), SQRT(math.prod(2 * arb.pi() * outcome.variance for outcome in self.outcomes)))
        if is_zero(self.share):
            return normal
        gate = _at(self.gate, conditions) if self.gate else 0
        return normal * FACTOR(1 + EXP(-(gate * gate)) * self.share * (EXP(tilt) - 1))


@dataclass(frozen=True)
class Choice:
    """A distribution over finitely many classes. It moves from `far` to `near` with the weight exp(−gate²)."""

    far: Mapping[Element, Number]
    near: Mapping[Element, Number]
    gate: Affine
    _weights: dict[tuple[int, ...], tuple[Number, Sequence[Number]]] = field(default_factory=dict)
    """By the identities of the conditions, which it keeps alive. All classes need one atom, so that they sum to 1."""

    def logit(self, chosen: Element, conditions: Sequence[Number]) -> Number:
        budget.spend(20 + len(conditions))
        if (key := tuple(map(id, conditions))) not in self._weights:
            gate = _at(self.gate, conditions)
            self._weights[key] = EXP(-(gate * gate)), conditions
        return LOG(FACTOR(self.far[chosen] + self._weights[key][0] * (self.near[chosen] - self.far[chosen])))


def drawn_choice(coordinate: Coordinate, classes: Sequence[Element], conditions: int) -> Choice:
    def probabilities(part: int) -> dict[Element, Number]:
        weights = [coordinate((part, position, 0), _POSITIVE, None) for position in range(len(classes))]
        share = RECIPROCAL(sum(weights))
        return {chosen: weight * share for chosen, weight in zip(classes, weights, strict=True)}

    return Choice(probabilities(_FAR), probabilities(_NEAR), _gate(coordinate, conditions))


def _gate(coordinate: Coordinate, conditions: int) -> Affine:
    return [coordinate((_GATE, 0, j), REALS, _scale(conditions) * HALF) for j in range(conditions + 1)]


def _scale(count: int) -> fmpq:
    """Of weights, so that a long chain stays moderate."""
    return fmpq(1, 2 if count < 16 else 8)


def drawn(coordinate: Coordinate, outcomes: int, conditions: int, is_skewed: bool) -> Density:
    scale = _scale(outcomes + conditions)

    def affine(part: int, position: int, count: int) -> Affine:
        return [coordinate((part, position, j), REALS, scale if j else None) for j in range(count + 1)]

    share = coordinate(SHARE, _UNIT, None) if is_skewed else 0
    parts = [
        Outcome(
            affine(_MEAN, position, conditions + position),
            coordinate((_VARIANCE, position, 0), _POSITIVE, None),
            0 if is_zero(share) else coordinate((_SHIFT, position, 0), REALS, None),
        )
        for position in range(outcomes)
    ]
    return Density(parts, share, () if is_zero(share) or not conditions else _gate(coordinate, conditions))
