"""A polynomial as Σ c(u, v) ⟨u, v⟩, over the vectors whose squares are among its terms. Then c ⪰ 0 gives its sign."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ZERO, Monomial, Number, Poly, conditions, is_natural, term
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE, Signs

from .kernels import Known
from .squares import Square

Rows = list[list[Poly]]
SignsOf = Callable[[Poly], Signs]
_MOST_VECTORS, _MOST_TERMS = 40, 60


def terms_by_core(p: Poly) -> dict[Monomial, Poly]:
    """The weight of each product of sums."""
    weights: dict[Monomial, Poly] = {}
    for monomial, c in p.terms.items():
        core = tuple((a, e) for a, e in monomial if a.kind == kinds.SUM and is_natural(e))
        weights[core] = weights.get(core, ZERO) + term((x for x in monomial if x not in core), c)
    return weights


def entry_of(u: Square, v: Square, context: Known) -> tuple[Monomial, Number] | None:
    """An inner product, as a core and its factor."""
    product = u.inner(v, context)
    return next(iter(product.terms.items())) if product and len(product.terms) == 1 else None


@dataclass(frozen=True)
class Gram:
    vectors: list[Square]
    rows: Rows
    rest: dict[Monomial, Poly]
    """The terms that are no inner products of the vectors."""

    @staticmethod
    def of(weights: Mapping[Monomial, Poly], squares: Sequence[Square], context: Known) -> Gram | None:
        """A term is shared equally among the entries that give it. So Lagrange's identity is found."""
        origins = {square.permuted(order): (square, order) for square in squares for order in square.orders}
        vectors = list(origins)
        if len(vectors) > _MOST_VECTORS:
            return None

        def entry(u: Square, v: Square) -> tuple[Monomial, Number] | None:
            """Only the order of one against that of the other matters, so few products need to be formed."""
            (first, mine), (second, theirs) = origins[u], origins[v]
            if len(mine) != len(theirs):
                return None
            return entry_of(
                first, second.permuted(tuple(k for _, k in sorted(zip(mine, theirs, strict=True)))), context
            )

        entries = {(k, k): x for k, v in enumerate(vectors) if (x := entry(v, v)) and x[0] in weights}
        crossed = set(weights) - {core for core, _ in entries.values()}
        for (i, u), (j, v) in combinations(enumerate(vectors) if crossed else (), 2):
            if (found := entry(u, v)) and found[0] in crossed:
                entries[i, j] = entries[j, i] = found
        counts = Counter(core for core, _ in entries.values())
        rows = [[ZERO for _ in vectors] for _ in vectors]
        for (i, j), (core, c) in entries.items():
            rows[i][j] = weights[core] * (Fraction(1, counts[core]) / c)
        return Gram(vectors, rows, {core: weight for core, weight in weights.items() if core not in counts})

    def vanishing(self, context: Known) -> Iterator[Square]:
        """If the form is semidefinite, the vectors whose length is 0 wherever it is."""
        for k, u in enumerate(self.vectors):
            if context.signs(self.rows[k][k]) == POSITIVE:
                coupled = (v for j, v in enumerate(self.vectors) if j != k and self.rows[k][j])
                if all(_are_apart(u, v, context) for v in coupled) or _has_own_pivot(self.rows, k, context.signs):
                    yield u


def is_semidefinite(rows: Rows, signs: SignsOf) -> bool:
    """By elimination without division. A pivot that may be 0 must then have a row of zeros, and is left out."""
    if not rows:
        return True
    first, rest = rows[0], [row[1:] for row in rows[1:]]
    if not (pivot := signs(first[0])) <= NONNEGATIVE or any(len(x.terms) > _MOST_TERMS for x in first):
        return False
    if not any(first[1:]):
        return is_semidefinite(rest, signs)
    if not first[0] or not is_semidefinite(_complement(rows), signs):
        return False
    return pivot == POSITIVE or is_semidefinite(rest, signs)


def _complement(rows: Rows) -> Rows:
    """The Schur complement of the first entry; times that entry, unless it is a number."""
    pivot, *first = rows[0]
    if pivot.number is not None:
        scaled = [x * (1 / Fraction(pivot.number)) for x in first]
        return [
            [x - row[0] * y for x, y in zip(row[1:], scaled, strict=True)] if row[0] else row[1:] for row in rows[1:]
        ]
    return [[x * pivot - row[0] * y for x, y in zip(row[1:], first, strict=True)] for row in rows[1:]]


def _has_own_pivot(rows: Rows, k: int, signs: SignsOf) -> bool:
    """Is something positive left of its diagonal entry, once all the others have been eliminated?"""
    order = [*(j for j in range(len(rows)) if j != k), k]
    rows = [[rows[i][j] for j in order] for i in order]
    while len(rows) > 1:
        if not any(rows[0][1:]):
            rows = [row[1:] for row in rows[1:]]
        elif signs(rows[0][0]) == POSITIVE:
            rows = _complement(rows)
        else:
            return False
    return signs(rows[0][0]) == POSITIVE


def _are_apart(u: Square, v: Square, context: Known) -> bool:
    """Is there no index at which both have an entry other than 0?"""
    if u.metrics != v.metrics or not (u.is_definite and v.is_definite):
        return False
    return all(
        any(a.kind == kinds.GE and context.assuming(conditions(m)).holds(f.above(-a.args[0])) for a in conditions(n))
        for m in u.half.terms
        for n in v.half.terms
    )
