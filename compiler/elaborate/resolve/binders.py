"""The scripts of a big operator, as the indices that it binds and the conditions on them."""

from __future__ import annotations

from eqc.compiler.elaborate.names.free_variables import bound_by
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Scope, Stem, as_symbol, real_binding
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings

from . import ast as t
from . import clauses, expressions


def _new_index(node: s.Node, scope: Scope) -> Entity:
    symbol = as_symbol(node)
    assert symbol is not None
    return scope.example(node) or Entity(Name(symbol.stem), EntityKind.INDEX, node.span)


def read_binders(
    below: s.List, above: s.List | None, scope: Scope
) -> tuple[tuple[t.Binder, ...], tuple[t.Term, ...], Scope]:
    """The scripts of a big operator: its indices, its conditions, and the scope of its body."""
    binders, conditions, waiting = dict[Entity, t.Term | None](), list[s.Node](), list[Entity]()
    inner, settled = scope.inside(), False

    def bind(node: s.Node) -> Entity:
        index = _new_index(node, scope)
        index = next((known for known in binders if known.name == index.name), index)
        if index not in binders:
            binders[inner.add(index)] = None
        return index

    for item in below.items:
        head = item.left if isinstance(item, s.Colon) else item
        named = [] if settled or head is None else bound_by(s.List(item.span, (head,)))
        repeated = any(known.name.stem == _stem(x) for known in binders for x in named)
        if not isinstance(head, s.Chain | s.Logic) and not named:
            raise error_at(Code.INVALID_INDEX, "an index is expected here", item.span)
        if not isinstance(head, s.Chain | s.Logic):
            waiting += map(bind, named)
        elif isinstance(head, s.Chain) and named and not repeated and _gives_range(head, above):
            start = head.operands[1]
            ranged = (
                t.Limits(item.span, expressions.read(start, inner), expressions.read(above, scope))
                if above
                else expressions.read_set(start, inner)
            )
            binders.update(dict.fromkeys([*waiting, *map(bind, named)], ranged))
            waiting = []
        elif head:
            waiting += [] if repeated else map(bind, named)
            others = [x for x in (head.operands[1:] if isinstance(head, s.Chain) else ()) if _is_unbound(x, inner)]
            if others and (outer := next((x for x in named if not repeated and _stem(x) in scope.bound()), None)):
                raise two_readings(
                    f"{outer.span.text} is bound outside, so this could run over both letters or only the other",
                    item.span,
                    f"{others[0].span.text} : {item.span.text} for the one",
                    "two new letters for both",
                )
            waiting += map(bind, others)  # the n of `m < n`
            conditions.append(head)
        if isinstance(item, s.Colon) and item.right:
            conditions.append(item.right)
            settled = True
    if above and (waiting or None in binders.values()):
        raise error_at(
            Code.INVALID_INDEX, "an upper limit needs a lower one", above.span, "for example: \\sum_{j=1}^{N}"
        )
    if not binders:
        raise error_at(Code.INVALID_INDEX, "an index is expected here", below.span)
    found = tuple(t.Binder(index.span if index.kind == EntityKind.INDEX and index.span else below.span, index, ranged)
                  for index, ranged in binders.items())  # fmt: skip
    return found, tuple(expressions.read(condition, inner) for condition in conditions), inner


def read_solver(node: s.Node, scope: Scope) -> tuple[t.Solve, Scope]:
    """The script of `fix` or of an extremum over real numbers, and the scope of the body, which is still to be read."""
    chain, inner = real_binding(node), scope.inside()
    assert chain and isinstance(node, s.Scripted) and isinstance(node.base, s.Glyph | s.Mark)
    (name, right), operator = chain.operands, node.base.text
    members = as_symbol(right) if chain.relations[0].text == "∈" else None
    if node.sup or (members and members.sub) or (symbol := as_symbol(name)) is None:
        hint = f"for example: \\operatorname{{{operator}}}_{{z \\leftarrow z_0}} or _{{z \\in \\mathbb{{R}}^n}}"
        raise error_at(
            Code.ARGUMENTS,
            f"{operator} takes one variable, with a first value or a set without bounds",
            node.span,
            hint,
        )
    variable, outside = clauses.read_formal(name, inner), scope.find(symbol)
    variable.varied = True
    sizes = tuple(
        expressions.read_items(size, scope) for size in clauses.dimensions(members.sup if members else None, scope)
    )
    start, hidden = None if members else expressions.read(right, scope), outside and outside.entity
    same = hidden if hidden and hidden.name == variable.name else None
    return t.Solve(node.span, operator, variable, start, sizes, t.Term(node.span), same), inner


def _stem(node: s.Node) -> Stem | None:
    return symbol.stem if (symbol := as_symbol(node)) else None


def _is_unbound(node: s.Node, scope: Scope) -> bool:
    """Is this a letter without a value? The plain example index always has one, since it may be left off."""
    if (letter := as_symbol(node)) is None or not letter.is_letter:
        return False
    if scope.example(node):
        return bool(letter.stem.primes) and letter.stem not in scope.bound()
    return scope.find(letter) is None


def _gives_range(chain: s.Chain, above: s.List | None) -> bool:
    return [relation.text for relation in chain.relations] == ["=" if above else "∈"]
