"""The variables of a distribution as they are written: names, members such as x_t, runs such as x_{1:T}, and tuples."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from .scopes import INPUTS, Entity, EntityKind, Match, Name, Scope, as_symbol, label_text, unwrap


def sides(body: s.List, scope: Scope) -> tuple[list[s.Node], list[s.Node]]:
    """What stands before the first bar or semicolon, and what after. Each run of members is written as a slice."""
    bar = next((k for k, separator in enumerate(body.separators, 1) if separator != ","), len(body.items))
    return listed(body.items[:bar], scope), listed(body.items[bar:], scope)


def listed(items: Iterable[s.Node], scope: Scope) -> list[s.Node]:
    """A tuple stands for its parts, and `s_1, a_1, \\dots, s_T, a_T` for `s_{1:T}, a_{1:T}`."""
    flat = [_with_colon(part) for item in items for part in parts_of(item, scope) or [item]]
    dots = next((k for k, item in enumerate(flat) if _is_dots(item)), None)
    if dots is None:
        return flat
    before, after = flat[:dots], flat[dots + 1 :]
    lasts = [item for k, item in enumerate(after) if _subscript(item) and not any(map(_is_dots, after[:k]))]
    runs = list[s.Node]()
    for stem in dict.fromkeys(_stem(item) for item in before if _stem(item) in set(map(_stem, lasts))):
        shown = [item for item in (*before, *lasts) if _stem(item) == stem and _subscript(item)]
        _refuse_stride([item for item in shown if item in before])
        ends = [_subscript(item) or item for item in (shown[0], shown[-1])]
        if isinstance(unwrap(ends[1]), s.Number) and not isinstance(unwrap(ends[0]), s.Number):
            ends.reverse()
        runs.append(_sliced(shown[0], *ends))
        before, after = ([item for item in part if item not in shown] for part in (before, after))
    if not runs:
        raise error_at(Code.DISTRIBUTION, "dots stand between members here", flat[dots].span, "write x_1, \\dots, x_T")
    return [*before, *runs, *listed(after, scope)]


def _refuse_stride(first: Sequence[s.Node]) -> None:
    numbers = [int(text) for item in first if (text := label_text(_subscript(item) or item) or "").isdigit()]
    if len(first) > 1 and (len(numbers) < len(first) or numbers != list(range(numbers[0], numbers[0] + len(first)))):
        raise error_at(Code.DISTRIBUTION, "a run of members has no gaps", first[-1].span, "write it as x_{a:b}")


def parts_of(node: s.Node, scope: Scope) -> Sequence[s.Node]:
    """Those of a tuple, such as τ. Anything else has none."""
    match = scope.find(symbol) if (symbol := as_symbol(node)) else None
    return match.entity.formals if match and match.entity.kind == EntityKind.TUPLE else ()


def is_tuple(value: s.Node | None) -> bool:
    """Is this a list in round brackets, such as `(s_{1:T}, a_{1:T})`, that shows runs of members and nothing else?"""
    fence = unwrap(value) if value else None
    if not (isinstance(fence, s.Fenced) and fence.opening == "(" and set(fence.body.separators) == {","}):
        return False
    items = fence.body.items
    return all(_subscript(x) or _is_dots(x) for x in items) and any(
        _is_dots(x) or is_run(_with_colon(x)) for x in items
    )


def _is_dots(node: s.Node) -> bool:
    return unwrap(node) == s.Mark(node.span, "dots")


def _stem(node: s.Node) -> object:
    return symbol.stem if (symbol := as_symbol(node)) else None


def _subscript(node: s.Node) -> s.Node | None:
    inner = unwrap(node)
    return inner.sub.items[0] if isinstance(inner, s.Scripted) and inner.sub and as_symbol(inner) else None


def is_run(node: s.Node) -> bool:
    return isinstance(_subscript(node), s.Colon)


def all_members(node: s.Node) -> s.Node:
    return _sliced(node, None, None) if _subscript(node) else node


def _sliced(name: s.Node, lo: s.Node | None, hi: s.Node | None) -> s.Node:
    scripted = unwrap(name)
    assert isinstance(scripted, s.Scripted)
    return replace(scripted, sub=s.List(name.span, (s.Colon(name.span, lo, hi),)))


def _with_colon(node: s.Node) -> s.Node:
    """`x_{1 \\dots T}`, `x_{1, \\dots, T}` and `x_{<t}` as slices. The last lacks an end."""
    if isinstance(node, s.Chain):
        return replace(node, operands=(_with_colon(node.operands[0]), *node.operands[1:]))
    inner, span = unwrap(node), node.span
    match inner.sub.items if isinstance(inner, s.Scripted) and inner.sub else ():
        case (lo, dots, hi) if _is_dots(dots):
            return _sliced(node, lo, hi)
        case (s.Row(items=items),) if any(map(_is_dots, items[1:-1])):
            at = next(k for k, item in enumerate(items) if _is_dots(item))
            return _sliced(node, s.Row(span, items[:at]), s.Row(span, items[at + 1 :]))
        case (s.Chain(operands=(s.Row(items=()), s.Row() as end), relations=(s.Operator(text=sign),)),) if (
            sign in "<≤>≥"
        ):
            step = (s.Operator(span, "-" if sign == "<" else "+"), s.Number(span, "1")) if sign in "<>" else ()
            end = replace(end, items=(*end.items, *step))
            return _sliced(node, None, end) if sign in "<≤" else _sliced(node, end, None)
    return node


def value_in(item: s.Node) -> s.Node:
    """The k of `x = k`."""
    return item.operands[-1] if isinstance(item, s.Chain) else item


def name_of(node: s.Node) -> str:
    """A variable as messages show it."""
    symbol = as_symbol(node)
    if symbol is None or symbol.sup:
        hint = "for example: p(x, z), or p(x = 1 | z)"
        raise error_at(Code.DISTRIBUTION, "the name of a variable is expected here", node.span, hint)
    return Name(symbol.stem, ("".join(label_text(item) or "?" for item in symbol.sub),)).unicode()


def member(node: s.Node, scope: Scope) -> Match | None:
    """The declared name of which this is a member, or a run of members."""
    match = scope.find(symbol) if (symbol := as_symbol(node)) else None
    return match if match and match.entity.kind in INPUTS and len(match.indices) == 1 else None


def variable_name(node: s.Node, sequences: Container[str], scope: Scope) -> str:
    """The members of a sequence are all one variable."""
    match = scope.find(symbol) if (symbol := as_symbol(node)) and not symbol.sup else None
    name = match.entity.name.unicode() if match else ""
    return name if name in sequences else name_of(node)


def without_parameter(entity: Entity, scope: Scope) -> Entity | None:
    """The p of `p_θ`, if that is a distribution too."""
    plain = (other for other in scope.spelled(entity.name.stem) if other.name == Name(entity.name.stem))
    found = next((other for other in plain if other.bold == entity.bold), None)
    return found if found and found.kind == EntityKind.DISTRIBUTION and in_subscript(entity, scope) else None


def in_subscript(entity: Entity, scope: Scope) -> Sequence[s.Node]:
    """The θ of `p_θ`, which is more than a label if it is the name of something real."""
    symbol = as_symbol(entity.head) if entity.head else None
    letters = [as_symbol(node) for node in symbol.sub] if symbol else []
    found = [scope.find(letter) if letter else None for letter in letters]
    kinds = (*INPUTS, EntityKind.DEFINED, EntityKind.FORMAL)
    real = all(match and match.entity.kind in kinds and not match.entity.is_integer for match in found)
    return symbol.sub if symbol and real and None not in entity.name.sub and entity.name.sub else ()


def declared_in(entity: Entity, scope: Scope) -> list[tuple[list[s.Node], list[s.Node]]]:
    """The sides of each factor that it may have."""
    plain = without_parameter(entity, scope)
    return [sides(factor, scope) for factor in (*entity.factors, *(plain.factors if plain else ()))]


def sequences(entity: Entity, scope: Scope) -> set[str]:
    """The names that are written by their members, in the factors that draw a member."""
    own = (before + after for before, after in declared_in(entity, scope) if any(member(x, scope) for x in before))
    return {match.entity.name.unicode() for nodes in own for node in nodes if (match := member(node, scope))}
