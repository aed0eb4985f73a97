"""Finds whether an objective is a sum of squares or a negative log-likelihood, and names the parts that a fit needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, HALF, ONE, Read, factors, is_op, new_index, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, examples_first, flat_position, indices
from eqc.grammar.diagnostics import Span

from .terms import Term, Terms


class Kind(StrEnum):
    SQUARES = auto()
    LIKELIHOOD = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Curve:
    """The tensors of what was observed and of what the model gives for it."""

    target: str
    """The input that is observed."""
    observed: str
    fitted: str
    is_plain: bool
    """What is observed is that input itself, and no function of it."""


@dataclass(frozen=True)
class Form:
    program: Program
    """With the tensors that are named below."""
    kind: Kind
    residuals: Sequence[str] = ()
    """If there are any, the objective rises with the sum of their squares."""
    counted: Sequence[str] = ()
    """For each of those: 1 where an element has weight, and otherwise 0."""
    contributions: str = ""
    """What each observation adds to the objective, if it is a sum over them."""
    averaged_over: Expr = ONE
    """A likelihood times this is the whole data's."""
    curves: Sequence[Curve] = ()


def form_of(program: Program, loss: str, params: Sequence[str]) -> Form:
    return _Reader(program, loss, params).form()


class _Reader:
    def __init__(self, program: Program, loss: str, params: Sequence[str]) -> None:
        self.terms, self.builder, self.loss = Terms(program, params), Builder(program), program.tensors[loss]
        self.program, self.span = program, next((e.span for e in program.definitions[loss]), None)

    def form(self) -> Form:
        terms = self.terms
        every = list(terms.of(Term(self.loss.read())))
        moving = [term for term in every if terms.moves(term.body)]
        squared = [term for term in terms.of(Term(terms.under_root(self.loss.read()))) if terms.moves(term.body)]
        squares = [(term, *found) for term in squared if (found := self._square(term))]
        are_squares = len(squares) == len(squared)
        is_penalised = any(self._is_penalty(term) for term in (*moving, *squared))
        has_normaliser = self._has_logs([term for term in every if term not in moving])
        is_open = not is_penalised and (has_normaliser or not are_squares)
        scale = self._likelihood_scale(moving, are_squares) if is_open else None
        kind = (
            Kind.LIKELIHOOD if scale is not None else Kind.SQUARES if are_squares and not is_penalised else Kind.OTHER
        )
        squares = squares if are_squares else []
        bodies = [(term.loops, select(term.guard, ops.SQRT(weight) * base)) for term, weight, base in squares]
        weighted = [(term.loops, select(ops.AND(term.guard, ops.NE(weight, 0)), 1)) for term, weight, _ in squares]
        residuals = joined(self.builder, "residual", bodies, self.span)
        counted = joined(self.builder, "counted", weighted, self.span)
        contributions, curves = self._contributions(moving), self._curves(squared if are_squares else moving)
        return Form(self.builder.program(), kind, residuals, counted, contributions, scale or ONE, curves)

    def _square(self, term: Term) -> tuple[Expr, Expr] | None:
        """Its weight and its base."""
        parts = self.terms.moving(term.body)
        if not parts or not all(part.is_Pow and part.exp in (2, -2) for part in parts):
            return None
        weight = sp.Mul(*(factor for factor in factors(term.body) if factor not in parts))
        bases = (ops.POW(p.base.args[0] if is_op(p.base, ops.ABS) else p.base, p.exp / 2) for p in parts)
        return None if weight.as_coeff_Mul()[0] < 0 else (weight, sp.Mul(*bases))

    def _is_penalty(self, term: Term) -> bool:
        """A size of the parameters alone. A likelihood's normaliser is a logarithm, or one of its own parameters."""
        is_size = any(
            part.is_Pow or is_op(part, ops.ABS, ops.SELECT, ops.SQRT) for part in self.terms.moving(term.body)
        )
        return is_size and not self.terms.has_data(term.body) and not any(loop.is_example for loop in term.loops)

    def _has_logs(self, terms: Sequence[Term]) -> bool:
        return any(is_op(factor, ops.LOG, ops.LOG1P, ops.LGAMMA) for term in terms for factor in factors(term.body))

    def _likelihood_scale(self, moving: Sequence[Term], has_normaliser: bool) -> Expr | None:
        """It has a logarithm among its terms, or as an exponential family has, an exponential beside other terms."""
        functions = [part for term in moving for part in self.terms.moving(term.body)]
        has_logs = any(is_op(part, ops.LOG, ops.LOG1P, ops.LGAMMA) for part in functions)
        is_exponential = any(is_op(part, ops.EXP) for part in functions) and not all(
            any(is_op(part, ops.EXP) for part in factors(term.body)) for term in moving
        )
        observing = [term for term in moving if self.terms.has_data(term.body)]
        if not (observing and (has_logs or is_exponential or has_normaliser)):
            return None
        scales = set(map(_scale, observing))
        return scales.pop() if len(scales) == 1 else None

    def _contributions(self, moving: Sequence[Term]) -> str:
        """Along the examples, or else along the first loop of its sums."""
        observing = [term for term in moving if term.loops and self.terms.has_data(term.body)]
        firsts = [examples_first(term.loops)[0] for term in observing]
        if len({(axis.lo, axis.hi) for axis in firsts}) != 1:
            return ""
        tensor = self.builder.declare("contribution", [firsts[0].fresh()], self.span)
        for term, first in zip(observing, firsts, strict=True):
            total = Equation(tensor.name, (first.index,), term.loops, term.body, Combine.SUM, term.guard, self.span)
            self.builder.equations.append(total)
        return tensor.name

    def _curves(self, terms: Sequence[Term]) -> list[Curve]:
        """One for each input that is observed."""
        found: dict[str, Curve] = {}
        for term in terms:
            for observed, fitted, loops in self._comparisons(term):
                (target,) = self._inputs(observed)
                if target not in found and target not in self._inputs(fitted):
                    names = (
                        self._tensor(stem, loops, body) for stem, body in (("observed", observed), ("fitted", fitted))
                    )
                    is_plain = isinstance(observed, Read) and observed.name == target
                    found[target] = Curve(target, next(names), next(names), is_plain)
        return list(found.values()) or list(self._named_predictions())[-1:]

    def _named_predictions(self) -> Iterator[Curve]:
        """Failing that, each name with a number for each example that lacks just one such input."""
        program, used = self.program, self.program.ancestors([self.loss.name])
        numbers = [t for t in program.tensors.values() if t.name in used and len(t.axes) == t.examples == 1]
        for name in (name for group in components(used, program.sources) for name in group):
            tensor = program.tensors[name]
            others = [t for t in numbers if t.role == Role.GIVEN and t.name not in self._inputs(tensor.read())]
            if tensor in numbers and tensor.role == Role.DEFINED and name in self.terms.moved and len(others) == 1:
                yield Curve(others[0].name, others[0].name, name, True)

    def _inputs(self, expr: Expr) -> set[str]:
        sources = self.program.ancestors(read.name for read in reads(expr))
        return {name for name in sources if self.program.tensors[name].role == Role.GIVEN}

    def _tensor(self, stem: str, loops: Sequence[Axis], body: Expr) -> str:
        return self.builder.define_over(loops, Equation(stem, (), (), body, span=self.span)).name

    def _comparisons(self, term: Term) -> Iterator[tuple[Expr, Expr, list[Axis]]]:
        """A difference that is squared or whose size is taken; or the y and the m of y log m."""
        for node in nodes(self._written_out(term.body)):
            is_compared = (node.is_Pow and node.exp == 2) or is_op(node, ops.ABS)
            for difference in (x for x in factors(node.args[0]) if x.is_Add) if is_compared else ():
                for part in difference.args:
                    sign, observed = part.as_coeff_Mul()
                    if abs(sign) == 1 and not self.terms.moves(observed) and len(self._inputs(observed)) == 1:
                        yield from self._compared(term, observed, observed - sign * difference)
        weights = [factor for factor in factors(term.body) if isinstance(factor, Read) and not self.terms.moves(factor)]
        for observed in (read for read in weights if self.program.tensors[read.name].role == Role.GIVEN):
            for logarithm in (part for part in self.terms.moving(term.body) if is_op(part, ops.LOG)):
                yield from self._compared(term, observed, logarithm.args[0])

    def _compared(self, term: Term, observed: Expr, fitted: Expr) -> Iterator[tuple[Expr, Expr, list[Axis]]]:
        used = symbols(observed) | symbols(fitted)
        loops = [loop for loop in term.loops if loop.index in used]
        if self.terms.moves(fitted) and loops and set(indices(loops)) <= symbols(observed):
            yield observed, fitted, loops

    def _written_out(self, expr: Expr) -> Expr:
        """A residual may have a name of its own."""
        formulas = {read: self.terms.definitions.formula(read) for read in reads(expr) if self.terms.has_data(read)}
        differences = {read: x for read, x in formulas.items() if x is not None and self._is_difference(x)}
        return expr.xreplace(differences)

    def _is_difference(self, formula: Expr) -> bool:
        sums = [factor for factor in factors(formula) if factor.is_Add]
        return any(self.terms.has_data(x) and not self.terms.moves(x) for total in sums for x in total.args)


