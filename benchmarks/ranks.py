"""Times a training step on one MPI rank and on several, each with one thread. It needs eqc[mpi] and an mpiexec.

python benchmarks/ranks.py [WORKLOAD...] [--ranks N]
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
from pathlib import Path
from typing import Any

import numpy as np
from workloads import WORKLOADS, Workload

MPIEXEC = shutil.which("mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
_FEW_STEPS, _SECONDS, _ROUNDS, _BATCHES = 20, 2, 3, 16


def train(workload: Workload, folder: str, ranks: int, steps: int) -> dict[str, Any]:
    settings = (f"--set={name}={value}" for name, value in workload.sizes.items())
    options = f"--data={folder}", f"--batch-size={workload.batch}", f"--steps={steps}", "--json", *settings
    command = [str(MPIEXEC), "-n", str(ranks), sys.executable, "-m", "eqc", "train", str(workload.spec), *options]
    done = subprocess.run(command, env=os.environ | {"EQC_THREADS": "1"}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def row(name: str, ranks: int) -> str:
    """A step's time is the difference between a long run and a short one, which start alike. The two take turns."""
    workload, times = WORKLOADS[name], {1: list[float](), ranks: list[float]()}
    with tempfile.TemporaryDirectory() as folder:
        for key, array in workload.data().items():
            np.save(Path(folder, key), array[: _BATCHES * workload.batch])
        sent = [train(workload, folder, count, 1) for count in times][-1]
        steps = 10 * _FEW_STEPS
        while train(workload, folder, 1, steps)["seconds"] < _SECONDS:
            steps *= 3
        for count in [*times] * _ROUNDS:
            short, long = (train(workload, folder, count, n)["seconds"] for n in (_FEW_STEPS, _FEW_STEPS + steps))
            times[count].append((long - short) / steps)
    one, many = (1e6 * statistics.median(own) for own in times.values())
    traffic = f"{sent['messages_per_step']} | {sent['bytes_per_step']:,}"
    return f"| {name} | {one:,.0f} | {many:,.0f} | {one / many:.2f} | {traffic} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", default=["transformer"], help="any that has a batch size")
    parser.add_argument("--ranks", type=int, default=2, choices=range(2, 1025), metavar="N")
    chosen = parser.parse_args()
    print(
        f"| workload | 1 rank, µs | {chosen.ranks} ranks, µs | speed-up | messages | bytes |",
        "| --- " * 6 + "|",
        sep="\n",
    )
    for workload_name in chosen.workloads:
        print(row(workload_name, chosen.ranks), flush=True)
