"""A formula in one quantity whose leading terms cancel where that is 0, such as eˣ − 1 − x, as its series near there.

The quantity is the argument of one of its functions, however that is made, so e^(a − b) − 1 − a + b is one too. A
quotient such as (x − sin x) / x³ is taken whole, because its derivative would cancel again.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

import sympy as sp
from sympy import Expr

from eqc.compiler.autodiff.taylor import (
    ANALYTIC,
    CENTRES,
    NotAnalytic,
    X,
    coefficient,
    is_constant,
    is_formula,
    operands,
    order,
    value,
)
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, Read, factors, is_op, nodes, reads
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import reachable
from eqc.compiler.ir.traversal import rebuild, replace_nodes

from .forms import tree_size

_DEEPEST, _LARGEST = 3, 80
"""How many definitions deep a formula is opened, and how many nodes it may have."""
_TERMS, _TRUNCATION = 64, 1e-18
_LEAST_RADIUS, _BEARABLE_LOSS = 0.5, 3
"""A series that converges so far is used so far, and on until the formula magnifies rounding only so many times."""


@dataclass(frozen=True)
class Remainders:
    formula: Callable[[Expr], Expr | None]
    """The definition of a read."""
    is_mended: Callable[[Expr], bool]
    """Is there a cheaper way to keep the digits of this sum or quotient, in which no more than a constant cancels?"""

    def expanded(self, expr: Expr) -> Expr:
        return replace_nodes(expr, self._node)

    def _node(self, node: Expr) -> Expr | None:
        if is_op(node, ops.EXTENDED):
            return node
        if not (node.is_Add or is_op(node, ops.LOG) or (node.is_Mul and _divisors(node))):
            return None
        for whole in self._openings(node):
            found = [x for u in _quantities(whole) for x in self._groups(whole, u)]
            if found:
                weight, series, rest = min(found, key=lambda x: (len(_divisors(x[0])), tree_size(x[2])))
                return self.expanded(weight) * series + self.expanded(rest)
        return None

    def _openings(self, expr: Expr) -> Iterator[Expr]:
        for _ in range(_DEEPEST + 1):
            if tree_size(expr) > _LARGEST:
                return
            yield expr
            tried = [
                u for u in _quantities(expr) if isinstance(u, Read) and list(sp.preorder_traversal(expr)).count(u) > 1
            ]
            if expr == (expr := _replaced(expr, partial(self._opened, tried))):
                return

    def _opened(self, tried: list[Expr], node: Expr) -> Expr | None:
        """A name that was `tried` as the quantity has nothing more to show."""
        if node in tried:
            return node
        body = self.formula(node) or node
        return _seamless(body) or (body if body != node and (operands(body) or isinstance(body, Read)) else None)

    def _groups(self, whole: Expr, u: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
        """Each way to write it as weight · (a formula in u that cancels) + rest. The formula comes with its series."""

        def restored(expr: Expr) -> Expr:
            return _replaced(expr, {X: u}.get)

        for solution in _solutions(u):
            written, groups = _replaced(whole, solution.get), dict[Expr, Expr]()
            for term in sp.Add.make_args(written):
                weight = sp.Mul(*(factor for factor in factors(term) if not is_formula(factor)))
                groups[weight] = groups.get(weight, ZERO) + term / weight
            for weight, formula in groups.items():
                if X in reads(weight) or X not in reads(formula):
                    continue
                with suppress(NotAnalytic):
                    if self._cancels(formula, restored) and (series := _series(formula)):
                        rest = sp.Add(*(w * f for w, f in groups.items() if w != weight))
                        yield weight, series.at(u, restored(formula)), restored(rest)

    def _cancels(self, formula: Expr, restored: Callable[[Expr], Expr]) -> bool:
        """In a quotient, that may be a sum within it. Any other part is met in its own turn."""
        is_quotient = any(order(divisor) > 0 for divisor in _divisors(formula)) and order(formula) >= 0
        sums = [x for x in (nodes(formula) if is_quotient else [formula]) if x.is_Add]
        if any(_order_of_change(total) > min(map(_order_of_change, total.args)) for total in sums):
            return True
        is_plain = formula.is_Mul or formula == ops.LOG(1 + X)
        is_slight = is_quotient or (not is_plain and order(formula) > min(map(order, formula.args), default=1))
        is_exponential = any(is_op(factor, ops.EXP) for factor in factors(restored(X)))  # transform.py takes those
        return is_slight and not is_exponential and not self.is_mended(restored(formula))


def _order_of_change(formula: Expr) -> float:
    """The first power in it but for the constant, so that it shows a slope that cancels, as that of eˣ − x does."""
    return order(formula) or next((k for k in range(1, 8) if coefficient(formula, k)), math.inf)


def _seamless(node: Expr) -> Expr | None:
    """The far branch of a function that is only spelled in another way near 0, as cosh is."""
    if not (is_op(node, ops.SELECT) and is_op(node.args[0], ops.LT) and is_op(size := node.args[0].args[0], ops.ABS)):
        return None
    for solution in _solutions(size.args[0]):
        near, far = (_replaced(branch, solution.get) for branch in node.args[1:])
        if is_formula(near) and is_formula(far) and all(abs(value(near - far, x)) < 1e-80 for x in (-0.7, 0.3)):
            return node.args[2]
    return None


def _replaced(expr: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    """Through arithmetic and analytic functions only."""
    if (found := rule(expr)) is not None:
        return found
    return rebuild(expr, (_replaced(part, rule) for part in parts)) if (parts := operands(expr)) else expr


def _divisors(product: Expr) -> list[Expr]:
    return [factor.base for factor in factors(product) if factor.is_Pow and factor.exp < 0 and reads(factor)]


def _quantities(expr: Expr) -> list[Expr]:
    """What is 0 where one of its functions has its usual series. For −x² / 2s² that is x / s."""
    found = []
    for node in reachable([expr], operands):
        if is_op(node, ops.POW) and is_constant(node.args[0]):
            found.append(node.args[1])
        elif is_op(node, *ANALYTIC):
            found.append(node.args[0] - CENTRES.get(node.operator, 0))
        elif node.is_Pow and node.exp < 0 and node.base.is_Add and node.base.as_coeff_Add()[0] == 1:
            found.append(node.base - 1)
    return list(dict.fromkeys(_root(u) for u in found if reads(u)))


def _root(u: Expr) -> Expr:
    powers = [factor.as_base_exp() for factor in factors(u) if not is_constant(factor)]
    degree = math.gcd(*(int(power) for _, power in powers))
    return u if degree == 1 else sp.Mul(*(base ** (power // degree) for base, power in powers))


def _solutions(u: Expr) -> Iterator[dict[Expr, Expr]]:
    """Each operand that stands once in u, in terms of X = u and the others."""
    for term in sp.Add.make_args(u):
        for factor in factors(term):
            base, power = factor.as_base_exp()
            others = sp.Tuple(term / factor, u - term)
            if reads(base) and abs(power) == 1 and base not in nodes(others):
                yield {base: ((X - others.args[1]) / others.args[0]) ** power}


@dataclass(frozen=True)
class _Series:
    """Σ terms[k] (X / radius)^(order + k), for |X| < radius."""

    order: int
    terms: tuple[float, ...]
    radius: float

    def at(self, u: Expr, elsewhere: Expr) -> Expr:
        radius = sp.Rational(self.radius)
        share = ops.SCALED(u, 1 / radius)  # so that no power is taken factor by factor
        near = sp.Add(*(sp.Rational(term) * share**k for k, term in enumerate(self.terms, self.order)))
        return select(ops.LT(ops.ABS(u), radius), near, elsewhere)


@lru_cache(maxsize=1 << 8)
def _series(formula: Expr) -> _Series | None:
    first = order(formula)
    terms = [coefficient(formula, first + k) for k in range(_TERMS)]
    limits = [
        (_TRUNCATION * abs(terms[0] / term)) ** (1 / k) for k, term in enumerate(terms) if term and k > _TERMS - 8
    ]
    if not limits:
        return None

    def scaled(x: float) -> list[float]:
        return [float(term * value(X, x) ** k) for k, term in enumerate(terms, first)]

    def is_too_far(radius: float) -> bool:
        bearable = max(_BEARABLE_LOSS, *(_loss_of(scaled(x)) for x in (radius, -radius)))
        return all(_loss(formula, x * 7 / 8) <= bearable for x in (radius, -radius))

    radius = float(min(limits))
    while radius > _LEAST_RADIUS and is_too_far(radius):
        radius *= 7 / 8
    fraction, exponent = math.frexp(radius)
    radius = math.ldexp(math.floor(16 * fraction), exponent - 4)
    for x in (radius, -radius):  # a series runs on past a point where its formula has a kink
        if not abs(value(formula, x) - math.fsum(scaled(x))) <= 1e-13 * sum(map(abs, scaled(x))):
            return None
    kept = scaled(radius)
    while abs(kept[-1]) <= _TRUNCATION * abs(kept[0]):
        kept.pop()
    return _Series(first, tuple(kept), radius)


def _loss(formula: Expr, x: float) -> float:
    """How many times the worst of its sums and logarithms magnifies rounding."""
    sums = [[value(term, x) for term in node.args] for node in nodes(formula) if node.is_Add]
    logs = [[value(node, x) + 1, -1] for node in nodes(formula) if is_op(node, ops.LOG)]
    return max(map(_loss_of, sums + logs), default=1)


def _loss_of(terms: list[float]) -> float:
    return float(sum(map(abs, terms)) / abs(total)) if (total := sum(terms)) else math.inf
