"""Numbers as spreadsheets write them, with a decimal point or a decimal comma, and perhaps in groups of digits."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

_FLAGS = re.ASCII | re.IGNORECASE
_SPECIAL = re.compile(r"[+-]?(nan|inf|infinity)", _FLAGS)
_PLAIN = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "’": " ", "'": " "})
_BARE = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|[1-9]\d{{0,2}}(?: \d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?", _FLAGS)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def readings(cell: str) -> dict[str, float]:
    """Its value under each decimal mark that can read it. 1,234 has two."""
    cell = cell.translate(_PLAIN)
    if (cell.isascii() and cell.isdigit()) or _SPECIAL.fullmatch(cell):
        return dict.fromkeys(_PATTERNS, float(cell))
    marks = (mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell))
    return {mark: float(re.sub(f"[^{mark}\\deE+-]", "", cell).replace(",", ".")) for mark in marks}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Those that some cell can only be read with."""
    return {next(iter(found)) for cell in cells if len(found := readings(cell)) == 1}


def plainly(cells: Sequence[str]) -> Any:
    """The numbers of a column as programs write it, where they have one reading; otherwise None."""
    if not all(map(_BARE.fullmatch, cells)):
        return None
    is_clear = any(len(readings(cell)) == 1 for cell in cells if "." in cell) or not any("." in cell for cell in cells)
    return np.array(list(map(float, cells))) if is_clear else None
