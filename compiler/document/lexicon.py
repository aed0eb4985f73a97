"""What each symbol of a page is: which scripts are labels, which letters are indices, and which names are functions.

A spec declares these. A page shows them by use, so they are decided from all of its formulas at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from eqc.compiler.elaborate.names.free_variables import bound_by
from eqc.compiler.elaborate.names.scopes import (
    BARE_WORDS,
    Entity,
    EntityKind,
    Scope,
    Stem,
    Symbol,
    as_symbol,
    label_text,
    letters,
    superscript_items,
    unwrap,
)
from eqc.grammar import syntax as s
from eqc.grammar.vocabulary import GREEK, PROSE

from . import spellings
from .events import without_events
from .symbols import (
    BINDING,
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

_USUAL_INDICES, _POSSIBLE_INDICES = "ijkt", ("l", "ell", "m", "n")
_USUAL_SIZES = "nNmMdDKp"
_RATES = ("gamma", "lambda", "alpha", "rho", "eta")
_ACTIVATIONS = ("sigma", "phi", "varphi", "psi", "h")
_DENSITIES = ("p", "q", "P", "Q", "pi", "Pr")

Signature = tuple[Stem, bool, str]


@dataclass(frozen=True)
class _Use:
    symbol: Symbol
    following: s.Node | None
    is_left: bool
    """It is the whole left side of an equation, with its arguments."""
    is_alone: bool
    """It is a whole side, and no left one."""


class Lexicon:
    def __init__(self, sides: Sequence[tuple[s.Node, bool]], displayed: Sequence[s.Node], declared: Scope) -> None:
        """`sides` are all the page's, each with whether it is the left of an equation. `declared` has its comments."""
        self.declared = declared
        self.words = {text for side, is_left in sides for text in _words(side, is_left)}
        nodes = [node for side, _ in sides for node in walk(side)]
        uses = [use for side, is_left in sides for use in self._uses(side, is_left)]
        self.raised = {use.symbol.stem for use in uses if _is_raised(use)}
        self.has_transposes = any(spellings.is_transpose(getattr(node, "sup", None)) for node in nodes)
        self.named = {
            (use.symbol.stem, use.symbol.bold) for use in uses if use.is_left and not self._is_power(use.symbol)
        }
        self.stems = {use.symbol.stem for use in uses}
        self.bound = {x.stem for node in nodes if word_of(node) in BINDING for x in _bound(node)}
        self.stepped = {x.stem for use in uses for item in _below(use.symbol) if (x := _stepped(item)) and _is_small(x)}
        limits = {
            x.stem
            for node in nodes
            if word_of(node) in ("sum", "prod")
            for x in _letters_in(getattr(node, "sup", None))
        }
        dimensions = {
            x.stem for node in nodes if spellings.is_reals(node) for x in _letters_in(getattr(node, "sup", None))
        }
        self.indices = self.bound | self.stepped | set(map(Stem, _USUAL_INDICES))
        self.indices |= set(map(Stem, _POSSIBLE_INDICES)) - limits - dimensions
        self.indices |= {x.stem for node in nodes if fence_of(node) for x in _below_brackets(node)}
        self.sizes = (limits | {stem for stem in dimensions if stem.text in _USUAL_SIZES}) - self.indices
        self.slots = {
            (use.symbol.stem, use.symbol.bold, position, len(items))
            for use in (use for side in displayed for use in self._uses(side, False))
            for items in [self._scripts(use.symbol)[0]]
            for position, item in enumerate(items)
            if self._has_index(item)
        }
        self.tagged = {
            (use.symbol.stem, use.symbol.bold) for use in uses if [x for x in _below(use.symbol) if self._is_tag(x)]
        }
        self.families = dict[Signature, set[int]]()
        self.functions, self.conditional = set[Signature](), set[Signature]()
        self.sequences, self.members = set[Signature](), set[tuple[Signature, tuple[str | None, ...]]]()
        variates = {(x.stem, x.bold, bool(x.sub)) for use in uses for x in _variates(use)}
        self.variates = {
            (stem, bold) for stem, bold, _ in variates if {(stem, bold, True), (stem, bold, False)} <= variates
        }
        """The letters that are variables of a distribution both alone and with an index."""
        self.called = set[tuple[Signature, int]]()
        """With how many indices."""
        for use in uses:
            self._learn(use)
        self.functions |= self._always_called(uses)

    # Learning.

    def _uses(self, side: s.Node, is_left: bool) -> Iterator[_Use]:
        below = {
            id(part)
            for node in walk(side)
            if isinstance(node, s.Scripted) and as_symbol(node)
            for part in walk(node.sub)
        }
        for node in (node for node in walk(side) if id(node) not in below):
            items = self._items(node) if isinstance(node, s.Row) else []
            for item, following in zip(items, [*items[1:], None], strict=False):
                if not isinstance(item, s.Fenced) and (symbol := as_symbol(item)):
                    is_whole = node is side and item is items[0] and len(items) <= 1 + bool(fence_of(following))
                    yield _Use(symbol, following, is_left and is_whole, is_whole and not is_left)

    def _learn(self, use: _Use) -> None:
        label, indices, power = self._parts(use.symbol)
        signature = use.symbol.stem, use.symbol.bold, label
        self.families.setdefault(signature, set()).add(len(indices))
        self.members.add((signature, tuple(map(label_text, indices))))
        if indices and (spellings.is_transpose(power) or any(map(_stepped, indices))):
            self.sequences.add(signature)
        fence = fence_of(use.following)
        if (
            not fence
            or fence.opening not in "(["
            or power
            or spellings.is_transpose(getattr(use.following, "sup", None))
        ):
            return
        arguments, stem = fence.body.items, use.symbol.stem
        is_lone = len(self._items(arguments[0])) == 1 and as_symbol(self._items(arguments[0])[0]) is not None
        is_word = len(stem.text) > 1 and stem.text not in GREEK
        if fence.body.separators or is_word or (fence.opening == "(" and (is_lone or stem.text in "fg")):
            self.functions.add((replace(stem, primes=0), *signature[1:]))
            self.called.add((signature, len(indices)))
        if "|" in fence.body.separators:
            self.conditional.add(signature)

    def _always_called(self, uses: Sequence[_Use]) -> set[Signature]:
        """An activation is seldom applied to a name alone. It may be mentioned without its argument."""
        called, bare = set[Signature](), set[Signature]()
        for use in (use for use in uses if use.symbol.stem.text in _ACTIVATIONS and not self._is_power(use.symbol)):
            fence, signature = fence_of(use.following), (use.symbol.stem, use.symbol.bold, self._parts(use.symbol)[0])
            if fence and fence.opening == "(":
                called.add(signature)
            elif not use.is_alone:
                bare.add(signature)
        return called - bare

    def _items(self, node: s.Node) -> list[s.Node]:
        """As they are printed, and with each run of letters that is no word taken apart."""
        found = list[s.Node]()
        for item in spellings.as_printed(items_of(node)):
            glyph = item.base if isinstance(item, s.Scripted) else item
            if isinstance(glyph, s.Glyph) and glyph.run and self._is_word(glyph):
                found.append(replace(item, base=word(glyph.text)) if isinstance(item, s.Scripted) else word(glyph.text))
            else:
                found += letters(item)
        return found

    def _is_word(self, run: s.Glyph) -> bool:
        is_known = run.text in BARE_WORDS or run.text in spellings.WORDS or self.declared.knows_word(run, 0)
        return is_known or (not run.bold and run.text in self.words)

    # Scripts.

    def _scripts(self, symbol: Symbol) -> tuple[list[s.Node], s.List | None]:
        """The items that are labels or indices, those above first; and what is left to be a power."""
        if symbol.sup is None:
            return _below(symbol), None
        items, is_fenced, rest = superscript_items(symbol.sup)
        inner = unwrap(symbol.sup)
        if isinstance(inner, s.Glyph) and (inner.is_word or inner.run) and _is_word_above(inner, symbol):
            return [word(inner.text), *_below(symbol)], None
        is_raised = symbol.stem in self.raised and _has_letter(symbol.sup)
        if is_fenced or is_raised or (label_text(items[0]) == "star" and (rest or not items[1:])):
            return [*items, *_below(symbol)], rest
        return _below(symbol), symbol.sup

    def _is_power(self, symbol: Symbol) -> bool:
        return self._scripts(symbol)[1] is not None

    def _has_index(self, item: s.Node) -> bool:
        if isinstance(unwrap(item), s.Colon):
            return True
        return any(x.stem in self.indices and not x.upright for x in _letters_in(item))

    def _is_tag(self, item: s.Node) -> bool:
        """A small letter that can be neither an index nor a size."""
        symbol = as_symbol(item)
        return bool(symbol and symbol.is_letter and _is_small(symbol) and symbol.stem not in self.indices | self.sizes)

    def _parts(self, symbol: Symbol) -> tuple[str, tuple[s.Node, ...], s.List | None]:
        """Its label, its indices and its power."""
        items, power = self._scripts(symbol)
        first = len(items) - len(_below(symbol))
        is_word = (
            len(items) - first > 1
            and all(isinstance(x, s.Glyph) for x in items[first:])
            and any(map(self._is_tag, items[first:]))
        )
        label, indices = "", list[s.Node]()
        for position, item in enumerate(items):
            if not (is_word and position >= first) and self._is_index(symbol, item, position, len(items)):
                indices.append(item)
            else:
                label += label_text(item) or "".join(x.stem.ascii for x in _letters_in(item)) or "mark"
        return label + ("0" if label in PROSE else ""), tuple(indices), power

    def _is_index(self, symbol: Symbol, item: s.Node, position: int, count: int) -> bool:
        letter, name = as_symbol(item), (symbol.stem, symbol.bold)
        if self._has_index(item):  # the b_i beside b_f and b_o is the bias of a gate
            return not (
                letter
                and letter.stem.text == "i"
                and name in self.tagged
                and letter.stem not in self.bound | self.stepped
            )
        is_literal = all(x.stem in self.sizes or x.stem.text.isupper() for x in _letters_in(item))
        is_mark = isinstance(unwrap(item), s.Operator | s.Mark) or any(getattr(x, "font", "") for x in walk(item))
        return is_literal and not is_mark and (symbol.stem, symbol.bold, position, count) in self.slots

    # Reading.

    def read(self, node: s.Node, are_sizes: bool = False) -> s.Node:
        """With a Mention for each use of a name."""
        if isinstance(node, s.Row) or (as_symbol(node) and not isinstance(node, s.List | s.Fenced)):
            return s.Row(node.span, tuple(self._row(self._items(node), are_sizes)))
        if isinstance(node, s.Command) and node.name == "frac":
            node = spellings.with_differential_signs(spellings.with_both_signs(node), self._items)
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
            elif own := spellings.builtin(item, symbol, following, self.named, self.declared):
                yield self._other(own, word_of(own) in ("I", "0", "1", "R"))
            else:
                mention = self._mention(symbol, following, are_sizes)
                at += bool(mention.brackets)
                yield without_events(mention)

    def _other(self, item: s.Node, are_sizes: bool) -> s.Node:
        if not isinstance(item, s.Scripted):
            return item if isinstance(item, s.Glyph) else self.read(item, are_sizes)
        if item.primes and not self.has_transposes and fence_of(item) and not item.sup:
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
        is_name = symbol.stem in self.sizes | self.indices or self.declared.find(symbol) is not None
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
            if (match.power and not self._is_power(symbol)) or any(
                getattr(x, "is_word", False) for x in walk(match.indices)
            ):
                return None
            key, written = key_of(entity), item
            if isinstance(item, s.Scripted):
                written = replace(item, primes=stem.primes, sup=None if match.power is item.sup else item.sup)
            power = self._exponent(match.power, entity.is_scalar) or self._power(match.power)
            power = power if match.power is symbol.sup else None
            brackets = (
                self._other(following, False) if following and entity.is_callable and _is_bracket(following) else None
            )
            return Mention(symbol.span, key, tuple(map(self.read, match.indices)), power, primes, brackets, written)
        return None

    def _mention(self, symbol: Symbol, following: s.Node | None, is_size: bool) -> Mention:
        label, indices, power = self._parts(symbol)
        stem, bare = symbol.stem, replace(symbol.stem, primes=0)
        below, above = tuple(map(self.read, indices)), self._power(power)
        brackets = following if following and _is_bracket(following) else None
        is_plain = not (label or indices or symbol.bold)
        is_call = brackets and (bare, symbol.bold, label) in self.functions
        if (
            is_plain
            and not is_call
            and stem not in self.indices
            and (is_size or stem in self.sizes or (bare in self.sizes and bare.text.isupper() and self.has_transposes))
        ):
            return Mention(symbol.span, Key(stem, kind=Kind.SIZE), power=above)
        is_function = (bare, symbol.bold, label) in self.functions and (
            brackets or not is_plain or stem not in self.indices
        )
        if (power if brackets else indices) and ((bare, symbol.bold, label), len(indices)) not in self.called:
            is_function = False  # the p_n beside p(y)
        if power and brackets and stem.text in _DENSITIES and any(_letters_in(power)):
            is_function = False  # p^y (1 - p)^{1 - y}
        if is_function or (stem.primes and stem.text in "fgh" and (bare, False) in self.named):
            key = Key(bare, symbol.bold, label, len(indices), self._kind_of_function(bare, label))
            arguments = brackets and self._other(spellings.without_sets(brackets), False)
            return Mention(symbol.span, key, below, above, stem.primes, arguments)
        is_factor = following is not None and not isinstance(following, s.Operator)
        if stem.primes == 1 and is_factor and not (self.has_transposes or power) and bare in self.stems - self.indices:
            stem, above = bare, spellings.TRANSPOSE  # X'X
        key = self._key(stem, symbol.bold, label, indices)
        is_power = stem.text in _RATES and not symbol.bold
        return Mention(symbol.span, key, below if key.label == label else (), self._exponent(power, is_power) or above)

    def _exponent(self, script: s.List | None, is_number: bool) -> s.List | None:
        """The T of γ^T, where T is a size."""
        letter = as_symbol(script) if script else None
        if not (letter and letter.stem == Stem("T") and not letter.upright and is_number):
            return None
        is_size = letter.stem in self.sizes or self.declared.find(letter)
        return listed(*items_of(self.read(letter.base))) if is_size and letter.base else None

    def _kind_of_function(self, stem: Stem, label: str) -> Kind:
        if stem.text not in _DENSITIES or stem.accents:
            return Kind.FUNCTION
        is_conditional = (stem, False, label) in self.conditional
        if stem.text in ("pi", "Q"):
            return Kind.DENSITY if is_conditional and (stem, False) not in self.named else Kind.FUNCTION
        return Kind.DENSITY if is_conditional or label in ("", "theta", "phi", "data") else Kind.FUNCTION

    def _key(self, stem: Stem, bold: bool, label: str, indices: tuple[s.Node, ...]) -> Key:
        """A plain letter with more indices than a namesake has is an element of that."""
        count = len(indices)
        if bold or (count == 1 and (stem, False) in self.variates and (stem, True, label) not in self.families):
            return Key(stem, bold, label, count)
        is_own = count == 1 and (stem, False, label) in self.sequences and (stem, True, label) in self.sequences
        is_own |= (
            count == 1
            and ((stem, True, label), ("t",)) in self.members
            and ((stem, False, label), ("t",)) in self.members
        )
        if not is_own and (fewer := [k for k in self.families.get((stem, True, label), ()) if k < count]):
            return Key(stem, True, label, max(fewer))
        fewer = [k for k in self.families.get((stem, False, label), ()) if k < count]
        if (
            not fewer
            or is_own
            or stem in self.indices | self.sizes
            or ((stem, False, label) in self.sequences and count == 1)
        ):
            return Key(stem, False, label, count)
        is_member = (stem, False, label) in self.sequences and max(fewer) > 0
        if not is_member and count == 1 and label_text(indices[0]) == "0":  # β_0 beside the vector β
            return Key(stem, False, label + "0", 0)
        return Key(stem, False, label, max(fewer) if is_member else min(fewer))


