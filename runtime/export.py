"""The module that `eqc compile` writes: a model's kernels, with the sources of the kernel library."""

from __future__ import annotations

import inspect

from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.emit.driver import plan_source, template
from eqc.compiler.emit.scopes import Names
from eqc.compiler.guard.stored_values import BROKEN, OBJECTIVE
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Program
from eqc.compiler.kernel_lib import embedded, loader
from eqc.compiler.schedule.loop_ir import Target
from eqc.grammar.diagnostics import Span
from eqc.runtime.backends.failures import Reasons
from eqc.runtime.backends.select import Backend
from eqc.runtime.compilation.build import within_limits

from . import feeding
from .backends import select
from .errors import UsageError
from .manifest import Request, RequestKind
from .session import Session


def standalone(session: Session) -> str:
    if session.backend == Backend.NUMPY:
        raise UsageError("the numpy back end interprets a spec and writes no code; compile for cpu or cuda")
    manifest, names = session.manifest, session.manifest.names
    session.require_sizes(names)
    groups: dict[tuple[str, ...], list[str]] = {}
    for key in manifest.having(Role.DEFINED, Role.RANDOM):  # so that each name asks only for the inputs that it needs
        groups.setdefault(tuple(need for need in names[key].needs if names[need].role == Role.GIVEN), []).append(key)
    requests = {f"evaluate{k}": Request(RequestKind.EVALUATE, tuple(keys)) for k, keys in enumerate(groups.values(), 1)}
    evaluated_by = {key: plan for plan, request in requests.items() for key in request.names}
    if stored := manifest.having(Role.PARAM, Role.STATE):
        requests = {"init": Request(RequestKind.FIRST_VALUES, tuple(stored)), **requests}
    if manifest.losses and manifest.having(Role.PARAM):
        requests["gradient"] = Request(RequestKind.GRADIENT, (manifest.losses[0], *manifest.having(Role.PARAM)))
    if manifest.trains:
        requests["step"] = Request(RequestKind.STEP)
    lanes, registers = select.registers(session.backend, session.dtype)
    target = Target(session.dtype, lanes, registers, session.backend == Backend.CUDA)
    configuration, taken = loader.Configuration(session.backend, session.dtype, lanes, registers), Names(())
    with within_limits():
        entries = {plan: session.build.entry(request) for plan, request in requests.items()}
        plans = {plan: plan_source(entry, target, plan, taken, cite=True) for plan, entry in entries.items()}
    limits = {key: names[key].values for key in manifest.having(Role.GIVEN)}
    return template("standalone.py.j2").render(
        backend=session.backend,
        dtype=session.dtype,
        embedded=inspect.getsource(embedded),
        library=loader.package_name(configuration),
        sources={path: _literal(text) for path, text in loader.sources(configuration).items()},
        plans=plans,
        constants={
            key: float(value) for key, value in feeding.stored(session, manifest.having(Role.CONST), {}).items()
        },
        evaluated_by=evaluated_by,
        failures={plan: _told(Reasons.of(code.reasons), session.dtype) for plan, code in plans.items()},
        lines={plan: _lines(entry) for plan, entry in entries.items()},
        broken=BROKEN,
        objective=OBJECTIVE,
        ranges={key: ("-inf" if v.lo is None else v.lo, "inf" if v.hi is None else v.hi) for key, v in limits.items()},
        integers=[key for key, name in names.items() if name.values.is_integer and "." not in key],
    )


def _literal(text: str) -> str:
    """A Python string that keeps the lines of a module's source, which ends in a line break."""
    return "'''" + text.replace("\\", "\\\\").replace("'''", "\\'\\'\\'") + "'''"


def _told(reasons: Reasons, dtype: str) -> list[str]:
    """A module has one precision, so it can only suggest the second try that the runtime would make."""
    messages = []
    for row in reasons.rows:
        wider = "compile with --dtype float64" if dtype == "float32" and not row["is_certain"] else ""
        messages.append("; ".join(filter(None, [row["message"] + _cited(reasons.span(row)), row["hint"], wider])))
    return messages


def _lines(entry: Entry) -> dict[str, str]:
    """Where the spec gives each result."""
    return {name: _line(entry.program, tensor) for name, tensor in {**entry.outputs, **entry.commits}.items()}


def _line(program: Program, tensor: str) -> str:
    return _cited(next((equation.span for equation in program.definitions[tensor]), None))


def _cited(span: Span | None) -> str:
    return f", on line {span.line}: {span.text}" if span else ""
