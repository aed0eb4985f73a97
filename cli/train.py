"""`eqc train`."""

from __future__ import annotations

import json
import math
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import getitem
from pathlib import Path
from statistics import fmean
from typing import Any

from eqc.compiler.ir.kinds import Role
from eqc.runtime import checkpoint, evaluation, feeding
from eqc.runtime.backends.select import Backend
from eqc.runtime.compilation import loader
from eqc.runtime.compilation.cache import write_atomically
from eqc.runtime.compilation.extraction import model_of
from eqc.runtime.data import labels, sources
from eqc.runtime.errors import Diverged, UsageError
from eqc.runtime.mpi import world
from eqc.runtime.rl import rollouts
from eqc.runtime.session import Session
from eqc.runtime.train.loop import Run, positive
from eqc.runtime.train.profile import Profile
from eqc.runtime.train.saving import Checkpointer, beside

from . import splits
from .options import Common, parse_settings, require_writable, warned
from .profile import print_profile, profile_as_json
from .progress import progress_bar

_EPISODES = 100


@dataclass(frozen=True)
class Length:
    steps: int | None
    epochs: int | None
    batch: int | None


@dataclass(frozen=True)
class Files:
    checkpoint: Path | None = None
    plot: Path | None = None
    log: Path | None = None


def train(
    options: Common,
    test: splits.Test,
    environment: str | None,
    length: Length,
    resume: str | None,
    files: Files,
    as_json: bool,
    profiled: bool,
) -> None:
    if resume and options.weights is not None:
        raise UsageError("--resume goes on from the checkpoint's own weights, so it does not go with --weights")
    ranks = world()
    if ranks.size > 1 and options.backend == Backend.NUMPY:
        raise UsageError("MPI ranks need the back end cpu or cuda")
    files = Files() if ranks.rank else files
    spec = None if loader.is_checkpoint(options.spec or "") else options.spec
    require_writable(files.checkpoint, spec, options.data, test.data, *options.weight_files)
    for path in (files.plot, files.log):
        require_writable(path, options.spec, options.data, test.data, resume, *options.weight_files)
    with _silenced(ranks.rank > 0):
        session = _resumed(options, resume) if resume else options.open()
        session.ranks = ranks
        origin = resume or (None if spec else options.spec)
        if origin and (other := beside(Path(origin))).exists():
            print(f"going on from {origin}; a later run that did not finish is in {other}", file=sys.stderr)
        saver = Checkpointer(session, files.checkpoint, origin) if files.checkpoint else None
        run, split = prepared(session, options, test, environment, length, profiled, saver is not None)
        try:
            found = _finished(run, split, saver, files)
        except BaseException as stop:
            _rescue(run, split, saver, files.plot, isinstance(stop, KeyboardInterrupt))
            raise
        if saver:
            saver.finish()
        if saver and not saver.has_stepped:
            print(f"no step was taken, so {files.checkpoint} is not written", file=sys.stderr)
        _plot(run, split, files.plot)
        _print(session, found, run.profile, as_json)
    for part, data in (("train", "training"), ("test", "held-out")):
        if keys := [key for key, value in found[part].items() if _has_nan(value)]:
            raise Diverged(f"the report {keys[0]} is not a number on the {data} data")


def _has_nan(value: Any) -> bool:
    return any(map(_has_nan, value)) if isinstance(value, list) else isinstance(value, float) and math.isnan(value)


@contextmanager
def _silenced(wanted: bool) -> Iterator[None]:
    with ExitStack() as stack:
        for redirect in (redirect_stdout, redirect_stderr) if wanted else ():
            stack.enter_context(redirect(stack.enter_context(open(os.devnull, "w", encoding="utf-8"))))
        yield


def prepared(
    session: Session, options: Common, test: splits.Test, environment: str | None, length: Length,
    profiled: bool = False, is_saved: bool = False,
) -> tuple[Run, sources.Split]:  # fmt: skip
    notes, defaults = session.progress.notes, session.manifest.settings
    split = splits.split(session, options, test, is_saved, is_trained=length.steps != 0)
    split = _padded(session, split)
    batch = length.batch if length.batch is not None else notes.get("batch", int(defaults.get("batch-size", 0)) or None)
    unfinished = notes.get("goal", 0) - session.progress.position.step
    steps = unfinished if length.steps is None and length.epochs is None and unfinished > 0 else length.steps
    profile = Profile(session.backend) if profiled else None
    acted_in = rollouts.chosen(environment, notes.get("environment", defaults.get("environment")))
    run = Run(session, split.train, steps, length.epochs, batch, split.test, profile, acted_in)
    notes.update({"environment": acted_in} if acted_in else {})
    if split.test:  # an error in the test data must not wait for the end of training
        needs = feeding.needs_of(session, (key for name in session.manifest.reports for key in session.members(name)))
        feeding.feed(session, needs, split.test, "the test")
    notes.update(batch=batch, goal=session.progress.position.step + run.steps)
    return run, split


def _padded(session: Session, split: sources.Split) -> sources.Split:
    """Tokenised texts are lists until here."""
    train, judged, test = (dict(feeding.learn_sizes(session, part)) for part in (split.train, split.judged, split.test))
    return sources.Split(train, judged, test)


