"""From an entry and a target to source text: it is lowered, scheduled and printed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.driver.instrumentation import observed
from eqc.compiler.driver.pass_manager import LoweringTarget
from eqc.compiler.driver.pipeline import lower
from eqc.compiler.emit.cpu.printer import print_nests
from eqc.compiler.emit.cpu.printer import print_plan as print_for_cpu
from eqc.compiler.emit.cuda.printer import print_plan as print_for_cuda
from eqc.compiler.guard.failures import Reason
from eqc.compiler.schedule.driver import schedule
from eqc.compiler.schedule.loop_ir import Plan, Target

from .scopes import Names

_PRECISIONS = {"float32": LoweringTarget.FLOAT32, "float64": LoweringTarget.FLOAT64}


class PlanSource(NamedTuple):
    kernels: str
    plan: str
    reasons: Sequence[Reason]
    """Why it may fail."""


@cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(
        loader=loader, trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["python"] = repr
    return environment.get_template(name)


def plan_source(entry: Entry, target: Target, name: str, names: Names | None = None, cite: bool = False) -> PlanSource:
    """The kernels of one entry, and their `Plan` as PLAN_OF_NAME.

    Without citations, the text does not change when a constant or a comment does, so it compiles nothing again.
    """
    print_plan = print_for_cuda if target.is_device else print_for_cpu
    plan, reasons = _scheduled(entry, target)
    printed = observed("back end", "emit", lambda: print_plan(plan, name, names or Names(()), cite))
    kernels = template("kernels.py.j2").render(plan=printed, decorator="@cuda.jit" if target.is_device else "")
    return PlanSource(kernels, template("plan.py.j2").render(plan=printed), reasons)


def nests_source(entry: Entry, target: Target, name: str) -> PlanSource:
    """The same for the CPU, in the form that the runtime compiles: loop nests that take their sizes as they run."""
    plan, reasons = _scheduled(entry, target)
    printed, bodies = observed("back end", "emit", lambda: print_nests(plan, name))
    kernels = "".join(f'{key} = """\\\n{body}"""\n\n' for body, key in bodies.items())
    return PlanSource(kernels, template("plan.py.j2").render(plan=printed), reasons)


def _scheduled(entry: Entry, target: Target) -> tuple[Plan, Sequence[Reason]]:
    lowered = lower(entry, _PRECISIONS[target.dtype])
    return observed("back end", "schedule", lambda: schedule(lowered, target)), lowered.reasons
