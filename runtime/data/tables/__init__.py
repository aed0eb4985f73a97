"""Reads a CSV, TSV, Parquet or Excel file into columns. Arrow and calamine do the parsing."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa

from eqc.runtime.errors import DataError

from .columns import Table


def read(path: Path, wanted: Collection[str] = (), encoding: str | None = None, sheet: str = "") -> Table:
    """`wanted` has names, in lower case, by which the header can be told from a title above it."""
    if path.suffix.lower() in (".csv", ".tsv"):
        from . import delimited

        return delimited.read(path, wanted, encoding)
    if path.suffix.lower() == ".parquet":
        return _parquet(path)
    from . import workbooks

    return workbooks.read(path, wanted, sheet)


def _parquet(path: Path) -> Table:
    from pyarrow import parquet

    try:
        found = parquet.ParquetFile(path).read()
    except pa.ArrowException as error:
        raise DataError(f"{path} cannot be read as Parquet: {error}") from None
    return Table(str(path), found.column_names, found.columns, lambda row: f"row {row + 1}")
