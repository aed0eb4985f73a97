"""The driver for computing: a spec's text in; a Program with symbolic sizes, its index and its diagnostics out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.elaborate.constructs.table import prelude, top_level
from eqc.compiler.elaborate.core.context import ElaborationContext
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.names.imports import Importer, Names, gather
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.statements.dependency_order import define_names
from eqc.compiler.expand.specialise import step_tensors
from eqc.compiler.ir.program import Assign, Objective, Program
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import (
    TOO_DEEP,
    Diagnostic,
    DiagnosticSink,
    Label,
    Severity,
    Source,
    SpecError,
    did_you_mean,
    error_at,
)
from eqc.grammar.keywords import OBJECTIVES, Keyword

from .advice import advised, labels_under_their_index, with_examples_line
from .mode import Mode
from .semantic_index import SemanticIndex
from .statements import updates
from .statements.loading import Loading, lower_loading

_NOTHING = Program({}, ())


@dataclass(frozen=True)
class Elaborated:
    program: Program
    """Whatever has no error. It is empty after an error that leaves nothing for later passes to check."""
    settings: Mapping[str, str]
    """What the spec's `train with` line says."""
    index: SemanticIndex
    errors: tuple[Diagnostic, ...]
    """In the order in which they were found. The warnings are the Program's."""
    loading: Loading


def elaborate(source: Source, section: str, overrides: Mapping[str, Expr], importer: Importer) -> Elaborated:
    """It raises nothing for an error in the spec: that statement becomes an error node, and the others go on."""
    context, sink = ElaborationContext(Mode.ESTIMATE, source, prelude(), overrides), DiagnosticSink()
    names, program, settings = Names(), _NOTHING, dict[str, str]()
    loading = Loading()
    try:
        names = gather(source, section, prelude(), importer, sink)
        settings = dict(define_names(names, context, sink).settings)
        loading = lower_loading(names, context, sink)
        program = _program(names, tuple(_step(names, context, sink)), context, sink)
        errors = tuple(sink.found)
    except SpecError as error:
        errors = error.diagnostics
    except RecursionError:
        errors = (TOO_DEEP,)
    errors = advised(with_examples_line(errors, names), prelude())
    index = context.recorder.index(names, context.globals, context.sizes, context.builder.tensors, errors)
    return Elaborated(program, settings, index, errors, loading)


def _step(names: Names, context: ElaborationContext, sink: DiagnosticSink) -> list[Assign | Objective]:
    step = list[Assign | Objective]()
    actions = (action for action in names.actions if action[0].keyword in (*OBJECTIVES, Keyword.UPDATE))
    for number, (statement, quantifiers, scope) in enumerate(actions):
        is_update = statement.keyword == Keyword.UPDATE
        env = top_level(context, "update" if is_update else "L", statement.span)
        with sink.caught(), suppress(ShapePending), context.recorder.lowering(statement.span), context.statement():
            if quantifiers:
                raise error_at(Code.SYNTAX, f"`{statement.keyword}` cannot stand under a quantifier", statement.span)
            if is_update:
                step += updates.lower_update(statement, number, scope, env)
            else:
                step.append(updates.lower_objective(statement, number, scope, env))
    return step


def _program(
    names: Names, step: tuple[Assign | Objective, ...], context: ElaborationContext, sink: DiagnosticSink
) -> Program:
    builder, sizes = context.builder, dict(context.sizes.table)
    with sink.caught():
        _check_overrides(context.sizes.overrides, names, sizes)
    reports = tuple(e.key for e, clauses in names.clauses.items() if clauses[0].statement.keyword == Keyword.REPORT)
    position = {entity.key: clauses[0].statement.span.start for entity, clauses in names.clauses.items()}
    tensors = dict(sorted(builder.tensors.items(), key=lambda item: position.get(item[0], len(context.source.text))))
    equations, accesses = tuple(builder.equations), tuple(builder.accesses)
    program = Program(tensors, equations, sizes, accesses, dict(builder.initial), step, reports)
    kept = (*program.initial.values(), *step_tensors(program), *(x.shown for x in step if isinstance(x, Objective)))
    if stored := next((tensors[name] for name in kept if name in builder.halves), None):
        message = "this is complex, but an objective, a constant and whatever is kept between steps must be real"
        sink.found += error_at(Code.NOT_REAL, message, stored.span).diagnostics if stored.span else []
        sink.raise_any()
    idle = () if sink.found else (*_idle_objectives(program), *labels_under_their_index(names, context.recorder.shapes))
    return replace(program, warnings=tuple(dict.fromkeys((*builder.warnings, *idle))))


def _idle_objectives(program: Program) -> Iterator[Diagnostic]:
    for line in program.step:
        if isinstance(line, Objective) and set(line.params).isdisjoint(program.ancestors([line.loss])):
            message = f"this objective does not depend on {', '.join(line.params)}, so its gradient is 0"
            yield Diagnostic(Code.OBJECTIVE, message, (Label(line.span),), severity=Severity.WARNING)


def _check_overrides(overrides: Mapping[str, Expr], names: Names, sizes: Iterable[str]) -> None:
    settable = {entity.key for entity in names.clauses if entity.kind in (EntityKind.SIZE, EntityKind.CONST)} | set(
        sizes
    )
    for name in overrides:
        if name not in settable:
            hint = (
                did_you_mean(name, settable) or f"the sizes and constants are: {', '.join(sorted(settable)) or 'none'}"
            )
            raise SpecError(Diagnostic(Code.SETTING, f"there is no size or constant {name} to set", hints=(hint,)))
