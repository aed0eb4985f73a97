"""The scheduler's driver: tasks, then phases of fused kernels, then where each tensor is kept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..entries import Entry
from ..program import Program
from ..regions import Region
from ..scalars import EXAMPLES, KEY, STEPS, Read, conjuncts, symbols
from .phases import arrange
from .tasks import Task, tasks, with_partial_sums, with_plain_operands
from .tree import Fetch, Loop, Node, Phase, Plan, Statement, Step, Target, kernels, leaves, read, written


def schedule(entry: Entry, target: Target) -> Plan:
    program, partial = with_plain_operands(entry.program), set[str]()
    if not target.is_device:
        program, partial = with_partial_sums(program)
    entry = replace(entry, program=program)
    every, changing = tasks(entry, partial, target), _changing(entry)
    once = [task for task in every if entry.commits and not task.writes & changing]
    setup, steps = (
        arrange(part, Region(()), program.tensors, target) for part in (once, [t for t in every if t not in once])
    )
    bodies = [kernel.body for kernel, _ in kernels([*setup, *steps])]
    unstored = _forward(bodies, entry, partial)
    in_blocks = _in_blocks(steps, every, entry)
    storage = {
        name: "partial" if name in partial else "block" if name in in_blocks else "whole"
        for name in program.tensors
        if name not in unstored
    }
    return Plan(entry, target, setup, steps, storage)


def _changing(entry: Entry) -> set[str]:
    """What may differ from one step to the next."""
    program = entry.program
    starts = [*entry.commits, *(name for name, tensor in program.tensors.items() if tensor.examples)]
    for equation in program.equations:
        used = symbols(equation.body) | symbols(equation.guard) | {loop.hi for loop in equation.loops}
        starts += [equation.tensor] if used & {EXAMPLES, KEY, STEPS} else []
    return set(program.descendants(starts))


def _forward(bodies: list[list[Node]], entry: Entry, partial: set[str]) -> set[str]:
    """Mark the statements whose value can stay in a variable, and return the tensors that then need no memory."""
    equations = [leaf.equation for body in bodies for leaf in leaves(body) if not isinstance(leaf, Fetch)]
    writers = Counter(equation.tensor for equation in equations)
    unserved = Counter(found.name for equation in equations for found in equation.reads)
    sources: list[Statement] = []

    def walk(body: Iterable[Node], known: frozenset[Read]) -> None:
        for node in body:
            if isinstance(node, Loop):
                walk(node.body, known)
            elif isinstance(node, Statement):
                equation, inner = node.equation, {loop.index for loop in node.equation.loops}
                unserved.subtract(found.name for found in equation.reads if found in known)
                whole = equation.bound == equation.loops and all(symbols(p) & inner for p in conjuncts(equation.guard))
                if (
                    whole
                    and writers[equation.tensor] == 1
                    and node.start == "overwrite"
                    and equation.tensor not in partial
                ):
                    node.forwards, known = True, known | {Read(equation.tensor, *equation.at)}
                    sources.append(node)

    for body in bodies:
        walk(body, frozenset())
    kept = {*entry.outputs.values(), *entry.commits}
    for statement in sources:
        statement.stored = statement.equation.tensor in kept or unserved[statement.equation.tensor] > 0
    return {statement.equation.tensor for statement in sources if not statement.stored}


def _in_blocks(steps: list[Step], every: list[Task], entry: Entry) -> set[str]:
    """The per-example tensors that one phase makes and uses up. They need room for a block, however many examples."""
    program: Program = entry.program
    users: Counter[str] = Counter()
    for step in steps:
        nodes = [node for kernel, _ in kernels([step]) for node in kernel.body]
        alone = isinstance(step, Phase) and step.kind == "examples"
        users.update(dict.fromkeys(read(nodes) | written(nodes), 1 if alone else 2))
    shared = {*entry.outputs.values(), *_across(every)}
    return {name for name, tensor in program.tensors.items() if tensor.examples == 1 == users[name]} - shared


def _across(every: Iterable[Task]) -> Iterator[str]:
    for task in every:
        yield from (*task.across, *_across(task.inner))
