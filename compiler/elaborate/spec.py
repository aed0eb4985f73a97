"""The driver: a spec's text in, a Program with symbolic sizes out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.elaborate.core.env import Frame, NotYet, OnlyInClaims, Withheld, Work
from eqc.compiler.elaborate.lower.definitions import define_group, uses
from eqc.compiler.elaborate.names.imports import Importer, Names, gather
from eqc.compiler.elaborate.names.prelude import prelude
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.expand.specialise import step_tensors
from eqc.compiler.ir.program import Assign, Objective, Program, reachable
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import (
    Diagnostic,
    DiagnosticSink,
    Label,
    Severity,
    Source,
    SpecError,
    did_you_mean,
    error_at,
    two_readings,
)
from eqc.grammar.keywords import OBJECTIVES, RELATIONS, Keyword

from .constructs import finite_distributions
from .resolve import ast as t
from .statements import declarations, updates

_COUNTS = ("steps", "epochs", "batch-size", "patience")
SETTINGS = ("data", *_COUNTS, "stop-on", "keep", "environment", "policy", "test-policy")


@dataclass(frozen=True)
class Elaborated:
    program: Program
    settings: Mapping[str, str]
    """What the spec's `train with` line says."""
    work: Work
    names: Names


def elaborate(
    source: Source, section: str, overrides: Mapping[str, Expr], importer: Importer, sink: DiagnosticSink
) -> Elaborated:
    """Whatever has no error is in the Program. The faults are added to `sink`."""
    names = gather(source, section, importer, sink)
    work = Work(prelude(), overrides)
    settings = define_names(names, work, sink)
    step = list[Assign | Objective]()
    for number, (statement, quantifiers, scope) in enumerate(a for a in names.actions if a[0].keyword in _STEPS):
        frame = Frame(work, "L" if statement.keyword != Keyword.UPDATE else "update", statement.span)
        with sink.caught(), suppress(NotYet), work.statement():
            if quantifiers:
                raise error_at(Code.SYNTAX, f"`{statement.keyword}` cannot stand under a quantifier", statement.span)
            if statement.keyword == Keyword.UPDATE:
                step += updates.lower_update(statement, number, scope, frame)
            else:
                step.append(updates.lower_objective(statement, number, scope, frame))
    with sink.caught():
        _check_overrides(overrides, names, work)
    reports = tuple(e.key for e, clauses in names.clauses.items() if clauses[0].statement.keyword == Keyword.REPORT)
    position = {entity.key: clauses[0].statement.span.start for entity, clauses in names.clauses.items()}
    tensors = dict(sorted(work.tensors.items(), key=lambda item: position.get(item[0], len(source.text))))
    program = Program(
        tensors, tuple(work.equations), work.size_table, tuple(work.accesses), work.initial, tuple(step), reports
    )
    kept = (*work.initial.values(), *step_tensors(program), *(s.shown for s in step if isinstance(s, Objective)))
    if stored := next((work.tensors[name] for name in kept if name in work.halves), None):
        message = "this is complex, but an objective, a constant and whatever is kept between steps must be real"
        sink.found += error_at(Code.NOT_REAL, message, stored.span).diagnostics if stored.span else []
        sink.raise_any()
    work.warnings += _idle_objectives(program) if not sink.found else ()
    return Elaborated(replace(program, warnings=tuple(dict.fromkeys(work.warnings))), settings, work, names)


def _idle_objectives(program: Program) -> Iterator[Diagnostic]:
    for line in program.step:
        if isinstance(line, Objective) and set(line.params).isdisjoint(program.ancestors([line.loss])):
            message = f"this objective does not depend on {', '.join(line.params)}, so its gradient is 0"
            yield Diagnostic(Code.OBJECTIVE, message, (Label(line.span),), severity=Severity.WARNING)


def define_names(names: Names, work: Work, sink: DiagnosticSink) -> dict[str, str]:
    """Lower every declaration and definition, each after those that it needs. Returns the `train with` settings."""
    unread = [_left_side(d) for d in sink.found]
    work.clauses.update(names.clauses)
    settings = _directives(names, work, sink)
    needs = {entity: _needs(entity, names, work, sink, unread) for entity in names.clauses}
    _drop_transposes(needs, work)
    work.needs = needs
    for group in components(needs, lambda entity: (e for e in needs[entity] if e in needs)):
        with sink.caught():
            try:
                with work.statement():
                    _lower_group(group, group[0] in needs[group[0]] or len(group) > 1, needs, work)
            except Withheld as error:
                reported = any(work.clauses[entity][0].statement.keyword == Keyword.REPORT for entity in group)
                claimed = any(statement.keyword in RELATIONS for statement, _, _ in names.actions)
                if isinstance(error, OnlyInClaims) and (reported or not claimed):
                    raise
                work.withheld |= dict.fromkeys(group, error)
            except NotYet:
                if not sink.found:  # otherwise it follows from one of those
                    span = work.clauses[group[0]][0].symbol.span
                    raise error_at(Code.CIRCULAR, f"{group[0].key} is defined in terms of itself", span) from None
    return settings


_STEPS = (*OBJECTIVES, Keyword.UPDATE)


def _left_side(diagnostic: Diagnostic) -> str:
    span = diagnostic.labels[0].span if diagnostic.labels else None
    return re.split(r"=|\\in", span.source.lines[span.line - 1])[0] if span else ""


def _directives(names: Names, work: Work, sink: DiagnosticSink) -> dict[str, str]:
    settings: dict[str, str] = {}
    for statement, _, _ in names.actions:
        with sink.caught():
            if statement.keyword == Keyword.LAYOUT:
                if statement.words not in ("numerator", "denominator"):
                    raise error_at(Code.DERIVATIVE, "the layout is `numerator` or `denominator`", statement.span)
                work.numerator_layout = statement.words == "numerator"
            elif statement.keyword == Keyword.TRAIN:
                settings |= _settings(statement)
    return settings


