"""From a Program with symbolic sizes to one with values for them, and the faults that show on the way."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from eqc.compiler.analysis.dependence import order
from eqc.compiler.check.bounds import check, guard_gathers, narrow_inputs
from eqc.compiler.expand.optimisers import apply_rules
from eqc.compiler.expand.specialise import specialise, with_sizes
from eqc.compiler.expand.substitution import expand_bars
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.sizes import TRIAL_VALUES
from eqc.grammar.diagnostics import DiagnosticSink, SpecError


def fix(program: Program, found: Mapping[str, int], faults: DiagnosticSink) -> Program:
    """Raises every fault, those already in `faults` too. `found` has the sizes that the data has shown."""
    sized = program
    with faults.caught():
        sized = with_sizes(program, found)
        check(sized, faults)
    faults.raise_any()
    fixed = apply_rules(guard_gathers(specialise(narrow_inputs(sized))))
    order(expand_bars(fixed))
    return fixed


def try_sizes(program: Program, faults: DiagnosticSink) -> None:
    """Look for faults that depend on sizes which only the data will give. One that shows at every trial is real."""
    unknown = [name for name, size in program.sizes.items() if size.value is None]
    trials: list[SpecError] = []
    for value in TRIAL_VALUES if unknown else ():
        with suppress(SpecError):
            with_sizes(program, dict.fromkeys(unknown, value))  # a trial that no data could give shows nothing
            try:
                fix(program, dict.fromkeys(unknown, value), DiagnosticSink())
                return
            except SpecError as error:
                trials.append(error)
    if trials:
        hint = f"shown with {', '.join(unknown)} at a trial value; it fails at the others that were tried, too"
        known = {diagnostic.labels[0].span for diagnostic in faults.found if diagnostic.labels}
        fresh = (d for d in trials[0].diagnostics if not d.labels or d.labels[0].span not in known)
        faults.found += [replace(diagnostic, hints=(*diagnostic.hints, hint)) for diagnostic in fresh]
