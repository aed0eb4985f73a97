"""A tensor that ranges over a set, and what a value must meet to be one of those that it takes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, Op, is_op, nodes, reads
from eqc.compiler.ir.kinds import Combine, MatrixOp, SetKind
from eqc.compiler.ir.program import Equation
from eqc.compiler.verify.prove.inequalities import has_sign, is_definite
from eqc.compiler.verify.prove.tactics import Tactics
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.functions import function_of
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, NoProof, Poly
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.simplify import is_defined
from eqc.compiler.verify.prove.theories.stationary_points import Unknown, Value
from eqc.compiler.verify.prove.unfold import Unfolder

REQUESTS = (ops.LIMIT, ops.INFIMUM, ops.MINIMISER)
_TOTAL = (*Combine, MatrixOp.DET, MatrixOp.SPECTRAL_NORM, MatrixOp.SINGULAR_VALUES, MatrixOp.EXPM, MatrixOp.PINV_T)
_MAY_DIVERGE = (kinds.INTEGRAL, kinds.INTEGRAL_OVER, kinds.SERIES, kinds.AVERAGE)
End = tuple[Poly, int, bool]
"""A value, 1 if it is the lower end and −1 if it is the upper, and whether it is left out."""


def request_of(a: Atom, unfolder: Unfolder) -> Equation | None:
    """The equation of a limit, an infimum or a minimiser."""
    equations = unfolder.graph.program.definitions.get(f.tensor_of(a), []) if a.kind == kinds.ELEMENT else []
    return equations[0] if len(equations) == 1 and is_op(equations[0].body, *REQUESTS) else None


def written_out(p: Poly, unfolder: Unfolder) -> Poly:
    """The only names that are left are those of requests, and of recurrences without a known length."""

    def is_short(a: Atom) -> bool:
        is_open = unfolder.can_unfold(a) and not request_of(a, unfolder)
        return is_open and (a.kind == kinds.DERIVATIVE or unfolder.comes_to_an_end(a))

    for _ in range(200):
        if not any(map(is_short, p.atoms)):
            return p
        p = b.rewrite(p, is_short, unfolder.forward)
    raise NoProof


def hides(p: Poly, name: str, unfolder: Unfolder) -> bool:
    """Does it depend on the tensor through another name?"""
    names = (f.tensor_of(a) for a in p.inner(kinds.ELEMENT, kinds.LOCATION) if unfolder.can_unfold(a))
    return any(name in unfolder.graph.ancestors(other) for other in names)


class BoundTensor:
    def __init__(self, name: str, unfolder: Unfolder, tactics: Tactics) -> None:
        self.unfolder, self.tactics, self.translator = unfolder, tactics, unfolder.translator
        tensor = unfolder.graph.program.tensors[name]
        self.kind, self.domain = tensor.domain.kind, tensor.domain
        self.unknown = Unknown(name, tuple((self._scalar(axis.lo), self._scalar(axis.hi)) for axis in tensor.axes))

    def _scalar(self, expr: Expr) -> Poly:
        return written_out(self.translator.scalar(expr, {}), self.unfolder)

    def itself(self, at: Sequence[Poly]) -> Poly:
        return f.element(self.translator.label(self.unknown.name), *at)

    @cached_property
    def ends(self) -> list[End]:
        found = zip((self.domain.lo, self.domain.hi), (1, -1), self.domain.open_ends, strict=True)
        return [(self._scalar(x), side, is_open) for x, side, is_open in found if x is not None and not x.has(INFINITY)]

    def is_like(self, other: BoundTensor) -> bool:
        return (self.kind, self.ends, self.unknown.ends) == (other.kind, other.ends, other.unknown.ends)

    def values_in(self, p: Poly) -> Iterator[Value]:
        """The tensors of its shape that a polynomial speaks of, and some plain ones."""
        tensors, ends = self.unfolder.graph.program.tensors, self.unknown.ends
        for a in {a.name: a for a in p.inner(kinds.ELEMENT) if _is_fixed(a.poly)}.values():
            tensor = tensors.get(f.tensor_of(a))
            if tensor and len(tensor.axes) == len(ends) and not self.unknown.owns(a) and isinstance(a.name, f.Label):
                own = [
                    self.translator.scalar(end, self.translator.own_scope(tensor.name, a.args))
                    for x in tensor.axes
                    for end in (x.lo, x.hi)
                ]
                if own == [end for pair in ends for end in pair]:
                    yield lambda at, label=a.name: f.element(label, *at)  # type: ignore[misc]
        for x in dict.fromkeys(x for call in p.inner(kinds.CALL) for x in call.args[2:] if not x.free and _is_fixed(x)):
            sizes = x.single.args[1:] if x.single and x.single.kind == kinds.ARRAY else ()
            if ends == tuple((ONE, size) for size in sizes) and not self.unknown.occurs_in(x):
                yield lambda at, x=x: b.entry(x, *at) if at else x  # type: ignore[misc]
        plain = [ZERO, ONE, *(end for end, _, _ in self.ends)]
        plain += [(self.ends[0][0] + self.ends[1][0]) * f.HALF] if len(self.ends) == 2 else []
        plain += [f.power(ends[-1][1] - ends[-1][0] + 1, -1)] if self.kind == SetKind.SIMPLEX else []
        yield from ((lambda _, x=x: x) for x in dict.fromkeys(plain))

    def contains(self, value: Value, context: Context) -> bool:
        at, tactics = self.unknown.position(), self.tactics
        here, entry = context.given(self.unknown.inside(at)), value(at)
        if self.domain.members or not is_defined(entry, here):
            return False
        if not all(
            has_sign(tactics, POSITIVE if strict else NONNEGATIVE, (entry - x) * side, here)
            for x, side, strict in self.ends
        ):
            return False
        i, j = b.fresh(), b.fresh()
        match self.kind:
            case SetKind.SIMPLEX:
                total = b.sum_over(i, *self.unknown.ends[-1], value([*at[:-1], i.poly]))
                return has_sign(tactics, NONNEGATIVE, entry, here) and tactics.vanishes(total - 1, here)
            case SetKind.SYM:
                return tactics.vanishes(entry - value([*at[:-2], at[-1], at[-2]]), here)
            case SetKind.SPD:
                lo, size = self.unknown.ends[-1]
                matrix = b.array((i, j), value([*at[:-2], i.poly, j.poly]), (size, size))
                return lo == ONE and is_definite(tactics, POSITIVE, matrix, here, 1)
        return self.kind == SetKind.REAL

    def converges(self, p: Poly, context: Context) -> bool:
        """Has each integral and series that depends on the tensor a closed form, all over its set?"""
        left = p.inner(*_MAY_DIVERGE) and self.tactics.levels[1](p, context).inner(*_MAY_DIVERGE)
        return not any(self.unknown.occurs_in(a.poly) for a in left)

    def defines(self, exprs: Sequence[Expr], value: Value, context: Context) -> bool:
        """Do the parts of these expressions that depend on the tensor have values there?

        The equations must be asked, since the normal form forgets that exp(log w) needs w > 0.
        """
        graph, name = self.unfolder.graph, self.unknown.name
        behind = {other for expr in exprs for read in reads(expr) for other in graph.ancestors(read.name)}
        equations = [
            e for other in sorted(behind) if name in graph.ancestors(other) for e in graph.program.definitions[other]
        ]
        for equation in (*equations, *(Equation("", (), (), expr) for expr in exprs)):
            for x, signs, guard in self._conditions(equation):
                x, here = written_out(x, self.unfolder), context.given(guard)
                if hides(x, name, self.unfolder):
                    return False
                x = self.unknown.put(x, value)
                ways = [(POSITIVE, x), (POSITIVE, -x)] if signs == NONZERO else [(signs, x)]
                if not (here.signs(x) <= signs or any(has_sign(self.tactics, *way, here) for way in ways)):
                    return False
        return True

    def _conditions(self, equation: Equation) -> Iterator[tuple[Poly, Signs, Poly]]:
        """Polynomials that must have these signs wherever an indicator holds."""
        graph = self.unfolder.graph
        counted = [loop for loop in equation.loops if loop.index.is_integer and not loop.lo.has(INFINITY)]
        scope = {x.index: b.fresh(kinds.INDEX if x in counted else kinds.REAL).poly for x in equation.loops}
        guard = self.translator.ranges(counted, scope)
        if equation.op == MatrixOp.INVERSE:
            entry = self.translator.defined(equation.tensor, [self.translator.scalar(x, scope) for x in equation.at])
            yield b.of_matrix(kinds.DET, entry.factors[0][0].args[0]), NONZERO, guard
        elif equation.op not in _TOTAL or any(loop.hi == INFINITY for loop in equation.bound):
            raise NoProof
        for node in nodes(equation.body):
            if is_op(node, ops.UNDEFINED):
                raise NoProof
            if any(self.unknown.name in graph.ancestors(read.name) for read in reads(node)):
                yield from ((self._translated(x, scope), signs, guard) for x, signs in _needs(node))

    def _translated(self, expr: Expr, scope: dict[Expr, Poly]) -> Poly:
        """A side of a link is not stored, so its indices are in no equation's loops."""
        loose = {x: b.fresh().poly for x in expr.free_symbols if x.is_Dummy and x.is_integer and not x.is_positive}
        return self.translator.scalar(expr, loose | scope)


def _is_fixed(p: Poly) -> bool:
    """A copy of a source is not: it is bound by the mean that it stands in."""
    return not any(isinstance(a.name, f.Label) and a.name.copy for a in p.atoms)


def _needs(node: Expr) -> Iterator[tuple[Expr, Signs]]:
    if node.is_Pow or is_op(node, ops.POW):
        base, exponent = node.args
        if not (exponent.is_integer and exponent.is_nonnegative):
            yield base, NONZERO if exponent.is_integer else NONNEGATIVE if exponent.is_positive else POSITIVE
    elif is_op(node, ops.LOG, ops.LOG1P, ops.LGAMMA):
        yield node.args[0] + int(node.operator == ops.LOG1P), POSITIVE
    elif is_op(node, ops.SQRT):
        yield node.args[0], NONNEGATIVE
    elif is_op(node, ops.DIV, ops.MOD):
        yield node.args[1], NONZERO
    elif isinstance(node, Op) and (function := function_of(node.operator)) and function.is_partial:
        raise NoProof
