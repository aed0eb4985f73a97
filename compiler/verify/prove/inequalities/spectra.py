"""Bounds from matrices that are semidefinite, among them those that say what an extreme eigenvalue is."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.derivatives import derivative
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Monomial, Poly, add, conditions, multiply
from eqc.compiler.verify.prove.theories.ac_matching import Rule, applied
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.definiteness import assumed_matrices, definiteness, is_symmetric, new_vector
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE
from eqc.compiler.verify.prove.theories.matrices.properties import separated

from .setting import Bound, Setting

_SINGULAR = (MatrixOp.SPECTRAL_NORM, MatrixOp.SINGULAR_VALUES)


def _spectral_values(setting: Setting) -> Iterator[tuple[Atom, Matrix]]:
    """The singular values and the eigenvalues in the goal."""
    for a in setting.goal.inner(kinds.OPAQUE):
        matrix, *at = a.args
        is_value = a.name in _SINGULAR or (a.name == MatrixOp.EIGENVALUES and is_symmetric(matrix, setting.context))
        if is_value and a.free <= setting.goal.free and len(set(at)) < 2 and setting.has_value(a.poly):
            yield a, Matrix.of(matrix)


def _at(a: Atom, position: Poly) -> Poly:
    """Another value of the same spectrum."""
    return b.rebuilt(a, 1, (), [a.args[0], *(position for _ in a.args[1:])])


def _semidefinite(setting: Setting) -> Iterator[tuple[str, Matrix]]:
    for matrix, _ in assumed_matrices(setting.context):
        yield "use the assumption that a matrix is semidefinite", Matrix.of(matrix)
    for a, m in _spectral_values(setting):
        if a.name == MatrixOp.EIGENVALUES:
            reason, identity = "a Rayleigh quotient lies between the extreme eigenvalues", Matrix.identity(m.rows)
            yield from ((reason, identity * _at(a, ONE) - m), (reason, m - identity * _at(a, m.rows)))
            continue
        for gram in (m.T @ m, m @ m.T):
            reason, identity = "‖Ax‖ / ‖x‖ lies between the extreme singular values", Matrix.identity(gram.rows)
            yield reason, identity * _at(a, ONE) ** 2 - gram
            if a.args[1:2] == (gram.rows,):
                yield reason, gram - identity * a.poly**2
    for a in (a for a, _ in setting.goal.factors if a.kind == kinds.SUM and len(a.bound) == 1):
        if (whole := _traced(a)) and definiteness(whole.array, setting.context) <= NONNEGATIVE:
            yield "no eigenvalue is above the trace", Matrix.identity(whole.rows) * a.poly - whole


def _traced(a: Atom) -> Matrix | None:
    """The declared matrix, or the inverse, whose trace this is."""
    (k,), (body,) = b.opened(a)
    found = b.limits(k, next(iter(body.terms)))
    entry = Poly({found[2]: 1}).single if found and found[0] == ONE else None
    if not (found and entry and entry.kind in (kinds.ELEMENT, kinds.INVERSE) and entry.args[-2:] == (k.poly, k.poly)):
        return None
    if any(k in arg.free for arg in entry.args[:-2]):
        return None
    return Matrix(found[1], found[1], lambda i, j: b.rebuilt(entry, 1, (), [*entry.args[:-2], i, j]))


def by_semidefinite_matrices(p: Poly, setting: Setting) -> Iterator[Bound]:
    """tr(GC) ≥ 0 for semidefinite G and C. Here C is what multiplies one term of G in `p`."""
    for reason, known in _semidefinite(setting) if p.height else ():
        i, j = b.fresh(), b.fresh()
        inside = f.within(ONE, i.poly, known.rows) * f.within(ONE, j.poly, known.rows)
        body = setting.simplify(known.at(i.poly, j.poly), setting.context.given(inside))
        for pattern, c in [part for part in body.terms.items() if not conditions(part[0])][:3]:
            parts = [x for m, d in p.terms.items() if (x := _cofactor(m, pattern, (i, j)) * (Fraction(d) / c))]
            for part in dict.fromkeys((add(parts), *parts)) if parts else ():
                even = (part + b.substitute(part, {i: j.poly, j: i.poly})) * f.HALF
                even = setting.simplify(even, setting.context.given(inside))
                matrix = b.array((i, j), even, (known.rows, known.rows))
                is_semidefinite = even and definiteness(matrix, setting.context) <= NONNEGATIVE
                if is_semidefinite and setting.has_value(slack := b.total((i, j), inside * body * even)):
                    yield reason, p - slack
                    break


def _cofactor(monomial: Monomial, pattern: Monomial, ends: tuple[Atom, Atom]) -> Poly:
    """A guess at the matrix by whose entries those of the pattern are multiplied."""
    marker, at = new_vector(), [end.poly for end in ends]
    found = applied([Rule(pattern, f.element(marker, *at), ends)], monomial, lambda *_: True)
    return derivative(found[1], lambda a: f.coincide(a.args, at) if a.name == marker else ZERO) if found else ZERO


def by_operator_norm(x: Poly, setting: Setting) -> Iterator[Bound]:
    """|uᵀMv| ≤ ‖M‖ ‖u‖ ‖v‖."""
    for a, m in (pair for pair in _spectral_values(setting) if pair[0].name == MatrixOp.SPECTRAL_NORM):
        i, j = b.fresh(), b.fresh()
        rows, columns = f.within(ONE, i.poly, m.rows), f.within(ONE, j.poly, m.columns)
        body = m.at(i.poly, j.poly)
        for pattern, c in list(body.terms.items())[:1]:
            part = add(_cofactor(monomial, pattern, (i, j)) * (Fraction(d) / c) for monomial, d in x.terms.items())
            if not part or setting.simplified(b.total((i, j), rows * columns * body * part) - x):
                continue
            if vectors := separated(part, [i], [j]):
                lengths = (
                    b.total([k], own * v * v) for k, own, v in zip((i, j), (rows, columns), vectors, strict=True)
                )
                bound = a.poly * multiply(f.power(setting.simplified(length), f.HALF) for length in lengths)
                if setting.has_value(bound):
                    yield "‖Mv‖ is at most ‖M‖ ‖v‖", bound


def by_order(a: Atom, side: int, setting: Setting) -> Iterator[Bound]:
    """Spectra are listed from the largest down, and no eigenvalue is larger in size than the norm."""
    if a.name == MatrixOp.RADIUS and side > 0:
        yield "the spectral radius is at most the norm", Matrix.of(a.args[0]).measure(MatrixOp.SPECTRAL_NORM)
    if a.name not in (*_SINGULAR, MatrixOp.EIGENVALUES) or len(set(a.args[1:])) > 1:
        return
    spoken = [x for x, _ in _spectral_values(setting) if x.args[0] == a.args[0]]
    ends = (_at(a, k).factors[0][0] for k in (ONE, Matrix.of(a.args[0]).rows) if a.name == MatrixOp.EIGENVALUES)
    for other in (x for x in dict.fromkeys((*spoken, *ends)) if (x.name in _SINGULAR) == (a.name in _SINGULAR)):
        mine, theirs = (x.args[1] if x.args[1:] else ONE for x in (a, other))
        is_listed = other in spoken and setting.is_nonnegative((mine - theirs) * side)
        if other is not a and (is_listed or setting.is_nonnegative((other.poly - a.poly) * side)):
            yield "a spectrum is listed from the largest down", other.poly


def by_vectors(setting: Setting) -> Iterator[tuple[str, Poly, Context]]:
    """The goal, with a spectral value written as the quotient that its vectors attain."""
    for a, m in _spectral_values(setting):
        if setting.is_nonnegative((setting.goal.by_powers(a) or {}).get(1, -ONE)) and not a.args[1:]:
            continue  # all that is known of a norm's vectors is that they give no more than it
        u, v = _column(m.rows), _column(m.columns)
        left, right = ((x.T @ x).trace() for x in (u, v))
        context = setting.context.knowing([Fact(left, POSITIVE), Fact(right, POSITIVE)])
        if a.name == MatrixOp.EIGENVALUES:
            values = [(v.T @ m @ v).trace() * f.power(right, -1)]
        else:
            stretch = f.power((v.T @ m.T @ m @ v).trace(), f.HALF)
            values = [x * f.power(right, -f.HALF) for x in (stretch, (u.T @ m @ v).trace() * f.power(left, -f.HALF))]
        for value in values:
            yield (
                "name the vectors that attain a value of the spectrum",
                b.substitute(setting.goal, {a: value}),
                context,
            )


def _column(size: Poly) -> Matrix:
    label = new_vector()
    return Matrix(size, ONE, lambda i, _: f.element(label, i))
