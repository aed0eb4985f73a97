"""A Program's expressions and equations in; polynomials out. Temporaries are written out, and names stay atoms."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, INFINITY, PI, TRUE, Read, is_op, nodes, operator_of, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp, SetKind
from eqc.compiler.ir.ops import CONDITIONS
from eqc.compiler.ir.program import Axis, Equation, Tensor
from eqc.compiler.ir.theory import Theory

from . import binders as b
from . import constructors as f
from . import kinds, requests, tensors
from .dependence import Dependence
from .derivatives import derivative, total_derivative
from .functions import arithmetic
from .polynomial import ONE, ZERO, Atom, NoProof, Poly, add, atom, conditions, may_fail, multiply, number, term

Scope = Mapping[Expr, Poly]


class Translator:
    def __init__(self, theory: Theory, graph: Dependence) -> None:
        self.theory, self.graph, self.program = theory, graph, graph.program
        self.sizes = {size.symbol: size.value for size in self.program.sizes.values() if size.value is not None}
        self._symbols: dict[Expr, Poly] = {}
        self._formulas: dict[str, tuple[b.Variables, Poly]] = {}

    def scalar(self, expr: Expr, scope: Scope) -> Poly:
        done: dict[Expr, Poly] = dict(scope)

        def visit(node: Expr) -> Poly:
            if node not in done:
                done[node] = self._node(node, visit)
            return done[node]

        return visit(expr)

    def _node(self, node: Expr, visit: Callable[[Expr], Poly]) -> Poly:
        if node.is_Symbol:
            return self._symbol(node)
        if isinstance(node, Read):
            return self.read(node.name, [visit(subscript) for subscript in node.args])
        if is_op(node, *CONDITIONS):
            return _indicator(node, True, visit)
        if is_op(node, ops.SELECT):
            condition, then, otherwise = node.args
            branches = (_indicator(condition, True, visit), then), (_indicator(condition, False, visit), otherwise)
            return add(where * visit(value) for where, value in branches if where)
        if is_op(node, ops.ITEM, ops.LEN) and isinstance(
            values := self.sizes.get(node.args[0], node.args[0]), sp.Tuple
        ):
            return (
                f.item(visit(node.args[1]), *map(visit, values)) if node.operator == ops.ITEM else number(len(values))
            )
        return arithmetic(node, visit)

    def _symbol(self, symbol: Expr) -> Poly:
        if symbol in self.sizes:
            return self.scalar(self.sizes[symbol], {})
        if symbol == PI:
            return f.PI
        if not symbol.is_integer:
            raise NoProof
        if symbol not in self._symbols:
            kind = kinds.SIZE if symbol.is_positive else kinds.SYMBOL
            self._symbols[symbol] = atom(kind, name=(symbol.name, len(self._symbols))).poly
        return self._symbols[symbol]

    def label(self, name: str) -> f.Label:
        if self.program.definitions[name]:
            return f.Label(name, partial=self.graph.may_fail(name))
        return f.Label(name, is_integer=self.program.tensors[name].domain.is_integer)

    def read(self, name: str, at: Sequence[Poly]) -> Poly:
        return f.element(self.label(name), *at) if self.graph.is_named(name) else self.defined(name, at)

    def defined(self, name: str, at: Sequence[Poly]) -> Poly:
        """What its equations say that an element is."""
        if name not in self._formulas:
            tensor = self.program.tensors[name]
            variables = tuple(b.fresh(kinds.INDEX if axis.index.is_integer else kinds.REAL) for axis in tensor.axes)
            self._formulas[name] = variables, self._formula(tensor, [variable.poly for variable in variables])
        variables, formula = self._formulas[name]
        return b.substitute(formula, dict(zip(variables, at, strict=True)))

    def ranges(self, axes: Iterable[Axis], scope: Scope) -> Poly:
        """The indicator that each index lies on its axis."""
        gaps = (gap for a in axes for gap in (a.index - a.lo, sp.S.Zero if a.hi == INFINITY else a.hi - a.index))
        return multiply(f.at_least(self.scalar(gap, scope)) for gap in gaps)

    def own_scope(self, name: str, at: Sequence[Poly]) -> Scope:
        return {axis.index: subscript for axis, subscript in zip(self.program.tensors[name].axes, at, strict=True)}

    def _formula(self, tensor: Tensor, at: list[Poly]) -> Poly:
        equations = self.program.definitions[tensor.name]
        parts = [self._equation(equation, tensor, at) for equation in equations]
        if equations[0].op in (Combine.ASSIGN, Combine.SUM, Combine.PROD) or len(parts) == 1:
            return multiply(parts) if equations[0].op == Combine.PROD else add(parts)
        raise NoProof

    def _equation(self, equation: Equation, tensor: Tensor, at: list[Poly]) -> Poly:
        """Its share of the element at `at`, which lies in the tensor."""
        loops, scope, checked = {loop.index: loop for loop in equation.loops}, dict[Expr, Poly](), list[Axis]()
        unmatched = []
        for subscript, axis, here in zip(equation.at, tensor.axes, at, strict=True):
            if loop := loops.pop(subscript, None):
                scope[subscript] = here
                if (loop.lo, loop.hi) != (axis.lo, axis.hi):
                    checked.append(loop)
            else:
                unmatched.append((subscript, here))
        variables = [b.fresh() for _ in loops]
        scope |= {index: variable.poly for index, variable in zip(loops, variables, strict=True)}
        guard = self.ranges(checked, scope) * _indicator(equation.guard, True, lambda x: self.scalar(x, scope))
        guard *= multiply(f.zero(self.scalar(subscript, scope) - here) for subscript, here in unmatched)
        body, bound = self._body(equation.body, scope), list(loops.values())
        if equation.op == Combine.PROD:
            body = guard * body + ONE - guard
            for loop, variable in reversed(list(zip(bound, variables, strict=True))):
                body = b.product(variable, body, self.scalar(loop.lo, scope), self.scalar(loop.hi, scope))
            return body
        if equation.op == Combine.SUM and [loop.hi for loop in bound] == [INFINITY]:
            return b.series(variables[0], self.scalar(bound[0].lo, scope), guard * body)
        if equation.op in (Combine.ASSIGN, Combine.SUM):
            return _guarded_total(variables, self.ranges(bound, scope) * guard * body, equation)
        if equation.op in (Combine.MAX, Combine.MIN) and bound:
            sign = 1 if equation.op == Combine.MAX else -1
            return b.greatest(tuple(variables), body * sign, self.ranges(bound, scope) * guard) * sign
        if guard != ONE or len(equation.loops) < 2:
            raise NoProof
        return self._primitive(equation, scope)

    def _primitive(self, equation: Equation, scope: Scope) -> Poly:
        axes = equation.loops[-2:]
        matrix = self._array(axes, scope, lambda inner: self.scalar(equation.body, inner))
        at = [self.scalar(a.index - a.lo + 1, scope) for a in axes if a.index in equation.at]
        if equation.op in (MatrixOp.INVERSE, MatrixOp.DET):
            return b.of_matrix(kinds.INVERSE if equation.op == MatrixOp.INVERSE else kinds.DET, matrix, *at)
        return atom(kinds.OPAQUE, matrix, *at, name=equation.op.value).poly

    def _array(self, axes: Sequence[Axis], scope: Scope, body: Callable[[Scope], Poly]) -> Poly:
        variables = [b.fresh() for _ in axes]
        inner = {a.index: v.poly + self.scalar(a.lo, scope) - 1 for a, v in zip(axes, variables, strict=True)}
        return b.array(variables, body({**scope, **inner}), [self.scalar(axis.size, scope) for axis in axes])

    def _body(self, body: Expr, scope: Scope) -> Poly:
        match operator_of(body), body.args:
            case ops.PARTIAL, (y, x):
                location = f.element(self.label(x.name), *(self.scalar(i, scope) for i in x.args), kind=kinds.LOCATION)
                return total_derivative(self.scalar(y, scope), location, self.graph)
            case ops.INTEGRAL, (y, x, lo, hi):
                variable = b.fresh(kinds.REAL)
                ends = (
                    None if end == infinite else self.scalar(end, scope)
                    for end, infinite in ((lo, -INFINITY), (hi, INFINITY))
                )
                return b.integral(variable, self.scalar(y, {**scope, x: variable.poly}), *ends)
            case ops.INTEGRAL_OVER, (y, w):
                return requests.pending_integral(self.scalar(y, scope), *self._bound(w, scope))
            case ops.COMPOSED, (k, s, lo, hi, u, v, *ends):
                step, (space, before), (_, after) = b.fresh(), self._bound(u, scope), self._bound(v, scope)
                kernel, span = self.scalar(k, {**scope, s: step.poly}), (self.scalar(x, scope) for x in (lo, hi))
                values = (self._argument(end, len(tensors.sizes_of(space)), scope) for end in ends)
                return requests.pending_chain(step, kernel, space, before, after, *span, *values)
            case ops.CALL, (result, *arguments):
                shapes = self.theory.functions[result.name].arguments
                given = [self._argument(read, len(shape), scope) for read, shape in zip(arguments, shapes, strict=True)]
                out = f.element(f.Label(result.name), *(self.scalar(i, scope) for i in result.args), kind=kinds.OUTPUT)
                if outcomes := self.theory.functions[result.name].outcomes:
                    return atom(kinds.DENSITY, out, ONE, *given, name=outcomes).poly
                return atom(kinds.CALL, out, ONE, *given).poly
            case ops.EXPECTED, (y, *_):  # moments.py takes the mean, when the element is unfolded
                return self.scalar(y, scope)
        return self.scalar(body, scope)

    def _bound(self, read: Read, scope: Scope) -> tuple[Poly, Poly]:
        if not (found := self.space_of(read.name, [self.scalar(subscript, scope) for subscript in read.args])):
            raise NoProof
        return found

    def space_of(self, name: str, leading: Sequence[Poly]) -> tuple[Poly, Poly] | None:
        """That of the part of a tensor at some leading subscripts, and the location at which the part starts."""
        tensor = self.program.tensors[name]
        own = {axis.index: subscript for axis, subscript in zip(tensor.axes, leading, strict=False)}
        axes, domain = tensor.axes[len(leading) :], tensor.domain
        ends = [end for end in (domain.lo, domain.hi) if end is not None]
        limits = [*ends, *(limit for axis in axes for limit in (axis.lo, axis.hi))]
        known = {*own, EXAMPLES, *(size.symbol for size in self.program.sizes.values())}
        is_plain = domain.kind == SetKind.REAL if not ends else domain.kind == SetKind.INTEGER and len(ends) == 2
        if not is_plain or domain.members or not all(symbols(limit) <= known for limit in limits):
            return None
        integers = (self.scalar(ends[0], own), self.scalar(ends[1], own)) if ends else None
        first = f.element(self.label(name), *leading, *(self.scalar(a.lo, own) for a in axes), kind=kinds.LOCATION)
        return tensors.space([self.scalar(axis.size, own) for axis in axes], integers), first

    def _argument(self, read: Read, rank: int, scope: Scope) -> Poly:
        leading = [self.scalar(subscript, scope) for subscript in read.args]
        axes = self.program.tensors[read.name].axes[len(leading) :]
        if not rank:
            return self.read(read.name, leading)
        return self._array(axes, scope, lambda inner: self.read(read.name, [*leading, *(inner[a.index] for a in axes)]))

    def direct_derivative(self, name: str, at: Sequence[Poly], location: Atom) -> Poly:
        """That of an element's own equations, with every other name held fixed."""

        def leaf(found: Atom) -> Poly:
            return f.coincide(found.args, location.args) if f.tensor_of(found) == f.tensor_of(location) else ZERO

        return derivative(self.defined(name, at), leaf)


