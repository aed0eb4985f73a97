"""One link of a claim or an assumption, at a point: its cases, and for each the differences whose signs decide it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from operator import add, mul
from random import Random
from typing import TypeVar

from flint import arb
from sympy import Expr

from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.theory import Claim, Link, Relation, Side
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.verify.refute.arithmetic import linalg
from eqc.compiler.verify.refute.arithmetic.budget import TooCostly, Undefined, budget
from eqc.compiler.verify.refute.arithmetic.numbers import HALF, Number, infinite, is_finite, is_zero, sign

from .closures import Indices, Loops
from .interpreter import Frame
from .inverse_index import Element

Condition = tuple[Relation, Number]
"""One of =, ≠, > and ≥, and the number that must stand in that relation to 0."""
Shape = tuple[int, ...]
Item = TypeVar("Item")

MOST_CASES = 20_000
_ENDLESS_CASES = 24
FAILS: Sequence[Condition] = ((Relation.EQUAL, 1),)
ROUGHLY: Sequence[Condition] = ((Relation.EQUAL, arb(0, 2.0**-27)),)
"""The conditions of a link that fails, and of one that holds to the eight digits that a descent can show."""
_SIGNS = {Relation.EQUAL: (0,), Relation.UNEQUAL: (-1, 1), Relation.GREATER: (1,), Relation.AT_LEAST: (0, 1)}
_FLIPPED = {Relation.LESS: Relation.GREATER, Relation.AT_MOST: Relation.AT_LEAST}
INEQUALITIES = (*_FLIPPED, *_FLIPPED.values(), Relation.UNEQUAL, Relation.DEFINITE, Relation.SEMIDEFINITE)


@dataclass(frozen=True)
class Case:
    at: Element
    """The values of the claim's indices."""
    offsets: Element = ()
    """The element of both sides, counted from 0. Empty where they are compared whole."""
    shapes: tuple[Shape, Shape] | None = None
    """The sides' shapes, if they differ."""
    other: Element = ()
    """For ∝ and +, the indices at which the ratio or the difference is taken a second time."""


@dataclass(frozen=True)
class Phrase:
    """Stands for a side that has no number to show. A {} in it is the figure."""

    text: str
    figure: Number = 0


@dataclass(frozen=True)
class Comparison:
    case: Case
    sides: tuple[Number, ...]
    """Left and right: numbers, or matrices for ≻ and ⪰. For ∝ and +, the same again at the other values."""
    conditions: Sequence[Condition]
    scale: tuple[Number, ...]
    """The numbers whose difference was taken."""
    detail: str = ""
    """What a failure means, where the sides do not show it. Each {} stands for one of `figures`."""
    figures: tuple[Number, ...] = ()


class SideValues:
    def __init__(self, claim: Claim, side: Side) -> None:
        self.loops, self.first, self.row = Loops((*claim.loops, *side.axes)), len(claim.loops), side.row
        self.body = self.loops.formula(side.body)

    def indices(self, frame: Frame, at: Element, offsets: Sequence[int]) -> Indices:
        """A row's first offset is always 0, and is passed over."""
        full, offsets = list(at), offsets[-1:] if self.row and len(self.loops.axes) == self.first + 1 else offsets
        for slot in range(self.first, len(self.loops.axes)):
            full.append(self.loops.limits[slot][0](frame, full) + offsets[slot - self.first])
        return full

    def shape(self, frame: Frame, at: Element) -> Shape:
        full = self.indices(frame, at, [0] * len(self.loops.axes))
        return tuple(max(0, hi(frame, full) - lo(frame, full) + 1) for lo, hi in self.loops.limits[self.first :])

    def as_matrix(self, shape: Shape) -> Shape:
        """A scalar is 1×1, a column n×1 and a row 1×n."""
        return (1, *shape) if self.row and len(shape) == 1 else (*shape, 1, 1)[: max(2, len(shape))]

    def lifted(self, frame: Frame, at: Element, offsets: Element) -> Number:
        """It may depend on unknowns."""
        return self.body(frame, self.indices(frame, at, offsets))

    def value(self, frame: Frame, at: Element, offsets: Element) -> Number:
        value = self.lifted(frame, at, offsets)
        if (end := infinite(value)) and end.limit:
            raise Undefined
        return value


