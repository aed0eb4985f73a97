"""A scalar expression over the loops of an equation, as operations on arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.analysis.signs import Signs
from eqc.compiler.export import operators
from eqc.compiler.export.arrays import arithmetic, layout
from eqc.compiler.export.arrays.arithmetic import apply, cast, uncast
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, Source, node, number, value_of
from eqc.compiler.export.operators import refusal
from eqc.compiler.export.passes.draws import is_flag
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import (
    EXAMPLES,
    HALF,
    INFINITY,
    ONE,
    PI,
    Op,
    Operator,
    Read,
    factors,
    is_index,
    is_op,
    reads,
    symbols,
)
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import Axis, Equation, Program

from .digits import linear
from .values import Value, elementwise, merged

_FUNCTIONS = (
    ops.SIGN, ops.FLOOR, ops.POW, ops.SQRT, ops.EXP, ops.EXPM1, ops.LOG, ops.LOG1P, ops.SIGMOID, ops.TANH, ops.SIN,
    ops.COS, ops.ARCSIN, ops.ARCCOS, ops.ARCTAN, ops.ERF, ops.ERFC, ops.ERFINV, ops.PROBIT, ops.LGAMMA, ops.POLYGAMMA,
    ops.LOG_TAIL, ops.ERFC_HAZARD, ops.LOGADDEXP, operators.GELU,
)  # fmt: skip
"""Each printer has a row for these, under the same names."""
_TITLES = {ops.BESSEL_J: "a Bessel function", ops.LOG_BESSEL: "a Bessel function"}
_ALONG = (operators.SOFTMAX, operators.LOG_SOFTMAX, operators.STANDARDISED)


@dataclass(frozen=True)
class Surroundings:
    """What an equation's formulas may refer to."""

    program: Program
    signs: Signs
    scalars: Mapping[Expr, Node]
    """The symbols that are neither indices nor sizes."""
    read: Callable[[Read, Formulas], Value]


