"""The table of scalar operators: all that the passes know of each, in one row. `Operator` describes the columns.

The refuter has arithmetic of its own, and the back ends call the kernel library's function of the operator's name.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any, Self

import sympy as sp
from sympy import Expr

from .deferred import numpy, on_reals, own, special
from .expr import (
    FALSE,
    INFINITY,
    ONE,
    PI,
    TRUE,
    ZERO,
    Edge,
    Op,
    Operator,
    Read,
    Sign,
    SignRule,
    Stage,
    is_index,
    is_op,
    reads,
)

_LARGEST_EXACT_POWER = 4096


# Rules that many rows share.


def _identity(x: Any) -> Any:
    return x


def _always(*_: Expr) -> bool:
    return True


def _all_integers(*args: Expr) -> bool:
    return all(map(is_index, args))


def _on_numbers(function: Callable[..., Expr]) -> Callable[..., Expr | None]:
    return lambda *args: function(*args) if all(a.is_Number for a in args) else None


def _at(point: Expr, value: Expr) -> Callable[[Expr], Expr | None]:
    return lambda x: value if x == point else None


def _is(sign: Sign) -> SignRule:
    return lambda _, __: sign


def _sign_of_first(sign: Callable[[Expr], Sign], args: tuple[Expr, ...]) -> Sign:
    return sign(args[0])


def _sign_of_magnitude(sign: Callable[[Expr], Sign], args: tuple[Expr, ...]) -> Sign:
    return max(Sign.NONNEGATIVE, sign(args[0]))


def _sign_of_greatest(sign: Callable[[Expr], Sign], args: tuple[Expr, ...]) -> Sign:
    return max(map(sign, args))


# Conditions and choices.


def _comparison(name: str, holds: Callable[[Any, Any], Any], relation: Callable[..., Expr]) -> Operator:
    def fold(a: Expr, b: Expr) -> Expr | None:
        if (a.is_Number and b.is_Number) or (is_index(a) and is_index(b) and (a - b).is_Number):
            return TRUE if holds(a - b, 0) else FALSE
        return None

    return Operator(name, 2, fold=fold, numpy=holds, sympy=relation, is_condition=True)


def _fold_junction(neutral: Expr, *conditions: Expr) -> Expr:
    junction = AND if neutral == TRUE else OR
    parts = dict.fromkeys(p for c in conditions for p in (c.args if is_op(c, junction) else (c,)) if p != neutral)
    if 1 - neutral in parts or any(is_op(p, NOT) and p.args[0] in parts for p in parts):
        return 1 - neutral
    return Op(junction, *parts) if len(parts) > 1 else next(iter(parts), neutral)


def _junction(name: str, neutral: Expr, of_two: Callable[..., Any], sympy: Callable[..., Expr]) -> Operator:
    fold = partial(_fold_junction, neutral)
    return Operator(name, None, fold=fold, numpy=lambda *parts: reduce(of_two, parts), sympy=sympy, is_condition=True)


def _fold_not(condition: Expr) -> Expr | None:
    if condition.is_Number:
        return 1 - condition
    if is_op(condition, NOT):
        return condition.args[0]
    if is_op(condition, EQ, NE):
        return (NE if condition.operator is EQ else EQ)(*condition.args)
    if is_op(condition, LT, LE) and _all_integers(*condition.args):  # with a NaN, neither would hold
        return (LE if condition.operator is LT else LT)(*reversed(condition.args))
    return None


def _fold_select(condition: Expr, then: Expr, otherwise: Expr) -> Expr | None:
    if condition.is_Number or then == otherwise:
        return otherwise if condition == FALSE else then
    if is_op(condition, NOT) and then == 0:
        return select(condition.args[0], otherwise, then)
    if is_op(then, SELECT) and then.args[2] == otherwise:
        return select(AND(condition, then.args[0]), then.args[1], otherwise)
    return None


def _edges_of_choice(takes_second: Expr, first: Expr, second: Expr) -> tuple[Edge, ...]:
    return (first, ONE, NOT(takes_second)), (second, ONE, takes_second)


LT = _comparison("lt", operator.lt, sp.Lt)
LE = _comparison("le", operator.le, sp.Le)
EQ = _comparison("eq", operator.eq, sp.Eq)
NE = _comparison("ne", operator.ne, sp.Ne)
COMPARISONS = (LT, LE, EQ, NE)
AND: Operator = _junction("and", TRUE, numpy("logical_and"), sp.And)
OR: Operator = _junction("or", FALSE, numpy("logical_or"), sp.Or)
NOT: Operator = Operator("not", 1, fold=_fold_not, numpy=numpy("logical_not"), sympy=sp.Not, is_condition=True)
VANISHES = Operator(
    "vanishes", 2, numpy=own("vanishes"), is_condition=True,
    sympy=lambda a, b: sp.And(sp.Eq(a, 0), sp.Eq(sp.Function("is_finite")(b), 0)),
)  # fmt: skip
"""a is 0 and b is not finite, as in 0 log 0."""
SELECT: Operator = Operator(
    "select", 3, fold=_fold_select, numpy=numpy("where"), sympy=lambda c, a, b: sp.Piecewise((a, c), (b, True)),
    edges=lambda _, c, a, b: ((a, ONE, c), (b, ONE, NOT(c))),
    sign=lambda sign, args: min(map(sign, args[1:])), is_integer=lambda _, a, b: _all_integers(a, b),
)  # fmt: skip
MAXIMUM = Operator(
    "maximum", 2, fold=_on_numbers(max), numpy=numpy("maximum"), sympy=sp.Max,
    edges=lambda y, a, b: _edges_of_choice(LT(a, y), a, b),  # a tie goes to the first
    sign=_sign_of_greatest, is_integer=_all_integers,
)  # fmt: skip
MINIMUM = Operator(
    "minimum", 2, fold=_on_numbers(min), numpy=numpy("minimum"), sympy=sp.Min,
    edges=lambda y, a, b: _edges_of_choice(LT(y, a), a, b),
    sign=lambda sign, args: min(map(sign, args)), is_integer=_all_integers,
)  # fmt: skip
SIGN = Operator(
    "sign", 1, fold=_on_numbers(sp.sign), numpy=numpy("sign"), sympy=sp.sign, sign=_sign_of_first, is_builtin=True
)
ABS = Operator(
    "abs", 1, fold=_on_numbers(abs), slope=lambda x, y: SIGN(x), numpy=numpy("abs"), sympy=sp.Abs,
    sign=_sign_of_magnitude, is_integer=_all_integers, is_builtin=True,
)  # fmt: skip


def select(condition: Expr, then: Expr | int, otherwise: Expr | int = 0) -> Expr:
    return SELECT(condition, then, otherwise)


def all_of(conditions: Iterable[Expr]) -> Expr:
    return AND(*conditions)


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    return () if condition == TRUE else condition.args if is_op(condition, AND) else (condition,)


def between(lo: Expr, value: Expr, hi: Expr) -> Expr:
    return AND(LE(lo, value), LE(value, hi))


def is_finite(value: Expr) -> Expr:
    return LT(ABS(value), INFINITY)


# Integers.


def _fold_floor(value: Expr) -> Expr | None:
    if value.is_Number:
        return sp.floor(value)
    if reads(value):
        return None
    numerator, denominator = sp.fraction(sp.together(value))
    return DIV(numerator, denominator) if _all_integers(numerator, denominator) else None


def _fold_item(values: Expr, position: Expr) -> Expr | None:
    known = isinstance(values, sp.Tuple) and position.is_Integer and 0 <= position < len(values)
    return values[position] if known else None


DIV = Operator(
    "div", 2, fold=lambda a, b: a if b == 1 else a // b if a.is_Number and b.is_Number and b != 0 else None,
    numpy=numpy("floor_divide"), sympy=lambda a, b: sp.floor(a / b), is_integer=_always,
)  # fmt: skip
MOD = Operator(
    "mod", 2, fold=lambda a, b: ZERO if b == 1 else a % b if a.is_Number and b.is_Number and b != 0 else None,
    numpy=numpy("mod"), sympy=sp.Mod, is_integer=_always,
)  # fmt: skip
FLOOR = Operator("floor", 1, fold=_fold_floor, numpy=on_reals("floor"), sympy=sp.floor)
INDEX = Operator(
    "index", 1, fold=lambda x: x if is_index(x) else None, numpy=own("as_integer"), sympy=_identity,
    sign=_sign_of_first, is_integer=_always,
)  # fmt: skip
"""Says that a value read from a tensor is an integer."""
ITEM = Operator("item", 2, fold=_fold_item, numpy=own("item"), is_integer=_always)
"""An entry of a list of sizes, counted from 0."""
LEN = Operator(
    "len", 1, Stage.SYMBOLIC, fold=lambda values: sp.Integer(len(values)) if isinstance(values, sp.Tuple) else None,
    is_integer=_always,
)  # fmt: skip


# Smooth functions.


def _fold_pow(base: Expr, exponent: Expr) -> Expr | None:
    if exponent.is_Integer and abs(exponent) <= _LARGEST_EXACT_POWER:
        if isinstance(base, Op | Read) and exponent.p not in (0, 1):  # SymPy would only ask in vain what it knows of it
            return sp.Pow(base, exponent, evaluate=False)
        huge = base.is_Number and max(base.p.bit_length(), base.q.bit_length()) * abs(exponent) > 100_000
        return None if huge or (base == 0 and exponent < 0) else base**exponent
    if exponent.is_Number and exponent.q == 2 and abs(exponent) < 4:
        return SQRT(base) ** exponent.p if base != 0 else None
    if is_op(base, EXP):
        return EXP(base.args[0] * exponent)
    return ONE if base == 1 else None


def _edges_of_pow(y: Expr, base: Expr, power: Expr) -> tuple[Edge, ...]:
    by_base = base, power * POW(base, power - 1), OR(NE(power, 0), NE(base, 0))
    return by_base, (power, y * LOG(base), NE(base, 0))


def _edges_of_logaddexp(_: Expr, a: Expr, b: Expr) -> tuple[Edge, ...]:
    impossible = FALSE if a.is_Number or b.is_Number else EQ(MAXIMUM(a, b), -INFINITY)
    gap = select(impossible, 0, a - b)
    return (a, SIGMOID(gap), TRUE), (b, SIGMOID(-gap), TRUE)


def _slope_of_probit(p: Expr, y: Expr) -> Expr:
    """1 / φ(y), without the exponential, which would multiply the rounding of y."""
    tail, x = (select(LT(2 * p, 1), *pair) for pair in ((p, 1 - p), (-y, y)))
    return SQRT(2) / (tail * ERFC_HAZARD(x / SQRT(2)))


def _edges_of_log_bessel(y: Expr, order: Expr, x: Expr) -> tuple[Edge, ...]:
    """By the order it has no closed form. In extended precision, a central difference of the sixth order is enough."""
    step = (order + 1) / 1024
    gaps = (LOG_BESSEL(order + k * step, x) - LOG_BESSEL(order - k * step, x) for k in (1, 2, 3))
    by_order = sum(weight * gap for weight, gap in zip((45, -9, 1), gaps, strict=True)) / (60 * step)
    return (order, by_order, TRUE), (x, x / (2 * (order + 1)) * EXP(LOG_BESSEL(order + 1, x) - y), TRUE)


POW: Operator = Operator(
    "pow", 2, fold=_fold_pow, edges=_edges_of_pow, numpy=on_reals("power"), sympy=sp.Pow,
    sign=_sign_of_first, is_costly=True,
)  # fmt: skip
SQRT: Operator = Operator(
    "sqrt", 1, fold=lambda x: root if x.is_Number and (root := sp.sqrt(x)).is_Rational else None,
    slope=lambda x, y: 1 / (2 * y), numpy=on_reals("sqrt"), sympy=sp.sqrt, sign=_sign_of_magnitude, is_costly=True,
)  # fmt: skip
EXP: Operator = Operator(
    "exp", 1, fold=_at(ZERO, ONE), slope=lambda x, y: y, numpy=on_reals("exp"), sympy=sp.exp,
    sign=_is(Sign.POSITIVE), is_costly=True, is_builtin=True,
)  # fmt: skip
EXPM1 = Operator(
    "expm1", 1, slope=lambda x, y: EXP(x), numpy=on_reals("expm1"), sympy=lambda x: sp.exp(x) - 1,
    is_costly=True, is_builtin=True,
)  # fmt: skip
LOG: Operator = Operator(
    "log", 1, fold=_at(ONE, ZERO), slope=lambda x, y: POW(x, -1), numpy=on_reals("log"), sympy=sp.log,
    is_costly=True, is_builtin=True,
)  # fmt: skip
LOG1P = Operator(
    "log1p", 1, slope=lambda x, y: POW(1 + x, -1), numpy=on_reals("log1p"), sympy=lambda x: sp.log(1 + x),
    is_costly=True, is_builtin=True,
)  # fmt: skip
LOGADDEXP = Operator(
    "logaddexp", 2, edges=_edges_of_logaddexp, numpy=on_reals("logaddexp"),
    sympy=lambda a, b: sp.log(sp.exp(a) + sp.exp(b)), sign=_sign_of_greatest, is_costly=True,
)  # fmt: skip
SIGMOID: Operator = Operator(
    "sigmoid", 1, slope=lambda x, y: y * (1 - y), numpy=special("expit"), sympy=lambda x: 1 / (1 + sp.exp(-x)),
    sign=_is(Sign.POSITIVE), is_costly=True,
)  # fmt: skip
TANH = Operator(
    "tanh", 1, fold=_at(ZERO, ZERO), slope=lambda x, y: 1 - y**2, numpy=on_reals("tanh"), sympy=sp.tanh,
    is_costly=True, is_builtin=True,
)  # fmt: skip
SIN: Operator = Operator(
    "sin", 1, fold=_at(ZERO, ZERO), slope=lambda x, y: COS(x), numpy=on_reals("sin"), sympy=sp.sin,
    is_costly=True, is_builtin=True,
)  # fmt: skip
COS: Operator = Operator(
    "cos", 1, fold=_at(ZERO, ONE), slope=lambda x, y: -SIN(x), numpy=on_reals("cos"), sympy=sp.cos,
    is_costly=True, is_builtin=True,
)  # fmt: skip
ARCSIN = Operator(
    "arcsin", 1, slope=lambda x, y: 1 / SQRT((1 - x) * (1 + x)), numpy=on_reals("arcsin"), sympy=sp.asin,
    is_partial=True,
)  # fmt: skip
ARCCOS = Operator(
    "arccos", 1, slope=lambda x, y: -1 / SQRT((1 - x) * (1 + x)), numpy=on_reals("arccos"), sympy=sp.acos,
    is_partial=True,
)  # fmt: skip
ARCTAN = Operator(
    "arctan", 1, slope=lambda x, y: 1 / (1 + x**2), numpy=on_reals("arctan"), sympy=sp.atan, is_builtin=True
)
ERF = Operator(
    "erf", 1, slope=lambda x, y: 2 * EXP(-(x**2)) / SQRT(PI), numpy=special("erf"), sympy=sp.erf,
    is_costly=True, is_builtin=True,
)  # fmt: skip
ERFC = Operator(
    "erfc", 1, slope=lambda x, y: -2 * EXP(-(x**2)) / SQRT(PI), numpy=special("erfc"), sympy=sp.erfc,
    sign=_is(Sign.NONNEGATIVE), is_costly=True,
)  # fmt: skip
ERFINV = Operator(
    "erfinv", 1, slope=lambda x, y: SQRT(PI) * EXP(y**2) / 2, numpy=special("erfinv"), sympy=sp.erfinv,
    is_costly=True, is_partial=True,
)  # fmt: skip
PROBIT = Operator(
    "probit", 1, slope=_slope_of_probit, numpy=special("ndtri"), sympy=lambda p: sp.sqrt(2) * sp.erfinv(2 * p - 1),
    is_costly=True, is_partial=True,
)  # fmt: skip
ERFC_HAZARD: Operator = Operator(
    "erfc_hazard", 1, slope=lambda x, y: y * (y - 2 * x), numpy=own("erfc_hazard"),
    sympy=lambda x: 2 * sp.exp(-(x**2)) / (sp.sqrt(sp.pi) * sp.erfc(x)), is_costly=True, is_partial=True,
)  # fmt: skip
"""Minus the slope of log erfc."""
LOG_TAIL = Operator(
    "log_tail", 1, edges=lambda _, x: ((x, -ERFC_HAZARD(x), NE(x, INFINITY)),), numpy=own("log_tail"),
    sympy=lambda x: sp.log(sp.erfc(x) / 2), is_costly=True, is_partial=True,
)  # fmt: skip
POLYGAMMA: Operator = Operator(
    "polygamma", 2, edges=lambda _, order, x: ((x, POLYGAMMA(order + 1, x), TRUE),), numpy=special("polygamma"),
    sympy=sp.polygamma, is_partial=True,
)  # fmt: skip
LGAMMA = Operator(
    "lgamma", 1, slope=lambda x, y: POLYGAMMA(0, x), numpy=special("gammaln"), sympy=sp.loggamma, is_builtin=True
)
BESSEL_J: Operator = Operator(
    "bessel_j", 2, edges=lambda _, order, x: ((x, (BESSEL_J(order - 1, x) - BESSEL_J(order + 1, x)) / 2, TRUE),),
    numpy=special("jv"), sympy=sp.besselj, is_costly=True, is_partial=True,
)  # fmt: skip
LOG_BESSEL: Operator = Operator(
    "log_bessel", 2, edges=_edges_of_log_bessel, numpy=own("log_bessel"),
    sympy=lambda order, x: sp.log(sp.hyper([], [order + 1], x**2 / 4)), is_partial=True,
)  # fmt: skip
"""log(I_ν(x) Γ(ν + 1) / (x / 2)^ν)."""


# Random numbers.

MIX = Operator("mix", 2, numpy=own("mix"), is_integer=_always)
"""Hashes an integer into a state."""
UNIFORM = Operator("uniform", 1, numpy=own("uniform"), sign=_is(Sign.POSITIVE), is_costly=True)
"""The number in (0, 1) that a state stands for."""
POISSON = Operator("poisson", 2, numpy=own("poisson"))
"""The quantile of a probability, at a rate."""


# What the stabiliser writes.

TAIL_SIGMOID: Operator = Operator(
    "tail_sigmoid", 1, Stage.DIFFERENTIATED, slope=lambda x, y: y * TAIL_SIGMOID(-x), numpy=special("expit"),
    sign=_is(Sign.POSITIVE),
)  # fmt: skip
TAIL_TANH = Operator(
    "tail_tanh", 1, Stage.DIFFERENTIATED, slope=lambda x, y: 4 * TAIL_SIGMOID(2 * x) * TAIL_SIGMOID(-2 * x),
    numpy=on_reals("tanh"),
)  # fmt: skip
"""These two have the plain functions' values, and slopes that keep their digits where the functions saturate."""
EXTENDED = Operator("extended", 1, sympy=_identity, sign=_sign_of_first, is_costly=True)
"""See extended.py. Its value and its derivative are of the whole formula inside, so they are not in this row."""
SCALED = Operator(
    "scaled", 2, edges=lambda _, x, scale: ((x, scale, TRUE),), numpy=operator.mul, sympy=sp.Mul, sign=_sign_of_first
)
"""x times a constant, as a product that no pass takes apart."""
RESCALING = Operator("rescaling", 1, numpy=own("rescaling"), sympy=lambda _: ONE, sign=_is(Sign.POSITIVE))
"""The power of two that brings the terms of this sum of squares into range."""


