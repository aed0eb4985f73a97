"""The constants that every spec has, from π to the identity matrix. A use of one in, its value out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sympy import Expr

from eqc.compiler.elaborate.core.complex_to_real import IMAGINARY
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import complex_notation, indexing, linear_algebra
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import PI, TRAINING, ZERO, reads
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import indices
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

BOLD = ("0", "1", "I")


def _plain(body: Expr, use: t.Use, env: Env) -> Value:
    if use.items or use.examples:
        raise error_at(Code.UNKNOWN_NAME, f"unknown name {use.span.text}", use.span)
    return complex_notation.unit(env) if body == IMAGINARY else Value(body)


def _kronecker_delta(use: t.Use, env: Env) -> Value:
    sides = [*(env.example(letter).index for letter in use.examples), *(indexing.integer(x, env) for x in use.items)]
    if len(sides) != 2:
        hint = "declare \\delta to use the letter otherwise"
        raise error_at(Code.ARGUMENTS, "the Kronecker delta has two indices", use.span, hint)
    return Value(select(ops.EQ(*sides), 1))


def _of_any_size(use: t.Use, env: Env) -> Value:
    """𝟎, 𝟏 or 𝐈."""
    name = use.entity.key
    if use.items and isinstance(shape := use.items[0], t.Apply) and shape.operator == "×":
        axes = tuple(axis_of(indexing.integer(size, env)) for size in shape.operands)
        if name == "I" and len(axes) != 2:
            raise error_at(Code.WRONG_KIND, "the identity is a matrix", use.span)
        return Value(select(ops.EQ(*indices(axes)), 1) if name == "I" else ZERO + int(name), axes)
    stated = _stated_size(use)
    size = _size(stated, use, env)
    if name == "1" and use.items and not stated:
        hint = "write \\mathbf{I}_j for the vector with a single 1, or \\mathbf{1} without a size"
        message = "an index here could be a length, an element, or the place of a single 1"
        raise error_at(Code.AMBIGUOUS, message, use.span, hint)
    value = (
        linear_algebra.identity(size) if name == "I" else Value(ZERO + int(name), (axis_of(size),), loose=not stated)
    )
    return value if stated else indexing.subscript(replace(value, span=use.span), use.items, use.span, env)


def _size(stated: t.Term | None, use: t.Use, env: Env) -> Expr:
    if stated is None:
        message = f"nothing fixes the size of {use.span.text}"
        return env.sizes.unknown(error_at(Code.UNKNOWN_SIZE, message, use.span, f"write {use.span.text}_n"))
    size = indexing.integer(stated, env)
    if reads(size) or size.is_negative:
        message = "a size is expected here, which is not negative and does not come from data"
        raise error_at(Code.INVALID_SIZE, message, stated.span)
    env.check_length(size, stated.span)
    return size


def _stated_size(use: t.Use) -> t.Term | None:
    """The subscript of 𝟎, 𝟏 or 𝐈, if it is a size and picks no element."""
    if not use.items or any(map(_picks, use.items)):
        return None
    script = use.node.sub if isinstance(use.node, s.Scripted) else None
    if use.entity.key == "I" and use.items[1:] and script and not script.separators and t.entities(use.items[0]):
        return t.Product(script.span, use.items, (False,) * len(use.items))  # the identity is square
    if use.items[1:] and not use.joined and all(t.entities(item) for item in use.items):
        hint = "write m \\cdot n for one size, or m \\times n for two"
        raise error_at(
            Code.AMBIGUOUS, "these subscripts could be one size, two sizes or an element's place", use.span, hint
        )
    return use.joined if use.items[1:] else use.items[0]


def _picks(item: t.Term) -> bool:
    """Is this subscript an index? The k of the size `D_k` does not make it one."""
    sizes = [use for use in t.walk(item) if isinstance(use, t.Use) and use.entity.kind == EntityKind.SIZE]
    inside = set(t.walk(sizes))
    uses = (use for use in t.walk(item) if isinstance(use, t.Use | t.Element) and use not in inside)
    return any(use.examples or (isinstance(use, t.Use) and use.entity.is_index) for use in uses)


CONSTANTS: dict[str, Callable[[t.Use, Env], Value]] = {
    "e": partial(_plain, ops.EXP(1)),
    "pi": partial(_plain, PI),
    "imath": partial(_plain, IMAGINARY),
    "delta": _kronecker_delta,
    "training": partial(_plain, TRAINING),
    **dict.fromkeys(BOLD, _of_any_size),
}
