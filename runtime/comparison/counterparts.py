"""Looks for the spec's values among those that an implementation has computed.

Numbers are matched one by one, so axes may be in any order, and tensors may be joined or split. In double precision and
on random data, two numbers that agree to nine digits have come from one formula.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eqc.compiler.driver.pass_manager import LoweringTarget
from eqc.compiler.driver.pipeline import lower
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Equation, Program, reachable
from eqc.compiler.kernel_lib.abi import Position
from eqc.runtime.backends.reference import ReferenceExecutor
from eqc.runtime.feeding import Feed
from eqc.runtime.manifest import Array, RequestKind

_MASKED = -1e4
"""An implementation's score below this stands for −∞."""


class Pool:
    def __init__(self, arrays: Sequence[Array], tolerance: float) -> None:
        self.arrays, self.tolerance = arrays, tolerance
        self.numbers = _sorted(arrays)

    def has(self, values: Array) -> bool:
        """A mask or a ramp only passes numbers on, so they must come in arrays of which it has hidden as many."""
        shown = values[np.isfinite(values) & (values != 0)]
        if not self._matches(shown, self.numbers).all():
            return False
        for share in (_masked, _zeros) if shown.size else ():
            if hidden := share(values):
                alike = [x for x in self.arrays if x.size and np.isclose(share(x), hidden, rtol=1e-9)]
                return bool(self._matches(shown, _sorted(alike)).all())
        return True

    def _matches(self, values: Array, numbers: Array) -> Array:
        room = self.tolerance * (np.abs(values) + np.abs(values).max(initial=0) / 1000)
        return np.searchsorted(numbers, values - room, "left") < np.searchsorted(numbers, values + room, "right")


def _masked(array: Array) -> float:
    return float(np.mean(array <= _MASKED))


def _zeros(array: Array) -> float:
    return float(np.mean(array == 0))


def _sorted(arrays: Sequence[Array]) -> Array:
    return np.unique(np.concatenate([[0.0], *(np.ravel(x) for x in arrays)]))


@dataclass(frozen=True)
class Write:
    """What one of the user's equations gives, at once or at one step of a recurrence."""

    equation: Equation
    values: Array


def writes_of(feed: Feed, outputs: Sequence[str], count: int) -> tuple[Program, list[Write]]:
    """In the order of their computation. What is the same on all data, as a mask is, or is whole, is left out."""
    session, writes = feed.session, list[Write]()
    written = session.build.fixed
    names = [n for n in written.ancestors(outputs) if written.tensors[n].role == Role.DEFINED or n in outputs]
    entry = lower(session.build.entry(feed.request(RequestKind.EVALUATE, names)), LoweringTarget.TRACING)
    varying = set(written.descendants(n for n, t in written.tensors.items() if t.is_input and t.role != Role.CONST))

    def note(equation: Equation, values: Array) -> None:
        if equation.tensor in varying and equation.tensor in names and (values != np.round(values)).any():
            writes.append(Write(equation, values))

    executor = ReferenceExecutor(entry)
    executor.evaluate.on_assignment = note
    executor.start(feed.inputs, None, count)
    executor.advance(Position(), 0)
    return written, writes


def first_absent(program: Program, writes: Sequence[Write], pool: Pool) -> int | None:
    """A fused routine shows only its result, so a value counts as right if a later one that is made of it is there."""
    is_there = [pool.has(write.values) for write in writes]
    for k in range(len(writes)):
        if not is_there[k] and not any(is_there[j] for j in _made_of(program, writes, k)):
            return k
    return None


def _made_of(program: Program, writes: Sequence[Write], position: int) -> list[int]:
    """The later writes that come from this one. In a recurrence, a path goes forward in time."""
    reached, later = {writes[position].equation.tensor}, list[int]()
    named = {write.equation.tensor for write in writes}
    for k in range(position + 1, len(writes)):
        sources = reachable(
            program.sources(writes[k].equation.tensor), lambda n: () if n in named else program.sources(n)
        )
        if reached.intersection(sources):
            reached.add(writes[k].equation.tensor)
            later.append(k)
    return later


def first_lost_gradient(program: Program, gradients: Mapping[str, Array], pool: Pool) -> str | None:
    """Going backward. One that is absent counts as right if that of something which it is made of is there."""
    is_there = {name: pool.has(gradient) for name, gradient in gradients.items() if gradient.any()}
    absent = [name for name in is_there if not is_there[name]]
    lost = [name for name in absent if not any(is_there.get(source) for source in program.ancestors([name]))]
    return min(lost, key=lambda name: len(program.descendants([name])), default=None)


def users_of(program: Program, name: str) -> list[str]:
    """The user's names whose own equations read it."""

    def readers(source: str) -> list[str]:
        is_passed = source == name or program.tensors[source].role == Role.TEMPORARY
        return [equation.tensor for equation in program.readers[source]] if is_passed else []

    return [own for own in reachable([name], readers) if own != name and program.tensors[own].role == Role.DEFINED]
