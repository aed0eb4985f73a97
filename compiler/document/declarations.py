"""The names of a slice, declared and defined in the language's own words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from eqc.compiler.elaborate.names.scopes import Stem
from eqc.grammar import syntax as s

from . import evidence, ranges
from .evidence import Quality
from .page import Formula
from .ranks import Ranks
from .resolution import Document
from .shorthand import SQUARED
from .slices import Piece, Slice, index_letters
from .symbols import NOWHERE, Key, Kind, Mention, items_of, latex, mention_in, mentions, shown

OPEN = "n_{{\\mathrm{{size{}}}}}"
"""How a size is spelled that is still to be solved."""
_MATRICES = {
    Quality.MATRIX, Quality.SQUARE, Quality.SYMMETRIC, Quality.DEFINITE, Quality.ORTHOGONAL, Quality.DIAGONAL,
}  # fmt: skip
_SETS = {Quality.DEFINITE: "SPD", Quality.SYMMETRIC: "Sym", Quality.ORTHOGONAL: "Orth"}
_SLOTS = "abc"
_ACTIVATIONS = ("sigma", "phi", "varphi", "psi")


def stated_ranks(document: Document, at: Formula, keys: Iterable[Key]) -> dict[Key, int]:
    found = {key: rank for key in keys if (rank := document.declared_ranks.get(key)) is not None}
    for key in (key for key in keys if key not in found and key.kind in (Kind.VALUE, Kind.FUNCTION)):
        for fact in document.evidence.about(key, at):
            if key.kind == Kind.FUNCTION and fact.formula.number > at.number and fact.formula.sentence != at.sentence:
                continue
            sizes = evidence.dimensions(fact.members) if fact.members else None
            if sizes is not None and not (key.bold and not sizes and fact.count == key.family):
                found[key] = len(sizes) + fact.count - key.family
            elif key.kind == Kind.VALUE and (fact.formula.passage == at.passage or fact.formula.number < at.number):
                is_matrix = fact.qualities & _MATRICES and key.is_capital
                if is_matrix or (
                    fact.qualities & {Quality.VECTOR, Quality.PROBABILITIES}
                    and fact.formula.passage == at.passage
                    and not key.is_capital
                ):
                    found[key] = (2 if is_matrix else 1) + fact.count - key.family
            if key in found:
                break
    return found


class Declarations:
    def __init__(
        self,
        document: Document,
        own: Slice,
        ranks: Ranks,
        statements: Sequence[s.Node],
        factors: Sequence[s.Node],
        first: int,
    ) -> None:
        self.document, self.at, self.slice, self.ranks, self.first = document, own.at, own, ranks, first
        self.choices = own.choices
        self.beginnings = ranges.Beginnings(own, statements, first)
        self.beginnings.note(factors, dict.fromkeys(ranges.free_letters(factors), 1))
        pieces = [piece for group in own.pieces.values() for piece in group]
        self.nodes = [*statements, *factors, *(part for piece in pieces for part in (piece.left, piece.body))]
        self.fixed = list(dict.fromkeys(x for piece in pieces for x in self._unbound(piece)))
        """The indices that a definition has on its right alone. Each is one value throughout."""
        self.letters = index_letters(self.nodes)
        self.keys = list(dict.fromkeys(name.key for name in mentions(self.nodes)))
        self.labels = _apart(self.keys, {name.key for name in mentions(self.nodes) if name.indices[name.key.family :]})
        self.open_sizes, self._numbers = list[str](), count(1)
        self._stated = dict[str, str]()
        self._length = self._of_chain(factors)
        """A chain of distributions must know where it ends before any size is solved."""

    def _of_chain(self, factors: Sequence[s.Node]) -> str:
        if not any(name.indices for name in mentions(factors)):
            return ""
        ends = (x for name in mentions(self.nodes) for x in mentions(name.indices) if x.key.kind == Kind.SIZE)
        known = [name.key for name in ends] or [x for x in self.document.declared_sizes if x.stem == Stem("T")]
        return self._name(known[0]) if known else self.open_size()

    def _unbound(self, piece: Piece) -> list[Key]:
        own = {name.key for name in mentions([*piece.left.indices, *piece.left.arguments])}
        return [key for key in ranges.free_letters([piece.body]) if key not in own]

    def latex(self, node: s.Node) -> str:
        return latex(node, self.labels)

    def _name(self, key: Key, *indices: str) -> str:
        return self.latex(Mention(NOWHERE, key, tuple(s.Glyph(NOWHERE, index) for index in indices)))

    # Sizes.

    def open_size(self) -> str:
        self.open_sizes.append(OPEN.format(next(self._numbers)))
        return self.open_sizes[-1]

    def sizes(self) -> Iterator[str]:
        named = [self._name(key) for key in self.keys if key.kind == Kind.SIZE and not key.is_declared]
        return (f"size {name}" for name in (*named, *self.open_sizes))

    def _size(self, stated: s.Node) -> str:
        """A letter that only names a dimension is the same size wherever it does."""
        if not any(mentions(stated)):
            return self.latex(stated)
        name = mention_in(stated)
        if name and name.key in self.keys and name.key.kind == Kind.SIZE:
            return self.latex(stated)
        if (text := self.latex(stated)) not in self._stated:
            self._stated[text] = self.open_size()
        return self._stated[text]

    def size_spellings(self) -> dict[str, str]:
        sizes = (key for key in (*self.keys, *self.document.declared_sizes) if key.kind == Kind.SIZE)
        return {"_".join(filter(None, (x.stem.ascii, self.labels.get(x, x.label)))): self._name(x) for x in sizes}

    def size_letters(self) -> dict[str, str]:
        """Those that nothing else in the reading is spelled with."""
        taken = {*_SLOTS, "e", "d", "T", "I", *(key.stem.text for key in self.keys)}
        return {
            f"n_size{self.open_sizes.index(size) + 1}": text
            for text, size in self._stated.items()
            if len(text) == 1 and text.isalpha() and text not in taken and not self.document.page.statements
        }

    def _range(self, letter: str, first: int) -> str:
        return f"{letter} \\in \\{{{first}, \\dots, {self._length or self.open_size()}\\}}"

    def quantifiers(self, parts: Sequence[s.Node], starts: Mapping[Key, int] | None, tests: Sequence[str] = ()) -> str:
        """For the letters that choose members. Those of elements take their ranges from the shapes."""
        letters = [x for x in ranges.free_letters(parts) if x in ranges.choosing(parts) and x not in self.fixed]
        listed = [self._range(self._name(x), self.first if starts is None else starts.get(x, 1)) for x in letters]
        return f" \\quad \\text{{for }} {', '.join([*listed, *tests])}" if listed or tests else ""

    # Inputs.

    def inputs(self, laws: Mapping[Key, s.Node | None]) -> Iterator[str]:
        for key in self.fixed:
            yield f"given {self._name(key)} \\in [{self.open_size()}]"
        for key in (key for key in self.keys if not key.is_declared and key not in self.slice.pieces):
            if key.kind == Kind.FUNCTION and not self._is_usual(key):
                yield f"given {self._members(key)[0]} : {self._signature(key)}{self._members(key)[1]}"
            elif key.kind == Kind.VALUE and key not in self.letters:
                name, quantifiers = self._members(key)
                law = f" \\sim {self.latex(law)}" if (law := laws.get(key)) else ""
                yield f"{'random' if key in laws else 'given'} {name} \\in {self._set(key)}{law}{quantifiers}"
                yield from self._orthonormal(key)

    def _members(self, key: Key) -> tuple[str, str]:
        slots = _SLOTS[: key.family]
        listed = [self._range(slot, self.beginnings.of(key, position)) for position, slot in enumerate(slots)]
        return self._name(key, *slots), f" \\quad \\text{{for }} {', '.join(listed)}" if listed else ""

    def _stated_sizes(self, key: Key, rank: int) -> list[s.Node] | None:
        for fact in (fact for fact in self.document.evidence.about(key, self.at) if fact.members):
            assert fact.members
            if (sizes := evidence.dimensions(fact.members)) and len(sizes) == rank and fact.count == key.family:
                return None if self.choices.holds("the sizes are not as stated elsewhere on the page") else sizes
        return None

    def _set(self, key: Key) -> str:
        rank, qualities = self.ranks.of(key), self.document.evidence.qualities(key, self.at)
        stated = self._stated_sizes(key, rank)
        sizes = list(map(self._size, stated)) if stated else [self.open_size() for _ in range(rank)]
        kind = next((name for quality, name in _SETS.items() if quality in qualities), "")
        if rank == 2 and kind and (kind != "Orth" or Quality.SQUARE in qualities):
            return f"\\operatorname{{{kind}}}({sizes[0]})"
        if rank == 2 and Quality.SQUARE in qualities and not stated:
            sizes[1] = sizes[0]
        if rank == 1 and Quality.PROBABILITIES in qualities:
            return f"\\Delta^{{{sizes[0]}}}"
        is_target = rank == 1 and key.stem in (Stem("y"), Stem("t")) and self.document.has_one_hot
        if is_target and self.choices.holds(f"{shown(key)} adds up to 1"):
            return f"\\Delta^{{{sizes[0]}}}"
        intervals = (
            evidence.interval(fact.members) for fact in self.document.evidence.about(key, self.at) if fact.members
        )
        if not rank and (interval := next(filter(None, intervals), None)):
            return self.latex(interval)
        is_positive = Quality.POSITIVE in qualities or key in self.slice.positive or key.label.endswith(SQUARED)
        return _reals(sizes) + ("_{>0}" if is_positive and not rank else "")

    def _orthonormal(self, key: Key) -> Iterator[str]:
        """Pages call a tall matrix orthogonal too."""
        qualities = self.document.evidence.qualities(key, self.at)
        if Quality.ORTHOGONAL in qualities and (key.family, self.ranks.of(key)) == (1, 1):
            both = ", ".join(self._range(slot, self.beginnings.of(key, 0)) for slot in "ab")
            product = f"{self._name(key, 'a')}^\\top {self._name(key, 'b')}"
            yield f"assume {product} = \\delta_{{ab}} \\quad \\text{{for }} {both}"
        elif Quality.ORTHOGONAL in qualities and Quality.SQUARE not in qualities and self.ranks.of(key) == 2:
            name = self._name(key)
            yield f"assume ({name})^\\top {name} = \\mathbf{{I}}"
            if self.choices.holds(f"{shown(key)} is square"):
                yield f"assume {name} ({name})^\\top = \\mathbf{{I}}"
                yield f"assume \\det({name})^2 = 1"

    def _is_usual(self, key: Key) -> bool:
        is_sigma = key.stem == Stem("sigma") and not key.label
        return is_sigma and self.choices.holds("σ is the logistic function")

    def _signature(self, key: Key) -> str:
        calls = [name for name in mentions(self.nodes) if name.key == key]
        arguments = next((name.arguments for name in calls if name.brackets), ())
        forms = [self.ranks.form(items_of(argument)) for argument in arguments] or [None]
        wholes = [x.key.family - len(x.indices) if x else 0 for x in map(mention_in, arguments)] or [0]
        sizes = [max(0, whole) if form is None else form.rank for form, whole in zip(forms, wholes, strict=True)]
        rank = self.ranks.of(key)
        is_number = self.ranks.known.get(key) == 0
        is_primed = any(name.primes for name in calls) or (key in self.document.primed and not is_number)
        if len(sizes) == 1 and (sizes[0] or rank) and (is_primed or (rank == sizes[0] and self._is_elementwise(key))):
            self.choices.assume(f"{shown(key)} acts on each element")
            sizes, rank = [0], 0
        domain = " \\times ".join(_reals([self.open_size() for _ in range(size)]) for size in sizes)
        bound = "_{>0}" if key in self.slice.positive else ""
        return f"{domain} \\to {_reals([self.open_size() for _ in range(rank)])}{bound}"

    def _is_elementwise(self, key: Key) -> bool:
        return key.stem.text in _ACTIVATIONS or self.choices.holds(f"{shown(key)} acts on each element")

    # Definitions.

    def definitions(self) -> Iterator[tuple[str, Piece | None]]:
        for key, pieces in self.slice.pieces.items():
            starts = self.beginnings.letters(key)
            for piece in pieces:
                listed = [
                    self._range(self._name(letter), start) for letter, start in starts.items() if piece is pieces[0]
                ]
                quantifiers = f" \\quad \\text{{for }} {', '.join(listed)}" if listed else ""
                yield f"{self.latex(piece.left)} = {self.latex(piece.body)}{quantifiers}", piece
            if key.family == 1 and starts and self.slice.is_recurrent(key):
                yield from ((text, None) for text in self._first_values(key, pieces[0], starts))

    def _first_values(self, key: Key, piece: Piece, starts: Mapping[Key, int]) -> Iterator[str]:
        """Any at all, where the page gives none."""
        letter, offset = ranges.shifted(piece.left.indices[0]) or (None, 0)
        given = set(self.beginnings.given_values(key, 0))
        for index in range(self.beginnings.of(key, 0), starts.get(letter, 1) + offset) if letter else ():
            if index not in given:
                start = self._name(
                    replace(key, label=f"{key.label}start{index - self.beginnings.of(key, 0) or ''}", family=0)
                )
                yield f"given {start} \\in {_reals([self.open_size() for _ in range(self.ranks.of(key))])}"
                yield f"{self.latex(Mention(NOWHERE, key, (s.Number(NOWHERE, str(index)),)))} = {start}"

    def distributions(self, factors: Sequence[s.Node]) -> str:
        """A variable that some sum runs over is finite."""
        finite = (
            x for name in mentions(factors) for x in map(mention_in, name.arguments) if x and x.key in self.letters
        )
        sets = [f"{self._name(key)} \\in [{self.open_size()}]" for key in dict.fromkeys(x.key for x in finite)]
        return f"given {', '.join(map(self.latex, factors))}{self.quantifiers(factors, {}, sets)}"

    def factor(self, piece: Piece) -> str:
        parts = [piece.left, piece.body]
        return f"{self.latex(piece.left)} = {self.latex(piece.body)}{self.quantifiers(parts, {})}"


def _reals(sizes: Sequence[str]) -> str:
    times = " \\times "
    return f"\\mathbb{{R}}^{{{times.join(sizes)}}}" if sizes else "\\mathbb{R}"


def _apart(keys: Collection[Key], indexed: Collection[Key]) -> dict[Key, str]:
    """Labels, to go above, for the names that share their letter with another or have elements."""
    labels, taken = dict[Key, str](), set[tuple[Stem, bool, str]]()
    keys = [key for key in keys if key.kind != Kind.FORMAL]  # one hides its namesake
    stems = Counter(key.stem for key in keys)
    for key in sorted(keys, key=lambda x: (not x.is_declared, x.kind != Kind.DENSITY, x.family, x.kind != Kind.VALUE)):
        label = key.label
        while (key.stem, key.bold, label) in taken and not key.is_declared:
            label += "size" if key.kind == Kind.SIZE else "each" if key.family else "other"
        taken.add((key.stem, key.bold, label))
        if label and (stems[key.stem] > 1 or key in indexed) and key.kind != Kind.DENSITY:
            labels[key] = label
    return labels
