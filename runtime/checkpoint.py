"""A checkpoint is one safetensors file: the arrays, and the rest as JSON in its metadata (docs/checkpoints.md)."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from eqc.compiler.ir.kinds import Role
from eqc.compiler.kernel_lib.abi import Position
from eqc.runtime.compilation.cache import replacing
from eqc.runtime.compilation.loader import RUNNABLE, Spec, find, is_checkpoint
from eqc.runtime.compilation.upgrade import upgraded

from . import feeding
from .data import images, validation
from .errors import UsageError
from .manifest import Array
from .session import Direction, Progress, Session, StoppingState

VERSION, _LATEST = 2, "latest/"
MEANINGS = ("labels", "columns", "vocabulary", "tokenizer", "end_tokens", "resizing", "configured")
"""The notes without which weights would be misread."""


@dataclass(frozen=True)
class Checkpoint:
    spec: Spec
    settings: Mapping[str, Any]
    found: Mapping[str, int]
    dtype: str
    progress: Progress
    values: Mapping[str, Array]
    search: StoppingState | None
    is_finished: bool


def spec_of(name: str, shelves: Sequence[str] = RUNNABLE) -> Spec:
    """The spec that a name means, or that a checkpoint holds."""
    return read(name).spec if is_checkpoint(name) else find(name, shelves)


def save(session: Session, path: Path, is_finished: bool = True) -> None:
    """Under their own names are the best values that early stopping has found, if it has found any."""
    kept = feeding.stored(session, feeding.startable(session, session.values), {})
    search, record = session.search, None
    if search and search.best:
        record = {key: value for key, value in vars(search).items() if key not in ("best", "latest")}
        latest = search.latest if search.step != session.progress.position.step else {}
        kept |= search.best | {_LATEST + key: value for key, value in latest.items()}
    model = {
        "spec": asdict(session.spec), "set": session.settings, "found": session.found, "sizes": session.manifest.sizes,
        "dtype": session.dtype, "progress": asdict(session.progress), "search": record, "finished": is_finished,
    }  # fmt: skip
    write(path, kept, {"format": "eqc", "version": str(VERSION), "model": json.dumps(model)})


def save_weights(session: Session, kept: Mapping[str, Array], path: Path) -> None:
    """The metadata also tells these names from those that the spec's `load` statements give."""
    notes = {key: note for key, note in session.progress.notes.items() if key in MEANINGS and note}
    write(path, kept, {"eqc": json.dumps(notes)} if notes or session.manifest.layout.blocks else None)


def write(path: Path, kept: Mapping[str, Array], metadata: dict[str, str] | None) -> None:
    values = {key: np.asarray(value, order="C") for key, value in kept.items()}
    try:
        with replacing(path) as temporary:
            safetensors.numpy.save_file(values, temporary, metadata)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    except safetensors.SafetensorError as error:
        raise UsageError(f"cannot write {path}: {error}") from None