class Formulas:
    def __init__(self, around: Surroundings, equation: Equation, more_loops: Iterable[Axis] = ()) -> None:
        self.around, self.equation = around, equation
        self.loops = {loop.index: loop for loop in (*equation.loops, *more_loops)}
        written = (index for subscript in equation.at for index in self.loops if index in symbols(subscript))
        self.order = [self.loops[index] for index in dict.fromkeys((*written, *self.loops))]
        self.region = Region(self.loops.values(), limits=self._limits)
        self._known: dict[tuple[Expr, bool], Value] = {}

    def _limits(self, read: Expr) -> tuple[float, float]:
        domain = self.around.program.tensors[read.name].domain if isinstance(read, Read) else None
        if domain and domain.lo is not None and domain.hi is not None and (domain.lo + domain.hi).is_Integer:
            return int(domain.lo - domain.origin), int(domain.hi - domain.origin)
        return -float("inf"), float("inf")

    def real(self, expr: Expr) -> Value:
        return self.of(expr, Kind.REAL)

    def of(self, expr: Expr, kind: Kind) -> Value:
        """Arithmetic is on integers only where they are wanted, and all its operands are."""
        key = expr, kind == Kind.INT and self.is_whole(expr)
        if key not in self._known:
            self._known[key] = self._translated(expr, Kind.INT if key[1] else Kind.REAL)
        return self._known[key].map(partial(cast, kind=kind))

    def is_whole(self, expr: Expr) -> bool:
        if isinstance(expr, Read):
            return self.around.read(expr, self).node.kind == Kind.INT
        if is_op(expr, ops.SELECT):
            return all(map(self.is_whole, expr.args[1:]))
        if expr.is_Add or expr.is_Mul or is_op(expr, ops.MAXIMUM, ops.MINIMUM, ops.SG):
            return all(map(self.is_whole, expr.args))
        return is_index(expr)

    def positions(self, subscript: Expr, axis: Axis) -> Value:
        """Counted from 0. One that only a guard keeps in range is moved into it."""
        at = self.of(subscript - axis.lo, Kind.INT)
        if self.region.contains(subscript, axis):
            return at
        return at.map(lambda x: apply("clip", x, number(0), number(axis.size - 1)))

    def combined(self, name: str, *operands: Value) -> Value:
        return elementwise(partial(apply, name), operands, self.order)

    def selected(self, condition: Expr, then: Value, otherwise: Value) -> Value:
        flags = [part for part in conjuncts(condition) if is_flag(part)]
        rest = all_of(part for part in conjuncts(condition) if part not in flags)
        for part, build in ((rest, arithmetic.where), *((flag, arithmetic.choose) for flag in flags)):
            if part != ONE:
                operands = [then, otherwise, self.of(part, Kind.BOOL)]
                axes = merged(operands, self.order)
                a, b, test = (operand.aligned(axes) for operand in operands)
                then = Value(build(test, a, b), axes)
        return then

    def product(self, constant: Expr, above: Sequence[Value], below: Sequence[Value] = ()) -> Value:
        """`constant` is made of numbers and sizes. A sum that it divides by the number of terms is a mean."""
        above = [factor for factor in above if value_of(factor.node) != 1]
        for k, factor in enumerate(above):
            if factor.node.fn == Fn.REDUCE and factor.node.details[0] == "sum":
                x, axes = factor.node.args[0], factor.node.details[1]
                rest = constant * sp.Mul(*(x.shape[axis] for axis in axes))
                if abs(sp.numer(rest)) == 1 or (constant.has(EXAMPLES) and not rest.has(EXAMPLES)):
                    constant, above[k] = rest, Value(arithmetic.reduce("mean", x, axes), factor.axes)
        sign, size = (-1, -constant) if constant.could_extract_minus_sign() else (1, constant)
        top, bottom = (size, ONE) if _is_decimal(size) and above else sp.fraction(size)
        upper, lower = (
            sorted(
                [*([Value(number(own))] if own != 1 else []), *parts], key=lambda x: (len(x.axes), not x.node.is_number)
            )
            for own, parts in ((top, above), (bottom, below))
        )
        upper = upper or [Value(number(1))]
        if sign < 0:
            upper[0] = upper[0].map(_negated)
        times = partial(self.combined, "multiply")
        return self.combined("divide", reduce(times, upper), reduce(times, lower)) if lower else reduce(times, upper)

    def _translated(self, expr: Expr, kind: Kind) -> Value:
        if isinstance(expr, Read):
            return self.around.read(expr, self)
        if expr in self.around.scalars:
            return Value(self.around.scalars[expr])
        if self.is_constant(expr):
            return Value(number(expr))
        if (found := linear(expr, self.loops)) and len(found[0]) == 1:
            ((axis, step),), constant = found[0].items(), found[1]
            return Value(node(Fn.ARANGE, (), (constant + step * axis.lo, step), [axis.size], kind), (axis,))
        if expr.is_Add:
            return self._sum(expr, kind)
        if expr.is_Mul or (expr.is_Pow and expr.exp < 0):
            parts = _ordered(_as_divisor(part) for part in factors(expr) if not self.is_constant(part))
            below = [part for part in parts if part.is_Pow and part.exp < 0]
            above = [self.of(part, kind) for part in parts if part not in below]
            constant = sp.Mul(*filter(self.is_constant, factors(expr)))
            return self.product(constant, above, [self.real(1 / part) for part in below])
        if expr.is_Pow:
            return self.combined("pow", self.of(expr.base, kind), Value(number(expr.exp)))
        assert isinstance(expr, Op), expr
        return self._operation(expr, kind)

    def is_constant(self, expr: Expr) -> bool:
        """A number, ±∞, π, or a product of those and of sizes."""
        if expr.is_Mul or expr.is_Pow:
            return all(map(self.is_constant, expr.args))
        is_size = expr.is_Symbol and expr not in self.loops and expr not in self.around.scalars
        return bool(expr.is_Number or is_size or expr in (PI, INFINITY))

    def _sum(self, expr: Expr, kind: Kind) -> Value:
        """SymPy multiplies a number into a sum. Taken out again, it leaves a sum that may be used elsewhere too."""
        weights = {term.as_coeff_Mul()[0] for term in expr.args}
        if len(weights) == 1 and (weight := weights.pop()) != 1:
            return self.product(weight, [self.of(expr / weight, kind)])
        signed = [(bool(term.as_coeff_Mul()[0] < 0), term) for term in _ordered(expr.args)]
        terms = [(is_negative, self.of(-term if is_negative else term, kind)) for is_negative, term in signed]
        terms.sort(key=lambda term: (term[0], -len(term[1].axes)))  # so a bias comes after its product
        total = terms[0][1].map(_negated) if terms[0][0] else terms[0][1]
        for is_negative, term in terms[1:]:
            total = self.combined("subtract" if is_negative else "add", total, term)
        return total

    def _operation(self, expr: Op, kind: Kind) -> Value:
        operator, args = expr.operator, expr.args
        if operator.is_condition:
            return self._condition(expr)
        if operator in _ALONG:
            parameters = [self.real(x).node for x in args[1:] if x not in self.loops]
            axes = [self.loops[x] for x in args[1:] if x in self.loops]
            x = self.real(args[0]).including(axes)
            return Value(arithmetic.along(operator.name, x.node, x.positions(axes), *parameters), x.axes)
        match operator, args:
            case ops.SELECT, (condition, then, otherwise):
                return self.selected(condition, self.of(then, kind), self.of(otherwise, kind))
            case ops.MAXIMUM | ops.MINIMUM | ops.ABS, _:
                return self._kink(expr, kind)
            case ops.INDEX, (x,):
                return self.of(x, kind)
            case ops.DIV | ops.MOD, _:
                return self.combined(operator.name, *(self.of(x, Kind.INT) for x in args))
            case ops.ITEM, (table, position):
                at, items = (
                    self.positions(position, Axis(position, sp.S.Zero, sp.Integer(len(table) - 1))),
                    [len(table)],
                )
                return at.map(lambda x: layout.take(node(Fn.TABLE, (), tuple(table), items, Kind.INT), x, 0))
            case ops.SG, (x,):
                return self.of(x, kind).map(lambda x: x if x.is_number else apply("detach", x))
            case ops.EXTENDED, (x,):
                return self.real(x)
            case ops.SCALED, _:
                return self.combined("multiply", *map(self.real, args))
            case ops.UNDEFINED, _:
                return Value(number(sp.nan))
            case ops.SQRT, (x,) if x.is_Integer and x > 0:
                return self.combined("pow", Value(number(x)), Value(number(HALF)))
            case ops.LOG, (0,):
                return Value(number(-INFINITY))
            case ops.LOGADDEXP, (0, x) | (x, 0):
                return self.combined("softplus", self.real(x))
            case ops.POISSON, (u, rate):
                return self._poisson(self.real(u), self.real(rate))
            case operators.LOSS_AT | operators.GRADIENT_AT, (point, j):
                return self._objective(operator, self.real(point), self.loops[j])
        if operator not in _FUNCTIONS:
            raise refusal(_TITLES.get(operator, f"the function {operator}"), self.equation.span)
        return self.combined(operator.name, *map(self.real, args))

    def _kink(self, expr: Op, kind: Kind) -> Value:
        """The frameworks' own maxima divide the derivative at a tie, where the spec gives it all to the first."""
        operands = [self.of(x, kind) for x in expr.args]
        is_flat = all(is_op(x, ops.FLOOR, ops.SG) or not reads(x) for x in expr.args)
        if expr.operator is ops.ABS or kind == Kind.INT or is_flat:
            return self.combined(expr.operator.name, *operands)
        if expr.operator is ops.MAXIMUM and expr.args[0] == 0:
            return self.combined("relu", operands[1])
        a, b = operands
        ratio = expr.args[0].as_content_primitive()[0] / expr.args[1].as_content_primitive()[0]
        if expr.args[0] == ratio * expr.args[1]:  # a leaky ramp, whose sign decides
            zero, is_first_if_positive = Value(number(0)), bool(ratio > 1) == (expr.operator is ops.MAXIMUM)
            x = a if ratio > 1 else b
            test = self.combined("lt", x, zero) if is_first_if_positive else self.combined("lt", zero, x)
            return elementwise(arithmetic.where, [test, b, a], self.order)
        lower, upper = (a, b) if expr.operator is ops.MAXIMUM else (b, a)
        if a.node.is_number:  # so that a NaN comes through
            return elementwise(arithmetic.where, [self.combined("le", upper, lower), a, b], self.order)
        return elementwise(arithmetic.where, [self.combined("lt", lower, upper), b, a], self.order)

    def _condition(self, expr: Op) -> Value:
        match expr.operator, expr.args:
            case ops.AND | ops.OR, parts:
                return reduce(partial(self.combined, expr.operator.name), (self.of(x, Kind.BOOL) for x in parts))
            case ops.NOT, (part,):
                return self.combined("not", self.of(part, Kind.BOOL))
            case ops.VANISHES, (a, b):
                return self._condition(ops.AND(ops.EQ(a, 0), ops.NOT(ops.is_finite(b))))
            case ops.LT, (size, limit) if limit == INFINITY and is_op(size, ops.ABS):
                return self.combined("isfinite", self.real(size.args[0]))
            case ops.NE | ops.EQ, (flag, 0) if is_flag(expr):
                value = self._translated(flag, Kind.BOOL)
                return value if expr.operator is ops.NE else self.combined("not", value)
        a, b = expr.args
        if not (self.is_whole(a) and self.is_whole(b)):
            return self.combined(expr.operator.name, *(self.real(x).map(_compared) for x in (a, b)))
        shift = a.as_coeff_Add()[0] if a.as_coeff_Add()[0] == b.as_coeff_Add()[0] else 0
        sides = (self.of(x.args[0] if is_op(x, ops.INDEX) else x, self._kind(x)) for x in (a - shift, b - shift))
        return self.combined(expr.operator.name, *(side.map(_compared) for side in sides))

    def _kind(self, side: Expr) -> Kind:
        """A whole number that is held as a real one can be compared as it is."""
        return Kind.REAL if is_op(side, ops.INDEX) and not self.is_whole(side.args[0]) else Kind.INT

    def _objective(self, operator: Operator, point: Value, entry: Axis) -> Value:
        axes = (entry,) if operator is operators.GRADIENT_AT else ()
        return Value(node(Fn.MATRIX, [point.over([entry])], (operator.name,), [a.size for a in axes], Kind.REAL), axes)

    def _poisson(self, u: Value, rate: Value) -> Value:
        """The framework draws it. `u` only says how many draws there are, and which they are."""
        if u.node.home or u.node.fn != Fn.DRAW:
            raise refusal("a Poisson draw within a recurrence or a family of unlike members", self.equation.span)
        axes = merged([u, rate], self.order)
        rates = rate.over(axes)
        return Value(node(Fn.DRAW, [rates], ("poisson", u.node.details[1]), rates.shape, Kind.REAL), axes)


def _as_divisor(factor: Expr) -> Expr:
    """√(1/n) as 1/√n."""
    is_root = is_op(factor, ops.SQRT) and factor.args[0].is_Rational and factor.args[0].p == 1
    return 1 / ops.SQRT(1 / factor.args[0]) if is_root else factor


def _ordered(parts: Iterable[Expr]) -> list[Expr]:
    """SymPy's own order depends on how many indices the process has made."""
    return sorted(parts, key=lambda part: (bool(part.is_Number), [read.name for read in reads(part)], str(part)))


def _compared(x: Node) -> Node:
    """An input of zeros and ones may have any type."""
    return (
        x.args[0]
        if x.fn == Fn.CAST and x.args[0].fn == Fn.INPUT and x.args[0].details[0] != Source.TRAINING
        else uncast(x)
    )


def _negated(x: Node) -> Node:
    return number(-x.details[0]) if x.fn == Fn.NUMBER else apply("negate", x)


def _is_decimal(size: Expr) -> bool:
    """Was it likely written as one, and not as a division?"""
    return bool(size.is_Rational) and 10**20 % size.q == 0 and (size.p != 1 or size.q % 10 == 0)
