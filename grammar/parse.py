"""A source text to its statements: scan, expand macros, tokenise, match fences, parse."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from .codes import Code
from .diagnostics import Diagnostic, DiagnosticSink, Edit, Fix, Source, Span, SpecError, error_at, shallow, two_readings
from .fences import match_fences
from .formula import parse_formula
from .keywords import BLOCKS, CLAIMS, KEYWORDS, OBJECTIVES, PLAIN_TEXT, QUOTING, RELATIONS, Keyword
from .macros import DEFINERS, ExpansionBudget, Macro, define, expand, written_out
from .punctuation import tidy
from .quotes import tokenise_with_quotes
from .scan import Atom, Line, opens_block, scan, words_of
from .syntax import Chain, Malformed, Node, Statement
from .token_kinds import TokenKind
from .tokens import Token, tokenise

_SPELLINGS = KEYWORDS | {"minimise": Keyword.MINIMIZE, "maximise": Keyword.MAXIMIZE}
_CLAUSE_WORDS = {"over": TokenKind.OVER, "with": TokenKind.WITH}


def parse(
    source: Source, sink: DiagnosticSink, imported: Callable[[str], Source | None] | None = None
) -> tuple[Statement, ...]:
    """One that cannot be parsed is `Malformed`, and its errors are added to `sink`.

    A macro means its last definition above the use. Failing that, it means the first below, or that of an import.
    """
    statements, errors = _parsed(source, _imports(source, imported))
    sink.found += errors
    return statements


_REMEMBERED = 8
"""A file is asked for once for each of its sections, and in an editor its imports are asked for at every edit."""
_scanned = lru_cache(_REMEMBERED)(scan)


@lru_cache(_REMEMBERED)
def _parsed(source: Source, imports: tuple[Source, ...]) -> tuple[tuple[Statement, ...], tuple[Diagnostic, ...]]:
    statements, budget, sink = list[Statement](), ExpansionBudget(), DiagnosticSink()
    for line, macros in _with_macros(source, imports):
        statements += _block([line], macros, budget, sink)
    return tuple(statements), tuple(sink.found)


def _imports(source: Source, imported: Callable[[str], Source | None] | None) -> tuple[Source, ...]:
    split = (_keyword(line.atoms) for line in _scanned(source))
    words = dict.fromkeys(words_of(atoms) for keyword, atoms in split if keyword == Keyword.IMPORT)
    return tuple(filter(None, map(imported, words))) if imported else ()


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

    for line, macros in _with_macros(source, _imports(source, imported)):
        yield from within(line, macros)


def _with_macros(source: Source, imports: tuple[Source, ...]) -> Iterator[tuple[Line, ChainMap[str, Macro]]]:
    """Each outermost line, and the macros in force there, to which the caller adds those that the line defines."""
    lines, fallback = _scanned(source), dict[str, Macro]()
    for other in imports:
        fallback |= _first_macros(_scanned(other))
    macros = ChainMap(dict[str, Macro](), _first_macros(lines), fallback)
    shared = None
    for line in lines:
        if _keyword(line.atoms)[0] == Keyword.SECTION:
            shared = macros.maps[0] if shared is None else shared
            macros.maps[0] = dict(shared)
        yield line, macros


def parse_lines(
    lines: list[Line], macros: Mapping[str, Macro], budget: ExpansionBudget, sink: DiagnosticSink
) -> tuple[Statement, ...]:
    """Those that stand in a document, under its macros."""
    return _block(lines, ChainMap({}, dict(macros)), budget, sink)


def parse_atoms(atoms: list[Atom], keyword: Keyword) -> Statement:
    """A displayed equation whose macros have been expanded, as a claim or as a definition."""
    span = atoms[0].span | atoms[-1].span
    if not (tokens := match_fences(tidy(tokenise(atoms), keyword in RELATIONS))):
        raise error_at(Code.SYNTAX, "this formula is empty", span)
    return replace(_with_quantifiers(parse_formula(tokens), keyword), span=span, keyword=keyword)


def _first_macros(lines: list[Line]) -> dict[str, Macro]:
    found: dict[str, Macro] = {}
    for line in (line for line in reversed(lines) if line.atoms[0].text in DEFINERS):
        own: dict[str, Macro] = {}
        with suppress(SpecError):  # the error is reported where the line is reached
            define(line.atoms, own)
        found |= own
    return found


def _block(
    lines: list[Line], macros: ChainMap[str, Macro], budget: ExpansionBudget, sink: DiagnosticSink
) -> tuple[Statement, ...]:
    statements = []
    for line in lines:
        block, statement = tuple[Statement, ...](), None
        try:
            with shallow(line.atoms[0].span):
                block = _block(line.block, macros, budget, sink)
                if line.atoms[0].text in DEFINERS:
                    define(line.atoms, macros.maps[0], macros.maps[-1])
                    _refuse_bang_equals(line.atoms)
                else:
                    statement = _statement(line, macros, budget)
        except SpecError as error:
            sink.found += error.diagnostics
            statement = _malformed(line)
        if statement:
            statements.append(replace(statement, block=block))
    return tuple(statements)


def _malformed(line: Line) -> Statement:
    keyword, atoms = _keyword(line.atoms)
    tag = re.search(r"\\tag\*? ?\{ ?([^{}]*?) ?\}", words_of(atoms)) if keyword in CLAIMS else None
    return Malformed(line.atoms[0].span | line.atoms[-1].span, keyword, tag=tag[1] if tag else "")


def _statement(line: Line, macros: Mapping[str, Macro], budget: ExpansionBudget) -> Statement | None:
    span = line.atoms[0].span | line.atoms[-1].span
    keyword, atoms = _keyword(line.atoms)
    if keyword in PLAIN_TEXT:
        return Statement(span, keyword, words=words_of(atoms))
    opener = opens_block(line.atoms)
    if keyword in BLOCKS and opener != 1:
        last = [atom.span for atom in line.atoms if atom.span.line == span.line][-1]
        colon = Fix("add the colon", Edit(Span(last.source, last.end, last.end), ":")) if last.text != ":" else ""
        raise error_at(Code.SYNTAX, f"a line that starts with `{keyword}` ends with a colon", last, colon)
    if opener and (keyword not in BLOCKS) != (opener > 1):
        raise error_at(Code.SYNTAX, "only `for`, `update` and `rule` open a block with a colon", line.atoms[-1].span)
    if opener and not line.block:
        raise error_at(Code.SYNTAX, "indented lines must follow this", line.atoms[-1].span)
    _refuse_bang_equals(atoms)
    expanded = expand(atoms[: len(atoms) - opener], macros, budget)
    tokens = tokenise_with_quotes(expanded) if keyword in QUOTING else tokenise(expanded)
    tags = [token.text for token in tokens if token.kind == TokenKind.TAG]
    tokens = [_clause_word(token, keyword) for token in tokens if token.kind != TokenKind.TAG]
    if keyword in (Keyword.RULE, *OBJECTIVES) and [token.kind for token in tokens[-2:]] == [
        TokenKind.OPEN,
        TokenKind.CLOSE,
    ]:
        del tokens[-2:]  # a rule without arguments
    if not (tokens := match_fences(tidy(tokens, keyword in RELATIONS))):
        if keyword != Keyword.UPDATE and (keyword != Keyword.NONE or opener):
            raise error_at(Code.SYNTAX, "this statement is empty", span)
        return None if keyword == Keyword.NONE else Statement(span, keyword)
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


def _with_quantifiers(statement: Statement, keyword: Keyword) -> Statement:
    """A comma, too, may introduce the quantifier of a definition."""
    items = statement.items
    if statement.witnesses and keyword not in CLAIMS:
        raise error_at(Code.SYNTAX, "only a claim can hold for some value", statement.witnesses[0].span)
    if keyword in (Keyword.NONE, Keyword.REPORT) and items[1:] and _is_membership(items[-1]):
        return replace(statement, items=items[:1], quantifiers=items[1:] + statement.quantifiers)
    return statement


def _is_membership(node: Node) -> bool:
    return isinstance(node, Chain) and node.relations[0].text == "∈"


def _keyword(atoms: list[Atom]) -> tuple[Keyword, list[Atom]]:
    """Split off the keyword. A line such as `state = …` has none: it defines that word."""
    start = "".join(atom.written for atom in atoms[:12]).lstrip()
    word = re.match(r"([a-z]+)(?:$|:$| (?![=_^]|:=)|(?=\\))", start)
    keyword = _SPELLINGS.get(word[1]) if word else None
    if word and keyword and (keyword not in QUOTING or any(atom.text == '"' for atom in atoms)):
        return keyword, atoms[len(word[1]) :]
    return Keyword.NONE, atoms


def _clause_word(token: Token, keyword: Keyword) -> Token:
    if keyword in OBJECTIVES and token.kind == TokenKind.NAME and token.text in _CLAUSE_WORDS:
        return Token(_CLAUSE_WORDS[token.text], token.text, token.span)
    return token
