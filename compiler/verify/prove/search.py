"""Unfolds the names in a goal one by one, the latest first, and tries to close it on the way."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from eqc.compiler.verify.prove.terms.derivatives import locations_of, subject
from eqc.compiler.verify.prove.terms.kinds import INDICATORS, Kind
from eqc.compiler.verify.prove.terms.polynomial import Atom, Monomial, NoProof, Number, Poly, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.ranges import written_out

from .recurrences import solved
from .tactics import Tactics, cases, definedness, is_undefined
from .terms import binders as b
from .terms import constructors as f
from .terms import kinds
from .unfold import Solver, Timestamp, Unfolder

Closer = Callable[[Poly, Context], bool]
Rank = tuple[Timestamp, ...]
Unfoldings = Counter[tuple[Kind, str]]
_MOST_UNFOLDINGS = 3
"""How often a name of a recurrence is unfolded where that need not come to an end."""
_LONGEST_SHOWN = 100


@dataclass(frozen=True)
class Search:
    unfolder: Unfolder
    tactics: Tactics
    closer: Closer
    times: frozenset[Atom]
    """The claim's own indices. Each of their cases is followed by itself."""
    backward: bool = True
    """Does the chain rule start from what a derivative is by?"""
    by_cancelling: bool = True
    """Can the goal close only if its terms cancel?"""
    step_by_step: bool = False
    """Is a recurrence of a few steps written out?"""
    solving: bool = False
    """Is a linear recurrence replaced by its closed form?"""

    def closes(self, goal: Poly, context: Context) -> bool:
        return self._attempt(self._by_chain_rule, goal, context, Counter())

    def _attempt(self, way: Callable[..., bool], *args: object) -> bool:
        def works() -> bool:
            with suppress(NoProof):
                return way(*args)
            return False

        return self.tactics.attempt(works)

    def _by_chain_rule(self, goal: Poly, context: Context, unfoldings: Unfoldings) -> bool:
        while True:
            goal = self._tidied(self.unfolder.without_temporaries(goal), context)
            if branches := self._branches(goal, context):
                return all(self._by_chain_rule(goal, branch, unfoldings.copy()) for branch in branches)
            ranked = {self.rank(a): a for a in goal.inner(kinds.DERIVATIVE)}
            ripe = all(self._is_shared(goal, rank) for rank in ranked)
            if ripe and self._attempt(self._by_parts, goal, context, unfoldings):
                return True
            back = [a for a in ranked.values() if self.backward and self.unfolder.can_reverse(a)]
            forth = sorted((a for a in ranked.values() if a not in back), key=self.rank, reverse=True)
            back.sort(key=lambda a: self.rank(a)[::-1])
            chosen = self._next(
                [(a, subject(a), True) for a in forth] + [(a, locations_of(a)[1][0], False) for a in back], unfoldings
            )
            if chosen is None:
                return not ripe and self._by_definitions(goal, context, unfoldings.copy())
            if chosen in back:
                self.tactics.note(f"apply the chain rule through what reads {self._name(locations_of(chosen)[1][0])}")
            else:
                self.tactics.note(f"differentiate the definition of {self._name(subject(chosen))}")
            step = self.unfolder.backward if chosen in back else partial(self._forward, context)
            goal = self._unfolded(goal, chosen, step)

    def _by_parts(self, goal: Poly, context: Context, unfoldings: Unfoldings) -> bool:
        """Terms with different derivatives in them do not cancel, and a small part fails soonest."""
        parts: dict[frozenset[tuple[str, ...]], dict[Monomial, Number]] = {}
        for monomial, c in goal.terms.items():
            found = term(monomial).inner(kinds.DERIVATIVE) if self.by_cancelling else ()
            parts.setdefault(frozenset(tuple(timestamp[-1] for timestamp in self.rank(a)) for a in found), {})[
                monomial
            ] = c
        context = context.knowing(definedness(goal))
        ordered = sorted(parts.values(), key=len) or [{}]
        return all(self._by_definitions(Poly(terms), context, unfoldings.copy()) for terms in ordered)

    def _by_definitions(self, goal: Poly, context: Context, unfoldings: Unfoldings) -> bool:
        while True:
            context = context.knowing(definedness(goal))
            goal = self._tidied(goal, context)
            if branches := self._branches(goal, context):
                return all(self._by_definitions(goal, branch, unfoldings.copy()) for branch in branches)
            ranked = {self.rank(a): a for a in goal.inner(kinds.ELEMENT) if self.unfolder.can_unfold(a)}
            order = sorted(ranked, key=lambda rank: (not self._is_common_factor(goal, rank), rank), reverse=True)
            chosen = self._next([(ranked[rank], ranked[rank], True) for rank in order], unfoldings)
            ripe = chosen is None or not self.by_cancelling or self._is_shared(goal, self.rank(chosen))
            ripe |= (
                chosen is not None and unfoldings[chosen.kind, f.tensor_of(chosen)] == 1
            )  # before an endless recurrence
            if ripe and self._attempt(self._close, goal, context):
                return True
            if chosen is None:
                return False
            if f.tensor_of(chosen) in self.unfolder.graph.means:
                self.tactics.note("take each mean from the moments of the draws")
            elif f.tensor_of(chosen) not in self.unfolder.graph.bound_by:
                self.tactics.note(f"put in the definition of {self._name(chosen)}")
            before, goal = goal, self._unfolded(goal, chosen, partial(self._forward, context))
            if not self._derivatives(goal) <= self._derivatives(before):
                return self._by_chain_rule(goal, context, unfoldings)

    def _derivatives(self, goal: Poly) -> set[Rank]:
        return set(map(self.rank, goal.inner(kinds.DERIVATIVE)))

    def _forward(self, context: Context, a: Atom) -> Poly:
        endless = self.solving and not self.unfolder.comes_to_an_end(subject(a))
        if endless and (value := solved(a, self.unfolder, self.tactics.levels[0], context)) is not None:
            self.tactics.note(f"solve the linear recurrence for {self._name(subject(a))}")
            return value
        return self.unfolder.step(a, self.solver(context))

    def solver(self, context: Context) -> Solver:
        """For what lies under a mean or an integral, where nothing that is known of this point applies."""
        anywhere = Context(context.knowledge)
        return partial(solved, unfolder=self.unfolder, simplify=self.tactics.levels[0], context=anywhere)

    def _close(self, goal: Poly, context: Context) -> bool:
        if is_undefined(goal):
            return False  # a claim leaves out the points at which it has no value, but not all of them
        if goal and len(goal.atoms) < _LONGEST_SHOWN and len(text := self.tactics.speller.poly(goal)) < _LONGEST_SHOWN:
            self.tactics.note(f"the sides differ by {text}")
        return self.closer(goal, context)

    def _tidied(self, goal: Poly, context: Context) -> Poly:
        def write_out(a: Atom) -> Poly:
            return written_out(a, lambda k, body: k in self._times_in(body).free) or a.poly

        goal = self.tactics.levels[0](goal, context)
        while (
            self.step_by_step
            and (longer := b.rewrite(goal, lambda a: a.kind in (kinds.SUM, kinds.PROD), write_out)) != goal
        ):
            goal = self.tactics.levels[0](longer, context)
        return goal

    def _times_in(self, p: Poly) -> Poly:
        """Something that has in it every atom that tells the time in a recurrence."""
        graph, found = self.unfolder.graph, list[Atom]()
        for a in p.inner(kinds.ELEMENT, kinds.LOCATION):
            if (axis := graph.time(f.tensor_of(a))) is not None and graph.is_recurrent(f.tensor_of(a)):
                found += a.args[axis].atoms
        return Poly({((a, 1),): 1 for a in found})

    def _branches(self, goal: Poly, context: Context) -> list[Context]:
        """Which piece of a definition applies, or which step of a short recurrence this is."""
        if not any(map(self.unfolder.can_unfold, goal.atoms)):
            return []
        tests = [a for a in goal.inner(*INDICATORS) if self.is_about_time(a) and context.decide(a) is None]
        for t in self.times & self._times_in(goal).atoms if self.step_by_step else ():
            tests += context.first_value(t)
        return [self.tactics.case(case, context) for case in cases(tests[0], context)] if tests else []

    def is_about_time(self, test: Atom) -> bool:
        own = {a for a in test.args[0].atoms if a.kind != kinds.SIZE}
        return len(own) <= 1 and own <= self.times

    def _next(self, options: Iterable[tuple[Atom, Atom, bool]], unfoldings: Unfoldings) -> Atom | None:
        """Each option is an atom, the element that moves when it is unfolded, and whether that goes back in time."""
        for a, moving, earlier in options:
            if self.unfolder.comes_to_an_end(moving, earlier):
                return a
            unfoldings[a.kind, f.tensor_of(moving)] += 1
            if unfoldings[a.kind, f.tensor_of(moving)] <= _MOST_UNFOLDINGS:
                return a
        return None

    def _unfolded(self, goal: Poly, like: Atom, step: Callable[[Atom], Poly]) -> Poly:
        return b.rewrite(goal, partial(self._is_of, self.rank(like)), step)

    def rank(self, a: Atom) -> Rank:
        """Atoms of one rank differ only in subscripts other than time, and are unfolded together."""
        if a.kind != kinds.DERIVATIVE:
            return (self.unfolder.timestamp(a),) if self.unfolder.can_unfold(a) else ()
        of, by = locations_of(a)
        return self.unfolder.timestamp(of), *sorted(map(self.unfolder.timestamp, by))

    def _is_of(self, rank: Rank, a: Atom) -> bool:
        return self.rank(a) == rank

    def _is_shared(self, goal: Poly, rank: Rank) -> bool:
        """What is in one term alone has nothing to cancel against."""
        own = {a for a in goal.atoms if self.rank(a) == rank}
        return sum(any(not own.isdisjoint(a.atoms) for a, _ in monomial) for monomial in goal.terms) > 1

    def _is_common_factor(self, goal: Poly, rank: Rank) -> bool:
        """Has every term the same degree in it? Then its definition seldom matters."""
        own = {a for a in goal.atoms if self.rank(a) == rank}

        def degree(a: Atom) -> float:
            if a in own or own.isdisjoint(a.atoms):
                return a in own
            return sum(degree(x) * float(e) for x, e in a.args[0].factors) if a.kind == kinds.SUM else math.nan

        degrees = [sum(degree(a) * float(e) for a, e in monomial) for monomial in goal.terms]
        return all(other == degrees[0] for other in degrees)

    def _name(self, a: Atom) -> str:
        return self.tactics.speller.name(f.tensor_of(a))
