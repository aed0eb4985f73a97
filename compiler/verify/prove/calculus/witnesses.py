"""That a link holds for some value: one that is solved for or guessed, or one that a mean value theorem promises."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from eqc.compiler.ir.theory import Link, Relation
from eqc.compiler.verify.prove.inequalities import has_sign
from eqc.compiler.verify.prove.tactics import Tactics, definedness
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Monomial, NoProof, Poly, add, atom, term
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE
from eqc.compiler.verify.prove.theories.simplify import is_defined
from eqc.compiler.verify.prove.theories.smoothness import is_smooth, slope
from eqc.compiler.verify.prove.theories.stationary_points import Value, linear_solution, roots
from eqc.compiler.verify.prove.unfold import Unfolder

from .bound_tensors import BoundTensor, hides, written_out

Closer = Callable[[Poly, Context], bool]
_HIGHEST_DERIVATIVE = 4


def has_witness(
    unfolder: Unfolder,
    tactics: Tactics,
    link: Link,
    gap: Poly,
    positions: Sequence[Atom],
    context: Context,
    closes: Closer,
) -> bool:
    """One value must serve at all the `positions`."""
    tensors, gap = [BoundTensor(name, unfolder, tactics) for name in link.witnesses], written_out(gap, unfolder)
    ends = [end for tensor in tensors for end, _, _ in tensor.ends]
    if any(hides(gap, x.unknown.name, unfolder) or any(map(x.unknown.occurs_in, ends)) for x in tensors):
        return False
    fixed = (x for x in definedness(gap) if x.of.atoms.isdisjoint(positions))
    context = context.knowing(x for x in fixed if not any(tensor.unknown.occurs_in(x.of) for tensor in tensors))
    return _Witnesses(tactics, link, positions, context, closes).exist(tensors, gap)


@dataclass(frozen=True)
class _Witnesses:
    tactics: Tactics
    link: Link
    positions: Sequence[Atom]
    context: Context
    closes: Closer

    def exist(self, tensors: Sequence[BoundTensor], gap: Poly) -> bool:
        if not tensors:
            return self.closes(gap, self.context)
        tensor, *later = tensors
        is_scalar = not tensor.unknown.ends and gap.atoms.isdisjoint(self.positions)
        is_one_equation = is_scalar and not later and self.link.relation == Relation.EQUAL
        if is_one_equation and self.tactics.attempt(partial(self._by_continuity, tensor, gap)):
            return True
        guesses = self._guesses(tensor, gap) if tensor.converges(gap, self.context) else ()
        return any(self.tactics.attempt(partial(self._serves, tensors, gap, v)) for v in guesses)

    def _serves(self, tensors: Sequence[BoundTensor], gap: Poly, v: Value) -> bool:
        tensor, *later = tensors
        entry = v(tensor.unknown.position())
        if not entry.atoms.isdisjoint(self.positions) or any(x.unknown.occurs_in(entry) for x in tensors):
            return False
        self.tactics.note(
            f"take {self.tactics.speller.poly(entry)} for {self.tactics.speller.name(tensor.unknown.name)}"
        )
        with suppress(NoProof):
            is_allowed = tensor.contains(v, self.context) and self._defines(tensor, v)
            return is_allowed and self.exist(later, tensor.unknown.put(gap, v))
        return False

    def _defines(self, tensor: BoundTensor, v: Value) -> bool:
        return tensor.defines([self.link.left.body, self.link.right.body], v, self.context)

    def _guesses(self, tensor: BoundTensor, gap: Poly) -> Iterator[Value]:
        w, at = tensor.unknown, [x.poly for x in self.positions]
        if not w.ends:
            (x, _), steps = tensor.itself(()).factors[0], (0,) if self.link.relation == Relation.EQUAL else (0, 1, -1)
            curve = self.tactics.levels[0](gap, self.context)
            yield from (partial(_constant, root + step) for root in roots(curve, x) for step in steps)
        elif len(at) == len(w.ends) and (v := linear_solution(gap, w, at, self.context, self.tactics.levels[0])):
            yield v
        yield from tensor.values_in(gap)

    def _by_continuity(self, tensor: BoundTensor, gap: Poly) -> bool:
        x = b.fresh(kinds.REAL)
        closure = self.context.knowing(Fact((x.poly - end) * side, NONNEGATIVE) for end, side, _ in tensor.ends)
        curve = _Curve(tensor, x, tensor.unknown.put(gap, partial(_constant, x.poly)), self.context, closure)
        if not (curve.is_smooth(curve.p) and self._defines(tensor, tensor.itself)):
            return False
        for start, end in itertools.permutations(curve.points(), 2):
            if curve.has_mean_value(start, end):
                self.tactics.note("use Taylor's theorem, with Lagrange's remainder")
                return True
        if len(tensor.ends) == 2 and curve.changes_sign():
            self.tactics.note("use the intermediate value theorem")
            return True
        return False


def _constant(value: Poly, _: Sequence[Poly]) -> Poly:
    return value


@dataclass(frozen=True)
class _Curve:
    """`p` is a function of `x`, which lies in the closure of the tensor's interval wherever `closure` holds."""

    tensor: BoundTensor
    x: Atom
    p: Poly
    context: Context
    closure: Context

    def at(self, p: Poly, value: Poly) -> Poly:
        return b.substitute(p, {self.x: value})

    def is_smooth(self, p: Poly) -> bool:
        return is_smooth(p, lambda a: a is self.x, self.closure)

    def points(self) -> list[Poly]:
        """Points of the closed interval at which a segment may end."""
        ends = [end for end, _, _ in self.tensor.ends]
        spoken = [a.poly for end in (*ends, self.p) for a in end.inner(kinds.ELEMENT) if not a.args]
        found = (
            ends
            if len(ends) == 2 and not any(end.inner(kinds.MAXIMUM) for end in ends)
            else [*ends, *spoken, ZERO, ONE]
        )
        return [point for point in dict.fromkeys(found) if is_defined(point, self.context) and self._is_inside(point)][
            :5
        ]

    def _is_inside(self, point: Poly) -> bool:
        gaps = ((point - end) * side for end, side, _ in self.tensor.ends)
        return all(has_sign(self.tensor.tactics, NONNEGATIVE, gap, self.context) for gap in gaps)

    def has_mean_value(self, start: Poly, end: Poly) -> bool:
        """Is `p` a multiple of φ⁽ᵏ⁾(x) less a constant, which Taylor's theorem says that φ⁽ᵏ⁾ takes on the segment?"""
        tactics, step = self.tensor.tactics, end - start
        constant = Poly({m: c for m, c in self.p.terms.items() if self.x not in term(m).free})
        for function in filter(self.is_smooth, self._antiderivatives(constant, end)):
            derivatives = [function]
            for k in range(1, _HIGHEST_DERIVATIVE + 1):
                derivatives.append(slope(derivatives[-1], self.x))
                if not (weight := self._ratio(self.p - constant, derivatives[k])):
                    continue
                taylor = (self.at(derivatives[j], start) * step**j * Fraction(1, math.factorial(j)) for j in range(k))
                rest = (self.at(function, end) - add(taylor)) * weight + constant * step**k * Fraction(
                    1, math.factorial(k)
                )
                if tactics.vanishes(rest, self.context) and self._has_room(start, end):
                    return True
        return False

    def _antiderivatives(self, constant: Poly, end: Poly) -> list[Poly]:
        calls = (a for a in self.p.inner(kinds.CALL) if self.x in a.free)
        found = [atom(kinds.CALL, a.args[0], ONE, *a.args[2:], name=a.name).poly for a in calls]
        for a, e in constant.factors if end.single else ():
            found += [b.substitute(term([(a, e)]), {end.single: self.x.poly})] if end.single in a.atoms else []
        return [p for p in dict.fromkeys(found) if p.free == {self.x}]

    def _ratio(self, p: Poly, q: Poly) -> Poly | None:
        """The constant c of p = c q."""
        simplify = self.tensor.tactics.levels[0]
        p, q = simplify(p, self.closure), simplify(q, self.closure)
        for monomial in list(q.terms)[:1]:
            moving = tuple(factor for factor in monomial if self.x in factor[0].free)
            mine, theirs = (_weight_of(moving, r, self.x) for r in (p, q))
            ratio = mine * f.power(theirs, -1)
            if ratio and is_defined(ratio, self.context) and self.tensor.tactics.vanishes(p - q * ratio, self.closure):
                return ratio
        return None

    def _has_room(self, start: Poly, end: Poly) -> bool:
        """If the segment may be one point, that point must serve."""
        if 0 not in self.context.signs(end - start):
            return True
        here = self.context.given(f.zero(end - start))
        return self.tensor.contains(partial(_constant, start), here) and self.tensor.tactics.vanishes(
            self.at(self.p, start), here
        )

    def changes_sign(self) -> bool:
        tactics, ((lo, *_), (hi, *_)) = self.tensor.tactics, self.tensor.ends

        def has(end: Poly, sign: int, is_open: bool) -> bool:
            return has_sign(tactics, POSITIVE if is_open else NONNEGATIVE, self.at(self.p, end) * sign, self.context)

        return has_sign(tactics, NONNEGATIVE, hi - lo, self.context) and any(
            all(has(end, sign * side, is_open) for end, side, is_open in self.tensor.ends) for sign in (1, -1)
        )


def _weight_of(moving: Monomial, p: Poly, x: Atom) -> Poly:
    return add(
        term((factor for factor in monomial if factor not in moving), c)
        for monomial, c in p.terms.items()
        if tuple(factor for factor in monomial if x in factor[0].free) == moving
    )
