"""Differentials. What varies is what has its differential written, and each such name moves in any direction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import linear_algebra
from eqc.compiler.elaborate.names.scopes import INPUTS, Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.kinds import Combine, Role, SetKind
from eqc.compiler.ir.program import Domain, Tensor
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import derivatives, variables

_CAN_VARY = (*INPUTS, EntityKind.CONST, EntityKind.DEFINED)


def written_in(terms: object) -> list[t.Use]:
    """The names that stand directly after a d."""
    found = (t.name_in(term.of) for term in t.walk(terms) if isinstance(term, t.Differential))
    return list({use.entity: use for use in found if use and use.entity.kind in _CAN_VARY}.values())


def with_directions(terms: Sequence[t.Term], env: Env) -> Env:
    """The Env in which the differentials of these terms have values. A name that is made of another follows it."""
    differentials = [term for term in t.walk(terms) if isinstance(term, t.Differential)]
    if not differentials:
        return env
    written = written_in(terms)
    names = {use.entity for use in written}
    free = [use for use in written if (names - {use.entity}).isdisjoint(variables.behind(use, env))]

    def moves_another(entity: Entity) -> bool:
        others = (term.of for term in differentials if not ((use := t.name_in(term.of)) and use.entity is entity))
        return entity in variables.behind(list(others), env)

    idle = [use for use in free if use.entity.kind == EntityKind.DEFINED and not moves_another(use.entity)]
    if idle or not free:
        hint = "what varies is what has its differential written, as X has in d(X^T X) = dX^T X + X^T dX"
        raise error_at(Code.DERIVATIVE, "nothing says what varies in this", (*idle, *differentials)[0].span, hint)
    wholes = [env.lower(t.Use(use.span, use.entity)) for use in free]
    return replace(env, directions=tuple((name, _direction(name, env)) for name in wholes))


def _direction(name: Value, env: Env) -> Value:
    """Any tangent to the name's set."""
    kind = variables.domain_of(name, env).kind
    assert name.entity
    if kind.is_integer or kind == SetKind.COMPLEX:
        raise error_at(Code.DERIVATIVE, f"{name.text} is not real, so it has no differential", name.span or env.span)
    shown = name.entity.name.unicode(name.entity.greek)
    key = f"{'turn' if kind == SetKind.ORTH else 'd'}({shown})" + ("′" if name.entity.key.endswith("_bold") else "")
    domain = Domain(SetKind.SYM if kind in (SetKind.SYM, SetKind.SPD) else SetKind.REAL)
    own = env.builder.tensors[name.body.name]
    tensor = env.builder.tensors.setdefault(key, Tensor(key, own.axes, Role.GIVEN, env.span, domain, own.family))
    free = Value(tensor.read(*name.body.args), name.axes)
    if kind == SetKind.SIMPLEX:
        last = name.axes[-1].fresh()
        total = env.store(Value(free.at(*name.body.args[:-1], last.index), name.axes[:-1]), Combine.SUM, [last])
        return env.store(free.with_body(free.body - total.body / last.size))
    if kind == SetKind.ORTH:
        *family, m, n = name.body.args
        inner = name.axes[-1].fresh()
        skew = free.at(*family, inner.index, n) - free.at(*family, n, inner.index)
        return env.store(free.with_body(name.at(*family, m, inner.index) * skew), Combine.SUM, [inner])
    return free


def differential(term: t.Differential, env: Env) -> Value:
    y = env.lower(term.of)
    for name, direction in env.directions:
        if getattr(y.body, "name", "") == name.body.name:
            return y.with_body(direction.at(*y.body.args))
    y, parts = env.store(y), []
    for name, direction in env.directions:
        x = name.fresh()
        slopes = derivatives.partial_derivative(y, x, env)
        along, own = slopes.axes[: x.rank], slopes.axes[x.rank :]
        moved = Value(linear_algebra.times(slopes.body, direction.aligned(along)), own)
        parts.append((env.store(moved, Combine.SUM, along) if along else moved).aligned(y.axes))
    return env.store(y.with_body(sp.Add(*parts)))
