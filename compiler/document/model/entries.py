"""A page in; each statement that a spec of its model might hold out: comments, definitions, shapes and values."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from eqc.compiler.document import evidence, spellings
from eqc.compiler.document.comments import written
from eqc.compiler.document.page import Formula, Page
from eqc.compiler.document.symbols import NOWHERE, fence_of, items_of, listed, rewritten, row, walk, word, word_of
from eqc.compiler.elaborate.names.clause import Clause
from eqc.compiler.elaborate.names.quantifiers import read_quantifiers
from eqc.compiler.elaborate.names.scopes import Scope, Stem, Symbol, as_symbol, label_text, letters, unwrap
from eqc.compiler.elaborate.names.symbol_table import definition_clause
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Span, SpecError
from eqc.grammar.keywords import RELATIONS, Keyword

from . import words


@dataclass(frozen=True, eq=False)
class Entry:
    statement: s.Statement
    position: float
    """Its place among the page's formulas."""
    formula: Formula | None = None
    """None for a comment."""
    notes: tuple[str, ...] = ()
    """What it rests on besides its formula."""

    @property
    def span(self) -> Span:
        return self.statement.span

    @property
    def lines(self) -> list[str]:
        return list(written(self.statement))

    @property
    def spans(self) -> list[Span]:
        """Where each of its lines comes from."""
        return [statement.span for _, statement in s.flattened([self.statement])]

    @property
    def definition(self) -> Clause | None:
        return clause_of(self.statement)

    @property
    def head(self) -> s.Node:
        """Of one that the page offers: the name that it is about."""
        first = self.statement.items[0]
        return first.operands[0] if isinstance(first, s.Chain) else first


def clause_of(statement: s.Statement) -> Clause | None:
    """Its parts, if it is a plain definition."""
    with suppress(SpecError):
        return definition_clause(statement, (), Scope()) if statement.keyword == Keyword.NONE else None
    return None


def stating(keyword: Keyword, span: Span, head: s.Node, *parts: tuple[str, s.Node]) -> s.Statement:
    signs = tuple(s.Operator(NOWHERE, sign) for sign, _ in parts)
    return s.Statement(span, keyword, (s.Chain(span, (head, *(x for _, x in parts)), signs) if parts else head,))


def set_of(statement: s.Statement) -> s.Node:
    """That of a shape which the page states."""
    chain = statement.items[0]
    assert isinstance(chain, s.Chain)
    return chain.operands[1]


def scripts(symbol: Symbol) -> list[s.Node]:
    return [*(items_of(symbol.sup) if symbol.sup else ()), *symbol.sub]


def index_letters(symbol: Symbol) -> set[Stem]:
    """The italic letters in its scripts."""
    found = (as_symbol(x) for glyph in walk(scripts(symbol)) if isinstance(glyph, s.Glyph) for x in letters(glyph))
    return {x.stem for x in found if x and x.is_letter and not x.upright}


class Offers:
    def __init__(self, page: Page, section: str) -> None:
        own = [formula for formula in page.formulas if formula.section in ("", section)]
        stated = [x for x in own if not (x.is_comment or words.is_supposed(x))]
        self.comments = [Entry(x, at - 0.5) for at, name, x in page.statements if name in ("", section)]
        self.comments += [Entry(x.statement, x.number) for x in own if x.is_comment and x.statement]
        self.comments = [entry for entry in self.comments if entry.statement.keyword not in RELATIONS]
        equations = [entry for formula in stated for entry in _equations(formula)]
        clauses = filter(None, (entry.definition for entry in (*self.comments, *equations)))
        defined = {clause.symbol.stem.text for clause in clauses}
        equations = [replace(entry, statement=_respelled(entry.statement, defined)) for entry in equations]
        self.ranges = _ranges(own, equations)
        """Of the letters to which the page gives one, and no other."""
        shapes = [entry for formula in stated for entry in _shapes(formula)]
        sizes = _sizes([entry.statement for entry in (*self.comments, *shapes)], self.ranges.values())
        is_value = {entry: _spelling(entry.head) in sizes or _is_number(entry) for entry in equations}
        definitions = [entry for entry in equations if not is_value[entry]]
        self.definitions = [self._quantified(entry, _left_letters(entry)) for entry in definitions]
        self.shapes = [self._quantified(entry, _chosen_by(entry, definitions)) for entry in shapes]
        indices = _indices([*self.comments, *definitions]) - sizes.keys()
        values = [_value(x, sizes) for x in equations if is_value[x] and _spelling(x.head) not in indices]
        valued = {_spelling(entry.head) for entry in values}
        self.numbers = [*values, *(_size(node, shapes) for key, node in sizes.items() if key not in valued)]
        """Sizes and constants."""

    def _quantified(self, entry: Entry, indices: Container[Stem]) -> Entry:
        if entry.statement.quantifiers:
            return entry
        ranges = (chain for letter, chain in self.ranges.items() if letter in indices)
        return replace(entry, statement=replace(entry.statement, quantifiers=tuple(ranges)))


