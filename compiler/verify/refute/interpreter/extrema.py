"""Infima and minimisers, and the links that have one as a whole side, which a single lower point can refute."""

from __future__ import annotations

from dataclasses import dataclass

from flint import arb
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import is_op, symbols
from eqc.compiler.ir.program import Program, indices
from eqc.compiler.ir.theory import Claim, Link, Relation, Side
from eqc.compiler.verify.refute.arithmetic.budget import Undecided, Undefined
from eqc.compiler.verify.refute.arithmetic.minima import Minimum
from eqc.compiler.verify.refute.arithmetic.numbers import Infinite, Number, is_finite, plain, sign

from .closures import Formula, Indices, Loops
from .interpreter import Frame
from .inverse_index import Element, Piece
from .predicates import FAILS, ROUGHLY, Case, Comparison, Phrase, Predicate, request_behind
from .regions import Region, Values, frame_at, nested

_ALLOWED = {
    Relation.EQUAL: (), Relation.LESS: (-1,), Relation.AT_MOST: (-1,), Relation.GREATER: (1,), Relation.AT_LEAST: (1,),
}  # fmt: skip
"""The signs other than 0 that left − right may have."""


@dataclass(frozen=True)
class _Extremum:
    """One minimisation, as it came out."""

    name: str
    region: Region
    objective: Formula
    at: Indices
    minimum: Minimum

    def value_at(self, w: dict[Element, Number]) -> Number:
        return self.objective(frame_at(self.region.frame, {self.name: w}), self.at)

    def least_points(self) -> list[dict[Element, Number]]:
        self.minimum.vouched()
        if self.minimum.has_stalled:
            raise Undecided
        return [values[self.name] for values in self.region.attained(self.minimum)]

    def lowest_point(self) -> Number:
        """As well as it is known."""
        assert self.minimum.lowest
        found: Values = self.region.place((*self.minimum.points, self.minimum.lowest[1])[0])
        return nested(found[self.name])


def _extremum(frame: Frame, loops: Loops, at: Indices, y: Expr, w: Expr) -> _Extremum:
    key = ("least", w.name, y.name, loops.subscripts(y.args)(frame, at))
    if key not in frame.kept:
        region, objective, at = Region(frame, [w.name]), loops.formula(y), list(at)
        frame.kept[key] = _Extremum(w.name, region, objective, at, region.minimum(lambda inner: objective(inner, at)))
    found: _Extremum = frame.kept[key]
    return found


def infimum(frame: Frame, own: Piece, at: Indices) -> Number:
    return _extremum(frame, own.loops, at, *own.equation.body.args).minimum.vouched()


def minimiser(frame: Frame, own: Piece, at: Indices) -> Number:
    w, y = own.equation.body.args
    points = _extremum(frame, own.loops, at, y, w).least_points()
    if len(points) != 1:
        raise Undefined
    return points[0][own.loops.subscripts(w.args)(frame, at)]


def _exceeds(a: Number, b: Number) -> bool:
    """Is it certain that a > b?"""
    return bool(arb(plain(a - b)) > 0) if is_finite(a) and is_finite(b) else not is_finite(a - b) and sign(a - b) > 0


class InfimumLink(Predicate):
    """A side is a multiple of an infimum, which is at most any value of its objective."""

    def __init__(self, claim: Claim, link: Link, program: Program) -> None:
        super().__init__(claim, link)
        self.requests = [request_behind(program, side.body) for side in (link.left, link.right)]

    @staticmethod
    def suits(link: Link, program: Program) -> bool:
        requests = (request_behind(program, side.body)[1] for side in (link.left, link.right))
        return link.relation in _ALLOWED and any(is_op(request, ops.INFIMUM) for request in requests)

    def compare(self, frame: Frame, twin: Frame, case: Case) -> Comparison | None:
        if not case.shapes and self.guard(frame, list(case.at)):
            for position, (_, request) in enumerate(self.requests):
                if is_op(request, ops.INFIMUM) and (failure := self._undercut(frame, case, position)):
                    return failure
        return super().compare(frame, twin, case)

    def _undercut(self, frame: Frame, case: Case, position: int) -> Comparison | None:
        (factor, request), (own, other) = self.requests[position], (self.left, self.right)[:: 1 - 2 * position]
        at = own.indices(frame, case.at, case.offsets)
        extremum, factor = _extremum(frame, own.loops, at, *request.args), own.loops.formula(factor)(frame, at)
        way = -sign(factor)  # in which the side may differ from its bound
        if not extremum.minimum.lowest or way * (1 - 2 * position) in _ALLOWED[self.link.relation]:
            return None
        bound, claimed = factor * extremum.minimum.lowest[0], other.value(frame, case.at, case.offsets)
        if not _exceeds(way * bound, way * claimed):
            return None
        shown = Phrase(f"at {'most' if way < 0 else 'least'} {{}}", bound)
        detail = f"that is the value at {extremum.name.partition('.')[0]} = {{}}"
        return Comparison(case, (shown, claimed)[:: 1 - 2 * position], FAILS, (), detail, (extremum.lowest_point(),))


