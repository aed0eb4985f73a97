"""Finds what a precision cannot hold: real data that it flattens, such as timestamps, and values that overflow it.

The runtime and a module from `eqc compile` both check their arrays with it.
"""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from .abi import Array

_NARROW, _NOISE = 1e-3, 1e-12
"""A column is narrow if its range, as a fraction of its magnitude, lies between these. Less is a rounded constant."""
_MOST_LOST, _MOST_DISTORTION = 0.1, 1e-3
"""The fraction of a narrow column's distinct values that may merge, and of a typical gap that rounding may move."""


def broken(
    after: Mapping[str, Array], before: Mapping[str, Array], unbounded: Collection[str], dtype: str
) -> list[str]:
    """The names that have a NaN or a new infinity. The `unbounded` ones may have infinities."""
    found, largest = [], np.finfo(dtype).max
    for key, array in after.items():
        if not (is_finite := np.abs(array) <= largest).all():
            is_allowed = ~np.isnan(array) if key in unbounded else array == before[key]
            if not (is_finite | is_allowed).all():
                found.append(key)
    return found


def passes_single_precision(integers: Array) -> bool:
    return bool(integers.size and max(int(integers.max()), -int(integers.min())) >= 2**24)


def flattenings(given: Mapping[str, Array], dtype: str) -> Iterator[tuple[str, ...]]:
    """A message and its hints for each way in which `dtype` would flatten these finite arrays.

    Large values are compared across all of them, as a start and an end would be.
    """
    exact, large = 2.0 ** (np.finfo(dtype).nmant + 1), dict[str, Array]()
    for key, array in given.items():
        if array.size and not (array.dtype.itemsize < 4 or array.dtype in (np.float32, dtype)):
            columns = array.reshape(len(array) if array.ndim else 1, -1)
            lo, hi = columns.min(0).astype(float), columns.max(0).astype(float)
            size = np.maximum(-lo, hi)
            for column in np.flatnonzero((hi - lo < _NARROW * size) & (hi - lo > _NOISE * size)):
                yield from _merged_values(key, np.unique(columns[:, column]), dtype)
            if size.max() > exact:
                found = columns[:, size > exact]
                large[key] = found[(found > exact) | (found < -exact)]
    if large:
        yield from _distorted_gaps(large, dtype)


def _merged_values(key: str, values: Array, dtype: str) -> Iterator[tuple[str, ...]]:
    merged = np.diff(values.astype(dtype)) == 0
    if merged.sum() > _MOST_LOST * len(values):
        yield _refusal(key, values[np.argmax(merged) :], dtype)


def _distorted_gaps(large: Mapping[str, Array], dtype: str) -> Iterator[tuple[str, ...]]:
    """Here not even the units are held."""
    values = np.unique(np.concatenate(list(large.values())))
    gaps = np.diff(values).astype(float)
    distortion = np.abs(np.diff(values.astype(dtype).astype(float)) - gaps) / gaps
    is_real = (gaps > _NOISE * np.abs(values[1:])) | (values.dtype.kind != "f")
    distortion = np.where(is_real, distortion, 0)
    merged = is_real & (np.diff(values.astype(dtype)) == 0)
    if merged.any() or (gaps.size and np.mean(distortion > _MOST_DISTORTION) > 0.5):
        pair = values[np.argmax(merged if merged.any() else distortion) :][:2]
        yield _refusal(" and ".join(key for key, own in large.items() if np.isin(pair, own).any()), pair, dtype)


def _refusal(key: str, values: Array, dtype: str) -> tuple[str, ...]:
    first, second = values[:2].tolist()
    gap = float(np.diff(values[:2].astype(dtype))[0])
    effect = f"would put {gap:g} apart" if gap else "cannot tell apart"
    wider = ["use --dtype float64, or dtype='float64' in Python"] if dtype == "float32" else []
    message = f"the data for {key} has the values {first} and {second}, which {dtype} {effect}"
    return message, *wider, "subtract an offset from the data, or round it"
