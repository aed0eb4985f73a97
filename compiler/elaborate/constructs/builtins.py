"""The functions that the language cannot define in itself, as a table. The rest are in the prelude."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import complex_notation, indexing, kronecker, linear_algebra
from eqc.compiler.elaborate.names.scopes import Name, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE, Operator, Read
from eqc.compiler.ir.kinds import Combine, MatrixOp, SetKind
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import decompositions

Rule = Callable[..., Value]
"""Takes the environment, then the arguments' values."""

INDICATORS = (Name(Stem("I", "blackboard")), Name(Stem("1", "blackboard")))


def _each(operator: Operator) -> Rule:
    return lambda env, value: value.with_body(operator(value.body))


def _fold(operator: Operator, extreme: Combine, env: Env, *values: Value) -> Value:
    if len(values) == 1:
        return Value(linear_algebra.total(env, values[0], extreme))
    return linear_algebra.elementwise(env, "compare", lambda *parts: reduce(operator, parts), *values)


def _position(extreme: Combine, env: Env, value: Value) -> Value:
    if value.rank != 1:
        raise env.mismatch(f"arg{extreme} takes a vector, or an index below it", value)
    return linear_algebra.position_of(extreme, Value(env.named(value).body), value.axes[0], TRUE, env)


def _diagonal(env: Env, value: Value) -> Value:
    if value.rank == 1:
        m, n = value.axes[0], value.axes[0].fresh()
        return Value(select(ops.EQ(m.index, n.index), value.body), (m, n))
    linear_algebra.require_square(env, value, "diag takes a vector, or")
    return Value(value.aligned([value.axes[0]] * 2), value.axes[:1])


def _length(env: Env, value: Value) -> Value:
    if not value.axes:
        raise env.mismatch("a scalar has no length", value)
    listed = getattr(value.body, "name", "") == "item"
    return Value(ops.LEN(value.body.args[0]) if listed else value.axes[0].size)


def _one_hot(env: Env, value: Value) -> Value:
    """It gains a last axis, with an entry for each member of the declared set."""
    tensor = env.builder.tensors.get(value.body.name) if isinstance(value.body, Read) else None
    if not tensor or tensor.domain.kind != SetKind.INTEGER or tensor.domain.lo is None or tensor.domain.hi is None:
        raise env.mismatch("onehot takes a name that is declared in a range of integers, such as [K]", value)
    at = dict(zip(indices(tensor.axes), value.body.args, strict=True))
    lo, hi = (substitute(end, at) for end in (tensor.domain.lo, tensor.domain.hi))
    entry = axis_of(hi - lo + 1, "k")
    return Value(select(ops.EQ(entry.index + lo - 1, ops.INDEX(value.body)), 1), (*value.axes, entry))


def _fourier(env: Env, value: Value) -> Value:
    if value.rank != 1:
        raise env.mismatch(f"FFT takes a vector, not {env.describe(value)}", value, "transform each row or each column")
    if value.loose:
        raise error_at(
            Code.UNKNOWN_SIZE, "the size of this vector is not known", value.span or env.span, "write \\mathbf{1}_n"
        )
    if env.mode.is_exact:
        return env.call_prelude("fourier_sum", value)
    result = complex_notation.unstacked(
        linear_algebra.primitive(env, MatrixOp.FOURIER, complex_notation.stacked(value, env)), env
    )
    return Value(result.body, result.axes, value.row)


FUNCTIONS: dict[str, tuple[int | None, Rule]] = {
    **{name: (1, _each(row)) for name, row in ops.OPERATORS.items() if row.is_builtin},
    "ln": (1, _each(ops.LOG)),
    "max": (None, partial(_fold, ops.MAXIMUM, Combine.MAX)),
    "min": (None, partial(_fold, ops.MINIMUM, Combine.MIN)),
    "argmax": (1, partial(_position, Combine.MAX)),
    "argmin": (1, partial(_position, Combine.MIN)),
    "concat": (None, linear_algebra.concatenate),
    "diag": (1, _diagonal),
    "flatten": (1, lambda env, value: linear_algebra.merge_axes(env, value, value.rank)),
    "vec": (1, kronecker.vectorise),
    "onehot": (1, _one_hot),
    **{name: (1, rule) for name, rule in (decompositions.FUNCTIONS | complex_notation.FUNCTIONS).items()},
    "FFT": (1, _fourier),
    "len": (1, _length),
    "pad": (1, lambda env, value: replace(value, padded=True)),
}
"""Each function's number of arguments, if that is fixed, and its rule."""


def call_builtin(term: t.Call, arguments: list[Value], env: Env) -> Value:
    name = term.function.key
    arity, rule = FUNCTIONS[name]
    if arity is not None and len(arguments) != arity:
        raise error_at(Code.ARGUMENTS, f"{name} takes {arity} argument, not {len(arguments)}", term.span)
    value = rule(env, *arguments)
    if name == "log" and len(term.items) == 1:
        base = env.lower(term.items[0])
        return linear_algebra.divide(env, value, base.with_body(ops.LOG(base.body)))
    return indexing.subscript(replace(value, span=term.span), term.items, term.span, env)


def indicator(term: t.Call, env: Env) -> Value:
    holds = env.lower_condition(t.Apply(term.span, "and", term.arguments))
    return indexing.subscript(holds.with_body(select(holds.body, 1)), term.items, term.span, env)
