"""Reads a CSV or TSV file into columns. A cell becomes a number only when a name needs its column."""

from __future__ import annotations

import csv
import io
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from .arrays import Array
from .decoding import unicode_text
from .errors import DataError, hinted
from .numerals import decimal_marks, plainly, readings

Row = tuple[int, list[str]]
"""A line's number, and its cells."""
_MOST_TITLES = 20


def decoded(path: Path) -> str:
    raw = path.read_bytes()
    try:
        return unicode_text(raw)
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def _rows(text: str, mark: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=mark != "\t")
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader if any(map(str.strip, cells)))


def _header(text: str, mark: str, wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well a row serves as the header, and which does best. Only rows without a number may stand above it."""
    merits = []
    for number, (_, cells) in zip(range(_MOST_TITLES), _rows(text, mark), strict=False):
        if number and sum(map(bool, cells)) > 1 and all(readings(cell) for cell in cells if cell):
            break
        merits.append((len({cell.lower() for cell in cells}.intersection(wanted)), sum(map(bool, cells))))
    if not merits:
        return (0, 0), 0
    named = max(count for count, _ in merits)
    # Without a name to go by, a title is a row with one cell. A header may lack the name of its first column.
    best = merits.index(max(merits)) if named else next((k for k, (_, width) in enumerate(merits) if width > 1), 0)
    return merits[best], best


class Table(Mapping[str, Array]):
    def __init__(self, path: Path, wanted: Collection[str] = ()) -> None:
        """`wanted` has names, in lower case, by which the header can be told from a title above it."""
        self.path, text = path, decoded(path)
        marks = "\t" if path.suffix.lower() == ".tsv" else ",;\t"
        try:
            headers = {mark: _header(text, mark, wanted) for mark in marks}
            self.mark = max(marks, key=lambda mark: headers[mark][0])
            rows = list(_rows(text, self.mark))[headers[self.mark][1] :]
        except csv.Error as error:
            raise DataError(f"{path} cannot be read as a table: {error}") from None
        if len(rows) < 2:
            raise DataError(f"{path} needs a header and at least one row")
        self.header, self.rows = rows[0][1], rows[1:]
        for line, cells in self.rows:
            if len(cells) != len(self.header):
                message = f"{path}, line {line}: {len(cells)} cells, but {len(self.header)} on line {rows[0][0]}"
                hint = "with commas between cells, a decimal comma needs quotes" * (self.mark == ",")
                raise DataError(hinted(message, f"line {rows[0][0]} is taken to name the columns", hint))

    def _fault(self, line: int, column: str, problem: str, *hints: str) -> DataError:
        return DataError(hinted(f"{self.path}, line {line}, column {column}: {problem}", *hints))

    def _cells(self, column: str) -> list[tuple[int, str]]:
        if self.header.count(column) > 1:
            raise DataError(f"{self.path} has two columns named {column}")
        if column not in self.header:
            raise KeyError(column)
        position = self.header.index(column)
        for line in (line for line, cells in self.rows if not cells[position]):
            raise self._fault(line, column, "the cell is empty")
        return [(line, cells[position]) for line, cells in self.rows]

    def classes(self, column: str) -> Array:
        """Text, if no cell of the column is a number."""
        cells = [cell for _, cell in self._cells(column)]
        return self[column] if any(map(readings, set(cells))) else np.array(cells, object)

    @cached_property
    def _marks(self) -> set[str]:
        return decimal_marks({cell for _, cells in self.rows for cell in cells})

    def __getitem__(self, column: str) -> Array:
        written = self._cells(column)
        if (numbers := plainly([cell for _, cell in written])) is not None:
            return numbers
        cells = [(line, cell, readings(cell)) for line, cell in written]
        for line, cell, _ in (entry for entry in cells if not entry[2]):
            raise self._fault(line, column, f"{cell!r} is not a number")
        marks = {next(iter(found)) for _, _, found in cells if len(found) == 1}
        undecided = [(line, cell, found) for line, cell, found in cells if len(set(map(repr, found.values()))) > 1]
        if undecided and not marks:
            marks = self._marks or ({"."} if not any("," in cell for _, cell, _ in undecided) else set())
        for line, cell, found in undecided if len(marks) != 1 else ():
            options = " or ".join(f"{value:g}" for value in found.values())
            raise self._fault(line, column, f"{cell} could be {options}", "write it without a thousands separator")
        for line, cell, _ in (entry for entry in cells if len(marks) > 1 and "." not in entry[2]):
            raise self._fault(line, column, f"{cell} has a decimal comma, and other cells have a decimal point")
        mark = next(iter(marks), ".")
        return np.array([found[mark] for _, _, found in cells])

    def __contains__(self, column: object) -> bool:
        return column in self.header

    def __iter__(self) -> Iterator[str]:
        return iter(self.header)

    def __len__(self) -> int:
        return len(self.header)
