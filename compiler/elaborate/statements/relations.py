"""One `claim`, `refute` or `assume` statement to a Claim: its indices, its conditions, and the links of its chain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import complex_notation, indexing, linear_algebra, restrictions
from eqc.compiler.elaborate.names.free_variables import mentions
from eqc.compiler.elaborate.names.quantifiers import Quantifier, read_quantifiers
from eqc.compiler.elaborate.names.scopes import INPUTS, Entity, EntityKind, Name, Scope, as_symbol, script_items, unwrap
from eqc.compiler.elaborate.names.unknown_name import UnknownName
from eqc.compiler.elaborate.resolve import ambiguous_notation
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.clauses import read_left
from eqc.compiler.elaborate.resolve.expressions import read, split_congruence
from eqc.compiler.elaborate.resolve.operands import number
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRAINING, ZERO, Read, symbols
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.theory import Claim, Link, Relation, Side
from eqc.compiler.ir.traversal import substitute
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at
from eqc.grammar.keywords import Keyword

_RELATIONS = frozenset("=≠<≤>≥≻⪰∝")
_REVERSED = {"≺": Relation.DEFINITE, "⪯": Relation.SEMIDEFINITE}


@dataclass(frozen=True)
class _Link:
    left: t.Term
    relation: Relation
    right: t.Term
    varied: tuple[t.Term, ...] = ()
    text: str = ""
    whole: Span | None = None
    """Its span, unless it is part of a longer chain."""


def lower_claim(statement: s.Statement, outer: tuple[Quantifier, ...], scope: Scope, env: Env) -> Claim:
    """`outer` are the quantifiers of the `for` blocks around it."""
    ranges, tests = _split_quantifiers(statement.quantifiers, scope)
    quantifiers = (*outer, *read_quantifiers(ranges))
    binders, scope = read_left([quantifier.node for quantifier in quantifiers], quantifiers, scope, ())
    inferred, links, conditions = _read(statement.items, tests, scope)
    loops, guard, inner = indexing.bind_indices((*binders, *inferred), env)
    varying, premises = set(indices((*env.examples, *loops))), list[Claim]()
    for term in conditions:
        holds = inner.lower_condition(term)
        test = holds.body
        if holds.axes:
            for link in _links_of_condition(term):
                if link.relation == Relation.UNEQUAL:
                    _refuse_unequal_tensors(link, inner.lower(link.left), inner.lower(link.right))
            test = ops.EQ(linear_algebra.total(inner, holds.with_body(select(holds.body, 0, 1))), 0)
        if statement.keyword != Keyword.ASSUME and symbols(test).isdisjoint(varying):
            assumed = _lower_links(list(_links_of_condition(term)), (), inner, assumed=True)
            premises.append(Claim(ClaimKeyword.ASSUME, "", term.span, assumed))
        else:
            guard = ops.AND(
                guard, ops.NE(inner.store(Value(select(test, 1))).body, 0) if env.builder.has_complex else test
            )
        inner = inner.where(test)
    first = len(env.theory.restrictions)
    lowered = _lower_links(links, loops, inner, assumed=statement.keyword == Keyword.ASSUME)
    parts = (part for link in lowered for part in (link.left.body, link.right.body, *link.varied))
    used = symbols(guard).union(*map(symbols, parts))
    examples = (axis for axis in env.examples if axis.index in used)
    own = (loop.map(partial(_settled, env)) for loop in loops)
    guard = _settled(env, guard)
    reads = _statements_behind([conditions, [(link.left, link.right) for link in links]], env)
    keyword = ClaimKeyword(statement.keyword)
    claim = Claim(keyword, statement.tag, statement.span, lowered, (*examples, *own), guard, tuple(premises), reads)
    behind = _statements_behind([(link.left, link.right) for link in links], env)
    return replace(claim, restrictions=restrictions.of_claim(env.theory.restrictions[first:], behind, env))


def _statements_behind(terms: object, env: Env) -> frozenset[Span]:
    reached = env.globals.uses(terms)
    for entity in reached:  # the list grows
        reached += [needed for needed in env.globals.needs.get(entity, ()) if needed not in reached]
    return frozenset(clause.statement.span for entity in reached for clause in env.globals.clauses.get(entity, ()))


def _settled(env: Env, expr: Expr) -> Expr:
    return substitute(env.sizes.settled(expr), {TRAINING: ZERO})


def _lower_links(links: Sequence[_Link], loops: Sequence[Axis], env: Env, assumed: bool) -> tuple[Link, ...]:
    sides = dict.fromkeys(term for link in links for term in (link.left, link.right))
    values = {term: env.lower(term) for term in sides}
    for link in (*links, *reversed(links)):  # a size that one link fixes may be what the link before it lacks
        _share_sizes(values[link.left], values[link.right], env)
    for loop in loops:
        indexing.range_from_conditions(loop, env.guard, env)
    for link in links if assumed else ():  # a claim's shapes are judged, but an assumption's must agree
        linear_algebra.common_shape(env, [values[link.left], values[link.right]], "compare")
    is_complex = any(complex_notation.holds_complex(value, env) for value in values.values())
    if env.builder.has_complex:
        values = _without_complex(links, values, is_complex, env)
    return tuple(replace(_lower_link(link, values, env, assumed), is_complex=is_complex) for link in links)


def _without_complex(
    links: Sequence[_Link], values: dict[t.Term, Value], is_complex: bool, env: Env
) -> dict[t.Term, Value]:
    """Complex sides are equal where both their parts are."""
    if is_complex:
        if other := next((link for link in links if link.relation != Relation.EQUAL), None):
            raise error_at(Code.CLAIM, "complex numbers can only be claimed equal", other.left.span | other.right.span)
        values = {term: complex_notation.stacked(value, env) for term, value in values.items()}
    return {term: value if value.loose else env.store(value) for term, value in values.items()}


def _split_quantifiers(items: Sequence[s.Node], scope: Scope) -> tuple[tuple[s.Node, ...], list[s.Node]]:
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
            tests += _distributed([*waiting, item])
        waiting = []
    return (*ranges, *waiting), tests


def _distributed(items: Sequence[s.Node]) -> Iterator[s.Node]:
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


def _read(
    items: Sequence[s.Node], tests: list[s.Node], scope: Scope
) -> tuple[list[t.Binder], list[_Link], list[t.Term]]:
    """An unknown letter that stands as an index is quantified too. Only reading shows which no sum binds."""
    indices = {stem for node in (*items, *tests) for stem, as_index in mentions(node, scope) if as_index}
    inferred = list[t.Binder]()
    while True:
        try:
            links = [link for item in _distributed(items) for link in _links(item, scope)]
            return inferred, links, [read(test, scope) for test in tests]
        except UnknownName as error:
            letter = error.symbol
            if letter.stem not in indices or letter.sub or letter.bold:
                raise
            indices.remove(letter.stem)
            inferred.append(t.Binder(letter.span, scope.add(Entity(Name(letter.stem), EntityKind.INDEX, letter.span))))


def _links(item: s.Node, scope: Scope) -> Iterator[_Link]:
    if isinstance(item, s.Logic) and item.word == "and":
        yield from (link for part in _distributed(item.operands) for link in _links(part, scope))
    elif isinstance(item, s.Logic) or (isinstance(item, s.Chain) and _is_condition(item)):
        yield from _links_of_condition(read(item, scope))
    else:
        assert isinstance(item, s.Chain)
        sides = [_side(operand, scope) for operand in item.operands]
        for k, relation in enumerate(item.relations):
            (left, before), (right, after) = sides[k : k + 2]
            text = (item.operands[k].span | item.operands[k + 1].span).text
            ambiguous_notation.check_congruence(relation, item.operands[k + 1])
            link = _link(left, relation, right, _constant_in(before, after, relation), scope)
            is_whole = len(sides) == 2 and item.span == item.operands[0].span | item.operands[1].span
            yield replace(link, text=text, whole=item.span if is_whole else None)


def _is_condition(chain: s.Chain) -> bool:
    pairs = zip(chain.relations, chain.operands[1:], strict=True)
    return any(relation.text in "∈∉" or split_congruence(relation, right) for relation, right in pairs)


def _links_of_condition(term: t.Term) -> Iterator[_Link]:
    match term:
        case t.Apply(operator="and", operands=parts):
            yield from (link for part in parts for link in _links_of_condition(part))
        case t.Apply(operator=sign, operands=(left, right)) if sign in _RELATIONS:
            yield _Link(left, Relation(sign), right, text=term.span.text, whole=term.span)
        case _:
            yield _Link(t.Apply(term.span, "𝟏", (term,)), Relation.EQUAL, number(term.span, "1"), text=term.span.text)


def _side(node: s.Node, scope: Scope) -> tuple[t.Term, tuple[t.Term, ...]]:
    """A side, and the names below the `+ \\text{const}_x` that may end it."""
    items = node.items if isinstance(node, s.Row) else ()
    last = as_symbol(items[-1]) if items else None
    if not (last and last.stem.text in ("const", "constant") and not scope.find(last)):
        return read(node, scope), ()
    if not last.sub:
        raise error_at(
            Code.CLAIM, "constant in what?", last.span, "write \\text{const}_x for a term that does not depend on x"
        )
    if items[1:] and not (isinstance(items[-2], s.Operator) and items[-2].text in "+-"):
        raise error_at(Code.CLAIM, "a constant can only be added", last.span, "write \\propto_x for a constant factor")
    rest = read(s.Row(items[0].span | items[-3].span, items[:-2]), scope) if items[2:] else number(node.span, "0")
    return rest, tuple(read(item, scope) for item in last.sub)


def _constant_in(before: tuple[t.Term, ...], after: tuple[t.Term, ...], relation: s.Operator) -> tuple[t.Term, ...]:
    if before and after and set(t.entities(before)) != set(t.entities(after)):
        raise error_at(Code.CLAIM, "the constants on the two sides must be constant in the same names", relation.span)
    return after or before


def _link(left: t.Term, relation: s.Operator, right: t.Term, constant_in: tuple[t.Term, ...], scope: Scope) -> _Link:
    sign = relation.text
    if constant_in:
        if sign != "=":
            raise error_at(Code.CLAIM, "only = can hold up to a constant", relation.span)
        return _Link(left, Relation.OFFSET, right, constant_in)
    if sign in _REVERSED:
        return _Link(right, _REVERSED[sign], left)
    if sign not in _RELATIONS:
        hint = "state the error as a bound: |a - b| \\le 0.01" if sign == "≈" else ""
        raise error_at(Code.CLAIM, f"{relation.span.text} is not a relation that can be judged", relation.span, hint)
    if sign == "∝" and not relation.below:
        raise error_at(
            Code.CLAIM, "proportional in what?", relation.span, "write \\propto_x for a ratio that does not depend on x"
        )
    return _Link(left, Relation(sign), right, tuple(read(item, scope) for item in script_items(relation.below)))


def _share_sizes(a: Value, b: Value, env: Env) -> None:
    """An 𝐈 or a 𝟏𝟏ᵀ takes its size from the other side. Sizes that differ are for the refuter to show."""
    if a.rank == b.rank and not (a.loose or b.loose):
        for one, other in zip(a.axes, b.axes, strict=True):
            if env.sizes.is_open(one.size) != env.sizes.is_open(other.size):
                env.agree(one, other, env.span)


def _lower_link(link: _Link, values: dict[t.Term, Value], env: Env, assumed: bool) -> Link:
    sides, settled = [], partial(_settled, env)
    if link.relation == Relation.UNEQUAL:
        _refuse_unequal_tensors(link, values[link.left], values[link.right])
    for term, facing in ((link.left, link.right), (link.right, link.left)):
        value, other = values[term], values[facing]
        if not other.loose and (value.loose or (not value.axes and _broadcasts(term, value, link.relation, assumed))):
            value = other.fresh().with_body(value.body)
        if link.relation.is_definiteness and not other.loose:
            linear_algebra.require_square(env, replace(value, span=term.span), "this relation")
        sides.append(
            Side(settled(value.body), tuple(axis.map(settled) for axis in value.axes), value.is_row, term.span)
        )
    return Link(sides[0], link.relation, sides[1], tuple(_varied(term, env) for term in link.varied), link.text)


def _refuse_unequal_tensors(link: _Link, left: Value, right: Value) -> None:
    """A plain 0 may be the zero vector. Any other scalar can only be compared with each element."""
    if (left.axes or right.axes) and all(side.axes or side.body == ZERO for side in (left, right)):
        raise ambiguous_notation.every_element(link.left, link.right, link.whole)


def _broadcasts(term: t.Term, value: Value, relation: Relation, assumed: bool) -> bool:
    if relation.is_definiteness:
        return bool(value.body == ZERO)
    return assumed or not relation.is_equality or (not t.entities(term) and value.body.is_Number)


def _varied(term: t.Term, env: Env) -> Expr:
    value = env.lower(term)
    if isinstance(term, t.Use) and term.entity.is_index:
        return value.body
    if not (isinstance(term, t.Use) and isinstance(value.body, Read)) or term.items:
        raise error_at(Code.CLAIM, "a whole name or an index is expected here", term.span)
    return Read(value.body.name)
