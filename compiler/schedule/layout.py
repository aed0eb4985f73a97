"""From a tensor and a target to where each element lies in its buffer.

Examples lie side by side in the lanes of a vector: a per-example tensor is stored as [group][its own axes][lane].
So every per-example operation is a vector operation, whatever its shape. Other tensors are row-major, and so are all
in a plan that vectorises within an example.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent
from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, Read
from eqc.compiler.ir.program import Axis, Tensor

from .loop_ir import ROOM, Target


@dataclass(frozen=True)
class Layout:
    tensor: Tensor
    lanes: int
    group: int
    strides: tuple[Expr, ...]
    """For the first example axis, the distance between groups."""
    size: int
    """Of all but the example axes."""

    def offset(self, subscripts: Sequence[Expr]) -> Expr:
        steps = [subscript - axis.lo for subscript, axis in zip(subscripts, self.tensor.axes, strict=True)]
        lane = ops.MOD(steps[0], self.group) if self.tensor.examples else 0
        steps[:1] = [ops.DIV(steps[0], self.group)] if self.tensor.examples else steps[:1]
        return sp.Add(lane, *(step * stride for step, stride in zip(steps, self.strides, strict=True)))

    def stride(self, read: Read, loop: Axis) -> int:
        """How far an access moves in memory with each iteration of a loop."""
        return slope(self.offset(read.args), loop.index) or 0

    @property
    def has_padded_rows(self) -> bool:
        """Is there room after each row for a vector that runs past its end?"""
        return bool((self.size, *self.strides)[-2] % self.lanes == 0) if self.strides else False


def layout(tensor: Tensor, target: Target) -> Layout:
    stride, strides = target.group if tensor.examples else 1, list[Expr]()
    for axis in reversed(tensor.axes[tensor.examples :]):
        strides.insert(0, sp.Integer(stride))
        stride *= max(1, extent(axis))
        if tensor.name in target.in_place:
            continue
        if len(strides) == 1 and 2 * stride > target.lanes:
            stride += -stride % target.lanes
        if stride * target.width % cost_model.CONFLICT_STRIDE == 0 and not target.is_device:
            stride += cost_model.CACHE_LINE // target.width
    room = EXAMPLES if target.is_device else ROOM
    outer = [stride * room**power for power in reversed(range(tensor.examples))]
    return Layout(tensor, target.lanes, target.group, (*outer, *strides), stride)
