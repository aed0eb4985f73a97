"""Finds where a backward pass could multiply the zero cotangent of an unused element by an infinity.

Only there does it pay for a mask of the elements that are used.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product

from sympy import Expr

from eqc.compiler.analysis.dataflow import Facts
from eqc.compiler.analysis.dependence import components
from eqc.compiler.analysis.signs import Signs
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, TRUE, Read, Sign, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, between, conjuncts
from eqc.compiler.ir.program import Equation, Program, Tensor

from .partials import partials

USED, SKIPPED, UNTAKEN = 0, 1, 2
"""Every element is used; a maximum, a gather or a slice passes some over; some lie only in untaken branches.

Skipping is followed only through element-wise definitions. Beyond them it would mask every layer of a ReLU network.
"""

_UNBOUNDED = (ops.EXP, ops.EXPM1, *(row for row in ops.OPERATORS.values() if row.is_partial))


class Branches:
    def __init__(self, program: Program, value: str, equations: Iterable[Equation]) -> None:
        self.program, self.signs = program, Signs(program)
        self._singular = Facts(program, self._holds_singular, False)
        self._masks = Facts(program, self._holds_mask, False)
        uses: dict[str, list[tuple[Equation, Read, int]]] = {}
        for equation in equations:
            for read, terms in partials(equation.body, ONE, program.tensors).items():
                axes = zip(read.args, program.tensors[read.name].axes, strict=True)
                padded = conjuncts(all_of(between(axis.lo, subscript, axis.hi) for subscript, axis in axes))
                own = min((_level(condition, equation, padded) for condition in terms), default=UNTAKEN)
                uses.setdefault(read.name, []).append((equation, read, own))
        self.levels = dict.fromkeys(program.tensors, USED)
        for group in reversed(components(program.tensors, program.sources)):  # a level follows from its readers'
            names = [name for name in group if name in uses and name != value]
            while levels := {n: level for n in names if (level := self._level_of(n, uses[n])) != self.levels[n]}:
                self.levels |= levels

    def _level_of(self, name: str, uses: list[tuple[Equation, Read, int]]) -> int:
        worst, whole = USED, []
        for equation, read, level in uses:
            level = max(level, self.levels[equation.tensor] if self.inherits(equation, read) else USED)
            if level == USED:
                whole.append((equation, read))
            worst = max(worst, level, SKIPPED if _is_elementwise(equation, read) or reads(read)[:-1] else USED)
        return USED if worst == USED or _cover(whole, self.program.tensors[name]) else worst

    def inherits(self, equation: Equation, read: Read) -> bool:
        """Does an element go unused because that which `equation` makes of it does?"""
        level = self.levels[equation.tensor]
        return level == UNTAKEN or (level == SKIPPED and _is_elementwise(equation, read))

    def may_poison(self, equation: Equation, term: Expr) -> bool:
        level = self.levels[equation.tensor]
        if level == USED or (level == SKIPPED and is_contraction(equation)):
            return False
        return equation.op in PRIMITIVES or self._is_singular(term)

    def is_mask(self, expr: Expr) -> bool:
        """Can an ∞ that was written out reach this by arithmetic alone?"""
        if isinstance(expr, Read):
            return self._masks[expr.name]
        parts = expr.args if expr.is_Add or expr.is_Mul else expr.args[1:] if is_op(expr, ops.SELECT) else ()
        return expr == INFINITY or any(map(self.is_mask, parts))

    def _holds_mask(self, name: str) -> bool:
        return any(
            e.op in (Combine.ASSIGN, Combine.SUM) and self.is_mask(e.body)
            for e in self.program.definitions.get(name, ())
        )

    def _holds_singular(self, name: str) -> bool:
        return any(not _is_tame(e) or self._is_singular(e.body) for e in self.program.definitions[name])

    def _is_singular(self, expr: Expr) -> bool:
        for node in nodes(expr):
            if isinstance(node, Read) and self.levels.get(node.name, USED) != USED:
                if self._singular[node.name]:
                    return True
            elif (node.is_Pow and node.exp < 0) or is_op(node, ops.LOG, ops.LOG1P, ops.SQRT, ops.POW, ops.LGAMMA):
                if self.signs(node.args[0]) != Sign.POSITIVE:
                    return True
            elif node == INFINITY or is_op(node, *_UNBOUNDED):
                return True
        return False


def is_contraction(equation: Equation) -> bool:
    """Is this a sum of products, each of whose operands is used many times?"""
    operands = [factor for factor in equation.body.args if reads(factor)] if equation.body.is_Mul else []
    loops = {loop.index for loop in equation.loops if loop.index in symbols(equation.body)}
    return equation.op == Combine.SUM and bool(operands) and not any(loops <= symbols(factor) for factor in operands)


def _is_elementwise(equation: Equation, read: Read) -> bool:
    return not equation.bound and all(loop.index in symbols(read) for loop in equation.loops)


def _is_tame(equation: Equation) -> bool:
    """Does it make finite values of finite ones? An empty maximum does not."""
    return equation.op in (Combine.ASSIGN, Combine.SUM) or (
        equation.op in (Combine.MAX, Combine.MIN) and equation.guard == TRUE
    )


def _cover(uses: list[tuple[Equation, Read]], tensor: Tensor) -> bool:
    """Do those of the reads that take a box of elements take every element between them?"""
    boxes = []
    for equation, read in uses:
        loops = {loop.index: loop for loop in equation.loops}
        parts = [subscript.as_coeff_Add() for subscript in read.args]
        moving = [index for _, index in parts if index != 0]
        if len(set(moving)) == len(moving) and loops.keys() >= set(moving):
            boxes.append([(c + loops[j].lo, c + loops[j].hi) if j != 0 else (c, c) for c, j in parts])
    # If any element is left out, so is one that comes first on each axis, or just after the end of a box.
    corners = [
        {axis.lo, *(box[k][1] + 1 for box in boxes if (axis.hi - box[k][1]).is_positive)}
        for k, axis in enumerate(tensor.axes)
    ]

    def holds(box: list[tuple[Expr, Expr]], point: tuple[Expr, ...]) -> bool:
        return all((x - lo).is_nonnegative and (hi - x).is_nonnegative for x, (lo, hi) in zip(point, box, strict=True))

    return all(any(holds(box, point) for box in boxes) for point in product(*corners))


def _level(condition: Expr, equation: Equation, padded: tuple[Expr, ...]) -> int:
    """`padded` says that the read is in range. A condition that asks no more than that passes no element over."""
    level = SKIPPED if equation.op in (Combine.MAX, Combine.MIN) else USED
    for part in conjuncts(condition) + conjuncts(equation.guard):
        if part in padded:
            continue
        test = part.args[0] if is_op(part, ops.NOT) else part
        kink = is_op(test, ops.LT) and any(is_op(side, ops.MAXIMUM, ops.MINIMUM) for side in test.args)
        level = max(level, SKIPPED if kink or is_op(test, ops.VANISHES) or not reads(test) else UNTAKEN)
    return level
