"""Indices that only the run gives, where they are not read from: in a target, a variable or the limits of a sum."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product

from sympy import Expr

from eqc.compiler.check.bounds import is_computed, out_of_range
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE, Read, is_op, symbols
from eqc.compiler.ir.ops import Failure, all_of, between, conjuncts, select
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.traversal import substitute


def if_in_range(value: Expr, target: Read, loops: Iterable[Axis], env: Env, guard: Expr = TRUE) -> Expr:
    """`value`, or a failure where `guard` holds and `target` leaves its tensor as the `loops` run."""
    tensor, ends = env.builder.tensors[target.name], {loop.index: (loop.lo, loop.hi) for loop in loops}
    for subscript, axis in zip(target.args, tensor.axes, strict=False):  # a complex tensor has an axis for its parts
        own = [index for index in ends if index in symbols(subscript)]
        if is_computed(subscript) and symbols(guard).isdisjoint(own):
            corners = (dict(zip(own, corner, strict=True)) for corner in product(*(ends[index] for index in own)))
            inside = all_of(between(axis.lo, substitute(subscript, corner), axis.hi) for corner in corners)
            value = select(ops.OR(ops.NOT(guard), inside), value, out_of_range(tensor, axis))
    return value


def if_within_limits(value: Expr, bound: Sequence[Axis], stated: Expr, env: Env) -> Expr:
    """A limit that varies is a condition, in `stated`, within the range that the index has from what it indexes."""
    tests = [part for part in conjuncts(stated) if is_op(part, ops.LE)]
    for axis in (axis.map(env.sizes.resolve) for axis in bound):
        lows = [test.args[0] for test in tests if test.args[1] == axis.index]
        highs = [test.args[1] for test in tests if test.args[0] == axis.index]
        for lo, hi in product(lows, highs):
            if symbols(lo).union(symbols(hi), symbols(axis.size)).isdisjoint(indices(bound)):
                inside = ops.OR(ops.LT(hi, lo), ops.AND(ops.LE(axis.lo, lo), ops.LE(hi, axis.hi)))
                beyond = Failure(f"the limits of {axis.index.name} lie beyond what it indexes", is_certain=True)
                value = select(inside, value, beyond)
    return value
