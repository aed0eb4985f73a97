"""Races eqc against PyTorch and JAX, and prints a Markdown table of the time of a training step.

python benchmarks/race.py [WORKLOAD...] [--peer-python PYTHON] [--compile | --gpu]
"""

from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from workloads import WORKLOADS

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_SHORT_STEP = 1e-3
"""Seconds. Below this a peer may be faster on one core, so it tries that too."""


def measure(python: str, workload: str, system: str, cores: int, folder: str) -> dict[str, Any]:
    script, first_values = Path(__file__).with_name("measure.py"), Path(folder, "first.npz")
    done = subprocess.run([python, script, workload, system, str(cores), first_values], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{workload} failed on {system}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def race(name: str, peer_python: str, systems: list[str], folder: str) -> list[str]:
    """eqc runs before and after its peers, and the mean counts. Each twin must start at eqc's loss."""
    own = "eqc.cuda" if systems == ["torch.cuda"] else "eqc"
    before = measure(sys.executable, name, own, CORES, folder)
    counts = {CORES, 1} if before["seconds"] < _SHORT_STEP else {CORES}
    peers = {(system, n): measure(peer_python, name, system, n, folder) for system in systems for n in counts}
    after = measure(sys.executable, name, own, CORES, folder)
    for (system, _), peer in peers.items():
        loss, tolerance = peer["first_loss"], 0.05 if WORKLOADS[name].is_random else 1e-4
        if loss is not None and not math.isclose(loss, before["first_loss"], rel_tol=tolerance):
            sys.exit(f"{name} starts at a loss of {before['first_loss']} in eqc, and of {loss} in {system}")
    system, cores = min(peers, key=lambda key: peers[key]["seconds"])
    ours, theirs = (before["seconds"] + after["seconds"]) / 2, peers[system, cores]["seconds"]
    times = [f"{seconds * 1e6:,.{int(seconds < 1e-5)}f}" for seconds in (ours, theirs)]
    memory = [f"{run['megabytes']:.0f}" for run in (after, peers[systems[0], CORES])]
    return [name, *times, system + (", one core" if cores < CORES else ""), f"{theirs / ours:.2f}", *memory]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", help=f"all by default: {', '.join(WORKLOADS)}")
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter with torch, jax, optax and scipy")
    parser.add_argument("--compile", action="store_true", help="add torch.compile, which needs a C++ compiler")
    parser.add_argument("--gpu", action="store_true", help="race the cuda back end against eager PyTorch")
    options = parser.parse_args()
    if unknown := [name for name in options.workloads if name not in WORKLOADS]:
        parser.error(f"there is no workload {unknown[0]}")
    compiled = ["torch.compile"] if options.compile else []
    systems = ["torch.cuda"] if options.gpu else ["torch", "jax", "jax.scan", *compiled]
    print(
        "| workload | eqc, µs | best peer, µs | which | peer ÷ eqc | eqc, MB | PyTorch, MB |",
        "| --- " * 7 + "|",
        sep="\n",
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in options.workloads or WORKLOADS:
            print(f"| {' | '.join(race(name, options.peer_python, systems, folder))} |", flush=True)


if __name__ == "__main__":
    main()
