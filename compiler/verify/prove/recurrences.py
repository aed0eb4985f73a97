"""A recurrence that is linear in its one previous element in; its closed form out."""

from __future__ import annotations

from eqc.compiler.verify.prove.terms.derivatives import subject
from eqc.compiler.verify.prove.terms.polynomial import ZERO, Atom, Poly, atom, conditions
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.matrices import Simplify

from .terms import binders as b
from .terms import constructors as f
from .terms import kinds
from .unfold import Unfolder

_MOST_NAMES = 8
"""In the cycle that one step goes round."""


def solved(a: Atom, unfolder: Unfolder, simplify: Simplify, context: Context) -> Poly | None:
    """An element or a derivative x_t = u_t x_{t-1} + v_t, as a sum over all earlier steps."""
    own, graph, t = subject(a), unfolder.graph, b.fresh()
    name = f.tensor_of(own)
    cycle, time = graph.cycle(name), graph.time(name)
    if time is None or not graph.is_recurrent(name) or not (time_order := graph.time_order(cycle)):
        return None
    axis, direction = graph.program.tensors[name].axes[time], time_order.direction
    scope = unfolder.translator.own_scope(name, own.args)
    first, last = (unfolder.translator.scalar(end, scope) for end in (axis.lo, axis.hi)[::direction])

    def at(when: Poly) -> Atom:
        moved = atom(own.kind, *own.args[:time], when, *own.args[time + 1 :], name=own.name)
        return moved if a is own else atom(kinds.DERIVATIVE, moved.poly, a.args[1])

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
