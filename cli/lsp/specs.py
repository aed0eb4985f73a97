"""A spec in; its Analysis out. Each section is elaborated as `check` would, or as `verify` would, or both."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from operator import or_

from eqc.compiler.document.symbols import walk
from eqc.compiler.driver.bind_sizes import bind_sizes, try_sizes
from eqc.compiler.elaborate.claims import Section, Unread, prelude_names, theories
from eqc.compiler.elaborate.names.imports import sections
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Symbol, label_text
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.semantic_index import SemanticIndex
from eqc.compiler.elaborate.spec import elaborate
from eqc.compiler.ir.sizes import spell
from eqc.compiler.render.explain import describe, reading_of
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Span
from eqc.grammar.keywords import CLAIMS, OBJECTIVES, RELATIONS, Keyword
from eqc.grammar.parse import parse
from eqc.runtime.compilation.build import within_limits
from eqc.runtime.compilation.loader import Spec

from .analysis import Analysis, Description, Occurrence, Offer, Preview, holds, letter_span, same_letter
from .respelling import label_in, label_of, written
from .workspace import path_of

_TRAINING = (*OBJECTIVES, Keyword.UPDATE, Keyword.TRAIN)
_OF_SPELLING = ("node", "rival")
"""The fields of a term that change with the spelling of its names."""
_KINDS = {
    EntityKind.DEFINED: "definition", EntityKind.EXAMPLE: "example index", EntityKind.COUNT: "number of examples",
    EntityKind.FORMAL: "argument", EntityKind.EXTENT: "size of an argument", EntityKind.BUILTIN: "built-in function",
    EntityKind.UNSPECIFIED: "function without a formula",
}  # fmt: skip


@dataclass(frozen=True)
class _Part:
    """One elaboration of one section."""

    end: int
    index: SemanticIndex


class SpecAnalysis(Analysis):
    def __init__(self, spec: Spec, preview: Preview | None = None) -> None:
        """`preview` is shown the errors of syntax, if there are any, and then all but those that need sizes' values."""
        super().__init__(spec)
        self._preview, unparsed = preview, DiagnosticSink()
        self._parts, self._claims, sink = list[_Part](), dict[Hashable, Span](), DiagnosticSink()
        self.statements = parse(self.source, unparsed, lambda word: self.imported(word, self.source))
        if unparsed.found:
            self._show(unparsed.found)
        with sink.caught(), within_limits():
            self._elaborate(sections(self.statements), sink)
        self.diagnostics, self.claims = list(dict.fromkeys(sink.found)), self._claims

    def _show(self, found: Sequence[Diagnostic]) -> None:
        if self._preview:
            partial = copy(self)
            partial.diagnostics = list(dict.fromkeys(found))
            self._preview(partial)

    def _elaborate(self, parts: dict[str, list[s.Statement]], sink: DiagnosticSink) -> None:
        starts = [x.span.start for x in self.statements if x.keyword == Keyword.SECTION]
        ends = dict(zip(parts, [*starts, len(self.source.text) + 1], strict=True))
        is_judged = _has(self.statements, RELATIONS)
        for name in list(parts)[1:] or [""]:
            if not is_judged or _has([*parts[""], *parts[name]], _TRAINING):
                self._compute(name, ends[name], sink, len(parts) <= 2 and not is_judged)
        for section in theories(self.source, self.imported, indexed=True) if is_judged else ():
            assert section.index
            self._parts.append(_Part(ends[section.name], section.index))
            sink.found += [error for x in section.claims if isinstance(x, Unread) for error in x.errors]
            sink.found += [*section.errors, *section.theory.program.warnings]
            self._claims.update(self._claims_of(section))

    def _compute(self, section: str, end: int, sink: DiagnosticSink, is_all: bool) -> None:
        found, own = elaborate(self.source, section, {}, self.imported), DiagnosticSink()
        self._parts.append(_Part(end, found.index))
        own.found += found.errors
        if is_all:
            self._show([*found.errors, *found.program.warnings])
        with sink.caught():
            try_sizes(found.program, own)
            bind_sizes(found.program, {}, own)
        sink.found += found.program.warnings

    def _claims_of(self, section: Section) -> Iterator[tuple[Hashable, Span]]:
        """A verdict depends on no other claim, on no other section, and on no comment."""
        flat = [pair for layer in section.layers for pair in s.flattened(layer)]
        context = tuple((depth, replace(x, block=()), x.span.text) for depth, x in flat if x.keyword not in CLAIMS)
        imports = tuple(text for name, text in self.spec.texts.items() if name != self.spec.name)
        readable, above = {claim.span for claim in section.claims if not isinstance(claim, Unread)}, 0
        seen = set[Hashable]()
        for depth, statement in flat:
            above += statement.keyword not in CLAIMS
            if statement.span in readable:
                key: Hashable = (section.name, hash((context, imports)), above, depth, statement, statement.span.text)
                while key in seen:  # a claim that is stated twice
                    key = (key,)
                seen.add(key)
                yield key, statement.span

    def _trees(self) -> Iterable[s.Node]:
        for source in self.sources.values():
            yield from parse(source, DiagnosticSink(), lambda word, at=source: self.imported(word, at))  # type: ignore[misc]

    @cached_property
    def _entities(self) -> dict[Hashable, list[tuple[Entity, SemanticIndex]]]:
        """Each elaboration has entities of its own for one name."""
        found = dict[Hashable, list[tuple[Entity, SemanticIndex]]]()
        for index in (part.index for part in self._parts):
            for entity in dict.fromkeys((*(x.entity for x in index.references), *index.examples)):
                found.setdefault(_identity(entity), []).append((entity, index))
        return found

    def _occurrences(self) -> Iterator[Occurrence]:
        found = [
            _occurrence(symbol, reference.entity)
            for part in self._parts
            for reference in part.index.references
            if (symbol := self.symbols.find(reference.span, reference.entity.name.stem))
        ]
        yield from found
        yield from self._example_letters(found)

    def _example_letters(self, others: Sequence[Occurrence]) -> Iterator[Occurrence]:
        """The index of a spec has no place for these, since a name need not show them."""
        taken = {letter_span(x.symbol) for x in others}
        labels = (self.symbols.within(x.symbol.span) if x.label else () for x in others)
        taken |= {letter_span(y) for x, own in zip(others, labels, strict=True) for y in own if y.stem.text in x.label}
        words = [letter_span(x.symbol) for x in others if x.symbol.base and x.symbol.base.run]
        for index in (part.index for part in self._parts):
            for entity in index.examples:
                for symbol in (x for node in index.statements for x in self.symbols.within(node.span)):
                    is_free = symbol.stem == entity.name.stem and letter_span(symbol) not in taken
                    if is_free and not any(holds(word, letter_span(symbol)) for word in words):
                        yield _occurrence(symbol, entity)

    def definitions(self, occurrence: Occurrence) -> Sequence[Span]:
        entity, index = self._entity(occurrence)
        symbols = (self.symbols.find(span, entity.name.stem) for span in index.declarations.get(entity, ())[1:])
        return [*filter(None, [entity.span]), *(symbol.span for symbol in symbols if symbol)]

    def _entity(self, occurrence: Occurrence) -> tuple[Entity, SemanticIndex]:
        """In the occurrence's own section."""
        own, known = self._indices(occurrence.span.start), self._entities[occurrence.name]
        return next((pair for pair in known if any(pair[1] is index for index in own)), known[0])

    def _indices(self, offset: int) -> list[SemanticIndex]:
        end = min((part.end for part in self._parts if offset < part.end), default=0)
        return [part.index for part in self._parts if part.end == end]

    def describe(self, offset: int) -> Description | None:
        terms = ((index.term_at(self.source, offset), index) for index in self._indices(offset))
        term, index = next((pair for pair in terms if pair[0]), (None, None))
        shape = [f"{term.span.text} is {_shape(term, index)}"] if term and index else []
        if occurrence := self.occurrence_at(offset):
            entity, own = self._entity(occurrence)
            is_part = isinstance(term, t.Call) or (isinstance(term, t.Use) and term.entity is entity and term.items)
            sources = own.declarations.get(entity) or filter(None, [prelude_names().get(entity)])
            facts = [f"{entity.key}: {_facts(entity, own)}", *(shape if is_part else [])]
            return Description(occurrence.span, facts, list(sources))
        if term:
            return Description(term.span, shape)
        nodes = ((index.statement_at(self.source, offset), index) for index in self._indices(offset))
        readings = (Description(node.span, reading_of(node, index)) for node, index in nodes if node)
        return next((x for x in readings if x.facts and not self.diagnostics), None)

    def offers(self, offset: int) -> Iterator[Offer]:
        visible = {self.spec.name, *self.spec.imports.get(self.spec.name, {}).values()}
        for index in self._indices(offset):
            node = index.statement_at(self.source, offset - 1)
            local = (x.entity for x in index.references if node and holds(node.span, x.span))
            for entity in dict.fromkeys((*index.declarations, *local)):
                symbol = entity.span and self.symbols.find(entity.span, entity.name.stem)
                if symbol and symbol.span.source.name in visible:
                    text = written(_occurrence(symbol, entity), True)
                    yield Offer(entity.key, text, _facts(entity, index), entity.is_callable)

    def rivals(self, name: Hashable) -> Iterator[Occurrence]:
        """An index or an argument may hide another name, so long as nothing changes its meaning."""
        for entity, index in self._entities.get(name, ()):
            for other in index.declarations if entity in index.declarations else ():
                symbol = other.span and self.symbols.find(other.span, other.name.stem)
                if symbol and other is not entity and other.name.sup == entity.name.sup:
                    yield _occurrence(symbol, other)

    def unread(self) -> Iterable[Span]:
        return ()

    def may_be(self, name: Hashable, place: Span) -> bool:
        def sees(entity: Entity, index: SemanticIndex) -> bool:
            if entity in index.declarations or entity.kind in (EntityKind.EXAMPLE, EntityKind.COUNT):
                return any(holds(node.span, place) for node in index.statements)
            return any(holds(x, place) and holds(x, entity.span or x) for x in map(_with_block, self.statements))

        is_seen = any(sees(*pair) for pair in self._entities.get(name, ()))
        return is_seen and not any(holds(sign, place) for sign in self._signs)

    @cached_property
    def _signs(self) -> list[Span]:
        """The letters that are notation: a transpose, the F of a norm, and D_{KL}."""
        terms = (term for part in self._parts for term in part.index.transposes if isinstance(term, t.Apply))
        found = [letter.span for term in terms for letter in term.operands[1:]]
        found += [x.span for x in self.symbols if (x.stem.text, label_in(x)) == ("D", "KL")]
        scripted = (x for x in walk(self.statements) if isinstance(x, s.Scripted))
        return found + [x.sub.span for x in scripted if x.sub and _is_frobenius(x)]

    def key_of(self, name: Hashable) -> str:
        """Its spelling outside the file, if it has one."""
        return next((x.key for x, index in self._entities.get(name, ()) if x in index.declarations), "")

    def meaning(self) -> list[object]:
        numbers = dict[Entity, int]()

        def plain(part: object) -> object:
            match part:
                case Entity():
                    is_own = part.span and part.span.source.name in self.sources
                    return (numbers.setdefault(part, len(numbers)), part.kind) if is_own else part.key
                case tuple():
                    return tuple(map(plain, part))
                case str() | int():
                    return part
            return type(part)

        found = list[object]()
        for index in (part.index for part in self._parts):
            found.append(len(index.sizes.table))  # a size named `draws` is the language's own
            for term, read in _terms(index):
                parts = tuple(getattr(read, x.name) for x in fields(read) if x.name not in _OF_SPELLING)
                parts = parts[2:] if isinstance(term, t.Event) else parts  # without its variable's spelling
                is_mapped = isinstance(term, t.Piece) and term.maps_over_elements
                rank = len(index.shapes[term].axes) if term in index.shapes else None
                found.append((type(term), plain(parts), is_mapped, rank))
        return found


