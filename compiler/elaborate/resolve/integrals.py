"""The notation of integrals: their limits, where they end, and the variable that they bind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import (
    INPUTS,
    Entity,
    EntityKind,
    Name,
    Scope,
    as_symbol,
    label_text,
    unwrap,
)
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import ast as t
from . import expressions
from .differentials import differential_sign, variable_of


def is_integral(node: s.Node) -> bool:
    return (node.base if isinstance(node, s.Scripted) else node) == s.Mark(node.span, "int")


def integral(items: Sequence[s.Node], start: int, scope: Scope) -> tuple[t.Term, int]:
    """The integral that starts here, and the position after its `dx`."""
    sign, depth = items[start], 0
    reals = s.Glyph(sign.span, "R", font="blackboard")
    if isinstance(sign, s.Scripted) and sign.sub and not sign.sup and unwrap(sign.sub) == reals:
        ends = (s.Operator(sign.span, "-"), s.Mark(sign.span, "infty"))
        below, above = (s.List(sign.span, (s.Row(sign.span, end),)) for end in (ends, ends[1:]))
        sign = replace(sign, sub=below, sup=above)
    if not (isinstance(sign, s.Scripted) and sign.sub and sign.sup):
        raise error_at(Code.SYNTAX, "an integral needs both its limits", sign.span, "for example: \\int_0^1 x^2 \\, dx")
    signs = [item for item in items[start:] if isinstance(item, s.Glyph) and differential_sign(item)]
    signs = [d for d in signs if d.font == "upright"] or signs  # beside an upright d, an italic one is a name
    for end in range(start, len(items) - 1):
        is_d = items[end] in signs and as_symbol(items[end + 1])
        if (depth := depth + is_integral(items[end]) - bool(is_d)) == 0:
            break
    letter = as_symbol(items[end + 1]) if start + 1 < len(items) and depth == 0 else None
    if letter is None or letter.sup:
        raise error_at(Code.SYNTAX, "this integral has no dx to end it", sign.span)
    span = sign.span | letter.span
    inside = tuple(items[start + 1 : end]) or (s.Number(span, "1"),)
    point, (body,) = with_variable(items[end + 1], [s.Row(span, inside)], scope)
    return t.Integral(span, expressions.read(sign.sub, scope), expressions.read(sign.sup, scope), point, body), end + 2


def with_variable(name: s.Node, bodies: Sequence[s.Node], scope: Scope) -> tuple[Entity, tuple[t.Term, ...]]:
    """Read `bodies` with a name that is integrated or averaged over. What the file defines from it follows it."""
    letter = as_symbol(name)
    if letter is None or letter.sup:
        raise error_at(Code.WRONG_KIND, "a name is expected here", name.span)
    known, label = scope.find(letter), "".join(label_text(item) or "?" for item in letter.sub)
    point = Entity(Name(letter.stem, (label,) if label else ()), EntityKind.FORMAL, letter.span)
    replaceable = (*INPUTS, EntityKind.RANDOM, EntityKind.CONST, EntityKind.DEFINED)
    if not (known and known.entity.kind in replaceable):
        return point, tuple(expressions.read(body, scope.inside(point)) for body in bodies)
    names, values = (variable_of([name], scope),), (t.Use(letter.span, point),)
    return point, tuple(t.Replaced(body.span, expressions.read(body, scope), names, values, (name,)) for body in bodies)
