"""The functions of a whole matrix, in the forms that ir/matrix_ops.py gives their results."""

from __future__ import annotations

import sympy as sp

from eqc.compiler.export.arrays import layout
from eqc.compiler.export.arrays.arithmetic import apply, cast
from eqc.compiler.export.arrays.graph import Fn, Kind, node, number
from eqc.compiler.export.operators import refusal
from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Equation

from .values import Value, without

_REFUSED = {
    MatrixOp.SYLVESTER: "a derivative, within the spec, of a matrix's root or polar factor",
    MatrixOp.RADIUS_SLOPE: "a derivative, within the spec, of a spectral radius",
}
_DIAGONAL = (MatrixOp.EIGENVALUES, MatrixOp.SINGULAR_VALUES)


def of_matrix(operand: Value, equation: Equation) -> Value:
    assert isinstance(equation.op, MatrixOp)
    if equation.op in _REFUSED:
        raise refusal(_REFUSED[equation.op], equation.span)
    rows, columns = equation.loops[-2:]
    stack = without(operand.axes, (rows, columns))
    x, name = operand.over((*stack, rows, columns)), equation.op.value
    if PRIMITIVES[equation.op].is_scalar:
        return Value(node(Fn.MATRIX, [x], (name,), x.shape[:-2], Kind.REAL), stack)
    side = sp.Min(rows.size, columns.size)
    thin = {MatrixOp.LEFT_VECTORS: (rows.size, side), MatrixOp.RIGHT_VECTORS: (side, columns.size)}
    shape = (side, side) if equation.op in _DIAGONAL else thin.get(equation.op, x.shape[-2:])
    if equation.op == MatrixOp.ARGSORT:
        made = cast(apply("add", node(Fn.MATRIX, [x], (name,), x.shape, Kind.INT), number(1)), Kind.REAL)
    else:
        made = node(Fn.MATRIX, [x], (name,), (*x.shape[:-2], *shape), Kind.REAL)
    widths = [(0, whole - own) for whole, own in zip(x.shape, made.shape, strict=True)]
    return Value(layout.pad(made, widths, number(0)), (*stack, rows, columns))
