"""Compiles each CUDA kernel of the workloads to PTX and through ptxas, with no GPU. It needs eqc[cuda] and ptxas.

python benchmarks/ptx.py [WORKLOAD...]

It fails if a kernel has a float64 instruction, or spills registers.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

from workloads import WORKLOADS, Data

ARCHITECTURES = (8, 0), (9, 0)
USUAL = "transformer", "conv2d", "lstm", "vae", "gcn", "conv1d", "mlp-wide", "mlp-small", "curve"


def kernels(spec: Path, sizes: dict[str, int], data: Data, batch: int) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Those of a training step in float32, each with the types of its arguments."""
    from numba import float32, int64

    import eqc
    from eqc.compiler.emit import driver
    from eqc.compiler.kernel_lib import loader
    from eqc.compiler.schedule.loop_ir import Target
    from eqc.runtime import feeding
    from eqc.runtime.compilation import cache
    from eqc.runtime.manifest import RequestKind

    session = eqc.load(spec, sizes, backend="numpy")._session
    feed = feeding.feed(session, session.manifest.step_needs, feeding.learn_sizes(session, data), "training")
    entry = session.build.entry(feed.request(RequestKind.STEP))
    printed = driver.plan_source(entry, Target("float32", 1, 0, True, examples=batch), "entry")
    configuration = loader.Configuration("cuda", "float32", 1, 0)
    steps = loader.load(configuration, "cuda.steps")
    code = cache.module("ptx", f"from {loader.exports_name(configuration)} import *\n{printed.kernels}{printed.plan}")
    reals, integers, plan = float32[::1], int64[::1], code.PLAN_OF_ENTRY
    yield steps.fetch, (integers, reals, reals, integers, int64)
    yield steps.begin_step, (integers, integers)
    yield steps.end_step, (integers, reals, reals)
    for step in steps.every_step([*plan.setup, *plan.steps]):
        if isinstance(step, steps.Launch):
            yield step.kernel, (integers, *[reals] * len(step.slots), *[int64] * len(step.times))


def assembled(ptx: str, architecture: str) -> str:
    """What ptxas reports."""
    folders = [Path(sysconfig.get_path("purelib"), "nvidia", "cu13", "bin"), os.environ.get("PATH", "")]
    if not (ptxas := shutil.which("ptxas", path=os.pathsep.join(map(str, folders)))):
        sys.exit("there is no ptxas: pip install 'cuda-toolkit[nvcc]==13.0.*'")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx, encoding="ascii")
        command = [ptxas, "--verbose", f"--gpu-name={architecture}", "kernel.ptx"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"ptxas refuses a kernel:\n{done.stderr}")
    return done.stderr


def check(name: str, spec: Path, sizes: dict[str, int], data: Data, batch: int) -> bool:
    from numba import cuda

    problems, registers, found = list[str](), 0, list(kernels(spec, sizes, data, batch))
    for kernel, signature in found:
        for major, minor in ARCHITECTURES:
            # Numba asks the driver for the architecture of the functions that a kernel calls.
            with mock.patch("numba.cuda.dispatcher.get_current_device") as device:
                device().compute_capability = major, minor
                ptx = cuda.compile_ptx(kernel.py_func, signature, cc=(major, minor))[0]
            report = assembled(ptx, f"sm_{major}{minor}")
            registers = max(registers, *map(int, re.findall(r"Used (\d+) registers", report)))
            problems += [f"{kernel.__name__} has {x}" for x in re.findall(r"^\s*([a-z][\w.]*\.f64\S*)", ptx, re.M)[:1]]
            problems += [f"{kernel.__name__} has {x}" for x in re.findall(r"[1-9]\d* bytes spill \w+", report)[:1]]
    print(
        f"{name}: {len(found)} kernels, at most {registers} registers", *dict.fromkeys(problems), sep="\n  ", flush=True
    )
    return not problems


def _check_workload(name: str) -> bool:
    return check(name, WORKLOADS[name].spec, WORKLOADS[name].sizes, WORKLOADS[name].data(), WORKLOADS[name].batch or 0)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        sys.exit(not all(list(pool.map(_check_workload, sys.argv[1:] or USUAL))))
