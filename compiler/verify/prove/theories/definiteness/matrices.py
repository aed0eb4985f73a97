"""The signs of a matrix, which are those of its quadratic form; and those of forms and of spectra."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction

from eqc.compiler.ir.kinds import MatrixOp, SetKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Monomial, Poly, conditions, term, without
from eqc.compiler.verify.prove.theories.intervals import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, Signs, plus

from .gram import Gram, SignsOf, entry_of, is_semidefinite, terms_by_core
from .kernels import Known, assumed_matrices, is_symmetric, kernel, order_of, signs_of_owner, symmetrised
from .squares import SLOTS, Square, inverted, squares_of

Vectors = Mapping[f.Label, Poly]
"""Vectors that may have any value, with their lengths."""
_NUMBERS = itertools.count()
_OWN_VECTORS = tuple(f.Label(f"ζ.own{k}") for k in range(4))
"""The first is a form's argument, and each other stands for one inverse. They never leave this module."""
_MOST_CORES = 40


def halves(ends: tuple[Atom, Atom], summed: Collection[Atom], monomial: Monomial) -> tuple[Poly, Monomial, Poly] | None:
    """What the summed variables connect to the first end, what to neither, and what to the second."""
    groups = b.components((*ends, *summed), monomial)
    (first, left), (second, right) = (next(group for group in groups if end in group[0]) for end in ends)
    if first == second:
        return None
    middle = tuple(factor for factor in monomial if factor not in left and factor not in right)
    return b.total(first[1:], term(left)), middle, b.total(second[1:], term(right))


def new_vector() -> f.Label:
    """A tensor of which nothing is known."""
    return f.Label(f"ζ.{next(_NUMBERS)}")


def quadratic_form(matrix: Poly, z: f.Label) -> Poly:
    """zᵀMz."""
    size, i, j = order_of(matrix), b.fresh(), b.fresh()
    guard = f.within(ONE, i.poly, size) * f.within(ONE, j.poly, size)
    return b.total((i, j), guard * f.element(z, i.poly) * b.entry(matrix, i.poly, j.poly) * f.element(z, j.poly))


def definiteness(matrix: Poly, context: Known) -> Signs:
    """POSITIVE or NONNEGATIVE if it is symmetric, with eigenvalues of those signs."""
    context, key = context if matrix.free else context.ground, (definiteness, matrix)
    if key not in context.memo:
        context.memo[key] = ANY  # for a question that comes round to itself
        context.memo[key] = _of_matrix(symmetrised(matrix, context), context)
    return Signs(context.memo[key])


def _of_matrix(matrix: Poly, context: Known) -> Signs:
    assert matrix.single
    (i, j), (body, rows, columns) = b.opened(matrix.single)
    if not body:
        return NULL
    if body.single and rows == columns:
        here = context.assuming([a for k in (i, j) for a, _ in f.within(ONE, k.poly, rows).factors])
        if (found := kernel(body.single, (i, j), here, definiteness)) and i not in (found.row - i.poly).free:
            return found.signs
    signs = _of_symmetric(matrix, context) if is_symmetric(matrix, context) else ANY
    for known, own in assumed_matrices(context):
        for rest in _less_a_multiple(matrix, known) if signs != POSITIVE else ():
            signs &= plus(own, definiteness(rest, context))
    return signs if signs <= NONNEGATIVE else ANY


def _less_a_multiple(matrix: Poly, known: Poly) -> Iterator[Poly]:
    """What is left when a positive multiple of the known matrix is taken off, if that has fewer terms."""
    assert matrix.single
    (i, j), (body, *sizes) = b.opened(matrix.single)
    other = b.entry(known, i.poly, j.poly) if sizes[0] == sizes[1] == order_of(known) else ZERO
    for ratio in dict.fromkeys(Fraction(body.terms.get(m, 0)) / c for m, c in other.terms.items()):
        if ratio > 0 and len((rest := body - other * ratio).terms) < len(body.terms):
            yield b.array((i, j), rest, sizes)


