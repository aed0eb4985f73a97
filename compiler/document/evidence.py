"""What a page says of its names: their sets, their distributions, and the words that stand beside them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from eqc.compiler.elaborate.names.scopes import unwrap
from eqc.grammar import syntax as s

from . import spellings
from .page import FORMULA, Formula, nearest
from .symbols import Key, Kind, Mention, items_of, mention_in, mentions, row, word_of


class Quality(StrEnum):
    """The value is the pattern of the words that say so."""

    SCALAR = r"scalars?|real numbers?"
    VECTOR = r"vectors?"
    MATRIX = r"matri(x|ces)"
    SQUARE = r"square|invertible|non-?singular"
    SYMMETRIC = r"symmetric|semi-? ?definite|psd"
    DEFINITE = r"positive[- ]definite|spd|covariance matri(x|ces)"
    ORTHOGONAL = r"orthogonal(?! (projection|complement|to))|orthonormal"
    DIAGONAL = r"diagonal matri(x|ces)|diagonal$"
    PROBABILITIES = r"one[- ]hot|probability vector"
    POSITIVE = r"(?<!semi-)positive(?![- ](semi|definite))"


_BEFORE = re.compile(rf"((?:[\w-]+ ){{1,4}})(?:{FORMULA} ?(?:, )?(?:and )?)*$")
_AFTER = re.compile(
    rf" ?(?:(?:, )?(?:and )?{FORMULA} ?)*(?:is|are|be|denotes?|-|:) (?:{FORMULA} )?((?:[\w,-]+ ?|{FORMULA} ){{1,7}})"
)
_STOP = re.compile(r"\b(?:of|with|where|which|that|whose|for|by|from|in|to|if|not|given|contain\w*|and the|then)\b")


@dataclass(frozen=True)
class Fact:
    formula: Formula
    key: Key
    count: int
    """How many indices the name has where this is said."""
    members: s.Node | None = None
    """The set that it lies in."""
    law: s.Node | None = None
    qualities: frozenset[Quality] = frozenset()


@dataclass
class Evidence:
    facts: dict[Key, list[Fact]] = field(default_factory=dict)

    def about(self, key: Key, at: Formula) -> list[Fact]:
        """The nearest first: back through its passage, then ahead in it, then back through the page, then ahead."""

        def distance(fact: Fact) -> tuple[int, int]:
            gap, is_near = at.number - fact.formula.number, fact.formula.passage == at.passage
            return (0 if fact.formula.sentence == at.sentence else 1 + 2 * (not is_near) + (gap < 0)), abs(gap)

        near = nearest(self.facts.get(key, ()), at)
        return sorted((fact for fact in near if fact.formula.section in ("", at.section)), key=distance)

    def qualities(self, key: Key, at: Formula) -> frozenset[Quality]:
        """What is said on the way to `at`, or in its passage."""
        near = (f for f in self.about(key, at) if f.formula.number < at.number or f.formula.passage == at.passage)
        return frozenset().union(*(fact.qualities for fact in near))


def gather(formulas: Iterable[Formula]) -> Evidence:
    evidence = Evidence()
    for fact in (fact for formula in formulas for fact in _facts(formula)):
        evidence.facts.setdefault(fact.key, []).append(fact)
    return evidence


def _facts(formula: Formula) -> Iterator[Fact]:
    names = _names(formula.members[0].node)
    if (signature := _signature(formula)) is not None:
        yield signature
    qualities = _qualities(formula) if formula.is_inline else frozenset()
    yield from (Fact(formula, name.key, len(name.indices), qualities=qualities) for name in names if qualities)
    for relation, member in zip(formula.relations, formula.members[1:], strict=True):
        yield from _related(formula, names, relation.text, member.node)
    for condition in formula.conditions:
        if isinstance(condition, s.Chain):
            yield from _related(
                formula, _names(condition.operands[0]), condition.relations[0].text, condition.operands[1]
            )


def _signature(formula: Formula) -> Fact | None:
    """`f : A \\to B` says that the values of f lie in B."""
    head = formula.members[0].node and unwrap(formula.members[0].node)
    if not (isinstance(head, s.Colon) and [sign.text for sign in formula.relations] == ["→"]):
        return None
    name = mention_in(head.left)
    return Fact(formula, name.key, len(name.indices), members=formula.members[1].node) if name else None


def _related(formula: Formula, names: list[Mention], sign: str, right: s.Node | None) -> Iterator[Fact]:
    for name in names if right else ():
        if sign == "∈":
            yield Fact(formula, name.key, len(name.indices), members=right)
        elif sign == "∼" and right and (law := _law(right)):
            yield Fact(formula, name.key, len(name.indices), law=law)


def _names(node: s.Node | None) -> list[Mention]:
    items = node.items if isinstance(node, s.List) else [node]
    found = [mention_in(item) for item in items if not (item and word_of(unwrap(item)) == "dots")]
    return [name for name in found if name and name.is_plain and name.key.kind != Kind.SIZE] if all(found) else []


def _law(node: s.Node) -> s.Node | None:
    """A bare pair gives a mean and a variance, and is taken to be normal."""
    first, *rest = items_of(node)
    if isinstance(first, s.Fenced) and not rest and len(first.body.items) == 2:
        return row(spellings.NORMAL, first)
    return node if isinstance(first, s.Glyph) and len(rest) == 1 else None


def _qualities(formula: Formula) -> frozenset[Quality]:
    before, after = _BEFORE.search(formula.before + " "), _AFTER.match(formula.after)
    phrases = [_STOP.split(before[1])[-1] if before else "", _STOP.split(after[1])[0] if after else ""]
    if before and not re.search(r"(matri(x|ces)|vectors?|scalars?|numbers?|definite|symmetric|positive) $", before[1]):
        phrases[0] = ""
    return frozenset(q for q in Quality for phrase in phrases if re.search(rf"\b(?:{q})\b", phrase.strip()))


def dimensions(members: s.Node) -> list[s.Node] | None:
    """The sizes of `\\mathbb{R}^{m \\times n}`, and none for a set of numbers. None if the set is not known."""
    inner = unwrap(members)
    if isinstance(inner, s.Row) and word_of(inner.items[0]) in ("SPD", "Sym", "Orth", "Perm", "Graph"):
        return [inner.items[1], inner.items[1]]
    base, sup = (inner.base, inner.sup) if isinstance(inner, s.Scripted) else (inner, None)
    is_numbers = isinstance(base, s.Glyph) and (base.font == "blackboard" or base.text == "Delta")
    if not (
        is_numbers
        or (
            isinstance(base, s.Fenced)
            and not any(isinstance(x, s.Fenced) for item in base.body.items for x in items_of(item))
        )
    ):
        return None
    if sup is None or word_of(unwrap(sup)) in ("+", "*"):
        return []
    parts: list[list[s.Node]] = [[]]
    for item in items_of(sup):
        if word_of(item) == "×":
            parts.append([])
        else:
            parts[-1].append(item)
    return [row(*part) for part in parts]


def interval(members: s.Node) -> s.Node | None:
    """The set, if it is one of single numbers with fixed ends."""
    inner = unwrap(members)
    is_interval = isinstance(inner, s.Fenced) and inner.opening in "([" and len(inner.body.items) == 2
    is_half_line = isinstance(inner, s.Scripted) and spellings.is_reals(inner) and inner.sub and not inner.sup
    is_bounded = is_interval or (is_half_line and isinstance(inner.sub.items[0], s.Chain))  # type: ignore[attr-defined]
    return inner if is_bounded and not any(mentions(inner)) else None
