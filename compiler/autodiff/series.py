"""The series of a formula in powers of a small positive T, by arithmetic on truncated Laurent series."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from functools import reduce

import sympy as sp
from sympy import Expr

from eqc.compiler.interpreter.interpreter import value
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, PI, ZERO, Op, Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.ops import COMPARISONS, select
from eqc.compiler.ir.traversal import rebuild, transform

from .partials import edges, partials

T = sp.Dummy("t", positive=True)


class NoSeries(Exception):
    """The formula is not analytic there, or too few of its terms are known."""


@dataclass(frozen=True)
class Series:
    """Σ terms[k] T^(low + k), up to an error of the order T^high."""

    low: int
    terms: tuple[Expr, ...]

    @staticmethod
    def of(low: int, terms: list[Expr]) -> Series:
        """Its first term is not 0."""
        terms = [sp.expand(term) for term in terms]
        zeros = next((k for k, term in enumerate(terms) if term != 0), len(terms))
        return Series(low + zeros, tuple(terms[zeros:]))

    @property
    def high(self) -> int:
        return self.low + len(self.terms)

    def __getitem__(self, power: int) -> Expr:
        if power >= self.high:
            raise NoSeries
        return self.terms[power - self.low] if power >= self.low else ZERO

    def __add__(self, other: Series) -> Series:
        low, high = min(self.low, other.low), min(self.high, other.high)
        return Series.of(low, [self[k] + other[k] for k in range(low, high)])

    def __mul__(self, other: Series) -> Series:
        count = min(len(self.terms), len(other.terms))
        terms = [sp.Add(*(self.terms[j] * other.terms[k - j] for j in range(k + 1))) for k in range(count)]
        return Series.of(self.low + other.low, terms)

    def times(self, factor: Expr) -> Series:
        return Series.of(self.low, [factor * term for term in self.terms])

    def inverse(self) -> Series:
        terms = [1 / self[self.low]]
        for k in range(1, len(self.terms)):
            terms.append(-terms[0] * sp.Add(*(self.terms[j] * terms[k - j] for j in range(1, k + 1))))
        return Series.of(-self.low, terms)

    def sign(self) -> Expr:
        """Where the limit is a formula, its sign."""
        if self.terms and not _is_closed(self.terms[0]) and self.low:
            raise NoSeries
        return ops.SIGN(_settled(self[self.low], exact=False)) if self.terms else ZERO


class Expansion:
    """Each series starts with `length` terms, of which a cancellation loses some."""

    def __init__(self, length: int) -> None:
        self.length, self.known = length, dict[Expr, Series]()

    def __call__(self, expr: Expr) -> Series:
        if expr not in self.known:
            self.known[expr] = self._series(expr)
        return self.known[expr]

    def _constant(self, expr: Expr) -> Series:
        return Series.of(0, [expr, *[ZERO] * (self.length - 1)])

    def _series(self, expr: Expr) -> Series:
        if T not in symbols(expr):
            return self._constant(_settled(expr))
        if expr == T:
            return Series(1, self._constant(ONE).terms)
        if expr.is_Add or expr.is_Mul:
            return reduce(operator.add if expr.is_Add else operator.mul, map(self, expr.args))
        if expr.is_Pow:
            base = self(expr.base)
            return reduce(operator.mul, [base if expr.exp > 0 else base.inverse()] * abs(int(expr.exp)))
        if not isinstance(expr, Op):
            raise NoSeries
        match expr.operator, expr.args:
            case ops.SELECT, (condition, then, otherwise):
                return self._chosen(self._holds(condition), then, otherwise)
            case ops.MAXIMUM | ops.MINIMUM as name, (a, b):
                return self._chosen(self._holds(ops.LT(*((a, b) if name == ops.MAXIMUM else (b, a)))), b, a)
            case ops.ABS, (x,):
                return self(x).times(self(x).sign())
            case ops.SIGN, (x,):
                return self._constant(self(x).sign())
            case ops.POW, (base, power) if T in symbols(power):
                return self(ops.EXP(power * ops.LOG(base)))
        return self._composed(expr)

    def _holds(self, condition: Expr) -> Expr:
        if T not in symbols(condition):
            return condition
        if is_op(condition, *COMPARISONS):
            return condition.operator(self(condition.args[0] - condition.args[1]).sign(), 0)
        if not is_op(condition, ops.AND, ops.OR, ops.NOT):
            raise NoSeries
        return rebuild(condition, map(self._holds, condition.args))

    def _chosen(self, condition: Expr, then: Expr, otherwise: Expr) -> Series:
        if condition.is_Number:
            return self(then if condition else otherwise)
        a, b = self(then), self(otherwise)
        low, high = min(a.low, b.low), min(a.high, b.high)
        return Series.of(low, [select(condition, a[k], b[k]) for k in range(low, high)])

    def _composed(self, expr: Op) -> Series:
        """Taylor's series of a smooth function, in the one argument that varies."""
        argument, *others = (x for x in expr.args if T in symbols(x))
        inner, x = self(argument), Read("")
        if others or inner.low < 0 or expr.operator.is_condition or argument not in (edge[0] for edge in edges(expr)):
            raise NoSeries
        offset, power = inner + self._constant(-inner[0]), self._constant(ONE)
        derivative = Op(expr.operator, *(x if part == argument else part for part in expr.args))
        total = self._constant(ZERO)
        for k in range(self.length):
            at_start = transform(derivative, lambda node: inner[0] if node == x else node)
            total += power.times(_settled(at_start) / math.factorial(k))
            terms = partials(derivative, ONE, [""]).get(x, {})
            derivative, power = sp.Add(*(select(*term) for term in terms.items())), power * offset
        return total


def _is_closed(expr: Expr) -> bool:
    return not reads(expr) and symbols(expr) <= {PI, INFINITY}


def _settled(expr: Expr, exact: bool = True) -> Expr:
    """A function of numbers is replaced by its value, if that is a short fraction or need not be `exact`."""

    def evaluated(node: Expr) -> Expr:
        if not (_is_closed(node) and (isinstance(node, Op) or not exact)) or not math.isfinite(
            number := float(value(node, {}))
        ):
            return node
        return sp.Rational(number) if (64 * number).is_integer() or not exact else node

    expr = transform(expr, evaluated)
    if any(_is_closed(node) and not node.is_Number and not math.isfinite(value(node, {})) for node in nodes(expr)):
        raise NoSeries
    return expr
