"""The statements that a page offers in; the name that each symbol in them means, and its rank, out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqc.compiler.document import evidence, spellings
from eqc.compiler.document.lexicon import key_of
from eqc.compiler.document.ranks import Form, Ranks
from eqc.compiler.document.symbols import NOWHERE, Key, Kind, Mention, fence_of, mentions, row, with_children
from eqc.compiler.elaborate.claims import names_of
from eqc.compiler.elaborate.names.free_variables import words_and_letters
from eqc.compiler.elaborate.names.imports import Importer
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Scope, as_symbol
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Source
from eqc.grammar.keywords import Keyword

from .entries import Entry, clause_of


class Names:
    def __init__(self, source: Source, importer: Importer, entries: Sequence[Entry]) -> None:
        """Of two entries that introduce one name, the first does."""
        found = names_of(source, [*(x.statement for x in entries), s.Statement(NOWHERE, Keyword.CLAIM)], importer)
        self.scope: Scope = found.actions[-1][2]
        self.clauses = found.clauses
        self.keys = {entity: self._key(entity) for group in self.scope.entities.values() for entity in group}
        self.entities = {key: entity for entity, key in self.keys.items()}

    def _key(self, entity: Entity) -> Key:
        clause = next(iter(self.clauses.get(entity, ())), None)
        indices = [x for x in clause.indices if not self.scope.example(x) and x not in clause.outer] if clause else []
        return replace(key_of(entity), family=len(indices), is_declared=False)

    def introduced(self, entry: Entry) -> Entity | None:
        """The name that a definition or a shape is that of, and not just of a part of or a namesake of."""
        symbol = clause.symbol if (clause := entry.definition) else as_symbol(entry.head)
        for match in self.scope.matches(symbol) if symbol else ():
            if symbol and (key := self.keys.get(match.entity)) and not match.power:
                spare = key.family - len(match.indices)
                if spare >= 0 if symbol.bold == key.bold else spare > 0 if symbol.bold else spare < 0 and clause:
                    return match.entity
        return None

    def inside(self, statement: s.Statement) -> Scope:
        """With its arguments, if it defines a function."""
        formals = (clause.formals or ()) if (clause := clause_of(statement)) else ()
        symbols = filter(None, (as_symbol(x.operands[0] if isinstance(x, s.Chain) else x) for x in formals))
        return self.scope.inside(*(Entity(Name(x.stem), EntityKind.FORMAL, bold=x.bold) for x in symbols))

    def read(self, node: s.Node, scope: Scope) -> s.Node:
        """With a Mention for each name that is not the prelude's or an import's."""
        if not isinstance(node, s.Row | s.Glyph) and not (isinstance(node, s.Scripted) and as_symbol(node)):
            return self._parts(node, scope)
        found = list[s.Node]()
        for item in words_and_letters(node.items if isinstance(node, s.Row) else [node], scope):
            last = found[-1] if found else None
            if isinstance(last, Mention) and last.key.kind == Kind.FUNCTION and not last.brackets and fence_of(item):
                found[-1] = replace(last, brackets=self._parts(item, scope))
            else:
                found.append(self.mention(item, scope) or self._parts(item, scope))
        return s.Row(node.span, tuple(found))

    def _parts(self, node: s.Node, scope: Scope) -> s.Node:
        if isinstance(node, s.Scripted):
            base = node.base if isinstance(node.base, s.Glyph) else self.read(node.base, scope)
            base = base.items[0] if isinstance(base, s.Row) and len(base.items) == 1 else base
            return replace(node, base=base, sub=self._script(node.sub, scope), sup=self._script(node.sup, scope))
        return with_children(node, lambda child: self.read(child, scope))

    def _script(self, script: s.List | None, scope: Scope) -> s.List | None:
        return script and (spellings.transposing(script) or with_children(script, lambda x: self.read(x, scope)))

    def mention(self, item: s.Node, scope: Scope) -> Mention | None:
        if (symbol := as_symbol(item)) is None:
            return None
        key: Key | None = Key(symbol.stem, symbol.bold)
        indices, power = symbol.sub, symbol.sup
        if match := scope.find(symbol):
            is_formal = match.entity.kind == EntityKind.FORMAL
            key = Key(symbol.stem, match.entity.bold, kind=Kind.FORMAL) if is_formal else self.keys.get(match.entity)
            indices, power = match.indices, match.power
        below = tuple(self.read(index, scope) for index in indices)
        return Mention(item.span, key, below, self._script(power, scope), written=item) if key else None

    def uses(self, statement: s.Statement, scope: Scope | None = None) -> Iterator[Mention]:
        return mentions(self.read(statement, scope or self.inside(statement)))


class Forms:
    """Whether a term is a number, a vector or a matrix. A wrong answer shows as an error of shapes."""

    def __init__(self, names: Names, shapes: dict[Entity, s.Node], statements: Sequence[s.Statement]) -> None:
        """`shapes` are the sets that the page states. A comment's own are in `names`."""
        self.names = names
        sets = shapes | {x: own[0].set for x, own in names.clauses.items() if own[0].set and x in names.keys}
        found = {names.keys[entity]: evidence.dimensions(members) for entity, members in sets.items()}
        self.sizes = {key: sizes for key, sizes in found.items() if sizes is not None}
        stated = {key: len(sizes) for key, sizes in self.sizes.items()}
        self.ranks = Ranks(stated, [sides for statement in statements for sides in self._equations(statement)], {})

    def _equations(self, statement: s.Statement) -> Iterator[Sequence[s.Node]]:
        """Each side of a definition has the rank of the other, and each argument that of its formal."""
        whole = self.names.read(statement, self.names.inside(statement))
        for call in (name for name in mentions(whole) if name.brackets):
            clause = self.names.clauses[self.names.entities[call.key]][0]
            scope = self.names.inside(clause.statement)
            yield from (
                (self.names.read(x, scope), y) for x, y in zip(clause.formals or (), call.arguments, strict=False)
            )
        assert isinstance(whole, s.Statement)
        for _, inner in s.flattened([whole]):
            if inner.keyword == Keyword.NONE and isinstance(chain := inner.items[0], s.Chain):
                yield chain.operands

    def of(self, items: Sequence[s.Node], scope: Scope) -> Form | None:
        read = self.names.read(row(*items), scope)
        assert isinstance(read, s.Row)
        return self.ranks.form(read.items)

    def stated(self, item: s.Node, scope: Scope) -> list[s.Node]:
        """The sizes of a whole name, if they are stated."""
        name = self.names.mention(item, scope)
        return self.sizes.get(name.key, []) if name and not name.power and len(name.indices) == name.key.family else []
