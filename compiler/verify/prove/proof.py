"""One link of a claim in; the steps of its proof out. Each way to close its goal is tried in turn."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sympy import Expr

from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.theory import Claim, Link, Relation, Theory
from eqc.compiler.verify.prove.terms.dependence import Dependence
from eqc.compiler.verify.prove.terms.from_ir import Translator
from eqc.compiler.verify.prove.terms.polynomial import Atom, NoProof, Poly, atom
from eqc.compiler.verify.prove.terms.show import Speller
from eqc.compiler.verify.prove.theories.context import Context, Deadline
from eqc.compiler.verify.prove.theories.intervals import POSITIVE
from eqc.compiler.verify.prove.theories.simplify import Simplifier

from . import calculus, laws
from .assumed_orderings import MATRIX_SIGNS, with_orderings
from .induction import inductions, on_lengths
from .inequalities import has_sign, is_definite
from .premises import SIGNS, Proposition, assumed, declared
from .search import Closer, Search
from .tactics import FULLY, PLAINLY, QUICKLY, Tactics, definedness
from .terms import binders as b
from .terms import constructors as f
from .terms import kinds
from .unfold import Unfolder


def prove(theory: Theory, claim: Claim, link: Link, seconds: float) -> tuple[str, ...] | None:
    """None says nothing about the claim."""
    with suppress(NoProof, TimeoutError, RecursionError):
        proof = _Proof(theory, claim, link, seconds)
        if proof.succeeds():
            last = "the sides have one normal form" if link.relation.is_equality else f"so {link.relation} holds"
            return (*filter(None, proof.tactics.reasons), last)
    return None


def _expressions(claim: Claim) -> Iterator[Expr]:
    yield claim.guard
    yield from (end for loop in claim.loops for end in (loop.lo, loop.hi))
    for link in claim.links:
        yield from (link.left.body, link.right.body, *link.varied, *map(Read, link.witnesses))
        yield from (link.approach.variable, link.approach.point) if link.approach else ()


class _Proof:
    def __init__(self, theory: Theory, claim: Claim, link: Link, seconds: float) -> None:
        self.link, self.end = link, time.monotonic() + seconds
        self.deadline, numbers = Deadline(self.end), itertools.count()
        claims = replace(claim, links=(link,)), *theory.assumptions
        self.graph = Dependence(theory, [expr for own in claims for expr in _expressions(own)])
        indices = [axis.index.name for axis in (*claim.loops, *link.left.axes, *link.right.axes)]
        translator, self.tactics = Translator(theory, self.graph), Tactics(Speller(theory.shown, indices))
        nearby = Context(declared(translator, self.deadline, open_only=True))
        self.unfolder = Unfolder(translator, lambda integral: Simplifier(1, {})(integral.poly, nearby))
        self.proposition = Proposition(
            claim,
            calculus.finite_part(link),
            translator,
            lambda x: atom(kinds.SYMBOL, name=(x.name, -1, next(numbers))),
        )
        premises = assumed(theory.assumptions, self.unfolder, declared(translator, self.deadline))
        self.premises = with_orderings(theory.assumptions, self.unfolder, premises)
        self.unfolder = self.unfolder.given(self.premises)

    def succeeds(self) -> bool:
        simplify = self.tactics.levels[0]
        for case in (Poly({monomial: 1}) for monomial in self.proposition.guard.terms):
            if simplify(case, self.premises):
                outer = self.premises.given(case)
                if any(simplify(gap, outer) for gap in self.proposition.mismatches) or not self._holds(outer):
                    return False
        return True

    def _holds(self, outer: Context) -> bool:
        """Every way is tried with little effort before any is with more. Each has a share of the time that is left."""
        ways = [(FULLY, way) for way in self._analytic_ways(outer)]
        if not calculus.is_analytic(self.link):
            ways += [(depth, way) for depth in (QUICKLY, PLAINLY, FULLY) for way in self._ways(outer, depth)]
        for done, (depth, way) in enumerate(ways):
            now = time.monotonic()
            self.deadline.at = now + (self.end - now) / min(len(ways) - done, 2 if depth == FULLY else 3)
            if self.tactics.attempt(partial(_in_time, way)):
                self.deadline.at = self.end
                return True
        return False

    def _analytic_ways(self, outer: Context) -> Iterator[Callable[[], bool]]:
        if calculus.is_analytic(self.link) or calculus.has_requests(self.link, self.unfolder):
            search = self._search(outer, FULLY)
            yield from calculus.ways(self.link, self.proposition, search, outer.given(self.proposition.inside))

    def _search(self, outer: Context, depth: int) -> Search:
        closer, times = self._closer(outer, depth), frozenset(self.proposition.loops)
        return Search(self.unfolder, self.tactics, closer, times, by_cancelling=self.link.relation.is_equality)

    def _ways(self, outer: Context, depth: int) -> Iterator[Callable[[], bool]]:
        proposition, relation = self.proposition, self.link.relation
        context = outer.given(proposition.inside).knowing(
            (*definedness(proposition.left), *definedness(proposition.right))
        )
        gap = self._against_a_copy() if relation.is_up_to_a_constant else proposition.left - proposition.right
        search = self._search(outer, depth)
        if relation in laws.RELATIONS:
            yield from laws.ways(proposition, relation, replace(search, by_cancelling=True), context)
            return
        searches = [search, replace(search, backward=False)] if self.graph.has_derivatives else [search]
        if any(map(self.graph.is_short_recurrence, self.graph.program.tensors)):
            unrolled = [replace(own, step_by_step=True) for own in searches]
            searches = searches + unrolled if proposition.loops else unrolled + searches
        elif any(map(self.graph.is_recurrent, self.graph.program.tensors)):
            solving = replace(search, backward=False, solving=True)
            searches = [solving, *searches] if depth == FULLY else [*searches, solving]
        if relation == Relation.EQUAL:
            yield from on_lengths(proposition, self.premises, search)
        for goal in (gap, -gap) if relation == Relation.UNEQUAL else (gap,):
            yield from (partial(own.closes, goal, context) for own in searches)
        if depth != FULLY and (self.graph.means or self.graph.bound_by):  # their rules hold at every size
            return
        if relation == Relation.EQUAL and not (gap.height == 0 and not any(map(self.unfolder.can_unfold, gap.atoms))):
            yield from inductions(proposition, self.premises, search)

    def _closer(self, outer: Context, depth: int) -> Closer:
        relation = self.link.relation
        if relation.is_definiteness:
            return partial(self._is_definite, outer, depth)
        if relation.is_equality or relation not in SIGNS:
            return partial(self.tactics.vanishes, depth=depth)
        wanted = POSITIVE if relation == Relation.UNEQUAL else SIGNS[relation]
        return partial(has_sign, self.tactics, wanted, depth=depth)

    def _is_definite(self, outer: Context, depth: int, gap: Poly, context: Context) -> bool:
        positions, sizes = self.proposition.positions, self.proposition.sizes
        if len(sizes) != 2 or sizes[0] != sizes[1] or not all(map(context.is_arbitrary, positions, sizes)):
            return False
        variables = [b.fresh() for _ in positions]
        body = b.substitute(gap, {x: v.poly for x, v in zip(positions, variables, strict=True)})
        known = outer.knowing(x for x in definedness(gap) if x.of.atoms.isdisjoint(positions))
        return is_definite(
            self.tactics, MATRIX_SIGNS[self.link.relation], b.array(variables, body, sizes), known, depth
        )

    def _against_a_copy(self) -> Poly:
        """What is 0 if the ratio, or the difference, is the same at another value of what varies."""
        proposition, varied = self.proposition, self.link.varied
        names = {x.name for x in varied if isinstance(x, Read)}
        loops = [proposition.scope[x].factors[0][0] for x in varied if not isinstance(x, Read)]
        others = {x: atom(kinds.SYMBOL, name=(self.tactics.speller.atom(x) + "′",)).poly for x in loops}
        left, right = (self.unfolder.exposed(side, names, set()) for side in (proposition.left, proposition.right))
        hidden = any(self.graph.program.definitions[name] or name in self.graph.laws for name in names)
        has_no_ratio = self.link.relation == Relation.PROPORTIONAL and not right
        if hidden or has_no_ratio or left.inner(kinds.AVERAGE) or right.inner(kinds.AVERAGE):
            raise NoProof

        def varies(a: Atom) -> bool:
            return a.kind == kinds.ELEMENT and f.tensor_of(a) in names

        def copy(p: Poly) -> Poly:
            return b.substitute(b.rewrite(p, varies, lambda a: f.copy_of(a, 1)), others)

        shown = [*map(self.tactics.speller.name, sorted(names)), *map(self.tactics.speller.atom, loops)]
        self.tactics.note(f"compare the sides at two values of {', '.join(shown)}")
        gap = (
            left * copy(right) - copy(left) * right
            if self.link.relation == Relation.PROPORTIONAL
            else left - right - copy(left - right)
        )
        return copy(proposition.guard) * gap


def _in_time(way: Callable[[], bool]) -> bool:
    with suppress(NoProof, TimeoutError, calculus.Undecided):
        return way()
    return False
