"""Cores and memory follow the affinity mask and the control groups, here laid out in a folder as Linux shows them."""

import os

import pytest

import eqc
from eqc.compiler.kernel_lib import host
from eqc.runtime.backends.select import thread_count

GB = 10**9
LAYOUTS = {
    "a container": ("0::/", {"cpu.max": "250000 100000", "memory.max": GB}, 2, GB),
    "no limit": ("0::/a", {"a/cpu.max": "max 100000", "a/memory.max": "max"}, 16, 64 * GB),
    "a step of a job": ("0::/job/step/task", {"job/memory.max": GB, "job/step/task/memory.max": "max"}, 16, GB),
    "less than a core": ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "800000 100000"}, 1, 64 * GB),
    "version 1, with only its own group mounted": (
        "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n0::/",
        {
            "memory/memory.limit_in_bytes": 2 * GB,
            "cpu,cpuacct/cpu.cfs_quota_us": 300000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
        },
        3,
        2 * GB,
    ),
    "version 1, with no limit": (
        "4:memory:/\n1:cpu:/",
        {"memory/memory.limit_in_bytes": 2**63 - 4096, "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000},
        16,
        64 * GB,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_tightest_group_binds(tmp_path, name):
    membership, files, cores, memory = LAYOUTS[name]
    for path, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"{text}\n")
    limits = host.Limits(frozenset(range(16)), *host.group_limits(tmp_path))
    assert (limits.cores(), limits.memory(64 * GB)) == (cores, memory)


def test_a_system_without_groups_has_no_such_limit(tmp_path):
    assert host.group_limits(tmp_path) == ({}, {})


def test_processes_divide_only_what_they_share():
    def on(cores, group=0, quota=128):
        return host.Limits(frozenset(cores), {(0, group): quota}, {(0, group): 8 * GB})

    assert on(range(16)).cores([on(range(16))] * 3) == 4
    assert on(range(49)).cores([on(range(49))] * 48) == 1
    assert on(range(4)).cores([on(range(4, 8)), on(range(8, 12))]) == 4
    assert on(range(16), quota=6).cores([on(range(16), quota=6), on([99], group=1)]) == 3
    assert on([0]).memory(64 * GB, [on([1]), on([2], group=1)]) == 4 * GB
    assert on([0]).memory(6 * GB, [on([1], group=1)]) == 3 * GB


def test_threads_and_the_check_of_memory_keep_to_them(monkeypatch):
    monkeypatch.delenv("EQC_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(host, "group_limits", lambda _: ({(0, 0): 3}, {(0, 0): GB // 10}))
    assert thread_count() == 3
    with pytest.raises(eqc.UsageError, match=r"needs 0\.2 GB of memory, and may use 0\.1 GB"):
        eqc.loads("param x \\in \\mathbb{R}^{50000000} = 0\nL = x_1", backend="numpy").evaluate("L")
