"""The syntax of a claim in; its links, its conditions, and the indices that nothing binds out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.free_variables import mentions
from eqc.compiler.elaborate.names.scopes import INPUTS, Entity, EntityKind, Name, Scope, as_symbol, script_items, unwrap
from eqc.compiler.elaborate.names.unknown_name import UnknownName
from eqc.compiler.elaborate.resolve import ambiguous_notation, limits
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.expressions import read, split_congruence
from eqc.compiler.elaborate.resolve.operands import number
from eqc.compiler.ir.theory import Relation
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import approximations, laws, orders, proportions
from .stated import Stated

_RELATIONS = frozenset("=≠<≤>≥≻⪰∝≐")
Names = tuple[t.Term, ...] | None
"""Those that a constant does not depend on. None if there is no constant, and empty if they are left unsaid."""
_REVERSED = {"≺": Relation.DEFINITE, "⪯": Relation.SEMIDEFINITE}


def split_approach(statement: s.Statement, scope: Scope) -> tuple[list[s.Node], t.Limit | None]:
    """A claim's items, and the `h \\to 0` that stands among them or after them."""
    found = [item for item in (*statement.items[1:], *statement.quantifiers) if limits.is_approach(item)]
    if found[1:]:
        raise error_at(Code.UNSUPPORTED, "only one name can tend somewhere", found[1].span)
    items = [item for item in statement.items if item not in found]
    return items, limits.read_approach(found[0], scope)[0] if found else None


def split_quantifiers(items: Sequence[s.Node], scope: Scope) -> tuple[tuple[s.Node, ...], list[s.Node]]:
    """What follows a claim gives new letters their ranges, or is a condition: `j \\in [n], j \\ne k, x > 0`."""
    ranges, tests, waiting = list[s.Node](), list[s.Node](), list[s.Node]()
    listing = False
    for item in items:
        if not isinstance(item, s.Chain | s.Logic):
            (ranges if listing else waiting).append(item)
            listing &= unwrap(ranges[-2]) != s.Mark(item.span, "dots") if listing else False
            continue
        signs = [relation.text for relation in item.relations] if isinstance(item, s.Chain) else []
        listing = signs == ["="] and any(unwrap(other) == s.Mark(item.span, "dots") for other in items)
        letter = as_symbol(item.operands[1 if signs == ["≤", "≤"] else 0])
        known = scope.find(letter) if letter else None
        is_value = known and known.entity.kind in (*INPUTS, EntityKind.RANDOM) and known.entity.is_scalar
        between = signs == ["≤", "≤"] and letter and letter.is_letter and not known
        if listing or between or (signs == ["∈"] and not is_value):
            ranges += [*waiting, item]
        else:
            tests += distributed([*waiting, item])
        waiting = []
    return (*ranges, *waiting), tests


def distributed(items: Sequence[s.Node]) -> Iterator[s.Node]:
    """`a, b > 0` as `a > 0, b > 0`."""
    waiting = list[s.Node]()
    for item in items:
        if isinstance(item, s.Chain):
            yield from (replace(item, operands=(first, *item.operands[1:])) for first in waiting)
        elif not isinstance(item, s.Logic) or waiting:
            waiting.append(item)
            continue
        yield item
        waiting = []
    if waiting:
        raise error_at(Code.CLAIM, "a relation is expected here", waiting[0].span, "for example: a = b, or a \\le b")


def read_links(
    groups: Sequence[Sequence[s.Node]], tests: Sequence[s.Node], scope: Scope
) -> tuple[list[t.Binder], list[list[Stated]], list[t.Term]]:
    """An unknown letter that stands as an index is quantified too. Only reading shows which no sum binds."""
    items = [item for group in groups for item in group]
    indices = {stem for node in (*items, *tests) for stem, as_index in mentions(node, scope) if as_index}
    inferred = list[t.Binder]()
    while True:
        try:
            links = [[link for item in distributed(group) for link in _links(item, scope)] for group in groups]
            return inferred, links, [read(test, scope) for test in tests]
        except UnknownName as error:
            letter = error.symbol
            if letter.stem not in indices or letter.sub or letter.bold:
                raise
            indices.remove(letter.stem)
            inferred.append(t.Binder(letter.span, scope.add(Entity(Name(letter.stem), EntityKind.INDEX, letter.span))))


