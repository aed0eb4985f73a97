"""`eqc check`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def check(spec: str, settings: Sequence[str], explain: bool) -> None:
    from ..runtime import cache, checkpoint, specs
    from .options import parse_settings

    saved = checkpoint.read(spec) if checkpoint.is_checkpoint(spec) else None
    overrides = {**(saved.settings if saved else {}), **parse_settings(settings)}
    read, sizes = (saved.spec, saved.found) if saved else (specs.find(spec), {})

    def elaborated() -> dict[str, Any]:
        from ..runtime.build import Build
        from ..runtime.outline import outline

        return outline(Build(read, overrides, sizes), explain)

    found = cache.remembered(("outline", asdict(read), overrides, sizes, explain), elaborated)
    for warning in found["warnings"]:
        print(warning, file=sys.stderr)
    for statement, lines in found["readings"]:
        print(statement, *(f"    {line}" for line in lines), sep="\n")
    print(end="\n" * explain)
    print_table([("name", "written", "kind", "shape"), *found["rows"]])
    count, waiting = found["count"], ", ".join(found["waiting"])
    print(
        f"\n{count:,} parameter{'s' * (count != 1)}"
        + f", and those of {waiting}, which the data's shapes will fix" * bool(waiting)
    )
