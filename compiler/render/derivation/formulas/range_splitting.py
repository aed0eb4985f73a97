"""Cuts the range of an index where a formula's conditions on it change: the top layer, and the layers below it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from sympy import Expr

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.traversal import substitute

from .binders import Formula, Known, is_on_indices, moved
from .simplify import Simplifier

MOST_PIECES = 5


def cut(body: Expr, axis: Axis, known: Known) -> list[Axis]:
    """Stretches that cover the axis, in order at every size. A stretch may be empty, but never reversed."""
    ends = [axis.lo, axis.hi + 1]
    for start in () if axis.is_example else _starts(body, axis.index):
        if not any(known.same(start, end) for end in ends):
            fits = (
                k
                for k, (a, b) in enumerate(pairwise(ends), 1)
                if known.holds(ops.AND(ops.LE(a, start), ops.LE(start, b)))
            )
            if position := next(fits, 0):
                ends.insert(position, start)
    return [Axis(axis.index, a, b - 1) for a, b in pairwise(ends)] if len(ends) <= MOST_PIECES + 1 else [axis]


def _starts(body: Expr, index: Expr) -> Iterator[Expr]:
    for test in (node for node in nodes(body) if is_op(node, ops.LT, ops.LE, ops.EQ, ops.NE) and is_on_indices(node)):
        gap = test.args[1] - test.args[0] - int(test.operator == ops.LT)
        if (step := slope(gap, index)) in (1, -1) and not reads(gap):
            edge = index - step * gap
            if not any(x.is_Dummy and x != EXAMPLES for x in symbols(edge)):
                yield from (edge, edge + 1) if test.operator in (ops.EQ, ops.NE) else [edge + 1 if step == -1 else edge]


def on(body: Expr, stretch: Axis, known: Known, simplify: Simplifier) -> Expr:
    """The formula on a stretch. On a single point, the index is gone."""
    if stretch.size == 1:
        return simplify(substitute(body, {stretch.index: stretch.lo}), known.where(ops.EQ(stretch.index, stretch.lo)))
    return simplify(body, known.over([stretch]))


def pieces(line: Formula, known: Known, simplify: Simplifier) -> list[Formula]:
    """The line on parts of its axes. A piece has all the axes, some of them with one point."""
    found = [line]
    for position in range(len(line.axes)):
        parts = []
        for piece in found:
            inner, axis = known.over(piece.axes), piece.axes[position]
            for stretch in (stretches := cut(piece.body, axis, inner)):
                at = {axis.index: stretch.lo} if stretch.size == 1 else {}
                later = moved(piece.axes[position + 1 :], at)
                body = on(piece.body, stretch, inner, simplify) if stretches[1:] else piece.body
                parts.append(Formula((*piece.axes[:position], stretch, *later), body))
        found = parts if len(parts) <= MOST_PIECES + 1 else found
    return found


def may_hold(piece: Formula, read: Read, known: Known) -> bool:
    at = dict(zip(indices(piece.axes), read.args, strict=True))
    outside = (ops.LT(*pair) for a in piece.axes for pair in ((a.index, a.lo), (a.hi, a.index)))
    return not any(known.holds(substitute(test, at)) for test in outside)
