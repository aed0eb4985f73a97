"""The progress bar, on standard error."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


@contextmanager
def progress_bar(steps: int) -> Iterator[Callable[[int, float], None]]:
    """It is drawn between chunks of steps, because a thread of its own would take a core from training."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as bar:
        task = bar.add_task("compiling", total=steps)
        bar.refresh()
        yield lambda taken, loss: bar.update(task, completed=taken, description=f"loss {loss:<9.4g}", refresh=True)
