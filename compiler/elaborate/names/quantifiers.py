"""The `for` blocks around a statement and the quantifiers after it, as letters with their sets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, error_at
from eqc.grammar.keywords import RELATIONS, Keyword

from .scopes import Symbol, as_symbol, label_text, unwrap


@dataclass(frozen=True)
class Quantifier:
    node: s.Node
    letter: Symbol
    set: s.Node


def without_loops(
    statements: Iterable[s.Statement], outer: tuple[Quantifier, ...], sink: DiagnosticSink
) -> Iterator[tuple[s.Statement, tuple[Quantifier, ...]]]:
    """Each statement with its quantifiers, those of the `for` blocks around it first. A claim reads its own."""
    for statement in statements:
        quantifiers = None
        with sink.caught():
            own = statement.items if statement.keyword == Keyword.FOR else statement.quantifiers
            quantifiers = (*outer, *read_quantifiers(() if statement.keyword in RELATIONS else own))
        if quantifiers is not None:
            loop = statement.keyword == Keyword.FOR
            yield from without_loops(statement.block, quantifiers, sink) if loop else [(statement, quantifiers)]


def read_quantifiers(items: tuple[s.Node, ...]) -> list[Quantifier]:
    """`m, n \\in S, k = 1, \\dots, K`."""
    found, waiting, rest = list[Quantifier](), list[tuple[s.Node, Symbol]](), list(items)
    while rest:
        item = _as_membership(rest.pop(0))
        node = item.operands[0] if isinstance(item, s.Chain) else item
        letter = as_symbol(node)
        if letter is None or not letter.is_letter or (isinstance(item, s.Chain) and item.relations[1:]):
            raise error_at(
                Code.INVALID_INDEX, "a quantifier is expected here", item.span, "for example: k \\in \\{1, \\dots, K\\}"
            )
        waiting.append((node, letter))
        if isinstance(item, s.Chain):
            members = item.operands[1]
            if item.relations[0].text == "=":
                dots = next((k for k, part in enumerate(rest) if unwrap(part) == s.Mark(part.span, "dots")), -2)
                listed, rest = (members, *rest[: dots + 2]), rest[dots + 2 :]
                span = members.span | listed[-1].span
                members = s.Fenced(span, "\\{", s.List(span, listed), "\\}")
            elif item.relations[0].text != "∈":
                raise error_at(
                    Code.INVALID_INDEX,
                    "a quantifier has \\in here",
                    item.relations[0].span,
                    r"a choice is written \begin{cases} a & x > 0 \\ b & \text{otherwise} \end{cases}",
                )
            found += [Quantifier(node, letter, members) for node, letter in waiting]
            waiting = []
    if waiting:
        raise error_at(
            Code.INVALID_INDEX, f"{node.span.text} needs a range", node.span, "for example: \\in \\{1, \\dots, K\\}"
        )
    return found


def _as_membership(item: s.Node) -> s.Node:
    """`a \\le k \\le b` as `k \\in \\{a, a + 1, \\dots, b\\}`."""
    match item:
        case s.Chain(operands=(s.Row() as lo, letter, hi), relations=(s.Operator(text="≤"), s.Operator(text="≤"))):
            second = s.Row(lo.span, (*lo.items, s.Operator(lo.span, "+"), s.Number(lo.span, "1")))
            listed = s.List(item.span, (lo, second, s.Mark(item.span, "dots"), hi))
            return s.Chain(
                item.span, (letter, s.Fenced(item.span, "\\{", listed, "\\}")), (s.Operator(item.span, "∈"),)
            )
    return item


def count_of(members: s.Node) -> Symbol | None:
    """The I of `\\{1, \\dots, I\\}` or `[I]`."""
    if not isinstance(fence := unwrap(members), s.Fenced):
        return None
    *start, last = fence.body.items
    spelled = " ".join([fence.opening, *(label_text(part) or getattr(unwrap(part), "text", "?") for part in start)])
    return as_symbol(last) if spelled in ("[", "\\{ 1 dots", "\\{ 1 2 dots") else None
