"""Refuses real data whose values differ by less than the model's precision can hold, such as timestamps."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from eqc.runtime.errors import DataError

from .validation import Array

_NARROW, _NOISE = 1e-3, 1e-12
"""A column is narrow if its range, as a share of its magnitude, lies between these. Less is a rounded constant."""
_MOST_LOST, _MOST_DISTORTION = 0.1, 1e-3
"""The share of a narrow column's distinct values that may merge, and of a typical gap that rounding may move."""


def require_distinct(given: Mapping[str, Array], dtype: str) -> None:
    """The arrays are finite. Large values are compared across all of them, as a start and an end would be."""
    exact, large = 2.0 ** (np.finfo(dtype).nmant + 1), dict[str, Array]()
    for key, array in given.items():
        if array.size and not (array.dtype.itemsize < 4 or array.dtype in (np.float32, dtype)):
            columns = array.reshape(len(array) if array.ndim else 1, -1)
            lo, hi = columns.min(0).astype(float), columns.max(0).astype(float)
            size = np.maximum(-lo, hi)
            for column in np.flatnonzero((hi - lo < _NARROW * size) & (hi - lo > _NOISE * size)):
                _require_variety(key, np.unique(columns[:, column]), dtype)
            if size.max() > exact:
                found = columns[:, size > exact]
                large[key] = found[(found > exact) | (found < -exact)]
    if large:
        _require_gaps(large, dtype)


def _require_variety(key: str, values: Array, dtype: str) -> None:
    merged = np.diff(values.astype(dtype)) == 0
    if merged.sum() > _MOST_LOST * len(values):
        raise _refusal(key, values[np.argmax(merged) :], dtype)


def _require_gaps(large: Mapping[str, Array], dtype: str) -> None:
    """Here not even the units are held."""
    values = np.unique(np.concatenate(list(large.values())))
    gaps = np.diff(values).astype(float)
    distortion = np.abs(np.diff(values.astype(dtype).astype(float)) - gaps) / gaps
    is_real = (gaps > _NOISE * np.abs(values[1:])) | (values.dtype.kind != "f")
    distortion = np.where(is_real, distortion, 0)
    merged = is_real & (np.diff(values.astype(dtype)) == 0)
    if merged.any() or (gaps.size and np.mean(distortion > _MOST_DISTORTION) > 0.5):
        pair = values[np.argmax(merged if merged.any() else distortion) :][:2]
        raise _refusal(" and ".join(key for key, own in large.items() if np.isin(pair, own).any()), pair, dtype)


def _refusal(key: str, values: Array, dtype: str) -> DataError:
    first, second = values[:2].tolist()
    gap = float(np.diff(values[:2].astype(dtype))[0])
    effect = f"would put {gap:g} apart" if gap else "cannot tell apart"
    wider = "use --dtype float64, or dtype='float64' in Python" if dtype == "float32" else ""
    message = f"the data for {key} has the values {first} and {second}, which {dtype} {effect}"
    return DataError(message, wider, "subtract an offset from the data, or round it")
