"""Shortens an expression. Kronecker deltas go with their sums; any other rewrite is kept only if it makes it shorter.

Brackets are left as the backward pass made them, because that grouping is what a reader expects.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, permutations

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import affine, slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, ONE, TRAINING, ZERO, Op, Read, factors, is_index, is_op, nodes, reads, symbols
from eqc.compiler.ir.ops import conjuncts, select
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.traversal import rebuild, substitute
from eqc.compiler.simplify.deltas import Solution, solutions

from . import notation
from .binders import Known, bind, is_on_indices, joined, moved, split, when
from .identities import Identity, divisors, head
from .joined_axes import over_parts, without_division
from .powers import merged, primitive

_MOST_TERMS = 6
_OPERATOR_COSTS = {
    **dict.fromkeys((ops.INDEX, notation.ARRAY, notation.WHEN), 0),
    **dict.fromkeys((notation.SUM, notation.CALL, notation.BUILTIN, ops.SQRT, ops.ABS), 1),
    **dict.fromkeys((*ops.COMPARISONS, ops.NOT, ops.AND, ops.OR), 1),
}
"""Of those that are shorter to write than a function's name and its brackets."""


class Simplifier:
    def __init__(
        self,
        weight: Callable[[str], float],
        identities: Iterable[Identity] = (),
        unfold: Callable[[Expr], Expr] = lambda x: x,
    ) -> None:
        """`weight` is the cost of reading a tensor. `unfold` puts in the definitions of what an expression reads."""
        self.weight, self.unfold = weight, unfold
        self._identities: dict[object, list[Identity]] = {}
        for identity in identities:
            self._identities.setdefault(head(identity.part), []).append(identity)
        self._done: dict[tuple[Expr, Known], Expr] = {}
        self._costs: dict[Expr, float] = {}

    def cost(self, expr: Expr) -> float:
        """About how many symbols it takes to write."""
        if expr not in self._costs:
            inside = sum(map(self.cost, expr.args))
            if isinstance(expr, Read):
                inside = self.weight(expr.name) + sum(
                    self.cost(subscript) for subscript in expr.args if reads(subscript)
                )
                inside += any(not term.is_Atom and not reads(term) for x in expr.args for term in affine(x))
            elif not reads(expr):
                inside = (
                    0
                    if expr.is_Number or isinstance(expr, sp.Tuple)
                    else 0.75 + is_op(expr, notation.SUM, notation.PROD)
                )
            elif expr.is_Add:
                inside = sum(max(0.5, self.cost(term)) + 0.5 for term in expr.args) - 0.5
            elif expr.is_Pow:
                inside += expr.exp != -1
            elif isinstance(expr, Op):
                inside += _OPERATOR_COSTS.get(expr.operator, 2.5)
            self._costs[expr] = inside
        return self._costs[expr]

    def __call__(self, expr: Expr, known: Known) -> Expr:
        if expr.is_Atom:
            return expr
        if (expr, known) not in self._done:
            self._done[expr, known] = expr  # a rewrite that comes back here changes nothing
            self._done[expr, known] = self._simplified(expr, known)
        return self._done[expr, known]

    def _simplified(self, expr: Expr, known: Known) -> Expr:
        if isinstance(expr, sp.Tuple) or (is_index(expr) and not is_op(expr, ops.SELECT) and not _has_select(expr)):
            if reads(expr):
                return rebuild(expr, (self(argument, known) for argument in expr.args))
            return without_division(expr, known)
        if expr.is_Mul or expr.is_Pow or is_op(expr, notation.WHEN):
            return self._product(expr, known)
        if expr.is_Add:
            return self._named(self._sum([self(term, known) for term in expr.args], known), known)
        if is_op(expr, ops.SELECT):
            test, then, otherwise = self.condition(expr.args[0], known), expr.args[1], expr.args[2]
            if test.is_Number:
                return self(select(test, then, otherwise), known)
            then, otherwise = self(then, known.where(test)), self(otherwise, known.where(negated(test)))
            if ZERO in (then, otherwise) and not (is_index(expr) and {then, otherwise} != {ZERO, ONE}):
                return self(when(test) * then + when(negated(test)) * otherwise, known)
            return self._named(select(test, then, otherwise), known)
        if is_op(expr, *notation.BINDERS):
            axes, body, guard, inner = known.open(expr)
            if expr.operator == notation.SUM:
                return self._total(axes, self(body, inner), known, inner)
            guard = self.condition(guard, inner)
            return bind(expr.operator, axes, self(body, inner.where(guard)), guard)
        return self._named(rebuild(expr, (self(argument, known) for argument in expr.args)), known)

    def condition(self, test: Expr, known: Known) -> Expr:
        if is_op(test, ops.NOT):
            return known.decide(negated(self.condition(test.args[0], known)))
        if is_op(test, ops.AND, ops.OR) or test.is_Number:
            return rebuild(test, (self.condition(part, known) for part in test.args))
        forms = [test.operator(*(self(side, known) for side in test.args))]
        for k, extreme in enumerate((ops.MINIMUM, ops.MAXIMUM) if test.operator == ops.LT else ()):
            whole, other = test.args[k], test.args[1 - k]  # a < max(a, b) where a < b
            if is_op(whole, extreme) and other in whole.args:
                rest = whole.args[1 - whole.args.index(other)]
                forms = [self.condition(ops.LT(*((other, rest) if k else (rest, other))), known), *forms]
        best = min(forms, key=self.cost)
        if is_op(best, ops.LT, ops.LE) and not is_on_indices(best) and ZERO not in best.args:
            number, rest = (best.args[1] - best.args[0]).as_coeff_Mul()
            if not (rest.is_Add or rest == 1):  # 0.2 z < z where 0 < z
                best = best.operator(*((ZERO, rest) if number > 0 else (rest, ZERO)))
        if is_op(best, ops.EQ, ops.NE):
            gap = best.args[0] - best.args[1] if is_on_indices(best) else ZERO
            sides = sorted(best.args, key=lambda x: (x.is_Number, not x.is_Dummy, x.sort_key()))
            for index in reversed(indices(known.axes)):  # the outermost index stands alone
                sides = [index, index - step * gap] if (step := slope(gap, index) or 0) in (1, -1) else sides
            best = best.operator(*sides)
        return FALSE if negated(best) in known.conditions else known.decide(best)

    def _sum(self, terms: Iterable[Expr], known: Known) -> Expr:
        """Take out common factors, those that save the most first."""
        total = sp.Add(*terms)
        while total.is_Add:
            best = min(self._regrouped(total, known), key=self.cost, default=total)
            if self.cost(best) >= self.cost(total):
                break
            total = best
        return total

    def _regrouped(self, total: Expr, known: Known) -> Iterator[Expr]:
        shares: dict[tuple[Expr, bool], list[tuple[Expr, Expr]]] = {}
        for term in total.args:
            for base, power in (factor.as_base_exp() for factor in factors(term) if not factor.is_Number):
                shares.setdefault((base, bool(power > 0)), []).append((term, power))
        for (base, _), sharing in shares.items():
            terms = [term for term, _ in sharing]
            conditions = [c for term in terms for c in split(term)[0] if when(c) != base]
            if terms[1:] and not known.needs(base, conditions):
                common = base ** min((power for _, power in sharing), key=abs)
                inner = known.where(*split(common)[0])
                rest = self(sp.Add(*(term / common for term in terms)), inner)
                yield sp.Add(total - sp.Add(*terms), merged(common * rest))
        for pair in combinations(total.args, 2):
            if (both := self._under_one_sum(pair, known)) is not None:
                yield sp.Add(total - sp.Add(*pair), both)
        for pair in permutations(total.args, 2):
            if (both := self._with_its_end(*pair, known)) is not None:
                yield sp.Add(total - sp.Add(*pair), both)
        if self.cost(total) < 12 and not any(is_op(node, notation.WHEN, *notation.BINDERS) for node in nodes(total)):
            yield _expanded(total)

    def _with_its_end(self, end: Expr, stretch: Expr, known: Known) -> Expr | None:
        """[k = 0] x₀ + [k ≥ 1] x_k is x_k."""
        (point, _), (limit, rest) = split(end), split(stretch)
        if (
            len(point) == len(limit) == 1
            and is_op(point[0], ops.EQ)
            and point[0].args[0].is_Dummy
            and is_op(limit[0], ops.LE, ops.LT)
        ):
            whole = sp.Mul(*rest)
            if end == when(point[0]) * substitute(whole, dict([point[0].args])) and is_on_indices(limit[0]):
                apart = known.where(point[0]).holds(negated(limit[0]))
                return whole if apart and known.where(negated(limit[0])).holds(point[0]) else None
        return None

    def _under_one_sum(self, terms: Sequence[Expr], known: Known) -> Expr | None:
        """Two sums over one range as one, if that range is the examples or they then share a factor."""
        numbers, sums = zip(*(term.as_coeff_Mul() for term in terms), strict=True)
        if not all(is_op(x, notation.SUM) and len(x.args) == len(sums[0].args) for x in sums):
            return None
        (axes, a, _, inner), (others, b, _, _) = map(known.open, sums)
        b = substitute(b, dict(zip(indices(others), indices(axes), strict=True)))
        if any((x.lo, x.hi) != (y.lo, y.hi) for x, y in zip(axes, others, strict=True)):
            return None
        body = self(numbers[0] * a + numbers[1] * b, inner)
        shared = self.cost(body) < self.cost(a) + self.cost(b) or all(axis.is_example for axis in axes)
        return self._total(axes, body, known, inner) if shared else None

    def _product(self, expr: Expr, known: Known) -> Expr:
        written, rest = split(expr)
        conditions: list[Expr] = []
        for condition in written:
            conditions += conjuncts(self.condition(condition, known.where(*conditions)))
            if FALSE in conditions:
                return ZERO
        for condition in filter(is_on_indices, list(conditions)):
            if known.where(*(c for c in conditions if c != condition)).holds(condition):
                conditions.remove(condition)
        inner = known.where(*conditions)
        powers = (factor.as_base_exp() for factor in rest)
        product = merged(sp.Mul(*(ops.POW(self(base, inner), power) for base, power in powers)))
        if split(product)[0]:
            return self(joined([*conditions, *split(product)[0]], split(product)[1]), known)
        product = self._named(product, inner)
        for other in self._at_equalities(product, conditions, inner):
            if self.cost(other) < self.cost(product):
                return self(joined(conditions, [other]), known)
        for other in self._distributed(product, conditions, inner):
            if self.cost(other) < self.cost(product):
                return self(joined(conditions, [other]), known)
        return joined(conditions, [product])

    def _at_equalities(self, product: Expr, conditions: Iterable[Expr], known: Known) -> Iterator[Expr]:
        for condition in conditions:
            if is_op(condition, ops.EQ) and is_on_indices(condition):
                for index, value in (condition.args, condition.args[::-1]):
                    if index.is_Dummy and index in symbols(product) - symbols(value) and index != TRAINING:
                        yield merged(substitute(product, {index: value}))

    def _distributed(self, product: Expr, conditions: Sequence[Expr], known: Known) -> Iterator[Expr]:
        """The product with one bracket multiplied out, where something might cancel."""
        for bracket in (x for x in factors(product) if x.is_Add and len(x.args) <= _MOST_TERMS and product.is_Mul):
            rest = product / bracket
            inside = {head(x) for node in nodes(bracket) for x in divisors(node)}
            outside = {head(x) for x in divisors(rest)}
            if inside & {head(x) for x in nodes(rest)} or outside & {head(x) for x in nodes(bracket)}:
                yield self(sp.Add(*(self(joined(conditions, [rest, term]), known) for term in bracket.args)), known)

    def _named(self, product: Expr, known: Known) -> Expr:
        """Use a definition on one factor, if that is shorter and divides by nothing new."""
        for base, power in (factor.as_base_exp() for factor in factors(product)):
            for identity in self._identities.get(head(base), ()):
                if (value := identity.value_of(base, known)) is None:
                    continue
                new = merged(product / base**power * self(value, known) ** power)
                before, after = divisors(product), divisors(new)
                shorter = self.cost(new) < self.cost(product) and after <= before
                if shorter or (identity.divides and before - after):
                    return self(new, known)
        return product

    def _total(self, axes: Sequence[Axis], body: Expr, known: Known, inner: Known) -> Expr:
        """The sum of a simplified body. `inner` is what is known inside it."""
        if not axes or body == 0:
            return body
        conditions, rest = split(body)
        for condition in conditions:
            if solution := _solution(condition, axes, inner):
                fixed = {solution.axis.index: solution.value}
                others = moved((other for other in axes if other != solution.axis), fixed)
                summand = joined((c for c in conditions if c != condition), rest)
                inside = when(solution.exists) * substitute(summand, fixed)
                return self(bind(notation.SUM, others, inside) if others else inside, known)
        if parted := over_parts(axes, body):
            return self(bind(notation.SUM, *parted), known)
        for factor in (factor for factor in rest if _hides_delta(factor, axes, inner)):
            others = joined(conditions, (other for other in rest if other is not factor))
            if factor.is_Add and _is_residual(factor, axes, inner) and symbols(others) & set(indices(axes)):
                continue
            if factor.is_Add:
                groups = sp.sift(factor.args, lambda term: term if _hides_delta(term, axes, inner) else None)
                return self(sp.Add(*(bind(notation.SUM, axes, others * sp.Add(*x)) for x in groups.values())), known)
            more, summand, _, _ = inner.open(factor)
            return self(bind(notation.SUM, (*axes, *more), others * summand), known)
        if body.is_Add and (content := primitive(body)[0]) != 1:
            return content * self._total(axes, body / content, known, inner)
        own = set(indices(axes))
        if body.is_Add and len(body.args) == 2:  # deviations from their mean add up to 0
            for mean in (term for term in body.args if not symbols(term) & own):
                parts = [
                    bind(notation.SUM, axes, body - mean),
                    sp.Mul(*(axis.size for axis in axes)) * self.unfold(mean),
                ]
                if self(sp.Add(*parts), known) == 0:
                    return ZERO
        tied = [condition for condition in conditions if symbols(condition) & own]
        free = [x for x in factors(body) if not symbols(x) & own and not known.needs(x, tied)]
        if free and free != [ONE]:
            return self(sp.Mul(*free) * bind(notation.SUM, axes, body / sp.Mul(*free)), known)
        for axis in axes:
            others = [other for other in axes if other != axis]
            used = symbols(sp.Tuple(body, *(other.size for other in others)))
            if axis.size == 1 or (axis.index not in used and known.holds(ops.LE(0, axis.size))):
                simpler = axis.size * substitute(body, {axis.index: axis.lo})
                others = moved(others, {axis.index: axis.lo})
                return self(bind(notation.SUM, others, simpler) if others else simpler, known)
            if narrower := _narrowed(axis, tied, own, known):
                return self(bind(notation.SUM, [narrower if other == axis else other for other in axes], body), known)
        return self._named(bind(notation.SUM, axes, body), known)


