"""A LaTeX or Markdown document in; its Sections out. An equation defines its left side if that is a new name.

Any other is a claim. One that cannot be read stays Unread, and takes nothing with it but what needs its definition.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from eqc.compiler.elaborate.constructs.table import prelude
from eqc.compiler.elaborate.names.imports import Importer, nest
from eqc.compiler.elaborate.names.statement_index import StatementIndex, bearing_on
from eqc.compiler.elaborate.resolve.expressions import read
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.ir.theory import Claim
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, GenericHint, Source, Span, SpecError, shallow
from eqc.grammar.displays import Formula, formulas
from eqc.grammar.documents import Piece, pieces
from eqc.grammar.keywords import Keyword
from eqc.grammar.macros import ExpansionBudget, Macro, expand
from eqc.grammar.parse import parse_atoms, parse_lines
from eqc.grammar.scan import atoms_in

from .claims import Section, Unread, section_of


@dataclass
class _Equation:
    span: Span
    tag: str
    macros: dict[str, Macro]
    claim: s.Statement | None = None
    definition: s.Statement | None = None
    """Its first link, if the left side of that has the form of a name."""
    defines: bool = False
    errors: tuple[Diagnostic, ...] = ()

    @property
    def statements(self) -> list[s.Statement]:
        if self.errors or self.claim is None:
            return []
        if not (self.defines and self.definition):
            return [self.claim]
        chain = self.claim.items[0]
        return (
            [self.definition, self.claim] if isinstance(chain, s.Chain) and chain.relations[1:] else [self.definition]
        )


@dataclass
class _Part:
    name: str
    span: Span
    entries: list[s.Statement | _Equation] = field(default_factory=list)
    unparsed: list[Diagnostic] = field(default_factory=list)

    @property
    def equations(self) -> list[_Equation]:
        return [entry for entry in self.entries if isinstance(entry, _Equation)]

    @property
    def statements(self) -> list[s.Statement]:
        return [x for entry in self.entries for x in (entry.statements if isinstance(entry, _Equation) else [entry])]


def document_theories(source: Source, importer: Importer, only: str | None = None) -> Iterator[Section]:
    top, *others = _parts(source, importer)
    if only and only not in [part.name for part in others]:
        raise SpecError(Diagnostic(Code.SECTION, f"{source.name} has no section {only}"))
    for part in (top, *others):
        if part is top or not only or part.name == only:
            section = _section(part, [] if part is top else [top], importer)
            if not only or part is not top:
                yield section


def _parts(source: Source, importer: Importer) -> list[_Part]:
    parts, has_begun, skips = [_Part("", Span(source, 0, len(source.text)))], False, False
    budget = ExpansionBudget()
    for piece in pieces(source, importer):
        if piece.lines is not None:
            lines = [line for line in piece.lines if "".join(atom.text for atom in line.atoms) != "skip"]
            has_begun, skips, sink = True, skips or len(lines) < len(piece.lines), DiagnosticSink()
            for statement in s.well_formed(parse_lines(lines, piece.macros, budget, sink)):
                if statement.keyword == Keyword.SECTION:
                    parts.append(_Part(statement.words, statement.span))
                else:
                    parts[-1].entries.append(statement)
            parts[-1].unparsed += sink.found
        elif has_begun and not (skips and piece.atoms):
            parts[-1].entries += _equations(piece, budget)
        skips &= not piece.atoms
    if not has_begun:
        example = (
            "% eqc: given x \\in \\mathbb{R}"
            if source.name.lower().endswith(".tex")
            else "<!-- eqc: given x \\in \\mathbb{R} -->"
        )
        message = f"{source.name} has no statement for eqc, so none of its equations is read"
        parts[0].unparsed.append(
            Diagnostic(Code.CLAIM, message, (), (f"declare its names above them, as in {example}",))
        )
    return parts


def _equations(piece: Piece, budget: ExpansionBudget) -> Iterator[_Equation]:
    try:
        if piece.error:
            raise piece.error
        found = formulas(expand(piece.atoms or [], piece.macros, budget))
    except SpecError as error:
        yield _Equation(piece.span, "", piece.macros, errors=error.diagnostics)
        return
    yield from (_equation(formula, piece.macros) for formula in found)


def _equation(formula: Formula, macros: dict[str, Macro]) -> _Equation:
    equation = _Equation(formula.atoms[0].span | formula.atoms[-1].span, formula.tag or formula.label, macros)
    try:
        with shallow(equation.span):
            equation.claim = replace(parse_atoms(formula.atoms, Keyword.CLAIM), tag=equation.tag)
            chain = equation.claim.items[0]
            if isinstance(chain, s.Chain) and chain.relations[0].text == "=" and _head(chain.operands[0]):
                whole = parse_atoms(formula.atoms, Keyword.NONE)
                first = replace(chain, operands=chain.operands[:2], relations=chain.relations[:1])
                equation.definition = replace(whole, items=(first, *whole.items[1:]), tag=equation.tag)
    except SpecError as error:
        equation.errors = () if equation.claim else error.diagnostics
    return equation


def _head(side: s.Node) -> s.Glyph | None:
    """The letter or word of a name, which may have scripts and arguments."""
    first, *rest = side.items if isinstance(side, s.Row) and side.items else [side]
    while isinstance(first, s.Scripted):
        first = first.base
    return first if isinstance(first, s.Glyph) and not rest[1:] and all(isinstance(x, s.Fenced) for x in rest) else None


def _left(equation: _Equation) -> s.Node:
    chain = equation.definition.items[0] if equation.definition else None
    assert isinstance(chain, s.Chain)
    return chain.operands[0]


def _is_new(equation: _Equation, layers: list[StatementIndex], importer: Importer) -> bool:
    assert equation.claim
    left = _left(equation)
    *outer, own = bearing_on(left, layers)
    names = nest(equation.span.source, [*outer, [*own, equation.claim]], prelude(), importer, DiagnosticSink())
    try:
        read(left, names.actions[-1][2])
    except SpecError as error:
        first = error.diagnostics[0]
        return first.code == Code.UNKNOWN_NAME and first.labels[0].span.start == left.span.start
    return False


def _section(part: _Part, outer: list[_Part], importer: Importer) -> Section:
    layers = [other.statements for other in outer]
    known = [*map(StatementIndex, layers), StatementIndex()]
    for entry in part.entries:
        if isinstance(entry, _Equation) and entry.definition:
            entry.defines = _is_new(entry, known, importer)
        known[-1].add(entry.statements if isinstance(entry, _Equation) else [entry])
    unparsed = [diagnostic for other in (*outer, part) for diagnostic in other.unparsed]
    while True:
        section = section_of(part.name, part.span, [*layers, part.statements], importer, unparsed)
        culprits = {
            id(e): (e, d) for d in reversed(section.errors) for e in part.equations if e.defines and _shows(d, e)
        }
        if not culprits:
            return replace(section, claims=tuple(_in_order(part, section)))
        for equation, diagnostic in culprits.values():
            if further := _further_piece(equation, part):
                further.defines = True
            else:
                equation.errors, equation.defines = (diagnostic,), False


def _shows(diagnostic: Diagnostic, equation: _Equation) -> bool:
    span, own = diagnostic.labels[0].span if diagnostic.labels else None, equation.span
    return span is not None and span.source is own.source and own.start <= span.start < own.end


def _further_piece(broken: _Equation, part: _Part) -> _Equation | None:
    """A recurrence cannot stand without its first value, which may follow it, as in h_0 = 0."""
    other = next((after for before, after in pairwise(part.equations) if before is broken), None)
    is_open = other is not None and other.definition and not (other.defines or other.errors)
    return other if other and is_open and _head(_left(other)) == _head(_left(broken)) else None


def _in_order(part: _Part, section: Section) -> Iterator[Claim | Unread]:
    judged = {claim.span: claim for claim in section.claims}
    for entry in part.entries:
        if not isinstance(entry, _Equation):
            yield from (judged[inner.span] for _, inner in s.flattened([entry]) if inner.span in judged)
        elif entry.errors or entry.span in judged:
            claim = (
                Unread(ClaimKeyword.CLAIM, entry.tag, entry.span, entry.errors) if entry.errors else judged[entry.span]
            )
            if isinstance(claim, Unread) and (entry.errors or not section.errors):
                claim = replace(claim, errors=(_with_advice(claim.errors[0], entry, part),), is_display=True)
            yield claim


def _with_advice(diagnostic: Diagnostic, equation: _Equation, part: _Part) -> Diagnostic:
    """For an undeclared name, the declaration that its typography suggests."""
    if diagnostic.code not in (Code.UNKNOWN_NAME, Code.UNKNOWN_RANGE):
        return diagnostic
    span = diagnostic.labels[0].span
    unread = (other for other in part.equations if other.errors and other.definition and other is not equation)
    if cause := next((other for other in unread if _left(other).span.text == span.text), None):
        return replace(diagnostic, hints=(f"its definition, on line {cause.span.line}, could not be read",))
    name = re.sub(r"(_(\{[^{}]*\}|\\?\w+)|\^(\{[^{}]*\}|\\?\w+))+$", "", span.text)
    printed = "".join(atom.text for atom in expand(atoms_in(span), equation.macros, ExpansionBudget())).partition("_")[
        0
    ]
    before, after = span.source.text[equation.span.start : span.start], span.source.text[span.end : equation.span.end]
    is_bold, is_capital = re.search(r"\\(mathbf|boldsymbol|bm|vec)", printed), re.search(r"[{\\][A-Z]|^[A-Z]", printed)
    if re.search(r"\\(sum|prod)_(\{[^{}]*\}|\w)\^\{?\s*" + re.escape(name), before + name + after):
        statement = f"size {name}"
    elif diagnostic.code != Code.UNKNOWN_NAME:
        return diagnostic
    elif after[:1] == "(" and printed in ("f", "g", "h"):
        statement = f"given {name} : \\mathbb{{R}} \\to \\mathbb{{R}}"
    else:
        shape = "^{n \\times n}" if is_capital else "^n" if is_bold or "_" in span.text else ""
        statement = f"given {name} \\in \\mathbb{{R}}{shape}"
    comment = (
        f"% eqc: {statement}" if span.source.name.lower().endswith((".tex", ".sty")) else f"<!-- eqc: {statement} -->"
    )
    hints = (hint for hint in diagnostic.hints if not isinstance(hint, GenericHint))
    return replace(diagnostic, hints=(f"declare it, for example: {comment}", *hints))
