"""Checks an array against its declaration. Generated code has no bounds checks, so nothing reaches it unchecked."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import SetKind
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Array, Manifest, Name, Values

_TOLERANCE, _BLOCK = 1e-4, 1 << 20


def as_numbers(key: str, value: Any) -> Array:
    if isinstance(value, np.memmap) and value.dtype.kind in "biuf":
        return value
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        array = array.astype(float) if array.dtype == object else array
    except (ValueError, TypeError):
        raise DataError(f"{key} is not a rectangular array of numbers") from None
    if array.dtype.kind not in "biuf":
        raise DataError(f"{key} must hold real numbers, and holds {array.dtype.name}")
    if np.ma.is_masked(value):
        raise DataError(f"{key} has a masked entry{_location(np.ma.getmaskarray(value))}")
    return array


def sizes_shown(manifest: Manifest, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, int]:
    """The sizes without a value that these shapes give."""
    found: dict[str, int] = {}
    for key, shape in shapes.items():
        name = manifest.names[key]
        if len(shape) != name.examples + len(name.axes):
            wanted = f"{name.examples + len(name.axes)} axes" + (", the examples first" if name.examples else "")
            raise DataError(f"{key} has the shape {_shape(shape)}, and must have {wanted}")
        for line, length in zip(name.axes, shape[name.examples :], strict=False):
            if line and line[0] not in found and manifest.sizes[line[0]] is None:
                size, a, b = line
                if (length - b) % a or (length - b) // a < 1:
                    raise DataError(f"{key} has an axis of length {length}, which no positive {size} gives")
                found[size] = (length - b) // a
    return found


def checked(key: str, name: Name, array: Array, dtype: str, finite: bool = True) -> Array:
    """The array as the model keeps it: integers as int64, and the rest in `dtype`."""
    _check_shape(key, name, array)
    return _converted(key, name, np.asarray(array), dtype, finite)


def check_rows(key: str, name: Name, array: Array, dtype: str, rows: slice) -> None:
    """A few at a time, so that a file which is mapped into memory is never copied."""
    _check_shape(key, name, array)
    step = max(1, _BLOCK // max(1, array[:1].size))
    for first in range(rows.start, rows.stop, step):
        try:
            _converted(key, name, np.asarray(array[first : min(first + step, rows.stop)]), dtype, True)
        except _Refused as error:
            raise error.from_row(first) from None


def _check_shape(key: str, name: Name, array: Array) -> None:
    assert name.shape is not None
    if array.ndim != name.examples + len(name.shape) or list(array.shape[name.examples :]) != list(name.shape):
        wanted = _shape(("examples",) * name.examples + tuple(name.shape))
        transposed = array.ndim == 2 and list(array.shape[::-1][name.examples :]) == list(name.shape)
        message = f"{key} has the shape {_shape(array.shape)}, and must have {wanted}"
        raise DataError(message, *(["is it transposed?"] if transposed else _other_length(key, name, array)))


def _other_length(key: str, name: Name, array: Array) -> list[str]:
    """How to pass an array of which one axis is not as long as its size says."""
    pairs = enumerate(zip(array.shape[name.examples :], name.shape or (), name.axes, strict=False))
    wrong = [(k, length, wanted, line) for k, (length, wanted, line) in pairs if length != wanted]
    if array.ndim != name.examples + len(name.axes) or len(wrong) != 1 or not (line := wrong[0][3]):
        return []
    (position, length, wanted, _), (size, a, b) = wrong[0], line
    if (length - b) % a or (value := (length - b) // a) < 1:
        return []
    hints = [f"--set {size}={value} changes the size, and `size {size}` with no value takes it from the data"]
    if name.examples == 1 and position < name.family and length < wanted and a == 1:
        hints.insert(0, f"in Python, shorter sequences go in a list with an array for each example: list({key})")
    return hints


def _converted(key: str, name: Name, array: Array, dtype: str, finite: bool) -> Array:
    with np.errstate(over="ignore"):
        kept = array if name.values.is_integer else array.astype(dtype, copy=False)
    if kept.dtype.kind == "f" and not np.isfinite(kept).all():
        _refuse(key, array, np.isnan(array) | (np.isinf(array) & finite), "must be finite")
        _refuse(key, array, np.isinf(kept) & np.isfinite(array), f"is too large for {dtype}")
    _check_values(key, name.values, array, dtype)
    _check_structure(key, name.values.kind, array)
    return kept.astype(np.int64, copy=False) if name.values.is_integer else kept


def _shape(shape: tuple[object, ...]) -> str:
    return f"({', '.join(map(str, shape))})"


def _location(wrong: Array, first_row: int = 0) -> str:
    at = list(map(int, np.unravel_index(np.argmax(wrong), wrong.shape)))
    if not at:
        return ""
    at[0] += first_row
    return f" in row {at[0]}" + (f", at {at}" if len(at) > 1 else "")


class _Refused(DataError):
    def __init__(self, what: str, wrong: Array, rule: str, hint: str, first_row: int = 0) -> None:
        message = f"{what}{_location(wrong, first_row)}, which {rule}"
        super().__init__(message, hint, "rows are counted from 0" if wrong.ndim else "")
        self.from_row = partial(_Refused, what, wrong, rule, hint)

    def __reduce__(self) -> tuple[Any, ...]:
        return DataError, self.args


def _refuse(key: str, array: Array, wrong: Array, rule: str, hint: str = "") -> None:
    if np.any(wrong):
        first = np.asarray(array).reshape(-1)[np.argmax(wrong)]
        raise _Refused(f"{key} has the value {'NaN' if first != first else first}", np.asarray(wrong), rule, hint)


def _check_values(key: str, values: Values, array: Array, dtype: str) -> None:
    if values.is_integer:
        if array.dtype.kind == "f":
            _refuse(key, array, array != np.floor(array), "must be a whole number")
        exact = 2 ** (np.finfo(dtype).nmant + 1) - 1
        if values.lo is None or values.hi is None or max(-values.lo, values.hi) > exact:
            _refuse(key, array, np.abs(array.astype(float)) > exact, f"is too large for {dtype} to hold exactly")
    if values.members:
        _refuse(
            key, array, ~np.isin(array, values.members), f"must be one of {', '.join(f'{m:g}' for m in values.members)}"
        )
    lo, hi = -np.inf if values.lo is None else values.lo, np.inf if values.hi is None else values.hi
    if (lo, hi) != (-np.inf, np.inf):
        below = array <= lo if values.open_ends[0] else array < lo
        above = array >= hi if values.open_ends[1] else array > hi
        span = (
            f"{lo:g}..{hi:g}"
            if values.is_integer
            else f"{'[('[values.open_ends[0]]}{lo:g}, {hi:g}{'])'[values.open_ends[1]]}"
        )
        hint = values.reason or (_class_hint(key, array, hi) if values.is_class else "")
        _refuse(key, array, below | above, f"must lie in {span}", hint)


def _class_hint(key: str, array: Array, last: float) -> str:
    if not array.size or array.min() < 1 or array.max() != last + 1:
        return "arrays count classes from 0"
    members = f"\\{{1, \\dots, {last + 1:g}\\}}"
    return f"arrays count classes from 0, and these count from 1: subtract 1, or declare {key} \\in {members}"


def _check_structure(key: str, kind: SetKind, array: Array) -> None:
    if kind == SetKind.SIMPLEX:
        _refuse(key, array, array < 0, "must not be negative")
        _refuse(f"the sum of {key}", array.sum(-1), abs(array.sum(-1) - 1) > _TOLERANCE, "must be 1")
    if kind in (SetKind.PERM, SetKind.GRAPH):
        _refuse(key, array, (array != 0) & (array != 1), "must be 0 or 1")
    if kind == SetKind.GRAPH:
        _refuse(key, array, (array != 0) & np.eye(array.shape[-1], dtype=bool), "must be 0: a graph has no self-loops")
    if kind in (SetKind.SYM, SetKind.SPD, SetKind.GRAPH):
        gap = abs(array.astype(float) - array.swapaxes(-1, -2))
        _refuse(
            key,
            array,
            gap > _TOLERANCE * np.abs(array.astype(float)).max(),
            "must equal its mirror image: the matrix is symmetric",
        )
    if kind == SetKind.SPD:
        least = np.linalg.eigvalsh(array.astype(float))[..., 0]
        _refuse(f"the least eigenvalue of {key}", least, least <= 0, "must be positive")
    if kind in (SetKind.ORTH, SetKind.PERM):
        gram = array.swapaxes(-1, -2).astype(float) @ array
        _refuse(f"{key}ᵀ{key}", gram, abs(gram - np.eye(array.shape[-1])) > _TOLERANCE, "must be that of the identity")
