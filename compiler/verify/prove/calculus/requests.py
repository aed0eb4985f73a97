"""A goal with limits, infima and minimisers in it; and the goals without them that imply it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.ir.program import Equation
from eqc.compiler.verify.prove.inequalities import has_sign
from eqc.compiler.verify.prove.tactics import Tactics, definedness
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, NoProof, Number, Poly, term
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.intervals import ANY, NONNEGATIVE, Signs
from eqc.compiler.verify.prove.theories.simplify import is_defined
from eqc.compiler.verify.prove.theories.smoothness import is_smooth
from eqc.compiler.verify.prove.theories.stationary_points import Value, value_at
from eqc.compiler.verify.prove.unfold import Unfolder

from .bound_tensors import BoundTensor, hides, request_of, written_out
from .limits import Infinite, Tendency, by_cases, limit, without_cases_on
from .minima import Objective

Closer = Callable[[Poly, Context], bool]
_MOST_PLACES = 4


class Requests:
    def __init__(self, unfolder: Unfolder, tactics: Tactics) -> None:
        self.unfolder, self.tactics, self.translator = unfolder, tactics, unfolder.translator

    def _of_kind(self, p: Poly, *operators: object) -> list[Atom]:
        found = ((a, request_of(a, self.unfolder)) for a in p.inner(kinds.ELEMENT))
        return [a for a, equation in found if equation and equation.body.operator in operators]

    def _opened(self, a: Atom) -> tuple[Equation, dict[Expr, Poly]]:
        equation = request_of(a, self.unfolder)
        assert equation
        return equation, dict(zip(equation.at, a.args, strict=True))

    def _body(self, expr: Expr, scope: dict[Expr, Poly], context: Context) -> Poly:
        return self.evaluated(written_out(self.translator.scalar(expr, scope), self.unfolder), context, only=True)

    def evaluated(self, p: Poly, context: Context, only: bool = False) -> Poly:
        """With the value of each request. If `only`, a minimiser is replaced only by a point that has no equal."""
        only |= len({a.name for a in self._of_kind(p, ops.MINIMISER)}) > 1

        def has_request(a: Atom) -> bool:
            return any(request_of(x, self.unfolder) for x in a.atoms)

        def walk(q: Poly, here: Context) -> Poly:
            return b.by_factors(q, has_request, partial(factor, here))

        def factor(here: Context, a: Atom, power: Number) -> Poly:
            if request_of(a, self.unfolder):
                return f.power(self._value(a, p, here, only), power)
            inner, variables, args = here.inside(a) if a.bound else (here, (), a.args)
            return b.rebuilt(a, power, variables, [walk(arg, inner) for arg in args])

        return walk(p, context)

    def _value(self, a: Atom, goal: Poly, context: Context, only: bool) -> Poly:
        operator = self._opened(a)[0].body.operator
        if operator == ops.LIMIT:
            if isinstance(value := self._limit(a, context), Infinite):
                raise NoProof
            return value
        objective = self._objective(a, context)
        is_point = operator == ops.MINIMISER
        spoken = b.rewrite(goal, lambda x: bool(request_of(x, self.unfolder)), lambda _: ONE)
        if v := objective.only_least_point() if only and is_point else objective.least_point(spoken):
            return v(self._position(a)) if is_point else objective.w.put(objective.value, v)
        if is_point or (least := objective.value_at_an_end()) is None:
            raise NoProof
        return least

    def _limit(self, a: Atom, context: Context) -> Poly | Infinite:
        equation, scope = self._opened(a)
        body, symbol, point, side = equation.body.args
        x = b.fresh(kinds.INDEX if symbol.is_integer else kinds.REAL)
        here = context.given(f.at_least(x.poly - 1)) if symbol.is_integer else context
        p = self._body(body, scope | {symbol: x.poly}, here)
        if any(self.unfolder.can_unfold(y) and x in y.atoms for y in p.atoms):
            raise NoProof
        if point in (INFINITY, -INFINITY):
            return limit(self.tactics, p, Tendency(x, None, [1 if point == INFINITY else -1]), here)
        sides = [int(side)] if side else [1, -1]
        return limit(self.tactics, p, Tendency(x, self._body(point, scope, context), sides), here)

    def _objective(self, a: Atom, context: Context) -> Objective:
        equation, scope = self._opened(a)
        (name,) = self.unfolder.graph.bound_by[equation.tensor]
        source = equation.body.args[equation.body.operator == ops.MINIMISER]
        tensor = BoundTensor(name, self.unfolder, self.tactics)
        with without_cases_on(tensor.unknown.owns):
            value = self._body(source, scope, context)
        if hides(value, name, self.unfolder):
            raise NoProof
        return Objective(tensor, source, value, context)

    def _position(self, a: Atom) -> list[Poly]:
        """Which element of a minimiser it is."""
        equation, scope = self._opened(a)
        return [self.translator.scalar(subscript, scope) for subscript in equation.body.args[0].args]

    def _whole(self, a: Atom) -> Value:
        """The minimiser that it is an element of."""
        assert isinstance(a.name, f.Label)
        label, leading = a.name, a.args[: len(a.args) - len(self._position(a))]
        if list(a.args[len(leading) :]) != self._position(a):
            raise NoProof
        return lambda at: f.element(label, *leading, *at)

    def by_values(self, sides: Sequence[Poly], sign: int, context: Context, closes: Closer) -> bool:
        """`closes` is given `sign` times the difference of the sides."""
        left, right, context = self._written_out(sides, context)
        gap = (left - right) * sign
        return by_cases(self.tactics, lambda here: closes(self.evaluated(gap, here), here), context)

    def _written_out(self, sides: Sequence[Poly], context: Context) -> tuple[Poly, Poly, Context]:
        left, right = (written_out(side, self.unfolder) for side in sides)
        for side in (left, right):
            context = self.tactics.prepared(side, context, 0)[1]
        return left, right, context

    def is_infinite(self, p: Poly, sign: int, context: Context) -> bool:
        p = written_out(p, self.unfolder)
        if not (p.single and self._of_kind(p, ops.LIMIT) == [p.single]):
            return False
        return by_cases(self.tactics, lambda here: self._limit(p.factors[0][0], here) == Infinite(sign), context)

    def is_unique(self, p: Poly, context: Context) -> bool:
        """Is it a minimiser of an objective that is least at just one point?"""
        p = written_out(p, self.unfolder)
        return bool(p.single) and any(
            a is p.single and self._objective(a, context).has_one_least_point() for a in self._of_kind(p, ops.MINIMISER)
        )

    def are_equal(self, sides: Sequence[Poly], context: Context) -> bool:
        """By what a minimiser is, without finding it. `context` says no more of the positions than their ranges."""
        left, right, here = self._written_out(sides, context)
        for own, other in ((left, right), (right, left)):
            wholes = (a for a in self._of_kind(own, ops.MINIMISER) if a is own.single)
            with suppress(NoProof):
                if any(self.tactics.attempt(partial(self._is_minimiser, a, other, context, here)) for a in wholes):
                    return True
        for own, other in ((left, right), (right, left)):
            names = {a.name for a in self._of_kind(own, ops.MINIMISER) if own.factors == ((a, 1),)}
            if names - {a.name for a in other.atoms}:
                return False  # the other side has a value even where there is no minimiser, and must then be least
        return any(self._is_optimality(left - right, a, here) for a in self._of_kind(left - right, ops.MINIMISER)[:1])

    def _is_minimiser(self, a: Atom, other: Poly, bare: Context, context: Context) -> bool:
        at = self._position(a)
        places = [x - x.constant for x in at]  # they count from 1, wherever the subscripts start
        symbols = {x.single for x in places}
        facts = (*context.facts, *_needed_at_every_place(other, places, bare))
        context = bare.knowing(fact for fact in facts if fact.of.atoms.isdisjoint(symbols))
        objective = self._objective(a, context)
        if None in symbols or len(symbols) < len(at) or not symbols.isdisjoint(objective.value.atoms):
            return False
        for x, (lo, hi) in zip(at, objective.w.ends, strict=True):
            place = x.factors[0][0]
            if x != place.poly + lo - 1 or place.kind != kinds.SYMBOL or not bare.is_arbitrary(place, hi - lo + 1):
                return False
        if other.single and other.single in self._of_kind(other, ops.MINIMISER):
            rival = self._objective(other.single, context)
            is_aligned = self._position(other.single) == at and symbols.isdisjoint(rival.value.atoms)
            return is_aligned and objective.is_equivalent(rival)

        def is_least(here: Context) -> bool:
            with without_cases_on(symbols.__contains__):
                point = value_at(places, self.tactics.levels[0](self.evaluated(other, here, only=True), here))
            return self._objective(a, here).is_least_at(
                lambda subscripts: point([k - x.constant for k, x in zip(subscripts, at, strict=True)])
            )

        return by_cases(self.tactics, is_least, context)

    def _is_optimality(self, gap: Poly, a: Atom, context: Context) -> bool:
        """Does it say that the objective is least, or has the gradient 0, at its minimiser?"""
        objective, best = self._objective(a, context), self._whole(a)
        w, tensor = objective.w, objective.tensor
        if objective.value.free:
            return False
        for least in (x for x in self._of_kind(gap, ops.INFIMUM) if not x.free):
            other = self._objective(least, context)
            if tensor.is_like(other.tensor) and objective.is_equivalent(other):
                gap = b.substitute(gap, {least: other.w.put(other.value, best)})
        if self.tactics.vanishes(gap, context):
            return True
        is_open = tensor.kind == SetKind.REAL and all(is_left_out for _, _, is_left_out in tensor.ends)
        at = [x.poly for x in gap.inner(kinds.SYMBOL)]
        if not (is_open and len(at) == len(w.ends) and is_smooth(objective.value, w.owns, objective.context)):
            return False
        self.tactics.note("the gradient is 0 at a minimiser")
        return tensor.defines([objective.source], tensor.itself, objective.context) and any(
            self.tactics.vanishes(rest, context)
            for own in (at, at[::-1])
            if context.holds(w.inside(own))
            for rest in self._less_multiples(gap, w.put(w.gradient(objective.value, own), best), context, ANY)
        )

    def _less_multiples(self, gap: Poly, slack: Poly, context: Context, signs: Signs) -> Iterator[Poly]:
        """`gap` less each multiple of `slack` that cancels a term, by a plain factor that has these signs."""
        gap, slack = (self.tactics.levels[0](p, context) for p in (gap, slack))
        ratios = dict.fromkeys(
            term(m, c) * f.power(term(own, d), -1) for m, c in gap.terms.items() for own, d in slack.terms.items()
        )
        plain = (
            r
            for r in ratios
            if not any(a.bound or request_of(a, self.unfolder) or a.kind == kinds.CALL for a in r.atoms)
        )
        return (gap - slack * r for r in plain if context.signs(r) <= signs and is_defined(r, context))

    def is_nonnegative(self, sides: Sequence[Poly], context: Context) -> bool:
        """An infimum is at most each value of its objective, and at least whatever they all are."""
        left, right, context = self._written_out(sides, context)
        return self._by_bounds(left - right, ZERO, context)

    def _by_bounds(self, gap: Poly, spoken: Poly, context: Context) -> bool:
        infima = self._of_kind(gap, ops.INFIMUM)
        weights = {a: gap.by_powers(a) or {} for a in infima}
        if len({a.name for a in infima}) < len(infima) or any(set(w) - {0} != {1} for w in weights.values()):
            return False
        for a in (a for a in infima if context.signs(weights[a][1]) <= NONNEGATIVE):
            value = self._objective(a, context).value
            self.tactics.note("take any value of the variable that is minimised over")
            return self._by_bounds(b.substitute(gap, {a: value}), spoken + value, context.knowing(definedness(value)))
        for a in (a for a in infima if context.signs(-weights[a][1]) <= NONNEGATIVE):
            objective = self._objective(a, context)
            lower = (b.substitute(gap, {a: x}) for x in self._values(objective, spoken + b.substitute(gap, {a: ZERO})))
            return any(self.tactics.attempt(partial(self._by_bounds, p, spoken, context)) for p in lower)
        minimisers = {a.name: a for a in self._of_kind(gap, ops.MINIMISER)}
        return not infima and self._by_minimisers(gap, gap, list(minimisers.values()), context)

    def _by_minimisers(self, gap: Poly, spoken: Poly, unused: list[Atom], context: Context) -> bool:
        """Each objective is no greater at its minimiser than at another value."""
        if has_sign(self.tactics, NONNEGATIVE, gap, context):
            return True
        for a in unused:
            objective, others = self._objective(a, context), [x for x in unused if x is not a]
            least = objective.w.put(objective.value, self._whole(a))
            for value in self._values(objective, spoken) if not least.free else ():
                rests = self._less_multiples(gap, value - least, context, NONNEGATIVE)
                if any(self._by_minimisers(rest, spoken, others, context) for rest in rests):
                    return True
        return False

    def _values(self, objective: Objective, spoken: Poly) -> Iterator[Poly]:
        for v in objective.tensor.values_in(spoken):
            with suppress(NoProof):
                if objective.admits(v):
                    self.tactics.note("a minimum is at most any value")
                    yield objective.w.put(objective.value, v)


def _needed_at_every_place(entry: Poly, places: Sequence[Poly], context: Context) -> list[Fact]:
    """What holds if a short vector has a value at any of its places, whichever that is."""
    if len(places) != 1 or not (place := places[0].single) or not (ends := context.range_of(place)):
        return []
    if ends[0] != ONE or ends[1].number not in range(1, _MOST_PLACES + 1):
        return []
    first, *others = (
        list(definedness(b.substitute(entry, {place: ONE * k}))) for k in range(1, int(ends[1].constant) + 1)
    )
    return [fact for fact in first if all(fact in own for own in others)]
