"""A sum along a variable that is only in exponents in; its closed form out."""

from __future__ import annotations

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Number, Poly, multiply, term


def closed_form(total: Atom) -> Poly | None:
    variables, (body,) = b.opened(total)
    for k in variables:
        if not (found := b.limits(k, next(iter(body.terms)))):
            continue
        lo, hi, rest = found
        for direction in (1, -1):
            ratios = [_ratio(a, e * direction, k) for a, e in rest if k in a.free]
            if ratios and all(ratios) and all(e > 0 or a.kind == kinds.EXP for a, e in rest if k in a.free):
                ratio, (first, last) = multiply(filter(None, ratios)), (lo, hi)[::direction]
                start, beyond = (b.substitute(term(rest), {k: end}) for end in (first, last + direction))
                value = f.zero(ONE - ratio) * start * (hi - lo + 1)
                value += f.nonzero(ONE - ratio) and f.nonzero(ONE - ratio) * (start - beyond) * f.power(ONE - ratio, -1)
                return b.total((v for v in variables if v is not k), f.at_least(hi - lo) * value)
    return None


def _ratio(a: Atom, power: Number, k: Atom) -> Poly | None:
    """What one more of `k` multiplies a power of an atom by. It is never a division, since a base may be 0."""
    powers = a.args[-1].by_powers(k) if a.kind in (kinds.EXP, kinds.POW) else None
    if not powers or set(powers) - {0} != {1}:
        return None
    slope = powers[1] * power
    if a.kind == kinds.EXP:
        return f.exp(slope)
    is_natural = a.args[1].is_integer and slope.is_integer and (slope.number or 0) > 0 and k not in a.args[0].free
    return f.raised(a.args[0], slope) if is_natural else None
