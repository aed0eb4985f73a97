"""Steps of a Markov chain that scale each component and add normal noise to it make up one such step."""

from __future__ import annotations

from dataclasses import dataclass

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import tensors
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Poly, term
from eqc.compiler.verify.prove.theories.context import Context

from .chains import Chain
from .gaussian_integrals import Simplify, bell
from .normal import Position, divided, exponent


@dataclass(frozen=True)
class _Step:
    """A component goes from x to `gain` x + `offset`, plus normal noise of its own with this variance."""

    gain: Poly
    offset: Poly
    variance: Poly


def closed_form(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """The first step may differ from the others in any way."""
    chain = Chain.of(a, context)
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
    kernel: Poly, chain: Chain, at: Position, inside: Poly, context: Context, simplify: Simplify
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
