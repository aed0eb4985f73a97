"""A file's text in; for each section its exact Theory and its Claims out. An error stays with its claim or section."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from eqc.compiler.check.bounds import check_at_any_size
from eqc.compiler.elaborate.constructs.table import prelude, top_level
from eqc.compiler.elaborate.core.context import ElaborationContext
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.names.imports import Importer, Names, nest
from eqc.compiler.elaborate.names.quantifiers import Quantifier
from eqc.compiler.elaborate.names.scopes import Entity, Scope
from eqc.compiler.elaborate.statements.claims.statement import lower_claim
from eqc.compiler.elaborate.statements.dependency_order import define_names
from eqc.compiler.ir.expr import TRAINING, ZERO
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.theory import Claim, Theory
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Source, Span, SpecError, error_at, shallow
from eqc.grammar.keywords import CLAIMS, RELATIONS, Keyword
from eqc.grammar.parse import parse

from .advice import advised
from .mode import Mode
from .semantic_index import SemanticIndex


@dataclass(frozen=True)
class Unread:
    """A `claim` or a `refute` that has an error, or whose section has."""

    keyword: ClaimKeyword
    tag: str
    span: Span
    errors: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Section:
    name: str
    """Empty for what stands above the first `section`."""
    span: Span
    theory: Theory
    claims: tuple[Claim | Unread, ...]
    errors: tuple[Diagnostic, ...] = ()
    """Those outside its claims. With any, every claim is Unread."""
    layers: Sequence[Sequence[s.Statement]] = ()
    """The statements above the first section, and then its own."""
    index: SemanticIndex | None = None
    """If it was asked for."""


def theories(source: Source, importer: Importer, only: str | None = None, indexed: bool = False) -> Iterator[Section]:
    """Every section in the order of the file, or the one that `only` names."""
    sink = DiagnosticSink()
    parts: list[tuple[s.Statement | None, list[s.Statement]]] = [(None, [])]
    for statement in s.well_formed(parse(source, sink, lambda word: importer(word, source))):
        if statement.keyword == Keyword.SECTION:
            parts.append((statement, []))
        else:
            parts[-1][1].append(statement)
    titles = [head.words if head else "" for head, _ in parts]
    if only and only not in titles:
        raise SpecError(
            Diagnostic(
                Code.SECTION, f"{source.name} has no section {only} (its sections: {', '.join(titles[1:]) or 'none'})"
            )
        )
    starts = [*(head.span.start if head else 0 for head, _ in parts), len(source.text)]
    for number, (head, statements) in enumerate(parts):
        if only and titles[number] != only:
            continue
        regions = Span(source, 0, starts[1]), Span(source, starts[number], starts[number + 1])
        unparsed = [d for d in sink.found if any(lies_in(d, region) for region in regions)]
        if head and titles[number] in titles[:number]:
            unparsed += error_at(Code.SECTION, "a section needs a name of its own", head.span).diagnostics
        layers = [parts[0][1], statements] if head else [statements]
        yield section_of(titles[number], regions[1], layers, importer, unparsed, indexed)


def names_of(source: Source, statements: Sequence[s.Statement], importer: Importer) -> Names:
    """What these introduce, so far as they have no error."""
    return nest(source, [statements], prelude(), importer, DiagnosticSink())


def prelude_names() -> dict[Entity, Span | None]:
    """What every file knows, each with its definition if it is written in the language."""
    scope = prelude()
    return {x: scope.clauses[x][0].statement.span if x in scope.clauses else None for x in scope.all()}


def lies_in(diagnostic: Diagnostic, region: Span) -> bool:
    span = diagnostic.labels[0].span if diagnostic.labels else region
    return span.source is not region.source or region.start <= span.start < region.end


def _claims_among(statements: Sequence[s.Statement]) -> Iterator[s.Statement]:
    for statement in statements:
        yield from [statement] if statement.keyword in CLAIMS else _claims_among(statement.block)


def section_of(
    name: str,
    span: Span,
    layers: list[list[s.Statement]],
    importer: Importer,
    unparsed: list[Diagnostic],
    indexed: bool = False,
) -> Section:
    """`layers` are the statements above the first section, and then this section's own."""
    broken = [claim.span for layer in layers for claim in _claims_among(layer) if not claim.items]
    sink, context = DiagnosticSink(), ElaborationContext(Mode.CLAIM, span.source, prelude(), {})
    sink.found += [d for d in unparsed if not any(lies_in(d, claim) for claim in broken)]
    names, assumptions = Names(), list[Claim]()
    with contained(sink, span):
        names = nest(span.source, layers, prelude(), importer, sink)
        define_names(names, context, sink)
    defined = not sink.found
    stated = {a[0].span: a for a in names.actions if a[0].keyword in RELATIONS}
    for action in (action for action in stated.values() if action[0].keyword == Keyword.ASSUME and action[0].items):
        with contained(sink, action[0].span):
            assumptions += [lowered(*action, context)] if defined else []
    with contained(sink, span):
        if not sink.found:
            check_at_any_size(_program(context), assumptions, sink)
    claims, errors = list[Claim | Unread](), advised(sink.found, prelude())
    for statement in _claims_among(layers[-1]):
        own, first = DiagnosticSink(), len(context.builder.accesses)
        own.found += [d for d in unparsed if lies_in(d, statement.span) and d not in sink.found]
        found = list[Claim]()
        with contained(own, statement.span):
            if statement.span not in stated and not sink.found:
                raise error_at(Code.CLAIM, "a claim can stand in a `for` block, but in no other", statement.span)
            if statement.items and not sink.found:
                found = [lowered(*stated[statement.span], context)]
                check_at_any_size(
                    Program({}, (), context.sizes.table, tuple(context.builder.accesses[first:])), assumptions, own
                )
        problems = (*advised(own.found, prelude()), *errors)
        keyword = ClaimKeyword(statement.keyword)
        claims += [Unread(keyword, statement.tag, statement.span, problems)] if problems else found
    theory = Theory(
        _program(context),
        tuple(assumptions),
        context.theory.laws,
        context.theory.functions,
        context.theory.joint,
        _shown(names, context),
    )
    known = context.globals, context.sizes, context.builder.tensors
    index = context.recorder.index(names, *known, errors) if indexed else None
    return Section(name, span, theory, tuple(claims), errors, layers, index)