def read(path: str) -> Checkpoint:
    if not Path(path).is_file():
        raise UsageError(f"there is no checkpoint {path}")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != "eqc":
                raise UsageError(f"{path} is a safetensors file, but not a checkpoint of eqc")
            _require_version(metadata, path)
            values = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        model = json.loads(metadata["model"])
        if metadata["version"] == "1":
            _migrate_from_1(model)
        latest = {key.removeprefix(_LATEST): values.pop(key) for key in list(values) if key.startswith(_LATEST)}
        record = model["search"]
        search = StoppingState(**{**record, "keep": Direction(record["keep"])}, latest=latest) if record else None
        progress = Progress(**{**model["progress"], "position": Position(**model["progress"]["position"])})
        spec = Spec(**model["spec"])
        counts = [*asdict(progress.position).values(), progress.seed, progress.evaluations, *model["found"].values()]
        texts = [spec.section, spec.texts[spec.name], *spec.texts.values(), model["dtype"]]
        texts += [file for files in spec.imports.values() for file in files.values()]
        sound = all(type(count) is int and 0 <= count < 2**60 for count in (*counts, progress.examples))
        if not (sound and all(isinstance(x, str) for x in texts)) or progress.position.row >= max(1, progress.examples):
            raise ValueError("its counts are out of range, or its texts are damaged")
        _check_notes(progress.notes)
        spec = upgraded(spec) if metadata["version"] == "1" else spec
        figures = (search.value, search.step, search.waited, search.start or 0) if search else ()
        if not all(isinstance(figure, int | float) for figure in figures):
            raise ValueError("its record of early stopping is damaged")
        settings, is_finished = dict(model["set"]), bool(model["finished"])
        return Checkpoint(spec, settings, model["found"], model["dtype"], progress, values, search, is_finished)
    except (safetensors.SafetensorError, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not a whole checkpoint: {error}") from None


def _require_version(metadata: Mapping[str, str], path: str) -> None:
    if metadata["version"] not in map(str, range(1, VERSION + 1)):
        message = f"{path} has format version {metadata['version']}, and this eqc reads up to {VERSION}"
        raise UsageError(message, "upgrade eqc")


def _migrate_from_1(model: dict[str, Any]) -> None:
    """Version 1 does not say whether its run had finished, so it is protected as if it had."""
    model.update(search=None, finished=True)
    if (notes := model["progress"]["notes"]).get("fraction"):
        notes["split_seed"] = model["progress"]["seed"]


def _check_notes(notes: Mapping[str, Any]) -> None:
    curve = notes.get("curve", {"step": [], "loss": []})
    numbers = [number for point in zip(curve["step"], curve["loss"], strict=True) for number in point]
    if not all(isinstance(part, list) for part in curve.values()):
        raise ValueError("its curve is damaged")
    texts = [label for key in ("labels", "columns") for group in notes.get(key, {}).values() for label in group]
    texts += [notes.get(key) or "" for key in ("data", "test", "environment", "vocabulary", "tokenizer", "encoding")]
    texts += [*notes.get("bind", {}).values(), *notes.get("digests", {}).values(), *notes.get("assigned", [])]
    numbers += [notes.get("goal", 0), notes.get("split_seed", 0), notes.get("batch") or 0, notes.get("fraction") or 0]
    numbers += [*notes.get("end_tokens", []), *notes.get("configured", {}).values()]
    if (resizing := notes.get("resizing")) and not images.is_resizing(resizing):
        raise ValueError("its way to resize a picture is damaged")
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
    session.values = _fitting(session, saved.values)
    if saved.search:
        session.search = replace(saved.search, best=dict(session.values), latest=_fitting(session, saved.search.latest))
    else:
        session.own(session.values)
    return session


def _fitting(session: Session, values: Mapping[str, Array]) -> dict[str, Array]:
    stored = session.manifest.having(Role.PARAM, Role.STATE)
    for key, value in values.items():
        name = session.manifest.names.get(key)
        if name is None or key not in stored or name.shape is None or list(name.shape) != list(value.shape):
            raise UsageError(f"the checkpoint has {key} with the shape {value.shape}, and {session.spec.name} does not")
    return {key: session.as_kept(key, validation.as_numbers(key, value)) for key, value in values.items()}


def meanings(metadata: Mapping[str, str], path: str) -> dict[str, Any] | None:
    """What the metadata of a checkpoint, or of a file from `save_weights`, says the weights mean."""
    if metadata.get("format") != "eqc" and "eqc" not in metadata:
        return None
    try:
        if "eqc" not in metadata:
            _require_version(metadata, path)
        notes = json.loads(metadata["eqc"]) if "eqc" in metadata else json.loads(metadata["model"])["progress"]["notes"]
        _check_notes(notes)
        return {key: notes[key] for key in MEANINGS if key in notes}
    except (TypeError, ValueError, AttributeError, KeyError) as error:
        raise UsageError(f"cannot read {path} as safetensors: {error}") from None
