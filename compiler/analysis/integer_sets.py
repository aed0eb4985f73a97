"""Sets of integer points, given by loops and a guard: what an index can be there, and which conditions must hold.

Bounds come from Fourier–Motzkin elimination. They are always valid, and tight for the affine indices of practice.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, TRUE, is_index, is_op
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.program import Axis
from eqc.compiler.ir.traversal import rebuild

from . import fourier_motzkin

Affine = dict[Expr, int]
"""Coefficients by variable; the key 1 holds the constant. A term that is not affine counts as a variable."""

Limits = Callable[[Expr], tuple[float, float]]
_TARGET = sp.Dummy("target")
_MOST_CONSTRAINTS = 200


@lru_cache(maxsize=1 << 14)
def affine(expr: Expr) -> Affine:
    terms = expr.as_coefficients_dict()
    if not all(coefficient.is_Integer for coefficient in terms.values()):
        return {expr: 1}
    return {term: int(coefficient) for term, coefficient in terms.items() if coefficient != 0}


def _gap(a: Expr, b: Expr) -> Affine:
    """Of a − b, which SymPy is slow to build."""
    if a.is_Symbol and b.is_Integer:
        return {a: 1, sp.S.One: -int(b)} if b else {a: 1}
    if b.is_Symbol and a.is_Integer:
        return {b: -1, sp.S.One: int(a)} if a else {b: -1}
    return affine(a - b)


def slope(expr: Expr, index: Expr) -> int | None:
    """The coefficient of `index`, or None where `expr` is not affine in it."""
    if expr.is_Atom:
        return int(expr == index)
    terms = affine(expr)
    return None if any(term != index and term.has(index) for term in terms) else terms.get(index, 0)


@lru_cache(maxsize=1 << 12)
def inequalities(condition: Expr) -> list[Expr]:
    """Integer expressions that are at least 0 wherever the condition holds."""
    found = []
    for part in conjuncts(condition):
        if is_op(part, ops.LT, ops.LE, ops.EQ) and all(map(is_index, part.args)):
            gap = part.args[1] - part.args[0]
            found += {ops.LT: [gap - 1], ops.LE: [gap], ops.EQ: [gap, -gap]}[part.operator]
    return found


class Region:
    def __init__(self, loops: Iterable[Axis], guard: Expr = TRUE, limits: Limits | None = None) -> None:
        """`limits` gives the range of a value that is read from a tensor."""
        self.loops, self.guard, self.limits = tuple(loops), guard, limits

    @cached_property
    def constraints(self) -> list[Affine]:
        ranges = [_gap(*pair) for a in self.loops for pair in ((a.index, a.lo), (a.hi, a.index))]
        return ranges + [affine(c) for part in conjuncts(self.guard) for c in inequalities(part)]

    def where(self, condition: Expr) -> Region:
        return Region(self.loops, ops.AND(self.guard, condition), self.limits)

    def bounds(self, expr: Expr) -> tuple[float, float]:
        """The least and the greatest value of an integer expression. The least is the greater if no point exists."""
        if expr.is_Integer:
            return int(expr), int(expr)
        goal = {**affine(expr), _TARGET: -1}
        system = self._connected([goal, {term: -c for term, c in goal.items()}])
        return fourier_motzkin.bounds(system, sp.S.One, _TARGET, _MOST_CONSTRAINTS)

    def is_empty(self) -> bool:
        spans = (self.bounds(loop.index) for loop in self.loops)
        return self.guard == FALSE or any(lo > hi for lo, hi in spans)

    def contains(self, expr: Expr, axis: Axis) -> bool:
        return self.bounds(expr - axis.lo)[0] >= 0 and self.bounds(axis.hi - expr)[0] >= 0

    def decide(self, condition: Expr) -> Expr:
        """The condition, less whatever the region settles."""
        if condition in conjuncts(self.guard):
            return TRUE
        if ops.NOT(condition) in conjuncts(self.guard):
            return FALSE
        if is_op(condition, ops.AND, ops.OR, ops.NOT):
            return rebuild(condition, map(self.decide, condition.args))
        if not (is_op(condition, ops.LT, ops.LE, ops.EQ, ops.NE) and all(map(is_index, condition.args))):
            return condition
        lo, hi = self.bounds(condition.args[1] - condition.args[0])
        equal, apart = lo == hi == 0, lo > 0 or hi < 0
        holds, fails = {
            ops.LT: (lo > 0, hi <= 0),
            ops.LE: (lo >= 0, hi < 0),
            ops.EQ: (equal, apart),
            ops.NE: (apart, equal),
        }[condition.operator]
        return TRUE if holds else FALSE if fails else condition

    def _connected(self, system: list[Affine]) -> list[Affine]:
        """Add the constraints that bear on the system's variables, directly or through each other."""
        seen: set[Expr] = {_TARGET, sp.S.One}
        waiting = list(self.constraints)
        for constraint in system:  # grows as it is walked
            for variable in [v for v in constraint if v not in seen]:
                seen.add(variable)
                system += [c for c in waiting if variable in c] + [affine(c) for c in self._facts(variable)]
                waiting = [c for c in waiting if variable not in c]
        return system

    def _facts(self, term: Expr) -> list[Expr]:
        """What is at least 0 by the meaning of a term that is not affine."""
        if term.is_Symbol:
            return [term - 1] if term.is_positive else [term] if term.is_nonnegative else []
        if is_op(term, ops.DIV) and term.args[1].is_Integer and term.args[1] > 0:
            remainder = term.args[0] - term.args[1] * term
            return [remainder, term.args[1] - 1 - remainder]
        if is_op(term, ops.MOD) and term.args[1].is_positive:
            return [term, term.args[1] - 1 - term]
        if is_op(term, ops.ITEM, ops.LEN):
            return [term - 1]
        lo, hi = self._hull(term)
        facts = [sign * (term - int(end)) for sign, end in ((1, lo), (-1, hi)) if math.isfinite(end)]
        if is_op(term, ops.MAXIMUM, ops.MINIMUM):
            facts += [(term - argument) * (1 if term.operator == ops.MAXIMUM else -1) for argument in term.args]
        return facts

    def _hull(self, term: Expr) -> tuple[float, float]:
        if is_op(term, ops.INDEX) and self.limits:
            return self.limits(term.args[0])
        # The guard and the limits of a loop may mention this very term.
        inner = Region((a for a in self.loops if not (a.lo.has(term) or a.hi.has(term))), TRUE, self.limits)
        if is_op(term, ops.MAXIMUM, ops.MINIMUM):
            pick = max if term.operator == ops.MAXIMUM else min
            los, his = zip(*map(inner.bounds, term.args), strict=True)
            return pick(los), pick(his)
        if is_op(term, ops.SELECT):
            condition, then, otherwise = term.args
            a, b = inner.where(condition).bounds(then), inner.where(ops.NOT(condition)).bounds(otherwise)
            return min(a[0], b[0]), max(a[1], b[1])
        if is_op(term, ops.ABS):
            return 0, max(map(abs, inner.bounds(term.args[0])))
        if is_index(term) and (term.is_Mul or term.is_Pow):
            return product_range(map(inner.bounds, term.args if term.is_Mul else [term.base] * int(term.exp)))
        return -math.inf, math.inf


def product_range(factors: Iterable[tuple[float, float]]) -> tuple[float, float]:
    lo = hi = 1.0
    for limits in factors:
        corners = [a * b if a and b else 0 for a in (lo, hi) for b in limits]
        lo, hi = min(corners), max(corners)
    return lo, hi
