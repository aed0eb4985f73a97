"""Finds the equation at which a step first gives a NaN or an infinity, by running it again in the evaluator."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ..compiler.entries import Entry
from ..compiler.order import flatten, order
from ..compiler.pipeline import lower
from ..compiler.program import Equation, reachable
from ..compiler.scalars import INFINITY
from ..grammar.diagnostics import Label
from . import reference
from .arrays import Array
from .backends import Position
from .feeding import Feed
from .graphs import Inputs
from .session import TRAINING


def culprit(feed: Feed, position: Position, steps: int, batch: int | None, count: int) -> tuple[int, Label] | None:
    """The step and the equation. The session's values, at `position`, are sound; `steps` steps later they are not."""
    session, seed = feed.session, feed.session.seed(TRAINING)

    def after(taken: int) -> tuple[Inputs, Position] | None:
        inputs, reached = (
            Inputs(feed.inputs | {k: v for k, v in session.values.items() if k in feed.inputs}),
            replace(position),
        )
        if taken:
            machine = replace(feed, inputs=inputs).start("step", (), batch, count, True)
            losses, inputs = machine.advance(reached, seed, taken), Inputs(inputs | machine.changed())
            if not all(
                np.isfinite(x).all()
                for x in (losses, *(inputs[k] for k in session.manifest.having("param") if k in inputs))
            ):
                return None
        return inputs, reached

    sound, broken, back, state = 0, steps, 1, after(0)
    while broken - sound > 1:  # it is mostly one of the last steps
        taken, back = max(broken - back, (sound + broken) // 2), 2 * back
        found = after(taken)
        sound, broken, state = (taken, broken, found) if found else (sound, taken, state)
    assert state
    entry = lower(replace(session.build.entry(feed.request("step")), digits=None), keep_names=True)
    evaluator = reference.Machine(entry, float(np.finfo(session.dtype).max))
    evaluator.start(state[0], batch, count)
    evaluator.advance(state[1], seed)
    params = (entry.commits[key] for key in session.manifest.having("param") if key in entry.commits)
    label = _first(entry, evaluator.arrays, [*entry.outputs.values(), *params], session.dtype)
    return (state[1].step, label) if label else None


def _first(entry: Entry, arrays: Mapping[str, Array], results: Iterable[str], dtype: str) -> Label | None:
    """Only what reaches a broken result counts. An infinity that the spec itself writes, as in a mask, does not."""
    program, largest = entry.program, np.finfo(dtype).max
    wrong = {name: ~(np.abs(array) <= largest) for name, array in arrays.items()}

    def broken(names: Iterable[str]) -> list[str]:
        return [name for name in names if wrong[name].any()]

    def is_to_blame(equation: Equation) -> bool:
        meant = equation.body.has(INFINITY) and not np.isnan(arrays[equation.tensor]).any()
        return equation.tensor in suspects and equation.span is not None and not meant

    suspects = set(reachable(broken(results)[:1], lambda name: broken(program.sources(name))))
    for item in order(program):
        if found := list(filter(is_to_blame, flatten([item]))):  # in a recurrence, the one that fails at most turns
            first = max(
                found, key=lambda equation: _turns(wrong[equation.tensor], program.tensors[equation.tensor].examples)
            )
            values = arrays[first.tensor]
            what = "a NaN" if np.isnan(values).any() else "an infinity"
            assert first.span
            return Label(first.span, f"{'its derivative' if first.note == 'gradient' else 'this'} first gives {what}")
    return None


def _turns(wrong: Array, examples: int) -> int:
    return int(np.sum(wrong.any(tuple(axis for axis in range(wrong.ndim) if axis != examples))))
