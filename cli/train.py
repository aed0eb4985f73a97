"""`eqc train`."""

from __future__ import annotations

import json
import math
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from ..runtime import checkpoint, feeding, interaction, sources, specs
from ..runtime.cache import write_atomically
from ..runtime.errors import Diverged, UsageError, hinted
from ..runtime.profile import Profile
from ..runtime.ranks import world
from ..runtime.session import Session
from ..runtime.training import Run, positive
from .options import Common, pairs, parse_settings, require_writable, warned
from .profile import print_profile, profile_as_json
from .progress import progress_bar

_EPISODES = 100


@dataclass(frozen=True)
class Length:
    steps: int | None
    epochs: int | None
    batch: int | None


@dataclass(frozen=True)
class Test:
    data: str | None
    fraction: float | None


@dataclass(frozen=True)
class Files:
    checkpoint: Path | None = None
    plot: Path | None = None
    log: Path | None = None


def train(
    options: Common,
    test: Test,
    environment: str | None,
    length: Length,
    resume: str | None,
    files: Files,
    as_json: bool,
    profiled: bool,
) -> None:
    ranks = world()
    if ranks.size > 1 and options.backend == "numpy":
        raise UsageError("MPI ranks need the back end cpu or cuda")
    files = Files() if ranks.rank else files
    spec = None if specs.is_checkpoint(options.spec or "") else options.spec
    require_writable(files.checkpoint, spec, options.data, test.data)
    for path in (files.plot, files.log):
        require_writable(path, options.spec, options.data, test.data, resume)
    with _silenced(ranks.rank > 0):
        session = _resumed(options, resume) if resume else options.open()
        session.ranks = ranks
        run, split, seconds = trained(session, options, test, environment, length, files, profiled)
        found = results(run, split, seconds)
        _print(found, run.profile, as_json)
    if run.taken and not math.isfinite(found["loss"] or 0):
        raise Diverged(hinted("the loss on the training data is not finite after the last step", "try a smaller rate"))


@contextmanager
def _silenced(wanted: bool) -> Iterator[None]:
    with ExitStack() as stack:
        for redirect in (redirect_stdout, redirect_stderr) if wanted else ():
            stack.enter_context(redirect(stack.enter_context(open(os.devnull, "w", encoding="utf-8"))))
        yield


def _split(session: Session, options: Common, test: Test) -> sources.Split:
    """A resumed run has the data that its checkpoint notes, unless other data is given."""
    notes = session.progress.notes
    before = notes if options.data is None else {}
    is_restored = options.spec is None or specs.is_checkpoint(options.spec)
    data = options.data or (before["data"] if "data" in before else sources.default_data(session, is_restored))
    bindings = {**before.get("bind", {}), **pairs(options.bindings, "NAME=COLUMNS")}
    test = Test(before.get("test"), before.get("fraction")) if test == Test(None, None) else test
    split = sources.read(session, data, test.data, bindings)
    notes.update(data=data, test=test.data, fraction=test.fraction, bind=bindings)
    return split if test.fraction is None else sources.held_out(session, split, test.fraction)


def trained(
    session: Session, options: Common, test: Test, environment: str | None, length: Length, files: Files,
    profiled: bool,
) -> tuple[Run, sources.Split, float]:  # fmt: skip
    """Gives the finished run, its data and its seconds."""
    notes, defaults, split = session.progress.notes, session.manifest.settings, _split(session, options, test)
    output = files.checkpoint
    batch = length.batch if length.batch is not None else notes.get("batch", int(defaults.get("batch-size", 0)) or None)
    unfinished = notes.get("goal", 0) - session.progress.position.step
    steps = unfinished if length.steps is None and length.epochs is None and unfinished > 0 else length.steps
    profile = Profile(session.backend) if profiled else None
    acted_in = interaction.chosen(environment, notes.get("environment", defaults.get("environment")))
    run = Run(session, split.train, steps, length.epochs, batch, split.test, profile, acted_in)
    notes.update({"environment": acted_in} if acted_in else {})
    if split.test:  # a fault in the test data must not wait for the end of training
        needs = feeding.needs_of(session, (key for name in session.manifest.reports for key in session.members(name)))
        feeding.feed(session, needs, feeding.learn_sizes(session, split.test), "the test")
    notes.update(batch=batch, goal=session.progress.position.step + run.steps)
    began, keeper = time.perf_counter(), checkpoint.Keeper(session, output)
    try:
        with progress_bar(run.steps) as show:
            for taken in run:
                show(taken, run.loss)
                run.note_curve()
                keeper.save_if_due()
                position, seconds = session.progress.position, round(time.perf_counter() - began, 3)
                _log(files.log, step=position.step, epoch=position.epoch, loss=run.loss, seconds=seconds)
    except (KeyboardInterrupt, Diverged) as stop:
        _keep(run, split, files)
        if isinstance(stop, Diverged):
            raise
        print(
            f"stopped at step {session.progress.position.step}" + f", which is saved in {output}" * bool(output),
            file=sys.stderr,
        )
        raise
    seconds = time.perf_counter() - began
    if (watch := run.watch) and watch.best_values:
        print(
            f"kept the values of step {watch.best_step}, where {watch.key} was least: {watch.best:.6g}", file=sys.stderr
        )
    _keep(run, split, files)
    return run, replace(split, judged=dict(run.data)) if acted_in else split, seconds