def _whole_minimiser(side: Side, program: Program) -> Expr | None:
    factor, request = request_behind(program, side.body)
    if factor != 1 or not is_op(request, ops.MINIMISER):
        return None
    (w, y), own = request.args, indices(side.axes)
    return request if len(w.args) == len(own) and set(w.args) == set(own) and symbols(y).isdisjoint(own) else None


class MinimiserLink(Predicate):
    """An equation with a whole minimiser as one side, or as both."""

    def __init__(self, claim: Claim, link: Link, program: Program) -> None:
        super().__init__(claim, link)
        self.is_whole = True
        self.requests = [_whole_minimiser(side, program) for side in (link.left, link.right)]

    @staticmethod
    def suits(link: Link, program: Program) -> bool:
        is_plain = link.relation == Relation.EQUAL and not link.is_complex
        return is_plain and any(_whole_minimiser(side, program) is not None for side in (link.left, link.right))

    def compare(self, frame: Frame, twin: Frame, case: Case) -> Comparison | None:
        if case.shapes or not self.guard(frame, list(case.at)):
            return super().compare(frame, twin, case)
        sides, parts = (self.left, self.right), self.parts(frame, case)
        extrema, elements = dict[int, _Extremum](), dict[int, list[Element]]()
        for position, (side, request) in enumerate(zip(sides, self.requests, strict=True)):
            if request is not None:
                (w, y), points = request.args, [side.indices(frame, case.at, part.offsets) for part in parts]
                extrema[position] = _extremum(frame, side.loops, points[0], y, w)
                elements[position] = [side.loops.subscripts(w.args)(frame, at) for at in points]
        if len(extrema) == 2:
            return _same_points(case, extrema[0], extrema[1], dict(zip(*elements.values(), strict=True)))
        ((position, extremum),) = extrema.items()
        values = [sides[1 - position].value(frame, case.at, part.offsets) for part in parts]
        return _is_least(case, extremum, dict(zip(elements[position], values, strict=True)), 1 - 2 * position)


def _is_least(case: Case, extremum: _Extremum, claimed: dict[Element, Number], order: int) -> Comparison:
    minimum, shown = extremum.minimum, nested(dict(sorted(claimed.items())))

    def fails(own: Number, detail: str, *figures: Number) -> Comparison:
        return Comparison(case, (own, shown)[::order], FAILS, (), detail, figures)

    if isinstance(minimum.value, Infinite):
        return fails(Phrase("none"), "the objective has no bound, so no point is the best")
    least = minimum.lowest[0] if minimum.lowest else minimum.value
    best = extremum.lowest_point() if minimum.lowest else nested(extremum.least_points()[0])
    if not extremum.region.holds({extremum.name: claimed}):
        return fails(best, f"the {'right' if order > 0 else 'left'} side is not in the set that is searched")
    if _exceeds(value := extremum.value_at(claimed), least):
        return fails(best, f"the objective is better by {{}} at the {'left' if order > 0 else 'right'}", value - least)
    if minimum.value is None or _exceeds(minimum.value, value):
        raise Undecided  # the descents missed it
    if len(points := extremum.least_points()) != 1:
        raise Undefined
    return Comparison(case, (nested(points[0]), shown)[::order], ROUGHLY if minimum.lowest else [], ())


def _same_points(case: Case, left: _Extremum, right: _Extremum, matching: dict[Element, Element]) -> Comparison:
    """Each side's least points are tried on the other's objective."""
    points = left.least_points(), right.least_points()
    if not any(points):
        raise Undefined
    moved = (
        [{matching[element]: x for element, x in point.items()} for point in points[0]],
        [{element: point[other] for element, other in matching.items()} for point in points[1]],
    )
    strays = list[tuple[int, int]]()
    for position, other in enumerate((right, left)):
        for number, point in enumerate(moved[position]):
            if not other.region.holds({other.name: point}):
                strays.append((position, number))
            elif _exceeds(other.minimum.value, value := other.value_at(point)):
                raise Undecided  # its descents missed that point
            elif _exceeds(value, other.minimum.value):
                strays.append((position, number))
    if not strays:
        return Comparison(case, (), ROUGHLY if left.minimum.lowest or right.minimum.lowest else [], ())
    position, number = strays[0]
    shown = [nested(own[number if k == position else 0]) if own else Phrase("none") for k, own in enumerate(points)]
    own, facing = ("left", "right")[:: 1 - 2 * position]
    return Comparison(case, tuple(shown), FAILS, (), f"that best point of the {own} side is not one of the {facing}")
