"""Takes an objective apart into its terms, through the definitions and the sums that it is made of."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, ONE, TRUE, Read, factors, is_op, reads
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Axis, Program
from eqc.compiler.rewrite.definitions import Definitions

_DEEPEST = 40


@dataclass(frozen=True)
class Term:
    """`body`, summed over `loops` where `guard` holds."""

    body: Expr
    loops: tuple[Axis, ...] = ()
    guard: Expr = TRUE
    outside: Expr = ONE
    """The part of the body that multiplies the outermost sum."""


class Terms:
    def __init__(self, program: Program, params: Collection[str]) -> None:
        self.program, self.definitions = program, Definitions(program, frozenset())
        self.moved = set(program.descendants(params))
        self.observed = set(program.descendants(name for name, t in program.tensors.items() if t.role == Role.GIVEN))

    def moves(self, expr: Expr) -> bool:
        """With the parameters."""
        return any(read.name in self.moved for read in reads(expr))

    def has_data(self, expr: Expr) -> bool:
        return any(read.name in self.observed for read in reads(expr))

    def moving(self, expr: Expr) -> list[Expr]:
        return [factor for factor in factors(expr) if self.moves(factor)]

    def of(self, term: Term, depth: int = _DEEPEST) -> Iterator[Term]:
        """A product is opened at its one factor with parameters; or of several, at the one that has data too."""
        parts = self.moving(term.body) or [factor for factor in factors(term.body) if factor.is_Add]
        chosen = parts if len(parts) == 1 else [part for part in parts if self.has_data(part)]
        if len(chosen) != 1 or not depth or (inner := self._opened(chosen[0], term)) is None:
            yield term
            return
        for own in inner:
            yield from self.of(own, depth - 1)

    def _opened(self, factor: Expr, term: Term) -> list[Term] | None:
        rest = sp.Mul(*(other for other in factors(term.body) if other != factor))
        if factor.is_Add:
            return [replace(term, body=rest * part) for part in factor.args]
        if (formula := self.definitions.formula(factor)) is not None:
            return [replace(term, body=rest * part) for part in sp.Add.make_args(formula)]
        if total := self.definitions.reduction(factor):
            loops, guard = (*term.loops, *total.loops), ops.AND(term.guard, total.guard)
            outside = term.outside if term.loops else rest
            return [Term(rest * part, loops, guard, outside) for part in sp.Add.make_args(total.body)]
        if is_op(factor, ops.SELECT) and factor.args[2] == 0 and not self.moves(factor.args[0]):
            return [replace(term, body=rest * factor.args[1], guard=ops.AND(term.guard, factor.args[0]))]
        return None

    def under_root(self, expr: Expr) -> Expr:
        """A root, a norm or a logarithm is least where what it is taken of is."""
        for _ in range(_DEEPEST):
            size, rest = expr.as_coeff_Mul()
            if size > 0 and is_op(rest, ops.SELECT) and is_op(rest.args[2], ops.SQRT) and rest.args[1] == 0:
                rest = rest.args[2]
            if size > 0 and is_op(rest, ops.SQRT):
                return rest.args[0]
            if size > 0 and is_op(logarithm := rest / EXAMPLES if EXAMPLES in factors(rest) else rest, ops.LOG):
                return logarithm.args[0]
            if not isinstance(rest, Read) or size < 0 or (formula := self.definitions.formula(rest)) is None:
                break
            expr = size * formula
        return expr
