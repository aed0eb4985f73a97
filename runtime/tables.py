"""Reads a CSV or TSV file into columns. A cell becomes a number only when a name needs its column."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from .arrays import Array
from .decoding import unicode_text
from .errors import DataError, hinted

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?(nan|inf|infinity)", re.ASCII | re.IGNORECASE)


def decoded(path: Path) -> str:
    raw = path.read_bytes()
    try:
        return unicode_text(raw)
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


class Table(Mapping[str, Array]):
    def __init__(self, path: Path) -> None:
        self.path, text = path, decoded(path)
        try:
            readings = {mark: self._rows(text, mark) for mark in ("\t" if path.suffix.lower() == ".tsv" else ",;\t")}
        except csv.Error as error:
            raise DataError(f"{path} cannot be read as a table: {error}") from None
        self.mark = max(readings, key=lambda mark: len(readings[mark][0][1]) if readings[mark] else 0)
        if len(rows := readings[self.mark]) < 2:
            raise DataError(f"{path} needs a header and at least one row")
        self.header, self.rows = rows[0][1], rows[1:]
        for line, cells in self.rows:
            if len(cells) != len(self.header):
                message = f"{path}, line {line}: {len(cells)} cells, but {len(self.header)} on line {rows[0][0]}"
                raise DataError(hinted(message, "the first line must name the columns"))

    @staticmethod
    def _rows(text: str, mark: str) -> list[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=mark != "\t")
        return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader if any(map(str.strip, cells))]

    def __getitem__(self, column: str) -> Array:
        if self.header.count(column) > 1:
            raise DataError(f"{self.path} has two columns named {column}")
        if column not in self.header:
            raise KeyError(column)
        position = self.header.index(column)
        for line, cells in self.rows:
            if not _NUMBER.fullmatch(cell := cells[position].replace("−", "-")):
                problem = f"{cell!r} is not a number" if cell else "the cell is empty"
                hint = "write decimals with a point, and no thousands separator" * bool(re.search(r"\d,\d", cell))
                raise DataError(hinted(f"{self.path}, line {line}, column {column}: {problem}", hint))
        return np.array([float(cells[position].replace("−", "-")) for _, cells in self.rows])

    def __contains__(self, column: object) -> bool:
        return column in self.header

    def __iter__(self) -> Iterator[str]:
        return iter(self.header)

    def __len__(self) -> int:
        return len(self.header)
