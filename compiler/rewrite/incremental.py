"""From a causal Program and its timing to a Program for a few consecutive positions, which reads the rest from caches.

The elements of each tensor fall into three sets by their time. Those before the first position need no input, and
stay equations. Those of the positions already taken are in a cache, which is an input. The others are computed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from sympy import Expr, Integer

from eqc.compiler.analysis.causality import Clock, Timing, time_loop
from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.analysis.uses import static_part
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, Read, is_index, is_op, new_index
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, between, conjuncts, select
from eqc.compiler.ir.program import Axis, Builder, Domain, Equation, Program, Tensor
from eqc.compiler.ir.traversal import replace_reads, substitute, transform
from eqc.compiler.kernel_lib.kinds import TAKEN

T = TypeVar("T")


def cache_of(name: str) -> str:
    """The input that holds a tensor's elements at the positions already taken."""
    return f"{name}.cache"


class Chunk:
    """The positions TAKEN + 1 to TAKEN + `width`, of `length`. A tensor keeps its name for its elements there.

    Its axis of time then counts from the chunk's start, and a chunk of one position has none.
    """

    def __init__(self, program: Program, timing: Timing, length: int, width: int) -> None:
        self.whole, self.timing, self.clocks = program, timing, timing.clocks
        self.taken = Axis(new_index("taken"), ZERO, Integer(length - width))
        self.row = Axis(new_index("n"), ONE, Integer(width))
        self.builder = builder = Builder(
            program.with_equations(e for e in program.equations if e.tensor not in self.clocks)
        )
        builder.tensors[TAKEN] = Tensor(TAKEN, (), Role.GIVEN)
        self.early: dict[str, str] = {}
        """The tensor that holds each one's elements before the first position, if it has any."""
        for name, clock in self.clocks.items():
            tensor = program.tensors[name]
            builder.tensors[name] = replace(tensor, axes=_placed(clock, tensor.axes, *self._rows(self.row)))
            if name in timing.carried:
                axes = _placed(clock, tensor.axes, Axis(new_index("n"), ONE, Integer(length)))
                builder.tensors[cache_of(name)] = Tensor(cache_of(name), axes, Role.GIVEN, tensor.span)
            if clock.time([axis.lo for axis in tensor.axes]) < 1:
                axes = tuple(_before(x, clock.offset) if k == clock.axis else x for k, x in enumerate(tensor.axes))
                self.early[name] = builder.declare(name, axes, tensor.span).name
        for equation in (equation for equation in program.equations if equation.tensor in self.clocks):
            builder.equations += self._before_the_first(equation)
            for part in self._split(self._in_chunk(equation)):
                blocks = self._in_blocks(self._resolved(part))
                builder.equations += [x.substitute({self.taken.index: ops.INDEX(Read(TAKEN))}) for x in blocks]

    def copy(self, name: str, domain: Domain) -> str:
        """A new tensor with the chunk's elements of this one."""
        tensor = self.builder.tensors[name]
        whole = Equation(name, (), (), tensor.read(), span=tensor.span)
        made = self.builder.define_over(tensor.axes, whole).name
        self.builder.tensors[made] = replace(self.builder.tensors[made], domain=domain)
        return made

    def _rows(self, row: T) -> tuple[T, ...]:
        return (row,) if self.row.size > 1 else ()

    def _before_the_first(self, equation: Equation) -> Iterator[Equation]:
        clock = self.clocks[equation.tensor]
        time, loop = clock.time(equation.at), time_loop(equation, clock)
        if (substitute(time, {loop.index: loop.lo}) if loop else time) < 1:
            loops = tuple(_before(x, time - x.index) if x == loop else x for x in equation.loops)
            yield self._reading(replace(equation, tensor=self.early[equation.tensor], loops=loops), self._early)

    def _early(self, read: Read) -> Expr:
        """A tensor with no such elements is read only in a branch that is not taken."""
        return Read(self.early[read.name], *read.args) if read.name in self.early else ONE

    def _reading(self, equation: Equation, rule: Callable[[Read], Expr]) -> Equation:
        return equation.map(lambda x: replace_reads(x, lambda read: rule(read) if read.name in self.clocks else read))

    def _in_chunk(self, equation: Equation) -> Equation:
        clock = self.clocks[equation.tensor]
        loop, time = time_loop(equation, clock), clock.time(equation.at)
        rows = self._rows(self.row.fresh())
        now = self.taken.index + (rows[0].index if rows else 1)
        at = _placed(clock, equation.at, *(row.index for row in rows))
        if loop is None:
            return replace(
                equation, at=at, loops=(*rows, *equation.loops), guard=ops.AND(ops.EQ(now, time), equation.guard)
            )
        return _moved(replace(equation, at=at), loop, now - time + loop.index, rows)

    def _split(self, equation: Equation) -> Iterator[Equation]:
        """A reduction over positions is one over the cache and one over the chunk, so that each reads one tensor."""
        times = [self.clocks[read.name].time(read.args) for read in equation.reads if read.name in self.timing.carried]
        running = [(time, loop) for time in times for loop in equation.loops if (time - loop.index).is_Integer]
        if not running or equation.op == Combine.ASSIGN or equation.op in PRIMITIVES:
            yield equation
            return
        (time, loop), rows = running[0], self._rows(self.row.fresh())
        later = self.taken.index + (rows[0].index if rows else 1)
        yield _moved(equation, loop, later - time + loop.index, rows)
        yield replace(equation, guard=ops.AND(ops.LE(time, self.taken.index), equation.guard))

    def _resolved(self, equation: Equation) -> Equation:
        """Each read takes the set that its element is in."""
        equation, region = equation.map(lambda x: transform(x, self._relative)), Region((self.taken, *equation.loops))
        for part in conjuncts(static_part(equation.guard)):
            region = region.where(region.decide(part))
        by_data = (part for part in conjuncts(equation.guard) if part not in conjuncts(static_part(equation.guard)))
        equation = replace(equation, guard=all_of([region.guard, *by_data]))
        return self._reading(equation, lambda read: self._element(read, region))

    def _in_blocks(self, equation: Equation) -> Iterator[Equation]:
        """A sum over the cache takes what is left over, and then whole blocks, each of which is a plain product."""
        taken, width = self.taken.index, self.row.size
        long = (loop for loop in equation.loops if loop.lo == 1 and loop.hi >= max(2 * width, self.taken.hi))
        limits = {ops.LE(loop.index, taken): loop for loop in long}
        if width == 1 or equation.op != Combine.SUM or equation.guard not in limits:
            yield equation
            return
        loop, place = limits[equation.guard], self.row.fresh()
        block = Axis(new_index("block"), ZERO, loop.hi // width - 1)
        yield _moved(equation, loop, width * ops.DIV(taken, width) + place.index, (place,))
        whole = _moved(equation, loop, width * block.index + place.index, (block, place))
        yield replace(whole, guard=ops.LE(width * (block.index + 1), taken))

    def _relative(self, node: Expr) -> Expr:
        """A comparison of two positions in the chunk does not depend on where the chunk is."""
        if is_op(node, *ops.COMPARISONS) and all(map(is_index, node.args)):
            slopes = {slope(side, self.taken.index) for side in node.args}
            if len(slopes) == 1 and slopes.pop():
                return substitute(node, {self.taken.index: ZERO})
        return node

    def _element(self, read: Read, region: Region) -> Expr:
        clock = self.clocks[read.name]
        time = clock.time(read.args)
        row = time - self.taken.index
        options = [(ops.LE(1, row), Read(read.name, *_placed(clock, read.args, *self._rows(row))))]
        if read.name in self.timing.carried:
            options.append((ops.LE(1, time), Read(cache_of(read.name), *_placed(clock, read.args, time))))
        if read.name in self.early:
            options.append((ops.LE(time, 0), self._early(read)))
        possible = [(test, value) for test, value in options if region.decide(test) != 0]
        element = possible.pop()[1] if possible else ONE
        for test, value in reversed(possible):
            element = select(region.decide(test), value, element)
        return element


def _placed(clock: Clock, own: tuple[T, ...], *time: T) -> tuple[T, ...]:
    """A tensor's axes or subscripts, with others in place of the one that keeps time, or first if none does."""
    return (*time, *own) if clock.axis is None else (*own[: clock.axis], *time, *own[clock.axis + 1 :])


def _before(axis: Axis, offset: Expr | int) -> Axis:
    """The part of it that comes before the first position."""
    return replace(axis, hi=min(axis.hi, Integer(-offset)))


def _moved(equation: Equation, loop: Axis, value: Expr, rows: tuple[Axis, ...]) -> Equation:
    """With `rows` in place of the loop, whose index has the `value` there."""
    loops = tuple(new for old in equation.loops for new in (rows if old == loop else [old]))
    guard = ops.AND(between(loop.lo, loop.index, loop.hi), equation.guard)
    return replace(equation, loops=loops, guard=guard).substitute({loop.index: value})
