"""Finds where a backward pass could multiply the zero cotangent of an unused element by an infinity.

Only there does it pay for a mask of the elements that are used.
"""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Expr

from ..primitives import PRIMITIVES
from ..program import Equation, Program, spans
from ..rewrite.signs import POSITIVE, Signs
from ..scalars import INFINITY, ONE, Read, conjuncts, is_op, nodes, reads, symbols
from .partials import partials

USED, SKIPPED, UNTAKEN = 0, 1, 2
"""Every element is used; a maximum, a gather or a slice passes some over; some lie only in untaken branches.

Skipping is followed only through element-wise definitions. Beyond them it would mask every layer of a ReLU network.
"""


class Branches:
    def __init__(self, program: Program, value: str, equations: Iterable[Equation]) -> None:
        self.program, self.signs = program, Signs(program)
        self._singular: dict[str, bool] = {}
        self._masks: dict[str, bool] = {}
        uses: dict[str, list[tuple[Equation, Read, int]]] = {}
        for equation in equations:
            for read, terms in partials(equation.body, ONE, program.tensors).items():
                own = min((_level(condition, equation) for condition in terms), default=UNTAKEN)
                uses.setdefault(read.name, []).append((equation, read, own))
        self.levels = dict.fromkeys(program.tensors, USED)
        while True:
            levels = {name: self._level_of(name, found) for name, found in uses.items() if name != value}
            if all(self.levels[name] == level for name, level in levels.items()):
                break
            self.levels |= levels

    def _level_of(self, name: str, uses: list[tuple[Equation, Read, int]]) -> int:
        worst = USED
        for equation, read, level in uses:
            inherited = self.levels[equation.tensor]
            elementwise = not equation.bound and all(loop.index in symbols(read) for loop in equation.loops)
            level = max(level, inherited if inherited == UNTAKEN or elementwise else USED)
            if level == USED and spans(read.args, equation.loops, self.program.tensors[name]):
                return USED
            worst = max(worst, level, SKIPPED if elementwise or reads(read)[:-1] else USED)
        return worst

    def may_poison(self, name: str, term: Expr) -> bool:
        factorised = self.program.definitions[name][0].op in PRIMITIVES
        return self.levels[name] != USED and (factorised or self._is_singular(term))

    def is_mask(self, expr: Expr) -> bool:
        """Can an ∞ that was written out reach this by arithmetic alone?"""
        if isinstance(expr, Read):
            if expr.name not in self._masks:
                self._masks[expr.name] = False
                own = self.program.definitions.get(expr.name, ())
                self._masks[expr.name] = any(e.op in ("=", "sum") and self.is_mask(e.body) for e in own)
            return self._masks[expr.name]
        parts = expr.args if expr.is_Add or expr.is_Mul else expr.args[1:] if is_op(expr, "select") else ()
        return expr == INFINITY or any(map(self.is_mask, parts))

    def _is_singular(self, expr: Expr) -> bool:
        for node in nodes(expr):
            if isinstance(node, Read) and self.levels.get(node.name, USED) != USED:
                if node.name not in self._singular:
                    self._singular[node.name] = False
                    own = self.program.definitions[node.name]
                    self._singular[node.name] = any(e.op not in ("=", "sum") or self._is_singular(e.body) for e in own)
                if self._singular[node.name]:
                    return True
            elif (node.is_Pow and node.exp < 0) or is_op(node, "log", "log1p", "sqrt", "pow", "lgamma"):
                if self.signs(node.args[0]) != POSITIVE:
                    return True
            elif node == INFINITY or is_op(node, "exp", "expm1", "polygamma", "undefined"):
                return True
        return False


def _level(condition: Expr, equation: Equation) -> int:
    level = SKIPPED if equation.op in ("max", "min") else USED
    for part in conjuncts(condition) + conjuncts(equation.guard):
        test = part.args[0] if is_op(part, "not") else part
        kink = is_op(test, "lt") and any(is_op(side, "maximum", "minimum") for side in test.args)
        level = max(level, SKIPPED if kink or is_op(test, "vanishes") or not reads(test) else UNTAKEN)
    return level
