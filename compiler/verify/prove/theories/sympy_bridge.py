"""The bridge to SymPy: closed forms of constants, integrals and series."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import sympy as sp
from sympy import Expr

from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.functions import ERF, KNOWN, LGAMMA
from eqc.compiler.verify.prove.terms.kinds import Kind
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    Atom,
    NoProof,
    Number,
    Poly,
    add,
    multiply,
    number,
    term,
)

from .context import Context
from .intervals import NONNEGATIVE, NONZERO, POSITIVE, times

_TO_SYMPY: dict[Kind, Callable[..., Expr]] = {
    kinds.EXP: sp.exp,
    kinds.ABS: sp.Abs,
    **{row: row.sympy for row in KNOWN.values() if row.sympy},
}
_FROM_SYMPY: dict[type, Callable[..., Poly]] = {
    **{row.sympy: row for row in KNOWN.values() if row.sympy},
    sp.exp: f.exp,
    sp.Abs: f.absolute,
    sp.log: f.log,
    sp.loggamma: LGAMMA,
    sp.erfc: lambda x: ONE - ERF(x),
    sp.sinh: lambda x: (f.exp(x) - f.exp(-x)) * f.HALF,
    sp.cosh: lambda x: (f.exp(x) + f.exp(-x)) * f.HALF,
    sp.Pow: f.raised,
    sp.Add: lambda *parts: add(parts),
    sp.Mul: lambda *parts: multiply(parts),
}


class Bridge:
    """Whatever does not have the `variable` in it goes over as a symbol, with the sign that it is known to have."""

    def __init__(self, context: Context, variable: Atom | None = None) -> None:
        self.context, self.variable = context, variable
        self.symbols: dict[Poly, Expr] = {}

    def there(self, p: Poly) -> Expr:
        parts = (sp.Rational(c) * sp.Mul(*(self._power(a, e) for a, e in m)) for m, c in p.terms.items())
        return sp.Add(*parts)

    def _power(self, a: Atom, exponent: Number) -> Expr:
        base = a.args[0] if a.kind == kinds.BASE else a.poly
        if exponent.denominator > 1 and not self.context.signs(base) <= NONNEGATIVE:
            if self.variable in a.free and exponent.denominator % 2:
                raise NoProof  # SymPy's odd root of a negative number is complex
            if self.variable not in a.free:
                return self.symbol(term([(a, exponent)]))
        return self._atom(a) ** sp.Rational(exponent)

    def _atom(self, a: Atom) -> Expr:
        if a.kind == kinds.PI:
            return sp.pi
        constant = all(x.kind == kinds.PI or x.args for x in a.atoms) and not any(
            f.tensor_of(x) or x.bound for x in a.atoms
        )
        if a is self.variable or not (self.variable in a.free or constant):
            return self.symbol(a.poly)
        for inner, e in a.args[0].factors if a.kind == kinds.EXP else ():  # SymPy sums xᵏ, and not exp(k log x)
            if (
                inner.kind == kinds.LOG
                and e == 1
                and self.variable not in inner.free
                and self.context.signs(inner.args[0]) == POSITIVE
            ):
                return self.there(inner.args[0]) ** self.there(a.args[0] * term([(inner, -1)]))
        args = [self.there(arg) for arg in a.args]
        if a.kind == kinds.LOG:
            return sp.log(sp.Abs(args[0]) if a.name and not self.context.signs(a.args[0]) <= NONNEGATIVE else args[0])
        if a.kind == LGAMMA and self.context.signs(a.args[0]) == POSITIVE:
            return sp.log(sp.gamma(args[0]))
        if a.kind in _TO_SYMPY:
            return _TO_SYMPY[a.kind](*args)
        if a.kind == kinds.BASE or (
            a.kind == kinds.POW and (a.args[1].is_integer or self.context.signs(a.args[0]) <= NONNEGATIVE)
        ):
            return args[0] if a.kind == kinds.BASE else args[0] ** args[1]
        raise NoProof

    def symbol(self, p: Poly) -> Expr:
        if p not in self.symbols:
            signs = self.context.signs(p)
            known = {
                "positive": POSITIVE,
                "negative": times(POSITIVE, -1),
                "nonnegative": NONNEGATIVE,
                "nonzero": NONZERO,
            }
            traits = {name: True for name, allowed in known.items() if signs <= allowed}
            self.symbols[p] = sp.Dummy(**traits, **{"integer" if p.is_integer else "real": True})
        return self.symbols[p]

    def back(self, expr: Expr) -> Poly:
        """Where SymPy's answer has conditions or divides, that must be known to be right for every value."""
        if expr.is_Rational:
            return number(Fraction(expr.p, expr.q))
        named = {symbol: p for p, symbol in self.symbols.items()} | {sp.pi: f.PI, sp.E: f.exp(ONE)}
        if expr in named:
            return named[expr]
        if isinstance(expr, sp.Piecewise) and self._holds(expr.args[0].cond):
            return self.back(expr.args[0].expr)
        if isinstance(expr, sp.gamma | sp.factorial):
            x = self.back(expr.args[0]) + int(isinstance(expr, sp.factorial))
            if self.context.signs(x) == POSITIVE:
                return f.exp(LGAMMA(x))
        if type(expr) not in _FROM_SYMPY:
            raise NoProof
        args = [self.back(arg) for arg in expr.args]
        if isinstance(expr, sp.log) or (expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0)):
            divides = expr.is_Pow and expr.exp.is_Integer
            if not self.context.signs(args[0]) <= (
                NONZERO if divides else NONNEGATIVE if expr.is_Pow and expr.exp.is_positive else POSITIVE
            ):
                raise NoProof
        return _FROM_SYMPY[type(expr)](*args)

    def _holds(self, condition: Expr) -> bool:
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self._holds, condition.args))
        if not condition.is_Relational or condition.rel_op == "==":
            return bool(condition == sp.true)
        if condition.rel_op == "!=":
            return self.context.signs(self.back(condition.lhs - condition.rhs)) <= NONZERO
        allowed, small = NONNEGATIVE if "=" in condition.rel_op else POSITIVE, condition.lts
        ends = (small.args[0], -small.args[0]) if isinstance(small, sp.Abs) else (small,)
        return all(self.context.signs(self.back(condition.gts - end)) <= allowed for end in ends)
