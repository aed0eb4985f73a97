"""The module that `eqc compile` writes: a model's kernels, with the support code pasted in."""

from __future__ import annotations

import inspect
import re

from ..compiler.emit import support
from ..compiler.emit.module import plan_source, template
from ..compiler.emit.scopes import Names
from ..compiler.entries import Entry
from ..compiler.program import Program
from ..compiler.schedule.tree import Target
from ..compiler.soundness import BROKEN, OBJECTIVE
from ..grammar.diagnostics import Span
from . import backends, feeding, precision
from .build import within_limits
from .errors import UsageError
from .failures import Reasons
from .manifest import Request
from .session import Session


def standalone(session: Session) -> str:
    if session.backend == "numpy":
        raise UsageError("the numpy back end interprets a spec and writes no code; compile for cpu or cuda")
    manifest, names = session.manifest, session.manifest.names
    session.require_sizes(names)
    groups: dict[tuple[str, ...], list[str]] = {}
    for key in manifest.having("defined", "random"):  # so that each name asks only for the inputs that it needs
        groups.setdefault(tuple(need for need in names[key].needs if names[need].role == "given"), []).append(key)
    requests = {f"evaluate{k + 1}": Request("evaluate", tuple(group)) for k, group in enumerate(groups.values())}
    evaluated_by = {key: plan for plan, request in requests.items() for key in request.names}
    if stored := manifest.having("param", "state"):
        requests = {"init": Request("first_values", tuple(stored)), **requests}
    if manifest.losses and manifest.having("param"):
        requests["gradient"] = Request("gradient", (manifest.losses[0], *manifest.having("param")))
    if manifest.trains:
        requests["step"] = Request("step")
    lanes, registers = backends.registers(session.backend, session.dtype)
    target, shared = (
        Target(session.dtype, lanes, registers, session.backend == "cuda"),
        support.source(session.backend, session.dtype, lanes, registers),
    )
    shared += "\n\n" + re.sub(r"^from \..*\n", "", inspect.getsource(precision), flags=re.MULTILINE)
    taken = Names(re.findall(r"\w+", shared))
    with within_limits():
        entries = {plan: session.build.entry(request) for plan, request in requests.items()}
        plans = {plan: plan_source(entry, target, plan, taken, cite=True) for plan, entry in entries.items()}
    limits = {key: names[key].values for key in manifest.having("given")}
    return template("standalone.py.j2").render(
        backend=session.backend,
        dtype=session.dtype,
        support=shared,
        plans=plans,
        constants={key: float(value) for key, value in feeding.stored(session, manifest.having("const"), {}).items()},
        evaluated_by=evaluated_by,
        failures={plan: _told(Reasons.of(code.reasons), session.dtype) for plan, code in plans.items()},
        lines={plan: _lines(entry) for plan, entry in entries.items()},
        broken=BROKEN,
        objective=OBJECTIVE,
        ranges={key: ("-inf" if v.lo is None else v.lo, "inf" if v.hi is None else v.hi) for key, v in limits.items()},
        whole=[key for key, name in names.items() if name.values.is_whole and "." not in key],
    )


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
