"""Many steps of a Markov chain, with the states between them integrated out, as one `composed` request."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.elaborate.constructs import symbolic_requests
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.network import Factor, Marginal, Network
from eqc.compiler.elaborate.core.runs import Order, Run, Undecided
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, Read, new_index
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Domain

from . import factors
from .integration import order_in, refuse_to_derive, unrestricted
from .points import Point, holds, shape_of


@dataclass(frozen=True)
class Chain:
    members: Run
    """The hidden ones, and the one that they lead to."""
    factors: tuple[tuple[Factor, Run], ...]
    """Those that draw them, each with its share of the members."""


def taken_out(hidden: Run, marginal: Marginal, network: Network, order: Order) -> tuple[Chain, Marginal] | None:
    """The chain through a hidden run, and what is left. There is one if only the next member depends on each."""
    variable, ahead = network.variables[hidden.name], network.direction
    is_plain = variable.is_finite or (variable.domain.kind, variable.domain.lo, variable.domain.hi) == (
        SetKind.REAL,
        None,
        None,
    )
    if hidden.is_single or hidden.name not in network.carried or not is_plain:
        return None
    members = replace(hidden, hi=hidden.hi + 1) if ahead > 0 else replace(hidden, lo=hidden.lo - 1)
    own, rest = list[tuple[Factor, Run]](), list[tuple[Factor, Run]]()
    with suppress(Undecided):
        if not order.is_covered(members, marginal.drawn):
            return None
        for factor, steps in marginal.factors:
            outcome, drawn = factor.outcomes[0], factor.over(factor.outcomes[0], steps)
            if factor.outcomes[1:] or not outcome.is_single or order.are_apart(drawn, members):
                rest.append((factor, steps))
                continue
            share = order.common(drawn, members)
            others = [run for run in factor.conditions if run != outcome.shifted(-ahead)]
            if not all(order.are_apart(factor.over(run, factor.drawing(outcome, share)), hidden) for run in others):
                return None
            own.append((factor, share))
            rest += [(factor, factor.drawing(outcome, part)) for part in order.without([drawn], [share])]
        touched = (f.over(run, steps) for f, steps in rest for run in (*f.outcomes, *f.conditions))
        if order.is_covered(members, [share for _, share in own]) and all(order.are_apart(x, hidden) for x in touched):
            return Chain(members, tuple(own)), Marginal(tuple(rest), tuple(x for x in marginal.hidden if x != hidden))
    return None


def value(chain: Chain, point: Point, term: t.Call, env: Env) -> Expr:
    refuse_to_derive(term.span, env)
    name, ahead = chain.members.name, point.network.direction
    variable, step = point.network.variables[name], Axis(new_index("s"), chain.members.lo, chain.members.hi)

    def member(number: Expr) -> Run:
        at = number if ahead > 0 else step.lo + step.hi - number
        return Run(name, at, at)

    here, shape = member(step.index), shape_of(Run(name), variable)
    domain = variable.domain if variable.is_finite else Domain()
    before, after = (symbolic_requests.bound_tensor(name, shape, domain, env) for _ in range(2))
    moving = point.with_value(here.shifted(-ahead), before).with_value(here, after)
    kernel, inner = None, env.within(step)
    with unrestricted([before, after], env):
        for factor, share in reversed(chain.factors):
            is_its_turn = order_in(inner).holds(holds(share, here.lo))
            at = factor.drawing(factor.outcomes[0], here).lo
            own = _at_step(factor, at, here, moving, term, inner.where(is_its_turn))
            kernel = own if kernel is None else select(is_its_turn, own, kernel)
    stored = env.store(Value(kernel, (step,)))
    if not variable.is_finite:
        symbolic_requests.assume_regular(stored, term.span, env)
    start = member(step.lo - 1)
    first = point.value(start, env) if point.has(start, env) else shape.with_body(variable.domain.lo or ZERO)
    ends = (symbolic_requests.whole(end, shape.axes, env) for end in (first, point.value(member(step.hi), env)))
    states = Read(before.body.name), Read(after.body.name)
    return env.store(Value(ops.COMPOSED(stored.body, step.index, step.lo, step.hi, *states, *ends))).body


def _at_step(factor: Factor, at: Expr, here: Run, moving: Point, term: t.Call, env: Env) -> Expr:
    """A factor that is not repeated names its members by their numbers, and not by the step."""
    if factor.step is None:
        (_, after), (previous, before), *_ = moving.parts
        own = factor.outcomes[0]
        moving = moving.with_value(own.shifted(previous.lo - here.lo), before).with_value(own, after)
    return factors.value(factor, at, moving, term, env)
