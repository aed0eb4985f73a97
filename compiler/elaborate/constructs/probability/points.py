"""Values for the variables of a distribution, given run by run; and any member or run of members read from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.network import Network, Variable
from eqc.compiler.elaborate.core.runs import Run
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, new_index
from eqc.compiler.ir.ops import between, select
from eqc.compiler.ir.program import Axis
from eqc.compiler.ir.sizes import spell

from .integration import decided, order_in


def show(run: Run, variable: Variable) -> str:
    if variable.members is None:
        return run.name
    return f"{run.name}_{{{spell(run.lo) if run.is_single else f'{spell(run.lo)}:{spell(run.hi)}'}}}"


def shape_of(run: Run, variable: Variable) -> Value:
    """Unless it is a single member, its first axis runs over the members' own numbers."""
    members = () if run.is_single else (Axis(new_index("t"), run.lo, run.hi),)
    return Value(ZERO, (*members, *variable.axes)).fresh()


def holds(run: Run, member: Expr) -> Expr:
    return ops.EQ(member, run.lo) if run.is_single else between(run.lo, member, run.hi)


@dataclass(frozen=True)
class Point:
    network: Network
    parts: tuple[tuple[Run, Value], ...] = ()
    """Each value has the shape of its run. Of two that hold a member, the first counts."""

    def with_value(self, run: Run, value: Value) -> Point:
        shape = shape_of(run, self.network.variables[run.name])
        return replace(self, parts=((run, shape.with_body(value.aligned(shape.axes))), *self.parts))

    def has(self, run: Run, env: Env) -> bool:
        return not all(order_in(env).are_apart(run, other) for other, _ in self.parts)

    def value(self, run: Run, env: Env) -> Value:
        """Its members must all have values."""
        shape, order = shape_of(run, self.network.variables[run.name]), order_in(env)
        near = [part for part in self.parts if not order.are_apart(run, part[0])]
        near = [part for part in near if order.lies_in(run, part[0])][:1] or near
        member, rest = (run.lo, shape.axes) if run.is_single else (shape.axes[0].index, shape.axes[1:])
        return decided(shape.with_body(chosen(near, member, rest)), env)


def chosen(
    parts: Sequence[tuple[Run, Value]], member: Expr, axes: Sequence[Axis], otherwise: Expr | None = None
) -> Expr:
    """An element of a member, from the first part that holds it. Without `otherwise`, one of them does."""
    for run, value in reversed(parts):
        own = value if run.is_single else value.substitute({value.axes[0].index: member})
        element = own.aligned(axes)
        otherwise = element if otherwise is None else select(holds(run, member), element, otherwise)
    return ZERO if otherwise is None else otherwise
