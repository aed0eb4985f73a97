"""Enclosures of polynomials that have no unknown in them, by ball arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from flint import arb, ctx

from eqc.compiler.verify.prove.terms import functions, kinds
from eqc.compiler.verify.prove.terms.polynomial import Atom, Number, Poly

from .intervals import Interval

_BITS = 192
_FUNCTIONS: dict[kinds.Kind, Callable[..., arb]] = {
    kinds.PI: arb.pi, kinds.BASE: lambda x: x, kinds.EXP: arb.exp, kinds.LOG: arb.log, kinds.ABS: abs,
    kinds.MAXIMUM: arb.max, kinds.POW: lambda x, y: (y * x.log()).exp(), functions.SIN: arb.sin, functions.COS: arb.cos,
    functions.TANH: arb.tanh, functions.ARCTAN: arb.atan, functions.ERF: arb.erf, functions.LGAMMA: arb.lgamma,
}  # fmt: skip


def enclosure_of_constant(p: Poly) -> Interval:
    """The whole line, unless it is a constant with a value."""
    return _enclosure(p) if p.atoms and all(a.kind in _FUNCTIONS for a in p.atoms) else Interval()


@lru_cache(maxsize=1 << 10)
def _enclosure(p: Poly) -> Interval:
    with ctx.workprec(_BITS):
        ball = _ball(p)
        if not (ball.is_finite() and abs(ball) < 2**_BITS):
            return Interval()
        ends = (ball.lower() * 2**_BITS).floor(), (ball.upper() * 2**_BITS).ceil()
        lo, hi = (Fraction(int(end.unique_fmpz()), 2**_BITS) for end in ends)
    return Interval((lo, True), (hi, True))


def _ball(p: Poly) -> arb:
    total = arb(0)
    for monomial, c in p.terms.items():
        product = _exactly(c)
        for a, e in monomial:
            product *= _of_atom(a) ** int(e) if e.denominator == 1 else (_exactly(e) * _of_atom(a).log()).exp()
        total += product
    return total


def _of_atom(a: Atom) -> arb:
    args = [_ball(arg) for arg in a.args]
    return abs(args[0]).log() if a.kind == kinds.LOG and a.name else _FUNCTIONS[a.kind](*args)


def _exactly(value: Number) -> arb:
    return arb(value.numerator) / value.denominator
