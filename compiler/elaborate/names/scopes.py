"""Names with their labels, the scopes that hold them, and which name a scripted symbol means."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from itertools import combinations

from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Span
from eqc.grammar.keywords import DECLARATIONS
from eqc.grammar.vocabulary import ACCENTS, GREEK, SUBSCRIPTS

Pattern = tuple[str | None, ...]
"""The items of a script: a label's text, or None where an index stands."""

BARE_WORDS = {
    "exp", "log", "ln", "sin", "cos", "tan", "tanh", "sinh", "cosh", "arctan", "det", "erf", "sign", "abs", "ReLU",
    "sig", "softplus", "GELU", "softmax", "colsoftmax", "rowsoftmax", "tr", "Tr", "trace", "diag", "flatten", "len",
    "pad", "sg", "max", "min", "argmax", "argmin", "concat", "expm", "training", "Adam", "SGD", "Momentum", "Norm",
    "Uniform", "Bernoulli", "Categorical", "Poisson", "Var", "Cov",
}  # fmt: skip
"""The prelude's words that need no `\\operatorname`. Adding one would change how a product of letters reads."""

BINDERS = {"sum", "prod", "max", "min", "argmax", "argmin", "concat", "sup", "inf", "lim"}
_SOLVERS = ("fix", "argmin", "argmax", "min", "max", "sup", "inf")
BOUNDS = {"sup": "max", "inf": "min"}
_FEW = 8
_SIGN_WORDS = {"*": "star", "-": "minus", "+": "plus"}


@dataclass(frozen=True)
class Stem:
    """A name without its scripts. Bold and upright type are not part of it."""

    text: str
    font: str = ""
    accents: tuple[str, ...] = ()
    primes: int = 0

    @property
    def ascii(self) -> str:
        font = {"cal": ["cal"], "blackboard": ["bb"]}.get(self.font, [])
        return "_".join([self.text, *font, *self.accents, *["prime"] * self.primes])


@dataclass(frozen=True)
class Name:
    stem: Stem
    sub: Pattern = ()
    """Up to its last label."""
    sup: Pattern = ()

    @property
    def ascii(self) -> str:
        labels = ("".join(part or "" for part in script) for script in (self.sub, self.sup))
        return "_".join(filter(None, (self.stem.ascii, *labels)))

    def unicode(self, greek: Container[str] = GREEK) -> str:
        """`greek` are the parts that stand for Greek letters."""
        stem, glyphs = self.stem, {word: glyph for word, glyph in GREEK.items() if word in greek}
        below, above = ("".join(glyphs.get(part, part) for part in script if part) for script in (self.sub, self.sup))
        lowered = {plain: small for small, plain in SUBSCRIPTS.items()}
        if below:
            below = "".join(map(lowered.__getitem__, below)) if below.isdigit() else f"_{below}"
        above = next((sign for sign, word in _SIGN_WORDS.items() if word == above), above)
        letter = glyphs.get(stem.text, stem.text) + "".join(ACCENTS[accent] for accent in stem.accents)
        return letter + "′" * stem.primes + below + (f"^{above}" if above else "")


class EntityKind(StrEnum):
    # Declared with the keyword of that spelling.
    SIZE = auto()
    CONST = auto()
    GIVEN = auto()
    PARAM = auto()
    STATE = auto()
    RANDOM = auto()

    # Declared with `given`, but no tensor.
    UNSPECIFIED = auto()
    """A function without a formula."""
    DISTRIBUTION = auto()
    """The product of its factors, each with a formula or without."""

    # Defined.
    DEFINED = auto()
    """A tensor."""
    FUNCTION = auto()
    SET = auto()
    TUPLE = auto()
    """Several variables of a distribution under one name, such as a trajectory."""
    RULE = auto()

    # Introduced by `examples`.
    EXAMPLE = auto()
    COUNT = auto()
    """The number of examples."""

    # Bound within a statement.
    INDEX = auto()
    FORMAL = auto()
    """An argument of a function, or the variable of an integral or a solver."""
    EXTENT = auto()
    """A size that the shape of an argument gives."""
    OBJECTIVE = auto()
    """The L of a rule."""

    # The language's own.
    BUILTIN = auto()
    CONSTANT = auto()


