"""The notation of integrals: their limits, where they end, and the variable that they bind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.random_variables import product_end, shows
from eqc.compiler.elaborate.names.scopes import (
    INPUTS,
    Entity,
    EntityKind,
    Name,
    Scope,
    Symbol,
    as_symbol,
    label_text,
    unwrap,
)
from eqc.compiler.elaborate.names.variables import listed
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at

from . import ast as t
from . import clauses, events, expressions
from .differentials import differential_sign, variable_of


def is_integral(node: s.Node) -> bool:
    return (node.base if isinstance(node, s.Scripted) else node) == s.Mark(node.span, "int")


def integral(items: Sequence[s.Node], start: int, scope: Scope) -> tuple[t.Term, int]:
    """The integral that starts here, and the position after it."""
    sign = items[start]
    below, above = (sign.sub, sign.sup) if isinstance(sign, s.Scripted) else (None, None)
    if above and not below:
        raise error_at(Code.SYNTAX, "an integral needs both its limits", sign.span, "for example: \\int_0^1 x^2 \\, dx")
    inside, names, end = _extent(items, start, scope)
    span = sign.span | items[end - 1].span
    body = s.Row(span, tuple(inside) or (s.Number(span, "1"),))
    if below and above:
        if names[1:]:
            hint = "give each variable a sign of its own: \\int_0^1 \\int_0^1 … \\, dx \\, dy"
            raise error_at(Code.SYNTAX, "an integral between limits has one variable", span, hint)
        return _between(expressions.read(below, scope), expressions.read(above, scope), names[0], body, scope), end
    sets = _sets(below, len(names), scope) if below else [None] * len(names)
    if names[1:] or not (only := sets[0]) or only.sizes:
        return _over(list(zip(names, sets, strict=True)), body, span, scope), end
    infinity = t.Apply(sign.span, "∞", ())
    lo, hi = only.ends or (t.Sum(sign.span, (infinity,), (True,)), infinity)
    return _between(lo, hi, names[0], body, scope), end


def written_out(node: s.Command, scope: Scope) -> t.Term:
    """What names/random_variables.py makes of an expectation, or of a sum over members."""
    sign, body, *names = node.arguments
    return _over([(name, None) for name in names], body, node.span, scope, sign)


def _extent(items: Sequence[s.Node], start: int, scope: Scope) -> tuple[Sequence[s.Node], list[s.Node], int]:
    """The integrand, the variables and the end. Differentials that come first are followed by one product."""
    signs = [item for item in items[start:] if isinstance(item, s.Glyph) and differential_sign(item)]
    signs = [d for d in signs if d.font == "upright"] or signs  # beside an upright d, an italic one is a name

    def is_differential(at: int) -> bool:
        name = as_symbol(items[at + 1]) if at + 1 < len(items) and items[at] in signs else None
        return name is not None and not name.sup

    depth = 0
    for first in range(start, len(items)):
        if (depth := depth + is_integral(items[first]) - is_differential(first)) == 0:
            break
    else:
        raise error_at(Code.SYNTAX, "this integral has no dx to end it", items[start].span)
    end = first
    while is_differential(end):
        end += 2
    names, rest = listed(items[first + 1 : end : 2], scope), items[end:]
    has_limits = isinstance(sign := items[start], s.Scripted) and sign.sup
    if first > start + 1 or not rest or isinstance(rest[0], s.Operator):
        return items[start + 1 : first], names, end
    length = product_end(rest)
    if has_limits and not any(shows(item, names[0]) for item in rest[:length]):
        return (), names, end
    if later := next((item for item in rest[length:] if any(shows(item, name) for name in names)), None):
        message, hint = "this integral takes one product, but a later term has its variable", "end it with its dx"
        raise error_at(Code.AMBIGUOUS, message, later.span, hint)
    return rest[:length], names, end + length


def _between(lo: t.Term, hi: t.Term, name: s.Node, body: s.Node, scope: Scope) -> t.Term:
    point, (term,) = with_variable(name, [body], scope)
    return t.Integral(body.span, lo, hi, point, term)


def _sets(below: s.List, count: int, scope: Scope) -> list[t.Box]:
    """One for each variable: `\\mathbb{R}^n \\times [0, 1]`, or `\\mathbb{R}^2` for two numbers."""
    sets = [_box(s.Row(below.span, tuple(items)), scope) for items in clauses.dimensions(below, scope)]
    match sets:
        case [t.Box(sizes=(t.Number(value=value),)) as only] if value == count > 1:
            return [replace(only, sizes=())] * count
    if len(sets) != count:
        hint = "for example: \\int_{\\mathbb{R}^n \\times \\mathbb{R}^m} … \\, dx \\, dz"
        raise error_at(Code.INVALID_SET, "each variable of an integral needs one set", below.span, hint)
    return sets


def _box(node: s.Node, scope: Scope) -> t.Box:
    inner = unwrap(node)
    base, sub, sup = (inner.base, inner.sub, inner.sup) if isinstance(inner, s.Scripted) else (inner, None, None)
    sizes = tuple(expressions.read_items(size, scope) for size in clauses.dimensions(sup, scope))
    match unwrap(base):
        case s.Glyph(text="R", font="blackboard") if not sub:
            return t.Box(node.span, sizes)
        case s.Fenced(opening="(" | "[", body=s.List(items=(lo, hi))) if not sub:
            return t.Box(node.span, sizes, (expressions.read(lo, scope), expressions.read(hi, scope)))
    hint = "for example: \\int_0^1, \\int_{\\mathbb{R}^n} or \\int_{[0, 1]^n}"
    raise error_at(Code.SYNTAX, "an integral needs both its limits, or a set", node.span, hint)


def _over(
    names: Sequence[tuple[s.Node, t.Box | None]], body: s.Node, span: Span, scope: Scope, sign: s.Node | None = None
) -> t.Term:
    """The outermost variable comes first. One that is not declared takes the set of its letter without primes."""
    if not names:
        return expressions.read(body, scope)
    (name, members), rest = names[0], names[1:]
    symbol = as_symbol(name)
    if symbol is None or symbol.sup:
        raise error_at(Code.WRONG_KIND, "a name is expected here", name.span)
    like = _declared(symbol, scope)
    variable = like
    if variable is None:
        like = _declared(replace(symbol, stem=replace(symbol.stem, primes=0)), scope)
        label = "".join(label_text(item) or "?" for item in symbol.sub)
        point = Entity(Name(symbol.stem, (label,) if label else ()), EntityKind.FORMAL, symbol.span, symbol.bold)
        variable, scope = t.Use(symbol.span, point, bold=symbol.bold), scope.inside(point)
        if "?" in label:
            raise error_at(Code.WRONG_KIND, "a declared name is expected here, or a plain new one", name.span)
    inner = _over(rest, body, span, scope, sign)
    return t.IntegralOver(span, variable, like, members, inner, getattr(sign, "text", "int"))


def _declared(symbol: Symbol, scope: Scope) -> t.Use | None:
    match = scope.find(symbol)
    if match is None or match.entity.kind not in (*INPUTS, EntityKind.RANDOM, EntityKind.DEFINED, EntityKind.FORMAL):
        return None
    items = tuple(events.read_members(item, scope) for item in match.indices)
    return t.Use(symbol.span, match.entity, items, match.examples, symbol.bold)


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
