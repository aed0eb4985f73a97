"""What a polynomial tends to, and whether it stays bounded, from its series on each side of the point."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from eqc.compiler.verify.prove.inequalities import with_plain_roots
from eqc.compiler.verify.prove.tactics import Tactics, cases
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ZERO, Atom, NoProof, Poly
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NONZERO, NULL

from .expansions import Expansion, NoValues, Undecided
from .series import Imprecise, Series

T = TypeVar("T")
_PRECISIONS = (2, 3, 4, 6, 9)
_MOST_SPLITS = 4


@dataclass(frozen=True)
class Infinite:
    sign: int


@dataclass(frozen=True)
class Tendency:
    """`x` tends to `point` from these sides. Without a point, it tends to the infinity of that sign."""

    x: Atom
    point: Poly | None
    sides: Sequence[int]
    is_direction: Callable[[Atom], bool] = lambda _: False


def by_cases(tactics: Tactics, works: Callable[[Context], bool], context: Context, left: int = _MOST_SPLITS) -> bool:
    """Tries again in each case of whatever a series turns out to depend on."""
    try:
        return works(context)
    except Undecided as question:
        test = question.test
    if not left or test.free or context.decide(test) is not None:
        return False
    return all(by_cases(tactics, works, tactics.case(case, context), left - 1) for case in cases(test, context))


@contextmanager
def without_cases_on(varies: Callable[[Atom], bool]) -> Iterator[None]:
    """For what must hold at all values of these atoms at once, and so in all their cases."""
    try:
        yield
    except Undecided as question:
        if any(map(varies, question.test.atoms)):
            raise NoProof from None
        raise


def limit(tactics: Tactics, p: Poly, tendency: Tendency, context: Context) -> Poly | Infinite:
    first, *others = _on_each_side(tactics, p, tendency, context, _value)
    for other in others:
        are_finite = isinstance(first, Poly) and isinstance(other, Poly)
        if first != other and not (are_finite and tactics.vanishes(first - other, context)):  # type: ignore[operator]
            raise NoProof
    tactics.note("take the limit from the first terms of a series")
    return first


def is_bounded(tactics: Tactics, p: Poly, tendency: Tendency, context: Context) -> bool:
    return all(_on_each_side(tactics, p, tendency, context, _is_bounded))


def _on_each_side(
    tactics: Tactics, p: Poly, tendency: Tendency, context: Context, ask: Callable[[Expansion, Series], T]
) -> list[T]:
    """The answer on each side on which there are values. Closed forms are looked for only if they are needed."""
    for level in (0, 2):
        form, here, _ = tactics.prepared(*with_plain_roots(p, context, tactics.levels[0]), level)
        for q, own in _changes_of_variable(form, tendency) if _is_uniform(form, tendency) else ():
            with suppress(NoProof):
                if found := [x for side in own.sides for x in _answer(tactics, q, own, side, here, ask)]:
                    return found
    raise NoProof


def _is_uniform(p: Poly, tendency: Tendency) -> bool:
    """Is every factor that has the direction in it, and not the variable, bounded over all directions?"""
    for a, e in (factor for factor in p.factors if any(map(tendency.is_direction, factor[0].atoms))):
        is_tame = (e > 0 or a.kind == kinds.EXP) and not a.kind.is_partial
        if not (is_tame or tendency.x in a.atoms) or not all(_is_uniform(arg, tendency) for arg in a.args):
            return False
    return True


def _changes_of_variable(p: Poly, tendency: Tendency) -> Iterator[tuple[Poly, Tendency]]:
    """A series in x has no terms like exp(−x). With x = log y, those are powers."""
    yield p, tendency
    if tendency.point is None and tendency.x.kind == kinds.REAL and p.inner(kinds.EXP):
        y, (side,) = b.fresh(kinds.REAL), tendency.sides
        yield b.substitute(p, {tendency.x: f.log(y.poly) * side}), Tendency(y, None, [1])


def _answer(
    tactics: Tactics, p: Poly, tendency: Tendency, side: int, context: Context, ask: Callable[[Expansion, Series], T]
) -> Iterator[T]:
    for precision in _PRECISIONS:
        expansion = Expansion(tactics, context, tendency.x, tendency.point, side, precision, tendency.is_direction)
        with suppress(Imprecise):
            try:
                series = expansion.of(p)
            except NoValues:
                return
            yield ask(expansion, series)
            return
    raise NoProof


def _value(expansion: Expansion, s: Series) -> Poly | Infinite:
    if s.is_zero:
        return ZERO
    if growth := _growth(expansion, s):
        return ZERO if growth < 0 else Infinite(expansion.sign(s))
    level = s.terms.get(0, ZERO)
    if expansion.wanders(level):
        if expansion.signs(level) != NULL:
            raise NoProof
        return ZERO
    if expansion.log in level.atoms:
        slower = expansion.slower()
        return _value(slower, slower.of(level))
    return level


def _is_bounded(expansion: Expansion, s: Series) -> bool:
    """It never says no, so that another series may be tried."""
    if (growth := _growth(expansion, s)) > 0:
        raise NoProof
    level = s.terms.get(0, ZERO)
    if growth or expansion.log not in level.atoms:
        return True
    slower = replace(expansion.slower(), is_direction=lambda a: expansion.wanders(a.poly))
    return _is_bounded(slower, slower.of(level))


def _growth(expansion: Expansion, s: Series) -> int:
    """1 if it outgrows log h, and −1 if its scale takes it to 0. Else it is its term at h⁰, but for what vanishes."""
    powers = s.scale.by_powers(expansion.log) or {}
    if set(powers) == {1} and expansion.h not in s.scale.atoms and expansion.signs(powers[1], NONZERO) != NULL:
        exponent = expansion.lead(s, NONZERO)[0]  # the scale is a power of h, whose exponent is not a number
        if (signs := expansion.signs(powers[1] - exponent)) == NULL:
            raise NoProof
        return min(signs)
    if growth := expansion.growth(s.scale):
        return growth
    if any(expansion.signs(c, NONZERO) != NULL for exponent, c in s.terms.items() if exponent < 0):
        return 1
    if s.order <= 0:
        raise Imprecise
    return 0
