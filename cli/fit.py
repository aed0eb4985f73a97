"""`eqc fit`."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from eqc.runtime import checkpoint
from eqc.runtime.backends import select
from eqc.runtime.compilation.cache import write_atomically
from eqc.runtime.compilation.loader import is_checkpoint
from eqc.runtime.estimation import driver
from eqc.runtime.estimation.driver import Outcome
from eqc.runtime.session import Session
from eqc.runtime.train.saving import beside

from . import splits
from .options import Common, require_writable


def fitted(options: Common, backend: str | None, is_saved: bool = False) -> tuple[Session, Outcome]:
    session = replace(options, dtype="float64", backend=select.Backend.NUMPY).open()
    split = splits.split(session, options, splits.Test(None, None), is_saved, is_trained=True)
    return session, driver.fit(session, split.train, select.require(backend, "float64") if backend else None)


def fit(options: Common, backend: str | None, output: Path | None, plot: Path | None, as_json: bool) -> int:
    """Returns the exit status. A fit that has not converged replaces no checkpoint."""
    require_writable(
        output, None if is_checkpoint(options.spec or "") else options.spec, options.data, *options.weight_files
    )
    require_writable(plot, options.spec, options.data, *options.weight_files)
    session, outcome = fitted(options, backend, output is not None)
    result = outcome.result()
    known = session.progress.notes.get("labels")
    print(json.dumps(result.record() | ({"labels": known} if known else {})) if as_json else result, flush=True)
    if output:
        session.progress.notes["fitted"] = session.progress.position.step
        is_kept = output.exists() and not result.converged
        checkpoint.save(session, beside(output) if is_kept else output, result.converged)
    if plot:
        from . import pictures

        write_atomically(plot, pictures.fit(outcome, "png"))
    return 0 if result.converged else 1
