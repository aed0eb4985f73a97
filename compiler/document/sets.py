"""Sums over a named set, over all the values of a variable or over no index, as a spec writes them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from eqc.compiler.elaborate.names.scopes import Stem, unwrap
from eqc.compiler.ir.program import reachable
from eqc.grammar import syntax as s

from . import calculus
from .page import Formula
from .ranges import free_letters
from .slices import index_letters
from .symbols import NOWHERE, Key, Kind, Mention, listed, mention_in, mentions, rewritten, row, shown, walk, word_of

_SPARE_INDICES = "ijkmn"
_DATA = "DB"
"""A data set or a batch holds some values of a variable. Any other set holds all of them."""


@dataclass(frozen=True)
class _Range:
    names: tuple[Key, ...]
    members: Key | None
    """The set, if one is named."""

    @property
    def size(self) -> Mention:
        key = self.members or self.names[0]
        return Mention(NOWHERE, Key(replace(key.stem, font=""), label=key.label + "count", kind=Kind.SIZE))


def spell_out_sets(formulas: Sequence[Formula]) -> None:
    """A formula is left alone if its sums have several ranges, whose sets might overlap; or if it has a name whose
    definition hides what is summed over."""
    nodes = [node for formula in formulas for node in formula.nodes]
    subscripts = {x.key for name in mentions(nodes) for x in mentions(name.indices)}
    densities = (name for name in mentions(nodes) if name.key.kind == Kind.DENSITY)
    variables = {x.key for name in densities for x in mentions(name.arguments)}
    made_of = _parts_of_names(formulas)
    for formula in formulas:
        for member in formula.members:
            member.node = member.node and rewritten(member.node, _with_index)
        own = formula.nodes
        ranges = {found for node in walk(own) if (found := _range_of(node))}
        over_data = {x for x in ranges if x.members and x.members.stem.text in _DATA}
        whole = {x for x in ranges - over_data if variables.issuperset(x.names) or not x.members}
        whole -= {x for x in whole if not x.members and (variables | subscripts).isdisjoint(x.names)}
        if len({x.names for x in whole if x.members}) == len([x for x in whole if x.members]):
            _drop_sets(formula, whole)
        if len(counted := ranges - whole) == 1 and not _is_hidden(only := counted.pop(), own, made_of):
            _count(formula, only, subscripts)


def _is_hidden(own: _Range, nodes: Sequence[s.Node], made_of: Mapping[Key, set[Key]]) -> bool:
    parts = (key for name in mentions(nodes) for key in made_of.get(name.key, ()))
    return not set(own.names).isdisjoint(reachable(parts, lambda key: made_of.get(key, ())))


def _with_index(node: s.Node) -> s.Node:
    """A bare Σ is over the one index that its term leaves free, and one with only an upper limit starts at 1."""
    if isinstance(node, s.Scripted) and word_of(node) in ("sum", "prod") and node.sup:
        return replace(node, sub=_from_one(letter)) if (letter := mention_in(node.sub)) else node
    if not isinstance(node, s.Row):
        return node
    items = list(node.items)
    for position, item in reversed(list(enumerate(items[:-1]))):
        if word_of(item) in ("sum", "prod") and not isinstance(item, s.Scripted):
            rest = items[position + 1 :]
            letters = free_letters([row(*rest[: next(calculus.terms(rest), (0, 0))[1]])])
            if len(letters) == 1:
                items[position] = s.Scripted(item.span, item, listed(Mention(NOWHERE, letters[0])))
    return replace(node, items=tuple(items))


def _from_one(index: Mention) -> s.List:
    return listed(s.Chain(NOWHERE, (row(index), row(s.Number(NOWHERE, "1"))), (s.Operator(NOWHERE, "="),)))


def _parts_of_names(formulas: Sequence[Formula]) -> dict[Key, set[Key]]:
    """For each name that an equation has alone on its left, the names that are free on its right alone."""
    found = defaultdict[Key, set[Key]](set)
    for formula in (formula for formula in formulas if formula.relations and formula.relations[0].text == "="):
        name, body = mention_in(formula.members[0].node), formula.members[1].node
        if name and name.key.kind != Kind.DENSITY:
            bound = {key for node in walk(body) if (own := _range_of(node)) for key in own.names}
            found[name.key] |= {x.key for x in mentions(body)} - bound - {x.key for x in mentions(name)}
    return found


def _range_of(sign: s.Node) -> _Range | None:
    if not (isinstance(sign, s.Scripted) and word_of(sign) in ("sum", "prod") and sign.sub and not sign.sup):
        return None
    *heads, last = map(unwrap, sign.sub.items)
    members = None
    if isinstance(last, s.Chain):
        members = mention_in(last.operands[-1]) if [x.text for x in last.relations] == ["∈"] else None
        if not (members and _is_bare(members)):
            return None
        last = unwrap(last.operands[0])
    parts = [*heads, *(last.body.items if isinstance(last, s.Fenced) and last.opening == "(" else [last])]
    names = [name.key for name in map(mention_in, parts) if name and _is_bare(name)]
    if len(names) < len(parts) or (names[1:] and not members):
        return None
    return _Range(tuple(names), members.key if members else None)


def _is_bare(name: Mention) -> bool:
    return name.is_plain and not (name.indices or name.key.is_declared)


def _drop_sets(formula: Formula, ranges: set[_Range]) -> None:
    """Those that hold all the values of a distribution's variable."""
    named = {own: own.members for own in ranges if own.members}

    def unbounded(node: s.Node) -> s.Node:
        if not (isinstance(node, s.Scripted) and (own := _range_of(node)) and own in named):
            return node
        return replace(node, sub=listed(*(Mention(node.span, key) for key in own.names)))

    for member in formula.members:
        if member.node and (sets := [named[own] for own in map(_range_of, walk(member.node)) if own and own in named]):
            member.node = rewritten(member.node, unbounded)
            member.assumed += tuple(f"{shown(key)} holds every value" for key in dict.fromkeys(sets))


def _count(formula: Formula, own: _Range, subscripts: set[Key]) -> None:
    """An index counts the set's members itself. Any other name becomes a family, with a member for each."""
    nodes = formula.nodes
    is_index = not subscripts.isdisjoint(own.names)
    taken = {name.key.stem for name in mentions(nodes)}
    spare = (Key(Stem(letter)) for letter in _SPARE_INDICES if Stem(letter) not in taken)
    letter = own.names[0] if is_index else next(spare, None)
    if letter is None or (is_index and (own.names[1:] or letter not in index_letters(nodes))):
        return
    index = Mention(NOWHERE, letter)

    def signs(node: s.Node) -> s.Node:
        if isinstance(node, s.Scripted) and _range_of(node) == own:
            return replace(node, sub=_from_one(index), sup=listed(own.size))
        is_bars = isinstance(node, s.Fenced) and node.opening == "|"
        inside = mention_in(node.body) if is_bars and isinstance(node, s.Fenced) else None
        return own.size if inside and inside.key == own.members else node

    def families(node: s.Node) -> s.Node:
        if not (isinstance(node, Mention) and node.key in own.names):
            return node
        key = replace(node.key, family=node.key.family + 1, label=node.key.label + "in")
        return replace(node, key=key, indices=(row(index), *node.indices))

    for member in formula.members:
        if member.node and any(_range_of(node) == own for node in walk(member.node)):
            member.node = rewritten(member.node, signs)
            member.node = member.node if is_index else rewritten(member.node, families)
            member.assumed += () if own.members else (f"{shown(own.names[0])} has finitely many values",)
        elif member.node:
            member.node = rewritten(member.node, signs)
