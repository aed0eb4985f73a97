"""Integration by parts against a density: ∫ g ∂ᵢp = −∫ p ∂ᵢg, where p g and both these integrals converge."""

from __future__ import annotations

from eqc.compiler.verify.prove.terms import integration, kinds, tensors
from eqc.compiler.verify.prove.terms.derivatives import by_component
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, atom, term, without
from eqc.compiler.verify.prove.theories.context import Context

from .gaussian_integrals import Simplify, along_each


def without_slope(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """Only if no other factor is that density or a slope of one, so that the derivative never comes back."""
    for w, space, own, finish in along_each(a, context):
        slopes = [x for x in term(own).inner(kinds.CALL) if x.name and w in x.free]
        if len(slopes) != 1 or (slopes[0], 1) not in own or tensors.integers_of(space):
            continue
        rest, (out, slots, *arguments) = without(own, slopes[0]), slopes[0].args
        is_smooth = integration.is_regular(own, {w: space}) and all(integration.is_smooth(x, [w]) for x, _ in rest)
        if not is_smooth or any(x.kind == kinds.DENSITY and x.args[0] == out for x, _ in rest):
            continue
        for slot in (slot for slot, _ in slots.factors if len(slot.args) == len(tensors.sizes_of(space))):
            fewer = term((*next(iter(slots.terms)), (slot, -1)))
            lower = atom(kinds.DENSITY if fewer == ONE else kinds.CALL, out, fewer, *arguments, name=slopes[0].name)
            if simplify(by_component(lower.poly, w, slot.args), context) == slopes[0].poly:
                slope = by_component(term(rest), w, slot.args)
                return finish(integration.integral_over({w: space}, -lower.poly * slope))
    return None
