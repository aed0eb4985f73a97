"""Drops the punctuation of a printed formula, keeping the `\\quad` that introduces a quantifier."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise, takewhile

from .codes import Code
from .diagnostics import error_at, two_readings
from .token_kinds import CLOSING, JOINING, OPENING, TokenKind
from .tokens import Token

_ENDS_PHRASE = {TokenKind.CELL, TokenKind.ROW, TokenKind.END, TokenKind.QUANTIFIER, TokenKind.IF, TokenKind.IMPLIES}
_APPROACHES = ("→", "↓", "↑")
_EQUATION_NUMBER = re.compile(r"\(\d+(\.\d+)*[a-z]?\)[.,]?")


def tidy(tokens: list[Token], conditional: bool) -> list[Token]:
    """A `conditional` statement may end in `\\quad \\text{if } a = b`."""
    kept, enclosing = list[Token](), list[Token]()
    tokens = _without_equation_number(tokens)
    if conditional and (parted := _witnesses(tokens)):
        return [*tidy(parted[0], conditional), parted[1], *tidy(parted[2], False)]
    tokens = _without_brackets_round_quantifier(_with_approach(tokens) if conditional else tokens)
    for position, token in enumerate(tokens):
        if token.kind in OPENING:
            enclosing.append(token)
        elif token.kind in CLOSING and enclosing:
            enclosing.pop()
        inside = enclosing[-1].text if enclosing else ""
        if token.text == "≐" and not conditional:  # in a definition, the d says so
            token = replace(token, text="=")
        if token.kind in (TokenKind.CELL, TokenKind.ROW) and not (enclosing and enclosing[-1].kind == TokenKind.BEGIN):
            continue
        if token.kind in (TokenKind.QUAD, TokenKind.QUANTIFIER, TokenKind.IF) and not enclosing:
            rest = _outermost(tokens[position + 1 :])
            if token.kind == TokenKind.QUAD and not _is_quantifier(rest, kept):
                if not (conditional and rest and rest[0].kind in (TokenKind.IF, TokenKind.QUANTIFIER)):
                    _refuse_two_statements(kept, token, tokens[position + 1 :])
                continue
            token = replace(token, kind=TokenKind.QUANTIFIER)
        if token.kind in _ENDS_PHRASE or token.text == "otherwise":
            _drop_closing_marks(kept)
        if inside == "cases" and (token.kind == TokenKind.IF or token.text == "otherwise"):
            kept.append(Token(TokenKind.CELL, "&", token.span))
        if inside == "\\{" and kept and _lacks_comma(kept[-1], token):
            kept.append(Token(TokenKind.SEPARATOR, ",", token.span))
        if token.kind == TokenKind.QUANTIFIER and any(earlier.kind == TokenKind.QUANTIFIER for earlier in kept):
            kept += [] if kept[-1].kind == TokenKind.QUANTIFIER else [Token(TokenKind.SEPARATOR, ",", token.span)]
        elif token.kind == TokenKind.END and kept and kept[-1].kind == TokenKind.ROW:
            kept[-1] = token
        elif token.kind not in (TokenKind.QUAD, TokenKind.IF):
            kept.append(token)
    _drop_closing_marks(kept)
    return kept


def _witnesses(tokens: list[Token]) -> tuple[list[Token], Token, list[Token]] | None:
    """A claim, its "for some", and the names after that. `\\exists t \\in S :` may stand in front instead."""
    outer = _outermost(tokens)
    if (sign := next((token for token in outer if token.kind == TokenKind.EXISTS), None)) is None:
        return None
    position = tokens.index(sign)
    if position:
        return tokens[:position], sign, tokens[position + 1 :]
    if (colon := next((token for token in outer if token.kind == TokenKind.COLON), None)) is None:
        raise error_at(Code.SYNTAX, "a colon must part this from its claim", sign.span, "write \\exists t \\in S : …")
    return tokens[tokens.index(colon) + 1 :], sign, tokens[1 : tokens.index(colon)]


def _with_approach(tokens: list[Token]) -> list[Token]:
    """The word in `\\text{as } h \\to 0` introduces a condition. Anywhere else it is a name."""
    outer = _outermost(tokens)
    words = [
        word for word, arrow in zip(outer, outer[2:], strict=False) if word.text == "as" and arrow.text in _APPROACHES
    ]
    return [replace(token, kind=TokenKind.IF) if token in words else token for token in tokens]


def _lacks_comma(before: Token, after: Token) -> bool:
    """`\\{1 \\dots K\\}`."""
    pair = {(token.kind, token.text) for token in (before, after)}
    return (TokenKind.MARK, "dots") in pair and not {before.kind, after.kind} & {
        TokenKind.SEPARATOR,
        TokenKind.OPERATOR,
    }


def _without_equation_number(tokens: list[Token]) -> list[Token]:
    """A final `\\quad (3.1)`."""
    gap = max((k for k, token in enumerate(tokens) if token.kind == TokenKind.QUAD), default=0)
    before = [token for token in tokens[:gap] if token.kind not in (TokenKind.QUAD, TokenKind.CELL, TokenKind.ROW)]
    is_number = _EQUATION_NUMBER.fullmatch("".join(token.text for token in tokens[gap + 1 :]))
    is_complete = before and (before[-1].kind not in JOINING or before[-1].text == "!")
    return tokens[:gap] if is_number and is_complete else tokens


def _without_brackets_round_quantifier(tokens: list[Token]) -> list[Token]:
    """`\\quad (k = 1, \\dots, K)`."""
    for position, (gap, bracket) in enumerate(pairwise(tokens)):
        if gap.kind == TokenKind.QUAD and bracket.text == "(" and tokens[-1].text == ")":
            before, inside = tokens[:position], tokens[position + 2 : -1]
            if not _outermost(tokens[position + 1 :]) and _is_quantifier(_outermost(inside), before):
                return [*before, gap, *inside]
    return tokens


def _drop_closing_marks(tokens: list[Token]) -> None:
    while tokens and tokens[-1].kind in (TokenKind.STOP, TokenKind.SEPARATOR):
        tokens.pop()


def _outermost(tokens: list[Token]) -> list[Token]:
    """The tokens outside all brackets."""
    outer, depth = [], 0
    for token in tokens:
        depth += (token.kind in OPENING) - (token.kind in CLOSING)
        if depth == 0 and token.kind not in CLOSING:
            outer.append(token)
    return outer


def _is_quantifier(rest: list[Token], before: list[Token]) -> bool:
    """Does `k \\in …`, `m, n \\in …`, `k = 1, \\dots, K` or `1 \\le k \\le K` follow a complete statement?"""
    if not before or before[-1].kind in JOINING:
        return False
    phrase = list(takewhile(lambda token: token.kind not in (TokenKind.QUAD, TokenKind.QUANTIFIER, TokenKind.IF), rest))
    compares = any(token.text in ("<", "≤", ">", "≥", "≠") for token in phrase)
    if compares and phrase[0].kind not in JOINING:
        return any(token.kind == TokenKind.RELATION for token in _outermost(before))
    for position, token in enumerate(rest):
        if token.kind not in (TokenKind.NAME, TokenKind.PRIME, TokenKind.SEPARATOR):
            dotted = token.text == "=" and any(later.text == "dots" for later in rest[position:])
            return position > 0 and (token.text in ("∈", *_APPROACHES) or dotted)
    return False


def _refuse_two_statements(before: list[Token], gap: Token, after: list[Token]) -> None:
    def states(tokens: list[Token]) -> bool:
        return any(token.text in ("=", "←") for token in _outermost(tokens))

    after = after[
        : next((k for k, token in enumerate(after) if token.kind in (TokenKind.QUAD, TokenKind.QUANTIFIER)), len(after))
    ]
    if states(before) and states(after) and before[-1].kind not in JOINING and after[0].kind not in JOINING:
        first, second = (before[0].span | before[-1].span).text, (after[0].span | after[-1].span).text
        raise two_readings(
            "this line could be two statements, or one chain",
            gap.span,
            f"{first} and {second} on lines of their own",
            "the chain without the space",
        )
