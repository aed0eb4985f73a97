"""One link of a claim in; the steps of its proof out. Names are unfolded one by one, latest first, until it closes."""

from __future__ import annotations

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..claims import Claim, Link, Theory
from ..scalars import Read
from . import binders as b
from . import functions as f
from .context import Context
from .dependence import Dependence
from .derivatives import places_of
from .forms import definiteness
from .inequalities import has_sign
from .intervals import NONNEGATIVE, POSITIVE
from .networks import oriented
from .premises import SIGNS, Statement, assumed, declared
from .show import Speller
from .simplify import Simplifier, is_defined
from .tactics import Tactics, definedness
from .terms import Atom, Poly, Stuck, atom
from .translate import Translator
from .unfold import Moment, Unfolder, subject

Closer = Callable[[Poly, Context], bool]
_MOST_STEPS, _MOST_TURNS = 400, 3
"""How many names are unfolded in all, and how often one of a recurrence is at a time that is not a number."""
_LONGEST_SHOWN = 100


def prove(theory: Theory, claim: Claim, link: Link, seconds: float) -> tuple[str, ...] | None:
    """None says nothing about the claim."""
    with suppress(Stuck, TimeoutError, RecursionError):
        proof = _Proof(theory, claim, link, time.monotonic() + seconds)
        if proof.succeeds():
            return (*filter(None, proof.tactics.reasons), proof.conclusion)
    return None