def lowered(
    statement: s.Statement, quantifiers: tuple[Quantifier, ...], scope: Scope, context: ElaborationContext
) -> Claim:
    try:
        with context.statement():
            return lower_claim(
                statement, quantifiers, scope, top_level(context, statement.keyword.value, statement.span)
            )
    except ShapePending:
        raise error_at(Code.CLAIM, "this uses a name that has no value", statement.span) from None


@contextmanager
def contained(sink: DiagnosticSink, span: Span) -> Iterator[None]:
    """Whatever goes wrong here, the other claims and sections are still judged."""
    with sink.caught(), shallow(span):
        try:
            yield
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise error_at(
                Code.INTERNAL, f"eqc has a bug, and cannot read this: {type(error).__name__}: {error}", span
            ) from error


def _program(context: ElaborationContext) -> Program:
    equations = tuple(equation.substitute({TRAINING: ZERO}) for equation in context.builder.equations)
    program = Program(
        dict(context.builder.tensors), equations, dict(context.sizes.table), tuple(context.builder.accesses)
    )
    return replace(program, warnings=tuple(dict.fromkeys(context.builder.warnings)))


def _shown(names: Names, context: ElaborationContext) -> dict[str, str]:
    shown = {entity.key: entity.name.unicode(entity.greek) for entity in names.clauses}
    for name, source in (pair for pair in context.theory.noise.items() if pair[0] in shown):
        shown |= {f"{part}({name})": f"{part}({shown[name]})" for part in ("outcomes", "values", "probabilities")}
        shown[source] = f"{'outcome' if context.theory.laws[source].outcome else 'noise'}({shown[name]})"
    return shown
