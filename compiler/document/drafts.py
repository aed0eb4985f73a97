"""One reading of one step of a page, as the text of a spec. Its sizes are each axis's own, until they are solved."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise

from eqc.grammar import syntax as s

from . import calculus, densities, doubts, hypotheses, layers, ranges, slips
from .choices import Choices, Unreadable
from .comments import statements_for
from .conventions import Conventions
from .declarations import Declarations, stated_ranks
from .examples import of_one_example
from .laws import laws_of
from .outlines import Outline, objectives
from .page import Formula
from .ranks import Ranks
from .resolution import Document
from .roles import Argument
from .slices import Slice
from .symbols import NOWHERE, Key, Kind, Mention, has_moment, listed, mention_in, mentions, outcomes, walk, word_of
from .twins import relate_twins

_MOST_SLIPS = 14


@dataclass(frozen=True)
class Step:
    """A link between two members of a formula, which need not be neighbours."""

    formula: Formula
    left: int
    right: int
    relation: str
    is_outline: bool = False
    """Only its bare algebra is read."""
    is_suspect: bool = False
    """Its readings come with the small changes that may mend them."""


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
    letters: dict[str, str] = field(default_factory=dict)
    """For an open size, the letter by which the page states it."""
    is_vacuous: bool = False
    """Its truth shows nothing, as when a derivative in it is 0 only for want of a definition."""
    may_be_slip: bool = False
    """It is beyond doubt, or works out a derivative, or its sides are made of the same names."""
    mends: list[tuple[str, str]] = field(default_factory=list)
    """Small changes in words, each with the last line as it would then be."""


def draft(document: Document, step: Step, choices: Choices, broken: Collection[s.Node]) -> Draft:
    return _Drafter(document, step, Slice(document.argument, step.formula, choices, broken)).written()


class _Drafter:
    def __init__(self, document: Document, step: Step, own: Slice) -> None:
        self.document, self.step, self.slice, self.choices = document, step, own, own.choices
        formula, members = step.formula, [step.formula.members[k] for k in (step.left, step.right)]
        for text in (text for member in members for text in member.assumed):
            own.choices.assume(text)
            own.choices.doubt(text)
        own.deepest = layers.deepest(formula.nodes, document.argument.definitions)
        sides = [member.node for member in members if member.node]
        if not step.is_outline and (single := of_one_example(document, sides)):
            own.choices.assume("the examples are alike, so one stands for all")
            sides = single
        self.sides = list(map(own.add, sides))
        self.conditions, self.witnesses, self.premises = list[s.Node](), list[s.Node](), list[s.Node]()
        self.supposed = list[s.Chain]()
        """The first of the premises, as the page has them."""
        self.is_only_enough = False
        """Its sides are not the step's, which may hold though they differ."""
        self.laws, self.stated = dict[Key, s.Node | None](), dict[Key, int]()
        self.distributions = densities.Distributions(own)
        if step.is_outline:
            self._outline(sides)
        else:
            self._in_full()

    def _outline(self, sides: list[s.Node]) -> None:
        formula, ranks, full = self.step.formula, self._ranks(), self.slice
        if self.step.relation not in ("=", "<", ">", "≤", "≥"):
            raise Unreadable("this relation has no outline", formula.span)
        if self.step.relation == "=" and (compared := objectives(sides)):
            self.choices.assume("equal objectives have the same best point")
            sides, self.is_only_enough = compared, True
        laws = {key for key in full.keys if any(fact.law for fact in self.document.evidence.about(key, formula))}
        drawn = {key for key in full.keys if (laws | self.document.drawn) & set(full.behind(Mention(NOWHERE, key)))}
        earlier = filter(None, map(hypotheses.chain_of, self.document.argument.parts[formula].hypotheses))
        self.supposed = [chain for chain in earlier if not self.slice.is_broken(chain.operands[0])]
        for chain in self.supposed:
            self.choices.assume(f"line {chain.span.line} holds")
        if stated := list(hypotheses.stated_before(self.document, formula, sides)):
            choice = "; ".join(f"line {chain.span.line} holds" for chain in stated)
            self.supposed += stated if self.choices.holds(choice) else []
        nodes = [*sides, *self.supposed]
        self.slice = own = Slice(Argument(()), formula, self.choices, ())
        outline = Outline(own, ranks, nodes, drawn)
        left, right, *self.premises = map(own.add, outline.of_all(nodes))
        self.sides, self.stated = [left, right], outline.stated
        self.laws = dict.fromkeys(draw.key for draw in outline.draws.values())
        self.choices.doubt("only its outline was read")

    def _in_full(self) -> None:
        document, formula, own = self.document, self.step.formula, self.slice
        self.conditions = list(map(own.add, hypotheses.conditions(document, formula, self.sides, self.choices)))
        self.witnesses = list(map(own.add, formula.witnesses))
        self.supposed = list(hypotheses.premises(document, formula, own))
        self.premises = list(map(own.add, self.supposed))
        own.name_unknown_functions([*self.sides, *self.premises])
        self.distributions.declare(document.densities, self.statements)
        self.laws = laws_of(document, own, self.statements)
        relate_twins(own, document.evidence, self.statements)
        self.premises += [*hypotheses.away_from_kinks(own, self.sides), *hypotheses.adding_up(own, self.sides)]

    @property
    def statements(self) -> list[s.Node]:
        return [*self.sides, *self.conditions, *self.premises]

    def written(self) -> Draft:
        own, ranks = self.slice, self._ranks()
        result = Draft(is_vacuous=doubts.has_idle_derivative(own, self.sides) or self.choices.is_narrow)
        doubts.doubt_unrelated(own, self.sides, self.premises, bool(self.distributions.factors))
        doubts.doubt_broadcast(own, ranks, self.sides)
        doubts.doubt_new_index(own, self.sides)
        doubts.doubt_undefined(own, self.sides)
        doubts.doubt_target(own, self.sides)
        doubts.doubt_remarks(own, self.sides, self.step.formula.members[self.step.left].span.text)
        self._spell_out(Conventions(own, ranks))
        free, factors = self.distributions.free, self.distributions.factors
        others = [
            *free,
            *(part for piece in factors for part in (piece.left, piece.body)),
            *filter(None, self.laws.values()),
        ]
        names = Declarations(self.document, own, ranks, self.statements, others, self._first_index())
        result.shapes = list(names.inputs(self.laws))
        body = [*statements_for(self.document, self.step.formula), *self._layout(ranks), *result.shapes]
        body += [names.distributions(free)] if free else []
        sources = dict[int, s.Node]()
        for text, piece in [*names.definitions(), *((names.factor(piece), piece) for piece in factors)]:
            body.append(text)
            sources |= {len(body): piece.source.bodies[0]} if piece and piece.source else {}
        sources |= {len(body) + k: chain.operands[0] for k, chain in enumerate(self.supposed, 1)}
        body += [f"assume {names.latex(chain)}{names.quantifiers([chain], {})}" for chain in self.premises]
        link, ending = s.Chain(NOWHERE, tuple(self.sides), (self._sign(),)), self._ending(names)
        body.append(f"claim {names.latex(link)}{ending}")
        shared = self.premises if self.step.is_outline else []
        is_balanced = len({frozenset(own.inputs([side, *shared])) for side in self.sides}) == 1
        is_worked_out = not self.step.is_outline and any(calculus.slopes(self.sides[:1]))
        result.may_be_slip = (is_balanced or is_worked_out or not self.choices.doubts) and not self.is_only_enough
        if self.step.is_suspect:
            keys = [key for key in names.keys if is_worked_out and not key.is_declared]
            changes = islice(slips.undone(link, names.latex, keys), _MOST_SLIPS)
            result.mends = [(words, f"claim {names.latex(other)}{ending}") for words, other in changes]
        result.lines = [*names.sizes(), *body]
        result.sources = {len(result.lines) - len(body) + line: source for line, source in sources.items()}
        result.open_sizes, result.spellings = names.open_sizes, names.size_spellings()
        result.letters = names.size_letters()
        return result

    def _ranks(self) -> Ranks:
        own, formula = self.slice, self.step.formula
        equations = [[piece.left, piece.body] for pieces in own.pieces.values() for piece in pieces]
        equations += [self.sides, *(list(chain.operands) for chain in self.premises if isinstance(chain, s.Chain))]
        equations += [[piece.body] for piece in self.distributions.factors]
        equations += [[Mention(NOWHERE, key), law] for key, law in self.laws.items() if law and not key.family]
        equations += self.document.equations_of(formula)
        stated = self.stated | stated_ranks(self.document, formula, own.keys)
        return Ranks(stated, equations, self.document.usual_ranks(formula))

    def _spell_out(self, conventions: Conventions) -> None:
        distributions = self.distributions

        def spelled(node: s.Node) -> s.Node:
            return distributions.with_one_spelling(conventions.spelled_out(node))

        self.sides, self.premises = list(map(spelled, self.sides)), list(map(spelled, self.premises))
        for piece in [*(piece for pieces in self.slice.pieces.values() for piece in pieces), *distributions.factors]:
            piece.left, piece.body = distributions.with_one_spelling(piece.left), spelled(piece.body)
        distributions.free = list(map(distributions.with_one_spelling, distributions.free))

    def _first_index(self) -> int:
        indices = (index for name in mentions([*self.sides, *self.slice.bodies()]) for index in name.indices)
        goes_back = any((shift := ranges.shifted(index)) and shift[0] and shift[1] < 0 for index in indices)
        return 2 if goes_back and ranges.free_letters(self.sides) and self.choices.holds("its index starts at 2") else 1

    def _layout(self, ranks: Ranks) -> list[str]:
        slopes = calculus.slopes([*self.statements, *self.slice.bodies()])
        matters = any(ranks.form([name]) for found in slopes for name in found.by)
        return ["layout numerator"] if matters and self.choices.holds("a derivative has the numerator layout") else []

    def _ending(self, names: Declarations) -> str:
        """What follows the claim's link."""
        tests = list(map(names.latex, self.conditions))
        tests += [] if any("\\to" in test for test in tests) else self._approach(names)
        text = names.quantifiers([*self.sides, *self.conditions], None, tests)
        witnesses = ", ".join(map(names.latex, self.witnesses))
        return text + (f" \\quad \\text{{for some }} {witnesses}" if witnesses else "")

    def _sign(self) -> s.Operator:
        sign, first = self.step.relation, mention_in(self.step.formula.members[0].node)
        if sign == "∝" and first and first.key.kind == Kind.DENSITY:
            return s.Operator(NOWHERE, sign, listed(*outcomes(first)))
        is_drawn = any(key in self.laws or key in self.document.drawn for key in self.slice.behind(self.sides))
        may_be_alike = sign == "=" and is_drawn and not has_moment(self.sides)
        return s.Operator(
            NOWHERE, "≐" if may_be_alike and self.choices.holds("the sides are equal in distribution") else sign
        )

    def _approach(self, names: Declarations) -> list[str]:
        """An order holds as a size grows, and as anything else shrinks."""
        rows = (node.items for node in walk(self.sides) if isinstance(node, s.Row))
        gauges = [after for items in rows for item, after in pairwise(items) if word_of(item) in ("O", "o")]
        if (name := next(mentions(gauges), None)) is None:
            return []
        ends = ["\\infty", "0"] if name.key.kind == Kind.SIZE else ["0", "\\infty"]
        usual, other = (f"{names.latex(replace(name, power=None))} \\to {end}" for end in ends)
        return [other if self.choices.holds(f"the order holds as {other}", f"the order holds as {usual}") else usual]
