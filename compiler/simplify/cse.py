"""Common subexpression elimination: what two tensors both compute is computed once."""

from __future__ import annotations

from collections.abc import Container, Hashable
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE, Read, is_leaf, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Equation, Program, indices
from eqc.compiler.ir.traversal import substitute

_SLOTS = [sp.Dummy(f"slot{k}", integer=True) for k in range(64)]


def cse(program: Program, opaque: Container[str]) -> Program:
    """The later of two equal tensors becomes a copy of the earlier, and so does a body that equals a tensor's."""
    known: dict[Hashable, tuple[Equation, list[Expr]]] = {}
    for name, own in program.definitions.items():
        if len(own) == 1 and own[0].covers(program.tensors[name]) and name not in opaque and _is_work(own[0]):
            key, order = _signature(own[0])
            known.setdefault(key, (own[0], order))

    def reusing(equation: Equation) -> Equation:
        if not _is_work(equation):
            return equation
        alone = len(program.definitions[equation.tensor]) == 1 and equation.covers(program.tensors[equation.tensor])
        used = tuple(loop for loop in equation.loops if loop.index in symbols(equation.body))
        body_only = replace(equation, at=indices(used), loops=used, op=Combine.ASSIGN, guard=TRUE)
        for candidate in (equation, body_only) if alone else (body_only,):
            key, order = _signature(candidate)
            first, subscripts = known.get(key, (equation, order))
            if first.tensor != equation.tensor:
                copy = substitute(Read(first.tensor, *first.at), dict(zip(subscripts, order, strict=True)))
                if candidate is body_only:
                    return replace(equation, body=copy)
                return replace(equation, body=copy, op=Combine.ASSIGN, guard=TRUE, loops=equation.free)
        return equation

    return program.with_equations(map(reusing, program.equations))


def _is_work(equation: Equation) -> bool:
    return not is_op(equation.body, ops.PARTIAL) and (equation.op != Combine.ASSIGN or not is_leaf(equation.body))


@lru_cache(maxsize=1 << 14)
def _signature(equation: Equation) -> tuple[Hashable, list[Expr]]:
    """What an equation computes, whatever its indices are called; and those indices, in a standard order."""
    loops = {loop.index: loop for loop in equation.loops}
    met = [
        s
        for read in sorted(reads(equation.body), key=lambda r: r.name)
        for subscript in read.args
        for s in subscript.args or [subscript]
    ]
    matrix = indices(equation.loops[-2:]) if equation.op in PRIMITIVES else ()
    order = [index for index in dict.fromkeys((*matrix, *met, *loops)) if index in loops]
    slots = dict(zip(order, _SLOTS, strict=False))
    ranges = tuple((loops[index].lo, loops[index].hi, index in equation.at) for index in order)
    return (equation.op, substitute(equation.body, slots), substitute(equation.guard, slots), ranges), order