def _has_select(expr: Expr) -> bool:
    return any(is_op(node, ops.SELECT) for node in nodes(expr))


def negated(test: Expr) -> Expr:
    if is_op(test, ops.LT, ops.LE):
        return (ops.LE if test.operator == ops.LT else ops.LT)(*reversed(test.args))
    return ops.NOT(test)


def _expanded(expr: Expr) -> Expr:
    """Brackets multiplied out, but none under a function or a power."""
    terms = [ONE]
    for factor in factors(expr):
        parts = [x for term in factor.args for x in sp.Add.make_args(_expanded(term))] if factor.is_Add else [factor]
        terms = [term * part for term in terms for part in parts]
    return sp.Add(*terms)


def _solution(condition: Expr, axes: Sequence[Axis], known: Known) -> Solution | None:
    """None unless it is a delta that fixes one of these indices. A limit may not come to have a later index in it."""
    if not (is_op(condition, ops.EQ) and is_on_indices(condition)):
        return None
    for found in solutions(condition, axes, known.is_example):
        later = indices(axes[axes.index(found.axis) + 1 :])
        is_in_a_limit = any(other.size.has(found.axis.index) for other in axes)
        if found.axis.is_example or not is_in_a_limit or symbols(found.value).isdisjoint(later):
            return found
    return None


