"""The derivatives that a fit computes. Each is by the parameters end to end, along the last axis of its result."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.driver.entry_points import Entry, as_evaluated, with_outputs
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, Read, new_index
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, Tensor, flat_position, indices

SLOPE, CURVATURE = "slope of ", "curvature of "
"""What an output's name starts with, before that of the tensor."""


def jacobians(
    program: Program, of: Sequence[str], by: Sequence[str], more: Sequence[str], pinned: Sequence[str]
) -> Entry:
    """Of the `more`, it gives only the values."""
    builder = Builder(as_evaluated(program, pinned))
    outputs = {name: name for name in (*of, *more)}
    for name in of:
        derivative = _forward if _is_mostly_shared(builder.base, name, by) else _backward
        outputs[SLOPE + name] = derivative(builder, builder.tensors[name], by)
    return with_outputs(builder, outputs, {})


def hessian(program: Program, of: str, by: Sequence[str], pinned: Sequence[str]) -> Entry:
    builder = Builder(as_evaluated(program, pinned))
    gradient = _backward(builder, builder.tensors[of], by)
    curvature = _backward(builder, builder.tensors[gradient], by)
    return with_outputs(builder, {of: of, SLOPE + of: gradient, CURVATURE + of: curvature}, {})


def _is_mostly_shared(program: Program, of: str, by: Sequence[str]) -> bool:
    """Going backward, each element of the result would need a copy of what the examples share, such as a trajectory."""
    passed = set(program.ancestors([of])) & set(program.descendants(by)) - set(by)
    shared = sum(volume(program.tensors[name].axes) for name in passed if not program.tensors[name].examples)
    return bool(program.tensors[of].axes) and shared > 16 * sum(volume(program.tensors[name].axes) for name in by)


def _backward(builder: Builder, value: Tensor, by: Sequence[str]) -> str:
    own, parts = tuple(axis.fresh() for axis in value.axes), []
    for param in (builder.tensors[name] for name in by):
        request = Equation(
            "d_" + param.name,
            (),
            (),
            ops.PARTIAL(value.read(*indices(own)), param.read()),
            span=value.span,
            note=Origin.GRADIENT,
        )
        parts.append((param.axes, builder.define_over((*own, *param.axes), request)))
    return _side_by_side(builder, value, own, parts)


def _forward(builder: Builder, value: Tensor, by: Sequence[str]) -> str:
    """J is the derivative of Jᵀw by w. The first backward pass is linear in w, so only its transpose is computed."""
    weights = builder.define_over(value.axes, Equation("w", (), (), ZERO))
    total = builder.define_over((), Equation("w", (), value.axes, weights * value.read(), Combine.SUM, span=value.span))
    pulled = builder.tensors[_backward(builder, builder.tensors[total.name], by)]
    request = Equation("d_w", (), (), ops.PARTIAL(pulled.read(), weights), span=value.span, note=Origin.GRADIENT)
    transposed = builder.define_over((*pulled.axes, *value.axes), request)
    return builder.define_over((*value.axes, *pulled.axes), Equation("d_w", (), (), transposed)).name


def _side_by_side(
    builder: Builder, value: Tensor, own: Sequence[Axis], parts: Sequence[tuple[Sequence[Axis], Read]]
) -> str:
    lengths = [volume(axes) for axes, _ in parts]
    tensor = builder.declare("d_" + value.name, (*own, Axis(new_index("p"), ONE, sp.Integer(sum(lengths)))))
    for k, (axes, read) in enumerate(parts):
        at = (*indices(own), sum(lengths[:k]) + flat_position(axes) + 1)
        builder.equations.append(Equation(tensor.name, at, (*own, *axes), read, span=value.span))
    return tensor.name
