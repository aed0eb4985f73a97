"""Threads outlast a call by a moment, and no longer."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import eqc

SPEC = r"""
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^{64}
param \mathbf{W} \in \mathbb{R}^{64 \times 64}
\mathbf{f}_i = \mathbf{W} \mathbf{x}_i
"""
X = np.random.default_rng(0).standard_normal((512, 64))


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "eqc worker"]


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("EQC_THREADS", "3")
    return eqc.loads(SPEC)


def test_threads_end_by_themselves_and_the_next_call_has_new_ones(model, monkeypatch):
    started, start = [], threading.Thread.start
    model.evaluate("f", {"x": X})
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread)))
    for _ in range(2):
        for thread in workers():
            thread.join(60)
        assert not workers()
        np.testing.assert_allclose(model.evaluate("f", {"x": X}), X @ model.params["W"].T, atol=1e-4)
    assert len(started) == 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there are no forks")
def test_a_fork_just_after_a_call_computes_the_same(model):
    expected = model.evaluate("f", {"x": X})
    if not (child := os.fork()):
        os._exit(0 if np.array_equal(model.evaluate("f", {"x": X}), expected) else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_program_may_evaluate_as_it_exits():
    program = f"""
import atexit, eqc, numpy
model, data = eqc.loads({SPEC!r}), {{"x": numpy.ones((512, 64))}}
model.evaluate("f", data)
atexit.register(lambda: print(model.evaluate("f", data).shape))
"""
    ran = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=os.environ | {"EQC_THREADS": "2"}
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "(512, 64)\n", "")
