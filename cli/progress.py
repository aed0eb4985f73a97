"""The progress bars, on standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


@contextmanager
def progress_bar(steps: int) -> Iterator[Callable[[int, float], None]]:
    """It is drawn between chunks of steps, because a thread of its own would take a core from training."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False)
    task = bar.add_task("", total=steps)

    def show(taken: int, loss: float) -> None:
        bar.update(task, completed=taken, description=f"loss {loss:<9.4g}")
        bar.start()  # only now, since until the first step the line tells what is being compiled
        bar.refresh()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


@contextmanager
def judging_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Only on a terminal, and only while links are waiting. It has no thread, since workers are forked meanwhile."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False,
        redirect_stderr=False, disable=not sys.stderr.isatty(),
    )  # fmt: skip
    task = bar.add_task("")

    def show(file: str, done: int, total: int) -> None:
        bar.update(task, description=file, completed=done, total=total)
        if done < total:
            bar.start()
            bar.refresh()
        else:
            bar.live.stop()

    try:
        yield show
    finally:
        bar.live.stop()
