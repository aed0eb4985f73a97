"""A document's pieces in; its formulas out, each parsed side by side and with the sentence that it stands in."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Source, Span, SpecError, error_at, shallow
from eqc.grammar.documents import displays, markdown, typography
from eqc.grammar.documents.latex import Includer, LatexReader
from eqc.grammar.documents.pieces import Comment, Fault, Heading, Mathematics, Piece, Prose
from eqc.grammar.keywords import CLAIMS, Keyword
from eqc.grammar.macros import ExpansionBudget, expand
from eqc.grammar.parse import parse_atoms, parse_lines
from eqc.grammar.scan import Atom, Line, words_of
from eqc.grammar.tokens import tokenise

from .members import Member, read_member

FORMULA = "§"
"""Stands for another formula in the words around one."""
_MARKUP = re.compile(
    r"\\(?:begin|end|label|eqref|ref|cite\w*)\{[^{}]*\}|:\w+:`[^`]*`|<[^<>\n]*+>|\\[a-zA-Z]+|[{}*_`>~\\]"
)
_FULL_STOP = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bs\.t)(?<!\bw\.r\.t)[.!?](?:\s|$)|\\item\b|\n[ \t]*+[-*] ")
_DEFINING = re.compile(r":=|\\(coloneqq?|triangleq|equiv|doteq)|def|\\(Delta|triangle)\b")
_LONGEST_SENTENCE, _LONGEST_ENDING, _NEAREST = 400, 80, 24


@dataclass(eq=False)
class Formula:
    """One equation or chain, displayed or inline."""

    number: int
    display: Span
    """The whole display that it is part of."""
    span: Span
    passage: int
    """It changes at each heading."""
    section: str
    """What the last `eqc: section` says."""
    is_inline: bool
    members: list[Member]
    relations: list[s.Operator]
    conditions: list[s.Node] = field(default_factory=list)
    witnesses: list[s.Node] = field(default_factory=list)
    unread_condition: str = ""
    tag: str = ""
    is_defining: bool = False
    """Its first sign says that it is a definition, or a comment holds it."""
    arrow: str = ""
    host: Formula | None = None
    """The display that it explains, if it follows a "where"."""
    goes_on: bool = False
    """Its first member is the last of an earlier display."""
    before: str = ""
    after: str = ""
    sentence: int = 0
    keyword: Keyword = Keyword.NONE
    """In a comment, the word that it follows."""
    statement: s.Statement | None = None
    """As a spec would have it, if it could. For a claim in a `for` block, that is the block with this claim alone."""
    is_comment: bool = False

    @property
    def nodes(self) -> list[s.Node]:
        """Those of its members that could be parsed."""
        return [member.node for member in self.members if member.node]


class _Stated(Protocol):
    @property
    def formula(self) -> Formula: ...


S = TypeVar("S", bound=_Stated)


def nearest(statements: Sequence[S], at: Formula) -> Sequence[S]:
    """Those on either side of `at`, of some in the page's order. So a long page costs no more for each step."""
    position = bisect(statements, at.number, key=lambda statement: statement.formula.number)
    return statements[max(0, position - _NEAREST) : position + _NEAREST]


@dataclass(eq=False)
class Display:
    span: Span
    passage: int
    section: str
    position: int = 0
    """The number of its first formula, or of the next."""
    heading: str = ""
    rows: list[str] = field(default_factory=list)
    """In LaTeX, with its macros expanded."""
    formulas: list[Formula] = field(default_factory=list)
    error: Diagnostic | None = None
    """What kept all or some of it from being a Formula."""
    is_skipped: bool = False


@dataclass
class Page:
    formulas: list[Formula] = field(default_factory=list)
    statements: list[tuple[int, str, s.Statement]] = field(default_factory=list)
    """The comments that are no formulas, each with the number of the next formula and with its section."""
    displays: list[Display] = field(default_factory=list)
    headings: dict[int, Heading] = field(default_factory=dict)
    """By the passage that each begins."""
    sentences: dict[tuple[int, int], str] = field(default_factory=dict)
    """The words of each, by its passage and its number."""
    faults: list[Fault] = field(default_factory=list)
    """Those outside displays."""
    errors: list[Diagnostic] = field(default_factory=list)
    """In comments."""
    sections: list[str] = field(default_factory=list)


def read_page(source: Source, include: Includer) -> Page:
    builder = _Builder()
    for piece in pieces_of(source, include):
        builder.add(piece)
    return builder.page


