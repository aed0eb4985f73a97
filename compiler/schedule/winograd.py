"""Winograd's minimal filtering: a large convolution of a training step in, one with half the multiplications out.

Along one axis, a tile of a convolution is the form Σ y[u] w[n] x[u + n]. There x meets the coefficients of the product
of two polynomials, y and w, which its values at a few points determine (Toom and Cook). So the form is a sum over those
points of (A y) (G w) (B x). Either y or w may be the result, which makes one rule of a convolution and its derivatives.

Rounding errors and infinities spread through a tile, so a sum of integers or of positive terms might not stay so. Only
gradients and sums with an unconstrained parameter are taken, and only in training, which stops at what is not finite.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent, points
from eqc.compiler.analysis.dependence import order
from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE, ZERO, Read, factors, new_index, reads, symbols
from eqc.compiler.ir.kinds import Combine, Origin, Role
from eqc.compiler.ir.program import Axis, Builder, Domain, Equation, Program, examples_first, indices
from eqc.compiler.ir.traversal import substitute

from .guard_materialisation import recurrence_indices

_POINTS = (0, 1, -1, 2, sp.Rational(-1, 2))
"""With ∞, these give the least error (Barabasz and others, 2020). More points would lose another digit."""


@dataclass(frozen=True)
class _Convolution:
    """Its `window` is read at `position` ± `tap`. The `signal` has only the first, and the `filter` only the second."""

    equation: Equation
    window: Read
    signal: Read
    filter: Read
    position: Axis
    tap: Axis
    tile: int


def with_minimal_filtering(program: Program, margins: frozenset[str]) -> Program:
    """`margins` are copies with a margin of zeros, whose formulas go into the transforms."""
    if all(points(equation.loops) < cost_model.MIN_WINOGRAD_POINTS for equation in program.equations):
        return program
    rewriter, times = _Rewriter(program, margins), recurrence_indices(order(program))
    for equation in program.equations:
        found = next((each for each in _convolutions(equation, times) if _pays(each, program)), None)
        rewriter.builder.equations.append(rewriter.filtered(found) if found else equation)
    return rewriter.builder.program()


def _convolutions(equation: Equation, times: frozenset[Expr]) -> Iterator[_Convolution]:
    out, operands = Read(equation.tensor, *equation.at), factors(equation.body)
    is_product = len(operands) == 2 and set(operands) == set(equation.reads)
    if equation.op != Combine.SUM or equation.guard != TRUE or not is_product:
        return
    own = set(indices(equation.loops))
    for read in (out, *operands):
        used = [index for subscript in read.args for index in symbols(subscript) & own]
        if len(set(used)) < len(used) or any(map(reads, read.args)):
            return
    for window, other in (operands, operands[::-1]):
        windows = [subscript for subscript in window.args if len(symbols(subscript) & own) > 1]
        if any(len(symbols(p) & own) > 1 for p in (*out.args, *other.args)) or any(symbols(p) & times for p in windows):
            continue
        for subscript in (subscript for subscript in windows if len(symbols(subscript)) == 2):
            tap, position = sorted((loop for loop in equation.loops if subscript.has(loop.index)), key=extent)
            signal, taps = (out, other) if out.has(position.index) else (other, out)
            are_apart = position.index in signal.args and tap.index in taps.args
            are_apart = are_apart and not (signal.has(tap.index) or taps.has(position.index))
            tiles = [n for n in range(2, len(_POINTS) + 3 - extent(tap)) if extent(position) % n == 0]
            slopes = slope(subscript, position.index), slope(subscript, tap.index)
            if are_apart and tiles and slopes in ((1, 1), (1, -1)) and not (position.is_example or tap.is_example):
                yield _Convolution(equation, window, signal, taps, position, tap, tiles[-1])


def _pays(found: _Convolution, program: Program) -> bool:
    equation, taps, tile = found.equation, extent(found.tap), found.tile

    def uses(read: Read) -> int:
        return points(loop for loop in equation.loops if not read.has(loop.index))

    tensor = program.tensors[found.filter.name]
    is_gradient = tensor.name == equation.tensor and equation.note == Origin.GRADIENT
    least = cost_model.MIN_WINOGRAD_GRADIENT_USES if is_gradient else cost_model.MIN_WINOGRAD_USES
    return (
        (is_gradient or (tensor.role == Role.PARAM and tensor.domain == Domain()))
        and points(equation.loops) >= cost_model.MIN_WINOGRAD_POINTS
        and tile * taps >= cost_model.MIN_WINOGRAD_GAIN * (tile + taps - 1)
        and min(uses(found.window), uses(found.signal)) >= cost_model.MIN_WINOGRAD_USES
        and uses(found.filter) >= least
    )


def _vandermonde(count: int, terms: int) -> sp.ImmutableMatrix:
    """From a polynomial's coefficients to its values at `count` points, of which the last is ∞."""
    finite = [[sp.sympify(point) ** power for power in range(terms)] for point in _POINTS[: count - 1]]
    return sp.ImmutableMatrix([*finite, [0] * (terms - 1) + [1]])


def _counting(name: str, count: int) -> Axis:
    return Axis(new_index(name), ZERO, sp.Integer(count - 1))


