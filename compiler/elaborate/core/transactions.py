"""How a part of the elaboration's state forgets what a failed or a trial lowering added to it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Rollback = Callable[[], None]


def checkpoint(*tables: list[Any] | dict[Any, Any]) -> Rollback:
    """What removes the entries that these gain from now on. An entry that is replaced meanwhile keeps its new value."""
    lengths = [len(table) for table in tables]

    def rollback() -> None:
        for table, length in zip(tables, lengths, strict=True):
            if isinstance(table, list):
                del table[length:]
            else:
                for _ in range(len(table) - length):
                    table.popitem()

    return rollback