def _scale(term: Term) -> Expr | None:
    """1 for a sum, and for a mean its number of terms. A half may stand before a sum, as it does in a Gaussian's."""
    constant = sp.Mul(*(part for part in factors(term.outside) if not reads(part) and symbols(part) <= {EXAMPLES}))
    inside = sp.Mul(*(part for part in factors(term.body / term.outside) if part == 1 / EXAMPLES))
    counts = [sp.Mul(*(loop.size for loop in examples_first(term.loops)[:k])) for k in range(len(term.loops) + 1)]
    size = abs(constant.as_coeff_Mul()[0]) * constant.as_coeff_Mul()[1] * inside
    return next((count for count in (*counts, EXAMPLES) if size * count in (1, HALF)), None)


def joined(builder: Builder, stem: str, parts: Sequence[tuple[Sequence[Axis], Expr]], span: Span | None) -> list[str]:
    """Arrays end to end, so that one backward pass serves them all. Each has a loop for each of its axes.

    Those with the same number of example axes make one tensor, which has those and then one more.
    """
    names = []
    for count in sorted({sum(loop.is_example for loop in loops) for loops, _ in parts}):
        own = [(examples_first(loops), body) for loops, body in parts if sum(a.is_example for a in loops) == count]
        lengths = [sp.Mul(*(loop.size for loop in loops[count:])) for loops, _ in own]
        axes = (*(axis.fresh() for axis in own[0][0][:count]), Axis(new_index("k"), ONE, sp.Add(*lengths)))
        names.append(builder.declare(stem, axes).name)
        for k, (loops, body) in enumerate(own):
            at = (*indices(loops[:count]), sum(lengths[:k]) + flat_position(loops[count:]) + 1)
            builder.equations.append(Equation(names[-1], at, loops, body, span=span))
    return names
