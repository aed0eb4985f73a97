"""A spec in; its refusals of a gradient through a random jump out, each with the edit that holds the outcome fixed.

That is what such a gradient meant in a checkpoint of format version 1. A stop round what a switch reads changes no
value and no slope, so a statement with a refused switch may get one round each that it has.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace

from eqc.compiler.autodiff.jumps import Kind, obstacles, with_gradients
from eqc.compiler.autodiff.paths import moved_by
from eqc.compiler.elaborate.core.env import Work
from eqc.compiler.elaborate.names.prelude import prelude
from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.expand.substitution import expand_bars
from eqc.compiler.ir.program import Objective, Program, reachable
from eqc.grammar.diagnostics import Diagnostic, Span, wrapped

from .resolve import ast as t
from .spec import Elaborated

_OPERATORS = "<", "≤", ">", "≥", "=", "≠", "floor", "ceil"
_FUNCTIONS = "sign", "argmax", "argmin", "argsort", "argtopk"
"""These pass no gradient to their operands."""
_DISCRETE = "Bernoulli", "Categorical", "Poisson"


def refusals_with_stops(elaborated: Elaborated) -> Iterator[Diagnostic]:
    """One for each stop that is still to be written."""
    program, work = _with_objectives(elaborated.program), elaborated.work
    for obstacle in obstacles(program):
        moved = {name.partition(".")[0] for name in moved_by(program, [obstacle.variable])}
        span = obstacle.equation.span
        for operand in _switched(_terms(span, work), work) if span and obstacle.kind != Kind.KINK else ():
            if _may_move(operand, moved) and not (isinstance(operand, t.Call) and operand.function.key == "sg"):
                yield replace(obstacle.refusal(), edits=wrapped(operand.span, "\\operatorname{sg}[", "]"))


def _with_objectives(program: Program) -> Program:
    """Each one's gradient stands in for its rule."""
    objectives = [line for line in program.step if isinstance(line, Objective)]
    rules = {name for objective in objectives for name in objective.tensors}
    program = expand_bars(program.pruned(name for name in program.tensors if name not in rules))
    for objective in objectives:
        program = with_gradients(program, objective.loss, objective.params)
    return program


def _terms(span: Span, work: Work) -> list[t.Term]:
    """Those of the statement at `span`, and of the spec's own functions that it calls."""

    def is_here(statement: Span) -> bool:
        return statement.source is span.source and statement.start <= span.start < statement.end

    def written(entity: Entity) -> object:
        return work.pieces(entity) if entity.kind in ("defined", "function") else work.sources.get(entity)

    def inside(term: t.Term) -> Iterator[t.Term]:
        if isinstance(term, t.Call) and term.function in work.clauses:
            yield from t.walk(written(term.function))

    stated = [written(e) for e, clauses in work.clauses.items() if any(is_here(c.statement.span) for c in clauses)]
    stated += [terms for statement, terms in work.readings.items() if is_here(statement)]
    return [term for term in reachable(t.walk(stated), inside) if term.span.source not in prelude().sources]


def _switched(terms: list[t.Term], work: Work) -> Iterator[t.Term]:
    """The operands that only a switch reads."""
    draws = [source for entity, (_, source) in work.sources.items() if entity.kind == "random"]
    for term in terms:
        match term:
            case t.Apply(operator=operator, operands=operands) if operator in _OPERATORS:
                yield from operands
            case t.Reduce(operator="argmax" | "argmin", body=body):
                yield body
            case t.Call(function=function, arguments=arguments) if function.key in _DISCRETE and term in draws:
                yield from arguments
            case t.Call(function=function, arguments=arguments) if function.key in _FUNCTIONS:
                yield from arguments[:1] if function.span is None or function.span.source in prelude().sources else ()


def _may_move(operand: t.Term, moved: Container[str]) -> bool:
    """A function's arguments and locals have no tensors by which to tell."""
    return any(e.kind in ("formal", "function") or e.key in moved for e in t.entities(operand))
