"""A session and the name of some weights in; the session with all of them, or as it was."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

from eqc.compiler.ir.kinds import Role
from eqc.runtime import checkpoint, feeding
from eqc.runtime.data import labels, text
from eqc.runtime.errors import DataError, UsageError
from eqc.runtime.manifest import Array
from eqc.runtime.session import Session

from . import configuration, files, tensors


def load_weights(session: Session, name: str | os.PathLike[str]) -> None:
    source = files.find(name)
    meanings = checkpoint.meanings(source.metadata, source.name)
    with session.lock:
        settings, found, notes = dict(session.settings), session.found, deepcopy(session.progress.notes)
        values, search = dict(session.values), session.search
        try:
            _load(session, source, meanings)
        except BaseException:
            session.reopen(settings, found)
            session.values, session.search, session.progress.notes = values, search, notes
            raise


def _load(session: Session, source: files.Published, meanings: dict[str, Any] | None) -> None:
    """`meanings` are those that eqc wrote into the file, if it wrote the file."""
    layout = session.manifest.layout
    is_mapped = meanings is None and bool(layout.blocks or layout.waiting)
    if meanings is None:
        meanings = configuration.meanings(session.manifest, source.configuration(), source.name)
        meanings["tokenizer"] = source.tokenizer() if text.sequence_inputs(session.manifest) else ""
    stale = _configure(session, meanings.get("configured", {}))
    loaded = []
    for key, array in tensors.by_layout(session, source) if is_mapped else _by_name(session, source):
        feeding.assign(session, key, array)
        loaded.append(key)
    if lost := [key for key in stale if key not in loaded]:
        raise DataError(f"the sizes of {source.name} change the shape of {lost[0]}, which has a value already")
    labels.adopt(session, loaded, meanings)
    session.own({key: session.values[key] for key in loaded})


def _by_name(session: Session, source: files.Published) -> Iterable[tuple[str, Array]]:
    """A checkpoint's optimiser is left out."""
    known = [key for key in session.manifest.having(Role.PARAM, Role.STATE) if "." not in key]
    is_checkpoint = source.metadata.get("format") == "eqc"
    keys = [key for key in source.tensors if not (is_checkpoint and ("." in key or "/" in key))]
    if unknown := [key for key in keys if key not in known]:
        message = f"there is no parameter or state {unknown[0]}, which {source.name} has"
        hint = f'for another program\'s names, the spec needs lines such as: load W = "{unknown[0]}"'
        raise UsageError(message, f"there are {', '.join(known) or 'none'}", hint)
    return ((key, tensors.by_name(source.tensors[key], session.dtype)) for key in keys)


def _configure(session: Session, given: Mapping[str, float]) -> list[str]:
    """What the user has set stays. Gives the parameters and the state whose values no longer have their shapes."""
    notes, manifest = session.progress.notes, session.manifest
    earlier, targets = notes.get("configured", {}), {entry.target for entry in manifest.layout.entries}
    users = {name: value for name, value in session.settings.items() if earlier.get(name) != value}
    taken = {name: value for name, value in given.items() if name in targets and name not in users}
    if not taken:
        return []
    notes["configured"] = taken
    session.reopen(users | taken, {name: value for name, value in session.found.items() if name not in taken})
    names = session.manifest.names
    stale = [key for key, x in session.values.items() if key not in names or list(x.shape) != names[key].shape]
    dropped = {*stale, *session.manifest.having(Role.CONST)}
    session.values = {key: value for key, value in session.values.items() if key not in dropped}
    return [key for key in stale if "." not in key]
