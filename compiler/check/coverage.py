"""Do the pieces of a definition give each element once? They are enumerated only where their form leaves a doubt."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Expr, Integer

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, TRUE, is_op, reads, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import Axis, Equation, Tensor, indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Label, error_at

_CORNER = 32
"""How much of each loop is searched for an overlap, where there are too many points to try them all."""


def without_data(guard: Expr) -> Expr:
    return all_of(part for part in conjuncts(guard) if not reads(part) and symbols(part) <= _integers(part))


def _integers(expr: Expr) -> set[Expr]:
    return {
        symbol for symbol in symbols(expr) if (symbol.is_integer and not symbol.is_nonnegative) or symbol == EXAMPLES
    }


def check_pieces(tensor: Tensor, pieces: list[Equation]) -> None:
    for piece in pieces:
        _check_one_to_one(tensor, piece)
    if (tensor.role != Role.DEFINED and len(pieces) < 2) or any(reads(piece.guard) for piece in pieces):
        return
    varying = {p for piece in pieces for p in range(len(tensor.axes)) if not _spans_axis(piece, p, tensor)}
    for position in reversed(range(len(tensor.axes))):
        needed = symbols(tensor.axes[position].size) if position in varying else set()
        varying |= {p for p, axis in enumerate(tensor.axes) if axis.index in needed}
    positions = sorted(varying)
    if (not positions and len(pieces) == 1) or (len(positions) == 1 and _abut(pieces, positions[0], tensor)):
        return
    from .enumerate import points  # it loads NumPy

    def elements(loops: Sequence[Axis], guard: Expr, at: Sequence[Expr]) -> list[tuple[int, ...]] | None:
        found = points(loops, guard, (Integer(0), *(at[p] for p in positions)))
        return found and list(dict.fromkeys(row[1:] for row in zip(*(v.tolist() for v in found[1]), strict=True)))

    def element(at: tuple[int, ...]) -> str:
        given = dict(zip(positions, map(str, at), strict=True))
        shown = [given.get(p, "·") for p in range(tensor.examples, max(positions, default=-1) + 1)]
        return tensor.name.partition(".")[0] + (f"_{{{','.join(shown)}}}" if shown else "")

    owners: dict[tuple[int, ...], Equation] = {}
    for piece in pieces:
        if (written := elements(piece.loops, without_data(piece.guard), piece.at)) is None or not piece.span:
            return
        for at in written:
            if (other := owners.setdefault(at, piece)) is not piece and other.span:
                raise error_at(
                    Code.COVERAGE,
                    f"{element(at)} is defined twice",
                    Label(piece.span, "here"),
                    Label(other.span, "and here"),
                )
    strided = all(is_op(part.args[0], ops.MOD) for piece in pieces for part in conjuncts(piece.guard) if part.args)
    for at in elements(tensor.axes, TRUE, indices(tensor.axes)) or () if tensor.role == Role.DEFINED or strided else ():
        if at not in owners:
            after = next((owners[key] for key in sorted(owners) if key > at), pieces[-1])
            assert after.span
            raise error_at(Code.COVERAGE, f"{element(at)} is not defined: the pieces leave a gap", after.span)


def _abut(pieces: list[Equation], position: int, tensor: Tensor) -> bool:
    """Are the pieces plain intervals that follow one another from one end of this axis to the other?"""
    intervals = []
    for piece in pieces:
        subscript, others = piece.at[position], piece.at[:position] + piece.at[position + 1 :]
        shift, index = subscript.as_coeff_Add()
        loop = next((loop for loop in piece.loops if loop.index == index), None)
        lo, hi = (loop.lo + shift, loop.hi + shift) if loop else (subscript, subscript)
        is_plain = all(x is loop or x.index in others for x in piece.loops) and piece.guard == TRUE
        if not (is_plain and lo.is_Integer and hi.is_Integer and lo <= hi):
            return False
        intervals.append((lo, hi))
    starts, ends = zip(*sorted(intervals), strict=True)
    axis = tensor.axes[position]
    return (*starts, axis.hi + 1) == (axis.lo, *(end + 1 for end in ends))


def _spans_axis(piece: Equation, position: int, tensor: Tensor) -> bool:
    axis = tensor.axes[position].map(
        lambda limit: substitute(limit, dict(zip(indices(tensor.axes), piece.at, strict=True)))
    )
    subscript = piece.at[position]
    limits = (limit for loop in piece.loops for limit in (loop.lo, loop.hi))
    others = (*piece.at[:position], *piece.at[position + 1 :], piece.guard, *limits)
    alone = not any(subscript in symbols(expr) for expr in others)
    return alone and Axis(subscript, axis.lo, axis.hi) in piece.loops


def _check_one_to_one(tensor: Tensor, piece: Equation) -> None:
    """`y_{j+k}` is one piece, but it overlaps itself."""
    doubtful = _unsettled(piece)
    if not doubtful or not piece.span or without_data(piece.guard) != piece.guard:
        return
    from .enumerate import points  # it loads NumPy

    asked = (*indices(doubtful), *(subscript for subscript in piece.at if symbols(subscript) & set(indices(doubtful))))
    corner = [Axis(loop.index, loop.lo, ops.MINIMUM(loop.hi, loop.lo + _CORNER)) for loop in piece.loops]
    if not (found := points(piece.loops, piece.guard, asked) or points(corner, piece.guard, asked)):
        return
    at, values = found
    settled = [at[loop.index] for loop in piece.loops if loop.index in at and loop not in doubtful]
    first: dict[tuple[int, ...], tuple[int, ...]] = {}
    for row in zip(*(column.tolist() for column in (*values, *settled)), strict=True):
        point = row[: len(doubtful)]
        if (other := first.setdefault(row[len(doubtful) :], point)) != point:
            both = (
                ", ".join(f"{a.index.name} = {k}" for a, k in zip(doubtful, p, strict=True)) for p in (other, point)
            )
            message = f"an element of {tensor.name.partition('.')[0]} is defined twice: at {' and at '.join(both)}"
            raise error_at(Code.COVERAGE, message, piece.span, "to add the two values, write a sum on the right")


def _unsettled(piece: Equation) -> list[Axis]:
    """The loops whose values cannot be read off from the element, as digits can from a number."""
    left, before = [loop for loop in piece.loops if loop.index not in piece.at and loop.lo != loop.hi], None
    while left and before != (before := len(left)):
        for subscript in piece.at:
            moving = [loop for loop in left if loop.index in symbols(subscript)]
            reach = Integer(0)
            for step, loop in sorted(
                ((abs(slope(subscript, a.index) or 0), a) for a in moving), key=lambda pair: pair[0]
            ):
                if not (reach.is_Integer and step > reach):
                    break
                reach += step * (loop.size - 1)
            else:
                left = [loop for loop in left if loop not in moving]
    return left
