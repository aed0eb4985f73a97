"""A page's names, and the syntax trees in which each use of one is a Mention."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import TypeVar

from eqc.compiler.elaborate.names.scopes import Stem, unwrap
from eqc.grammar import syntax as s
from eqc.grammar import typeset
from eqc.grammar.diagnostics import Source, Span
from eqc.grammar.vocabulary import GREEK

N = TypeVar("N", bound=s.Node)
NOWHERE = Span(Source("", ""), 0, 0)
BINDING = ("sum", "prod", "max", "min", "argmax", "argmin", "sup", "inf")
MOMENTS = ("E", "Var", "Cov")
_LEAVES = (s.Glyph, s.Number, s.Mark)


class Kind(StrEnum):
    VALUE = auto()
    SIZE = auto()
    FUNCTION = auto()
    DENSITY = auto()
    FORMAL = auto()
    """An argument of a function, in its definition."""


@dataclass(frozen=True)
class Key:
    stem: Stem
    bold: bool = False
    label: str = ""
    family: int = 0
    """How many indices choose a member. Any more choose an element."""
    kind: Kind = Kind.VALUE
    is_declared: bool = False
    """A comment introduces it, and says how it is spelled."""
    call: int = -1
    """If it stands for a function at the arguments of its definition: the number of that formula."""

    @property
    def is_letter(self) -> bool:
        return not (self.bold or self.label or self.family)

    @property
    def is_capital(self) -> bool:
        return self.stem.text[0].isupper() and (len(self.stem.text) == 1 or self.stem.text in GREEK)


@dataclass(frozen=True)
class Mention(s.Node):
    key: Key
    indices: tuple[s.Node, ...] = ()
    power: s.List | None = None
    primes: int = 0
    """Those that differentiate."""
    brackets: s.Node | None = None
    """Round its arguments, with any scripts that they have."""
    written: s.Node | None = None
    """For a name that a comment introduces: itself, with the scripts that are its own."""

    @property
    def fence(self) -> s.Fenced | None:
        return fence_of(self.brackets)

    @property
    def arguments(self) -> tuple[s.Node, ...]:
        return self.fence.body.items if self.fence else ()

    @property
    def is_plain(self) -> bool:
        return not (self.power or self.primes or self.brackets)


def fence_of(node: s.Node | None) -> s.Fenced | None:
    base = node.base if isinstance(node, s.Scripted) else node
    return base if isinstance(base, s.Fenced) else None


def word_of(node: s.Node | None) -> str:
    """The text of a sign, a mark or one of the language's own words, whatever its scripts."""
    base = node.base if isinstance(node, s.Scripted) else node
    return base.text if isinstance(base, s.Glyph | s.Mark | s.Operator) else ""


def mention_in(node: s.Node | None) -> Mention | None:
    """The one that `node` is all of."""
    inner = unwrap(node) if node else None
    return inner if isinstance(inner, Mention) else None


def walk(part: s.Node | Sequence[s.Node] | None) -> Iterator[s.Node]:
    waiting = [part] if isinstance(part, s.Node) else list(reversed(part or ()))
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(_children(node))


def _children(node: s.Node) -> Sequence[s.Node]:
    """The common nodes are spelled out, since most of a reading's time goes here."""
    if isinstance(node, s.Row | s.List):
        return node.items
    if isinstance(node, Mention):
        return (*node.indices, *filter(None, (node.power, node.brackets)))
    return () if isinstance(node, s.Glyph | s.Operator | s.Number | s.Mark) else list(s.children(node))


def mentions(part: s.Node | Sequence[s.Node] | None) -> Iterator[Mention]:
    return (node for node in walk(part) if isinstance(node, Mention))


def has_moment(parts: Sequence[s.Node]) -> bool:
    return any(word_of(node) in MOMENTS for node in walk(parts))


