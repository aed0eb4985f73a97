"""Prints what is computed beyond the model's precision, as calls of scalar routines. A vector goes a lane at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import PI, factors, is_op
from eqc.compiler.ir.extended import GAMMAS, ROUTINES, inner_parts, spelled_out, unrounded
from eqc.compiler.ir.ops import all_of

from .scopes import Fragment, Scopes, joined

_QUICK = (ops.LOG, ops.EXP, ops.LGAMMA, ops.POLYGAMMA)
"""These need fewer digits where each argument of Γ is mild, as the cost model defines that."""


class ExtendedPrinter:
    """Prints one expression. A Fragment that is a vector stands here for its value in the lane `lane`."""

    def __init__(self, scopes: Scopes, real: Callable[[Expr], Fragment], test: Callable[[Expr], Fragment]) -> None:
        self.scopes, self.real, self.test = scopes, real, test
        self.uses: Counter[Expr] = Counter()
        self.known: dict[Expr, Fragment] = {}
        self.in_lane: list[str] = []
        self.is_mild: Fragment | None = None

    def rounded(self, expr: Expr) -> Fragment:
        if is_op(expr, *ROUTINES):
            operands = [self._operand(self.real(argument)) for argument in expr.args]
            code = joined(f"real({expr.operator.name}({', '.join(f'dd({x.text})[0]' for x in operands)}))", operands)
        else:
            plain = spelled_out(expr)
            self.uses.update(part for node in set(unrounded(plain)) for part in inner_parts(node))
            gammas = [node for node in unrounded(plain) if is_op(node, *GAMMAS)]
            if gammas:
                sizes = (ops.LT(ops.ABS(x), cost_model.MILD_GAMMA_ARGUMENT) for node in gammas for x in node.args)
                self.is_mild = self._operand(self.scopes.assign("mild", self.test(all_of(sizes))))
            code = self._double(plain)
            code = replace(code, text=f"real({code.text}[0])")
        if not code.is_vector:
            return self.scopes.assign("part", code, expr)
        result = self.scopes.assign("part", replace(code, text="spread(0)"), expr)
        self.scopes.line("for lane in range(LANES):", result.level)
        for line in (*self.in_lane, f"{result.text} = put({result.text}, lane, {code.text})"):
            self.scopes.line(f"    {line}", result.level)
        return result

    def _operand(self, code: Fragment) -> Fragment:
        if not code.is_vector:
            return code
        named = code if code.text.isidentifier() else self.scopes.assign("part", code)
        return replace(named, text=f"pick({named.text}, lane)")

    def _double(self, node: Expr) -> Fragment:
        if node not in self.known:
            code = self._computed(node)
            is_shared = self.uses[node] > 1
            if inner_parts(node) and not code.is_vector and (is_shared or code.level < self.scopes.level):
                code = self.scopes.assign("long", code)
            elif inner_parts(node) and is_shared:
                name = self.scopes.names.fresh("long")
                self.in_lane.append(f"{name} = {code.text}")
                code = replace(code, text=name)
            self.known[node] = code
        return self.known[node]

    def _computed(self, node: Expr) -> Fragment:
        if node.is_Rational or node == PI:
            return _constant(sp.Rational(sp.pi.evalf(40)) if node == PI else node)
        if not inner_parts(node):
            return _call("dd", [self._operand(self.real(node))])
        if node.is_Add:
            return _folded("dd_add", map(self._double, node.args))
        if node.is_Mul or node.is_Pow:
            return self._product(node)
        if is_op(node, ops.SELECT):
            parts = [self._operand(self.test(node.args[0])), *map(self._double, node.args[1:])]
            return joined(f"({parts[1].text} if {parts[0].text} else {parts[2].text})", parts)
        code, mild = _call(f"dd_{node.operator.name}", args := list(map(self._double, node.args))), self.is_mild
        if mild and node.operator in _QUICK and mild.level <= code.level and mild.is_vector <= code.is_vector:
            return _call(f"quick_{node.operator.name}", [mild, *args])
        return code

    def _product(self, node: Expr) -> Fragment:
        coefficient, rest = node.as_coeff_Mul()
        if coefficient == -1:
            return _call("dd_negative", [self._double(rest)])
        above, below = list[Fragment](), list[Fragment]()
        for factor in factors(node):
            base, power = (factor.base, int(factor.exp)) if factor.is_Pow else (factor, 1)
            code = self._double(base)
            raised = [code] * abs(power) if abs(power) <= 2 else [_call("dd_pow", [code, _constant(abs(factor.exp))])]
            (above if power > 0 else below).extend(raised)
        numerator = _folded("dd_multiply", above or [_constant(sp.S.One)])
        return _folded("dd_divide", [numerator, *below])


def _constant(number: Expr) -> Fragment:
    high = float(number)
    if abs(high) == float("inf"):
        return Fragment("dd(inf)" if high > 0 else "dd(-inf)")
    return Fragment(repr((high, float(number - sp.Rational(high)))))


def _call(name: str, args: Iterable[Fragment]) -> Fragment:
    args = list(args)
    return joined(f"{name}({', '.join(argument.text for argument in args)})", args)


def _folded(name: str, args: Iterable[Fragment]) -> Fragment:
    return reduce(lambda a, b: _call(name, [a, b]), args)
