"""A worker can be killed, its death is noticed, and only its parent hears Ctrl-C."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time

import pytest

from eqc.runtime.workers import FORKS, Worker, dying_after, ready

pytestmark = pytest.mark.skipif(not FORKS, reason="these services are closures")


@pytest.fixture
def start():
    workers = []

    def started(service):
        workers.append(Worker(service))
        return workers[-1]

    yield started
    for worker in workers:
        worker.kill()


def soon():
    return time.monotonic() + 30


def hang(pipe):
    pipe.send(os.getpid())
    time.sleep(600)


def test_one_that_overruns_is_killed_and_leaves_no_process(start):
    worker = start(hang)
    pid = worker.pipe.recv()
    assert ready([worker], time.monotonic() + 0.02) == []
    worker.kill()
    with pytest.raises(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)


def test_a_crash_is_noticed_beside_one_that_lives(start):
    crashed, alive = start(lambda pipe: pipe.recv() / 0), start(hang)
    alive.pipe.recv()
    crashed.pipe.send(1)
    assert ready([crashed, alive], soon()) == [crashed]
    with pytest.raises(EOFError):
        crashed.pipe.recv()


def test_it_ignores_ctrl_c(start):
    def interrupted(pipe):
        signal.raise_signal(signal.SIGINT)
        pipe.send("still here")

    assert start(interrupted).pipe.recv() == "still here"


def test_work_that_hangs_ends_without_the_parent(start):
    def limited(_):
        with dying_after(1):
            time.sleep(600)

    worker = start(limited)
    assert ready([worker], soon()) == [worker]


def answer_of_a_worker(_):
    worker = Worker(lambda pipe: pipe.send(42))
    try:
        return worker.pipe.recv()
    finally:
        worker.kill()


def test_a_member_of_the_callers_pool_can_start_one():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(answer_of_a_worker, [0]) == [42]


def test_without_forks_the_callers_script_is_not_run_again(tmp_path):
    (tmp_path / "script.py").write_text("""
import operator, os
from eqc.runtime import workers
workers.FORKS, os.fork = False, None
print("begun")
worker = workers.Worker(operator.methodcaller("send", 42))
print(worker.pipe.recv())
worker.kill()
""")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=60)
    assert done.stdout.split() == ["begun", "42"], done.stderr