class Predicate:
    def __init__(self, claim: Claim, link: Link) -> None:
        self.is_whole = link.relation.is_definiteness
        """The sides are compared in one case, and not an element at a time."""
        self.claim, self.link, self.loops = claim, link, Loops(claim.loops)
        self.left, self.right = SideValues(claim, link.left), SideValues(claim, link.right)
        self.guard = self.loops.formula(claim.guard)
        self.varied_names = [x.name for x in link.varied if isinstance(x, Read)]
        self.varied_slots = [self.loops.slots[x] for x in link.varied if x in self.loops.slots]

    @property
    def has_margin(self) -> bool:
        """Is it an inequality, whose conditions show how near it is to failing?"""
        return self.link.relation in INEQUALITIES and not self.link.witnesses

    def _indices(self, frame: Frame, at: Element = ()) -> Iterator[Element]:
        if len(at) == len(self.loops.axes):
            yield at
            return
        lo, hi = (limit(frame, list(at)) for limit in self.loops.limits[len(at)])
        for index in range(lo, hi + 1 if isinstance(hi, int) else lo + _ENDLESS_CASES):
            yield from self._indices(frame, (*at, index))

    def cases(self, frame: Frame, generator: Random | None = None) -> list[Case]:
        """All of them, or with a generator a sample if they are too many, in which the ends of the ranges lead."""
        everywhere = list(islice(self._indices(frame), 10 * MOST_CASES))
        budget.spend(len(everywhere))
        most = MOST_CASES if generator is None else 400
        found = list[Case]()
        for at in _sample(everywhere, most, generator):
            budget.spend(5)
            left, right = self.shapes(frame, at)
            if (shape := self.left.as_matrix(left)) != self.right.as_matrix(right):
                found.append(Case(at, shapes=(left, right)))
            elif self.is_whole:
                found.append(Case(at))
            else:
                elements = _elements(shape, max(8, MOST_CASES // len(everywhere)) if generator else most, generator)
                found += [Case(at, offsets, other=self._other(at, everywhere)) for offsets in elements]
        budget.spend(len(found))
        return found if generator is None or len(found) < 64 else _shuffled(found, generator)

    def shapes(self, frame: Frame, at: Element) -> tuple[Shape, Shape]:
        return self.left.shape(frame, at), self.right.shape(frame, at)

    def parts(self, frame: Frame, whole: Case) -> list[Case]:
        """A case for each element."""
        shape = self.left.as_matrix(self.left.shape(frame, whole.at))
        return [Case(whole.at, offsets) for offsets in _elements(shape, MOST_CASES, None)]

    def _other(self, at: Element, everywhere: list[Element]) -> Element:
        """The next point that differs in the varied indices only."""
        if not self.varied_slots:
            return at
        budget.spend(len(everywhere))
        same = [
            p
            for p in everywhere
            if all(a == b or k in self.varied_slots for k, (a, b) in enumerate(zip(p, at, strict=True)))
        ]
        return same[(same.index(at) + 1) % len(same)]

    def compare(self, frame: Frame, twin: Frame, case: Case) -> Comparison | None:
        """None where the claim's own condition fails. `twin` has the other values of what ∝ and + vary."""
        budget.spend(12)
        relation = self.link.relation
        if not self.guard(frame, list(case.at)):
            return None
        if case.shapes:
            return Comparison(case, (), FAILS, ())
        if relation.is_definiteness:
            return self._definite(frame, case)
        left, right = (side.value(frame, case.at, case.offsets) for side in (self.left, self.right))
        if relation == Relation.DEFINED:
            return Comparison(case, (left, right), [], ())
        if self.link.is_complex:
            self._require_other_part(frame, case)
        if relation.is_up_to_a_constant:
            if not self.guard(twin, list(case.other)):
                return None
            again = [side.value(twin, case.other, case.offsets) for side in (self.left, self.right)]
            combine = mul if relation == Relation.PROPORTIONAL else add
            if combine is mul and is_zero(right) and is_zero(again[1]):
                if is_zero(left) and is_zero(again[0]):
                    return None
                raise Undefined  # there is no ratio, though the cross products agree
            a, b = combine(left, again[1]), combine(again[0], right)
            return Comparison(case, (left, right, *again), [(Relation.EQUAL, difference(a, b))], (a, b))
        gap = difference(right, left) if relation in _FLIPPED else difference(left, right)
        return Comparison(case, (left, right), [(_FLIPPED.get(relation, relation), gap)], (left, right))

    def _require_other_part(self, frame: Frame, case: Case) -> None:
        last = len(self.link.left.axes) - 1
        offsets = tuple(1 - offset if axis == last else offset for axis, offset in enumerate(case.offsets))
        for side in (self.left, self.right):
            side.value(frame, case.at, offsets)

    def _definite(self, frame: Frame, case: Case) -> Comparison:
        """A symmetric matrix is positive (semi)definite just if every sum of its principal minors of one order is."""
        order = range(self.left.as_matrix(self.left.shape(frame, case.at))[0])
        sides = [[[s.value(frame, case.at, (m, n)) for n in order] for m in order] for s in (self.left, self.right)]
        gap = linalg.combined(sides[0], 1, sides[1], -1)
        conditions = [(Relation.EQUAL, gap[m][n] - gap[n][m]) for m in order for n in range(m)]
        symmetric = linalg.combined(gap, HALF, linalg.transposed(gap), HALF)
        relation = Relation.GREATER if self.link.relation == Relation.DEFINITE else Relation.AT_LEAST
        conditions += [(relation, total) for total, _ in linalg.minors(symmetric)]
        return Comparison(case, tuple(sides), conditions, (1,))

    def element(self, frame: Frame, case: Case) -> Element:
        """As the user would count it."""
        rank = len(self.link.left.axes)
        return tuple(k + 1 for k in (case.offsets[1:] if self.left.row and rank == 1 else case.offsets[:rank]))


def meets(condition: Condition) -> bool:
    return sign(condition[1]) in _SIGNS[condition[0]]


def request_behind(program: Program, body: Expr) -> tuple[Expr, Expr]:
    """A rational factor, and the first thing behind it that is not just another name for an element."""
    factor, read = body.as_coeff_Mul()
    equation = program.formula(read.name) if isinstance(read, Read) else None
    if equation is None or equation.op != Combine.ASSIGN or equation.bound:
        return factor, read
    inner, request = request_behind(program, substitute(equation.body, dict(zip(equation.at, read.args, strict=True))))
    return factor * inner, request


def difference(a: Number, b: Number) -> Number:
    ends = [0 if is_finite(x) else sign(x) for x in (a, b)]
    return ends[0] - ends[1] if any(ends) else a - b


def _shuffled(items: list[Item], generator: Random) -> list[Item]:
    return [items[0], items[-1], *generator.sample(items[1:-1], len(items) - 2)]


def _sample(items: list[Item], most: int, generator: Random | None) -> list[Item]:
    if len(items) <= most:
        return items
    if generator is None:
        raise TooCostly("an assumption has too many elements")
    return _shuffled(items, generator)[:most]


def _elements(shape: Shape, most: int, generator: Random | None) -> list[Element]:
    found = list(islice(product(*map(range, shape)), most + 1))
    if len(found) <= most or generator is None:
        return _sample(found, most, generator)
    corners = list(islice(product(*({0, size - 1} for size in shape)), most // 2))
    return corners + [tuple(map(generator.randrange, shape)) for _ in range(min(most, 400) - len(corners))]
