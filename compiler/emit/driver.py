"""From an entry to the text of a module."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.driver.pipeline import lower
from eqc.compiler.emit.cpu.printer import print_plan as print_for_cpu
from eqc.compiler.emit.cuda.printer import print_plan as print_for_cuda
from eqc.compiler.guard.failures import Reason
from eqc.compiler.schedule.driver import schedule
from eqc.compiler.schedule.loop_ir import Target

from .scopes import Names

_DIGITS = {"float32": 24, "float64": 53}


class Code(NamedTuple):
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


def plan_source(entry: Entry, target: Target, name: str, names: Names | None = None, cite: bool = False) -> Code:
    """The kernels of one entry, and their `Plan` as PLAN_OF_NAME.

    Without citations, the text does not change when a constant or a comment does, so it compiles nothing again.
    """
    print_plan = print_for_cuda if target.is_device else print_for_cpu
    lowered = lower(replace(entry, digits=_DIGITS[target.dtype]))
    printed = print_plan(schedule(lowered, target), name, names or Names(()), cite)
    kernels = template("kernels.py.j2").render(plan=printed, decorator="@cuda.jit" if target.is_device else "")
    return Code(kernels, template("plan.py.j2").render(plan=printed), lowered.reasons)
