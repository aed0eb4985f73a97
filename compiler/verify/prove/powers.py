"""The powers of a matrix are a recurrence, Pₛ = Pₛ₋₁ M, and each place that writes one has its own. A Program in; rules
out that say what no single step shows: powers commute with M, and those of one M, or of its transpose, are the same.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, NoProof, Poly
from eqc.compiler.verify.prove.theories.ac_matching import Rule, oriented, weight
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.matrices.properties import Known
from eqc.compiler.verify.prove.theories.simplify import Simplifier

from .terms import binders as b
from .terms import constructors as f
from .terms import kinds
from .unfold import Unfolder


@dataclass(frozen=True)
class _Powers:
    label: f.Label
    base: Matrix
    last: Poly

    def at(self, exponent: Poly) -> Matrix:
        return Matrix(self.base.rows, self.base.rows, lambda i, j: f.element(self.label, exponent, i, j))


def laws_of_powers(unfolder: Unfolder, context: Context) -> Iterator[Rule]:
    known, found = Known(context, Simplifier(0, {})), list[_Powers]()
    for name, tensor in unfolder.graph.program.tensors.items():
        if len(tensor.axes) == 3 and unfolder.graph.is_recurrent(name):
            with suppress(NoProof):
                found += _recognised(name, unfolder, known)
    s, i, j = variables = tuple(b.fresh() for _ in range(3))

    def guard(powers: _Powers) -> Poly:
        size = powers.base.rows
        return f.within(ZERO, s.poly, powers.last) * f.within(ONE, i.poly, size) * f.within(ONE, j.poly, size)

    for powers in found:
        before, after = (known(x.at(i.poly, j.poly)) for x in _both_orders(powers.base, powers.at(s.poly)))
        if leads := [monomial for monomial in before.terms if monomial not in after.terms]:
            reason = "a matrix commutes with its powers"
            yield oriented(before - after, variables, guard(powers), reason, max(leads, key=weight))
    for (k, short), (m, long) in itertools.permutations(enumerate(found), 2):
        signs = context.signs(long.last - short.last)
        if short.base.rows == long.base.rows and -1 not in signs and (1 in signs or m < k):
            for base, ends in ((long.base, (i.poly, j.poly)), (long.base.T, (j.poly, i.poly))):
                if known.is_zero(short.base - base):
                    (pattern,) = short.at(s.poly).at(i.poly, j.poly).terms
                    yield Rule(pattern, long.at(s.poly).at(*ends), variables, guard(short))
                    break


def _both_orders(x: Matrix, y: Matrix) -> tuple[Matrix, Matrix]:
    return x @ y, y @ x


def _recognised(name: str, unfolder: Unfolder, known: Known) -> Iterator[_Powers]:
    translator, (s, i, j) = unfolder.translator, (b.fresh() for _ in range(3))
    label, scope = translator.label(name), translator.own_scope(name, (s.poly, i.poly, j.poly))
    axes = unfolder.graph.program.tensors[name].axes
    (first, last), (lo, size), columns = (
        (translator.scalar(a.lo, scope), translator.scalar(a.hi, scope)) for a in axes
    )
    if (first, lo) != (ZERO, ONE) or columns != (lo, size) or last.free or size.free:
        return
    inside = known.context.given(f.within(ONE, i.poly, size) * f.within(ONE, j.poly, size))
    if known.simplify(translator.defined(name, (ZERO, i.poly, j.poly)) - f.zero(i.poly - j.poly), inside):
        return

    def is_between(a: Atom) -> bool:
        return a.kind == kinds.ELEMENT and f.tensor_of(a) in unfolder.graph.cycle(name) - {name}

    later = inside.given(f.within(ONE, s.poly, last))
    step = known.simplify(translator.defined(name, (s.poly, i.poly, j.poly)), later)
    step = known.simplify(b.rewrite(step, is_between, unfolder.forward), later)
    body = known.simplify(b.rewrite(step, lambda a: a.name == label, lambda a: f.zero(a.args[1] - a.args[2])), later)
    if s not in body.free and not any(map(is_between, body.atoms)):
        powers = _Powers(label, Matrix.over((i, j), body, size, size), last)
        if not known.simplify(step - (powers.at(s.poly - 1) @ powers.base).at(i.poly, j.poly), later):
            yield powers
