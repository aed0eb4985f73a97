"""Integrals over whole trajectories, in which each row of each variable is drawn from a density, given earlier rows.

The rows can then be integrated out from the last one back. So the product of the densities has the integral 1; and
the score of one of them has the mean 0, beside any function of what is drawn before it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import integration, kinds, tensors
from eqc.compiler.verify.prove.terms.integration import Spaces
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Poly,
    add,
    atom,
    multiply,
    term,
    without,
)
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE

from .chains import Chain
from .gaussian_integrals import along_each

Row = tuple[Atom, Poly]
"""A variable, and a position on its first axis."""


@dataclass(frozen=True)
class _Draws:
    """For each step from lo to hi, `density` is that of the row `step` + `offset` of w."""

    factor: Atom
    density: Atom
    step: Atom
    lo: Poly
    hi: Poly
    w: Atom
    offset: Poly


@dataclass(frozen=True)
class _Order:
    """Row by row in a direction, and within a row by the order of the variables."""

    direction: int
    variables: Sequence[Atom]

    def precedes(self, first: Row, second: Row) -> Poly:
        is_ahead = self.variables.index(first[0]) < self.variables.index(second[0])
        return f.at_least((second[1] - first[1]) * self.direction - (0 if is_ahead else 1))


def integrated_out(a: Atom, context: Context) -> Poly | None:
    spaces, body = integration.opened(a, context.variables | a.free)
    ((monomial, _),) = body.terms.items()
    is_real = all(tensors.sizes_of(space) and not tensors.integers_of(space) for space in spaces.values())
    if not is_real or not integration.is_regular(monomial, spaces):
        return None
    slopes: list[Atom | None] = [x for x, e in monomial if e == 1 and x.kind == kinds.CALL and x.name == 1]
    for slope in slopes or [None]:
        density = slope and atom(kinds.DENSITY, slope.args[0], ONE, *slope.args[2:], name=1)
        joint = next(iter(term((*without(monomial, slope), (density, 1))).terms)) if slope and density else monomial
        if not (draws := _drawing(joint, spaces, context)):
            continue
        rest = without(joint, *(found.factor for found in draws))
        for order in _orders(draws, spaces, context):
            if not (slope and density):
                return None if rest else ONE
            if (vanishes := _where_score_vanishes(slope, density, draws, rest, order, context)) is not None:
                return vanishes * a.poly
    return None


def marginalised(a: Atom, context: Context) -> Poly | None:
    """Only the rows that other factors read are kept. If each row is given just the one before, chains lead to them."""
    for w, space, own, finish in along_each(a, context):
        if not tensors.sizes_of(space) or tensors.integers_of(space) or not integration.is_regular(own, {w: space}):
            continue
        if not (draws := _drawing(own, {w: space}, context)) or not any(_orders(draws, {w: space}, context)):
            continue
        rest = term(without(own, *(found.factor for found in draws)))
        if (rows := _rows(rest, [w])) is None:
            continue
        kept = _ascending([position for _, position in rows], tensors.sizes_of(space)[0], context)
        if not rows or (kept and (rest := _by_chains(rest, kept, draws, space))):
            return finish(rest)
    return None


def _ascending(positions: list[Poly], size: Poly, context: Context) -> list[Poly] | None:
    distinct = list(dict.fromkeys(positions))
    ordered = sorted(distinct, key=lambda x: sum(context.signs(x - y) == POSITIVE for y in distinct))
    gaps = (y - x for x, y in itertools.pairwise([ZERO, *ordered, size + 1]))
    return ordered if all(context.signs(gap) == POSITIVE for gap in gaps) else None


def _by_chains(rest: Poly, kept: list[Poly], draws: list[_Draws], space: Poly) -> Poly:
    """0 if the steps are not those of a chain."""
    w, of = draws[0].w, tensors.space(tensors.sizes_of(space)[1:])
    s, (u, v, *ends) = b.fresh(), (tensors.variable_in(of) for _ in range(len(kept) + 2))

    def with_rows(p: Poly, rows: dict[Poly, Atom]) -> Poly:
        def is_row(x: Atom) -> bool:
            return x.kind == kinds.COMPONENT and x.args[0] == w.poly and x.args[1] in rows

        return b.rewrite(p, is_row, lambda x: tensors.component(rows[x.args[1]], *x.args[2:]))

    steps = (
        f.within(x.lo, s.poly - x.offset, x.hi) * b.substitute(x.density.poly, {x.step: s.poly - x.offset})
        if x.factor.kind == kinds.PROD
        else f.zero(s.poly - x.offset - 1) * with_rows(x.density.poly, {x.offset + 1: v, x.offset: u})
        for x in draws
    )
    kernel = with_rows(add(steps), {s.poly: v, s.poly - 1: u})
    if w in kernel.free:
        return ZERO
    values = [tensors.zero(of), *(tensors.whole(end, of) for end in ends)]
    spans = zip(itertools.pairwise([ZERO, *kept]), itertools.pairwise(values), strict=True)
    chains = (Chain(s, u, v, kernel, of, since + 1, until, *pair).poly for (since, until), pair in spans)
    body = multiply(chains) * with_rows(rest, dict(zip(kept, ends, strict=True)))
    return integration.integral_over(dict.fromkeys(ends, of), body)


def _as_draws(factor: Atom, spaces: Spaces) -> _Draws | None:
    if factor.kind == kinds.PROD:
        (step,), (body, lo, hi) = b.opened(factor)
    else:
        step, body, lo, hi = b.fresh(), factor.poly, ONE, ONE
    density = body.single
    if not (density and density.kind == kinds.DENSITY and density.name == 1 and (row := _outcome(density, spaces))):
        return None
    offset = row[1] - (step.poly if factor.kind == kinds.PROD else ONE)
    is_fixed = all(p.free.isdisjoint((step, *spaces)) for p in (offset, lo, hi))
    return _Draws(factor, density, step, lo, hi, row[0], offset) if is_fixed else None


def _outcome(density: Atom, spaces: Spaces) -> Row | None:
    """The whole row that is its first argument."""
    argument = density.args[2]
    for w, position in _rows(argument, spaces) or ():
        of = tensors.space(tensors.sizes_of(spaces[w])[1:])
        variables, at, _ = tensors.position_in(of)
        if argument == tensors.value(variables, tensors.component(w, position, *at), of):
            return w, position
    return None


def _rows(p: Poly, variables: Sequence[Atom] | Spaces) -> list[Row] | None:
    """Those that it reads. None if a binder in it runs over rows, or the trajectory chooses one."""
    rows = [(a.args[0].factors[0][0], a.args[1]) for a in p.inner(kinds.COMPONENT)]
    rows = [row for row in rows if row[0] in variables]
    is_plain = all(position.free <= p.free and position.free.isdisjoint(variables) for _, position in rows)
    return rows if is_plain else None


def _drawing(monomial: Monomial, spaces: Spaces, context: Context) -> list[_Draws] | None:
    """Factors that draw each row just once."""
    options = [found for x, e in monomial if e == 1 and (found := _as_draws(x, spaces))]
    options.sort(key=lambda found: found.factor.kind != kinds.PROD)
    draws = list[_Draws]()
    for w, space in spaces.items():
        start = ONE
        while found := next((x for x in options if x.w is w and x.lo + x.offset == start and x not in draws), None):
            if not context.signs(found.hi - found.lo + 1) <= NONNEGATIVE:
                return None
            draws.append(found)
            start = found.hi + found.offset + 1
        if start != tensors.sizes_of(space)[0] + 1:
            return None
    return draws


def _orders(draws: list[_Draws], spaces: Spaces, context: Context) -> Iterator[_Order]:
    """Those in which each density is given only earlier rows."""

    def fits(found: _Draws, order: _Order) -> bool:
        given = [_rows(p, spaces) for p in (found.density.args[0], *found.density.args[3:])]
        own = _outcome(found.density, spaces)
        here = context.given(f.within(found.lo, found.step.poly, found.hi))
        return own is not None and all(
            rows is not None and all(here.holds(order.precedes(row, own)) for row in rows) for rows in given
        )

    orders = (_Order(direction, variables) for direction in (1, -1) for variables in itertools.permutations(spaces))
    return (order for order in orders if all(fits(found, order) for found in draws))


def _where_score_vanishes(
    slope: Atom, density: Atom, draws: list[_Draws], rest: Monomial, order: _Order, context: Context
) -> Poly | None:
    """The indicator of where the integral may not be 0, unless that tells nothing new.

    The integrand is the product of all the draws' densities, times `slope` / `density`, times `rest`.
    """
    rows = _rows(term(rest), order.variables)
    if rows is None or not slope.args[1].free.isdisjoint(order.variables):
        return None
    for found in draws:
        for w, position in _rows(density.args[2], order.variables) or ():
            step = position - found.offset
            is_among = w is found.w and b.substitute(found.density.poly, {found.step: step}) == density.poly
            if is_among and context.holds(f.within(found.lo, step, found.hi)):
                tests = multiply(order.precedes(row, (w, position)) for row in rows)
                open_ones = [test for test, _ in tests.factors if not context.decide(test)]
                if tests and not open_ones:
                    return ZERO
                if len(open_ones) == 1 and context.decide(open_ones[0]) is None:
                    return f.above(-open_ones[0].args[0])
    return None
