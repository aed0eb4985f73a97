"""`load`, `expect` and `unused`, to where each parameter and size lies in another program's files."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sympy import Expr

from eqc.compiler.elaborate.constructs.table import top_level
from eqc.compiler.elaborate.core.context import ElaborationContext
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.lower import indexing
from eqc.compiler.elaborate.names.imports import Names
from eqc.compiler.elaborate.names.quantifiers import Quantifier
from eqc.compiler.elaborate.names.scopes import MUTABLE, Entity, EntityKind, Scope, as_symbol, script_items, unwrap
from eqc.compiler.elaborate.resolve.clauses import read_left
from eqc.compiler.elaborate.resolve.expressions import read
from eqc.compiler.elaborate.semantic_index import Reference
from eqc.compiler.expand.loads import Load, place
from eqc.compiler.ir.expr import Read, reads, symbols
from eqc.compiler.ir.loads import Entry
from eqc.compiler.ir.program import indices
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, SpecError, counted, error_at, two_readings
from eqc.grammar.keywords import Keyword
from eqc.grammar.quotes import spellings

_EXAMPLES = {
    Keyword.LOAD: 'load \\mathbf{W}_l = "layers.{l-1}.weight"',
    Keyword.EXPECT: 'expect "hidden_act" = "gelu"',
    Keyword.UNUSED: 'unused "pooler.*"',
}


@dataclass(frozen=True)
class Loading:
    loads: tuple[Load, ...] = ()
    entries: tuple[Entry, ...] = ()
    unused: tuple[str, ...] = ()


def lower_loading(names: Names, context: ElaborationContext, sink: DiagnosticSink) -> Loading:
    """What a file says of a name replaces what its imports say of it."""
    said, unused = dict[Entity | str, tuple[Scope, list[Load | Entry]]](), list[str]()
    for statement, quantifiers, scope in names.loading:
        env = top_level(context, statement.keyword, statement.span)
        with sink.caught(), suppress(ShapePending), context.recorder.lowering(statement.span), context.statement():
            for item in statement.items:
                if statement.keyword == Keyword.UNUSED:
                    unused += _fixed_name(item, statement)
                    continue
                subject, found = _equation(item, statement, quantifiers, scope, env)
                if subject not in said or said[subject][0] is not scope:
                    said[subject] = scope, []
                elif isinstance(found, Entry):
                    raise error_at(Code.DUPLICATE_NAME, "an earlier line says this already", item.span)
                said[subject][1].append(found)
    kept = [found for _, own in said.values() for found in own]
    loads, entries = tuple(x for x in kept if isinstance(x, Load)), tuple(x for x in kept if isinstance(x, Entry))
    return Loading(loads, entries, tuple(unused))


def _misread(node: s.Node, statement: s.Statement) -> SpecError:
    hint = f"for example: {_EXAMPLES[statement.keyword]}"
    return error_at(Code.SYNTAX, f"this cannot stand here in `{statement.keyword}`", node.span, hint)


def _fixed_name(node: s.Node, statement: s.Statement) -> list[str]:
    if not isinstance(quoted := unwrap(node), s.Quoted) or quoted.indices:
        raise _misread(node, statement)
    return spellings(quoted.texts[0])


def _equation(
    item: s.Node, statement: s.Statement, quantifiers: Sequence[Quantifier], scope: Scope, env: Env
) -> tuple[Entity | str, Load | Entry]:
    if not isinstance(item, s.Chain) or [relation.text for relation in item.relations] != ["="]:
        raise _misread(item, statement)
    (left, right), where = item.operands, place(statement.span)
    if statement.keyword == Keyword.EXPECT:
        keys = _fixed_name(left, statement)
        return keys[0], Entry(keys, where, allowed=_fixed_name(right, statement))
    symbol = as_symbol(left)
    match = scope.find(symbol) if symbol else None
    if match and not (match.indices or match.power) and match.entity.kind in (EntityKind.SIZE, EntityKind.CONST):
        env.recorder.mentions.append(Reference(left.span, match.entity))
        return match.entity, Entry(_fixed_name(right, statement), where, match.entity.key)
    if not match:
        read(left, scope)  # an unknown name has a better message of its own
    if not match or match.power or match.entity.kind not in MUTABLE:
        raise error_at(Code.WRONG_KIND, "only a `param`, a `state`, a `size` or a `const` can be loaded", left.span)
    items = [x for x in match.indices if not isinstance(unwrap(x), s.Colon)]
    binders, inner = read_left(items, quantifiers, scope, [right])
    loops, guard, env = indexing.bind_indices(binders, env)
    target = env.lower(read(left, inner))
    if not isinstance(target.body, Read):
        raise error_at(Code.WRONG_KIND, "the left side of a `load` is a real name, or part of one", left.span)
    axes = [_Axis(axis.index - axis.lo + 1, axis.size) for axis in target.axes]
    quoted, axes = _viewed(right, axes, statement, inner, env)
    numbers = tuple(indexing.integer(read(index, inner), env) for index in quoted.indices)
    at, is_sliced = tuple(axis.at for axis in axes), tuple(axis.is_sliced for axis in axes)
    load = Load(target.body, (*loops, *target.axes), guard, quoted.texts, numbers, at, is_sliced, statement.span)
    known = {*indices(load.loops), *(size.symbol for size in env.sizes.table.values())}
    if any(reads(x) or not symbols(x) <= known for x in (*target.body.args, guard, *numbers, *at)):
        message = "the indices of a `load` are made of numbers, sizes and the letters on its left"
        raise error_at(Code.INVALID_INDEX, message, item.span)
    return match.entity, load.map(env.sizes.settled)


@dataclass(frozen=True)
class _Axis:
    """One of the right side's, and the subscript along it that holds the left side's element."""

    at: Expr
    size: Expr | None = None
    is_sliced: bool = False
    """A fixed stretch of it is taken, so the file may have more."""


def _viewed(
    node: s.Node, axes: list[_Axis], statement: s.Statement, scope: Scope, env: Env
) -> tuple[s.Quoted, list[_Axis]]:
    """From the axes of `node`, inwards to those of the tensor that it is a part or the transpose of."""
    match unwrap(node):
        case s.Quoted() as quoted:
            return quoted, axes
        case s.Fenced(opening="(" | "[", body=s.List(items=(inside,))):
            return _viewed(inside, axes, statement, scope, env)
        case s.Scripted(base=base, sub=s.List() as sub, sup=None, primes=0):
            return _viewed(base, _subscripted(script_items(sub), axes, scope, env), statement, scope, env)
        case s.Scripted(base=base, sub=sub, sup=s.List() as sup, primes=0) if _is_transpose(sup):
            if sub:
                raise two_readings(
                    "the subscripts could apply before the transpose, or after it",
                    node.span,
                    '["…"_{…}]^\\top for before',
                    '["…"^\\top]_{…} for after',
                )
            if len(axes) != 2:
                message = f"a transpose is a matrix, and the left side has {len(axes)} axes"
                hint = 'name the axes, as in W_{abcd} = "…"_{cdba}'
                raise error_at(Code.SHAPE_MISMATCH, message, node.span, hint)
            return _viewed(base, axes[::-1], statement, scope, env)
    raise _misread(node, statement)


def _is_transpose(script: s.List) -> bool:
    return unwrap(script) == s.Mark(script.span, "top") or getattr(unwrap(script), "text", "") == "T"


def _subscripted(items: Sequence[s.Node], axes: list[_Axis], scope: Scope, env: Env) -> list[_Axis]:
    """A slice keeps an axis, and an integer takes one away."""
    found, rest = list[_Axis](), list(axes)
    for item in items:
        if not isinstance(part := unwrap(item), s.Colon):
            found.append(_Axis(indexing.integer(read(item, scope), env)))
            continue
        if not rest:
            message = f"the left side has {counted(len(axes), 'subscript')} to fill, and this slice is one more"
            raise error_at(Code.SHAPE_MISMATCH, message, item.span)
        axis = rest.pop(0)
        if part.left and part.right:
            lo, hi = (indexing.integer(read(end, scope), env) for end in (part.left, part.right))
            if axis.size is not None and not env.equal(hi - lo + 1, axis.size, item.span):
                lengths = [env.sizes.show(length) for length in (hi - lo + 1, axis.size)]
                message = f"this slice has the length {lengths[0]}, and the left side has {lengths[1]} there"
                raise error_at(Code.SHAPE_MISMATCH, message, item.span, "a:b runs from a up to b, and holds both")
            axis = _Axis(axis.at + lo - 1, is_sliced=symbols(lo).isdisjoint(indices(env.loops)))
        elif part.left or part.right:
            raise error_at(Code.INVALID_INDEX, "a slice has both its ends, or neither", item.span)
        found.append(axis)
    return found + rest
