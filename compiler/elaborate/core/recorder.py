"""What is read and lowered goes in as it is met; the SemanticIndex comes out at the end."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from eqc.compiler.elaborate.names.imports import Names
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.semantic_index import ErrorNode, Reference, SemanticIndex, Shape, StatementNode
from eqc.compiler.ir.program import Tensor
from eqc.compiler.ir.sizes import Sizes
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Diagnostic, Source, Span
from eqc.grammar.keywords import Keyword
from eqc.grammar.recovery import introduced

from .globals import Globals
from .size_solver import SizeSolver


class Recorder:
    """It is never rolled back, so a statement that fails keeps what was learnt about it."""

    def __init__(self) -> None:
        self.shapes: dict[t.Term, Shape] = {}
        self.subscripts: dict[t.Term, Sequence[t.Term]] = {}
        self.powers: set[t.Term] = set()
        self.transposes: set[t.Term] = set()
        self.mentions: list[Reference] = []
        self._failed: set[Span] = set()
        self._readings = defaultdict[Span, dict[Entity | None, t.Reading]](dict)

    def read(self, reading: t.Reading) -> None:
        """It replaces an earlier reading of the same thing."""
        entity = reading.entity if isinstance(reading, t.Declaration | t.Definition) else None
        self._readings[reading.span][entity] = reading

    def read_definition(self, entity: Entity, pieces: Iterable[t.Piece]) -> None:
        for piece in pieces:
            self.read(t.Definition(piece.span, entity, piece))
            for local, parts in piece.locals:
                self.read_definition(local, parts)

    @contextmanager
    def lowering(self, statement: Span) -> Iterator[None]:
        """For a statement that introduces no name, whose failure would not show otherwise."""
        self._failed.add(statement)
        yield
        self._failed.remove(statement)

    def index(
        self,
        names: Names,
        known: Globals,
        sizes: SizeSolver,
        tensors: Mapping[str, Tensor],
        errors: Sequence[Diagnostic],
    ) -> SemanticIndex:
        declarations = {e: tuple(clause.statement.span for clause in own) for e, own in names.clauses.items()}
        missing = {entity for entity, spans in declarations.items() if self._is_missing(entity, spans[0], known)}
        failed = self._failed.union(*(declarations[entity] for entity in missing))
        sites = [Reference(clause.symbol.span, e) for e, own in names.clauses.items() for clause in own]
        intact = [site.span for site in sites if site.entity not in missing and site.entity in known.values]
        counts = [Reference(x.span, x) for x in names.examples if x.span and x.kind == EntityKind.COUNT]
        nodes = _Nodes(names.statements, self._readings, errors, failed, intact)
        return SemanticIndex(
            statements=tuple(nodes.of(names.statements)),
            declarations=declarations,
            examples=tuple(x for x in names.examples if x.kind == EntityKind.EXAMPLE),
            tensors={entity: tensors[entity.key] for entity in declarations if entity.key in tensors},
            sizes=Sizes(dict(sizes.table)),
            shapes={
                term: replace(shape, axes=tuple(axis.map(sizes.resolve) for axis in shape.axes))
                if shape.axes
                else shape
                for term, shape in self.shapes.items()
            },
            ranges=dict(sizes.ranges),
            subscripts=dict(self.subscripts),
            powers=frozenset(self.powers),
            transposes=frozenset(self.transposes),
            mentions=(*sites, *counts, *self.mentions),
        )

    def _is_missing(self, entity: Entity, statement: Span, known: Globals) -> bool:
        if entity.is_declared or entity.kind == EntityKind.DEFINED:
            return entity not in known.values and entity not in known.unavailable
        return entity.kind in (EntityKind.FUNCTION, EntityKind.SET) and statement not in self._readings


class _Nodes:
    """Gives each statement its readings, and the errors that point into it."""

    def __init__(
        self,
        statements: Sequence[s.Statement],
        readings: Mapping[Span, Mapping[Entity | None, t.Reading]],
        errors: Sequence[Diagnostic],
        failed: set[Span],
        intact: Iterable[Span],
    ) -> None:
        self.readings, self.failed = readings, set(failed)
        self.intact = {(span.source, span.start) for span in intact}
        """Where the names that have a value are introduced."""
        self.spans = defaultdict[Source, list[Span]](list)
        for span in sorted((inner.span for _, inner in s.flattened(statements)), key=lambda span: span.start):
            self.spans[span.source].append(span)
        self.errors = defaultdict[Span, dict[Diagnostic, None]](dict)
        for error in errors:
            for position, label in enumerate(error.labels):
                if statement := self._around(label.span):
                    self.errors[statement][error] = None
                    if position == 0:  # the others only explain it, and may mark a statement that is sound
                        self.failed.add(statement)

    def _around(self, span: Span) -> Span | None:
        spans = self.spans[span.source]
        after = bisect_right(spans, span.start, key=lambda statement: statement.start)
        return spans[after - 1] if after and span.start < spans[after - 1].end else None

    def of(self, block: Sequence[s.Statement], is_dropped: bool = False) -> Iterator[StatementNode]:
        for statement in block:
            span, is_malformed = statement.span, isinstance(statement, s.Malformed)
            readings = tuple(self.readings.get(span, {}).values())
            if is_dropped or is_malformed or span in self.failed:
                names = (name for name in introduced(statement) if (name.source, name.start) not in self.intact)
                yield ErrorNode(span, statement.keyword, readings, tuple(self.errors[span]), tuple(names))
            else:
                yield StatementNode(span, statement.keyword, readings)
            has_no_range = statement.keyword == Keyword.FOR and span in self.failed
            yield from self.of(statement.block, is_dropped or is_malformed or has_no_range)
