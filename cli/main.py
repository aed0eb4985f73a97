"""The options of each command, and the exit status."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import argument, option

from eqc.grammar.diagnostics import Error
from eqc.runtime.mpi import started

if TYPE_CHECKING:
    from .options import Common
    from .splits import Test
    from .train import Length

INTERRUPTED = 130
Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _file(*names: str, **details: Any) -> Decorator:
    return option(*names, type=click.Path(path_type=Path, readable=False), **details)


_SPEC = "SPEC is a .eq file, file.eq:SECTION, a document, or a model of the library."
_SET = option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Override a size or a constant.")
_SEED = option("--seed", type=int, help="Fixes first values, minibatches and draws.")
_TIMEOUT = option("--timeout", default=10.0, metavar="SECONDS", show_default=True, help="The limit for each claim.")
_SHOW_STEPS = option("--steps", is_flag=True, help="Show how each verdict was reached.")
_FAIL_ON = option(
    "--fail-on",
    type=click.Choice(["unknown", "refuted"]),
    default="unknown",
    show_default=True,
    help="With refuted, what is unknown or not read does not fail the run.",
)
_WATCH = option("--watch", "watches", is_flag=True, help="Run again whenever a file that it reads changes.")
_WEIGHTS = option("--weights", metavar="SOURCE", help="A safetensors file, a model's folder, or a Hugging Face id.")
_DATA = _together(
    option(
        "--data",
        help="A table, .npz, .npy, .txt or picture; a folder of .npy or of pictures; or a built-in set.",
    ),
    option("--bind", multiple=True, metavar="NAME=COLUMNS", help="Take an input from other columns or arrays."),
    option("--encoding", help="That of a .csv, .tsv or .txt file. The default is UTF-8."),
    option("--drop-missing", is_flag=True, help="Leave out a table's rows that lack a value, and count them."),
    _SET,
)
_COMMON = _together(
    _DATA,
    option("--backend", default="cpu", help="cpu (the default), cuda or numpy."),
    option("--dtype", help="float32 (the default) or float64."),
)
_TRAINING = _together(
    _COMMON,
    _WEIGHTS,
    option("--test", help="Held-out data, in place of the arrays named NAME_test."),
    option("--test-fraction", type=float, help="Hold out this share of the rows as the test."),
    option("--epochs", type=int, help="Passes over the data."),
    option("--steps", type=int, help="Steps to take; from a checkpoint, further steps."),
    option("--batch-size", type=int, help="Examples in a step. The default is the spec's, or all."),
    _SEED,
)


def _common(given: dict[str, Any]) -> Common:
    from .options import Common

    keys = "spec", "settings", "data", "bind", "backend", "dtype", "seed", "encoding", "drop_missing", "weights"
    fields: list[Any] = [given.get(key) for key in keys]
    return Common(*fields)


def _training(given: dict[str, Any]) -> tuple[Common, Test, Length]:
    from .splits import Test
    from .train import Length

    length = Length(given["steps"], given["epochs"], given["batch_size"])
    return _common(given), Test(given["test"], given["test_fraction"]), length


@click.group()
def app() -> None:
    """Compile the equations of deep learning into trained models."""


@app.command(epilog=_SPEC)
@argument("spec")
@option("--explain", is_flag=True, help="Echo each line as it was read.")
@option("--json", "as_json", is_flag=True, help="Print the names, shapes and diagnostics as one JSON object.")
@_WATCH
@_SET
def check(spec: str, explain: bool, as_json: bool, watches: bool, settings: list[str]) -> None:
    """Read a spec, and list its names and shapes."""
    from .inspect import check, check_as_json, watch_spec

    run = partial(check_as_json if as_json else check, spec, settings, explain)
    if watches:
        watch_spec(run, spec, not as_json)
    sys.exit(run())


@app.command(epilog=_SPEC)
@argument("spec")
@option("--of", metavar="NAME", help="What to differentiate. The default is each objective, or L.")
@option("--wrt", metavar="NAME", multiple=True, help="What to differentiate by. The default is the parameters.")
@option("--format", "form", default="unicode", help="unicode (the default), latex, or eq for claims to verify.")
def derive(spec: str, of: str | None, wrt: list[str], form: str) -> None:
    """Print the backward pass as equations."""
    from eqc.runtime.model import derive

    print(derive(spec, of, wrt, form), end="")


@app.command(epilog="FILES are specs, documents, FILE:SECTION, folders, or names of the library.")
@argument("files", nargs=-1, required=True)
@_TIMEOUT
@_SHOW_STEPS
@option("--json", "as_json", is_flag=True, help="Print the verdicts as a JSON list.")
@option("--all", "lists_all", is_flag=True, help="List every display of a document, with its role.")
@_FAIL_ON
@_WATCH
def verify(
    files: list[str], timeout: float, steps: bool, as_json: bool, lists_all: bool, fail_on: str, watches: bool
) -> None:
    """Prove, check or refute each claim."""
    from .verify import verify, watch_files

    run = partial(verify, files, timeout, steps, as_json, lists_all, fail_on)
    if watches:
        watch_files(run, files, not as_json)
    sys.exit(run())


@app.command(epilog="DOCUMENT is a .tex, .md or .ipynb file, or DOCUMENT:SECTION.")
@argument("document")
@_TIMEOUT
def extract(document: str, timeout: float) -> None:
    """Print the spec that a document is read as."""
    from .extract import extract

    print(extract(document, timeout), end="")


@app.command(epilog=_SPEC + " It may also be a checkpoint, whose values it starts from.")
@argument("spec")
@_DATA
@option("--backend", help="cpu, cuda or numpy. The default is numpy for a small fit, which then compiles nothing.")
@_SEED
@_file("--output", "-o", help="Write a checkpoint here.")
@_file("--plot", help="Draw the fit, its confidence band and the residuals in this PNG file.")
@option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def fit(output: Path | None, plot: Path | None, as_json: bool, **given: Any) -> None:
    """Minimise until it converges, and print estimates with their errors."""
    from .fit import fit

    sys.exit(fit(_common(given), given["backend"], output, plot, as_json))


@app.command(epilog=_SPEC)
@argument("spec", required=False)
@_TRAINING
@option("--environment", help="The id of a Gymnasium environment to act in.")
@_file("--output", "-o", help="Write a checkpoint here.")
@option("--resume", help="Go on from this checkpoint.")
@_file("--plot", help="Draw the loss, and a one-dimensional fit, in this PNG file.")
@_file("--log", help="Add a line of JSON to this file as training goes on.")
@option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@option("--profile", is_flag=True, help="Show the time that each equation takes.")
def train(environment: str | None, resume: str | None, as_json: bool, profile: bool, **given: Any) -> None:
    """Train a model."""
    from .train import Files, train

    options, test, length = _training(given)
    files = Files(given["output"], given["plot"], given["log"])
    train(options, test, environment, length, resume, files, as_json, profile)


@app.command(epilog=_SPEC + " It may also be a checkpoint.")
@argument("spec")
@option("--output", metavar="NAME", required=True, help="The name to evaluate.")
@option("--count", type=int, help="How many samples to draw, or tokens to add.")
@option("--prompt", help="A text to continue, or to evaluate the output on.")
@_file("-o", "file", help="Write an .npy, .npz, .csv, .tsv, .txt or .png file.")
@_COMMON
@_WEIGHTS
@_SEED
def run(output: str, count: int | None, prompt: str | None, file: Path | None, **given: Any) -> None:
    """Evaluate a name: predictions, or samples."""
    from .run import run

    run(_common(given), output, count, prompt, file)


@app.command("compile", epilog=_SPEC)
@argument("spec")
@_file("-o", "file", help="The Python file to write.")
@option("--to", "framework", type=click.Choice(["torch", "jax"]), help="Write source for this framework.")
@option("--output", "outputs", multiple=True, metavar="NAME", help="With --to, a result of the forward pass.")
@option("--optimiser", "--optimizer", "has_optimiser", is_flag=True, help="With --to, write the spec's optimiser too.")
@option("--edges", "has_edges", is_flag=True, help="With --to, take each graph as a list of edges.")
@option("--time-passes", is_flag=True, help="Show the time that each pass of the compiler takes.")
@_COMMON
def compile_(
    file: Path | None,
    framework: str | None,
    outputs: list[str],
    has_optimiser: bool,
    has_edges: bool,
    time_passes: bool,
    **given: Any,
) -> None:
    """Write a module that runs without eqc: Numba's kernels, or source for PyTorch or JAX."""
    from .pass_times import timing_passes
    from .run import write_module

    if not framework and not file and len(outputs) == 1:  # kernels have no choice of results, so there it is the file
        file, outputs = Path(outputs[0]), []
    if not file:
        raise click.UsageError("Missing option '-o', the file to write.")
    if not framework and (outputs or has_optimiser or has_edges):
        raise click.UsageError("--output NAME, --optimiser and --edges need --to torch or --to jax.")
    with timing_passes() if time_passes else nullcontext():
        write_module(_common(given), file, framework, outputs, has_optimiser, has_edges)


