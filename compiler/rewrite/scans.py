"""Turns a cumulative reduction, or a discounted sum, into a recurrence, so that it and its derivative take linear time.

A long product becomes one too while derivatives are pending: the adjoint of the recurrence needs no division.
A long running sum goes in blocks, or its late terms would be lost to rounding.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent
from eqc.compiler.analysis.dependence import components
from eqc.compiler.analysis.integer_sets import Region, inequalities, slope
from eqc.compiler.autodiff.reverse import varied
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, ZERO, Read, factors, is_index, is_op, new_index, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind
from eqc.compiler.ir.ops import all_of, between, conjuncts, select
from eqc.compiler.ir.program import IDENTITY, Axis, Builder, Equation, Program, examples_first, indices
from eqc.compiler.ir.traversal import substitute

from .definitions import Definitions
from .discounts import Discount, Span, combined, discount
from .peaks import Exponent, Values, split_exponent

_LONG, _BLOCK = 1024, 128
"""A longer sum goes in blocks of so many terms, so that its rounding errors do not pile up."""
_COMBINE: dict[EquationKind, Callable[[Expr, Expr], Expr]] = {
    Combine.SUM: lambda a, b: a + b,
    Combine.PROD: lambda a, b: a * b,
    Combine.MAX: lambda a, b: ops.MAXIMUM(a, b),
    Combine.MIN: lambda a, b: ops.MINIMUM(a, b),
}
_UNDISCOUNTED = Discount(ONE, lambda j, k: ONE)


def scans(program: Program) -> Program:
    builder, definitions = Builder(program, keep_equations=False), Definitions(program, varied(program))
    groups = components(program.tensors, program.sources)
    coupled = {name for group in groups if group[1:] for name in group}
    for equation in program.equations:
        name, scanned = equation.tensor, None
        if name not in coupled and any(read.name == name for read in equation.reads):
            scanned = _accumulated(builder, equation) if name not in definitions.varied else None
        elif name not in coupled and len(program.definitions[name]) == 1 and equation.covers(program.tensors[name]):
            scanned = _scanned(builder, equation, definitions)
        builder.equations.append(scanned or equation)
    return builder.program()


@dataclass(frozen=True)
class _Scan:
    """The reduction of `like.body` along `loop` in `direction`, for each point of `others`."""

    like: Equation
    others: Sequence[Axis]
    loop: Axis
    direction: int
    weights: Discount = _UNDISCOUNTED

    @property
    def axis(self) -> Axis:
        """The subscripts at which it has a value."""
        return Axis(self.loop.index, self.loop.lo - int(self.direction > 0), self.loop.hi + int(self.direction < 0))

    @property
    def start(self) -> Expr:
        """The subscript at which it has no term yet."""
        return self.axis.lo if self.direction > 0 else self.axis.hi

    def built(self, builder: Builder) -> Values:
        """Its value, by the subscript of its last term."""
        is_long = self.like.op == Combine.SUM and self.weights.jumps and extent(self.loop) > _LONG
        return self._in_blocks(builder) if is_long else self._stored(builder, self._step)

    def _stored(self, builder: Builder, step: Callable[[Values], Expr]) -> Values:
        """A tensor along `axis`. `step` gives its element at the loop's index, and may read the others."""
        like, index = self.like, self.loop.index
        tensor = builder.declare(like.tensor, examples_first([*self.others, self.axis]), like.span)

        def at(subscript: Expr) -> Read:
            return Read(tensor.name, *(subscript if own == index else own for own in indices(tensor.axes)))

        pieces = (at(self.start), IDENTITY[like.op], self.others), (at(index), step(at), [*self.others, self.loop])
        for target, body, loops in pieces:
            piece = replace(like, tensor=tensor.name, at=target.args, loops=tuple(loops), body=body)
            builder.equations.append(replace(piece, op=Combine.ASSIGN, guard=TRUE))
        return at

    def _step(self, running: Values) -> Expr:
        index, before = self.loop.index, self.loop.index - self.direction
        fall = self.weights.fall(before, index)
        fall = select(ops.EQ(before, self.start), 1, fall) if index in symbols(fall) else fall
        pair = (fall * running(before), self.like.body)[:: self.direction]  # a tie goes to the lower index
        return _COMBINE[self.like.op](*pair)

    def _in_blocks(self, builder: Builder) -> Values:
        """One running sum within each block, and another over the blocks' totals."""
        count, start = extent(self.loop), self.start
        block = Axis(new_index("block"), ZERO, sp.Integer(count // _BLOCK - 1))

        def fall(earlier: Expr, later: Expr) -> Expr:
            """Between the subscripts after so many terms."""
            return self.weights.fall(*(start + self.direction * ops.MAXIMUM(1, x) for x in (earlier, later)))

        def stretch(others: Sequence[Axis], before: Expr, length: int) -> Values:
            loop = Axis(new_index(self.loop.index.name), ONE, sp.Integer(length))
            term = substitute(self.like.body, {self.loop.index: start + self.direction * (before + loop.index)})
            weights = Discount(ONE, lambda j, k: fall(before + j, before + k))
            return _Scan(replace(self.like, body=term), others, loop, 1, weights).built(builder)

        inner = stretch([*self.others, block], _BLOCK * block.index, _BLOCK)
        rest = stretch(self.others, _BLOCK * block.size, count % _BLOCK)
        weights = Discount(ONE, lambda j, k: fall(_BLOCK * (j + 1), _BLOCK * (k + 1)))
        outer = _Scan(replace(self.like, body=inner(sp.Integer(_BLOCK))), self.others, block, 1, weights).built(builder)
        # With a tensor between, the derivative adds up each block before it adds that to the running sum.
        earlier = replace(self, loop=block, direction=1)._stored(builder, lambda _: outer(block.index))

        def at(end: Expr) -> Expr:
            terms = (end - start) * self.direction
            blocks, more = ops.DIV(terms, _BLOCK), ops.MOD(terms, _BLOCK)
            own = select(ops.LE(blocks, block.hi), substitute(inner(more), {block.index: blocks}), rest(more))
            return own + fall(_BLOCK * blocks, terms) * earlier(blocks - 1)

        return at


def _accumulated(builder: Builder, equation: Equation) -> Equation | None:
    """A long c_t = c_{t−1} + x_t."""
    own = [read for read in equation.reads if read.name == equation.tensor]
    if equation.op != Combine.ASSIGN or equation.guard != TRUE or own[1:] or own[0] in reads(equation.body - own[0]):
        return None
    moved = [
        (subscript, subscript - other)
        for subscript, other in zip(equation.at, own[0].args, strict=True)
        if subscript != other
    ]
    loop = next((loop for loop in equation.loops if moved in ([(loop.index, 1)], [(loop.index, -1)])), None)
    if loop is None or loop.is_example or extent(loop) <= _LONG:
        return None
    term, direction = equation.body - own[0], int(moved[0][1])
    others = [other for other in equation.loops if other != loop and other.index in symbols(term)]
    running = _Scan(replace(equation, body=term, op=Combine.SUM), others, loop, direction).built(builder)
    first = substitute(own[0], {loop.index: loop.lo if direction > 0 else loop.hi})
    return replace(equation, body=first + running(loop.index))


def _scanned(builder: Builder, equation: Equation, definitions: Definitions) -> Equation | None:
    if equation.op not in _COMBINE or len(equation.bound) != 1:
        return None
    (loop,) = equation.bound
    if (
        loop.is_example
        or extent(loop) < cost_model.MIN_SCAN_LENGTH
        or any(is_op(part, ops.EDGE) for part in conjuncts(equation.guard))
    ):
        return None
    if loop.index not in symbols(equation.guard) and equation.op == Combine.PROD:
        others = [free for free in equation.free if free.index in symbols(equation.body)]
        total = _Scan(equation, others, loop, 1).built(builder)(loop.hi) if definitions.varied else None
        return None if total is None else _answered(equation, total)
    written_out = _with_weights(equation, definitions) if equation.op == Combine.SUM else equation
    candidates = dict.fromkeys(filter(None, (equation, written_out, _by_place(written_out))))
    return next(filter(None, (_cumulative(builder, candidate, definitions) for candidate in candidates)), None)


def _answered(equation: Equation, body: Expr) -> Equation:
    bound = set(indices(equation.bound))
    guard = all_of(part for part in conjuncts(equation.guard) if bound.isdisjoint(symbols(part)))
    return replace(
        equation, loops=equation.free, body=body, guard=guard, op=Combine.ASSIGN if guard == TRUE else equation.op
    )


def _cumulative(builder: Builder, equation: Equation, definitions: Definitions) -> Equation | None:
    """One condition is the limit. Any others, such as a sequence's own length, mask terms."""
    (loop,), free = equation.bound, set(indices(equation.free))
    conditions = [part for part in conjuncts(equation.guard) if loop.index in symbols(part)]
    limits = [part for part in conditions if not reads(part) and symbols(part) & free]
    gaps = inequalities(limits[0]) if len(limits) == 1 else []
    if len(gaps) != 1 or (step := slope(gaps[0], loop.index)) is None or abs(step) != 1:
        return None
    end, mask = loop.index - step * gaps[0], all_of(part for part in conditions if part not in limits)
    scan = _Scan(equation, (), loop, -step)
    region = Region(equation.free, _answered(equation, ONE).guard)
    has_terms = region.decide(ops.LE(loop.lo, end) if step < 0 else ops.LE(end, loop.hi))
    if not Region(equation.free).contains(end, scan.axis):
        end = ops.MAXIMUM(scan.axis.lo, ops.MINIMUM(scan.axis.hi, end))
    for time in (x.index for x in equation.free if x.index in symbols(end) - symbols(mask)):
        if equation.op in (Combine.MAX, Combine.MIN) and time in symbols(equation.body):
            terms = sp.Add.make_args(sp.expand_mul(equation.body))
            level = sp.Add(*(term for term in terms if loop.index not in symbols(term)))
            if time not in symbols(rest := sp.Add(*terms) - level) and level != 0:
                found = _cumulative(builder, replace(equation, body=rest), definitions)
                return found and replace(found, body=select(has_terms, found.body + level, IDENTITY[equation.op]))
        weight = sp.Mul(*(factor for factor in factors(equation.body) if time in symbols(factor)))
        span = Span(loop.index, time, end, scan.direction, Region(equation.loops, equation.guard))
        exponent, plain = split_exponent(weight, span)
        if (weight == 1 or equation.op == Combine.SUM) and (weights := discount(plain, span, definitions)):
            term = equation.body / weight
            if exponent:
                own, rescaling = _from_peak(builder, scan, exponent, mask)
                term, weights = own * term, combined([weights, rescaling])
            term = select(mask, term, IDENTITY[equation.op])
            used = symbols(term) | symbols(weights.fall(loop.index - 1, loop.index))
            others = [other for other in equation.free if other.index in used]
            total = _Scan(replace(equation, body=term), others, loop, scan.direction, weights).built(builder)(end)
            return _answered(equation, total if weight == 1 else select(has_terms, weights.last * total))
    return None


def _from_peak(builder: Builder, scan: _Scan, exponent: Exponent, mask: Expr) -> tuple[Expr, Discount]:
    """Scans for the greatest exponent so far, and for each of its levels there."""
    index, height = scan.loop.index, ops.SG(select(mask, exponent.height, IDENTITY[Combine.MAX]))
    scan = replace(scan, others=[other for other in scan.like.free if other.index in symbols(height)])
    peak = replace(scan, like=replace(scan.like, body=height, op=Combine.MAX)).built(builder)
    before = index - scan.direction

    def held(level: Expr) -> Values:
        return scan._stored(builder, lambda own: select(ops.LT(peak(before), peak(index)), ops.SG(level), own(before)))

    return exponent.from_peak(peak, [held(level) for level in exponent.levels], mask)


def _with_weights(equation: Equation, definitions: Definitions) -> Equation:
    """With their formulas for the factors that are a matrix of powers, whose zeros become conditions."""
    (loop,), guard, body = equation.bound, equation.guard, ONE
    for factor in factors(equation.body):
        formula = definitions.formula(factor) if loop.index in symbols(factor) else None
        if formula is not None and any(is_op(x, ops.POW, ops.EXP) and loop.index in symbols(x) for x in nodes(formula)):
            factor = formula
            if is_op(factor, ops.SELECT) and factor.args[2] == 0 and not reads(factor.args[0]):
                guard, factor = ops.AND(guard, factor.args[0]), factor.args[1]
        body *= factor
    return replace(equation, body=body, guard=guard)


def _by_place(equation: Equation) -> Equation | None:
    """Σ_k γᵏ r_{t+k} as a sum over j = t + k."""
    (loop,), free = equation.bound, set(indices(equation.free))
    subscripts = {
        x for read in reads(equation.body) for x in read.args if loop.index in symbols(x) and symbols(x) & free
    }
    if (
        not subscripts
        or (step := slope(subscript := min(subscripts, key=str), loop.index)) not in (1, -1)
        or reads(subscript)
    ):
        return None
    lo, hi = Region(equation.loops, equation.guard).bounds(subscript)
    if not -math.inf < lo <= hi < math.inf:
        return None
    new = Axis(new_index(loop.index.name), sp.Integer(int(lo)), sp.Integer(int(hi)))
    old = step * (new.index - subscript) + loop.index
    moved = replace(equation, guard=ops.AND(equation.guard, between(loop.lo, loop.index, loop.hi)))
    moved = moved.substitute({loop.index: old})
    parts = [_tidied(part) for part in conjuncts(moved.guard)]
    for part in list(parts):
        if Region((*moved.loops, new), all_of(other for other in parts if other != part)).decide(part) == TRUE:
            parts.remove(part)
    return replace(moved, loops=(*moved.loops, new), guard=all_of(parts))


def _tidied(condition: Expr) -> Expr:
    """Without an index that stands on both sides."""
    is_integer = is_op(condition, ops.LE, ops.LT) and all(map(is_index, condition.args))
    return condition.operator(0, condition.args[1] - condition.args[0]) if is_integer else condition
