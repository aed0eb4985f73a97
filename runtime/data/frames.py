"""From what a Python caller gives as data to arrays by name. A data frame's columns go by name, never by position."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.runtime.errors import DataError
from eqc.runtime.session import Session


def mapping(session: Session, data: Any) -> Mapping[str, Any]:
    inputs = session.manifest.having(Role.GIVEN, Role.RANDOM)
    if _is_frame(data):
        found = {name: _cells(data[name]) for name in _columns(data)}
        bound = session.progress.notes.get("columns", {})
        for key in (key for key in inputs if key not in found and key in bound and set(bound[key]) <= set(found)):
            found[key] = _joined(session, key, data, bound[key])
        return found
    if data is not None and not hasattr(data, "keys"):
        raise DataError("the data must map names to arrays", 'for example: {"x": x, "y": y}')
    if not isinstance(data, dict):
        return {} if data is None else data
    return data | {key: _in_order(session, key, data[key]) for key in inputs if _is_frame(data.get(key))}


def _is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_numpy")


def _columns(frame: Any) -> list[Any]:
    columns = list(frame.columns)
    if len(set(columns)) < len(columns):
        raise DataError(f"the data frame has two columns named {max(columns, key=columns.count)}")
    return columns


def _cells(column: Any) -> Any:
    """They may be arrays."""
    array = column.to_numpy()
    return array.tolist() if array.dtype == object else array


def _joined(session: Session, key: str, frame: Any, columns: list[str]) -> Any:
    name, array = session.manifest.names[key], np.column_stack([frame[column].to_numpy() for column in columns])
    fits = name.examples and name.shape is not None and np.prod(name.shape) == len(columns)
    return array.reshape(-1, *name.shape or ()) if fits else array


def _in_order(session: Session, key: str, frame: Any) -> Any:
    """A frame that is one input. The first one fixes the order of the columns."""
    columns = _columns(frame)
    if len(columns) < 2 or not all(isinstance(column, str) for column in columns):
        return frame
    known = session.progress.notes.setdefault("columns", {}).setdefault(key, columns)
    if set(known) != set(columns):
        odd = next(column for column in [*known, *columns] if (column in known) != (column in columns))
        message = f"the data frame for {key} {'lacks the' if odd in known else 'has the new'} column {odd}"
        raise DataError(message, f"the model knows {', '.join(known[:20])}", "an array goes by position")
    return frame[known]
