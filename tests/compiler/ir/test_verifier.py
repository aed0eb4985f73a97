"""The verifier refuses each kind of broken Program. conftest.py runs it after every pass of every test."""

import pytest

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, Op, Operator, Read, Stage, new_index
from eqc.compiler.ir.kinds import Combine, MatrixOp, Role
from eqc.compiler.ir.program import Axis, Equation, Program, Tensor
from eqc.compiler.ir.verifier import InvalidProgram, verify

AXIS = Axis(new_index("n"), ONE, 3 * ONE)
X = Read("x", AXIS.index)


def program(body, kind=Combine.SUM, loops=(AXIS,), tensor="y"):
    tensors = {"x": Tensor("x", (AXIS,), Role.GIVEN), "y": Tensor("y", ()), "a": Tensor("a", (), Role.PARAM)}
    return Program(tensors, (Equation(tensor, (), loops, body, kind),))


@pytest.mark.parametrize(
    ("broken", "problem"),
    [
        (program(Operator("tanh", 1)(X)), "not in the table"),
        (program(Op(ops.TANH, X, X)), "takes 1 arguments, not 2"),
        (program(ops.SG(X)), "sg is left at the stage LOWERED"),
        (program(X, MatrixOp.SPECTRAL_NORM), "spectral_norm is left"),
        (program(X, "sum"), "unknown kind"),
        (program(X, Combine.ASSIGN), "assigned many times"),
        (program(X, loops=()), "has no loop"),
        (program(X, loops=(AXIS, AXIS)), "repeated"),
        (program(Read("x")), "wrong rank"),
        (program(Read("z")), "no tensor z"),
        (program(Read("x", X)), "not an integer"),
        (program(X, tensor="a"), "input a has an equation"),
    ],
)
def test_a_broken_program_is_refused(broken, problem):
    with pytest.raises(InvalidProgram, match=problem):
        verify(broken, Stage.LOWERED)


def test_an_operator_is_legal_up_to_its_stage():
    verify(program(ops.SG(X)), Stage.ENTRY)
    with pytest.raises(InvalidProgram):
        verify(program(ops.SG(X)), Stage.DIFFERENTIATED)
