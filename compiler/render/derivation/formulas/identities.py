"""What each definition says about the parts of its right side, so that a gradient can use the name.

From p = exp(f) / S follow exp(f) = p S, and from h = 1 / (1 + exp(−z)) follow 1 + exp(−z) = 1 / h and
exp(−z) = (1 − h) / h. That is how softmax − onehot and h (1 − h) arise, for any function of this form.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir.expr import Op, Read, factors, operator_of, reads, symbols
from eqc.compiler.ir.ops import all_of, between
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.traversal import substitute

from .binders import Known


@dataclass(frozen=True)
class Identity:
    """`part` equals `value` at every point of `loops` where `guard` holds."""

    part: Expr
    value: Expr
    loops: tuple[Axis, ...]
    guard: Expr
    divides: bool = False
    """The value has a divisor, which must cancel, or take the place of one that is 0 wherever it is."""

    def value_of(self, expr: Expr, known: Known) -> Expr | None:
        """The value, if `expr` is an instance of the part."""
        anchor = max(reads(self.part), key=lambda read: len(symbols(read)))
        for read in (read for read in reads(expr) if read.name == anchor.name):
            at = _solved(anchor, read, self.loops)
            unsolved = set(indices(self.loops)) - at.keys()
            if unsolved.isdisjoint(symbols(self.value) | symbols(self.part)) and substitute(self.part, at) == expr:
                ranges = (between(a.lo, a.index, a.hi) for a in self.loops if a.index in at and not a.is_example)
                if known.holds(substitute(all_of([*ranges, self.guard]), at)):
                    return substitute(self.value, at)
        return None


def _solved(pattern: Read, read: Read, loops: Iterable[Axis]) -> dict[Expr, Expr]:
    found: dict[Expr, Expr] = {}
    for subscript, value in zip(pattern.args, read.args, strict=True):
        own = [index for index in indices(loops) if index in symbols(subscript) and index not in found]
        if len(own) == 1 and (step := slope(subscript, own[0])) in (1, -1):
            found[own[0]] = step * (value - substitute(subscript - step * own[0], found))
    return found


def consequences(body: Expr, name: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Parts of `body`, each with its value in terms of `name`, which is that of the whole."""
    base, power = body.as_base_exp()
    if power == -1:
        yield from consequences(base, 1 / name)
    elif body.is_Mul:
        divided = any(map(reads, divisors(body)))
        for factor in (factor for factor in body.args if reads(factor)):
            if len(reads(body / factor)) == 0 or (divided and factor.as_base_exp()[1] > 0):
                yield from consequences(factor, name * factor / body)
    elif reads(body):
        yield body, name
        constant, rest = body.as_coeff_Add()
        if constant != 0 and isinstance(rest.as_coeff_Mul()[1], Op):
            yield from consequences(rest, sp.together(name - constant))


def head(expr: Expr) -> object:
    """What two expressions must share, for one to be an instance of the other."""
    return operator_of(expr), getattr(expr, "name", type(expr)), _tensors(expr)


@lru_cache(maxsize=1 << 14)
def _tensors(expr: Expr) -> frozenset[str]:
    return frozenset([expr.name]) if isinstance(expr, Read) else frozenset().union(*map(_tensors, expr.args))


def divisors(product: Expr) -> set[Expr]:
    return {factor.base for factor in factors(product) if factor.is_Pow and factor.exp < 0}