def _hides_delta(factor: Expr, axes: Sequence[Axis], known: Known) -> bool:
    """Would multiplying out bring up an equality that fixes one of these indices?"""
    if factor.is_Add or factor.is_Mul:
        return any(_hides_delta(part, axes, known) for part in factor.args)
    if is_op(factor, notation.SUM):
        _, body, _, inner = known.open(factor)
        return _hides_delta(body, axes, inner)
    return is_op(factor, notation.WHEN) and _solution(factor.args[0], axes, known) is not None


def _is_residual(bracket: Expr, axes: Sequence[Axis], known: Known) -> bool:
    """Is its only delta a one-hot label by itself, as in p − onehot[y]? That is a vector like any other."""
    deltas = [term.as_coeff_Mul()[1] for term in bracket.args if _hides_delta(term, axes, known)]
    return len(deltas) == 1 and is_op(deltas[0], notation.WHEN) and bool(reads(deltas[0]))


def _narrowed(axis: Axis, conditions: Iterable[Expr], own: set[Expr], known: Known) -> Axis | None:
    """The axis with a condition as its limit, if that is always the tighter."""
    for condition in conditions:
        if (
            is_op(condition, ops.LE, ops.LT)
            and is_on_indices(condition)
            and not reads(condition)
            and not axis.is_example
        ):
            gap = condition.args[1] - condition.args[0] - int(condition.operator == ops.LT)
            if (step := slope(gap, axis.index)) in (1, -1) and symbols(gap) & own == {axis.index}:
                limit = axis.index - step * gap
                old = axis.lo if step == 1 else axis.hi
                if limit != old and known.holds(ops.LE(step * old, step * limit)):
                    return Axis(axis.index, *((limit, axis.hi) if step == 1 else (axis.lo, limit)))
    return None
