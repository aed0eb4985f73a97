"""Times whole commands, with an empty cache and with a full one, and training beside a process that keeps a core busy.

python benchmarks/starting.py
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time

_LONG_RUN = "train mlp --steps 8000 --json"


def run(arguments: str, cache: str) -> tuple[float, str]:
    """The seconds that a command takes, and what it prints."""
    command, began = [sys.executable, "-m", "eqc", *arguments.split()], time.perf_counter()
    done = subprocess.run(command, env=os.environ | {"EQC_CACHE": cache}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began, done.stdout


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
        making = "from eqc.runtime.datasets import built_in; built_in('mnist1d')"
        subprocess.run([sys.executable, "-c", making], env=os.environ | {"EQC_CACHE": cache}, check=True)
        for arguments in ("--help", "check mlp"):
            print(f"| `eqc {arguments}` | {min(run(arguments, cache)[0] for _ in range(3)):.1f} |", flush=True)
        for state in ("empty", "full"):
            seconds = run("train mlp --steps 1", cache)[0]
            print(f"| `eqc train mlp --steps 1`, with the cache {state} | {seconds:.1f} |", flush=True)
        print(f"\nBeside a busy process, training takes {slowdown(cache):.1f} times as long.")


if __name__ == "__main__":
    main()
