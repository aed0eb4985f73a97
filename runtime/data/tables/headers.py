"""Tells a table's header from the titles above it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from .numerals import is_number

_MOST_TITLES = 20


class Header(NamedTuple):
    known: int = 0
    """How many of the wanted names it has."""
    width: int = 0
    line: int = 0
    names: Sequence[str] = ()

    @property
    def merit(self) -> tuple[int, int]:
        return self.known, self.width


def find(rows: Iterable[tuple[int, Sequence[str]]], wanted: Collection[str]) -> Header:
    """Each row comes with its last line's number. No row of numbers stands above the header."""
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    options: list[Header] = []
    for line, cells in islice((row for row in stripped if any(row[1])), _MOST_TITLES):
        filled = list(filter(None, cells))
        if options and len(filled) > 1 and all(map(is_number, filled)):
            break
        options.append(Header(len({cell.casefold() for cell in filled}.intersection(wanted)), len(filled), line, cells))
    best = max(options, key=lambda option: option.merit, default=Header())
    if best.known or not options:
        return best
    # Without a name to go by, a title is a row with one cell. A header may lack the name of its first column.
    return next((option for option in options if option.width > 1), options[0])
