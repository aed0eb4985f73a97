"""Makes a run fail if an assignment leaves a state or a parameter outside its declared set at the end of a step."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from sympy import Expr, Rational

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, ZERO, Read
from eqc.compiler.ir.kinds import Combine, MatrixOp, Origin, Role, SetKind
from eqc.compiler.ir.matrix_ops import Algebra, Matrix
from eqc.compiler.ir.ops import Failure, all_of, select
from eqc.compiler.ir.program import Assign, Builder, Domain, Equation, Tensor, indices

from .brakes import open_ends
from .projections import clamped

_ROUNDING = Rational(1, 2**20)
"""How far, relative to an interval's ends, rounding may carry a value past one. It is then put back."""
_UNDERFLOW = Rational(1, 10**30)
"""A value this near an open end at 0 may reach it by underflow. It then stays where it was."""
_TOLERANCE = Rational(1, 10**4)
"""Of a sum of probabilities, a symmetry and an orthogonality. Inputs are held to the same."""


def checked(builder: Builder, step: Sequence[Assign], objectives: Container[int]) -> list[Assign]:
    """Only a name's last assignment counts, so that a later line may normalise it.

    `objectives` numbers the statements that keep their parameters in their sets, given a start inside any open end.
    """
    last, lines = dict[str, int](), list(step)
    for position, line in enumerate(step):
        for tensor in (builder.tensors[name] for name in line.sources):
            if tensor.role == Role.PARAM and line.statement in objectives:
                if not any(open_ends(tensor.domain)):
                    last.pop(tensor.name, None)
            elif tensor.role != Role.CELL and tensor.domain != Domain():
                last[tensor.name] = position
    for name, position in last.items():
        tensor, line = builder.tensors[name], lines[position]
        source = _member(builder, tensor, builder.tensors[line.sources[name]], tensor.read(), "has left")
        lines[position] = replace(line, sources={**line.sources, name: source})
    return lines


def checked_starts(builder: Builder, initial: dict[str, str]) -> dict[str, str]:
    """A parameter that starts outside a closed set is moved into it by its first step."""
    starts = dict(initial)
    for tensor, source in ((builder.tensors[name], builder.tensors[first]) for name, first in initial.items()):
        numbers = all(equation.body.is_Number for equation in builder.base.definitions.get(source.name, ()))
        is_plain = numbers and tensor.domain.kind == SetKind.REAL  # elaboration has checked it
        if tensor.domain != Domain() and not is_plain and (tensor.role == Role.STATE or any(open_ends(tensor.domain))):
            starts[tensor.name] = _member(builder, tensor, source, None, "starts outside")
    return starts


def _member(builder: Builder, tensor: Tensor, source: Tensor, old: Expr | None, verb: str) -> str:
    """A copy of `source` that fails where it is not in the set of `tensor`."""
    domain, axes = tensor.domain, tensor.axes
    like = Equation(tensor.name, indices(axes), axes, ZERO, span=source.span, note=Origin.CHECKED_AGAINST_SET)
    x: Expr = Read(source.name, *(own.index - own.lo + new.lo for own, new in zip(axes, source.axes, strict=True)))
    if domain.kind == SetKind.REAL:
        x = builder.define(like, _unrounded(x, old, domain))
    inside = all_of([*_bounds(x, domain), *_structure(builder, like, x, domain)])
    name = tensor.name.partition(".")[0]
    hint = "keep it there with \\max, \\min or a normalisation, or declare a larger set"
    body = select(inside, x, Failure(f"{name} {verb} its declared set", hint, is_certain=True))
    if inside == TRUE:
        return source.name
    member = builder.declare(tensor.name, axes, like=replace(tensor, span=source.span))
    builder.equations.append(replace(like, tensor=member.name, body=body))
    return member.name


def _unrounded(x: Expr, old: Expr | None, domain: Domain) -> Expr:
    slack = _ROUNDING * sum(ops.ABS(limit) for limit in (domain.lo, domain.hi) if limit is not None)
    value = select(ops.LE(ops.ABS(clamped(x, domain) - x), slack), clamped(x, domain), x)
    for limit, _ in open_ends(domain) if old is not None else ():
        was_near = ops.LE(ops.ABS(old - limit), _UNDERFLOW + _ROUNDING * ops.ABS(limit))
        value = select(ops.AND(ops.EQ(x, limit), was_near), old, value)
    return value


def _bounds(x: Expr, domain: Domain) -> Iterator[Expr]:
    for pair, is_open in zip(((domain.lo, x), (x, domain.hi)), domain.open_ends, strict=True):
        if None not in pair:
            yield (ops.LT if is_open else ops.LE)(*pair)
    if domain.members:
        yield ops.OR(*(ops.EQ(x, member) for member in domain.members))
    elif domain.is_integer:
        yield ops.EQ(ops.FLOOR(x), x)


def _structure(builder: Builder, like: Equation, x: Expr, domain: Domain) -> Iterator[Expr]:
    def is_small(gap: Expr, scale: Expr = ONE) -> Expr:
        return ops.LE(ops.ABS(gap), _TOLERANCE * scale)

    if domain.kind == SetKind.SIMPLEX:
        yield is_small(builder.define(like, x, Combine.SUM, like.loops[-1:]) - 1)
    if domain.kind not in (SetKind.SYM, SetKind.SPD, SetKind.GRAPH, SetKind.ORTH, SetKind.PERM):
        return
    algebra, a = Algebra(builder, replace(like, loops=like.loops[:-2])), Matrix.of(x, *like.loops[-2:])
    at = indices(like.loops[-2:])
    if domain.kind in (SetKind.ORTH, SetKind.PERM):
        yield is_small((algebra.product(a.T, a) - Matrix.identity(a.rows)).at(*at))
    else:
        yield is_small((a - a.T).at(*at), algebra.total(a, lambda entry: ops.ABS(entry), Combine.MAX))
    if domain.kind == SetKind.SPD:
        yield ops.LT(0, algebra.apply(MatrixOp.EIGENVALUES, a).at(a.rows, a.rows))
    if domain.kind == SetKind.GRAPH:
        yield ops.OR(ops.NE(*at), ops.EQ(x, 0))
