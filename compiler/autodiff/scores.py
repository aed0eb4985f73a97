"""Recognises the score-function estimator, in which a discrete draw is meant to be held fixed.

With k fixed, the gradient of f(k) log p_k is f ∇log p_k, whose mean is the gradient of 𝔼[f]. So nothing is missing if
the variable does not move f, p is the distribution that k was drawn from, and k reaches the value in no other way.
A stop on f says that this is meant, and which cost the draw answers for; the rest of the value is then the author's.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, Read, factors, is_op, nodes, reads
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.program import Program, reachable

from .partials import varying
from .paths import moved_by, moving, opened, smooth_parts


@dataclass(frozen=True)
class Estimator:
    """A value that may be one, for the draw whose outcome is in the tensor `draw`."""

    program: Program
    value: str
    moved: set[str]
    """The tensors that the variable moves."""
    draw: str
    draws: Mapping[str, set[str]]
    """For each discrete draw, the tensors that its distribution is written in."""

    def is_declared(self) -> bool:
        """Does the value hold sg[f] log p_k? Not if only under a derivative: it is right at the first order alone."""

        def sources(name: str) -> Iterator[str]:
            bodies = (e.body for e in self.program.definitions[name] if not is_op(e.body, ops.PARTIAL))
            return (source for body in bodies for source in varying(body) if source in self.moved)

        within = set(reachable([self.value], sources))
        bodies = (e.body for name in within & self._after for e in self.program.definitions[name])
        return any(
            any(
                is_op(node, ops.SG)
                for cost in costs
                for node in nodes(opened(self.program, cost, self._after - within))
            )
            and any(map(self._is_own_log, self._behind(score)))
            for costs, score in self._weighted(smooth_parts(*bodies))
        )

    def is_implied(self) -> bool:
        """Is the value a sum of terms f log p_k, and of terms that the draw does not touch?"""

        def outside_scores(part: Expr) -> Iterable[Expr]:
            return self._summands(part) if self._is_drawn(part) and not self._is_score(part) else ()

        terms = reachable([Read(self.value)], outside_scores)
        if any(self._is_drawn(term) and not (self._is_score(term) or self._summands(term)) for term in terms):
            return False
        scores = (score for _, score in self._weighted(reachable(terms, self._summands)))
        return any(map(self._is_own_log, reachable(scores, self._summands)))

    @cached_property
    def _after(self) -> set[str]:
        return set(self.program.descendants([self.draw]))

    @cached_property
    def _steered(self) -> set[str]:
        """What is moved by the variable, or by a parameter of any draw's distribution."""
        return self.moved | moved_by(self.program, self._params(set[str]().union(*self.draws.values())))

    def _is_drawn(self, expr: Expr) -> bool:
        return any(read.name in self._after for read in reads(expr))

    def _is_moved(self, expr: Expr) -> bool:
        return not self._steered.isdisjoint(varying(expr))

    def _is_score(self, term: Expr) -> bool:
        """Of this draw or of another, times what the variable does not move."""
        is_weighted = any(self._is_drawn(x) and not self._is_moved(x) for x in _factors(term))
        parts = reachable([term], self._summands) if is_weighted else [term]
        return any(self._is_log_of(draw, part) for part in parts for draw in self.draws)

    def _weighted(self, parts: Iterable[Expr]) -> Iterator[tuple[list[Expr], Expr]]:
        """The costs of the draw and the one factor that the variable moves, of each product that has both."""
        for product in map(_factors, parts):
            scores = [factor for factor in product if self._is_moved(factor)]
            costs = [factor for factor in product if factor not in scores and self._is_drawn(factor)]
            if costs and len(scores) == 1 and self._is_drawn(scores[0]):
                yield costs, scores[0]

    def _summands(self, part: Expr) -> list[Expr]:
        """What it is linear in, with weights that the variable does not move."""
        if isinstance(part, Read):
            own = self.program.definitions[part.name]
            return (
                [e.body for e in own]
                if part.name in self._steered and all(e.op in (Combine.ASSIGN, Combine.SUM) for e in own)
                else []
            )
        if part.is_Mul:
            moved = [factor for factor in part.args if self._is_moved(factor)]
            return [] if moved[1:] else moved
        if is_op(part, ops.SELECT) and (ZERO in part.args[1:] or not self._is_drawn(part.args[0])):
            return list(part.args[1:]) if self._is_moved(part) else []
        return list(part.args) if part.is_Add else []

    def _moving(self, names: Iterable[str]) -> set[str]:
        return set[str]().union(*(moving(self.program, name) for name in names))

    def _params(self, names: Iterable[str]) -> set[str]:
        return {name for name in self._moving(names) if self.program.tensors[name].role == Role.PARAM}

    def _behind(self, expr: Expr) -> list[Expr]:
        names = self._moving(varying(expr)) & self._steered
        return smooth_parts(expr, *(e.body for name in names for e in self.program.definitions[name]))

    def _is_own_log(self, node: Expr) -> bool:
        return self._is_log_of(self.draw, node) and not self.moved.isdisjoint(varying(node))

    def _is_log_of(self, draw: str, node: Expr) -> bool:
        """Is it a logarithm of that draw's probabilities? They may have been computed a second time, from logits."""
        if not (is_op(node, ops.LOG, ops.LOG1P) and self._is_moved(node)):
            return False
        is_direct = self.draws[draw] & self._steered <= self._moving(varying(node))
        is_alike = self._params(varying(node)) <= self._params(self.draws[draw])
        return is_alike and (is_direct or any(is_op(part, ops.EXP) for part in self._behind(node)))


def _factors(part: Expr) -> tuple[Expr, ...]:
    """A product with an indicator is kept as a choice between its other factors and 0."""
    if is_op(part, ops.SELECT) and part.args[2] == ZERO:
        return part.args[0], *_factors(part.args[1])
    return tuple(factors(part))
