"""The notation of complex numbers. While a statement is lowered, i is a symbol; core/complex_to_real.py removes it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from eqc.compiler.elaborate.core.complex_to_real import IMAGINARY, complex_tensors, is_complex
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, Operator
from eqc.compiler.ir.ops import select


def unit(env: Env) -> Value:
    env.builder.has_complex = True
    return Value(IMAGINARY)


def holds_complex(value: Value, env: Env) -> bool:
    return env.builder.has_complex and is_complex(
        value.body, complex_tensors(env.builder.equations, env.builder.halves)
    )


def stacked(value: Value, env: Env) -> Value:
    """The real and the imaginary part, along a last axis."""
    env.builder.has_complex, side = True, axis_of(2 * ONE, "c")
    body = select(ops.EQ(side.index, 1), ops.RE(value.body), ops.IM(value.body))
    return Value(body, (*value.axes, side))


def unstacked(parts: Value, env: Env) -> Value:
    real_part, imaginary = (parts.substitute({parts.axes[-1].index: k * ONE}) for k in (1, 2))
    return real_part.with_body(real_part.body + unit(env).body * imaginary.body)


def _part(part: Operator, env: Env, value: Value) -> Value:
    env.builder.has_complex = True
    return env.store(value.with_body(part(value.body)))


def without_angle_of_zero(term: t.Term, value: Value, env: Env) -> Value:
    """Training takes it as 0. In a claim, `value` is undefined there, if it is an angle or a complex logarithm."""
    match term:
        case t.Call(function=Entity(kind=EntityKind.BUILTIN, key="arg" | "log" | "ln" as name), arguments=(part,)):
            z = env.theory.lowered[part]
            if z.rank == value.rank and (name == "arg" or holds_complex(z, env)):
                return value.with_body(select(ops.NE(z.aligned(value.axes), 0), value.body, ops.UNDEFINED()))
    return value


def _conjugate(env: Env, value: Value) -> Value:
    return value.with_body(ops.RE(value.body) - unit(env).body * ops.IM(value.body))


FUNCTIONS: dict[str, Callable[[Env, Value], Value]] = {
    "Re": partial(_part, ops.RE),
    "Im": partial(_part, ops.IM),
    "arg": partial(_part, ops.ARG),
    "conj": _conjugate,
}
