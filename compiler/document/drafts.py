"""One reading of one step of a page, as the text of a spec. Its sizes are each axis's own, until they are solved."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from eqc.grammar import syntax as s

from . import calculus, densities, layers, ranges
from .choices import Choices, unreadable
from .comments import statements_for
from .conventions import Conventions
from .declarations import Declarations, stated_ranks
from .page import Formula
from .ranks import Ranks
from .resolution import Document
from .roles import COMPARISONS
from .slices import Piece, Slice
from .symbols import (
    NOWHERE,
    Key,
    Kind,
    Mention,
    bracketed,
    fence_of,
    mention_in,
    mentions,
    rewritten,
    row,
    shown,
    walk,
    word,
    word_of,
)
from .twins import relate_twins

_MOMENTS = ("E", "Var", "Cov")


@dataclass(frozen=True)
class Step:
    """A link between two members of a formula, which need not be neighbours."""

    formula: Formula
    left: int
    right: int
    relation: str


@dataclass
class Draft:
    lines: list[str] = field(default_factory=list)
    sources: dict[int, s.Node] = field(default_factory=dict)
    """For the line of each definition, counted from 1, the body that the page gives it."""
    open_sizes: list[str] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)
    """The declarations that no comment gave, for the verdict to state."""
    spellings: dict[str, str] = field(default_factory=dict)
    """How it writes each size that the page names."""
    is_vacuous: bool = False
    """A derivative in it is 0 only for want of a definition, so its truth shows nothing."""


def draft(document: Document, step: Step, choices: Choices, broken: Collection[s.Node]) -> Draft:
    formula = step.formula
    own = Slice(document.argument, formula, choices, broken)
    for member in (formula.members[step.left], formula.members[step.right]):
        assert member.node
        for text in member.assumed:
            choices.assume(text)
            choices.doubt(text)
    varied = (name.key for found in calculus.slopes([x.node for x in formula.members if x.node]) for name in found.by)
    own.deepest = max(map(layers.depth, varied), default=0)
    sides = [own.add(node) for k in (step.left, step.right) if (node := formula.members[k].node)]
    conditions = [own.add(condition) for condition in _conditions(document, formula, own, sides)]
    hypotheses = [own.add(chain) for chain in _hypotheses(document, formula, own)]
    own.name_unknown_functions([*sides, *hypotheses])
    statements = [*sides, *conditions, *hypotheses]
    distributions = densities.Distributions(own, document.page.formulas, statements)
    laws = _laws(document, own, statements)
    relate_twins(own, document.evidence, statements)
    hypotheses += _away_from_kinks(own, sides)
    parts = [[piece.left, piece.body] for pieces in own.pieces.values() for piece in pieces]
    parts += [sides, *(list(x.operands) for x in hypotheses if isinstance(x, s.Chain))]
    parts += [[piece.body] for piece in distributions.factors] + [
        [Mention(NOWHERE, key), law] for key, law in laws.items() if law and not key.family
    ]
    ranks = Ranks(stated_ranks(document, formula, own.keys), [*parts, *document.equations_near(formula)])

    result = Draft(is_vacuous=_has_idle_derivative(own, sides))
    _doubt_unrelated(own, sides, hypotheses)
    conventions = Conventions(own, ranks)

    def spelled(node: s.Node) -> s.Node:
        return densities.with_one_spelling(conventions.spelled_out(node), distributions.is_differentiated)

    sides, hypotheses = list(map(spelled, sides)), list(map(spelled, hypotheses))
    for piece in [*(piece for pieces in own.pieces.values() for piece in pieces), *distributions.factors]:
        piece.body = spelled(piece.body)
    first = _first_index(own, sides)
    factors = [Piece(spelled(x.left), x.body, x.source) for x in distributions.factors]  # type: ignore[arg-type]
    free = [spelled(x) for x in distributions.free]
    statements = [*sides, *conditions, *hypotheses]
    names = Declarations(
        document, formula, own, ranks, statements, [*free, *(part for x in factors for part in (x.left, x.body))], first
    )

    body = list(statements_for(document, formula, own, names.labels))
    if _has_layout(ranks, statements, own) and choices.holds("a derivative has the numerator layout"):
        body.append("layout numerator")
    result.shapes = list(names.inputs(laws))
    body += result.shapes
    if free:
        body.append(
            f"given {', '.join(map(names.latex, free))}{names.quantifiers(free, dict.fromkeys(ranges.free_letters(free), 1))}"
        )
    sources = dict[int, s.Node]()
    for text, piece in [*names.definitions(), *((names.factor(piece), piece) for piece in factors)]:
        sources |= {len(body): piece.source.bodies[0]} if piece and piece.source else {}
        body.append(text)
    body += [f"assume {names.latex(chain)}{names.quantifiers([chain], {})}" for chain in hypotheses]
    body.append(_claim(step, sides, conditions, names, own, laws))
    result.lines = [*names.sizes(), *body]
    result.sources = {len(result.lines) - len(body) + position + 1: source for position, source in sources.items()}
    result.open_sizes, result.spellings = names.open_sizes, names.size_spellings()
    return result


def _claim(
    step: Step, sides: list[s.Node], conditions: list[s.Node], names: Declarations, own: Slice, laws: Collection[Key]
) -> str:
    choices, sign = own.choices, s.Operator(NOWHERE, step.relation)
    is_drawn = any(key in laws or (key.is_declared and key in names.drawn) for key in own.behind(sides))
    if (
        sign.text == "="
        and is_drawn
        and not _has_moment(sides)
        and choices.holds("the sides are equal in distribution")
    ):
        sign = replace(sign, text="≐")
    if sign.text == "∝" and (first := mention_in(step.formula.members[0].node)) and first.key.kind == Kind.DENSITY:
        sign = replace(sign, below=s.List(NOWHERE, outcomes := densities.sides(first)[0], (",",) * (len(outcomes) - 1)))
    tests = [names.latex(condition) for condition in conditions]
    orders = [
        b
        for node in walk(sides)
        if isinstance(node, s.Row)
        for a, b in zip(node.items, node.items[1:], strict=False)
        if word_of(a) in ("O", "o")
    ]
    if orders and not any("\\to" in test for test in tests) and (name := next(mentions(orders), None)):
        is_large = (name.key.kind == Kind.SIZE) != choices.holds(f"the order is at the other end of {shown(name.key)}")
        tests.append(names.latex(replace(name, power=None)) + (" \\to \\infty" if is_large else " \\to 0"))
    text = names.latex(s.Chain(NOWHERE, tuple(sides), (sign,))) + names.quantifiers([*sides, *conditions], None, tests)
    witnesses = ", ".join(names.latex(own.add(node)) for node in step.formula.witnesses)
    return f"claim {text}" + (f" \\quad \\text{{for some }} {witnesses}" if witnesses else "")


def _chain(formula: Formula) -> s.Chain | None:
    nodes = [member.node for member in formula.members]
    is_plain = all(relation.text in COMPARISONS[:6] for relation in formula.relations)
    if not (is_plain and formula.relations and all(node and not isinstance(node, s.List) for node in nodes)):
        return None
    return s.Chain(formula.span, tuple(filter(None, nodes)), tuple(formula.relations))


def _conditions(document: Document, formula: Formula, own: Slice, sides: Sequence[s.Node]) -> Iterator[s.Node]:
    """Those after it, and the bounds on its indices in its sentence."""
    if document.is_constrained(formula):
        raise unreadable("an extremum under constraints is not understood", formula.span)
    if formula.unread_condition:
        raise unreadable(
            f'the condition "{formula.unread_condition}" is not understood', formula.span, "state it with `eqc: assume`"
        )
    letters, stated = set(ranges.free_letters(sides)), [x for x in formula.conditions if isinstance(x, s.Chain)]
    stated += [
        chain
        for other in document.sentence_of(formula)
        if (chain := _chain(other)) and "=" not in [r.text for r in chain.relations] and _is_about(chain, letters)
    ]
    for chain in stated:
        sign, name = chain.relations[0].text, mention_in(chain.operands[0])
        if sign == "=" and name and name.key in letters and any(word_of(x) == "dots" for x in walk(formula.conditions)):
            yield replace(chain, relations=(replace(chain.relations[0], text="≥"),))
        elif sign not in ("∈", "∼"):
            pairs = zip(chain.operands, chain.relations, chain.operands[1:], strict=False)
            yield from (s.Chain(chain.span, (left, right), (relation,)) for left, relation, right in pairs)


def _is_about(chain: s.Chain, letters: Collection[Key]) -> bool:
    keys = {name.key for name in mentions(chain) if name.key.kind != Kind.SIZE}
    return bool(keys) and keys <= set(letters)


def _hypotheses(document: Document, formula: Formula, own: Slice) -> Iterator[s.Node]:
    for row in document.argument.parts[formula].hypotheses:
        if (chain := _chain(row)) is None:
            own.choices.doubt(f"it follows from line {row.span.line}, which could not be read")
        else:
            own.choices.assume(f"line {row.span.line} holds")
            yield chain
    names = {key for key in own.keys if key.kind == Kind.VALUE}
    for other in document.conditions_near(formula):
        chain = _chain(other)
        keys = {name.key for name in mentions(chain) if name.key.kind != Kind.SIZE}
        is_example = chain and chain.relations[0].text == "=" and mention_in(chain.operands[0]) and other.is_inline
        if chain and keys and keys <= names and not is_example and not ranges.index_letters([chain]) & keys == keys:
            if own.choices.holds(f"{other.span.text} holds, as line {other.span.line} says"):
                yield chain


def _away_from_kinks(own: Slice, sides: Sequence[s.Node]) -> list[s.Node]:
    """At a kink there is no derivative, and any value that a page gives it is a convention."""
    gaps = list[s.Node]()
    for node in (node for node in walk([*sides, *own.bodies()]) if isinstance(node, s.Row)):
        for item, following in zip(node.items, [*node.items[1:], None], strict=True):
            arguments = fence.body.items if (fence := fence_of(following)) else ()
            if word_of(item) in ("max", "min") and len(arguments) == 2:
                gaps.append(row(bracketed(arguments[0]), s.Operator(NOWHERE, "-"), bracketed(arguments[1])))
            elif word_of(item) == "ReLU" and arguments:
                gaps.append(arguments[0])
            elif isinstance(item, s.Fenced) and item.opening == "|":
                gaps.append(item.body.items[0])

    def named(node: s.Node) -> s.Node:
        is_formal = isinstance(node, Mention) and node.key.kind == Kind.FORMAL
        return replace(node, key=replace(node.key, kind=Kind.VALUE)) if is_formal and isinstance(node, Mention) else node

    if not (gaps and any(calculus.slopes(sides)) and own.choices.holds("no derivative is taken at a kink")):
        return []
    sizes = (row(word("abs"), bracketed(own.add(rewritten(gap, named)))) for gap in gaps)
    return [s.Chain(NOWHERE, (size, row(s.Number(NOWHERE, "0"))), (s.Operator(NOWHERE, ">"),)) for size in sizes]


def _has_moment(parts: Sequence[s.Node]) -> bool:
    return any(word_of(node) in _MOMENTS for node in walk(parts))


def _laws(document: Document, own: Slice, statements: Sequence[s.Node]) -> dict[Key, s.Node | None]:
    """The names that are drawn at random. An expectation of something in which nothing is would be no expectation."""
    parts = [*statements, *own.bodies()]
    plain = [
        following
        for node in walk(parts)
        if isinstance(node, s.Row)
        for item, following in zip(node.items, node.items[1:], strict=False)
        if word_of(item) in _MOMENTS and not getattr(item, "sub", None)
    ]
    laws = dict[Key, s.Node | None]()
    for key in own.inputs(plain):
        if fact := next((fact for fact in document.evidence.about(key, own.at) if fact.law), None):
            assert fact.law
            laws[key] = own.add(fact.law, fact.formula)
    if plain and not laws and not any(key in document.drawn for key in own.inputs(plain)):
        inside = {id(name) for name in mentions(plain)}
        outside = {name.key for name in mentions(parts) if id(name) not in inside}
        candidates = [key for key in own.inputs(plain) if key.kind == Kind.VALUE and key not in outside]
        if not candidates or any(key.is_declared for key in candidates):
            raise unreadable("nothing says what is random here", own.at.span, "declare it with `eqc: random`")
        laws = dict.fromkeys(candidates)
        own.choices.doubt("nothing says what is random here")
        own.choices.assume("the random names are independent" if candidates[1:] else "")
    return laws


def _has_idle_derivative(own: Slice, sides: Sequence[s.Node]) -> bool:
    is_idle = False
    for found in calculus.slopes([*sides, *own.bodies()]):
        behind = own.behind(found.of)
        has_parameters = any(key.kind == Kind.DENSITY and key.label for key in behind)
        for name in (name for name in found.by if name.key not in behind and not has_parameters):
            if not all(key.is_declared for key in (name.key, *own.inputs(found.of))):
                own.choices.doubt(f"nothing says how what is differentiated depends on {shown(name.key)}")
                is_idle = True
    return is_idle and all(any(mentions(side)) for side in sides)


def _doubt_unrelated(own: Slice, sides: Sequence[s.Node], hypotheses: Sequence[s.Node]) -> None:
    """An identity brings in no new name. An equation that does states something of it."""
    if any(key.kind == Kind.DENSITY for key in own.behind(sides[0])):
        return
    known = own.inputs([sides[0], *hypotheses])
    new = [key for key in own.inputs(sides[1]) if key not in known and key.kind != Kind.DENSITY]
    if new and not all(key.is_declared for key in (*new, *known)):
        own.choices.doubt(f"only its right side has {', '.join(map(shown, new))}, so it may be a condition")


def _first_index(own: Slice, sides: Sequence[s.Node]) -> int:
    goes_back = any(
        (shift := ranges.shifted(index)) and shift[0] and shift[1] < 0
        for x in mentions([*sides, *own.bodies()])
        for index in x.indices
    )
    return 2 if goes_back and ranges.free_letters(sides) and own.choices.holds("its index starts at 2") else 1


def _has_layout(ranks: Ranks, statements: Sequence[s.Node], own: Slice) -> bool:
    return any(ranks.form([name]) for found in calculus.slopes([*statements, *own.bodies()]) for name in found.by)
