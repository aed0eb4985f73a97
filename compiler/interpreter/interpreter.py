"""The reference interpreter of a Program of fixed sizes: each equation on a NumPy grid, in double precision.

It is the oracle for every pass and for the generated code, so it is written to be evidently right, and not fast.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Expr, Integer, Tuple

from eqc.compiler.analysis.dependence import Sweep, order, sweeps
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, PI, Op, Read, is_op, nodes
from eqc.compiler.ir.kinds import Combine, EquationKind
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Axis, Equation, Program
from eqc.compiler.kernel_lib.numpy_linalg import of_matrix

from .extended import extended_value

Array = Any
_LARGEST_GRID = 1 << 21
_REDUCTIONS: dict[EquationKind, np.ufunc] = {
    Combine.SUM: np.add,
    Combine.PROD: np.multiply,
    Combine.MAX: np.maximum,
    Combine.MIN: np.minimum,
}
_IDENTITIES: dict[EquationKind, float] = {Combine.PROD: 1.0, Combine.MAX: -np.inf, Combine.MIN: np.inf}


def value(
    expr: Expr,
    known: Mapping[Expr, Array],
    read: Callable[[str, list[Array]], Array] | None = None,
    largest: float = np.inf,
) -> Array:
    """`expr`, given its symbols. Both branches of a `select` are computed, so `read` must bear any index.

    A step whose result lies beyond `largest` overflows, as it would in a shorter format.
    """
    found: dict[Expr, Array] = {INFINITY: np.inf, PI: np.pi, **known}
    with np.errstate(all="ignore"):
        for node in nodes(expr):
            args = [found[argument] for argument in node.args]
            if node in found:
                continue
            if isinstance(node, Read):
                assert read is not None
                found[node] = read(node.name, args)
            elif is_op(node, ops.EXTENDED):
                found[node] = extended_value(node, lambda part: value(part, found, read))
            elif isinstance(node, Op):
                assert node.operator.numpy, f"{node.operator} has no value"
                found[node] = node.operator.numpy(*args)
            elif isinstance(node, Tuple):
                found[node] = args
            elif node.is_Number:
                found[node] = int(node) if node.is_Integer and abs(node) < 2**62 else float(node)
            elif node.is_Add:
                found[node] = functools.reduce(operator.add, [1 * x for x in args])
            else:
                found[node] = _product(args, bool(node.is_Pow))
            if largest < np.inf and np.asarray(found[node]).dtype.kind == "f":
                found[node] = np.where(np.abs(found[node]) > largest, found[node] * np.inf, found[node])
    return found[expr]


def _product(args: list[Array], is_power: bool) -> Array:
    """Integers stay integers while that is exact, and never wrap round."""
    first = 1.0 * np.asarray(args[0])
    result = np.power(first, args[1]) if is_power else functools.reduce(operator.mul, args[1:], first)
    whole = all(np.asarray(x).dtype.kind in "bi" for x in args) and not (is_power and args[1] < 0)
    if not (whole and np.all(np.abs(result) < 2**62)):
        return result
    exact = [np.asarray(x, np.int64) for x in args]
    return np.power(*exact) if is_power else functools.reduce(operator.mul, exact)


class Interpreter:
    def __init__(self, program: Program, largest: float = np.inf) -> None:
        self.program, self.items, self.largest = program, order(program), largest
        self.unsettled = False
        self.on_assignment: Callable[[Equation, Array], None] | None = None
        """It is shown the values that each equation assigns, as it does."""
        self.time_axes: dict[str, set[int]] = {name: set() for name in program.tensors}
        """The axes of a tensor that count the iterations of a loop that halts. Each has room for two."""
        for name, axis in (time_axis for sweep in sweeps(self.items) for time_axis in sweep.time_axes.items()):
            self.time_axes[name].add(axis)

    def shape(self, name: str, known: Mapping[Expr, int]) -> list[int]:
        axes = enumerate(self.program.tensors[name].axes)
        return [2 if k in self.time_axes[name] else max(0, int(value(axis.size, known))) for k, axis in axes]

    def __call__(self, inputs: Mapping[str, Array], known: Mapping[Expr, int]) -> dict[str, Array]:
        """Every tensor. `known` gives EXAMPLES, STEPS and KEY. Values are as in equations: classes count from 1."""
        self.arrays: dict[str, Array] = {}
        for name, tensor in self.program.tensors.items():
            kind = next((equation.op for equation in self.program.definitions[name]), Combine.ASSIGN)
            start = inputs[name] if tensor.is_input else _IDENTITIES.get(kind, 0.0)
            self.arrays[name] = np.zeros(self.shape(name, known))
            if tensor.is_input or start:
                self.arrays[name][...] = start
        with np.errstate(all="ignore"):
            self._run(self.items, dict(known))
        return self.arrays

    def _run(self, items: Iterable[Equation | Sweep], known: dict[Expr, Array]) -> None:
        for item in items:
            if isinstance(item, Sweep) and item.halts:
                self._run_until_settled(item, known)
            elif isinstance(item, Sweep):
                for time in _values(item.axis, known)[:: -1 if item.backward else 1]:
                    self._run(item.body, {**known, item.axis.index: time})
            else:
                self._apply(item, item.loops, known)

    def _run_until_settled(self, sweep: Sweep, known: dict[Expr, Array]) -> None:
        kinds, now = {name: self.program.definitions[name][0].op for name in sweep.time_axes}, sweep.axis.index
        for time in range(1, int(sweep.axis.hi) + 1):
            for name in (name for name in kinds if kinds[name] in _REDUCTIONS):
                self.arrays[name][...] = _IDENTITIES.get(kinds[name], 0.0)
            self._run(sweep.body, {**known, now: time})
            going, self.unsettled = self.unsettled, False
            if not going:
                break
        for last in (item for item in sweep.body if isinstance(item, Equation) and item.op == Combine.ASSIGN):
            later = tuple(
                subscript + 1 if subscript == now else subscript for subscript in last.at
            )  # any later iteration is the same
            self._apply(replace(last, at=later, body=Read(last.tensor, *last.at)), last.loops, {**known, now: time})

    def _apply(self, equation: Equation, loops: tuple[Axis, ...], known: dict[Expr, Array]) -> None:
        ranges = [_values(loop, known) for loop in loops]
        shape = [len(values) for values in ranges]
        is_large = math.prod(shape) > _LARGEST_GRID and len(loops) > 1 and equation.op not in PRIMITIVES
        if is_large and (rows := _LARGEST_GRID // math.prod(shape[1:])):
            for first in ranges[0][::rows].tolist():
                block = Axis(loops[0].index, Integer(first), Integer(min(first + rows - 1, ranges[0][-1])))
                self._apply(equation, (block, *loops[1:]), known)
            return
        if is_large or (equation.op in PRIMITIVES and len(loops) > 2):
            for position in ranges[0]:
                self._apply(equation, loops[1:], {**known, loops[0].index: position})
            return
        grid = {**known, **dict(zip((loop.index for loop in loops), np.ix_(*ranges), strict=True))}
        body, guard, *at = (
            value(expr, grid, self._read, self.largest) for expr in (equation.body, equation.guard, *equation.at)
        )
        active = np.broadcast_to(np.asarray(guard, bool), shape)
        if 0 in shape or not np.any(guard):
            return
        if is_op(equation.body, ops.SETTLED):
            self.unsettled |= bool(np.any(active & (body == 0)))
        if equation.op in PRIMITIVES:
            body = of_matrix(equation.op, np.broadcast_to(body, shape).astype(float))
        target, offsets = self.arrays[equation.tensor].reshape(-1), self._offsets(equation.tensor, at)
        body, offsets = np.broadcast_to(body, shape), np.reshape(offsets, np.shape(offsets) or [1] * len(shape))
        if combine := _REDUCTIONS.get(equation.op):
            bound = tuple(axis for axis, length in enumerate(offsets.shape) if length == 1)
            identity = _IDENTITIES.get(equation.op, 0.0)
            parts = combine.reduce(body, bound, float, keepdims=True, where=active, initial=identity)
            combine.at(target, np.broadcast_to(offsets, np.shape(parts)), parts)
        else:
            target[np.broadcast_to(offsets, shape)[active]] = body[active]
            if self.on_assignment:
                self.on_assignment(equation, body[active])

    def _offsets(self, name: str, subscripts: list[Array]) -> Array:
        offset = 0
        for k, (axis, size) in enumerate(zip(self.program.tensors[name].axes, self.arrays[name].shape, strict=True)):
            subscript = (
                subscripts[k] % 2 if k in self.time_axes[name] else np.clip(subscripts[k] - int(axis.lo), 0, size - 1)
            )
            offset = offset * size + subscript
        return offset

    def _read(self, name: str, subscripts: list[Array]) -> Array:
        array = self.arrays[name]
        return array.reshape(-1)[self._offsets(name, subscripts)] if array.size else np.nan


def _values(axis: Axis, known: Mapping[Expr, Array]) -> Array:
    return np.arange(value(axis.lo, known), value(axis.hi, known) + 1)
