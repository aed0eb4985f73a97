"""Finds the equation that first gives a NaN or an infinity, by running it again in the interpreter."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from eqc.compiler.analysis.dependence import flatten, order
from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.driver.pass_manager import LoweringTarget
from eqc.compiler.driver.pipeline import lower
from eqc.compiler.guard.stored_values import BROKEN, OBJECTIVE
from eqc.compiler.ir.expr import INFINITY
from eqc.compiler.ir.kinds import Origin
from eqc.compiler.ir.program import Equation, reachable
from eqc.compiler.kernel_lib.abi import Position
from eqc.grammar.diagnostics import Label
from eqc.runtime.data.graphs import Inputs

from .backends import reference
from .feeding import Feed
from .manifest import Array, RequestKind
from .session import Stream


@dataclass(frozen=True)
class Finding:
    step: int
    broken: list[str]
    """The stored names that this step makes infinite or NaN."""
    label: Label | None
    is_meant: bool
    """They are states, and their infinities are ones that the spec writes."""
    has_loss: bool
    """The loss itself is finite, though the step gives a NaN in its place to end the stretch."""


def last_sound(
    feed: Feed, position: Position, steps: int, batch: int | None, count: int, unbounded: Collection[str]
) -> tuple[Inputs, Position]:
    """The inputs of the first step that fails. Those of `feed`, at `position`, are sound, and `steps` later are not."""
    session = feed.session

    def after(taken: int) -> tuple[Inputs, Position] | None:
        executor, reached = feed.start(RequestKind.STEP, (), batch, count, True), replace(position)
        losses, changed = executor.advance(reached, session.seed(Stream.TRAINING), taken), executor.changed()
        is_sound = np.isfinite(losses).all() and not session.broken(changed, feed.inputs, unbounded)
        return (Inputs(feed.inputs | changed), reached) if is_sound else None

    sound, broken, back, state = 0, steps, 1, (feed.inputs, position)
    while broken - sound > 1:  # it is mostly one of the last steps
        taken, back = max(broken - back, (sound + broken) // 2), 2 * back
        found = after(taken)
        sound, broken, state = (taken, broken, found) if found else (sound, taken, state)
    return state


def in_step(feed: Feed, position: Position, batch: int | None, count: int, unbounded: Collection[str]) -> Finding:
    session, position = feed.session, replace(position)
    entry, interpreter = _replayed(feed, RequestKind.STEP, (), position, session.seed(Stream.TRAINING), batch, count)
    outputs = interpreter.outputs()
    flags = {key.removeprefix(BROKEN): flag > 0 for key, flag in outputs.items() if key.startswith(BROKEN)}
    suspects = session.broken(interpreter.changed(), feed.inputs, unbounded)
    broken = [key for key in entry.commits if flags.get(key, key in suspects)]
    loss = OBJECTIVE if flags else "loss"
    has_loss = bool(np.isfinite(outputs.get(loss, 0)))
    if suspects and has_loss and not broken:
        return Finding(position.step, suspects, None, True, True)
    results = [entry.commits[key] for key in broken] if has_loss else [entry.outputs[loss]]
    label = _first(entry, interpreter.arrays, results, session.dtype, has_loss)
    label = label or _first(entry, interpreter.arrays, results, session.dtype)
    return Finding(position.step, broken, label, False, has_loss)


def in_evaluation(feed: Feed, kind: RequestKind, keys: Iterable[str], draws: int, count: int) -> Label | None:
    """`draws` is the number of the evaluation."""
    entry, interpreter = _replayed(feed, kind, keys, Position(draws), feed.session.seed(Stream.EVALUATION), None, count)
    return _first(entry, interpreter.arrays, entry.outputs.values(), feed.session.dtype, True)


def _replayed(
    feed: Feed, kind: RequestKind, keys: Iterable[str], position: Position, seed: int, batch: int | None, count: int
) -> tuple[Entry, reference.ReferenceExecutor]:
    entry = lower(feed.session.build.entry(feed.request(kind, list(keys))), LoweringTarget.TRACING)
    interpreter = reference.ReferenceExecutor(entry, float(np.finfo(feed.session.dtype).max))
    interpreter.start(feed.inputs, batch, count)
    interpreter.advance(position, seed)
    return entry, interpreter


def _first(
    entry: Entry, arrays: Mapping[str, Array], results: Iterable[str], dtype: str, may_pass_on: bool = False
) -> Label | None:
    """Only what reaches a broken result counts. An infinity that the spec itself writes, as in a mask, does not.

    With `may_pass_on`, neither does one that an equation has only read.
    """
    program, largest = entry.program, np.finfo(dtype).max
    wrong = {name: ~(np.abs(array) <= largest) for name, array in arrays.items()}

    def broken(names: Iterable[str]) -> list[str]:
        return [name for name in names if wrong[name].any()]

    def is_to_blame(equation: Equation) -> bool:
        if equation.tensor not in suspects or equation.span is None:
            return False
        has_read_one = may_pass_on and is_written.intersection(program.ancestors(program.sources(equation.tensor)))
        return bool(np.isnan(arrays[equation.tensor]).any() or not (equation.body.has(INFINITY) or has_read_one))

    suspects = set(reachable(broken(results)[:1], lambda name: broken(program.sources(name))))
    is_written = {
        name for name in suspects
        if program.tensors[name].is_input or any(e.body.has(INFINITY) for e in program.definitions[name])
    }  # fmt: skip
    for item in order(program):
        if found := list(filter(is_to_blame, flatten([item]))):  # in a recurrence, the one that fails most often
            first = max(found, key=lambda e: _failing_iterations(wrong[e.tensor], program.tensors[e.tensor].examples))
            values = arrays[first.tensor]
            what = "a NaN" if np.isnan(values).any() else "an infinity"
            assert first.span
            return Label(
                first.span, f"{'its derivative' if first.note == Origin.GRADIENT else 'this'} first gives {what}"
            )
    return None


def _failing_iterations(wrong: Array, examples: int) -> int:
    return int(np.sum(wrong.any(tuple(axis for axis in range(wrong.ndim) if axis != examples))))
