"""Prints loops and statements as the body of one function. Each back end adds how its outer loops and buffers begin."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent, volume
from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE, Read, is_index, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import IDENTITY, Axis, Equation
from eqc.compiler.ir.traversal import replace_nodes, substitute
from eqc.compiler.schedule.layout import Layout
from eqc.compiler.schedule.loop_ir import COMBINED_BY, FRESH, Assignment, Start

from .expressions import Expressions
from .scopes import ATOM, SUM, Fragment, Scopes

COMBINE: dict[EquationKind, str] = {
    Combine.SUM: "{} + {}",
    Combine.PROD: "{} * {}",
    Combine.MAX: "maximum({}, {})",
    Combine.MIN: "minimum({}, {})",
}


@dataclass(frozen=True)
class Lane:
    """The open loop that runs across a vector."""

    axis: Axis
    width: int
    counter: Expr
    """Counts the vectors."""
    left: Fragment | None
    """How many lanes are in use from here on, if the last vector may be short."""


class Body:
    may_break = False
    """Every loop is a `for` that counts upwards."""

    def __init__(
        self,
        scopes: Scopes,
        layouts: Mapping[str, Layout],
        buffer: Callable[[str], str],
        ambient: Callable[[Expr], str],
    ) -> None:
        """`buffer` names a tensor's memory, and `ambient` a symbol that is fixed during the call."""
        self.scopes, self.layouts, self.buffer, self.ambient = scopes, layouts, buffer, ambient
        self.expressions = Expressions(scopes, self._read, self._symbol)
        self.around = Region(())
        self.lane: Lane | None = None
        self._counted: dict[Expr, Expr] = {}
        """Each open loop's index, in terms of a variable that counts from 0."""
        self._variables: dict[Expr, Callable[[], Fragment]] = {}

    def _symbol(self, symbol: Expr) -> Fragment:
        if symbol in self._variables:
            return self._variables[symbol]()
        if symbol in self._counted:
            return self.expressions.integer(self._counted[symbol])
        return Fragment(self.ambient(symbol))

    def integer(self, expr: Expr) -> Fragment:
        counted = replace_nodes(
            expr, lambda node: node if is_op(node, ops.INDEX) or isinstance(node, Read) else self._counted.get(node)
        )
        return self.expressions.integer(counted)

    def variable(self, name: str) -> Expr:
        """A symbol that prints as `name`, which has just been given a value."""
        symbol, code = sp.Dummy(name, integer=True), Fragment(name, self.scopes.level)
        self._variables[symbol] = lambda: code
        return symbol

    def bind(self, axis: Axis, name: str) -> None:
        self._counted[axis.index] = self.variable(name) + axis.lo

    @contextmanager
    def loop(self, axis: Axis, limits: str = "") -> Iterator[None]:
        limits = limits or self.integer(axis.size).text
        with self.scopes.counted(axis.index.name, limits, axis) as name:
            self.bind(axis, name)
            yield

    @contextmanager
    def vector_loop(self, axis: Axis, lanes: int, limits: str, length: int = 0) -> Iterator[None]:
        """`length` is that of a collapsed nest, if the loop stands for one."""
        with self.scopes.counted("group" if axis.is_example else axis.index.name, limits, axis) as name:
            counter, each = self.variable(name), sp.Dummy("each", integer=True)
            start = Fragment(f"lanes_from({lanes} * {name})", self.scopes.level, True)
            self._variables[each] = lambda: self.scopes.find(each) or self.scopes.assign(axis.index.name, start, each)
            self._counted[axis.index] = each + axis.lo
            short = axis.is_example or (length or extent(axis)) % lanes
            self.lane = Lane(
                axis, lanes, counter, self.integer((length or axis.size) - lanes * counter) if short else None
            )
            yield
        self.lane = None

    def open(self, axis: Axis, is_vector: bool) -> AbstractContextManager[None]:
        """Begin a loop over the whole of an axis."""
        return self.loop(axis)

    def address(self, read: Read) -> tuple[Fragment, bool]:
        """A read's offset, and whether it begins a contiguous vector. An index that may be out of range is clamped."""
        layout, lane, subscripts, level = self.layouts[read.name], self.lane, list(read.args), 0
        loops = [*self.around.loops, *(scope.axis for scope in self.scopes.stack if scope.axis)]
        guards = [(k, scope.condition) for k, scope in enumerate(self.scopes.stack) if scope.condition != TRUE]
        for position, axis in enumerate(layout.tensor.axes):
            subscript = subscripts[position]
            if Axis(subscript, axis.lo, axis.hi) in loops or Region(loops, self.around.guard).contains(subscript, axis):
                continue
            if guards and Region(loops, all_of([self.around.guard, *(c for _, c in guards)])).contains(subscript, axis):
                level = guards[-1][0]
            else:
                subscripts[position] = _clamped(subscript, axis)
        if lane is None or lane.axis.index not in symbols(read):
            code, contiguous = self.integer(layout.offset(subscripts)), False
        else:
            code, contiguous = self._vector_address(layout, subscripts, lane)
        return replace(code, level=max(level, code.level)), contiguous

    def _vector_address(self, layout: Layout, subscripts: list[Expr], lane: Lane) -> tuple[Fragment, bool]:
        index, axes = lane.axis.index, layout.tensor.axes
        start = layout.lanes * lane.counter + lane.axis.lo
        if lane.axis.is_example and layout.tensor.examples and subscripts[0] == index:
            base = lane.counter * layout.strides[0]
            if all(index not in symbols(subscript) for subscript in subscripts[1:]):
                return self.integer(base + layout.offset([axes[0].lo, *subscripts[1:]])), True
            rest = [_clamped(p, a) if index in symbols(p) else p for p, a in zip(subscripts[1:], axes[1:], strict=True)]
            return self.integer(base + layout.offset([axes[0].lo, *rest]) + index - start), False
        if (layout.group == 1 or not layout.tensor.examples) and slope(offset := layout.offset(subscripts), index) == 1:
            return self.integer(substitute(offset, {index: start})), True
        # An idle lane's index may be anything.
        safe = [_clamped(p, a) if index in symbols(p) else p for p, a in zip(subscripts, axes, strict=True)]
        return self.integer(layout.offset(safe)), False

    def _load(self, name: str, offset: Fragment, contiguous: bool) -> Fragment:
        buffer = self.buffer(name)
        if contiguous or offset.is_vector:
            return Fragment(f"{'load' if contiguous else 'gather'}({buffer}, {offset.text})", offset.level, True)
        return Fragment(f"{buffer}[{offset.text}]", offset.level)

    def _read(self, expr: Expr) -> Fragment:
        if isinstance(expr, Read):
            code = self._load(expr.name, *self.address(expr))
            hoisted = code.level < self.scopes.level
            return self.scopes.assign(expr.name.partition(".")[0] + "_", code, expr) if hoisted else code
        read, kind = expr.args[0], COMBINED_BY[expr.operator]
        offset, contiguous = self.address(read)
        total = self.scopes.assign("total", replace(self._load(read.name, offset, contiguous), level=self.scopes.level))
        with self.scopes.block(f"for copy in range(1, {self.ambient(COPIES)}):"):
            other = replace(offset, text=f"{offset.text} + {self.layouts[read.name].size} * copy")
            self.scopes.line(
                f"{total.text} = {COMBINE[kind].format(total.text, self._load(read.name, other, contiguous).text)}"
            )
        return total

    def enter(self, stack: ExitStack, waiting: list[Expr], closed: set[Expr], masks: list[Fragment]) -> None:
        """Apply the conditions whose loops are all open: as an `if`, or as a mask where they differ between lanes."""
        for condition in [part for part in waiting if not symbols(part) & closed]:
            waiting.remove(condition)
            if (code := self.expressions.test(condition)).is_vector:
                masks.append(code)
            else:
                stack.enter_context(self.scopes.block(f"if {code.text}:", condition=condition))

    def _descend(
        self, stack: ExitStack, loops: Sequence[Axis], lane: Expr | None, waiting: list[Expr], closed: set[Expr]
    ) -> list[Fragment]:
        masks: list[Fragment] = []
        for loop in loops:
            stack.enter_context(self.open(loop, loop.index == lane))
            closed.remove(loop.index)
            self.stop_early(loop, waiting)
            self.enter(stack, waiting, closed, masks)
        return masks

    def stop_early(self, axis: Axis, conditions: Iterable[Expr]) -> None:
        """Leave the loop just opened at a limit that data gives, since none of its later points could meet it."""
        is_lane = self.lane is not None and self.lane.axis == axis
        first = axis.lo + self.lane.width * self.lane.counter if self.lane and is_lane else axis.index
        loops = (*self.around.loops, *(scope.axis for scope in self.scopes.stack if scope.axis))
        scalars = {loop.index for loop in loops if is_lane or self.lane is None or loop != self.lane.axis}
        for limit in conditions if self.may_break and not axis.is_example else ():
            is_limit = is_op(limit, ops.LE, ops.LT) and reads(limit) and all(map(is_index, limit.args))
            if is_limit and symbols(limit) <= scalars and slope(limit.args[0] - limit.args[1], axis.index) == 1:
                beyond = self.expressions.test(ops.NOT(substitute(limit, {axis.index: first})))
                with self.scopes.block(f"if {beyond.text}:"):
                    self.scopes.line("break")

    def statement(self, node: Assignment) -> None:
        equation = node.equation
        waiting, closed = list(conjuncts(equation.guard)), {loop.index for loop in equation.loops}
        masks: list[Fragment] = []
        with ExitStack() as stack:
            self.enter(stack, waiting, closed, masks)
            moving = sorted(equation.free, key=lambda loop: (not loop.is_example, loop.index in equation.at))
            masks += self._descend(stack, moving, node.lane, waiting, closed)
            value = self._reduction(node, waiting, closed) if equation.bound else self.expressions.real(equation.body)
            target = Read(equation.tensor, *equation.at)
            if node.forwards:
                if not value.text.isidentifier():
                    value = self.scopes.assign(equation.tensor + "_", replace(value, level=self.scopes.level))
                self.scopes.stack[-1].known[target] = value
            if node.stored:
                self.write(target, equation.op, node.start, value, masks)

    def _reduction(self, node: Assignment, waiting: list[Expr], closed: set[Expr]) -> Fragment:
        equation = node.equation
        identity, own_lane = self.expressions.real(IDENTITY[equation.op]), node.lane in closed
        is_vector = own_lane or self.lane is not None
        start = Fragment(f"spread({identity.text})" if is_vector else identity.text, self.scopes.level, is_vector)
        total = self.scopes.assign("total", start)
        length = volume(loop for loop in equation.bound if not loop.is_example)
        is_long = equation.op == Combine.SUM and length > cost_model.LONG_SUM_TERMS
        if is_long:  # a long sum is added up in chunks, or its late terms would be lost to rounding
            earlier = self.scopes.assign("earlier", start).text
            terms = self.scopes.assign("terms", Fragment("0", self.scopes.level)).text
        with ExitStack() as stack:
            grouped = any(layout.group > 1 for layout in self.layouts.values())
            loops = sorted(equation.bound, key=lambda loop: (loop.index == node.lane) != (loop.is_example and grouped))
            masks = self._descend(stack, loops, node.lane, waiting, closed)
            if own_lane and self.lane and self.lane.left:
                masks.append(Fragment(f"first_lanes({self.lane.left.text})"))
            term = self.expressions.real(equation.body)
            text = (
                f"select({_all(masks)}, {term.text}, {identity.text})"
                if masks
                else term.within(SUM if equation.op == Combine.SUM else ATOM)
            )
            self.scopes.line(f"{total.text} = {COMBINE[equation.op].format(total.text, text)}")
            if is_long:
                self.scopes.line(f"{terms} += 1")
                with self.scopes.block(f"if {terms} % {cost_model.SUM_CHUNK} == 0:"):
                    self.scopes.line(f"{earlier}, {total.text} = {earlier} + {total.text}, {start.text}")
        if is_long:
            self.scopes.line(f"{total.text} = {earlier} + {total.text}")
        return Fragment(f"lanes_{equation.op}({total.text})", total.level) if own_lane else total

    def write(self, target: Read, kind: EquationKind, start: Start, value: Fragment, masks: list[Fragment]) -> None:
        (offset, contiguous), buffer, lane = self.address(target), self.buffer(target.name), self.lane

        def combined(old: str, new: Fragment) -> str:
            if start == Start.OVERWRITE:
                return new.text
            both = COMBINE[kind].format(old, new.within(ATOM))
            return both if start == Start.ACCUMULATE else f"select({self.ambient(FRESH)} == 1, {new.text}, {both})"

        if lane is None:
            self.scopes.line(f"{buffer}[{offset.text}] = {combined(f'{buffer}[{offset.text}]', value)}")
        elif contiguous and not offset.is_vector:
            old = f"load({buffer}, {offset.text})"
            new = f"select({_all(masks)}, {combined(old, value)}, {old})" if masks else combined(old, value)
            if lane.left and not lane.axis.is_example and not self._has_room(target, lane.axis):
                self.scopes.line(f"store_first({buffer}, {offset.text}, {new}, {lane.left.text})")
            else:
                self.scopes.line(f"store({buffer}, {offset.text}, {new})")
        else:  # two lanes may aim at one element, so they go one by one
            here = self.scopes.level
            parts = {"places": offset, "values": value, **({"mask": Fragment(_all(masks))} if masks else {})}
            picked = [f"pick({self.scopes.assign(k, replace(v, level=here)).text}, lane)" for k, v in parts.items()]
            lanes = self.layouts[target.name].lanes
            with ExitStack() as stack:
                stack.enter_context(
                    self.scopes.block(
                        f"for lane in range({f'minimum({lanes}, {lane.left.text})' if lane.left else lanes}):"
                    )
                )
                for mask in picked[2:]:
                    stack.enter_context(self.scopes.block(f"if {mask}:"))
                self.scopes.line(f"{buffer}[{picked[0]}] = {combined(f'{buffer}[{picked[0]}]', Fragment(picked[1]))}")

    def _has_room(self, target: Read, axis: Axis) -> bool:
        layout = self.layouts[target.name]
        last = layout.tensor.axes[-1]
        return layout.has_padded_rows and (target.args[-1], last.lo, last.hi) == (axis.index, axis.lo, axis.hi)


COPIES = sp.Dummy("copies", integer=True, positive=True)
"""How many workers have partial sums."""


def _clamped(subscript: Expr, axis: Axis) -> Expr:
    if (
        is_op(subscript, ops.MAXIMUM)
        and subscript.args[0] == axis.lo
        and is_op(inner := subscript.args[1], ops.MINIMUM)
        and inner.args[0] == axis.hi
    ):
        return subscript
    return ops.MAXIMUM(axis.lo, ops.MINIMUM(axis.hi, subscript))


def _all(masks: Sequence[Fragment]) -> str:
    return masks[0].text if len(masks) == 1 else " & ".join(mask.within(ATOM) for mask in masks)


def citation(equation: Equation) -> str:
    """The user's own line, made safe to stand in a comment."""
    if equation.span is None:
        return equation.note
    text = "".join(character if character.isprintable() else " " for character in equation.span.text)
    origin = f"{equation.span.source.name.rpartition('/')[2]}:{equation.span.line}"
    origin = "".join(character for character in origin if character.isprintable())
    return (
        f"{origin}: {equation.note + ' of ' if equation.note else ''}{text if len(text) < 150 else text[:147] + '...'}"
    )
