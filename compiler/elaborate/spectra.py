"""Eigenvalues and singular values with their vectors, as parts of the primitives' results."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from sympy import Expr

from ..scalars import op
from . import algebra
from .values import Frame, Value, axis_of


def _eigenvectors(frame: Frame, value: Value) -> Value:
    algebra.require_square(frame, value, "eigenvectors")
    return algebra.primitive(frame, "eigenvectors", value)


def _eigenvalues(frame: Frame, value: Value) -> Value:
    algebra.require_square(frame, value, "eigenvalues")
    return _diagonal(algebra.primitive(frame, "eigenvalues", value), value.axes[0].size)


def _diagonal(matrix: Value, size: Expr) -> Value:
    axis = axis_of(size)
    return Value(matrix.at(axis.index, axis.index), (axis,))


def _singular(part: str, frame: Frame, value: Value) -> Value:
    if value.rank != 2:
        raise frame.mismatch(f"{frame.kind(value)} has no singular values", value)
    whole, count = algebra.primitive(frame, part, value), _smaller(frame, *(axis.size for axis in value.axes))
    if part == "singular_values":
        return _diagonal(whole, count)
    whole, axis = whole if part == "left_vectors" else algebra.transpose(frame, whole), axis_of(count)
    return Value(whole.at(whole.axes[0].index, axis.index), (whole.axes[0], axis))


def _smaller(frame: Frame, rows: Expr, columns: Expr) -> Expr:
    """By its own name, where the values tell which that is."""
    sizes, rows, columns = frame.work.sizes, frame.work.resolve(rows), frame.work.resolve(columns)
    if sizes.same(rows, columns):
        return rows
    gap = sizes.value(rows - columns)
    return (rows if gap < 0 else columns) if gap.is_Number else op("minimum", *sorted((rows, columns), key=str))


FUNCTIONS: dict[str, Callable[[Frame, Value], Value]] = {
    "eigenvalues": _eigenvalues,
    "eigenvectors": _eigenvectors,
    "singular_values": partial(_singular, "singular_values"),
    "left_singular_vectors": partial(_singular, "left_vectors"),
    "right_singular_vectors": partial(_singular, "right_vectors"),
}
