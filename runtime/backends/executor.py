"""What the runtime asks of a back end: inputs go in, steps are taken, and outputs come out."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, Protocol

from eqc.compiler.kernel_lib.abi import Position
from eqc.runtime.manifest import Array


class Executor(Protocol):
    """Runs one compiled request. An evaluation is a single step that changes nothing."""

    def sizes(self, batch: int) -> dict[str, int]:
        """How many numbers each tensor would take."""

    def start(self, inputs: Mapping[str, Any], batch: int | None = None, count: int = 1) -> None:
        """`count` is the number of examples where no input shows it."""

    def refresh(self, name: str, at: tuple[Any, ...]) -> None:
        """The caller has changed these elements of an array that it gave to `start`, and that has no examples."""

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        """Moves `position` on, and gives each step's loss. It stops after one that is not finite."""

    def outputs(self) -> dict[str, Array]:
        """Those of the last step."""

    def changed(self) -> dict[str, Array]:
        """The parameters and state that steps assign."""

    def finite(self) -> Collection[str]:
        """Those of them that need no check, because the steps have seen them to be finite."""