# Definitions.


def _equations(formula: Formula) -> Iterator[Entry]:
    """A name is what follows it. In `a = b = 2c`, both are the first side that is no name."""
    count = next((k for k, sign in enumerate(formula.relations) if sign.text != "="), len(formula.relations))
    sides = [member.node or row() for member in formula.members[: count + 1]]
    last = next((k for k in range(1, count) if not _is_name(sides[k])), count)
    for head in sides[:last] if not formula.goes_on and not isinstance(sides[last], s.List) else ():
        statement = stating(Keyword.NONE, formula.span, head, ("=", sides[last]))
        if (clause := clause_of(statement)) and _defines(clause, head):
            yield Entry(replace(statement, quantifiers=tuple(formula.conditions)), formula.number, formula)


def _is_name(node: s.Node) -> bool:
    """A few bare letters are a product."""
    base = symbol.base if (symbol := as_symbol(node)) else None
    return base is not None and not (base.run and not (base.text[2:] and base.text[1:].islower()))


def _defines(clause: Clause, head: s.Node) -> bool:
    """It is no update, no density and no value of a function at some point."""
    if any(as_symbol(node) == replace(clause.symbol, span=node.span) for node in walk(clause.value)):
        return False
    if clause.formals is None:
        return bool(clause.outer) or (_is_name(head) and not spellings.is_transpose(clause.symbol.sup))
    fence = fence_of(items_of(head)[-1])
    return all(map(_is_name, clause.formals)) and not (fence and "|" in fence.body.separators)


def _respelled(statement: s.Statement, defined: Container[str]) -> s.Statement:
    """With the language's spelling for each of its functions that is called by another."""

    def called(node: s.Node) -> s.Node:
        if not isinstance(node, s.Row):
            return node
        pairs = zip(node.items, [*node.items[1:], None], strict=False)
        return replace(node, items=tuple(usual(item) if fence_of(after) else item for item, after in pairs))

    def usual(item: s.Node) -> s.Node:
        is_known = isinstance(item, s.Glyph) and item.text in spellings.WORDS and item.text not in defined
        return word(spellings.WORDS[word_of(item)]) if is_known else item

    return replace(statement, items=tuple(rewritten(item, called) for item in statement.items))


def _left_letters(entry: Entry) -> set[Stem]:
    return index_letters(clause.symbol) if (clause := entry.definition) else set()


def _indices(entries: Sequence[Entry]) -> set[str]:
    """The letters that run: those on the left of a definition, of a quantifier, or under a Σ."""
    found = {letter.ascii for entry in entries for letter in _left_letters(entry)}
    chains = (node for entry in entries for node in walk(entry.statement) if isinstance(node, s.Chain))
    found |= {_spelling(x.operands[0]) for x in chains if x.relations[0].text == "∈"}
    sums = (node for entry in entries for node in walk(entry.statement) if word_of(node) in ("sum", "prod"))
    return found | {word_of(x) for node in sums for x in walk(getattr(node, "sub", None))}


# Ranges.


def _ranges(formulas: Iterable[Formula], equations: Sequence[Entry]) -> dict[Stem, s.Chain]:
    found = dict[Stem, dict[str, s.Chain]]()
    stated = (pair for formula in formulas if not formula.is_comment for pair in _stated_ranges(formula))
    for letter, members in (*stated, *_dotted_ranges(equations)):
        ends = f"{label_text(members[0])} {label_text(members[-1])}"
        whole = s.Fenced(NOWHERE, "\\{", listed(*members), "\\}")
        chain = s.Chain(NOWHERE, (row(s.Glyph(NOWHERE, letter.text)), row(whole)), (s.Operator(NOWHERE, "∈"),))
        found.setdefault(letter, {}).setdefault(ends, chain)
    return {letter: chain for letter, own in found.items() for chain in own.values() if len(own) == 1}


def _stated_ranges(formula: Formula) -> Iterator[tuple[Stem, Sequence[s.Node]]]:
    """`i = 1, \\dots, h` or `i \\in \\{1, \\dots, h\\}`, by itself or after an equation."""
    items = tuple(formula.conditions)
    if len(sides := [member.node for member in formula.members if member.node]) == len(formula.members) == 2:
        first, *rest = sides[1].items if isinstance(sides[1], s.List) else sides[1:]
        items = items or (s.Chain(formula.span, (sides[0], first), tuple(formula.relations)), *rest)
    with suppress(SpecError):
        for quantifier in read_quantifiers(items) if items else ():
            members = fence.body.items if (fence := fence_of(unwrap(quantifier.set))) else ()
            if any(map(is_dots, members[1:-1])):
                yield quantifier.letter.stem, members


