"""Gathers small kernels that do not depend on each other, so that one launch does them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eqc.compiler.analysis import cost_model
from eqc.compiler.schedule.loop_ir import (
    Assignment,
    Kernel,
    Loop,
    Node,
    Step,
    Target,
    ThreadMapping,
    kernels,
    leaves,
    read,
    written,
)


@dataclass
class _Launch:
    first: Step
    reads: set[str]
    writes: set[str]
    statements: int
    """0 if nothing may join it."""


def packed(steps: Sequence[Step], target: Target, guests: dict[Kernel, list[Kernel]]) -> list[Step]:
    """A kernel joins the first launch after all that it must follow. It is then left out, and entered in `guests`."""
    launches: list[_Launch] = []
    for step in steps:
        nodes = [node for kernel, _ in kernels([step]) for node in kernel.body]
        own = _Launch(step, read(nodes), written(nodes), _statements(step, target))
        conflicts = (
            k + 1 for k, x in enumerate(launches) if x.writes & (own.reads | own.writes) or x.reads & own.writes
        )
        if host := next((other for other in launches[max(conflicts, default=0) :] if _takes(other, own)), None):
            assert isinstance(host.first, Kernel) and isinstance(step, Kernel)
            guests.setdefault(host.first, []).append(step)
            host.reads, host.writes = host.reads | own.reads, host.writes | own.writes
            host.statements += own.statements
        else:
            launches.append(own)
    firsts = (launch.first for launch in launches)
    return [x if isinstance(x, Kernel) else replace(x, body=packed(x.body, target, guests)) for x in firsts]


def _takes(host: _Launch, guest: _Launch) -> bool:
    if not (
        host.statements and guest.statements and isinstance(host.first, Kernel) and isinstance(guest.first, Kernel)
    ):
        return False
    has_room = host.statements + guest.statements <= cost_model.MAX_FUSED_KERNEL_STATEMENTS
    return has_room and host.first.guard == guest.first.guard


def _statements(step: Step, target: Target) -> int:
    if not isinstance(step, Kernel) or step.mapping == ThreadMapping.SLICES:
        return 0
    own = list(leaves(step.body))
    is_small = (
        all(isinstance(x, Assignment) for x in own) and _points(step.body, target) <= cost_model.MAX_PACKED_POINTS
    )
    return len(own) if is_small else 0


def _points(nodes: Sequence[Node], target: Target) -> int:
    nested = (target.volume([node.axis]) * _points(node.body, target) for node in nodes if isinstance(node, Loop))
    return max([*nested, *(target.volume(node.equation.loops) for node in nodes if isinstance(node, Assignment))])