# Failures.

UNDEFINED = Operator("undefined", None, numpy=lambda *_: math.nan, sympy=lambda *_: sp.nan, is_partial=True)
NO_BRANCH = UNDEFINED()
"""The value where no branch applies: NaN, until guard/cases.py makes it a failure."""
NOT_A_NUMBER = UNDEFINED(0)
"""A NaN that stays one."""
CHECKED = Operator("checked", 2, Stage.ENTRY, numpy=lambda x, _: x)
"""The first argument. The second fails if the matrix that it is an element of is not finite."""
SETTLED = Operator("settled", 1, numpy=_identity)
"""The status of a loop that halts once this is nowhere 0."""


class Failure(Op):
    """A NaN that is an error wherever it is selected. Unless it `is_certain`, single precision is retried in double."""

    __slots__ = ("hint", "is_certain", "message")
    message: str
    hint: str
    is_certain: bool

    def __new__(cls, message: str, hint: str = "", is_certain: bool = False) -> Self:
        node = super().__new__(cls, UNDEFINED)
        node.message, node.hint, node.is_certain = message, hint, is_certain
        return node

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.message, self.hint, self.is_certain

    _hashable_content = __getnewargs__


# What steers differentiation.

_UNFOLLOWED_JUMP = Failure(
    "this derivative moves a jump in the integrand or the slope, whose place is not known or is shared with another",
    "split the integral there, so that the place is one of its limits; or start a second equation at that time",
    is_certain=True,
)

