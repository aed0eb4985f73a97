"""The backward pass as a textbook writes it, at symbolic sizes.

The rules are those of differentiate.py, less the precautions against 0 · ∞ and singular matrices. So a result can be
undefined where the compiled one is finite, and is never another number. A maximum passes its gradient to an equation
of the kind "argmax" or "argmin", which only render/ reads.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir.expr import FALSE, TRUE, Read, all_of, conjuncts, is_op, nodes, op, select, substitute, transform
from eqc.compiler.ir.program import Domain, Equation, Program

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
        at_zero = {edge[2] for node in nodes(equation.body) if is_op(node, "pow") for edge in edges(node)}
        for read, terms in partials(equation.body, cotangent, self.adjoint).items():
            if read in passed:
                taken = (all_of(c for c in conjuncts(condition) if c not in at_zero) for condition in terms)
                body = select(wins, sp.Add(*map(select, taken, terms.values())))
                target = self._read(self.adjoint, read.name, read.args)
                self.builder.equations.append(
                    replace(equation, tensor=target.name, at=target.args, body=body, op="sum")
                )

    def _by_body(self, equation: Equation) -> tuple[Equation, Expr, Expr]:
        cotangent = self._read(self.adjoint, equation.tensor, equation.at)
        if equation.op in ("max", "min"):
            return equation, cotangent, all_of(self._first_winner(equation))
        return super()._by_body(equation)

    def _reached(self, equation: Equation) -> None:
        return None

    def _first_winner(self, equation: Equation) -> Iterator[Expr]:
        """Each index in turn takes the first value with which the later ones can still reach the extreme."""
        bound = [loop for loop in equation.bound if loop not in self.extra]
        free = [loop for loop in equation.free if loop not in self.extra]
        chosen: dict[Expr, Expr] = {}
        for position, loop in enumerate(bound):
            body, guard = (substitute(expr, chosen) for expr in (equation.body, equation.guard))
            step = replace(equation, guard=guard)
            if later := bound[position + 1 :]:
                body, step = self.builder.define(step, body, equation.op, later), replace(step, guard=TRUE)
            winner = self.builder.define_over(free, replace(step, body=body, op="arg" + equation.op, loops=(loop,)))
            tensor = self.builder.tensors[winner.name]
            self.builder.tensors[winner.name] = replace(tensor, domain=Domain("integer", loop.lo, loop.hi))
            chosen[loop.index] = op("index", winner)
            yield op("eq", loop.index, chosen[loop.index])

    def _other_factors(self, equation: Equation, named: Equation) -> Iterator[Expr]:
        others = list(super()._other_factors(equation, named))
        if len(others) == 1 and isinstance(others[0], Read):
            self.quotients.append((equation, others[0]))
        yield from others


def _unguarded(node: Expr) -> Expr:
    return FALSE if is_op(node, "vanishes") else node
