"""The backward pass as a textbook writes it, at symbolic sizes.

The rules are those of reverse.py, less the precautions against 0 · ∞ and singular matrices. So a result can be
undefined where the compiled one is finite, and is never another number. A maximum passes its gradient to an equation
of the kind "argmax" or "argmin", which only render/ reads.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, TRUE, Read, is_op, nodes
from eqc.compiler.ir.kinds import Combine, SetKind
from eqc.compiler.ir.ops import all_of, conjuncts, select
from eqc.compiler.ir.program import Domain, Equation, Program
from eqc.compiler.ir.traversal import substitute, transform

from .activity import Path
from .partials import edges, partials
from .reverse import Backward


class Plain(Backward):
    def __init__(self, program: Program, group: Mapping[Equation, Path]) -> None:
        self.quotients: list[tuple[Equation, Read]] = []
        """An equation of products, and the read of all factors but one: their product, over the one left out."""
        super().__init__(program, group)

    def answered(self) -> Program:
        program = super().answered()
        return program.with_equations(e.map(lambda expr: transform(expr, _unguarded)) for e in program.equations)

    def _pull_back(self, original: Equation, passed: Container[Read]) -> None:
        equation, cotangent, wins = self._by_body(replace(original, loops=(*self.extra, *original.loops)))
        at_zero = {edge[2] for node in nodes(equation.body) if is_op(node, ops.POW) for edge in edges(node)}
        for read, terms in partials(equation.body, cotangent, self.adjoint).items():
            if read in passed:
                taken = (all_of(c for c in conjuncts(condition) if c not in at_zero) for condition in terms)
                body = select(wins, sp.Add(*map(select, taken, terms.values())))
                target = self._read(self.adjoint, read.name, read.args)
                self.builder.equations.append(
                    replace(equation, tensor=target.name, at=target.args, body=body, op=Combine.SUM)
                )

    def _by_body(self, equation: Equation) -> tuple[Equation, Expr, Expr]:
        cotangent = self._read(self.adjoint, equation.tensor, equation.at)
        if equation.op in (Combine.MAX, Combine.MIN):
            return equation, cotangent, all_of(self._first_winner(equation))
        return super()._by_body(equation)

    def _reached(self, equation: Equation) -> None:
        return None

    def _first_winner(self, equation: Equation) -> Iterator[Expr]:
        """Each index in turn takes the first value with which the later ones can still reach the extreme."""
        bound = [loop for loop in equation.bound if loop not in self.extra]
        free = [loop for loop in equation.free if loop not in self.extra]
        chosen: dict[Expr, Expr] = {}
        position = Combine.ARGMAX if equation.op == Combine.MAX else Combine.ARGMIN
        for k, loop in enumerate(bound):
            body, guard = (substitute(expr, chosen) for expr in (equation.body, equation.guard))
            step = replace(equation, guard=guard)
            if later := bound[k + 1 :]:
                body, step = self.builder.define(step, body, equation.op, later), replace(step, guard=TRUE)
            winner = self.builder.define_over(free, replace(step, body=body, op=position, loops=(loop,)))
            tensor = self.builder.tensors[winner.name]
            self.builder.tensors[winner.name] = replace(tensor, domain=Domain(SetKind.INTEGER, loop.lo, loop.hi))
            chosen[loop.index] = ops.INDEX(winner)
            yield ops.EQ(loop.index, chosen[loop.index])

    def _other_factors(self, equation: Equation, named: Equation) -> Iterator[Expr]:
        others = list(super()._other_factors(equation, named))
        if len(others) == 1 and isinstance(others[0], Read):
            self.quotients.append((equation, others[0]))
        yield from others


def _unguarded(node: Expr) -> Expr:
    return FALSE if is_op(node, ops.VANISHES) else node
