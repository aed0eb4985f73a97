"""The built-in functions of a whole matrix, as parts of the primitives' results.

Where claims or derivations know no such primitive, they get the prelude's definition of the function.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import linear_algebra, unit_axes
from eqc.compiler.elaborate.mode import Mode
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, symbols
from eqc.compiler.ir.kinds import MatrixOp, SetKind
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Domain


def determinant(env: Env, value: Value) -> Value:
    if _is_own_matrix(env, value):
        return unit_axes.as_scalar(env, value)
    linear_algebra.require_square(env, value, "a determinant")
    return linear_algebra.primitive(env, MatrixOp.DET, value, scalar=True)


def _trace(env: Env, value: Value) -> Value:
    if _is_own_matrix(env, value):
        return unit_axes.as_scalar(env, value)
    if value.rank != 2 or not env.agree(value.axes[0], value.axes[1], value.span or env.span):
        raise env.mismatch(f"tr takes a square matrix, not {env.describe(value)}", value)
    diagonal = axis_of(value.axes[0].size)
    return Value(linear_algebra.total(env, Value(value.aligned((diagonal, diagonal)), (diagonal,))))


def _is_own_matrix(env: Env, value: Value) -> bool:
    """Is it one number? An element of a matrix that a function is being mapped over is not: that takes the whole."""
    return not unit_axes.as_scalar(env, value).axes and env.mapped.isdisjoint(symbols(value.body))


def _eigenvectors(env: Env, value: Value) -> Value:
    linear_algebra.require_square(env, value, "eigenvectors")
    return linear_algebra.primitive(env, MatrixOp.EIGENVECTORS, value)


def _eigenvalues(env: Env, value: Value) -> Value:
    linear_algebra.require_square(env, value, "eigenvalues")
    return _diagonal(linear_algebra.primitive(env, MatrixOp.EIGENVALUES, value), value.axes[0].size)


def _diagonal(matrix: Value, size: Expr) -> Value:
    axis = axis_of(size)
    return Value(matrix.at(axis.index, axis.index), (axis,))


def _singular(part: MatrixOp, env: Env, value: Value) -> Value:
    if value.rank != 2:
        raise env.mismatch(f"{env.describe(value)} has no singular values", value)
    whole, count = linear_algebra.primitive(env, part, value), _smaller(env, *(axis.size for axis in value.axes))
    if part == MatrixOp.SINGULAR_VALUES:
        return _diagonal(whole, count)
    whole, axis = whole if part == MatrixOp.LEFT_VECTORS else linear_algebra.transpose(env, whole), axis_of(count)
    return Value(whole.at(whole.axes[0].index, axis.index), (whole.axes[0], axis))


def _smaller(env: Env, rows: Expr, columns: Expr) -> Expr:
    """By its own name, where the values tell which that is."""
    sizes, rows, columns = env.sizes, env.sizes.resolve(rows), env.sizes.resolve(columns)
    if sizes.same(rows, columns):
        return rows
    gap = sizes.value(rows - columns)
    return (rows if gap < 0 else columns) if gap.is_Number else ops.MINIMUM(*sorted((rows, columns), key=str))


def _exponential(env: Env, value: Value) -> Value:
    linear_algebra.require_square(env, value, "expm")
    return linear_algebra.primitive(env, MatrixOp.EXPM, value)


def _spectral_norm(env: Env, value: Value) -> Value:
    """The branch gives it the gradient 0 at 0, like any norm."""
    if env.mode.is_exact and value.rank == 2:
        return linear_algebra.primitive(env, MatrixOp.SPECTRAL_NORM, value, scalar=True)
    largest = _singular(MatrixOp.SINGULAR_VALUES, env, value).at(ONE)
    return Value(select(ops.EQ(largest, 0), 0, largest))


def _factor(kind: MatrixOp, definition: str, env: Env, value: Value) -> Value:
    if value.rank != 2:
        raise env.mismatch(f"this takes a matrix, not {env.describe(value)}", value)
    if kind in (MatrixOp.CHOLESKY, MatrixOp.RADIUS):
        linear_algebra.require_square(env, value, "this")
    if env.mode is Mode.DERIVATION or (env.mode is Mode.CLAIM and kind == MatrixOp.POLAR):
        return env.call_prelude(definition, value)
    return linear_algebra.primitive(env, kind, value, scalar=kind == MatrixOp.RADIUS)


def _merged_order(env: Env, value: Value) -> Value:
    """What lies beyond the end of a shorter sequence is sorted last."""
    if env.mode.is_exact or value.rank != 1:
        return env.call_prelude("order_by_counting", value)
    axis = value.axes[0]
    keys = Value(select(ops.LE(axis.index, axis.hi), value.body, INFINITY), (axis, axis_of(ONE)))
    order = linear_algebra.primitive(env, MatrixOp.ARGSORT, keys)
    tensor = env.builder.tensors[order.body.name]
    env.builder.tensors[tensor.name] = replace(tensor, domain=Domain(SetKind.INTEGER))
    return Value(order.at(order.axes[0].index, ONE), order.axes[:1], origin=ONE)


FUNCTIONS: dict[str, Callable[[Env, Value], Value]] = {
    "det": determinant,
    "tr": _trace,
    "eigenvalues": _eigenvalues,
    "eigenvectors": _eigenvectors,
    "singular_values": partial(_singular, MatrixOp.SINGULAR_VALUES),
    "left_singular_vectors": partial(_singular, MatrixOp.LEFT_VECTORS),
    "right_singular_vectors": partial(_singular, MatrixOp.RIGHT_VECTORS),
    "expm": _exponential,
    "spectral_norm": _spectral_norm,
    "cholesky_factor": partial(_factor, MatrixOp.CHOLESKY, "cholesky_by_columns"),
    "orthonormal_factor": partial(_factor, MatrixOp.ORTHONORMAL, "gram_schmidt"),
    "polar_factor": partial(_factor, MatrixOp.POLAR, "polar_by_singular_vectors"),
    "largest_modulus": partial(_factor, MatrixOp.RADIUS, "gelfand_limit"),
    "order_by_merging": _merged_order,
}
