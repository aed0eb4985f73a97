"""`eqc compile --time-passes`: the runs of the compiler's passes in, a table on standard error out."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from eqc.compiler.driver.instrumentation import PassRun, observing

from .inspect import print_table


@contextmanager
def timing_passes() -> Iterator[None]:
    """A pass has one row for each phase that it runs in, in the order of their first runs."""
    seconds = defaultdict[tuple[str, str], list[float]](list)

    def note(run: PassRun) -> None:
        if run.name != "end":  # that marks a stage, and does no work
            seconds[run.phase, run.name].append(run.seconds)

    with observing(note):
        yield
    rows = [(*key, f"{len(runs):4}", f"{1000 * sum(runs):9.1f}") for key, runs in seconds.items()]
    with redirect_stdout(sys.stderr):
        print_table([("phase", "pass", "runs", f"{'ms':>9}"), *rows])
