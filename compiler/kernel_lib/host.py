"""What this process may use of its computer: the affinity mask and the control groups in; cores and bytes out."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

Group = tuple[int, int]
"""The device and inode of a control group's folder, which are the same from inside any container."""
_ROOT = Path("/")


@dataclass(frozen=True)
class Limits:
    """`others` are those of the job's other processes on this computer. What several may use is divided evenly."""

    mask: frozenset[int]
    quotas: Mapping[Group, float]
    """In cores."""
    memories: Mapping[Group, int]
    """In bytes."""

    def cores(self, others: Sequence["Limits"] = ()) -> int:
        """Rounded down, since a thread that waits by spinning spends its quota too."""
        shares = [math.fsum(1 / (1 + sum(core in other.mask for other in others)) for core in self.mask)]
        shares += [quota / (1 + sum(group in x.quotas for x in others)) for group, quota in self.quotas.items()]
        return max(1, int(min(shares) + 1e-9))

    def memory(self, installed: int, others: Sequence["Limits"] = ()) -> int:
        shares = [room // (1 + sum(group in x.memories for x in others)) for group, room in self.memories.items()]
        return min([installed // (1 + len(others)), *shares])


def limits() -> Limits:
    mask = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    return Limits(frozenset(mask), *group_limits(_ROOT))


@cache
def group_limits(root: Path) -> tuple[dict[Group, float], dict[Group, int]]:
    """Each group above the process binds it too: Slurm and systemd set their limits there. `max` or -1 is no limit."""
    quotas, memories = dict[Group, float](), dict[Group, int]()
    for folder in _groups(root):
        group = folder.stat().st_dev, folder.stat().st_ino
        match _words(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period] if quota.isdecimal():
                quotas[group] = int(quota) / int(period)
        match _words(folder, "memory.max", "memory.limit_in_bytes"):
            case [room] if room.isdecimal():
                memories[group] = int(room)
    return quotas, memories


def _groups(root: Path) -> Iterator[Path]:
    """In both versions' hierarchies. A container may have only its own group mounted, in the place of the top one."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            own = Path(path.lstrip("/"))
            yield from filter(Path.is_dir, (root / "sys/fs/cgroup" / controllers / x for x in (own, *own.parents)))


def _words(folder: Path, *names: str) -> list[str]:
    words: list[str] = []
    for name in names:
        with suppress(OSError):
            words += (folder / name).read_text().split()
    return words