def _terms(index: SemanticIndex) -> Iterator[tuple[t.Term, t.Term]]:
    """Each, and the same with a superscript T as what it turned out to be."""
    letters = {x for term in index.transposes if isinstance(term, t.Apply) for x in term.operands[1:]}
    for term in dict.fromkeys(t.walk([*(node.readings for node in index.statements), *index.shapes])):
        if isinstance(term, t.Apply) and term in index.transposes:
            yield term, replace(term, operands=term.operands[:1])
        elif isinstance(term, t.Apply) and term.operator == "T" and term in index.powers:
            yield term, replace(term, operator="^")
        elif term not in letters:
            yield term, term


def _has(statements: Sequence[s.Statement], keywords: Sequence[Keyword]) -> bool:
    return any(statement.keyword in keywords for _, statement in s.flattened(statements))


def _with_block(statement: s.Statement) -> Span:
    return reduce(or_, (inner.span for _, inner in s.flattened([statement])))


def _is_frobenius(node: s.Scripted) -> bool:
    return isinstance(node.base, s.Fenced) and node.base.opening == "‖" and label_text(node.sub or node) == "F"


def _identity(entity: Entity) -> Hashable:
    """Where it is introduced. The primed example indices share their letter's."""
    span = entity.span
    return (path_of(span.source.name), span.start, entity.name.stem.text) if span else entity.key


