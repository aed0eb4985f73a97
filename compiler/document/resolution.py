"""A document's text in; its formulas, what it says of their names, and the part that each plays out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import takewhile

from eqc.compiler.elaborate.claims import names_of
from eqc.compiler.elaborate.names.clause import Clause
from eqc.compiler.elaborate.names.imports import Importer
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Scope, unwrap
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Source, Span
from eqc.grammar.keywords import DECLARATIONS, Keyword

from . import evidence, shorthand
from .gradients import spell_out_gradients
from .lexicon import Lexicon, key_of
from .means import spell_out_means
from .page import Formula, read_page
from .ranks import Ranks
from .roles import Argument
from .sets import spell_out_sets
from .slices import index_letters
from .symbols import NOWHERE, Key, Kind, mentions, walk, word_of
from .usage import Usage

_ONE_HOT = re.compile(r"\b(one|1).(hot|of.k)\b")
_NEAR = 40
"""How many formulas on either side of a step bear on its shapes and its hypotheses."""


class Document:
    def __init__(self, source: Source, importer: Importer) -> None:
        self.source, self.importer = source, importer
        self.page = read_page(source, importer)
        self.declared_ranks, self.drawn, self.declared_sizes = dict[Key, int](), set[Key](), set[Key]()
        self.assumed = dict[str, list[s.Chain]]()
        """For each section, what its comments assume of names that only the page has."""
        self._of_page = set[Span]()
        for section in dict.fromkeys(formula.section for formula in self.page.formulas):
            self._read_symbols(section)
        shorthand.spell_out(self.page.formulas)
        self.evidence = evidence.gather(self.page.formulas)
        for formula in self.page.formulas:
            _drop_sets(formula)
        for spell_out in (spell_out_sets, spell_out_gradients, spell_out_means):
            spell_out(self.page.formulas)
        self.argument = Argument(self.page.formulas)
        nodes = [node for formula in self.page.formulas for node in formula.nodes]
        self.primed = {name.key for name in mentions(nodes) if name.primes}
        self.densities = [name for name in mentions(nodes) if name.key.kind == Kind.DENSITY and name.brackets]
        self.has_one_hot = any(_ONE_HOT.search(words) for words in self.page.sentences.values())
        self._ranks = dict[tuple[int, int], Mapping[Key, int]]()
        self._sentences = defaultdict[int, list[Formula]](list)
        for formula in self.page.formulas:
            self._sentences[formula.sentence].append(formula)

    def _read_symbols(self, section: str) -> None:
        formulas = [formula for formula in self.page.formulas if formula.section in ("", section)]
        sides = [
            (member.node, not position and bool(formula.relations) and formula.relations[0].text in "=∈←")
            for formula in formulas
            for position, member in enumerate(formula.members)
            if member.node and formula.section == section
        ]
        shown = (formula for formula in formulas if not formula.is_inline or formula.relations)
        displayed = [x.node for formula in shown for x in formula.members if x.node and _is_telling(formula, x.node)]
        lexicon = Lexicon(Usage(sides, displayed, self._declared(section)))
        for formula in (formula for formula in formulas if formula.section == section):
            for member in formula.members:
                member.node = member.node and lexicon.read(member.node)
            formula.conditions = list(map(lexicon.read, formula.conditions))
            formula.witnesses = list(map(lexicon.read, formula.witnesses))
        for _, own, statement in self.page.statements:
            items = list(map(lexicon.read, statement.items)) if statement.keyword == Keyword.ASSUME else []
            letters = index_letters(items)
            if own in ("", section) and any(not x.key.is_declared and x.key not in letters for x in mentions(items)):
                self._of_page.add(statement.span)
                self.assumed.setdefault(section, []).extend(item for item in items if isinstance(item, s.Chain))

    def _declared(self, section: str) -> Scope:
        """The names that comments introduce."""
        statements = [statement for _, own, statement in self.page.statements if own in ("", section)]
        marker = s.Statement(NOWHERE, Keyword.CLAIM)
        names = names_of(self.source, [*statements, marker], self.importer)
        for entity, (clause, *_) in names.clauses.items():
            self._note(entity, clause)
        return names.actions[-1][2]

    def _note(self, entity: Entity, clause: Clause) -> None:
        members = unwrap(clause.set) if clause.set else None
        members = members.operands[-1] if isinstance(members, s.Chain) else members
        if members and (sizes := evidence.dimensions(members)) is not None:
            self.declared_ranks[key_of(entity)] = len(sizes) + (0 if entity.is_callable else len(clause.indices))
        if entity.kind == EntityKind.SIZE:
            self.declared_sizes.add(key_of(entity))
        if entity.kind == EntityKind.RANDOM:
            self.drawn.add(key_of(entity))

    def comments_at(self, at: Formula) -> Iterator[s.Statement]:
        """Those of its section. Of two that declare one name, the later holds from where it stands."""
        own = [
            (number, statement) for number, section, statement in self.page.statements if section in ("", at.section)
        ]
        taken = set[s.Node]()
        kept = dict[int, s.Statement]()
        for position in sorted(
            range(len(own)), key=lambda k: (own[k][0] > at.number, k if own[k][0] > at.number else -k)
        ):
            statement = own[position][1]
            if (
                statement.keyword in DECLARATIONS
                and len(statement.items) == 1
                and isinstance(statement.items[0], s.Chain)
            ):
                if (head := statement.items[0].operands[0]) in taken:
                    continue
                taken.add(head)
            kept[position] = statement
        return (kept[position] for position in sorted(kept) if kept[position].span not in self._of_page)

    def equations_of(self, formula: Formula) -> list[list[s.Node]]:
        """The sides that it equates, or else each alone."""
        nodes = [member.node for member in formula.members if member.node and not isinstance(member.node, s.List)]
        return [nodes] if all(relation.text in "=∼←" for relation in formula.relations) else [[node] for node in nodes]

    def usual_ranks(self, at: Formula) -> Mapping[Key, int]:
        """Those that the formulas around it show. Neighbours share them."""
        block = at.passage, at.number // _NEAR
        if block not in self._ranks:
            nearby = self.page.formulas[max(0, block[1] - 1) * _NEAR : (block[1] + 2) * _NEAR]
            equations = [sides for x in nearby if x.passage == at.passage for sides in self.equations_of(x)]
            self._ranks[block] = Ranks({}, equations, {}).known
        return self._ranks[block]

    def conditions_near(self, at: Formula) -> Iterator[Formula]:
        before = (
            formula
            for formula in self.argument.conditions
            if formula.number < at.number or formula.sentence == at.sentence or formula.host is at
        )
        return (
            formula
            for formula in before
            if formula is not at and formula.section == at.section and at.number - formula.number < 4 * _NEAR
        )

    def is_constrained(self, at: Formula) -> bool:
        following = self.page.formulas[at.number + 1 : at.number + 2]
        return any(x.display is at.display and x.before.endswith(("subject to", "s.t")) for x in following)

    def lead_of(self, at: Formula) -> Iterator[Formula]:
        """The inline formulas since the last display or heading, the nearest first."""
        earlier = reversed(self.page.formulas[max(0, at.number - _NEAR) : at.number])
        return takewhile(lambda x: x.is_inline and x.passage == at.passage, earlier)

    def sentence_of(self, at: Formula) -> list[Formula]:
        """Its inline formulas that belong to `at`, the nearest first. Those between two displays go with the second."""
        own = self._sentences[at.sentence]
        shown = [x.number for x in own if not x.is_inline and x.display is not at.display]
        start = max((number for number in shown if number < at.number), default=-1)
        is_last = all(number < at.number for number in shown)
        before = [x for x in own if x.is_inline and start < x.number < at.number]
        return [*reversed(before), *(x for x in own if x.is_inline and x.number > at.number and is_last)]


def _is_telling(formula: Formula, side: s.Node) -> bool:
    """Inline, only a recurrence in time shows that its subscripts are indices."""
    return not formula.is_inline or "t" in (word_of(node) for node in walk(side))


def _drop_sets(formula: Formula) -> None:
    """`a = b \\in S` says where a lies, and claims only a = b."""
    if formula.relations[1:] and formula.relations[-1].text == "∈":
        del formula.relations[-1], formula.members[-1]
