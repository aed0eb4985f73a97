"""Races eqc against PyTorch and JAX on models of a real size, and prints a Markdown table.

python benchmarks/large.py [JOB...] [--peer-python PYTHON]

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


def in_eqc(job: Job) -> Callable[[], object]:
    import eqc

    x, y = job.data()
    data = {"x": x} if job.model == "gpt" else {"x": x, "y": y}
    model = eqc.load(Path(__file__).parent / "models" / f"{job.model}.eq")
    return lambda: model.fit(data, steps=_STEPS_IN_A_CALL) if job.trains else model.evaluate("f", data)


def measure(job: Job, system: str) -> dict[str, Any]:
    import large_twins

    run = {"eqc": in_eqc, "torch": large_twins.in_torch, "jax": large_twins.in_jax}[system](job)
    run()
    times, deadline = list[float](), time.perf_counter() + _SECONDS
    while len(times) < _FEWEST_CALLS or time.perf_counter() < deadline:
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    steps = _STEPS_IN_A_CALL if system == "eqc" and job.trains else 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return {"ms": 1e3 * statistics.median(times) / steps, "megabytes": peak}


def race(name: str, peer_python: str) -> list[str]:
    pythons = {"eqc": sys.executable, "torch": peer_python, "jax": peer_python}
    ours, torch, jax = (
        json.loads(subprocess.check_output([python, __file__, name, "--only", system]))
        for system, python in pythons.items()
    )
    times, ratio = (f"{run['ms']:,.1f}" for run in (ours, torch, jax)), min(torch["ms"], jax["ms"]) / ours["ms"]
    return [name, *times, f"{ratio:.2f}", *(f"{run['megabytes']:,.0f}" for run in (ours, torch))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", help=f"all by default: {', '.join(JOBS)}")
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter with torch, jax and optax")
    parser.add_argument("--only", choices=["eqc", "torch", "jax"], help="time one system on one job, in this process")
    options = parser.parse_args()
    if unknown := [name for name in options.jobs if name not in JOBS]:
        parser.error(f"there is no job {unknown[0]}")
    if options.only:
        if len(options.jobs) != 1:
            parser.error("--only takes one job")
        print(json.dumps(measure(JOBS[options.jobs[0]], options.only)))
        return
    print("| job | eqc, ms | PyTorch | JAX | best peer ÷ eqc | eqc, MB | PyTorch, MB |", "| --- " * 7 + "|", sep="\n")
    for name in options.jobs or JOBS:
        print(f"| {' | '.join(race(name, options.peer_python))} |", flush=True)


if __name__ == "__main__":
    main()
