"""`p(z | x)` in; a product of factors with the other variables integrated out, or a quotient of two, out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.network import Factor, Marginal, Network, NotGiven
from eqc.compiler.elaborate.core.runs import Run
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import indexing, restrictions
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import ONE, new_index
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis
from eqc.compiler.ir.theory import Relation
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import chains, factors
from .declarations import undecided_order
from .integration import decided, integrated, members_in, order_in
from .points import Point, shape_of, show


def probability(term: t.Probability, env: Env) -> Value:
    if (network := env.theory.networks.get(term.function)) is None:
        raise ShapePending
    if stray := next((event for event in term.events if event.variable not in network.variables), None):
        message = "has too many subscripts" if stray.value in term.items else f"has no variable {stray.variable}"
        raise error_at(Code.DISTRIBUTION, f"{term.function.key} {message}", stray.span)
    point, runs = Point(network), list[Run]()
    for event in term.events:
        run, value = _value(event, network, env)
        point, runs = point.with_value(run, value), [*runs, run]
    order = order_in(env)
    for (_, a), (event, b) in combinations(zip(term.events, runs, strict=True), 2):
        if not order.are_apart(a, b):
            raise error_at(Code.DISTRIBUTION, f"a member of {b.name} may be given two values here", event.span)
    with undecided_order(term.span):
        joint, known = _conditional(term, [order.proper(run) for run in runs], network, env)
        if known is None:
            return Value(_marginal(joint, point, term, env))
        both, given = (_marginal(marginal, point, term, env) for marginal in (joint, known))
    restrictions.require(term, Value(given), Relation.UNEQUAL, env)
    return Value(both / given)


def _value(event: t.Event, network: Network, env: Env) -> tuple[Run, Value]:
    variable, run = network.variables[event.variable], Run(event.variable)
    if variable.members and event.members:
        part = members_in(event.members, variable.members, event.span, env)
        run = Run(event.variable, part.lo, part.hi)
    shape = shape_of(run, variable)
    if variable.is_finite and not shape.axes and not event.is_whole:
        index, values = indexing.integer(event.value, env), Axis(new_index("v"), variable.domain.lo, variable.domain.hi)
        indexing.use_axis(index, values, Value(ONE, span=event.span), event.value.span, env)
        return run, Value(index)
    value, wanted = env.lower(event.value), shape
    if variable.members and event.is_whole:
        wanted = Value(ONE, (variable.members, *variable.axes))
    fits = value.rank == wanted.rank and all(map(env.agree, value.axes, wanted.axes, [event.span] * value.rank))
    if not (fits or value.loose):
        raise env.mismatch(f"{event.variable} is {env.describe(wanted)} here, not {env.describe(value)}", value)
    if variable.is_finite and env.as_index(value.body) is None:
        raise env.mismatch(f"{event.variable} takes only whole values", value)
    if variable.members and event.is_whole:
        member = Axis(run.lo if run.is_single else shape.axes[0].index, variable.members.lo, variable.members.hi)
        value = shape.with_body(value.aligned([member, *shape.axes[0 if run.is_single else 1 :]]))
    return run, decided(value, env)


def _conditional(
    term: t.Probability, runs: Sequence[Run], network: Network, env: Env
) -> tuple[Marginal, Marginal | None]:
    asked, order = runs[: term.outcomes], order_in(env)
    for event, run in zip(term.events, asked, strict=False):
        if stray := order.without([run], network.drawn):
            name = show(stray[0], network.variables[run.name])
            message = f"{term.function.key} is declared given {name}, and gives it no probability"
            raise error_at(Code.DISTRIBUTION, message, event.span)
    try:
        return network.conditional(asked, runs[term.outcomes :], order)
    except NotGiven as error:
        message = f"this depends on {show(error.run, network.variables[error.run.name])}, so it must be given"
        raise error_at(Code.DISTRIBUTION, message, term.span, "write it after the bar") from None


def _marginal(marginal: Marginal, point: Point, term: t.Call, env: Env) -> Expr:
    found = list[chains.Chain]()
    for run in marginal.hidden:
        if split := chains.taken_out(run, marginal, point.network, order_in(env)):
            found.append(split[0])
            marginal = split[1]

    def over(hidden: Sequence[Run], point: Point, inner: Env) -> Value:
        if not hidden:
            products = (_product(factor, steps, point, term, inner) for factor, steps in marginal.factors)
            return Value(sp.Mul(*products, *(chains.value(chain, point, term, inner) for chain in found)))
        run, variable = hidden[0], point.network.variables[hidden[0].name]

        def integrand(value: Value, within: Env) -> Value:
            return over(hidden[1:], point.with_value(run, value), within)

        return integrated(run.name, shape_of(run, variable), variable.domain, integrand, term.span, inner)

    return over(marginal.hidden, point, env).body


def _product(factor: Factor, steps: Run, point: Point, term: t.Call, env: Env) -> Expr:
    if steps.is_single:
        return factors.value(factor, steps.lo, point, term, env)
    step = Axis(new_index("t"), steps.lo, steps.hi)
    return env.store(Value(factors.value(factor, step.index, point, term, env.within(step))), Combine.PROD, [step]).body
