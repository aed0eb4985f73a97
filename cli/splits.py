"""The data of a training run. One that goes on from a checkpoint keeps its data, and its held-out rows."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from eqc.runtime.compilation import loader
from eqc.runtime.data import sources
from eqc.runtime.errors import DataError, UsageError
from eqc.runtime.session import Session

from .options import Common


@dataclass(frozen=True)
class Test:
    data: str | None
    fraction: float | None


def split(session: Session, options: Common, asked: Test, is_saved: bool, is_trained: bool) -> sources.Split:
    """Leaves in the session's notes what a later run needs to find the same."""
    notes, reading = session.progress.notes, options.reading
    is_restored = options.spec is None or loader.is_checkpoint(options.spec)
    data = options.data or (notes["data"] if "data" in notes else sources.default_data(session, is_restored))
    test = _inherited(notes, options) if asked == Test(None, None) else asked
    if data == notes.get("data"):
        encoding, drops = reading.encoding or notes.get("encoding"), reading.drops_missing or notes.get("drop_missing")
        reading = replace(reading, encoding=encoding, drops_missing=bool(drops))
    if options.data is None:
        reading = replace(reading, bindings={**notes.get("bind", {}), **reading.bindings})
    found = sources.read(session, data, test.data, reading)
    digests = sources.digests(found) if is_saved or "digests" in notes else {}
    if "digests" in notes and _has_changed(session, digests, options, asked, (data, test.data)):
        if test.fraction and not asked.fraction and not is_trained:
            test = Test(None, None)
        elif test.fraction and not asked.fraction:
            cure = "give --test-fraction to choose them anew, though the model may have seen some; or give --test"
            raise DataError("the rows that were held out cannot be found again in other data", cure)
    elif "digests" in notes and session.progress.position.step and (test.fraction or 0) > (notes.get("fraction") or 0):
        message = f"a test fraction of {test.fraction:g} would hold out rows that the model was trained on"
        raise UsageError(message, "give other rows with --test, or train afresh")
    notes.update(data=data, test=test.data, fraction=test.fraction, bind=dict(reading.bindings), digests=digests)
    notes.update(encoding=reading.encoding, drop_missing=reading.drops_missing)
    for remark in found.remarks:
        print(remark, file=sys.stderr)
    if test.fraction is None:
        return found
    return sources.held_out(session, found, test.fraction, notes.setdefault("split_seed", session.progress.seed))


def _inherited(notes: Mapping[str, Any], options: Common) -> Test:
    """With `--data`, a checkpoint cannot have a file read that lies outside the working folder."""
    test = Test(notes.get("test"), notes.get("fraction"))
    if options.data and test.data and not sources.is_near(test.data):
        print(f"the earlier test set, {test.data}, is read only if it is given with --test", file=sys.stderr)
        return Test(None, None)
    return test


def _has_changed(
    session: Session, digests: Mapping[str, str], options: Common, asked: Test, files: tuple[str | None, str | None]
) -> bool:
    """Has the training data? A change is refused in a file that only the checkpoint names."""
    before = session.progress.notes["digests"]
    changed = [key for key in digests if before.get(key, digests[key]) != digests[key]]
    in_training = [key for key in changed if not key.startswith(sources.TEST)]
    if changed:
        key = (in_training or changed)[0]
        is_own_file = not in_training and files[1] is not None
        file, option = (files[1], "--test") if is_own_file else (files[0], "--data")
        message = f"{file} is not the data that the checkpoint had: {key} has changed"
        if not (asked.data if is_own_file else options.data or options.reading.bindings):
            raise DataError(message, f"to go on with it as it is now, give it with {option}")
        print(message, file=sys.stderr)
    return bool(in_training)
