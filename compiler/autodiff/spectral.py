"""Gives Σₖ f(λₖ) uₖuₖᵀ, and Σₖ f(sₖ) uₖvₖᵀ, the derivative of Daleckii and Krein, however the sum is written.

It is smooth where two values meet, but its vectors are not, so the chain rule gives 0 / 0. Here the sum becomes
`implicit(value, step)`, whose step has the vectors fixed and the divided differences of f between them. That gives only
a first derivative, so a sum that a second passes through is left to the adjoints of ir/matrix_ops.py.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, Read, factors, is_op, new_index, nodes, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind, MatrixOp
from eqc.compiler.ir.matrix_ops import MEETING, Algebra, Matrix, negligible, operand
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import replace_nodes, substitute

from .activity import path
from .partials import partials
from .reverse import requests, varied

_VALUES_OF: dict[EquationKind, MatrixOp] = {
    MatrixOp.EIGENVECTORS: MatrixOp.EIGENVALUES,
    MatrixOp.LEFT_VECTORS: MatrixOp.SINGULAR_VALUES,
    MatrixOp.RIGHT_VECTORS: MatrixOp.SINGULAR_VALUES,
}
_POINT, _ROW, _COLUMN = Read("point"), new_index("m"), new_index("n")


def smooth_matrix_functions(program: Program) -> Program:
    if not any(equation.op in _VALUES_OF for equation in program.equations):
        return program
    paths = {request.tensor: set(path(program, request).tensors) for request in requests(program)}
    on_a_path = set[str]().union(*paths.values())
    once = on_a_path.difference(*(tensors for name, tensors in paths.items() if name in on_a_path))
    builder, reader = Builder(program, keep_equations=False), _Reader(program, once)
    for equation in program.equations:
        terms = sp.Add.make_args(equation.body) if equation.op == Combine.SUM and equation.tensor in once else ()
        found = {term: match for term in terms if (match := reader.match(replace(equation, body=term)))}
        builder.equations += [match.smoothed(builder) for match in found.values()]
        if not found or len(found) < len(terms):
            builder.equations.append(replace(equation, body=equation.body - sp.Add(*found)) if found else equation)
    return builder.program()


@dataclass(frozen=True)
class _Function:
    """A summand that is `rest`, times the element at `subscripts` of the function of `a`."""

    rest: Equation
    a: Matrix
    is_symmetric: bool
    weight: Expr
    """f, at _POINT."""
    subscripts: tuple[Expr, ...]

    def at(self, x: Expr) -> Expr:
        return self.weight.xreplace({_POINT: x})

    def slope(self, x: Expr) -> Expr:
        terms = partials(self.weight, ONE, [_POINT.name]).get(_POINT, {})
        return sp.Add(*(select(condition, term) for condition, term in terms.items())).xreplace({_POINT: x})

    def smoothed(self, builder: Builder) -> Equation:
        algebra, a, size = Algebra(builder, self.rest), self.a, min(self.a.rows, self.a.columns)
        if self.is_symmetric:
            values, u = algebra.apply(MatrixOp.EIGENVALUES, a), algebra.apply(MatrixOp.EIGENVECTORS, a)
            a, v = (a + a.T).times(HALF), u
        else:
            values, u = algebra.apply(MatrixOp.SINGULAR_VALUES, a), algebra.apply(MatrixOp.LEFT_VECTORS, a)
            v = algebra.apply(MatrixOp.RIGHT_VECTORS, a).T
        u, v = (algebra.named(_fixed(replace(x, columns=size))) for x in (u, v))
        weights = algebra.named(Matrix(size, ONE, lambda k, _: self.at(values.at(k, k))))
        value = algebra.product(Matrix(u.rows, size, lambda m, k: u.at(m, k) * weights.at(k, ONE)), v.T)
        step = self._step(algebra, a, u, v, lambda k: values.at(k, k), lambda k: weights.at(k, ONE))
        whole = algebra.named(Matrix(a.rows, a.columns, lambda m, n: ops.IMPLICIT(value.at(m, n), step.at(m, n))))
        return replace(self.rest, body=self.rest.body * whole.at(*self.subscripts))

    def _step(
        self, algebra: Algebra, a: Matrix, u: Matrix, v: Matrix, x: Callable[[Expr], Expr], f: Callable[[Expr], Expr]
    ) -> Matrix:
        size, product = u.columns, algebra.product
        largest = ops.MAXIMUM(ops.ABS(x(ONE)), ops.ABS(x(size)))

        def table(entry: Callable[[Expr, Expr], Expr], columns: Expr = size) -> Matrix:
            return _fixed(algebra.named(Matrix(size, columns, entry)))

        def over_sum(k: Expr, j: Expr) -> Expr:
            """(fₖ + fⱼ) / (sₖ + sⱼ), which has a limit at 0 only if f is 0 there."""
            rise, run, slope = f(k) + f(j), x(k) + x(j), self.slope(x(k))
            jumps = ops.AND(negligible(run, largest, 8), ops.LT(2 * ops.ABS(slope) * run, ops.ABS(rise)))
            return select(jumps, MEETING, select(ops.EQ(run, 0), slope, rise / run))

        differences = table(lambda k, j: select(ops.NE(k, j), self._divided(x(k), x(j), f(k), f(j), largest)))
        turned = product(u.T, a, v)
        if self.is_symmetric:
            inner = Matrix(size, size, lambda k, j: differences.at(k, j) * turned.at(k, j))
        else:
            sums = table(lambda k, j: select(ops.NE(k, j), over_sum(k, j)))
            even, odd = (turned + turned.T).times(HALF), (turned - turned.T).times(HALF)
            inner = Matrix(size, size, lambda k, j: differences.at(k, j) * even.at(k, j) + sums.at(k, j) * odd.at(k, j))
        step = product(u, algebra.named(inner + Matrix(size, size, lambda k, j: select(ops.EQ(k, j), f(k)))), v.T)
        if a.rows == a.columns:
            return step
        ratios = table(lambda k, _: over_sum(k, k), ONE)
        long, short, tall, turned = (u, v, a, turned) if a.rows > a.columns else (v, u, a.T, turned.T)
        beyond = product(tall, short) - product(long, turned)
        leaving = product(Matrix(long.rows, size, lambda m, k: beyond.at(m, k) * ratios.at(k, ONE)), short.T)
        return step + (leaving if a.rows > a.columns else leaving.T)

    def _divided(self, x: Expr, y: Expr, at_x: Expr, at_y: Expr, largest: Expr) -> Expr:
        """(f(x) − f(y)) / (x − y). Where that cancels, Simpson's mean of the slope is better."""
        first, middle, last = self.slope(x), self.slope((x + y) / 2), self.slope(y)
        mean, rise, sizes = (first + 4 * middle + last) / 6, at_x - at_y, ops.ABS(at_x) + ops.ABS(at_y)
        error = ops.ABS(mean * (x - y) - rise)
        is_straight = ops.LE(128 * (ops.ABS(first - middle) + ops.ABS(last - middle)), ops.ABS(middle))
        has_no_jump = ops.LE(10**4 * error, sizes + largest * ops.ABS(middle))
        agrees = ops.OR(ops.EQ(x, y), ops.AND(is_straight, has_no_jump), negligible(error, sizes, 4))
        return select(agrees, mean, rise / (x - y))


