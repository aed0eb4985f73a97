"""Turns a scalar expression into a Python function of a frame, which gives the tensors, and of its loops' indices."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import itemgetter
from typing import Any

from flint import arb, fmpq
from sympy import Expr, Tuple

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, PI, Op, Operator, Read, is_index
from eqc.compiler.ir.program import Axis
from eqc.compiler.verify.refute.arithmetic import numbers
from eqc.compiler.verify.refute.arithmetic.budget import Kept, TooCostly, Undefined, budget
from eqc.compiler.verify.refute.arithmetic.functions import FUNCTIONS, LOG
from eqc.compiler.verify.refute.arithmetic.numbers import Comparator, Infinite, Number, as_integer, power
from eqc.compiler.verify.refute.arithmetic.symbolic_numbers import Polynomial

Indices = list[Any]
Formula = Callable[[Any, Indices], Number]


def is_continuous(axis: Axis) -> bool:
    """An integrand's axis. Its index is the position of the variable's value in the frame's `abscissae`."""
    return bool(axis.lo == -INFINITY)


def _kept() -> Number:
    raise Kept


def _undefined() -> Number:
    raise Undefined


def _item(values: Sequence[int], position: int) -> int:
    return values[position] if 0 <= position < len(values) else _undefined()


OPERATIONS: dict[Operator, Callable[..., Number]] = {
    **FUNCTIONS,
    ops.LT: Comparator.LT,
    ops.LE: Comparator.LE,
    ops.EQ: Comparator.EQ,
    ops.NE: Comparator.NE,
    ops.NOT: lambda condition: Comparator.EQ(condition, 0),
    ops.LOG1P: lambda x: LOG(1 + x),
    ops.MAXIMUM: numbers.maximum,
    ops.MINIMUM: numbers.minimum,
    ops.ABS: numbers.absolute,
    ops.SIGN: numbers.signum,
    ops.POW: power,
    ops.INDEX: as_integer,
    ops.DIV: lambda a, b: a // b if b else _undefined(),
    ops.MOD: lambda a, b: a % b if b else _undefined(),
    ops.ITEM: _item,
    ops.LEN: len,
    ops.UNDEFINED: _undefined,
    ops.KEPT: _kept,
}
"""The operators that take the values of all their arguments. SELECT, AND and OR take only those that they need."""


class Loops:
    """The formulas under some loops. Each loop's index has the same position among the `Indices`."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes = tuple(axes)
        self.slots = {axis.index: slot for slot, axis in enumerate(axes)}
        self._done: dict[Expr, Formula] = {}
        self.limits = [(self.integer(axis.lo), self.integer(axis.hi)) for axis in axes]

    def formula(self, expr: Expr) -> Formula:
        if expr not in self._done:
            self._done[expr] = self._compile(expr)
        return self._done[expr]

    def integer(self, expr: Expr) -> Formula:
        if expr in self.slots:
            slot = self.slots[expr]
            return lambda frame, at: at[slot]
        value = self.formula(expr)
        if expr in (INFINITY, -INFINITY):
            return lambda frame, at: -float("inf") if expr != INFINITY else float("inf")
        return value if is_index(expr) else lambda frame, at: as_integer(value(frame, at))

    def subscripts(self, exprs: Sequence[Expr]) -> Callable[[Any, Indices], tuple[int, ...]]:
        if len(exprs) > 1 and all(expr in self.slots for expr in exprs):
            pick = itemgetter(*(self.slots[expr] for expr in exprs))
            return lambda frame, at: pick(at)
        parts = list(map(self.integer, exprs))
        return lambda frame, at: tuple([part(frame, at) for part in parts])

    def span(self, slot: int, frame: Any, at: Indices) -> range:
        lo, hi = (limit(frame, at) for limit in self.limits[slot])
        if hi - lo > budget.limit - budget.spent:
            raise TooCostly("a range is too long")
        return range(lo, hi + 1)

    def points(self, slots: Sequence[int], frame: Any, at: Indices) -> Iterator[Indices]:
        """Runs `at` itself through these loops."""
        if not slots:
            yield at
            return
        for index in self.span(slots[0], frame, at):
            at[slots[0]] = index
            yield from self.points(slots[1:], frame, at) if slots[1:] else (at,)

    def contains(self, frame: Any, at: Any) -> bool:
        return all(lo(frame, at) <= index <= hi(frame, at) for index, (lo, hi) in zip(at, self.limits, strict=True))

    def _compile(self, expr: Expr) -> Formula:
        if isinstance(expr, Read):
            name, subscripts = expr.name, self.subscripts(expr.args)
            return lambda frame, at: frame.read(name, subscripts(frame, at))
        if expr.is_Atom:
            return self._atom(expr)
        parts = list(map(self.formula, expr.args))
        if expr.is_Add or expr.is_Mul:
            return reduce(_plus if expr.is_Add else _times, parts)
        if isinstance(expr, Tuple):
            return lambda frame, at: tuple([part(frame, at) for part in parts])
        operator = expr.operator if isinstance(expr, Op) else ops.POW
        if operator == ops.SELECT:
            return _select(*parts)
        if operator in (ops.AND, ops.OR):  # an earlier condition protects the later ones
            return reduce(
                lambda b, a: _select(a, b, _constant(0)) if operator == ops.AND else _select(a, _constant(1), b),
                parts[::-1],
            )
        function = OPERATIONS[operator]
        if len(parts) == 2:
            a, b = parts
            return lambda frame, at: function(a(frame, at), b(frame, at))
        return lambda frame, at: function(*[part(frame, at) for part in parts])

    def _atom(self, expr: Expr) -> Formula:
        if expr in self.slots:
            slot = self.slots[expr]
            if is_continuous(self.axes[slot]):
                return lambda frame, at: frame.abscissae[at[slot]]
            return lambda frame, at: at[slot]
        if expr.is_Rational:
            return _constant(int(expr) if expr.is_Integer else fmpq(int(expr.p), int(expr.q)))
        if expr == PI:
            return lambda frame, at: arb.pi()
        if expr == INFINITY:
            return _constant(Infinite(1))
        if not expr.is_Symbol:  # what SymPy makes of 1/0
            return lambda frame, at: _undefined()
        key = size_key(expr)
        return lambda frame, at: frame.sizes[key]


class DerivedSizes(dict[str, Any]):
    """Sizes, each derived from the others when it is first read."""

    def __init__(self, given: Mapping[str, Any], formulas: Mapping[str, Formula]) -> None:
        super().__init__(given)
        self.sizes, self.formulas = self, formulas

    def __missing__(self, key: str) -> Any:
        value = self.formulas[key](self, [])
        self[key] = tuple(map(as_integer, value)) if isinstance(value, tuple) else as_integer(value)
        return self[key]


def size_key(symbol: Expr) -> str:
    """That of the number of examples is `_I`, which no size of the user's can be."""
    return f"_{symbol.name}" if symbol.is_Dummy else str(symbol.name)


def _constant(value: Number) -> Formula:
    return lambda frame, at: value


def _plus(a: Formula, b: Formula) -> Formula:
    return lambda frame, at: a(frame, at) + b(frame, at)


def _times(a: Formula, b: Formula) -> Formula:
    return lambda frame, at: a(frame, at) * b(frame, at)


def _select(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    def chosen(frame: Any, at: Indices) -> Number:
        holds = condition(frame, at)
        if isinstance(holds, Polynomial):
            taken = holds.branch(lambda: then(frame, at))
            return taken + Comparator.EQ(holds, 0).branch(lambda: otherwise(frame, at))
        return then(frame, at) if holds else otherwise(frame, at)

    return chosen
