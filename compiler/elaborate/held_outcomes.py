"""A spec in; its refusals of a gradient through a random jump out, each with the edit that holds the outcome fixed.

That is what such a gradient meant in a checkpoint of format version 1. A stop round what a switch reads changes no
value and no slope, so a statement with a refused switch may get one round each that it has.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from eqc.compiler.autodiff.jumps import Kind, obstacles, with_gradients
from eqc.compiler.autodiff.paths import moved_by
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.expand.substitution import expand_bars
from eqc.compiler.ir.program import Objective, Program, reachable
from eqc.grammar.diagnostics import Diagnostic, wrapped

from .resolve import ast as t
from .semantic_index import SemanticIndex, StatementNode
from .spec import Elaborated

_OPERATORS = "<", "≤", ">", "≥", "=", "≠", "floor", "ceil"
_FUNCTIONS = "sign", "argmax", "argmin", "argsort", "argtopk"
"""These pass no gradient to their operands."""
_DISCRETE = "Bernoulli", "Categorical", "Poisson"


def refusals_with_stops(elaborated: Elaborated) -> Iterator[Diagnostic]:
    """One for each stop that is still to be written."""
    program, index = _with_objectives(elaborated.program), elaborated.index
    own = _own_readings(index)
    for obstacle in obstacles(program):
        moved = {name.partition(".")[0] for name in moved_by(program, [obstacle.variable])}
        span = obstacle.equation.span
        node = index.statement_at(span.source, span.start) if span and obstacle.kind != Kind.KINK else None
        for operand in _switched(_terms(node, own), own) if node else ():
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


def _own_readings(index: SemanticIndex) -> dict[Entity, list[t.Reading]]:
    """Those of each name that is the spec's, and not the prelude's."""
    found = dict[Entity, list[t.Reading]]()
    for reading in (reading for node in index.statements for reading in node.readings):
        if isinstance(reading, t.Declaration | t.Definition):
            found.setdefault(reading.entity, []).append(reading)
    return found


def _terms(node: StatementNode, own: Mapping[Entity, list[t.Reading]]) -> list[t.Term]:
    """Those of the statement, of the other pieces of what it defines, and of the spec's functions that it calls."""

    def stated(reading: t.Reading) -> object:
        if isinstance(reading, t.Declaration | t.Definition):
            return own[reading.entity]
        return reading.objective if isinstance(reading, t.Optimisation) else reading

    def inside(term: t.Term) -> Iterator[t.Term]:
        return t.walk(own.get(term.function) if isinstance(term, t.Call) else None)

    return list(reachable(t.walk([stated(reading) for reading in node.readings]), inside))


def _switched(terms: list[t.Term], own: Mapping[Entity, list[t.Reading]]) -> Iterator[t.Term]:
    """The operands that only a switch reads."""
    random = (reading for entity in own if entity.kind == EntityKind.RANDOM for reading in own[entity])
    draws = [reading.value for reading in random if isinstance(reading, t.Declaration)]
    for term in terms:
        match term:
            case t.Apply(operator=operator, operands=operands) if operator in _OPERATORS:
                yield from operands
            case t.Reduce(operator="argmax" | "argmin", body=body):
                yield body
            case t.Call(function=function, arguments=arguments) if function.key in _DISCRETE and term in draws:
                yield from arguments
            case t.Call(function=function, arguments=arguments) if function.key in _FUNCTIONS and function not in own:
                yield from arguments[:1]


def _may_move(operand: t.Term, moved: Container[str]) -> bool:
    """A function's arguments and locals have no tensors by which to tell."""
    return any(e.kind in (EntityKind.FORMAL, EntityKind.FUNCTION) or e.key in moved for e in t.entities(operand))
