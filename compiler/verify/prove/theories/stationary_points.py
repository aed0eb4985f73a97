"""A tensor as the unknown of a polynomial: its gradient, and values at which an equation in it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.derivatives import derivative
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Poly,
    add,
    atom,
    conditions,
    is_natural,
    multiply,
    size_of,
    term,
)

from .context import Context
from .factoring import factorised
from .intervals import NONZERO
from .matrices import Simplify

Value = Callable[[Sequence[Poly]], Poly]
"""A tensor, as the entry at any subscripts."""


@dataclass(frozen=True)
class Unknown:
    """The elements of a tensor. Any leading subscripts that `ends` does not cover are the same in all of them."""

    name: str
    ends: tuple[tuple[Poly, Poly], ...]

    def owns(self, a: Atom) -> bool:
        return a.kind == kinds.ELEMENT and f.tensor_of(a) == self.name and not getattr(a.name, "copy", 0)

    def occurs_in(self, p: Poly) -> bool:
        return any(map(self.owns, p.atoms))

    def _subscripts(self, a: Atom) -> tuple[Poly, ...]:
        return a.args[len(a.args) - len(self.ends) :]

    def put(self, p: Poly, value: Value) -> Poly:
        return b.rewrite(p, self.owns, lambda a: value(self._subscripts(a)))

    def along(self, p: Poly, direction: Value) -> Poly:
        """The directional derivative."""
        return derivative(p, lambda a: direction(self._subscripts(a)) if self.owns(a) else ZERO)

    def gradient(self, p: Poly, at: Sequence[Poly]) -> Poly:
        return self.along(p, lambda own: f.coincide(own, at))

    def position(self) -> list[Poly]:
        """New subscripts, of which nothing is known."""
        return [atom(kinds.SYMBOL, name=("k", b.fresh().name)).poly for _ in self.ends]

    def inside(self, at: Sequence[Poly]) -> Poly:
        return multiply(f.within(lo, k, hi) for k, (lo, hi) in zip(at, self.ends, strict=True))

    def is_polynomial(self, p: Poly) -> bool:
        """Is `p` a polynomial in the elements?"""
        return all(
            is_natural(e) and (self.owns(a) or (a.kind == kinds.SUM and self.is_polynomial(a.args[0])))
            for a, e in p.factors
            if self.occurs_in(a.poly)
        )


def value_at(at: Sequence[Poly], entry: Poly) -> Value:
    """`entry` is the one at `at`, which are atoms."""
    return lambda subscripts: b.substitute(entry, {k.factors[0][0]: x for k, x in zip(at, subscripts, strict=True)})


def linear_solution(gap: Poly, w: Unknown, at: Sequence[Poly], context: Context, simplify: Simplify) -> Value | None:
    """The one w at which a linear `gap` is 0 at every position `at`. Its equations may couple along one axis."""
    other = w.position()
    here = context.given(w.inside(at)).given(w.inside(other))
    if not w.is_polynomial(gap) or not (matrix := simplify(w.gradient(gap, other), here)) or w.occurs_in(matrix):
        return None
    right, deltas = -w.put(gap, lambda _: ZERO), [f.zero(i - j).single for i, j in zip(at, other, strict=True)]
    coupled = [k for k, delta in enumerate(deltas) if not all(delta in conditions(m) for m in matrix.terms)]
    matrix = b.substitute(matrix, {other[k].factors[0][0]: at[k] for k in range(len(at)) if k not in coupled})
    if not coupled:
        return value_at(at, right * f.power(matrix, -1)) if here.signs(matrix) <= NONZERO else None
    if len(coupled) > 1 or w.ends[coupled[0]][0] != ONE:
        return None
    row, column, size = at[coupled[0]].factors[0][0], other[coupled[0]].factors[0][0], w.ends[coupled[0]][1]
    c, common, _ = f.content(matrix)
    i, j, scalars = (
        b.fresh(),
        b.fresh(),
        term(x for x in common if x[0].positive and x[0].atoms.isdisjoint((row, column))),
    )
    for scale in dict.fromkeys((scalars * size_of(c), scalars * 2, ONE * 2, ONE)):
        array = b.array((i, j), b.substitute(matrix * f.power(scale, -1), {row: i.poly, column: j.poly}), (size, size))
        if here.signs(b.of_matrix(kinds.DET, array)) <= NONZERO:
            product = b.of_matrix(kinds.INVERSE, array, row.poly, j.poly) * b.substitute(right, {row: j.poly})
            return value_at(at, b.sum_over(j, ONE, size, product) * f.power(scale, -1))
    return None


def roots(p: Poly, x: Atom) -> Iterator[Poly]:
    """Guesses at values of one atom at which `p` is 0. They need not be defined."""
    for _ in range(4):
        if divisor := next(((a, e) for a, e in p.factors if e < 0 and x in a.atoms), None):
            p = add(term((*monomial, (divisor[0], -divisor[1])), c) for monomial, c in p.terms.items())
    for factor, _ in factorised(p)[1] if p else ():
        holders = list(dict.fromkeys(a for a, _ in factor.factors if x in a.atoms))
        powers = (factor.by_powers(holders[0]) or {}) if len(holders) == 1 else {}
        if len(exponents := set(powers) - {0}) == 1:
            (e,), (a,) = exponents, holders
            value = f.power(-powers.get(0, ZERO) * f.power(powers[e], -1), 1 / Fraction(e))
            if a is x:
                yield value
            elif a.kind in _INVERSES:
                yield from roots(a.args[0] - _INVERSES[a.kind](value), x)


_INVERSES: dict[kinds.Kind, Callable[[Poly], Poly]] = {kinds.LOG: f.exp, kinds.EXP: f.log, kinds.BASE: lambda y: y}
