"""Marks each inverse or determinant whose matrix has just been factorised for another, so that it takes the factors."""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Expr

from eqc.compiler.ir.expr import TRUE, Read, reads
from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.kernel_lib.kinds import PhaseKind

from .loop_ir import Assignment, Factorisation, Kernel, Loop, Phase, Step, written

_FROM_FACTORS = (MatrixOp.INVERSE, MatrixOp.DET, MatrixOp.LOG_DET, MatrixOp.SIGN_DET)


def share_factors(steps: Iterable[Step], is_serial: bool = False) -> None:
    """They lie in the scratch memory of the one worker in a serial phase, which only another routine overwrites."""
    held: Expr | None = None
    for step in steps:
        if not isinstance(step, Kernel):
            share_factors(step.body, step.kind == PhaseKind.SERIAL if isinstance(step, Phase) else is_serial)
            held = None
            continue
        for node in step.body if is_serial else ():
            if step.guard == TRUE and isinstance(node, Factorisation) and (matrix := _matrix(node)):
                node.has_factors, held = matrix == held, matrix
            elif not isinstance(node, Assignment | Loop) or (held and {x.name for x in reads(held)} & written([node])):
                held = None


def _matrix(node: Factorisation) -> Expr | None:
    """The one matrix that it takes, in a form that does not depend on the names of its loops."""
    equation = node.equation
    if equation.op not in _FROM_FACTORS or len(equation.loops) != 2 or equation.guard != TRUE:
        return None
    return equation.substitute({x.index: Read(f"axis {k}", x.lo, x.hi) for k, x in enumerate(equation.loops)}).body
