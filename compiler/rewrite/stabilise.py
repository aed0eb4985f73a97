"""Computes naive formulas stably, by one transform: a value becomes mantissa · exp(exponent).

Products add exponents, and sums take out their greatest. The transform is used under a logarithm, and in a quotient
whose divisor has an exponent. It looks through definitions, but never through a name that is differentiated by.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from ..program import Builder, Equation, Program, indices
from ..scalars import (
    HALF,
    INFINITY,
    ONE,
    UNDEFINED,
    ZERO,
    Op,
    Read,
    factors,
    is_op,
    op,
    reads,
    replace_nodes,
    select,
    substitute,
    symbols,
)  # fmt: skip
from .exponents import cancelled, exponential, is_negated, tidy
from .signs import POSITIVE, Signs

_LARGEST_SHIFT = 80
"""exp of this is finite in single precision. Only a term whose mantissa is 0 can lie above the shift at all."""


class Form(NamedTuple):
    mantissa: Expr
    exponent: Expr = ZERO


@dataclass(frozen=True)
class Reach:
    """How far the transform goes. Each sum costs one, so that it never takes in a whole network."""

    use: str
    """log, directly under one; mixture, in a sum under one; or quotient."""
    sums: int = 2
    definitions: bool = True

    def into_sum(self) -> Reach:
        return replace(self, use="mixture" if self.use == "log" else self.use, sums=self.sums - 1)


def stabilise(program: Program, varied: frozenset[str]) -> Program:
    stabiliser = _Stabiliser(program, varied)
    for equation in program.equations:
        stable = equation.map(stabiliser.value)
        stabiliser.builder.equations.append(stable)
    return stabiliser.builder.program()


class _Stabiliser:
    def __init__(self, program: Program, varied: frozenset[str]) -> None:
        self.program, self.varied = program, varied
        self.builder, self.signs = Builder(program, keep_equations=False), Signs(program, varied)
        self._tensors: dict[tuple[str, Reach], Form | None] = {}

    def value(self, expr: Expr) -> Expr:
        return replace_nodes(expr, self._rewritten)

    def _rewritten(self, node: Expr) -> Expr | None:
        if is_op(node, "log", "log1p") and reads(node):
            form = self.form(node.args[0] + int(node.name == "log1p"), Reach("log"))
            return tidy(form.exponent + self._log(form.mantissa))
        if not (node.is_Mul or node.is_Pow):
            return None
        if logs := [factor for factor in factors(node) if is_op(factor, "log") and reads(factor)]:
            return _weighted(self.value(node / logs[0]), self.value(logs[0]))
        divisors = [factor for factor in factors(node) if factor.is_Pow and factor.exp < 0]
        below = self.form(sp.Mul(*divisors), Reach("quotient"))
        if below.exponent == 0:
            return None
        others = [factor for factor in factors(node) if factor not in divisors]
        above = [self.form(f, Reach("quotient", 1, False) if f.is_Add else Reach("quotient", 0)) for f in others]
        mantissa, exponent = _product([below, *above])
        return mantissa * exponential(exponent)

    def form(self, expr: Expr, reach: Reach) -> Form:
        if isinstance(expr, Read):
            found = self._of_read(expr, reach) if reach.definitions else None
        elif expr.is_Mul:
            found = _product([self.form(factor, reach) for factor in expr.args])
        elif expr.is_Pow:
            inner = self.form(expr.base, replace(reach, sums=2) if expr.exp < 0 and reach.sums < 1 else reach)
            found = Form(op("pow", inner.mantissa, expr.exp), inner.exponent * expr.exp)
        elif expr.is_Add:
            found = self._of_sum(expr, reach) if reach.sums > 0 else None
        else:
            found = self._of_function(expr, reach) if isinstance(expr, Op) else None
        return found or Form(self.value(expr))

    def _of_function(self, expr: Op, reach: Reach) -> Form | None:
        match expr.name, expr.args:
            case "exp", (argument,):
                return Form(ONE, self.value(argument)) if reads(argument) or reach.use == "log" else None
            case "sqrt" | "abs", (argument,):
                inner = self.form(argument, reach)
                return Form(op(expr.name, inner.mantissa), inner.exponent * (HALF if expr.name == "sqrt" else 1))
            case "pow", (base, power):
                inner, power = self.form(base, reach), self.value(power)
                if reach.use != "log":
                    return Form(op("pow", inner.mantissa, power), inner.exponent * power)
                sign = ONE if self.signs(inner.mantissa) else op("sg", op("pow", op("sign", inner.mantissa), power))
                return Form(sign, _weighted(power, tidy(inner.exponent + self._log(inner.mantissa, magnitude=True))))
            case "select", (condition, then, otherwise):
                a, b, condition = self.form(then, reach), self.form(otherwise, reach), self.value(condition)
                return Form(select(condition, a.mantissa, b.mantissa), select(condition, a.exponent, b.exponent))
        return None

    def _of_sum(self, expr: Expr, reach: Reach) -> Form | None:
        signed, formula = any(map(is_negated, expr.args)), self._formula if reach.definitions else lambda _: None
        if signed and (simpler := cancelled(expr, formula)) is not None:
            return self.form(simpler, reach)
        inner = replace(reach.into_sum(), definitions=reach.definitions and not signed)
        groups: dict[Expr, Expr] = {}
        for mantissa, exponent in (self.form(term, inner) for term in expr.args):
            groups[exponent] = groups.get(exponent, ZERO) + mantissa
        terms = [Form(mantissa, exponent) for exponent, mantissa in groups.items()]
        if len(terms) == 1:
            return terms[0] if terms[0].exponent != 0 else None
        if len(terms) == 2 and all(term.mantissa.is_Number and term.mantissa > 0 for term in terms):
            return Form(ONE, Op("logaddexp", *(term.exponent + op("log", term.mantissa) for term in terms)))
        greatest = self._weight(terms[0])
        for term in terms[1:]:
            greatest = op("maximum", greatest, self._weight(term))
        shift = _finite(greatest)
        return Form(sp.Add(*(self._shifted(term, shift) for term in terms)), shift)

    def _is_present(self, term: Form) -> bool:
        return bool(term.mantissa.is_Number or self.signs(term.mantissa) == POSITIVE)

    def _weight(self, term: Form) -> Expr:
        """A term that is masked out must not set the shift."""
        return term.exponent if self._is_present(term) else select(op("ne", term.mantissa, 0), term.exponent, -INFINITY)

    def _shifted(self, term: Form, shift: Expr) -> Expr:
        gap = term.exponent - shift
        return term.mantissa * op("exp", gap if self._is_present(term) else op("minimum", gap, _LARGEST_SHIFT))

    def _log(self, mantissa: Expr, magnitude: bool = False) -> Expr:
        """The logarithm of a product, or of its magnitude, factor by factor."""
        coefficient, rest = mantissa.as_coeff_Mul()
        total, doubtful = op("log", abs(coefficient)), list[tuple[Expr, Expr]]()
        for base, power in (factor.as_base_exp() for factor in factors(rest)):
            if is_op(base, "sqrt", "abs"):
                total += power * self._log(base.args[0], base.name == "abs") * (HALF if base.name == "sqrt" else 1)
            elif self.signs(base):
                total += power * _plain_log(base)
            elif magnitude or power.is_even:
                total += power * op("log", op("abs", base))
            else:
                doubtful.append((base, power))
        sign = sp.sign(coefficient)
        if len(doubtful) == 1:
            return total + doubtful[0][1] * _plain_log(sign * doubtful[0][0])
        for base, power in doubtful:
            total, sign = total + power * op("log", op("abs", base)), sign * op("sign", base)
        return total if magnitude else total + select(op("lt", sign, 0), UNDEFINED)

    def _formula(self, read: Read) -> Expr | None:
        equation = self.program.formula(read.name) if read.name not in self.varied else None
        usable = equation and equation.op == "=" and not is_op(equation.body, "partial")
        return (
            substitute(equation.body, dict(zip(equation.at, read.args, strict=True))) if equation and usable else None
        )

    def _of_read(self, read: Read, reach: Reach) -> Form | None:
        if (read.name, reach) not in self._tensors:
            self._tensors[read.name, reach] = None  # a recurrence stops here
            self._tensors[read.name, reach] = (
                self._of_tensor(read.name, reach) if read.name not in self.varied else None
            )
        if (form := self._tensors[read.name, reach]) is None:
            return None
        places = dict(zip(indices(self.program.tensors[read.name].axes), map(self.value, read.args), strict=True))
        return Form(*(substitute(part, places) for part in form))

    def _of_tensor(self, name: str, reach: Reach) -> Form | None:
        """In terms of the tensor's own indices."""
        tensor, own = self.program.tensors[name], self.program.definitions[name]
        if not own or is_op(own[0].body, "partial"):
            return None
        if len(own) > 1 or not own[0].covers(tensor):
            forms = [self.form(piece.body, reach) for piece in own if piece.op == "="]
            if all(form.exponent == 0 for form in forms):
                return None
            parts = [self.builder.declare(name, tensor.axes, tensor.span) for _ in range(2)]
            for piece, form in zip(own, forms, strict=True):
                self.builder.equations += [
                    replace(piece, tensor=t.name, body=x) for t, x in zip(parts, form, strict=True)
                ]
            self.signs.tensors[parts[0].name] = min(self.signs(form.mantissa) for form in forms)
            return Form(parts[0].read(), parts[1].read())
        whole = self._of_equation(own[0], reach)
        places = dict(zip(own[0].at, indices(tensor.axes), strict=True))
        return Form(*(substitute(part, places) for part in whole)) if whole else None

    def _of_equation(self, equation: Equation, reach: Reach) -> Form | None:
        def reduced(kind: str, body: Expr) -> Expr:
            read = self.builder.define(equation.map(self.value), body, kind, equation.bound)
            self.signs.tensors[read.name] = self.signs(body) if kind != "max" else 0
            return read

        match equation.op:
            case "=":
                form = self.form(equation.body, reach)
                return form if form.exponent != 0 or (reach.use == "log" and form.mantissa.is_Mul) else None
            case "det" if reach.use != "quotient":
                parts = (replace(equation, op=kind, loops=equation.bound) for kind in ("sign_det", "log_det"))
                return Form(*(self.builder.define_over(equation.free, part) for part in parts))
            case "prod":
                mantissa, exponent = self.form(
                    equation.body, reach if reach.use == "quotient" else replace(reach, use="log")
                )
                if reach.use == "quotient":
                    return Form(reduced("prod", mantissa), reduced("sum", exponent)) if exponent != 0 else None
                sign = ONE if self.signs(mantissa) else reduced("prod", select(op("lt", mantissa, 0), -1, 1))
                return Form(sign, reduced("sum", tidy(exponent + self._log(mantissa, magnitude=True))))
            case "sum" if reach.sums > 0:
                term = self.form(equation.body, reach.into_sum())
                if symbols(term.exponent).isdisjoint(indices(equation.bound)):
                    return Form(reduced("sum", term.mantissa), term.exponent) if term.exponent != 0 else None
                shift = self.builder.define(equation, _finite(reduced("max", self._weight(term))))
                return Form(reduced("sum", self._shifted(term, shift)), shift)
        return None


def _product(forms: list[Form]) -> Form:
    return Form(sp.Mul(*(form.mantissa for form in forms)), sp.Add(*(form.exponent for form in forms)))


def _finite(greatest: Expr) -> Expr:
    """The shift cancels, so no derivative need pass through it."""
    return op("sg", select(op("lt", op("abs", greatest), INFINITY), greatest))


def _weighted(weight: Expr, logarithm: Expr) -> Expr:
    """Their product, in which 0 log 0 is 0."""
    finite = all(is_op(term, "logaddexp") for term in logarithm.as_coefficients_dict())
    return (
        weight * logarithm
        if finite or not reads(weight)
        else select(Op("vanishes", weight, logarithm), 0, weight * logarithm)
    )


def _plain_log(x: Expr) -> Expr:
    constant, rest = x.as_coeff_Add()
    return op("log1p", rest) if constant == 1 and rest != 0 else op("log", x)
