"""From a Program with symbolic sizes to one with values for them, and the errors that show on the way."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from eqc.compiler.analysis.dependence import order
from eqc.compiler.check.bounds import check, guard_gathers, narrow_inputs
from eqc.compiler.expand.optimisers import apply_rules
from eqc.compiler.expand.specialise import specialise, with_sizes
from eqc.compiler.expand.substitution import expand_bars
from eqc.compiler.ir.expr import Stage
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.sizes import TRIAL_VALUES
from eqc.grammar.diagnostics import DiagnosticSink, SpecError

from .instrumentation import observed

_PHASE = "bind sizes"
_PASSES = (
    ("narrow inputs", narrow_inputs, Stage.SYMBOLIC),
    ("specialise", specialise, Stage.SYMBOLIC),
    ("guard gathers", guard_gathers, Stage.SYMBOLIC),
    ("optimisers", apply_rules, Stage.SIZED),
)


def bind_sizes(program: Program, found: Mapping[str, int], sink: DiagnosticSink) -> Program:
    """Raises every error, those already in `sink` too. `found` has the sizes that the data has shown."""
    sized = program
    with sink.caught():
        sized = observed(_PHASE, "sizes", lambda: with_sizes(program, found), Stage.SYMBOLIC)
        observed(_PHASE, "check", lambda: check(sized, sink))
    sink.raise_any()
    for name, run, stage in _PASSES:
        sized = observed(_PHASE, name, partial(run, sized), stage)
    observed(_PHASE, "order", lambda: order(expand_bars(sized)))
    return sized


def try_sizes(program: Program, sink: DiagnosticSink) -> None:
    """Look for errors that depend on sizes which only the data will give. One that shows at every trial is real."""
    unknown = [name for name, size in program.sizes.items() if size.value is None]
    trials: list[SpecError] = []
    for value in TRIAL_VALUES if unknown else ():
        with suppress(SpecError):
            with_sizes(program, dict.fromkeys(unknown, value))  # a trial that no data could give shows nothing
            try:
                bind_sizes(program, dict.fromkeys(unknown, value), DiagnosticSink())
                return
            except SpecError as error:
                trials.append(error)
    if trials:
        hint = f"shown with {', '.join(unknown)} at a trial value; it fails at the others that were tried, too"
        known = {diagnostic.labels[0].span for diagnostic in sink.found if diagnostic.labels}
        fresh = (d for d in trials[0].diagnostics if not d.labels or d.labels[0].span not in known)
        sink.found += [replace(diagnostic, hints=(*diagnostic.hints, hint)) for diagnostic in fresh]
