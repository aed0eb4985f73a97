"""Proofs of an equality by induction, on an index of the claim or on a size."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from eqc.compiler.ir.kinds import Role
from eqc.compiler.verify.prove.terms.derivatives import locations_of
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, atom
from eqc.compiler.verify.prove.theories.ac_matching import oriented
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.equations import rules
from eqc.compiler.verify.prove.theories.simplify import is_defined

from .premises import Proposition
from .search import Search
from .tactics import cases, definedness
from .terms import binders as b
from .terms import constructors as f
from .terms import kinds


@dataclass(frozen=True)
class _Induction:
    """`gap` is 0 wherever `guard` holds. `t` starts at `first`, and `others` are the remaining indices."""

    gap: Poly
    guard: Poly
    t: Atom
    first: Poly
    step: int
    others: tuple[Atom, ...]


def inductions(proposition: Proposition, premises: Context, search: Search) -> Iterator[Callable[[], bool]]:
    gap, guard = proposition.left - proposition.right, proposition.guard * proposition.inside
    indices = (*proposition.loops, *proposition.positions)
    if len(guard.terms) != 1:
        return
    for t in (t for t in proposition.loops if t in gap.atoms):
        k, others = b.fresh(), tuple(x for x in indices if x is not t)
        found = b.limits(k, next(iter(b.substitute(guard, {t: k.poly}).terms)))
        for first, step in zip(found[:2] if found and k not in Poly({found[2]: 1}).free else (), (1, -1), strict=False):
            yield partial(_holds, _Induction(gap, guard, t, first, step, others), premises, search)
    fixed = guard.atoms.union(*(size.atoms for a in gap.inner(kinds.ARRAY) for size in a.args[1:]))
    for size in (size for size in gap.inner(kinds.SIZE) if size not in fixed):
        yield partial(_holds, _up_to(size, gap, guard, indices), premises, search)


def on_lengths(proposition: Proposition, premises: Context, search: Search) -> Iterator[Callable[[], bool]]:
    """For a product of matrices, which is a recurrence without a name: on the size at which it is read."""
    gap, guard, graph = (
        proposition.left - proposition.right,
        proposition.guard * proposition.inside,
        search.unfolder.graph,
    )
    ends = set[Atom]()
    for a in gap.inner(kinds.ELEMENT):
        name = f.tensor_of(a)
        if graph.program.tensors[name].role == Role.TEMPORARY and graph.is_recurrent(name):
            ends.update(a.args[graph.time(name) or 0].inner(kinds.SIZE))
    for size in sorted(ends - proposition.inside.atoms, key=lambda size: size.key) if len(guard.terms) == 1 else ():
        plan = _up_to(size, gap, guard, (*proposition.loops, *proposition.positions))
        yield partial(_holds, plan, premises, replace(search, backward=False))


def _up_to(size: Atom, gap: Poly, guard: Poly, indices: tuple[Atom, ...]) -> _Induction:
    """The same, at every size up to this one."""
    t = atom(kinds.SYMBOL, name=("n′",))
    general, limits = (b.substitute(p, {size: t.poly}) for p in (gap, guard))
    return _Induction(general, limits * f.within(ONE, t.poly, size.poly), t, ONE, 1, indices)


def _holds(plan: _Induction, premises: Context, search: Search) -> bool:
    t, tactics = plan.t, search.tactics
    search, context = replace(search, times=search.times | {t}), premises.given(plan.guard)
    plan = replace(plan, gap=search.unfolder.without_abbreviations(plan.gap))
    tactics.note(f"by induction on {tactics.speller.atom(t)}, from {tactics.speller.poly(plan.first)}")
    later = context.given(f.above((t.poly - plan.first) * plan.step))
    return search.closes(plan.gap, context.given(f.zero(t.poly - plan.first))) and _carries_on(plan, later, search)


def _carries_on(plan: _Induction, later: Context, search: Search) -> bool:
    """Does it hold at t, if it does one step before?"""
    t, gap, general = plan.t, plan.gap, {x: b.fresh() for x in plan.others}
    before = b.substitute(plan.guard, {t: t.poly - plan.step})
    if test := next((a for a, _ in before.factors if later.decide(a) is None), None):
        edge = f.zero(test.args[0] + 1).single if test.kind == kinds.GE else None
        test = edge if edge and later.holds(f.at_least(test.args[0] + 1)) else test
        return all(_carries_on(plan, search.tactics.case(case, later), search) for case in cases(test, later))
    if not later.holds(before):
        return search.closes(gap, later)
    earlier = {x: v.poly for x, v in general.items()} | {t: t.poly - plan.step}
    guard = b.substitute(plan.guard, earlier)
    hypothesis = search.tactics.levels[0](b.substitute(gap, earlier), later.given(guard))
    if not is_defined(hypothesis, later.given(guard).knowing(definedness(gap))):
        return False  # where a side is undefined, the claim says nothing
    if test := next((a for a, _ in hypothesis.factors if a.kind == kinds.EQ and search.is_about_time(a)), None):
        return all(_carries_on(plan, search.tactics.case(case, later), search) for case in cases(test, later))
    leads = [m for m in hypothesis.terms if (a := Poly({m: 1}).single) and _is_recurrent(a, search)]
    if not leads:
        variables, guard = tuple(general.values()), search.tactics.levels[0](guard, later)
        if len(guard.terms) == 1 and any(_is_recurrent(a, search) and t in a.atoms for a in hypothesis.atoms):
            with_hypothesis = later.with_rules(rules(hypothesis, variables, guard, later))
            if search.closes(gap, with_hypothesis):
                return True
        return search.closes(gap - b.substitute(gap, {t: t.poly - plan.step}), later)
    derived = [m for m in leads if m[0][0].kind == kinds.DERIVATIVE]
    lead = max(derived or leads, key=lambda monomial: search.rank(monomial[0][0]))
    rule = oriented(hypothesis, tuple(general.values()), guard, "use the hypothesis", lead)
    return search.closes(gap, later.with_rules([rule]))


def _is_recurrent(a: Atom, search: Search) -> bool:
    if a.kind not in (kinds.ELEMENT, kinds.DERIVATIVE):
        return False
    locations = [a] if a.kind == kinds.ELEMENT else [locations_of(a)[0], *locations_of(a)[1]]
    return any(search.unfolder.graph.is_recurrent(f.tensor_of(location)) for location in locations)
