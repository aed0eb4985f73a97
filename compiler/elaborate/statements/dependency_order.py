"""A table of names in; each name lowered after those that it needs, and those that need each other together."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from eqc.compiler.analysis.dependence import components
from eqc.compiler.elaborate.constructs import finite_distributions
from eqc.compiler.elaborate.constructs.table import top_level
from eqc.compiler.elaborate.core.context import ElaborationContext
from eqc.compiler.elaborate.core.globals import Globals, ShapePending
from eqc.compiler.elaborate.core.mode import OnlyInClaims, UnavailableInMode
from eqc.compiler.elaborate.lower.definitions import define_group
from eqc.compiler.elaborate.names.imports import Names
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.program import reachable
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Label, SpecError, error_at, two_readings
from eqc.grammar.keywords import RELATIONS, Keyword

from . import declarations
from .directives import Directives, read_directives


def define_names(names: Names, context: ElaborationContext, sink: DiagnosticSink) -> Directives:
    """Lower every declaration and definition, each after those that it needs."""
    unread = [_left_side(d) for d in sink.found]
    context.globals.clauses.update(names.clauses)
    directives = read_directives(names, sink)
    needs = {entity: _needs(entity, names, context, sink, unread) for entity in names.clauses}
    _drop_transposes(needs, context.globals)
    context.globals.needs = needs
    for group in components(needs, lambda entity: (e for e in needs[entity] if e in needs)):
        with sink.caught():
            try:
                with context.statement():
                    _lower_group(group, group[0] in needs[group[0]] or len(group) > 1, needs, context)
            except UnavailableInMode as error:
                reported = any(
                    context.globals.clauses[entity][0].statement.keyword == Keyword.REPORT for entity in group
                )
                claimed = any(statement.keyword in RELATIONS for statement, _, _ in names.actions)
                if isinstance(error, OnlyInClaims) and (reported or not claimed):
                    raise
                context.globals.unavailable |= dict.fromkeys(group, error)
            except ShapePending:
                if not sink.found:  # otherwise it follows from one of those
                    span = context.globals.clauses[group[0]][0].symbol.span
                    raise error_at(Code.CIRCULAR, f"{group[0].key} is defined in terms of itself", span) from None
    return directives


def _needs(
    entity: Entity, names: Names, context: ElaborationContext, sink: DiagnosticSink, unread: list[str]
) -> list[Entity]:
    """The names that must be lowered before this one."""
    clause = names.clauses[entity][0]
    with sink.caught(), suppress(ShapePending):
        try:
            if entity.kind == EntityKind.DISTRIBUTION:
                return context.globals.uses(
                    [finite_distributions.read_variables(entity, c) for c in names.clauses[entity]]
                ) + _sizes(names)
            if entity.kind in (EntityKind.RULE, EntityKind.UNSPECIFIED):
                return _sizes(names) if entity.kind == EntityKind.UNSPECIFIED else []
            if not entity.is_declared:
                pieces = context.globals.pieces(entity)
                context.recorder.read_definition(entity, pieces)
                return context.globals.uses(pieces) + _sizes(names)
            binders, _, value = declarations.read_source(clause)
            context.recorder.read(
                t.Declaration(clause.statement.span, entity, binders, value, bool(clause.distribution))
            )
            used = context.globals.uses((binders, value))
            if entity.kind == EntityKind.SIZE and (
                real := next((e for e in used if e.is_declared and e.kind != EntityKind.SIZE), None)
            ):
                raise error_at(
                    Code.INVALID_SIZE,
                    f"a size is made of numbers and sizes, and {real.key} is a `{real.kind}`",
                    clause.symbol.span,
                )
            return used if entity.kind == EntityKind.SIZE else used + _sizes(names)
        except SpecError as error:
            if not _follows_from(error, unread):
                raise
    return []


def _drop_transposes(needs: dict[Entity, list[Entity]], known: Globals) -> None:
    """In what a defined T is made of, `^T` can only be a transpose."""
    for letter in [entity for entity in needs if entity.key == "T" and entity.kind == EntityKind.DEFINED]:
        behind = [letter]
        for entity in behind:
            with suppress(ShapePending):
                if entity.kind in (EntityKind.DEFINED, EntityKind.FUNCTION) and letter not in known.uses(
                    known.pieces(entity), certain=True
                ):
                    needs[entity] = [other for other in needs[entity] if other is not letter]
            behind += [other for other in needs[entity] if other in needs and other not in behind]


def _sizes(names: Names) -> list[Entity]:
    return [entity for entity in names.clauses if entity.kind == EntityKind.SIZE]


def _left_side(diagnostic: Diagnostic) -> str:
    span = diagnostic.labels[0].span if diagnostic.labels else None
    return re.split(r"=|\\in", span.source.lines[span.line - 1])[0] if span else ""


def _follows_from(error: SpecError, unread: list[str]) -> bool:
    """Is this only a name that a line which could not be read would have introduced?"""
    names = [d.labels[0].span.text for d in error.diagnostics if d.code == Code.UNKNOWN_NAME]
    return len(names) == len(error.diagnostics) and all(any(name in left for left in unread) for name in names)


def _lower_group(
    group: list[Entity], recursive: bool, needs: Mapping[Entity, list[Entity]], context: ElaborationContext
) -> None:
    entity, clause = group[0], context.globals.clauses[group[0]][0]
    env = top_level(context, entity.key, clause.statement.span)
    for member in group:
        if member.kind == EntityKind.FUNCTION:
            _check_formals(member, needs, context)
    tensors = [member for member in group if member.kind == EntityKind.DEFINED]
    if recursive and (declared := [member for member in group if member.is_declared]):
        others = (Label(member.span, "through this") for member in group if member.span and member is not declared[0])
        raise error_at(
            Code.CIRCULAR,
            f"{declared[0].key} is declared in terms of itself",
            context.globals.clauses[declared[0]][0].symbol.span,
            *others,
        )
    if tensors:
        tensors.sort(key=lambda member: context.globals.clauses[member][0].statement.span.start)
        values = define_group({member: context.globals.pieces(member) for member in tensors}, recursive, env)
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
            finite_distributions.declare(entity, env)
        return
    context.globals.values |= {
        e: replace(v, axes=tuple(axis.map(context.sizes.settled) for axis in v.axes)) for e, v in values.items()
    }


def _check_formals(function: Entity, needs: Mapping[Entity, list[Entity]], context: ElaborationContext) -> None:
    """Refuse `L[φ] = Σ ℓ_i` where ℓ is made of the file's own φ."""
    piece = context.globals.pieces(function)[0]
    by_key = {entity.key: entity for entity in needs}
    for formal in piece.formals:
        hidden = [
            e.key
            for e in needs
            if e.name == formal.name and e.kind not in (EntityKind.SIZE, EntityKind.FUNCTION, EntityKind.SET)
        ]
        for used in (
            entity
            for entity in t.entities(piece)
            if entity in needs and entity.kind in (EntityKind.DEFINED, EntityKind.FUNCTION)
        ):
            reached = reachable([used.key], lambda key: (e.key for e in needs[by_key[key]] if e in needs))
            if set(hidden) & set(reached[1:]) and formal.span and function.span:
                x, name = formal.span.text, function.span.text
                raise two_readings(
                    f"{name} uses {used.key}, which is made of the file's {x} and not of this argument",
                    formal.span,
                    f"{name} = … without the argument, for the file's {x}",
                    f"{used.key}[{x}] as a function too, for the argument",
                )
