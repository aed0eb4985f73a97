"""Roots of sums of squares, and of other powers: the powers do not overflow or underflow, and the gradient at 0 is 0.

√(Σ x²) becomes √(Σ (s x)²) / s. The scale s is 1 unless the plain sum is near an end of the format, where it is a power
of two. For another degree it is 1 / max |x|.

With a constant added, as in layer normalisation, nothing can underflow. Training does not pay for a second sum there:
if the squares overflow the root is NaN, which stops it, and not ∞, which would turn a quotient into 0 unnoticed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.signs import Signs
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, INFINITY, ONE, ZERO, Read, Sign, factors, is_op, nodes, reads
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Builder, Equation, Program
from eqc.compiler.ir.traversal import replace_nodes
from eqc.compiler.rewrite.definitions import Definitions, reduced

from .exponents import is_negated

_TWO, _DEEPEST = sp.Integer(2), 6


@dataclass(frozen=True)
class _Term:
    """weight · |base|^degree. With parts, it is weight times their sum, or times their `reduction`."""

    weight: Expr
    base: Expr = ZERO
    parts: tuple[_Term, ...] = ()
    reduction: Equation | None = None

    def walk(self) -> Iterator[_Term]:
        yield self
        for part in self.parts:
            yield from part.walk()


def scale_norms(program: Program, varied: frozenset[str]) -> Program:
    norms = _Norms(program, varied)
    for equation in program.equations:
        body = norms.rewritten(equation.body, equation)
        norms.builder.equations.append(replace(equation, body=body))
    return norms.builder.program()


class _Norms:
    def __init__(self, program: Program, varied: frozenset[str]) -> None:
        self.builder, self.signs = Builder(program, keep_equations=False), Signs(program, varied)
        self.definitions, self.trained = Definitions(program, varied), set(program.descendants(varied))
        slopes = [equation for equation in program.equations if is_op(equation.body, ops.PARTIAL)]
        below = set(program.ancestors(equation.body.args[0].name for equation in slopes))
        self.curved = set(program.ancestors(e.body.args[0].name for e in slopes if e.tensor in below))
        """What may be differentiated twice."""

    def rewritten(self, expr: Expr, reader: Equation) -> Expr:
        return replace_nodes(expr, lambda node: self._node(node, reader))

    def _node(self, node: Expr, reader: Equation) -> Expr | None:
        if is_op(node, ops.SELECT) and is_op(root := node.args[2], ops.SQRT, ops.POW):
            is_norm = node.args[:2] == (ops.EQ(root.args[0], 0), ZERO)  # this test must not see the plain sum
            return self._node(root, reader) if is_norm else None
        if not (is_op(node, ops.SQRT, ops.POW, ops.LOG) and reads(total := node.args[0])):
            return None
        if node.operator == ops.LOG:
            root = None if total.is_Pow or total.is_Mul else self._root(total, _TWO, reader, offset=False)
            return None if root is None else 2 * ops.LOG(root)
        power = self.rewritten(node.args[1], reader) if node.args[1:] else HALF
        if power not in (HALF, ZERO) and (root := self._root(total, 1 / power, reader, offset=False)) is not None:
            return root
        root = self._root(total, _TWO, reader, offset=power == HALF)
        return None if root is None else ops.POW(root, 2 * power)

    def _root(self, total: Expr, degree: Expr, reader: Equation, offset: bool) -> Expr | None:
        """With `offset`, a term may be a constant."""
        if (term := self._term(total, degree, _DEEPEST)) is None:
            if not total.is_Mul or not all(self._is_size(part, degree) for part in total.args):
                return None
            roots = ((part, self._root(part, degree, reader, offset)) for part in total.args)
            return sp.Mul(*(ops.POW(part, 1 / degree) if root is None else root for part, root in roots))
        bases = [part.base for part in term.walk() if not part.parts]
        is_offset = ONE in bases
        if not any(map(reads, bases)) or (is_offset and not offset):
            return None
        if is_offset and reader.tensor in self.trained and any(part.reduction for part in term.walk()):
            return ops.SQRT(total + ops.SG(ops.SCALED(total, ZERO)))
        if not term.parts:
            return ops.POW(term.weight, 1 / degree) * ops.ABS(self.rewritten(term.base, reader))
        if degree == 2:
            scale = ops.SG(ops.MINIMUM(1, ops.RESCALING(total)) if is_offset else ops.RESCALING(total))
            if reader.tensor in self.curved and not is_offset:  # a Hessian squares the scale, which would overflow
                scale = ops.SG(select(ops.EQ(self._largest(term, reader), 0), 1, scale))
        else:
            most = self._largest(term, reader)
            scale = ops.SG(select(ops.AND(ops.LT(0, most), ops.LT(most, INFINITY)), 1 / most, 1))
        scaled = self._scaled(term, degree, scale, reader)
        root = ops.POW(scaled, 1 / degree) / scale
        return root if is_offset else select(ops.EQ(scaled, 0), 0, root)

    def _is_size(self, factor: Expr, degree: Expr) -> bool:
        term = self._term(factor, degree, _DEEPEST)
        return term is not None and (term.base != 1 or not reads(factor))

    def _term(self, expr: Expr, degree: Expr, depth: int) -> _Term | None:
        if not reads(expr):
            return _Term(expr, ONE) if self.signs(expr) == Sign.POSITIVE else None
        if isinstance(expr, Read) and self.builder.tensors[expr.name].role == Role.CONST:
            return _Term(expr, ONE)
        if depth == 0 or is_negated(expr):
            return None
        if expr.is_Add:
            parts = [self._term(part, degree, depth) for part in expr.args]
            return _Term(ONE, parts=tuple(filter(None, parts))) if all(parts) else None
        if is_op(expr, ops.SELECT) and expr.args[2] == 0:
            inner = self._term(expr.args[1], degree, depth)
            is_power = inner and not inner.parts and inner.base != 1
            return replace(inner, base=select(expr.args[0], inner.base)) if inner and is_power else None
        if (formula := self.definitions.formula(expr)) is not None:
            return self._term(formula, degree, depth - 1)
        if reduction := self.definitions.reduction(expr):
            inner = self._term(reduction.body, degree, depth - 1)
            return inner and _Term(ONE, parts=(inner,), reduction=reduction)
        return self._product(expr, degree, depth)

    def _product(self, expr: Expr, degree: Expr, depth: int) -> _Term | None:
        bases = {part: base for part in factors(expr) if reads(part) and (base := _base(part, degree)) is not None}
        others = [part for part in factors(expr) if part not in bases]
        if bases:
            base = sp.Mul(*bases.values())
            found = [] if self._is_exponential(base) else [(sp.Mul(*bases), _Term(ONE, base))]
        else:
            terms = ((part, self._term(part, degree, depth)) for part in others if reads(part) and expr.is_Mul)
            found = [(part, term) for part, term in terms if term and term.base != 1]
        if len(found) != 1:
            return None
        weight, term = expr / found[0][0], found[0][1]
        weights = all(not reads(x) or self.signs(x) or (x.is_Pow and x.exp < 0) for x in factors(weight))
        return replace(term, weight=weight * term.weight) if weights else None

    def _is_exponential(self, base: Expr) -> bool:
        """It is never 0, and the stabiliser can take its exponent out."""
        parts = [base, *filter(None, map(self.definitions.formula, reads(base)))]
        return self.signs(base) == Sign.POSITIVE and any(is_op(node, ops.EXP) for node in nodes(*parts))

    def _scaled(self, term: _Term, degree: Expr, scale: Expr, reader: Equation) -> Expr:
        if term.base == 1:
            return ops.SCALED(ops.SCALED(term.weight, scale), scale)
        if not term.parts:
            base = ops.SCALED(term.base, scale)
            return term.weight * ops.POW(base if degree.is_even else ops.ABS(base), degree)
        inner = replace(reader, loops=reader.loops + term.reduction.loops) if term.reduction else reader
        total = sp.Add(*(self._scaled(part, degree, scale, inner) for part in term.parts))
        if term.reduction:
            total = reduced(self.builder, reader, replace(term.reduction, body=total))
        return term.weight * total

    def _largest(self, term: _Term, reader: Equation) -> Expr:
        if not term.parts:
            return ops.ABS(term.base)
        inner = replace(reader, loops=reader.loops + term.reduction.loops) if term.reduction else reader
        most = reduce(lambda a, b: ops.MAXIMUM(a, b), (self._largest(part, inner) for part in term.parts))
        return (
            reduced(self.builder, reader, replace(term.reduction, body=most, op=Combine.MAX))
            if term.reduction
            else most
        )


def _base(power: Expr, degree: Expr) -> Expr | None:
    """The x for which this is |x|^degree."""
    if not (power.is_Pow or is_op(power, ops.POW)):
        return None
    base, exponent = power.args
    if not (exponent / degree in (-2, -1, 1, 2) and (exponent.is_even or is_op(base, ops.ABS))):
        return None
    return ops.POW(base.args[0] if is_op(base, ops.ABS) else base, exponent / degree)
