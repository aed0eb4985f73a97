"""Gives a branch that holds at a single point, such as sinc's at 0, the derivatives of the function round it.

The branch becomes the function's Taylor polynomial there. If there is none, the derivative fails at that point, but
only if its variable moves the branch's condition: a unit that ReLU holds at 0 is in that branch all round.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.signs import Signs
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, TRUE, ZERO, Read, factors, is_op, nodes, reads
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import COMPARISONS, Failure, all_of, conjuncts, select
from eqc.compiler.ir.program import IDENTITY, Builder, Equation, Program
from eqc.compiler.ir.traversal import replace_nodes

from .landmarks import IN_AN_INTEGRAL
from .partials import varying
from .paths import REQUESTS, moved_by, moving, opened, unstopped_parts
from .reverse import requests, varied

_SPARE_TERMS = 2, 4, 8
"""Beyond the order that is needed, tried in turn: a quotient loses as many as its divisor's first power."""


@dataclass(frozen=True)
class _Point:
    """Where `gap` is 0, and `holds` does, an equation has a branch of its own."""

    gap: Expr
    holds: Expr
    sides: tuple[int, ...]
    """The signs that the gap can take."""


class _Path:
    def __init__(self, program: Program, request: Equation) -> None:
        self.program, self.request = program, request
        self.value, self.variable = (read.name for read in request.body.args)
        self.moved = moved_by(program, [self.variable])
        self.tensors = self.moved & moving(program, self.value)

    @cached_property
    def recurs(self) -> bool:
        return self.request.tensor in self.program.ancestors([self.variable])

    def meets(self, equation: Equation, point: _Point) -> bool:
        is_passed = equation.tensor in self.tensors and equation.tensor != self.variable
        return is_passed and any(name in self.moved for name in varying(point.gap))


def mend_points(program: Program) -> Program:
    fixed = varied(program)
    signs = Signs(program, fixed)
    indicators = {e.tensor for e in program.equations if _is_indicator(e.body)} - fixed
    shown = {e: _shown(program, e, indicators) for e in program.equations if fixed and not is_op(e.body, *REQUESTS)}
    candidates = {equation: found for equation, whole in shown.items() if (found := list(_points(whole, signs)))}
    if not candidates:
        return program
    paths = [_Path(program, request) for request in requests(program)]
    builder, changed, unmended = Builder(program), dict[Equation, Equation](), dict[Equation, list[Read]]()
    for equation, point in ((equation, point) for equation, points in candidates.items() for point in points):
        if not (asking := [path for path in paths if path.meets(equation, point)]):
            continue
        moved, whole = set[str]().union(*(path.moved for path in asking)), changed.get(equation, shown[equation])
        formulas = sp.Tuple(point.gap, *(_taken(whole.body, point.gap, side) for side in (0, *point.sides)))
        gap, *branches = opened(program, formulas, moved - fixed).args
        steps = (branch - branches[0] for branch in branches[1:])
        if {read for read in reads(gap) if read.name in moved}.isdisjoint(reads(sp.Tuple(*steps))):
            continue  # a plain switch, whose branches have one slope
        order = max(_order(path, asking) for path in asking)
        terms = _taylor(gap, branches[0], dict(zip(point.sides, branches[1:], strict=True)), order, moved)
        # A gap that cannot be negative has no slope at 0, and the ends of an integral's pieces may meet.
        if terms is None and point.sides[1:] and equation.note not in IN_AN_INTEGRAL:
            total = _total_gap(builder, whole, point)
            for path in (path for path in asking if not path.recurs):
                unmended.setdefault(path.request, []).append(total)
        elif terms and terms[1:]:
            polynomial = sp.Add(*(term * _power(gap, k) for k, term in enumerate(terms)))
            changed[equation] = replace(whole, body=select(point.holds, polynomial, whole.body))
    changed |= {request: _checked(builder, request, totals) for request, totals in unmended.items()}
    return builder.program().with_equations(changed.get(equation, equation) for equation in builder.equations)


def _is_indicator(body: Expr) -> bool:
    return is_op(body, ops.SELECT) and is_op(body.args[0], ops.EQ, ops.NE) and all(x.is_Number for x in body.args[1:])


def _shown(program: Program, equation: Equation, indicators: Container[str]) -> Equation:
    """With its branches in its body: those of the named indicators that it reads, and that of a sum over x ≠ 0."""
    if equation.op in (Combine.ASSIGN, Combine.SUM) and any(read.name in indicators for read in equation.reads):
        equation = replace(equation, body=opened(program, equation.body, indicators))
    moved = [part for part in conjuncts(equation.guard) if is_op(part, ops.NE) and varying(part.args[0] - part.args[1])]
    if not moved or equation.op not in (Combine.SUM, Combine.PROD):
        return equation
    guard = all_of(part for part in conjuncts(equation.guard) if part not in moved)
    return replace(equation, guard=guard, body=select(all_of(moved), equation.body, IDENTITY[equation.op]))


def _compared(node: Expr) -> tuple[Expr, tuple[int, int]] | None:
    """The gap that a comparison tests, and the sign of its own difference where that gap is above 0 and below."""
    if not is_op(node, *COMPARISONS) or not varying(difference := node.args[0] - node.args[1]):
        return None
    sign = -1 if difference.could_extract_minus_sign() else 1
    gap = sign * difference
    if is_op(gap, ops.ABS) or (gap.is_Pow and gap.exp > 0 and gap.exp.is_even):
        return -gap.args[0] if gap.args[0].could_extract_minus_sign() else gap.args[0], (sign, sign)
    return gap, (sign, -sign)


