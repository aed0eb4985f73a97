"""Reorders tasks so that few large tensors are alive together.

A sum over the examples, such as a weight's gradient, goes as early as it can, since it may be the last to need its
operands. What it alone reads goes with it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from eqc.compiler.ir.program import reachable

from .tasks import Task


def with_early_sums(tasks: Sequence[Task], sums: Iterable[str]) -> list[Task]:
    writers, readers = dict[str, list[Task]](), dict[str, list[Task]]()
    for task in tasks:
        for users, names in ((writers, task.writes), (readers, task.reads)):
            for name in names:
                users.setdefault(name, []).append(task)

    def own_sources(task: Task) -> Iterator[Task]:
        for name in (name for name in task.reads if len(readers[name]) == 1):
            if all(writer.by_example and writer.equation for writer in writers.get(name, ())):
                yield from writers.get(name, ())

    ordered = list(tasks)
    for name in sorted(sums):
        if all(task.equation for task in writers[name]):
            group = set(reachable(writers[name], own_sources))
            sources = {source for task in group for source in task.reads}
            last = max(map(ordered.index, group))
            rest = [task for task in ordered[:last] if task not in group]
            ready = max((k + 1 for k, task in enumerate(rest) if task.writes & sources), default=0)
            ordered[: last + 1] = [*rest[:ready], *(task for task in ordered if task in group), *rest[ready:]]
    return ordered