def _dotted_ranges(equations: Sequence[Entry]) -> Iterator[tuple[Stem, Sequence[s.Node]]]:
    """A list `a_1, \\dots, a_h` shows the range of the i in `a_i = …`."""
    heads = [x.symbol for entry in equations if (x := entry.definition) and len(x.symbol.sub) == 1]
    for node in (node for entry in equations for node in walk(entry.statement) if isinstance(node, s.List)):
        first, last = as_symbol(node.items[0]), as_symbol(node.items[-1])
        if first and last and first.stem == last.stem and first.sub and last.sub and any(map(is_dots, node.items)):
            for letter in (x for head in heads if head.stem == first.stem for x in index_letters(head)):
                yield letter, (row(*first.sub), s.Mark(NOWHERE, "dots"), row(*last.sub))


def is_dots(node: s.Node) -> bool:
    return word_of(unwrap(node)) == "dots"


def _chosen_by(shape: Entry, definitions: Iterable[Entry]) -> set[Stem]:
    """The letters of a name that a definition runs over: `W_i` is a family if `a_i = W_i x`."""
    symbol, found = as_symbol(shape.head), set[Stem]()
    assert symbol
    for entry in definitions:
        used = (as_symbol(letters(node)[-1]) for node in walk(entry.statement) if isinstance(node, s.Scripted))
        if any(x and replace(x, span=symbol.span) == symbol for x in used):
            found |= _left_letters(entry) & index_letters(symbol)
    return found


# Shapes and values.


def _shapes(formula: Formula) -> Iterator[Entry]:
    """Each is `param` if the page says so. One that is `given` stands only for a name that is still to be explained."""
    if [relation.text for relation in formula.relations] != ["∈"]:
        return
    names, members = (member.node for member in formula.members)
    if not (names and members and spellings.is_reals(unwrap(members))):
        return
    sizes = evidence.dimensions(members) or []
    keyword = Keyword.PARAM if words.is_learned(formula, len(sizes)) else Keyword.GIVEN
    notes = ("its sentence calls it a parameter",) if keyword == Keyword.PARAM else ()
    for head in filter(_is_name, names.items if isinstance(names, s.List) else [names]):
        statement = replace(stating(keyword, formula.span, head, ("∈", members)), quantifiers=tuple(formula.conditions))
        yield Entry(statement, formula.number, formula, notes)


def _spelling(node: s.Node) -> str:
    symbol = as_symbol(node)
    return label_text(node) or "" if symbol and not symbol.bold else ""


def _sizes(statements: Sequence[s.Node], ranges: Iterable[s.Chain]) -> dict[str, s.Node]:
    """The names in the exponent of a set of reals, and at the end of a range."""
    nodes = list(walk([*statements, *ranges]))
    places = [size for node in nodes if spellings.is_reals(node) for size in evidence.dimensions(node) or ()]
    lists = (node.body.items for node in nodes if isinstance(node, s.Fenced) and node.opening == "\\{")
    places += [items[-1] for items in lists if any(map(is_dots, items[:-1]))]
    parts = (x for place in places for item in items_of(place) for x in letters(item))
    return {_spelling(part): part for part in reversed(list(parts)) if _spelling(part)}


def _is_number(entry: Entry) -> bool:
    """`h_0 = 0` is a first value, and no constant."""
    clause = entry.definition
    assert clause
    is_piece = any(isinstance(unwrap(item), s.Number) for item in clause.symbol.sub) and not _is_greek(clause.symbol)
    is_plain = bool(_spelling(entry.head)) and not is_piece
    return is_plain and clause.value != row() and not any(isinstance(node, s.Glyph) for node in walk(clause.value))


def _is_greek(symbol: Symbol) -> bool:
    return bool(symbol.base and symbol.base.is_greek)


def _value(entry: Entry, sizes: Container[str]) -> Entry:
    keyword = Keyword.SIZE if _spelling(entry.head) in sizes else Keyword.CONST
    return replace(entry, statement=replace(entry.statement, keyword=keyword))


def _size(name: s.Node, shapes: Iterable[Entry]) -> Entry:
    """One that has no value."""
    formula = next(
        (x.formula for x in shapes if x.span.source is name.span.source and x.span.end >= name.span.end), None
    )
    return Entry(stating(Keyword.SIZE, name.span, name), -1, formula)
