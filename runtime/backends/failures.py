"""Turns what generated code reports into errors, after a second try in double precision where that may help."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from eqc.compiler.kernel_lib.abi import Position
from eqc.compiler.kernel_lib.precision import passes_single_precision
from eqc.grammar.diagnostics import Label, Source, Span
from eqc.runtime.errors import Failed

if TYPE_CHECKING:
    from eqc.compiler.guard.failures import Reason


class Row(TypedDict):
    message: str
    hint: str
    is_certain: bool
    """More digits would be of no help."""
    location: tuple[str, int, int] | None
    """The file, and the start and end in it."""


@dataclass(frozen=True)
class Reasons:
    """Why a plan may fail, in a form that can be cached."""

    rows: Sequence[Row]
    texts: Mapping[str, str]

    @classmethod
    def of(cls, reasons: Sequence[Reason]) -> Reasons:
        def row(reason: Reason) -> Row:
            failure, span = reason.failure, reason.span
            location = (span.source.name, span.start, span.end) if span else None
            return Row(message=failure.message, hint=failure.hint, is_certain=failure.is_certain, location=location)

        return cls(list(map(row, reasons)), {r.span.source.name: r.span.source.text for r in reasons if r.span})

    def span(self, row: Row) -> Span | None:
        if not row["location"]:
            return None
        file, start, end = row["location"]
        return Span(Source(file, self.texts[file]), start, end)

    def error(self, row: Row, step: int | None = None) -> Failed:
        span, when = self.span(row), "" if step is None else f"at step {step}"
        return Failed(row["message"], row["hint"], label=Label(span, when) if span else None)


class CheckedExecutor:
    """Stands in for a back end's executor, and raises its failures. `wider` makes the same one in double precision."""

    def __init__(self, executor: Any, reasons: Reasons, wider: Callable[[], CheckedExecutor] | None = None) -> None:
        self.executor, self.reasons, self.wider = executor, reasons, cache(wider) if wider else None
        self.active, self.may_retry = executor, not all(row["is_certain"] for row in reasons.rows)

    def sizes(self, batch: int) -> dict[str, int]:
        return dict(self.executor.sizes(batch))

    def start(self, inputs: Mapping[str, Any], batch: int | None = None, count: int = 1) -> None:
        """It begins in the precision that was asked for, so that a result does not depend on earlier calls."""
        self.inputs, self.batch, self.count = inputs, batch, count
        self.active = self.executor if (wide_enough := self.wide_enough(inputs)) is self else wide_enough
        self.active.start(inputs, batch, count)

    def wide_enough(self, inputs: Mapping[str, Any]) -> CheckedExecutor:
        """The one that can hold these inputs' whole numbers."""
        is_long = self.wider and any(_is_long_integer(inputs[name]) for name in self.executor.plan.inputs)
        return self.wider() if self.wider and is_long else self

    def refresh(self, name: str, at: tuple[Any, ...]) -> None:
        self.active.refresh(name, at)

    def advance(self, position: Position, seed: int, steps: int = 1) -> Any:
        if self.active is not self.executor:
            return self.active.advance(position, seed, steps)
        wider = self.wider if self.may_retry else None
        values, before = self.executor.changed() if wider else {}, replace(position)
        losses = self.executor.advance(position, seed, steps)
        if (number := self.executor.failure()) == math.inf:
            return losses
        row = self.reasons.rows[int(number)]
        if not wider or row["is_certain"]:
            raise self.reasons.error(row, position.step if self.executor.changed() else None)
        self.active, inputs = wider(), copy(self.inputs)
        inputs.update(values)  # type: ignore[attr-defined]
        self.active.start(inputs, self.batch, self.count)
        vars(position).update(vars(before))
        return self.active.advance(position, seed, steps)

    def outputs(self) -> dict[str, Any]:
        return dict(self.active.outputs())

    def changed(self) -> dict[str, Any]:
        return dict(self.active.changed())

    def finite(self) -> list[str]:
        """What is finite in double precision may not be in single."""
        return list(self.executor.finite()) if self.active is self.executor else []

    @property
    def can_overwrite(self) -> bool:
        """Only a CPU's plan for a very large model can."""
        return self.active is self.executor and bool(getattr(self.executor, "update", 0))

    def donate(self, names: Collection[str]) -> None:
        """The next `advance` may overwrite these inputs, unless its step fails or leaves a value that is not finite."""
        self.executor.donate(names)

    @property
    def has_overwritten(self) -> bool:
        """Since `donate`."""
        return bool(self.executor.has_overwritten)

    def timings(self) -> Any:
        return self.active.timings()


def _is_long_integer(value: Any) -> bool:
    is_integer = isinstance(value, np.ndarray) and not isinstance(value, np.memmap) and value.dtype.kind in "iu"
    return is_integer and passes_single_precision(value)
