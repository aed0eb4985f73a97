"""Makes a derivative through A^{1/2} or A⁺ fail where A lacks full rank, and the variable would raise that rank.

The root's slope is then infinite, and the pseudo-inverse jumps. The adjoints of matrix_ops.py are right where the rank
stays, as that of FFᵀ does for a tall F, and an adjoint cannot tell which it is. So a derivative gets others beside it:

- that of pᵀAq, for p and q in A's null spaces, which is 0 unless the rank rises at the first order;
- that of the value by the result, which is 0 in a branch that is not taken;
- for a root, that of whatever is first made of it, which may have no part in the null space.

At a higher order a root has only a kink, like |t|. A pseudo-inverse still jumps, so its rank is also taken nearby.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, TRUE, Read, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp
from eqc.compiler.ir.matrix_ops import Algebra, Matrix, negligible, operand, reciprocal, result
from eqc.compiler.ir.ops import Failure, select
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, indices, reachable
from eqc.compiler.ir.traversal import rebuild

from .activity import Path, path
from .forward import generic_weight
from .partials import edges, partials
from .reverse import requests

_STEP = sp.Rational(1, 32)
"""How far the variable is moved, as a share of its largest entry. Its square is well above a rounding."""
# These two are certain. A second try in double precision would take the rounding of a singular matrix for its rank.
_ROOT = Failure(
    "this root has no finite derivative here: its matrix is singular, and the variable raises its rank",
    "add a small multiple of \\mathbf{I} to the matrix",
    is_certain=True,
)
_UNSYMMETRIC = Failure("the root of a singular matrix has a second derivative only if that matrix is symmetric")
_IN_RECURRENCE = Failure("a recurrence takes a derivative through this root or pseudo-inverse, which needs full rank")
_PSEUDO_INVERSE = Failure(
    "this pseudo-inverse has no derivative here: its matrix lacks full rank, and the variable raises that rank",
    "write (A^T A + \\epsilon \\mathbf{I})^{-1} A^T, or make the matrix of factors that fix its rank",
    is_certain=True,
)


def guard_ranks(program: Program) -> Program:
    if not (candidates := list(filter(_depends_on_rank, program.equations))):
        return program
    builder, changed = Builder(program), dict[Equation, Equation]()
    operands = {equation: _Operand(builder, equation) for equation in candidates}
    for request in requests(program):
        found, answer = path(program, request), None
        for a in (operands[equation] for equation in candidates if equation in found.reads):
            if found.recurs:
                changed[a.equation] = a.of_full_rank
                continue
            if a.equation.op == MatrixOp.ROOT and _is_nested(found):
                changed.setdefault(a.equation, a.off_null_space)
            answer = answer or builder.define_over(request.loops, replace(request, loops=()))
            body = select(_Probe(program, request, found, a).fails(), a.failure, answer)
            answer = builder.define_over(request.loops, replace(request, loops=(), body=body, span=a.equation.span))
            changed[request] = replace(request, body=answer)
    return builder.program().with_equations(changed.get(equation, equation) for equation in builder.equations)


def _is_nested(found: Path) -> bool:
    return any(is_op(equation.body, ops.PARTIAL) for equation in found.reads)


def _depends_on_rank(equation: Equation) -> bool:
    """The pseudo-inverse of a diagonal matrix has become that of each entry. Its root has an honest ∞ for a slope."""
    body = equation.body
    is_entry = is_op(body, ops.SELECT) and is_op(body.args[0], ops.NE) and body == reciprocal(body.args[0].args[0])
    return equation.op in (MatrixOp.ROOT, MatrixOp.PINV_T) or (equation.op == Combine.ASSIGN and is_entry)


def _size(x: Expr) -> Expr:
    return ops.ABS(x)


@dataclass(frozen=True)
class _Operand:
    builder: Builder
    equation: Equation

    @cached_property
    def algebra(self) -> Algebra:
        loops = self.equation.loops if self.equation.op == Combine.ASSIGN else self.equation.loops[:-2]
        return Algebra(self.builder, replace(self.equation, loops=loops, op=Combine.ASSIGN))

    @property
    def failure(self) -> Expr:
        return _ROOT if self.equation.op == MatrixOp.ROOT else _PSEUDO_INVERSE

    def matrix(self, change: Callable[[Expr], Expr] = lambda x: x) -> Matrix:
        if self.equation.op == Combine.ASSIGN:
            return Matrix(ONE, ONE, lambda *_: change(self.equation.body.args[0].args[0]))
        return operand(replace(self.equation, body=change(self.equation.body)))

    def like_result(self, name: str) -> Matrix:
        is_entry = self.equation.op == Combine.ASSIGN
        return Matrix(ONE, ONE, lambda *_: Read(name, *self.equation.at)) if is_entry else result(self.equation, name)

    def _inverse(self, a: Matrix) -> Matrix:
        if self.equation.op == Combine.ASSIGN:
            return Matrix(ONE, ONE, lambda m, n: reciprocal(a.at(m, n)))
        return self.algebra.apply(MatrixOp.PINV_T, a).T

    def rank(self, a: Matrix) -> Expr:
        """The trace of A⁺A, up to rounding."""
        inverse = self._inverse(a)
        return self.algebra.total(replace(a, at=lambda m, n: a.at(m, n) * inverse.at(n, m)), lambda x: x, Combine.SUM)

    @cached_property
    def own_rank(self) -> Expr:
        return self.rank(self.matrix())

    @property
    def is_deficient(self) -> Expr:
        return ops.LT(self.own_rank + HALF, min(self.matrix().rows, self.matrix().columns))

    @cached_property
    def null_vectors(self) -> tuple[Matrix, Matrix]:
        """p and q, with pᵀA = 0 and Aq = 0. Projecting twice removes the rounding of the first time."""
        a, product, found = self.matrix(), self.algebra.product, []
        inverse = self._inverse(a)
        for seed, (b, undone) in enumerate(((a, inverse), (a.T, inverse.T))):
            x = Matrix(b.rows, ONE, lambda m, _, seed=seed: generic_weight(seed, [m]))  # type: ignore[misc]
            for _ in range(2):
                x = self.algebra.named(x - product(b, product(undone, x)))
            found.append(x.times(1 / self.algebra.total(x, _size, Combine.MAX)))
        return found[0], found[1]

    @cached_property
    def of_full_rank(self) -> Equation:
        """Where later steps are made of a derivative, no probe can wait for them all. There any lack of rank fails."""
        return replace(self.equation, op=Combine.ASSIGN, body=self._bare + select(self.is_deficient, _IN_RECURRENCE))

    @cached_property
    def _bare(self) -> Read:
        return self.builder.define_over(self.equation.loops, replace(self.equation, loops=()))

    @cached_property
    def off_null_space(self) -> Equation:
        """R − PRP, where P projects on the null space. It is R, without the huge terms that a second derivative would
        have to cancel. That takes a symmetric matrix."""
        a, algebra = self.matrix(), self.algebra
        null = algebra.named(Matrix.identity(a.rows) - algebra.product(self._inverse(a), a))
        part = algebra.product(null, Matrix.of(self._bare, *self.equation.loops[-2:]), null)
        is_symmetric = negligible(algebra.total(a - a.T, _size, Combine.MAX), algebra.total(a, _size, Combine.MAX), 64)
        element = part.at(*(loop.index - loop.lo + 1 for loop in self.equation.loops[-2:]))
        body = self._bare - select(self.is_deficient, select(is_symmetric, element, _UNSYMMETRIC))
        return replace(self.equation, op=Combine.ASSIGN, body=body)


@dataclass(frozen=True)
class _Probe:
    """For one derivative, and one equation that it passes through."""

    program: Program
    request: Equation
    path: Path
    a: _Operand

    def fails(self) -> Expr:
        """At each element of the derivative."""
        a, algebra, (p, q) = self.a.matrix(), self.a.algebra, self.a.null_vectors
        is_root = self.a.equation.op == MatrixOp.ROOT
        matters = ops.AND(self.a.is_deficient, self._is_used(), self._sees_null_space() if is_root else TRUE)

        def slope(weight: Callable[[Expr, Expr], Expr]) -> Expr:
            terms = replace(a, at=lambda m, n: select(matters, ops.SG(weight(m, n)) * a.at(m, n)))
            total = self._sum(algebra.like, algebra.total(terms, lambda x: x, Combine.SUM))
            return self.a.builder.define(self.request, ops.PARTIAL(total, self.request.body.args[1]))

        across, along = slope(lambda m, n: p.at(m, ONE) * q.at(n, ONE)), slope(lambda m, n: generic_weight(2, [m, n]))
        own = [loop for loop in _loops_of(self.request, along) if not loop.is_example]
        scale = self.a.builder.define(self.request, _size(along), Combine.MAX if own else Combine.ASSIGN, own)
        rises = ops.AND(ops.LT(0, _size(across)), ops.NOT(negligible((across / scale) ** 2, ONE, 1)))
        if is_root:
            return rises
        rises_nearby = ops.LT(self.a.own_rank + HALF, self.a.rank(self.a.matrix(self._nearby())))
        return ops.OR(rises, ops.LT(0, self._sum(algebra.like, select(ops.AND(matters, rises_nearby), 1))))

    def _sum(self, like: Equation, term: Expr) -> Read:
        return self.a.builder.define_over(
            (), replace(like, body=term, op=Combine.SUM if like.loops else Combine.ASSIGN)
        )

    def _by_result(self, total: Expr) -> Matrix:
        tensor = self.program.tensors[self.a.equation.tensor]
        request = replace(self.request, loops=(), guard=TRUE, body=ops.PARTIAL(total, tensor.read()))
        return self.a.like_result(self.a.builder.define_over(tensor.axes, request).name)

    def _weighted(self, equation: Equation, read: Read, seed: int) -> Read:
        """The sum of the elements that an equation reads, each with a weight of its own."""
        like = replace(equation, loops=_loops_of(equation, sp.Tuple(read, equation.guard)))
        return self._sum(like, generic_weight(seed, read.args) * read)

    def _is_used(self) -> Expr:
        value = self.request.body.args[0]
        cotangent = self._by_result(self._weighted(self.request, value, 3) if value.args else value)
        return ops.NE(self.a.algebra.total(cotangent, _size, Combine.SUM), 0)

    def _sees_null_space(self) -> Expr:
        """The cotangent cannot tell: that of ‖R‖² has no part there, yet 0 · ∞ is 1. That of a linear function can."""
        if _is_nested(self.path):
            return TRUE
        passed = self.path.reads

        def linear_readers(name: str) -> Iterable[str]:
            return (e.tensor for e in self.program.readers[name] if e in passed and _is_linear(e, passed[e]))

        linear, value = reachable([self.a.equation.tensor], linear_readers), self.request.body.args[0]
        ends = [(e, read) for e in passed if not _is_linear(e, passed[e]) for read in e.reads if read in passed[e]]
        ends = [(e, read) for e, read in [*ends, (self.request, value)] if read.name in linear]
        total = sp.Add(*(self._weighted(e, read, 4 + k) for k, (e, read) in enumerate(ends)))
        algebra, (p, q) = self.a.algebra, self.a.null_vectors
        weights = self._by_result(self._sum(replace(self.request, loops=(), guard=TRUE), total))
        seen = algebra.product(q.T, algebra.product(weights, p)).at(ONE, ONE)
        return ops.NOT(negligible(seen, algebra.total(weights, _size, Combine.MAX), 1 << 9))

    def _nearby(self) -> Callable[[Expr], Expr]:
        """What gives a formula's value with the variable moved a little."""
        builder, request, x = self.a.builder, self.request, self.request.body.args[1]
        above = set(self.program.ancestors(read.name for read in self.a.equation.reads))
        tensors = [self.program.tensors[name] for name in self.path.tensors if name in above]
        copies = {tensor.name: builder.declare(tensor.name, tensor.axes, tensor.span).name for tensor in tensors}
        for equation in (e for name in copies if name != x.name for e in self.program.definitions[name]):
            body = _continued(equation.body, copies)
            builder.equations.append(replace(equation, tensor=copies[equation.tensor], body=body))
        tensor, like = (
            self.program.tensors[x.name],
            replace(request, loops=_loops_of(request, sp.Tuple(x, request.guard))),
        )
        whole = Equation(
            copies[x.name], indices(tensor.axes), tensor.axes, tensor.read(), Combine.SUM, span=request.span
        )
        own = tensor.axes[tensor.examples :]
        largest = builder.define(whole, _size(tensor.read()), Combine.MAX if own else Combine.ASSIGN, own)
        largest = Read(largest.name, *x.args[: tensor.examples])
        symmetric = [*x.args[:-2], sp.Add(*x.args[-2:]), sp.Mul(*x.args[-2:])]  # as x may be
        direction = generic_weight(0, symmetric)
        step = _STEP * direction * select(ops.EQ(largest, 0), 1, largest)
        builder.equations += [whole, replace(like, tensor=whole.tensor, at=x.args, body=step, op=Combine.SUM)]
        return partial(_continued, copies=copies)


