"""A formula's atoms without what only changes its look, and with one spelling for what has several."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from eqc.grammar import vocabulary as words
from eqc.grammar.macros import take_argument, take_delimited
from eqc.grammar.scan import Atom, words_of
from eqc.grammar.token_kinds import TokenKind

_KNOWN = {
    *words.COMMANDS, *words.SPACING, *words.OPENERS, *words.CLOSERS, *words.DECORATIONS, *words.FONT_SWITCHES,
    "underbrace", "boxed", "overset", "underset", "substack", "not",
}  # fmt: skip
_ARRAYS = re.compile(r"matrix|array|aligned|split")
_OVERLAID = {"\\only", "\\uncover", "\\visible", "\\onslide", "\\alert", "\\action", "\\color", "\\textcolor"}
_GAPS = (TokenKind.SPACE, TokenKind.QUAD, TokenKind.RELATION, TokenKind.IMPLIES)
_LOGICAL = ("\\therefore", "\\because")
_BARS = {("\\lvert", "\\rvert"): "|", ("\\lVert", "\\rVert"): "\\|"}
OPENING, CLOSING = {"{", "(", "[", "\\{", "\\langle", "\\begin"}, {"}", ")", "]", "\\}", "\\rangle", "\\end"}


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
    waiting, kept = deque(_plain_bars(atoms)), list[Atom]()
    while waiting:
        atom = waiting.popleft()
        ahead = "".join(other.text for other in islice(waiting, 12)) if atom.text in ("\\left", "\\right") else ""
        if atom.text == "\\hspace":
            if waiting and waiting[0].text == "*":
                waiting.popleft()
            take_argument(waiting, atom)
            kept.append(replace(atom, text="\\qquad"))
        elif atom.text in _LOGICAL:
            kept.append(replace(atom, text="\\qquad"))
        elif atom.text == "\\mid" and waiting and waiting[0].text == "\\mid":
            kept.append(replace(waiting.popleft(), text="\\|"))
        elif atom.text == "\\xrightarrow":
            if waiting and waiting[0].text == "[":
                take_delimited(waiting, "[", "]")
            take_argument(waiting, atom)
            kept.append(replace(atom, text="\\to"))
        elif atom.text == "\\boxed" and waiting and waiting[0].text == "{":
            inside = take_argument(waiting, atom)
            relates = any(kind_of(x) == TokenKind.RELATION or x.text == "\\xrightarrow" for _, x in outermost(inside))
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


def _plain_bars(atoms: list[Atom]) -> list[Atom]:
    """A left bar looks like a right one, so authors use either where they mean "given"."""
    texts = [atom.text for atom in atoms]
    loose = {text: bar for pair, bar in _BARS.items() if texts.count(pair[0]) != texts.count(pair[1]) for text in pair}
    return [replace(atom, text=loose[atom.text]) if atom.text in loose else atom for atom in atoms]


def ungrouped(atoms: list[Atom]) -> list[Atom]:
    """Without outermost braces that hold a relation and are no argument. The page does not show them."""
    dropped, opening = set[int](), 0
    for position, atom in outermost(atoms):
        if atom.text in OPENING:
            opening = position
        elif atom.text == "}" and atoms[opening].text == "{" and opening not in dropped:
            before, inside = atoms[opening - 1] if opening else None, atoms[opening + 1 : position]
            is_argument = before and (
                before.text in "^_" or (before.text[1:].isalpha() and kind_of(before) not in _GAPS)
            )
            if not is_argument and any(kind_of(x) == TokenKind.RELATION and k for k, x in outermost(inside)):
                dropped |= {opening, position}
    return [atom for position, atom in enumerate(atoms) if position not in dropped]


def is_unknown_macro(atom: Atom) -> bool:
    """It is taken for a name, as is a letter such as ħ. One of TeX's own signs is not: a ⊕ b is no product."""
    from latex2mathml.symbols_parser import convert_symbol  # its table takes time to read, and specs do without it

    name = atom.text[1:]
    if atom.text[0] != "\\" or not name.isalpha() or name in _KNOWN:
        return False
    code = convert_symbol(atom.text)
    return code is None or unicodedata.category(chr(int(code, 16))) == "Ll"


def on_last_slide(atoms: list[Atom]) -> list[Atom]:
    """Without Beamer's overlays. Of the `\\only`s that end, the last is what stays."""
    if not any(atom.text in _OVERLAID for atom in atoms):
        return atoms
    waiting, kept = deque(atoms), list[Atom]()
    later = sum(atom.text == "\\only" for atom in atoms)
    while waiting:
        kept.append(atom := waiting.popleft())
        if atom.text in _OVERLAID and waiting and waiting[0].text == "<":
            is_passing = not words_of(take_delimited(waiting, "<", ">")).endswith("-")
            if atom.text == "\\only" and (later := later - 1) and is_passing:
                take_argument(waiting, kept.pop())
    return kept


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
