"""Prints scalar expressions. The same text serves for scalars and vectors, on the CPU and on a GPU."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, PI, Operator, Read, factors, is_index, is_op, nodes
from eqc.compiler.ir.extended import GAMMAS, ROUTINES
from eqc.compiler.ir.ops import CONDITIONS, select
from eqc.compiler.schedule.loop_ir import COMBINED_BY

from .extended import ExtendedPrinter
from .scopes import ATOM, PRODUCT, SUM, TEST, Fragment, Scopes, joined

_SIGNS = {ops.LT: "<", ops.LE: "<=", ops.EQ: "==", ops.NE: "!="}
_SIZED = re.compile(r"(sqrt\(real|real)\([-+.\de]+\)+|\d")
"""Where a line breaks should not depend on a size."""
_RENAMED = {ops.ABS: "absolute", ops.POW: "power"}


class Expressions:
    def __init__(self, scopes: Scopes, read: Callable[[Expr], Fragment], symbol: Callable[[Expr], Fragment]) -> None:
        self.scopes, self.read, self.symbol = scopes, read, symbol
        self.uses: Counter[Expr] = Counter()
        self.exact = 0
        """Above 0 inside `floor` and comparisons, where a quotient must round as written."""

    def expect(self, expr: Expr) -> None:
        """Note an expression that will be printed, so that its repeated parts get variables."""
        self.uses.update(argument for node in nodes(expr) for argument in node.args)

    def real(self, expr: Expr) -> Fragment:
        if expr.is_Number:
            return Fragment(f"real({_literal(expr)})")
        if is_op(expr, ops.INDEX):
            return self.real(expr.args[0])
        if is_op(expr, *CONDITIONS):
            return self.real(select(expr, 1))
        if is_index(expr) and not is_op(expr, ops.SELECT) and not _may_overflow(expr):
            return joined(f"number({(code := self.integer(expr)).text})", [code])
        if known := self.scopes.find(expr):
            return known
        code = self._real(expr)
        repeated = self.uses[expr] > 1 and not code.text.isidentifier()
        return self.scopes.assign("part", code, expr) if repeated or len(_SIZED.sub("", code.text)) > 60 else code

    def _real(self, expr: Expr) -> Fragment:
        if expr in (INFINITY, PI):
            return Fragment(str(expr))
        if isinstance(expr, Read) or is_op(expr, *COMBINED_BY):
            return self.read(expr)
        if expr.is_Add:
            return self._sum(expr, self.real)
        if expr.is_Mul or expr.is_Pow:
            return self._product(expr)
        if is_op(expr, ops.EXTENDED, *GAMMAS, *ROUTINES):
            return ExtendedPrinter(self.scopes, self.real, self.test).rounded(expr)
        match expr.operator, expr.args:
            case ops.SCALED, pair:
                parts = [self.real(factor) for factor in pair]
                return joined(" * ".join(part.within(ATOM) for part in parts), parts, PRODUCT)
            case ops.UNDEFINED, _:
                return Fragment("nan")
            case ops.SELECT, (condition, then, otherwise):
                return _call("select", self.test(condition), self.real(then), self.real(otherwise))
            case ops.SETTLED, (status,):
                code = self.scopes.assign("status", replace(self.real(status), level=self.scopes.level))
                with self.scopes.block(f"if {f'lanes_min({code.text})' if code.is_vector else code.text} == 0:"):
                    self.scopes.line("run[UNSETTLED] = 1")
                return code
            case ops.UNIFORM, (state,):
                return _call("uniform", self.integer(state))
            case ops.FLOOR, (x,):
                return _call("floor", self._exactly(x))
        return _call(function_name(expr.operator), *map(self.real, expr.args))

    def _exactly(self, expr: Expr) -> Fragment:
        self.exact += 1
        code = self.real(expr)
        self.exact -= 1
        return code

    def _sum(self, expr: Expr, term: Callable[[Expr], Fragment]) -> Fragment:
        signed = [(-1, term(-x)) if x.as_coeff_Mul()[0] < 0 else (1, term(x)) for x in expr.args]
        signed.sort(key=lambda pair: (-pair[0], pair[1].text.lstrip("-").isdigit(), pair[1].level))
        text = " ".join(f"{'+' if sign > 0 else '-'} {code.within(PRODUCT)}" for sign, code in signed)
        return joined(text[2:] if text[0] == "+" else "-" + text[2:], (code for _, code in signed), SUM)

    def _product(self, expr: Expr) -> Fragment:
        coefficient, rest = expr.as_coeff_Mul()
        above, below = list[Fragment](), list[Fragment]()
        if self.exact and coefficient.q != 1:
            below.append(self.real(sp.Integer(coefficient.q)))
            coefficient *= coefficient.q
        if abs(coefficient) != 1:
            above.append(self.real(abs(coefficient)))
        for base, power in (factor.as_base_exp() for factor in factors(rest)):
            (above if power > 0 else below).append(self._power(base, abs(int(power))))
        innermost = max(code.level for code in above + below)
        for divisor in [code for code in below if code.level < innermost and not self.exact]:
            below.remove(divisor)
            inverse = joined(f"real(1) / {divisor.within(ATOM)}", [divisor], PRODUCT)
            above.append(self.scopes.find(inverse.text) or self.scopes.assign("inverse", inverse, inverse.text))
        above.sort(key=lambda code: code.level)
        text = " * ".join(code.within(PRODUCT if k == 0 else ATOM) for k, code in enumerate(above)) or "real(1)"
        text += "".join(f" / {code.within(ATOM)}" for code in below)
        return joined(("-" if coefficient < 0 else "") + text, above + below, PRODUCT)

    def _power(self, base: Expr, count: int) -> Fragment:
        if count == 1:
            return self.real(base)
        half = self._power(base, count // 2)
        half = half if half.text.isidentifier() else self.scopes.assign("part", half, base ** (count // 2))
        parts = [half, half, self.real(base)] if count % 2 else [half, half]
        return joined(" * ".join(part.within(ATOM) for part in parts), parts, PRODUCT)

    def integer(self, expr: Expr) -> Fragment:
        if expr.is_Integer:
            return Fragment(str(expr), binding=ATOM if expr >= 0 else PRODUCT)
        if expr.is_Symbol:
            return self.symbol(expr)
        if expr.is_Add:
            return self._sum(expr, self.integer)
        if expr.is_Mul or expr.is_Pow:
            parts = [self.integer(x) for x in (expr.args if expr.is_Mul else [expr.base] * int(expr.exp))]
            return joined(" * ".join(part.within(ATOM) for part in parts), parts, PRODUCT)
        match expr.operator, expr.args:
            case ops.INDEX, (x,):
                key = "integer", x
                return self.scopes.find(key) or self.scopes.assign("index", _call("trunc", self._exactly(x)), key)
            case ops.DIV | ops.MOD, (a, b):
                parts = [self.integer(a), self.integer(b if b.is_Integer else select(ops.EQ(b, 0), 1, b))]
                sign = " // " if expr.operator == ops.DIV else " % "
                return joined(sign.join(part.within(ATOM) for part in parts), parts, PRODUCT)
            case ops.SELECT, (condition, then, otherwise):
                return _call("select", self.test(condition), self.integer(then), self.integer(otherwise))
            case ops.ITEM, (values, position):
                chosen = values[-1]
                for k, value in enumerate(values[:-1]):
                    chosen = select(ops.EQ(position, k), value, chosen)
                return self.integer(chosen)
        return _call(function_name(expr.operator), *map(self.integer, expr.args))

    def test(self, expr: Expr) -> Fragment:
        if expr.is_Number:
            return Fragment(str(bool(expr)))
        if is_op(expr, *_SIGNS):
            counted = all(is_index(x) and not is_op(x, ops.INDEX) and not _is_high_power(x) for x in expr.args)
            a, b = map(self.integer if counted else self._exactly, expr.args)
            return joined(f"{a.within(SUM)} {_SIGNS[expr.operator]} {b.within(SUM)}", [a, b], TEST)
        if is_op(expr, ops.AND, ops.OR):
            parts = [self.test(part) for part in expr.args]
            sign = " & " if expr.operator == ops.AND else " | "
            return joined(sign.join(part.within(ATOM) for part in parts), parts, TEST)
        if is_op(expr, ops.NOT):
            return _call("negate", self.test(expr.args[0]))
        if is_op(expr, ops.VANISHES):
            weight, factor = expr.args
            return self.test(ops.AND(ops.EQ(weight, 0), ops.NOT(ops.LT(ops.ABS(factor), INFINITY))))
        return self.test(ops.NE(expr, 0))


def function_name(operator: Operator) -> str:
    """In the kernel library."""
    return _RENAMED.get(operator, operator.name)


def _may_overflow(expr: Expr) -> bool:
    """A power or a product of indices can leave 64 bits, so as a value it is computed in floating point."""
    if expr.is_Pow or (expr.is_Mul and not (len(expr.args) == 2 and expr.args[0].is_Number)):
        return True
    if expr.is_Add or expr.is_Mul or is_op(expr, ops.MAXIMUM, ops.MINIMUM, ops.ABS):
        return any(map(_may_overflow, expr.args))
    return bool(expr.is_Integer and abs(expr) >= 2**31)


def _is_high_power(expr: Expr) -> bool:
    return any(node.is_Pow and node.exp > 2 for node in nodes(expr))


def _call(name: str, *args: Fragment) -> Fragment:
    return joined(f"{name}({', '.join(argument.text for argument in args)})", args)


def _literal(number: Expr) -> str:
    value = float(number)
    return str(int(value)) if number.is_Integer and abs(value) < 1e15 else repr(value)