def _links(item: s.Node, scope: Scope) -> Iterator[Stated]:
    if isinstance(item, s.Logic) and item.word == "and":
        yield from (link for part in distributed(item.operands) for link in _links(part, scope))
    elif isinstance(item, s.Logic) or (isinstance(item, s.Chain) and _is_condition(item)):
        yield from links_of_condition(read(item, scope))
    elif law := laws.conditional(item, scope):
        yield law
    else:
        assert isinstance(item, s.Chain)
        sides = [_side(operand, scope) for operand in item.operands]
        drawn = proportions.outcomes([term for term, _ in sides])
        for k, relation in enumerate(item.relations):
            (left, before), (right, after) = sides[k : k + 2]
            text = (item.operands[k].span | item.operands[k + 1].span).text
            ambiguous_notation.check_congruence(relation, item.operands[k + 1])
            if k:
                orders.refuse_dropped(left, right)
            link = _link(left, relation, right, _constant_in(before, after, relation), scope)
            is_whole = len(sides) == 2 and item.span == item.operands[0].span | item.operands[1].span
            varied = link.varied or (drawn if link.relation.is_up_to_a_constant else ())
            link = replace(link, varied=varied, text=text, whole=item.span if is_whole else None)
            yield from (part for whole in laws.links(link, relation.text) for part in orders.links(whole))


def _is_condition(chain: s.Chain) -> bool:
    pairs = zip(chain.relations, chain.operands[1:], strict=True)
    return any(relation.text in "∈∉" or split_congruence(relation, right) for relation, right in pairs)


def links_of_condition(term: t.Term) -> Iterator[Stated]:
    match term:
        case t.Apply(operator="and", operands=parts):
            yield from (link for part in parts for link in links_of_condition(part))
        case t.Apply(operator=sign, operands=(left, right)) if sign in _RELATIONS:
            yield Stated(left, Relation(sign), right, text=term.span.text, whole=term.span)
        case _:
            yield Stated(t.Apply(term.span, "𝟏", (term,)), Relation.EQUAL, number(term.span, "1"), text=term.span.text)


def _side(node: s.Node, scope: Scope) -> tuple[t.Term, Names]:
    """A side, and the names below the `+ \\text{const}_x` that may end it."""
    items = node.items if isinstance(node, s.Row) else ()
    last = as_symbol(items[-1]) if items else None
    if not (last and last.stem.text in ("const", "constant") and not scope.find(last)):
        return read(node, scope), None
    if items[1:] and not (isinstance(items[-2], s.Operator) and items[-2].text in "+-"):
        raise error_at(Code.CLAIM, "a constant can only be added", last.span, "write \\propto_x for a constant factor")
    rest = read(s.Row(items[0].span | items[-3].span, items[:-2]), scope) if items[2:] else number(node.span, "0")
    return rest, tuple(read(item, scope) for item in last.sub)


def _constant_in(before: Names, after: Names, relation: s.Operator) -> Names:
    if before and after and set(t.entities(before)) != set(t.entities(after)):
        raise error_at(Code.CLAIM, "the constants on the two sides must be constant in the same names", relation.span)
    return after if before is None else after or before


def _link(left: t.Term, relation: s.Operator, right: t.Term, constant_in: Names, scope: Scope) -> Stated:
    sign = relation.text
    if constant_in is not None:
        if sign != "=":
            raise error_at(Code.CLAIM, "only = can hold up to a constant", relation.span)
        return Stated(left, Relation.OFFSET, right, constant_in)
    if sign in _REVERSED:
        return Stated(right, _REVERSED[sign], left)
    if sign == "≈":
        return approximations.link(left, right, scope)
    if sign == "∼":
        return Stated(left, Relation.SAME_LAW, right)
    if sign not in _RELATIONS:
        raise error_at(Code.CLAIM, f"{relation.span.text} is not a relation that can be judged", relation.span)
    return Stated(left, Relation(sign), right, tuple(read(item, scope) for item in script_items(relation.below)))
