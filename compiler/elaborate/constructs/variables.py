"""The real variable that a limit or an extremum binds, and the file's name that it hides."""

from __future__ import annotations

from dataclasses import replace

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.scopes import INPUTS, Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import reads
from eqc.compiler.ir.program import Domain, reachable
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at

_REPLACEABLE = (*INPUTS, EntityKind.RANDOM, EntityKind.CONST, EntityKind.DEFINED)


def behind(part: object, env: Env) -> list[Entity]:
    """The names that these terms use, and all that those are defined from."""
    return reachable(env.globals.uses(part), lambda entity: env.globals.needs.get(entity, ()))


def statements_behind(part: object, env: Env) -> frozenset[Span]:
    clauses = (clause for entity in behind(part, env) for clause in env.globals.clauses.get(entity, ()))
    return frozenset(clause.statement.span for clause in clauses)


def following(body: t.Term, variable: Entity, hidden: Entity | None, env: Env) -> t.Term:
    """`body`, such that what the file defines from the hidden name is made of the variable instead."""
    if hidden is None or hidden.kind not in _REPLACEABLE:
        return body
    if hidden.key not in env.builder.groups and hidden not in behind(body, env):
        return body

    def renamed(term: t.Term) -> t.Term:
        return replace(term, entity=hidden) if isinstance(term, t.Use) and term.entity is variable else term

    span = variable.span or body.span
    old, new = t.Use(span, hidden), t.Use(span, variable)
    return t.Replaced(body.span, t.rewritten(body, renamed), (old,), (new,), (s.Node(span),))


def domain_of(name: Value, env: Env) -> Domain:
    """The set that a whole name was declared in."""
    key = getattr(name.body, "name", "")
    if key not in env.builder.tensors or env.builder.tensors[key].examples:
        raise error_at(Code.WRONG_KIND, f"{name.text} cannot be the variable here", name.span or env.span)
    if bounded := next((m for m in env.builder.groups.get(key, ()) if env.builder.tensors[m].domain != Domain()), None):
        message = f"{bounded} has a set of its own, so {name.text} cannot vary as one vector"
        raise error_at(Code.UNSUPPORTED, message, name.span or env.span)
    return env.builder.tensors[key].domain


def varying_with(variable: Value, hidden: Entity | None, env: Env) -> set[str]:
    """The tensors that are computed from the variable, or from the name that it hides."""
    names = [read.name for read in reads(variable.body)]
    names += env.builder.groups.get(hidden.key, [hidden.key]) if hidden and hidden.key in env.builder.tensors else []
    return set(env.builder.program().descendants(names))


def forget_restrictions(first: int, variable: Value, hidden: Entity | None, env: Env) -> None:
    """Those from the position `first` on that concern the variable say where it ranges, and not where a claim holds."""
    if env.sizes.is_lenient or not (noted := env.theory.restrictions[first:]):
        return
    varying = varying_with(variable, hidden, env)
    env.theory.restrictions[first:] = [
        found for found in noted if varying.isdisjoint(read.name for read in reads(found.subject))
    ]
