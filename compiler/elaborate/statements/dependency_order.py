"""A table of names in; each name lowered after those that it needs, and those that need each other together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from eqc.compiler.analysis.dependence import components
from eqc.compiler.elaborate.constructs.probability import declarations as distributions
from eqc.compiler.elaborate.constructs.table import top_level
from eqc.compiler.elaborate.core.context import ElaborationContext
from eqc.compiler.elaborate.core.globals import Globals, ShapePending
from eqc.compiler.elaborate.lower.definitions import define_group
from eqc.compiler.elaborate.mode import OnlyInClaims, UnavailableInMode
from eqc.compiler.elaborate.names.imports import Names
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.program import reachable
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Label, SpecError, error_at, two_readings
from eqc.grammar.keywords import RELATIONS, Keyword

from . import declarations
from .directives import Directives, read_directives

_HAS_FORMULA = (EntityKind.DEFINED, EntityKind.FUNCTION)


def define_names(names: Names, context: ElaborationContext, sink: DiagnosticSink) -> Directives:
    """Lower every declaration and definition, each after those that it needs."""
    unread, known = [_left_side(d) for d in sink.found], context.globals
    known.clauses.update(names.clauses)
    directives = read_directives(names, sink)
    known.needs = {entity: [] for entity in names.clauses}
    needs = known.needs
    for entity in needs:
        with sink.caught(), suppress(ShapePending), _unless_consequence(unread):
            needs[entity] = _read(entity, names, context)
    _drop_transposes(known)
    for group in components(needs, lambda entity: (e for e in needs[entity] if e in needs)):
        with sink.caught():
            try:
                with context.statement():
                    _lower_group(group, context)
            except UnavailableInMode as error:
                reported = any(known.clauses[entity][0].statement.keyword == Keyword.REPORT for entity in group)
                claimed = any(statement.keyword in RELATIONS for statement, _, _ in names.actions)
                if isinstance(error, OnlyInClaims) and (reported or not claimed):
                    raise
                known.unavailable |= dict.fromkeys(group, error)
            except ShapePending:
                if not sink.found:  # otherwise it follows from one of those
                    span = known.clauses[group[0]][0].symbol.span
                    raise error_at(Code.CIRCULAR, f"{group[0].key} is defined in terms of itself", span) from None
    return directives


def _read(entity: Entity, names: Names, context: ElaborationContext) -> list[Entity]:
    """Resolve its statements, and give the names that must be lowered before it."""
    known, clauses = context.globals, names.clauses[entity]
    if entity.kind in (EntityKind.RULE, EntityKind.TUPLE):
        return []
    if entity.kind == EntityKind.UNSPECIFIED:
        return _sizes(names)
    if entity.kind == EntityKind.DISTRIBUTION:
        declared, plain = distributions.needs(entity, clauses)
        return known.uses(declared) + plain + _sizes(names)
    if not entity.is_declared:
        context.recorder.read_definition(entity, known.pieces(entity))
        return known.uses(known.pieces(entity)) + _sizes(names)
    clause = clauses[0]
    binders, _, value = declarations.read_source(clause)
    context.recorder.read(t.Declaration(clause.statement.span, entity, binders, value, bool(clause.distribution)))
    used = known.uses((binders, value))
    if entity.kind != EntityKind.SIZE:
        return used + _sizes(names)
    if real := next((other for other in used if other.is_declared and other.kind != EntityKind.SIZE), None):
        message = f"a size is made of numbers and sizes, and {real.key} is a `{real.kind}`"
        raise error_at(Code.INVALID_SIZE, message, clause.symbol.span)
    return used


def _drop_transposes(known: Globals) -> None:
    """In what a defined T is made of, `^T` can only be a transpose."""
    needs = known.needs
    for letter in [entity for entity in needs if entity.key == "T" and entity.kind == EntityKind.DEFINED]:
        behind = [letter]
        for entity in behind:
            with suppress(ShapePending):
                if entity.kind in _HAS_FORMULA and letter not in known.uses(known.pieces(entity), certain=True):
                    needs[entity] = [other for other in needs[entity] if other is not letter]
            behind += [other for other in needs[entity] if other in needs and other not in behind]


def _sizes(names: Names) -> list[Entity]:
    return [entity for entity in names.clauses if entity.kind == EntityKind.SIZE]


def _left_side(diagnostic: Diagnostic) -> str:
    span = diagnostic.labels[0].span if diagnostic.labels else None
    return re.split(r"=|\\in", span.source.lines[span.line - 1])[0] if span else ""


@contextmanager
def _unless_consequence(unread: list[str]) -> Iterator[None]:
    """Drop an error that is only about names which lines that could not be read would have introduced."""
    try:
        yield
    except SpecError as error:
        names = [d.labels[0].span.text for d in error.diagnostics if d.code == Code.UNKNOWN_NAME]
        if len(names) < len(error.diagnostics) or not all(any(name in left for left in unread) for name in names):
            raise


def _lower_group(group: list[Entity], context: ElaborationContext) -> None:
    known = context.globals
    recursive = len(group) > 1 or group[0] in known.needs[group[0]]
    entity, clause = group[0], known.clauses[group[0]][0]
    env = top_level(context, entity.key, clause.statement.span)
    for member in group:
        if member.kind == EntityKind.FUNCTION:
            _check_formals(member, known)
    tensors = [member for member in group if member.kind == EntityKind.DEFINED]
    if recursive and (declared := [member for member in group if member.is_declared or member.factors]):
        others = (Label(member.span, "through this") for member in group if member.span and member is not declared[0])
        raise error_at(
            Code.CIRCULAR,
            f"{declared[0].key} is declared in terms of itself",
            known.clauses[declared[0]][0].symbol.span,
            *others,
            "it is the product of its factors already: state this as a `claim`" if declared[0].factors else "",
        )
    if tensors:
        tensors.sort(key=lambda member: known.clauses[member][0].statement.span.start)
        values = define_group({member: known.pieces(member) for member in tensors}, recursive, env)
    elif entity.kind == EntityKind.SIZE:
        values = {entity: declarations.declare_size(entity, clause, context.sizes.overrides.get(entity.key), env)}
    elif entity.kind == EntityKind.CONST:
        values = {entity: declarations.declare_const(entity, clause, entity.key in context.sizes.overrides, env)}
    elif entity.is_declared:
        values = {entity: declarations.declare_tensor(entity, clause, env)}
    else:
        if entity.kind == EntityKind.UNSPECIFIED and context.mode.is_exact:
            declarations.declare_function(entity, clause, env)
        elif entity.kind == EntityKind.DISTRIBUTION and context.mode.is_exact:
            distributions.declare(entity, env)
        return
    known.values |= {
        e: replace(v, axes=tuple(axis.map(context.sizes.settled) for axis in v.axes)) for e, v in values.items()
    }


def _check_formals(function: Entity, known: Globals) -> None:
    """Refuse `L[φ] = Σ ℓ_i` where ℓ is made of the file's own φ."""
    piece, needs = known.pieces(function)[0], known.needs
    by_key = {entity.key: entity for entity in needs}
    harmless = (EntityKind.SIZE, EntityKind.FUNCTION, EntityKind.SET)
    for formal in piece.formals:
        others = (entity for entity in needs if entity.name == formal.name and entity.kind not in harmless)
        hidden = [entity.key for entity in others if not (function.is_solution and entity.examples)]
        body = piece.body.slope if isinstance(piece.body, t.Solution) else piece
        for used in (entity for entity in t.entities(body) if entity in needs and entity.kind in _HAS_FORMULA):
            reached = reachable([used.key], lambda key: (e.key for e in needs[by_key[key]] if e in needs))
            if set(hidden) & set(reached[1:]) and formal.span and function.span:
                x, name = formal.key if function.is_solution else formal.span.text, function.span.text
                raise two_readings(
                    f"{name} uses {used.key}, which is made of the file's {x} and not of this argument",
                    formal.span,
                    f"{name} = … without the argument, for the file's {x}",
                    f"{used.key}[{x}] as a function too, for the argument",
                )
