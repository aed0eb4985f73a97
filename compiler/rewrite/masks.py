"""Turns masks into guards: a reduction leaves out the terms that a condition on its indices makes its identity.

A score of −∞ makes a weight of 0, and that makes a term of 0, so Σ_m a_nm v_m becomes a sum over m ≤ n. The values
are the same unless a masked term was a NaN, such as 0 · ∞.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.analysis.signs import Signs
from eqc.compiler.analysis.uses import is_static, placeholders
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, INFINITY, TRUE, Read, is_op, nodes, operator_of, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind
from eqc.compiler.ir.ops import all_of, between, conjuncts
from eqc.compiler.ir.program import Equation, Program, Tensor, indices
from eqc.compiler.ir.traversal import substitute

Fact = tuple[Expr, float]
"""Where this condition on indices holds, the value is this."""

_IDENTITIES: dict[EquationKind, float] = {
    Combine.ASSIGN: 0, Combine.SUM: 0, Combine.PROD: 1, Combine.MAX: -math.inf, Combine.MIN: math.inf,
}  # fmt: skip
_EXACT = (0, 1, -1, math.inf, -math.inf)
"""The results that are followed. They are the same in every precision."""
_MOST_FACTS, _MOST_ROUNDS = 8, 16
"""Round a recurrence, facts could grow without end. Leaving one out only leaves a guard out."""


def masks_to_guards(program: Program) -> Program:
    constants = _Constants(program)

    def guarded(equation: Equation) -> Equation:
        if not equation.bound or equation.op not in _IDENTITIES:
            return equation
        guard, bound = equation.guard, set(indices(equation.bound))
        for where, value in constants.of(equation.body):
            if value == _IDENTITIES[equation.op]:
                for part in (part for part in _disjuncts(where) if symbols(part) & bound):
                    guard = ops.AND(guard, Region(equation.loops, guard).decide(ops.NOT(_reduced(part, equation))))
        return replace(equation, guard=guard)

    return program.with_equations(map(guarded, program.equations))


def _disjuncts(condition: Expr) -> Sequence[Expr]:
    return condition.args if is_op(condition, ops.OR) else [condition]


def _reduced(condition: Expr, equation: Equation) -> Expr:
    """Nested cases give a conjunction, whose negation would bound nothing. Often it is one inequality."""
    parts = list(conjuncts(condition))
    for k in [*range(len(parts))] * 2:  # one that ≠ has made strict may imply an earlier one
        part, others = parts[k], Region(equation.loops, all_of(parts[:k] + parts[k + 1 :]))
        sides = (part.args, part.args[::-1]) if is_op(part, ops.NE) else ()
        parts[k] = next((ops.LT(*pair) for pair in sides if others.decide(ops.LE(*pair)) == TRUE), others.decide(part))
    return all_of(parts)


class _Constants:
    """Conditional constant propagation. A tensor's facts are in terms of placeholders for its subscripts."""

    def __init__(self, program: Program) -> None:
        self.signs = Signs(program)
        self.tensors: dict[str, list[Fact]] = {}
        for _ in range(_MOST_ROUNDS):
            before = dict(self.tensors)
            for name, own in program.definitions.items():
                tensor = program.tensors[name]
                self.tensors[name] = _few(f for e in own for f in self._of_equation(e, tensor, len(own) == 1))
            if self.tensors == before:
                break

    def _of_equation(self, equation: Equation, tensor: Tensor, is_alone: bool) -> Iterator[Fact]:
        if equation.op not in _IDENTITIES or not (is_alone or equation.op == Combine.ASSIGN):
            return
        loops, names, written = {loop.index: loop for loop in equation.loops}, dict[Expr, Expr](), TRUE
        for subscript, axis, place in zip(equation.at, tensor.axes, placeholders(len(tensor.axes)), strict=True):
            if subscript.is_Integer:
                written = ops.AND(written, ops.EQ(place, subscript))
            elif subscript in loops and subscript not in names:
                names[subscript], loop = place, loops[subscript]
                if loop.lo > axis.lo or loop.hi != axis.hi:
                    written = ops.AND(written, between(loop.lo, place, loop.hi))
            else:
                return
        identity, facts = _IDENTITIES[equation.op], self.of(equation.body)
        if equation.op == Combine.ASSIGN:
            facts = [(ops.AND(written, equation.guard, where), value) for where, value in facts]
        else:
            facts = [(where, value) for where, value in facts if value == identity]
        if is_alone:
            facts += [(ops.NOT(part), identity) for part in conjuncts(equation.guard)]
        for where, value in facts:
            if symbols(where).isdisjoint(indices(equation.bound)):
                yield substitute(where, names), value

    def of(self, expr: Expr) -> list[Fact]:
        found: dict[Expr, list[Fact]] = {}
        for node in nodes(expr):
            found[node] = _few(self._of_node(node, found))
        return found[expr]

    def _of_node(self, node: Expr, found: Mapping[Expr, list[Fact]]) -> Iterable[Fact]:
        if node.is_Number or node == INFINITY:
            return [(TRUE, math.inf if node == INFINITY else float(node))]
        if isinstance(node, Read):
            at = dict(zip(placeholders(len(node.args)), node.args, strict=True))
            return [(substitute(where, at), value) for where, value in self.tensors.get(node.name, ())]
        if is_op(node, *ops.CONDITIONS) and is_static(node):
            return [(node, 1), (ops.NOT(node), 0)]
        if is_op(node, ops.SELECT):
            test, then, otherwise = (found[argument] for argument in node.args)
            chosen = [(ops.AND(c, where), x) for c, holds in test for where, x in (then if holds else otherwise)]
            return chosen + [fact for fact in then if fact in otherwise]
        operands = [dict(found[argument]) for argument in node.args]
        places = dict.fromkeys(where for own in operands for where in own)
        folded = ((where, self._folded(node, [own.get(where, own.get(TRUE)) for own in operands])) for where in places)
        return [(where, value) for where, value in folded if value in _EXACT]

    def _folded(self, node: Expr, values: Sequence[float | None]) -> float:
        """NaN if the known operands do not settle it."""
        known = [value for value in values if value is not None]
        is_whole = len(known) == len(values)
        if node.is_Add:
            return sum(known) if is_whole or any(map(math.isinf, known)) else math.nan
        if node.is_Mul or is_op(node, ops.SCALED):
            if 0 in known:
                return 0
            keeps_sign = all(self.signs(x) for x, value in zip(node.args, values, strict=True) if value is None)
            return math.prod(known) if is_whole or (keeps_sign and any(map(math.isinf, known))) else math.nan
        if is_op(node, ops.AND, ops.OR) and (settling := int(node.operator is ops.OR)) in known:
            return settling
        function: Any = np.power if node.is_Pow else node.operator.numpy if _is_function(node) else None
        if (
            function is None
            or not is_whole
            or not all(value in _EXACT for value in known[: 1 if node.is_Pow else None])
        ):
            return math.nan
        with np.errstate(all="ignore"):
            return float(function(*map(np.float64, known)))


def _is_function(node: Expr) -> bool:
    """Of real numbers, as opposed to a request or a hash."""
    row = operator_of(node)
    return row is not None and bool(row.slope or row.edges or row.is_condition or row is ops.INDEX)


def _few(facts: Iterable[Fact]) -> list[Fact]:
    return [fact for fact in dict.fromkeys(facts) if fact[0] != FALSE and is_static(fact[0])][:_MOST_FACTS]