def _indicator(condition: Expr, holds: bool, visit: Callable[[Expr], Poly]) -> Poly:
    """Its monomials exclude each other."""
    if is_op(condition, ops.NOT):
        return _indicator(condition.args[0], not holds, visit)
    if is_op(condition, ops.AND, ops.OR):
        neutral = condition.operator == ops.AND
        so_far, decided = ONE, ZERO
        for part in condition.args:
            decided += so_far * _indicator(part, not neutral, visit) if holds != neutral else ZERO
            so_far *= _indicator(part, neutral, visit)
        return so_far if holds == neutral else decided
    if is_op(condition, ops.LT, ops.LE):
        gap = (visit(condition.args[1]) - visit(condition.args[0])) * (1 if holds else -1)
        return f.above(gap) if (condition.operator == ops.LT) == holds else f.at_least(gap)
    if is_op(condition, ops.EQ, ops.NE):
        gap = visit(condition.args[1]) - visit(condition.args[0])
        return f.zero(gap) if (condition.operator == ops.EQ) == holds else f.nonzero(gap)
    if is_op(condition, *CONDITIONS):
        raise NoProof
    return f.nonzero(visit(condition)) if holds else f.zero(visit(condition))


def _guarded_total(variables: list[Atom], body: Poly, equation: Equation) -> Poly:
    """A factor that is taken out of a sum may be undefined where a branch keeps every term from using it."""
    branches = any(
        is_op(n, ops.SELECT) and not (n.args[1].is_Number and n.args[2].is_Number) for n in nodes(equation.body)
    )
    parts = []
    for monomial, c in body.terms.items():
        parts.append(b.total(variables, term(monomial, c)))
        tests = [a for a in conditions(monomial) if not a.free.isdisjoint(variables)]
        chosen = any(a.kind != kinds.GE and (a.kind != kinds.EQ or not a.args[0].is_integer) for a in tests)
        risky = any(may_fail(a, e) and a.free.isdisjoint(variables) for a, e in monomial)
        if chosen and risky and (branches or equation.guard != TRUE):
            parts[-1] *= f.above(b.total(variables, term((a, 1) for a in tests)))
    return add(parts)
