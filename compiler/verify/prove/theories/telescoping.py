"""Products whose factor at one end stands by itself: in a case of its own, or in a sum of partial products.

With P(k) the product of g from k + 1 on, the sum of (g(k) − 1) P(k) telescopes. So a sum of P(k) times the leading term
of g(k) can be written with its other terms, and equal sums get one form.
"""

from __future__ import annotations

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.integration import varying
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, conditions, term, without

from .ac_matching import weight
from .context import Context
from .intervals import NONNEGATIVE


def without_odd_end(a: Atom, context: Context) -> Poly | None:
    """A product whose factor asks whether it is the first, or the last."""
    (k,), (body, lo, hi) = b.opened(a)
    for end, rest in ((lo, (lo + 1, hi)), (hi, (lo, hi - 1))):
        if f.zero(k.poly - end).single in body.atoms and context.signs(hi - lo) <= NONNEGATIVE:
            return b.substitute(body, {k: end}) * b.product(k, body, *rest)
    return None


def reduced(a: Atom, context: Context) -> Poly | None:
    if not any(x.kind == kinds.PROD for x, _ in a.args[0].factors):
        return None
    variables, (body,) = b.opened(a)
    ((monomial, c),) = body.terms.items()
    for k in variables:
        if found := b.limits(k, monomial):
            own, fixed = varying(found[2], [k])
            here = context.assuming(conditions(next(iter(fixed.terms))))
            for product in (x for x, e in own if x.kind == kinds.PROD and e == 1):
                if (value := _along(k, *found[:2], product, term(without(own, product)), here)) is not None:
                    return b.total((v for v in variables if v is not k), fixed * value * c)
    return None


def _along(k: Atom, lo: Poly, hi: Poly, product: Atom, factor: Poly, context: Context) -> Poly | None:
    (r,), (g, first, last) = b.opened(product)
    is_tail = k in first.free
    moving, still, direction = (first, last, 1) if is_tail else (last, first, -1)
    if k in (moving - k.poly).free | still.free | g.free or g.partial or any(map(conditions, g.terms)):
        return None
    nearest = moving - direction  # the step at which the product would have its next factor
    following = b.substitute(g, {r: nearest})
    lead = max((m for m in following.terms if k in term(m).free), key=weight, default=None)
    far = b.substitute(nearest, {k: hi if is_tail else lo})
    if lead is None or not context.signs((still - far) * direction) <= NONNEGATIVE:
        return None
    own, constant = varying(lead, [k])
    if term(own) != factor or 0 in context.signs(constant):
        return None
    leading = term(lead, following.terms[lead])
    longest, shortest = (b.substitute(product.poly, {k: end}) for end in ((lo - 1, hi) if is_tail else (hi + 1, lo)))
    others = b.sum_over(k, lo, hi, (ONE - following + leading) * product.poly)
    return (f.at_least(hi - lo) * (longest - shortest) + others) * f.power(constant * following.terms[lead], -1)
