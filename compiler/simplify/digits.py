"""An equation in; the same equation out, with two loops in place of each whose index it takes apart by div and mod.

The quotient and the remainder of a position by a radix are its *digits*. Over r in 1..m·p, the digits of r − 1 by p run
over an m × p grid, so two loops can count them directly. This is delinearisation.
"""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region, affine
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, Op, factors, is_op, new_index, reads
from eqc.compiler.ir.ops import conjuncts, select
from eqc.compiler.ir.program import Axis, Equation
from eqc.compiler.ir.traversal import substitute, transform


class Cut(NamedTuple):
    position: Expr
    radix: Expr


@dataclass(frozen=True)
class Split:
    equation: Equation
    digits: dict[Expr, Expr]
    """The index of each new loop, in terms of the old ones."""


@lru_cache(maxsize=1 << 16)
def digits_in(expr: Expr) -> frozenset[Op]:
    """The quotients and remainders by a number."""
    inner = frozenset[Op]().union(*map(digits_in, expr.args))
    is_digit = is_op(expr, ops.DIV, ops.MOD) and expr.args[1].is_Integer and expr.args[1] > 0
    return inner | {expr} if is_digit else inner


def multiplicands(expr: Expr) -> Iterator[Expr]:
    """Its factors, where a mask of indices is one factor and what it masks are others."""
    for factor in factors(expr):
        if is_op(factor, ops.SELECT) and factor.args[2] == 0 and not reads(factor.args[0]):
            yield from (select(condition, 1) for condition in conjuncts(factor.args[0]))
            yield from multiplicands(factor.args[1])
        else:
            yield factor


def separating(parts: Iterable[Expr]) -> set[Cut]:
    """The cuts of which one part has only the quotient, and another only the remainder."""
    high, low = set[Cut](), set[Cut]()
    for part in parts:
        quotients = {Cut(*digit.args) for digit in digits_in(part) if digit.operator == ops.DIV}
        remainders = {Cut(*digit.args) for digit in digits_in(part) if digit.operator == ops.MOD}
        high, low = high | (quotients - remainders), low | (remainders - quotients)
    return high & low


def has_separable_term(expr: Expr) -> bool:
    """Is it a Kronecker product, or a sum that has one among its terms?"""
    terms = [list(multiplicands(term)) for term in sp.Add.make_args(expr) if digits_in(term)]
    return any(separating(parts) or any(has_separable_term(x) for x in parts if x.is_Add) for parts in terms)


def split_loops(equation: Equation, pinned: Container[Expr]) -> Split:
    """As far as it goes. The loops of the `pinned` indices stay whole."""
    split = Split(_folded(equation), {})
    while found := next(_cuts(split.equation, pinned), None):
        split = split_loop(split, *found)
    return split


def split_loop(split: Split, loop: Axis, radix: Expr) -> Split:
    equation, digits = split.equation, dict(split.digits)
    high, low = (Axis(new_index(loop.index.name), ONE, size) for size in (loop.size // radix, radix))
    position = digits.pop(loop.index, loop.index) - loop.lo
    digits |= {high.index: ops.DIV(position, radix) + 1, low.index: ops.MOD(position, radix) + 1}
    loops = tuple(new for old in equation.loops for new in ((high, low) if old == loop else (old,)))
    value = {loop.index: loop.lo + radix * (high.index - 1) + low.index - 1}
    return Split(_folded(replace(equation, loops=loops).map(partial(substitute, values=value))), digits)


def _cuts(equation: Equation, pinned: Container[Expr]) -> Iterator[tuple[Axis, Expr]]:
    """Those that separate factors come first. Of the rest the largest does, since a smaller radix may divide it."""
    parts = [*multiplicands(equation.body), *conjuncts(equation.guard), *equation.at]
    cuts, best = {Cut(*digit.args) for part in parts for digit in digits_in(part)}, separating(parts)
    for loop in equation.loops:
        if loop.size.is_Integer and loop.index not in pinned:
            own = [cut for cut in cuts if cut.position == loop.index - loop.lo and divides(cut.radix, loop)]
            if own:
                yield loop, max(own, key=lambda cut: (cut in best, cut.radix)).radix


def divides(radix: Expr, loop: Axis) -> bool:
    return bool(radix < loop.size and loop.size % radix == 0)


def _folded(equation: Equation) -> Equation:
    """With div(p·a + b, p) as a and mod(p·a + b, p) as b, where the loops keep b below p."""
    region = Region(equation.loops)

    def folded(node: Expr) -> Expr:
        if node not in digits_in(node):
            return node
        position, radix = node.args
        whole = sp.Add(*(c // radix * term for term, c in affine(position).items() if term != 1 and c % radix == 0))
        lo, hi = region.bounds(position - radix * whole)
        if not (math.isfinite(lo) and math.isfinite(hi)):
            return node
        is_constant = lo // int(radix) == hi // int(radix)
        if not is_constant and whole == 0:
            return node
        whole += int(lo) // radix
        rest = position - radix * whole
        if node.operator == ops.DIV:
            return whole if is_constant else whole + ops.DIV(rest, radix)
        return rest if is_constant else ops.MOD(rest, radix)

    return equation.map(lambda expr: transform(expr, folded) if digits_in(expr) else expr)
