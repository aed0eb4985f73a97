"""A LaTeX or Markdown file in; its Analysis out. What a page says of a name stands in for a declaration."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from eqc.compiler.document.model.extraction import extract, trains
from eqc.compiler.document.page import Formula, Page, pieces_of, read_page
from eqc.compiler.document.questions import Comments
from eqc.compiler.document.resolution import Document
from eqc.compiler.document.symbols import Key, Kind, Mention, mentions, shown, walk
from eqc.compiler.elaborate.claims import names_of
from eqc.compiler.elaborate.names.scopes import Entity, Scope
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Label, Severity, Span
from eqc.grammar.documents.pieces import Mathematics
from eqc.grammar.keywords import Keyword
from eqc.runtime.compilation.build import within_limits
from eqc.runtime.compilation.loader import Spec

from .analysis import Analysis, Description, Occurrence, Offer, Symbols, letter_span
from .respelling import label_of, written

_RANKS = ("a scalar", "a vector", "a matrix")


class DocumentAnalysis(Analysis):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.document, sink = Document(self.source, self.imported), DiagnosticSink()
        page = self.document.page
        sink.found += [*page.errors, *Comments(self.document).errors()]
        for section in dict.fromkeys(page.sections or [""]) if not sink.found else ():
            with sink.caught(), within_limits():
                if trains(page, section):
                    extract(self.source, section, self.imported)
        unread = [(fault.span, fault.diagnostic) for fault in page.faults]
        unread += [(x.span, x.error) for x in page.displays if x.error and not x.is_skipped]
        members = (member for x in page.formulas if x.relations and not x.is_inline for member in x.members)
        unread += [(member.span, member.error) for member in members if member.error]
        self.diagnostics = list(dict.fromkeys([*sink.found, *(_not_read(*pair) for pair in unread)]))
        if any(formula.relations or formula.keyword for formula in page.formulas):
            self.claims = {tuple(spec.texts.values()): Span(self.source, 0, 0)}

    def is_displayed(self, offset: int) -> bool:
        return any(_starts_in(Span(self.source, offset, offset), x.span) for x in self.document.page.displays)

    @cached_property
    def _as_written(self) -> Page:
        """The Document's own page has lost the letters, to Mentions."""
        return read_page(self.source, self.imported)

    def _trees(self) -> Iterable[s.Node]:
        page = self._as_written
        return [*(node for x in page.formulas for node in _nodes(x)), *(x for *_, x in page.statements)]

    @cached_property
    def _mentions(self) -> dict[Span, tuple[Occurrence, Mention, Formula]]:
        """By the place of each one's letter."""
        found = dict[Span, tuple[Occurrence, Mention, Formula]]()
        for formula in self.document.page.formulas:
            for mention in mentions(_nodes(formula)):
                if symbol := self.symbols.find(mention.span, (key := mention.key).stem):
                    occurrence = Occurrence(symbol, _identity(key), key.label, key.stem.primes)
                    found.setdefault(letter_span(symbol), (occurrence, mention, formula))
        return found

    @cached_property
    def _declared(self) -> dict[str, Scope]:
        """For each section, the names that its comments introduce."""
        page, end = self._as_written, s.Statement(Span(self.source, 0, 0), Keyword.CLAIM)
        own = {x: [y for _, name, y in page.statements if name in ("", x)] for x in ("", *page.sections)}
        return {name: names_of(self.source, [*own[name], end], self.imported).actions[-1][2] for name in own}

    def _occurrences(self) -> Iterator[Occurrence]:
        found = [occurrence for occurrence, *_ in self._mentions.values()]
        yield from found
        of_page = {x.name for x in found}
        for _, section, statement in self._as_written.statements:
            for symbol in Symbols([statement]):
                match = self._declared[section].find(symbol)
                if match and match.entity.span and match.entity.span.source.name in self.sources:
                    name = match.entity.name
                    yield Occurrence(symbol, _declared_identity(match.entity), label_of(name.sub), name.stem.primes)
                elif not match and (symbol.stem, "") in of_page:
                    yield Occurrence(symbol, (symbol.stem, ""), "", symbol.stem.primes)

    def _entities(self, occurrence: Occurrence) -> list[Entity]:
        found = (x for scope in self._declared.values() for x in scope.declared())
        return [entity for entity in found if _declared_identity(entity) == occurrence.name]

    def _formulas(self, occurrence: Occurrence) -> list[Formula]:
        """The definition in force there, and the nearest that gives its set or its distribution."""
        if letter_span(occurrence.symbol) not in self._mentions:
            return []
        _, mention, at = self._mentions[letter_span(occurrence.symbol)]
        defining = [x.formula for x in self.document.argument.definitions.get(mention.key, ())]
        above = [formula for formula in defining if formula.number <= at.number]
        stating = [x.formula for x in self.document.evidence.about(mention.key, at) if x.members or x.law]
        return list(dict.fromkeys([*(above[-1:] or defining[:1]), *stating[:1]]))

    def definitions(self, occurrence: Occurrence) -> Sequence[Span]:
        declared = [entity.span for entity in self._entities(occurrence) if entity.span]
        stated = (self.symbols.find(x.span, occurrence.symbol.stem) for x in self._formulas(occurrence))
        return list(dict.fromkeys(declared or (symbol.span for symbol in stated if symbol)))

    def describe(self, offset: int) -> Description | None:
        if (occurrence := self.occurrence_at(offset)) is None:
            return None
        entities, facts = self._entities(occurrence), list[str]()
        facts += [entity.kind.value for entity in entities[:1]]
        if letter_span(occurrence.symbol) in self._mentions:
            _, mention, at = self._mentions[letter_span(occurrence.symbol)]
            rank = self.document.usual_ranks(at).get(mention.key)
            facts += [] if entities or mention.key.kind == Kind.VALUE else [mention.key.kind.value]
            facts += [] if rank is None or entities else [f"read as {_RANKS[rank] if rank < 3 else 'a tensor'}"]
            facts += sorted(x.name.lower() for x in self.document.evidence.qualities(mention.key, at))
        comments = (x.span for *_, x in self._as_written.statements)
        declaring = [x for x in comments if any(_starts_in(entity.span, x) for entity in entities)]
        sources = [*declaring, *(formula.span for formula in self._formulas(occurrence))]
        summary = ", ".join(facts) or "the page does not say what it is"
        return Description(occurrence.span, [f"{written(occurrence)}: {summary}"], sources)

    def offers(self, offset: int) -> Iterator[Offer]:
        for occurrence, mention, _ in self._mentions.values():
            key = mention.key
            name = "_".join(filter(None, (key.stem.ascii, key.label)))
            text = shown(key) if key.bold and not occurrence.symbol.bold else written(occurrence)
            yield Offer(name, text, key.kind.value, key.kind in (Kind.FUNCTION, Kind.DENSITY))
        for occurrence in (x for x in self.occurrences if letter_span(x.symbol) not in self._mentions):
            for entity in self._entities(occurrence)[:1]:
                yield Offer(entity.key, written(occurrence), entity.kind.value, entity.is_callable)

    def rivals(self, name: Hashable) -> Iterable[Occurrence]:
        return (occurrence for occurrence in self.occurrences if occurrence.name != name)

    def unread(self) -> Iterator[Span]:
        page = self._as_written
        read = {formula.display for formula in page.formulas}
        pieces = (x for x in pieces_of(self.source, self.imported) if isinstance(x, Mathematics))
        yield from (piece.span for piece in pieces if piece.span not in read)
        yield from (display.span for display in page.displays if display.error)
        yield from (formula.display for formula in page.formulas if formula.unread_condition)
        yield from (member.span for formula in page.formulas for member in formula.members if not member.node)

    def meaning(self) -> list[object]:
        numbers = dict[Key, int]()

        def plain(node: s.Node) -> object:
            if isinstance(node, Mention):
                return numbers.setdefault(node.key, len(numbers)), node.key.kind, len(node.indices), node.primes
            return getattr(node, "text", type(node))

        parts = self.document.argument.parts
        return [(parts[x].role, parts[x].first, *map(plain, walk(_nodes(x)))) for x in self.document.page.formulas]


def _nodes(formula: Formula) -> list[s.Node]:
    return [*(member.node for member in formula.members if member.node), *formula.conditions, *formula.witnesses]


def _identity(key: Key) -> Hashable:
    """Without its bold, which a page may drop."""
    return key.stem, key.label


def _declared_identity(entity: Entity) -> Hashable:
    return entity.name.stem, label_of((*entity.name.sub, *entity.name.sup))


def _starts_in(inner: Span | None, outer: Span) -> bool:
    return bool(inner and inner.source is outer.source and outer.start <= inner.start < outer.end)


def _not_read(span: Span, error: Diagnostic) -> Diagnostic:
    """It is no error to write what eqc cannot read."""
    message = f"not read: {error.message}"
    return replace(error, message=message, labels=error.labels or (Label(span),), severity=Severity.WARNING)
