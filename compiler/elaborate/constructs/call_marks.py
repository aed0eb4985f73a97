"""Marks the calls that the user wrote, so that a printed derivation can show a function by its name.

The result of a marked call has a tensor of its own, whose body is `applied(value, f, items, places, x, …)`.
The places are the indices of the result's own axes. Each argument x has a tensor too, and is read with only its leading
indices. Only render/ asks for these marks.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from eqc.compiler.elaborate.core.env import Frame, Value
from eqc.compiler.elaborate.lower import indexing
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, Tag, reads, symbols
from eqc.compiler.ir.program import indices
from eqc.grammar.diagnostics import SpecError

Body = Callable[[t.Call, t.Piece, list[Value], Frame], Value]


def kept(body: Body, term: t.Call, piece: t.Piece, arguments: list[Value], frame: Frame) -> Value:
    """The value of a call, which `body` lowers."""
    work = frame.work
    written = term.arguments and term.span.source is work.keeps_calls_in and not work.lenient
    if not written or any(x.is_row or x.loose or x.padded for x in arguments):
        return body(term, piece, arguments, frame)
    if not any(entity in work.values and entity.kind != EntityKind.SIZE for entity in t.entities(piece)):
        with suppress(SpecError), work.attempt():  # the gradient of softmax_y[f] needs the whole of softmax[f]
            whole = _marked(body, replace(term, items=()), piece, arguments, frame)
            if any(work.is_open(axis.size) for axis in whole.axes):
                raise SpecError
            return indexing.subscript(whole, term.items, term.span, frame)
    own = replace(term, items=term.items[: len(piece.at)])
    return indexing.subscript(
        _marked(body, own, piece, arguments, frame), term.items[len(piece.at) :], term.span, frame
    )


def _marked(body: Body, term: t.Call, piece: t.Piece, arguments: list[Value], frame: Frame) -> Value:
    work = frame.work
    stored = [frame.store(x) if x.axes or (reads(x.body) and work.as_index(x.body) is None) else x for x in arguments]
    value = body(term, piece, stored, frame)
    items = sp.Tuple(*(indexing.integer(item, frame) for item in term.items))
    given = [Read(x.body.name, *x.body.args[: -x.rank]) if x.axes else x.body for x in stored]
    silent = set(indices(work.examples)) & symbols(value.body) - symbols(sp.Tuple(items, *given))
    if silent or value.is_row or value.loose or value.condition or work.as_index(value.body) is not None:
        return value
    places = sp.Tuple(*indices(value.axes))
    return frame.store(replace(value, body=ops.APPLIED(value.body, Tag(term.function.key), items, places, *given)))
