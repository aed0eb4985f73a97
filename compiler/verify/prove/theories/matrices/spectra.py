"""What a whole spectrum comes to: its product is a determinant, and its ends are its extremes."""

from __future__ import annotations

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Poly, term

from .functions import CHOLESKY, EIGENVALUES, EXPM, ROOT, SINGULAR_VALUES
from .properties import Known, is_entry_of


def determinant_of_function(a: Atom, known: Known) -> Poly | None:
    """det √M = √det M, det exp M = exp tr M, and det(M − λI) = 0 for an eigenvalue λ."""
    for value in (x for x, _ in Matrix.of(a.args[0]).body.factors if is_entry_of(x, EIGENVALUES)):
        if value.free <= a.free and _is_shifted_by(value, Matrix.of(a.args[0]), known):
            return ZERO
    (i, j), (body, size, _) = b.opened(a.args[0].factors[0][0])
    inner = body.single
    if not (inner and is_entry_of(inner, ROOT, EXPM) and set(inner.args[1:]) == {i.poly, j.poly}):
        return None
    matrix = Matrix.of(inner.args[0])
    if matrix.rows != size or not inner.args[0].free.isdisjoint((i, j)):
        return None
    return f.exp(matrix.trace()) if inner.name == EXPM else f.power(matrix.determinant(), f.HALF)


def _is_shifted_by(value: Atom, shifted: Matrix, known: Known) -> bool:
    matrix, (row, column) = Matrix.of(value.args[0]), value.args[1:]
    if matrix.rows != shifted.rows or row != column or not known.context.holds(f.within(ONE, row, matrix.rows)):
        return False
    singular = matrix - Matrix.identity(matrix.rows) * value.poly
    return known.is_symmetric(matrix) and any(known.is_zero(shifted + singular * sign) for sign in (1, -1))


def over_spectrum(a: Atom, known: Known) -> Poly | None:
    """A product of eigenvalues, singular values or a Cholesky factor's diagonal, or a sum of their logarithms."""
    if len(a.bound) > 1 or not a.poly.inner(kinds.OPAQUE):
        return None
    (k,), (body, *ends) = b.opened(a)
    if ends:
        return _product(k, body, ends[0], ends[1], known)
    found = b.limits(k, next(iter(body.terms)))
    if found and (logarithm := term(found[2]).single) and logarithm.kind == kinds.LOG:
        product = _product(k, logarithm.args[0], found[0], found[1], known)
        return None if product is None else f.log(product, of_size=True)
    return None


def end_of_spectrum(a: Atom, known: Known) -> Poly | None:
    """The greatest of some eigenvalues or singular values is the first, and the least is the last."""
    if len(a.bound) > 1 or not a.poly.inner(kinds.OPAQUE):
        return None
    (k,), (body, guard) = b.opened(a)
    found = b.limits(k, next(iter(guard.terms))) if len(guard.terms) == 1 else None
    for signed, end in ((body, 0), (-body, 1)) if found and not found[2] else ():
        value = signed.single
        if found and value and is_entry_of(value, EIGENVALUES, SINGULAR_VALUES) and k not in value.args[0].free:
            return b.substitute(body, {k: found[:2][end]}) if value.args[1:] == (k.poly, k.poly) else None
    return None


def _product(k: Atom, factor: Poly, lo: Poly, hi: Poly, known: Known) -> Poly | None:
    for value in (x for x, _ in factor.factors if x.kind == kinds.OPAQUE and x.args[1:] == (k.poly, k.poly)):
        matrix, parts = Matrix.of(value.args[0]), factor.by_powers(value) or {}
        is_linear = set(parts) - {0} == {1} and not any(k in p.free for p in (*parts.values(), value.args[0]))
        matrix = matrix if matrix.columns == hi else matrix.T
        if not is_linear or (lo, hi) != (ONE, matrix.columns):
            continue
        if value.name == EIGENVALUES and known.is_symmetric(matrix):
            return (matrix * parts[1] + Matrix.identity(hi) * parts.get(0, ZERO)).determinant()
        if value.name == CHOLESKY and factor == value.poly and known.is_symmetric(matrix):
            return f.power(matrix.determinant(), f.HALF)
        if value.name == SINGULAR_VALUES and factor == value.poly:
            if matrix.rows == hi:
                return f.absolute(matrix.determinant())
            if known.context.holds(f.at_least(matrix.rows - hi)):
                return f.power((matrix.T @ matrix).determinant(), f.HALF)
    return None
