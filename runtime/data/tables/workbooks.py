"""A sheet of an Excel or OpenDocument workbook as a Table."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from eqc.runtime.errors import DataError

from . import headers
from .columns import Table


def read(path: Path, wanted: Collection[str], sheet: str) -> Table:
    """Without a `sheet`, it is the one whose header has most of the `wanted` names."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            present = book.sheet_names
            chosen = [name for name in present if not sheet or name.casefold() == sheet.casefold()]
            opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen)
            sheets = {own.name: own.to_python(skip_empty_area=False) for own in opened}
    except CalamineError as error:
        raise DataError(f"{path} cannot be read as a workbook: {error}") from None
    found = {
        name: headers.find(((line, list(map(_written, row))) for line, row in enumerate(rows, 1)), wanted)
        for name, rows in sheets.items()
    }
    most = max((header.known for header in found.values()), default=0)
    best = [name for name, header in found.items() if header.names and header.known == most]
    if len(best) != 1:
        problem = "several sheets that may be meant" if best else f"no table in a sheet {sheet}".strip()
        hints = f"its sheets are {', '.join(present)}", f"name one, as in {path}:{(best or present or ['SHEET'])[0]}"
        raise DataError(f"{path} has {problem}", *hints)
    header = found[best[0]]
    columns = zip(*sheets[best[0]][header.line :], strict=True)
    cells = [pa.chunked_array([list(map(_written, column))], pa.string()) for column in columns]
    return Table(str(path), header.names, cells, lambda row: f"row {header.line + row + 1}").without_empty_end()


def _written(cell: object) -> str:
    """A column may mix numbers and text. With an exponent, no point can be taken for a thousands separator."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell) + ("" if "e" in repr(cell) else "e0")
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