def _occurrence(symbol: Symbol, entity: Entity) -> Occurrence:
    assert same_letter(symbol.stem, entity.name.stem)
    primes = 0 if entity.kind == EntityKind.EXAMPLE else entity.name.stem.primes
    return Occurrence(symbol, _identity(entity), label_of(entity.name.sub), primes, label_of(entity.name.sup))


def _facts(entity: Entity, index: SemanticIndex) -> str:
    kind, sizes = _KINDS.get(entity.kind, entity.kind.value), index.sizes
    if entity.kind == EntityKind.SIZE and entity.key in sizes.table:
        value = spell(sizes.value(sizes.table[entity.key].symbol))
        return "size, without a value" if value == entity.key else f"size, {value}"
    if entity in index.tensors:
        return f"{kind}, {describe(index.tensors[entity], sizes)}"
    ranges = (axis for binder, axis in index.ranges.items() if binder.index is entity)
    return next((f"index over {sizes.show_range(axis)}" for axis in ranges), kind)


def _shape(term: t.Term, index: SemanticIndex) -> str:
    shape = index.shapes[term]
    if not shape.axes:
        return "a scalar"
    noun = "a row" if shape.is_row else {1: "a vector", 2: "a matrix"}.get(len(shape.axes), "a tensor")
    return f"{noun} of {index.sizes.show_shape(shape.axes)}"
