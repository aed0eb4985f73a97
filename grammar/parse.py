"""A source text to its statements: scan, expand macros, tokenise, match fences, parse."""

from __future__ import annotations

import re
from dataclasses import replace

from .diagnostics import Faults, Source, fault
from .fences import match_fences
from .formula import parse_formula
from .macros import DEFINERS, Macro, define, expand
from .punctuation import tidy
from .scan import Atom, Line, opens_block, scan
from .syntax import Statement
from .tokens import Token, tokenise

KEYWORDS = (
    "size", "const", "examples", "given", "param", "state", "random", "for", "minimize", "maximize", "update",
    "rule", "report", "assume", "claim", "refute", "layout", "section", "import", "train",
)  # fmt: skip
_PLAIN_TEXT = {"layout", "section", "import", "train"}
_BLOCKS = {"for", "update", "rule"}
_SPELLINGS = {"minimise": "minimize", "maximise": "maximize"}


def parse(source: Source, faults: Faults) -> tuple[Statement, ...]:
    """The statements that can be read. Those that cannot are added to `faults`."""
    macros: dict[str, Macro] = {}
    lines = []
    for line in scan(source):
        if line.atoms[0].text in DEFINERS:
            with faults.caught():
                define(line.atoms, macros)
        else:
            lines.append(line)
    return _block(lines, macros, faults)


def _block(lines: list[Line], macros: dict[str, Macro], faults: Faults) -> tuple[Statement, ...]:
    statements = []
    for line in lines:
        block = _block(line.block, macros, faults)
        with faults.caught():
            statements.append(replace(_statement(line, macros), block=block))
    return tuple(statements)


def _statement(line: Line, macros: dict[str, Macro]) -> Statement:
    span = line.atoms[0].span | line.atoms[-1].span
    keyword, atoms = _keyword(line.atoms)
    if keyword in _PLAIN_TEXT:
        return Statement(span, keyword, words="".join(" " * atom.spaced + atom.text for atom in atoms).strip())
    opener = opens_block(line.atoms)
    if keyword in _BLOCKS and opener != 1:
        raise fault(f"a line that starts with `{keyword}` ends with a colon", line.atoms[-1].span)
    if opener and (keyword not in _BLOCKS) != (opener > 1):
        raise fault("only `for`, `update` and `rule` open a block with a colon", line.atoms[-1].span)
    if opener and not line.block:
        raise fault("indented lines must follow this", line.atoms[-1].span)
    tokens = tokenise(expand(atoms[: len(atoms) - opener], macros))
    tags = [token.text for token in tokens if token.kind == "TAG"]
    tokens = [_clause_word(token, keyword) for token in tokens if token.kind != "TAG"]
    if not (tokens := match_fences(tidy(tokens))):
        if keyword != "update":
            raise fault("this statement is empty", span)
        return Statement(span, keyword)
    statement = parse_formula(tokens)
    return replace(statement, span=line.atoms[0].span | statement.span, keyword=keyword, tag=" ".join(tags))


def _keyword(atoms: list[Atom]) -> tuple[str, list[Atom]]:
    """Split off the keyword. A line such as `state = …` has none: it defines that word."""
    start = "".join(" " * atom.spaced + atom.text for atom in atoms[:12]).lstrip()
    word = re.match(r"([a-z]+)(?:$|:$| (?![=_^]|:=)|(?=\\))", start)
    keyword = _SPELLINGS.get(word[1], word[1]) if word else ""
    return (keyword, atoms[len(keyword) :]) if keyword in KEYWORDS else ("", atoms)


def _clause_word(token: Token, keyword: str) -> Token:
    if keyword in ("minimize", "maximize") and token.kind == "NAME" and token.text in ("over", "with"):
        return Token(token.text.upper(), token.text, token.span)
    return token
