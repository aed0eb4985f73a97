"""`\\text{for some } t \\in (0, 1)`: the names for which a link holds at some value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from eqc.compiler.elaborate.constructs import symbolic_requests, variables
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import types
from eqc.compiler.elaborate.names.scopes import Entity, Scope
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve import binders
from eqc.compiler.ir.expr import ZERO
from eqc.compiler.ir.kinds import SetKind
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from .stated import Stated, with_sides


@dataclass(frozen=True)
class Witness:
    variable: Entity
    hidden: Entity | None
    members: t.Members | None


def read(items: Sequence[s.Node], scope: Scope) -> tuple[list[Witness], Scope]:
    """`a, b \\in S`, `c > 0`, or a declared name alone. The scope has them."""
    found, waiting, inner = list[Witness](), list[s.Node](), scope
    for item in items:
        waiting.append(item.operands[0] if isinstance(item, s.Chain) else item)
        if isinstance(item, s.Chain) or item is items[-1]:
            members = t.Members(item.span, _set(item), scope) if isinstance(item, s.Chain) else None
            for name in waiting:
                variable, hidden, inner = binders.new_variable(name, inner)
                found.append(Witness(variable, hidden, members))
            waiting = []
    return found, inner


def _set(item: s.Chain) -> s.Node:
    match "".join(relation.text for relation in item.relations):
        case "∈":
            return item.operands[1]
        case "<" | "≤" | ">" | "≥":
            return binders.half_line(item)
    raise error_at(Code.CLAIM, "a name and its set are expected here", item.span, "for example: t \\in (0, 1)")


def bound(witnesses: Sequence[Witness], links: Sequence[Stated], env: Env) -> tuple[list[Stated], list[Value], Env]:
    """The links as they are to be lowered, each witness's tensor, and the Env that has those."""
    found, stated = [], list(links)
    for witness in witnesses:
        span = witness.variable.span or env.span
        if witness.members:
            members = types.lower_set(witness.members.node, witness.members.scope, env, is_fixed=False)
            shape, domain = Value(ZERO, members.axes), members.domain
        elif witness.hidden:
            shape = env.lower(t.Use(span, witness.hidden))
            domain = variables.domain_of(shape, env)
        else:
            raise error_at(Code.CLAIM, f"{span.text} needs a set", span, f"for example: {span.text} \\in \\mathbb{{R}}")
        if domain.kind != SetKind.REAL:
            raise error_at(Code.UNSUPPORTED, '"for some" takes a set of real numbers', span)
        found.append(symbolic_requests.bound_tensor(witness.variable.key, shape, domain, env))
        stated = with_sides(
            stated, partial(variables.following, variable=witness.variable, hidden=witness.hidden, env=env)
        )
        env = env.bind({witness.variable: found[-1]})
    return stated, found, env
