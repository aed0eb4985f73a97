"""Checks the CUDA back end and races eager PyTorch, within a time limit. What fails or is not reached is reported."""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from eqc.runtime.backends.select import thread_count

SMALL, LARGE = ("mlp-small", "transformer", "conv2d", "lstm", "mlp-wide"), ("gpt-train", "conv-train")
_CHECKING = 0.6
"""The part of the time that the checks may take. The races have the rest."""
_LEAST_ACCURACY = 0.65


@dataclass(frozen=True)
class Result:
    name: str
    verdict: str
    seconds: float
    output: str

    @property
    def row(self) -> str:
        return f"| {self.name} | {self.verdict} | {self.seconds:.0f} |"


def run(name: str, arguments: Sequence[object], deadline: float) -> Result:
    """Python with these arguments. At the deadline it is killed, with all that it has started."""
    began, output, verdict = time.monotonic(), "", "not reached"
    if began < deadline:
        command = [sys.executable, *map(str, arguments)]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
        ) as process:
            try:
                output = process.communicate(timeout=deadline - began)[0]
                verdict = "failed" if process.returncode else "passed"
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                output, verdict = process.communicate()[0], "out of time"
    result = Result(name, verdict, time.monotonic() - began, output)
    print(result.row, *([] if verdict == "passed" else output.splitlines()[-3:]), sep="\n    ", flush=True)
    return result


def trained(name: str, deadline: float) -> Result:
    result = run(name, ["-m", "eqc", "train", "mlp", "--backend", "cuda", "--json"], deadline)
    if result.verdict != "passed":
        return result
    figures = json.loads(next(line for line in result.output.splitlines() if line.startswith("{")))
    if (accuracy := figures["test"]["accuracy"]) >= _LEAST_ACCURACY:
        return result
    print(f"    but its accuracy is {accuracy}", flush=True)
    return Result(name, f"failed: accuracy {accuracy}", result.seconds, result.output)


def checks(options: argparse.Namespace, scratch: Path) -> dict[str, list[object]]:
    """The longest come first. The races' kernels are compiled here too, while all cores may be busy."""
    jobs: dict[str, list[object]] = {}
    for name in options.large:
        jobs[f"compile {name}"] = ["benchmarks/large.py", name, "--gpu", "--only", "eqc"]
    for name in options.small:
        jobs[f"compile {name}"] = ["benchmarks/measure.py", name, "eqc.cuda", thread_count(), scratch / f"{name}.npz"]
    jobs["tests"] = [
        "-m",
        "pytest",
        "-q",
        "-n",
        thread_count() // 4,
        "-m",
        "not slow",
        "tests/compiler/emit/test_cuda.py",
    ]
    for spec in sorted(spec for part in ("models", "core", "pitfalls") for spec in options.cases.glob(f"{part}/*.eq")):
        jobs[f"{spec.parent.name}/{spec.stem}"] = [options.cases / "run.py", spec, "--backend", "cuda"]
    return jobs


def races(options: argparse.Namespace) -> dict[str, list[object]]:
    peer = ["--gpu", "--peer-python", options.peer_python]
    scripts = {**dict.fromkeys(options.large, "large.py"), **dict.fromkeys(options.small, "race.py")}
    return {f"race {name}": [f"benchmarks/{script}", name, *peer] for name, script in scripts.items()}


def write(folder: Path, results: Sequence[Result]) -> None:
    rows = (line for x in results if x.name.startswith("race") for line in x.output.splitlines() if line[:1] == "|")
    tables = "\n".join(dict.fromkeys(rows)).replace("| workload", "\n| workload")  # each heading once, after a gap
    verdicts = "\n".join(["| check | verdict | seconds |", "| --- | --- | --- |", *(result.row for result in results)])
    (folder / "summary.md").write_text(f"{verdicts}\n\n{tables}\n")
    (folder / "log.txt").write_text("".join(f"== {x.name}: {x.verdict}\n{x.output}\n" for x in results))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=Path("build/gpu-results"), help="the folder to write to")
    parser.add_argument("--seconds", type=float, default=530, help="the limit on all of it")
    parser.add_argument("--cases", type=Path, required=True, help="the folder of conformance cases")
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter with torch")
    parser.add_argument("--small", nargs="*", default=SMALL, help="workloads of benchmarks/race.py")
    parser.add_argument("--large", nargs="*", default=LARGE, help="jobs of benchmarks/large.py")
    options, began = parser.parse_args(), time.monotonic()
    checked_by, end = began + _CHECKING * options.seconds, began + options.seconds
    options.results.mkdir(parents=True, exist_ok=True)
    results = [] if (options.cases / "run.py").is_file() else [Result("conformance", "no cases", 0, str(options.cases))]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(thread_count()) as pool:
        os.environ.setdefault("EQC_CACHE", scratch)
        os.environ.update(EQC_TEST_GPU="1", EQC_TRACEBACK="1", PYTHONUNBUFFERED="1")
        results += [run("versions", ["-m", "pip", "list"], end)]
        results += [run("device", ["-c", "from numba import cuda; assert cuda.detect()"], end)]
        results += [trained(f"train mlp, {state}", checked_by) for state in ("cold", "warm")]
        results += pool.map(lambda job: run(*job, checked_by), checks(options, Path(scratch)).items())
        write(options.results, results)
        results += [run(*job, end) for job in races(options).items()]
    write(options.results, results)
    failed = [result.name for result in results if result.verdict != "passed"]
    print(f"{len(results) - len(failed)} of {len(results)} passed; see {options.results}", *failed, sep="\n  ")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