def _loops_of(equation: Equation, expr: Expr) -> tuple[Axis, ...]:
    used = set(symbols(expr))
    for loop in reversed(equation.loops):
        used |= symbols(loop.lo) | symbols(loop.hi) if loop.index in used else set()
    return tuple(loop for loop in equation.loops if loop.index in used)


def _is_linear(equation: Equation, moved: frozenset[Read]) -> bool:
    slopes = partials(equation.body, ONE, {read.name for read in moved}).values()
    parts = (part for terms in slopes for pair in terms.items() for part in pair)
    return equation.op in (Combine.ASSIGN, Combine.SUM) and moved.isdisjoint(reads(sp.Tuple(equation.guard, *parts)))


def _continued(expr: Expr, copies: Mapping[str, str]) -> Expr:
    """At the copies, but on the branch that the originals take: a unit that ReLU holds at 0 stays there."""
    if isinstance(expr, Read):
        return Read(copies.get(expr.name, expr.name), *expr.args)
    if is_op(expr, ops.MAXIMUM, ops.MINIMUM):
        (a, _, first), (b, _, _) = edges(expr)
        return select(first, _continued(a, copies), _continued(b, copies))
    if is_op(expr, ops.ABS):
        return ops.SIGN(expr.args[0]) * _continued(expr.args[0], copies)
    smooth = expr.args if is_op(expr, ops.PARTIAL, ops.EXTENDED) else [argument for argument, _, _ in edges(expr)]
    return rebuild(expr, (_continued(part, copies) if part in smooth else part for part in expr.args))
