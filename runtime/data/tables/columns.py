"""From a table's cells to numbers and labels. A column is looked at only when a name needs it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eqc.runtime.data.labels import AMBIGUOUS, MISSING, RENAME
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Array

from . import numerals

_DROP = "--drop-missing leaves such rows out"


class Table(Mapping[str, Array]):
    def __init__(self, name: str, header: Sequence[str], cells: Sequence[Any], locate: Callable[[int], str]) -> None:
        """`cells` has an Arrow array for each column. `locate` tells where a row stands in the file."""
        if not cells or not len(cells[0]):
            raise DataError(f"{name} needs a header and at least one row")
        self.name, self.header, self._columns, self._locate = name, list(header), cells, locate
        self.remarks: list[str] = []

    def close(self) -> None:
        """Arrow would otherwise keep the memory for the rest of the run."""
        self._columns = ()
        pa.default_memory_pool().release_unused()

    def without_empty_end(self) -> Table:
        """A spreadsheet saves rows that were once formatted. In a single column, only blank lines count as such."""

        def empty(rows: slice) -> Array:
            if len(self) == 1:
                return _array(pc.is_null(self._columns[0][rows]))
            return _array(reduce(pc.and_, (_is_among(_text(cells[rows]), [""]) for cells in self._columns)))

        if not empty(slice(-1, None))[0]:
            return self
        is_empty = empty(slice(None))
        count = np.flatnonzero(~is_empty).max(initial=-1) + 1
        shorter = Table(self.name, self.header, [cells[:count] for cells in self._columns], self._locate)
        if len(self) > 1:
            shorter.remarks.append(f"{self.name}: passed over {_rows(len(is_empty) - count)} with no value, at the end")
        return shorter

    def without_missing(self, columns: Collection[str]) -> Table:
        """Only these columns count."""
        is_missing = _array(reduce(pc.or_, (_missing(self._cells(column)) for column in columns)))
        kept = np.flatnonzero(~is_missing)
        if not kept.size:
            raise DataError(f"every row of {self.name} lacks a value in one of {', '.join(columns)}")
        told = f"{self.name}: left out {_rows(len(is_missing) - len(kept))} of {len(is_missing)} for a missing value"
        if not is_missing.any():
            self.remarks.append(told)
            return self
        self.remarks.append(f"{told}, the first at {self._locate(int(is_missing.argmax()))}")
        cells = [cells.take(kept) for cells in self._columns]
        return Table(self.name, self.header, cells, lambda row: self._locate(int(kept[row])))

    def _refuse(self, column: str, cells: Any, wrong: Any, problem: str, *hints: str) -> None:
        """In `problem`, {} stands for the first wrong cell."""
        if pc.any(wrong).as_py():
            row = int(_array(wrong).argmax())
            told = problem.format(cells[row].as_py())
            raise DataError(f"{self.name}, {self._locate(row)}, column {column}: {told}", *hints)

    def _cells(self, column: str) -> Any:
        if self.header.count(column) > 1:
            raise DataError(f"{self.name} has two columns named {column}")
        if column not in self.header:
            raise KeyError(column)
        cells = self._columns[self.header.index(column)]
        return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells

    def classes(self, column: str, known: Collection[str] = ()) -> Array:
        """Text, if no cell of the column is a number. A label that is `known` is no missing value."""
        if not _is_text(cells := self._cells(column)):
            return self[column]
        distinct = pc.unique(cells)
        labels = _text(distinct).to_pylist()
        if any(map(numerals.is_number, labels)):
            return self[column]
        if doubtful := set(labels).intersection(["", *MISSING]).difference(known):
            self._refuse(column, cells, _is_among(_text(cells), [""]), "the cell is empty", _DROP)
            self._refuse(column, cells, _is_among(_text(cells), doubtful), f"{{}}, {AMBIGUOUS}", _DROP, RENAME)
        return np.array(labels, object)[_array(pc.index_in(cells, distinct))]

    def __getitem__(self, column: str) -> Array:
        cells = self._cells(column)
        if not _is_text(cells):
            return self._typed(column, cells)
        plain = numerals.if_plain(cells)
        return _array(self._written(column, _text(cells)) if plain is None else plain)

    def _typed(self, column: str, cells: Any) -> Array:
        self._refuse(column, cells, _missing(cells), "the value is missing", _DROP)
        kind = cells.type
        if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
            return np.array(cells.to_pylist(), object)
        if pa.types.is_decimal(kind):
            return _array(cells.cast(pa.float64()))
        if not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)):
            raise DataError(f"{self.name}, column {column}: it holds {kind}, and not numbers")
        return _array(cells)

    def _written(self, column: str, cells: Any) -> Any:
        self._refuse(column, cells, _is_among(cells, [""]), "the cell is empty", _DROP)
        self._refuse(column, cells, _is_among(cells, MISSING), "{} is a missing value", _DROP)
        if pc.all(_is_among(lowered := pc.utf8_lower(cells), ["true", "false"])).as_py():
            return pc.cast(_is_among(lowered, ["true"]), pa.int8())
        fits = numerals.fitting(cells)
        self._refuse(column, cells, pc.invert(pc.or_(*fits.values())), "{!r} is not a number")
        marks = numerals.marks_needed(fits)
        if len(marks) > 1:
            self._refuse(
                column, cells, pc.invert(fits["."]), "{} has a decimal comma, and other cells have a decimal point"
            )
        if not marks and pc.any(has_mark := pc.match_substring_regex(cells, "[.,]")).as_py():
            marks = self._marks or (set() if pc.any(pc.match_substring(cells, ",")).as_py() else {"."})
            if len(marks) != 1:
                first = cells.filter(has_mark)[:1]
                options = " or ".join(f"{numerals.values(numerals.plain(first, m))[0].as_py():g}" for m in ".,")
                self._refuse(
                    column, cells, has_mark, f"{{}} could be {options}", "write it without a thousands separator"
                )
        return numerals.values(numerals.plain(cells, next(iter(marks), ".")))

    @cached_property
    def _marks(self) -> set[str]:
        return numerals.marks_in(filter(_is_text, self._columns))

    def __contains__(self, column: object) -> bool:
        return column in self.header

    def __iter__(self) -> Iterator[str]:
        return iter(self.header)

    def __len__(self) -> int:
        return len(self.header)


def _rows(count: Any) -> str:
    return "1 row" if count == 1 else f"{count} rows"


def _is_text(cells: Any) -> bool:
    return cells.type in (pa.string(), pa.large_string())


def _text(cells: Any) -> Any:
    """Without the spaces around each cell. After a space, the parser has left a cell's quotes on it."""
    trimmed = pc.utf8_trim_whitespace(pc.fill_null(cells, "") if cells.null_count else cells)
    if not pc.any(pc.starts_with(trimmed, '"')).as_py():
        return trimmed
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(cells.fill_null(""), r'^ +"([^"]*)" *$', r"\1"))


def _is_among(cells: Any, words: Collection[str]) -> Any:
    return pc.match_substring_regex(cells, f"^(?:{'|'.join(map(re.escape, words))})$")


def _missing(cells: Any) -> Any:
    plain = numerals.if_plain(cells) if _is_text(cells) else cells
    return _is_among(_text(cells), ["", *MISSING]) if plain is None else pc.is_null(plain, nan_is_null=True)


def _array(cells: Any) -> Array:
    """Arrow's own conversion imports pandas, which takes longer than a warm start."""
    if pa.types.is_boolean(cells.type):
        return _array(cells.cast(pa.int8())).view(bool)
    return np.concatenate([np.from_dlpack(chunk) for chunk in cells.chunks if len(chunk)])