def take_steps(run: Run, saver: Checkpointer | None = None, log: Path | None = None) -> float:
    """Gives the seconds that they took."""
    progress, began = run.session.progress, time.perf_counter()
    with progress_bar(run.steps) as show, closing(iter(run)) as chunks:
        for taken in chunks:
            show(taken, run.loss)
            run.note_curve()
            if saver:
                saver.save_if_due()
            position, seconds = progress.position, round(time.perf_counter() - began, 3)
            _log(log, step=position.step, epoch=position.epoch, loss=run.loss, seconds=seconds)
    progress.notes["goal"] = progress.position.step
    if run.taken and (search := run.session.search):
        told = f"where {search.key} was {search.keep}: {search.value:.6g}"
        print(f"kept the values of step {search.step}, {told}", file=sys.stderr)
    return time.perf_counter() - began


def judged(run: Run, split: sources.Split) -> Mapping[str, Any]:
    return run.data if run.environment else split.judged


def _finished(run: Run, split: sources.Split, saver: Checkpointer | None, files: Files) -> dict[str, Any]:
    found = results(run, split, take_steps(run, saver, files.log))
    if run.taken and not math.isfinite(found["loss"] or 0):
        raise Diverged("the loss on the training data is not finite after the last step", "try a smaller rate")
    return found


def _rescue(run: Run, split: sources.Split, saver: Checkpointer | None, plot: Path | None, is_interrupt: bool) -> None:
    saved = saver.save_unfinished(not is_interrupt) if saver else None
    if is_interrupt or saved:
        where = f", which is saved in {saved}" if saved else ""
        print(f"stopped at step {run.session.progress.position.step}{where}", file=sys.stderr)
    if run.taken:
        _plot(run, split, plot)


def _resumed(options: Common, path: str) -> Session:
    spec = model_of(loader.find(options.spec)) if options.spec and not loader.is_checkpoint(options.spec) else None
    seed = options.seed and positive("the seed", options.seed, 0)
    saved = checkpoint.read(path)
    session = checkpoint.restore(saved, spec, parse_settings(options.settings), options.dtype, options.backend, seed)
    if saved.progress.position.step and (
        new := [k for k in session.manifest.having(Role.PARAM) if k not in saved.values]
    ):
        raise UsageError(f"{options.spec} has the parameter {new[0]}, and the checkpoint does not")
    return warned(session)


def _log(path: Path | None, **metrics: float) -> None:
    if path:
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(metrics), file=file)


def _plot(run: Run, split: sources.Split, path: Path | None) -> None:
    if path:
        from . import pictures

        write_atomically(path, pictures.training(run.session, run.history(), split.judged, "png"))


def _returns(run: Run) -> tuple[dict[str, Any], dict[str, Any]]:
    """In an environment: the mean return of the latest episodes of training, and that of the test's."""
    ended = run.history().get("return", [])
    train = {"episodes": len(ended), "return": fmean(ended[-_EPISODES:])} if ended else {}
    if run.environment is None or "test-policy" not in run.session.manifest.settings:
        return train, {}
    return train, {"return": fmean(rollouts.tested(run.session, run.environment, run.data, _EPISODES))}


def results(run: Run, split: sources.Split, seconds: float) -> dict[str, Any]:
    """The loss is the first objective on all the training data, as the reports are."""
    session, traffic = run.session, run.traffic
    manifest = session.manifest
    reports = [key for family in manifest.reports for key in session.members(family)]

    def values(keys: list[str], data: Mapping[str, Any]) -> dict[str, Any]:
        count = feeding.example_count(session, data) or session.progress.examples or 1
        found = evaluation.summary(session, keys, data, count) if keys else {}
        return {key: _listed(labels.decoded(session, key, value)) for key, value in found.items()}

    train = values(list(dict.fromkeys([*manifest.objectives[:1], *reports])), judged(run, split))
    loss = train[manifest.objectives[0]] if manifest.objectives else None
    result = {"steps": session.progress.position.step, "loss": loss, "seconds": round(seconds, 3), **traffic}
    parts = {
        "train": {key: train[key] for key in reports},
        "test": values(list(train), split.test) if split.test and reports else {},
    }
    parts["test"] = {key: value for key, value in parts["test"].items() if key in reports}
    result |= {part: returns | found for (part, found), returns in zip(parts.items(), _returns(run), strict=True)}
    return result | ({"validation": result["test"]} if _chose_the_stop(session, split) else {})


def _listed(value: Any) -> Any:
    return list(map(_listed, value)) if isinstance(value, list) else value.tolist()


def _chose_the_stop(session: Session, split: sources.Split) -> bool:
    return bool(split.test) and "stop-on" in session.manifest.settings


def figures(session: Session, result: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each report under the name of its set. One that runs over classes is given for each label."""
    for part in ("train", "validation" if "validation" in result else "test"):
        for key, value in result.get(part, {}).items():
            axes = labels.of_axes(session, key) if key in session.manifest.names else []
            if not any(axes) or session.manifest.names[key].examples:
                yield f"{part} {key}", value
                continue
            for at in product(*(range(length) for length in session.manifest.names[key].shape or ())):
                subscripts = ", ".join(own[k] if own else str(k) for own, k in zip(axes, at, strict=True))
                yield f"{part} {key}[{subscripts}]", reduce(getitem, at, value)


def _print(session: Session, result: dict[str, Any], profile: Profile | None, as_json: bool) -> None:
    if as_json:
        known = session.progress.notes.get("labels")
        more = ({"labels": known} if known else {}) | ({"profile": profile_as_json(profile)} if profile else {})
        print(json.dumps(_finite(result | more)))
        return
    loss = "" if result["loss"] is None else f", loss {result['loss']:.6g}"
    print(f"{result['steps']} steps in {result['seconds']:.1f} s{loss}")
    for name, value in figures(session, result):
        print(f"{name} {value:.6g}" if isinstance(value, float) else f"{name} {value}")
    if profile:
        print_profile(profile)


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_finite(x) for x in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
