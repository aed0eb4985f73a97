"""What can be shown about the sign of an expression, looking through definitions."""

from __future__ import annotations

from sympy import Expr

from eqc.compiler.ir.expr import EXAMPLES, PI, STEPS, TRUE, Op, Read
from eqc.compiler.ir.program import Program

from .dataflow import Facts

UNKNOWN, NONNEGATIVE, POSITIVE = 0, 1, 2


class Signs:
    def __init__(self, program: Program, opaque: frozenset[str] = frozenset()) -> None:
        self.program = program
        self.tensors = Facts(program, self._of_tensor, UNKNOWN)
        self.tensors.known |= dict.fromkeys(opaque, UNKNOWN)

    def __call__(self, expr: Expr) -> int:
        if isinstance(expr, Read):
            return self.tensors[expr.name]
        if expr.is_Number:
            return POSITIVE if expr > 0 else NONNEGATIVE if expr == 0 else UNKNOWN
        if expr.is_Atom:
            return POSITIVE if expr in (PI, EXAMPLES) else NONNEGATIVE if expr == STEPS else UNKNOWN
        if expr.is_Pow:
            return max(self(expr.base), NONNEGATIVE if expr.exp.is_even else UNKNOWN)
        if not isinstance(expr, Op):
            signs = [self(argument) for argument in expr.args]
            return max(signs) if expr.is_Add and min(signs) else min(signs)
        match expr.name:
            case "exp" | "sigmoid" | "tail_sigmoid" | "uniform" | "rescaling":
                return POSITIVE
            case "erfc":
                return NONNEGATIVE
            case "sqrt" | "abs":
                return max(NONNEGATIVE, self(expr.args[0]))
            case "maximum" | "logaddexp":
                return max(map(self, expr.args))
            case "minimum":
                return min(map(self, expr.args))
            case "select":
                return min(map(self, expr.args[1:]))
            case "pow" | "sg" | "sign" | "index" | "scaled" | "extended":
                return self(expr.args[0])
        return UNKNOWN

    def _of_tensor(self, name: str) -> int:
        """A tensor may be newer than the program."""
        tensor, own = self.program.tensors.get(name), self.program.definitions.get(name)
        if own and own[0].op in ("=", "sum", "prod"):
            whole = own[0].op == "prod" or all(equation.guard == TRUE for equation in own)
            return min(POSITIVE if whole else NONNEGATIVE, *(self(equation.body) for equation in own))
        if tensor and tensor.role == "given" and tensor.domain.lo is not None and tensor.domain.lo.is_Number:
            return self(tensor.domain.lo)
        return UNKNOWN
