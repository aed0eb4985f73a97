"""Links as they were read in; the Theory's Links out. Here the sides get their shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import complex_notation, indexing, linear_algebra, unit_axes
from eqc.compiler.elaborate.resolve import ambiguous_notation
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import TRAINING, ZERO, Read
from eqc.compiler.ir.program import Axis
from eqc.compiler.ir.theory import Link, Relation, Side
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import proportions, solutions
from .stated import Stated, sides


def settled_in(env: Env, expr: Expr) -> Expr:
    return substitute(env.sizes.settled(expr), {TRAINING: ZERO})


def lower_links(links: Sequence[Stated], loops: Sequence[Axis], env: Env, assumed: bool) -> tuple[Link, ...]:
    links, env = (links, env) if assumed else solutions.as_equations(links, env)
    links, env = proportions.with_whole_names(links, env)
    terms = list(sides(links))
    values = dict(zip(terms, unit_axes.comparable(env, [env.lower(term) for term in terms]), strict=True))
    for link in (*links, *reversed(links)):  # a size that one link fixes may be what the link before it lacks
        _share_sizes(values[link.left], values[link.right], env)
    for loop in loops:
        indexing.range_from_conditions(loop, env.guard, env)
    for link in links if assumed else ():  # a claim's shapes are judged, but an assumption's must agree
        linear_algebra.common_shape(env, [values[link.left], values[link.right]], "compare")
    links = [proportions.completed(link, values, env) for link in links]
    is_complex = any(complex_notation.holds_complex(value, env) for value in values.values())
    if env.builder.has_complex:
        values = _without_complex(links, values, is_complex, env)
    return tuple(replace(_lower_link(link, values, env, assumed), is_complex=is_complex) for link in links)


def _without_complex(
    links: Sequence[Stated], values: dict[t.Term, Value], is_complex: bool, env: Env
) -> dict[t.Term, Value]:
    """Complex sides are equal where both their parts are."""
    if is_complex:
        if other := next((link for link in links if link.relation != Relation.EQUAL), None):
            raise error_at(Code.CLAIM, "complex numbers can only be claimed equal", other.left.span | other.right.span)
        values = {term: complex_notation.stacked(value, env) for term, value in values.items()}
    return {term: value if value.loose else env.store(value) for term, value in values.items()}


def _share_sizes(a: Value, b: Value, env: Env) -> None:
    """An 𝐈 or a 𝟏𝟏ᵀ takes its size from the other side. Sizes that differ are for the refuter to show."""
    if a.rank == b.rank and not (a.loose or b.loose):
        for one, other in zip(a.axes, b.axes, strict=True):
            if env.sizes.is_open(one.size) != env.sizes.is_open(other.size):
                env.agree(one, other, env.span)


def _lower_link(link: Stated, values: dict[t.Term, Value], env: Env, assumed: bool) -> Link:
    found, settled = [], partial(settled_in, env)
    if link.relation == Relation.UNEQUAL:
        refuse_unequal_tensors(link, values[link.left], values[link.right])
    for term, facing in ((link.left, link.right), (link.right, link.left)):
        value, other = values[term], values[facing]
        if not other.loose and (value.loose or (not value.axes and _broadcasts(term, value, link.relation, assumed))):
            value = other.fresh().with_body(value.body)
        if link.relation.is_definiteness and not other.loose:
            linear_algebra.require_square(env, replace(value, span=term.span), "this relation")
        found.append(
            Side(settled(value.body), tuple(axis.map(settled) for axis in value.axes), value.is_row, term.span)
        )
    return Link(found[0], link.relation, found[1], tuple(_varied(term, env) for term in link.varied), link.text)


def refuse_unequal_tensors(link: Stated, left: Value, right: Value) -> None:
    """A plain 0 may be the zero vector. Any other scalar can only be compared with each element."""
    if (left.axes or right.axes) and all(side.axes or side.body == ZERO for side in (left, right)):
        raise ambiguous_notation.every_element(link.left, link.right, link.whole)


def _broadcasts(term: t.Term, value: Value, relation: Relation, assumed: bool) -> bool:
    if relation.is_definiteness:
        return bool(value.body == ZERO)
    if relation in (Relation.BIG_O, Relation.LITTLE_O, Relation.SAME_LAW):
        return False
    return assumed or not relation.is_equality or (not t.entities(term) and value.body.is_Number)


def _varied(term: t.Term, env: Env) -> Expr:
    value = env.lower(term)
    if isinstance(term, t.Use) and term.entity.is_index:
        return value.body
    if not (isinstance(term, t.Use) and isinstance(value.body, Read)) or term.items:
        raise error_at(Code.CLAIM, "a whole name or an index is expected here", term.span)
    return Read(value.body.name)
