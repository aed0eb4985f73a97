"""A source text to its statements: scan, expand macros, tokenise, match fences, parse."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from .codes import Code
from .diagnostics import DiagnosticSink, Edit, Source, SpecError, error_at, shallow, two_readings
from .fences import match_fences
from .formula import parse_formula
from .macros import DEFINERS, Allowance, Macro, define, expand, written_out
from .punctuation import tidy
from .scan import Atom, Line, opens_block, scan, words_of
from .syntax import Chain, Node, Statement
from .tokens import Token, tokenise

KEYWORDS = (
    "size", "const", "examples", "given", "param", "state", "random", "for", "minimize", "maximize", "update",
    "rule", "report", "assume", "claim", "refute", "layout", "section", "import", "train",
)  # fmt: skip
RELATIONS = ("assume", "claim", "refute")
_PLAIN_TEXT = {"layout", "section", "import", "train"}
_BLOCKS = {"for", "update", "rule"}
_SPELLINGS = {"minimise": "minimize", "maximise": "maximize"}


def parse(
    source: Source, faults: DiagnosticSink, imported: Callable[[str], Source | None] | None = None
) -> tuple[Statement, ...]:
    """The statements that can be read. Those that cannot are added to `faults`.

    A macro means its last definition above the use. Failing that, it means the first below, or that of an import.
    """
    statements, allowance = list[Statement](), Allowance()
    for line, macros in _with_macros(source, imported):
        statements += _block([line], macros, allowance, faults)
    return tuple(statements)


def expansions(source: Source, imported: Callable[[str], Source | None]) -> Iterator[Edit]:
    """For each use of a macro, what writes it out."""

    def within(line: Line, macros: ChainMap[str, Macro]) -> Iterator[Edit]:
        for inner in line.block:
            yield from within(inner, macros)
        with suppress(SpecError):  # `parse` reports it
            if line.atoms[0].text in DEFINERS:
                define(line.atoms, macros.maps[0], macros.maps[-1])
            else:
                yield from written_out(line.atoms, macros)

    for line, macros in _with_macros(source, imported):
        yield from within(line, macros)


def _with_macros(
    source: Source, imported: Callable[[str], Source | None] | None
) -> Iterator[tuple[Line, ChainMap[str, Macro]]]:
    """Each outermost line, and the macros in force there, to which the caller adds those that the line defines."""
    lines, fallback = scan(source), dict[str, Macro]()
    words = (words_of(atoms) for keyword, atoms in (_keyword(line.atoms) for line in lines) if keyword == "import")
    for other in filter(None, map(imported, dict.fromkeys(words))) if imported else ():
        fallback |= _first_macros(scan(other))
    macros = ChainMap(dict[str, Macro](), _first_macros(lines), fallback)
    shared = None
    for line in lines:
        if _keyword(line.atoms)[0] == "section":
            shared = macros.maps[0] if shared is None else shared
            macros.maps[0] = dict(shared)
        yield line, macros


def parse_lines(
    lines: list[Line], macros: Mapping[str, Macro], allowance: Allowance, faults: DiagnosticSink
) -> tuple[Statement, ...]:
    """Those that stand in a document, under its macros."""
    return _block(lines, ChainMap({}, dict(macros)), allowance, faults)


def parse_atoms(atoms: list[Atom], keyword: str) -> Statement:
    """A displayed equation whose macros have been expanded, as a claim or as a definition."""
    span = atoms[0].span | atoms[-1].span
    if not (tokens := match_fences(tidy(tokenise(atoms), keyword in RELATIONS))):
        raise error_at(Code.SYNTAX, "this formula is empty", span)
    return replace(_with_quantifiers(parse_formula(tokens), keyword), span=span, keyword=keyword)


def _first_macros(lines: list[Line]) -> dict[str, Macro]:
    found: dict[str, Macro] = {}
    for line in (line for line in reversed(lines) if line.atoms[0].text in DEFINERS):
        own: dict[str, Macro] = {}
        with suppress(SpecError):  # the fault is reported where the line is reached
            define(line.atoms, own)
        found |= own
    return found


def _block(
    lines: list[Line], macros: ChainMap[str, Macro], allowance: Allowance, faults: DiagnosticSink
) -> tuple[Statement, ...]:
    statements = []
    for line in lines:
        block, statement = tuple[Statement, ...](), _unread_claim(line)
        with faults.caught(), shallow(line.atoms[0].span):
            block = _block(line.block, macros, allowance, faults)
            if line.atoms[0].text in DEFINERS:
                define(line.atoms, macros.maps[0], macros.maps[-1])
                _refuse_bang_equals(line.atoms)
            else:
                statement = _statement(line, macros, allowance)
        statements += [replace(statement, block=block)] if statement else []
    return tuple(statements)


def _unread_claim(line: Line) -> Statement | None:
    """What stands for a claim that cannot be read, so that it still gets a verdict. It has no items."""
    keyword, atoms = _keyword(line.atoms)
    if keyword not in ("claim", "refute"):
        return None
    tag = re.search(r"\\tag\*? ?\{ ?([^{}]*?) ?\}", words_of(atoms))
    return Statement(line.atoms[0].span | line.atoms[-1].span, keyword, tag=tag[1] if tag else "")


def _statement(line: Line, macros: Mapping[str, Macro], allowance: Allowance) -> Statement | None:
    span = line.atoms[0].span | line.atoms[-1].span
    keyword, atoms = _keyword(line.atoms)
    if keyword in _PLAIN_TEXT:
        return Statement(span, keyword, words=words_of(atoms))
    opener = opens_block(line.atoms)
    if keyword in _BLOCKS and opener != 1:
        raise error_at(Code.SYNTAX, f"a line that starts with `{keyword}` ends with a colon", line.atoms[-1].span)
    if opener and (keyword not in _BLOCKS) != (opener > 1):
        raise error_at(Code.SYNTAX, "only `for`, `update` and `rule` open a block with a colon", line.atoms[-1].span)
    if opener and not line.block:
        raise error_at(Code.SYNTAX, "indented lines must follow this", line.atoms[-1].span)
    _refuse_bang_equals(atoms)
    tokens = tokenise(expand(atoms[: len(atoms) - opener], macros, allowance))
    tags = [token.text for token in tokens if token.kind == "TAG"]
    tokens = [_clause_word(token, keyword) for token in tokens if token.kind != "TAG"]
    if keyword in ("rule", "minimize", "maximize") and [token.kind for token in tokens[-2:]] == ["OPEN", "CLOSE"]:
        del tokens[-2:]  # a rule without arguments
    if not (tokens := match_fences(tidy(tokens, keyword in RELATIONS))):
        if keyword != "update" and (keyword or opener):
            raise error_at(Code.SYNTAX, "this statement is empty", span)
        return Statement(span, keyword) if keyword else None
    statement = _with_quantifiers(parse_formula(tokens), keyword)
    return replace(statement, span=line.atoms[0].span | statement.span, keyword=keyword, tag=" ".join(tags))


def _refuse_bang_equals(atoms: list[Atom]) -> None:
    """A document's displays are not asked: there `n!=6` prints as a factorial."""
    for bang, equals in pairwise(atoms):
        if (bang.text, equals.text) == ("!", "=") and not (bang.spaced or equals.spaced):
            raise two_readings(
                "this could be a factorial before an equals sign, or ≠",
                bang.span | equals.span,
                "! = with a space, for the factorial",
                "\\ne for ≠",
                edits=[Edit(bang.span, "! ")],
            )


def _with_quantifiers(statement: Statement, keyword: str) -> Statement:
    """A comma, too, may introduce the quantifier of a definition."""
    items = statement.items
    if keyword in ("", "report") and items[1:] and _is_membership(items[-1]):
        return replace(statement, items=items[:1], quantifiers=items[1:] + statement.quantifiers)
    return statement


def _is_membership(node: Node) -> bool:
    return isinstance(node, Chain) and node.relations[0].text == "∈"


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
