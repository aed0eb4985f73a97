"""Turns what generated code reports into errors, after a second try in double precision where that may help."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Label, Source, Span
from eqc.runtime.errors import Failed

if TYPE_CHECKING:
    from eqc.compiler.guard.failures import Reason

    from .select import Position


@dataclass(frozen=True)
class Reasons:
    """Why a plan may fail, in a form that can be cached."""

    rows: Sequence[Sequence[Any]]
    """Each one's message, its hint, whether more digits would be of no help, and its file, start and end."""
    texts: Mapping[str, str]

    @classmethod
    def of(cls, reasons: Sequence[Reason]) -> Reasons:
        places = [(r.span.source.name, r.span.start, r.span.end) if r.span else ("", 0, 0) for r in reasons]
        rows = [
            [reason.failure.message, reason.failure.hint, reason.failure.is_certain, *place]
            for reason, place in zip(reasons, places, strict=True)
        ]
        return cls(rows, {reason.span.source.name: reason.span.source.text for reason in reasons if reason.span})

    def is_certain(self, number: int) -> bool:
        return bool(self.rows[number][2])

    def diagnostic(self, number: int, step: int | None = None) -> Diagnostic:
        message, hint, _, file, start, end = self.rows[number]
        when = "" if step is None else f"at step {step}"
        labels = (Label(Span(Source(file, self.texts[file]), start, end), when),) if file else ()
        return Diagnostic(Code.FAILED, message, labels, (hint,) if hint else ())


class Watched:
    """Stands in for a back end's machine, and raises its failures. `wider` makes the same one in double precision."""

    def __init__(self, machine: Any, reasons: Reasons, wider: Callable[[], Watched] | None = None) -> None:
        self.machine, self.reasons, self.wider = machine, reasons, cache(wider) if wider else None
        self.active = machine

    def sizes(self, batch: int) -> dict[str, int]:
        return dict(self.machine.sizes(batch))

    def start(self, inputs: Mapping[str, Any], batch: int | None = None, count: int = 1) -> None:
        """It begins in the precision that was asked for, so that a result does not depend on earlier calls."""
        self.inputs, self.batch, self.count = inputs, batch, count
        is_long = self.wider and any(_is_long_integer(inputs[name]) for name in self.machine.plan.inputs)
        self.active = self.wider() if self.wider and is_long else self.machine
        self.active.start(inputs, batch, count)

    def advance(self, position: Position, seed: int, steps: int = 1) -> Any:
        if self.active is not self.machine:
            return self.active.advance(position, seed, steps)
        wider = None if all(map(self.reasons.is_certain, range(len(self.reasons.rows)))) else self.wider
        values, before = self.machine.changed() if wider else {}, replace(position)
        losses = self.machine.advance(position, seed, steps)
        if (number := self.machine.failure()) == math.inf:
            return losses
        if not wider or self.reasons.is_certain(int(number)):
            raise Failed(self.reasons.diagnostic(int(number), position.step if self.machine.changed() else None))
        self.active, inputs = wider(), copy(self.inputs)
        inputs.update(values)  # type: ignore[attr-defined]
        self.active.start(inputs, self.batch, self.count)
        vars(position).update(vars(before))
        return self.active.advance(position, seed, steps)

    def outputs(self) -> dict[str, Any]:
        return dict(self.active.outputs())

    def changed(self) -> dict[str, Any]:
        return dict(self.active.changed())

    def timings(self) -> Any:
        return self.active.timings()


def _is_long_integer(value: Any) -> bool:
    is_whole = isinstance(value, np.ndarray) and not isinstance(value, np.memmap) and value.dtype.kind in "iu"
    return bool(is_whole and value.size and max(int(value.max()), -int(value.min())) >= 2**24)
