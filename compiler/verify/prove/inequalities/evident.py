"""The signs that a polynomial has by its factors, or as a sum of squares."""

from __future__ import annotations

from functools import partial

from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import Atom, Poly, add, conditions, term, without
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.definiteness import signs_of_squares
from eqc.compiler.verify.prove.theories.factoring import factorised
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE, Signs, times, to_power
from eqc.compiler.verify.prove.theories.matrices import Simplify
from eqc.compiler.verify.prove.theories.simplify import is_defined


def by_factors(context: Context, p: Poly) -> Signs:
    if len(signs := context.signs(p)) == 1 or not p:
        return signs
    c, factors = factorised(p)
    product = times(POSITIVE, c)
    for factor, power in factors:
        product = times(product, to_power(context.signs(factor), power))
    return signs & product


def evident_signs(p: Poly, context: Context) -> Signs:
    signs = by_factors(context, p)
    if {-1, 1} <= signs and any(a.kind == kinds.SUM for a, _ in p.factors):
        return signs & signs_of_squares(p, context, partial(by_factors, context))
    return signs


def with_plain_roots(p: Poly, context: Context, simplify: Simplify) -> tuple[Poly, Context]:
    """A norm is a root with a branch at 0, which matters only to its derivative. Here it is the root alone."""
    tests = [a for a, _ in p.factors if a.kind in (kinds.NE, kinds.GT) and a.args[0].height]
    squares = [x for a in tests for x in (a.args[0], -a.args[0]) if evident_signs(x, context) <= NONNEGATIVE]
    if not squares:
        return p, context
    context = context.knowing(Fact(x, NONNEGATIVE) for x in squares if is_defined(x, context))
    p = simplify(p, context)
    for test in [a for a, _ in p.factors if a.kind == kinds.GT and context.signs(a.args[0]) <= NONNEGATIVE]:
        guarded = {m: c for m, c in p.terms.items() if test in conditions(m)}
        bare = add(term(without(m, test), c) for m, c in guarded.items())
        if is_defined(test.poly, context) and is_defined(bare, context) and _vanishes_with(bare, test):
            p += bare - Poly(guarded)
    return simplify(p, context), context


def _vanishes_with(p: Poly, test: Atom) -> bool:
    """Is it 0 wherever the argument of the test is?"""
    (x,) = test.args

    def is_multiple(factor: Poly) -> bool:
        return bool(factor) and factor * x.ordered()[0][1] == x * factor.ordered()[0][1]

    rest = Poly({
        monomial: c
        for monomial, c in p.terms.items()
        if not any(e > 0 and is_multiple(a.args[0] if a.kind == kinds.BASE else a.poly) for a, e in monomial)
    })  # fmt: skip
    return not rest or any(e > 0 and is_multiple(factor) for factor, e in factorised(rest)[1])
