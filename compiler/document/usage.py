"""What each symbol of a page is: which scripts are labels, which letters are indices, and which names are functions.

A spec declares these. A page shows them by use, so they are decided from all of its formulas at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from eqc.compiler.elaborate.names.free_variables import bound_by
from eqc.compiler.elaborate.names.scopes import (
    BARE_WORDS,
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
from .symbols import (
    BINDING,
    Key,
    Kind,
    fence_of,
    items_of,
    walk,
    word,
    word_of,
)

_USUAL_INDICES, _POSSIBLE_INDICES = "ijkt", ("l", "ell", "m", "n")
_USUAL_SIZES = "nNmMdDKp"
_ACTIVATIONS = ("sigma", "phi", "varphi", "psi", "h")
DENSITIES = ("p", "q", "P", "Q", "pi", "Pr")
PARAMETERS = ("theta", "phi", "psi", "varphi", "lambda", "omega", "eta")
"""The labels of a density that only name its parameters."""

Signature = tuple[Stem, bool, str]


@dataclass(frozen=True)
class _Use:
    symbol: Symbol
    following: s.Node | None
    is_left: bool
    """It is the whole left side of an equation, with its arguments."""
    is_alone: bool
    """It is a whole side, and no left one."""


class Usage:
    def __init__(self, sides: Sequence[tuple[s.Node, bool]], displayed: Sequence[s.Node], declared: Scope) -> None:
        """`sides` are all the page's, each with whether it is the left of an equation. `declared` has its comments."""
        self.declared = declared
        self.words = {text for side, is_left in sides for text in _words(side, is_left)}
        nodes = [node for side, _ in sides for node in walk(side)]
        uses = [use for side, is_left in sides for use in self._uses(side, is_left)]
        self.raised = {use.symbol.stem for use in uses if _is_raised(use)}
        self.has_transposes = any(spellings.is_transpose(getattr(node, "sup", None)) for node in nodes)
        self.named = {
            (use.symbol.stem, use.symbol.bold) for use in uses if use.is_left and not self.is_power(use.symbol)
        }
        self.stems = {use.symbol.stem for use in uses}
        self.bound = {x.stem for node in nodes if word_of(node) in BINDING for x in _bound(node)}
        self.stepped = {x.stem for use in uses for item in _below(use.symbol) if (x := _stepped(item)) and _is_small(x)}
        limits = {
            x.stem for node in nodes if word_of(node) in ("sum", "prod") for x in letters_in(getattr(node, "sup", None))
        }
        dimensions = {
            x.stem for node in nodes if spellings.is_reals(node) for x in letters_in(getattr(node, "sup", None))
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

    def _uses(self, side: s.Node, is_left: bool) -> Iterator[_Use]:
        below = {
            id(part)
            for node in walk(side)
            if isinstance(node, s.Scripted) and as_symbol(node)
            for part in walk(node.sub)
        }
        for node in (node for node in walk(side) if id(node) not in below):
            items = self.items(node) if isinstance(node, s.Row) else []
            for item, following in zip(items, [*items[1:], None], strict=False):
                if not isinstance(item, s.Fenced) and (symbol := as_symbol(item)):
                    is_whole = node is side and item is items[0] and len(items) <= 1 + bool(fence_of(following))
                    yield _Use(symbol, following, is_left and is_whole, is_whole and not is_left)

    def _learn(self, use: _Use) -> None:
        label, indices, power = self.parts(use.symbol)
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
        is_lone = len(self.items(arguments[0])) == 1 and as_symbol(self.items(arguments[0])[0]) is not None
        is_word = len(stem.text) > 1 and stem.text not in GREEK
        if fence.body.separators or is_word or (fence.opening == "(" and (is_lone or stem.text in "fg")):
            self.functions.add((replace(stem, primes=0), *signature[1:]))
            self.called.add((signature, len(indices)))
        if "|" in fence.body.separators:
            self.conditional.add(signature)

    def _always_called(self, uses: Sequence[_Use]) -> set[Signature]:
        """An activation is seldom applied to a name alone. It may be mentioned without its argument."""
        called, bare = set[Signature](), set[Signature]()
        for use in (use for use in uses if use.symbol.stem.text in _ACTIVATIONS and not self.is_power(use.symbol)):
            fence, signature = fence_of(use.following), (use.symbol.stem, use.symbol.bold, self.parts(use.symbol)[0])
            if fence and fence.opening == "(":
                called.add(signature)
            elif not use.is_alone:
                bare.add(signature)
        return called - bare

    def items(self, node: s.Node) -> list[s.Node]:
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

    def is_power(self, symbol: Symbol) -> bool:
        return self._scripts(symbol)[1] is not None

    def _has_index(self, item: s.Node) -> bool:
        if isinstance(unwrap(item), s.Colon):
            return True
        return any(x.stem in self.indices and not x.upright for x in letters_in(item))

    def _is_tag(self, item: s.Node) -> bool:
        """A small letter that can be neither an index nor a size."""
        symbol = as_symbol(item)
        return bool(symbol and symbol.is_letter and _is_small(symbol) and symbol.stem not in self.indices | self.sizes)

    def parts(self, symbol: Symbol) -> tuple[str, tuple[s.Node, ...], s.List | None]:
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
                label += label_text(item) or "".join(x.stem.ascii for x in letters_in(item)) or "mark"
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
        is_literal = all(x.stem in self.sizes or x.stem.text.isupper() for x in letters_in(item))
        is_mark = isinstance(unwrap(item), s.Operator | s.Mark) or any(getattr(x, "font", "") for x in walk(item))
        return is_literal and not is_mark and (symbol.stem, symbol.bold, position, count) in self.slots

    def is_size(self, stem: Stem) -> bool:
        """K′ is one too, unless a prime is how the page transposes."""
        is_capital = stem.text.isupper() and self.has_transposes
        return stem in self.sizes or (is_capital and replace(stem, primes=0) in self.sizes)

    def kind_of_function(self, stem: Stem, label: str) -> Kind:
        if stem.text not in DENSITIES or stem.accents:
            return Kind.FUNCTION
        is_conditional = (stem, False, label) in self.conditional
        if stem.text in ("pi", "Q"):
            return Kind.DENSITY if is_conditional and (stem, False) not in self.named else Kind.FUNCTION
        return Kind.DENSITY if is_conditional or label in ("", "data", *PARAMETERS) else Kind.FUNCTION

    def key(self, stem: Stem, bold: bool, label: str, indices: tuple[s.Node, ...]) -> Key:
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
        yield from (x for x in letters_in(node.sub) if _is_small(x) and not x.upright and x.stem.text not in "xyz")


def _variates(use: _Use) -> Iterator[Symbol]:
    if use.symbol.stem.text in DENSITIES and (fence := fence_of(use.following)) and fence.opening == "(":
        yield from filter(None, map(as_symbol, fence.body.items))


def is_bracket(node: s.Node) -> bool:
    return (fence := fence_of(node)) is not None and fence.opening in ("(", "[")


def _words(side: s.Node, is_left: bool) -> Iterator[str]:
    """Bare letters before a bracket are a word if they are many, or are what an equation defines."""
    for node in (node for node in walk(side) if isinstance(node, s.Row)):
        for item, following in zip(node.items, [*node.items[1:], None], strict=False):
            glyph = item.base if isinstance(item, s.Scripted) else item
            if isinstance(glyph, s.Glyph) and glyph.run:
                is_called, is_whole = (
                    bool(following and is_bracket(following)),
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


def letters_in(node: s.Node | None) -> Iterator[Symbol]:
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
    found = list(letters_in(script))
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
    return bool(symbol.sub) or any(x.stem.text in ("l", "ell", "L") for x in letters_in(symbol.sup))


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
