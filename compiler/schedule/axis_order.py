"""Gives an intermediate tensor the last axis that its neighbours have, so that loops over them all are contiguous."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import replace

from eqc.compiler.ir.expr import Read, symbols
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Equation, Program, indices
from eqc.compiler.ir.traversal import replace_reads


def with_agreeing_axes(program: Program, kept: Container[str]) -> Program:
    """The `kept` tensors stay as they are. A contraction has no say, since it can take any order."""
    moves, tensors = dict[str, int](), dict(program.tensors)
    for name, tensor in program.tensors.items():
        users = [*program.definitions[name], *program.readers[name]]
        if tensor.is_input or name in kept or len(tensor.axes) - tensor.examples < 2:
            continue
        if any(equation.op in PRIMITIVES for equation in users):
            continue
        votes = Counter(axis for equation in users if not equation.bound for axis in _votes(equation, name, moves))
        best = max(votes, key=votes.__getitem__, default=0)
        if best >= tensor.examples and votes[best] > votes[len(tensor.axes) - 1]:
            moves[name] = best
            tensors[name] = replace(tensor, axes=(*tensor.axes[:best], *tensor.axes[best + 1 :], tensor.axes[best]))

    def rewritten(equation: Equation) -> Equation:
        at = _moved(Read(equation.tensor, *equation.at), moves).args
        inner = replace(equation, at=at)
        return inner.map(lambda expr: replace_reads(expr, lambda read: _moved(read, moves)))

    return replace(program, tensors=tensors, equations=tuple(map(rewritten, program.equations))) if moves else program


def _moved(read: Read, moves: Mapping[str, int]) -> Read:
    if (axis := moves.get(read.name)) is None:
        return read
    return Read(read.name, *read.args[:axis], *read.args[axis + 1 :], read.args[axis])


def _votes(equation: Equation, name: str, moves: Mapping[str, int]) -> list[int]:
    """For each other access that moves with every loop, the axis of `name` that has its last subscript."""
    accesses, loops = (Read(equation.tensor, *equation.at), *equation.reads), set(indices(equation.loops))
    lasts = [_moved(x, moves).args[-1] for x in accesses if x.name != name and x.args and loops <= symbols(x)]
    return [own.args.index(last) for own in accesses if own.name == name for last in lasts if last in own.args]
