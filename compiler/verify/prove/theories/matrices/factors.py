"""Determinants and inverses of matrices that have a structure; and the rules by which an inverse cancels."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import lru_cache

from sympy.combinatorics import Permutation

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.kinds import Kind
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, add, conditions, multiply, number, term
from eqc.compiler.verify.prove.theories.ac_matching import Rule, oriented
from eqc.compiler.verify.prove.theories.definiteness import halves

from .properties import Known, is_orthogonal, order

_LARGEST_WRITTEN_OUT = 4


def is_small(size: Poly) -> bool:
    return size.number is not None and size.number <= _LARGEST_WRITTEN_OUT


def by_structure(a: Atom, known: Known) -> Poly | None:
    """A determinant or an entry of an inverse, from those of simpler matrices."""
    matrix, *at = a.args
    assert matrix.single
    here, (i, j), (body, size, _) = known.context.inside(matrix.single)

    def of(entries: Poly, *where: Poly) -> Poly:
        return b.of_matrix(a.kind, b.array((i, j), entries, (size, size)), *where)

    if not body:
        return f.UNDEFINED if at else body
    if at and is_orthogonal(matrix, known.context):
        return b.entry(matrix, *at[::-1])
    if original := inverted_by(matrix):
        return original.at(*at) if at else f.power(original.determinant(), -1)
    empty = [not known.simplify(body, here.given(f.above(gap))) for gap in (i.poly - j.poly, j.poly - i.poly)]
    if any(empty) and not at:
        return b.product(i, b.entry(matrix, i.poly, i.poly), ONE, size)
    if all(empty):
        return f.zero(at[0] - at[1]) * f.power(b.entry(matrix, at[0], at[0]), -1)
    c, common, rest = f.content(body)
    scales = [
        term(x for x in common if x[0].free & {i, j} == own and x[0] not in conditions(common))
        for own in (set(), {i}, {j})
    ]
    core = term(x for x in common if {i, j} <= x[0].free or x[0] in conditions(common)) * rest
    if rest != ONE and c < 0:  # a sum keeps its sign, and with that its definiteness
        c, core = -c, -core
    if c != 1 or scales != [ONE] * 3:
        if at:
            divisors = scales[0] * c, b.substitute(scales[1], {i: at[1]}), b.substitute(scales[2], {j: at[0]})
            return multiply(f.power(divisor, -1) for divisor in divisors) * of(core, *at)
        lines = b.product(i, scales[1], ONE, size) * b.product(j, scales[2], ONE, size)
        return f.raised(scales[0] * c, size) * lines * of(core)
    for left, right in products(matrix):
        if left.columns == size:
            return (right.inverse() @ left.inverse()).at(*at) if at else left.determinant() * right.determinant()
    return None


def adjugate_of_product(a: Atom, known: Known) -> Poly | None:
    """adj(AB) = adj B adj A, whether or not they are invertible."""
    for left, right in products(a.args[0]):
        if left.columns == left.rows:
            return (right.adjugate() @ left.adjugate()).at(*a.args[1:])
    return None


def inverted_by(array: Poly) -> Matrix | None:
    """The matrix that this is written as the inverse of."""
    (i, j), (body, size, width) = array.factors[0][0].bound, array.factors[0][0].args
    inner = body.single
    if inner and inner.kind == kinds.INVERSE and set(inner.args[1:]) == {i.poly, j.poly}:
        original, row, _ = inner.args
        if original.free.isdisjoint((i, j)) and order(original) == size == width:
            return Matrix.of(original) if row == i.poly else Matrix.of(original).T
    return None


def products(array: Poly) -> Iterator[tuple[Matrix, Matrix]]:
    """The ways to read a matrix as a product of two."""
    (i, j), (body, height, width) = b.opened(array.factors[0][0], array.free)
    if len(body.terms) == 1:
        ((monomial, c),) = body.terms.items()
        summed, flat = b.flattened(monomial)
        for k, (factors, d) in itertools.product(summed, flat.terms.items() if len(flat.terms) == 1 else ()):
            others, found = [v for v in summed if v is not k], b.limits(k, factors)
            is_plain = found and found[0] == ONE and found[1].free <= array.free
            if found and is_plain and (parts := halves((i, j), others, found[2])):
                middle = term(parts[1], c * d)
                right = b.total((v for v in others if v in middle.free), middle) * parts[2]
                yield Matrix.over((i, k), parts[0], height, found[1]), Matrix.over((k, j), right, found[1], width)


def written_out(a: Atom) -> Poly | None:
    """By Leibniz's formula and Cramer's rule, for a small matrix."""
    matrix, *at = a.args
    if not is_small(order(matrix)):
        return None
    positions = [number(k + 1) for k in range(int(order(matrix).constant))]

    def determinant(rows: list[Poly], columns: list[Poly]) -> Poly:
        return add(
            multiply(b.entry(matrix, row, columns[k]) for row, k in zip(rows, choice, strict=True))
            * (-1 if choice and Permutation(list(choice)).is_odd else 1)
            for choice in itertools.permutations(range(len(rows)))
        )

    if not at:
        return determinant(positions, positions)
    adjugate = add(
        f.coincide(at, (m, n))
        * determinant([p for p in positions if p != n], [p for p in positions if p != m])
        * (-1) ** int((m + n).constant)
        for m, n in itertools.product(positions, repeat=2)
    )
    return adjugate if a.kind == kinds.ADJUGATE else adjugate * f.power(determinant(positions, positions), -1)


@lru_cache(maxsize=1 << 10)
def contractions(kind: Kind, array: Poly) -> list[Rule]:
    """M M⁻¹ = M⁻¹ M = I, the same for adj M / det M, or √M √M = M, for every value of the variables in M."""
    general = {variable: b.fresh(variable.kind) for variable in sorted(array.free, key=lambda v: v.key)}
    matrix = b.substitute(array, {old: new.poly for old, new in general.items()})
    size, (m, k, n) = order(matrix), (b.fresh() for _ in range(3))
    variables, guard = (*general.values(), m, n), f.within(ONE, m.poly, size) * f.within(ONE, n.poly, size)
    if kind == kinds.OPAQUE:
        root = Matrix.of(matrix).applied(MatrixOp.ROOT)
        (lead,) = b.sum_over(k, ONE, size, root.at(m.poly, k.poly) * root.at(k.poly, n.poly)).terms
        return [Rule(lead, b.entry(matrix, m.poly, n.poly), variables, guard, "a root times itself is the matrix")]
    products = (
        b.entry(matrix, m.poly, k.poly) * b.of_matrix(kind, matrix, k.poly, n.poly),
        b.of_matrix(kind, matrix, m.poly, k.poly) * b.entry(matrix, k.poly, n.poly),
    )
    scale = ONE if kind == kinds.INVERSE else b.of_matrix(kinds.DET, matrix)
    gaps = (b.sum_over(k, ONE, size, product) - scale * f.zero(m.poly - n.poly) for product in products)
    return [oriented(gap, variables, guard, "a matrix times its inverse is the identity") for gap in gaps]