def _of_symmetric(matrix: Poly, context: Known) -> Signs:
    z = _OWN_VECTORS[0]
    form, vectors = _without_inverses(quadratic_form(matrix, z), context)
    vectors[z] = order_of(matrix)
    if not (gram := _as_squares(form, context, context.signs)):
        return ANY
    while gram and (found := next(filter(None, (_nulled(u, vectors, context) for u in gram.vanishing(context))), None)):
        if found == z:
            return POSITIVE
        form = _at_zero(form, found)
        gram = _as_squares(form, context, context.signs)
    return NONNEGATIVE


def _at_zero(p: Poly, vector: f.Label) -> Poly:
    return b.rewrite(p, lambda a: a.name == vector, lambda _: ZERO)


def squares_in(core: Monomial, context: Known) -> list[Square]:
    """The ways in which a product of sums is a squared length."""
    return [u for u in squares_of(core, context, definiteness) if entry_of(u, u, context) == (core, 1)]


def _as_squares(p: Poly, context: Known, signs: SignsOf) -> Gram | None:
    weights = terms_by_core(p)
    if len(weights) > _MOST_CORES:
        return None
    readings = [own for core, w in weights.items() if signs(w) <= NONNEGATIVE and (own := squares_in(core, context))]
    choices = (tuple(best(own, key=lambda u: len(u.metrics)) for own in readings) for best in (max, min))
    for squares in dict.fromkeys(choices):
        gram = Gram.of(weights, squares, context)
        others = (signs(weight * term(core)) for core, weight in (gram.rest.items() if gram else ()))
        if gram and all(own <= NONNEGATIVE for own in others) and is_semidefinite(gram.rows, signs):
            return gram
    return None


def signs_of_squares(p: Poly, context: Known, signs: SignsOf) -> Signs:
    """Those of a sum of squares of vectors. `signs` gives those of the numbers in it."""
    gram = _as_squares(_without_inverses(symmetrised(p, context), context)[0], context, signs)
    if not gram:
        return ANY
    return POSITIVE if any(_is_nonzero(u, context) for u in gram.vanishing(context)) else NONNEGATIVE


def signs_of_form(a: Atom, context: Known) -> Signs:
    """Those of one sum, such as xᵀAx or tr(AB)."""
    marked = symmetrised(a.poly, context).single
    squares = squares_in(((marked, 1),), context) if marked else []
    return ANY if not squares else POSITIVE if any(_is_nonzero(u, context) for u in squares) else NONNEGATIVE


def signs_of_matrix_function(a: Atom, context: Known) -> Signs:
    """Those of an OPAQUE atom."""
    matrix, *at = a.args
    if a.name in (MatrixOp.SPECTRAL_NORM, MatrixOp.RADIUS, MatrixOp.SINGULAR_VALUES):
        return NONNEGATIVE
    if len(at) != 2 or at[0] != at[1]:
        return ANY
    return definiteness(matrix, context) if a.name == MatrixOp.EIGENVALUES else signs_of_owner(a, context, definiteness)


def _without_inverses(p: Poly, context: Known) -> tuple[Poly, dict[f.Label, Poly]]:
    vectors: dict[f.Label, Poly] = {}
    for y in _OWN_VECTORS[1:]:
        if not (found := without_an_inverse(p, y, context)):
            break
        p, vectors[y] = found
    return p, vectors