def _below_brackets(node: s.Node) -> Iterator[Symbol]:
    """The c of f(z)_c."""
    fence = fence_of(node)
    if isinstance(node, s.Scripted) and node.sub and fence and fence.opening in "([" and not node.sup:
        yield from (x for x in _letters_in(node.sub) if _is_small(x) and not x.upright and x.stem.text not in "xyz")


def _variates(use: _Use) -> Iterator[Symbol]:
    if use.symbol.stem.text in _DENSITIES and (fence := fence_of(use.following)) and fence.opening == "(":
        yield from filter(None, map(as_symbol, fence.body.items))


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


def _is_bracket(node: s.Node) -> bool:
    return (fence := fence_of(node)) is not None and fence.opening in ("(", "[")


def _words(side: s.Node, is_left: bool) -> Iterator[str]:
    """Bare letters before a bracket are a word if they are many, or are what an equation defines."""
    for node in (node for node in walk(side) if isinstance(node, s.Row)):
        for item, following in zip(node.items, [*node.items[1:], None], strict=False):
            glyph = item.base if isinstance(item, s.Scripted) else item
            if isinstance(glyph, s.Glyph) and glyph.run:
                is_called, is_whole = (
                    bool(following and _is_bracket(following)),
                    is_left and node is side and item is node.items[0],
                )
                is_long = len(glyph.text) > 2
                if (is_called and (is_long or (is_whole and len(node.items) == 2)) and not glyph.bold) or (
                    is_long
                    and is_whole
                    and len(node.items) == 1
                    and (glyph.text[1:].islower() or glyph.text in spellings.ACRONYMS)
                ):
                    yield glyph.text


