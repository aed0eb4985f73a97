"""Which letters a piece of syntax has free. This is asked before the syntax can be given its structure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from eqc.grammar import syntax as s

from . import random_variables, variables
from .scopes import EntityKind, Scope, Stem, as_symbol, big_operator, letters, real_binding, unwrap

Mention = tuple[Stem, bool]
"""A free letter, and whether it stands as an index there."""


def words_and_letters(items: Iterable[s.Node], scope: Scope) -> list[s.Node]:
    """The items of a row, with each bare run that is not a known word split into its letters.

    An expectation, an entropy or a divergence over a declared distribution is written out as its sum.
    """
    split = []
    for item in items:
        if isinstance(word := unwrap(item), s.Glyph) and word.run and scope.knows_word(word, 0):
            item = word
        glyph, primes = (item.base, item.primes) if isinstance(item, s.Scripted) else (item, 0)
        split += [item] if isinstance(glyph, s.Glyph) and scope.knows_word(glyph, primes) else letters(item)
    return random_variables.with_sums(split, scope)


def bound_by(binder: s.List) -> list[s.Node]:
    """The letters that a subscript such as `m, n \\in S`, `j \\ne y` or `1 \\le j \\le n` binds."""
    found: list[s.Node] = []
    for item in binder.items:
        head = item.left if isinstance(item, s.Colon) and item.left else item
        head = head.operands[0] if isinstance(head, s.Logic) else head
        if isinstance(head, s.Chain):
            head = head.operands[1 if len(head.operands) == 3 and as_symbol(head.operands[1]) else 0]
        head = unwrap(head)
        head = head.body if isinstance(head, s.Fenced) else head
        for part in head.items if isinstance(head, s.Row | s.List) else (head,):
            found += [x for x in letters(unwrap(part)) if (symbol := as_symbol(x)) and symbol.is_letter]
        if isinstance(item, s.Colon):
            break
    return found


def mentions(node: s.Node | None, scope: Scope, as_index: bool = False) -> Iterator[Mention]:
    match node:
        case s.Row(items=items):
            yield from _in_row(words_and_letters(items, scope), scope, as_index)
        case s.Glyph() | s.Scripted() if symbol := as_symbol(node):
            match = scope.find(symbol)
            if not (symbol.sub or symbol.bold or (match and (match.entity.name.sup or match.examples))):
                yield symbol.stem, as_index
            yield from ((example.name.stem, True) for example in (match.examples if match else ()))
            for item in match.indices if match else symbol.sub:
                yield from mentions(item, scope, True)
            yield from mentions(match.power if match else symbol.sup, scope, as_index)
        case s.Scripted(base=base, sub=sub, sup=sup):
            yield from mentions(base, scope, as_index)
            yield from mentions(sub, scope, not (isinstance(base, s.Mark) or _is_bars(base)))
            yield from mentions(sup, scope, as_index)
        case s.Fenced(opening="\\{", body=s.List(items=(s.Colon(), *_)) as body):
            inner = _stems(bound_by(body))
            yield from ((stem, True) for stem, _ in mentions(body, scope) if stem not in inner)
        case s.Fenced(body=body):
            yield from mentions(body, scope, as_index)
        case s.Colon(left=left, right=right):
            yield from (found for part in (left, right) for found in mentions(part, scope, as_index))
        case s.List(items=parts) | s.Chain(operands=parts) | s.Logic(operands=parts) | s.Command(arguments=parts):
            yield from (found for part in parts for found in mentions(part, scope, as_index))
        case s.Quoted(indices=parts):
            yield from (found for part in parts for found in mentions(part, scope, True))
        case s.Grid(rows=rows):
            yield from (found for row in rows for cell in row for found in mentions(cell, scope, as_index))


def _is_bars(node: s.Node) -> bool:
    return isinstance(node, s.Fenced) and node.closing in ("|", "‖")


def _stems(nodes: list[s.Node]) -> set[Stem]:
    return {symbol.stem for node in nodes if (symbol := as_symbol(node))}


def _in_row(items: list[s.Node], scope: Scope, as_index: bool) -> Iterator[Mention]:
    bound: set[Stem] = set()
    for before, item in zip([None, *items], items, strict=False):
        if isinstance(item, s.Operator) and item.text in "+-" and before and not big_operator(before):
            bound = set()
        elif big_operator(item) and isinstance(item, s.Scripted) and item.sub:
            bound |= _stems(bound_by(item.sub))
            inside = (*mentions(item.sub, scope, not real_binding(item)), *mentions(item.sup, scope, True))
            yield from (found for found in inside if found[0] not in bound)
        elif before and random_variables.distribution(before, scope) and (fence := random_variables.brackets(item)):
            values = (mentions(variables.value_in(part), scope, True) for part in fence.body.items)
            yield from (found for value in values for found in value if found[0] not in bound)
            yield from (found for found in mentions(getattr(item, "sup", None), scope) if found[0] not in bound)
        else:
            indexing = as_index or _takes_indices(before, item, scope)
            yield from (found for found in mentions(item, scope, indexing) if found[0] not in bound)


def _takes_indices(before: s.Node | None, item: s.Node, scope: Scope) -> bool:
    """Are these the brackets of `q[s, a]` or of `\\operatorname{ne}[n]`?"""
    fence = item.base if isinstance(item, s.Scripted) else item
    symbol = as_symbol(before) if before else None
    match = scope.find(symbol) if symbol else None
    if not (match and isinstance(fence, s.Fenced)) or match.entity.is_callable:
        return False
    lone = all((letter := as_symbol(part)) and letter.is_letter for part in fence.body.items)
    return match.entity.kind == EntityKind.SET or (fence.opening == "[" and (lone or len(fence.body.items) > 1))
