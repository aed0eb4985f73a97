"""Parts a step's tasks into those that find the update, and the update, which can be rehearsed before it is stored.

A model whose stored values are too large to hold twice overwrites them, so it must know first that the new ones are
finite. The update is the assignments, with the formulas of arrays that only they read. So long as the assignments
store nothing, running it changes nothing that it reads.
"""

from __future__ import annotations

from collections.abc import Sequence

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.ir.kinds import Combine

from .loop_ir import Target
from .tasks import Task


def parted(tasks: Sequence[Task], entry: Entry, target: Target) -> tuple[list[Task], list[Task]]:
    """The second part is empty where it costs less to keep the old values."""
    program = entry.program
    stored = sum(volume(program.tensors[name].axes) for name in entry.commits if name in target.in_place)
    if not stored or stored < cost_model.MIN_REHEARSED_NUMBERS:
        return list(tasks), []
    before, update, needed = list[Task](), list[Task](), set(entry.outputs.values())
    for task in reversed(tasks):
        name = task.equation.tensor if task.equation and task.equation.op == Combine.ASSIGN else ""
        is_formula = name in program.tensors and not task.by_example and len(program.definitions[name]) == 1
        if name in entry.commits or (is_formula and program.tensors[name].axes and name not in needed):
            update.append(task)
        else:
            before.append(task)
            needed |= task.reads | task.writes
    return before[::-1], update[::-1]
