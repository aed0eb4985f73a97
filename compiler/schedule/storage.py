"""Decides how each tensor is kept: for whom, for how long, and how many examples go through a phase together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate, count

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Tensor
from eqc.compiler.kernel_lib.kinds import PhaseKind, ProductForm

from .layout import layout
from .loop_ir import Kernel, Phase, Product, Repeat, Step, Storage, Target, kernels, read, written


def in_blocks(steps: Iterable[Step], tensors: Mapping[str, Tensor]) -> set[str]:
    """The per-example tensors that one phase makes and uses up. They need room for a block, however many examples."""
    users: Counter[str] = Counter()
    for step in steps:
        if isinstance(step, Repeat):
            inner = in_blocks(step.body, tensors) & step.local
            users.update({name: 1 if name in inner else 2 for name in _touched(step)})
        else:
            by_example = isinstance(step, Phase) and step.kind in (PhaseKind.EXAMPLES, PhaseKind.BLOCKS)
            users.update(dict.fromkeys(_touched(step), 1 if by_example else 2))
    return {name for name, tensor in tensors.items() if tensor.examples == 1 == users[name]}


def _touched(step: Step) -> set[str]:
    nodes = [node for kernel, _ in kernels([step]) for node in kernel.body]
    return read(nodes) | written(nodes)


def lifetimes(steps: Iterable[Step], private: Collection[str]) -> dict[str, tuple[int, int]]:
    """The first and last moment at which each tensor is in use. Two that never are together can share memory.

    Workers keep no pace with each other inside a phase, so only the tensors of one block of examples, which are
    `private` to it, come and go there. Where workers share a block, they do so between its inner phases.
    """
    lives: dict[str, tuple[int, int]] = {}
    moments = count()

    def cover(names: Iterable[str], first: int, last: int) -> None:
        for name in names:
            born, dead = lives.get(name, (first, last))
            lives[name] = min(born, first), max(dead, last)

    def walk(step: Step) -> None:
        if isinstance(step, Kernel):
            for node, now in zip(step.body, moments, strict=False):
                cover(read([node]) | written([node]), now, now)
            return
        first = next(moments)
        for inner in step.body:
            walk(inner)
        if isinstance(step, Repeat):
            cover(_touched(step) - step.local, first, next(moments))
        elif step.kind == PhaseKind.SPLIT:
            cover(_touched(step), first, next(moments))
        elif step.kind != PhaseKind.SERIAL:
            cover(_touched(step).difference(private), first, next(moments))

    for step in steps:
        walk(step)
    return lives


def block_size(
    steps: Sequence[Step], storage: Mapping[str, Storage], tensors: Mapping[str, Tensor], target: Target
) -> int:
    """In groups of examples: enough to pay for a pass over the weights, and otherwise few enough to stay in cache."""
    sizes = {name: layout(tensors[name], target).size * target.width for name in storage}
    lives = {name: own.life or (0, 1 << 30) for name, own in storage.items() if tensors[name].examples}
    changes = [change for n, (a, b) in lives.items() for change in ((a, sizes[n]), (b + 1, -sizes[n]))]
    group = max(accumulate(size for _, size in sorted(changes)), default=1)
    weights = sum(size for name, size in sizes.items() if tensors[name].role == Role.PARAM)
    groups = max(cost_model.BLOCK_BUDGET, cost_model.BLOCK_BUDGET_PER_WEIGHT * weights) // max(1, group)
    if target.is_cooperative:
        budget = max(cost_model.COOPERATIVE_BLOCK_BUDGET, weights)
        return min(cost_model.MAX_COOPERATIVE_BLOCK, max(1, budget // max(1, group)))
    if target.within_example:
        return min(cost_model.MAX_BLOCK_GROUPS, max(1, cost_model.BLOCK_BUDGET // max(1, group)))
    tile = 2 if target.registers < 32 else 4
    if group > cost_model.OVERSIZED_GROUP * max(cost_model.BLOCK_BUDGET, weights) and not _needs_width(steps, tile):
        return 1
    return min(cost_model.MAX_BLOCK_GROUPS, max(tile, groups - groups % tile))


def _needs_width(steps: Sequence[Step], tile: int) -> bool:
    """Is much of the work in products whose tiles only several vectors of examples can fill?"""
    work: Counter[bool] = Counter()
    for kernel, repeats in kernels(steps):
        for node in (node for node in kernel.body if isinstance(node, Product)):
            is_narrow = node.form == ProductForm.LANES and volume(node.columns) < tile
            work[is_narrow] += volume((*repeats, *node.equation.loops))
    return cost_model.WIDE_WORK_RATIO * work[True] > work[False]
