"""A formula as it is written in; the same with a Mention for each use of a name out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import (
    Entity,
    EntityKind,
    Scope,
    Stem,
    Symbol,
    as_symbol,
)
from eqc.grammar import syntax as s

from . import spellings
from .events import without_events
from .symbols import (
    Key,
    Kind,
    Mention,
    fence_of,
    items_of,
    listed,
    walk,
    with_children,
    word,
    word_of,
)
from .usage import DENSITIES, Usage, is_bracket, letters_in

_RATES = ("gamma", "lambda", "alpha", "rho", "eta")


class Lexicon:
    def __init__(self, usage: Usage) -> None:
        self.usage, self.declared = usage, usage.declared

    def read(self, node: s.Node, are_sizes: bool = False) -> s.Node:
        """With a Mention for each use of a name."""
        if isinstance(node, s.Row) or (as_symbol(node) and not isinstance(node, s.List | s.Fenced)):
            return s.Row(node.span, tuple(self._row(self.usage.items(node), are_sizes)))
        if isinstance(node, s.Command) and node.name == "frac":
            node = spellings.with_differential_signs(spellings.with_both_signs(node), self.usage.items)
        return with_children(node, lambda child: self.read(child, are_sizes))

    def _row(self, items: list[s.Node], are_sizes: bool) -> Iterator[s.Node]:
        at, integrates = 0, any(word_of(item).endswith("int") for item in items)
        while at < len(items):
            item, following = items[at], items[at + 1] if at + 1 < len(items) else None
            at += 1
            symbol = None if fence_of(item) else as_symbol(item)
            if symbol is None:
                yield from (self._other(part, are_sizes) for part in spellings.respelled(item))
            elif self._is_differential(symbol, following, integrates):
                yield replace(item, base=word("d")) if isinstance(item, s.Scripted) else word("d")
            elif mention := self._as_declared(item, symbol, following):
                at += bool(mention.brackets)
                yield mention
            elif own := spellings.builtin(item, symbol, following, self.usage.named, self.declared):
                yield self._other(own, word_of(own) in ("I", "0", "1", "R"))
            else:
                mention = self._mention(symbol, following, are_sizes)
                at += bool(mention.brackets)
                yield without_events(mention)

    def _other(self, item: s.Node, are_sizes: bool) -> s.Node:
        if not isinstance(item, s.Scripted):
            return item if isinstance(item, s.Glyph) else self.read(item, are_sizes)
        if item.primes and not self.usage.has_transposes and fence_of(item) and not item.sup:
            item = replace(item, sup=spellings.TRANSPOSE, primes=0)
        is_norm = bool((fence := fence_of(item)) and fence.opening == "‖") or word_of(item) == "D"
        sub = item.sub if is_norm or item.sub is None else self.read(item.sub, are_sizes)
        base = item.base if isinstance(item.base, s.Glyph) else self.read(item.base)
        if word_of(item) in ("sum", "prod") and _only_excludes(item.sub):
            item = replace(item, sup=None)
        is_limit = are_sizes or word_of(item) in ("sum", "prod")
        return replace(item, base=base, sub=sub, sup=self._power(item.sup, is_limit, is_limit))  # type: ignore[arg-type]

    def _power(self, script: s.List | None, is_limit: bool = False, are_sizes: bool = False) -> s.List | None:
        if script is None or (not is_limit and (usual := spellings.transposing(script))):
            return script and usual
        return with_children(script, lambda item: self.read(item, are_sizes))

    def _is_differential(self, symbol: Symbol, following: s.Node | None, integrates: bool) -> bool:
        if symbol.base == word("d"):  # it heads a derivative
            return True
        if (
            symbol.stem != Stem("d")
            or symbol.bold
            or symbol.sub
            or following is None
            or isinstance(following, s.Operator)
        ):
            return False
        is_name = symbol.stem in self.usage.sizes | self.usage.indices or self.declared.find(symbol) is not None
        return bool(symbol.upright) or integrates or not (is_name or symbol.sup)

    def _as_declared(self, item: s.Node, symbol: Symbol, following: s.Node | None) -> Mention | None:
        for primes in range(symbol.stem.primes + 1):
            stem = replace(symbol.stem, primes=symbol.stem.primes - primes)
            match = self.declared.find(replace(symbol, stem=stem))
            if match is None or match.entity.span is None or not is_own(match.entity, self.declared):
                continue
            entity = match.entity
            if (primes and not entity.is_callable) or (
                entity.is_scalar and (match.indices or symbol.bold != entity.bold)
            ):
                return None
            if (match.power and not self.usage.is_power(symbol)) or any(
                getattr(x, "is_word", False) for x in walk(match.indices)
            ):
                return None
            key, written = key_of(entity), item
            if isinstance(item, s.Scripted):
                written = replace(item, primes=stem.primes, sup=None if match.power is item.sup else item.sup)
            power = self._exponent(match.power, entity.is_scalar) or self._power(match.power)
            power = power if match.power is symbol.sup else None
            brackets = (
                self._other(following, False) if following and entity.is_callable and is_bracket(following) else None
            )
            return Mention(symbol.span, key, tuple(map(self.read, match.indices)), power, primes, brackets, written)
        return None

    def _mention(self, symbol: Symbol, following: s.Node | None, is_size: bool) -> Mention:
        label, indices, power = self.usage.parts(symbol)
        stem, bare = symbol.stem, replace(symbol.stem, primes=0)
        below, above = tuple(map(self.read, indices)), self._power(power)
        brackets = following if following and is_bracket(following) else None
        is_plain = not (label or indices or symbol.bold)
        is_call = brackets and (bare, symbol.bold, label) in self.usage.functions
        is_size |= self.usage.is_size(stem)
        if is_plain and is_size and not is_call and stem not in self.usage.indices:
            return Mention(symbol.span, Key(stem, kind=Kind.SIZE), power=above)
        is_function = (bare, symbol.bold, label) in self.usage.functions and (
            brackets or not is_plain or stem not in self.usage.indices
        )
        if (power if brackets else indices) and ((bare, symbol.bold, label), len(indices)) not in self.usage.called:
            is_function = False  # the p_n beside p(y)
        if power and brackets and stem.text in DENSITIES and any(letters_in(power)):
            is_function = False  # p^y (1 - p)^{1 - y}
        if is_function or (stem.primes and stem.text in "fgh" and (bare, False) in self.usage.named):
            key = Key(bare, symbol.bold, label, len(indices), self.usage.kind_of_function(bare, label))
            arguments = brackets and self._other(spellings.without_sets(brackets), False)
            return Mention(symbol.span, key, below, above, stem.primes, arguments)
        is_factor = following is not None and not isinstance(following, s.Operator)
        if (
            stem.primes == 1
            and is_factor
            and not (self.usage.has_transposes or power)
            and bare in self.usage.stems - self.usage.indices
        ):
            stem, above = bare, spellings.TRANSPOSE  # X'X
        key = self.usage.key(stem, symbol.bold, label, indices)
        is_power = stem.text in _RATES and not symbol.bold
        return Mention(symbol.span, key, below if key.label == label else (), self._exponent(power, is_power) or above)

    def _exponent(self, script: s.List | None, is_number: bool) -> s.List | None:
        """The T of γ^T, where T is a size."""
        letter = as_symbol(script) if script else None
        if not (letter and letter.stem == Stem("T") and not letter.upright and is_number):
            return None
        is_size = letter.stem in self.usage.sizes or self.declared.find(letter)
        return listed(*items_of(self.read(letter.base))) if is_size and letter.base else None


def key_of(entity: Entity) -> Key:
    """That of a name which a comment introduces."""
    kinds = {EntityKind.SIZE: Kind.SIZE, EntityKind.COUNT: Kind.SIZE, EntityKind.DISTRIBUTION: Kind.DENSITY}
    kind, stem = kinds.get(entity.kind, Kind.FUNCTION if entity.is_callable else Kind.VALUE), entity.name.stem
    return Key(stem, entity.bold, entity.name.ascii.removeprefix(stem.ascii).strip("_"), 0, kind, True)


def is_own(entity: object, scope: Scope) -> bool:
    """Is it a comment's, and not the prelude's?"""
    return any(entity is other for other in scope.declared())


def _only_excludes(script: s.List | None) -> bool:
    """`j \\ne i` runs over all the others, whatever stands above it."""
    first, *rest = script.items if script else (None,)
    return isinstance(first, s.Chain) and first.relations[0].text == "≠" and not rest
