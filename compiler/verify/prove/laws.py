"""A link that says how its sides are distributed in; ways to prove it out, each a list of terms that must be 0."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from eqc.compiler.ir.theory import LawKind, Relation
from eqc.compiler.verify.prove.terms.derivatives import subject
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Monomial, NoProof, Poly, atom, multiply
from eqc.compiler.verify.prove.theories.context import Context

from .premises import Proposition
from .search import Search
from .terms import binders as b
from .terms import constructors as f
from .terms import kinds
from .unfold import Unfolder

RELATIONS = (Relation.NORMAL, Relation.SAME_LAW)
_MOST_SOURCES = 4


def ways(
    proposition: Proposition, relation: Relation, search: Search, context: Context
) -> Iterator[Callable[[], bool]]:
    unfolder, sides = search.unfolder, (proposition.left, proposition.right)
    if any(_is_random(a, unfolder) for p in (proposition.guard, *context.statements()) for a in p.atoms):
        return  # what is known of one draw does not hold of the others that make up a law

    def holds(reason: str, goals: Callable[[], Iterator[Poly]]) -> bool:
        search.tactics.note(reason)
        return all(search.closes(goal, context) for goal in goals())

    def mean(p: Poly) -> Poly:
        return unfolder.averaged(p, list(unfolder.graph.laws), solve=search.solver(context))

    if all(is_affine(side, unfolder, set()) for side in sides):
        if relation == Relation.NORMAL:
            yield partial(holds, "an affine function of normal draws is normal", partial(iter, ()))
        else:
            yield partial(holds, "compare the means and the covariances", partial(_moments, proposition, mean))
    elif relation == Relation.SAME_LAW:
        for gap in _renamings(*sides, unfolder):
            yield partial(holds, "put draws with the same law in each other's place", partial(iter, [gap]))
        if not proposition.positions:
            yield partial(holds, "compare the probabilities of each value", partial(_masses, sides, unfolder, mean))


def _is_random(a: Atom, unfolder: Unfolder) -> bool:
    name = f.tensor_of(subject(a)) if a.kind in (kinds.ELEMENT, kinds.DERIVATIVE) else ""
    return bool(name) and any(unfolder.graph.follows(name, source) for source in unfolder.graph.laws)


def is_affine(p: Poly, unfolder: Unfolder, assumed: set[str]) -> bool:
    """Is it an affine function of normal sources? A name of a recurrence is, if its step keeps that so."""
    graph = unfolder.graph

    def is_short(a: Atom) -> bool:
        is_ready = unfolder.can_unfold(a) and _is_random(a, unfolder)
        return is_ready and not graph.is_recurrent(f.tensor_of(subject(a)))

    def has_draws(a: Atom) -> bool:
        return any(_is_random(x, unfolder) and not getattr(x.name, "copy", 0) for x in a.atoms)

    def is_normal(a: Atom) -> bool:
        name = f.tensor_of(a)
        if a.kind == kinds.SUM:
            return all(map(is_linear, a.args[0].terms))
        if a.kind != kinds.ELEMENT or any(has_draws(x) for subscript in a.args for x, _ in subscript.factors):
            return False
        if name in graph.laws or name in assumed:
            return name in assumed or graph.laws[name].kind == LawKind.NORMAL
        anywhere = atom(kinds.ELEMENT, *(b.fresh().poly for _ in a.args), name=a.name)
        return is_affine(unfolder.forward(anywhere), unfolder, assumed | {name})

    def is_linear(monomial: Monomial) -> bool:
        random = [(a, e) for a, e in monomial if has_draws(a)]
        return not random or (len(random) == 1 and random[0][1] == 1 and is_normal(random[0][0]))

    with suppress(NoProof):
        while any(map(is_short, p.atoms)):
            p = b.rewrite(p, is_short, unfolder.forward)
        return all(map(is_linear, p.terms))
    return False


def _moments(proposition: Proposition, mean: Callable[[Poly], Poly]) -> Iterator[Poly]:
    left, right = proposition.left, proposition.right
    others = {x: atom(kinds.SYMBOL, name=("j′", k)).poly for k, x in enumerate(proposition.positions)}
    inside = multiply(f.within(ONE, x, n) for x, n in zip(others.values(), proposition.sizes, strict=True))
    yield mean(left - right)
    yield inside * mean(left * b.substitute(left, others) - right * b.substitute(right, others))


def _masses(sides: tuple[Poly, Poly], unfolder: Unfolder, mean: Callable[[Poly], Poly]) -> Iterator[Poly]:
    left, right = (unfolder.exposed(side, set(unfolder.graph.laws), set()) for side in sides)
    if not (left.is_integer and right.is_integer):
        raise NoProof
    value = atom(kinds.SYMBOL, name=("k′",)).poly
    yield mean(f.zero(left - value) - f.zero(right - value))


def _renamings(left: Poly, right: Poly, unfolder: Unfolder) -> Iterator[Poly]:
    """The difference of the sides, with the right one over the left one's sources, or over their mirror images."""
    graph = unfolder.graph

    def sources(p: Poly) -> list[str]:
        return sorted({f.tensor_of(a) for a in p.atoms} & set(graph.laws))

    def law(name: str) -> object:
        axes = [(axis.lo, axis.hi) for axis in graph.program.tensors[name].axes]
        return name if graph.laws[name].kind == LawKind.DISCRETE else (graph.laws[name].kind, axes)

    def renamed(names: dict[str, str], is_mirrored: bool, a: Atom) -> Poly:
        name = names[f.tensor_of(a)]
        draw = f.element(unfolder.translator.label(name), *a.args)
        return draw if not is_mirrored else -draw if graph.laws[name].kind == LawKind.NORMAL else ONE - draw

    yield left - right
    try:
        left, right = (unfolder.exposed(side, set(graph.laws), set()) for side in (left, right))
    except NoProof:
        return
    mine, theirs = sources(left), sources(right)
    is_plain = all(graph.laws[name].kind != LawKind.DISCRETE for name in (*mine, *theirs))
    if not is_plain or len(mine) > _MOST_SOURCES or (left + right * f.PI).inner(kinds.AVERAGE):
        return
    for order, is_mirrored in itertools.product(itertools.permutations(mine, len(theirs)), (False, True)):
        if list(map(law, order)) == list(map(law, theirs)):
            rule = partial(renamed, dict(zip(theirs, order, strict=True)), is_mirrored)
            yield left - b.rewrite(right, lambda a: a.kind == kinds.ELEMENT and f.tensor_of(a) in theirs, rule)
