"""The scalar algebra that the stabiliser needs: sigmoids out of exponents, and differences that cancel on paper."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, Read, factors, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Equation, Program
from eqc.compiler.ir.traversal import substitute

_DEEPEST, _LARGEST = 3, 40


def is_negated(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def tidy(exponent: Expr) -> Expr:
    """Write a − log(eᵃ + eᵇ) as −log(1 + eᵇ⁻ᵃ), which does not cancel."""
    for term, weight in list(exponent.as_coefficients_dict().items()):
        if is_op(term, ops.LOGADDEXP):
            rest = exponent - weight * term
            for a, b in (term.args, term.args[::-1]):
                if _length(rest + weight * a) <= _length(rest) - _length(a):
                    exponent = rest + weight * a + weight * ops.LOGADDEXP(ZERO, b - a)
                    if a != 0:
                        break
    return exponent


def _length(expr: Expr) -> int:
    return 0 if expr == 0 else len(sp.Add.make_args(expr))


def exponential(exponent: Expr) -> Expr:
    exponent = tidy(exponent)
    terms = exponent.as_coefficients_dict().items()
    if all(
        is_op(term, ops.LOGADDEXP) and term.args[0] == 0 and weight.is_Integer and weight < 0 for term, weight in terms
    ):
        return sp.Mul(*(ops.SIGMOID(-term.args[1]) ** -weight for term, weight in terms))
    return ops.EXP(exponent)


def normaliser(share: Expr, program: Program) -> tuple[Read, Equation] | None:
    """Where `share` is one term of a sum divided by the whole of it: that sum, and its equation."""
    for total in (f.base for f in factors(share) if f.is_Pow and f.exp == -1 and isinstance(f.base, Read)):
        equation = program.formula(total.name)
        if equation is None or equation.op != Combine.SUM or len(equation.bound) != 1:
            continue
        (loop,), term = equation.bound, share * total
        body = substitute(equation.body, dict(zip(equation.at, total.args, strict=True)))
        axes = [pair for read in reads(body) for pair in zip(read.args, program.tensors[read.name].axes, strict=True)]
        whole = any((subscript, axis.lo, axis.hi) == (loop.index, loop.lo, loop.hi) for subscript, axis in axes)
        subscripts = (subscript for read in reads(term) for subscript in read.args)
        if whole and any(substitute(body, {loop.index: subscript}) == term for subscript in subscripts):
            return total, equation
    return None


def cancelled(difference: Expr, formula: Callable[[Read], Expr | None], allows_pair: bool = True) -> Expr | None:
    """A difference of quotients of exponentials, such as 1 − 1/(1 + e⁻ᶻ), as one quotient with no subtraction left.

    If it `allows_pair`, a difference of two exponentials may be left above the line, where `expm1` can compute it.
    """
    atoms: dict[Expr, Expr] = {}
    powers: set[Expr] = set()

    def power(exponent: Expr) -> Expr:
        if exponent.could_extract_minus_sign():
            return 1 / power(-exponent)
        powers.add(atoms.setdefault(ops.EXP(exponent), sp.Dummy()))
        return atoms[ops.EXP(exponent)]

    def rational(node: Expr, depth: int) -> Expr:
        if node.is_Number:
            return node
        if node.is_Add or node.is_Mul or (node.is_Pow and abs(node.exp) <= 2):
            return node.func(*(rational(argument, depth) for argument in node.args))
        if is_op(node, ops.EXP):
            return power(node.args[0])
        if is_op(node, ops.EXPM1):
            return power(node.args[0]) - 1
        if is_op(node, ops.TANH):
            return 1 - 2 / (1 + power(2 * node.args[0]))
        body = formula(node) if isinstance(node, Read) and depth < _DEEPEST else None
        if body is not None and symbols(inner := rational(body, depth + 1)) & powers:
            return inner
        return atoms.setdefault(node, sp.Dummy())

    whole = rational(difference, 0)
    if not powers or sp.count_ops(whole) > _LARGEST:
        return None
    numerator, denominator = sp.fraction(sp.together(whole))
    numerator = sp.expand(numerator)
    terms, sums = sp.Add.make_args(numerator), denominator.atoms(sp.Add)
    pair = len(terms) == 2 and symbols(numerator) <= powers and any(symbols(part) & powers for part in sums)
    if not symbols(denominator) & powers:
        return None
    if len(set(map(is_negated, terms))) > 1 and not (pair and allows_pair):
        weights: dict[Expr, Expr] = {}  # y + (1 − y) E does not cancel where y is a label
        for weight, exponentials in (term.as_independent(*powers, as_Add=False) for term in terms):
            weights[exponentials] = weights.get(exponentials, ZERO) + weight
        if not any(weight.is_Add for weight in weights.values()) or any(map(is_negated, weights.values())):
            return None
        numerator = sp.Add(*(weight * exponentials for exponentials, weight in weights.items()))
    if any(is_negated(term) for part in sums for term in part.args):
        return None
    return substitute(numerator / denominator, {atom: node for node, atom in atoms.items()})
