"""The instances that stand for a density with no formula. Their products and marginals have closed forms.

Each outcome is normal about an affine form of the earlier outcomes and the conditions. A skewed density mixes that
with a shifted copy, whose share varies with the conditions. So its mean is not affine, nor its variance constant.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flint import arb, fmpq

from eqc.compiler.verify.refute.arithmetic.budget import budget
from eqc.compiler.verify.refute.arithmetic.functions import EXP, SQRT
from eqc.compiler.verify.refute.arithmetic.numbers import HALF, RECIPROCAL, Number, divide, is_zero
from eqc.compiler.verify.refute.arithmetic.symbolic_numbers import FACTOR

from .inverse_index import Element
from .points import REALS, Range

SHARE = (0, 0, 0)
"""The coordinate that makes a density skewed, unless it is 0."""
_GATE, _VARIANCE, _MEAN, _SHIFT = range(1, 5)
_UNIT, _POSITIVE = Range(fmpq(0), fmpq(1)), Range(fmpq(0), open_ends=(True, False))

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


def drawn(
    coordinate: Callable[[Element, Range, fmpq | None], Number], outcomes: int, conditions: int, is_skewed: bool
) -> Density:
    """The weights are scaled down, so that a long chain stays moderate, and a skewed density has no deep trough."""
    scale = fmpq(1, 2 if outcomes + conditions < 16 else 8)

    def affine(part: int, position: int, count: int) -> Affine:
        return [coordinate((part, position, j), REALS, scale if j else None) for j in range(count + 1)]

    share = coordinate(SHARE, _UNIT, None) if is_skewed else 0
    parts = [
        Outcome(
            affine(_MEAN, position, conditions + position),
            coordinate((_VARIANCE, position, 0), _POSITIVE, None),
            0 if is_zero(share) else coordinate((_SHIFT, position, 0), REALS, scale),
        )
        for position in range(outcomes)
    ]
    if is_zero(share) or not conditions:
        return Density(parts, share, ())
    return Density(parts, share, [coordinate((_GATE, 0, j), REALS, scale * HALF) for j in range(conditions + 1)])
