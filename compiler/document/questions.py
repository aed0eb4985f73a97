"""The links of a page that are to be judged, and what its comments and its unread definitions mean for them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from eqc.compiler.elaborate.claims import section_of
from eqc.compiler.ir.program import reachable
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Span
from eqc.grammar.keywords import DECLARATIONS, Keyword

from .comments import written
from .drafts import Step
from .page import Formula, Page
from .resolution import Document
from .roles import COMPARISONS, Role
from .symbols import Key, mention_in, mentions

_WEAKER = {"=": 0, "∝": 1, "≤": 1, "≥": 1, "<": 2, ">": 2}
_DECLARING = (*DECLARATIONS, Keyword.EXAMPLES, Keyword.IMPORT, Keyword.LAYOUT)
_BEARING = (*_DECLARING, Keyword.NONE, Keyword.FOR, Keyword.ASSUME)
"""The comments that bear on a claim."""


def steps(document: Document, formula: Formula) -> Iterator[Step]:
    """Each link from the first that is a claim. One beside a member that cannot be parsed reaches across it."""
    part = document.argument.parts[formula]
    if part.first is None:
        return
    members = formula.members[: -1 if part.names_result else None]
    readable = [k for k, member in enumerate(members) if k >= part.first and member.node]
    for left, right in pairwise(readable):
        if step := across(formula, left, right):
            yield step


def across(formula: Formula, left: int, right: int) -> Step | None:
    """What the links between two members say together, if they say anything."""
    signs = {relation.text for relation in formula.relations[left:right]}
    if not signs <= set(COMPARISONS):
        return None
    others = signs - {"="}
    if len(others) > 1 and others not in ({"≤", "<"}, {"≥", ">"}):
        return None
    if others and right > left + 1 and not others <= _WEAKER.keys():
        return None
    return Step(formula, left, right, max(signs, key=lambda sign: _WEAKER.get(sign, 1)))


def under_heading(page: Page, title: str) -> set[int]:
    """The passages of the sections with this title, in any letter case, and of their subsections."""
    last = max([0, *page.headings, *(x.passage for x in page.formulas), *(x.passage for x in page.displays)])
    found, level = set[int](), None
    for passage in range(last + 1):
        if (heading := page.headings.get(passage)) and (level is None or heading.level <= level):
            level = heading.level if heading.title.casefold() == title.casefold() else None
        if level is not None:
            found.add(passage)
    return found


def line_of(error: Diagnostic) -> str:
    """The text of the line that it lies in."""
    return next((label.span.source.lines[label.span.line - 1] for label in error.labels), "")


def _behind(document: Document, at: Formula, keys: Iterator[Key]) -> dict[Key, list[Formula]]:
    """These names and those that they rest on, each with its definitions above `at`."""
    found = dict[Key, list[Formula]]()

    def uses(key: Key) -> Iterator[Key]:
        above = (x for x in document.argument.definitions.get(key, ()) if x.formula.number <= at.number)
        own = [x for x in above if x.formula.section in ("", at.section) and not x.is_fallback]
        found[key] = [x.formula for x in own]
        return (name.key for definition in own for name in mentions(definition.bodies[:1]))

    reachable(keys, uses)
    return found


class Gaps:
    """The definitions that could not be parsed. A name that has one is not free, though a reading has it so."""

    def __init__(self, document: Document) -> None:
        self.document, self.unread = document, dict[Key, list[tuple[Formula, Diagnostic]]]()
        for formula, part in document.argument.parts.items():
            name, bodies = mention_in(formula.members[0].node), formula.members[1:]
            is_bodiless = part.role == Role.DEFINITION and not formula.is_inline and not any(x.node for x in bodies)
            if is_bodiless and name and bodies and (error := bodies[0].error):
                self.unread.setdefault(name.key, []).append((formula, error))

    def under(self, step: Step) -> tuple[Formula, Diagnostic] | None:
        """One that the step rests on, and that no later one replaces."""
        at = step.formula
        sides = [node for k in (step.left, step.right) if (node := at.members[k].node)] if self.unread else []
        for key, read in _behind(self.document, at, (name.key for name in mentions(sides))).items():
            first = max((formula.number for formula in read), default=-1)
            for formula, error in self.unread.get(key, ()):
                if first < formula.number < at.number and formula.section in ("", at.section):
                    return formula, error
        return None


@dataclass(frozen=True)
class Comments:
    """The `eqc:` comments, as the lines of a spec."""

    document: Document

    def errors(self) -> Iterator[Diagnostic]:
        """Those of its declarations. A name that none of them knows may be the page's, and one may be declared anew."""
        page, source = self.document.page, self.document.source
        for section in dict.fromkeys(section for _, section, _ in page.statements):
            own = [x for _, name, x in page.statements if name in ("", section) and x.keyword in _DECLARING]
            errors = section_of(section, Span(source, 0, 0), [own], self.document.importer, []).errors
            if not any(error.code in (Code.UNKNOWN_NAME, Code.DUPLICATE_NAME) for error in errors):
                yield from (error for error in errors if error.labels)

    def _lines(self, at: Formula) -> list[tuple[str, Span]]:
        statements = (x for x in self.document.comments_at(at) if x.keyword in _BEARING)
        return [(line, statement.span) for statement in statements for line in written(statement)]

    def place_of(self, line: str, at: Formula) -> Span | None:
        """The comment that a line of a reading of `at` comes from."""
        return dict(self._lines(at)).get(line)

    def missing_from(self, reading: str, at: Formula) -> tuple[str, ...]:
        """The declarations of a reading that no comment makes."""
        known = dict(self._lines(at))
        return tuple(x for x in reading.split("\n") if x.partition(" ")[0] in DECLARATIONS and x not in known)

    def spec_of(self, claim: Formula) -> str:
        """A comment's claim with nothing inferred: under the comments, and the page's definitions of its names."""
        keys = (name.key for name in mentions(claim.nodes))
        needed = {formula for own in _behind(self.document, claim, keys).values() for formula in own}
        needed |= {
            formula
            for formula in self.document.page.formulas
            if formula.is_comment and formula.is_defining and formula.section in ("", claim.section)
        }
        statements = (x.statement for x in (*sorted(needed, key=lambda x: x.number), claim) if x.statement)
        return "\n".join([*(line for line, _ in self._lines(claim)), *(y for x in statements for y in written(x))])
