"""Bounds on sums: the triangle inequality, that of Cauchy and Schwarz, and what follows from terms of one sign."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.kinds import INDICATORS
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Factor,
    Monomial,
    Poly,
    add,
    conditions,
    multiply,
    size_of,
    term,
)
from eqc.compiler.verify.prove.theories.definiteness import Square, squares_in, terms_by_core
from eqc.compiler.verify.prove.theories.factoring import factorised
from eqc.compiler.verify.prove.theories.ranges import summands

from .setting import Bound, Setting

_CAUCHY_SCHWARZ = "use the Cauchy–Schwarz inequality"
_MOST_SPLITS, _MOST_VARIABLES = 64, 5


def sizes(x: Poly, setting: Setting) -> Iterator[Bound]:
    """Upper bounds on |x|."""
    if (a := x.single) and a.kind == kinds.SUM:
        yield from _by_cauchy_schwarz(a, setting)
    elif a:
        yield from by_diagonal_entries(a, setting)
    if setting.goal.inner(kinds.ABS):
        for bound in dict.fromkeys(_by_triangles(x, setting)):
            if bound != f.absolute(x) and setting.has_value(bound):
                yield "use the triangle inequality", bound


def _by_triangles(x: Poly, setting: Setting) -> Iterator[Poly]:
    if len(x.terms) > 1:
        for s in itertools.islice(summands(x, setting.context), 1):
            yield b.sum_over(s.index, s.lo, s.hi, size_by_factors(setting.simplify(s.body, s.context)))
        yield size_by_factors(x)
    flat = [(*b.flattened(monomial), c) for monomial, c in x.terms.items()]
    yield add(b.total(summed, size_by_factors(body * c)) for summed, body, c in flat)


def size_by_factors(p: Poly) -> Poly:
    """|p|, factor by factor."""
    c, factors = factorised(p) if p else (0, [])
    parts = (q if q.single and q.single.kind in INDICATORS else f.power(f.absolute(q), e) for q, e in factors)
    return multiply(parts) * size_of(c)


def _by_cauchy_schwarz(a: Atom, setting: Setting) -> Iterator[Bound]:
    """|Σ uv| ≤ ‖u‖ ‖v‖, if the goal speaks of both lengths."""
    here, summed, (body,) = setting.context.inside(a)
    spoken = {x.shape for x in setting.goal.inner(kinds.SUM)} - {a.shape}
    if not spoken or len(summed) > _MOST_VARIABLES or len(body.terms) != 1:
        return
    cuts = dict.fromkeys((*itertools.combinations(summed, 1), *itertools.combinations(summed, 2), summed))
    for cut in cuts:
        for pair in itertools.islice(_splits(summed, cut, next(iter(body.terms)), setting.under(here)), _MOST_SPLITS):
            lengths = [b.total(cut, u * u) for u in pair]
            if not body.inner(kinds.ABS) and all(
                x.shape not in spoken for length in lengths for x, _ in length.factors
            ):
                continue
            lengths = [setting.simplified(length) for length in lengths]
            shapes = [{x.shape for x, _ in length.factors if x.kind == kinds.SUM} for length in lengths]
            if any(shapes) and shapes[0] | shapes[1] <= spoken and all(map(setting.has_value, lengths)):
                yield _CAUCHY_SCHWARZ, multiply(f.power(length, f.HALF) for length in lengths)


def _splits(summed: b.Variables, cut: b.Variables, monomial: Monomial, setting: Setting) -> Iterator[list[Poly]]:
    """Pairs of vectors with the indices `cut`, whose inner product is the sum."""
    others = [v for v in summed if v not in cut]
    shared = tuple(factor for factor in monomial if factor[0].free.isdisjoint(others))
    guard = term((a, 1) for a in conditions(shared))
    wholes = [b.total(variables, term(factors)) for variables, factors in b.components(others, monomial)]
    options = [[(x, ONE), (ONE, x)] for x in wholes]
    options += [_shares(factor, setting) for factor in shared if factor[0].kind not in INDICATORS]
    seen = set[frozenset[Poly]]()
    for choice in itertools.product(*options):
        pair = [multiply([guard, *(share[side] for share in choice)]) for side in (0, 1)]
        if frozenset(pair) not in seen:
            seen.add(frozenset(pair))
            yield pair


def _shares(factor: Factor, setting: Setting) -> list[tuple[Poly, Poly]]:
    (a, e), whole = factor, term([factor])
    has_root = e % 2 == 0 or setting.is_nonnegative(a.args[0] if a.kind == kinds.BASE else a.poly)
    root = term([(a, Fraction(e) / 2)])
    return [(whole, ONE), (ONE, whole), (root, root)] if has_root else [(whole, ONE), (ONE, whole)]


def by_diagonal_entries(a: Atom, setting: Setting) -> Iterator[Bound]:
    """|Pᵢⱼ| ≤ √(Pᵢᵢ Pⱼⱼ), if the goal speaks of those."""
    if a.kind == kinds.ELEMENT and setting.context.structure_of(a) == SetKind.SPD and a.args[-1] != a.args[-2]:
        assert isinstance(a.name, f.Label)
        ends = [f.element(a.name, *a.args[:-2], k, k) for k in a.args[-2:]]
        if all(end.atoms <= setting.goal.atoms for end in ends):
            yield _CAUCHY_SCHWARZ, multiply(f.power(end, f.HALF) for end in ends)


def by_covariances(p: Poly, setting: Setting) -> Iterator[Bound]:
    """The Gram determinant of two vectors and a constant one is not negative."""
    cores = terms_by_core(p)
    if max((sum(e for _, e in core) for core in cores), default=0) < 3:
        return
    sums = dict.fromkeys(a for core in cores for a, _ in core)
    vectors = [u for a in sums for u in squares_in(((a, 1),), setting.context) if u.metrics == (ONE,)]
    for u, v in itertools.islice(itertools.combinations(vectors, 2), 10):
        weight = term(x for x in u.half.factors if x[0].kind in INDICATORS or x[1].denominator > 1)
        three = u, v, Square(weight, u.metrics)
        rows = [[setting.simplified(x.inner(y, setting.context) or ZERO) for y in three] for x in three]
        minor = add(
            rows[0][k] * (rows[1][k - 2] * rows[2][k - 1] - rows[1][k - 1] * rows[2][k - 2]) for k in range(3)
        )  # fmt: skip
        own = terms_by_core(minor)
        for core in itertools.islice((core for core in own if core in cores and len(own[core].terms) == 1), 1):
            ratio = cores[core] * f.power(own[core], -1)
            if setting.is_nonnegative(ratio) and setting.has_value(ratio * minor):
                yield f"{_CAUCHY_SCHWARZ} for covariances", p - ratio * minor


def by_diagonal(p: Poly, setting: Setting) -> Iterator[Bound]:
    """Σᵢ aᵢ Σⱼ bⱼ ≥ Σᵢ aᵢ bᵢ, where no term is negative."""
    spoken = {a.shape for a in setting.goal.inner(kinds.SUM)}
    for core, weight in terms_by_core(p).items():
        if sum(e for _, e in core) != 2 or not setting.is_nonnegative(weight):
            continue
        summed, body = b.flattened(core)
        if len(summed) <= _MOST_VARIABLES and setting.is_nonnegative(body):
            half = len(summed) // 2
            diagonal = f.coincide((v.poly for v in summed[:half]), (v.poly for v in summed[-half:]))
            lower = setting.simplified(b.total(summed, body * diagonal))
            if all(a.shape in spoken for a, _ in lower.factors if a.kind == kinds.SUM):
                yield "leave out the terms off the diagonal", p + weight * (lower - term(core))