def without_an_inverse(p: Poly, y: f.Label, context: Known) -> tuple[Poly, Poly] | None:
    """Schur's complement: for M ≻ 0, −gᵀM⁻¹g is yᵀMy − 2yᵀg at y = M⁻¹g. The length of y comes too."""
    weights = terms_by_core(p) if p.inner(kinds.INVERSE) else {}
    negative = [
        (u, weight)
        for core, weight in weights.items()
        if term(core).inner(kinds.INVERSE) and context.signs(-weight) <= NONNEGATIVE
        for u in squares_in(core, context)
        if len(u.metrics) == 1 and inverted(u.metrics[0], 0)
    ]
    if not negative:
        return None
    (u, weight), g = negative[0], negative[0][0].half
    for v in (v for v, _ in negative[1:] if v.metrics == u.metrics and context.signs(-weight) == POSITIVE):
        if (cross := entry_of(u, v, context)) and cross[0] in weights:
            g += v.half * weights[cross[0]] * f.power(weight * (2 * cross[1]), -1)
    whole, matrix = Square(g, u.metrics), inverted(u.metrics[0], 0)
    assert matrix is not None
    along = b.total(u.slots, g * f.element(y, SLOTS[0].poly))
    change = (whole.inner(whole, context) or ZERO) + quadratic_form(matrix, y) - along * 2
    return p - weight * change, order_of(matrix)


def _is_nonzero(u: Square, context: Known) -> bool:
    """Is its length positive?"""
    if not u.is_definite or len(u.half.terms) != 1:
        return False
    if _is_filled(u.slots, next(iter(u.half.terms)), context):
        return True
    return set(u.metrics) - {ONE} != set() and context.signs(b.total(u.slots, u.half * u.half)) == POSITIVE


def _is_filled(variables: Collection[Atom], monomial: Monomial, context: Known) -> bool:
    """Have the variables ranges that are not empty, on which no factor is 0?"""
    here = context.assuming([a for a in conditions(monomial) if a.kind == kinds.GE and a.free & set(variables)])
    for v in variables:
        found = b.limits(v, monomial)
        if not found or (found[1] - found[0]).free & set(variables) or -1 in context.signs(found[1] - found[0]):
            return False
        monomial = found[2]
    return not conditions(monomial) and all(here.signs(term([factor])) <= NONZERO for factor in monomial)


def _nulled(u: Square, vectors: Vectors, context: Known) -> f.Label | None:
    """The vector that is 0 if the length of `u` is."""
    if not u.is_definite or len(u.half.terms) != 1:
        return None
    summed, body = b.flattened(next(iter(u.half.terms)), lambda a: any(x.name in vectors for x in a.atoms))
    entries = [a for a, _ in body.factors if a.name in vectors]
    if len(entries) != 1 or len(body.terms) != 1:
        return None
    (entry,), (rest,) = entries, body.terms
    assert isinstance(entry.name, f.Label)
    size, rest, index = vectors[entry.name], without(rest, entry), entry.args[0]
    for _ in range(len(summed) + 1):  # from the vector outward, through one invertible matrix at a time
        v = next((v for v in (*summed, *u.slots) if v in index.free), None)
        if v is None or v in (shift := index - v.poly).free or not (found := b.limits(v, rest)):
            return None
        if (found[0] + shift, found[1] + shift) != (ONE, size):
            return None
        if v in u.slots:
            is_whole = term(rest).free.isdisjoint(summed) and _is_filled(u.slots, rest, context)
            return entry.name if is_whole else None
        steps = [x for x in found[2] if v in x[0].free]
        onward = [w for w in (*summed, *u.slots) if w is not v and w in term(steps).free]
        if shift or len(onward) != 1 or not _is_invertible(b.array((onward[0], v), term(steps), (size, size)), context):
            return None
        rest, index = tuple(x for x in found[2] if x not in steps), onward[0].poly
    return None


def _is_invertible(matrix: Poly, context: Known) -> bool:
    assert matrix.single
    a, ends = matrix.single.args[0].single, {v.poly for v in matrix.single.bound}
    if a and set(a.args[-2:]) == ends and all(arg.free.isdisjoint(matrix.single.bound) for arg in a.args[:-2]):
        if a.kind == kinds.INVERSE and order_of(a.args[0]) == order_of(matrix):
            return True
        if context.structure_of(a) == SetKind.ORTH and context.order_of(a) == order_of(matrix):
            return True
    return context.signs(b.of_matrix(kinds.DET, matrix)) <= NONZERO
