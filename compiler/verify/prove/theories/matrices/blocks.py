"""The determinant and the inverse of a matrix, from those of a part of it that is known to be invertible."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix, Span
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Poly, add, term

from .factors import is_small
from .properties import Known, order, separated


@dataclass(frozen=True)
class _Partition:
    """[[A, B], [C, D]], where A and D are square. They need not lie on the diagonal, nor A come first."""

    matrix: Matrix
    rows: tuple[Span, Span]
    columns: tuple[Span, Span]

    def blocks(self, known: Known) -> list[Matrix]:
        return [known.simplified(self.matrix.block(r, c)) for r in self.rows for c in self.columns]

    @property
    def sign(self) -> Poly:
        """That of the permutation which brings A and D to the diagonal."""
        is_crossed = bool(self.rows[0].offset) != bool(self.columns[0].offset)
        return f.raised(-ONE, self.rows[0].size * self.rows[1].size) if is_crossed else ONE


def by_blocks(a: Atom, known: Known) -> Poly | None:
    matrix, at = Matrix.of(a.args[0]), a.args[1:]
    options = [(partition, partition.blocks(known)) for partition in _partitions(matrix, known)]
    for partition, (A, B, C, D) in options:
        if not (B.body and C.body):  # so the whole is invertible only if A and D are
            return _inverse(partition, A, B, C, D, at) if at else partition.sign * A.determinant() * D.determinant()
    for partition, (A, B, C, D) in options:
        if not at and A.rows == D.rows and known.is_zero(A - D) and known.is_zero(B - C):
            return partition.sign * (A + B).determinant() * (A - B).determinant()
    inverted = {array for x in known.inverted() for array in (x, b.transposed(x))}
    for partition, (A, B, C, D) in sorted(options, key=lambda option: option[1][0].array not in inverted):
        if known.is_invertible(A):
            schur = known.simplified(D - C @ A.inverse() @ B)
            if at:
                return _inverse(partition, A, B, C, schur, at)
            return partition.sign * A.determinant() * schur.determinant()
    return None


def _inverse(partition: _Partition, A: Matrix, B: Matrix, C: Matrix, schur: Matrix, at: tuple[Poly, ...]) -> Poly:
    first, last = A.inverse(), schur.inverse()
    above, below = first @ B, C @ first
    blocks = first + above @ last @ below, above @ last * -1, last @ below * -1, last
    places = itertools.product(partition.columns, partition.rows)
    return add(
        r.holds(at[0]) * c.holds(at[1]) * block.at(at[0] - r.offset, at[1] - c.offset)
        for (r, c), block in zip(places, blocks, strict=True)
    )


def _partitions(matrix: Matrix, known: Known) -> Iterator[_Partition]:
    """Where its entries change their formula; or failing that, to the size of a matrix that is inverted."""
    size = matrix.rows
    if is_small(size):
        return
    rows, columns = _cuts(matrix, known), _cuts(matrix.T, known)
    if not (rows or columns):
        parts = (cut for other in known.inverted() for cut in (order(other), size - order(other)))
        rows = [cut for cut in parts if known.is_positive(cut) and known.is_positive(size - cut)]
    pairs = [(cut, cut) for cut in dict.fromkeys(rows + columns) if not (rows and columns) or cut in rows]
    pairs += [(cut, size - cut) for cut in rows if size - cut in columns]
    for row, column in dict.fromkeys(pairs):
        spans = [(Span(ZERO, cut), Span(cut, size - cut)) for cut in (row, column)]
        for r, c in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
            (top, bottom), (left, right) = spans[0][::r], spans[1][::c]
            if top.size == left.size:
                yield _Partition(matrix, (top, bottom), (left, right))


def _cuts(matrix: Matrix, known: Known) -> list[Poly]:
    """The rows after which an indicator changes its value."""
    (i, j), cuts = matrix.array.factors[0][0].bound, list[Poly]()
    for a, _ in matrix.body.factors:
        end = a.args[0].solve(i) if a.kind in (kinds.GE, kinds.EQ) and j not in a.free else None
        if end is not None and end.is_integer:
            is_first = a.args[0].terms[((i, 1),)] > 0
            cuts += [end - 1, end] if a.kind == kinds.EQ else [end - 1] if is_first else [end]
    return [cut for cut in dict.fromkeys(cuts) if known.is_positive(cut) and known.is_positive(matrix.rows - cut)]


def by_update(a: Atom, known: Known) -> Poly | None:
    """For an E of rank one, det(B + E) = det B · (1 + tr B⁻¹E), and Sherman and Morrison's formula is the inverse."""
    at = a.args[1:]
    for base, update in _updates(a.args[0], known):
        if known.is_invertible(base):
            inverse = base.inverse()
            gain = (inverse @ update).trace() + 1
            if not at:
                return base.determinant() * gain
            return inverse.at(*at) - (inverse @ update @ inverse).at(*at) * f.power(gain, -1)
    return None


def _updates(array: Poly, known: Known) -> Iterator[tuple[Matrix, Matrix]]:
    """Ways to part its terms so that the second part has rank one."""
    _, (i, j), (body, size, _) = known.context.inside(array.factors[0][0])
    outer = [term(m, c) for m, c in body.terms.items() if not any({i, j} <= x.free for x, _ in m)]
    if not outer or (is_small(size) and body.inner(kinds.GE, kinds.EQ) != [f.zero(i.poly - j.poly).single]):
        return
    others = [Matrix.of(other) for other in known.inverted() if order(other) == size]
    rests = [body - other.at(*ends) for other in others for ends in ((i.poly, j.poly), (j.poly, i.poly))]
    for part in dict.fromkeys((*rests, add(outer), *outer)):
        if part and part != body and part.terms.items() <= body.terms.items() and separated(part, [i], [j]):
            yield Matrix.over((i, j), body - part, size, size), Matrix.over((i, j), part, size, size)
