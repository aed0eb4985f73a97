"""What every pass must leave true of a Program. The tests run this after each."""

from __future__ import annotations

from .expr import DATA_SIZE, EXAMPLES, INFINITY, KEY, PI, ROUNDING, STEPS, TRAINING, Read, is_index, symbols
from .kinds import Combine
from .matrix_ops import PRIMITIVES
from .program import IDENTITY, Program, indices


def validate(program: Program) -> None:
    ambient = {DATA_SIZE, EXAMPLES, INFINITY, KEY, PI, ROUNDING, STEPS, TRAINING}
    for name, tensor in program.tensors.items():
        own = program.definitions[name]
        assert not (tensor.is_input and own), f"the input {name} has an equation"
        assert len({equation.op for equation in own}) < 2, f"{name} has equations of two kinds"
        assert all(axis.is_example for axis in tensor.axes[: tensor.examples]), f"{name} has a late example axis"
    for equation in program.equations:
        loops = indices(equation.loops)
        used = symbols(equation.body).union(*map(symbols, (equation.guard, *equation.at)))
        assert equation.op in IDENTITY or equation.op in PRIMITIVES, f"unknown kind: {equation}"
        assert len(set(loops)) == len(loops), f"a loop is repeated: {equation}"
        assert used <= ambient | set(loops), f"an index has no loop: {equation}"
        assert equation.op != Combine.ASSIGN or not equation.bound, f"an element is assigned many times: {equation}"
        for read in (Read(equation.tensor, *equation.at), *equation.reads):
            assert len(read.args) == len(program.tensors[read.name].axes), f"{read} has the wrong rank: {equation}"
            assert all(map(is_index, read.args)), f"{read} has an index that is not whole: {equation}"
