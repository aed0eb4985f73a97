"""Definitions and declarations as terms: their quantifiers, left sides, formal arguments and locals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from eqc.compiler.elaborate.names.clause import Clause
from eqc.compiler.elaborate.names.free_variables import mentions, words_and_letters
from eqc.compiler.elaborate.names.quantifiers import Quantifier, count_of
from eqc.compiler.elaborate.names.scopes import (
    MUTABLE,
    Entity,
    EntityKind,
    Name,
    Scope,
    as_symbol,
    label_text,
    superscript_items,
    unwrap,
)
from eqc.compiler.elaborate.names.symbol_table import collect, free_letters, kind_of
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, error_at

from . import ast as t
from .expressions import read, read_items, read_set
from .solutions import read_solution


def read_left(
    items: Sequence[s.Node], quantifiers: Sequence[Quantifier], scope: Scope, rest: Sequence[s.Node | None]
) -> tuple[tuple[t.Binder, ...], Scope]:
    """Bind the indices on a left side. A quantifier whose index the statement never shows is dropped."""
    left = {stem for item in items for stem, _ in mentions(s.Row(item.span, (item,)), scope)}
    right = {stem for part in rest for stem, _ in mentions(part, scope)}
    binders, inner = list[t.Binder](), scope.inside()
    for quantifier in quantifiers:
        letter = quantifier.letter
        if (known := inner.find(letter)) and known.entity.kind == EntityKind.EXAMPLE:
            found = inner.find(count) if (count := count_of(quantifier.set)) else None
            if found and found.entity.kind == EntityKind.COUNT:
                continue
            raise error_at(
                Code.EXAMPLE_INDEX, f"{letter.span.text} is the example index, and takes no other range", letter.span
            )
        if any(binder.index.name.stem == letter.stem for binder in binders):
            raise error_at(Code.INVALID_INDEX, f"{letter.span.text} has two quantifiers", letter.span)
        if letter.stem in left:
            members = read_set(quantifier.set, inner)
            index = inner.add(Entity(Name(letter.stem), EntityKind.INDEX, letter.span))
            binders.append(t.Binder(letter.span, index, members))
        elif letter.stem in right:
            inner.add(Entity(Name(letter.stem), EntityKind.INDEX, letter.span))
    for item in items:
        for stem in [] if scope.example(item) else free_letters(item, inner):
            binders.append(t.Binder(item.span, inner.add(Entity(Name(stem), EntityKind.INDEX, item.span))))
    return tuple(binders), inner


def read_pieces(clauses: list[Clause]) -> tuple[t.Piece, ...]:
    """The definitions of one name."""
    sink, pieces = DiagnosticSink(), []
    for clause in _with_strides(clauses):
        with sink.caught():
            pieces.append(_read_piece(clause))
    sink.raise_any()
    return tuple(pieces)


def _with_strides(clauses: list[Clause]) -> list[Clause]:
    """Beside `y_{2j-1}`, the left side `y_{2j}` has one index and not two."""
    if not any(len(clause.indices) == 1 and _is_strided(clause.indices[0]) for clause in clauses):
        return clauses
    rows = [s.Row(clause.symbol.span, clause.indices) for clause in clauses]
    return [replace(c, indices=(row,)) if _is_strided(row) else c for c, row in zip(clauses, rows, strict=True)]


def _is_strided(item: s.Node) -> bool:
    parts = item.items if isinstance(item, s.Row) else ()
    return any(isinstance(a, s.Number) and a.text not in "01" and isinstance(b, s.Glyph) for a, b in pairwise(parts))


def _read_piece(clause: Clause) -> t.Piece:
    assert clause.value is not None
    if clause.initial and clause.formals:
        return read_solution(clause, read_formal(clause.formals[0], clause.scope.inside()), read_pieces)
    binders, scope = read_left(clause.indices, clause.quantifiers, _with_extents(clause), [clause.value])
    examples = tuple(example for item in clause.indices if (example := scope.example(item)))
    at = tuple(read(item, scope) for item in clause.indices if not scope.example(item))
    scope = scope.inside(*examples).inside()
    formals, shapes = list[Entity](), list[tuple[t.Term, ...] | None]()
    for node in clause.formals or () if kind_of(clause) != EntityKind.DEFINED else ():
        annotated = isinstance(node, s.Chain) and [relation.text for relation in node.relations] == ["∈"]
        formals.append(read_formal(node.operands[0] if isinstance(node, s.Chain) and annotated else node, scope))
        shapes.append(read_open_shape(node.operands[1], scope) if isinstance(node, s.Chain) else None)
    sink, scope = DiagnosticSink(), scope.inside()
    inner = collect(clause.statement.block, scope, sink)
    sink.raise_any()
    strays = [statement for statement, _ in inner.actions]
    strays += [clauses[0].statement for entity, clauses in inner.clauses.items() if entity.kind != EntityKind.DEFINED]
    if strays:
        raise error_at(Code.DEFINITION, "only definitions of tensors may follow `where`", strays[0].span)
    local = tuple((entity, read_pieces(clauses)) for entity, clauses in inner.clauses.items())
    group = read_group(clause.value, scope) if kind_of(clause) == EntityKind.DEFINED and not clause.indices else None
    body = group or (read_set if kind_of(clause) == EntityKind.SET else read)(clause.value, scope)
    return t.Piece(clause.statement.span, binders, at, examples, body, tuple(formals), tuple(shapes), local)


def _with_extents(clause: Clause) -> Scope:
    """The scope of a function's quantifiers, whose ranges may use the sizes that its arguments' shapes name."""
    scope = clause.scope.inside()
    ranging = {stem for quantifier in clause.quantifiers for stem, _ in mentions(quantifier.set, scope)}
    ranging -= {quantifier.letter.stem for quantifier in clause.quantifiers}
    shapes = (as_symbol(node.operands[1]) for node in clause.formals or () if isinstance(node, s.Chain))
    for items in (items for shape in shapes if shape and ranging for items in dimensions(shape.sup, scope)):
        letter = None if items[1:] else as_symbol(items[0])
        if letter and letter.is_letter and letter.stem in ranging and not scope.find(letter):
            scope.add(Entity(Name(letter.stem), EntityKind.EXTENT, letter.span))
    return scope if scope.entities else clause.scope


def read_formal(node: s.Node, scope: Scope) -> Entity:
    symbol = as_symbol(node)
    if symbol is None:
        raise error_at(Code.ARGUMENTS, "a function's argument must be a name here", node.span)
    below = [item for item in symbol.sub if not scope.example(item)]
    above, is_fenced, power = superscript_items(symbol.sup) if symbol.sup else ((), False, None)
    if power:
        raise error_at(Code.ARGUMENTS, "a function's argument must be a name here", node.span)
    labels = ["".join(label_text(item) or "?" for item in items) for items in (below, above)]
    name = Name(symbol.stem, *((label,) if label else () for label in labels))
    if any(other.name == name and other.bold == symbol.bold for other in scope.entities.get(symbol.stem, ())):
        raise error_at(Code.ARGUMENTS, f"two arguments are named {node.span.text}", node.span)
    formal = Entity(name, EntityKind.FORMAL, node.span, symbol.bold, upright=bool(symbol.upright), fenced=is_fenced)
    return scope.add(formal)


def read_open_shape(node: s.Node, scope: Scope) -> tuple[t.Term, ...]:
    """The sizes in `\\mathbb{R}^{m \\times n}`. A letter that is no size yet stands for any size."""
    symbol = as_symbol(node)
    if symbol is None or (symbol.stem.text, symbol.stem.font, symbol.sub) != ("R", "blackboard", ()):
        raise error_at(
            Code.DECLARATION, "a shape is expected here", node.span, "for example: \\mathbb{R}^{m \\times n}"
        )
    sizes = dimensions(symbol.sup, scope)
    for letter in (as_symbol(items[0]) for items in sizes if len(items) == 1):
        known = scope.find(letter) if letter else None
        if letter and letter.is_letter and not (known and known.entity.kind in (EntityKind.SIZE, EntityKind.EXTENT)):
            scope.add(Entity(Name(letter.stem), EntityKind.EXTENT, letter.span))
    return tuple(read_items(items, scope) for items in sizes)


def dimensions(script: s.List | None, scope: Scope) -> list[list[s.Node]]:
    """The parts of `m \\times n`. There `\\times` separates, and `\\cdot` multiplies."""
    if script is None:
        return []
    row = script.items[0]
    if script.items[1:] or not isinstance(row, s.Row):
        raise error_at(Code.DECLARATION, "sizes are separated by \\times", script.span)
    parts: list[list[s.Node]] = [[]]
    for item in words_and_letters(row.items, scope):
        if item == s.Operator(item.span, "×"):
            parts.append([])
        else:
            parts[-1].append(item)
    if not all(parts):
        raise error_at(Code.INVALID_SIZE, "a size is missing here", script.span)
    return parts


def read_group(node: s.Node, scope: Scope) -> t.Term | None:
    """The right side of a definition, if it lists names in braces. One name alone must be a `param`."""
    fence = unwrap(node)
    if not (isinstance(fence, s.Fenced) and fence.opening == "\\{" and set(fence.body.separators) <= {","}):
        return None
    members = [(item, whole_name(item, scope)) for item in fence.body.items]
    if not members[1:] and not (members[0][1] and members[0][1].kind == EntityKind.PARAM):
        return None
    for item, entity in members:
        if entity is None or entity.kind not in (*MUTABLE, EntityKind.DEFINED):
            raise error_at(Code.DECLARATION, "a group lists whole parameters, states or other groups", item.span)
    return t.Apply(node.span, "group", tuple(t.Use(item.span, entity) for item, entity in members if entity))


def whole_name(node: s.Node, scope: Scope) -> Entity | None:
    """The name that `node` is all of. A family may show the indices of its declaration."""
    match = scope.find(symbol) if (symbol := as_symbol(node)) else None
    as_declared = match and match.entity.span and match.entity.span.text == node.span.text
    return match.entity if match and (as_declared or not (match.indices or match.power or match.examples)) else None
