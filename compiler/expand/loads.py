"""The `load` statements of parameters, and values for the sizes, in; a block for each tensor that they name out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product

from sympy import Expr

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir.expr import FALSE, Read, symbols
from eqc.compiler.ir.loads import Block
from eqc.compiler.ir.program import Axis, Program, Tensor, indices
from eqc.compiler.ir.sizes import Sizes
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Label, Span, SpecError, error_at
from eqc.grammar.quotes import spellings

from .specialise import MOST_MEMBERS, points, shaping


@dataclass(frozen=True)
class Load:
    """`target = "name"[at]` at every point of `loops` where `guard` holds. A file's tensor counts from 1."""

    target: Read
    loops: tuple[Axis, ...]
    guard: Expr
    texts: tuple[str, ...]
    numbers: tuple[Expr, ...]
    """The name is the texts, with one of these between each two."""
    at: tuple[Expr, ...]
    is_sliced: tuple[bool, ...]
    span: Span

    def map(self, change: Callable[[Expr], Expr]) -> Load:
        loops = tuple(loop.map(change) for loop in self.loops)
        numbers, at = (tuple(map(change, exprs)) for exprs in (self.numbers, self.at))
        return replace(self, target=change(self.target), loops=loops, guard=change(self.guard), numbers=numbers, at=at)


def place(span: Span) -> str:
    return f"{span.source.name}:{span.line}"


def blocks_of(loads: Sequence[Load], symbolic: Program, fixed: Program) -> tuple[list[Block], list[str]]:
    """Also gives the parameters whose statements depend on a size with no value yet."""
    known = Sizes({name: size for name, size in fixed.sizes.items() if size.value != size.symbol})
    unknown = {size.symbol for size in fixed.sizes.values() if size.value == size.symbol}
    sized = [load.map(known.value) for load in loads]
    waiting = dict.fromkeys(load.target.name for load in sized if _symbols(load) & unknown)
    found = dict[str, list[tuple[Block, Span]]]()
    for load in (load for load in sized if load.target.name not in waiting):
        tensor = symbolic.tensors[load.target.name]
        tensor = replace(tensor, axes=tuple(axis.map(known.value) for axis in tensor.axes))
        members = [key for key, member in fixed.tensors.items() if tensor.name in (key, member.member_of)]
        if not members:
            waiting[tensor.name] = None
            continue
        for block in _blocks(load, tensor, fixed):
            found.setdefault(block.parameter, []).append((block, load.span))
    spans = {load.target.name: load.span for load in sized if load.target.name not in waiting}
    for key, tensor in fixed.tensors.items():
        if span := spans.get(tensor.member_of or key):
            _require_cover(tensor, found.get(key, []), span)
    return [block for own in found.values() for block, _ in own], list(waiting)


def _symbols(load: Load) -> set[Expr]:
    limits = (limit for loop in load.loops for limit in (loop.lo, loop.hi))
    return set[Expr]().union(*map(symbols, (*load.target.args, load.guard, *load.numbers, *load.at, *limits)))


def _blocks(load: Load, tensor: Tensor, fixed: Program) -> Iterator[Block]:
    split = shaping(tensor.axes, affine_too=True)
    try:
        pieces = points(load.loops, _enumerated(load, split))
    except SpecError:
        raise error_at(Code.LIMIT, f"this loads more than {MOST_MEMBERS:,} tensors or pieces", load.span) from None
    for point in pieces:
        own = load.map(lambda expr, point=point: substitute(expr, point))  # type: ignore[misc]
        free = {loop.index: loop for loop in own.loops if loop.index not in point}
        if own.guard == FALSE or any(loop.size <= 0 for loop in free.values()):
            continue
        member = fixed.tensors["_".join(map(str, (tensor.name, *(own.target.args[position] for position in split))))]
        subscripts = [x for position, x in enumerate(own.target.args) if position not in split]
        moving = [next((index for index in free if slope(x, index)), None) for x in subscripts]
        first = {index: loop.lo for index, loop in free.items()}
        steps = [[0 if index is None else slope(x, index) or 0 for x in own.at] for index in moving]
        shape = [1 if index is None else int(free[index].size) for index in moving]
        origin = [int(substitute(x, first)) - 1 for x in own.at]
        least = [
            start + sum(min(0, (length - 1) * step[axis]) for length, step in zip(shape, steps, strict=True))
            for axis, start in enumerate(origin)
        ]
        if min(least, default=0) < 0:
            message = f"this reads a file's tensor at {min(least) + 1}, and its subscripts count from 1"
            raise error_at(Code.OUT_OF_RANGE, message, load.span)
        name = "".join(chain(*zip(own.texts, (*map(str, own.numbers), ""), strict=True)))
        is_whole = [
            start == 0 and bool(symbols(x)) and not is_sliced
            for start, x, is_sliced in zip(least, load.at, load.is_sliced, strict=True)
        ]
        corner = [int(substitute(x, first) - axis.lo) for x, axis in zip(subscripts, member.axes, strict=True)]
        yield Block(member.name, corner, shape, spellings(name), origin, steps, is_whole, place(load.span))


def _enumerated(load: Load, split: Sequence[int]) -> set[Expr]:
    """The indices that no stride can follow. Each of the others moves one subscript on the left, a step at a time."""
    limits = [limit for loop in load.loops for limit in (loop.lo, loop.hi)]
    named = (load.guard, *load.numbers, *limits, *(load.target.args[position] for position in split))
    chosen = set[Expr]().union(*map(symbols, named))
    for index in indices(load.loops):
        moved = [x for x in load.target.args if index in symbols(x)]
        is_alone = len(moved) == 1 and slope(moved[0], index) == 1 and symbols(moved[0]) <= chosen | {index}
        if not is_alone or any(slope(x, index) is None for x in load.at):
            chosen.add(index)
    return chosen


def _require_cover(tensor: Tensor, blocks: Sequence[tuple[Block, Span]], span: Span) -> None:
    """The blocks' faces cut the array into cells, and each cell must lie in one block."""
    cuts = [
        sorted({0, int(axis.size), *(b.corner[k] + end for b, _ in blocks for end in (0, b.shape[k]))})
        for k, axis in enumerate(tensor.axes)
    ]
    owners = dict[tuple[int, ...], Span]()
    for block, own in blocks:
        sides = zip(cuts, block.corner, block.shape, strict=True)
        for cell in product(*(cut[cut.index(start) : cut.index(start + length)] for cut, start, length in sides)):
            if cell in owners:
                other = [] if owners[cell] == own else [Label(owners[cell], "and by this")]
                raise error_at(Code.COVERAGE, f"{_element(tensor, cell)} is loaded twice", own, *other)
            owners[cell] = own
    if len(owners) < math.prod(len(cut) - 1 for cut in cuts):
        gap = next(cell for cell in product(*(cut[:-1] for cut in cuts)) if cell not in owners)
        raise error_at(Code.COVERAGE, f"this loads a part of {tensor.name}, but not {_element(tensor, gap)}", span)


def _element(tensor: Tensor, offsets: Sequence[int]) -> str:
    at = ", ".join(str(axis.lo + offset) for axis, offset in zip(tensor.axes, offsets, strict=True))
    return f"{tensor.name}[{at}]" if at else tensor.name
