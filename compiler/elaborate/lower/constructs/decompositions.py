"""The built-in functions of a whole matrix, as parts of the primitives' results.

Where claims know no such primitive, they get the prelude's definition of the function.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sympy import Expr

from eqc.compiler.elaborate.lower import calls
from eqc.compiler.elaborate.lower.context import Frame, Value, axis_of
from eqc.compiler.ir.expr import INFINITY, ONE, op, select
from eqc.compiler.ir.program import Domain

from . import linear_algebra


def _eigenvectors(frame: Frame, value: Value) -> Value:
    linear_algebra.require_square(frame, value, "eigenvectors")
    return linear_algebra.primitive(frame, "eigenvectors", value)


def _eigenvalues(frame: Frame, value: Value) -> Value:
    linear_algebra.require_square(frame, value, "eigenvalues")
    return _diagonal(linear_algebra.primitive(frame, "eigenvalues", value), value.axes[0].size)


def _diagonal(matrix: Value, size: Expr) -> Value:
    axis = axis_of(size)
    return Value(matrix.at(axis.index, axis.index), (axis,))


def _singular(part: str, frame: Frame, value: Value) -> Value:
    if value.rank != 2:
        raise frame.mismatch(f"{frame.kind(value)} has no singular values", value)
    whole, count = linear_algebra.primitive(frame, part, value), _smaller(frame, *(axis.size for axis in value.axes))
    if part == "singular_values":
        return _diagonal(whole, count)
    whole, axis = whole if part == "left_vectors" else linear_algebra.transpose(frame, whole), axis_of(count)
    return Value(whole.at(whole.axes[0].index, axis.index), (whole.axes[0], axis))


def _smaller(frame: Frame, rows: Expr, columns: Expr) -> Expr:
    """By its own name, where the values tell which that is."""
    sizes, rows, columns = frame.work.sizes, frame.work.resolve(rows), frame.work.resolve(columns)
    if sizes.same(rows, columns):
        return rows
    gap = sizes.value(rows - columns)
    return (rows if gap < 0 else columns) if gap.is_Number else op("minimum", *sorted((rows, columns), key=str))


def _exponential(frame: Frame, value: Value) -> Value:
    linear_algebra.require_square(frame, value, "expm")
    return linear_algebra.primitive(frame, "expm", value)


def _spectral_norm(frame: Frame, value: Value) -> Value:
    """The branch gives it the gradient 0 at 0, like any norm."""
    if frame.work.exact and value.rank == 2:
        return linear_algebra.primitive(frame, "spectral_norm", value, scalar=True)
    largest = _singular("singular_values", frame, value).at(ONE)
    return Value(select(op("eq", largest, 0), 0, largest))


def _factor(name: str, definition: str, frame: Frame, value: Value) -> Value:
    if value.rank != 2:
        raise frame.mismatch(f"this takes a matrix, not {frame.kind(value)}", value)
    if name in ("cholesky", "radius"):
        linear_algebra.require_square(frame, value, "this")
    if frame.work.exact and not (name == "radius" and frame.work.is_for_claims):  # that formula is only a limit
        return calls.call_prelude(definition, frame, value)
    return linear_algebra.primitive(frame, name, value, scalar=name == "radius")


def _merged_order(frame: Frame, value: Value) -> Value:
    """What lies beyond the end of a shorter sequence is sorted last."""
    if frame.work.exact or value.rank != 1:
        return calls.call_prelude("order_by_counting", frame, value)
    axis = value.axes[0]
    keys = Value(select(op("le", axis.index, axis.hi), value.body, INFINITY), (axis, axis_of(ONE)))
    order = linear_algebra.primitive(frame, "argsort", keys)
    tensor = frame.work.tensors[order.body.name]
    frame.work.tensors[tensor.name] = replace(tensor, domain=Domain("integer"))
    return Value(order.at(order.axes[0].index, ONE), order.axes[:1], origin=ONE)


FUNCTIONS: dict[str, Callable[[Frame, Value], Value]] = {
    "eigenvalues": _eigenvalues,
    "eigenvectors": _eigenvectors,
    "singular_values": partial(_singular, "singular_values"),
    "left_singular_vectors": partial(_singular, "left_vectors"),
    "right_singular_vectors": partial(_singular, "right_vectors"),
    "expm": _exponential,
    "spectral_norm": _spectral_norm,
    "cholesky_factor": partial(_factor, "cholesky", "cholesky_by_columns"),
    "orthonormal_factor": partial(_factor, "orthonormal", "gram_schmidt"),
    "polar_factor": partial(_factor, "polar", "polar_by_singular_vectors"),
    "largest_modulus": partial(_factor, "radius", "gelfand_limit"),
    "order_by_merging": _merged_order,
}
