"""Which tensors of a Theory depend on which, and the order of time in its recurrences."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.expand.substitution import expand_bars
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Op, is_op, nodes, reads
from eqc.compiler.ir.kinds import Combine, MatrixOp, Role
from eqc.compiler.ir.program import Equation, Program, reachable
from eqc.compiler.ir.sizes import Sizes
from eqc.compiler.ir.theory import Theory
from eqc.grammar.diagnostics import SpecError

from .functions import function_of
from .polynomial import NoProof

_FEW_STEPS = 11
_REDUCTIONS = (Combine.ASSIGN, Combine.SUM, Combine.PROD, Combine.MAX, Combine.MIN)
_TOTAL = (*_REDUCTIONS, MatrixOp.DET)
_BOUND = {
    ops.LIMIT: slice(0), ops.INTEGRAL_OVER: slice(1, 2), ops.INFIMUM: slice(1, 2), ops.MINIMISER: slice(1),
    ops.COMPOSED: slice(4, 6),
}  # fmt: skip
"""Which arguments of these requests are the tensors that they bind."""
_REQUESTS = (ops.PARTIAL, ops.EXPECTED, *_BOUND)
_FAILING = (ops.LOG, ops.LOG1P, ops.SQRT, ops.POW, ops.UNDEFINED, ops.INTEGRAL, *_REQUESTS)


@dataclass(frozen=True)
class TimeOrder:
    """A recurrence in which no element reads a later one."""

    direction: int
    instant: dict[str, list[str]]
    """For each tensor, those that it may read at its own time."""


class Dependence:
    def __init__(self, theory: Theory, exprs: Iterable[Expr]) -> None:
        """Keeps only what `exprs` need."""
        self.laws = theory.laws
        limits = [limit for tensor in theory.program.tensors.values() for limit in (tensor.domain.lo, tensor.domain.hi)]
        masses = [law.mass for law in theory.laws.values()]
        wanted = [read.name for expr in (*exprs, *masses, *limits) if expr is not None for read in reads(expr)]
        self.program = self._without_bars(theory.program.pruned([*wanted, *theory.laws]))
        requests = [equation for equation in self.program.equations if is_op(equation.body, *_REQUESTS)]
        self.requests = {equation.tensor for equation in requests}
        self.means = {
            e.tensor: [read.name for read in e.body.args[1:]] for e in requests if e.body.operator == ops.EXPECTED
        }
        self.bound_by = {
            e.tensor: [read.name for read in e.body.args[_BOUND[e.body.operator]]]
            for e in requests
            if e.body.operator in _BOUND
        }
        self._varied = {e.body.args[1].name for e in requests if e.body.operator == ops.PARTIAL}
        self.has_derivatives = bool(self._varied)
        self.ancestors, self.is_named = cache(self._ancestors), cache(self._is_named)
        self.follows, self.time = cache(self._follows), cache(self._time)
        self.is_recurrent, self.cycle = cache(self._is_recurrent), cache(self._cycle)
        self.may_fail, self.time_order, self.aligned_axes = (
            cache(self._may_fail),
            cache(self._time_order),
            cache(self._aligned_axes),
        )

    def _without_bars(self, program: Program) -> Program:
        replaced = {x.name for e in program.equations if is_op(e.body, ops.REPLACED) for x in e.body.args[1::2]}
        weights = [read.name for law in self.laws.values() if law.mass is not None for read in reads(law.mass)]
        if not replaced.isdisjoint([*self.laws, *program.ancestors(weights)]):
            raise NoProof  # a law is not copied with the equations
        try:
            return replace(expand_bars(program), sizes=program.sizes)
        except SpecError:
            raise NoProof from None

    def sources(self, name: str) -> list[str]:
        """A mean depends on the laws that it is taken under. A draw, once made, does not."""
        masses = (self.laws[source].mass for source in self.means.get(name, ()))
        return self.program.sources(name) + [read.name for mass in masses if mass is not None for read in reads(mass)]

    def _ancestors(self, name: str) -> frozenset[str]:
        """Itself included."""
        return frozenset(reachable([name], self.sources))

    def _follows(self, name: str, source: str) -> bool:
        """Does it change with the source? It does not by way of a request that binds it."""
        binders = {other for found in (self.means, self.bound_by) for other, bound in found.items() if source in bound}
        if not binders or source not in self.ancestors(name):
            return source in self.ancestors(name)
        return source in reachable([name], lambda other: [] if other in binders else self.sources(other))

    def _is_recurrent(self, name: str) -> bool:
        return any(name in self.ancestors(source) for source in self.sources(name))

    def is_short_recurrence(self, name: str) -> bool:
        if not self.is_recurrent(name) or (time := self.time(name)) is None:
            return False
        length = Sizes(self.program.sizes).value(self.program.tensors[name].axes[time].size)
        return bool(length.is_Integer and length <= _FEW_STEPS)

    def _cycle(self, name: str) -> frozenset[str]:
        return frozenset(other for other in self.ancestors(name) if name in self.ancestors(other))

    def _is_named(self, name: str) -> bool:
        """Do its elements stay atoms until they are unfolded? Every cycle of reads has such a tensor."""

        def plain(other: str) -> bool:
            temporary = self.program.tensors[other].role == Role.TEMPORARY and bool(self.program.definitions[other])
            return temporary and not any(other in names for names in (self._varied, self.means, self.bound_by))

        def unnamed_sources(other: str) -> list[str]:
            return list(filter(plain, self.sources(other)))

        return not plain(name) or name in reachable(unnamed_sources(name), unnamed_sources)

    def _may_fail(self, name: str) -> bool:
        equations = [equation for other in self.ancestors(name) for equation in self.program.definitions[other]]
        return any(equation.op not in _TOTAL or any(map(_can_fail, nodes(equation.body))) for equation in equations)

    def _aligned_axes(self, source: str) -> dict[str, set[tuple[int, int]]]:
        """For each tensor that depends on `source`, the pairs of axes along which it does so only at equal indices.

        So an example's loss depends on no other example's activations.
        """
        tensors = self.program.tensors
        width = len(tensors[source].axes)
        aligned = {
            name: {(a, c) for a in range(len(tensor.axes)) for c in range(width) if name != source or a == c}
            for name, tensor in tensors.items()
            if source in self.ancestors(name)
        }

        def keeps(equation: Equation, a: int, c: int) -> bool:
            mixed = () if equation.op in _REDUCTIONS else [loop.index for loop in equation.loops[-2:]]
            return not equation.at[a].has(*mixed) and all(
                any(
                    subscript == equation.at[a] and (k, c) in aligned[read.name]
                    for k, subscript in enumerate(read.args)
                )
                for read in equation.reads
                if read.name in aligned
            )

        while broken := [
            (name, pair)
            for name, pairs in aligned.items()
            for pair in pairs
            if name in self.means or not all(keeps(equation, *pair) for equation in self.program.definitions[name])
        ]:
            for name, pair in broken:
                aligned[name].remove(pair)
        return aligned

    def _time(self, name: str) -> int | None:
        """Its first axis after the examples, and after those along which its recurrence never moves."""
        tensors, cycle = self.program.tensors, self.cycle(name)
        pairs = [(e, x) for own in cycle for e in self.program.definitions[own] for x in e.reads if x.name in cycle]

        def moves(skipped: int) -> bool:
            return any(
                e.at[tensors[e.tensor].examples + skipped] != read.args[tensors[read.name].examples + skipped]
                for e, read in pairs
            )

        rank = min(len(tensors[own].axes) - tensors[own].examples for own in cycle)
        axis = tensors[name].examples + next(filter(moves, range(rank)), 0)
        return axis if axis < len(tensors[name].axes) else None

    def _time_order(self, cycle: frozenset[str]) -> TimeOrder | None:
        if any(self.time(name) is None or name in self.means for name in cycle):
            return None
        lags = [
            (name, read.name, self._lag(equation, read))
            for name in sorted(cycle)
            for equation in self.program.definitions[name]
            for read in equation.reads
            if read.name in cycle
        ]
        for direction in (1, -1):
            least = [(name, source, lo if direction > 0 else -hi) for name, source, (lo, hi) in lags]
            if all(lag >= 0 for _, _, lag in least):
                return TimeOrder(direction, {n: [s for name, s, lag in least if name == n and lag == 0] for n in cycle})
        return None

    def _lag(self, equation: Equation, read: Expr) -> tuple[float, float]:
        gap = equation.at[self.time(equation.tensor) or 0] - read.args[self.time(read.name) or 0]
        finite = (loop for loop in equation.loops if loop.hi.is_integer is not None or loop.hi.args)
        return Region(finite, equation.guard).bounds(gap)


def _can_fail(node: Expr) -> bool:
    if isinstance(node, Op):
        function = function_of(node.operator)
        return function.is_partial if function else node.operator in _FAILING
    return bool(node.is_Pow and node.exp < 0 and not node.base.is_positive)
