"""Loop collapsing: a nest over whole rows that are too short to fill a vector runs as one loop over all of them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence

from eqc.compiler.analysis.cost_model import extent, volume
from eqc.compiler.ir.expr import ZERO, Read, symbols
from eqc.compiler.ir.program import Axis, Tensor, indices
from eqc.compiler.ir.traversal import replace_reads

from .layout import layout
from .loop_ir import Assignment, Kernel, Loop, Node, Target


def collapse(kernel: Kernel, tensors: Mapping[str, Tensor], unstored: Container[str], target: Target) -> None:
    """Marks the loops. The one that workers divide stays as it is."""

    def is_flat(read: Read, axes: Sequence[Axis]) -> bool:
        """Is it the same at all points of these loops, or at the next element with each?"""
        if symbols(read).isdisjoint(indices(axes)):
            return True
        if read.args[-len(axes) :] != indices(axes) or any(x.has(*indices(axes)) for x in read.args[: -len(axes)]):
            return False
        own = layout(tensors[read.name], target)
        is_dense = all(own.stride(read, axis) == volume(axes[k + 1 :]) for k, axis in enumerate(axes))
        return read.name in unstored or is_dense

    def is_elementwise(node: Node, axes: Sequence[Axis]) -> bool:
        if not isinstance(node, Assignment) or (equation := node.equation).loops:
            return False
        rest = symbols(equation.guard) | symbols(replace_reads(equation.body, lambda read: Read(read.name, ZERO)))
        accesses = Read(equation.tensor, *equation.at), *equation.reads
        return rest.isdisjoint(indices(axes)) and all(is_flat(read, axes) for read in accesses)

    def walk(body: Iterable[Node], depth: int, around: tuple[Loop, ...]) -> None:
        """`around` has the loops that hold nothing but this body, and may be collapsed."""
        for loop in (node for node in body if isinstance(node, Loop)):
            if loop.is_vector:
                for first in (
                    range(len(around)) if not loop.axis.is_example and extent(loop.axis) % target.lanes else ()
                ):
                    axes = [each.axis for each in (*around[first:], loop)]
                    if all(is_elementwise(node, axes) for node in loop.body):
                        for each in around[first:]:
                            each.length = 1
                        loop.length = volume(axes)
                        break
                continue
            is_fixed = loop.axis.is_example or (kernel.is_split and depth <= kernel.split_depth)
            walk(loop.body, depth + 1, () if is_fixed or len(loop.body) > 1 else (*around, loop))

    walk(kernel.body, 0, ())
