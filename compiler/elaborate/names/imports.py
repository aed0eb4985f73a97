"""A spec with its section and its imports, as nested scopes of names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from eqc.equations import importable_files
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Source, Span, SpecError, did_you_mean, error_at, part_of
from eqc.grammar.keywords import QUOTING, Keyword
from eqc.grammar.parse import parse

from .clause import Clause
from .quantifiers import Quantifier
from .scopes import Entity, EntityKind, Scope
from .symbol_table import collect

Importer = Callable[[str, Source], Source | None]
"""Finds the file that an `import` in the given source names."""

DEEPEST_IMPORT = 20


@dataclass
class Names:
    clauses: dict[Entity, list[Clause]] = field(default_factory=dict)
    actions: list[tuple[s.Statement, tuple[Quantifier, ...], Scope]] = field(default_factory=list)
    """The spec's own statements that introduce no name. Those of an import are not carried out."""
    loading: list[tuple[s.Statement, tuple[Quantifier, ...], Scope]] = field(default_factory=list)
    """What is said of another program's files: by the imports, and then by the file that imports them."""
    statements: list[s.Statement] = field(default_factory=list)
    """All the outermost ones, with those of the imports and those that are malformed."""
    examples: list[Entity] = field(default_factory=list)
    """What `examples` introduces: the index, without primes and with them, and the count."""


def sections(statements: Sequence[s.Statement]) -> dict[str, list[s.Statement]]:
    """The statements of each section, and under "" those above the first."""
    found: dict[str, list[s.Statement]] = {"": []}
    current = found[""]
    for statement in statements:
        if statement.keyword != Keyword.SECTION:
            current.append(statement)
        elif statement.words in found:
            raise error_at(Code.SECTION, "a section needs a name of its own", statement.span)
        else:
            current = found[statement.words] = []
    return found


def gather(source: Source, section: str, prelude: Scope, importer: Importer, sink: DiagnosticSink) -> Names:
    parts = sections(parse(source, sink, lambda word: importer(word, source)))
    if not section and len(parts) == 2:
        section = list(parts)[1]
    if section not in parts or (not section and len(parts) > 1):
        listed = ", ".join(list(parts)[1:]) or "none"
        problem = f"has no section {section}" if section else "has several sections"
        raise SpecError(
            Diagnostic(Code.SECTION, f"{source.name} {problem}; write {source.name}:NAME (its sections: {listed})")
        )
    return nest(source, [parts[part] for part in dict.fromkeys(("", section))], prelude, importer, sink)


def nest(
    source: Source, layers: Sequence[Sequence[s.Statement]], prelude: Scope, importer: Importer, sink: DiagnosticSink
) -> Names:
    """Each layer of statements makes a scope inside that of the layer before it."""
    names = Names()
    loader = _Loader(prelude, importer, sink, names)
    scope = prelude
    for statements in layers:
        scope, actions = loader.add(statements, scope, (source.name,))
        names.actions += [(statement, quantifiers, scope) for statement, quantifiers in actions]
    taken: set[str] = set()
    for entity in reversed(names.clauses):  # a hidden name stays in use where it is seen, and needs its own spelling
        while entity.key in taken:
            entity.key += "_outer"
        taken.add(entity.key)
    return names


@dataclass
class _Loader:
    prelude: Scope
    importer: Importer
    sink: DiagnosticSink
    names: Names
    loaded: dict[str, Scope] = field(default_factory=dict)

    def add(
        self, statements: Sequence[s.Statement], outer: Scope, chain: tuple[str, ...]
    ) -> tuple[Scope, list[tuple[s.Statement, tuple[Quantifier, ...]]]]:
        self.names.statements += statements
        statements, imported = s.well_formed(statements), outer.inside()
        for statement in statements:
            if statement.keyword == Keyword.IMPORT:
                with self.sink.caught():
                    self._merge(self._load(statement, chain), imported, statement.span)
        scope = Scope(imported, header=None if outer.prelude else outer)
        found = collect(statements, scope, self.sink)
        for pair in ((entity, twin) for entity in found.clauses for twin in scope.twins(entity)):
            bold = max(pair, key=lambda entity: entity.bold)
            bold.key = bold.name.ascii + "_bold"
        self.names.clauses.update(found.clauses)
        own = (entity for group in scope.entities.values() for entity in group)
        self.names.examples += [x for x in own if x.kind in (EntityKind.EXAMPLE, EntityKind.COUNT)]
        self.names.loading += [(*action, scope) for action in found.actions if action[0].keyword in QUOTING]
        return scope, found.actions

    def _load(self, statement: s.Statement, chain: tuple[str, ...]) -> Scope:
        source = self.importer(statement.words, statement.span.source)
        if source is None:
            word = part_of(
                replace(statement.span, start=statement.span.start + len(statement.keyword)), statement.words
            )
            hint = did_you_mean(statement.words, importable_files(), at=word)
            hint = hint or f"the library has {', '.join(importable_files())}"
            raise error_at(
                Code.IMPORT, f"there is no file {statement.words}.eq here or in the library", statement.span, hint
            )
        if len(chain) > DEEPEST_IMPORT:
            raise error_at(Code.LIMIT, f"imports nest more than {DEEPEST_IMPORT} deep here", statement.span)
        if source.name in chain:
            raise error_at(
                Code.IMPORT, f"this import never ends: {' imports '.join((*chain, source.name))}", statement.span
            )
        if source.name not in self.loaded:
            statements = sections(parse(source, self.sink, lambda word: self.importer(word, source)))[""]
            self.loaded[source.name] = self.add(statements, self.prelude, (*chain, source.name))[0]
        return self.loaded[source.name]

    def _merge(self, file: Scope, into: Scope, span: Span) -> None:
        for entity in (entity for group in file.entities.values() for entity in group):
            others = into.entities.get(entity.name.stem, [])
            same = [other for other in others if (other.name, other.bold) == (entity.name, entity.bold)]
            if same and entity not in same and entity.kind not in (EntityKind.EXAMPLE, EntityKind.COUNT):
                raise error_at(Code.DUPLICATE_NAME, f"two imports define {entity.key}", span)
            if not same:
                into.add(entity)
