"""Whether a figure is better when high or when low, where its formula shows it.

An objective has its own sense, a count of agreements with the data is better high, and a distance from the data is
better low. Sums, constant factors and monotonic functions pass that on.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, reads
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.program import Objective, Program

HIGH, UNCLEAR, LOW = 1, 0, -1


def polarity(program: Program, name: str) -> int:
    stored = [key for key, tensor in program.tensors.items() if tensor.role in (Role.PARAM, Role.STATE)]
    learned = set(program.descendants(stored))
    senses = {s.shown: LOW if s.shown == s.loss else HIGH for s in program.step if isinstance(s, Objective)}
    entered: set[str] = set()

    def varying(parts: Iterable[Expr]) -> list[Expr]:
        return [part for part in parts if any(read.name in learned for read in reads(part))]

    def compares_with_data(parts: tuple[Expr, ...]) -> bool:
        return any(reads(part) and not varying([part]) for part in parts)

    def common(parts: Iterable[Expr]) -> int:
        found = set(map(of, varying(parts)))
        return found.pop() if len(found) == 1 else UNCLEAR

    @cache
    def of_tensor(key: str) -> int:
        if key in senses:
            return senses[key]
        if key in entered:  # a recurrence
            return UNCLEAR
        entered.add(key)
        equations = program.definitions[key]
        is_plain = all(
            e.op in (Combine.ASSIGN, Combine.SUM, Combine.MAX, Combine.MIN) and not varying([e.guard, *e.at])
            for e in equations
        )
        return common(equation.body for equation in equations) if is_plain else UNCLEAR

    def of(expr: Expr) -> int:
        if isinstance(expr, Read):
            return UNCLEAR if varying(expr.args) else of_tensor(expr.name)
        if is_op(expr, ops.EQ, ops.NE) and compares_with_data(expr.args):
            return HIGH if expr.operator == ops.EQ else LOW
        if is_op(expr, ops.ABS) or (expr.is_Pow and expr.exp == 2):
            return LOW if expr.args[0].is_Add and compares_with_data(expr.args[0].args) else UNCLEAR
        if is_op(expr, ops.SELECT):
            condition, then, otherwise = expr.args
            if not varying([condition]):
                return common([then, otherwise])
            is_weight = not varying([then, otherwise]) and (0 in (then, otherwise) or (then - otherwise).is_Number)
            return of(condition) * _sign((then - otherwise).as_coeff_Mul()[0]) if is_weight else UNCLEAR
        if expr.is_Add or is_op(expr, ops.SQRT, ops.LOG, ops.EXP, ops.AND, ops.OR):
            return common(expr.args)
        if is_op(expr, ops.NOT):
            return -common(expr.args)
        if expr.is_Mul and len(varying(expr.args)) == 1:
            return _sign(expr.as_coeff_Mul()[0]) * common(expr.args)
        return UNCLEAR

    return of_tensor(name) if name in program.tensors else UNCLEAR


def _sign(number: Expr) -> int:
    return HIGH if number > 0 else LOW