class _Proof:
    def __init__(self, theory: Theory, claim: Claim, link: Link, deadline: float) -> None:
        links = [(claim, link), *((a, x) for a in theory.assumptions for x in a.links)]
        exprs = [
            e
            for c, x in links
            for e in (x.left.body, x.right.body, c.guard, *x.varied, *(end for a in c.loops for end in (a.lo, a.hi)))
        ]
        self.graph = Dependence(theory, exprs)
        translator, numbers = Translator(theory, self.graph), itertools.count()
        nearby = Context(declared(translator, deadline, open_only=True))
        self.unfolder = Unfolder(
            translator,
            lambda p: b.rewrite(p, lambda a: a.kind == "integral", lambda a: Simplifier(1, {})(a.poly, nearby)),
        )
        self.speller = Speller(theory.shown)
        self.tactics, self.link = Tactics(self.speller), link
        self.statement = Statement(
            claim, link, translator, lambda index: atom("symbol", name=(index.name, -1, next(numbers)))
        )
        self.premises = assumed(theory.assumptions, self.unfolder, declared(translator, deadline))
        self.conclusion = (
            "the two sides have one normal form" if link.relation in "=∝+" else f"so {link.relation} holds"
        )

    def succeeds(self) -> bool:
        statement, relation = self.statement, self.link.relation
        for case in statement.guard.terms:
            outer = self.premises.given(Poly({case: 1}))
            if any(self.tactics.levels[0](gap, outer) for gap in statement.mismatches):
                return False
            context = outer.given(statement.inside)
            for side in (statement.left, statement.right):
                context = context.knowing(definedness(side))
            if self.tactics.levels[0](Poly({case: 1}), self.premises) and not self._holds(relation, outer, context):
                return False
        return True

    def _holds(self, relation: str, outer: Context, context: Context) -> bool:
        gap = self.statement.left - self.statement.right
        if relation in "∝+":
            return self._settles(self._against_a_copy(context), context, self.tactics.vanishes)
        if relation in "≻⪰":
            return self._settles(gap, context, partial(self._is_definite, outer, relation))
        if relation == "=":
            return self._closes(gap, context, self.tactics.vanishes) or any(self._inductions(gap, outer))
        signs = POSITIVE if relation == "≠" else SIGNS[relation]
        closer = partial(has_sign, self.tactics, signs)
        return self._closes(gap, context, closer) or (relation == "≠" and self._closes(-gap, context, closer))

    def _is_definite(self, outer: Context, relation: str, gap: Poly, context: Context) -> bool:
        variables = [b.fresh() for _ in self.statement.positions]
        body = b.substitute(gap, {x: v.poly for x, v in zip(self.statement.positions, variables, strict=True)})
        if len(variables) != 2 or self.statement.sizes[0] != self.statement.sizes[1]:
            return False
        return definiteness(b.array(variables, body, self.statement.sizes), outer) <= (
            POSITIVE if relation == "≻" else NONNEGATIVE
        )

    def _against_a_copy(self, context: Context) -> Poly:
        """What is 0 if the ratio, or the difference, is the same at another value of what varies."""
        names = {x.name for x in self.link.varied if isinstance(x, Read)}
        if len(names) < len(self.link.varied) or any(self.graph.program.definitions[name] for name in names):
            return self._at_another_index(context, names)
        left, right = (
            self.unfolder.exposed(side, names, set()) for side in (self.statement.left, self.statement.right)
        )
        copy = partial(
            b.rewrite,
            concerns=lambda a: a.kind == "element" and f.tensor_of(a) in names,
            rule=lambda a: f.copy_of(a, 1),
        )
        if (left - right).inner("average") or (left * right).inner("average"):
            raise Stuck
        self.tactics.note("compare the sides at two values of " + ", ".join(map(self.speller.name, sorted(names))))
        return self._compared(left, right, copy)

    def _compared(self, left: Poly, right: Poly, copy: Callable[[Poly], Poly]) -> Poly:
        return (
            left * copy(right) - copy(left) * right if self.link.relation == "∝" else left - right - copy(left - right)
        )

    def _at_another_index(self, context: Context, names: set[str]) -> Poly:
        if names:
            raise Stuck
        others = {
            self.statement.scope[x].factors[0][0]: atom("symbol", name=(f"{x.name}′",)).poly for x in self.link.varied
        }
        copy = partial(b.substitute, values=others)
        return copy(self.statement.guard) * self._compared(self.statement.left, self.statement.right, copy)

    def _closes(self, goal: Poly, context: Context, closer: Closer) -> bool:
        modes = (True, False) if goal.inner("derivative") else (False,)
        return any(self.tactics.attempt(partial(self._by_chain_rule, goal, context, closer, mode)) for mode in modes)

    def _by_chain_rule(self, goal: Poly, context: Context, closer: Closer, backward: bool) -> bool:
        """Unfold derivatives, and try to close the goal whenever those that are left could cancel."""
        turns, unfolder = Counter[str](), self.unfolder
        with suppress(Stuck):
            for _ in range(_MOST_STEPS):
                goal = self.tactics.levels[0](goal, context)
                kinds = {self._kind(a): a for a in goal.inner("derivative")}
                shared = all(self._is_shared(goal, partial(self._is_of, kind)) for kind in kinds)
                if shared and self._settles(goal, context, closer):
                    return True
                reversible = [a for a in kinds.values() if backward and unfolder.can_reverse(a)]
                others = [a for a in kinds.values() if a not in reversible]
                options = sorted(others, key=self._kind, reverse=True) + sorted(
                    reversible, key=lambda a: self._kind(a)[::-1]
                )
                moving = {a: places_of(a)[1][0] if a in reversible else subject(a) for a in options}
                if (chosen := self._next(moving, turns)) is None:
                    return not shared and self._settles(goal, context, closer)
                name = self.speller.name(f.tensor_of(moving[chosen]))
                if chosen in reversible:
                    self.tactics.note(f"apply the chain rule through what reads {name}")
                else:
                    self.tactics.note(f"differentiate the definition of {name}")
                step, kind = unfolder.backward if chosen in reversible else unfolder.forward, self._kind(chosen)
                goal = b.rewrite(goal, partial(self._is_of, kind), step)
        return False

    def _kind(self, a: Atom) -> tuple[Moment, ...]:
        """Atoms of one kind differ only in subscripts other than time, and are unfolded together."""
        if a.kind != "derivative":
            return (self.unfolder.moment(a),) if self.unfolder.can_unfold(a) else ()
        of, by = places_of(a)
        return tuple(map(self.unfolder.moment, (of, *sorted(by, key=self.unfolder.moment))))

    def _is_of(self, kind: tuple[Moment, ...], a: Atom) -> bool:
        return self._kind(a) == kind

    def _next(self, moving: dict[Atom, Atom], turns: Counter[str]) -> Atom | None:
        for a, place in moving.items():
            if not self.unfolder.is_dated(place):
                turns[f.tensor_of(place)] += 1
            if self.unfolder.is_dated(place) or turns[f.tensor_of(place)] <= _MOST_TURNS:
                return a
        return None

    @staticmethod
    def _is_shared(goal: Poly, concerns: Callable[[Atom], bool]) -> bool:
        """What is in one term alone has nothing to cancel against."""
        return sum(any(concerns(x) for a, _ in monomial for x in a.atoms) for monomial in goal.terms) != 1

    def _settles(self, goal: Poly, context: Context, closer: Closer) -> bool:
        return self.tactics.attempt(lambda: self._by_definitions(goal, context, closer))

    def _by_definitions(self, goal: Poly, context: Context, closer: Closer) -> bool:
        turns = Counter[str]()
        with suppress(Stuck):
            for _ in range(_MOST_STEPS):
                context = context.knowing(definedness(goal))
                goal = self.tactics.levels[0](goal, context)
                if not goal:
                    return closer(goal, context)
                names = sorted(filter(self.unfolder.can_unfold, goal.inner("element")), key=self._kind, reverse=True)
                chosen = self._next({a: a for a in {self._kind(a): a for a in names}.values()}, turns)
                kind = self._kind(chosen) if chosen else ()
                if (
                    chosen is None
                    or self.link.relation not in "=∝+"
                    or self._is_shared(goal, partial(self._is_of, kind))
                ) and self._tries(goal, context, closer):
                    return True
                if chosen is None:
                    break
                self.tactics.note(
                    f"put in the definition of {self.speller.name(f.tensor_of(chosen))}"
                    if f.tensor_of(chosen) not in self.graph.means
                    else "take the mean, by the moments of the draws"
                )
                goal = b.rewrite(goal, partial(self._is_of, kind), self.unfolder.forward)
        return False

    def _tries(self, goal: Poly, context: Context, closer: Closer) -> bool:
        def works() -> bool:
            if len(goal.atoms) < _LONGEST_SHOWN and len(text := self.speller.poly(goal)) < _LONGEST_SHOWN:
                self.tactics.note(f"the sides differ by {text}")
            with suppress(Stuck):
                return closer(goal, context)
            return False

        return self.tactics.attempt(works)

    def _inductions(self, gap: Poly, outer: Context) -> Iterator[bool]:
        """Along a loop of the claim that is the time of a recurrence, from either end."""
        statement = self.statement
        for t in statement.loops if len(statement.guard.terms) == 1 else ():
            for first, step in zip(_limits(t, statement.guard) or (), (1, -1), strict=False):
                yield self.tactics.attempt(partial(self._by_induction, gap, outer, t, first, step))

    def _by_induction(self, gap: Poly, outer: Context, t: Atom, first: Poly, step: int) -> bool:
        statement, simplify = self.statement, self.tactics.levels[0]
        general = {x: b.fresh() for x in (*statement.loops, *statement.positions) if x is not t}
        earlier = {x: v.poly for x, v in general.items()} | {t: t.poly - step}
        later, guard = (
            outer.given(statement.inside).given(f.above((t.poly - first) * step)),
            b.substitute(statement.guard * statement.inside, earlier),
        )
        hypothesis = simplify(b.substitute(gap, earlier), later.given(guard))
        leads = [
            m
            for m in hypothesis.terms
            if len(m) == 1
            and m[0][1] == 1
            and self.unfolder.can_unfold(m[0][0])
            and self.graph.is_recurrent(
                f.tensor_of(subject(m[0][0]) if m[0][0].kind == "element" else places_of(m[0][0])[1][0])
            )
        ]
        if not leads or not is_defined(hypothesis, later.given(guard).knowing(definedness(gap))):
            return False
        variables = tuple(v for v in general.values() if v in hypothesis.free or v in guard.free)
        rule = oriented(
            hypothesis, variables, guard, "use the hypothesis", max(leads, key=lambda m: self._kind(m[0][0]))
        )
        stepped = replace(later, knowledge=replace(later.knowledge, rules=(*later.knowledge.rules, rule)))
        self.tactics.note(f"by induction on {self.speller.atom(t)}, from {self.speller.poly(first)}")
        base = outer.given(statement.inside).given(f.zero(t.poly - first))
        return self._closes(gap, base, self.tactics.vanishes) and self._closes(gap, stepped, self.tactics.vanishes)


def _limits(t: Atom, guard: Poly) -> tuple[Poly, Poly] | None:
    k = b.fresh()
    found = b.limits(k, next(iter(b.substitute(guard, {t: k.poly}).terms)))
    return found and found[:2]