def _below(symbol: Symbol) -> list[s.Node]:
    """`jL-1` is j and L − 1."""
    if len(symbol.sub) == 1 and isinstance(only := symbol.sub[0], s.Row) and only.items[1:]:
        *first, last = letters(only.items[0])
        return [*first, replace(only, items=(last, *only.items[1:]))]
    return list(symbol.sub)


def _letters_in(node: s.Node | None) -> Iterator[Symbol]:
    glyphs = (part for part in walk(node) if isinstance(part, s.Glyph | s.Scripted))
    primed = set[int]()
    for part in glyphs:
        if isinstance(part, s.Scripted):
            if part.primes and (symbol := as_symbol(replace(part, sub=None, sup=None))):
                primed.add(id(part.base))
                yield symbol
        elif id(part) not in primed:
            yield from filter(None, map(as_symbol, letters(part)))


def _is_word_above(run: s.Glyph, symbol: Symbol) -> bool:
    """Two bare letters are a product, unless they mark an estimate."""
    return (
        len(run.text) > 1
        and symbol.stem.text != "e"
        and (run.is_word or len(run.text) > 2 or bool(symbol.stem.accents))
    )


def _has_letter(script: s.List) -> bool:
    found = list(_letters_in(script))
    return (
        len(found) == 1
        and found[0].stem.text != "T"
        and found[0].stem.text not in GREEK.keys() - {"ell"}
        and word_of(items_of(script)[0]) != "-"
    )


