"""`eqc check`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..runtime.build import Build


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def check(spec: str, settings: Sequence[str], explain: bool) -> None:
    from ..compiler.program import volume
    from ..compiler.render.explain import explain as readings
    from ..runtime import checkpoint, specs
    from ..runtime.build import Build
    from .options import parse_settings

    saved = checkpoint.read(spec) if checkpoint.is_checkpoint(spec) else None
    overrides = {**(saved.settings if saved else {}), **parse_settings(settings)}
    build = Build(saved.spec if saved else specs.find(spec), overrides, saved.found if saved else {})
    for warning in build.elaborated.program.warnings:
        print(warning, file=sys.stderr)
    for span, lines in readings(build.elaborated) if explain else ():
        print(f"{span.source.name}:{span.line}: {span.text}", *(f"    {line}" for line in lines), sep="\n")
    print(end="\n" * explain)
    print_table([("name", "written", "kind", "shape"), *_rows(build)])
    params = [tensor for tensor in build.fixed.tensors.values() if tensor.role == "param"]
    waiting = [key for key, name in build.manifest().names.items() if name.role == "param" and name.shape is None]
    count = sum(volume(tensor.axes) for tensor in params)
    print(
        f"\n{count:,} parameter{'s' * (count != 1)}"
        + f", and those of {', '.join(waiting)}, which the data's shapes will fix" * bool(waiting)
    )


def _rows(build: Build) -> Iterator[tuple[str, str, str, str]]:
    from ..compiler.render.explain import describe
    from ..compiler.sizes import spell

    work, program = build.elaborated.work, build.elaborated.program
    for entity, clauses in build.elaborated.names.clauses.items():
        written = entity.span.text if entity.span else ""
        kind = "report" if entity.key in program.reports else entity.kind
        if kind == "size":
            size = build.fixed.sizes[entity.key]
            yield entity.key, written, kind, "from the data" if size.value == size.symbol else f"= {spell(size.value)}"
        elif entity.key in program.tensors:
            members = [tensor for tensor in build.fixed.tensors.values() if tensor.member_of == entity.key]
            for tensor in members or [program.tensors[entity.key]]:
                yield tensor.name, written, kind, describe(tensor, work.sizes)
        elif clauses[0].statement.span.source is build.source:
            yield entity.key, written, kind, ""
