"""A differential equation as the definition of its solution. On its right side, each solution stands for its value."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from eqc.compiler.elaborate.names.clause import Clause
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Scope, as_symbol
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings

from . import ast as t
from .expressions import read


def read_solution(clause: Clause, time: Entity, read_pieces: Callable[[list[Clause]], tuple[t.Piece, ...]]) -> t.Piece:
    states = _states(clause.scope, time)
    scope, span = clause.scope.inside(time, *states), clause.statement.span
    if clause.rate:
        match = scope.find(clause.rate)
        assert match
        slope = t.Piece(span, (), (), (), t.Use(clause.symbol.span, match.entity))
    else:
        (slope,) = read_pieces([replace(clause, scope=scope, formals=None, initial=())])
        slope = t.rewritten(slope, lambda term: _without_derivatives(term, time, states))
        _check_time(slope, time, clause)
    starts = [first.formals[0] for first in clause.initial if first.formals]
    if other := next((x for x in starts if x.span.text.split() != starts[0].span.text.split()), None):
        raise error_at(Code.DEFINITION, "the initial values are at different times", other.span)
    if clause.initial[1:] and not all(first.indices for first in clause.initial):
        raise error_at(Code.DUPLICATE_NAME, "there is an initial value already", clause.initial[1].statement.span)
    used = [entity for entity in t.entities(slope) if entity in states]
    now, initial = t.Use(span, time), read_pieces([replace(first, formals=None) for first in clause.initial])
    coupled = tuple((formal, t.Call(replace(span, end=span.start), states[formal], (), ())) for formal in used)
    body = t.Solution(span, now, slope, read(starts[0], clause.scope), initial, coupled, bool(clause.rate))
    return t.Piece(span, (), (), (), body, (time,), (None,))


def _states(scope: Scope, time: Entity) -> dict[Entity, Entity]:
    """For each solution that can be seen here, a name for its value. That of ẋ is also written x′."""
    seen = dict[tuple[Name, bool], Entity]()
    for entity in scope.declared():
        seen.setdefault((entity.name, entity.bold), entity)
    states = dict[Entity, Entity]()
    for solution in (entity for entity in seen.values() if entity.is_solution):
        formal = replace(solution, kind=EntityKind.FORMAL, arity=0, formals=(), is_solution=False, time=time)
        states[formal], stem = solution, solution.name.stem
        if stem.accents[-1:] == ("dot",):
            primed = replace(solution.name, stem=replace(stem, accents=stem.accents[:-1], primes=stem.primes + 1))
            states |= {} if (primed, solution.bold) in seen else {replace(formal, name=primed): solution}
    return states


def _without_derivatives(term: t.Term, time: Entity, states: Mapping[Entity, Entity]) -> t.Term:
    """dx/dt is the ẋ of an equation of the second order. Here a state would seem to depend on nothing."""
    if not isinstance(term, t.Derivative) or states.keys().isdisjoint(t.entities(term.of)):
        return term
    by, of = t.name_in(term.by), t.unbracketed(term.of)
    if by and by.entity in states:
        return term
    if by and by.entity is time and isinstance(of, t.Use):
        stem = replace(of.entity.name.stem, accents=(*of.entity.name.stem.accents, "dot"))
        if rate := next((x for x in states if x.name == replace(of.entity.name, stem=stem)), None):
            return replace(of, entity=rate, span=term.span)
    message = "on the right of a differential equation, what has a solution in it is differentiated only by a solution"
    raise error_at(Code.DERIVATIVE, message, term.span, "write that derivative's own formula here")


def _check_time(slope: t.Piece, time: Entity, clause: Clause) -> None:
    """A dot does not say what it calls the time."""
    written = (clause.formals or ())[0]
    symbol = as_symbol(written)
    hidden = clause.scope.find(symbol) if symbol else None
    is_unsaid = isinstance(written, s.Glyph) and written.span == clause.symbol.span
    is_constant = hidden and hidden.entity.kind != EntityKind.GIVEN and not hidden.entity.is_callable
    for use in (term for term in t.walk(slope) if isinstance(term, t.Use) and term.entity is time):
        is_indexed = use.node and (own := as_symbol(use.node)) and symbol and own.sub != symbol.sub
        if hidden and (is_indexed or (is_unsaid and is_constant)):
            raise two_readings(
                f"{use.span.text} could be the time, or the file's {time.key}",
                use.span,
                "\\frac{d …}{d s} on the left, and s for the time",
                f"the same left side, and {use.span.text} for the file's",
            )
