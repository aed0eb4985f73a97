"""Replaces each derivative by the equations of reverse mode, innermost first.

There is one rule: for each read A[e] in the body of T, Ā[e] += T̄ · ∂body/∂A[e]. Where the result is not a scalar,
every adjoint also has the result's axes.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import sympy as sp
from sympy import Expr

from eqc.compiler.expand.substitution import widen, widened_axes
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, ZERO, Op, Read, factors, is_leaf, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.matrix_ops import PRIMITIVES, Algebra, Matrix, operand, result
from eqc.compiler.ir.ops import all_of, select
from eqc.compiler.ir.program import Builder, Equation, Program, flat_position, indices
from eqc.compiler.ir.traversal import replace_nodes, substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from .activity import Path, path
from .nan_masks import Branches, is_contraction
from .partials import partials


def requests(program: Program) -> list[Equation]:
    return [equation for equation in program.equations if is_op(equation.body, ops.PARTIAL)]


def tangents(program: Program) -> list[Expr]:
    """The requests for forward mode, each after those within it."""
    return [node for equation in program.equations for node in _tangents(equation.body)]


@lru_cache(maxsize=1 << 14)
def _tangents(body: Expr) -> tuple[Expr, ...]:
    return tuple(node for node in nodes(body) if is_op(node, ops.TANGENT, ops.TANGENT_BOUND))


def varied(program: Program) -> frozenset[str]:
    """The names that are still to be differentiated by. No rewrite may look through one."""
    along = (variable.name for node in tangents(program) for variable in node.args[1:])
    return frozenset([*(request.body.args[1].name for request in requests(program)), *along])


def differentiate_innermost(program: Program) -> Program:
    """Replace the derivatives of one value, none of which passes through another derivative."""
    return Backward(program, innermost(program)).answered() if requests(program) else program


def innermost(program: Program) -> dict[Equation, Path]:
    """The requests that one backward pass can answer now."""
    pending = requests(program)
    waiting = {request.tensor for request in pending}
    group: dict[Equation, Path] = {}
    for request in pending:
        first = next(iter(group), request)
        if request.body.args[0].name != first.body.args[0].name:
            continue
        found = path(program, request)
        alone = found.recurs or any(other.recurs for other in group.values())
        if waiting.isdisjoint(equation.tensor for equation in found.reads) and not (group and alone):
            group[request] = found
    if not group:
        message = "this derivative is taken through itself, or through another that is taken through it"
        hint = (
            "whatever is defined from the variable follows it; put \\operatorname{sg}[…] around what is to stay fixed"
        )
        raise error_at(Code.CIRCULAR, message, pending[0].span, hint)
    return group


class Backward:
    """One backward pass, in the form that is safe to compute. unmasked.py has the form that is fit to read."""

    def __init__(self, program: Program, group: Mapping[Equation, Path]) -> None:
        value, paths = next(iter(group)).body.args[0].name, group.values()
        self.group, self.value = group, value
        names = list(dict.fromkeys(name for found in paths for name in found.tensors))
        self.program, self.builder, self.varied = program, Builder(program), varied(program)
        self.extra = tuple(axis.fresh() for axis in program.tensors[value].axes)
        self.adjoint = {name: self._declare("d_", name) for name in names}
        self.reached = {name: self._declare("reached_", name) for name in names}
        """The adjoint with every derivative set to 1. It is 0 where only untaken branches use an element."""
        self.passed = [e for name in names for e in program.definitions[name] if any(e in p.reads for p in paths)]
        for table in (self.adjoint, self.reached) if names else ():
            at = self._read(table, value, indices(self.extra)).args
            span = program.tensors[value].span
            self.builder.equations.append(
                Equation(table[value], at, self.extra, ONE, Combine.SUM, span=span, note=Origin.GRADIENT)
            )
        for equation in self.passed:
            passed = {read for found in paths for read in found.reads.get(equation, ())}
            self._pull_back(equation, passed)

    @cached_property
    def branches(self) -> Branches:
        return Branches(self.program, self.value, self.passed)

    def answered(self) -> Program:
        answers = {request: replace(request, body=self._answer(*request.body.args)) for request in self.group}
        done = self.builder.program()
        return done.with_equations(answers.get(equation, equation) for equation in done.equations)

    def _answer(self, y: Read, x: Read) -> Expr:
        if x.name not in self.adjoint:
            return ZERO
        return Read(self.adjoint[x.name], *widen(self.program.tensors[x.name], x.args, y.args))

    def _declare(self, prefix: str, name: str) -> str:
        tensor = self.program.tensors[name]
        return self.builder.declare(prefix + name, widened_axes(tensor, self.extra), tensor.span).name

    def _read(self, table: dict[str, str], name: str, at: Sequence[Expr]) -> Read:
        return Read(table[name], *widen(self.program.tensors[name], at, indices(self.extra)))

    def _pull_back(self, original: Equation, passed: Container[Read]) -> None:
        equation = replace(original, loops=(*self.extra, *original.loops), note=Origin.GRADIENT)
        equation, cotangent, wins = self._by_body(equation)
        here, reached = Read(equation.tensor, *equation.at), self._read(self.reached, equation.tensor, equation.at)
        reusable = (
            equation.op == Combine.ASSIGN and isinstance(equation.body, Op) and equation.tensor not in self.varied
        )
        if is_op(equation.body, ops.MAXIMUM, ops.MINIMUM) and not is_leaf(equation.body.args[0]):
            reusable = False  # an argument that is computed again may round otherwise, and so seem to have lost

        def reuse(expr: Expr) -> Expr:
            return replace_nodes(expr, lambda node: here if node == equation.body else None) if reusable else expr

        def needing(*exprs: Expr) -> Expr:
            """How much of the result needs these, summed over the loops that they do not depend on."""
            named = frozenset().union(*map(symbols, (equation.guard, *exprs)))
            loops = [loop for loop in original.free if loop.index not in named]
            if equation.op in PRIMITIVES:  # any element of the result needs every element of the operand
                loops = [*dict.fromkeys((*loops, *(loop for loop in original.loops[-2:] if loop in original.free)))]
            whole = replace(equation, tensor=reached.name)
            return self.builder.define(whole, reached, Combine.SUM, loops) if loops else reached

        def masked(term: Expr) -> Expr:
            if not self.branches.may_poison(original, term):
                return term
            if not (is_contraction(original) and cotangent in factors(term)):
                return select(ops.NE(needing(*indices(original.loops)), 0), term)
            # With the masks on its operands, this is still a product of matrices.
            suspect = [x for x in factors(term) if reads(x) and self.branches.may_poison(original, x)]
            return sp.Mul(*(select(ops.NE(needing(x), 0), x) if x in suspect else x for x in factors(term)))

        for read, terms in partials(equation.body, cotangent, self.adjoint, self.branches.is_mask).items():
            if read not in passed:
                continue
            if any(is_op(node, ops.TWICE) for node in nodes(*terms.values())):
                message = (
                    "a fixed point, an inner optimum or a differential equation with a kink has a first derivative,"
                    " and this needs its second"
                )
                hint = "write a fixed number of its steps as a recurrence, which has every derivative"
                raise error_at(Code.DERIVATIVE, message, equation.span, hint)
            parts, counts = [], []
            for condition, term in terms.items():
                taken = ops.AND(wins, reuse(condition))
                parts.append(select(taken, reuse(masked(term))))
                counts.append(select(taken, needing(read, taken) if self.branches.inherits(original, read) else 1))
            for table, body in ((self.adjoint, sp.Add(*parts)), (self.reached, sp.Add(*counts))):
                target = self._read(table, read.name, read.args)
                self.builder.equations.append(
                    replace(equation, tensor=target.name, at=target.args, body=body, op=Combine.SUM)
                )

    def _by_body(self, equation: Equation) -> tuple[Equation, Expr, Expr]:
        """The cotangent of an equation's body at one point of its loops, and where that point counts."""
        cotangent = self._read(self.adjoint, equation.tensor, equation.at)
        bound = [loop for loop in equation.bound if loop not in self.extra]
        named = replace(equation, tensor=cotangent.name)
        if equation.op == Combine.PROD:
            return equation, cotangent * sp.Mul(*self._other_factors(equation, named)), TRUE
        if equation.op == Combine.LOGSUMEXP:
            return equation, cotangent * ops.EXP(equation.body - Read(equation.tensor, *equation.at)), TRUE
        if equation.op in (Combine.MAX, Combine.MIN):
            assert is_leaf(equation.body), "a body that is computed twice might not equal its maximum"
            pair = (equation.body, Read(equation.tensor, *equation.at))
            winning = ops.NOT(ops.LT(*(pair if equation.op == Combine.MAX else pair[::-1])))
            among = replace(named, guard=ops.AND(equation.guard, winning))
            if not bound:
                return equation, cotangent, winning
            first = self.builder.define(among, flat_position(bound), Combine.MIN, bound)
            return equation, cotangent, ops.EQ(flat_position(bound), first)
        if equation.op in PRIMITIVES and (adjoint := PRIMITIVES[equation.op].adjoint):
            rows, columns = equation.loops[-2:]
            algebra = Algebra(self.builder, replace(named, loops=equation.loops[:-2]), self._reached(equation))
            pulled = self._matrix(self.adjoint, equation)
            matrix = adjoint(algebra, operand(equation), result(equation, equation.tensor), pulled)
            return equation, matrix.at(rows.index - rows.lo + 1, columns.index - columns.lo + 1), TRUE
        return equation, cotangent, TRUE

    def _matrix(self, table: dict[str, str], equation: Equation) -> Matrix:
        return result(equation, table[equation.tensor], lambda at: self._read(table, equation.tensor, at).args)

    def _reached(self, equation: Equation) -> Matrix | None:
        return self._matrix(self.reached, equation)

    def _other_factors(self, equation: Equation, named: Equation) -> Iterator[Expr]:
        """The product of all factors but this one. Dividing instead would be wrong where a factor is 0."""
        own = [loop for loop in equation.bound if loop not in self.extra]
        others = {loop.index: loop.fresh() for loop in own}
        names = {index: loop.index for index, loop in others.items()}
        differs = ops.NOT(all_of(ops.EQ(old, new) for old, new in names.items()))
        if own:
            guard = ops.AND(substitute(equation.guard, names), differs)
            rest = replace(named, loops=(*equation.loops, *others.values()), guard=guard)
            yield self.builder.define(rest, substitute(equation.body, names), Combine.PROD, others.values())
        for piece in self.program.definitions[equation.tensor]:
            if piece.body != equation.body or piece.loops != equation.loops[len(self.extra) :]:
                subscripts = zip(piece.at, equation.at, strict=True)
                if (same := all_of(ops.EQ(a, b) for a, b in subscripts)) != ZERO:
                    rest = replace(named, loops=(*equation.loops, *piece.bound), guard=piece.guard)
                    yield select(same, self.builder.define(rest, piece.body, Combine.PROD, piece.bound), 1)
