"""What each formula of a page is for. Most lines that are false as identities were never meant as ones."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from eqc.compiler.elaborate.names.scopes import unwrap
from eqc.grammar import syntax as s
from eqc.grammar.keywords import CLAIMS

from . import calculus
from .page import FORMULA, Formula
from .symbols import (
    NOWHERE,
    Key,
    Kind,
    Mention,
    bound_letters,
    bracketed,
    items_of,
    mention_in,
    mentions,
    outcomes,
    rewritten,
    row,
    walk,
    word_of,
)

_SETS_UP = re.compile(
    r"\b(set(ting)?|solv\w+|stationary|subject to|s\.t|such that|so that|satisf\w+|requir\w+|constrain\w*|conditions?"
    r"|choos\w+|want|there (is|are|exists?)|for some|suppose|assum\w+|if|whenever|approximat\w+)\b"
)
_SOLVES = re.compile(r"\b(set(ting)?|solv\w+|stationary|subject to|satisf\w+|requir\w+|conditions?|want)\b")
_DEFINES = re.compile(
    r"\b(let|defin\w+|denot\w+|consider|suppose|example|instance|instead|use[sd]?|choos\w+|assum\w+)\b"
)
_RESTATES = re.compile(r"\b(re-?writ\w+|recall|becomes|simplif\w+|substitut\w+|plug\w*|express\w*|expand\w*)\b")
_DERIVES = re.compile(r"\b(show|follows|obtain|get|yields?|gives?|find|hence|therefore|thus)\b")
_ABBREVIATES = re.compile(rf"\b(abbreviat\w+|writ\w+|denot\w+) {FORMULA} (as|by)$")
_RECALLS = re.compile(
    rf"\b((recall|note|notice|observe|know|remember|see|follows|fact) that|identity)\W*({FORMULA} and )?$"
)
INTRODUCES = re.compile(r"\b(where|with|defin\w+|denot\w+|let)\b")
COMPARISONS = ("=", "<", ">", "≤", "≥", "≠", "∝", "≈", "≐", "≻", "⪰", "≺", "⪯")


class Role(StrEnum):
    DEFINITION = "definition"
    CONDITION = "condition"
    UPDATE = "update"
    CLAIM = "claim"
    EXPRESSION = "expression"
    """It states nothing."""


@dataclass(frozen=True, eq=False)
class Definition:
    formula: Formula
    left: Mention
    bodies: tuple[s.Node, ...]
    """The members that it is equal to."""
    is_fallback: bool = False
    """The page derives it, so it serves only if no other does."""


@dataclass
class Part:
    """A formula's part in the page's argument."""

    role: Role
    first: int | None = None
    """The first link to judge, if any is."""
    is_tentative: bool = False
    """That link is a claim if it is true. If not, the formula has its `role`."""
    hypotheses: list[Formula] = field(default_factory=list)
    """The rows that it is said to follow from."""
    names_result: bool = False
    """Its last link only gives what precedes it a name."""


class Argument:
    def __init__(self, formulas: Sequence[Formula]) -> None:
        self.definitions = dict[Key, list[Definition]]()
        self.parts = dict[Formula, Part]()
        self.conditions = list[Formula]()
        previous, shown = None, set[Key]()
        for formula in formulas:
            if previous and formula.arrow and self.parts[previous].role == Role.DEFINITION:
                _let_letter_stand_for(previous, formula)
            part = self.parts[formula] = self._part(formula, previous)
            if previous and part.hypotheses == [previous] and previous.display is formula.display:
                self._suppose(previous)
            if part.role == Role.CLAIM and not formula.is_inline:
                self._name_in_passing(formula)
            if part.first is not None and not (formula.is_inline or formula.is_comment or part.hypotheses):
                self._name_result(formula, part, shown)
            shown |= {x.key for x in mentions(formula.nodes) if formula.relations}
            self.conditions += [formula] if part.role == Role.CONDITION else []
            if formula.number and _ABBREVIATES.search(formula.before):
                self._abbreviate(formulas[formula.number - 1], formula)
            previous = formula if not (formula.is_inline or formula.host) else previous

    def _suppose(self, first: Formula) -> None:
        """The row that an argument starts from need not be an identity."""
        if self.parts[first].role == Role.CLAIM and not (first.keyword or _is_derivative(first.members[0].node)):
            self.parts[first] = Part(Role.CONDITION, 0, is_tentative=True)

    def _abbreviate(self, long: Formula, short: Formula) -> None:
        name, body = _name(short.members[0].node), long.members[0].node
        if name and body and not (long.relations or short.relations):
            short.is_defining = True
            self.definitions.setdefault(name.key, []).append(Definition(short, name, (body,)))

    def _name_result(self, formula: Formula, part: Part, shown: set[Key]) -> None:
        """`\\dots = L(q)` defines L, if no equation has shown it."""
        *others, last = formula.members
        name, body = _name(last.node), others[-1].node
        if not (name and body and formula.relations[-1].text == "=" and name.key.kind == Kind.FUNCTION):
            return
        is_new = name.key not in shown | {x.key for x in mentions([x.node for x in others if x.node])}
        if is_new and not name.key.is_declared and others[1:]:
            self.definitions.setdefault(name.key, []).append(Definition(formula, name, (body,)))
            part.names_result = True

    def _name_in_passing(self, formula: Formula) -> None:
        """`-\\log p = \\xi(t, y) = \\dots` defines ξ, if it is new."""
        for position, member in list(enumerate(formula.members))[1:]:
            name, bodies = _name(member.node), _equal_members(formula, position)
            if name and bodies and name.key.kind == Kind.FUNCTION and not name.key.is_declared:
                self.definitions.setdefault(name.key, [Definition(formula, name, bodies, is_fallback=True)])

    def _part(self, formula: Formula, previous: Formula | None) -> Part:
        signs = [relation.text for relation in formula.relations]
        if not signs:
            return Part(Role.EXPRESSION)
        if formula.keyword in CLAIMS:
            return Part(Role.CLAIM, 0)
        if signs[0] == "←":
            return Part(Role.UPDATE, 1)
        if signs[0] not in COMPARISONS or signs == ["≠"]:  # that mostly says "not always"
            return Part(Role.CONDITION)
        if hypotheses := self._followed(formula, previous):
            return Part(Role.CLAIM, 0, hypotheses=hypotheses)
        left = None if formula.goes_on else _name(formula.members[0].node)
        if left and signs[0] == "=" and (part := self._of_name(formula, left)):
            return part
        if signs[0] == "=" and self._defines_by_inverse(formula):
            return Part(Role.DEFINITION, 1)
        if formula.is_inline:
            return Part(Role.CLAIM, 0) if _RECALLS.search(formula.before) else Part(Role.CONDITION)
        is_bound = left is not None and not any(mentions(formula.members[1].node))
        is_follower = formula.arrow and previous and self.parts[previous].role == Role.DEFINITION
        if not (signs[1:] or formula.witnesses or is_follower) and (formula.host or is_bound or self._sets_up(formula)):
            return Part(Role.CONDITION, 0, is_tentative=True)
        return Part(Role.CLAIM, 0)

    def _defines_by_inverse(self, formula: Formula) -> bool:
        """A covariance is often given by its precision."""
        left, bodies = mention_in(formula.members[0].node), _equal_members(formula, 0)
        power = [getattr(item, "text", "") for item in items_of(left.power)] if left and left.power else []
        if not (left and bodies and power == ["-", "1"]) or left.brackets or left.key.is_declared or formula.goes_on:
            return False
        is_used = any(name.key == left.key for name in mentions(bodies[0]))
        if is_used or left.key in self.definitions or not (left.key.label or formula.host or formula.is_defining):
            return False
        inverse = row(s.Scripted(NOWHERE, bracketed(bodies[0]), sup=left.power))
        self.definitions[left.key] = [Definition(formula, replace(left, power=None), (inverse,))]
        return True

    def _sets_up(self, formula: Formula) -> bool:
        """A derivative of what the page defines is being worked out, unless it is set to 0."""
        left, right = (member.node for member in formula.members[:2])
        items = items_of(left) if left else ()
        found = calculus.slope(items[0]) if len(items) == 1 else None
        subjects = mentions(found.of) if found else (name for name in [mention_in(left)] if name and name.primes)
        is_derived = any(name.key in self.definitions for name in subjects) and not _SOLVES.search(formula.before)
        is_limit = bool(items) and word_of(items[0]) == "lim"
        return (bool(_SETS_UP.search(formula.before)) and not is_derived) or (_is_zero(right) and not is_limit)

    def _followed(self, formula: Formula, previous: Formula | None) -> list[Formula]:
        """The rows after ⇒ follow from those before, and so do the rows under an equation that is being solved."""
        if previous is None or formula.is_inline or formula.host or len(previous.relations) != 1:
            return []
        part, is_same = self.parts[previous], previous.display is formula.display
        is_solved = part.hypotheses or (part.role == Role.CONDITION and _is_zero(previous.members[1].node))
        if part.role in (Role.DEFINITION, Role.UPDATE) or not (formula.arrow or (is_same and is_solved)):
            return []
        if not formula.arrow and _is_zero(formula.members[-1].node) and _is_derivative(formula.members[0].node):
            return []
        return [*part.hypotheses, previous]

    def _of_name(self, formula: Formula, left: Mention) -> Part | None:
        bodies = _equal_members(formula, 0)
        later = 1 if not formula.is_inline and formula.relations[1:] else None
        if bodies and any(_is_same(left, other) for other in mentions(bodies[0])):
            return Part(Role.UPDATE, later)
        is_listed = not left.key.family and any(other.key == left.key for other in mentions(bodies))
        is_index = (
            formula.is_inline and left.key.is_letter and left.key.stem.text in "ijklmnt" and not formula.is_defining
        )
        is_index |= left.key.is_letter and bool(bodies) and _counts(bodies[0])
        is_listed |= bool(bodies) and _lists_parts(left, bodies[0], formula.is_inline)
        if (is_listed and not left.brackets) or is_index or any(isinstance(x, s.Colon) for x in walk(left.indices)):
            return Part(Role.CONDITION)
        is_number = bool(bodies) and not any(mentions(bodies))
        is_first_value = bool(left.indices) and not any(mentions(left.indices))
        if not bodies or (is_number and not is_first_value and (formula.is_inline and not formula.is_defining)):
            return Part(Role.CONDITION if bodies else Role.DEFINITION, later)
        if is_first_value and _free_letters(bodies[0]):
            return None
        known = [d for d in self.definitions.get(left.key, ()) if d.formula.section in ("", formula.section)]
        earlier = next((d for d in reversed(known) if _is_alike(d.left, left) and not d.is_fallback), None)
        if left.key.is_declared or (left.key.kind == Kind.DENSITY and not self._is_factor(left, bodies, known)):
            return None
        is_anew = earlier is None or formula.is_defining or self._starts_afresh(formula, earlier)
        if not (formula.is_inline and earlier and not is_anew):
            self.definitions.setdefault(left.key, []).append(Definition(formula, left, bodies, not is_anew))
        if formula.is_inline:
            return Part(Role.DEFINITION)
        if earlier and not formula.is_defining:
            return Part(Role.DEFINITION if is_anew else Role.CLAIM, 0, is_tentative=is_anew)
        return Part(Role.DEFINITION, self._after_new_names(formula) if later else None)

    def _after_new_names(self, formula: Formula) -> int:
        """In `p = a = \\dots`, a is defined too if it is new."""
        position = 1
        while (name := _name(formula.members[position].node)) and (bodies := _equal_members(formula, position)):
            if name.key in self.definitions or name.key.kind != Kind.VALUE or name.key.is_declared:
                break
            self.definitions[name.key] = [Definition(formula, name, bodies)]
            position += 1
        return position

    def _is_factor(self, left: Mention, bodies: Sequence[s.Node], known: Sequence[Definition]) -> bool:
        """A density is defined by a formula without another, once for each variable. All else follows from those."""
        formulas = bodies[:1] if word_of(items_of(bodies[0])[0]) == "N" else bodies
        if not left.arguments or any(name.key.kind == Kind.DENSITY for name in mentions(formulas)):
            return False
        outcome = mention_in(left.arguments[0])
        others = (
            d for d in known if (first := mention_in(d.left.arguments[0])) and outcome and first.key == outcome.key
        )
        return all(d.left.arguments == left.arguments for d in others)

    def _starts_afresh(self, formula: Formula, earlier: Definition) -> bool:
        left = earlier.left
        if left.brackets and left.key.stem.text in "fgh" and len(formula.relations) == 1:
            return True
        if _index_counts(left) != _index_counts(mention_in(formula.members[0].node)):
            return True  # ξ(t_i, y_i), of one example, after ξ(t, y), of all
        if _RESTATES.search(formula.before) or (
            left.key.kind == Kind.DENSITY and earlier.formula.passage == formula.passage
        ):
            return False
        is_aside = earlier.formula.is_inline and not earlier.formula.is_defining and not _DERIVES.search(formula.before)
        is_far = earlier.formula.passage != formula.passage or is_aside
        return is_far or bool(formula.host or _DEFINES.search(formula.before))


def _name(node: s.Node | None) -> Mention | None:
    """What may stand on the left of a definition."""
    name = mention_in(node)
    if name is None or name.power or name.primes or name.key.kind == Kind.SIZE or isinstance(name.brackets, s.Scripted):
        return None
    is_named = (mention_in(x) or word_of(unwrap(x)) == "dots" for x in name.arguments)
    return name if all(is_named) else None


def _lists_parts(whole: Mention, body: s.Node, is_inline: bool) -> bool:
    """`X = (x_1, \\dots, x_n)^T` only says what the parts of X are called."""
    base = unwrap(body)
    while isinstance(base, s.Scripted) or (isinstance(base, s.Fenced) and not base.body.separators):
        base = unwrap(base.base if isinstance(base, s.Scripted) else base.body)
    is_array = isinstance(base, s.Grid | s.Fenced)
    letters = {x.key.stem.text.lower() for x in mentions(body)} - {x.key.stem.text.lower() for x in _in_scripts(body)}
    is_plain = not any(isinstance(x, s.Operator | s.Command) for x in walk(body))
    is_open = any(word_of(x).endswith("dots") for x in walk(body))
    own = whole.key.stem.text.lower()
    return is_array and is_plain and ((letters == {own} and is_open) or (is_inline and own in letters))


def _in_scripts(node: s.Node) -> Iterator[Mention]:
    return (index for name in mentions(node) for index in mentions(name.indices))


def _counts(node: s.Node) -> bool:
    """Is it `1 \\dots n`?"""
    first, *rest = items_of(node)
    return isinstance(first, s.Number) and bool(rest) and word_of(rest[0]) == "dots"


def _index_counts(function: Mention | None) -> list[int]:
    return [len(name.indices) for name in map(mention_in, function.arguments if function else ()) if name]


def _let_letter_stand_for(definition: Formula, formula: Formula) -> None:
    """In `f_c(x) = \\dots \\Rightarrow df/dx = \\dots`, f is f_c."""
    left = mention_in(definition.members[0].node)

    def full(node: s.Node) -> s.Node:
        is_short = isinstance(node, Mention) and left and left.brackets and node.key == replace(left.key, label="")
        return replace(node, key=left.key) if is_short and left and isinstance(node, Mention) else node

    for member in formula.members:
        member.node = member.node and rewritten(member.node, full)


def _equal_members(formula: Formula, position: int) -> tuple[s.Node, ...]:
    found = []
    for relation, member in zip(formula.relations[position:], formula.members[position + 1 :], strict=True):
        if relation.text != "=":
            break
        found += [member.node] if member.node and not isinstance(member.node, s.List) else []
    return tuple(found)


def _is_same(a: Mention, b: Mention) -> bool:
    return (a.key, a.indices, a.arguments, outcomes(a)) == (b.key, b.indices, b.arguments, outcomes(b))


def _is_alike(a: Mention, b: Mention) -> bool:
    """A first value and a recurrence are two parts of one definition."""
    if len(a.indices) != len(b.indices):
        return True
    return a.indices == b.indices or (any(mentions(a.indices)) and any(mentions(b.indices)))


def _free_letters(node: s.Node) -> set[Key]:
    bound = {letter.key for sign in walk(node) for letter in bound_letters(sign)}
    return {x.key for name in mentions(node) for x in mentions(name.indices) if x.key.kind == Kind.VALUE} - bound


def _is_zero(node: s.Node | None) -> bool:
    return node is not None and getattr(unwrap(node), "text", "") == "0"


def _is_derivative(node: s.Node | None) -> bool:
    return any(word_of(part) in ("partial", "nabla") for part in walk(node)) and bool(node and items_of(node))
