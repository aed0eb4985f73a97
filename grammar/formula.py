"""The tokens of one statement to its syntax tree, by the LALR(1) grammar in statement.lark."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, reduce
from io import BytesIO
from operator import or_
from pathlib import Path
from typing import Any

import lark
from lark import Lark
from lark.lexer import Lexer

from . import syntax as s
from .bounds import with_shared_bounds
from .codes import Code
from .diagnostics import error_at
from .keywords import Keyword
from .token_kinds import TokenKind
from .tokens import Token

_UNNAMED = (
    TokenKind.AND,
    TokenKind.OR,
    TokenKind.ROW,
    TokenKind.CELL,
    TokenKind.OVER,
    TokenKind.WITH,
    TokenKind.EXISTS,
)
_TERMINALS = {kind: f"_{kind.name}" if kind in _UNNAMED else kind.name for kind in TokenKind}
"""Lark leaves a terminal out of the tree if its name starts with an underscore."""


def parse_formula(tokens: list[Token]) -> s.Statement:
    parser = PARSER.lark.parse_interactive()
    for token in tokens:
        try:
            terminal = lark.Token(_TERMINALS[token.kind], token.text)
            terminal.value = token
            parser.feed_token(terminal)
        except lark.UnexpectedToken:
            raise error_at(Code.SYNTAX, f"{token.span.text} cannot stand here", token.span) from None
    try:
        statement: s.Statement = parser.feed_eof()  # type: ignore[no-untyped-call]
    except lark.UnexpectedToken:
        hint = "a line that continues a statement is indented deeper"
        raise error_at(Code.SYNTAX, f"something must follow {tokens[-1].span.text}", tokens[-1].span, hint) from None
    return replace(statement, span=reduce(or_, (token.span for token in tokens)))


def _with_condition(items: s.List) -> tuple[s.Node, ...]:
    """In `x \\mid y, z \\sim …`, all before the sign is its left side."""
    *first, last = items.items
    if "|" not in items.separators or not isinstance(last, s.Chain) or last.relations[0].text != "∼":
        return items.items
    left = s.List(first[0].span | last.operands[0].span, (*first, last.operands[0]), items.separators)
    return (s.Chain(items.span, (left, *last.operands[1:]), last.relations),)


class _Fed(Lexer):
    """Tokens are fed to the parser one by one, so there is nothing to lex."""

    def __init__(self, configuration: object) -> None: ...

    def lex(self, *state: Any) -> Iterator[lark.Token]:
        return iter(())


class _Parser:
    """Its tables take as long to build as a spec does to parse, so they can be saved and loaded."""

    @cached_property
    def lark(self) -> Lark:
        grammar = Path(__file__).with_name("statement.lark").read_text(encoding="utf-8")
        return Lark(grammar, start="statement", parser="lalr", lexer=_Fed, transformer=_Build())

    def saved(self) -> bytes:
        self.lark.save(file := BytesIO())
        return file.getvalue()

    def load(self, saved: bytes) -> None:
        if "lark" not in vars(self):
            self.lark = Lark.load(BytesIO(saved))


PARSER = _Parser()


def _only_dots(row: tuple[s.List | None, ...]) -> bool:
    """`\\vdots & & \\vdots`."""
    cells = [_one(cell) for cell in row if cell]
    return bool(cells) and all(cell == s.Row(cell.span, (s.Mark(cell.span, "dots"),)) for cell in cells)


def _one(group: s.List) -> s.Node:
    if len(group.items) != 1:
        raise error_at(Code.SYNTAX, "one expression is expected here, not a list", group.span)
    return group.items[0]


class _Build(lark.Transformer[lark.Token, s.Statement]):
    """One method for each rule of the grammar. A terminal's `value` is our own token."""

    def statement(self, parts: list[Any]) -> s.Statement:
        items, over, rule, _, quantifiers, witnesses = parts
        return s.Statement(
            items.span,
            Keyword.NONE,
            _with_condition(items),
            quantifiers.items if quantifiers else (),
            over.items if over else (),
            rule,
            witnesses=witnesses.items if witnesses else (),
        )

    def argument(self, parts: list[Any]) -> s.List:
        span, arrows = parts[0].span | parts[-1].span, (s.Operator(x.value.span, x.value.text) for x in parts[1::2])
        return s.List(span, (s.Implication(span, tuple(parts[::2]), tuple(arrows)),))

    def colon(self, parts: list[Any]) -> s.Colon:
        left, colon, right = parts
        return s.Colon((left or colon.value).span | (right or colon.value).span, left, right)

    def disjunction(self, operands: list[s.Node]) -> s.Logic:
        return s.Logic(operands[0].span | operands[-1].span, "or", tuple(operands))

    def conjunction(self, operands: list[s.Node]) -> s.Logic:
        return s.Logic(operands[0].span | operands[-1].span, "and", tuple(operands))

    def negation(self, parts: list[Any]) -> s.Node:
        return s.Logic(parts[0].value.span | parts[1].span, "not", (parts[1],))

    def parity(self, parts: list[Any]) -> s.Logic:
        return s.Logic(parts[0].span | parts[1].value.span, parts[1].value.text, (parts[0],))

    def chain(self, parts: list[Any]) -> s.Chain:
        first = parts[0] or s.Row(parts[1].span, ())
        return s.Chain(first.span | parts[-1].span, (first, *parts[2::2]), tuple(parts[1::2]))

    def link(self, parts: list[Any]) -> s.Operator:
        relation, _, script = parts
        if script and relation.value.text != "∝":
            raise error_at(Code.SYNTAX, f"{relation.value.span.text} takes no subscript", script.span)
        return s.Operator(relation.value.span, relation.value.text, script)

    def row(self, items: list[s.Node]) -> s.Row:
        return s.Row(items[0].span | items[-1].span, tuple(items))

    def operator(self, parts: list[Any]) -> s.Operator:
        return s.Operator(parts[0].value.span, parts[0].value.text)

    def scripted(self, parts: list[Any]) -> s.Scripted:
        node = s.Scripted(parts[0].span, parts[0])
        for mark, group in parts[1:]:
            if group is None:
                node = replace(node, span=node.span | mark.span, primes=node.primes + 1)
            elif node.sub if mark.kind == TokenKind.SUB else node.sup:
                raise error_at(
                    Code.SYNTAX, f"this is a second {mark.text} on one symbol", mark.span, "put the first in brackets"
                )
            elif mark.kind == TokenKind.SUB:
                node = replace(node, span=node.span | group.span, sub=group)
            else:
                node = replace(node, span=node.span | group.span, sup=group)
        return node

    def script(self, parts: list[Any]) -> tuple[Token, s.List | None]:
        return parts[0].value, parts[1] if parts[1:] else None

    def group(self, parts: list[Any]) -> s.List:
        return replace(parts[1], span=parts[0].value.span | parts[2].value.span)  # type: ignore[no-any-return]

    def name(self, parts: list[Any]) -> s.Node:
        return replace(parts[0].value.glyph, span=parts[0].value.span)  # type: ignore[no-any-return]

    def number(self, parts: list[Any]) -> s.Number:
        return s.Number(parts[0].value.span, parts[0].value.text)

    def mark(self, parts: list[Any]) -> s.Mark:
        return s.Mark(parts[0].value.span, parts[0].value.text)

    def quoted(self, parts: list[Any]) -> s.Quoted:
        return parts[0].value.quoted  # type: ignore[no-any-return]

    def braces(self, parts: list[Any]) -> s.Fenced:
        body = self.group(parts)
        return s.Fenced(body.span, "{", body, "}", parts[0].value.is_boxed)

    def fenced(self, parts: list[Any]) -> s.Fenced:
        opening, body, closing = parts
        return s.Fenced(opening.value.span | closing.value.span, opening.value.text, body, closing.value.text)

    def command(self, parts: list[Any]) -> s.Command:
        span = parts[0].value.span | parts[1].span | parts[-1].span  # a root's degree is written first
        return s.Command(span, parts[0].value.text, tuple(map(_one, parts[1:])))

    def grid(self, parts: list[Any]) -> s.Grid:
        span, kind, rows = parts[0].value.span | parts[-1].value.span, parts[0].value.text, parts[1:-1]
        if kind != "cases" and not all(all(row) or _only_dots(row) for row in rows):
            raise error_at(Code.SYNTAX, "this matrix has an empty cell", span, "write 0 in it")
        return s.Grid(span, kind, tuple(tuple(cell for cell in row if cell) for row in rows))

    def cells(self, cells: list[s.List | None]) -> tuple[s.List | None, ...]:
        return tuple(cells)

    def list(self, parts: list[Any]) -> s.List:
        separators = tuple(separator.value.text for separator in parts[1::2])
        return s.List(parts[0].span | parts[-1].span, with_shared_bounds(parts[::2], separators), separators)