def pieces_of(source: Source, include: Includer) -> Iterator[Piece]:
    name = source.name.lower()
    if name.endswith(".tex"):
        yield from LatexReader(include).read(source)
    else:
        reader = markdown.MarkdownReader()
        for cell in markdown.cells(source) if name.endswith(".ipynb") else [source]:
            yield from reader.read(cell)


class _Builder:
    def __init__(self) -> None:
        self.page, self.budget = Page(), ExpansionBudget()
        self.passage, self.section, self.is_on, self.skips = 0, "", True, False
        self.heading, self.words, self.sentence = "", "", 0
        self.listening = list[Formula]()
        """The formulas whose sentence has not ended."""
        self.last_display: Formula | None = None
        self.since_display = ""

    def add(self, piece: Piece) -> None:
        match piece:
            case Comment():
                self._comment(piece)
            case Heading():
                self.passage, self.last_display = self.passage + 1, None
                self.page.headings[self.passage], self.heading = piece, piece.title
                self._end_sentence()
            case Prose(span=span):
                for position, part in enumerate(_FULL_STOP.split(span.source.text[span.start : span.end])):
                    if position:
                        self._end_sentence()
                    self._say(_MARKUP.sub(" ", part).lower())
            case Fault(is_display=True):
                self._display(piece.span).error = piece.diagnostic
            case Fault() if self.is_on:
                self.page.faults.append(piece)
            case Mathematics(is_inline=False):
                self._mathematics(piece, self._display(piece.span))
            case Mathematics() if self.is_on:
                self._mathematics(piece, Display(piece.span, self.passage, self.section))

    def _display(self, span: Span) -> Display:
        display = Display(span, self.passage, self.section, len(self.page.formulas), self.heading)
        display.is_skipped = self.skips or not self.is_on
        self.page.displays.append(display)
        self.skips = False
        return display

    def _say(self, text: str) -> None:
        if text := " ".join(text.split()):
            self.words = f"{self.words} {text}"[-_LONGEST_SENTENCE:]
            self.page.sentences[self.passage, self.sentence] = self.words
            self.since_display = f"{self.since_display} {text}"[:_LONGEST_SENTENCE]
            self.listening = [formula for formula in self.listening if len(formula.after) < _LONGEST_SENTENCE]
            for formula in self.listening:
                formula.after += f" {text}"

    def _end_sentence(self) -> None:
        self.words, self.listening, self.sentence = "", [], self.sentence + 1
        self.since_display += "."

    def _comment(self, comment: Comment) -> None:
        lines, sink = list[Line](), DiagnosticSink()
        for line in comment.lines:
            if (word := words_of(line.atoms)) in ("on", "off"):
                self.is_on = word == "on"
            elif word == "skip":
                self.skips = True
            else:
                lines.append(line)
        for statement in parse_lines(lines, comment.macros, self.budget, sink):
            if statement.keyword == Keyword.SECTION:
                self.section, self.passage = statement.words, self.passage + 1
                self.page.sections.append(statement.words)
            elif not any(isinstance(inner, s.Malformed) for _, inner in s.flattened([statement])):
                self._statement(statement)
        self.page.errors += sink.found

    def _statement(self, statement: s.Statement) -> None:
        """A claim or a plain definition in a comment is a formula like the page's own."""
        if statement.keyword == Keyword.NONE and not statement.block and _chain(statement):
            self.page.formulas.append(replace(self._stated(statement, statement), is_defining=True))
        elif rest := _without_claims(statement):
            self.page.statements.append((len(self.page.formulas), self.section, rest))
        for claim, whole in _claims(statement):
            self.page.formulas.append(self._stated(claim, whole))

    def _stated(self, statement: s.Statement, whole: s.Statement) -> Formula:
        chain = _chain(statement) if statement is whole and not statement.block else None
        members = [Member(x.span, x) for x in chain.operands] if chain else [_as_one(statement)]
        place = len(self.page.formulas), statement.span, statement.span, self.passage, self.section
        formula = Formula(*place, True, members, list(chain.relations) if chain else [], list(statement.quantifiers))
        formula.witnesses, formula.tag = list(statement.witnesses), statement.tag
        formula.keyword, formula.statement, formula.is_comment = statement.keyword, whole, True
        return formula

    def _mathematics(self, piece: Mathematics, display: Display) -> None:
        try:
            with shallow(piece.span):
                atoms = expand(typography.on_last_slide(piece.atoms), piece.macros, self.budget)
                found = displays.equations(typography.plain(atoms))
                display.rows = [] if piece.is_inline else displays.rows(atoms)
        except SpecError as error:
            display.error = error.diagnostics[0]
            return
        if display.is_skipped:
            return
        unknown = [atom for atom in atoms if typography.is_unknown_macro(atom)]
        is_explaining = re.match(r"[^\w.]*(where|with|here|in which)\b[^.]*$", self.since_display)
        host, made = self.last_display if is_explaining else None, display.formulas
        for equation in found:
            if formula := self._formula(equation, piece, made[-1] if made else self.last_display, unknown):
                formula.host = next((f for f in reversed(made) if not f.host), host) if equation.is_aside else host
                self.page.formulas.append(formula)
                made.append(formula)
                fault = None if formula.relations else formula.members[0].error
                if fault and fault.code == Code.UNBALANCED:  # the open bracket may hide a relation
                    display.error = fault
            else:
                display.error = error_at(Code.SYNTAX, "a relation lacks one of its sides", piece.span).diagnostics[0]
        self._say(FORMULA)
        self.listening += made
        if made and not piece.is_inline:
            self.last_display, self.since_display = next((f for f in reversed(made) if not f.host), made[-1]), ""
            if re.search(r"(?<!\\right)\.\W*(\\end\{\w+\*?\}\W*)*$", piece.span.text[-_LONGEST_ENDING:]):
                self._end_sentence()

    def _formula(
        self, equation: displays.Equation, piece: Mathematics, previous: Formula | None, unknown: list[Atom]
    ) -> Formula | None:
        first, *others = equation.members
        goes_on = not first and previous is not None and not piece.is_inline
        members = [read_member(atoms, unknown) for atoms in (first, *others) if atoms]
        if len(members) + goes_on != len(equation.members):
            return None
        span = members[0].span | members[-1].span
        if goes_on and previous:
            members.insert(0, replace(previous.members[-1]))
        place = len(self.page.formulas), piece.span, span, self.passage, self.section
        formula = Formula(*place, piece.is_inline, members, list(map(_relation, equation.relations)))
        formula.tag, formula.arrow, formula.goes_on = equation.tag or equation.label, equation.arrow, goes_on
        formula.before, formula.sentence = f"{self.words} {equation.words.lower()}".strip(), self.sentence
        formula.is_defining = bool(equation.relations and _DEFINING.search(words_of(equation.relations[0])))
        for words, atoms in equation.conditions:
            if (parsed := _parsed(atoms) if atoms else None) is None:
                formula.unread_condition = f"{words} {words_of(atoms)}".strip()
            else:
                (formula.witnesses if words.endswith("some") else formula.conditions).extend(parsed)
        if (sides := tuple(x.node for x in members[:2] if x.node))[1:] and not formula.unread_condition:
            link = s.Chain(span, sides, tuple(formula.relations[:1]))
            formula.statement = s.Statement(span, Keyword.NONE, (link,), tuple(formula.conditions))
        return formula


