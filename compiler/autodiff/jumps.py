"""Refuses a derivative that would miss how its variable moves the probability of a discrete draw, or of an event.

Both are a switch (a comparison, a floor, a sign) of something that is random and that the variable moves. On each draw
the slope through the switch is 0, and yet the mean over the draws has one. That holds for a kink at the second order.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, KEY, Operator, Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp, Role
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Equation, Program, indices, reachable
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.simplify.normalise import element
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from .landmarks import QUADRATURE
from .partials import varying
from .paths import moved_by, moving, opened, smooth_parts, unstopped_parts
from .reverse import requests

_READERS = 3
"""How many definitions a jump is followed through, for one that closes it, as z 𝕀[z > 0] does."""
_DRAW = (
    "a gradient cannot pass through this discrete draw, whose distribution depends on {}",
    "sum over its outcomes, each times its probability",
    "or write \\operatorname{sg}[…] round the distribution's parameter, which holds the draw fixed",
    "the score-function estimator for a cost f of a draw k is then the gradient of \\operatorname{sg}[f] \\log p_k",
)
_EVENT = (
    "a gradient cannot pass through this random event, whose probability depends on {}",
    "write the probability as a formula, or a smooth step such as \\sigma((z - \\theta) / \\tau) in place of the jump",
    "\\operatorname{sg}[…] round what is compared holds the event fixed",
)
_KINK = (
    "a second derivative cannot pass through this random kink, whose place depends on {}",
    "write a smooth function in its place, such as softplus for ReLU",
)

_SORTED = Operator("sorted", 1)
"""Stands for the order of a vector, which jumps where two entries meet."""


def refuse_random_jumps(program: Program) -> Program:
    if not (pending := requests(program)) or not any(KEY in symbols(e.body) for e in program.equations):
        return program
    noise = _Noise(program)
    if not any(noise.sources(*_operands(x)) for e in program.equations for x in _parts(e)):
        return program
    for request in pending:
        for (message, *hints), equation in _Derivative(program, request, noise).obstacles():
            message = message.format(request.body.args[1].name.partition(".")[0])
            raise error_at(Code.DERIVATIVE, message, equation.span, *hints)
    return program


def _parts(equation: Equation) -> list[Expr]:
    """A sorting counts as one more node."""
    parts = unstopped_parts(equation.body, equation.guard, *equation.at)
    return [*parts, _SORTED(equation.body)] if equation.op == MatrixOp.ARGSORT else parts


def _operands(node: Expr) -> tuple[Expr, ...]:
    """Of a switch or a kink."""
    is_rough = is_op(node, ops.LT, ops.LE, ops.FLOOR, ops.SIGN, ops.POISSON, _SORTED, ops.MAXIMUM, ops.MINIMUM, ops.ABS)
    return tuple(node.args) if is_rough and not any(INFINITY in symbols(x) and not reads(x) for x in node.args) else ()


@dataclass(frozen=True)
class _Source:
    """An equation that draws a real number."""

    equation: Equation
    repeats: frozenset[Expr]
    """The indices of the expectations that draw it again."""


class _Noise:
    """The draws that move each tensor smoothly."""

    def __init__(self, program: Program) -> None:
        self.drawn_in: dict[Expr, _Source] = {}
        self.behind: dict[str, set[_Source]] = {}
        self.formulas = program.tensors.keys() - {e.tensor for e in program.equations if KEY in symbols(e.body)}
        """The tensors that draw nothing themselves."""
        for equation in program.equations:
            draws = [node for node in nodes(equation.body) if is_op(node, ops.UNIFORM)]
            self.drawn_in |= {draw: _Source(equation, _repeats(draw.args[0])) for draw in draws}
            if own := {self.drawn_in[node] for node in smooth_parts(equation.body) if node in draws} if draws else None:
                for name in moved_by(program, [equation.tensor]):
                    self.behind.setdefault(name, set()).update(own)

    def sources(self, *exprs: Expr) -> set[_Source]:
        own = {self.drawn_in[node] for node in smooth_parts(*exprs) if node in self.drawn_in}
        return own.union(*(self.behind.get(name, ()) for expr in exprs for name in varying(expr)))


def _repeats(state: Expr) -> frozenset[Expr]:
    """The indices that are mixed into the key before the draw's name is."""
    found: frozenset[Expr] = frozenset()
    while is_op(state, ops.MIX):
        state, part = state.args
        found = frozenset() if part.is_Integer and part >= 0 else found | symbols(part)
    return found


