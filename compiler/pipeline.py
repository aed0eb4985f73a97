"""The middle of the compiler, in order.

    elaborate    text → Program with symbolic sizes
    fix          sizes get values, ranges are checked, ragged families are split, and rules become assignments
    (entries)    one thing to compute; evaluation bars and the step's lines become copies of equations
    lower        stabilise, then differentiate, then simplify

Copies are made before anything is rewritten, and a name that is differentiated by is never looked through: once
log π is stabilised, L no longer reads π. Stabilising comes before differentiating, so that gradients are stable too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from ..grammar.diagnostics import Faults, SpecError
from .calculus.clone import expand_bars
from .calculus.differentiate import differentiate_innermost, requests, varied
from .calculus.rules import apply_rules
from .checks import check, guard_gathers, narrow_inputs
from .entries import Entry
from .order import order
from .program import Program
from .rewrite.diagonals import store_diagonals
from .rewrite.factor import factor, name_costly
from .rewrite.inline import inline, merge
from .rewrite.normalise import normalise
from .rewrite.share import share
from .rewrite.specialise import specialise, with_sizes
from .rewrite.stabilise import stabilise
from .scalars import is_op, transform
from .sizes import TRIAL_VALUES

Pass = Callable[[Program], Program]


def fix(program: Program, found: Mapping[str, int], faults: Faults) -> Program:
    """Raises every fault, those already in `faults` too. `found` has the sizes that the data has shown."""
    sized = program
    with faults.caught():
        sized = with_sizes(program, found)
        check(sized, faults)
    faults.raise_any()
    fixed = apply_rules(guard_gathers(specialise(narrow_inputs(sized))))
    order(expand_bars(fixed))
    return fixed


def try_sizes(program: Program, faults: Faults) -> None:
    """Look for faults that depend on sizes which only the data will give. One that shows at every trial is real."""
    unknown = [name for name, size in program.sizes.items() if size.value is None]
    trials: list[SpecError] = []
    for value in TRIAL_VALUES if unknown else ():
        with suppress(SpecError):
            with_sizes(program, dict.fromkeys(unknown, value))  # a trial that no data could give shows nothing
            try:
                fix(program, dict.fromkeys(unknown, value), Faults())
                return
            except SpecError as error:
                trials.append(error)
    if trials:
        hint = f"shown with {', '.join(unknown)} at a trial value; it fails at the others that were tried, too"
        known = {diagnostic.labels[0].span for diagnostic in faults.found if diagnostic.labels}
        fresh = (d for d in trials[0].diagnostics if not d.labels or d.labels[0].span not in known)
        faults.found += [replace(diagnostic, hints=(*diagnostic.hints, hint)) for diagnostic in fresh]


def stages(entry: Entry) -> Iterator[tuple[str, Entry]]:
    """The entry after each pass. The last has no requests left."""
    results = frozenset(entry.results)

    def run(*passes: Pass) -> Iterator[tuple[str, Entry]]:
        nonlocal entry
        for rewrite in passes:
            entry = entry.with_program(rewrite(entry.program))
            yield rewrite.__name__, entry

    def diagonals(program: Program) -> Program:
        return store_diagonals(program, varied(program), results)

    def inlining(program: Program) -> Program:
        return inline(program, results | varied(program))

    def sharing(program: Program) -> Program:
        return share(program, varied(program))

    def stabilising(program: Program) -> Program:
        return stabilise(program, varied(program))

    def tidy() -> Iterator[tuple[str, Entry]]:
        before = None
        while before != (before := len(entry.program.equations)):
            yield from run(normalise, merge, inlining, sharing)

    yield from run(normalise, diagonals, normalise, stabilising)
    while True:
        if not requests(entry.program):
            yield from run(_without_stops)
        yield from tidy()
        yield from run(diagonals, normalise, factor, name_costly)
        if not requests(entry.program):
            break
        yield from run(
            sharing,
            _copies_only(results),
            sharing,
            _copies_only(results),
            factor,
            differentiate_innermost,
            normalise,
            diagonals,
        )
    yield from run(sharing, _copies_only(results))
    yield from tidy()
    yield from run(factor, merge, _copies_only(results))


def _copies_only(results: frozenset[str]) -> Pass:
    def copies(program: Program) -> Program:
        return inline(program, results | varied(program), copies_only=True)

    return copies


def _without_stops(program: Program) -> Program:
    """Nothing more will be differentiated, so `sg` means nothing."""
    return program.with_equations(
        equation.map(lambda expr: transform(expr, lambda node: node.args[0] if is_op(node, "sg") else node))
        for equation in program.equations
    )


def lower(entry: Entry) -> Entry:
    *_, (_, last) = stages(entry)
    return last
