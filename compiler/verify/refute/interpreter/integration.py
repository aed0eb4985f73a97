"""The requests that integrate or average. Each reads its integrand in a frame where some elements are unknowns.

If the integrand needs the value of one, as an index does, that element is *pinned* to each of its values in turn.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.ir.theory import LawKind
from eqc.compiler.verify.refute.arithmetic import expectations
from eqc.compiler.verify.refute.arithmetic.budget import TooCostly, Undefined, budget
from eqc.compiler.verify.refute.arithmetic.cuts import kinks
from eqc.compiler.verify.refute.arithmetic.measures import LINE, NORMAL, Measure, MeasureKind
from eqc.compiler.verify.refute.arithmetic.numbers import Comparator, Infinite, Number, is_zero, plain
from eqc.compiler.verify.refute.arithmetic.symbolic_numbers import NeedsValue, Space
from eqc.compiler.verify.refute.arithmetic.unbounded_integrals import over_reals

from .closures import Indices
from .interpreter import Frame
from .inverse_index import Element, Piece

Integrand = Callable[[Frame], Number]
Pinned = Mapping[Any, Number]
"""The values of some unknowns, by their keys."""


def integral(frame: Frame, own: Piece, at: Indices) -> Number:
    y, x, *ends = own.equation.body.args
    lo, hi = (own.loops.formula(end)(frame, at) for end in ends)
    way = -1 if plain(Comparator.LT(hi, lo)) else 1
    measure, space = Measure(MeasureKind.FLAT, *(lo, hi)[::way]), Space(frame.level + 1)

    def integrand(value: Number) -> Number:
        frame.abscissae.append(value)
        subscripts = [
            len(frame.abscissae) - 1 if subscript == x else own.loops.integer(subscript)(frame, at)
            for subscript in y.args
        ]
        return frame.within(frame.compiled.integrands).read(y.name, tuple(subscripts))

    try:
        value = integrand(space.unknown(x, measure))
        if isinstance(lo, Infinite) and isinstance(hi, Infinite) and lo.sign != hi.sign:
            return way * over_reals(space, value, (0,))
        return way * expectations.integrate(space, value, 0, measure)
    except NeedsValue as need:
        if need.space is not space:
            raise
        cuts = kinks(space, need.within, 0, measure)
    return way * _pointwise(measure, integrand, cuts)


def _pointwise(measure: Measure, value: Callable[[Number], Number], cuts: list[Number]) -> Number:
    """The program is run again at every node, and may well integrate again, so this counts as two dimensions."""
    return expectations.over_range(measure, value, cuts, 1 if budget.nested else 2)


def _pinning(need: NeedsValue, again: Callable[[Pinned], Number], pinned: Pinned) -> Number:
    """Over the values of the unknown that is needed. The mass of a discrete one is left to `again`."""
    unknown, measure = need.unknown, replace(need.unknown.measure, mass=None)

    def given(value: Number) -> Number:
        return again({**pinned, unknown.key: value})

    if measure.kind == MeasureKind.DISCRETE:
        return expectations.over_outcomes(measure, given)
    return _pointwise(measure, given, kinks(need.space, need.within, min(unknown.support), measure))


# Over all the values of a tensor.


def elements(frame: Frame, name: str, leading: Element) -> list[Element]:
    axes = frame.compiled.axes(name)
    slots = range(len(leading), len(axes.axes))
    return [tuple(point) for point in axes.points(slots, frame, [*leading, *slots])]


def whole(frame: Frame, own: Piece, at: Indices, read: Read) -> list[Number]:
    """The elements of an argument that has only its leading subscripts."""
    return [frame.read(read.name, e) for e in elements(frame, read.name, own.loops.subscripts(read.args)(frame, at))]


def _bound(frame: Frame, values: Mapping[str, Mapping[Element, Number]]) -> Frame:
    def read(name: str, element: Element) -> Number:
        if element not in values[name]:
            raise Undefined
        return values[name][element]

    return frame.within(frame.compiled.dependents(frozenset(values)), {name: partial(read, name) for name in values})


def integral_over(frame: Frame, own: Piece, at: Indices) -> Number:
    y, w = own.equation.body.args
    leading, formula = own.loops.subscripts(w.args)(frame, at), own.loops.formula(y)
    return _over_tensor(frame, w.name, leading, lambda inner: formula(inner, at))


def _is_finite(frame: Frame, name: str) -> bool:
    return frame.compiled.program.tensors[name].domain.kind == SetKind.INTEGER


def _over_tensor(frame: Frame, name: str, leading: Element, integrand: Integrand) -> Number:
    if _is_finite(frame, name):
        return _enumerated(frame, name, elements(frame, name, leading), integrand)
    return _over_reals(frame, name, leading, integrand, {})


def _over_reals(frame: Frame, name: str, leading: Element, integrand: Integrand, pinned: Pinned) -> Number:
    kept = {} if pinned else frame.kept
    if (key := (LINE.kind, name, leading)) not in kept:
        space = Space(frame.level + 1)
        values = {e: pinned[e] if e in pinned else space.unknown(e, LINE) for e in elements(frame, name, leading)}
        kept[key] = space, _bound(frame, {name: values}), tuple(range(len(space.atoms)))
    space, inner, unknowns = kept[key]
    try:
        return over_reals(space, integrand(inner), unknowns)
    except NeedsValue as need:
        if need.space is not space:
            raise
        return _pinning(need, partial(_over_reals, frame, name, leading, integrand), pinned)


def _enumerated(frame: Frame, name: str, among: Sequence[Element], integrand: Integrand) -> Number:
    """It is given up as soon as the first terms show that the rest would take too long."""
    domain, axes = frame.compiled.program.tensors[name].domain, frame.compiled.axes(name)
    if domain.lo is None or domain.hi is None:
        raise TooCostly("a sum over all the values of a tensor has no end")
    ranges = [range(axes.integer(domain.lo)(frame, [*e]), axes.integer(domain.hi)(frame, [*e]) + 1) for e in among]
    total, count, start = 0, math.prod(map(len, ranges)), budget.spent
    for done, values in enumerate(product(*ranges), 1):
        total += integrand(_bound(frame, {name: dict(zip(among, values, strict=True))}))
        if done == 4 and int(budget.spent - start) * count > done * (budget.limit - start):
            raise TooCostly("a sum over all the values of a tensor has too many terms")
    return total


def composed(frame: Frame, own: Piece, at: Indices) -> Number:
    """The last step is taken from every state that the earlier ones lead to."""
    kernel, step, lo, hi, before, after, a, b = own.equation.body.args
    first, last = (own.loops.integer(end)(frame, at) for end in (lo, hi))
    state, start = elements(frame, after.name, ()), whole(frame, own, at, a)
    known = dict[Hashable, Number]()

    def transition(outer: Frame, number: int, old: Sequence[Number], new: Sequence[Number]) -> Number:
        subscripts = [number if x == step else own.loops.integer(x)(frame, at) for x in kernel.args]
        values = {x.name: dict(zip(state, value, strict=True)) for x, value in ((before, old), (after, new))}
        return _bound(outer, values).read(kernel.name, tuple(subscripts))

    def reached(outer: Frame, number: int, end: Sequence[Number]) -> Number:
        def through(inner: Frame) -> Number:
            middle = [inner.read(after.name, element) for element in state]
            if not _is_finite(frame, after.name):
                return reached(inner, number - 1, middle) * transition(inner, number, middle, end)
            if (key := (number, *middle)) not in known:
                known[key] = reached(inner, number - 1, middle)
            return known[key] * transition(inner, number, middle, end)

        return transition(outer, first, start, end) if number == first else _over_tensor(outer, after.name, (), through)

    if last < first:
        raise Undefined
    return reached(frame, last, whole(frame, own, at, b))


# Over sources of randomness.


def expected(frame: Frame, own: Piece, at: Indices) -> Number:
    y, *sources = own.equation.body.args
    formula = own.loops.formula(y)
    return mean(frame, frozenset(source.name for source in sources), lambda inner: formula(inner, at))


def mean(frame: Frame, sources: frozenset[str], integrand: Integrand, pinned: Pinned | None = None) -> Number:
    pinned = pinned or {}
    space, inner = drawing(frame, sources, pinned)
    try:
        weight = 1
        for (name, element), outcome in pinned.items():
            if is_zero(weight := weight * inner.mass(name, element, outcome)):
                return 0
        return expectations.mean(space, weight * integrand(inner))
    except NeedsValue as need:
        if need.space is not space:
            raise
        return _pinning(need, partial(mean, frame, sources, integrand), pinned)


def drawing(frame: Frame, names: frozenset[str], pinned: Pinned) -> tuple[Space, Frame]:
    """A frame in which the elements of these sources are unknowns, unless they are pinned."""
    kept: dict[Hashable, tuple[Space, Frame]] = {} if pinned else frame.kept
    if names in kept:
        return kept[names]
    compiled, space, drawn = frame.compiled, Space(frame.level + 1), dict(pinned)

    def draw(name: str, element: Element) -> Number:
        if (name, element) not in drawn:
            if not compiled.axes(name).contains(frame, element):
                raise Undefined
            unknown = space.unknown((name, element), _measure(frame, name, element))
            if not names.isdisjoint(compiled.ancestors(compiled.parents(name))):
                unknown.plain()  # its law depends on other draws, so its outcomes must be tried one by one
            drawn[name, element] = unknown
        return drawn[name, element]

    inner = frame.within(compiled.dependents(names), {name: partial(draw, name) for name in names})
    inner.varied = {name: moves for name, moves in frame.varied.items() if name not in names}
    kept[names] = space, inner
    return space, inner


def _measure(frame: Frame, name: str, element: Element) -> Measure:
    law = frame.compiled.theory.laws[name]
    if law.outcome is None:
        return NORMAL if law.kind == LawKind.NORMAL else Measure(MeasureKind.FLAT, 0, 1)
    axes = frame.compiled.axes(name)
    lo, hi = (axes.formula(end)(frame, list(element)) for end in (law.outcome.lo, law.outcome.hi))
    return Measure(MeasureKind.DISCRETE, lo, hi, partial(frame.mass, name, element), frame.least_terms)
