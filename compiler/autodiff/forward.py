"""Forward mode: a formula and some variables in; equations out, which give each tensor between them a twin.

The twin is a derivative along one fixed direction, or something else that travels the same way. Numerical methods use
these to check themselves, and method_checks.py puts them in place.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from zlib import crc32

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, ROUNDING, ZERO, Read, is_op, new_index
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.matrix_ops import PRIMITIVES, Algebra, Matrix, operand, result
from eqc.compiler.ir.ops import NOT_A_NUMBER, Failure, select
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, indices, reachable
from eqc.compiler.ir.traversal import transform

from .activity import carries
from .partials import edges, varying

_OPAQUE = (ops.PARTIAL, ops.ONCE, ops.UNFOLLOWED)
_HIGH_POWER = 16


def generic_weight(seed: int, subscripts: Iterable[Expr]) -> Expr:
    """A weight in no simple relation to those at other places."""
    return ops.SIN(1000 * ops.SIN(seed + sp.Add(*(ops.SQRT(2 * k + 2) * x for k, x in enumerate(subscripts)))))


def generic_direction(seed: int, subscripts: Iterable[Expr]) -> Expr:
    """As `generic_weight`, but between 1 and 2 in size."""
    weight = generic_weight(seed, subscripts)
    return weight + select(ops.LT(weight, 0), -1, 1)


class Forward:
    """A node's twin is its `source`, plus its arguments' twins, each `scaled` by the slope, on the branch taken."""

    def __init__(self, program: Program, expr: Expr, variables: Collection[str]) -> None:
        self.program, self.expr, self.variables = program, expr, variables
        self.twins: dict[str, str] = {}

    def source(self, node: Expr) -> Expr:
        return ZERO

    def scaled(self, slope: Expr) -> Expr:
        return ops.ABS(slope)

    def is_start(self, name: str) -> bool:
        """Nothing is followed into such a tensor."""
        return name in self.variables

    def start(self, builder: Builder, name: str) -> list[Equation]:
        return []

    def of_a_primitive(self, builder: Builder, equation: Equation, inner: Expr) -> list[Equation]:
        return []

    @cached_property
    def between(self) -> list[str]:
        """The tensors that move with the variables, and that the formula moves with."""
        program = self.program

        def readers(name: str) -> Iterable[str]:
            return (e.tensor for e in program.readers[name] if carries(e, Read(name)))

        moving = set(reachable((name for name in self.variables if name in program.tensors), readers))
        ends = (name for name in varying(self.expr) if name in moving)
        return reachable(ends, lambda name: (other for other in self._sources(name) if other in moving))

    def write(self, builder: Builder) -> Expr:
        """The formula's twin. A tensor whose twin would be 0 gets none."""
        first, between = len(builder.equations), set(self.between)
        for group in components(self.between, lambda name: between.intersection(self._sources(name))):
            if len(group) > 1 or group[0] in self._sources(group[0]):
                self.twins |= {name: self._declared(builder, name) for name in group}
            for name in group:
                equations = self.start(builder, name) if self.is_start(name) else self._equations(builder, name)
                if name in self.twins or any(equation.body != 0 for equation in equations):
                    self.twins[name] = twin = self.twins.get(name) or self._declared(builder, name)
                    builder.equations += [replace(equation, tensor=twin) for equation in equations]
        builder.equations[first:] = [e.map(_without_failures) for e in builder.equations[first:]]
        return _without_failures(self._twin(self.expr, {}))

    def _sources(self, name: str) -> list[str]:
        equations = () if self.is_start(name) else self.program.definitions[name]
        return [other for equation in equations for other in varying(equation.body)]

    def _declared(self, builder: Builder, name: str) -> str:
        tensor = self.program.tensors[name]
        return builder.declare(name, tensor.axes, tensor.span).name

    def _twin(self, node: Expr, done: dict[Expr, Expr]) -> Expr:
        if isinstance(node, Read):
            return Read(self.twins[node.name], *node.args) if node.name in self.twins else ZERO
        if node not in done:
            inner = [] if is_op(node, *_OPAQUE) else [(self._twin(x, done), *rest) for x, *rest in edges(node)]
            terms = (select(where, self.scaled(slope) * twin) for twin, slope, where in inner if twin != 0)
            done[node] = sp.Add(self.source(node), *terms)
        return done[node]

    def _equations(self, builder: Builder, name: str) -> list[Equation]:
        equations = self.program.definitions[name]
        inner = [self._twin(equation.body, {}) for equation in equations]
        pairs, op = list(zip(equations, inner, strict=True)), equations[0].op
        if op in PRIMITIVES:
            return [new for e, twin in pairs if twin != 0 for new in self.of_a_primitive(builder, e, twin)]
        if op == Combine.PROD:
            return self.of_a_product(builder, pairs)
        if op in (Combine.MAX, Combine.MIN):
            return [
                replace(e, body=select(ops.EQ(e.body, Read(name, *e.at)), twin), op=Combine.SUM) for e, twin in pairs
            ]
        return [replace(equation, body=twin) for equation, twin in pairs]

    def of_a_product(self, builder: Builder, pairs: list[tuple[Equation, Expr]]) -> list[Equation]:
        """`pairs` has each equation of the tensor, with its body's twin."""
        zeros, rest = (self._declared(builder, pairs[0][0].tensor) for _ in range(2))
        found = []
        for equation, twin in pairs:
            is_zero = ops.EQ(equation.body, 0)
            factor = select(is_zero, 1, equation.body)
            builder.equations.append(replace(equation, tensor=zeros, body=select(is_zero, 1), op=Combine.SUM))
            builder.equations.append(replace(equation, tensor=rest, body=factor))
            others = select(ops.EQ(Read(zeros, *equation.at), select(is_zero, 1)), Read(rest, *equation.at) / factor)
            found.append(replace(equation, body=self.scaled(others) * twin, op=Combine.SUM))
        return found


