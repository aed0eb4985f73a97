"""Differences that cancel, such as eˣ − 1 and 1 − Φ(x), as functions that do not; and quotients such as (eˣ − 1) / x,
whose derivatives cancel, as their series near 0. remainders.py takes those in which more than a constant cancels.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, PI, ZERO, Op, Operator, factors, is_op, reads, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Equation, Program
from eqc.compiler.ir.traversal import rebuild, replace_nodes, transform
from eqc.compiler.rewrite.definitions import Definitions

from .exponents import cancelled, is_negated
from .remainders import Remainders

_DEEPEST = 3
_Formula = Callable[[Expr], Expr | None]
_SERIES: dict[Operator, tuple[int, int, Callable[[int], tuple[Expr, int]]]] = {
    ops.EXPM1: (2, 15, lambda k: (1 / sp.factorial(k + 1), k)),
    ops.LOG1P: (4, 27, lambda k: (sp.Rational((-1) ** k, k + 1), k)),
    ops.SIN: (2, 8, lambda k: ((-1) ** k / sp.factorial(2 * k + 1), 2 * k)),
    ops.ARCTAN: (4, 14, lambda k: (sp.Rational((-1) ** k, 2 * k + 1), 2 * k)),
    ops.TANH: (4, 11, lambda k: (sp.tanh.taylor_term(2 * k + 1, ONE), 2 * k)),
    ops.ERF: (2, 12, lambda k: (2 * (-1) ** k / (sp.factorial(k) * (2 * k + 1) * ops.SQRT(PI)), 2 * k)),
}
"""f(u) / u has sixteen digits for |u| < 1 / n from so many terms. The k-th has this coefficient and this power."""


def avoid_cancellation(program: Program, varied: frozenset[str], expands_remainders: bool = True) -> Program:
    """A remainder's series has some twenty terms, which is too many for source that people read."""
    definitions = Definitions(program, varied)

    def rewritten(node: Expr, is_hidden: bool) -> Expr:
        if node.is_Add:
            return _difference(node, definitions, is_hidden)
        if node.is_Mul:
            return _quotient(node, definitions.formula)
        if is_op(node, ops.LOG, ops.PROBIT, ops.ERFINV):
            return _near_one(node, definitions.formula(node.args[0]) or node.args[0])
        return node

    def is_mended(node: Expr, is_hidden: bool) -> bool:
        if node.is_Mul:
            product = rebuild(node, (transform(x, partial(rewritten, is_hidden=False)) for x in node.args))
            return bool(_quotient(product, definitions.formula) != product)
        if node.is_Add:
            return is_hidden or bool(_difference(node, definitions, False) != node)
        return all(_excess(x.base if x.is_Pow else x) is not None for x in factors(node.args[0]))

    def changed(equation: Equation) -> Equation:
        is_hidden = equation.tensor in definitions.contracted
        remainders = Remainders(definitions.formula, partial(is_mended, is_hidden=is_hidden))
        body = remainders.expanded(equation.body) if expands_remainders else equation.body
        return replace(equation, body=transform(body, partial(rewritten, is_hidden=is_hidden)))

    return program.with_equations(map(changed, program.equations))


def _excess(expr: Expr) -> Expr | None:
    """The u of 1 + u."""
    constant, rest = expr.as_coeff_Add()
    return rest if constant == 1 and symbols(rest) | set(reads(rest)) else None


def _near_one(function: Expr, argument: Expr) -> Expr:
    """A function of ±1 + u whose slope there would show the rounding of that sum."""
    side, u = argument.as_coeff_Add()
    if function.operator == ops.ERFINV and abs(side) == 1:
        tail = -side * ops.PROBIT(-side * u / 2) / ops.SQRT(2)
        return select(ops.LT(ops.ABS(u), HALF), tail, function)
    if side != 1 or u == 0:
        return function
    return ops.LOG(argument) if function.operator == ops.LOG else -ops.PROBIT(-u)


def _difference(total: Expr, definitions: Definitions, is_hidden: bool, depth: int = _DEEPEST) -> Expr:
    """What `is_hidden` goes into a product of matrices, and is not worth computing a function twice for."""
    wanted = (ops.ERF,) if is_hidden else (ops.ERF, ops.EXP, ops.TANH, ops.COS)
    for candidate in dict.fromkeys((total, _opened(total, definitions.formula, wanted, _DEEPEST))):
        if (found := _paired(candidate)) is not None:
            return found
    constant, rest = total.as_coeff_Add()
    if is_hidden or constant == 0 or rest.is_Add or is_negated(constant) == is_negated(rest):
        return total
    coefficient, share = rest.as_coeff_Mul()
    if depth and (cases := _cases(definitions.formula(share) or share, definitions)):
        plain = [constant + coefficient * case for case in cases[1:]]
        stable = [_difference(case, definitions, False, depth - 1) if case.is_Add else case for case in plain]
        if stable != plain:
            return select(cases[0], *stable)
    return cancelled(total, definitions.formula, allows_pair=False) or total


def _cases(expr: Expr, definitions: Definitions) -> tuple[Expr, Expr, Expr] | None:
    """A condition, and the value where it holds and elsewhere. Data that are 0 or 1 choose, too."""
    if is_op(expr, ops.SELECT):
        return expr.args[0], expr.args[1], expr.args[2]
    for read in reads(expr):
        tensor = definitions.program.tensors[read.name]
        is_label = (
            tensor.role == Role.GIVEN and tensor.domain.is_integer and (tensor.domain.lo, tensor.domain.hi) == (0, 1)
        )
        if is_label and read != expr and read.name not in definitions.varied:
            then, otherwise = (replace_nodes(expr, {read: label}.get) for label in (ONE, ZERO))
            return ops.EQ(read, 1), then, otherwise
    return None