@app.command(epilog=_SPEC + " It may also be a checkpoint, or a document.")
@argument("spec")
@_file("--output", "-o", required=True, help="The HTML file to write.")
@_TRAINING
@_TIMEOUT
@_FAIL_ON
def report(output: Path, timeout: float, fail_on: str, **given: Any) -> None:
    """Write a page of equations, gradients, verdicts and curves."""
    from .report import report

    sys.exit(report(*_training(given), timeout, output, fail_on))


@app.command("list", epilog="With a WORD, only what mentions it is listed, equations included.")
@argument("word", default="")
def list_(word: str) -> None:
    """List the library's files and systems, and the data sets."""
    from .library import list_library

    list_library(word)


@app.command(epilog="NAME is an equation's tag, such as 7.25, or the name of a system.")
@argument("name")
@_TIMEOUT
@_SHOW_STEPS
def show(name: str, timeout: float, steps: bool) -> None:
    """Print a library equation with its verdict, or a system."""
    from .library import show

    sys.exit(show(name, timeout, steps))


@app.command()
def lsp() -> None:
    """Serve an editor on standard input and output."""
    from .lsp.server import serve

    serve()


@app.command()
@option("--clear", is_flag=True, help="Delete all that eqc has written there.")
def cache(clear: bool) -> None:
    """Show where compiled code is kept, and how much of it."""
    from . import cache

    cache.clear() if clear else cache.show()


def main() -> None:
    gc.set_threshold(100_000)  # most of what a command makes lasts until its end
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(prog_name="eqc", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except Exception as error:
        message, status = _explained(error)
        started().fail(message, status)
        sys.exit(status)


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, Error):
        return str(error), error.exit_status
    if isinstance(error, MemoryError):
        return "error: there is not enough memory; use smaller sizes or a smaller batch", 2
    if os.environ.get("EQC_TRACEBACK"):
        return "".join(traceback.format_exception(error)), 3
    if isinstance(error, OSError):
        return f"error: {error}", 2
    return f"error: eqc has a bug: {type(error).__name__}: {error}\n  = EQC_TRACEBACK=1 shows where", 3
