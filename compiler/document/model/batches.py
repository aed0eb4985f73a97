"""A page's matrix may have a row for each example. A spec's examples are apart, so there each has a matrix of one row.

That is the same model only if the rows never meet, so anything that could bring them together is refused.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from eqc.compiler.document.symbols import (
    NOWHERE,
    Key,
    Mention,
    bracketed,
    listed,
    mention_in,
    mentions,
    walk,
    with_children,
    word_of,
)
from eqc.compiler.elaborate.names.free_variables import words_and_letters
from eqc.compiler.elaborate.names.scopes import EntityKind, Scope, as_symbol, script_items, unwrap
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at
from eqc.grammar.keywords import Keyword

from .entries import Entry, clause_of
from .names import Forms
from .notation import transposed

_ROW_BY_ROW = (
    "exp", "log", "ln", "sin", "cos", "tanh", "erf", "sign", "abs", "ReLU", "sig", "sigma", "softplus", "GELU", "max",
    "min", "sg", "rowsoftmax",
)  # fmt: skip
_NOTE = "each example is a row"


class Batches:
    def __init__(self, forms: Forms, entries: Sequence[Entry]) -> None:
        self.names, self.sizes, self.entries = forms.names, forms.sizes, entries
        self.keys = {key for key, sizes in forms.sizes.items() if len(sizes) == 2 and self._is_count(sizes[0])}
        """The matrices of which that holds."""
        clauses = ((self.names.keys.get(entity), own[0]) for entity, own in self.names.clauses.items())
        self.inputs = {key for key, clause in clauses if key in self.keys and clause.statement.keyword == Keyword.GIVEN}
        """Those that are data. Each example has a vector of that, since its arrays have no axis for the one row."""
        self.statements = [x for entry in entries for _, x in s.flattened([entry.statement])]
        self._calling = set[Key]()

    def _is_count(self, size: s.Node) -> bool:
        match = self.names.scope.find(symbol) if (symbol := as_symbol(size)) else None
        return match is not None and match.entity.kind == EntityKind.COUNT

    def apart(self) -> list[Entry]:
        """The entries, with a 1 for that row wherever an element is taken."""
        count = 0
        while count < len(self.keys):
            count = len(self.keys)
            for entry in self.entries:
                self._follow(entry.statement)
        return [self._indexed(entry) for entry in self.entries] if self.keys else list(self.entries)

    def _follow(self, statement: s.Statement) -> None:
        """What is made of such a matrix is one too. A function is followed where it is called."""
        clause = clause_of(statement)
        for inner in statement.block if not (clause and clause.formals) else ():
            self._follow(inner)
        if statement.keyword not in (Keyword.NONE, Keyword.REPORT, Keyword.MINIMIZE, Keyword.MAXIMIZE):
            return
        first = self.names.read(statement.items[0], self.names.scope)
        left, body = first.operands[:: len(first.operands) - 1] if isinstance(first, s.Chain) else (None, first)
        if not (clause and clause.formals) and self._has_rows(body, self.keys):
            self.keys.update(name.key for name in list(mentions(left))[:1])

    def _has_rows(self, node: s.Node, keys: Collection[Key]) -> bool:
        """Is it such a matrix? It is refused if it is anything else that is made of a whole one."""
        match node:
            case Mention(brackets=s.Node()):
                return self._call(node, keys)
            case Mention(key=key):
                is_whole = key in keys and not self._has_example(node.written)
                is_kept = is_whole and not node.power and len(node.indices) == key.family
                others = [*node.indices, *filter(None, [node.power])]
                if is_whole != is_kept or any(self._has_rows(part, keys) for part in others):
                    raise _mixed(node)
                return is_kept
            case s.Row(items=items):
                return self._row(items, keys)
            case s.Scripted(base=s.Fenced(opening="(" | "[") as base, sup=None) if self._has_example(node):
                self._has_rows(base, keys)
                return False
        found = [child for child in s.children(node) if self._has_rows(child, keys)]
        if found and not _keeps_rows(node):
            raise _mixed(found[0])
        return bool(found)

    def _row(self, items: Sequence[s.Node], keys: Collection[Key]) -> bool:
        found = [position for position, item in enumerate(items) if self._has_rows(item, keys)]
        for position in found:
            signs = [k for k in range(position) if isinstance(items[k], s.Operator) and word_of(items[k]) in "+-⊙"]
            if not all(map(_may_precede, items[max(signs, default=-1) + 1 : position])):
                raise _mixed(items[position])
        return bool(found)

    def _call(self, call: Mention, keys: Collection[Key]) -> bool:
        if call.key in self._calling:  # the elaborator refuses it
            return False
        statement = next((x for x in self.statements if self._defines(x, call.key)), None)
        passed = [self._has_rows(argument, keys) for argument in call.arguments]
        if statement is None:
            return any(passed)
        whole = self.names.read(statement, self.names.inside(statement))
        chains = [x for x in walk(whole) if isinstance(x, s.Chain) and x.relations[0].text == "="]
        formals = [next(mentions(x)).key for x in next(mentions(chains[0])).arguments]
        inner = {*self.keys, *(formal for formal, has_rows in zip(formals, passed, strict=False) if has_rows)}
        self._calling.add(call.key)
        for chain in chains[1:] * len(chains):
            if self._has_rows(chain.operands[1], inner):
                inner.update(name.key for name in list(mentions(chain))[:1])
        has_rows = self._has_rows(chains[0].operands[1], inner)
        self._calling.remove(call.key)
        is_element = any(self._has_example(x) for x in walk(chains[0]) if isinstance(x, s.Scripted | Mention))
        if (has_rows and isinstance(call.brackets, s.Scripted)) or (any(passed) and is_element):
            raise _mixed(call)
        return has_rows

    def _defines(self, statement: s.Statement, function: Key) -> bool:
        is_definition = clause_of(statement) is not None
        return is_definition and self.names.introduced(Entry(statement, 0)) is self.names.entities[function]

    def _has_example(self, node: s.Node | None) -> bool:
        node = node.written if isinstance(node, Mention) else node
        below = script_items(node.sub) if isinstance(node, s.Scripted) else ()
        return any(self._is_example(item) for item in below)

    def _is_example(self, item: s.Node) -> bool:
        """An upright letter is a label."""
        item = (name.written if (name := mention_in(item)) else None) or item
        return bool(self.names.scope.example(item) and not getattr(as_symbol(item), "upright", None))

    def _indexed(self, entry: Entry) -> Entry:
        name = self.names.introduced(entry) if entry.definition else None
        notes = (*entry.notes, _NOTE) if name and self.names.keys[name] in self.keys else entry.notes
        return replace(entry, statement=self._statement(entry.statement, self.names.scope), notes=notes)

    def _statement(self, statement: s.Statement, scope: Scope) -> s.Statement:
        if statement.keyword == Keyword.GIVEN:
            return replace(statement, items=tuple(map(self._declaration, statement.items)))
        scope = self.names.inside(statement) if (clause := clause_of(statement)) and clause.formals else scope
        block = tuple(self._statement(inner, scope) for inner in statement.block)
        return replace(statement, items=tuple(self._term(item, scope) for item in statement.items), block=block)

    def _declaration(self, item: s.Node) -> s.Node:
        """`X \\in R^{n \\times d}` as `X_i \\in R^d`."""
        head = unwrap(item.operands[0] if isinstance(item, s.Chain) else item)
        name = self.names.mention(head, self.names.scope)
        if name is None or name.key not in self.inputs:
            return item
        letter = next(x for x in self.names.keys if x.kind == EntityKind.EXAMPLE).name.stem.text
        whole = head if isinstance(head, s.Scripted) else s.Scripted(head.span, head)
        head = replace(whole, sub=listed(s.Glyph(NOWHERE, letter), *script_items(whole.sub)))
        if not isinstance(item, s.Chain) or not isinstance(members := unwrap(item.operands[1]), s.Scripted):
            return head
        return replace(item, operands=(head, replace(members, sup=listed(self.sizes[name.key][1]))))

    def _term(self, node: s.Node, scope: Scope) -> s.Node:
        if isinstance(node, s.Row):
            items = words_and_letters(node.items, scope)
            own = (_as_matrix(x) if self._is_input(x, scope) else self._term(x, scope) for x in items)
            return replace(node, items=tuple(own))
        is_element = self._is_element(node, scope)
        node = with_children(node, lambda child: self._term(child, scope))
        if not (is_element and isinstance(node, s.Scripted)):
            return node
        below = list(script_items(node.sub))
        below.insert(next(k for k, x in enumerate(below) if self._is_example(x)) + 1, s.Number(NOWHERE, "1"))
        return replace(node, sub=listed(*below))

    def _is_input(self, item: s.Node, scope: Scope) -> bool:
        name = self.names.mention(item, scope)
        return name is not None and name.key in self.inputs and not self._has_example(item)

    def _is_element(self, node: s.Node, scope: Scope) -> bool:
        if not (isinstance(node, s.Scripted) and self._has_example(node)):
            return False
        if name := self.names.mention(node, scope):
            return name.key in self.keys - self.inputs
        return self._has_rows(self.names.read(node.base, scope), self.keys)


def _as_matrix(vector: s.Node) -> s.Node:
    one = s.Scripted(NOWHERE, s.Glyph(NOWHERE, "1", bold=True), listed(s.Number(NOWHERE, "1")))
    return bracketed(one, transposed(vector))


def _keeps_rows(node: s.Node) -> bool:
    match node:
        case s.Fenced(opening=opening):
            return opening in ("(", "[", "{")
        case s.List(separators=separators):
            return set(separators) <= {","}
        case s.Grid(kind="matrix", rows=rows):
            return len(rows) == 1
        case s.Command(name=name):
            return name in ("frac", "sqrt")
    return False


def _may_precede(item: s.Node) -> bool:
    """In a product. Only a row of ones, or another such matrix, could have a column for each example."""
    if isinstance(item, s.Glyph) and not item.bold:
        return item.text in _ROW_BY_ROW
    is_plain = isinstance(item, s.Number | s.Operator | s.Command | s.Fenced | Mention)
    has_ones = any(isinstance(part, s.Glyph) and part.bold for part in walk(item))
    return is_plain and not has_ones


def _mixed(node: s.Node) -> SpecError:
    span = next((name.span for name in mentions(node)), node.span)
    return error_at(
        Code.EXAMPLE_INDEX,
        "this has a row for each example, and here its rows could meet",
        span,
        "take its elements, with the example's index first",
        "or, if its rows are not the examples, count those with another letter",
    )
