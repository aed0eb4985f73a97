"""What the prover knows of each smooth function, in one row; and a scalar operator in, its polynomial out.

A smooth operator of ir/ops.py needs no row here. Without one it is opaque: equal arguments give equal values, it may
have no value anywhere, and its derivative is its own row's `slope`, if that is a smooth formula.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import PI, Op, Operator, Stage, nodes

from . import constructors as f
from . import kinds
from .kinds import Kind
from .polynomial import ONE, ZERO, NoProof, Poly, add, atom, multiply, number


@dataclass(frozen=True, eq=False, repr=False)
class Function(Kind):
    """A kind of atom. Calling it builds one."""

    is_strict: bool = True
    slope: Callable[[Poly, Poly], Poly] | None = None
    """From the argument and the result."""
    parity: int = 0
    """−1 if it is odd, and 1 if it is even."""
    at_zero: int | None = None
    bound: int | None = None
    """Its absolute value is no more than this, and is less unless it `attains_bound`."""
    attains_bound: bool = False
    is_increasing: bool = False
    """Strictly. Each that is so is also odd, and keeps the sign of its argument."""
    sympy: type | None = None
    """SymPy's function with the same value at every real argument."""
    has_special_values: bool = False
    """It is worth asking SymPy for its value at a constant."""
    is_in_own_slope: bool = False
    """Its slope is a function of its result, so a name for that result can stay in a derivative."""
    by_exponentials: Callable[[Poly], Poly] | None = None

    def __call__(self, *args: Poly) -> Poly:
        if self.at_zero is not None and not any(args):
            return number(self.at_zero)
        if not (self.parity and all(args)):
            return atom(self, *args).poly
        sign, inside = f.oriented(*args)
        return atom(self, inside).poly * (sign if self.parity < 0 else 1)


def _tanh_by_exponentials(x: Poly) -> Poly:
    grown = f.exp(x * 2)
    return (grown - 1) * f.power(grown + 1, -1)


SIN: Function = Function(
    "sin", is_smooth=True, slope=lambda x, y: COS(x), parity=-1, at_zero=0, bound=1, attains_bound=True,
    sympy=sp.sin, has_special_values=True,
)  # fmt: skip
COS: Function = Function(
    "cos", is_smooth=True, slope=lambda x, y: -SIN(x), parity=1, at_zero=1, bound=1, attains_bound=True,
    sympy=sp.cos, has_special_values=True,
)  # fmt: skip
TANH = Function(
    "tanh", is_smooth=True, slope=lambda x, y: ONE - y * y, parity=-1, at_zero=0, bound=1, is_increasing=True,
    sympy=sp.tanh, is_in_own_slope=True, by_exponentials=_tanh_by_exponentials,
)  # fmt: skip
ARCTAN = Function(
    "arctan", is_smooth=True, slope=lambda x, y: f.power(x * x + 1, -1), parity=-1, at_zero=0, is_increasing=True,
    sympy=sp.atan, has_special_values=True,
)  # fmt: skip
ERF = Function(
    "erf", is_smooth=True, slope=lambda x, y: f.exp(-x * x) * f.power(f.PI, -f.HALF) * 2, parity=-1, at_zero=0,
    bound=1, is_increasing=True, sympy=sp.erf,
)  # fmt: skip
POLYGAMMA = Function("polygamma", is_partial=True, is_strict=False)
LGAMMA = Function("lgamma", is_partial=True, slope=lambda x, y: POLYGAMMA(ZERO, x), has_special_values=True)

KNOWN = {ops.OPERATORS[row.name]: row for row in globals().values() if isinstance(row, Function)}

_SMOOTH_FORMULAS: dict[Operator, Callable[..., Poly]] = {
    ops.POW: f.raised,
    ops.SQRT: lambda x: f.power(x, f.HALF),
    ops.EXP: f.exp,
    ops.EXPM1: lambda x: f.exp(x) - 1,
    ops.LOG: f.log,
    ops.LOG1P: lambda x: f.log(x + 1),
}
_FORMULAS: dict[Operator, Callable[..., Poly]] = {
    **_SMOOTH_FORMULAS,
    ops.ABS: f.absolute,
    ops.SIGN: f.sign,
    ops.MAXIMUM: f.maximum,
    ops.MINIMUM: lambda x, y: -f.maximum(-x, -y),
    ops.FLOOR: f.floor,
    ops.INDEX: f.as_integer,
    ops.DIV: lambda x, y: f.floor(x * f.power(y, -1)),
    ops.MOD: lambda x, y: x - y * f.floor(x * f.power(y, -1)),
    ops.SG: lambda x: atom(kinds.SG, x).poly,
    ops.UNDEFINED: lambda: f.UNDEFINED,
}
"""The operators that are written in the normal form's own terms."""
_X, _Y = sp.Dummy("x"), sp.Dummy("y")


@cache
def function_of(operator: Operator) -> Function | None:
    """None unless it is a smooth function of numbers that stays an atom."""
    if operator in KNOWN:
        return KNOWN[operator]
    is_differentiable = operator.until == Stage.LOWERED and (operator.slope or operator.edges)
    if not is_differentiable or operator in _FORMULAS or operator is ops.SELECT:
        return None
    return Function(operator.name, is_partial=True, slope=lambda x, y: _slope_from_row(operator, x, y))


def _slope_from_row(operator: Operator, x: Poly, y: Poly) -> Poly:
    """A slope with a branch in it may be right, but the derivative of each branch need not be where they meet."""
    if operator.slope is None:
        raise NoProof
    formula = sp.sympify(operator.slope(_X, _Y))
    used = (node.operator for node in nodes(formula) if isinstance(node, Op))
    if not all(row in _SMOOTH_FORMULAS or function_of(row) for row in used):
        raise NoProof
    leaves = {_X: x, _Y: y, PI: f.PI}

    def visit(node: Expr) -> Poly:
        return leaves[node] if node in leaves else arithmetic(node, visit)

    return visit(formula)


def arithmetic(node: Expr, visit: Callable[[Expr], Poly]) -> Poly:
    """A number, a sum, a product, a power or a function of numbers. `visit` gives its arguments."""
    if node.is_Rational:
        return number(Fraction(node.p, node.q))
    if node.is_Add or node.is_Mul:
        return (add if node.is_Add else multiply)(map(visit, node.args))
    if node.is_Pow:
        return f.raised(visit(node.base), visit(node.exp))
    if isinstance(node, Op) and (build := _FORMULAS.get(node.operator) or function_of(node.operator)):
        return build(*map(visit, node.args))
    raise NoProof
