"""An equation's value along its free loops: its guard is applied, and its bound loops are reduced."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region, inequalities
from eqc.compiler.export.arrays import layout
from eqc.compiler.export.arrays.arithmetic import along
from eqc.compiler.export.arrays.graph import Kind, Slice, number
from eqc.compiler.export.passes.branches import protected
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, ZERO, Read, factors, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, between, conjuncts, select
from eqc.compiler.ir.program import IDENTITY, Axis, Equation, indices
from eqc.compiler.ir.traversal import replace_nodes

from .contractions import contracted
from .digits import digits_of
from .formulas import Formulas, Surroundings
from .matrices import of_matrix
from .values import Value
from .windows import convolved, pooled, windows_of

_CUMULATIVE = {Combine.SUM: "cumsum", Combine.PROD: "cumprod"}


def value_of_equation(around: Surroundings, equation: Equation) -> Value:
    return _Reduction(around, equation).value()


class _Reduction:
    def __init__(self, around: Surroundings, equation: Equation) -> None:
        self.around, self.equation, self.formulas = around, equation, Formulas(around, equation)
        self.tensor, self.bound = around.program.tensors[equation.tensor], equation.bound

    def value(self) -> Value:
        equation, formulas = self.equation, self.formulas
        if equation.op in PRIMITIVES:  # where it is not wanted, it is of the identity
            rows, columns = equation.loops[-2:]
            unit = select(ops.EQ(rows.index - rows.lo, columns.index - columns.lo), 1)
            made = of_matrix(self._where(equation.guard, equation.body, unit), equation)
            return formulas.selected(equation.guard, made, Value(number(0, Kind.REAL)))
        if equation.op in (Combine.ARGMAX, Combine.ARGMIN):
            return self._where(TRUE, equation.body, ZERO).reduced(equation.op.value, self.bound)
        if any(loop.size.is_nonpositive for loop in equation.loops):
            return formulas.real(IDENTITY[equation.op])
        if found := self._cumulative() or self._pooled():
            return found
        if equation.op == Combine.SUM and self.bound:
            inside = [part for part in conjuncts(equation.guard) if symbols(part) & set(indices(self.bound))]
            terms = equation.body.args if _has_products(equation) else [equation.body]
            if not (outside := [part for part in conjuncts(equation.guard) if part not in inside]):
                return reduce(partial(formulas.combined, "add"), (self._sum(term, inside, TRUE) for term in terms))
            total = reduce(partial(formulas.combined, "add"), (self._sum(t, inside, all_of(outside)) for t in terms))
            return formulas.selected(all_of(outside), total, formulas.real(ZERO))
        is_whole = equation.op == Combine.ASSIGN and (self.tensor.domain.is_integer or reads(equation.body))
        kind = Kind.INT if is_whole and formulas.is_whole(equation.body) else Kind.REAL
        return self._where(equation.guard, equation.body, IDENTITY[equation.op], kind).reduced(equation.op, self.bound)

    def _where(self, guard: Expr, body: Expr, otherwise: Expr, kind: Kind = Kind.REAL, also: Expr = TRUE) -> Value:
        """`also` holds wherever the result is used."""
        expr = replace_nodes(select(guard, body, otherwise), self._unpadded)
        return self.formulas.of(protected(expr, also, self.around.signs), kind)

    def _unpadded(self, node: Expr) -> Expr | None:
        """A slice has its zeros already."""
        if is_op(node, ops.SELECT) and node.args[2] == 0 and self._is_slice(read := node.args[1]):
            return select(all_of(self._beyond_range(conjuncts(node.args[0]), read)), read)
        return None

    def _is_slice(self, read: Expr) -> bool:
        if not isinstance(read, Read) or len(self.around.program.definitions[read.name]) > 1:
            return False
        found = [digits_of(subscript, self.formulas.loops) for subscript in read.args]
        axes = [axis for digits in found if digits for axis in digits.axes]
        return all(found) and len(set(axes)) == len(axes) and self._has_every_axis(read)

    def _has_every_axis(self, read: Read) -> bool:
        """An array is stored without the axes along which it is constant, and has no ends on those."""
        axes = [axis.fresh() for axis in self.around.program.tensors[read.name].axes]
        return len(Formulas(self.around, self.equation, axes).real(Read(read.name, *indices(axes))).axes) == len(axes)

    def _beyond_range(self, conditions: Sequence[Expr], read: Read) -> Iterator[Expr]:
        """Those that ask for more than that the read is in range."""
        axes = zip(read.args, self.around.program.tensors[read.name].axes, strict=True)
        region = Region(self.equation.loops, all_of(between(axis.lo, at, axis.hi) for at, axis in axes))
        return (condition for condition in conditions if region.decide(condition) != TRUE)

    def _sum(self, term: Expr, conditions: Sequence[Expr], also: Expr) -> Value:
        formulas, summed = self.formulas, set(indices(self.bound))
        constant = sp.Mul(*filter(formulas.is_constant, factors(term)))
        parts = [part for part in factors(term) if not formulas.is_constant(part)]
        outside = [part for part in parts if not conditions and summed.isdisjoint(symbols(part))]
        inside = [part for part in parts if part not in outside]
        total = self._convolution(inside, conditions, also)
        if total is None:
            operands = self._operands(inside, conditions, also)
            constant *= sp.Mul(*(axis.size for axis in self.bound if not any(axis in x.axes for x in operands)))
            total = contracted(operands, self.bound, formulas.order)
        scale = [self._where(TRUE, sp.Mul(*outside), ZERO, also=also)] if outside else []
        return formulas.product(constant, [*scale, total])

    def _operands(self, parts: Sequence[Expr], conditions: Sequence[Expr], also: Expr) -> list[Value]:
        """Factors along the same loops are one operand. A condition masks each operand that has its loops."""
        groups: dict[frozenset[Expr], Expr] = {}
        for part in parts:
            key = symbols(part) & self.formulas.loops.keys()
            groups[frozenset(key)] = groups.get(frozenset(key), ONE) * part
        keys = {condition: frozenset(symbols(condition) & self.formulas.loops.keys()) for condition in conditions}
        groups |= {key: ONE for key in keys.values() if not any(key <= other for other in groups)}
        operands = []
        for key, body in (groups or {frozenset(): ONE}).items():
            own = all_of(condition for condition in conditions if keys[condition] <= key)
            others = all_of(condition for condition in conditions if not keys[condition] <= key)
            operands.append(self._where(own, body, ZERO, also=ops.AND(others, also)))
        return operands

    def _convolution(self, parts: Sequence[Expr], conditions: Sequence[Expr], also: Expr) -> Value | None:
        for read in (part for part in parts if isinstance(part, Read)):
            whole, windows = windows_of(read, self.around.program.tensors[read.name], self.equation)
            if windows and not any(self._beyond_range(conditions, read)):
                signal = Formulas(self.around, self.equation, [window.signal for window in windows])
                kernel = self._where(TRUE, sp.Mul(*(part for part in parts if part != read)), ZERO, also=also)
                is_plain = all(signal.region.contains(at, axis) for at, axis in self._accesses(whole))
                if kernel.axes and is_plain and (found := convolved(signal.real(whole), kernel, windows, self.bound)):
                    return found
        return None

    def _accesses(self, read: Read) -> Iterator[tuple[Expr, Axis]]:
        return zip(read.args, self.around.program.tensors[read.name].axes, strict=True)

    def _pooled(self) -> Value | None:
        equation = self.equation
        if equation.op != Combine.MAX or equation.guard != TRUE or not isinstance(equation.body, Read):
            return None
        whole, windows = windows_of(equation.body, self.around.program.tensors[equation.body.name], equation)
        if not windows or len(windows) != len(self.bound):
            return None
        return pooled(Formulas(self.around, equation, [window.signal for window in windows]).real(whole), windows)

    def _cumulative(self) -> Value | None:
        """Σ or Π over s ≤ t + c, or over s ≥ t + c, of a term that does not depend on t."""
        equation, gaps = self.equation, inequalities(self.equation.guard)
        if equation.op not in _CUMULATIVE or not len(self.bound) == len(gaps) == len(conjuncts(equation.guard)) == 1:
            return None
        (s,), (gap,) = self.bound, gaps
        for t in (loop for loop in equation.free if loop.index not in symbols(equation.body)):
            for sign in (1, -1):
                if (shift := gap - sign * (t.index - s.index)).is_Integer and s.size.is_Integer and t.size.is_Integer:
                    return self._scanned(s, t, sign, shift)
        return None

    def _scanned(self, s: Axis, t: Axis, sign: int, shift: Expr) -> Value | None:
        """The first and the last t take so many terms."""
        counts = sorted(shift + 1 + sign * (end - (s.lo if sign > 0 else s.hi)) for end in (t.lo, t.hi))
        if counts[0] < 0 or not 0 < counts[1] <= s.size:
            return None
        used = Axis(s.index, s.lo, s.lo + counts[1] - 1) if sign > 0 else Axis(s.index, s.hi - counts[1] + 1, s.hi)
        loops = tuple(used if loop == s else loop for loop in self.equation.loops)
        terms = _Reduction(self.around, replace(self.equation, loops=loops))._where(TRUE, self.equation.body, ZERO)
        terms = terms.including([used])
        (k,), turned = terms.positions([used]), layout.flip if sign < 0 else lambda x, _: x
        x = along(_CUMULATIVE[Combine(self.equation.op)], turned(terms.node, k), [k])
        widths = [(int(axis == k and counts[0] == 0), 0) for axis in range(x.rank)]
        x = layout.pad(x, widths, number(IDENTITY[self.equation.op]))
        x = turned(layout.index_axis(x, k, Slice(x.shape[k] - t.size, t.size)), k)
        return Value(x, tuple(t if axis == used else axis for axis in terms.axes))


def _has_products(equation: Equation) -> bool:
    """Is the body a sum, with a term that is cheaper to contract alone?"""
    loops = symbols(equation.body) & set(indices(equation.loops))
    return equation.body.is_Add and not any(loops <= symbols(read) for read in reads(equation.body))