class _Derivative:
    def __init__(self, program: Program, request: Equation, noise: _Noise) -> None:
        self.program, self.request, self.noise = program, request, noise
        self.value, self.variable = (read.name for read in request.body.args)
        self.moved = moved_by(program, [self.variable])

    @cached_property
    def used(self) -> list[str]:
        """What the value depends on in any way, short of a stop."""

        def sources(name: str) -> Iterator[str]:
            parts = (part for equation in self.program.definitions[name] for part in _parts(equation))
            return (part.name for part in parts if isinstance(part, Read))

        return reachable([self.value], sources)

    @cached_property
    def inner(self) -> list[tuple[set[str], set[str]]]:
        """For each derivative that the value holds: what moves its value, and what its variable moves."""
        held = (e.body.args for name in self.used for e in self.program.definitions[name] if is_op(e.body, ops.PARTIAL))
        return [(moving(self.program, y.name), moved_by(self.program, [x.name])) for y, x in held]

    def obstacles(self) -> Iterator[tuple[tuple[str, ...], Equation]]:
        """An integral sees to the jumps in its own sums."""
        for equation in (e for name in self.used for e in self.program.definitions[name] if e.note != QUADRATURE):
            for node in _parts(equation):
                operands = _operands(node)
                if self._moves(*operands) and (sources := self.noise.sources(*operands)):
                    yield from ((words, equation) for words in self._judge(equation, node, sources))

    def _moves(self, *exprs: Expr) -> bool:
        return any(name in self.moved for expr in exprs for name in varying(expr))

    def _judge(self, equation: Equation, node: Expr, sources: set[_Source]) -> Iterator[tuple[str, ...]]:
        is_averaged = any(source.repeats - set(indices(self.request.loops)) for source in sources)
        if is_op(node, ops.MAXIMUM, ops.MINIMUM, ops.ABS):
            switch = ops.LT(node.args[0], node.args[1] if node.args[1:] else 0)
            if is_averaged and self._is_differentiated(equation, node) and self._jumps(equation, switch, 1):
                yield _KINK
            return
        # A derivative that the user writes of one outcome, such as ∇ log p_k, is taken with that outcome given.
        if not is_averaged and self.request.note != "gradient" and self.value in self.moved:
            return
        names = {read.name for read in reads(node)} | {equation.tensor}
        direct = [source.equation for source in sources if source.equation.tensor in names]
        if any(source.span == equation.span for source in direct):
            if not self._has_score(equation.tensor, is_averaged):
                yield _DRAW
        elif not (is_averaged or direct or not self._has_data(node)) or self._only_reorders(equation, node):
            return
        elif is_op(node, _SORTED) or self._jumps(equation, node, 0):
            yield _EVENT
        elif is_averaged and self._is_differentiated(equation, node) and self._jumps(equation, node, 1):
            yield _KINK

    def _only_reorders(self, equation: Equation, node: Expr) -> bool:
        """Does it compare entries, and serve only to pick among those? Two that change places are equal as they do."""
        if not all(map(self._moves, node.args)) or is_op(node, ops.FLOOR, ops.SIGN):
            return False

        def leaves(expr: Expr) -> set[str]:
            return {
                x.name for x in smooth_parts(opened(self.program, expr, self.noise.formulas)) if isinstance(x, Read)
            }

        compared = [leaves(operand) for operand in node.args]

        def other_uses(name: str) -> Iterator[str]:
            for reader in (e for e in self.program.readers[name] if e.tensor in self.used):
                formula = sp.Tuple(reader.body, reader.guard, *reader.at)
                indexed = [read for read in reader.reads if any(x.name == name for x in reads(sp.Tuple(*read.args)))]
                picked, shown = leaves(sp.Add(*indexed)), leaves(sp.Add(*reader.reads))
                if any(picked <= entry <= shown for entry in compared):
                    formula = formula.xreplace(dict.fromkeys(indexed, Read("")))
                if any(isinstance(part, Read) and part.name == name for part in unstopped_parts(formula)):
                    yield reader.tensor

        return self.value not in reachable([equation.tensor], other_uses)

    def _has_data(self, node: Expr) -> bool:
        """A condition on data, such as a threshold of confidence, is no event of the draws that only perturb it."""
        behind = self.program.ancestors(read.name for read in reads(node))
        return any(self.program.tensors[name].role == Role.GIVEN for name in behind)

    def _is_differentiated(self, equation: Equation, node: Expr) -> bool:
        """Does the value hold a derivative that passes through this node?"""
        names = {name for operand in node.args for name in varying(operand)}
        return any(equation.tensor in above and not names.isdisjoint(below) for above, below in self.inner)

    def _has_score(self, draw: str, is_averaged: bool) -> bool:
        """Is the value a score-function estimator: a cost of the draw, times a log-probability of it?

        An expectation is a number with a derivative of its own, so there only a stop on the cost shows the intent.
        """
        after = set(self.program.descendants([draw]))
        within = moving(self.program, self.value) & self.moved

        def is_cost(factor: Expr) -> bool:
            is_stopped = any(is_op(node, ops.SG) for node in nodes(factor))
            return any(read.name in after for read in reads(factor)) and (is_stopped or not is_averaged)

        def is_score(factor: Expr) -> bool:
            behind = set[str]().union(*(moving(self.program, name) for name in varying(factor))) & within
            bodies = (e.body for name in behind for e in self.program.definitions[name])
            has_log = any(
                is_op(node, ops.LOG, ops.LOG1P) and self._moves(node) for node in smooth_parts(factor, *bodies)
            )
            return has_log and any(read.name in after for read in reads(factor))

        bodies = (
            opened(self.program, e.body, after - within) for n in within & after for e in self.program.definitions[n]
        )
        return any(
            is_cost(cost) and is_score(score)
            for product in smooth_parts(*bodies)
            if product.is_Mul
            for cost in product.args
            for score in product.args
            if cost != score
        )

    def _jumps(self, equation: Equation, switch: Expr, order: int, depth: int = _READERS) -> bool:
        """Does the jump of this `order` show in the equation, and also in some reader of what it defines?"""
        from .continuity import jumps  # it loads the evaluator

        whole = opened(self.program, sp.Tuple(select(equation.guard, equation.body), switch), self.noise.formulas)
        if not (any(switch in nodes(place) for place in equation.at) or jumps(whole.args[0], whole.args[1], order)):
            return False
        if (
            not depth
            or equation.tensor == self.value
            or equation.op != Combine.ASSIGN
            or not equation.covers(self.program.tensors[equation.tensor])
        ):
            return True
        for reader in (e for e in self.program.readers[equation.tensor] if e.tensor in self.used):
            for read in (read for read in reader.reads if read.name == equation.tensor):
                if read not in unstopped_parts(reader.body, reader.guard, *reader.at):
                    continue
                if any(read in nodes(*other.args) for other in reader.reads):  # it picks an element
                    return True
                inside = reader.map(lambda expr: expr.xreplace({read: element(equation, read)}))  # noqa: B023
                moved = substitute(switch, dict(zip(equation.at, read.args, strict=True)))
                if self._jumps(inside, moved, order, depth - 1):
                    return True
        return False
