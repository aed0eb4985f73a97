"""A recurrence, as a loop.

Where every equation takes the same number of steps, and looks back by a fixed number of them, the loop carries only
those last values. Any other carries its tensors whole, and adds to them at each step.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import Sweep, flatten, order
from eqc.compiler.export.arrays.arithmetic import cast
from eqc.compiler.export.arrays.graph import Fn, Kind, Loop, Node, named, node
from eqc.compiler.ir.expr import Read, new_index, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Axis, Equation, Program, Tensor, indices
from eqc.compiler.ir.traversal import replace_reads
from eqc.grammar.diagnostics import SpecError

from .block import Block
from .formulas import Formulas
from .parts import Part, assembled
from .values import Value, without


def lower_sweep(block: Block, sweep: Sweep) -> None:
    regular = _Regular.of(block, sweep)
    if regular is None:
        _carry_whole(block, sweep)
    else:
        regular.lower()


def _variable(loop: Loop, name: str, shape: Sequence[Expr], kind: Kind, is_number: bool = False) -> Node:
    details = loop, name, len(loop.carried) + len(loop.scanned)
    return node(Fn.VARIABLE, (), details, shape, kind, is_number, loop)


def _counter(loop: Loop, time: Axis) -> Node:
    counter = _variable(loop, time.index.name, (), Kind.INT, is_number=True)
    loop.scanned[counter] = node(Fn.ARANGE, (), (time.lo, 1), [time.size], Kind.INT)
    return counter


def _last(loop: Loop, variable: Node) -> Node:
    return node(Fn.LAST, (), (loop, variable), variable.shape, variable.kind, home=loop.outer)


def _carry_whole(block: Block, sweep: Sweep) -> None:
    loop = Loop(block.loop, int(sweep.axis.size), sweep.backward)
    scalars = {**block.scalars, sweep.axis.index: _counter(loop, sweep.axis)}
    tensors = [block.program.tensors[name] for name in dict.fromkeys(e.tensor for e in flatten(sweep.body))]
    inputs = {}
    for tensor in tensors:
        first = cast(block.whole(tensor.name).over(tensor.axes), Kind.REAL)
        variable = _variable(loop, tensor.name.partition(".")[0], first.shape, Kind.REAL)
        loop.carried[variable], inputs[tensor.name] = (first, variable), Value(variable, tensor.axes)
    step = Block(block.program, inputs, scalars, _carry_whole, block, loop)
    step.parts = block.parts | step.parts
    step.lower(sweep.body)
    for tensor, (variable, (first, _)) in zip(tensors, list(loop.carried.items()), strict=True):
        after = assembled(step.parts[tensor.name], tensor, block.op_of(tensor.name))
        loop.carried[variable] = first, cast(after.over(tensor.axes), Kind.REAL)
        block.parts[tensor.name] = [Part(tensor.axes, Value(_last(loop, variable), tensor.axes))]


@dataclass(frozen=True)
class _Clock:
    """How a tensor of the recurrence keeps time."""

    axis: int
    lead: Expr
    """Its subscript there, less the loop's own index."""


class _Irregular(Exception):
    pass


