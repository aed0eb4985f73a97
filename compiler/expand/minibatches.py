"""Weighs the terms of an objective, so that a minibatch descends to the minimum of the whole data's objective.

Let s be the minibatch's share of the data. A value has the degree d if the minibatch gives about sᵈ times what the
whole data would: 1 for a sum over the examples and for their number, and 0 for a mean and for a penalty. Terms that
are added are brought to one degree, and the argument of a function to the degree 0. So Σℓ + R becomes Σℓ + sR, and a
plain sum or mean is left as it is. A product over the examples is about the whole data's to the power s.

A sum that flows back into the examples, as in batch normalisation or a contrastive loss, is a statistic of the
minibatch by design, and is never scaled.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import DATA_SIZE, EXAMPLES, HALF, ONE, ZERO, Read, is_index, is_leaf, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind, MatrixOp, Role
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Builder, Domain, Equation, Program
from eqc.compiler.ir.traversal import rebuild, replace_reads

SHARE = EXAMPLES / DATA_SIZE
_HOMOGENEOUS = (ops.MAXIMUM, ops.MINIMUM, ops.ABS, ops.SG, ops.IMPLICIT)
_MATRIX_POWERS: dict[EquationKind, Expr] = {
    MatrixOp.INVERSE: -ONE,
    MatrixOp.PINV_T: -ONE,
    MatrixOp.ROOT: HALF,
    MatrixOp.CHOLESKY: HALF,
    MatrixOp.EIGENVALUES: ONE,
    MatrixOp.SINGULAR_VALUES: ONE,
    MatrixOp.RADIUS: ONE,
    MatrixOp.FOURIER: ONE,
}
"""Doubling the operand multiplies the result by 2 to this power."""


@dataclass(frozen=True)
class _Scale:
    degree: Expr = ZERO
    is_pooled: bool = False
    """The degree comes from a sum over the examples, and not only from their number."""
    is_product: bool = False


@dataclass(frozen=True)
class _Term:
    body: Expr
    scale: _Scale = _Scale()

    def at(self, degree: Expr) -> Expr:
        body = ops.POW(self.body, 1 / SHARE) if self.scale.is_product else self.body
        return body * ops.POW(SHARE, degree - self.scale.degree)


def weighted_loss(builder: Builder, program: Program, loss: str) -> str:
    """The tensor that a rule descends: `loss` itself, or a weighted copy that is added to `builder`."""
    program = program.pruned([loss])
    if not any(tensor.examples for tensor in program.tensors.values()):
        return loss
    weighing = _Weighing(program)
    for group in components(program.tensors, program.sources):
        weighing.add(group)
    changed = program.descendants(name for name, own in weighing.equations.items() if own != program.definitions[name])
    copies = {}
    for tensor in (program.tensors[name] for name in changed):
        is_scaled = weighing.equations[tensor.name] != program.definitions[tensor.name]
        like = replace(tensor, domain=Domain()) if is_scaled or weighing.scales[tensor.name].degree else tensor
        copies[tensor.name] = builder.declare(tensor.name, tensor.axes, like=like).name

    def renamed(expr: Expr) -> Expr:
        return replace_reads(expr, lambda read: Read(copies.get(read.name, read.name), *read.args))

    for name, copy in copies.items():
        for equation in (replace(e.map(renamed), tensor=copy) for e in weighing.equations[name]):
            if equation.op not in (Combine.ASSIGN, Combine.SUM, Combine.PROD) and not is_leaf(equation.body):
                equation = replace(equation, body=builder.define(equation, equation.body))
            elif request := next(
                (x for x in equation.body.args if is_op(x, ops.PARTIAL, ops.REPLACED, ops.DRAWN)), None
            ):
                alone = builder.define_over(equation.loops, replace(equation, body=request, loops=()))
                equation = replace(equation, body=equation.body.xreplace({request: alone}))
            builder.equations.append(equation)
    return copies.get(loss, loss)


class _Weighing:
    def __init__(self, program: Program) -> None:
        self.program, self.scales, self.equations = program, dict[str, _Scale](), dict[str, list[Equation]]()
        tensors, bars = program.tensors, [e for e in program.equations if is_op(e.body, ops.REPLACED)]
        self.replaced = {read.name for bar in bars for read in bar.body.args[1:]}
        """What a bar exchanges must agree in degree."""
        looping = [e for e in program.equations if any(loop.is_example for loop in e.loops)]
        self.inner = set(program.ancestors([*self.replaced, *(read.name for e in looping for read in e.reads)]))
        """What flows into the examples."""
        self.interact = any(e.tensor in self.inner and _example_sums(e) for e in looping)
        self.interact |= any(_example_sums(equation) > 1 for equation in looping)
        self.with_examples = set(program.descendants(name for name, tensor in tensors.items() if tensor.examples))
        self.with_params = set(
            program.descendants(name for name, tensor in tensors.items() if tensor.role == Role.PARAM)
        )

    def add(self, group: Sequence[str]) -> None:
        """A recurrence is read once to guess its degrees, and then held to them."""
        recurs = group[0] in self.program.sources(group[0]) or len(group) > 1
        members = set(group)

        def in_same_turn(name: str) -> list[str]:
            used = (read for equation in self.program.definitions[name] for read in equation.reads)
            return [read.name for read in used if read.name in members and not any(x.is_Add for x in read.args)]

        group = [name for part in components(group, in_same_turn) for name in part]
        self.scales |= dict.fromkeys(group, _Scale())
        for name in group:
            self._define(name, ZERO if name in self.replaced else None)
            self.scales[name] = replace(self.scales[name], is_product=False) if recurs else self.scales[name]
        for name in group if recurs else ():
            self._define(name, self.scales[name].degree)

    def _define(self, name: str, degree: Expr | None) -> None:
        own = self.program.definitions[name]
        terms = [self._of_equation(equation) for equation in own]
        if len(terms) == 1 and degree is None:
            bodies, self.scales[name] = [terms[0].body], terms[0].scale
        else:
            bodies, self.scales[name] = self._alike(terms, name in self.inner, degree)
        guards = [self._of(equation.guard, self._is_inner(equation)).body for equation in own]
        self.equations[name] = [replace(e, body=b, guard=g) for e, b, g in zip(own, bodies, guards, strict=True)]

    def _is_inner(self, equation: Equation) -> bool:
        return equation.tensor in self.inner or any(loop.is_example for loop in equation.loops)

    def _of_equation(self, equation: Equation) -> _Term:
        body, inner, sums = equation.body, self._is_inner(equation), _example_sums(equation)
        if is_op(body, ops.REPLACED, ops.DRAWN):
            return _Term(body, self.scales[body.args[0].name])
        if is_op(body, ops.PARTIAL):  # by one example's value, a sum has only that example's term
            (y, x), tensors = (read.name for read in body.args), self.program.tensors
            degree = self.scales[y].degree - self.scales[x].degree - max(0, tensors[x].examples - tensors[y].examples)
            return _Term(body, _Scale(degree, self.scales[y].is_pooled and degree != 0))
        term = self._of(body, inner)
        if equation.op == Combine.ASSIGN or (equation.op == Combine.PROD and term.scale.is_product):
            return term
        if term.scale.is_product:
            term = _Term(term.at(ZERO))
        if equation.op == Combine.SUM:
            degree = term.scale.degree + sums
            return _Term(term.body, _Scale(degree, (term.scale.is_pooled or sums > 0) and degree != 0))
        if equation.op in (Combine.MAX, Combine.MIN) or equation.op in _MATRIX_POWERS:
            return _Term(term.body, _power(term.scale, _MATRIX_POWERS.get(equation.op, ONE)))
        is_product = equation.op not in PRIMITIVES and sums > 0 and equation.tensor not in self.inner
        return _Term(self._alike([term], inner, ZERO)[0][0], _Scale(is_product=is_product))

    def _of(self, expr: Expr, inner: bool) -> _Term:
        if isinstance(expr, Read):
            return _Term(expr, self.scales[expr.name])
        if expr == EXAMPLES:
            return _Term(expr, _Scale(ONE))
        if EXAMPLES not in symbols(expr) and all(self.scales[read.name] == _Scale() for read in reads(expr)):
            return _Term(expr)
        if is_op(expr, ops.LT, ops.LE, ops.EQ, ops.NE, ops.DIV, ops.MOD, ops.INDEX, ops.MIX) and all(
            map(is_index, expr.args)
        ):
            return _Term(expr)
        terms = [self._of(argument, inner) for argument in expr.args]
        first = terms[0]
        if expr.is_Mul:
            return _product(terms)
        if (expr.is_Pow or is_op(expr, ops.SQRT, ops.POW)) and all(power.is_Number for power in expr.args[1:]):
            body = rebuild(expr, (first.body, *expr.args[1:]))
            return _Term(body, _power(first.scale, expr.args[1] if expr.args[1:] else HALF))
        if is_op(expr, ops.LOG) and first.scale.is_product:
            return _Term(rebuild(expr, [first.body]), _Scale(ONE, is_pooled=True))
        if is_op(expr, ops.EXP) and first.scale.degree == 1 and not inner:
            return _Term(rebuild(expr, [first.body]), _Scale(is_product=True))
        if expr.is_Add and self.interact and not reads(expr):  # the I − 1 of an unbiased estimate
            return _Term(expr, _Scale(max(term.scale.degree for term in terms)))
        kept = [first.body] if is_op(expr, ops.SELECT) else []
        is_linear = expr.is_Add or is_op(expr, ops.SELECT, *_HOMOGENEOUS)
        bodies, scale = self._alike(terms[len(kept) :], inner, None if is_linear else ZERO)
        return _Term(rebuild(expr, [*kept, *bodies]), scale)

    def _alike(self, terms: Sequence[_Term], inner: bool, degree: Expr | None) -> tuple[list[Expr], _Scale]:
        """The terms at one degree. Unless it is given, the terms with examples choose it, and so stay as they are."""
        is_pooled = any(term.scale.is_pooled for term in terms)
        is_statistic = inner and is_pooled
        if degree is None:
            leaders = self.with_examples | self.with_params if is_statistic else self.with_examples
            leading = [term for term in terms if any(read.name in leaders for read in reads(term.body))]
            degrees = [term.scale.degree for term in leading or terms if term.body != 0] or [ZERO]
            degree = min(degrees, key=abs) if is_statistic else max(degrees)
        bodies = [term.body if is_statistic else term.at(degree) for term in terms]
        return bodies, _Scale(degree, is_pooled and degree != 0)


def _example_sums(equation: Equation) -> int:
    return sum(loop.is_example for loop in equation.bound)


def _power(scale: _Scale, exponent: Expr) -> _Scale:
    return replace(scale, degree=scale.degree * exponent)


def _product(terms: Sequence[_Term]) -> _Term:
    if any(term.scale.is_product for term in terms):  # a likelihood, whose prior is weighed in the exponent
        parts = (t.body if t.scale.is_product or t.body.is_Number else ops.POW(t.at(ZERO), SHARE) for t in terms)
        return _Term(sp.Mul(*parts), _Scale(is_product=True))
    degree = sp.Add(*(term.scale.degree for term in terms))
    is_pooled = degree != 0 and any(term.scale.is_pooled for term in terms)
    return _Term(sp.Mul(*(term.body for term in terms)), _Scale(degree, is_pooled))
