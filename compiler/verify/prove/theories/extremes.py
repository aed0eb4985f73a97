"""Single terms in point of a maximum, which is one of them, and of a sum, which may be at least each."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, atom, conditions, is_guard, term

from .ac_matching import instances
from .context import Context, Fact
from .intervals import NONNEGATIVE
from .matrices import Simplify


def witnessed(p: Poly, defined: Collection[Atom], context: Context, simplify: Simplify) -> list[tuple[Poly, Context]]:
    """Cases that cover all, in which a position stands for one maximum. None if there is no such maximum."""
    for a in sorted((a for a in p.inner(kinds.MAX) if a.free <= p.free), key=lambda a: a.height):
        variables, (body, guard) = b.opened(a)
        if (
            (a.partial and a not in defined)
            or not is_guard(guard)
            or not _has_terms(variables, guard, context, simplify)
        ):
            continue
        best = {k: atom(kinds.SYMBOL, name=("k*", k.name)).poly for k in variables}
        value = b.substitute(body, best)
        here = context.knowing([Fact(value - body, NONNEGATIVE, variables, guard)])
        cases = b.substitute(guard, best).terms
        return [(b.substitute(p, {a: value}), here.assuming(conditions(case))) for case in cases]
    return []


def _has_terms(variables: b.Variables, guard: Poly, context: Context, simplify: Simplify) -> bool:
    """It tries the lower limits, and the positions that are spoken of. Or their number may be known not to be 0."""
    found = [b.limits(k, next(iter(guard.terms))) for k in variables]
    tries = [[limits[0] for limits in found if limits]] if all(found) else []
    tries += [[x.poly] * len(variables) for x in guard.inner(kinds.SYMBOL)]
    points = (dict(zip(variables, at, strict=True)) for at in tries if all(x.free.isdisjoint(variables) for x in at))
    if any(simplify(b.substitute(guard, point), context) == ONE for point in points):
        return True
    is_counted = all(found) and len(guard.terms) == 1 and not guard.partial
    return is_counted and 0 not in context.signs(simplify(b.total(variables, guard), context))


def with_one_term(p: Poly, defined: Collection[Atom], context: Context) -> Iterator[Poly]:
    """Lower bounds, since a sum of terms that are not negative is at least each of them."""
    for a in dict.fromkeys(a for a, _ in p.factors if a.kind == kinds.SUM and (a in defined or not a.partial)):
        powers = p.by_powers(a) or {}
        here, variables, (body,) = context.inside(a)
        guard = term((x, 1) for x in conditions(next(iter(body.terms))))
        each = term(factor for factor in body.factors if factor not in guard.factors)
        if set(powers) == {0, 1} and context.signs(powers[1]) | here.signs(each) <= NONNEGATIVE:
            points = (at for at in instances(variables, each, powers[0]) if context.holds(b.substitute(guard, at)))
            yield from (powers[0] + powers[1] * b.substitute(each, at) for at in points)