SIZES = (EntityKind.SIZE, EntityKind.COUNT)
MUTABLE = (EntityKind.PARAM, EntityKind.STATE)
"""What a step can assign to."""
INPUTS = (EntityKind.GIVEN, *MUTABLE)
_DECLARED = frozenset(map(EntityKind, DECLARATIONS))
_CALLABLE = (
    EntityKind.FUNCTION, EntityKind.BUILTIN, EntityKind.UNSPECIFIED, EntityKind.DISTRIBUTION, EntityKind.RULE,
    EntityKind.OBJECTIVE,
)  # fmt: skip


@dataclass(eq=False)
class Entity:
    """What a name stands for."""

    name: Name
    kind: EntityKind
    span: Span | None = None
    bold: bool = False
    key: str = ""
    """Its spelling outside the file."""
    fenced: bool = False
    """Introduced with brackets round its superscript, as in h^{(t)}."""
    example_above: bool = False
    """Introduced with the example index as its superscript."""
    examples: tuple[Entity, ...] = ()
    """The example letters that it was introduced with, in their order."""
    is_scalar: bool = False
    """Declared as a single number."""
    is_integer: bool = False
    """Declared as a single integer."""
    used_whole: bool = False
    """A formal argument that its function indexes, transposes or takes the norm of."""
    varied: bool = False
    """Something is differentiated by it, or evaluated with it replaced."""
    is_solution: bool = False
    """A function that a differential equation defines."""
    time: Entity | None = None
    """On the right of a differential equation, a solution's name stands for its value at this time."""
    arity: int = 0
    formals: tuple[s.Node, ...] = ()
    """A function's arguments, as its definition writes them, or a tuple's parts."""
    factors: tuple[s.List, ...] = ()
    """The variables in each declaration of a distribution."""
    letters: frozenset[Stem] = frozenset()
    """Those that the quantifiers of its declarations give a range."""
    head: s.Node | None = None
    """A distribution's name as it was declared."""
    upright: bool = False
    """Introduced in upright type."""
    greek: Container[str] = frozenset(GREEK)
    """The parts of its name that are Greek letters. In `W_{\\text{xi}}`, xi is not."""

    def __post_init__(self) -> None:
        self.key = self.key or self.name.ascii

    @property
    def is_declared(self) -> bool:
        """Is it a size or a tensor that a declaration introduces?"""
        return self.kind in _DECLARED

    @property
    def is_index(self) -> bool:
        return self.kind in (EntityKind.INDEX, EntityKind.EXAMPLE)

    @property
    def is_callable(self) -> bool:
        return self.kind in _CALLABLE


@dataclass(frozen=True)
class Symbol:
    """A letter or word as it is written, with its scripts taken apart."""

    span: Span
    stem: Stem
    bold: bool
    sub: tuple[s.Node, ...]
    sup: s.List | None
    base: s.Glyph | None = field(default=None, compare=False)

    @property
    def upright(self) -> s.Glyph | None:
        """Its base, if that is in upright type."""
        return self.base if self.base and self.base.font == "upright" else None

    @property
    def is_letter(self) -> bool:
        """Could this be an index?"""
        return not (self.sub or self.sup or self.bold or self.stem.font) and is_one_glyph(self.stem.text)


@dataclass(frozen=True)
class Match:
    entity: Entity
    indices: tuple[s.Node, ...]
    examples: tuple[Entity, ...]
    power: s.List | None
    """The superscript, or the end of it, that is no part of the name."""


