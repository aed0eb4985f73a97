"""Finds the formulas that the frameworks have one routine for: softmax, standardising, GELU and argmax.

They are found by what they compute, whatever the spec calls them. No other pass knows the results, so these run last.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.export import operators
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, TRUE, Read, factors, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import conjuncts, select
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import replace_reads, substitute, transform
from eqc.compiler.rewrite.definitions import Definitions

_DEEPEST = 3


class _Idioms:
    def __init__(self, program: Program) -> None:
        self.program, self.builder = program, Builder(program, keep_equations=False)
        self.definitions, self.made = Definitions(program, frozenset()), dict[object, Read]()

    def rewritten(self, rule: Callable[[Expr, Equation], Expr | None]) -> Program:
        for equation in self.program.equations:

            def visit(node: Expr, equation: Equation = equation) -> Expr:
                return found if (found := rule(node, equation)) is not None else node

            changed = replace(equation, body=transform(equation.body, visit))
            self.builder.equations.append(changed)
        return self.builder.program()

    def _along(self, total: Equation, body: Expr, at: tuple[Expr, ...]) -> Expr:
        """A new tensor along all the loops of a reduction, read at its free subscripts and then its bound ones."""
        if (total, body) not in self.made:
            whole = replace(total, body=body, op=Combine.ASSIGN, guard=TRUE, loops=())
            self.made[total, body] = self.builder.define_over(total.loops, whole)
        return substitute(self.made[total, body], dict(zip((*total.at, *indices(total.bound)), at, strict=True)))

    def softmax(self, node: Expr, reader: Equation) -> Expr | None:
        """z_k − logsumexp z, among other terms; and its exponential under the guard that the sum has."""
        is_exp = is_op(node, ops.EXP)
        terms = (node.args[0] if is_exp else node).as_coefficients_dict() if is_exp or node.is_Add else {}
        for read, weight in terms.items():
            if not (self.definitions.reduction(read, Combine.LOGSUMEXP) and (total := self._own(read))):
                continue
            (j,), outer = indices(total.bound), dict(zip(total.at, read.args, strict=True))
            for k in dict.fromkeys(at for term in terms for other in reads(term) for at in other.args):
                here = {**outer, j: k}
                logit = substitute(total.body, here).as_coefficients_dict()
                if any(terms.get(term) != -weight * own for term, own in logit.items()) or not self._is_whole(total):
                    continue
                rest = sp.Add(*(own * term for term, own in terms.items() if term != read and term not in logit))
                if total.guard == TRUE and not is_exp:
                    return rest - weight * self._along(total, operators.LOG_SOFTMAX(total.body, j), (*read.args, k))
                is_guarded = set(conjuncts(substitute(total.guard, here))) <= set(conjuncts(reader.guard))
                if is_exp and is_guarded and (rest, weight) == (0, -1):
                    masked = operators.SOFTMAX(select(total.guard, total.body, -INFINITY), j)
                    return self._along(total, select(total.guard, masked), (*read.args, k))
        return None

    def _own(self, read: Read) -> Equation | None:
        (total,) = self.program.definitions[read.name]
        return total if len(total.bound) == 1 else None

    def _is_whole(self, total: Equation) -> bool:
        """Does the sum run over all of an axis? Then any subscript on that axis is among its terms."""
        (loop,) = total.bound
        axes = (pair for r in reads(total.body) for pair in zip(r.args, self.program.tensors[r.name].axes, strict=True))
        return any((at, axis.lo, axis.hi) == (loop.index, loop.lo, loop.hi) for at, axis in axes)

    def standardised(self, node: Expr, _: Equation) -> Expr | None:
        for factor in factors(node) if node.is_Mul else ():
            if not (factor.is_Pow and factor.exp == -1 and is_op(factor.base, ops.SQRT)):
                continue
            for variance in sp.Add.make_args(factor.base.args[0]):
                offset, mean_square = factor.base.args[0] - variance, self._mean(variance)
                if not mean_square or symbols(offset) or any(read.args for read in reads(offset)):
                    continue
                if (found := self._standardised(node / factor, *mean_square, offset)) is not None:
                    return found
        return None

    def _standardised(
        self, above: Expr, total: Equation, at: tuple[Expr, ...], square: Expr, offset: Expr
    ) -> Expr | None:
        if not (square.is_Pow and square.exp == 2):
            return None
        for sign, (centre, weight) in (
            (s, t) for s in (1, -1) for t in (s * square.base).as_coefficients_dict().items()
        ):
            x, mean = sign * square.base + centre, self._mean(centre) if weight == -1 else None
            if not mean or len(mean[0].bound) != len(total.bound) or symbols(centre) & set(indices(total.bound)):
                continue
            names = dict(zip((*mean[0].at, *indices(mean[0].bound)), (*mean[1], *indices(total.bound)), strict=True))
            if substitute(mean[2], names) != x or _ranges(mean[0].bound) != _ranges(total.bound):
                continue
            for factor in factors(above):
                if (own := _matched(sign * square.base, factor, total, at)) is not None:
                    body = operators.STANDARDISED(x, offset, *indices(total.bound))
                    return above / factor * self._along(total, body, (*at, *own))
        return None

    def _mean(self, expr: Expr) -> tuple[Equation, tuple[Expr, ...], Expr] | None:
        """The sum that this is the mean of, its free subscripts here, and its term."""
        for _ in range(_DEEPEST):
            expr = replace_reads(expr, lambda read: self.definitions.formula(read) or read)
        read = next((part for part in factors(expr) if isinstance(part, Read)), None)
        if read is None or not self.definitions.reduction(read):
            return None
        (total,) = self.program.definitions[read.name]
        count = sp.Mul(*(loop.size for loop in total.bound))
        scale = sp.Mul(*(part for part in factors(total.body) if not reads(part)))
        is_mean = total.guard == TRUE and total.bound and expr / read * scale * count == 1
        return (total, read.args, total.body / scale) if is_mean else None

    def gelu(self, node: Expr, _: Equation) -> Expr | None:
        for factor in factors(node) if node.is_Mul else ():
            if is_op(factor, ops.ERFC) or (factor.is_Add and is_op(factor - 1, ops.ERF)):
                z = (-factor.args[0] if is_op(factor, ops.ERFC) else (factor - 1).args[0]) * ops.SQRT(2)
                size, direction = z.as_content_primitive()
                for other in factors(node):
                    own_size, own = other.as_content_primitive()
                    if own == direction:
                        return node / factor / other * 2 * own_size / size * operators.GELU(z)
        return None

    def argmax(self, equation: Equation) -> Equation:
        """The least index at which a body reaches its greatest or its least value."""
        test = equation.guard.args[0] if is_op(equation.guard, ops.NOT) else TRUE
        is_first = equation.op == Combine.MIN and indices(equation.bound) == (equation.body,)
        if not (is_first and is_op(test, ops.LT) and equation.covers(self.program.tensors[equation.tensor])):
            return equation
        (loop,), (lower, upper) = equation.bound, test.args
        for kind, wanted, body, best in (
            (Combine.MAX, Combine.ARGMAX, lower, upper),
            (Combine.MIN, Combine.ARGMIN, upper, lower),
        ):
            extreme = self.definitions.reduction(best, kind)
            is_whole = extreme and extreme.guard == TRUE and _ranges(extreme.loops) == _ranges([loop])
            if extreme and is_whole and substitute(extreme.body, {extreme.loops[0].index: loop.index}) == body:
                found = replace(equation, body=body, op=wanted, guard=TRUE, loops=(loop,))
                position = self.builder.define_over(equation.free, found) + loop.lo
                return replace(equation, body=position, op=Combine.ASSIGN, guard=TRUE, loops=equation.free)
        return equation


def _ranges(loops: tuple[Axis, ...] | list[Axis]) -> list[tuple[Expr, Expr]]:
    return [(loop.lo, loop.hi) for loop in loops]


def _matched(pattern: Expr, expr: Expr, total: Equation, at: tuple[Expr, ...]) -> tuple[Expr, ...] | None:
    """The values of a sum's bound indices at which `pattern` is `expr`, with `at` for its free ones."""
    values = dict(zip(total.at, at, strict=True))
    for read, other in ((a, b) for a in reads(pattern) for b in reads(expr) if a.name == b.name):
        for own, subscript in zip(read.args, other.args, strict=True):
            if own in indices(total.bound):
                values.setdefault(own, subscript)
    is_match = values.keys() >= set(indices(total.bound)) and substitute(pattern, values) == expr
    return tuple(values[index] for index in indices(total.bound)) if is_match else None


def find_softmaxes(program: Program) -> Program:
    idioms = _Idioms(program)
    return idioms.rewritten(idioms.softmax)


def find_standardising(program: Program) -> Program:
    idioms = _Idioms(program)
    return idioms.rewritten(idioms.standardised)


def find_gelus(program: Program) -> Program:
    idioms = _Idioms(program)
    return idioms.rewritten(idioms.gelu)


def find_argmaxes(program: Program) -> Program:
    idioms = _Idioms(program)
    for equation in program.equations:
        changed = idioms.argmax(equation)
        idioms.builder.equations.append(changed)
    return idioms.builder.program()