def with_children(node: N, change: Callable[[s.Node], s.Node]) -> N:
    """The node itself, if no child changes."""

    def visit(part: object) -> object:
        if isinstance(part, tuple):
            parts = tuple(map(visit, part))
            return part if all(map(operator.is_, parts, part)) else parts
        return change(part) if isinstance(part, s.Node) else part

    if isinstance(node, _LEAVES):
        return node
    fields = vars(node)
    changed = {name: new for name, old in fields.items() if name != "written" and (new := visit(old)) is not old}
    return type(node)(**fields | changed) if changed else node  # type: ignore[arg-type]


def rewritten(node: s.Node, rule: Callable[[s.Node], s.Node]) -> s.Node:
    """With `rule` applied to every node, from the inside."""
    return rule(with_children(node, lambda child: rewritten(child, rule)))


def row(*items: s.Node) -> s.Row:
    return s.Row(NOWHERE, items)


def listed(*items: s.Node) -> s.List:
    rows = tuple(item if isinstance(item, s.Row | s.Chain | s.Colon) else row(item) for item in items)
    return s.List(NOWHERE, rows, (",",) * (len(items) - 1))


def bracketed(*items: s.Node) -> s.Fenced:
    return s.Fenced(NOWHERE, "(", listed(row(*items)), ")")


def word(text: str) -> s.Glyph:
    return s.Glyph(NOWHERE, text, font="upright", is_word=True)


def items_of(node: s.Node) -> tuple[s.Node, ...]:
    inner = node.items[0] if isinstance(node, s.List) and len(node.items) == 1 else node
    return inner.items if isinstance(inner, s.Row) else (inner,)


def outcomes(density: Mention) -> tuple[s.Node, ...]:
    """Its arguments before the bar."""
    marks = density.fence.body.separators if density.fence else ()
    return density.arguments[: next((k for k, mark in enumerate(marks) if mark in "|;"), len(marks)) + 1]


def bound_letters(sign: s.Node) -> list[Mention]:
    """Those that a Σ, a Π or an extremum binds."""
    if not (isinstance(sign, s.Scripted) and sign.sub and word_of(sign) in BINDING):
        return []
    heads = (item.operands[len(item.operands) == 3] if isinstance(item, s.Chain) else item for item in sign.sub.items)
    return [part for head in heads for part in items_of(head) if isinstance(part, Mention) and part.key.is_letter]


def latex(node: s.Node, raised: Mapping[Key, str] | None = None) -> str:
    """As a spec writes it. A name that could be taken for another has its label in `raised`, and it goes above."""

    def spelled(part: s.Node) -> s.Node:
        if isinstance(part, s.Row):
            return replace(part, items=tuple(x for item in part.items for x in items_of(item)))
        return _spelled(part, (raised or {}).get(part.key, "")) if isinstance(part, Mention) else part

    return typeset.formula(rewritten(node, spelled))


def _spelled(mention: Mention, above: str) -> s.Node:
    stem, base = mention.key.stem, mention.written
    if base is None:
        is_word = len(stem.text) > 1 and stem.text not in GREEK
        base = s.Glyph(NOWHERE, stem.text, mention.key.bold, "upright" if is_word else stem.font, stem.accents)
        below = [*([_label(mention.key.label)] if mention.key.label and not above else []), *mention.indices]
        sup = listed(bracketed(_label(above))) if above else None
        base = s.Scripted(NOWHERE, base, listed(*below) if below else None, sup, stem.primes)
    name = base if isinstance(base, s.Scripted) else s.Scripted(NOWHERE, base)
    if mention.power and (name.sup or name.primes):
        group = s.Fenced(NOWHERE, "{", listed(_spelled(replace(mention, power=None), above)), "}")
        return s.Scripted(NOWHERE, group, sup=mention.power)
    name = replace(name, sup=mention.power or name.sup, primes=name.primes + mention.primes)
    return row(name, mention.brackets) if mention.brackets else name


def _label(text: str) -> s.Glyph:
    return s.Glyph(NOWHERE, text) if text in GREEK else word(text)


def shown(key: Key) -> str:
    """For a message."""
    return latex(Mention(NOWHERE, key))