def _resumed(options: Common, path: str) -> Session:
    spec = specs.find(options.spec) if options.spec and not specs.is_checkpoint(options.spec) else None
    seed = options.seed and positive("the seed", options.seed, 0)
    saved = checkpoint.read(path)
    session = checkpoint.restore(saved, spec, parse_settings(options.settings), options.dtype, options.backend, seed)
    if saved.progress.position.step and (new := [k for k in session.manifest.having("param") if k not in saved.values]):
        raise UsageError(f"{options.spec} has the parameter {new[0]}, and the checkpoint does not")
    return warned(session)


def _log(path: Path | None, **metrics: float) -> None:
    if path:
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(metrics), file=file)


def _keep(run: Run, split: sources.Split, files: Files) -> None:
    if files.checkpoint:
        checkpoint.save(run.session, files.checkpoint)
    if files.plot:
        from . import pictures

        write_atomically(files.plot, pictures.training(run.session, run.history(), split.judged, "png"))


def _returns(run: Run) -> tuple[dict[str, Any], dict[str, Any]]:
    """In an environment: the mean return of the latest episodes of training, and that of the test's."""
    ended = run.history().get("return", [])
    train = {"episodes": len(ended), "return": fmean(ended[-_EPISODES:])} if ended else {}
    if run.environment is None or "test-policy" not in run.session.manifest.settings:
        return train, {}
    return train, {"return": fmean(interaction.tested(run.session, run.environment, run.data, _EPISODES))}


def results(run: Run, split: sources.Split, seconds: float) -> dict[str, Any]:
    """The loss is the first objective on all the training data, as the reports are."""
    session, traffic = run.session, run.traffic
    manifest = session.manifest
    reports = [key for family in manifest.reports for key in session.members(family)]

    def values(keys: list[str], data: Mapping[str, Any]) -> dict[str, Any]:
        count = feeding.example_count(session, data) or session.progress.examples or 1
        found = feeding.summary(session, keys, data, count) if keys else {}
        return {key: value.tolist() for key, value in found.items()}

    train = values(list(dict.fromkeys([*manifest.objectives[:1], *reports])), split.judged)
    loss = train[manifest.objectives[0]] if manifest.objectives else None
    result = {"steps": session.progress.position.step, "loss": loss, "seconds": round(seconds, 3), **traffic}
    parts = {
        "train": {key: train[key] for key in reports},
        "test": values(list(train), split.test) if split.test and reports else {},
    }
    parts["test"] = {key: value for key, value in parts["test"].items() if key in reports}
    return result | {part: returns | found for (part, found), returns in zip(parts.items(), _returns(run), strict=True)}


def _print(result: dict[str, Any], profile: Profile | None, as_json: bool) -> None:
    if as_json:
        print(json.dumps(_finite(result | ({"profile": profile_as_json(profile)} if profile else {}))))
        return
    loss = "" if result["loss"] is None else f", loss {result['loss']:.6g}"
    print(f"{result['steps']} steps in {result['seconds']:.1f} s{loss}")
    for part in ("train", "test"):
        for key, value in result[part].items():
            print(f"{part} {key} {value:.6g}" if isinstance(value, float) else f"{part} {key} {value}")
    if profile:
        print_profile(profile)


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    return (
        [_finite(x) for x in value]
        if isinstance(value, list)
        else None
        if isinstance(value, float) and not math.isfinite(value)
        else value
    )
