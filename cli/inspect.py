"""`eqc check`, which is run after each edit, and so loads as little as it can."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def check(spec: str, settings: Sequence[str], explain: bool) -> None:
    from eqc.runtime.compilation import cache, loader
    from eqc.runtime.compilation.extraction import model_of, taken_from

    from .options import parse_settings

    if loader.is_checkpoint(spec):
        from eqc.runtime import checkpoint

        saved = checkpoint.read(spec)
        read, overrides, sizes = saved.spec, {**saved.settings, **parse_settings(settings)}, saved.found
    else:
        read, overrides, sizes = loader.find(spec), parse_settings(settings), {}
    taken, read = taken_from(read), model_of(read)

    def elaborated() -> dict[str, Any]:
        if "sympy" not in sys.modules:
            os.environ.setdefault("SYMPY_GROUND_TYPES", "python")  # or it loads FLINT, which only proofs gain from
            gc.set_threshold(1_000_000)  # nearly all that its modules make lasts
        from eqc.runtime.compilation.build import Build
        from eqc.runtime.compilation.outline import outline

        return outline(Build(read, overrides, sizes), explain)

    found = cache.disk_cached(("outline", asdict(read), overrides, sizes, explain), elaborated)
    for warning in found["warnings"]:
        print(warning, file=sys.stderr)
    for statement, lines in found["readings"]:
        print(statement, *(f"    {line}" for line in lines), sep="\n")
    if explain:
        print()
    if taken:
        print("Taken from the page:")
        for place, statement, notes in taken:
            print(f"  {place}: {statement}" + (f"\n      {notes}" if notes else ""))
        print("A parameter with no first value there starts as it would in a spec.\n")
    print_table([("name", "written", "kind", "shape"), *found["rows"]])
    count, waiting = found["count"], ", ".join(found["waiting"])
    more = f", and those of {waiting}, which the data's shapes will fix" if waiting else ""
    print(f"\n{count:,} parameter{'' if count == 1 else 's'}{more}")
