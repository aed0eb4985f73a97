"""Bounds by the tangents log x ≤ x − 1 and 1 + x ≤ exp x."""

from __future__ import annotations

from fractions import Fraction

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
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
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, POSITIVE


def one_logarithm(p: Poly, context: Context) -> Poly:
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


def by_tangents(p: Poly, context: Context) -> Poly:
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
