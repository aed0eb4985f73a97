"""What every pass must leave true of a Program. The tests run this after each."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from sympy import Expr

from .expr import AMBIENT, Op, Read, Stage, is_index, nodes, symbols
from .kinds import Combine, MatrixOp
from .matrix_ops import PRIMITIVES
from .ops import OPERATORS
from .program import IDENTITY, Equation, Program, indices


class InvalidProgram(AssertionError):
    """A bug in the pass that made it."""


def verify(program: Program, stage: Stage) -> None:
    if problem := next(_problems(program, stage), None):
        raise InvalidProgram(problem)


def _problems(program: Program, stage: Stage) -> Iterator[str]:
    for equation in program.equations:
        if problem := _problem_within(equation, stage) or _problem_of_accesses(equation, program, stage):
            yield f"{problem}: {equation}"
    for name, tensor in program.tensors.items():
        own = program.definitions[name]
        if tensor.is_input and own:
            yield f"the input {name} has an equation"
        if len({equation.op for equation in own}) > 1:
            yield f"{name} has equations of two kinds"
        if not all(axis.is_example for axis in tensor.axes[: tensor.examples]):
            yield f"{name} has a late example axis"


@lru_cache(maxsize=1 << 14)
def _problem_within(equation: Equation, stage: Stage) -> str:
    loops, parts = indices(equation.loops), (equation.body, equation.guard, *equation.at)
    if not isinstance(equation.op, Combine | MatrixOp):
        return f"unknown kind {equation.op}"
    if stage > Stage.SYMBOLIC and equation.op not in IDENTITY and equation.op not in PRIMITIVES:
        return f"{equation.op} is left at the stage {stage.name}"
    if len(set(loops)) < len(loops):
        return "a loop is repeated"
    if stage > Stage.SIZED:  # before that, a size may be a symbol
        if not frozenset().union(*map(symbols, parts)) <= AMBIENT | set(loops):
            return "an index has no loop"
        if equation.op == Combine.ASSIGN and equation.bound:
            return "an element is assigned many times"
    return next(filter(None, (_problem_of_node(node, stage) for node in nodes(*parts))), "")


def _problem_of_node(node: Expr, stage: Stage) -> str:
    if isinstance(node, Read) and stage > Stage.SYMBOLIC and not all(map(is_index, node.args)):
        return f"{node} has an index that is not an integer"
    if not isinstance(node, Op):
        return ""
    operator = node.operator
    if OPERATORS.get(operator.name) is not operator:
        return f"{operator} is not in the table of operators"
    if operator.arity not in (None, len(node.args)):
        return f"{operator} takes {operator.arity} arguments, not {len(node.args)}"
    return f"{operator} is left at the stage {stage.name}" if stage > operator.until else ""


def _problem_of_accesses(equation: Equation, program: Program, stage: Stage) -> str:
    for read in (Read(equation.tensor, *equation.at), *equation.reads):
        if read.name not in program.tensors:
            return f"there is no tensor {read.name}"
        is_element = len(read.args) == len(program.tensors[read.name].axes)
        if not is_element and stage > Stage.SIZED:  # a request may name a tensor by its leading indices
            return f"{read} has the wrong rank"
    return ""
