"""Moves the brackets in a chain of products where that saves much work: (A B) x becomes A (B x)."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.ir.expr import TRUE, Read, factors, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, Builder, Equation, Program
from eqc.compiler.ir.traversal import substitute


@dataclass(frozen=True)
class _Bracketing:
    """`equation`, with the product `inner` summed over `bound` first, and then multiplied by `last`."""

    equation: Equation
    inner: Expr
    bound: tuple[Axis, ...]
    last: Read

    @property
    def cost(self) -> int:
        loops = self.equation.loops
        return volume(_within(loops, self.inner)) + volume(loop for loop in loops if loop not in self.bound)


def associate(program: Program, kept: Container[str]) -> Program:
    """The products in `kept` are computed anyway, or only once."""
    while found := next(_savings(program, kept), None):
        old, new = found
        builder = Builder(program.with_equations(e for e in program.equations if e not in old))
        inner = builder.define(new.equation, new.inner, Combine.SUM, new.bound)
        loops = tuple(loop for loop in new.equation.loops if loop not in new.bound)
        builder.equations.append(replace(new.equation, body=inner * new.last, loops=loops))
        program = builder.program()
    return program


def _savings(program: Program, kept: Container[str]) -> Iterator[tuple[tuple[Equation, Equation], _Bracketing]]:
    """Two contractions, of which the first only serves the second, and a cheaper way to do both."""
    for outer in filter(_is_contraction, program.equations):
        for product, other in (outer.reads, outer.reads[::-1]):
            inner = program.formula(product.name)
            if not inner or product.name in kept or product.name == other.name:
                continue
            if not (_is_contraction(inner) or is_outer_product(inner)):
                continue
            cost = volume(inner.loops) + volume(outer.loops)
            if cost >= cost_model.MIN_REBRACKETED_POINTS and program.readers[product.name] == [outer]:
                best = min(_bracketings(outer, product, other, inner), key=lambda way: way.cost, default=None)
                if best and best.cost * cost_model.MIN_REBRACKETING_GAIN <= cost:
                    yield (inner, outer), best


def _is_contraction(equation: Equation) -> bool:
    return equation.op == Combine.SUM and _is_product(equation)


def is_outer_product(equation: Equation) -> bool:
    """Of two tensors that share no index, and so are both far smaller than it."""
    if equation.bound or not _is_product(equation):
        return False
    first, second = map(symbols, equation.reads)
    return bool(first and second) and first.isdisjoint(second)


def _is_product(equation: Equation) -> bool:
    operands = factors(equation.body)
    is_plain = equation.op in (Combine.SUM, Combine.ASSIGN) and equation.guard == TRUE and len(operands) == 2
    return is_plain and set(operands) == set(equation.reads)


def _bracketings(outer: Equation, product: Read, other: Read, inner: Equation) -> Iterator[_Bracketing]:
    summed = {loop.index: loop.fresh() for loop in inner.bound}
    names = dict(zip(inner.at, product.args, strict=True)) | {index: loop.index for index, loop in summed.items()}
    whole = replace(outer, loops=(*outer.loops, *summed.values()))
    operands = [substitute(read, names) for read in inner.reads]
    for first, last in (operands, operands[::-1]):
        if bound := tuple(loop for loop in _within(whole.bound, first * other) if not last.has(loop.index)):
            yield _Bracketing(whole, first * other, bound, last)


def _within(loops: Iterable[Axis], expr: Expr) -> list[Axis]:
    return [loop for loop in loops if loop.index in symbols(expr)]