def _opened(expr: Expr, formula: _Formula, wanted: tuple[Operator, ...], depth: int) -> Expr:
    """With their definitions for the terms that are linear in one of the `wanted` functions."""
    terms = []
    for term in sp.Add.make_args(expr):
        coefficient, rest = term.as_coeff_Mul()
        if depth and (body := formula(rest)) is not None and len(sp.Add.make_args(body)) <= 2:
            body = _opened(body, formula, wanted, depth - 1)
            if any(is_op(part.as_coeff_Mul()[1], *wanted) for part in sp.Add.make_args(body)):
                term = coefficient * body
        terms.append(term)
    return sp.Add(*terms)


def _paired(total: Expr) -> Expr | None:
    """Join two terms c f(x) and ±c, or c f(x) and −c f(y)."""
    terms = set(sp.Add.make_args(total))
    for term in sp.Add.make_args(total):
        for factor in (x for x in factors(term) if isinstance(x, Op) or x.is_Pow):
            weight, found = term / factor, None
            if -weight in terms and (found := _less_one(factor)) is not None:
                other = -weight
            elif weight in terms and (found := _plus_one(factor)) is not None:
                other = weight
            elif is_op(factor, ops.ERF, ops.EXP):
                for other in (x for x in sp.Add.make_args(total) if is_op(-x / weight, factor.operator)):
                    if (found := _gap(factor.operator, factor.args[0], (-other / weight).args[0])) is not None:
                        break
            if found is not None:
                rest = total - term - other
                return weight * found + (_paired(rest) or rest)
    return None


def _plus_one(x: Expr) -> Expr | None:
    if is_op(x, ops.ERF):
        return ops.ERFC(-x.args[0])
    return 2 / (1 + ops.EXP(-2 * x.args[0])) if is_op(x, ops.TANH) else None


def _less_one(x: Expr) -> Expr | None:
    if is_op(x, ops.ERF, ops.TANH) and (mirrored := _plus_one(Op(x.operator, -x.args[0]))) is not None:
        return -mirrored
    if is_op(x, ops.EXP):
        return ops.EXPM1(x.args[0])
    if is_op(x, ops.COS):
        return -2 * ops.SIN(x.args[0] / 2) ** 2
    if not (x.is_Pow or is_op(x, ops.POW, ops.SQRT)):
        return None
    base, power = x.args[0], x.args[1] if x.args[1:] else HALF
    if (u := _excess(base)) is not None and power != -1:
        return select(ops.LT(ops.ABS(u), HALF), ops.EXPM1(power * ops.LOG1P(u)), x - 1)
    return select(ops.LT(0, base), ops.EXPM1(power * ops.LOG(base)), x - 1) if reads(power) else None


def _gap(function: Operator, a: Expr, b: Expr) -> Expr | None:
    """f(a) − f(b). Between two values of erf, it is taken in the tail that they are nearer to."""
    if function == ops.EXP:
        return ops.EXPM1(a) - ops.EXPM1(b) if a + b == 0 else None
    lower, central = ops.LT(a, -b), ops.LT(ops.ABS(a) + ops.ABS(b), 1)
    tails = ops.ERFC(select(lower, -a, b)) - ops.ERFC(select(lower, -b, a))
    return select(central, ops.ERF(a) - ops.ERF(b), tails)


def _quotient(product: Expr, formula: _Formula) -> Expr:
    """f(c x) / x, or its inverse, for an f that is 0 at 0."""
    powers = [x.as_base_exp() if x.is_Pow else (x, ONE) for x in product.args if reads(x) or symbols(x) - {PI}]
    if all(power > 0 for _, power in powers):
        return product
    for written, power in powers:
        if not (terms := _vanishing(written, formula)):
            continue
        for divisor in (base for base, other in powers if other * power < 0):
            ratios = [_ratio(function.args[0], divisor) for _, function in terms]
            if None not in ratios:
                near = sp.Add(*(c * ratio * _series(f) for (c, f), ratio in zip(terms, ratios, strict=True)))
                small = (ops.LT(ops.ABS(f.args[0]), ONE / _SERIES[f.operator][0]) for _, f in terms)
                return select(ops.AND(*small), product / written**power * divisor**power * near**power, product)
    return product


def _vanishing(expr: Expr, formula: _Formula) -> list[tuple[Expr, Expr]]:
    """The coefficients and the functions, if this is a sum of functions that have a series."""
    if (body := formula(expr)) is not None:
        expr = (_paired(body) if len(body.args) == 2 and body.is_Add else None) or body
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(expr)]
    terms = [(c, ops.LOG1P(u) if is_op(f, ops.LOG) and (u := _excess(f.args[0])) else f) for c, f in terms]
    return terms if all(is_op(function, *_SERIES) for _, function in terms) else []


def _ratio(argument: Expr, divisor: Expr) -> Expr | None:
    """The quotient, if it is had without dividing."""
    for factor in factors(argument):
        base, power = (factor.base, factor.exp) if factor.is_Pow else (factor, ONE)
        if base == divisor and power > 0:
            return argument / divisor
        if factor.is_Add and divisor.is_Add:
            for multiple in (term / divisor.args[0] for term in factor.args):
                if multiple.is_Number and multiple * divisor == factor:
                    return argument / factor * multiple
    return None


def _series(function: Expr) -> Expr:
    whole = ops.SCALED(function.args[0], ONE)  # so that its powers are not taken factor by factor
    return sp.Add(*(coefficient * whole**power for coefficient, power in _terms(function.operator)))


@cache
def _terms(function: Operator) -> list[tuple[Expr, int]]:
    return list(map(_SERIES[function][2], range(_SERIES[function][1])))
