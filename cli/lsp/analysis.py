"""What the server knows of one version of one file, whether that is a spec or a document."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from eqc.compiler.elaborate.names.scopes import Stem, Symbol, as_symbol, letters
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Diagnostic, Source, Span
from eqc.runtime.compilation.loader import Spec

_source = lru_cache(32)(Source)
"""A text that has not changed stays the same Source, and so is not parsed again."""


@dataclass(frozen=True)
class Occurrence:
    """A name in one place."""

    symbol: Symbol
    name: Hashable
    """The same for all its occurrences, in every file."""
    label: str
    """The part of the subscript that belongs to the name."""
    primes: int
    """Those that belong to the name. Any more differentiate."""
    above: str = ""
    """The part of the superscript that does."""

    @property
    def span(self) -> Span:
        return self.symbol.span if self.label or self.primes else letter_span(self.symbol)


@dataclass(frozen=True)
class Description:
    span: Span
    facts: Sequence[str]
    sources: Sequence[Span] = ()
    """The statements that introduce it."""


@dataclass(frozen=True)
class Offer:
    """A name that could be written at some place."""

    key: str
    text: str
    detail: str
    is_function: bool


Preview = Callable[["Analysis"], None]
"""It is shown an Analysis that has only some of its diagnostics yet."""


def letter_span(symbol: Symbol) -> Span:
    """With its font and its accents, and without its scripts."""
    return symbol.base.span if symbol.base else symbol.span


def same_letter(a: Stem, b: Stem) -> bool:
    return (a.text, a.font, a.accents) == (b.text, b.font, b.accents)


def holds(outer: Span, inner: Span) -> bool:
    return outer.source is inner.source and outer.start <= inner.start and inner.end <= outer.end


class Symbols:
    """Every letter and word in some syntax trees, each with all its scripts."""

    def __init__(self, roots: Iterable[s.Node]) -> None:
        found, waiting = dict[tuple[Span, str], Symbol](), list(roots)
        while waiting:
            node = waiting.pop()
            waiting += s.children(node)
            parts = (node, *letters(node)) if isinstance(node, s.Glyph | s.Scripted) else ()
            for symbol in filter(None, map(as_symbol, parts)):
                found.setdefault((letter_span(symbol), symbol.stem.text), symbol)
        self._sorted = defaultdict[Source, list[Symbol]](list)
        for symbol in sorted(found.values(), key=_start):
            self._sorted[symbol.span.source].append(symbol)

    def __iter__(self) -> Iterator[Symbol]:
        return (symbol for own in self._sorted.values() for symbol in own)

    def within(self, span: Span) -> Sequence[Symbol]:
        own = self._sorted.get(span.source, [])
        return own[bisect_left(own, span.start, key=_start) : bisect_left(own, span.end, key=_start)]

    def find(self, span: Span, stem: Stem) -> Symbol | None:
        return next((symbol for symbol in self.within(span) if same_letter(symbol.stem, stem)), None)


def _start(symbol: Symbol) -> int:
    return letter_span(symbol).start


class Analysis(ABC):
    """Its diagnostics are found at once, and the rest when it is first asked for."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.sources = {name: _source(name, text) for name, text in spec.texts.items()}
        self.source = self.sources[spec.name]
        self.diagnostics = list[Diagnostic]()
        self.claims: Mapping[Hashable, Span] = {}
        """What can be judged, each part under all that its verdicts depend on."""

    def imported(self, word: str, source: Source) -> Source | None:
        return self.sources.get(self.spec.imports.get(source.name, {}).get(word, ""))

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols(self._trees())

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        found = {(letter_span(x.symbol), x.name): x for x in self._occurrences()}
        return sorted(found.values(), key=lambda x: (x.span.source.name, x.span.start))

    def occurrence_at(self, offset: int) -> Occurrence | None:
        """The innermost. Failing that, one that ends there, since a cursor stands after what was typed."""
        own = [x for x in self.occurrences if x.span.source is self.source]
        around = [x for x in own if x.span.start <= offset < x.span.end] or [x for x in own if x.span.end == offset]
        return min(around, key=lambda x: x.span.end - x.span.start, default=None)

    def is_displayed(self, offset: int) -> bool:
        """Does a display of a document reach here?"""
        return False

    @abstractmethod
    def _trees(self) -> Iterable[s.Node]: ...

    @abstractmethod
    def _occurrences(self) -> Iterable[Occurrence]: ...

    @abstractmethod
    def definitions(self, occurrence: Occurrence) -> Sequence[Span]:
        """Where its name is introduced."""

    @abstractmethod
    def describe(self, offset: int) -> Description | None: ...

    @abstractmethod
    def offers(self, offset: int) -> Iterable[Offer]:
        """Without the prelude's."""

    @abstractmethod
    def rivals(self, name: Hashable) -> Iterable[Occurrence]:
        """The other names whose spelling this one may not take."""

    def may_be(self, name: Hashable, place: Span) -> bool:
        """Could a letter that is no occurrence be this name, for all that is known?"""
        return True

    @abstractmethod
    def unread(self) -> Iterable[Span]:
        """The formulas that have no syntax tree, though there is no error."""

    @abstractmethod
    def meaning(self) -> Sequence[object]:
        """All that was read, with the names numbered in the order met. It is equal for texts that differ in names."""
