"""The density of going from one value to another in several steps of a Markov chain."""

from __future__ import annotations

from dataclasses import dataclass

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import integration, kinds, tensors
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Poly, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NULL, POSITIVE

from .gaussian_integrals import Simplify, along_each, bell
from .normal import Position, divided, exponent

_FEW_STEPS = 4


@dataclass(frozen=True)
class _Chain:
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
    def of(a: Atom) -> _Chain:
        (s, u, v), args = b.opened(a)
        return _Chain(s, u, v, *args)

    def step(self, when: Poly, before: Poly, after: Poly) -> Poly:
        return b.substitute(self.kernel, {self.s: when, self.u: before, self.v: after})

    def during(self, context: Context, skipped: int = 0) -> Context:
        return context.given(f.within(self.lo + skipped, self.s.poly, self.hi))


def peeled(a: Atom, context: Context) -> Poly | None:
    """By the equation of Chapman and Kolmogorov, for as many steps as it is known to have, if those are few."""
    chain = _Chain.of(a)
    signs = context.signs(chain.hi - chain.lo)
    if signs == NULL:
        return chain.step(chain.hi, chain.start, chain.end)
    if signs != POSITIVE or context.signs(chain.hi - chain.lo - _FEW_STEPS) == POSITIVE:
        return None
    w = tensors.variable_in(chain.space)
    between, args = tensors.whole(w, chain.space), (chain.kernel, chain.space, chain.lo, chain.hi - 1, chain.start)
    earlier = b.closed(kinds.COMPOSED, (chain.s, chain.u, chain.v), *args, between).poly
    return integration.integral_over({w: chain.space}, earlier * chain.step(chain.hi, between, chain.end))


def normalised(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """An integral over where a chain ends is 1, if each step is a density."""
    for w, space, own, finish in along_each(a):
        single = term(own).single
        if single and single.kind == kinds.COMPOSED and all(w not in arg.free for arg in single.args[:-1]):
            chain = _Chain.of(single)
            here, total = chain.during(context), integration.integral_over({chain.v: space}, chain.kernel)
            is_over_the_end = (chain.space, chain.end) == (space, tensors.whole(w, space))
            if is_over_the_end and here.signs(chain.kernel) <= NONNEGATIVE and _is_one(total, chain, here, simplify):
                return finish(ONE)
    return None


def _is_one(total: Poly, chain: _Chain, here: Context, simplify: Simplify) -> bool:
    """The first step may have a formula of its own."""
    cases = f.zero(chain.s.poly - chain.lo), f.above(chain.s.poly - chain.lo)
    return all(simplify(total, here.given(case)) == ONE for case in cases)


@dataclass(frozen=True)
class _Step:
    """A component goes from x to `gain` x + `offset`, plus normal noise of its own with this variance."""

    gain: Poly
    offset: Poly
    variance: Poly


def linear_gaussian(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """Such steps make up one such step. The first may differ from the others in any way."""
    chain = _Chain.of(a)
    variables, at, inside = tensors.position_in(chain.space)
    first, before = _Step(ONE, ZERO, ZERO), chain.lo - 1
    if not (each := _as_step(chain.kernel, chain, at, inside, chain.during(context), simplify)):
        own = _as_step(chain.step(chain.lo, chain.start, chain.v.poly), chain, at, inside, context, simplify)
        each = own and _as_step(chain.kernel, chain, at, inside, chain.during(context, 1), simplify)
        if not (own and each):
            return None
        first, before = own, chain.lo
    k = b.fresh()

    def gain(since: Poly) -> Poly:
        return b.product(chain.s, each.gain, since + 1, chain.hi)

    def gathered(own: Poly, later: Poly, power: int) -> Poly:
        added = b.substitute(later, {chain.s: k.poly}) * gain(k.poly) ** power
        return own * gain(before) ** power + b.sum_over(k, before + 1, chain.hi, added)

    mean = gathered(first.gain * tensors.entry(chain.start, *at) + first.offset, each.offset, 1)
    variance = simplify(gathered(first.variance, each.variance, 2), context.given(inside))
    square = (tensors.entry(chain.end, *at) - mean) ** 2 * f.power(variance, -1)
    return f.exp(b.total(variables, inside * (square + f.log(f.PI * 2 * variance))) * -f.HALF)


def _as_step(
    kernel: Poly, chain: _Chain, at: Position, inside: Poly, context: Context, simplify: Simplify
) -> _Step | None:
    if len((kernel := simplify(kernel, context)).terms) != 1:
        return None
    ((monomial, c),) = kernel.terms.items()
    quadratic, rest = exponent(monomial, chain.v, 2)
    linear, rest = exponent(rest, chain.v, 1)
    found = None if chain.v in term(rest).free else bell(chain.v, chain.space, quadratic, simplify, context)
    if (
        not found
        or found.covariance
        or simplify(term(rest, c) * found.mass * found.normal.gain(linear), context) != ONE
    ):
        return None
    parts = simplify(found.normal.shift(linear, at), context.given(inside)).by_powers(
        tensors.component(chain.u, *at).factors[0][0]
    )
    if parts is None or not set(parts) <= {0, 1}:
        return None
    step = _Step(parts.get(1, ZERO), parts.get(0, ZERO), divided(ONE, found.normal.precision(at)))
    return None if any(chain.u in p.free for p in (step.gain, step.offset, step.variance)) else step