PARTIAL = Operator("partial", 2, Stage.ENTRY, edges=lambda _, y, x: ((y, ONE, TRUE),))
"""The request for ∂y/∂x. Its edge only traces what it depends on: it is replaced before it is differentiated."""
SG: Operator = Operator(
    "sg", 1, Stage.ENTRY, fold=lambda x: None if reads(x) and not is_op(x, SG) else x, numpy=_identity,
    sign=_sign_of_first, is_builtin=True,
)  # fmt: skip
TWICE = Operator("twice", 0, Stage.ENTRY)
"""The slope of ONCE, which reverse mode refuses."""
ONCE = Operator("once", 1, Stage.ENTRY, edges=lambda _, step: ((step, TWICE(), TRUE),))
"""1, in a derivative that may not be differentiated again."""
IMPLICIT = Operator("implicit", 2, Stage.ENTRY, edges=lambda _, value, step: ((step, ONCE(step), TRUE),))
"""The value of the first argument, with the first derivative of the second."""
UNFOLLOWED = Operator(
    "unfollowed", 1, Stage.ENTRY,
    edges=lambda _, gap: ((gap, select(EQ(gap, gap), _UNFOLLOWED_JUMP), TRUE),),  # so that two jumps' do not cancel
)  # fmt: skip
"""0, with a derivative that fails."""


