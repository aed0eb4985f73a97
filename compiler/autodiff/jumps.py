"""Refuses a derivative that would miss how its variable moves the probability of a discrete draw, or of an event.

Both are a switch (a comparison, a floor, a sign) of something that is random and that the variable moves. On each draw
the slope through the switch is 0, and yet the mean over the draws has one. That holds for a kink at the second order.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.signs import Signs
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, KEY, Operator, Read, factors, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp, Origin
from eqc.compiler.ir.ops import COMPARISONS, select
from eqc.compiler.ir.program import Builder, Equation, Program, indices, reachable
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.simplify.normalise import element
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, SpecError, error_at

from .partials import varying
from .paths import moved_by, moving, opened, smooth_parts, unstopped_parts
from .reverse import requests
from .scores import Estimator

_READERS = 3
"""How many definitions a jump is followed through, for one that closes it, as z 𝕀[z > 0] does."""
_KINKS, _EXTREMA = (ops.MAXIMUM, ops.MINIMUM, ops.ABS), (Combine.MAX, Combine.MIN)
_SORTED, _EXTREMUM = Operator("sorted", 1), Operator("extremum", 1)
"""These stand for the order of a vector, and for its greatest or least entry."""
_CHOICES = ops.LT, ops.LE, ops.FLOOR, ops.POISSON
"""The switches by which a discrete draw is made."""


class Kind(Enum):
    """Each has its message, and then its hints."""

    DRAW = (
        "a gradient cannot pass through this discrete draw, whose distribution depends on {}",
        "sum over its outcomes, each times its probability",
        "or write \\operatorname{sg}[…] round the distribution's parameter, which holds the draw fixed",
        "the score-function estimator for a cost f of a draw k is the gradient of \\operatorname{sg}[f] \\log p_k",
    )
    EVENT = (
        "a gradient cannot pass through this random event, whose probability depends on {}",
        "write the probability as a formula, or a smooth step such as \\sigma((z - \\theta) / \\tau) for the jump",
        "\\operatorname{sg}[…] round what is compared holds the event fixed",
    )
    KINK = (
        "a second derivative cannot pass through this random kink, whose place depends on {}",
        "write a smooth function in its place, such as softplus for ReLU",
    )


@dataclass(frozen=True)
class Obstacle:
    kind: Kind
    equation: Equation
    variable: str

    def refusal(self) -> Diagnostic:
        (message, *hints), span = self.kind.value, self.equation.span
        return error_at(Code.DERIVATIVE, message.format(self.variable.partition(".")[0]), span, *hints).diagnostics[0]


def refuse_random_jumps(program: Program) -> Program:
    if obstacle := next(obstacles(program), None):
        raise SpecError(obstacle.refusal())
    return program


def obstacles(program: Program) -> Iterator[Obstacle]:
    """To each derivative in a Program whose bars and expectations are expanded. Its sizes may be symbolic."""
    if not (pending := requests(program)) or not any(KEY in symbols(e.body) for e in program.equations):
        return
    noise = _Noise(program)
    if any(noise.sources(*_operands(x)) for e in program.equations for x in _parts(e)):
        for request in pending:
            yield from _Derivative(program, request, noise).obstacles()


def with_gradients(program: Program, of: str, by: Iterable[str]) -> Program:
    """With a request for each that is good only for finding its obstacles: it has no indices."""
    builder = Builder(program)
    for name in by:
        builder.define_over((), Equation("d_" + name, (), (), ops.PARTIAL(Read(of), Read(name)), note=Origin.GRADIENT))
    return builder.program()


def _parts(equation: Equation) -> list[Expr]:
    """A sorting, or an extremum over an index, counts as one more node."""
    parts = unstopped_parts(equation.body, equation.guard, *equation.at)
    if equation.op in _EXTREMA:
        return [*parts, _EXTREMUM(equation.body)]
    return [*parts, _SORTED(equation.body)] if equation.op == MatrixOp.ARGSORT else parts


def _operands(node: Expr) -> tuple[Expr, ...]:
    """Of a switch or a kink, or of a reciprocal, which may hide one."""
    if node.is_Pow and node.exp == -1:
        return (node.base,)
    is_rough = is_op(node, *COMPARISONS, *_KINKS, _EXTREMUM, ops.FLOOR, ops.SIGN, ops.POISSON, _SORTED)
    return tuple(node.args) if is_rough and not any(INFINITY in symbols(x) and not reads(x) for x in node.args) else ()


def _gap(node: Expr) -> Expr:
    """Of a comparison or a kink: what is 0 where it changes."""
    return node.args[0] - sum(node.args[1:])


@dataclass(frozen=True)
class _Source:
    """An equation that draws a real number."""

    equation: Equation
    repeats: frozenset[Expr]
    """The indices of the expectations that draw it again."""


class _Noise:
    """The draws that move each tensor smoothly."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.drawn_in: dict[Expr, _Source] = {}
        self.behind: dict[str, set[_Source]] = {}
        closed = {e.tensor for e in program.equations if KEY in symbols(e.body) or e.note == Origin.QUADRATURE}
        self.formulas = program.tensors.keys() - closed
        """The tensors that draw nothing themselves, and are not an integral's own."""
        for equation in program.equations:
            draws = [node for node in nodes(equation.body) if is_op(node, ops.UNIFORM)]
            self.drawn_in |= {draw: _Source(equation, _repeats(draw.args[0])) for draw in draws}
            if own := {self.drawn_in[node] for node in smooth_parts(equation.body) if node in draws} if draws else None:
                for name in moved_by(program, [equation.tensor]):
                    self.behind.setdefault(name, set()).update(own)

    def sources(self, *exprs: Expr) -> set[_Source]:
        own = {self.drawn_in[node] for node in smooth_parts(*exprs) if node in self.drawn_in}
        return own.union(*(self.behind.get(name, ()) for expr in exprs for name in varying(expr)))

    def own_draws(self, equation: Equation, node: Expr) -> list[Equation]:
        """If this switch makes a discrete draw: the equations of the same declaration that draw for it."""
        names = {read.name for read in reads(node)} | {equation.tensor}
        drawing = (source.equation for source in self.sources(*node.args))
        return [e for e in drawing if e.tensor in names and e.span == equation.span]

    @cached_property
    def integrated(self) -> set[str]:
        """The points of the integrals, and what their integrands compute from them."""
        program = self.program
        integrands = [e for e in program.equations if e.note == Origin.INTEGRAND]
        sums = moved_by(program, (e.tensor for e in integrands))
        read = {read.name for e in integrands for read in e.reads} - sums
        points = (e.tensor for name in read for e in program.definitions[name] if e.note == Origin.QUADRATURE)
        return set(
            reachable(points, lambda name: (e.tensor for e in program.readers[name] if e.note != Origin.QUADRATURE))
        )

    @cached_property
    def discrete(self) -> dict[str, set[str]]:
        """For the tensor with the outcome of each discrete draw, those that its distribution is written in."""
        found: dict[str, set[str]] = {}
        for equation in self.program.equations:
            for node in (node for node in _parts(equation) if is_op(node, *_CHOICES)):
                for own in self.own_draws(equation, node):
                    found.setdefault(equation.tensor, set()).update(*map(varying, _parts(own)))
        return found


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

    def obstacles(self) -> Iterator[Obstacle]:
        """An integral sees to the jumps in its own sums."""
        for equation in (
            e for name in self.used for e in self.program.definitions[name] if e.note != Origin.QUADRATURE
        ):
            for node in _parts(equation):
                operands = self._not_integrated(node)
                if self._moves(*operands) and (sources := self.noise.sources(*operands)):
                    kind = self._judge(equation, node, sources)
                    yield from [Obstacle(kind, equation, self.variable)] if kind else ()

    def _not_integrated(self, node: Expr) -> tuple[Expr, ...]:
        """Its operands. A jump along an integral's variable is that integral's, but x z changes its sign with z too."""

        def is_fixed(expr: Expr) -> bool:
            return self.noise.integrated.isdisjoint(read.name for read in reads(expr))

        if all(map(is_fixed, operands := _operands(node))):
            return operands
        return tuple(filter(is_fixed, factors(_gap(node)))) if is_op(node, ops.LT, ops.LE, ops.SIGN) else ()

    def _moves(self, *exprs: Expr) -> bool:
        return any(name in self.moved for expr in exprs for name in varying(expr))

    def _judge(self, equation: Equation, node: Expr, sources: set[_Source]) -> Kind | None:
        is_averaged = any(source.repeats - set(indices(self.request.loops)) for source in sources)
        shows_kinks = is_averaged and self._is_differentiated(equation, node)
        if is_op(node, _EXTREMUM):
            return Kind.KINK if shows_kinks else None
        if is_op(node, *_KINKS):
            switch = ops.LT(node.args[0], node.args[1] if node.args[1:] else 0)
            return Kind.KINK if shows_kinks and self._jumps(equation, switch, 1) else None
        # A derivative that the user writes of one outcome, such as ∇ log p_k, is taken with that outcome given.
        if not is_averaged and self.request.note != Origin.GRADIENT and self.value in self.moved:
            return None
        if node.is_Pow:
            return Kind.EVENT if self._is_sign(equation, node) else None
        if is_op(node, ops.EQ, ops.NE) and not self._can_tie(node):
            return None
        if is_op(node, *_CHOICES) and self.noise.own_draws(equation, node):
            estimator = Estimator(self.program, self.value, self.moved, equation.tensor, self.noise.discrete)
            # An expectation is a number with a derivative of its own, so there only a stop shows the intent.
            return None if estimator.is_declared() or (not is_averaged and estimator.is_implied()) else Kind.DRAW
        if self._only_reorders(equation, node):
            return Kind.KINK if is_averaged and self._is_picked_under_derivative(equation) else None
        if is_op(node, _SORTED) or self._jumps(equation, node, 0):
            return Kind.EVENT
        return Kind.KINK if shows_kinks and self._jumps(equation, node, 1) else None

    def _is_sign(self, equation: Equation, reciprocal: Expr) -> bool:
        """Does it make a jump where its divisor is 0, as in z / |z| and arctan(1 / z)?"""
        divisor = opened(self.program, reciprocal.base, self.noise.formulas)
        angles = [node for node in nodes(equation.body) if is_op(node, ops.ARCTAN)]
        if is_op(divisor, ops.ABS):
            root = other = divisor.args[0]
        elif reciprocal in nodes(*angles) and not Signs(self.program)(divisor):
            root, other = divisor, ops.ABS(divisor)
        else:
            return False
        switch = ops.LT(root, 0)
        by_cases = {reciprocal: select(switch, -1, 1) / other}
        return self._jumps(equation.map(lambda expr: expr.xreplace(by_cases)), switch, 0)

    def _can_tie(self, equality: Expr) -> bool:
        """Random real numbers are equal with some probability only by way of an extremum, as in z_j = max z."""

        def is_extremum(part: Expr) -> bool:
            own = self.program.definitions[part.name] if isinstance(part, Read) else ()
            return is_op(part, ops.MAXIMUM, ops.MINIMUM) or any(e.op in _EXTREMA for e in own)

        terms = sp.Add.make_args(opened(self.program, _gap(equality), self.noise.formulas))
        return any(is_extremum(part) and self._moves(part) for term in terms for part in factors(term))

    def _is_picked_under_derivative(self, equation: Equation) -> bool:
        """Does the value hold a derivative of entries that this equation has put in order?"""
        after, names = set(self.program.descendants([equation.tensor])), {read.name for read in equation.reads}
        return any(not after.isdisjoint(above) and not names.isdisjoint(below) for above, below in self.inner)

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

    def _is_differentiated(self, equation: Equation, node: Expr) -> bool:
        """Does the value hold a derivative that passes through this node?"""
        names = {name for operand in node.args for name in varying(operand)}
        return any(equation.tensor in above and not names.isdisjoint(below) for above, below in self.inner)

    def _jumps(self, equation: Equation, switch: Expr, order: int, depth: int = _READERS) -> bool:
        """Does the jump of this `order` show in the equation, and also in some reader of what it defines?"""
        from .continuity import jumps  # it loads the interpreter

        whole = opened(self.program, sp.Tuple(select(equation.guard, equation.body), switch), self.noise.formulas)
        if not (
            any(switch in nodes(subscript) for subscript in equation.at) or jumps(whole.args[0], whole.args[1], order)
        ):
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
