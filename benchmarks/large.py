"""Races eqc against PyTorch and JAX on models of a real size, and prints a Markdown table.

python benchmarks/large.py [JOB...] [--peer-python PYTHON] [--gpu]

A job is a training step with Adam, or a forward pass. Each system runs in a process of its own, on random weights.
"""

from __future__ import annotations

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from large_jobs import JOBS, Job

_SECONDS, _FEWEST_CALLS, _STEPS_IN_A_CALL = 3, 3, 3
_STEPS_IN_A_CALL_ON_A_GPU = 100
"""There a call of `fit` begins and ends with a copy of the whole state, which a real run does seldom."""


def in_eqc(job: Job, device: str, steps: int) -> Callable[[], object]:
    import eqc

    x, y = job.data()
    data = {"x": x} if job.model == "gpt" else {"x": x, "y": y}
    model = eqc.load(Path(__file__).parent / "models" / f"{job.model}.eq", backend=device)
    return lambda: model.fit(data, steps=steps) if job.trains else model.evaluate("f", data)


def measure(job: Job, system: str, device: str) -> dict[str, Any]:
    import large_twins

    steps = 1
    if job.trains and (system == "eqc" or device == "cuda"):
        steps = _STEPS_IN_A_CALL_ON_A_GPU if device == "cuda" else _STEPS_IN_A_CALL
    makers = {"eqc": in_eqc, "torch": large_twins.in_torch}
    run = makers[system](job, device, steps) if system in makers else large_twins.in_jax(job)
    run()
    times, deadline = list[float](), time.perf_counter() + _SECONDS
    while len(times) < _FEWEST_CALLS or time.perf_counter() < deadline:
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return {"ms": 1e3 * statistics.median(times) / steps, "megabytes": peak}


def race(name: str, peer_python: str, on_gpu: bool) -> list[str]:
    pythons = {"eqc": sys.executable, "torch": peer_python} | ({} if on_gpu else {"jax": peer_python})
    ours, *peers = (
        json.loads(subprocess.check_output([python, __file__, name, "--only", system, *(["--gpu"] if on_gpu else [])]))
        for system, python in pythons.items()
    )
    times, ratio = (f"{run['ms']:,.1f}" for run in (ours, *peers)), min(run["ms"] for run in peers) / ours["ms"]
    return [name, *times, f"{ratio:.2f}", *(f"{run['megabytes']:,.0f}" for run in (ours, peers[0]))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", help=f"all by default: {', '.join(JOBS)}")
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter with torch, jax and optax")
    parser.add_argument("--only", choices=["eqc", "torch", "jax"], help="time one system on one job, in this process")
    parser.add_argument("--gpu", action="store_true", help="race the cuda back end against eager PyTorch")
    options = parser.parse_args()
    if unknown := [name for name in options.jobs if name not in JOBS]:
        parser.error(f"there is no job {unknown[0]}")
    if options.only:
        if len(options.jobs) != 1:
            parser.error("--only takes one job")
        print(json.dumps(measure(JOBS[options.jobs[0]], options.only, "cuda" if options.gpu else "cpu")))
        return
    heads = [
        "job",
        "eqc, ms",
        "PyTorch",
        *([] if options.gpu else ["JAX"]),
        "best peer ÷ eqc",
        "eqc, MB",
        "PyTorch, MB",
    ]
    print(f"| {' | '.join(heads)} |", "| --- " * len(heads) + "|", sep="\n")
    for name in options.jobs or JOBS:
        print(f"| {' | '.join(race(name, options.peer_python, options.gpu))} |", flush=True)


if __name__ == "__main__":
    main()