def _settings(statement: s.Statement) -> dict[str, str]:
    pairs = [
        re.fullmatch(r"\s*([\w-]+)\s*=\s*(\S+)\s*", part) for part in statement.words.removeprefix("with").split(",")
    ]
    if not statement.words.startswith("with") or not all(pairs):
        raise error_at(
            Code.SYNTAX, "this cannot be read", statement.span, "for example: train with steps = 1000, batch-size = 100"
        )
    settings = {pair[1]: pair[2] for pair in pairs if pair}
    if word := re.fullmatch(r"\\(?:mathrm|text|operatorname)\{(\w+)\}", settings.get("stop-on", "")):
        settings["stop-on"] = word[1]
    for name, value in settings.items():
        if name not in SETTINGS:
            raise error_at(
                Code.SETTING, f"there is no setting {name}", statement.span, f"the settings are {', '.join(SETTINGS)}"
            )
        if name in _COUNTS and not (value.isascii() and value.isdigit() and int(value) > 0):
            raise error_at(Code.INVALID_SIZE, f"{name} must be a positive integer", statement.span)
    return settings


def _needs(entity: Entity, names: Names, work: Work, sink: DiagnosticSink, unread: list[str]) -> list[Entity]:
    """The names that must be lowered before this one."""
    clause = names.clauses[entity][0]
    with sink.caught(), suppress(NotYet):
        try:
            if entity.kind == EntityKind.DISTRIBUTION:
                return uses(
                    [finite_distributions.read_variables(entity, c) for c in names.clauses[entity]], work
                ) + _sizes(names)
            if entity.kind in (EntityKind.RULE, EntityKind.UNSPECIFIED):
                return _sizes(names) if entity.kind == EntityKind.UNSPECIFIED else []
            if not entity.is_declared:
                return uses(work.pieces(entity), work) + _sizes(names)
            used = uses(declarations.read_source(clause), work)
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


def _drop_transposes(needs: dict[Entity, list[Entity]], work: Work) -> None:
    """In what a defined T is made of, `^T` can only be a transpose."""
    for letter in [entity for entity in needs if entity.key == "T" and entity.kind == EntityKind.DEFINED]:
        behind = [letter]
        for entity in behind:
            with suppress(NotYet):
                if entity.kind in (EntityKind.DEFINED, EntityKind.FUNCTION) and letter not in uses(
                    work.pieces(entity), work, True
                ):
                    needs[entity] = [other for other in needs[entity] if other is not letter]
            behind += [other for other in needs[entity] if other in needs and other not in behind]


def _sizes(names: Names) -> list[Entity]:
    return [entity for entity in names.clauses if entity.kind == EntityKind.SIZE]


def _follows_from(error: SpecError, unread: list[str]) -> bool:
    """Is this only a name that a line which could not be read would have introduced?"""
    names = [d.labels[0].span.text for d in error.diagnostics if d.code == Code.UNKNOWN_NAME]
    return len(names) == len(error.diagnostics) and all(any(name in left for left in unread) for name in names)


def _lower_group(group: list[Entity], recursive: bool, needs: Mapping[Entity, list[Entity]], work: Work) -> None:
    entity, clause = group[0], work.clauses[group[0]][0]
    frame = Frame(work, entity.key, clause.statement.span)
    for member in group:
        if member.kind == EntityKind.FUNCTION:
            _check_formals(member, needs, work)
    tensors = [member for member in group if member.kind == EntityKind.DEFINED]
    if recursive and (declared := [member for member in group if member.is_declared]):
        others = (Label(member.span, "through this") for member in group if member.span and member is not declared[0])
        raise error_at(
            Code.CIRCULAR,
            f"{declared[0].key} is declared in terms of itself",
            work.clauses[declared[0]][0].symbol.span,
            *others,
        )
    if tensors:
        tensors.sort(key=lambda member: work.clauses[member][0].statement.span.start)
        values = define_group({member: work.pieces(member) for member in tensors}, recursive, frame)
    elif entity.kind == EntityKind.SIZE:
        values = {entity: declarations.declare_size(entity, clause, work.overrides.get(entity.key), frame)}
    elif entity.kind == EntityKind.CONST:
        values = {entity: declarations.declare_const(entity, clause, entity.key in work.overrides, frame)}
    elif entity.is_declared:
        values = {entity: declarations.declare_tensor(entity, clause, frame)}
    else:
        if entity.kind == EntityKind.UNSPECIFIED and work.exact:
            declarations.declare_function(entity, clause, frame)
        elif entity.kind == EntityKind.DISTRIBUTION and work.exact:
            finite_distributions.declare(entity, frame)
        return
    work.values |= {e: replace(v, axes=tuple(axis.map(work.settled) for axis in v.axes)) for e, v in values.items()}


def _check_formals(function: Entity, needs: Mapping[Entity, list[Entity]], work: Work) -> None:
    """Refuse `L[φ] = Σ ℓ_i` where ℓ is made of the file's own φ."""
    piece = work.pieces(function)[0]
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


def _check_overrides(overrides: Mapping[str, Expr], names: Names, work: Work) -> None:
    settable = {entity.key for entity in names.clauses if entity.kind in (EntityKind.SIZE, EntityKind.CONST)} | set(
        work.size_table
    )
    for name in overrides:
        if name not in settable:
            hint = (
                did_you_mean(name, settable) or f"the sizes and constants are: {', '.join(sorted(settable)) or 'none'}"
            )
            raise SpecError(Diagnostic(Code.SETTING, f"there is no size or constant {name} to set", hints=(hint,)))
