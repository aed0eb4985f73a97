"""What can be shown about the sign of an expression, looking through definitions."""

from __future__ import annotations

from sympy import Expr

from eqc.compiler.ir.expr import EXAMPLES, PI, STEPS, TRUE, Op, Read, Sign
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.program import Program

from .dataflow import Facts


class Signs:
    def __init__(self, program: Program, opaque: frozenset[str] = frozenset()) -> None:
        self.program = program
        self.tensors = Facts(program, self._of_tensor, Sign.UNKNOWN)
        self.tensors.known |= dict.fromkeys(opaque, Sign.UNKNOWN)

    def __call__(self, expr: Expr) -> Sign:
        if isinstance(expr, Read):
            return self.tensors[expr.name]
        if expr.is_Number:
            return Sign.POSITIVE if expr > 0 else Sign.NONNEGATIVE if expr == 0 else Sign.UNKNOWN
        if expr.is_Atom:
            return Sign.POSITIVE if expr in (PI, EXAMPLES) else Sign.NONNEGATIVE if expr == STEPS else Sign.UNKNOWN
        if expr.is_Pow:
            return max(self(expr.base), Sign.NONNEGATIVE if expr.exp.is_even else Sign.UNKNOWN)
        if not isinstance(expr, Op):
            signs = [self(argument) for argument in expr.args]
            return max(signs) if expr.is_Add and min(signs) else min(signs)
        return expr.operator.sign(self, expr.args) if expr.operator.sign else Sign.UNKNOWN

    def _of_tensor(self, name: str) -> Sign:
        """A tensor may be newer than the program."""
        tensor, own = self.program.tensors.get(name), self.program.definitions.get(name)
        if own and own[0].op in (Combine.ASSIGN, Combine.SUM, Combine.PROD):
            whole = own[0].op == Combine.PROD or all(equation.guard == TRUE for equation in own)
            return min(Sign.POSITIVE if whole else Sign.NONNEGATIVE, *(self(equation.body) for equation in own))
        if tensor and tensor.role == Role.GIVEN and tensor.domain.lo is not None and tensor.domain.lo.is_Number:
            return self(tensor.domain.lo)
        return Sign.UNKNOWN
