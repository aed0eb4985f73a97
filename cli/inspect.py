"""`eqc check`, which is run after each edit, and so loads as little as it can."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from eqc.grammar.diagnostics import Error
from eqc.runtime.compilation import cache, loader
from eqc.runtime.compilation.extraction import model_of, taken_from

from .options import parse_settings


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _read(spec: str, settings: Sequence[str]) -> tuple[loader.Spec, dict[str, Any], Mapping[str, int]]:
    """The spec or the document, its settings, and the sizes that its data has shown."""
    if not loader.is_checkpoint(spec):
        return loader.find(spec), parse_settings(settings), {}
    from eqc.runtime import checkpoint

    saved = checkpoint.read(spec)
    return saved.spec, {**saved.settings, **parse_settings(settings)}, saved.found


def _outline(spec: loader.Spec, overrides: dict[str, Any], sizes: Mapping[str, int], explain: bool) -> Any:
    def elaborated() -> dict[str, Any]:
        if "sympy" not in sys.modules:
            os.environ.setdefault("SYMPY_GROUND_TYPES", "python")  # or it loads FLINT, which only proofs gain from
            gc.set_threshold(1_000_000)  # nearly all that its modules make lasts
        from eqc.runtime.compilation.build import Build
        from eqc.runtime.compilation.outline import outline

        return outline(Build(spec, overrides, sizes), explain)

    return cache.disk_cached(("outline", asdict(spec), overrides, sizes, explain), elaborated)


def check(spec: str, settings: Sequence[str], explain: bool) -> int:
    """Returns the exit status."""
    read, overrides, sizes = _read(spec, settings)
    taken, found = taken_from(read), _outline(model_of(read), overrides, sizes, explain)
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
    print_table(
        [
            ("name", "written", "kind", "shape"),
            *((x["name"], x["written"], x["kind"], x["description"]) for x in found["names"]),
        ]
    )
    count, waiting = found["count"], ", ".join(found["waiting"])
    more = f", and those of {waiting}, which the data's shapes will fix" if waiting else ""
    print(f"\n{count:,} parameter{'' if count == 1 else 's'}{more}")
    return 0


def check_as_json(spec: str, settings: Sequence[str], explain: bool) -> int:
    """Returns the exit status. An error is one more diagnostic, beside the names that could be read."""
    result: dict[str, Any] = {"names": [], "parameters": None, "diagnostics": []}
    model, status = None, 0
    try:
        read, overrides, sizes = _read(spec, settings)
        found = _outline(model := model_of(read), overrides, sizes, explain)
        result = {"names": found["names"], "parameters": None if found["waiting"] else found["count"]}
        result["diagnostics"] = found["diagnostics"]
        if explain:
            result["readings"] = [{"statement": text, "read_as": lines} for text, lines in found["readings"]]
    except Error as error:
        result["diagnostics"], status = [diagnostic.record() for diagnostic in error.diagnostics], error.exit_status
        if model:
            from eqc.runtime.compilation.outline import names_despite_errors

            result["names"] = names_despite_errors(model, overrides)
    print(json.dumps(result, indent=2))
    return status


def watch_spec(run: Callable[[], int], spec: str, clears: bool) -> None:
    from .watch import watch

    watch(run, lambda: [_read(spec, ())[0]], clears)
