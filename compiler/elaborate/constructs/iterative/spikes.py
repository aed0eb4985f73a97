"""An integrand at a row of points in; equations out, for how far it may stray between them without leaving a trace.

A formula can hide a spike only where a function's argument turns round, or passes the function's landmark, in steps
that are too long for that function. There the function's value gets a radius, as in ball arithmetic, and the rest of
the formula carries it on. Elsewhere nothing has a radius, so x − x does not widen as it would in interval arithmetic.

Radii are kept as logarithms, since the integrand may underflow, and are added by taking the largest.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.complex_to_real import Halves, complex_tensors, is_complex
from eqc.compiler.expand.substitution import expand_bars
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, HALF, INFINITY, TRUE, ZERO, Read, is_leaf, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.ops import NOT_A_NUMBER, all_of, conjuncts, select
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, examples_first, indices
from eqc.compiler.ir.traversal import substitute, transform

NONE = -INFINITY
"""The logarithm of no radius."""
_STEEP = sp.Integer(8)
"""A peak shows at the nearest point if its logarithm changes by less than this from there to both neighbours."""
_UNBOUNDED = sp.Integer(60)
"""It stands for the logarithm of a radius that has no bound, and lets a factor that is smaller still outweigh it."""
_OPAQUE = (ops.PARTIAL, ops.IMPLICIT, ops.SETTLED, ops.UNFOLLOWED, ops.EQ, ops.NE, ops.INDEX)
_SATURATING = (ops.TANH, ops.ERF, ops.ERFC, ops.ARCTAN)


def log_radius(builder: Builder, integrand: Read, points: Read, row: Axis, halves: Halves) -> Expr:
    """Near the point of `integrand`. `points` holds the variable, and its neighbours lie along `row`."""
    program, first = builder.program(), len(builder.equations)
    needed = set(program.ancestors([integrand.name]))
    program = expand_bars(program.with_equations(e for e in program.equations if e.tensor in needed))
    builder.equations += [e for e in program.equations if e.tensor not in builder.tensors]
    builder.tensors.update(program.tensors)
    known = complex_tensors(program.equations, halves)
    radius = _Tensors(builder, program, _rows(program, points, row), known).radius(integrand)
    builder.equations[first:] = [replace(equation, note=Origin.QUADRATURE) for equation in builder.equations[first:]]
    return radius


def _rows(program: Program, points: Read, row: Axis) -> dict[str, int]:
    """For each tensor that varies with the points, which of its axes runs along them."""
    found = {points.name: points.args.index(row.index)}
    for name in (queue := [points.name]):
        for equation in program.readers[name]:
            index = next(read.args[found[name]] for read in equation.reads if read.name == name)
            if equation.tensor not in found and index in equation.at:
                found[equation.tensor] = equation.at.index(index)
                queue.append(equation.tensor)
    return found


def _largest(*radii: Expr) -> Expr:
    first, *others = [radius for radius in radii if radius != NONE] or [NONE]
    return ops.MAXIMUM(first, _largest(*others)) if others else first


def _size(expr: Expr) -> Expr:
    """log |expr|."""
    if expr.is_Mul:
        return sp.Add(*map(_size, expr.args))
    if expr.is_Pow:
        return expr.exp * _size(expr.base)
    return NONE if expr == 0 else ops.LOG(ops.ABS(ops.SG(expr)))


class _Tensors:
    """Each tensor that may have a radius gets a twin that holds it."""

    def __init__(self, builder: Builder, program: Program, rows: dict[str, int], complexes: Container[str]) -> None:
        self.builder, self.program, self.rows, self.complexes = builder, program, rows, complexes
        self.twins: dict[str, str | None] = {}
        self.unfinished: set[str] = set()
        for name in dict.fromkeys(e.tensor for e in program.equations if e.tensor in rows):
            self._visit(name)

    def radius(self, read: Read) -> Expr:
        if read.name not in self.rows:
            return NONE
        self._visit(read.name)
        twin = self._twin(read.name) if read.name in self.unfinished else self.twins[read.name]
        return Read(twin, *read.args) if twin else NONE

    def _twin(self, name: str) -> str:
        self.twins[name] = twin = self.twins[name] or self.builder.declare(name, self.program.tensors[name].axes).name
        return twin

    def _visit(self, name: str) -> None:
        if name in self.twins:
            return
        self.twins[name] = None
        self.unfinished.add(name)
        equations = [_Formula(self, equation).twin() for equation in self.program.definitions[name]]
        self.unfinished.remove(name)
        if self.twins[name] or any(equation.body != NONE for equation in equations):
            self.builder.equations += [replace(equation, tensor=self._twin(name)) for equation in equations]


class _Formula:
    """The radii of one equation's nodes. `where` is the condition under which a node may be computed."""

    def __init__(self, tensors: _Tensors, equation: Equation) -> None:
        self.tensors, self.equation = tensors, equation
        self.index = equation.at[tensors.rows[equation.tensor]]
        self._done: dict[tuple[Expr, Expr], Expr] = {}

    def twin(self) -> Equation:
        equation, body = self.equation, self.equation.body
        if equation.op == Combine.SUM:
            moving = [part for part in conjuncts(equation.guard) if self._varies(part)]
            guard = all_of(part for part in conjuncts(equation.guard) if part not in moving)
            self.equation = equation = replace(equation, guard=guard)
            body = select(all_of(moving), body)
        if equation.op == Combine.PROD:
            return replace(equation, body=self._of_a_long_product(), op=Combine.MAX)
        if equation.op not in (Combine.ASSIGN, Combine.SUM, Combine.MAX, Combine.MIN):
            return replace(equation, body=NONE)
        return replace(
            equation, body=self.radius(body, TRUE), op=Combine.ASSIGN if equation.op == Combine.ASSIGN else Combine.MAX
        )

    def radius(self, node: Expr, where: Expr) -> Expr:
        if (node, where) not in self._done:
            self._done[node, where] = self._radius(node, where) if self._varies(node) else NONE
        return self._done[node, where]

    def _varies(self, node: Expr) -> bool:
        return any(read.name in self.tensors.rows for read in reads(node))

    def _radius(self, node: Expr, where: Expr) -> Expr:
        if isinstance(node, Read):
            return self.tensors.radius(node)
        if node.is_Add:
            return _largest(*(self.radius(term, where) for term in node.args))
        if node.is_Mul:
            return _largest(self._of_a_product(node.args, where), self._of_a_peak(node, where))
        if self.equation.note == Origin.QUADRATURE:  # an inner integral's sums hand on the radius of its integrand
            return select(node.args[0], self.radius(node.args[1], where), NONE) if is_op(node, ops.SELECT) else NONE
        if node.is_Pow or is_op(node, ops.POW):
            return self._of_a_power(node, where)
        if is_op(node, *_OPAQUE):
            return NONE
        if is_op(node, ops.LT, ops.LE, ops.AND, ops.OR, ops.NOT, ops.SIGN, ops.FLOOR):
            return select(self._flips(node, where), 0, NONE)
        if is_op(node, ops.SELECT):
            return self._of_a_choice(node, where)
        if is_op(node, ops.MAXIMUM, ops.MINIMUM, ops.ABS) and not is_complex(node.args[0], self.tensors.complexes):
            return self._of_a_kink(node, where)
        return self._of_a_function(node, where)

    def _of_a_function(self, node: Expr, where: Expr) -> Expr:
        x, inherited = node.args[0], _largest(*(self.radius(argument, where) for argument in node.args))
        if is_op(node, ops.EXP, ops.EXPM1):
            x = self._named(ops.RE(x) if is_complex(x, self.tensors.complexes) else x, where)
            own = ops.MAXIMUM(self._turn(x), self._crossing(x))
            radius = self._named(_largest(select(ops.LT(_STEEP, own), ops.LOG(own), NONE), inherited), where)
            return x + ops.EXP(radius) + ops.MINIMUM(radius, 0)  # exp(x + r) − exp(x) ≤ exp(x + r) min(r, 1)
        if is_op(node, *_SATURATING):
            reach = self._reach(x := self._named(x, where), inherited)
            return select(ops.LE(ops.MAXIMUM(ops.ABS(x) / 2, 2), reach), 0, self._at_most(inherited, ZERO))
        if is_op(node, ops.LOG, ops.LOG1P):
            return self._of_a_logarithm(x + 1 if node.operator == ops.LOG1P else x, where)
        if inherited == NONE or is_op(node, ops.SG, ops.RE, ops.IM, ops.ABS, ops.SIN, ops.COS):
            return inherited
        return inherited / 2 if is_op(node, ops.SQRT) else inherited + ops.MAXIMUM(_size(node), 0)

    def _of_a_logarithm(self, x: Expr, where: Expr) -> Expr:
        most = ops.LOG(_UNBOUNDED)
        return select(self._may_vanish(x, where), most, self._at_most(self._relative(x, where), most))

    def _of_a_power(self, node: Expr, where: Expr) -> Expr:
        base, exponent = node.args
        if self._varies(exponent):
            return self.radius(ops.EXP(exponent * ops.LOG(ops.ABS(base))), where)
        size, inherited = exponent * _size(base), self.radius(base, where)
        rising = falling = NONE
        if not (exponent.is_Number and exponent < 0) and inherited != NONE:
            rising = inherited + (exponent - 1) * ops.MAXIMUM(_size(base), inherited) + _size(exponent)
        if not (exponent.is_Number and exponent > 0):
            relative = self._relative(base, where)
            is_unbounded = ops.OR(self._may_vanish(base, where), FALSE if relative == NONE else ops.LT(-1, relative))
            bounded = NONE if relative == NONE else size + relative + _size(exponent)
            falling = select(is_unbounded, ops.MAXIMUM(size, 0) + _UNBOUNDED, bounded)
        return _largest(select(ops.LT(0, exponent), rising, falling), self._of_a_peak(node, where))

    def _of_a_product(self, factors: Sequence[Expr], where: Expr) -> Expr:
        radii = [self.radius(factor, where) for factor in factors]
        bounds = [_largest(self._bound(factor), radius) for factor, radius in zip(factors, radii, strict=True)]
        return _largest(*(r + sp.Add(*bounds[:k], *bounds[k + 1 :]) for k, r in enumerate(radii) if r != NONE))

    def _bound(self, factor: Expr) -> Expr:
        """A coefficient of 0 hides a spike from the value, but not from the derivative by that coefficient."""
        if self._varies(factor) or not reads(factor) or self.equation.note == Origin.QUADRATURE:
            return _size(factor)
        return select(ops.AND(ops.HAS_TANGENTS(), ops.EQ(factor, 0)), 0, _size(factor))

    def _of_a_long_product(self) -> Expr:
        body, radius = self.equation.body, self.radius(self.equation.body, TRUE)
        peak = self._at_a_peak(self._named(_size(body), TRUE, Combine.SUM))
        if radius == NONE:
            return peak
        bound = ops.MAXIMUM(_size(body), radius)
        return _largest(
            peak, select(ops.LT(NONE, radius), radius - bound + self._named(bound, TRUE, Combine.SUM), NONE)
        )

    def _of_a_peak(self, node: Expr, where: Expr) -> Expr:
        """A high power makes a spike of any maximum, and so may a factor that rises times one that falls."""
        if node.is_Mul:
            moving = [factor for factor in node.args if self._varies(factor)]
            is_gentle = len(moving) < 2 or self.equation.note == Origin.QUADRATURE
        else:
            is_gentle = bool(node.args[1].is_Number and abs(node.args[1]) <= 4)
        if is_gentle:
            return NONE
        size = _size(node) if node.is_Mul else node.args[1] * _size(node.args[0])
        return self._at_a_peak(self._named(size, where))

    def _at_a_peak(self, size: Expr) -> Expr:
        before, after = self._neighbours(size)
        drop = 2 * size - before - after
        is_peak = ops.AND(ops.LT(before, size), ops.LT(after, size))
        return select(ops.AND(is_peak, ops.LT(_STEEP, drop), ops.LT(drop, INFINITY)), size + drop, NONE)

    def _of_a_choice(self, node: Expr, where: Expr) -> Expr:
        condition, then, otherwise = node.args
        taken = select(
            condition,
            self.radius(then, ops.AND(where, condition)),
            self.radius(otherwise, ops.AND(where, ops.NOT(condition))),
        )
        if (flips := self._flips(condition, where)) == FALSE:
            return taken
        sizes = [_size(branch) for branch in (then, otherwise) if not _may_fail(branch)]
        jump = _largest(*(size if size == NONE else select(ops.EQ(size, size), size) for size in sizes))
        jump = jump if len(sizes) == 2 else _largest(jump, ZERO)
        return _largest(taken, select(flips, jump, NONE))

    def _of_a_kink(self, node: Expr, where: Expr) -> Expr:
        a, b = node.args if len(node.args) == 2 else (node.args[0], ZERO)
        gap, radii = self._named(a - b, where), (self.radius(a, where), self.radius(b, where))
        reach = self._named(self._reach(gap, _largest(*radii)), where)
        is_first = TRUE if node.operator == ops.ABS else ops.LT(0, gap if node.operator == ops.MAXIMUM else -gap)
        taken = select(is_first, *radii)
        return select(ops.AND(ops.LT(0, reach), ops.LE(ops.ABS(gap), reach)), ops.LOG(reach), taken)

    def _flips(self, node: Expr, where: Expr) -> Expr:
        """May this condition, sign or floor have another value nearby?"""
        if not self._varies(node) or is_op(node, *_OPAQUE):
            return FALSE
        if is_op(node, ops.NOT):
            return self._flips(node.args[0], where)
        if is_op(node, ops.AND, ops.OR):
            flips = [self._flips(part, where) for part in node.args]
            lets = [part if node.operator == ops.AND else ops.NOT(part) for part in node.args]
            return ops.AND(ops.OR(*flips), *(ops.OR(*pair) for pair in zip(lets, flips, strict=True)))
        if not is_op(node, ops.LT, ops.LE, ops.SIGN, ops.FLOOR):
            return FALSE if (radius := self.radius(node, where)) == NONE else ops.LT(NONE, radius)
        gap = self._named(node.args[0] - sum(node.args[1:]), where)
        level = ops.FLOOR(gap + HALF) if node.operator == ops.FLOOR else ZERO
        reach = self._reach(gap, _largest(*(self.radius(side, where) for side in node.args)), level)
        return ops.AND(ops.LT(0, reach), ops.LE(ops.ABS(gap - level), reach))

    def _relative(self, x: Expr, where: Expr) -> Expr:
        radius = self.radius(x, where)
        return NONE if radius == NONE else select(ops.LT(NONE, radius), radius - _size(x), NONE)

    def _at_most(self, radius: Expr, most: Expr) -> Expr:
        return NONE if radius == NONE else ops.MINIMUM(radius, most)

    def _may_vanish(self, x: Expr, where: Expr) -> Expr:
        """Does it turn round near 0? A pole at which it changes its sign is wide enough to show."""
        x = self._named(ops.ABS(x) if is_complex(x, self.tensors.complexes) else x, where)
        ratios = [neighbour / x for neighbour in self._neighbours(x)]
        is_steep = ops.AND(ops.LT(3, sp.Add(*ratios)), ops.LT(sp.Add(*ratios), INFINITY))
        return ops.AND(is_steep, *(ops.LT(1, ratio) for ratio in ratios))

    def _reach(self, x: Expr, inherited: Expr = NONE, level: Expr = ZERO) -> Expr:
        own = ops.MAXIMUM(self._turn(x), self._crossing(x, level))
        return own if inherited == NONE else ops.MAXIMUM(own, ops.EXP(inherited))

    def _turn(self, x: Expr) -> Expr:
        """How much further it may go, if this point is higher or lower than both of its neighbours."""
        before, after = (x - neighbour for neighbour in self._neighbours(x))
        reach = ops.ABS(before + after)
        return select(ops.AND(ops.LT(0, ops.SIGN(before) * after), ops.LT(reach, INFINITY)), reach)

    def _crossing(self, x: Expr, level: Expr = ZERO) -> Expr:
        """How far it is from `level`, if it passes that on the way to a neighbour which is further from it."""
        passes = (ops.LE((neighbour - level) / (x - level), -1) for neighbour in self._neighbours(x))
        return select(ops.OR(*passes), ops.ABS(x - level))

    def _neighbours(self, x: Expr) -> list[Expr]:
        row = next(loop for loop in self.equation.loops if loop.index == self.index)
        places = ops.MAXIMUM(row.index - 1, row.lo), ops.MINIMUM(row.index + 1, row.hi)
        return [substitute(x, {row.index: place}) for place in places]

    def _named(self, expr: Expr, where: Expr, how: Combine = Combine.ASSIGN) -> Expr:
        """A tensor that holds it, or with `how` its reduction over the equation's bound loops."""
        equation, builder = self.equation, self.tensors.builder
        if is_leaf(expr) and how == Combine.ASSIGN:
            return expr
        body = transform(select(where, expr, NOT_A_NUMBER), lambda x: NOT_A_NUMBER if is_op(x, ops.UNDEFINED) else x)
        bound = () if how == Combine.ASSIGN else equation.bound
        used = symbols(body) | symbols(equation.guard) | set(indices(bound))
        for loop in reversed(equation.loops):
            used |= symbols(loop.size) if loop.index in used else set()
        free = examples_first(loop for loop in equation.loops if loop.index in used and loop not in bound)
        tensor = builder.declare(equation.tensor, boxed(free), equation.span)
        named = replace(equation, tensor=tensor.name, at=indices(free), loops=(*free, *bound), body=body, op=how)
        builder.equations.append(named)
        return tensor.read()


def _may_fail(expr: Expr) -> bool:
    """Might it be an error to compute this where its branch is not taken?"""
    return any(is_op(node, ops.UNDEFINED, ops.INDEX) for node in nodes(expr))
