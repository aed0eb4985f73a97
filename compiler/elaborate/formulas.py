"""The driver for derivations: a spec's text in; its exact equations, with the user's calls marked, out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eqc.compiler.check.bounds import check_at_any_size
from eqc.compiler.elaborate.constructs.table import prelude, top_level
from eqc.compiler.elaborate.core.context import ElaborationContext
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.clause import Clause
from eqc.compiler.elaborate.names.imports import Importer, Names, gather, nest
from eqc.compiler.elaborate.names.prelude import Prelude
from eqc.compiler.elaborate.names.scopes import Entity, Scope
from eqc.compiler.elaborate.statements.claims.statement import lower_claim
from eqc.compiler.elaborate.statements.dependency_order import define_names
from eqc.compiler.elaborate.statements.directives import Directives
from eqc.compiler.elaborate.statements.updates import lower_objective
from eqc.compiler.ir.program import Objective, Program
from eqc.compiler.ir.theory import Claim, Law
from eqc.grammar.diagnostics import DiagnosticSink, Source
from eqc.grammar.keywords import OBJECTIVES, Keyword
from eqc.grammar.syntax import Statement

from .mode import Mode, UnavailableInMode


@dataclass(frozen=True)
class Formulas:
    source: Source
    program: Program
    laws: Mapping[str, Law]
    scope: Scope
    """The innermost of the spec's own."""
    prelude: Prelude
    clauses: Mapping[Entity, list[Clause]]
    """Those of the top-level names, in the order of the file. The prelude has its own."""
    values: Mapping[Entity, Value]
    unavailable: Mapping[str, UnavailableInMode]
    """The names that have no formula, each with the error for a use."""
    has_numerator_layout: bool


def of_spec(
    source: Source, section: str, importer: Importer, with_objectives: bool
) -> tuple[Formulas, list[Objective]]:
    sink = DiagnosticSink()
    names = gather(source, section, prelude(), importer, sink)
    context, directives = _defined(source, names, sink)
    objectives = []
    for number, (statement, _, scope) in enumerate(names.actions):
        if with_objectives and statement.keyword in OBJECTIVES:
            with context.statement():
                objectives.append(lower_objective(statement, number, scope, top_level(context, "L", statement.span)))
    return _formulas(names, context, directives), objectives


def of_claim(
    source: Source, layers: Sequence[Sequence[Statement]], importer: Importer, claim: Claim
) -> tuple[Formulas, Claim]:
    """`claim` is lowered again, over the new equations."""
    names = nest(source, layers, prelude(), importer, DiagnosticSink())
    context, directives = _defined(source, names, DiagnosticSink())
    wanted = claim.span, Keyword(claim.keyword)
    statement, quantifiers, scope = next(a for a in names.actions if (a[0].span, a[0].keyword) == wanted)
    with context.statement():
        claim = lower_claim(statement, quantifiers, scope, top_level(context, "side", statement.span))
    return _formulas(names, context, directives), claim


def _defined(source: Source, names: Names, sink: DiagnosticSink) -> tuple[ElaborationContext, Directives]:
    context = ElaborationContext(Mode.DERIVATION, source, prelude(), {})
    directives = define_names(names, context, sink)
    if not sink.found:
        builder = context.builder
        program = Program(builder.tensors, tuple(builder.equations), context.sizes.table, tuple(builder.accesses))
        check_at_any_size(program, (), sink)
    sink.raise_any()
    return context, directives


def _formulas(names: Names, context: ElaborationContext, directives: Directives) -> Formulas:
    source, known = context.source, context.globals
    own = [clauses[0].scope for clauses in names.clauses.values() if clauses[0].statement.span.source is source]
    scopes = [*(scope for _, _, scope in names.actions[-1:]), *own[-1:]]
    return Formulas(
        source=source,
        program=Program(dict(context.builder.tensors), tuple(context.builder.equations), dict(context.sizes.table)),
        laws=dict(context.theory.laws),
        scope=max(scopes, key=lambda scope: len(list(scope.outward())), default=known.prelude),
        prelude=known.prelude,
        clauses=dict(names.clauses),
        values=dict(known.values),
        unavailable={entity.key: error for entity, error in known.unavailable.items()},
        has_numerator_layout=directives.has_numerator_layout,
    )
