"""Times one system on one workload, and prints a JSON object. race.py runs it in a process of its own.

python benchmarks/measure.py WORKLOAD SYSTEM CORES FIRST_VALUES.npz
"""

from __future__ import annotations

import json
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from workloads import EXAMPLES, WORKLOADS, Data, Workload

_BLOCK_SECONDS, _BLOCKS = 0.2, 5
Train = Callable[[int], float]


def _device(system: str) -> str:
    return "cuda" if system.endswith(".cuda") else "cpu"


def _eqc(workload: Workload, first_values: str, backend: str) -> tuple[Train, float]:
    """Also writes the first values that the twins start from, and gives the loss of the twins' first batch there."""
    import eqc

    data, (model, probe) = (
        workload.data(),
        (eqc.load(workload.spec, set=workload.sizes, backend=backend) for _ in range(2)),
    )
    batch = {key: value[batches_of(workload)[0]] for key, value in data.items()} if workload.batch else data
    probe.fit(batch, steps=0)
    np.savez(first_values, **for_twins(dict(probe.params)))
    loss = probe.fit(batch, steps=1)["loss"][0]
    del probe
    return lambda steps: model.fit(data, steps=steps, batch_size=workload.batch)["loss"][-1], loss


def for_twins(params: Data) -> Data:
    """The frameworks keep the gates of a GRU in one matrix, and so with queries, keys and values."""
    for stem in "ABb" if "A_r" in params else "":
        params[stem] = np.stack([params.pop(f"{stem}_{gate}") for gate in "rzn"])
    if "W_q" in params:
        joined = np.stack([params.pop(f"W_{part}") for part in "qkv"]).transpose(1, 3, 0, 2, 4)
        params["W_qkv"] = joined.reshape(*joined.shape[:2], -1)
    return params


def batches_of(workload: Workload) -> np.ndarray:
    return np.random.default_rng(1).integers(0, EXAMPLES, (1024, workload.batch or 1))


def _peer(workload: Workload, system: str, first_values: str) -> tuple[Train, int]:
    """Also gives the number of steps that go together."""
    given = workload, dict(np.load(first_values)), workload.data(), batches_of(workload)
    if system.startswith("torch"):
        import in_torch

        return in_torch.trainer(*given, system == "torch.compile", _device(system)), 1
    import in_jax

    scan = 1 if system == "jax" else 4096 if workload.model == "curve" else 16
    return in_jax.trainer(*given, scan), scan


def _step_seconds(train: Train, steps: int) -> float:
    def seconds() -> float:
        began = time.perf_counter()
        if not np.isfinite(train(steps)):
            raise FloatingPointError("training diverged")
        return time.perf_counter() - began

    seconds()
    while seconds() < _BLOCK_SECONDS:
        steps *= 2
    return statistics.median(seconds() for _ in range(_BLOCKS)) / steps


def main(name: str, system: str, cores: str, first_values: str) -> None:
    if hasattr(os, "sched_setaffinity"):  # every system sizes its pool of threads by this
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    if system.startswith("eqc"):
        (train, loss), unit = _eqc(WORKLOADS[name], first_values, _device(system)), 1
    else:
        train, unit = _peer(WORKLOADS[name], system, first_values)
        loss = train(1) if unit == 1 else None
    seconds = _step_seconds(train, unit)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    print(json.dumps({"seconds": seconds, "first_loss": loss, "megabytes": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