class _Rewriter:
    def __init__(self, program: Program, margins: frozenset[str]) -> None:
        self.program, self.margins, self.builder = program, margins, Builder(program, keep_equations=False)
        self.matrices: dict[sp.ImmutableMatrix, str] = {}
        self.transforms: dict[object, str] = {}
        """A convolution and its derivative share a filter's. An example's would live too long, so is made again."""

    def filtered(self, found: _Convolution) -> Equation:
        """Adds the transforms and their product, and gives the equation that transforms the product back."""
        equation, position, tap, tile = found.equation, found.position, found.tap, found.tile
        count = tile + extent(tap) - 1
        point, tiles = _counting("point", count), _counting("tile", extent(position) // tile)
        subscript = next(p for p in found.window.args if p.has(position.index))
        sign = slope(subscript, tap.index) or 1  # x[u − n] is x[−(−u + n)], so such a tile is taken backwards
        first = position.lo + tile * tiles.index + (0 if sign > 0 else tile - 1)
        start = substitute(subscript, {position.index: first, tap.index: tap.lo})
        of_signal, of_filter = _vandermonde(count, tile), _vandermonde(count, extent(tap))
        loops = (*(loop for loop in equation.loops if loop not in (position, tap)), point, tiles)
        like = replace(equation, loops=loops)
        of_window = _vandermonde(count, count).inv().T
        window = self._transformed(like, found.window, subscript, (tiles, point), start, sign, of_window)
        new: tuple[Axis, ...]
        if found.signal.name == equation.tensor:
            other = self._transformed(like, found.filter, tap.index, (point,), tap.lo, 1, of_filter)
            offset = position.index - position.lo
            within = ops.MOD(offset, tile) if sign > 0 else tile - 1 - ops.MOD(offset, tile)
            new, old, weight = (tiles, point), position, self._entry(of_signal, point.index, within, like)
            values = {tiles.index: ops.DIV(offset, tile)}
        else:
            other = self._transformed(like, found.signal, position.index, (tiles, point), first, sign, of_signal)
            new, old, weight = (point,), tap, self._entry(of_filter, point.index, tap.index - tap.lo, like)
            values = {}
        free = _replaced(equation.loops, equation.at, old.index, new)
        bound = tuple(loop for loop in loops if loop not in free)
        product = self.builder.define_over(free, replace(equation, body=window * other, loops=bound))
        return replace(equation, loops=(*equation.free, point), body=weight * substitute(product, values))

    def _transformed(
        self,
        like: Equation,
        read: Read,
        subscript: Expr,
        new: Sequence[Axis],
        start: Expr,
        step: int,
        matrix: sp.Matrix,
    ) -> Read:
        """The matrix times the elements from `start` on, which stand in for `subscript`. `new` ends with its row."""
        others = (p for p in read.args if p != subscript and len(symbols(p) & set(indices(like.loops))) > 1)
        own = {p: Axis(new_index("p"), *map(sp.Integer, Region(like.loops).bounds(p))) for p in others}
        plain, term = [own[p].index if p in own else p for p in read.args], _counting("term", matrix.cols)
        axes = _replaced((*like.loops, *own.values()), plain, subscript, new)
        at = [start + step * term.index if p == subscript else p for p in plain]
        element: Expr = Read(read.name, *at)
        if read.name in self.margins and (copy := self.program.formula(read.name)) and copy.op == Combine.ASSIGN:
            element = substitute(copy.body, dict(zip(copy.at, at, strict=True)))
        positions = {axis.index: sp.Symbol(str(k)) for k, axis in enumerate((*axes, term))}
        key = substitute(element, positions), matrix, *((axis.lo, axis.hi) for axis in axes)
        if key not in self.transforms or self.program.tensors[read.name].examples:
            body = self._entry(matrix, new[-1].index, term.index, like) * element
            self.transforms[key] = self.builder.define_over(axes, replace(like, body=body, loops=(term,))).name
        formulas = {axis.index: formula for formula, axis in own.items()}
        return Read(self.transforms[key], *(formulas.get(axis.index, axis.index) for axis in axes))

    def _entry(self, matrix: sp.Matrix, row: Expr, column: Expr, like: Equation) -> Read:
        """Of a constant, which is computed once."""
        if matrix not in self.matrices:
            axes, body = (_counting("row", matrix.rows), _counting("column", matrix.cols)), ZERO
            for k, value in enumerate(matrix):
                body = (
                    ops.select(ops.EQ(matrix.cols * axes[0].index + axes[1].index, k), value, body) if value else body
                )
            constant = Equation("transform", (), (), body, span=like.span)
            self.matrices[matrix] = self.builder.define_over(axes, constant).name
        return Read(self.matrices[matrix], row, column)


def _replaced(loops: Sequence[Axis], subscripts: Sequence[Expr], old: Expr, new: Sequence[Axis]) -> tuple[Axis, ...]:
    """The subscripts' loops, with `new` in place of `old`. The points go first, as each has a product of its own."""
    parts = (new[:-1] if p == old else [loop for loop in loops if p.has(loop.index)] for p in subscripts)
    return examples_first([new[-1], *(axis for part in parts for axis in part)])
