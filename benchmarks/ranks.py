"""Times a training step on one MPI rank and on several, each with one thread. It needs eqc[mpi] and an mpiexec.

python benchmarks/ranks.py [WORKLOAD...] [--ranks N] [--steps N]
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from workloads import WORKLOADS, Workload

MPIEXEC = shutil.which("mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
_ROUNDS, _BATCHES = 3, 16


def train(workload: Workload, folder: str, ranks: int, steps: int) -> dict[str, Any]:
    """`step_seconds` has a time for each stretch in the log after the first tenth of the steps."""
    (log := Path(folder, "log")).unlink(missing_ok=True)
    settings = (f"--set={name}={value}" for name, value in workload.sizes.items())
    options = f"--data={folder}", f"--batch-size={workload.batch}", f"--steps={steps}", "--json", f"--log={log}"
    command = [str(MPIEXEC), "-n", str(ranks), sys.executable, "-m", "eqc", "train", str(workload.spec), *options]
    command += settings
    done = subprocess.run(command, env=os.environ | {"EQC_THREADS": "1"}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    stretches = ((a, b) for a, b in pairwise(lines) if a["step"] >= steps / 10)
    seconds = [(b["seconds"] - a["seconds"]) / (b["step"] - a["step"]) for a, b in stretches]
    return json.loads(done.stdout) | {"step_seconds": seconds}


def row(name: str, ranks: int, steps: int) -> str:
    """The two take turns, and the median stretch counts, as in race.py."""
    workload, times = WORKLOADS[name], {1: list[float](), ranks: list[float]()}
    with tempfile.TemporaryDirectory() as folder:
        for key, array in workload.data().items():
            np.save(Path(folder, key), array[: _BATCHES * workload.batch])
        for count in [*times] * _ROUNDS:
            sent = train(workload, folder, count, steps)
            times[count] += sent["step_seconds"]
    one, many = (1e6 * statistics.median(own) for own in times.values())
    traffic = f"{sent['messages_per_step']} | {sent['bytes_per_step']:,}"
    return f"| {name} | {one:,.0f} | {many:,.0f} | {one / many:.2f} | {traffic} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", default=["transformer"], help="any that has a batch size")
    parser.add_argument("--ranks", type=int, default=2, choices=range(2, 1025), metavar="N")
    parser.add_argument("--steps", type=int, default=150, help="enough for some seconds")
    chosen = parser.parse_args()
    print(
        f"| workload | 1 rank, µs | {chosen.ranks} ranks, µs | speed-up | messages | bytes |",
        "| --- " * 6 + "|",
        sep="\n",
    )
    for workload_name in chosen.workloads:
        print(row(workload_name, chosen.ranks, chosen.steps), flush=True)
