"""The scripts of a big operator, as the indices that it binds and the conditions on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.free_variables import bound_by, mentions
from eqc.compiler.elaborate.names.scopes import (
    BOUNDS,
    INPUTS,
    Entity,
    EntityKind,
    Name,
    Scope,
    Stem,
    Symbol,
    as_symbol,
    big_operator,
    real_binding,
    unwrap,
)
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings
from eqc.grammar.vocabulary import GREEK

from . import ast as t
from . import clauses, expressions

_EXTREMA = ("min", "max", "argmin", "argmax")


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
    chain = real_binding(node)
    assert chain
    name, right = chain.operands
    term, inner = _solver(node, name, scope)
    if chain.relations[0].text == "∈":
        return replace(term, members=t.Members(right.span, right, scope)), inner
    return replace(term, start=expressions.read(right, scope)), inner


def read_declared(node: s.Node, rest: Sequence[s.Node], scope: Scope) -> tuple[list[t.Solve], Scope] | None:
    """The same for `\\min_{w, b}` and `\\max_{\\sigma > 0}`, if those are real names and no indices in the `rest`."""
    if not isinstance(node, s.Scripted) or not node.sub or big_operator(node) not in _EXTREMA or node.sup:
        return None
    indices = {stem for stem, as_index in mentions(s.Row(node.span, tuple(rest)), scope) if as_index}
    found, inner = list[t.Solve](), scope
    for item in node.sub.items:
        is_bounded = isinstance(item, s.Chain) and "".join(sign.text for sign in item.relations) in ("<", "≤", ">", "≥")
        name = item.operands[0] if isinstance(item, s.Chain) and is_bounded else item
        if (symbol := as_symbol(name)) is None or symbol.stem in indices:
            return None
        if not (entity := _real_name(symbol, scope)) and not _is_new_real(symbol, item, inner):
            return None
        term, inner = _solver(node, name, inner)
        members = t.Members(item.span, half_line(item), scope) if isinstance(item, s.Chain) else None
        found.append(replace(term, like=t.Use(name.span, entity) if entity else None, members=members))
    return found, inner


def _real_name(symbol: Symbol, scope: Scope) -> Entity | None:
    """A plain letter that is defined may well be an index of its own definition, as in `a = \\arg\\max_a …`."""
    if (match := scope.find(symbol)) is None or match.indices or match.power or match.entity.is_integer:
        return None
    is_group = match.entity.kind == EntityKind.DEFINED and (symbol.bold or symbol.stem.text in GREEK)
    return match.entity if is_group or match.entity.kind in INPUTS else None


def _is_new_real(symbol: Symbol, item: s.Node, scope: Scope) -> bool:
    """The x of `\\min_{x > 0}`, if it names nothing else. By custom, the letters from i to n are integers."""
    is_bounded = isinstance(item, s.Chain) and isinstance(unwrap(item.operands[-1]), s.Number)
    return is_bounded and symbol.is_letter and symbol.stem.text not in list("ijklmn") and scope.find(symbol) is None


def half_line(bound: s.Chain) -> s.Node:
    below = replace(bound, operands=(s.Row(bound.span, ()), bound.operands[1]))
    return s.Scripted(bound.span, s.Glyph(bound.span, "R", font="blackboard"), s.List(bound.span, (below,)))


def _solver(node: s.Node, name: s.Node, scope: Scope) -> tuple[t.Solve, Scope]:
    assert isinstance(node, s.Scripted) and isinstance(node.base, s.Glyph | s.Mark)
    word = node.base.text
    if node.sup or as_symbol(name) is None:
        hint = f"for example: \\operatorname{{{word}}}_{{z \\leftarrow z_0}} or _{{z \\in \\mathbb{{R}}^n}}"
        raise error_at(Code.ARGUMENTS, f"{word} takes one variable, with a first value or a set", node.span, hint)
    variable, hidden, inner = new_variable(name, scope)
    body = t.Term(node.span)
    return t.Solve(
        node.span, BOUNDS.get(word, word), variable, None, None, body, hidden, None, word not in BOUNDS
    ), inner


def new_variable(name: s.Node, scope: Scope) -> tuple[Entity, Entity | None, Scope]:
    """A real variable that an operator binds, the name that it hides, and the scope that has it."""
    inner = scope.inside()
    variable, symbol = clauses.read_formal(name, inner), as_symbol(name)
    variable.varied = True
    outside = scope.find(symbol) if symbol else None
    if outside and outside.indices and scope.lies_in_claim and not outside.entity.is_scalar:
        message = f"{name.span.text} is an element of {outside.entity.key}, and cannot vary by itself"
        raise error_at(Code.UNSUPPORTED, message, name.span, "give the variable a letter of its own")
    is_same = outside and outside.entity.name == variable.name and not outside.entity.is_callable
    return variable, outside.entity if outside and is_same else None, inner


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
