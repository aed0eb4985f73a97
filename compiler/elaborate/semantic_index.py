"""What elaboration learnt about a text, for tools that show it. A position in; a name, a shape or a statement out.

It is immutable, and is made for a spec with errors too.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.ir.program import Axis, Tensor
from eqc.compiler.ir.sizes import Sizes
from eqc.grammar.diagnostics import Diagnostic, Source, Span
from eqc.grammar.keywords import Keyword

from .resolve import ast as t


@dataclass(frozen=True)
class Reference:
    """A name as it is written, with its scripts."""

    span: Span
    entity: Entity


@dataclass(frozen=True)
class Shape:
    """That for one example. In a statement with an error, a limit may be the unknown `?`."""

    axes: tuple[Axis, ...]
    is_row: bool


@dataclass(frozen=True)
class StatementNode:
    span: Span
    """Without its block, whose statements have nodes of their own."""
    keyword: Keyword
    readings: tuple[t.Reading, ...]
    """One for each name that it introduces, or one for an assignment or an objective. A claim has none."""


@dataclass(frozen=True)
class ErrorNode(StatementNode):
    """A statement that has an error, or that is not in the Program because of another's."""

    errors: tuple[Diagnostic, ...]
    """Those that point into it. There are none if it only needs a statement that has one."""
    names: tuple[Span, ...]
    """Those that it would have introduced, as they are written."""


_Located = TypeVar("_Located", Reference, StatementNode, t.Term)


@dataclass(frozen=True)
class SemanticIndex:
    statements: tuple[StatementNode, ...]
    """Those of the spec's section, of what stands above it, and of its imports."""
    declarations: Mapping[Entity, tuple[Span, ...]]
    """The statements that declare or define each top-level name. Any other's is at `Entity.span`."""
    examples: tuple[Entity, ...]
    """The example index, without primes and with them."""
    tensors: Mapping[Entity, Tensor]
    sizes: Sizes
    shapes: Mapping[t.Term, Shape]
    """Of each term that was lowered, but for those in a function, whose shapes change from call to call."""
    ranges: Mapping[t.Binder, Axis]
    subscripts: Mapping[t.Term, Sequence[t.Term]]
    """The indices of each use of a name, as its axes settled them."""
    powers: frozenset[t.Term]
    """Where a superscript T was a power."""
    transposes: frozenset[t.Term]
    """Where it was a transpose, though T is a name. One that was never lowered is in neither set."""
    mentions: tuple[Reference, ...]
    """The references that are no terms: left sides, the names after `over` and `with`, and a rule's arguments."""

    @property
    def error_nodes(self) -> list[ErrorNode]:
        return [node for node in self.statements if isinstance(node, ErrorNode)]

    @cached_property
    def references(self) -> tuple[Reference, ...]:
        terms = (*t.walk([node.readings for node in self.statements]), *self.shapes)
        raised = (x for x in terms if isinstance(x, t.Apply) and x.operator in ("T", "-T") and x not in self.powers)
        signs = {letter for term in raised for letter in term.operands[1:]}
        used = [reference for term in terms if term not in signs for reference in _references_in(term)]
        bound = (Reference(x.entity.span, x.entity) for x in used if x.entity.span)
        return tuple(dict.fromkeys((*self.mentions, *used, *bound)))

    def entity_at(self, source: Source, offset: int) -> Entity | None:
        found = _innermost(self.references, source, offset)
        return found.entity if found else None

    def references_to(self, entity: Entity) -> list[Span]:
        spans = (reference.span for reference in self.references if reference.entity is entity)
        return sorted(spans, key=lambda span: (span.source.name, span.start))

    def term_at(self, source: Source, offset: int) -> t.Term | None:
        """The innermost that has a shape."""
        return _innermost(self.shapes, source, offset)

    def statement_at(self, source: Source, offset: int) -> StatementNode | None:
        return _innermost(self.statements, source, offset)


def _innermost(parts: Iterable[_Located], source: Source, offset: int) -> _Located | None:
    around = (part for part in parts if part.span.source is source and part.span.start <= offset < part.span.end)
    return min(around, key=lambda part: part.span.end - part.span.start, default=None)


def _references_in(term: t.Term) -> Iterator[Reference]:
    match term:
        case t.Use(span=span, entity=entity) | t.Binder(span=span, index=entity):
            yield Reference(span, entity)
        case t.Call(span=span, function=function, brackets=brackets, arguments=arguments):
            starts = (part.span.start for part in (brackets, *arguments) if part and part.span.source is span.source)
            end = min((start for start in starts if start > span.start), default=span.end)
            yield Reference(replace(span, end=min(end, span.end)), function)
        case t.Piece(formals=formals):
            yield from (Reference(formal.span, formal) for formal in formals if formal.span)
        case t.Definition(entity=Entity(span=Span() as span) as entity):
            yield Reference(span, entity)
