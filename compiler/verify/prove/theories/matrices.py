"""Determinants and inverses of matrices that have a structure; and the rules by which an inverse cancels."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

from sympy.combinatorics import Permutation

from eqc.compiler.ir.kinds import MatrixOp, SetKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, add, conditions, multiply, number, term

from .ac_matching import Rule, oriented
from .context import Context
from .definiteness import halves
from .intervals import NONZERO

Simplify = Callable[[Poly, Context], Poly]
_LARGEST_WRITTEN_OUT = 4


def order(matrix: Poly) -> Poly:
    return matrix.factors[0][0].args[1]


def is_orthogonal(matrix: Poly, context: Context) -> bool:
    assert matrix.single
    (i, j), (body, size, _) = matrix.single.bound, matrix.single.args
    for row, column in ((i.poly, j.poly), (j.poly, i.poly)):
        if any(x.args == (row, size) and body == f.zero(x.poly - column) for x in body.inner(kinds.PERMUTED)):
            return True
        if (a := body.single) and a.args[-2:] == (row, column) and context.structure_of(a) == SetKind.ORTH:
            return context.knowledge.orders(a) == size and all(
                subscript.free.isdisjoint((i, j)) for subscript in a.args[:-2]
            )
    return False


def by_structure(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """A determinant or an entry of an inverse, from those of simpler matrices."""
    matrix, *at = a.args
    assert matrix.single
    here, (i, j), (body, size, _) = context.inside(matrix.single)

    def of(entries: Poly, *where: Poly, ends: tuple[Atom, Atom] = (i, j)) -> Poly:
        return b.of_matrix(a.kind, b.array(ends, entries, (size, size)), *where)

    if not body:
        return f.UNDEFINED if at else body
    if at and is_orthogonal(matrix, context):
        return b.entry(matrix, *at[::-1])
    inner = body.single
    if inner and inner.kind == kinds.INVERSE and set(inner.args[1:]) == {i.poly, j.poly}:
        original, row, _ = inner.args
        if original.free.isdisjoint((i, j)) and order(original) == size:
            return (
                b.entry(original, *(at if row == i.poly else at[::-1]))
                if at
                else f.power(b.of_matrix(kinds.DET, original), -1)
            )
    empty = [not simplify(body, here.given(f.above(gap))) for gap in (i.poly - j.poly, j.poly - i.poly)]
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
    if factored := next(_square_factors(body, (i, j), size), None):
        k, left, right = factored
        if not at:
            return of(left, ends=(i, k)) * of(right, ends=(k, j))
        m = b.fresh()
        return b.sum_over(m, ONE, size, of(right, at[0], m.poly, ends=(k, j)) * of(left, m.poly, at[1], ends=(i, k)))
    return None if at else _updated_determinant(body, (i, j), size, context, simplify)


def _updated_determinant(
    body: Poly, ends: tuple[Atom, Atom], size: Poly, context: Context, simplify: Simplify
) -> Poly | None:
    """det(B + u vᵀ) = det B · (1 + vᵀB⁻¹u), where B is known to have an inverse."""
    i, j = ends
    for monomial, c in body.terms.items():
        if halves(ends, (), monomial) and not conditions(monomial) and len(body.terms) > 1:
            rest = b.array(ends, body - term(monomial, c), (size, size))
            determinant = b.of_matrix(kinds.DET, rest)
            if any(context.signs(form) <= NONZERO for form in (determinant, simplify(determinant, context))):
                inner = term(monomial, c) * b.of_matrix(kinds.INVERSE, rest, j.poly, i.poly)
                return determinant * (ONE + b.sum_over(i, ONE, size, b.sum_over(j, ONE, size, inner)))
    return None


def root_of_diagonal(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    matrix, *at = a.args
    if a.name != MatrixOp.ROOT or not matrix.single:
        return None
    here, (i, j), (body, *_) = context.inside(matrix.single)
    if any(simplify(body, here.given(f.above(gap))) for gap in (i.poly - j.poly, j.poly - i.poly)):
        return None
    return f.zero(at[0] - at[1]) * f.power(b.entry(matrix, at[0], at[0]), f.HALF)


def _square_factors(body: Poly, ends: tuple[Atom, Atom], size: Poly) -> Iterator[tuple[Atom, Poly, Poly]]:
    """The ways to read a matrix as Σ_k left(i, k) right(k, j), with both square."""
    if len(body.terms) == 1:
        ((monomial, c),) = body.terms.items()
        summed, flat = b.flattened(monomial)
        for k, (factors, d) in itertools.product(summed, flat.terms.items() if len(flat.terms) == 1 else ()):
            others, found = [v for v in summed if v is not k], b.limits(k, factors)
            if found and found[:2] == (ONE, size) and (parts := halves(ends, others, found[2])):
                middle = term(parts[1], c * d)
                yield k, parts[0], b.total((v for v in others if v in middle.free), middle) * parts[2]


def written_out(a: Atom) -> Poly | None:
    """By Leibniz's formula and Cramer's rule, for a small matrix."""
    matrix, *at = a.args
    size = order(matrix).number
    if size is None or size > _LARGEST_WRITTEN_OUT:
        return None
    positions = [number(k + 1) for k in range(int(size))]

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


def contractions(a: Atom) -> list[Rule]:
    """M M⁻¹ = M⁻¹ M = I, or √M √M = M, for every value of the variables in M."""
    general = {variable: b.fresh(variable.kind) for variable in sorted(a.args[0].free, key=lambda v: v.key)}
    matrix = b.substitute(a.args[0], {old: new.poly for old, new in general.items()})
    size, (m, k, n) = order(matrix), (b.fresh() for _ in range(3))
    variables, guard = (*general.values(), m, n), f.within(ONE, m.poly, size) * f.within(ONE, n.poly, size)
    if a.kind == kinds.OPAQUE:
        square = b.rebuilt(a, 1, (), [matrix, m.poly, k.poly]) * b.rebuilt(a, 1, (), [matrix, k.poly, n.poly])
        (lead,) = b.sum_over(k, ONE, size, square).terms
        return [Rule(lead, b.entry(matrix, m.poly, n.poly), variables, guard, "a root times itself is the matrix")]
    products = (
        b.entry(matrix, m.poly, k.poly) * b.of_matrix(kinds.INVERSE, matrix, k.poly, n.poly),
        b.of_matrix(kinds.INVERSE, matrix, m.poly, k.poly) * b.entry(matrix, k.poly, n.poly),
    )
    gaps = (b.sum_over(k, ONE, size, product) - f.zero(m.poly - n.poly) for product in products)
    return [oriented(gap, variables, guard, "a matrix times its inverse is the identity") for gap in gaps]
