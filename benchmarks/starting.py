"""Times whole commands, with an empty cache, a full one and after edits, and training beside a busy process.

python benchmarks/starting.py
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_LONG_RUN = "train mlp --steps 8000 --json"
_STATES = "with the cache empty", "with the cache full", "after a change of size", "after a change of activation"
_FIRST_STEP = """
import os, sys, eqc, workloads
own = workloads.WORKLOADS[sys.argv[1]]
text = own.spec.read_text()
text = text.replace("ReLU", "softplus").replace("GELU", "softplus") if "line" in sys.argv else text
sizes = own.sizes | {"D" if "D" in own.sizes else "H": 96} if "size" in sys.argv else own.sizes
eqc.loads(text, sizes).fit(own.data(), 1, own.batch)
os._exit(0)
"""


def run(arguments: str, cache: str) -> tuple[float, str]:
    return timed(["-m", "eqc", *arguments.split()], cache)


def timed(arguments: list[str], cache: str) -> tuple[float, str]:
    """The seconds that a Python process takes, and what it prints. Bytecode is cached, as in an installed package."""
    environment, began = os.environ | {"EQC_CACHE": cache, "PYTHONDONTWRITEBYTECODE": ""}, time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=Path(__file__).parent, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began, done.stdout


def checks() -> dict[str, float]:
    """Each is the median of seven."""
    rounds = []
    for number in range(7):
        with tempfile.TemporaryDirectory() as empty:
            edited = f"check mlp --set alpha=0.{number + 1}"
            rounds.append([run("check mlp", empty)[0], run(edited, empty)[0], run(edited, empty)[0]])
    states = "with the cache empty", "after a change", "unchanged"
    return dict(zip(states, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def first_step(workload: str) -> list[float]:
    """From a process's start to the end of a step: with an empty cache, the best of three more, and two edits."""
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (timed(["-c", _FIRST_STEP, workload], cache)[0] for _ in range(4))
        edited = [timed(["-c", _FIRST_STEP, workload, edit], cache)[0] for edit in ("size", "line")]
    return [cold, min(warm), *edited]


def slowdown(cache: str) -> float:
    alone = json.loads(run(_LONG_RUN, cache)[1])["seconds"]
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            return json.loads(run(_LONG_RUN, cache)[1])["seconds"] / alone
        finally:
            rival.kill()


def main() -> None:
    print("| command | seconds |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as cache:
        making = "from eqc.runtime.data.datasets import built_in; built_in('mnist1d')"
        subprocess.run([sys.executable, "-c", making], env=os.environ | {"EQC_CACHE": cache}, check=True)
        print(f"| `eqc --help` | {min(run('--help', cache)[0] for _ in range(3)):.1f} |")
        for state, seconds in checks().items():
            print(f"| `eqc check mlp`, {state} | {seconds:.2f} |", flush=True)
        for workload in ("mlp-small", "transformer"):
            for state, seconds in zip(_STATES, first_step(workload), strict=True):
                print(f"| to the first step of `{workload}`, {state} | {seconds:.1f} |", flush=True)
        for state in ("empty", "full"):
            seconds = run("train mlp --steps 1", cache)[0]
            print(f"| `eqc train mlp --steps 1`, with the cache {state} | {seconds:.1f} |", flush=True)
        print(f"\nBeside a busy process, training takes {slowdown(cache):.1f} times as long.")


if __name__ == "__main__":
    main()
