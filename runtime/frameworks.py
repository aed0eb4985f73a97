"""The source that `eqc compile --to` writes for PyTorch or JAX: which results it gives, and with which constants."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from eqc.compiler.export.driver import Export, export
from eqc.compiler.ir.kinds import Role
from eqc.runtime.compilation.build import within_limits

from . import feeding
from .errors import UsageError
from .session import Session


def framework_source(
    session: Session, framework: str, outputs: Sequence[str] = (), has_optimiser: bool = False, has_edges: bool = False
) -> str:
    manifest, build = session.manifest, session.build
    chosen = {key: key for name in outputs for key in session.members(name)} or _usual_outputs(session)
    if has_optimiser and not manifest.objectives:
        raise UsageError("this spec has no `minimize`, and so no optimiser")
    graphs = [key for key, name in manifest.names.items() if has_edges and name.is_sparse]
    if has_edges and not graphs:
        raise UsageError("this spec has no graph to take by its edges")
    session.require_sizes([*chosen.values(), *manifest.having(Role.PARAM, Role.STATE), *manifest.stepped])
    values = feeding.stored(session, manifest.having(Role.CONST), {})
    constants = {key: float(str(value)) for key, value in values.items()}
    title, is_double = Path(session.spec.name).name, session.dtype == "float64"
    request = Export(
        title, build.elaborated.program, session.found, build.fixed, constants, is_double, chosen, has_optimiser, graphs
    )
    with within_limits():
        return export(request, framework)


def _usual_outputs(session: Session) -> dict[str, str]:
    """The objectives and the reports; or if there are none, whatever nothing else is defined from."""
    manifest, program = session.manifest, session.build.fixed
    outputs: dict[str, str] = {}
    for name in manifest.losses:
        spare = (f"loss_{k}" if k > 1 else "loss" for k in range(1, len(manifest.names) + 2))
        outputs[name if "." not in name else next(x for x in spare if x not in manifest.names and x not in outputs)] = (
            name
        )
    outputs |= {key: key for name in manifest.reports for key in session.members(name)}
    defined = [name for name in manifest.having(Role.DEFINED) if "." not in name]
    session.require_sizes([] if outputs else defined)
    used = set() if outputs else {n for name in defined for n in program.ancestors(program.sources(name)) if n != name}
    return outputs or {name: name for name in defined if name not in used} or {name: name for name in defined}
