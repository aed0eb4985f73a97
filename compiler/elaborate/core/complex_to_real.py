"""Takes the complex numbers out of a statement's equations, so that no later pass meets one.

A complex tensor becomes two real ones. Its own name is kept for the two together, along a last axis.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, PI, ZERO, Operator, Read, is_op, new_index
from eqc.compiler.ir.kinds import Combine, MatrixOp
from eqc.compiler.ir.matrix_ops import Algebra, Matrix
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Builder, Equation, indices
from eqc.compiler.ir.traversal import rebuild
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, SpecError, error_at

IMAGINARY = sp.Symbol("imaginary")
Pair = tuple[Expr, Expr]
Halves = dict[str, tuple[str, str]]

_REAL_VALUED = (ops.RE, ops.IM, ops.ABS, ops.ARG, ops.EQ, ops.NE)
_DESCRIBED = {
    ops.LT: "a comparison",
    ops.LE: "a comparison",
    ops.PARTIAL: "the variable of a derivative",
    ops.REAL: "this",
}
"""For a message, the operators whose names the user does not write."""


def is_complex(expr: Expr, known: Container[str]) -> bool:
    if isinstance(expr, Read):
        return expr.name in known
    if is_op(expr, ops.APPLIED):  # its other operands only say which call it was
        return is_complex(expr.args[0], known)
    return expr == IMAGINARY or (not is_op(expr, *_REAL_VALUED) and any(is_complex(x, known) for x in expr.args))


def complex_tensors(equations: Sequence[Equation], halves: Halves) -> dict[str, None]:
    found = dict.fromkeys(halves)
    while new := [e.tensor for e in equations if e.tensor not in found and is_complex(e.body, found)]:
        found |= dict.fromkeys(new)
    return found


def take_apart(builder: Builder, first: int, halves: Halves) -> None:
    """Rewrite the equations from the `first` on. `halves` gains the parts of each complex tensor among them."""
    equations = builder.equations[first:]
    del builder.equations[first:]
    for name in [name for name in complex_tensors(equations, halves) if name not in halves]:
        whole, side = builder.tensors[name], Axis(new_index("c"), ONE, 2 * ONE)
        real, imaginary = (builder.declare(name, whole.axes, like=whole) for _ in range(2))
        halves[name], builder.tensors[name] = (real.name, imaginary.name), replace(whole, axes=(*whole.axes, side))
        both, axes = select(ops.EQ(side.index, 1), real.read(), imaginary.read()), builder.tensors[name].axes
        builder.equations.append(Equation(name, indices(axes), axes, both, span=whole.span))
    for equation in equations:
        builder.equations += _equations(builder, equation, halves)


def _equations(builder: Builder, equation: Equation, halves: Halves) -> list[Equation]:
    equation = replace(equation, guard=real_only(equation.guard, halves, equation.span))
    parts = split(equation.body, halves, equation.span)
    if equation.tensor not in halves:
        return [replace(equation, body=parts[0])]
    if equation.op in (MatrixOp.INVERSE, MatrixOp.EXPM):  # A + iB acts as [A, −B; B, A] does
        rows, columns = equation.loops[-2:]
        a, b, size = Matrix.of(parts[0], rows, columns), Matrix.of(parts[1], rows, columns), rows.size

        def block(m: Expr, n: Expr) -> Expr:
            upper = select(ops.LE(n, size), a.at(m, n), -b.at(m, n - size))
            return select(ops.LE(m, size), upper, select(ops.LE(n, size), b.at(m - size, n), a.at(m - size, n - size)))

        algebra = Algebra(builder, replace(equation, loops=equation.loops[:-2]))
        whole = algebra.apply(equation.op, Matrix(2 * size, 2 * size, block))
        equation = replace(equation, op=Combine.ASSIGN)
        parts = whole.at(rows.index, columns.index), whole.at(rows.index + size, columns.index)
    if equation.op not in (Combine.ASSIGN, Combine.SUM):
        raise _refusal(equation.op.replace("_", " "), equation.span)
    return [
        replace(equation, tensor=name, body=part) for name, part in zip(halves[equation.tensor], parts, strict=True)
    ]


def _refusal(what: str, span: Span | None) -> SpecError:
    return error_at(Code.NOT_REAL, f"{what} takes real numbers, and is given a complex one", span)


def real_only(expr: Expr, halves: Halves, span: Span | None = None) -> Expr:
    return split(ops.REAL(expr), halves, span)[0]


def split(expr: Expr, halves: Halves, span: Span | None) -> Pair:
    """The real and the imaginary part."""
    done: dict[Expr, Pair] = {IMAGINARY: (ZERO, ONE)}

    def visit(node: Expr) -> Pair:
        if node not in done:
            done[node] = _node(node, visit, halves, span)
        return done[node]

    return visit(expr)


def _node(node: Expr, visit: Callable[[Expr], Pair], halves: Halves, span: Span | None) -> Pair:
    if node.is_Pow and is_op(node.base, ops.ABS) and node.exp % 2 == 0:  # which is smooth at 0
        return _square(visit(node.base.args[0])) ** (node.exp // 2), ZERO
    pairs = list(map(visit, node.args))
    reals = [pair[0] for pair in pairs]
    if isinstance(node, Read) and node.name in halves:
        return Read(halves[node.name][0], *reals), Read(halves[node.name][1], *reals)
    if is_op(node, ops.RE, ops.IM, ops.ARG):
        return _angle(pairs[0]) if node.operator == ops.ARG else pairs[0][1 if node.operator == ops.IM else 0], ZERO
    if all(pair[1] == 0 for pair in pairs):
        return reals[0] if is_op(node, ops.REAL) else rebuild(node, reals), ZERO
    if node.is_Add:
        return sp.Add(*reals), sp.Add(*(pair[1] for pair in pairs))
    if node.is_Mul:
        return _product(*pairs)
    if node.is_Pow:
        base = pairs[0] if node.exp > 0 else (reals[0] / _square(pairs[0]), -pairs[0][1] / _square(pairs[0]))
        return _product(*[base] * abs(int(node.exp))) if abs(node.exp) < 5 else _power(pairs[0], pairs[1])
    match node.operator, pairs:
        case ops.SELECT, [_, then, otherwise]:
            return select(reals[0], then[0], otherwise[0]), select(reals[0], then[1], otherwise[1])
        case ops.APPLIED, [value, *_]:  # a derivation shows the two parts, of which neither is that call
            return value
        case ops.EQ | ops.NE, [a, b]:
            return (ops.AND if node.operator == ops.EQ else ops.OR)(*map(node.operator, a, b)), ZERO
        case ops.SG | ops.PARTIAL | ops.REPLACED | ops.DRAWN, [z, *others] if all(other[1] == 0 for other in others):
            return node.operator(z[0], *reals[1:]), node.operator(z[1], *reals[1:])
        case ops.TANGENT | ops.TANGENT_BOUND | ops.EARLIER_TANGENTS | ops.ABSORBED, [z, *_]:
            return node.operator(z[0], *reals[1:]), node.operator(z[1], *reals[1:])
        case name, _ if name in _FUNCTIONS:
            return _FUNCTIONS[name](*pairs)
    raise _refusal(_DESCRIBED.get(node.operator, node.operator.name), span)


def _square(z: Pair) -> Expr:
    return z[0] ** 2 + z[1] ** 2


def _product(first: Pair, *others: Pair) -> Pair:
    a, b = first
    for c, d in others:
        a, b = a * c - b * d, a * d + b * c
    return a, b


def _angle(z: Pair) -> Expr:
    """In (−π, π], and 0 at 0. The smaller part is divided by the larger."""
    a, b = z
    side = select(ops.LT(b, 0), -PI, PI)
    flat = select(ops.EQ(a, 0), 0, ops.ARCTAN(b * ops.POW(a, -1)) + select(ops.LT(a, 0), side))
    if b == 0 or a == 0:
        return select(ops.LT(a, 0), PI) + ops.SIGN(b) * PI / 2
    return select(ops.LE(ops.ABS(b), ops.ABS(a)), flat, side / 2 - ops.ARCTAN(a / b))


def _exp(z: Pair) -> Pair:
    return ops.EXP(z[0]) * ops.COS(z[1]), ops.EXP(z[0]) * ops.SIN(z[1])


def _log(z: Pair) -> Pair:
    return ops.LOG(_square(z)) / 2, _angle(z)


def _power(z: Pair, exponent: Pair) -> Pair:
    (a, b), zero = _exp(_product(exponent, _log(z))), ops.EQ(_square(z), 0)
    return select(zero, ops.POW(ZERO, exponent[0]), a), select(zero, 0, b)


def _wave(z: Pair, first: Expr, second: Expr) -> Pair:
    """`first` times cosh, and `second` times sinh, of the imaginary part."""
    return first * (ops.EXP(z[1]) + ops.EXP(-z[1])) / 2, second * (ops.EXPM1(z[1]) - ops.EXPM1(-z[1])) / 2


_FUNCTIONS: dict[Operator, Callable[..., Pair]] = {
    ops.EXP: _exp,
    ops.LOG: _log,
    ops.POW: _power,
    ops.SQRT: lambda z: _power(z, (HALF, ZERO)),
    ops.ABS: lambda z: (select(ops.EQ(_square(z), 0), 0, ops.SQRT(_square(z))), ZERO),
    ops.SIN: lambda z: _wave(z, ops.SIN(z[0]), ops.COS(z[0])),
    ops.COS: lambda z: _wave(z, ops.COS(z[0]), -ops.SIN(z[0])),
}