# Requests by which a numerical method checks itself. autodiff/method_checks.py answers them.

TANGENT = Operator("tangent", None, Stage.ENTRY)
"""The derivative of the first argument along a generic direction of the variables that the others name."""
TANGENT_BOUND = Operator("tangent_bound", None, Stage.ENTRY)
"""The size that TANGENT would have if none of its terms cancelled."""
EARLIER_TANGENTS = Operator("earlier_tangents", 1, Stage.ENTRY)
"""The sum of the TANGENTs of every order below the highest that is taken."""
HAS_TANGENTS = Operator("has_tangents", 0, Stage.ENTRY, is_condition=True)
"""Is some integral differentiated?"""
ABSORBED = Operator("absorbed", 2, Stage.ENTRY)
"""How much the first argument may have lost of small terms that were added, on its way from what the second reads."""
SATURATION = Operator("saturation", 2, Stage.ENTRY)
"""Positive where the first argument has passed through an underflow, on its way from what the second reads."""


# Requests that are answered by copying equations.

REPLACED = Operator("replaced", None, Stage.SIZED)
"""`replaced(y, x, new, …)`: an evaluation bar."""
KEPT = Operator("kept", 0, Stage.SIZED)
"""In what an evaluation bar puts in a tensor's place: this element still follows from the tensor's own equations."""
DRAWN = Operator("drawn", None, Stage.SIZED)
"""`drawn(y, number, source, …)`: y with another draw of those sources."""
NEAREST = Operator("nearest", 1, Stage.SYMBOLIC)
"""In a rule: the nearest point of the parameter's set."""
EDGE = Operator("edge", 3, Stage.DIFFERENTIATED, fold=lambda _, m, n: TRUE if m == n else None, is_condition=True)
"""`edge(graph, m, n)`: the pair is in the pattern of a sparse graph."""


