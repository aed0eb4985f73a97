"""The ways to prove a link that has an order, a witness, a limit or an extremum in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from eqc.compiler.ir.expr import INFINITY, is_op, reads
from eqc.compiler.ir.theory import Link, Relation
from eqc.compiler.verify.prove.premises import SIGNS, Proposition
from eqc.compiler.verify.prove.search import Search
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE
from eqc.compiler.verify.prove.unfold import Unfolder

from .bound_tensors import REQUESTS
from .orders import has_order
from .requests import Requests
from .witnesses import has_witness

_ORDERS = (Relation.BIG_O, Relation.LITTLE_O)


def finite_part(link: Link) -> Link:
    """The normal form has no infinity. So a side that is one is left to `ways`, and 0 stands in its place."""
    left, right = (
        replace(x, body=sp.S.Zero) if x.body in (INFINITY, -INFINITY) else x for x in (link.left, link.right)
    )
    return replace(link, left=left, right=right)


def _infinity(link: Link) -> int:
    return next((sign for side in (link.left, link.right) for sign in (1, -1) if side.body == sign * INFINITY), 0)


def is_analytic(link: Link) -> bool:
    """No other way means anything for it."""
    return bool(link.witnesses or _infinity(link)) or link.relation in (*_ORDERS, Relation.DEFINED)


def has_requests(link: Link, unfolder: Unfolder) -> bool:
    graph = unfolder.graph
    names = {
        name for side in (link.left, link.right) for read in reads(side.body) for name in graph.ancestors(read.name)
    }
    return any(is_op(equation.body, *REQUESTS) for name in names for equation in graph.program.definitions[name])


def ways(link: Link, proposition: Proposition, search: Search, context: Context) -> Iterator[Callable[[], bool]]:
    """`context` knows no more of the positions than their ranges."""
    unfolder, tactics, relation = search.unfolder, search.tactics, link.relation
    left, right = sides = proposition.left, proposition.right
    requests, is_plain = Requests(unfolder, tactics), relation in SIGNS or relation.is_definiteness
    signs = (1, -1) if relation == Relation.UNEQUAL else (1,)
    if link.witnesses:
        if is_plain and not _infinity(link):
            for sign in signs:
                gap = (left - right) * sign
                yield partial(has_witness, unfolder, tactics, link, gap, proposition.positions, context, search.closes)
    elif infinity := _infinity(link):
        if relation == Relation.EQUAL:
            yield partial(requests.is_infinite, left + right, infinity, context)
    elif relation in _ORDERS and link.approach:
        yield partial(has_order, unfolder, tactics, sides, link.approach, relation == Relation.LITTLE_O, context)
    elif relation == Relation.DEFINED:
        yield partial(requests.is_unique, left, context)
    elif is_plain:
        if relation == Relation.EQUAL:
            yield partial(requests.are_equal, sides, context)
        if SIGNS.get(relation) == NONNEGATIVE:
            yield partial(requests.is_nonnegative, sides, context)
        yield from (partial(requests.by_values, sides, sign, context, search.closes) for sign in signs)
