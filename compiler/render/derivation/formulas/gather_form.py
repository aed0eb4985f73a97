"""A tensor's equations, which scatter, in; one formula for its element, which gathers, out.

A write to T[e] becomes a sum with the Kronecker delta of e and T's own index. When the simplifier removes that, a
scatter has become a gather: the gradient of a convolution is a convolution.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, Op, Operator, Read, Tag, is_op, new_index, reads, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp, Role
from eqc.compiler.ir.ops import all_of
from eqc.compiler.ir.program import IDENTITY, Axis, Equation, Tensor, indices
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.render.derivation.backward import NO_NOTATION, Passes, no_formula

from . import notation
from .binders import Formula, Known, World, bind, inlined, moved, when
from .simplify import Simplifier


def formula(passes: Passes, name: str) -> Formula:
    tensor, own = passes.program.tensors[name], passes.program.definitions[name]
    declared = name in passes.derivatives and passes.program.tensors[passes.derivatives[name].by.name].is_input
    axes = _renamed(tensor.axes, list(_letters(tensor, own if declared else ())))
    if tensor.role == Role.RANDOM:
        return Formula(tensor.axes, _noise(passes, tensor))
    if name in passes.symbols:
        return Formula(tensor.axes, Read(passes.symbols[name], *indices(tensor.axes)))
    if name in passes.calls:
        return Formula(tensor.axes, _call(passes, tensor))
    if len(own) == 1 and (whole := _whole(own[0], tensor)) is not None:
        return Formula(tensor.axes, whole)
    if any(equation.op not in (Combine.ASSIGN, Combine.SUM) for equation in own):
        raise no_formula("an operation", own[0])
    return Formula(axes, sp.Add(*(_gathered(equation, axes) for equation in own)))


def _letters(tensor: Tensor, own: Sequence[Equation]) -> Iterator[Expr]:
    """A declaration gives an axis no letter, so it takes that of a loop which runs along it."""
    for k, axis in enumerate(tensor.axes):
        along = [(loop, e.at[k]) for e in own for loop in e.loops if loop.index in symbols(e.at[k])]
        fitting = (loop.index for loop, subscript in along if subscript == loop.index or loop.hi == axis.hi)
        yield next(fitting, axis.index)


def _renamed(axes: Sequence[Axis], letters: Sequence[Expr]) -> tuple[Axis, ...]:
    names = {axis.index: new_index(letter.name) for axis, letter in zip(axes, letters, strict=True)}
    return tuple(Axis(*(substitute(x, names) for x in (axis.index, axis.lo, axis.hi))) for axis in axes)


def _gathered(equation: Equation, axes: Sequence[Axis]) -> Expr:
    if is_op(equation.body, ops.INTEGRAL, ops.EXPECTED):
        raise no_formula("an integral", equation)
    lands = all_of(ops.EQ(subscript, axis.index) for subscript, axis in zip(equation.at, axes, strict=True))
    term = when(lands) * when(equation.guard) * equation.body
    return bind(notation.SUM, equation.loops, term) if equation.loops else term


def _whole(equation: Equation, tensor: Tensor) -> Expr | None:
    """The formula of an equation that is not a sum of terms."""
    merged = next((k for k, subscript in enumerate(equation.at) if _joins(subscript, equation.loops)), None)
    if merged is not None and equation.op == Combine.ASSIGN:
        outer = dict(zip(equation.at[:merged], indices(tensor.axes), strict=False))
        inner = [loop for loop in equation.loops if loop.index not in outer]
        parts = substitute(bind(notation.ARRAY, inner, equation.body), outer)
        return _applied(notation.BUILTIN, Tag("concat"), sp.Tuple(), tensor.axes[merged:], parts)
    if equation.op in (Combine.ASSIGN, Combine.SUM):
        return None
    at = dict(zip(equation.at, indices(tensor.axes), strict=True))
    if equation.op in notation.REDUCTIONS:
        single = ops.SELECT(equation.guard, equation.body, IDENTITY.get(equation.op, ZERO))
        return substitute(
            bind(notation.REDUCTIONS[equation.op], equation.bound, equation.body, equation.guard)
            if equation.bound
            else single,
            at,
        )
    if equation.op in NO_NOTATION:
        raise no_formula(NO_NOTATION[equation.op], equation)
    matrix = substitute(bind(notation.ARRAY, equation.loops[-2:], equation.body), at)
    if equation.op == MatrixOp.EIGENVALUES:  # they are stored as a diagonal matrix
        rows, columns = tensor.axes[-2:]
        return when(ops.EQ(rows.index, columns.index)) * _applied(
            notation.BUILTIN, Tag(equation.op.value), sp.Tuple(), [rows], matrix
        )
    return _applied(
        notation.BUILTIN, Tag(equation.op.value), sp.Tuple(), () if equation.bound else tensor.axes[-2:], matrix
    )


def _joins(subscript: Expr, loops: Sequence[Axis]) -> bool:
    """Is this the position that `flatten` or `concat` gives to several indices?"""
    own, position = [loop for loop in loops if loop.index in symbols(subscript)], ZERO
    for loop in own:
        position = position * loop.size + loop.index - loop.lo
    return len(own) > 1 and subscript == position + 1


def _applied(kind: Operator, function: Expr, items: Expr, axes: Sequence[Axis], *arguments: Expr) -> Expr:
    return Op(kind, function, items, sp.Tuple(*(sp.Tuple(a.index, a.lo, a.hi) for a in axes)), *arguments)


def _call(passes: Passes, tensor: Tensor) -> Expr:
    _, function, items, picked, *given = passes.calls[tensor.name].args

    def arguments() -> Iterator[Expr]:
        for x in given:
            axes = passes.program.tensors[x.name].axes if isinstance(x, Read) else ()
            rest = moved(axes[len(x.args) :], dict(zip(indices(axes), x.args, strict=False)))
            yield bind(notation.ARRAY, rest, Read(x.name, *x.args, *indices(rest))) if rest else x

    return _applied(notation.CALL, function, items, tensor.axes[len(tensor.axes) - len(picked) :], *arguments())


def _noise(passes: Passes, source: Tensor) -> Expr:
    """The standard noise of a draw z = a + b ε has no name, so it is (z − a) / b."""
    program, steps = passes.program, dict[str, Formula]()
    drawn = program.tensors[program.readers[source.name][0].tensor]
    while drawn.role == Role.TEMPORARY:
        found = formula(passes, drawn.name)
        steps[drawn.name] = Formula(found.axes, inlined(found.body, steps))
        drawn = program.tensors[program.readers[drawn.name][0].tensor]
    axes = _renamed(drawn.axes, indices(drawn.axes))
    whole = inlined(sp.Add(*(_gathered(equation, axes) for equation in program.definitions[drawn.name])), steps)
    body = Simplifier(lambda _: 1)(whole, Known(World.of(program)).over(axes))
    noise = Read(source.name, *indices(axes))
    if [read for read in reads(body) if read.name == source.name] != [noise]:
        raise no_formula("a draw whose elements are correlated", program.definitions[drawn.name][0])
    a, b = (body.xreplace({noise: value}) for value in (ZERO, ONE))
    return Formula(axes, (drawn.read(*indices(axes)) - a) / sp.expand_mul(b - a)).at(indices(source.axes))
