"""A checkpoint is one safetensors file: the arrays, and the rest as JSON in its metadata (docs/checkpoints.md)."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from . import arrays, feeding
from .arrays import Array
from .backends import Position
from .cache import write_atomically
from .errors import UsageError, hinted
from .session import Progress, Session
from .specs import RUNNABLE, Spec, find, is_checkpoint
from .upgrade import upgraded

VERSION = 1
_LEAST_SECONDS, _SHARE_OF_TIME = 2, 0.02
"""Between two saves of a run, and of its time that saving may take."""


@dataclass(frozen=True)
class Checkpoint:
    spec: Spec
    settings: Mapping[str, Any]
    found: Mapping[str, int]
    dtype: str
    progress: Progress
    values: Mapping[str, Array]


def spec_of(name: str, shelves: Sequence[str] = RUNNABLE) -> Spec:
    """The spec that a name means, or that a checkpoint holds."""
    return read(name).spec if is_checkpoint(name) else find(name, shelves)


def save(session: Session, path: Path) -> None:
    kept = feeding.stored(session, feeding.startable(session, session.values), {})
    model = {
        "spec": asdict(session.spec), "set": session.settings, "found": session.found, "sizes": session.manifest.sizes,
        "dtype": session.dtype, "progress": asdict(session.progress),
    }  # fmt: skip
    metadata = {"format": "eqc", "version": str(VERSION), "model": json.dumps(model)}
    write(path, kept, metadata)


def write(path: Path, kept: Mapping[str, Array], metadata: dict[str, str] | None) -> None:
    values = {key: np.array(value, order="C") for key, value in kept.items()}
    try:
        write_atomically(path, safetensors.numpy.save(values, metadata))
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def read(path: str) -> Checkpoint:
    if not Path(path).is_file():
        raise UsageError(f"there is no checkpoint {path}")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != "eqc":
                raise UsageError(f"{path} is a safetensors file, but not a checkpoint of eqc")
            if metadata["version"] != str(VERSION):
                message = f"{path} has format version {metadata['version']}, and this eqc reads up to {VERSION}"
                raise UsageError(hinted(message, "upgrade eqc"))
            values = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        model = json.loads(metadata["model"])
        progress = Progress(**{**model["progress"], "position": Position(**model["progress"]["position"])})
        spec, counts = (
            Spec(**model["spec"]),
            [*asdict(progress.position).values(), progress.seed, progress.evaluations, *model["found"].values()],
        )
        texts = [spec.section, spec.texts[spec.name], *spec.texts.values(), model["dtype"]]
        texts += [file for files in spec.imports.values() for file in files.values()]
        sound = all(type(count) is int and 0 <= count < 2**60 for count in (*counts, progress.examples))
        if not (sound and all(isinstance(x, str) for x in texts)) or progress.position.row >= max(1, progress.examples):
            raise ValueError("its counts are out of range, or its texts are damaged")
        _check_notes(progress.notes)
        spec = upgraded(spec) if metadata["version"] == "1" else spec
        return Checkpoint(spec, dict(model["set"]), model["found"], model["dtype"], progress, values)
    except (safetensors.SafetensorError, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not a whole checkpoint: {error}") from None


def _check_notes(notes: Mapping[str, Any]) -> None:
    curve = notes.get("curve", {"step": [], "loss": []})
    numbers = [number for point in zip(curve["step"], curve["loss"], strict=True) for number in point]
    if not all(isinstance(part, list) for part in curve.values()):
        raise ValueError("its curve is damaged")
    texts = [label for key in ("labels", "columns") for group in notes.get(key, {}).values() for label in group]
    texts += [notes.get(key) or "" for key in ("data", "test", "environment", "vocabulary")]
    texts += notes.get("bind", {}).values()
    numbers += [notes.get("goal", 0), notes.get("batch") or 0, notes.get("fraction") or 0]
    if not all(isinstance(x, int | float) for x in numbers) or not all(isinstance(x, str) for x in texts):
        raise ValueError("its notes are damaged")


def restore(
    saved: Checkpoint, spec: Spec | None, settings: Mapping[str, Any], dtype: str | None, backend: str, seed: int | None
) -> Session:
    """`spec` and `settings` may change what leaves the stored names and shapes as they are."""
    saved.progress.seed = saved.progress.seed if seed is None else seed
    session = Session(
        spec or saved.spec, {**saved.settings, **settings}, dtype or saved.dtype, backend, saved.progress, saved.found
    )
    stored = session.manifest.having("param", "state")
    for key, value in saved.values.items():
        name = session.manifest.names.get(key)
        if name is None or key not in stored or name.shape is None or list(name.shape) != list(value.shape):
            raise UsageError(f"the checkpoint has {key} with the shape {value.shape}, and {session.spec.name} does not")
        session.values[key] = session.as_kept(key, arrays.as_numbers(key, value))
    return session


def weights(path: str) -> dict[str, Array]:
    """Those of any safetensors file. Of a checkpoint, the optimiser's state is left out."""
    try:
        with safetensors.safe_open(path, "np") as file:
            is_own = (file.metadata() or {}).get("format") == "eqc"
            return {key: file.get_tensor(key) for key in list(file.keys()) if not (is_own and "." in key)}
    except (OSError, TypeError, safetensors.SafetensorError) as error:
        raise UsageError(f"cannot read {path} as safetensors: {error}") from None


class Keeper:
    """Saves a run as it goes on, as often as costs it little. So a run that is killed loses a few seconds."""

    def __init__(self, session: Session, path: Path | None) -> None:
        self.session, self.path, self.due = session, path, time.monotonic() + _LEAST_SECONDS

    def save_if_due(self) -> None:
        if self.path and (began := time.monotonic()) >= self.due:
            save(self.session, self.path)
            self.due = began + max(_LEAST_SECONDS, (time.monotonic() - began) / _SHARE_OF_TIME)