@dataclass(eq=False)
class Scope:
    parent: Scope | None = None
    prelude: bool = False
    entities: dict[Stem, list[Entity]] = field(default_factory=dict)
    header: Scope | None = None
    """For a section, what stands above the file's first one."""
    indices: list[Entity] = field(default_factory=list)
    layout: str = ""
    """What a `layout` statement here says."""
    is_printed: bool = False
    """What is read in it is only compared with another reading. See braces.py."""
    is_claim: bool = False
    is_differentiated: bool = False
    point: Entity | None = None
    """Where a function is taken, if it is written without its argument. See resolve/pointwise.py."""
    _by_label: dict[Stem, tuple[object, int, dict[str, list[int]]]] = field(default_factory=dict, repr=False)

    @property
    def has_numerator_layout(self) -> bool:
        return next((scope.layout for scope in self.outward() if scope.layout), "") == "numerator"

    @property
    def lies_in_claim(self) -> bool:
        return any(scope.is_claim for scope in self.outward())

    def add(self, entity: Entity) -> Entity:
        if entity.is_index:
            self.indices.append(entity)
        self.entities.setdefault(entity.name.stem, []).append(entity)
        return entity

    def inside(self, *entities: Entity) -> Scope:
        inner = Scope(self)
        for entity in entities:
            inner.add(entity)
        return inner

    def outward(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def stems(self) -> Iterable[Stem]:
        return self.entities

    def own(self, stem: Stem) -> Sequence[Entity]:
        return self.entities.get(stem, ())

    def all(self) -> Iterator[Entity]:
        return (entity for scope in self.outward() for stem in scope.stems() for entity in scope.own(stem))

    def declared(self) -> Iterator[Entity]:
        """All but the prelude's."""
        scopes = (scope for scope in self.outward() if not scope.prelude)
        return (entity for scope in scopes for group in scope.entities.values() for entity in group)

    def spelled(self, stem: Stem) -> Iterator[Entity]:
        return (entity for scope in self.outward() for entity in scope.own(stem))

    def bound(self) -> set[Stem]:
        """The letters that an operator, a quantifier or a left side binds here. `examples` itself binds nothing."""
        indices = [entity for scope in self.outward() for entity in scope.indices]
        return {index.name.stem for index in indices if index.kind == EntityKind.INDEX or indices.count(index) > 1}

    def knows_word(self, glyph: s.Glyph, primes: int) -> bool:
        stems = {stem_of(glyph, primes), stem_of(glyph, 0)}
        scopes = (scope for scope in self.outward() if not scope.prelude or glyph.text in BARE_WORDS)
        return any(scope.own(stem) for scope in scopes for stem in stems)

    def example(self, node: s.Node) -> Entity | None:
        """The example index, if `node` is that letter."""
        symbol = as_symbol(node)
        found = self.find(symbol) if symbol and symbol.is_letter else None
        return found.entity if found and found.entity.kind == EntityKind.EXAMPLE else None

    def find(self, symbol: Symbol) -> Match | None:
        """The longest known name that the symbol starts with. Of equals, the innermost."""
        return next(iter(self.matches(symbol)), None)

    def matches(self, symbol: Symbol) -> list[Match]:
        found, twins = [], dict[Entity, int]()
        for depth, scope in enumerate(self.outward()):
            for entity in scope.labelled(symbol, self):
                twins |= dict.fromkeys(scope.twins(entity), depth)
                if match := self._match(entity, symbol):
                    length = sum(len(part or "") for part in entity.name.sub) + len(entity.name.sup)
                    misfit = entity.is_scalar and bool(match.indices)  # K_{mn} is an element of 𝐊, not of the size K
                    found.append(((-length, twins.get(entity, depth), misfit, entity.bold != symbol.bold), match))
        return [match for _, match in sorted(found, key=lambda pair: pair[0])]

    def _labels_in(self, symbol: Symbol) -> list[str]:
        """Whatever neighbouring items of a script spell, with its example letters or without them."""
        scripts = [symbol.sub, superscript_items(symbol.sup)[0] if symbol.sup else ()]
        scripts += [tuple(item for item in items if not self.example(item)) for items in scripts]
        texts = [[label_text(item) or "?" for item in items] for items in scripts]
        runs = ("".join(own[start:end]) for own in texts for start, end in combinations(range(len(own) + 1), 2))
        return list(dict.fromkeys(("", *runs)))

    def labelled(self, symbol: Symbol, reader: Scope) -> Sequence[Entity]:
        """Its own names that may match. There may be thousands with one stem, so they are looked up by last label."""
        if len(own := self.own(stem := symbol.stem)) < _FEW:
            return own
        labels = reader._labels_in(symbol)
        listed, count, positions = self._by_label.get(stem, (None, 0, {}))
        count, positions = (count, positions) if listed is own else (0, {})  # a list only grows, but may be replaced
        for position in range(count, len(own)):
            name = own[position].name
            positions.setdefault(next(filter(None, reversed((*name.sub, *name.sup))), ""), []).append(position)
        self._by_label[stem] = own, len(own), positions
        return [own[k] for k in sorted(k for label in labels for k in positions.get(label, ()))]

    def twins(self, entity: Entity) -> list[Entity]:
        """The header's names that a section's does not hide: the size K and the keys 𝐊 are two."""
        others = (
            (other for other in self.header.own(entity.name.stem) if other.name == entity.name) if self.header else ()
        )
        return [other for other in others if other.bold != entity.bold and (entity if other.bold else other).is_scalar]

    def _match(self, entity: Entity, symbol: Symbol) -> Match | None:
        if entity.is_index:
            return None if symbol.sub or symbol.bold else Match(entity, (), (), symbol.sup)
        if symbol.bold and symbol.stem == Stem("I") and not entity.bold:
            return None
        above, power = list[s.Node](), symbol.sup
        if symbol.sup and (entity.name.sup or entity.example_above):
            items, fenced, rest = superscript_items(symbol.sup)
            plain = [item for item in items if not (entity.example_above and self.example(item))]
            taken = _take_labels(entity.name.sup, plain) if fenced or not entity.fenced else None
            if taken is not None and len(taken) == entity.name.sup.count(None):
                above, power = taken + [item for item in items if item not in plain], rest
            elif entity.name.sup:
                return None
        elif any(entity.name.sup) or (entity.name.sup and symbol.sub):
            return None
        below = _take_labels(entity.name.sub, symbol.sub)
        if below is None:  # the example index may stand before a label
            before = [item for item in symbol.sub if self.example(item)]
            below = _take_labels(entity.name.sub, [item for item in symbol.sub if item not in before])
            if below is None:
                return None
            below += before
        if entity.kind in (EntityKind.FUNCTION, EntityKind.BUILTIN, EntityKind.SET) and not entity.examples:
            return Match(entity, (*above, *below), (), power)
        examples = [(item, self.example(item)) for item in (*above, *below)]
        return Match(entity, tuple(i for i, e in examples if not e), tuple(e for _, e in examples if e), power)


def _take_labels(pattern: Pattern, items: Sequence[s.Node]) -> list[s.Node] | None:
    """What is left of `items` when they spell the pattern's labels, or None if they do not."""
    rest, left = list(items), list[s.Node]()
    for label in pattern:
        if label is None:
            left += rest[:1]
            del rest[:1]
            continue
        spelled = ""
        while rest and len(spelled) < len(label):
            spelled += label_text(rest.pop(0)) or "?"
        if spelled != label:
            return None
    return left + rest


def big_operator(node: s.Node) -> str | None:
    """The operator's name, if `node` is one that binds the indices under it."""
    if isinstance(node, s.Scripted) and node.sub and isinstance(node.base, s.Mark | s.Glyph):
        word = node.base.text
        return BOUNDS.get(word, word) if word in BINDERS or real_binding(node) else None
    return None


def real_binding(node: s.Node) -> s.Chain | None:
    """The `z ← a` or `z ∈ ℝⁿ`, or any other set of reals, under `fix` or an extremum."""
    if not (isinstance(node, s.Scripted) and node.sub and getattr(node.base, "text", "") in _SOLVERS):
        return None
    if not isinstance(chain := unwrap(node.sub), s.Chain) or chain.relations[1:]:
        return None
    sign = chain.relations[0].text
    return chain if sign == "←" or (sign == "∈" and _is_set_of_reals(chain.operands[1])) else None


def _is_set_of_reals(node: s.Node) -> bool:
    match unwrap(node):
        case s.Scripted(base=s.Glyph(text="Delta"), sup=s.List()):
            return True
        case s.Scripted(base=base):
            return _is_set_of_reals(base)
        case s.Glyph(text="R", font="blackboard") | s.Fenced(opening="(" | "[", body=s.List(items=(_, _))):
            return True
        case s.Row(items=(s.Glyph(text="Sym" | "SPD"), s.Fenced())):
            return True
    return False


def is_one_glyph(text: str) -> bool:
    return len(text) == 1 or text in GREEK


def stem_of(glyph: s.Glyph, primes: int = 0) -> Stem:
    return Stem(glyph.text, "" if glyph.font == "upright" else glyph.font, glyph.accents, primes)


def unwrap(node: s.Node) -> s.Node:
    """The single thing inside a list, a row or invisible braces."""
    while True:
        match node:
            case s.List(items=(inner,)) | s.Row(items=(inner,)) | s.Fenced(opening="{", body=inner):
                node = inner
            case _:
                return node


def as_symbol(node: s.Node) -> Symbol | None:
    match unwrap(node):
        case s.Glyph() as glyph:
            return Symbol(node.span, stem_of(glyph), glyph.bold, (), None, glyph)
        case s.Scripted(base=base, sub=sub, sup=sup, primes=primes):
            inner = as_symbol(base)
            if inner is None or (inner.sup and sup) or (inner.sub and sub):
                return None
            stem = replace(inner.stem, primes=inner.stem.primes + primes) if primes else inner.stem
            return Symbol(node.span, stem, inner.bold, inner.sub or script_items(sub), inner.sup or sup, inner.base)
    return None


def letters(node: s.Node) -> list[s.Node]:
    """A bare run as its letters. Its scripts go to the last."""
    glyph = node.base if isinstance(node, s.Scripted) else node
    if not (isinstance(glyph, s.Glyph) and glyph.run):
        return [node]
    span, exact = glyph.span, glyph.span.end - glyph.span.start == len(glyph.text)
    parts = [
        replace(
            glyph, text=letter, run=False, span=Span(span.source, span.start + k, span.start + k + 1) if exact else span
        )
        for k, letter in enumerate(glyph.text)
    ]
    if isinstance(node, s.Scripted):
        return [*parts[:-1], replace(node, base=parts[-1], span=replace(node.span, start=parts[-1].span.start))]
    return list(parts)


def script_items(script: s.List | None) -> tuple[s.Node, ...]:
    """Without a comma or an operator, each letter and each number is an item of its own."""
    if script is None:
        return ()
    row = unwrap(script)
    if isinstance(row, s.Fenced) and row.opening == "(" and row.body.separators:
        return row.body.items
    parts = row.items if isinstance(row, s.Row) else (row,)
    atoms = (part.base if isinstance(part, s.Scripted) else part for part in parts)
    if all(isinstance(atom, s.Glyph | s.Number | s.Mark) for atom in atoms) and not any(map(big_operator, parts)):
        return tuple(letter for part in parts for letter in letters(part))
    return script.items


def superscript_items(script: s.List) -> tuple[tuple[s.Node, ...], bool, s.List | None]:
    """A superscript as labels and indices: its items, whether they are in brackets, and a transpose after them."""
    row, rest = unwrap(script), None
    if isinstance(row, s.Row) and row.items[1:]:
        last = row.items[-1]
        if last == s.Mark(last.span, "top") or (isinstance(row.items[-2], s.Fenced) and label_text(last) == "T"):
            rest, script = s.List(last.span, (last,)), s.List(script.span, (s.Row(row.span, row.items[:-1]),))
        elif row.items[0] == s.Operator(row.span, "*"):  # x^{*2}
            return row.items[:1], False, s.List(row.span, (s.Row(row.span, row.items[1:]),))
    inner = unwrap(script)
    if isinstance(inner, s.Fenced) and inner.opening in "([":
        return script_items(inner.body), True, rest
    return script_items(script), False, rest


def label_text(node: s.Node) -> str | None:
    match unwrap(node):
        case s.Glyph() as glyph:
            return stem_of(glyph).ascii
        case s.Number(text=text):
            return text.replace(".", "_")
        case s.Operator(text=text):
            return _SIGN_WORDS.get(text)
        case s.Mark(text="infty" | "dagger" as text):
            return text
        case s.Scripted(base=base, sub=sub, sup=None, primes=primes):
            parts = [label_text(base), "prime" * primes, *map(label_text, script_items(sub))]
        case s.Row(items=items):
            parts = list(map(label_text, items))
        case _:
            return None
    return None if None in parts else "".join(part or "" for part in parts)