def _fixed(a: Matrix) -> Matrix:
    return Matrix(a.rows, a.columns, lambda m, n: ops.SG(a.at(m, n)))


class _Reader:
    """Finds matrix functions, looking through the definitions of whatever has the summed index."""

    def __init__(self, program: Program, differentiated: set[str]) -> None:
        self.program, self.differentiated, self.varied = program, differentiated, varied(program)

    def match(self, equation: Equation) -> _Function | None:
        return next(filter(None, (self._over(axis, equation) for axis in equation.bound)), None)

    def _over(self, axis: Axis, equation: Equation) -> _Function | None:
        k, loops = axis.index, [loop for loop in equation.loops if loop != axis]
        parts = list(self._factors(equation.body, k, loops, {equation.tensor}))
        found = [(kind, x) for x in parts if k in symbols(x) and (kind := self._kind(x)) and kind in _VALUES_OF]
        found.sort(key=lambda pair: pair[0])
        kinds, vectors = [kind for kind, _ in found], [x for _, x in found]
        if kinds not in ([MatrixOp.EIGENVECTORS] * 2, [MatrixOp.LEFT_VECTORS, MatrixOp.RIGHT_VECTORS]) or k in symbols(
            equation.guard
        ):
            return None
        a, is_symmetric = self._operand(vectors[0]), kinds[0] == MatrixOp.EIGENVECTORS
        subscripts, columns = zip(vectors[0].args[-2:], vectors[1].args[-2:][:: 1 if is_symmetric else -1], strict=True)

        def is_of_a(read: Read) -> bool:
            entry = self._operand(read).at(_ROW, _COLUMN)
            return entry == a.at(_ROW, _COLUMN) and k not in symbols(entry)

        def as_point(node: Expr) -> Expr | None:
            is_value = self._kind(node) == _VALUES_OF[kinds[0]] and node.args[-2:] == (k, k) and is_of_a(node)
            return _POINT if is_value else None

        product = sp.Mul(*(x for x in parts if k in symbols(x) and x not in vectors))
        weight = replace_nodes(self._unfolded(product, k, {equation.tensor}), as_point)
        is_whole = columns == (k, k) and (axis.lo, axis.hi) == (ONE, min(a.rows, a.columns))
        is_plain = k not in symbols(sp.Tuple(weight, *subscripts)) and not any(
            is_op(node, ops.SG, ops.IMPLICIT) and node.has(_POINT) for node in nodes(weight)
        )
        if not (is_whole and is_plain and all(is_of_a(x) and x.name in self.differentiated for x in vectors)):
            return None
        rest = replace(equation, loops=tuple(loops), body=sp.Mul(*(x for x in parts if k not in symbols(x))))
        return _Function(rest, a, is_symmetric, weight, subscripts)

    def _kind(self, node: Expr) -> EquationKind | None:
        own = self.program.definitions[node.name] if isinstance(node, Read) else []
        return own[0].op if own else None

    def _operand(self, read: Read) -> Matrix:
        equation = self.program.definitions[read.name][0]
        return operand(equation.substitute(dict(zip(equation.at[:-2], read.args[:-2], strict=True))))

    def _formula(self, node: Expr, k: Expr, inside: set[str]) -> Equation | None:
        if (
            self._kind(node) not in (Combine.ASSIGN, Combine.SUM)
            or k not in symbols(node)
            or node.name in inside | self.varied
        ):
            return None
        return self.program.formula(node.name)

    def _factors(self, expr: Expr, k: Expr, loops: list[Axis], inside: set[str]) -> Iterator[Expr]:
        """`loops` gains those that the definitions sum over."""
        for factor in factors(expr):
            base, power = (factor.base, 2) if factor.is_Pow and factor.exp == 2 else (factor, 1)
            for _ in range(power):
                if formula := self._formula(base, k, inside):
                    loops += (fresh := [loop.fresh() for loop in formula.bound])
                    names = zip((*formula.at, *indices(formula.bound)), (*base.args, *indices(fresh)), strict=True)
                    yield from self._factors(substitute(formula.body, dict(names)), k, loops, inside | {base.name})
                elif is_op(base, ops.SELECT) and 0 in base.args[1:] and k in symbols(base):
                    yield from self._branch(base, k, loops, inside)
                else:
                    yield base

    def _branch(self, branch: Expr, k: Expr, loops: list[Axis], inside: set[str]) -> list[Expr]:
        """The vectors come out of a branch that is otherwise 0. A guard against 0 · ∞ is left to the other factors."""
        test, then, otherwise = branch.args
        parts = list(self._factors(then + otherwise, k, more := list[Axis](), inside))
        if not (vectors := [x for x in parts if self._kind(x) in _VALUES_OF]):
            return [branch]
        loops += more
        if is_op(test, ops.VANISHES):
            kinds = {x: set(map(self._kind, self._factors(x, k, [], inside))) for x in factors(test.args[0])}
            test = ops.VANISHES(sp.Mul(*(x for x in kinds if kinds[x].isdisjoint(_VALUES_OF))), test.args[1])
        inner = sp.Mul(*(x for x in parts if x not in vectors and k in symbols(x)))
        chosen = select(test, inner, 0) if otherwise == 0 else select(test, 0, inner)
        return [chosen, *(x for x in parts if x in vectors or k not in symbols(x))]

    def _unfolded(self, expr: Expr, k: Expr, inside: set[str]) -> Expr:
        def body(node: Expr) -> Expr | None:
            if not (formula := self._formula(node, k, inside)) or formula.bound:
                return None
            element = substitute(formula.body, dict(zip(formula.at, node.args, strict=True)))
            return self._unfolded(element, k, inside | {node.name})

        return replace_nodes(expr, body)
