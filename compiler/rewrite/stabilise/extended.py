"""Chooses what is computed in extended precision (see ir/extended.py).

One kind is a sum with log Γ in it, whose terms may be a million times its value, and the exponential of such a sum: so
factorials and binomial coefficients come out exact. The other is a logarithm or a root that may be a whole number.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, Read, factors, is_op, nodes, reads, symbols
from eqc.compiler.ir.extended import GAMMAS, extended, inner_parts, map_parts, unrounded
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import COMPARISONS, Failure, all_of, select
from eqc.compiler.ir.program import Builder, Equation, Program
from eqc.compiler.ir.traversal import rebuild, replace_nodes
from eqc.compiler.rewrite.definitions import Definitions, reduced

_DEEPEST, _LARGEST = 3, 300
_NOISE = sp.Rational(1, 10**24)
"""A relative difference below this may be the rounding of extended precision itself."""
_LARGEST_ARGUMENT = 10**20
_COARSE_BITS = 20
"""Numbers of this many bits on one grid add up exactly in any format, with room for ten million of them."""


def is_gamma(node: Expr) -> bool:
    return is_op(node, *GAMMAS)


def has_factorial(expr: Expr) -> bool:
    """The exponential of a log Γ, in which nothing is left to cancel."""
    return any(is_op(node, ops.EXP) and any(map(is_gamma, unrounded(node))) for node in unrounded(expr))


def opened(expr: Expr, definitions: Definitions, depth: int = _DEEPEST) -> Expr:
    """With its definition for each operand that has a short one, and varies as much as `expr` or not at all."""

    def visit(node: Expr) -> Expr:
        if not isinstance(node, Read):
            return map_parts(node, visit)
        is_cheap = not node.args or symbols(node) >= _places(expr)
        body = definitions.formula(node) if depth and is_cheap else None
        if body is None or not (inner_parts(body) or isinstance(body, Read)) or has_factorial(body):
            return node
        body = opened(body, definitions, depth - 1)
        return body if sum(1 for _ in unrounded(body)) < _LARGEST else node

    return visit(expr)


def _places(expr: Expr) -> frozenset[Expr]:
    return frozenset().union(*map(symbols, reads(expr)))


def _users(program: Program) -> frozenset[str]:
    """The tensors that have one of the GAMMAS, and those that `opened` could take from them."""
    found = latest = {e.tensor for e in program.equations if any(map(is_gamma, nodes(e.body)))}
    for _ in range(_DEEPEST):
        latest = {equation.tensor for name in latest for equation in program.readers[name]}
        found = found | latest
    return frozenset(found)


def exact_at_integers(program: Program, varied: frozenset[str]) -> Program:
    """Under a floor, in a comparison, and as a definition of its own that no derivative passes through."""
    definitions = Definitions(program, varied)
    trained = set(program.descendants(varied))

    def rewritten(node: Expr) -> Expr | None:
        if is_op(node, ops.FLOOR) and any(map(_is_inverse, unrounded(inner := opened(node.args[0], definitions)))):
            return _floor(replace_nodes(inner, rewritten))
        if is_op(node, *COMPARISONS) and any(map(_is_often_an_integer, node.args)):
            sides = (replace_nodes(side, rewritten) for side in node.args)
            return rebuild(node, (extended(side) if _is_often_an_integer(side) else side for side in sides))
        return None

    def changed(equation: Equation) -> Equation:
        equation = equation.map(lambda expr: replace_nodes(expr, rewritten))
        is_result = (
            equation.op == Combine.ASSIGN and equation.tensor not in trained and _is_often_an_integer(equation.body)
        )
        is_result = is_result and not definitions.saturates(equation.body)  # transform.py must see that one
        return replace(equation, body=extended(equation.body)) if is_result else equation

    return program.with_equations(map(changed, program.equations))


def _is_inverse(node: Expr) -> bool:
    return is_op(node, ops.LOG, ops.POW, ops.SQRT)


def _is_often_an_integer(expr: Expr) -> bool:
    """A logarithm to a base, or a root that the processor does not round correctly."""
    parts = [part for part in factors(expr) if not is_op(part, ops.SIGN)]
    if len(parts) == 1:
        return is_op(parts[0], ops.POW) and parts[0].args[1].is_Rational and parts[0].args[1].p == 1
    return len(parts) == 2 and any(is_op(a, ops.LOG) and is_op(1 / b, ops.LOG) for a, b in (parts, parts[::-1]))


def _floor(value: Expr) -> Expr:
    """log₁₀ 0.01 is rounded to −2, since 0.01 was rounded. log₁₀ 9999999 is not rounded to 7: that was exact."""
    nearly = ops.FLOOR(extended(value))
    operands = dict.fromkeys(node for node in unrounded(value) if not inner_parts(node) and not node.is_Number)
    is_exact = all_of(ops.AND(ops.EQ(ops.FLOOR(x), x), ops.LT(ops.ABS(x), ops.ABS(x) + 1)) for x in operands)
    is_below = ops.LT(extended(value - nearly), -_NOISE * ops.MAXIMUM(1, ops.ABS(nearly)))
    return ops.FLOOR(nearly - select(ops.AND(is_exact, is_below), 1))


def extend_gammas(program: Program, varied: frozenset[str]) -> Program:
    if not (users := _users(program)):
        return program
    gammas = _Gammas(program, varied, users)
    for equation in program.equations:
        gammas.builder.equations.append(gammas.changed(equation))
    return gammas.builder.program()


class _Gammas:
    def __init__(self, program: Program, varied: frozenset[str], users: frozenset[str]) -> None:
        self.builder, self.definitions = Builder(program, keep_equations=False), Definitions(program, varied)
        self.users = users

    def changed(self, equation: Equation) -> Equation:
        if equation.tensor not in self.users or is_op(equation.body, ops.PARTIAL):
            return equation
        return replace(equation, body=replace_nodes(equation.body, lambda node: self._node(node, equation)))

    def _node(self, node: Expr, reader: Equation) -> Expr | None:
        if is_op(node, ops.EXTENDED):
            return node
        if not (node.is_Add or is_gamma(node) or is_op(node, ops.EXP, ops.SELECT)):
            return None
        whole = opened(node, self.definitions)
        if whole.is_Add and any(map(self._is_sum_of_gammas, whole.args)):
            return _checked(sp.Add(*(self._summed(term, reader) for term in whole.args)))
        is_own = any(map(is_gamma, unrounded(node)))
        return _checked(whole) if is_own or (not is_op(node, ops.SELECT) and _has_log_gamma(whole)) else None

    def _sum_in(self, term: Expr) -> Equation | None:
        reduction = self.definitions.reduction(term.as_coeff_Mul()[1])
        return reduction if reduction and not any(loop.is_example for loop in reduction.loops) else None

    def _is_sum_of_gammas(self, term: Expr) -> bool:
        reduction = self._sum_in(term)
        return reduction is not None and _has_log_gamma(opened(reduction.body, self.definitions))

    def _summed(self, term: Expr, reader: Equation) -> Expr:
        """A sum over an index as two: of its terms rounded to a coarse grid, which is exact, and of the rest."""
        if (reduction := self._sum_in(term)) is None:
            return term
        body = opened(reduction.body, self.definitions)
        size = reduced(self.builder, reader, replace(reduction, body=ops.SG(ops.ABS(extended(body)))))
        grid = ops.POW(2, ops.FLOOR(ops.LOG(size) / ops.LOG(2)) - _COARSE_BITS)
        nearest = ops.SCALED(ops.FLOOR(extended(body) / grid + sp.S.Half), grid)
        coarse = ops.SG(select(ops.AND(ops.LT(1, size), ops.LT(size, INFINITY)), nearest))
        parts = (reduced(self.builder, reader, replace(reduction, body=x)) for x in (coarse, extended(body - coarse)))
        return term.as_coeff_Mul()[0] * sp.Add(*parts)


def _checked(expr: Expr) -> Expr:
    """In extended precision, unless even that could lose a sum's value among its terms."""
    sums = [node for node in unrounded(expr) if node.is_Add and sum(not term.is_Number for term in node.args) > 1]
    terms = dict.fromkeys(term.as_coeff_Mul()[1] for total in sums for term in total.args)
    too_large = (ops.LT(_LARGEST_ARGUMENT, term.args[0]) for term in terms if is_op(term, ops.LGAMMA))
    lost = Failure("a sum with log Γ of more than 10²⁰ in it has too few digits left", is_certain=True)
    return select(ops.OR(*too_large), lost, extended(expr))


def _has_log_gamma(expr: Expr) -> bool:
    """As a term, and not under an exponential, which has taken away what cancels."""
    return is_op(expr, ops.LGAMMA, ops.LOG_BESSEL) or (
        not is_op(expr, ops.EXP) and any(map(_has_log_gamma, inner_parts(expr)))
    )
