"""The bare algebra of a step: each derivative, integral, extremum and call in it is any value, and no name is defined.

Many steps only rearrange parts that cannot be read. What holds of the outline holds of the step. What fails of it
shows nothing.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from eqc.compiler.elaborate.names.scopes import Stem, unwrap
from eqc.grammar import syntax as s

from . import calculus, ranges
from .choices import Unreadable
from .ranks import Ranks
from .slices import Slice, index_letters
from .symbols import (
    BINDING,
    MOMENTS,
    NOWHERE,
    Key,
    Kind,
    Mention,
    bound_letters,
    bracketed,
    fence_of,
    items_of,
    latex,
    listed,
    mentions,
    outcomes,
    rewritten,
    row,
    shown,
    walk,
    with_children,
    word,
    word_of,
)

_MOST_INDICES = 3


@dataclass(frozen=True)
class _Draw:
    """What an expectation is over. All that is random under it is some function of one number."""

    variables: frozenset[Stem]
    key: Key


class Outline:
    def __init__(self, own: Slice, ranks: Ranks, statements: Sequence[s.Node], drawn: Container[Key]) -> None:
        """`ranks` are those of the step as it stands, and `drawn` the names that the page makes random."""
        self.drawn, self._averages = drawn, False
        self.slice, self.ranks, self.letters = own, ranks, index_letters(statements)
        self.stated = dict(ranks.known)
        self.draws, self._terms = dict[str, _Draw](), dict[tuple[str, _Draw | None], Key]()
        self._certain = {self._pattern(part)[0] for node in statements for part in self._unaveraged(node)}
        """What stands outside every expectation, and so is not what one is over."""

    def of_all(self, nodes: Sequence[s.Node]) -> list[s.Node]:
        """Where nothing can be random, a mean or a variance is that of a sample, and is any value too."""
        self._averages = any(
            self._is_random(inner, self._draw(part[0]))
            for node in walk(nodes)
            if isinstance(node, s.Row)
            for part in _parts(node.items)
            if word_of(part[0]) in MOMENTS
            for inner in self._unaveraged(row(*part[1:]))
        )
        if not self._averages:
            self.draws.clear()
        return list(map(self.of, nodes))

    def of(self, node: s.Node, draw: _Draw | None = None) -> s.Node:
        if not isinstance(node, s.Row):
            return with_children(node, lambda child: self.of(child, draw))
        return replace(node, items=tuple(x for part in _parts(node.items) for x in self._part(part, draw)))

    def _unaveraged(self, node: s.Node) -> Iterator[Sequence[s.Node]]:
        for part in _parts(node.items) if isinstance(node, s.Row) else [[child] for child in s.children(node)]:
            if _is_opaque(part) or isinstance(part[0], Mention):
                yield _without_power(part)[0]
            elif word_of(part[0]) not in MOMENTS:
                yield from self._unaveraged(part[0])

    def _part(self, part: Sequence[s.Node], draw: _Draw | None) -> Sequence[s.Node]:
        first, *rest = part
        if word_of(first) in MOMENTS and rest:
            inner, fence = self._draw(first) if self._averages else None, fence_of(rest[0])
            if inner and draw in (None, inner) and not (fence and "|" in fence.body.separators):
                sign = replace(first, sub=None) if isinstance(first, s.Scripted) else first
                return [sign, self.of(rest[0] if fence and not rest[1:] else bracketed(*rest), inner)]
        elif not _is_opaque(part) and not (isinstance(first, Mention) and self._is_random([first], draw)):
            if _looks_inside(first):
                raise Unreadable("this depends on how a part varies, and so has no outline", first.span)
            return [self.of(first, draw)]
        if isinstance(first, Mention) and first.key.kind != Kind.VALUE and not first.brackets:
            raise Unreadable("a function without its argument has no outline", first.span)
        base, power = _without_power(part)
        return [replace(self._term(base, draw), power=power and with_children(power, lambda x: self.of(x, draw)))]

    def _draw(self, sign: s.Node) -> _Draw:
        script = sign.sub if isinstance(sign, s.Scripted) else None
        below = latex(script) if script else ""
        if below not in self.draws:
            head = unwrap(script) if script else None
            head = head.operands[0] if isinstance(head, s.Chain) else head
            drawn = outcomes(head) if isinstance(head, Mention) and head.brackets else head
            stems = frozenset(name.key.stem for name in mentions(drawn) if name.key not in self.letters)
            self.draws[below] = _Draw(stems, self._key("draw", len(self.draws)))
        return self.draws[below]

    def _is_random(self, part: Sequence[s.Node], draw: _Draw | None) -> bool:
        names = [x.key for x in mentions(part) if x.key.kind != Kind.SIZE and x.key not in self.letters]
        if draw is None or not names:
            return False
        is_drawn = any(key.stem in draw.variables or key in self.drawn for key in names)
        return is_drawn or self._pattern(_without_power(part)[0])[0] not in self._certain

    def _pattern(self, part: Sequence[s.Node]) -> tuple[str, list[Key]]:
        """Its text, whichever letters its free indices have, and those letters."""
        bound = {x.key for sign in walk(part) for x in bound_letters(sign)} - set(ranges.free_letters([row(*part)]))
        free = list(dict.fromkeys(x.key for x in mentions(part) if x.key in self.letters - bound))

        def numbered(node: s.Node) -> s.Node:
            is_free = isinstance(node, Mention) and node.key in free
            return replace(node, key=self._key("slot", free.index(node.key))) if is_free else node  # type: ignore[call-arg, attr-defined]

        return latex(rewritten(row(*part), numbered)), free

    def _term(self, part: Sequence[s.Node], draw: _Draw | None) -> Mention:
        (pattern, letters), first = self._pattern(part), part[0]
        draw = draw if self._is_random(part, draw) else None
        if len(letters) > _MOST_INDICES:
            raise Unreadable("it has too many indices for an outline", first.span)
        if (key := self._terms.get((pattern, draw))) is None:
            kind = Kind.FUNCTION if draw else Kind.VALUE
            key = replace(self._key("term", len(self._terms)), family=len(letters), kind=kind)
            self._terms[pattern, draw] = key
            self.slice.choices.assume(f"{shown(key)} stands for {latex(row(*part))}")
            if (form := self.ranks.form(part)) is not None:
                self.stated[key] = form.rank
            if isinstance(first, Mention) and first.key.kind == Kind.DENSITY:
                self.slice.positive.add(key)
        brackets = s.Fenced(NOWHERE, "(", listed(Mention(NOWHERE, draw.key)), ")") if draw else None
        return Mention(first.span, key, tuple(row(Mention(NOWHERE, x)) for x in letters), brackets=brackets)

    def _key(self, word: str, number: int) -> Key:
        if number >= len(ascii_lowercase):
            raise Unreadable("it has too many parts for an outline", self.slice.at.span)
        return Key(Stem(word + ascii_lowercase[number].upper()))


def objectives(sides: Sequence[s.Node]) -> list[s.Node] | None:
    """Where each side is an argmax or an argmin by one variable: two formulas whose equality is enough for theirs.

    If only one has a logarithm, the other gets one.
    """
    signs, bodies = zip(*((items[0], row(*items[1:])) for items in map(items_of, sides)), strict=True)
    below = {sign.sub if isinstance(sign, s.Scripted) else None for sign in signs}
    if any(word_of(sign) not in ("argmax", "argmin") for sign in signs) or len(below) > 1:
        return None
    found, has_log = list[s.Node](), [any(word_of(x) in ("log", "ln") for x in walk(body)) for body in bodies]
    for sign, body, is_log in zip(signs, bodies, has_log, strict=True):
        whole = row(word("log"), bracketed(*body.items)) if any(has_log) and not is_log else body
        found.append(row(s.Operator(NOWHERE, "-"), bracketed(*whole.items)) if word_of(sign) == "argmin" else whole)
    return found if all(body.items for body in bodies) else None


def is_one_term(side: s.Node) -> bool:
    """Is all of it one value in an outline?"""
    first, *others = _parts(items_of(side))
    return not others and _is_opaque(first)


def _parts(items: Sequence[s.Node]) -> Iterator[Sequence[s.Node]]:
    """Each item alone, or an operator with what it takes: a bracket, or else the rest of its term."""
    at = 0
    while at < len(items):
        item, end = items[at], at + 1
        if _is_operator(item) and end < len(items):
            is_bracketed = fence_of(items[end]) is not None and not word_of(item).endswith("int")
            ends = ("+", "-", "sum", "prod") if calculus.has_sign([item]) else ("+", "-")
            signs = (k for k in range(end + 1, len(items)) if word_of(items[k]) in ends)
            last = _last_differential(items, at) if word_of(item).endswith("int") else 0
            end = end + 1 if is_bracketed else next((k for k in signs if k > last), len(items))
        yield items[at:end]
        at = end


def _last_differential(items: Sequence[s.Node], sign: int) -> int:
    """An integral reaches at least as far as its d."""
    return next((k for k in range(sign, len(items)) if word_of(items[k]) == "d"), len(items))


def _is_operator(item: s.Node) -> bool:
    text, derivative = word_of(item), calculus.slope(item)
    is_extremum = text in BINDING and text not in ("sum", "prod") and bool(getattr(item, "sub", None))
    is_bare = derivative is not None and not derivative.of
    return is_extremum or is_bare or text.endswith("int") or text in (*MOMENTS, "nabla", "lim", "D")


def _looks_inside(item: s.Node) -> bool:
    """Differentials, constants, orders, primes and evaluation bars do."""
    if word_of(item) in ("d", "partial", "nabla", "const", "constant", "O", "o", "|"):
        return True
    if not isinstance(item, s.Scripted) or word_of(item) in ("sum", "prod"):
        return False
    return bool(item.primes) or any(isinstance(node, s.Chain) for node in walk(item.sub))


def _is_opaque(part: Sequence[s.Node]) -> bool:
    first = part[0]
    if isinstance(first, Mention):
        return first.key.kind in (Kind.FUNCTION, Kind.DENSITY)
    return calculus.slope(first) is not None or (_is_operator(first) and word_of(first) not in MOMENTS)


def _without_power(part: Sequence[s.Node]) -> tuple[Sequence[s.Node], s.List | None]:
    name = part[0]
    if part[1:] or not isinstance(name, Mention):
        return part, None
    if isinstance(name.brackets, s.Scripted) and not name.brackets.sub and not name.brackets.primes:
        return [replace(name, brackets=name.brackets.base)], name.brackets.sup
    return (part, None) if name.brackets else ([replace(name, power=None)], name.power)