def _chain(statement: s.Statement) -> s.Chain | None:
    only = statement.items[0] if len(statement.items) == 1 else None
    return only if isinstance(only, s.Chain) else None


def _as_one(statement: s.Statement) -> Member:
    items = statement.items
    return Member(statement.span, s.List(statement.span, items, (",",) * (len(items) - 1)))


def _claims(statement: s.Statement) -> Iterator[tuple[s.Statement, s.Statement]]:
    """Each in it, by itself and within the blocks that hold it."""
    if statement.keyword in CLAIMS:
        yield statement, statement
    elif statement.keyword == Keyword.FOR:
        for claim, whole in (found for inner in statement.block for found in _claims(inner)):
            yield claim, replace(statement, block=(whole,))


def _without_claims(statement: s.Statement) -> s.Statement | None:
    if statement.keyword != Keyword.FOR:
        return None if statement.keyword in CLAIMS else statement
    block = tuple(filter(None, map(_without_claims, statement.block)))
    return replace(statement, block=block) if block else None


def _parsed(atoms: list[Atom]) -> tuple[s.Node, ...] | None:
    try:
        return parse_atoms(atoms, Keyword.CLAIM).items
    except SpecError:
        return None


def _relation(atoms: list[Atom]) -> s.Operator:
    span = atoms[0].span | atoms[-1].span
    try:
        return s.Operator(span, tokenise(atoms)[0].text)
    except SpecError:
        return s.Operator(span, "=")
