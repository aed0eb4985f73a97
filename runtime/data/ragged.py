"""Sequences of unequal length, given as a list of arrays: padded on the way in, and trimmed on the way out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Array, Manifest, Name

from .validation import as_numbers

SUFFIX = ".length"


def lengths(manifest: Manifest, data: Mapping[str, Any]) -> dict[str, Array]:
    """For each size that the listed arrays do not all show at its one value, each example's own."""
    found: dict[str, tuple[str, Array]] = {}
    in_params = {line[0] for key in manifest.having(Role.PARAM) for line in manifest.names[key].axes if line}
    for key, parts in _lists(manifest, data).items():
        for position, line in enumerate(manifest.names[key].axes):
            own = np.array([part.shape[position] for part in parts])
            # A vector's own length is no sequence's where weights have that size: there it is an error in the data.
            if line and line[1] == 1 and (position < manifest.names[key].family or line[0] not in in_params):
                other, known = found.setdefault(line[0], (key, own - line[2]))
                if len(known) == len(own) and (differing := np.flatnonzero(known != own - line[2])).size:
                    raise DataError(f"{key} and {other} do not have one length {line[0]} in row {differing[0]}")
    for size, (key, own) in found.items():
        if own.min() < 1:
            raise DataError(f"{key} is empty in row {own.argmin()}: {size} must be at least 1")
    return {size: own for size, (_, own) in found.items() if (own != (manifest.sizes[size] or own[0])).any()}


def _lists(manifest: Manifest, data: Mapping[str, Any]) -> dict[str, list[Array]]:
    found = {}
    for key in manifest.having(Role.GIVEN, Role.RANDOM):
        name, value = manifest.names[key], data[key] if key in data else None  # noqa: SIM401
        listed = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object)
        if listed and value is not None and name.examples == 1 and name.axes and len(value):
            parts = [as_numbers(f"row {row} of {key}", part) for row, part in enumerate(value)]
            found.update({key: parts} if all(part.ndim == len(name.axes) for part in parts) else {})
    return found


def padded(manifest: Manifest, data: Mapping[str, Any], own: Mapping[str, Array]) -> dict[str, Any]:
    """The last element is repeated, which keeps the padding inside the declared set."""
    found = {key: data[key] for key in data} | {size + SUFFIX: values for size, values in own.items()}
    for key, parts in _lists(manifest, data).items():
        room = [manifest.sizes[x[0]] + x[2] if x and x[0] in own else None for x in manifest.names[key].axes]
        for row, part in enumerate(parts):
            gaps = [(0, 0 if most is None else most - length) for most, length in zip(room, part.shape, strict=True)]
            if any(gap < 0 for _, gap in gaps):
                raise DataError(f"{key} has the shape {part.shape} in row {row}, which is longer than its declaration")
            parts[row] = np.pad(part, gaps, "edge")
            if parts[row].shape != parts[0].shape:
                raise DataError(f"{key} has the shape {part.shape} in row {row}, which does not fit that of row 0")
        found[key] = np.stack(parts)
    return found


def trimmed(name: Name, array: Array, data: Mapping[str, Any]) -> Any:
    """A list with an array for each example, if the name has an axis whose length differs between them."""
    ends = [x[1] * data[x[0] + SUFFIX] + x[2] if x and x[0] + SUFFIX in data else None for x in name.axes]
    if array.ndim != len(name.axes) + 1 or all(end is None for end in ends):
        return array
    return [part[tuple(slice(None if end is None else end[row]) for end in ends)] for row, part in enumerate(array)]
