"""What `eqc check` says about a spec, as plain data that is cached."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.sizes import spell
from eqc.compiler.render.explain import describe, explain

from .build import Build


def outline(build: Build, with_readings: bool) -> dict[str, Any]:
    readings = explain(build.elaborated) if with_readings else ()
    return {
        "warnings": list(map(str, build.elaborated.program.warnings)),
        "readings": [(f"{span.source.name}:{span.line}: {span.text}", list(lines)) for span, lines in readings],
        "rows": list(_rows(build)),
        "count": sum(volume(tensor.axes) for tensor in build.fixed.tensors.values() if tensor.role == Role.PARAM),
        "waiting": [
            key for key, name in build.manifest().names.items() if name.role == Role.PARAM and name.shape is None
        ],
    }


def _rows(build: Build) -> Iterator[tuple[str, str, str, str]]:
    index, program = build.elaborated.index, build.elaborated.program
    for entity, statements in index.declarations.items():
        written = entity.span.text if entity.span else ""
        kind = "report" if entity.key in program.reports else entity.kind.value
        if entity.kind == EntityKind.SIZE:
            size = build.fixed.sizes[entity.key]
            yield entity.key, written, kind, "from the data" if size.value == size.symbol else f"= {spell(size.value)}"
        elif entity.key in program.tensors:
            members = [tensor for tensor in build.fixed.tensors.values() if tensor.member_of == entity.key]
            for tensor in members or [program.tensors[entity.key]]:
                yield tensor.name, written, kind, describe(tensor, index.sizes)
        elif statements[0].source is build.source:
            yield entity.key, written, kind, ""
