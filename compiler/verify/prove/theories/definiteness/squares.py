"""A product of sums in; the ways to read it as the squared length of a vector out.

Such a product is a network of factors, joined by summed variables. It is a square if it has a mirror symmetry whose
axis passes only through variables, and through entries of semidefinite matrices.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.kinds import INDICATORS
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Factor, Monomial, Poly, conditions, multiply, term
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE

from .kernels import Definiteness, Kernel, Known, kernel, order_of

SLOTS, _MIRRORS = (tuple(b.fresh() for _ in range(4)) for _ in range(2))
"""The indices of a vector, and their mirror images. They are summed over before a result leaves this package."""
_MOST_SYMMETRIES = 100
Order = tuple[int, ...]
"""For each slot, the one that it was before."""
Involution = dict[Atom, Atom]


@dataclass(frozen=True)
class Square:
    """The squared length of `half`, whose indices are the first SLOTS.

    Each slot has a metric, which is a semidefinite kernel in the slot and its mirror image, or 1 for the identity.
    """

    half: Poly
    metrics: tuple[Poly, ...]
    is_definite: bool = True
    """It is 0 only if `half` is."""

    @property
    def slots(self) -> b.Variables:
        return SLOTS[: len(self.metrics)]

    @cached_property
    def orders(self) -> list[Order]:
        """The orders of its slots that sort them by their ranges. Each gives another vector of the same length."""
        tests = [a for a, _ in self.half.factors if a.kind == kinds.GE]
        ranges = [sum(a.colour({slot: 1}) for a in tests if slot in a.free) for slot in self.slots]
        ranks = [(0, 0) if metric != ONE else (1, own) for metric, own in zip(self.metrics, ranges, strict=True)]
        orders = itertools.permutations(range(len(ranks)))
        return list({_permuted(self, x): x for x in orders if [ranks[k] for k in x] == sorted(ranks)}.values())

    def permuted(self, order: Order) -> Square:
        return _permuted(self, order)

    def inner(self, other: Square, context: Known) -> Poly | None:
        """Their inner product. A vector v under the metric M⁻¹ stands for M⁻¹v under M."""
        if len(self.metrics) != len(other.metrics):
            return None
        metrics = []
        for k, (mine, theirs) in enumerate(zip(self.metrics, other.metrics, strict=True)):
            if mine != theirs and not (_undoes(k, self, other, context) or _undoes(k, other, self, context)):
                return None
            metrics.append(mine if mine == theirs else ONE)
        return _contracted(self.half, tuple(metrics), other.half)


@lru_cache(maxsize=1 << 12)
def _permuted(square: Square, order: Order) -> Square:
    values = {names[old]: names[new].poly for new, old in enumerate(order) for names in (SLOTS, _MIRRORS) if new != old}
    metrics = tuple(b.substitute(square.metrics[old], values) for old in order)
    return Square(b.substitute(square.half, values), metrics, square.is_definite)


@lru_cache(maxsize=1 << 12)
def _contracted(left: Poly, metrics: tuple[Poly, ...], right: Poly) -> Poly:
    mirrored = {SLOTS[k]: _MIRRORS[k] for k, metric in enumerate(metrics) if metric != ONE}
    right = b.substitute(right, {slot: mirror.poly for slot, mirror in mirrored.items()})
    return b.total((*SLOTS[: len(metrics)], *mirrored.values()), multiply([left, *metrics, right]))


def inverted(metric: Poly, k: int) -> Poly | None:
    """The matrix whose inverse is the metric of a slot."""
    a = metric.single
    is_inverse = a and a.kind == kinds.INVERSE and set(a.args[1:]) == {SLOTS[k].poly, _MIRRORS[k].poly}
    return a.args[0] if a and is_inverse else None


def _undoes(k: int, inverse: Square, other: Square, context: Known) -> bool:
    matrix, slot = inverted(inverse.metrics[k], k), SLOTS[k].poly
    if matrix is None or b.entry(matrix, slot, _MIRRORS[k].poly) != other.metrics[k]:
        return False
    return all(context.assuming(conditions(m)).holds(f.within(ONE, slot, order_of(matrix))) for m in other.half.terms)


def squares_of(core: Monomial, context: Known, definiteness: Definiteness) -> Iterator[Square]:
    """A caller must see for itself that the length of each is `core`."""
    flat, symmetries = _symmetries(core)
    here = context.assuming(conditions(flat)) if symmetries else context
    return filter(None, (_halved(flat, mirror, here, definiteness) for mirror in symmetries))


@lru_cache(maxsize=1 << 12)
def _symmetries(core: Monomial) -> tuple[Monomial, list[Involution]]:
    summed, body = b.flattened(core)
    if len(body.terms) != 1:
        return (), []
    colours = dict.fromkeys(summed, 0)
    for _ in range(2):
        colours = {v: body.colour({**colours, v: 1}) for v in summed}
    options = itertools.islice(_involutions(summed, colours), _MOST_SYMMETRIES)
    kept = [m for m in options if b.substitute(body, {v: image.poly for v, image in m.items()}) == body]
    return next(iter(body.terms)), kept


def _involutions(variables: Sequence[Atom], colours: dict[Atom, int]) -> Iterator[Involution]:
    if not variables:
        yield {}
        return
    first, *rest = variables
    for image in (*(v for v in rest if colours[v] == colours[first]), first):
        for others in _involutions([v for v in rest if v is not image], colours):
            yield {first: image, image: first, **others}


def _halved(flat: Monomial, mirror: Involution, context: Known, definiteness: Definiteness) -> Square | None:
    fixed, moved = ([v for v in mirror if (mirror[v] is v) == stays] for stays in (True, False))
    middle, sides, across = list[Factor](), list[Factor](), list[Factor]()
    for a, e in flat:
        own = a.free.intersection(moved)
        (middle if not own else across if any(mirror[v] in own for v in own) else sides).append((a, e))
    if not all(_has_root(a, e, context) for a, e in middle):
        return None
    left = list[Atom]()
    for group, _ in b.components(moved, tuple(sides)):
        if any(mirror[v] in group for v in group):
            return None
        left += group if mirror[group[0]] not in left else ()
    kernels: dict[Atom, list[tuple[Factor, Kernel]]] = {}
    for a, e in across:
        v, *others = a.free.intersection(left)
        if others or e < 0 or e.denominator > 1 or not (found := kernel(a, (v, mirror[v]), context, definiteness)):
            return None
        kernels.setdefault(v, []).append(((a, e), found))
    if len(fixed) + len(kernels) > len(SLOTS):
        return None
    half = term([*((a, Fraction(e) / 2) for a, e in middle), *(x for x in sides if not x[0].free.isdisjoint(left))])
    values = {v: slot.poly for v, slot in zip(fixed, SLOTS, strict=False)}
    for k, (v, entries) in enumerate(kernels.items(), len(fixed)):
        shift = entries[0][1].row - v.poly  # the blocks of one matrix are to have one metric
        shift = shift if shift.free.isdisjoint(mirror) else shift * 0
        values |= {v: SLOTS[k].poly - shift, mirror[v]: _MIRRORS[k].poly - shift}
    metrics = [b.substitute(term(factor for factor, _ in own), values) for own in kernels.values()]
    return Square(
        b.substitute(b.total((v for v in left if v not in kernels), half), values),
        (*(ONE for _ in fixed), *metrics),
        all(_is_definite(v, [found for _, found in own]) for v, own in kernels.items()),
    )


def _has_root(a: Atom, power: int | Fraction, context: Known) -> bool:
    if a.kind in INDICATORS or a.positive or power.numerator % 2 == 0:
        return True
    return context.signs(a.args[0] if a.kind == kinds.BASE else a.poly) <= NONNEGATIVE


def _is_definite(v: Atom, kernels: list[Kernel]) -> bool:
    """The product is a principal part of a Kronecker product, if the rows together determine the variable."""
    rows = [found.row for found in kernels]
    known = {a for row in rows if (a := (row - row.constant).single)}
    is_determined = any(all(a in known or v not in a.free for a, _ in (row - v.poly).factors) for row in rows)
    return is_determined and all(found.signs == POSITIVE for found in kernels)