def _taken(body: Expr, gap: Expr, side: int) -> Expr:
    """The formula where the gap has this sign."""

    def decided(node: Expr) -> Expr | None:
        if (found := _compared(node)) is None or found[0] != gap:
            return node if is_op(node, ops.SG) else None
        return node.operator(side and found[1][side < 0], 0)

    return replace_nodes(body, decided)


def _points(equation: Equation, signs: Signs) -> Iterator[_Point]:
    for gap in dict.fromkeys(found[0] for node in unstopped_parts(equation.body) if (found := _compared(node))):
        sides, own = (1,) if signs(gap) else (1, -1), _taken(equation.body, gap, 0)
        apart = all_of(_differ(own, _taken(equation.body, gap, side)) for side in sides)
        if apart != FALSE:
            yield _Point(gap, ops.AND(ops.EQ(gap, 0), apart), sides)


def _differ(a: Expr, b: Expr) -> Expr:
    """Where two formulas take different branches."""
    if a == b:
        return FALSE
    if is_op(a, ops.SELECT) and is_op(b, ops.SELECT) and a.args[0] == b.args[0]:
        return select(a.args[0], _differ(a.args[1], b.args[1]), _differ(a.args[2], b.args[2]))
    for one, other in ((a, b), (b, a)):
        if is_op(one, ops.SELECT) and other in one.args[1:]:
            return one.args[0] if other == one.args[2] else ops.NOT(one.args[0])
    if (a.is_Add and b.is_Add) or (a.is_Mul and b.is_Mul):
        own, others = set(a.args) - set(b.args), set(b.args) - set(a.args)
        return _differ(own.pop(), others.pop()) if len(own) == len(others) == 1 else TRUE
    return TRUE


def _order(path: _Path, paths: Sequence[_Path]) -> int:
    """How many of these derivatives are nested in this one, which counts too."""
    inner = [other for other in paths if other is not path and other.request.tensor in path.tensors]
    return 1 + max((_order(other, inner) for other in inner), default=0)


def _taylor(gap: Expr, own: Expr, sides: Mapping[int, Expr], order: int, moved: Container[str]) -> list[Expr] | None:
    """The coefficients of the gap's powers, as far as the sides agree. None unless `own` is their limit."""
    from .series import Expansion, NoSeries, T  # it loads the interpreter

    if (found := _pivot(gap, moved)) is None:
        return None
    pivot, slope, rest = found

    def at(formula: Expr, distance: Expr) -> Expr:
        formula = replace_nodes(formula, lambda node: (distance - rest) / slope if node == pivot else None)
        if any(read.name in moved and read in reads(pivot) for read in reads(formula)):
            raise NoSeries
        return formula

    for spare in _SPARE_TERMS:
        with suppress(NoSeries):
            expansion = Expansion(order + spare)
            limit, series = expansion(at(own, ZERO))[0], {s: expansion(at(f, s * T)) for s, f in sides.items()}
            if any((one.low < 0 and one.terms) or one[0] != limit for one in series.values()):
                return None
            terms = [{sp.expand(one[k] * side**k) for side, one in series.items()} for k in range(order + 1)]
            new = set(nodes(*set[Expr]().union(*terms))) - set(nodes(own))
            divisors = (node.base for node in new if node.is_Pow and node.exp < 0)
            if not set(reads(slope)).isdisjoint(reads(sp.Tuple(*divisors))):  # the slope may be 0
                return None
            return [term.pop() for term in terms[: next((k for k, t in enumerate(terms) if len(t) > 1), None)]]
    return None


def _pivot(gap: Expr, moved: Container[str]) -> tuple[Expr, Expr, Expr] | None:
    """The gap as pivot · slope + rest, where the pivot is a read if possible."""
    terms = sp.Add.make_args(gap)
    for pivot in sorted((x for term in terms for x in factors(term)), key=lambda x: not isinstance(x, Read)):
        slope = sp.Add(*(term / pivot for term in terms if pivot in factors(term)))
        rest = sp.Add(*(term for term in terms if pivot not in factors(term)))
        own = {read for read in reads(pivot) if read.name in moved}
        if own and own.isdisjoint((*reads(slope), *reads(rest))):
            return pivot, slope, rest
    return None


def _power(gap: Expr, exponent: int) -> Expr:
    """An even power of a norm is smooth at the origin, where the norm is not."""
    root = gap.args[2] if is_op(gap, ops.SELECT) and is_op(gap.args[0], ops.EQ) and gap.args[1] == 0 else gap
    if is_op(root, ops.SQRT) and exponent % 2 == 0 and (root is gap or gap.args[0] == ops.EQ(root.args[0], 0)):
        return root.args[0] ** (exponent // 2)
    return gap**exponent


def _total_gap(builder: Builder, equation: Equation, point: _Point) -> Read:
    """The sum of the gaps that are at the point. Their weights differ, so that no slopes cancel."""
    weight = 2 + ops.SIN(sp.Add(*(loop.index * (k + 1) ** 2 for k, loop in enumerate(equation.loops))))
    body = select(point.holds, weight * point.gap)
    return builder.define_over((), replace(equation, body=body, op=Combine.SUM if equation.loops else Combine.ASSIGN))


def _checked(builder: Builder, request: Equation, totals: Sequence[Read]) -> Equation:
    message = "a derivative is taken where a branch holds at a single point, and the formula round it gives none"
    hint = "let the branch hold on a small interval, with the function's series; \\operatorname{sg}[…] stops a gradient"
    answer = builder.define_over(request.loops, replace(request, loops=()))
    for total in totals:
        like = replace(request, loops=(), span=builder.tensors[total.name].span)
        slope = builder.define_over(request.loops, replace(like, body=ops.PARTIAL(total, request.body.args[1])))
        body = select(ops.LT(0, ops.ABS(slope)), Failure(message, hint), answer)
        answer = builder.define_over(request.loops, replace(like, body=body))
    return replace(request, body=answer)