def _is_raised(use: _Use) -> bool:
    """A vector has no power, and nobody defines one."""
    symbol = use.symbol
    is_vector = symbol.bold and symbol.stem.text[0].islower()
    return bool(
        symbol.sup
        and _has_letter(symbol.sup)
        and symbol.stem.text != "e"
        and (is_vector or (use.is_left and _is_stepped_above(symbol)))
    )


def _is_stepped_above(symbol: Symbol) -> bool:
    return bool(symbol.sub) or any(x.stem.text in ("l", "ell", "L") for x in _letters_in(symbol.sup))


def _is_small(symbol: Symbol) -> bool:
    return symbol.stem.text == "ell" or (len(symbol.stem.text) == 1 and symbol.stem.text.islower())


def _stepped(item: s.Node) -> Symbol | None:
    """The t of `t - 1`."""
    match items_of(item):
        case (letter, s.Operator(text="+" | "-"), s.Number()):
            return as_symbol(letter)
    return None


def _bound(sign: s.Node) -> Iterable[Symbol]:
    if not (isinstance(sign, s.Scripted) and sign.sub):
        return ()
    found = filter(None, map(as_symbol, bound_by(sign.sub)))
    return found if word_of(sign) in ("sum", "prod") else (x for x in found if x.stem.text in "ijklmnct")