# What only claims and derivations have. theory.py describes all but the last.

EXPECTED = Operator("expected", None, Stage.SYMBOLIC)
INTEGRAL = Operator("integral", 4, Stage.SYMBOLIC)
CALL = Operator("call", None, Stage.SYMBOLIC)
LIMIT = Operator("limit", 4, Stage.SYMBOLIC)
INTEGRAL_OVER = Operator("integral_over", 2, Stage.SYMBOLIC)
COMPOSED = Operator("composed", 8, Stage.SYMBOLIC)
INFIMUM = Operator("infimum", 2, Stage.SYMBOLIC)
MINIMISER = Operator("minimiser", 2, Stage.SYMBOLIC)
APPLIED = Operator("applied", None, Stage.SYMBOLIC)
"""The first argument, marked as the result of a call that the user wrote."""


# Complex numbers, which do not outlive their statement.

RE = Operator("re", 1, Stage.STATEMENT)
IM = Operator("im", 1, Stage.STATEMENT)
ARG = Operator("arg", 1, Stage.STATEMENT)
REAL = Operator("real", 1, Stage.STATEMENT)
"""Its argument, which must be real."""


OPERATORS = {row.name: row for row in globals().values() if isinstance(row, Operator)}
CONDITIONS = tuple(row for row in OPERATORS.values() if row.is_condition)
COSTLY = tuple(row for row in OPERATORS.values() if row.is_costly)
