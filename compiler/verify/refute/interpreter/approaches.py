"""Limits, and the links that say what happens as a variable approaches a point: O, o, and a limit's value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from flint import arb

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, symbols
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.theory import Claim, Link, Relation
from eqc.compiler.verify.refute.arithmetic import limits
from eqc.compiler.verify.refute.arithmetic.asymptotic import NoExpansion
from eqc.compiler.verify.refute.arithmetic.budget import OutOfBudget, Undecided, Undefined
from eqc.compiler.verify.refute.arithmetic.numbers import (
    Infinite,
    Number,
    absolute,
    divide,
    is_finite,
    level,
    plain,
    sign,
)

from .closures import DerivedSizes, Indices, Loops, size_key
from .inputs import Inputs
from .integration import elements
from .interpreter import Frame
from .inverse_index import Element, Piece
from .predicates import FAILS, Case, Comparison, Phrase, Predicate, difference, meets, request_behind
from .regions import nested


class NoLimit(Undefined):
    """It comes near each of two values."""

    def __init__(self, detail: str, values: Sequence[Number]) -> None:
        super().__init__("a limit does not exist")
        self.detail, self.values = detail, tuple(values)


def _toward(point: Number, direction: Number, x: Number) -> Number:
    """What tends to the point as x tends to ∞."""
    return x * absolute(direction) * point.sign if isinstance(point, Infinite) else point + divide(direction, x)


def _differ(a: Number, b: Number) -> bool:
    try:
        return bool(sign(difference(a, b)))
    except Undecided:
        return False


def limit(frame: Frame, own: Piece, at: Indices) -> Number:
    y, variable, point, side = own.equation.body.args
    end, is_integer = own.loops.formula(point)(frame, at), bool(variable.is_integer)

    def path(way: int, x: Number) -> Number:
        if not is_integer:
            frame.abscissae.append(_toward(end, way, x))
        index = x if is_integer else len(frame.abscissae) - 1
        subscripts = tuple(index if part == variable else own.loops.integer(part)(frame, at) for part in y.args)
        return (shared if type(x) is int else frame.within(frame.compiled.endless)).read(y.name, subscripts)

    shared = frame.within(frame.compiled.endless)  # a term of a sequence may be made from the last
    found = list[list[Number]]()
    for way in (1,) if isinstance(end, Infinite) else (int(side),) if side else (-1, 1):
        with suppress(Undefined):
            found.append(limits.limit_points(partial(path, way), frame.level + 1, is_integer, frame.least_terms))
    if not found:
        raise Undefined
    if swinging := next((ends for ends in found if _differ(ends[0], ends[-1])), None):
        raise NoLimit("it keeps coming near both {} and {}", swinging)
    if _differ(found[0][0], found[-1][0]):
        raise NoLimit("it tends to {} from below, but to {} from above", [found[0][0], found[-1][0]])
    value = found[0][0]
    if isinstance(value, Infinite) and value.limit:  # log 0 all along
        raise Undefined
    return value


class LimitLink(Predicate):
    """An equation fails if one side is a limit that does not exist, and the other has a value."""

    def __init__(self, claim: Claim, link: Link, program: Program) -> None:
        super().__init__(claim, link)
        self.are_limits = [is_op(request_behind(program, side.body)[1], ops.LIMIT) for side in (link.left, link.right)]

    @staticmethod
    def suits(link: Link, program: Program) -> bool:
        requests = (request_behind(program, side.body)[1] for side in (link.left, link.right))
        return link.relation == Relation.EQUAL and any(is_op(request, ops.LIMIT) for request in requests)

    def compare(self, frame: Frame, twin: Frame, case: Case) -> Comparison | None:
        with suppress(NoLimit):
            return super().compare(frame, twin, case)
        sides, missing = list[Number](), list[NoLimit]()
        for side, is_limit in zip((self.left, self.right), self.are_limits, strict=True):
            try:
                sides.append(side.value(frame, case.at, case.offsets))
            except NoLimit as error:
                if missing or not is_limit:
                    raise Undefined from None
                sides.append(Phrase("no limit"))
                missing.append(error)
        return Comparison(case, tuple(sides), FAILS, (), missing[0].detail, missing[0].values)


class OrderLink(Predicate):
    """O or o. A tensor approaches along the line from its own value, so each point tries another direction."""

    def __init__(self, claim: Claim, link: Link, assumptions: Sequence[Predicate]) -> None:
        super().__init__(claim, link)
        assert link.approach
        self.approach, self.assumptions = link.approach, assumptions

    def shapes(self, frame: Frame, at: Element) -> tuple[Element, Element]:
        """The right side is a scalar, which stands for each element."""
        own = self.left.as_matrix(self.left.shape(frame, at))
        return own, own

    def compare(self, frame: Frame, twin: Frame, case: Case) -> Comparison | None:
        if (route := self._route(frame, case)) is None:
            return None
        moved, is_integer, where, figures = route

        def sides(x: Number) -> tuple[Number, Number]:
            inner = moved(x)
            if not self.guard(inner, list(case.at)) or not all(_holds(given, inner) for given in self.assumptions):
                raise _Excluded
            left, right = (side.value(inner, case.at, case.offsets) for side in (self.left, self.right))
            if not (is_finite(left) and is_finite(right)):
                raise Undefined
            return left, right

        try:
            failures = self._failures(sides, frame, is_integer)
        except _Excluded:
            return None
        if not failures:
            return Comparison(case, (), [], ())
        left, right, end = failures[0]
        trend = "grows without bound" if isinstance(end, Infinite) else "tends to {}"
        return Comparison(case, (left, right), FAILS, (), f"{where}, their ratio {trend}", (*figures, end))

    def _failures(
        self, sides: Callable[[Number], tuple[Number, Number]], frame: Frame, is_integer: bool
    ) -> list[tuple[Number, Number, Number]]:
        """The sides, and what their ratio tends to, where that is not allowed."""
        depth, is_big = frame.level + 1, self.link.relation == Relation.BIG_O

        def read(x: Number) -> tuple[Number, Number, Number] | None:
            if not sign((pair := sides(x))[1]):
                return (*pair, Infinite(1)) if sign(pair[0]) else None
            ratio = divide(*pair)
            if is_big and (level(ratio) < depth or ratio.is_bounded()):
                return None
            end = limits.end_of(ratio, depth)
            return (*pair, end) if sign(end) else None

        with suppress(NoExpansion):
            return [found for found in limits.expanded(read, depth, is_integer) if found]
        estimate = (lambda x: divide(*sides(x))), is_integer, frame.least_terms
        end = (0 if limits.seems_bounded(*estimate) else Infinite(1)) if is_big else limits.estimated(*estimate)
        if is_finite(end) and arb(plain(end)).contains(0):
            return []
        left, right = (Phrase("{} at ε = 1/256", side) for side in sides(256))
        return [(left, right, end)]

    def _route(
        self, frame: Frame, case: Case
    ) -> tuple[Callable[[Number], Frame], bool, str, tuple[Number, ...]] | None:
        """The frame at each x, whether x is an integer, and words for that. None if it comes from the wrong side."""
        variable, shown = self.approach.variable, frame.compiled.theory.shown
        if not isinstance(variable, Read):
            key = size_key(variable)
            return partial(_with_size, frame, key), True, f"with {shown.get(key, key)} = 1/ε and ε → 0", ()
        point, name = self.loops.formula(self.approach.point)(frame, list(case.at)), variable.name
        kind = frame.compiled.program.tensors[name].domain.kind
        if kind not in (SetKind.REAL, SetKind.SYM, SetKind.SPD) and (kind != SetKind.INTEGER or is_finite(point)):
            raise OutOfBudget(f"{shown.get(name, name)} cannot approach a point within its set")
        steps = {at: frame.read(name, at) - (point if is_finite(point) else 0) for at in elements(frame, name, ())}
        if not is_finite(point):
            steps = {at: (1 + absolute(step)) if at and kind != SetKind.INTEGER else 1 for at, step in steps.items()}
        elif () in steps:
            steps[()] = sign(steps[()])
        ways = set(map(sign, steps.values())) - {0}
        if not ways or (is_finite(point) and -self.approach.side in ways):
            return None

        def moved(x: Number) -> Frame:
            return frame.replacing(
                {name: lambda at: _toward(point, steps[at], x) if at in steps else frame.read(name, at)}
            )

        start = f"with {shown.get(name, name)} = "
        if not is_finite(point):
            step = nested({at: point.sign * step for at, step in steps.items()})
            return moved, kind == SetKind.INTEGER, f"{start}{{}}/ε and ε → 0", (step,)
        offset = ("ε", "-ε")[steps[()] < 0] if () in steps else "ε {}"
        figures = () if () in steps else (nested(steps),)
        if sign(point):
            return moved, False, f"{start}{{}} + {offset} and ε ↓ 0".replace("+ -", "- "), (point, *figures)
        return moved, False, f"{start}{offset} and ε ↓ 0", figures


class _Excluded(Exception):
    """The claim's conditions fail on the way to the point."""


def _holds(assumption: Predicate, frame: Frame) -> bool:
    comparisons = (assumption.compare(frame, frame, case) for case in assumption.cases(frame))
    return all(meets(condition) for found in comparisons if found for condition in found.conditions)


def _with_size(frame: Frame, key: str, size: Number) -> Frame:
    """The same point, with another value for this size and for those that are derived from it."""
    compiled, inputs = frame.compiled, frame.inputs
    derived = {size_key(own.symbol): own.value for own in compiled.program.sizes.values() if own.value is not None}
    formulas = {name: Loops(()).formula(value) for name, value in derived.items() if symbols(value)}
    sizes = DerivedSizes({**{name: x for name, x in frame.sizes.items() if name not in formulas}, key: size}, formulas)
    moved = Inputs(compiled, replace(inputs.point, sizes=sizes), inputs.least_terms, inputs.tape, inputs.mark)
    moved.read = inputs.read
    return Frame(compiled, moved, frame.level + 1)
