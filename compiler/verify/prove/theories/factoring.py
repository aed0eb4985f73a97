"""Factors of polynomials, by FLINT. SymPy's algorithm draws at random, and an unlucky draw costs it many minutes."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpq_mpoly_ctx

from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, Number, Poly, add, conditions, term

_MOST_TERMS = 300


@lru_cache(maxsize=1 << 12)
def factorised(p: Poly) -> tuple[Number, list[tuple[Poly, Number]]]:
    """A number, and powers of atoms and of irreducible sums, whose product is `p`."""
    c, monomial, rest = f.content(p)
    found = [(a.args[0] if a.kind == kinds.BASE else a.poly, e) for a, e in monomial]
    atoms = list(dict.fromkeys(a for a, _ in rest.factors))
    linear = any(((a, 1),) in rest.terms and sum(a in dict(m) for m in rest.terms) == 1 for a in atoms)
    guarded = any(map(conditions, rest.terms)) and rest.partial
    if rest == ONE or linear or guarded or len(rest.terms) > _MOST_TERMS or any(e < 0 for _, e in rest.factors):
        return c, found if rest == ONE else [*found, (rest, 1)]
    units = [Fraction(1, math.lcm(*(e.denominator for x, e in rest.factors if x is a))) for a in atoms]
    terms = {
        tuple(int(dict(m).get(a, 0) / u) for a, u in zip(atoms, units, strict=True)): d for m, d in rest.terms.items()
    }
    if max(map(max, terms)) > 64:
        return c, [*found, (rest, 1)]
    exact = {powers: fmpq(d.numerator, d.denominator) for powers, d in terms.items()}
    scale, factors = fmpq_mpoly_ctx.get(("x", len(atoms))).from_dict(exact).factor()
    for factor, count in factors:
        parts = (
            term(((a, int(e) * u) for a, e, u in zip(atoms, powers, units, strict=True) if e), _fraction(d))
            for powers, d in factor.terms()
        )
        found.append((add(parts), count))
    return c * _fraction(scale), found


def _fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.numerator), int(value.denominator))
