"""The language as tables: the rule for each kind of term, and the names that are built in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from eqc.compiler.elaborate.core.context import ElaborationContext
from eqc.compiler.elaborate.core.env import Env, Rules
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import complex_notation, restrictions
from eqc.compiler.elaborate.names.prelude import Prelude
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.semantic_index import Shape
from eqc.equations import PRELUDE
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Source, Span, error_at

from . import (
    builtins,
    calls,
    constants,
    derivatives,
    differentials,
    distributions,
    expressions,
    extrema,
    limits,
    operators,
    reductions,
    substitution,
)
from .iterative import integrals, solutions
from .probability import integration, laws

TERMS: dict[type[t.Term], Callable[[Any, Env], Value]] = {
    t.Number: expressions.number,
    t.Use: expressions.name,
    t.Element: expressions.element,
    t.Sum: expressions.add,
    t.AfterSum: expressions.after_sum,
    t.Product: expressions.multiply,
    t.Blocks: expressions.blocks,
    t.Cases: expressions.cases,
    t.Apply: operators.apply,
    t.Braced: operators.apply,
    t.Call: calls.call,
    t.Moment: calls.call,
    t.Probability: calls.call,
    t.Reduce: reductions.reduce,
    t.Derivative: derivatives.derivative,
    t.Replaced: substitution.evaluation_bar,
    t.Integral: integrals.integral,
    t.IntegralOver: integration.integral_over,
    t.OfLaw: laws.part,
    t.Solve: extrema.solve,
    t.Solution: solutions.solution,
    t.Differential: differentials.differential,
    t.Let: calls.let,
    t.Limit: limits.limit,
    t.Order: limits.order,
    t.Magnitude: limits.magnitude,
}
"""The terms that have a value. Any other, such as a set or a slice, is a part of one of these."""


def _lower(term: t.Term, env: Env) -> Value:
    if type(term) not in TERMS:
        raise error_at(Code.WRONG_KIND, "a value is expected here", term.span)
    first = len(env.theory.restrictions)
    value = TERMS[type(term)](term, env)
    value = replace(value, span=term.span, entity=term.entity if isinstance(term, t.Use) else None)
    if env.mode.is_exact:
        value = complex_notation.without_angle_of_zero(term, value, env)
        restrictions.note(term, value, first, env)
    if not (env.calls or env.sizes.is_lenient):
        env.recorder.shapes[term] = Shape(value.axes, value.is_row)
    return value


def top_level(context: ElaborationContext, stem: str, span: Span) -> Env:
    """The environment of the statement at `span`."""
    return Env(context, Rules(_lower, calls.apply), stem, span)


def builtin_entities() -> Iterator[Entity]:
    for name in (
        *(Name(Stem(word)) for word in builtins.FUNCTIONS),
        *builtins.INDICATORS,
        *distributions.NAMES,
        derivatives.CONTRACT,
    ):
        yield Entity(name, EntityKind.BUILTIN)
    for word in constants.CONSTANTS:
        yield Entity(Name(Stem(word)), EntityKind.CONSTANT, bold=word in constants.BOLD)


@cache
def prelude() -> Prelude:
    sources = [Source(f"prelude/{path.name}", path.read_text(encoding="utf-8")) for path in PRELUDE]
    return Prelude(builtin_entities(), sources)
