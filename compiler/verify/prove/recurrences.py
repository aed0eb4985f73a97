"""Closed forms: of a recurrence that is linear in its one previous element, and of a geometric sum."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eqc.compiler.verify.prove.terms.derivatives import subject
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Number, Poly, atom, conditions, multiply, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.matrices import Simplify

from .terms import binders as b
from .terms import constructors as f

if TYPE_CHECKING:
    from .unfold import Unfolder

_MOST_NAMES = 8
"""In the cycle that one step goes round."""


def solved(a: Atom, unfolder: Unfolder, simplify: Simplify, context: Context) -> Poly | None:
    """An element or a derivative x_t = u_t x_{t-1} + v_t, as a sum over all earlier steps."""
    own, graph, t = subject(a), unfolder.graph, b.fresh()
    name = f.tensor_of(own)
    cycle, time = graph.cycle(name), graph.time(name)
    if time is None or not graph.is_recurrent(name) or not (clock := graph.clock(cycle)):
        return None
    axis, direction = graph.program.tensors[name].axes[time], clock.direction
    scope = unfolder.translator.own_scope(name, own.args)
    first, last = (unfolder.translator.scalar(end, scope) for end in (axis.lo, axis.hi)[::direction])

    def at(when: Poly) -> Atom:
        moved = atom(own.kind, *own.args[:time], when, *own.args[time + 1 :], name=own.name)
        return moved if a is own else atom("derivative", moved.poly, a.args[1])

    def on_cycle(x: Atom) -> bool:
        return x.kind == a.kind and f.tensor_of(subject(x)) in cycle

    def between(x: Atom) -> bool:
        return on_cycle(x) and f.tensor_of(subject(x)) != name

    here = context.given(f.above((t.poly - first) * direction) * f.at_least((last - t.poly) * direction))
    step = simplify(unfolder.step(at(t.poly)), here)
    for _ in range(_MOST_NAMES):
        step = simplify(b.rewrite(step, between, unfolder.step), here)
    parts = step.by_powers(at(t.poly - direction)) or {}
    if set(parts) - {0} != {1} or any(on_cycle(x) for part in parts.values() for x in part.atoms):
        return None
    if any(map(conditions, parts[1].terms)):  # an earlier step that is cut off need not have a value
        return None
    s, now = b.fresh(), own.args[time]

    def gain(since: Poly) -> Poly:
        return b.product(t, parts[1], *(since + direction, now)[::direction])

    added = b.substitute(parts.get(0, ZERO), {t: s.poly}) * gain(s.poly)
    lo, hi = (first + direction, now)[::direction]
    return at(first).poly * gain(first) + b.sum_over(s, lo, hi, added)


def geometric(whole: Atom) -> Poly | None:
    """A sum, done along a variable that is only in exponents."""
    variables, (body,) = b.opened(whole)
    for k in variables:
        if not (found := b.limits(k, next(iter(body.terms)))):
            continue
        lo, hi, rest = found
        for direction in (1, -1):
            ratios = [_ratio(a, e * direction, k) for a, e in rest if k in a.free]
            if ratios and all(ratios) and all(e > 0 or a.kind == "exp" for a, e in rest if k in a.free):
                ratio, (first, last) = multiply(filter(None, ratios)), (lo, hi)[::direction]
                start, beyond = (b.substitute(term(rest), {k: end}) for end in (first, last + direction))
                value = f.zero(ONE - ratio) * start * (hi - lo + 1)
                value += f.nonzero(ONE - ratio) and f.nonzero(ONE - ratio) * (start - beyond) * f.power(ONE - ratio, -1)
                return b.total((v for v in variables if v is not k), f.at_least(hi - lo) * value)
    return None


def _ratio(a: Atom, power: Number, k: Atom) -> Poly | None:
    """What one more of `k` multiplies a power of an atom by. It is never a division, since a base may be 0."""
    powers = a.args[-1].by_powers(k) if a.kind in ("exp", "pow") else None
    if not powers or set(powers) - {0} != {1}:
        return None
    slope = powers[1] * power
    if a.kind == "exp":
        return f.exp(slope)
    whole = a.args[1].whole and slope.whole and (slope.number or 0) > 0 and k not in a.args[0].free
    return f.raised(a.args[0], slope) if whole else None
