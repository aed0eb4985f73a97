"""Matches brackets, and decides which bars open, which close and which separate."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from .codes import Code
from .diagnostics import Label, error_at, two_readings
from .token_kinds import CLOSING, OPENING, TokenKind
from .tokens import Token

DEEPEST = 60
MOST_BARS = 24
_PARTNERS = {
    "(": (")", "]"), "[": ("]", ")"), "\\{": ("\\}",), "⟨": ("⟩",), "⌊": ("⌋",), "⌈": ("⌉",), "|": ("|",),
    "‖": ("‖",), ".": ("|",), "{": ("}",), "cases": ("cases",), "matrix": ("matrix",),
    "determinant": ("determinant",),
}  # fmt: skip
_ENDS_OPERAND = {TokenKind.NAME, TokenKind.NUMBER, TokenKind.MARK, TokenKind.PRIME, *CLOSING}
_STARTS_OPERAND = {
    TokenKind.NAME,
    TokenKind.NUMBER,
    TokenKind.MARK,
    TokenKind.UNARY,
    TokenKind.BINARY,
    TokenKind.BAR,
    *OPENING,
}


def match_fences(tokens: list[Token]) -> list[Token]:
    """Return the tokens with every `BAR` replaced, having checked that all brackets match."""
    tokens = _open_evaluation_bars(_braced_cases(tokens))
    levels: list[tuple[Token | None, list[int]]] = [(None, [])]
    for position, token in enumerate(tokens):
        if token.kind in OPENING:
            levels.append((token, []))
            if len(levels) > DEEPEST:
                raise error_at(
                    Code.LIMIT, f"brackets nest more than {DEEPEST} deep here", token.span, "name an inner part"
                )
        elif token.kind in CLOSING:
            opening, bars = levels.pop()
            if opening is None:
                raise error_at(Code.UNBALANCED, f"this {token.span.text} closes nothing", token.span)
            if token.text not in _PARTNERS.get(opening.text, ()):
                raise error_at(
                    Code.UNBALANCED,
                    f"this {opening.span.text} is never closed",
                    opening.span,
                    Label(token.span, "before this"),
                )
            _pair(tokens, bars, separating=opening.kind == TokenKind.OPEN)
        elif token.kind == TokenKind.BAR:
            levels[-1][1].append(position)
    if unclosed := levels[-1][0]:
        raise error_at(Code.UNBALANCED, f"this {unclosed.span.text} is never closed", unclosed.span)
    _pair(tokens, levels[0][1], separating=False)
    return _join_double_bars(tokens)


def _braced_cases(tokens: list[Token]) -> list[Token]:
    """`\\left\\{ \\begin{array} … \\end{array} \\right.` is `cases`."""
    kept, begun = list[Token](), list[bool]()
    for token in tokens:
        if token.kind == TokenKind.BEGIN:
            begun.append(token.text == "matrix" and bool(kept) and kept[-1].text == "\\{")
            token = replace(token, text="cases", span=kept.pop().span | token.span) if begun[-1] else token
        elif token.kind == TokenKind.END and begun and begun.pop():
            token = replace(token, text="cases")
        elif (
            (token.kind, token.text) == (TokenKind.CLOSE, ".")
            and kept
            and (kept[-1].kind, kept[-1].text) == (TokenKind.END, "cases")
        ):
            continue
        kept.append(token)
    return kept


def _open_evaluation_bars(tokens: list[Token]) -> list[Token]:
    """Supply the `\\left.` of `\\frac{…}{…} \\big|_{x = a}`, where only one thing can be meant."""
    kept, openings = list[Token](), list[int]()
    for position, token in enumerate(tokens):
        inside_bars = bool(openings) and kept[openings[-1]].text in (".", "|")
        if token.text == "|" and not inside_bars and _assigns_below(tokens[position + 1 :]):
            kept.insert(_start_of_operand(kept, token), Token(TokenKind.OPEN, ".", token.span))
            kept.append(replace(token, kind=TokenKind.CLOSE))
            continue
        if token.kind in OPENING:
            openings.append(len(kept))
        elif token.kind in CLOSING and openings:
            openings.pop()
        kept.append(token)
    return kept


def _assigns_below(tokens: list[Token]) -> bool:
    depth = 0
    for token in tokens[1:] if tokens and tokens[0].kind == TokenKind.SUB else ():
        depth += (token.kind in OPENING) - (token.kind in CLOSING)
        if depth == 0 or (depth, token.text) == (1, "="):
            return depth == 1
    return False


def _start_of_operand(before: list[Token], bar: Token) -> int:
    """Where the term that ends at the bar starts. After another term or factor, the bar could hold for that one too."""
    depth, derivative = 0, False
    for position, token in reversed(list(enumerate(before))):
        depth += (token.kind in CLOSING) - (token.kind in OPENING)
        if depth < 0 or (
            depth == 0 and token.kind in (TokenKind.RELATION, TokenKind.SEPARATOR, TokenKind.CELL, TokenKind.ROW)
        ):
            return position + 1
        if depth == 0 and (token.kind == TokenKind.OPERATOR or (derivative and token.kind != TokenKind.NUMBER)):
            raise error_at(
                Code.AMBIGUOUS,
                "how far back does this bar reach?",
                bar.span,
                "mark the start: \\left. … \\right|_{x = a}",
            )
        derivative |= depth == 0 and (token.kind == TokenKind.BINARY or token.text == "nabla")
    return 0


def _pair(tokens: list[Token], bars: list[int], separating: bool) -> None:
    """Give the bars of one bracket level their roles. A reading without separators is preferred."""
    if not bars:
        return
    span = tokens[bars[0]].span | tokens[bars[-1]].span
    if len(bars) > MOST_BARS:
        raise error_at(Code.LIMIT, "there are too many bars to pair here", span, "write \\left| … \\right|")
    for separators in range(3 if separating else 1):
        match list(islice(_pairings(tokens, bars, (), (), separators), 2)):
            case [roles]:
                for position, role in zip(bars, roles, strict=True):
                    tokens[position] = replace(tokens[position], kind=role)
                return
            case [_, _]:
                raise two_readings("these bars pair up in two ways", span, "\\left| … \\right| for each pair")
    raise error_at(Code.UNBALANCED, "these bars do not pair up", span)


def _pairings(
    tokens: list[Token], bars: list[int], roles: tuple[TokenKind, ...], stack: tuple[str, ...], separators: int
) -> Iterator[tuple[TokenKind, ...]]:
    if len(stack) > len(bars) - len(roles):
        return
    if len(roles) == len(bars):
        if not separators:
            yield roles
        return
    position = bars[len(roles)]
    bar, after = tokens[position], tokens[position + 1] if position + 1 < len(tokens) else None
    before = roles[-1] if roles and bars[len(roles) - 1] == position - 1 else tokens[position - 1].kind
    ended = position > 0 and (before in _ENDS_OPERAND or tokens[position - 1].text == "!")
    ended |= (
        position > 1 and tokens[position - 1].text == "·" and tokens[position - 2].kind == TokenKind.OPEN
    )  # q(· | x)
    starts = after is not None and after.kind in _STARTS_OPERAND
    signed = after is not None and after.text in ("+", "-")
    if stack and stack[-1] == bar.text and ended:
        yield from _pairings(tokens, bars, (*roles, TokenKind.CLOSE), stack[:-1], separators)
    if starts or (signed and not (ended and stack)):
        yield from _pairings(tokens, bars, (*roles, TokenKind.OPEN), (*stack, bar.text), separators)
    doubled = before == TokenKind.SEPARATOR and position > 0 and tokens[position - 1].kind == TokenKind.BAR
    if separators and not stack and (ended or doubled) and (starts or signed):
        yield from _pairings(tokens, bars, (*roles, TokenKind.SEPARATOR), stack, separators - 1)


def _join_double_bars(tokens: list[Token]) -> list[Token]:
    """`||x||` is a norm, and `P || Q` has one separator."""
    partner, stack = {}, []
    for position, token in enumerate(tokens):
        if token.kind in OPENING:
            stack.append(position)
        elif token.kind in CLOSING:
            partner[stack.pop()] = position
    dropped = set()
    for position, (first, second) in enumerate(pairwise(tokens)):
        if first.text == second.text == "|" and first.kind == second.kind and position not in dropped:
            if first.kind == TokenKind.SEPARATOR:
                tokens[position] = replace(first, text="‖")
                dropped.add(position + 1)
            elif first.kind == TokenKind.OPEN and (last := partner[position]) == partner[position + 1] + 1:
                tokens[position], tokens[last] = replace(first, text="‖"), replace(tokens[last], text="‖")
                dropped |= {position + 1, last - 1}
    return [token for position, token in enumerate(tokens) if position not in dropped]
