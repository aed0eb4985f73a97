"""Numbers as spreadsheets write them, with a decimal point or a decimal comma, and perhaps in groups of digits."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

Cells = Any
"""An Arrow array of text."""
_SPACES = " \u00a0\u202f’'"
_SAMPLE = 100


def _pattern(decimal: str, group: str) -> str:
    """Python and Arrow read it alike."""
    integer = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{3}})+|(?:[{_SPACES}][0-9]{{3}})+)"
    digits = rf"(?:{integer})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"(?i)^[-+−]?(?:(?:{digits})(?:e[-+−]?[0-9]+)?|inf|infinity)$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_number(cell: str) -> bool:
    return any(re.match(pattern, cell) for pattern in _PATTERNS.values())


def fitting(cells: Cells) -> dict[str, Any]:
    """For each decimal mark, which cells it can read. Both can read 1,234."""
    return {mark: pc.match_substring_regex(cells, pattern) for mark, pattern in _PATTERNS.items()}


def marks_needed(fits: dict[str, Any]) -> set[str]:
    """Those that some cell can only be read with."""
    return {mark for mark, other in (".,", ",.") if pc.any(pc.and_not(fits[mark], fits[other])).as_py()}


def marks_in(columns: Iterable[Cells]) -> set[str]:
    return {mark for cells in columns for mark in marks_needed(fitting(pc.utf8_trim_whitespace(cells)))}


def plain(cells: Cells, mark: str) -> Cells:
    """As programs write them."""
    ungrouped = pc.replace_substring_regex(cells, f"[+{_SPACES}{',' if mark == '.' else '.'}]", "")
    return pc.replace_substring(pc.replace_substring(ungrouped, "−", "-"), ",", ".")


def values(cells: Cells) -> Any:
    """Of plain cells. Integers stay integers where a float might round them."""
    found = pc.cast(cells, pa.float64())
    if (pc.max(pc.abs(found)).as_py() or 0) >= 2**53:
        try:
            return pc.cast(cells, pa.int64())
        except pa.ArrowInvalid:
            return found
    return found


def if_plain(cells: Cells) -> Any:
    """The quick way: the values if all are plain and no point can be a thousands separator, and otherwise None."""
    try:
        found = values(cells)
    except pa.ArrowInvalid:
        return None
    is_clear = marks_needed(fitting(cells[:_SAMPLE])) or not pc.any(pc.match_substring(cells, ".")).as_py()
    return found if is_clear and not found.null_count and not pc.any(pc.is_nan(found)).as_py() else None
