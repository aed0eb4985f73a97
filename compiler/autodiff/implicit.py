"""`implicit(value, step)` has the first's value and the second's derivative: a Newton step from a solved equation.

That derivative is exact, and the next is not. So the first leaves the factor `once(step)`, which is 1, and a
derivative that reaches such a factor is refused.
"""

from __future__ import annotations

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, is_op, reads
from eqc.compiler.ir.program import Program, reachable
from eqc.compiler.ir.traversal import transform

from .partials import varying


def drop_unused_steps(program: Program, outputs: frozenset[str]) -> Program:
    """A step needs a Jacobian, so only those stay that some derivative may pass through."""
    if not any(
        is_op(node, ops.IMPLICIT) for equation in program.equations for node in (equation.body, *equation.body.args)
    ):
        return program

    def needs(use: tuple[str, bool]) -> list[tuple[str, bool]]:
        name, differentiated = use
        found = list[tuple[str, bool]]()
        for equation in program.definitions[name]:
            values = (read for expr in (_plain(equation.body), equation.guard, *equation.at) for read in reads(expr))
            found += [(read.name, False) for read in values]
            if differentiated or is_op(equation.body, ops.PARTIAL):
                found += [(other, True) for other in varying(equation.body)]
        return found

    passed = {name for name, differentiated in reachable([(name, False) for name in outputs], needs) if differentiated}
    return program.with_equations(e if e.tensor in passed else e.map(_plain) for e in program.equations)


def _plain(expr: Expr) -> Expr:
    return transform(expr, lambda node: ops.IMPLICIT(node.args[0], ZERO) if is_op(node, ops.IMPLICIT) else node)
