"""Where an integrand may jump, bend or peak: the roots of what it compares, and of what it applies functions to.

The peak of 𝒩(x; m, v) is found as the root of x − m. A root is solved for only where the variable stands once, or
linearly; a quadratic exponent gives its vertex. One that does not exist comes out as NaN.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Equation, Program, indices, reachable
from eqc.compiler.ir.traversal import replace_nodes, substitute

IN_AN_INTEGRAL = Origin.QUADRATURE, Origin.INTEGRAND
JUMP, BEND, SMOOTH = range(3)

_INVERSES = {ops.LOG: ops.EXP, ops.EXP: ops.LOG, ops.LOG1P: ops.EXPM1, ops.EXPM1: ops.LOG1P}
_LONGEST = 200
"""The most nodes that a definition is written out to."""


@dataclass(frozen=True)
class Landmark:
    place: Expr
    axes: tuple[Axis, ...]
    """The loops inside the integrand that it varies with."""
    kind: int

    @property
    def is_smooth(self) -> bool:
        return self.kind == SMOOTH


@dataclass(frozen=True)
class Jump:
    gap: Expr
    """The integrand jumps where this changes its sign, or for a floor its whole part."""
    axes: tuple[Axis, ...]
    is_found: bool
    """Its places are among the landmarks."""


def survey(
    integrand: Equation, variable: str, program: Program, context: Sequence[Axis]
) -> tuple[list[Landmark], list[Jump]]:
    """The landmarks of jumps come first. `variable` names a tensor of `program` with no axes."""
    found, jumps, finder = dict[Expr, Landmark](), list[Jump](), _Finder(program, integrand, variable)

    def axes_of(expr: Expr, equation: Equation) -> tuple[Axis, ...]:
        return tuple(a for a in equation.loops if a.index in symbols(expr) and a.index not in indices(context))

    for equation in finder.equations:
        inner = set(indices(equation.loops))
        for node, gap, kind in _signs(equation, finder.varying):
            places = finder.roots(gap) or (finder.vertices(gap) if is_op(node, ops.EXP) else [])
            if equation.note in (Origin.INTEGRAND, Origin.CUT):
                places, kind = list(filter(finder.is_fixed, places)), max(kind, BEND)
            marks = [Landmark(place, axes_of(place, equation), kind) for place in places]
            marks = [m for m in marks if not any(a.is_example or symbols(a.size) & inner for a in m.axes)]
            found |= {m.place: m for m in marks if m.place not in found or kind < found[m.place].kind}
            if kind == JUMP:
                jumps.append(Jump(gap, axes_of(gap, equation), bool(marks) and not is_op(node, ops.FLOOR)))
    return sorted(found.values(), key=lambda landmark: landmark.kind), jumps


def switches(equations: Sequence[Equation], variables: Sequence[str]) -> Iterator[tuple[Expr, list[Axis], bool]]:
    """Where these equations change branch as the variables move: each `Jump.gap`, its loops, and whether they jump."""
    varying = set(
        reachable(variables, lambda name: (e.tensor for e in equations if any(r.name == name for r in e.reads)))
    )
    for equation in equations:
        for node, gap, kind in _signs(equation, varying):
            if is_op(node, ops.LT, ops.LE, ops.SIGN, ops.FLOOR, ops.MAXIMUM, ops.MINIMUM, ops.ABS):
                yield gap, [loop for loop in equation.loops if loop.index in symbols(gap)], kind == JUMP


def _signs(equation: Equation, varying: Container[str]) -> Iterator[tuple[Expr, Expr, int]]:
    """Each node that may matter where something is 0, that something, and what the integrand may do there."""
    for node in nodes(equation.body, equation.guard):
        if not any(read.name in varying for read in reads(node)):
            continue
        if is_op(node, ops.LT, ops.LE, ops.SIGN, ops.FLOOR):
            from .continuity import jumps  # it loads the interpreter

            is_jump = jumps(select(equation.guard, equation.body), node)
            yield node, node.args[0] - sum(node.args[1:]), JUMP if is_jump else BEND
        elif is_op(node, ops.MAXIMUM, ops.MINIMUM):
            yield node, node.args[0] - node.args[1], BEND
        elif is_op(node, ops.ABS, ops.SQRT, ops.LOG, ops.POW) or (node.is_Pow and node.exp < 0):
            yield node, node.args[0], BEND
        elif node.is_Pow or is_op(node, ops.EXP, ops.EXPM1, ops.TANH, ops.ERF, ops.ERFC, ops.ARCTAN):
            yield node, node.args[0], SMOOTH


class _Finder:
    def __init__(self, program: Program, integrand: Equation, variable: str) -> None:
        self.program, self.x = program, Read(variable)
        needed = program.ancestors(read.name for read in integrand.reads)
        equations = [e for name in needed for e in program.definitions[name] if e.note != Origin.QUADRATURE]
        equations += [equation for equation in program.equations if equation.note == Origin.CUT]
        # An evaluation bar puts the variable in a name's place.
        bars = (e.body.args[1:] for e in equations if is_op(e.body, ops.REPLACED))
        self.stand_ins = {old.name: new for args in bars for old, new in zip(args[::2], args[1::2], strict=True)}
        varying = set(program.descendants([variable]))
        self.stand_ins = {old: new for old, new in self.stand_ins.items() if new.name in varying and not new.args}
        self.varying = set(program.descendants([variable, *self.stand_ins]))
        self.equations = [integrand, *(e for e in equations if e.tensor in self.varying)]
        self._written: dict[Read, Expr] = {self.x: self.x}

    def roots(self, expr: Expr) -> list[Expr]:
        expr = self._written_out(expr)
        return list(self._solved(expr, ZERO)) if self._is_explicit(expr) else []

    def vertices(self, expr: Expr) -> list[Expr]:
        expr = self._written_out(expr)
        terms = self._coefficients(expr) if self._is_explicit(expr) else None
        return [-terms[1] / (2 * terms[2])] if terms and len(terms) == 3 and terms[2] != 0 else []

    def is_fixed(self, place: Expr) -> bool:
        """Is it the same at all the points of an inner integral?"""
        sources = self.program.ancestors(read.name for read in reads(place))
        return not any(e.note in IN_AN_INTEGRAL for name in sources for e in self.program.definitions[name])

    def _is_explicit(self, expr: Expr) -> bool:
        return {read for read in reads(expr) if read.name in self.varying} == {self.x}

    def _written_out(self, expr: Expr) -> Expr:
        return replace_nodes(expr, lambda node: self._definition(node) if isinstance(node, Read) else None)

    def _definition(self, read: Read) -> Expr:
        if read.name in self.varying and read not in self._written:
            self._written[read] = read
            if read.name in self.stand_ins:
                self._written[read] = self._written_out(self.stand_ins[read.name])
            elif (
                (formula := self.program.formula(read.name))
                and formula.op == Combine.ASSIGN
                and formula.note != Origin.QUADRATURE
            ):
                body = self._written_out(substitute(formula.body, dict(zip(formula.at, read.args, strict=True))))
                self._written[read] = body if sum(1 for _ in nodes(body)) < _LONGEST else read
        return self._written.get(read, read)

    def _solved(self, expr: Expr, target: Expr) -> Iterator[Expr]:
        varying = [argument for argument in expr.args if argument.has(self.x)]
        if expr == self.x:
            yield target
        elif (terms := self._coefficients(expr)) and len(terms) == 2:
            yield from [(target - terms[0]) / terms[1]] if terms[1] != 0 else []
        elif len(varying) > 1:
            return
        elif expr.is_Add:
            yield from self._solved(varying[0], target - (expr - varying[0]))
        elif expr.is_Mul:
            yield from self._solved(varying[0], target / sp.Mul(*(x for x in expr.args if x != varying[0])))
        elif varying[0] == expr.args[0]:
            for value in _inverted(expr, target):
                yield from self._solved(varying[0], value)

    def _coefficients(self, expr: Expr) -> list[Expr] | None:
        """Of 1, x and x², as far as it has them. None if it is no such polynomial."""
        if expr == self.x or not expr.has(self.x):
            return [ZERO, ONE] if expr == self.x else [expr]
        is_square = expr.is_Pow and expr.exp == 2
        if not (expr.is_Add or expr.is_Mul or is_square):
            return None
        found = [ZERO if expr.is_Add else ONE]
        for part in (expr.base, expr.base) if is_square else expr.args:
            if (terms := self._coefficients(part)) is None:
                return None
            if expr.is_Add:
                found = [a + b for a, b in zip_longest(found, terms, fillvalue=ZERO)]
            else:
                degrees = range(len(found) + len(terms) - 1)
                found = [
                    sp.Add(*(a * terms[n - k] for k, a in enumerate(found) if 0 <= n - k < len(terms))) for n in degrees
                ]
        return found if len(found) <= 3 else None


def _inverted(expr: Expr, target: Expr) -> list[Expr]:
    """The values of its first argument at which `expr` is `target`."""
    is_negative, is_even = target.is_Number and target < 0, is_op(expr, ops.ABS) or (expr.is_Pow and expr.exp % 2 == 0)
    if is_op(expr, *_INVERSES):
        return [] if is_op(expr, ops.EXP) and (is_negative or target == 0) else [_INVERSES[expr.operator](target)]
    if is_op(expr, ops.SQRT):
        return [] if is_negative else [target**2]
    if (is_even and is_negative) or not (expr.is_Pow or is_even):
        return []
    if target == 0:
        return [] if expr.is_Pow and expr.exp < 0 else [ZERO]
    size = ops.POW(ops.ABS(target), 1 / expr.exp) if expr.is_Pow else target
    return [size, -size] if is_even else [ops.SIGN(target) * size]