class _Regular:
    """One step is a Program of its own, in which each tensor has lost its axis of time."""

    def __init__(self, block: Block, sweep: Sweep) -> None:
        self.block, self.sign, self.clocks = block, -1 if sweep.backward else 1, dict[str, _Clock]()
        timed = [(original, _time_axis(at_time, sweep.axis.index)) for at_time, original in sweep.origins]
        own = _loop_of(*timed[0])
        self.time = Axis(new_index(own.index.name), own.lo, own.hi)
        self.loop = Loop(block.loop, int(own.size), sweep.backward)
        equations = [self._at_one_time(equation, axis) for equation, axis in timed]
        equations += self._beside([original for original, _ in timed])
        self.tensors: dict[str, Tensor] = {}
        self.lagged: dict[str, tuple[str, int]] = {}
        self.scanned: dict[str, tuple[str, int, Expr]] = {}
        sliced = [self._sliced(equation) for equation in equations]
        self.program = Program({**block.program.tensors, **self.tensors}, tuple(sliced))
        self.items = order(self.program)

    @classmethod
    def of(cls, block: Block, sweep: Sweep) -> _Regular | None:
        try:
            return cls(block, sweep)
        except (_Irregular, SpecError):
            return None

    def _at_one_time(self, equation: Equation, axis: int) -> Equation:
        own = _loop_of(equation, axis)
        timed = equation.substitute({own.index: self.time.index - self.time.lo + own.lo})
        clock = _Clock(axis, timed.at[axis] - self.time.index)
        if own.size != self.time.size or self.clocks.setdefault(equation.tensor, clock) != clock:
            raise _Irregular
        return timed

    def _beside(self, members: Sequence[Equation]) -> Iterator[Equation]:
        """The other equations that give elements at the recurrence's times, as h_{l0} does when l keeps time."""
        for name, clock in self.clocks.items():
            for equation in (e for e in self.block.program.definitions[name] if e not in members):
                region = Formulas(self.block.around, equation).region
                lo, hi = region.bounds(equation.at[clock.axis] - clock.lead)
                if lo <= self.time.hi and self.time.lo <= hi:
                    if equation not in self.block.done:
                        raise _Irregular
                    yield self._at_one_time(equation, clock.axis)

    def _slice(self, name: str, axis: int, lead: Expr, role: Role | None = None) -> str:
        """Declares the tensor that holds one time of another."""
        tensor, letter = self.block.program.tensors[name], self.time.index.name
        key = f"{name.partition('.')[0]}_{letter}.{name}.{axis}.{lead}"
        axes = without(tensor.axes, [tensor.axes[axis]])
        self.tensors[key] = replace(tensor, name=key, axes=axes, role=role or tensor.role)
        return key

    def _sliced(self, equation: Equation) -> Equation:
        target = self._read(Read(equation.tensor, *equation.at))
        changed = equation.map(lambda expr: replace_reads(expr, self._read))
        return replace(changed, tensor=target.name, at=target.args)

    def _read(self, read: Read) -> Read:
        moving = [k for k, subscript in enumerate(read.args) if self.time.index in symbols(subscript)]
        axis = self.clocks[read.name].axis if read.name in self.clocks else next(iter(moving), None)
        if axis is None:
            return read
        lead, rest = read.args[axis] - self.time.index, read.args[:axis] + read.args[axis + 1 :]
        if read.name not in self.clocks:
            if not lead.is_Integer:
                return read
            self.scanned[key := self._slice(read.name, axis, lead, Role.GIVEN)] = read.name, axis, lead
            return Read(key, *rest)
        clock = self.clocks[read.name]
        if (read.args[axis] - clock.lead).is_Integer and not self.time.lo <= read.args[
            axis
        ] - clock.lead <= self.time.hi:
            return read  # a base case
        if not lead.is_Integer or (lag := self.sign * (clock.lead - lead)) < 0:
            raise _Irregular
        for earlier in range(1, lag + 1):
            key = self._slice(read.name, axis, clock.lead - self.sign * earlier, Role.GIVEN)
            self.lagged[key] = read.name, earlier
        return Read(self._slice(read.name, axis, lead, Role.GIVEN if lag else None), *rest)

    def _outside(self, name: str, axis: int, subscript: Expr) -> Value:
        """A tensor as the enclosing block has it, at `subscript` on one axis."""
        tensor = self.block.program.tensors[name]
        at = tuple(subscript if k == axis else index for k, index in enumerate(indices(tensor.axes)))
        loops = (self.time, *without(tensor.axes, [tensor.axes[axis]]))
        return self.block.read(Read(name, *at), Formulas(self.block.around, Equation(name, at, loops, sp.S.Zero)))

    def lower(self) -> None:
        block, loop, inputs = self.block, self.loop, dict[str, Value]()
        counter = _counter(loop, self.time)
        for key, (name, axis, lead) in self.scanned.items():
            inputs[key] = value = self._outside(name, axis, self.time.index + lead)
            if self.time in value.axes:
                axes = without(value.axes, [self.time])
                stem, is_named = name.partition(".")[0], block.program.tensors[name].role != Role.TEMPORARY
                title = key.partition(".")[0] if is_named else f"{stem}_in_{self.time.index.name}"
                variable = _variable(loop, title, [own.size for own in axes], value.node.kind)
                loop.scanned[variable] = value.node if is_named else named(value.node, f"{stem}_in", None)
                loop.axes[variable], inputs[key] = value.axes.index(self.time), Value(variable, axes)
        variables, start = dict[tuple[str, int], Node](), self.time.hi if self.sign < 0 else self.time.lo
        for key, (name, lag) in self.lagged.items():
            clock, axes = self.clocks[name], self.tensors[key].axes
            first = cast(self._outside(name, clock.axis, start + clock.lead - self.sign * lag).over(axes), Kind.REAL)
            title = key.partition(".")[0] + ("_before" if lag == 1 else f"_before_{lag}")
            variables[name, lag] = variable = _variable(loop, title, first.shape, Kind.REAL)
            loop.carried[variable], inputs[key] = (first, variable), Value(variable, axes)
        scalars = {**block.scalars, self.time.index: counter}
        self._collect(Block(self.program, inputs, scalars, lower_sweep, block, loop).lower(self.items), variables)

    def _collect(self, step: Block, variables: Mapping[tuple[str, int], Node]) -> None:
        block, loop = self.block, self.loop
        values = {name: step.array(self._slice(name, clock.axis, clock.lead)) for name, clock in self.clocks.items()}
        for (name, lag), variable in variables.items():
            following = variables.get((name, lag - 1), cast(values[name], Kind.REAL))
            loop.carried[variable] = loop.carried[variable][0], following
        for name, clock in self.clocks.items():
            lo, hi = self.time.lo + clock.lead, self.time.hi + clock.lead
            box, details = self._box(name, lo, hi), (loop, values[name], name.partition(".")[0], clock.axis)
            steps = node(Fn.STEPS, (), details, [axis.size for axis in box], values[name].kind, home=loop.outer)
            earlier = [part for part in block.parts.get(name, []) if not part.meets([(a.lo, a.hi) for a in box])]
            block.parts[name] = [*earlier, Part(box, Value(steps, box))]
            if (name, 1) in variables:
                box = self._box(name, *[lo if self.sign < 0 else hi] * 2)
                block.shortcuts[name] = Part(
                    box, Value(_last(loop, variables[name, 1]), without(box, [box[clock.axis]]))
                )

    def _box(self, name: str, lo: Expr, hi: Expr) -> tuple[Axis, ...]:
        axes = enumerate(self.block.program.tensors[name].axes)
        return tuple(Axis(axis.index, lo, hi) if k == self.clocks[name].axis else axis for k, axis in axes)


def _time_axis(at_time: Equation, now: Expr) -> int:
    axes = [k for k, subscript in enumerate(at_time.at) if now in symbols(subscript)]
    if len(axes) != 1:
        raise _Irregular
    return axes[0]


def _loop_of(equation: Equation, axis: int) -> Axis:
    """The loop that counts the equation's steps."""
    for loop in equation.loops:
        is_alone = sum(loop.index in symbols(subscript) for subscript in equation.at) == 1
        if (equation.at[axis] - loop.index).is_Integer and is_alone:
            return loop
    raise _Irregular
