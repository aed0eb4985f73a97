"""The atoms of a statement that quotes names of another program's files, to tokens."""

from __future__ import annotations

import math
import re
from collections import deque
from itertools import product

from . import syntax as s
from .codes import Code
from .diagnostics import Span, error_at
from .fences import match_fences
from .formula import parse_formula
from .macros import take_enclosed
from .scan import Atom
from .token_kinds import TokenKind
from .tokens import Token, tokenise

_CHARACTER = re.compile(r"[A-Za-z0-9_./:,+*|()\[\]-]")
_CHOICE = re.compile(r"\(([^()]*)\)")
MOST_SPELLINGS = 64


def tokenise_with_quotes(line: list[Atom]) -> list[Token]:
    marks = [position for position, atom in enumerate(line) if atom.text == '"']
    if len(marks) % 2:
        raise error_at(Code.UNBALANCED, "this quotation mark is never closed", line[marks[-1]].span)
    tokens, done = list[Token](), 0
    for opening, closing in zip(marks[::2], marks[1::2], strict=True):
        quoted = _quoted(deque(line[opening + 1 : closing]), line[opening].span | line[closing].span)
        tokens += [*tokenise(line[done:opening]), Token(TokenKind.QUOTED, '"', quoted.span, quoted=quoted)]
        done = closing + 1
    return tokens + tokenise(line[done:])


def spellings(name: str) -> list[str]:
    """Each way to make the choices in `a.(b|c)`, in the order written."""
    parts = [part.split("|") for part in _CHOICE.split(name)]
    return ["".join(chosen) for chosen in product(*parts)]


def _quoted(atoms: deque[Atom], span: Span) -> s.Quoted:
    texts, indices = [""], list[s.Node]()
    while atoms:
        if atoms[0].text == "{":
            indices.append(_index(take_enclosed(atoms, "{", "}")[0], span))
            texts.append("")
            continue
        atom = atoms.popleft()
        if atom.text == "\\mathtt" and atoms and atoms[0].text == "{":
            atoms.extendleft(reversed(take_enclosed(atoms, "{", "}")[0]))
        elif atom.text == "\\_" or _CHARACTER.fullmatch(atom.text):
            texts[-1] += atom.text[-1]
        else:
            raise error_at(Code.SYNTAX, f"{atom.text} cannot stand between quotation marks", atom.span)
    whole = "0".join(texts)
    if not whole or set(_CHOICE.sub("", whole)) & set("(|)"):
        hint = 'alternatives are written "norm.(weight|gamma)", and do not nest'
        raise error_at(Code.SYNTAX, "this name cannot be read", span, hint)
    if math.prod(choice.count("|") + 1 for choice in _CHOICE.findall(whole)) > MOST_SPELLINGS:
        raise error_at(Code.LIMIT, f"this name has more than {MOST_SPELLINGS} spellings", span)
    return s.Quoted(span, tuple(texts), tuple(indices))


def _index(atoms: list[Atom], span: Span) -> s.Node:
    tokens = match_fences(tokenise(atoms))
    items = parse_formula(tokens).items if tokens else ()
    if len(items) != 1:
        raise error_at(Code.SYNTAX, "braces in a name hold one integer", span, 'for example: "layers.{l-1}.weight"')
    return items[0]
