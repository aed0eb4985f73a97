"""A sum over a whole row of Pascal's triangle in; its closed form out."""

from __future__ import annotations

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.functions import LGAMMA
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, term


def closed_form(total: Atom) -> Poly | None:
    """Σ xᵏ yⁿ⁻ᵏ / (k! (n − k)!) is (x + y)ⁿ / n!, for k from 0 to n."""
    if sum(a.kind == kinds.EXP and e == -1 for a, e in total.args[0].factors) < 2:
        return None
    variables, (body,) = b.opened(total)
    for k in variables:
        if not (found := b.limits(k, next(iter(body.terms)))):
            continue
        lo, hi, factors = found
        rest, counts = term(factors), (k.poly - lo, hi - k.poly)
        for count in counts:
            rest *= f.exp(LGAMMA(count + 1))
        x, rest = _without_power(rest, counts[0], k)
        y, rest = _without_power(rest, counts[1], k)
        if k not in rest.free:
            value = f.at_least(hi - lo) * rest * f.raised(x + y, hi - lo) * f.exp(-LGAMMA(hi - lo + 1))
            return b.total((v for v in variables if v is not k), value)
    return None


def _without_power(product: Poly, exponent: Poly, k: Atom) -> tuple[Poly, Poly]:
    """The base, free of `k`, that a product has to this exponent; and its other factors."""
    for a, e in product.factors:
        if a.kind == kinds.POW and e == 1 and a.args[1] == exponent and k not in a.args[0].free:
            return a.args[0], product * term([(a, -1)])
    return ONE, product
