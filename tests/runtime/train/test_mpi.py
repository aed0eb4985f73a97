"""Training under a real `mpiexec`, against one process."""

import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import eqc
from eqc.compiler.kernel_lib.abi import Position
from eqc.equations import library_files
from eqc.runtime import mpi
from eqc.runtime.backends.data_parallel import DataParallelExecutor
from eqc.runtime.backends.failures import Reasons

MPIEXEC = shutil.which("mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
HEAD = r"""
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^3
given y_i \in \mathbb{R}
param \mathbf{w} \in \mathbb{R}^3
"""
EVERY_KIND = (
    HEAD
    + r"""
random \epsilon_i \in \mathbb{R} \sim \mathcal{N}(0, 1)
f_i = \mathbf{w}^T \mathbf{x}_i + \epsilon_i
L = \frac{1}{I} \sum_i \frac{(f_i - y_i)^2}{i} + \log \sum_i \exp[f_i]
    + \left(\min_i f_i\right)^2 + \operatorname{sg}\left[\prod_i \sigma[f_i]\right] w_1
minimize L with \operatorname{SGD}[\alpha = 0.01]
report m = \frac{1}{I} \sum_i y_i
"""
)
LINE = (
    HEAD
    + r"""
L = \frac{1}{I} \sum_i (\mathbf{w}^T \mathbf{x}_i - y_i)^2
minimize L with \operatorname{SGD}[\alpha = 10^{-7}]
"""
)


def command(count, *options):
    return [MPIEXEC, "-n", str(count), sys.executable, "-m", "eqc", "train", *map(str, options), "--dtype", "float64"]


def train(count, *options):
    return subprocess.run(command(count, *options), capture_output=True, text=True, timeout=900, check=False)


def files(folder, text, **arrays):
    (folder / "spec.eq").write_text(text, encoding="utf-8")
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    return folder / "spec.eq", "--data", folder


def points(count=15):
    random = np.random.default_rng(0)
    return {"x": random.normal(size=(count, 3)), "y": random.normal(size=count).astype(np.float32)}


def alone(spec, data, steps, batch, **settings):
    model = eqc.load(spec, settings, dtype="float64", backend="numpy")
    model.fit(data, steps, batch)
    return model


def assert_same(checkpoint, model):
    found = eqc.load(checkpoint).params
    for name, value in model.params.items():
        np.testing.assert_allclose(found[name], value, rtol=0, atol=1e-10, err_msg=name)


def test_every_kind_of_reduction_with_a_rank_left_idle(tmp_path):
    """An epoch's last minibatch has one example, for three ranks."""
    data, saved = points(), tmp_path / "saved.safetensors"
    options = files(tmp_path, EVERY_KIND, **data)
    done = train(3, *options, "--steps", 20, "--batch-size", 7, "-o", saved, "--json")
    assert done.returncode == 0, done.stderr
    assert_same(saved, alone(options[0], data, 20, 7))
    result = json.loads(done.stdout)
    assert result["ranks"] == 3 and result["train"]["m"] == pytest.approx(data["y"].astype(float).mean(), abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings"), [("mlp", {}), ("resnet", {"C": 4, "B": 2}), ("vae", {})])
def test_a_library_model_takes_the_steps_of_one_process(tmp_path, name, settings):
    lines = library_files("models")[name].read_text(encoding="utf-8").splitlines()
    text = "\n".join(
        line.partition(" with ")[0] + r" with \operatorname{SGD}[\alpha = 0.01]"
        if line.startswith("minimize")
        else line
        for line in lines
    )
    names, random = eqc.loads(text, backend="numpy")._session.manifest.names, np.random.default_rng(1)
    data = {"x": random.random((50, *names["x"].shape)), "y": random.integers(0, 10, 50)}
    options, saved = files(tmp_path, text, **data), tmp_path / "saved.safetensors"
    model = alone(options[0], data, 20, 11, **settings)
    for count in (2, 3):
        done = train(
            count,
            *options,
            *(f"--set={k}={v}" for k, v in settings.items()),
            "--steps=20",
            "--batch-size=11",
            "-o",
            saved,
        )
        assert done.returncode == 0, done.stderr
        assert_same(saved, model)


@pytest.mark.parametrize(
    "term",
    [r"\sum_i \sum_{i'} \exp[-(f_i - f_{i'})^2]", r"\sum_i \sum_{i' < i} f_i y_{i'}"],
)
def test_examples_that_interact_are_refused_by_equation(term):
    model = eqc.loads(HEAD + f"f_i = \\mathbf{{w}}^T \\mathbf{{x}}_i\nL = {term}\nminimize L")
    model.params["w"] = np.ones(3)
    model._session.ranks = type("Two", (mpi.Ranks,), {"size": 2})()
    with pytest.raises(eqc.Error, match="pairs of examples") as refusal:
        model.fit(points(), 1)
    assert f"L = {term}" in str(refusal.value)


def test_a_rank_reads_its_own_rows():
    class RecordedRows:
        shape, seen = (10, 3), []

        def __len__(self):
            return 10

        def __getitem__(self, rows):
            self.seen.append(list(rows))

    class Inner:
        plan = type("Plan", (), {"fetched": ["x"], "inputs": ["x"]})
        start = load = protocol = staticmethod(lambda *_: None)
        reasons, changed, failure = Reasons([], {}), dict, staticmethod(lambda: np.inf)
        advance = staticmethod(lambda *_: np.zeros(1))
        epoch_order = staticmethod(lambda count, *_: np.arange(count)[::-1])

    Inner.executor = Inner()
    executor = DataParallelExecutor(Inner(), type("Second", (mpi.Ranks,), {"rank": 1, "size": 2})(), "float32")
    executor.start({"x": RecordedRows()}, 7)
    executor.advance(Position(), 0, 2)
    assert RecordedRows.seen == [[6, 5, 4, 3], [1, 0]]


@pytest.mark.slow
def test_a_fault_is_told_once_and_one_in_a_single_rank_ends_the_job(tmp_path):
    data = points()
    data["x"][12, 1] = np.nan
    options = files(tmp_path, LINE, **data)
    done = train(2, *options)
    assert done.returncode == 2 and done.stderr.count("give a number of steps") == 1
    done = train(2, *options, "--steps", 1)
    assert done.returncode == 2 and "rank 1: error: x has the value NaN in row 12, at [12, 1]" in done.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it finds the ranks in /proc")
def test_a_killed_rank_ends_the_job_which_resumes_on_more_ranks(tmp_path):
    def descendants(pid):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [last for child in children for last in descendants(child)] or [int(pid)]

    data, saved = points(), tmp_path / "saved.safetensors"
    options = files(tmp_path, LINE, **data)
    with subprocess.Popen(command(2, *options, "--steps", 10**9, "--batch-size=7", "-o", saved)) as job:
        try:
            while not saved.exists() and job.poll() is None:
                time.sleep(0.1)
            os.kill(descendants(job.pid)[-1], signal.SIGKILL)
            assert job.wait(120) != 0
        finally:
            job.kill()
    model = eqc.load(saved, backend="numpy")
    model.fit(data, 5, 7)
    assert train(3, "--resume", saved, "--steps", 5, "-o", saved).returncode == 0
    assert_same(saved, model)


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names the features of x86")
def test_ranks_with_unlike_vectors_work_together_under_a_launcher_that_tells_no_size(tmp_path):
    text = LINE.replace(r"\mathbf{x}_i - y_i", r"\tanh[V \tanh[U \mathbf{x}_i]] - y_i").replace("10^{-7}", "0.1")
    text += r"param U \in \mathbb{R}^{5 \times 3}, V \in \mathbb{R}^{3 \times 5}"
    data, saved = points(), tmp_path / "saved.safetensors"
    options = files(tmp_path, text, **data)
    _, *each = command(1, *options, "--steps", 5, "-o", saved, "--json")
    narrow = "-env", "NUMBA_CPU_NAME", "x86-64", "-env", "NUMBA_CPU_FEATURES", "+sse2"
    done = subprocess.run([MPIEXEC, "-pmi-port", *each, ":", *narrow, *each], capture_output=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert_same(saved, alone(options[0], data, 5, None))
    assert json.loads(done.stdout)["bytes_per_step"] == 8 * (1 + 3 + 15 + 15)
    done = subprocess.run([MPIEXEC, *each, ":", *each, "--dtype", "float32"], capture_output=True, timeout=900)
    assert done.returncode == 2 and b"would exchange different sums" in done.stderr


@pytest.mark.parametrize(
    ("variables", "count"),
    [
        ("", 1),
        ("SLURM_NTASKS=8", 1),  # a batch script's own process
        ("PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1", 1),
        ("SLURM_STEP_NUM_TASKS=4", 4),
        ("PMIX_RANK=0 OMPI_COMM_WORLD_SIZE=8 SLURM_STEP_NUM_TASKS=1", 8),
        ("PMI_PORT=a:1 MPI_LOCALNRANKS=2 SLURM_STEP_NUM_TASKS=1", None),
        ("PMIX_RANK=0", None),
    ],
)
def test_what_a_launcher_tells(variables, count):
    assert mpi.launched(dict(pair.split("=") for pair in variables.split())) == count


def test_processes_that_mpi_does_not_join_are_refused(monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    monkeypatch.setitem(sys.modules, "mpi4py", mock.Mock(**{"MPI.COMM_WORLD.size": 1}))
    with pytest.raises(eqc.UsageError, match="4 processes were started, but MPI sees 1"):
        mpi.world.__wrapped__()


def test_without_mpi4py_it_says_so(monkeypatch):
    monkeypatch.setenv("PMI_SIZE", "2")
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with pytest.raises(eqc.Error, match=r"eqc\[mpi\]"):
        mpi.world.__wrapped__()
