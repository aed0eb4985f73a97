"""A CSV or TSV file as a Table. Arrow parses it; the csv module finds its header, and the line of an error."""

from __future__ import annotations

import csv
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eqc.runtime.data.decoding import CURE, opened
from eqc.runtime.data.labels import MISSING
from eqc.runtime.errors import DataError

from . import headers
from .columns import Table
from .numerals import is_number

_BLOCK = 1 << 22
"""Bytes that are parsed at a time. A row must fit."""


def read(path: Path, wanted: Collection[str], encoding: str | None) -> Table:
    marks = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    options = [_File(path, encoding, mark).with_header(wanted) for mark in marks]
    file = max(options, key=lambda option: option.header.merit)
    if not (names := file.header.names):
        raise DataError(f"{path} needs a header and at least one row")
    if any("\0" in name for name in names):
        raise DataError(f"{path} is not text in {encoding or 'UTF-8'}: it has the byte 0x00", CURE)
    return Table(str(path), names, file.columns(), file.locate).without_empty_end()


@dataclass(frozen=True)
class _File:
    path: Path
    encoding: str | None
    mark: str
    header: headers.Header = field(default_factory=headers.Header)

    def with_header(self, wanted: Collection[str]) -> _File:
        with closing(self._records()) as records:
            return replace(self, header=headers.find(((last, cells) for _, last, cells in records), wanted))

    def _records(self, is_strict: bool = False) -> Any:
        """Each has its first line, its last, and its cells."""
        with opened(self.path, self.encoding) as file:
            reader, first = csv.reader(file, delimiter=self.mark, skipinitialspace=True, strict=is_strict), 1
            try:
                for cells in reader:
                    yield first, reader.line_num, cells
                    first = reader.line_num + 1
            except csv.Error as error:
                if is_strict:
                    raise self._open_quote(f"line {first}", str(error)) from None

    def _rows(self, is_strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Those that Arrow gives."""
        width = len(self.header.names)
        for first, _, cells in self._records(is_strict):
            if first > self.header.line and (width == 1 or len(cells) == width or "".join(cells).strip()):
                yield first, cells or [""]

    def locate(self, row: int) -> str:
        return next((f"line {line}" for line, _ in islice(self._rows(), row, None)), f"row {row + 1}")

    def columns(self) -> list[Any]:
        if self._hides_rows(self.header.names):
            raise self._open_quote("the header")
        try:
            table = self._parsed()
        except pa.ArrowException as error:
            self._raise_at_bad_line()
            raise DataError(f"{self.path} cannot be read as a table: {error}") from None
        pa.default_memory_pool().release_unused()
        self._require_every_row(table)
        return list(table.columns)

    def _parsed(self) -> Any:
        content, names = pa.BufferOutputStream(), list(map(str, range(len(self.header.names))))
        with opened(self.path, self.encoding) as file:
            for _ in range(self.header.line):
                file.readline()
            while part := file.read(_BLOCK):
                content.write(part.encode())
        if not content.tell():
            raise DataError(f"{self.path} needs a header and at least one row")
        text, is_single = content.getvalue(), len(names) == 1  # there a blank line is how a missing value is saved
        types = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            check_utf8=False,
            null_values=[""],
            strings_can_be_null=is_single,
            quoted_strings_can_be_null=False,
        )
        layout = pyarrow.csv.ParseOptions(
            delimiter=self.mark, newlines_in_values=True, ignore_empty_lines=not is_single
        )
        reading = pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK)
        with suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(text, reading, layout, types)
        reading.use_threads = False  # Arrow's threads must not call Python, which may be exiting
        layout.invalid_row_handler = lambda row: "error" if row.text.replace(self.mark, "").strip() else "skip"
        return pyarrow.csv.read_csv(text, reading, layout, types)

    def _require_every_row(self, table: Any) -> None:
        """A cell may have several lines, and so a stray quote would make one cell of many rows."""
        breaks = [pc.match_substring_regex(cells, "[\r\n]") for cells in table.columns if _has_breaks(cells)]
        if not breaks:
            return
        rows = pc.indices_nonzero(reduce(pc.or_, breaks))
        for row, *cells in zip(rows.to_pylist(), *table.take(rows).to_pydict().values(), strict=True):
            if self._hides_rows(cells):
                raise self._open_quote(self.locate(row))
        if breaks[-1][-1].as_py():  # Arrow takes the end of the file for a closing quote
            self._raise_at_bad_line()

    def _hides_rows(self, cells: Sequence[str]) -> bool:
        """Would two of its lines each be a row, with numbers where it has them?"""
        numeric = [k for k, cell in enumerate(cells) if is_number(cell.strip())]

        def is_row(line: str) -> bool:
            parts = [part.strip(' "') for part in line.split(self.mark)]
            if not line.strip() or len(parts) < len(cells):
                return False
            return not numeric or any(is_number(parts[k]) or parts[k] in ("", *MISSING) for k in numeric)

        return sum(map(is_row, self.mark.join(cells).splitlines())) > 1

    def _raise_at_bad_line(self) -> None:
        width, above = len(self.header.names), self.header.line
        for line, cells in self._rows(is_strict=True):
            if len(cells) != width:
                if any("\n" in cell or "\r" in cell for cell in cells):
                    raise self._open_quote(f"line {line}")
                message = f"{self.path}, line {line}: {len(cells)} cells, but {width} on line {above}"
                hint = "with commas between cells, a decimal comma needs quotes" if self.mark == "," else ""
                raise DataError(message, f"line {above} is taken to name the columns", hint)

    def _open_quote(self, where: str, detail: str = "") -> DataError:
        message = f"{self.path}, {where}: a quote is not closed at the end of its cell"
        if detail:
            message += f" ({detail})"
        cures = (
            'close it; inside quotes, a quote is written ""',
            "if a cell is meant to hold rows, save as Parquet or Excel",
        )
        return DataError(message, *cures)


def _has_breaks(cells: Any) -> bool:
    """A look at the bytes is many times as quick as a look at each cell."""
    texts = (chunk.buffers()[2].to_pybytes() for chunk in cells.chunks if chunk.buffers()[2])
    return any(b"\n" in text or b"\r" in text for text in texts)
