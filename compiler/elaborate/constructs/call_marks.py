"""Marks the calls that the user wrote, so that a printed derivation can show a function by its name.

The result of a marked call has a tensor of its own, whose body is `applied(value, f, items, own, x, …)`.
`own` are the indices of the result's own axes. Each argument x has a tensor too, and is read with only its leading
indices. Only render/ asks for these marks.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import indexing
from eqc.compiler.elaborate.mode import Mode
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, Tag, reads, symbols
from eqc.compiler.ir.program import indices
from eqc.grammar.diagnostics import SpecError

Body = Callable[[t.Call, t.Piece, list[Value], Env], Value]


def kept(body: Body, term: t.Call, piece: t.Piece, arguments: list[Value], env: Env) -> Value:
    """The value of a call, which `body` lowers."""
    written = env.mode is Mode.DERIVATION and term.arguments and term.span.source is env.context.source
    if not written or env.sizes.is_lenient or any(x.is_row or x.loose or x.padded for x in arguments):
        return body(term, piece, arguments, env)
    if not any(entity in env.globals.values and entity.kind != EntityKind.SIZE for entity in t.entities(piece)):
        with suppress(SpecError), env.attempt():  # the gradient of softmax_y[f] needs the whole of softmax[f]
            whole = _marked(body, replace(term, items=()), piece, arguments, env)
            if any(env.sizes.is_open(axis.size) for axis in whole.axes):
                raise SpecError
            return indexing.subscript(whole, term.items, term.span, env)
    own = replace(term, items=term.items[: len(piece.at)])
    return indexing.subscript(_marked(body, own, piece, arguments, env), term.items[len(piece.at) :], term.span, env)


def _marked(body: Body, term: t.Call, piece: t.Piece, arguments: list[Value], env: Env) -> Value:
    stored = [env.store(x) if x.axes or (reads(x.body) and env.as_index(x.body) is None) else x for x in arguments]
    value = body(term, piece, stored, env)
    items = sp.Tuple(*(indexing.integer(item, env) for item in term.items))
    given = [Read(x.body.name, *x.body.args[: -x.rank]) if x.axes else x.body for x in stored]
    silent = set(indices(env.examples)) & symbols(value.body) - symbols(sp.Tuple(items, *given))
    if silent or value.is_row or value.loose or value.condition or env.as_index(value.body) is not None:
        return value
    own_indices = sp.Tuple(*indices(value.axes))
    return env.store(replace(value, body=ops.APPLIED(value.body, Tag(term.function.key), items, own_indices, *given)))
