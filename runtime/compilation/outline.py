"""What `eqc check` says about a spec, as plain data that is cached."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.spec import Elaborated, elaborate
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Program, Tensor
from eqc.compiler.ir.sizes import Sizes, spell
from eqc.compiler.render.explain import describe, explain
from eqc.grammar.diagnostics import Source

from .build import Build, overrides_of
from .loader import Spec


def outline(build: Build, with_readings: bool) -> dict[str, Any]:
    readings = explain(build.elaborated) if with_readings else ()
    return {
        "warnings": list(map(str, build.elaborated.program.warnings)),
        "diagnostics": [warning.record() for warning in build.elaborated.program.warnings],
        "readings": [(f"{span.source.name}:{span.line}: {span.text}", list(lines)) for span, lines in readings],
        "names": list(_names(build.elaborated, build.fixed, build.source)),
        "count": sum(volume(tensor.axes) for tensor in build.fixed.tensors.values() if tensor.role == Role.PARAM),
        "waiting": [
            key for key, name in build.manifest().names.items() if name.role == Role.PARAM and name.shape is None
        ],
    }


def names_despite_errors(spec: Spec, settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One whose own statement has an error has no shape."""
    source, importer = spec.sources()
    found = elaborate(source, spec.section, overrides_of(settings), importer)
    return list(_names(found, found.program, source))


def _names(elaborated: Elaborated, fixed: Program, source: Source) -> Iterator[dict[str, Any]]:
    index, program = elaborated.index, elaborated.program
    sizes = Sizes(
        {key: replace(size, value=None) if size.value == size.symbol else size for key, size in fixed.sizes.items()}
    )
    for entity, statements in index.declarations.items():
        kind = "report" if entity.key in program.reports else entity.kind.value
        name: dict[str, Any] = {
            "name": entity.key,
            "written": entity.span.text if entity.span else "",
            "kind": kind,
            "shape": None,
        }
        name |= {"file": statements[0].source.name, "line": statements[0].line, "description": ""}
        if entity.kind == EntityKind.SIZE and (size := fixed.sizes.get(entity.key)):
            value = None if size.value in (None, size.symbol) else spell(size.value)
            yield name | {"description": f"= {value}" if value else "from the data"}
        elif entity.key in program.tensors:
            members = [tensor for tensor in fixed.tensors.values() if tensor.member_of == entity.key]
            for tensor in members or [program.tensors[entity.key]]:
                facts = {"name": tensor.name, "shape": _shape(tensor, sizes), "examples": tensor.examples}
                yield name | facts | {"description": describe(tensor, index.sizes)}
        elif statements[0].source is source:
            yield name


def _shape(tensor: Tensor, sizes: Sizes) -> list[int | str]:
    """For one example. A length that has no value yet is its formula."""
    lengths = (sizes.value(axis.size) for axis in tensor.axes[tensor.examples :])
    return [int(length) if length.is_Integer else spell(length) for length in lengths]