class TangentBound(Forward):
    """For an integrand: the size that its `Tangent` would have if no terms cancelled, which bounds that one's rounding.

    What is made outside the integral by more than an element-wise formula takes a direction of its own, so that the
    layers before an integral are not computed again.
    """

    @cached_property
    def inside(self) -> set[str]:
        own = (e.tensor for e in self.program.equations if e.note in (Origin.QUADRATURE, Origin.STEPPING))
        return set(self.program.descendants(own))

    def is_start(self, name: str) -> bool:
        if name in self.variables or name in self.inside:
            return name in self.variables
        formula = self.program.formula(name)
        return not formula or formula.op != Combine.ASSIGN or is_op(formula.body, ops.PARTIAL)

    def start(self, builder: Builder, name: str) -> list[Equation]:
        """Every example has the same direction, so that none depends on its place among the others."""
        tensor = self.program.tensors[name]
        direction = generic_direction(crc32(name.encode()) % 1000, indices(tensor.axes[tensor.examples :]))
        return [Equation(name, indices(tensor.axes), tensor.axes, self.scaled(direction), span=tensor.span)]

    def of_a_primitive(self, builder: Builder, equation: Equation, inner: Expr) -> list[Equation]:
        """The adjoint gives the gradient of each element of the result."""
        adjoint, value = PRIMITIVES[equation.op].adjoint, result(equation, equation.tensor)
        assert adjoint
        rows, columns = equation.loops[-2:]
        own = {loop.index: Axis(new_index("e"), loop.lo, loop.hi) for loop in (rows, columns) if loop in equation.free}
        like = replace(equation, loops=(*equation.loops[:-2], *own.values()), op=Combine.SUM)

        def unit(m: Expr, n: Expr) -> Expr:
            places = {rows.index: m + rows.lo - 1, columns.index: n + columns.lo - 1}
            return select(ops.AND(*(ops.EQ(places[old], new.index) for old, new in own.items())), 1)

        gradient = adjoint(Algebra(builder, like), operand(equation), value, Matrix(value.rows, value.columns, unit))
        slope = gradient.at(rows.index - rows.lo + 1, columns.index - columns.lo + 1)
        at = tuple(own[subscript].index if subscript in own else subscript for subscript in equation.at)
        return [replace(like, at=at, loops=(*like.loops, rows, columns), body=self.scaled(slope) * inner)]


class Tangent(TangentBound):
    """An integrand's derivative along a generic direction."""

    def scaled(self, slope: Expr) -> Expr:
        return slope


class Absorbed(Forward):
    """How much of a value may be missing because it was added to what is far larger."""

    def source(self, node: Expr) -> Expr:
        if node.is_Add:
            return sp.Add(*(_if_absorbed(term, node) for term in node.args))
        if is_op(node, ops.EXP):
            return _if_absorbed(node.args[0], ONE)
        return _if_absorbed(node - 1, ONE) if node.is_Rational and abs(node - 1) < 2**-24 else ZERO


class Saturation(Forward):
    """It is positive where a value rests on a function that has underflowed or overflowed, or nearly so."""

    def source(self, node: Expr) -> Expr:
        if is_op(node, ops.EXP, ops.EXPM1):
            return _if_extreme(node.args[0])
        if is_op(node, ops.TANH, ops.ERF, ops.ERFC):
            return _if_extreme(2 * node.args[0] if node.operator is ops.TANH else node.args[0] ** 2)
        if (node.is_Pow or is_op(node, ops.POW)) and not (node.args[1].is_Number and abs(node.args[1]) <= _HIGH_POWER):
            return _if_extreme(node.args[1] * ops.LOG(ops.ABS(node.args[0])))
        return ZERO

    def scaled(self, slope: Expr) -> Expr:
        return ONE

    def of_a_product(self, builder: Builder, pairs: list[tuple[Equation, Expr]]) -> list[Equation]:
        size, found = self._declared(builder, pairs[0][0].tensor), []
        for equation, twin in pairs:
            total = replace(equation, op=Combine.SUM)
            builder.equations.append(replace(total, tensor=size, body=ops.LOG(ops.ABS(equation.body))))
            found.append(replace(total, body=twin + _if_extreme(Read(size, *equation.at))))
        return found


def _if_absorbed(term: Expr, total: Expr) -> Expr:
    """A small term is lost up to one rounding of the total. A large one shows that the sum moves."""
    term, total = ops.ABS(term), ops.ABS(total)
    return select(ops.LE(term, total / 1024), ops.MINIMUM(term, ROUNDING * total))


def _if_extreme(logarithm: Expr) -> Expr:
    """Beyond the fourth power of a rounding. An infinite one is meant, as in a mask."""
    size = ops.ABS(logarithm)
    return select(ops.AND(ops.LT(-4 * ops.LOG(ROUNDING), size), ops.LT(size, INFINITY)), 1)


def _without_failures(expr: Expr) -> Expr:
    return transform(expr, lambda node: NOT_A_NUMBER if isinstance(node, Failure) else node)
