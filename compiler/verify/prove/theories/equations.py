"""An equation that is assumed in; the rules that put it to use out."""

from __future__ import annotations

from collections.abc import Iterator

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Poly, conditions, multiply, term

from .ac_matching import Rule, oriented, weight
from .context import Context
from .factoring import factorised

_REASON = "use the assumption"
_UNKNOWNS = (kinds.ELEMENT, kinds.SUM, kinds.DET, kinds.DERIVATIVE)
_FEW_TERMS = 12


def rules(gap: Poly, variables: b.Variables, guard: Poly, context: Context) -> list[Rule]:
    """`gap` is 0 wherever `guard` holds. What is known not to be 0 there is divided out of the side that is matched."""
    here = context.given(guard)
    if not variables and guard == ONE and (solved := list(_solved(gap, here))):
        return solved
    lead = max(gap.terms, key=weight)
    principal = max((a for a, _ in lead), key=lambda a: (not a.free.isdisjoint(variables), len(a.atoms)), default=None)
    scalars = [(a, -e) for a, e in lead if a is not principal and not a.free and _is_unit(a, here)]
    scaled = gap * term(scalars)
    if not any(a.kind == kinds.BASE for a, _ in scalars) and (pattern := term((*lead, *scalars))).factors:
        return [oriented(scaled, variables, guard, _REASON, next(iter(pattern.terms)))]
    return [oriented(gap, variables, guard, _REASON)]


def _is_unit(a: Atom, context: Context) -> bool:
    return a.kind not in kinds.INDICATORS and 0 not in context.signs(a.args[0] if a.kind == kinds.BASE else a.poly)


def _solved(gap: Poly, context: Context) -> Iterator[Rule]:
    """For the largest unknown of which it has one power, with a coefficient that is not 0."""
    if any(map(conditions, gap.terms)):
        return
    unknowns = {a for a, e in gap.factors if a.kind in _UNKNOWNS and e > 0}
    for a in sorted(unknowns, key=lambda a: (len(a.atoms), a.key), reverse=True):
        parts = gap.by_powers(a) or {}
        if len(powers := set(parts) - {0}) == 1 and 0 not in context.signs(parts[power := powers.pop()]):
            value = -parts.get(0, ZERO) * f.power(parts[power], -1)
            yield Rule(((a, power),), value, reason=_REASON)
            if value:
                yield Rule(((a, -power),), f.power(value, -1), reason=_REASON)
            return


def without_units(gap: Poly, context: Context) -> Poly:
    """An equation between numbers, without the factors that are known not to be 0."""
    if gap.height or len(gap.terms) > _FEW_TERMS or gap.partial or any(map(conditions, gap.terms)):
        return gap
    factors = factorised(gap)[1]
    kept = [factor for factor, _ in factors if 0 in context.signs(factor)]
    return multiply(kept) if kept and (len(kept) < len(factors) or any(e > 1 for _, e in factors)) else gap
