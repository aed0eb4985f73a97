"""Reductions over a window that slides along some axes of an array: convolutions, and pooling by the maximum."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.export.arrays import layout
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, Slice, node, number
from eqc.compiler.ir.expr import Read, symbols
from eqc.compiler.ir.program import Axis, Equation, Tensor

from .digits import least, linear
from .values import Value, without

_MOST_AXES, _LARGEST_POOL = 3, 27


@dataclass(frozen=True)
class Window:
    """At the output's `position`, the `tap` reads first + stride · position + dilation · tap, each counted from 0."""

    signal: Axis
    position: Axis
    tap: Axis
    first: Expr
    stride: int
    dilation: int
    is_flipped: bool

    @property
    def margins(self) -> tuple[Expr, Expr]:
        """How far the windows reach beyond each end of the signal. Less than 0, they stop short of it."""
        last = self.first + self.stride * (self.position.size - 1) + self.dilation * (self.tap.size - 1)
        return self.signal.lo - self.first, last - self.signal.hi


def windows_of(read: Read, tensor: Tensor, equation: Equation) -> tuple[Read, list[Window]]:
    """Also gives the read with the signal's own indices in place of the sliding subscripts."""
    loops, windows, subscripts = {loop.index: loop for loop in equation.loops}, list[Window](), list[Expr]()
    for subscript, axis in zip(read.args, tensor.axes, strict=True):
        weights, constant = linear(subscript, loops) or ({}, sp.S.Zero)
        free, bound = ([loop for loop in own if loop in weights] for own in (equation.free, equation.bound))
        is_alone = sum(not symbols(other).isdisjoint(symbols(subscript)) for other in read.args) == 1
        if len(free) == len(bound) == 1 and weights[free[0]] > 0 and is_alone and not axis.is_example:
            first, step = least(weights, constant), weights[bound[0]]
            windows.append(Window(axis.fresh(), free[0], bound[0], first, weights[free[0]], abs(step), step < 0))
            subscript = windows[-1].signal.index
        subscripts.append(subscript)
    return Read(read.name, *subscripts), windows if len(windows) <= _MOST_AXES else []


def convolved(signal: Value, kernel: Value, windows: Sequence[Window], bound: Sequence[Axis]) -> Value | None:
    taps, spatial = [window.tap for window in windows], [window.signal for window in windows]
    if any(window.position in kernel.axes for window in windows):
        return None
    inputs = without(bound, taps)
    signal, kernel = signal.including([*inputs, *spatial]), kernel.including([*inputs, *taps])
    groups = [axis for axis in without(signal.axes, inputs) if axis in kernel.axes]
    batch, outputs = without(signal.axes, [*groups, *inputs, *spatial]), without(kernel.axes, [*groups, *inputs, *taps])
    x, w = _grouped(signal, [batch, [*groups, *inputs]], spatial), _grouped(kernel, [[*groups, *outputs], inputs], taps)
    for k in (k for k, window in enumerate(windows) if window.is_flipped):
        w = layout.flip(w, 2 + k)
    x, padding = _fitted(x, windows)
    details = tuple(w.stride for w in windows), padding, tuple(w.dilation for w in windows), _count(groups)
    shape = (x.shape[0], w.shape[0], *(window.position.size for window in windows))
    axes = (*batch, *groups, *outputs, *(window.position for window in windows))
    made = node(Fn.CONVOLVE, [x, w], details, shape, Kind.REAL)
    return Value(layout.reshape(made, [axis.size for axis in axes]), axes)


def pooled(signal: Value, windows: Sequence[Window]) -> Value | None:
    """Of windows that lie side by side within the signal. A tie goes to the earliest position."""
    if (
        any(max(w.margins) > 0 or w.dilation != 1 or w.stride != w.tap.size for w in windows)
        or _count([w.tap for w in windows]) > _LARGEST_POOL
    ):
        return None
    spatial = [window.signal for window in windows]
    others = without(signal.axes, spatial)
    x = _cropped(_grouped(signal, [others[:1], others[1:]], spatial), {w: w.margins for w in windows})
    positions = [window.position for window in windows]
    shape = (*x.shape[:2], *(axis.size for axis in positions))
    made = node(Fn.MAX_POOL, [x], tuple(window.stride for window in windows), shape, Kind.REAL)
    return Value(layout.reshape(made, [axis.size for axis in (*others, *positions)]), (*others, *positions))


def _count(axes: Sequence[Axis]) -> Expr:
    return sp.Mul(*(axis.size for axis in axes))


def _grouped(value: Value, groups: Sequence[Sequence[Axis]], spatial: Sequence[Axis]) -> Node:
    """Each group of axes becomes one."""
    x = value.over([*(axis for group in groups for axis in group), *spatial])
    return layout.reshape(x, [*map(_count, groups), *(axis.size for axis in spatial)])


def _fitted(x: Node, windows: Sequence[Window]) -> tuple[Node, tuple[Expr, ...]]:
    """The signal, and the padding at both ends with which a convolution has just the windows."""
    padding, margins = list[Expr](), dict[Window, tuple[Expr, Expr]]()
    for window in windows:
        before, after = window.margins
        is_even = before >= 0 and 0 <= before - after < window.stride  # what is left over holds no window
        padding.append(before if is_even else sp.S.Zero)
        margins[window] = (sp.S.Zero, sp.S.Zero) if is_even else (before, after)
    return _cropped(x, margins), tuple(padding)


def _cropped(x: Node, margins: Mapping[Window, tuple[Expr, Expr]]) -> Node:
    """A positive margin adds zeros."""
    x = layout.pad(x, [(0, 0), (0, 0), *((max(0, a), max(0, b)) for a, b in margins.values())], number(0))
    slices = (Slice(sp.Max(0, -a), window.signal.size + a + b) for window, (a, b) in margins.items())
    return layout.index(x, [*map(layout.whole, x.shape[:2]), *slices])
