"""Gives a plan its memory on a CUDA device, and launches its kernels. Only the loss comes back during training."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numba import cuda

from .common import (
    EXAMPLES,
    KEY,
    ROWS,
    STEP,
    TIME,
    Array,
    Buffer,
    Number,
    Phase,
    Plan,
    Position,
    Repeat,
    checked,
    example_count,
    real,
)  # fmt: skip
from .device import device
from .special import scalar_poisson, scalar_polygamma, scramble, shuffle

SIMULATED = bool(numba.config.ENABLE_CUDASIM)
THREADS, MOST_BLOCKS = (2, 2) if SIMULATED else (256, 4096)
"""The simulator starts a real thread for each."""


@device
def mix(state: Number, value: Number) -> Number:
    return scramble(state, value)


@device
def polygamma(order: Number, x: Number) -> Number:
    return real(scalar_polygamma(order, x))


@device
def poisson(u: Number, rate: Number) -> Number:
    return real(scalar_poisson(u, rate))


@cuda.jit
def fetch(run: Array, out: Array, data: Array, order: Array, size: int) -> None:
    for point in range(cuda.grid(1), run[EXAMPLES] * size, cuda.gridsize(1)):
        out[point] = data[order[run[ROWS] + point // size] * size + point % size]


@dataclass(frozen=True)
class Launch:
    kernel: Any
    slots: Sequence[int]
    threads: tuple[int, int]
    """A number, and the power of the number of examples that multiplies it."""


@dataclass(frozen=True)
class Fetch:
    out: int
    data: int


@dataclass(frozen=True)
class OnHost:
    """A matrix primitive, over the last two axes of the operand."""

    kind: str
    out: int
    operand: int


def _decomposed(kind: str, a: Array) -> Array:
    if not kind.startswith("eigen"):
        left, values, right = np.linalg.svd(a, full_matrices=False)
    elif abs(a - a.T).max() > 1e-4 * abs(a).max():
        return np.nan
    else:
        values, left = (part[..., ::-1] for part in np.linalg.eigh((a + a.T) / 2))
        right = left.T
    signs = np.sign(left[np.argmax(abs(left) >= 0.999 * abs(left).max(0), 0), range(len(values))])
    part = np.diag(values) if kind.endswith("values") else (right.T * signs).T if kind[0] == "r" else left * signs
    return np.pad(part, [(0, whole - size) for whole, size in zip(a.shape, part.shape, strict=True)])


def _on_host(kind: str, a: Array) -> Array:
    from scipy.linalg import sqrtm

    if not np.isfinite(a).all():
        return np.nan
    if kind == "fourier":
        return np.fft.fft(a @ [1, 1j]).view(float).reshape(a.shape)
    if kind.endswith(("values", "vectors")):
        return _decomposed(kind, a)
    sign, log_det = np.linalg.slogdet(a) if kind != "pinv_t" else (1, 0)
    if kind == "root":
        return root.real if abs((root := sqrtm(a)).imag).max() <= 1e-7 * abs(root).max() else np.nan
    if kind in ("inverse", "pinv_t"):
        return (
            np.linalg.pinv(a, max(a.shape) * np.finfo(real).eps).T
            if kind == "pinv_t"
            else np.linalg.inv(a)
            if sign
            else np.nan
        )
    return {"det": sign * np.exp(log_det), "log_det": log_det, "sign_det": sign}[kind]


class Machine:
    """`start` takes the inputs, `advance` takes steps, and `outputs` and `changed` give the results."""

    def __init__(self, plan: Plan, threads: int = 1) -> None:
        self.plan = plan
        self.slots = {slot.name: k for k, slot in enumerate(plan.memory) if slot.kept != "data"}

    def sizes(self, batch: int) -> dict[str, int]:
        return {
            name: self.plan.memory[k].size * batch ** self.plan.memory[k].examples for name, k in self.slots.items()
        }

    def start(self, inputs: Mapping[str, Array], batch: int | None = None, count: int = 1) -> None:
        given = {
            k: checked(slot, inputs[slot.name])
            for k, slot in enumerate(self.plan.memory)
            if slot.name in self.plan.inputs and (slot.kept == "data" or not slot.examples)
        }
        self.count = example_count([array for k, array in given.items() if self.plan.memory[k].examples], count)
        self.batch = min(batch or self.count, self.count)
        self.memory = {k: cuda.to_device(np.append(array, real(0))) for k, array in given.items()}
        for name, size in self.sizes(self.batch).items():
            if self.slots[name] not in given:
                self.memory[self.slots[name]] = cuda.to_device(np.zeros(size + 1, real))
        self.order, self.order_epoch = cuda.to_device(np.arange(self.count)), -1
        self.run = np.zeros(TIME + 16, np.int64)
        self.run[EXAMPLES] = self.batch
        self._quietly(self.plan.setup)

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        losses: list[float] = []
        while len(losses) < steps and all(map(math.isfinite, losses[-1:])):
            with np.errstate(over="ignore"):
                if self.batch < self.count and self.order_epoch != position.epoch:
                    order = np.arange(self.count)
                    shuffle(order, self.count, seed, position.epoch)
                    self.order, self.order_epoch = cuda.to_device(order), position.epoch
                examples = min(self.batch, self.count - position.row)
                self.run[[EXAMPLES, STEP, KEY, ROWS]] = (
                    examples,
                    position.step,
                    scramble(seed, position.step),
                    position.row,
                )
            self._quietly(self.plan.steps)
            position.step, position.row = position.step + 1, (position.row + examples) % self.count
            position.epoch += position.row == 0
            losses.append(float(self.outputs()["loss"]) if self.plan.changed and self.plan.outputs else 0.0)
        return np.array(losses, real)

    def _quietly(self, steps: Iterable[Any]) -> None:
        with warnings.catch_warnings():  # of small grids; and in the simulator, of overflow, which is meant
            warnings.simplefilter("ignore")
            self.settings = cuda.to_device(self.run)
            self._perform(steps)

    def _perform(self, steps: Iterable[Any]) -> None:
        examples = int(self.run[EXAMPLES])
        for step in steps:
            if isinstance(step, Phase):
                self._perform(step.body)
            elif isinstance(step, Repeat):
                direction = 1 if step.last >= step.first else -1
                for time in range(step.first, step.last + direction, direction):
                    self.run[TIME + step.depth] = time
                    self.settings = cuda.to_device(self.run)
                    self._perform(step.body)
            elif isinstance(step, Launch):
                self._launch(
                    step.kernel, step.threads[0] * examples ** step.threads[1], *(self.memory[k] for k in step.slots)
                )
            elif isinstance(step, Fetch):
                size = self.plan.memory[step.out].size
                self._launch(fetch, examples * size, self.memory[step.out], self.memory[step.data], self.order, size)
            else:
                operands, flat = self._host(step.operand).astype(float), self.memory[step.out].copy_to_host()
                results = self._shaped(step.out, flat)
                for point in np.ndindex(operands.shape[:-2]):
                    results[point] = _on_host(step.kind, operands[point])
                self.memory[step.out].copy_to_device(flat)

    def _launch(self, kernel: Any, threads: int, *args: Any) -> None:
        kernel[max(1, min(MOST_BLOCKS, -(-threads // THREADS))), THREADS](self.settings, *args)

    def _shaped(self, slot: int, flat: Array) -> Array:
        buffer: Buffer = self.plan.memory[slot]
        shape = (int(self.run[EXAMPLES]),) * buffer.examples + buffer.shape
        return flat[: math.prod(shape)].reshape(shape)

    def _host(self, slot: int) -> Array:
        return np.array(self._shaped(slot, self.memory[slot].copy_to_host()) - real(self.plan.memory[slot].origin))

    def outputs(self) -> dict[str, Array]:
        return {name: self._host(self.slots[tensor]) for name, tensor in self.plan.outputs.items()}

    def changed(self) -> dict[str, Array]:
        return {name: self._host(self.slots[name]) for name in self.plan.changed}
