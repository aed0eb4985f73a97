"""Times a training step of what `eqc compile --to` writes, beside the twin that was written for that framework.

python benchmarks/exported.py [WORKLOAD...]

It needs PyTorch, JAX and Optax beside eqc. Both sides have the twin's optimiser, and take turns in one process.
"""

from __future__ import annotations

import math
import statistics
import sys
import time
from collections.abc import Callable
from types import ModuleType

import in_jax
import in_torch
import numpy as np
import torch
from measure import batches_of, for_twins
from workloads import WORKLOADS, Data, Workload

import eqc
from eqc.runtime.frameworks import framework_source

_ROUNDS, _BLOCK_SECONDS = 5, 0.1
Train = Callable[[int], float]


def _trainers(workload: Workload, framework: str) -> tuple[Train, Train]:
    data, model = workload.data(), eqc.load(workload.spec, set=workload.sizes, backend="numpy")
    model.fit({key: value[:2] for key, value in data.items()} if workload.batch else data, steps=0)
    params, module = dict(model.params), ModuleType("exported")
    exec(framework_source(model._session, framework, has_edges="A" in data), vars(module))
    given: Data = {key: np.array(value.nonzero(), np.int64) if key == "A" else value for key, value in data.items()}
    batches, twins = batches_of(workload), for_twins(dict(params))
    if framework == "jax":

        def loss(params, batch):
            return next(iter(module.forward(params, **batch, training=True).values()))

        return in_jax.trainer(workload, twins, data, batches, 1), in_jax.training(
            workload, loss, params, given, batches, 1
        )
    own = module.Model()
    own.load_state_dict({key: torch.tensor(value) for key, value in params.items()})
    arrays = {key: torch.from_numpy(value) for key, value in given.items()}
    ours = in_torch.training(
        workload, lambda batch: next(iter(own(**batch).values())), list(own.parameters()), arrays, batches
    )
    return in_torch.trainer(workload, twins, data, batches, False, "cpu"), ours


def _seconds(train: Train, steps: int) -> float:
    began = time.perf_counter()
    train(steps)
    return (time.perf_counter() - began) / steps


def race(workload: Workload, framework: str) -> list[str]:
    sides = _trainers(workload, framework)
    if not math.isclose(*(first := [train(1) for train in sides]), rel_tol=0.05 if workload.is_random else 1e-4):
        sys.exit(f"in {framework}, the twin and the export of {workload.model} start at the losses {first}")
    counts = [math.ceil(_BLOCK_SECONDS / _seconds(train, 3)) for train in sides]
    rounds = [[_seconds(train, count) for train, count in zip(sides, counts, strict=True)] for _ in range(_ROUNDS)]
    twin, ours = map(statistics.median, zip(*rounds, strict=True))
    return [f"{ours * 1e6:,.0f}", f"{ours / twin:.2f}"]


def main(names: list[str]) -> None:
    print("| workload | PyTorch, µs | ÷ its twin | JAX, µs | ÷ its twin |", "| --- " * 5 + "|", sep="\n")
    for name in names or WORKLOADS:
        cells = (cell for framework in ("torch", "jax") for cell in race(WORKLOADS[name], framework))
        print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
