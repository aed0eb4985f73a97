"""The density of going from one value to another in several steps of a Markov chain.

By the equation of Chapman and Kolmogorov, an integral over a value between two chains is one chain. Chains of declared
densities are joined that way, and those of formulas are taken apart.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import integration, kinds, tensors
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, atom, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NULL, POSITIVE

from .gaussian_integrals import Simplify, along_each

_FEW_STEPS = 4


@dataclass(frozen=True)
class Chain:
    """`kernel` is the density of going from u to v at step s."""

    s: Atom
    u: Atom
    v: Atom
    kernel: Poly
    space: Poly
    lo: Poly
    hi: Poly
    start: Poly
    end: Poly

    @staticmethod
    def of(a: Atom, context: Context) -> Chain:
        (s, u, v), args = b.opened(a, context.variables | a.free)
        return Chain(s, u, v, *args)

    @property
    def poly(self) -> Poly:
        args = self.kernel, self.space, self.lo, self.hi, self.start, self.end
        return b.closed(kinds.COMPOSED, (self.s, self.u, self.v), *args).poly

    def step(self, when: Poly, before: Poly, after: Poly) -> Poly:
        return b.substitute(self.kernel, {self.s: when, self.u: before, self.v: after})

    def during(self, context: Context, skipped: int = 0) -> Context:
        return context.given(f.within(self.lo + skipped, self.s.poly, self.hi))

    def is_of_densities(self, context: Context, simplify: Simplify) -> bool:
        """Is each step one? The first may have a formula of its own."""
        here, total = self.during(context), integration.integral_over({self.v: self.space}, self.kernel)
        cases = (here.given(case) for case in (f.zero(self.s.poly - self.lo), f.above(self.s.poly - self.lo)))
        return here.signs(self.kernel) <= NONNEGATIVE and all(simplify(total, case) == ONE for case in cases)

    def with_first(self, first: Poly, later: Poly) -> Chain:
        """With a kernel of its own for the first step."""
        return replace(self, kernel=f.zero(self.s.poly - self.lo) * first + f.above(self.s.poly - self.lo) * later)


def single_step(a: Atom, context: Context) -> Poly | None:
    chain = Chain.of(a, context)
    return chain.step(chain.lo, chain.start, chain.end) if context.signs(chain.hi - chain.lo) == NULL else None


def canonical(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """Its steps count from 1, and the first has the start in it."""
    chain = Chain.of(a, context)
    nowhere = tensors.zero(chain.space)
    if not chain.kernel.inner(kinds.DENSITY):
        return None
    if chain.u not in chain.kernel.free and chain.is_of_densities(context, simplify):  # the past is forgotten
        return chain.step(chain.hi, chain.start, chain.end)
    if chain.lo != ONE:
        kernel = b.substitute(chain.kernel, {chain.s: chain.s.poly + chain.lo - 1})
        return replace(chain, kernel=kernel, lo=ONE, hi=chain.hi - chain.lo + 1).poly
    if chain.start == nowhere and chain.u not in simplify(chain.step(ONE, chain.u.poly, chain.v.poly), context).free:
        return None
    return replace(chain.with_first(chain.step(ONE, chain.start, chain.v.poly), chain.kernel), start=nowhere).poly


def peeled(a: Atom, context: Context) -> Poly | None:
    """For as many steps as it is known to have, if those are few."""
    chain = Chain.of(a, context)
    is_few = context.signs(chain.hi - chain.lo) == POSITIVE != context.signs(chain.hi - chain.lo - _FEW_STEPS)
    if not is_few or (chain.kernel.inner(kinds.DENSITY) and (chain.hi - chain.lo).number is None):
        return None
    w = tensors.variable_in(chain.space)
    between = tensors.whole(w, chain.space)
    earlier = replace(chain, hi=chain.hi - 1, end=between).poly
    return integration.integral_over({w: chain.space}, earlier * chain.step(chain.hi, between, chain.end))


def joined(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    for w, space, own, finish in along_each(a, context):
        if len(own) != 2 or any(e != 1 or x.kind not in (kinds.COMPOSED, kinds.DENSITY) for x, e in own):
            continue
        for (first, _), (second, _) in (own, own[::-1]):
            chain = _joined(first, second, w, space, context, simplify)
            if chain and w not in chain.poly.free and chain.during(context).signs(chain.kernel) <= NONNEGATIVE:
                return finish(chain.poly)
    return None


def _joined(first: Atom, second: Atom, w: Atom, space: Poly, context: Context, simplify: Simplify) -> Chain | None:
    """One that leads to w and one that leads on from it, if all their steps but the very first have one kernel."""
    if kinds.COMPOSED not in (first.kind, second.kind):
        return None
    before, after = _as_chain(first, space, context), _as_chain(second, space, context)
    if not (before and after) or before.end != tensors.whole(w, space) or not before.kernel.inner(kinds.DENSITY):
        return None
    if (before.hi - before.lo + after.hi - after.lo).number is not None:  # it is short enough to be taken apart
        return None
    s, u, v = (x.poly for x in (before.s, before.u, before.v))
    crossing = b.substitute(after.step(after.lo, after.start, v), {w: u})
    whole = replace(before, hi=before.hi + after.hi - after.lo + 1, end=after.end)
    rest = after.step(s - before.hi - 1 + after.lo, u, v)
    if first.kind == kinds.DENSITY:
        later = simplify(rest, whole.during(context, 2))
        whole = whole.with_first(before.kernel, later)
    else:
        later = simplify(before.kernel, before.during(context, 1))
        whole = whole.with_first(before.step(before.lo, u, v), later)
    here = context.given(f.within(before.hi + 2, s, whole.hi))
    fits = not simplify(b.substitute(later, {before.s: before.hi + 1}) - crossing, context)
    return whole if fits and (second.kind == kinds.DENSITY or not simplify(later - rest, here)) else None


def _as_chain(a: Atom, space: Poly, context: Context) -> Chain | None:
    """A density of one member of the space is a chain of one step."""
    if a.kind == kinds.COMPOSED:
        return Chain.of(a, context) if a.args[1] == space else None
    out, slots, outcome, *conditions = a.args
    u, v = (tensors.variable_in(space) for _ in range(2))
    if a.name != 1 or tensors.integers_of(space) or tensors.shape_of(outcome) != tensors.sizes_of(space):
        return None
    kernel = atom(a.kind, out, slots, tensors.whole(v, space), *conditions, name=1).poly
    return Chain(b.fresh(), u, v, kernel, space, ONE, ONE, tensors.zero(space), outcome)


def normalised(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """An integral over where a chain ends is 1, if each step is a density."""
    for w, space, own, finish in along_each(a, context):
        single = term(own).single
        if single and single.kind == kinds.COMPOSED and all(w not in arg.free for arg in single.args[:-1]):
            chain = Chain.of(single, context)
            is_over_the_end = (chain.space, chain.end) == (space, tensors.whole(w, space))
            if is_over_the_end and chain.is_of_densities(context, simplify):
                return finish(ONE)
    return None
