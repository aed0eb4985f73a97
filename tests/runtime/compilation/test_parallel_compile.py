"""Tasks are shared with forked processes, and nothing depends on those."""

import gc
import os
import sys
import time
from functools import partial

import pytest

from eqc.runtime.compilation.parallel_compile import seldom_collecting, side_by_side

only_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def meet(folder, number):
    """Ends only once another process has a task too."""
    (folder / f"{number} {os.getpid()}").touch()
    for _ in range(6000):
        if len({path.name.split()[1] for path in folder.iterdir()}) > 1:
            return
        time.sleep(0.01)


@only_linux
def test_each_task_is_done_once_and_by_more_than_one_process(tmp_path):
    side_by_side([partial(meet, tmp_path, number) for number in range(6)], 2)
    numbers, processes = zip(*(path.name.split() for path in tmp_path.iterdir()), strict=True)
    assert sorted(numbers) == list("012345")
    assert len(set(processes)) > 1


@only_linux
def test_a_fork_that_fails_does_no_harm(tmp_path):
    parent = os.getpid()

    def task(number):
        meet(tmp_path, number)
        if os.getpid() != parent:
            raise RuntimeError

    side_by_side([partial(task, number) for number in range(4)], 1)
    assert sum(path.name.endswith(f" {parent}") for path in tmp_path.iterdir()) == 3


def test_the_collector_gets_its_settings_back():
    before = gc.get_threshold()
    with pytest.raises(RuntimeError), seldom_collecting():
        raise RuntimeError
    assert gc.get_threshold() == before
