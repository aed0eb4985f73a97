"""Lets generated code report that an equation has no value: an index out of range, a method that does not converge.

A `Failure` in a body is numbered, and further equations make the least number that is selected anywhere one more
output. So a back end needs only to look at that, and a Program that cannot fail is left as it is.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

from sympy import Expr, Integer

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, Origin, Role
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import NO_BRANCH, Failure, all_of, conjuncts, select
from eqc.compiler.ir.program import Builder, Equation, Program, Tensor, indices, reachable
from eqc.compiler.ir.traversal import transform
from eqc.compiler.kernel_lib.kinds import FAILED
from eqc.grammar.diagnostics import Span


@dataclass(frozen=True)
class Reason:
    failure: Failure
    span: Span | None


def watch(program: Program, results: Container[str], reasons: list[Reason]) -> Program:
    """Adds to `reasons`, and to the equations of FAILED. In the bodies, each Failure becomes a plain NaN."""
    failing = {e.tensor for e in program.equations if any(isinstance(x, Failure) for x in nodes(*_parts(e)))}
    if not failing:
        return program
    groups, builder = components(program.tensors, program.sources), Builder(without_failures(program))
    iterated = {name for group in groups if _halts(group, program) for name in group}
    solved = set(program.descendants(e.tensor for e in program.equations if e.op in PRIMITIVES))
    needed = _needed(program, [name for name, t in program.tensors.items() if _is_sure(t, results, iterated, solved)])
    # A part of a branch is computed even where the branch is not taken, so its numbers are passed on to its readers.
    deferred = reachable(failing - needed, lambda name: {e.tensor for e in program.readers[name]} - needed)
    shadows = {name: builder.declare(name, program.tensors[name].axes).name for name in sorted(deferred)}
    for name in (name for group in groups for name in group if name not in iterated):
        for equation in (e for e in program.definitions[name] if e.note != Origin.TRIAL):
            numbers = _Numbers(equation.span, shadows, reasons)
            body = select(_plain(_by_data(equation.guard)), numbers.least(equation.body, *equation.at), INFINITY)
            if (body := _minimum(numbers.least(equation.guard), body)) != INFINITY:
                builder.tensors.setdefault(FAILED, Tensor(FAILED, ()))
                tensor, at = (shadows[name], equation.at) if name in shadows else (FAILED, ())
                builder.equations.append(_check(equation, tensor, at, body))
    written = {equation.tensor for equation in builder.equations}
    for shadow in (builder.tensors[name] for name in shadows.values() if name not in written):
        builder.equations.append(Equation(shadow.name, indices(shadow.axes), shadow.axes, INFINITY, Combine.MIN))
    return builder.program()


def without_failures(program: Program) -> Program:
    return program.with_equations(equation.map(_plain) for equation in program.equations)


def _check(equation: Equation, tensor: str, at: tuple[Expr, ...], body: Expr) -> Equation:
    """The conditions on indices alone stay a guard, because they keep the reads in range."""
    guard = all_of(part for part in conjuncts(equation.guard) if not reads(part))
    used = symbols(Read(tensor, body, guard, *at))
    loops = tuple(loop for loop in equation.loops if loop.index in used or not loop.size.is_positive)
    return Equation(tensor, tuple(map(_plain, at)), loops, body, Combine.MIN, guard, equation.span, Origin.CHECK)


def _by_data(guard: Expr) -> Expr:
    return all_of(part for part in conjuncts(guard) if reads(part))


def _parts(equation: Equation) -> tuple[Expr, ...]:
    return equation.body, equation.guard, *equation.at


def _plain(expr: Expr) -> Expr:
    return transform(expr, lambda node: NO_BRANCH if isinstance(node, Failure) else node)


def _halts(group: Iterable[str], program: Program) -> bool:
    """Such a loop keeps no record of its iterations. A failure inside it is a NaN, on which the loop itself fails."""
    return any(is_op(equation.body, ops.SETTLED) for name in group for equation in program.definitions[name])


def _is_sure(tensor: Tensor, results: Container[str], iterated: Container[str], solved: Container[str]) -> bool:
    """What is `solved` for by a matrix primitive may be named, and then used only in the branch where it exists."""
    is_named = tensor.role != Role.TEMPORARY and tensor.name not in solved
    return is_named or tensor.name in results or tensor.name in iterated or tensor.name == FAILED


def _hides_failures(equation: Equation) -> bool:
    """A primitive that can fail does so on the NaN of any element of its operand."""
    return not PRIMITIVES[equation.op].fails if equation.op in PRIMITIVES else is_op(equation.body, ops.PARTIAL)


def _needed(program: Program, sure: Iterable[str]) -> set[str]:
    """What is read whatever the data are, and what a number cannot be passed through element by element."""
    whole = [e.tensor for e in program.equations if _hides_failures(e)]

    def unconditional(name: str) -> Iterator[str]:
        for equation in program.definitions[name]:
            parts = (equation.guard,) if reads(equation.guard) else _parts(equation)
            yield from (read.name for read in _always_read(*parts))

    return set(reachable([*sure, *whole], unconditional))


def _always_read(*exprs: Expr) -> Iterator[Read]:
    def operands(node: Expr) -> tuple[Expr, ...]:
        return node.args[:1] if is_op(node, ops.SELECT) and reads(node.args[0]) else node.args  # type: ignore[no-any-return]

    return (node for node in reachable(exprs, operands) if isinstance(node, Read))


def _minimum(*numbers: Expr) -> Expr:
    distinct = [number for number in dict.fromkeys(numbers) if number != INFINITY]
    return reduce(lambda a, b: ops.MINIMUM(a, b), distinct) if distinct else INFINITY


class _Numbers:
    """For the expressions of one equation: the least number of a failure that their value rests on, or ∞."""

    def __init__(self, span: Span | None, shadows: Mapping[str, str], reasons: list[Reason]) -> None:
        self.span, self.shadows, self.reasons = span, shadows, reasons
        self.known: dict[Expr, Expr] = {}

    def least(self, *exprs: Expr) -> Expr:
        for expr in (expr for expr in exprs if expr not in self.known):
            self.known[expr] = self._of(expr)
        return _minimum(*(self.known[expr] for expr in exprs))

    def _of(self, expr: Expr) -> Expr:
        if isinstance(expr, Failure):
            self.reasons.append(Reason(expr, self.span))
            return Integer(len(self.reasons) - 1)
        if isinstance(expr, Read) and expr.name in self.shadows:
            return _minimum(self.least(*expr.args), Read(self.shadows[expr.name], *map(_plain, expr.args)))
        if is_op(expr, ops.SELECT):
            test, then, otherwise = map(self.least, expr.args)
            return _minimum(test, select(_plain(expr.args[0]), then, otherwise))
        if is_op(expr, ops.AND, ops.OR):  # in k ≤ N ∧ x_k > 0, the first may settle it
            sound = expr.operator(*(part for part in expr.args if self.least(part) == INFINITY))
            return select(sound if expr.operator == ops.AND else ops.NOT(sound), self.least(*expr.args), INFINITY)
        return self.least(*expr.args)
