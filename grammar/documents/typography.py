"""A formula's atoms without what only changes its look, and with one spelling for what has several."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from eqc.grammar import vocabulary as words
from eqc.grammar.macros import take_argument, take_delimited
from eqc.grammar.scan import Atom, words_of
from eqc.grammar.token_kinds import TokenKind

_KNOWN = {
    *words.COMMANDS, *words.SPACING, *words.OPENERS, *words.CLOSERS, *words.DECORATIONS, *words.FONT_SWITCHES,
    "underbrace", "boxed", "overset", "underset", "substack", "not",
}  # fmt: skip
_ARRAYS = re.compile(r"matrix|array|aligned|split")
OPENING, CLOSING = {"{", "(", "[", "\\{", "\\begin"}, {"}", ")", "]", "\\}", "\\end"}


def kind_of(atom: Atom) -> TokenKind | None:
    name = atom.text.removeprefix("\\")
    if atom.text == "&" or (atom.text != name and name in words.SPACING):
        return TokenKind.SPACE
    text = "\\" + words.SYNONYMS.get(name, name) if atom.text != name else name
    return words.TOKENS[text][0] if text in words.TOKENS else None


def outermost(atoms: list[Atom]) -> Iterator[tuple[int, Atom]]:
    """The atoms outside all brackets, and the outermost brackets themselves, with their positions."""
    depth = 0
    for position, atom in enumerate(atoms):
        depth = max(0, depth - (atom.text in CLOSING))
        if not depth:
            yield position, atom
        depth += atom.text in OPENING


def plain(atoms: list[Atom]) -> list[Atom]:
    waiting, kept = deque(atoms), list[Atom]()
    while waiting:
        atom = waiting.popleft()
        ahead = "".join(other.text for other in list(waiting)[:12]) if atom.text in ("\\left", "\\right") else ""
        if atom.text == "\\hspace":
            if waiting and waiting[0].text == "*":
                waiting.popleft()
            take_argument(waiting, atom)
            kept.append(replace(atom, text="\\qquad"))
        elif atom.text == "\\boxed" and waiting and waiting[0].text == "{":
            inside = take_argument(waiting, atom)
            relates = any(kind_of(other) == TokenKind.RELATION for _, other in outermost(inside))
            waiting.extendleft(reversed(inside if relates else _enclosed("(", inside, ")", atom)))
        elif ahead.startswith(f"|{atom.text}|"):  # \left|\left| is a norm
            waiting.popleft(), waiting.popleft()
            kept += [atom, replace(waiting.popleft(), text="\\|")]
        elif atom.text == "\\left" and ahead.startswith(("\\{\\begin", "\\lbrace\\begin")):
            kept += _cases(atom, waiting)
        elif atom.text in ("\\lbrace", "\\rbrace"):
            kept.append(replace(atom, text="\\" + words.SYNONYMS[atom.text[1:]]))
        elif is_unknown_macro(atom):
            kept += [replace(atom, text="\\operatorname"), *_enclosed("{", _letters(atom.text[1:], atom), "}", atom)]
        else:
            kept.append(atom)
    return kept


def is_unknown_macro(atom: Atom) -> bool:
    """It is taken for a name. One of TeX's own signs is not: a ⊕ b is no product."""
    from latex2mathml.symbols_parser import convert_symbol  # its table takes time to read, and specs do without it

    name = atom.text[1:]
    return atom.text[0] == "\\" and name.isalpha() and name not in _KNOWN and convert_symbol(atom.text) is None


def _letters(word: str, like: Atom) -> list[Atom]:
    return [Atom(letter, like.span) for letter in word]


def _enclosed(opening: str, inside: list[Atom], closing: str, like: Atom) -> list[Atom]:
    return [Atom(opening, like.span), *inside, Atom(closing, (inside or [like])[-1].span)]


def _cases(left: Atom, waiting: deque[Atom]) -> list[Atom]:
    """`\\left\\{ \\begin{array} … \\end{array} \\right.`"""
    rest = deque(list(waiting)[1:])
    inside = deque(take_delimited(rest, "\\begin", "\\end"))
    name = words_of(take_argument(inside, left))
    take_argument(rest, left)
    if not _ARRAYS.fullmatch(name) or [atom.text for atom in list(rest)[:2]] != ["\\right", "."]:
        return [left]
    if name == "array":
        take_argument(inside, left)
    for _ in range(len(waiting) - len(rest) + 2):
        last = waiting.popleft()
    cases = _enclosed("{", _letters("cases", left), "}", left)
    closing = [replace(atom, span=last.span) for atom in (Atom("\\end", last.span), *cases)]
    return [replace(left, text="\\begin"), *cases, *plain(list(inside)), *closing]
