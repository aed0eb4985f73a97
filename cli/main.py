"""The options of each command, and the exit status."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from ..grammar.diagnostics import Error
from ..runtime.ranks import started

app = typer.Typer(
    help="Compile the equations of deep learning into trained models.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Spec = Annotated[str, typer.Argument(help="A .eq file, file.eq:SECTION, or a model of the library.")]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Override a size or a constant.")]
Data = Annotated[
    str | None,
    typer.Option(help="An .npz, .npy, .csv, .tsv or .txt file, a folder of .npy files, or a built-in data set."),
]
Bind = Annotated[
    list[str] | None, typer.Option(metavar="NAME=COLUMNS", help="Take an input from other columns or arrays.")
]
Backend = Annotated[str, typer.Option(help="cpu, cuda or numpy.")]
Dtype = Annotated[str | None, typer.Option(help="float32 (the default) or float64.")]
Seed = Annotated[int | None, typer.Option(help="Fixes first values, minibatches and draws.")]
Held = Annotated[str | None, typer.Option(help="Held-out data, in place of the arrays named NAME_test.")]
HeldShare = Annotated[float | None, typer.Option(help="Hold out this share of the rows as the test.")]
Epochs = Annotated[int | None, typer.Option(help="Passes over the data.")]
StepCount = Annotated[int | None, typer.Option(help="Steps to take; from a checkpoint, further steps.")]
Batch = Annotated[int | None, typer.Option(help="Examples in a step. The default is the spec's, or all.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="The time limit for each claim.")]
Steps = Annotated[bool, typer.Option("--steps", help="Show how each verdict was reached.")]


@app.command()
def check(
    spec: Spec,
    explain: Annotated[bool, typer.Option("--explain", help="Echo each line as it was read.")] = False,
    settings: Set = None,
) -> None:
    """Read a spec, and list its names and shapes."""
    from .inspect import check

    check(spec, settings or [], explain)


@app.command()
def derive(
    spec: Spec,
    of: Annotated[
        str | None, typer.Option(metavar="NAME", help="What to differentiate. The default is each objective, or L.")
    ] = None,
    wrt: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="What to differentiate by. The default is the parameters.")
    ] = None,
    form: Annotated[str, typer.Option("--format", help="unicode, latex, or eq for claims to verify.")] = "unicode",
) -> None:
    """Print the backward pass as equations."""
    from ..runtime.derivation import derive

    print(derive(spec, of, wrt, form), end="")


@app.command()
def verify(
    files: Annotated[list[str], typer.Argument(help="Specs, documents, FILE:SECTION, folders, or library names.")],
    timeout: Timeout = 10,
    steps: Steps = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdicts as a JSON list.")] = False,
) -> None:
    """Prove, check or refute each claim."""
    from .verify import verify

    raise typer.Exit(verify(files, timeout, steps, as_json))


@app.command()
def train(
    spec: Annotated[str | None, typer.Argument(help="A .eq file, file.eq:SECTION, or a model of the library.")] = None,
    data: Data = None,
    test: Held = None,
    environment: Annotated[str | None, typer.Option(help="The id of a Gymnasium environment to act in.")] = None,
    test_fraction: HeldShare = None,
    bind: Bind = None,
    epochs: Epochs = None,
    steps: StepCount = None,
    batch_size: Batch = None,
    seed: Seed = None,
    settings: Set = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a checkpoint here.")] = None,
    resume: Annotated[str | None, typer.Option(help="Go on from this checkpoint.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the loss, and a one-dimensional fit, in this PNG file.")
    ] = None,
    log: Annotated[Path | None, typer.Option(help="Add a line of JSON to this file as training goes on.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")] = False,
    profile: Annotated[bool, typer.Option("--profile", help="Show the time that each equation takes.")] = False,
    backend: Backend = "cpu",
    dtype: Dtype = None,
) -> None:
    """Train a model."""
    from .options import Common
    from .train import Files, Length, Test, train

    train(
        Common(spec, settings or [], data, bind or [], backend, dtype, seed),
        Test(test, test_fraction),
        environment,
        Length(steps, epochs, batch_size),
        resume,
        Files(output, plot, log),
        as_json,
        profile,
    )


@app.command()
def run(
    spec: Annotated[str, typer.Argument(help="A checkpoint, or a spec.")],
    output: Annotated[str, typer.Option(metavar="NAME", help="The name to evaluate.")],
    data: Data = None,
    bind: Bind = None,
    count: Annotated[int | None, typer.Option(help="How many samples to draw, or characters to add.")] = None,
    prompt: Annotated[str | None, typer.Option(help="A text to continue.")] = None,
    file: Annotated[Path | None, typer.Option("-o", help="Write an .npy, .npz, .csv, .tsv, .txt or .png file.")] = None,
    seed: Seed = None,
    settings: Set = None,
    backend: Backend = "cpu",
    dtype: Dtype = None,
) -> None:
    """Evaluate a name: predictions, or samples."""
    from .options import Common
    from .run import run

    run(Common(spec, settings or [], data, bind or [], backend, dtype, seed), output, count, prompt, file)


@app.command("compile")
def compile_(
    spec: Spec,
    output: Annotated[Path, typer.Option("--output", "-o", help="The Python file to write.")],
    settings: Set = None,
    data: Data = None,
    bind: Bind = None,
    backend: Backend = "cpu",
    dtype: Dtype = None,
) -> None:
    """Write a module that runs without eqc."""
    from .options import Common
    from .run import write_module

    write_module(Common(spec, settings or [], data, bind or [], backend, dtype, None), output)


@app.command()
def report(
    spec: Annotated[str, typer.Argument(help="A spec, a checkpoint, a document, or a file of the library.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    data: Data = None,
    test: Held = None,
    test_fraction: HeldShare = None,
    bind: Bind = None,
    epochs: Epochs = None,
    steps: StepCount = None,
    batch_size: Batch = None,
    seed: Seed = None,
    settings: Set = None,
    timeout: Timeout = 10,
    backend: Backend = "cpu",
    dtype: Dtype = None,
) -> None:
    """Write a page of equations, gradients, verdicts and curves."""
    from .options import Common
    from .report import report
    from .train import Length, Test

    options = Common(spec, settings or [], data, bind or [], backend, dtype, seed)
    raise typer.Exit(report(options, Test(test, test_fraction), Length(steps, epochs, batch_size), timeout, output))


@app.command("list")
def list_(word: Annotated[str, typer.Argument(help="List only what mentions this, equations included.")] = "") -> None:
    """List the library's files and systems, and the data sets."""
    from .library import list_library

    list_library(word)


@app.command()
def show(
    name: Annotated[str, typer.Argument(help="An equation's tag, such as 7.25, or the name of a system.")],
    timeout: Timeout = 10,
    steps: Steps = False,
) -> None:
    """Print an equation of the library with its verdict, or a system."""
    from .library import show

    raise typer.Exit(show(name, timeout, steps))


def main() -> None:
    gc.set_threshold(100_000)  # most of what a command makes lasts until its end
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="eqc")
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
