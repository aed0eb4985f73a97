"""The `numpy` back end: the interpreter, behind the interface of a compiled plan's Executor."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.interpreter.interpreter import Interpreter
from eqc.compiler.ir.expr import DATA_SIZE, EXAMPLES, KEY, STEPS
from eqc.compiler.ir.numpy_values import mix
from eqc.compiler.kernel_lib.abi import Position
from eqc.compiler.kernel_lib.kinds import FAILED


class ReferenceExecutor:
    def __init__(self, entry: Entry, largest: float = math.inf) -> None:
        self.entry, self.tensors, self.evaluate = entry, entry.program.tensors, Interpreter(entry.program, largest)

    def sizes(self, batch: int) -> dict[str, int]:
        return {name: math.prod(self.evaluate.shape(name, {EXAMPLES: batch})) for name in self.tensors}

    def start(self, inputs: Mapping[str, Any], batch: int | None = None, count: int = 1) -> None:
        self.given = inputs
        self.inputs = {
            n: inputs[n] if t.examples else self._taken(n, inputs[n]) for n, t in self.tensors.items() if t.is_input
        }
        self.count = next((len(array) for name, array in self.inputs.items() if self.tensors[name].examples), count)
        self.batch, self.order, self.order_epoch = min(batch or self.count, self.count), np.arange(self.count), -1

    def refresh(self, name: str, at: tuple[Any, ...]) -> None:
        if name in self.inputs:
            self.inputs[name] = self._taken(name, self.given[name])

    def advance(self, position: Position, seed: int, steps: int = 1) -> Any:
        losses: list[float] = []
        while len(losses) < steps and all(map(math.isfinite, losses[-1:])):
            if self.batch < self.count and self.order_epoch != position.epoch:
                self._shuffle(seed, position.epoch)
            rows = self.order[position.row : position.row + self.batch]
            inputs = {
                name: self._taken(name, np.asarray(array)[rows]) if self.tensors[name].examples else array
                for name, array in self.inputs.items()
            }
            known = {EXAMPLES: len(rows), DATA_SIZE: self.count, STEPS: position.step, KEY: mix(seed, position.step)}
            self.arrays = self.evaluate(inputs, known)
            self.inputs |= {name: self.arrays[source] for name, source in self.entry.commits.items()}
            position.step, position.row = position.step + 1, (position.row + len(rows)) % self.count
            position.epoch += position.row == 0
            losses.append(float(self.outputs()["loss"]) if self.entry.commits and "loss" in self.entry.outputs else 0.0)
            if self.failure() < math.inf:
                break
        return np.array(losses)

    def _taken(self, name: str, array: Any) -> Any:
        return np.asarray(array, float) + int(self.tensors[name].domain.origin)

    def _shuffle(self, seed: int, epoch: int) -> None:
        positions = np.arange(self.count)
        draws = ((mix(mix(mix(seed, -1), epoch), positions) >> 11) & (2**53 - 1)) * 2.0**-53 * (positions + 1)
        for k, other in enumerate(draws.astype(int).tolist()):
            self.order[k], self.order[other] = self.order[other], k
        self.order_epoch = epoch

    def outputs(self) -> dict[str, Any]:
        shown = {name: tensor for name, tensor in self.entry.outputs.items() if name != FAILED}
        return {name: self.arrays[t] - int(self.tensors[t].domain.origin) for name, t in shown.items()}

    def failure(self) -> float:
        return float(self.arrays[FAILED]) if FAILED in self.entry.outputs else math.inf

    def finite(self) -> list[str]:
        return []

    def changed(self) -> dict[str, Any]:
        return {name: self.inputs[name] - int(self.tensors[name].domain.origin) for name in self.entry.commits}
