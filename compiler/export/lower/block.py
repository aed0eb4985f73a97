"""Lowers the equations of a Program in order, and keeps what is known of each tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import Sweep, order
from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.analysis.signs import Signs
from eqc.compiler.export.arrays.arithmetic import cast
from eqc.compiler.export.arrays.graph import Fn, Kind, Loop, Node, named
from eqc.compiler.export.arrays.layout import reordered_product
from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.kinds import Combine, EquationKind, Role
from eqc.compiler.ir.program import Equation, Program, Tensor, indices

from . import reading
from .formulas import Formulas, Surroundings
from .parts import Part, assembled, placed, scattered
from .reductions import value_of_equation
from .values import Value

LowerSweep = Callable[["Block", Sweep], None]


class Block:
    """The whole of a function, or one step of a recurrence."""

    def __init__(
        self, program: Program, inputs: Mapping[str, Value], scalars: Mapping[Expr, Node], lower_sweep: LowerSweep,
        outer: Block | None = None, loop: Loop | None = None,
    ) -> None:  # fmt: skip
        """What it neither computes nor has among its `inputs` is the `outer` block's."""
        self.program, self.scalars, self.lower_sweep, self.outer, self.loop = program, scalars, lower_sweep, outer, loop
        self.parts = {name: [Part(program.tensors[name].axes, value)] for name, value in inputs.items()}
        self.shortcuts: dict[str, Part] = {}
        """Some elements that a part holds too, in an array that costs less."""
        self.done: list[Equation] = []
        signs = outer.around.signs if outer else Signs(program)
        self.around: Surroundings = Surroundings(program, signs, scalars, self.read)

    def lower(self, items: Iterable[Equation | Sweep] | None = None) -> Block:
        for item in order(self.program) if items is None else items:
            if isinstance(item, Sweep):
                self.lower_sweep(self, item)
            else:
                self.add(item.tensor, self.part_of(item), item)
                self.done.append(item)
        return self

    def part_of(self, equation: Equation) -> Part:
        tensor, value = self.program.tensors[equation.tensor], value_of_equation(self.around, equation)
        if part := placed(value, equation, tensor):
            return part
        return Part(tensor.axes, scattered(value, equation, tensor, Formulas(self.around, equation).positions))

    def add(self, name: str, part: Part, equation: Equation) -> None:
        """A part of a tensor that the user has named gets that name, and has its axes in their declared order."""
        tensor = self.program.tensors[name]
        if tensor.role in (Role.DEFINED, Role.RANDOM, Role.CELL):
            fixed = [str(own.lo) for own, axis in zip(part.box, tensor.axes, strict=True) if own.size == 1 != axis.size]
            axes = tuple(
                a
                for a in part.box
                if a.index in part.value.indices or (part.value.node.fn == Fn.NUMBER and a.size != 1)
            )
            x = _as_declared(part.value.over(axes) if axes else part.value.node, tensor)
            part = Part(part.box, Value(named(x, "_".join([_stem(name), *fixed]), equation.span), axes))
        self.parts.setdefault(name, []).append(part)

    def _owner(self, name: str) -> Block:
        is_own = name in self.parts or self.program.definitions[name]
        return self if is_own or not self.outer or name not in self.outer.program.tensors else self.outer._owner(name)

    def op_of(self, name: str) -> EquationKind:
        return next((equation.op for equation in self.program.definitions[name]), Combine.ASSIGN)

    def whole(self, name: str, parts: Sequence[Part] | None = None) -> Value:
        """As far as it has been computed, along the tensor's own indices."""
        owner = self._owner(name)
        tensor, parts = owner.program.tensors[name], owner.parts.get(name, []) if parts is None else parts
        if len(parts) == 1 and parts[0].box == tensor.axes:
            return parts[0].value
        value = assembled(parts, tensor, owner.op_of(name))
        return value.map(lambda x: named(x, _stem(name), None)) if tensor.role == Role.DEFINED and parts else value

    def read(self, read: Read, formulas: Formulas) -> Value:
        owner, region = self._owner(read.name), Region(formulas.loops.values(), limits=formulas.region.limits)
        tensor, parts = owner.program.tensors[read.name], owner.parts.get(read.name, [])
        stored = None
        if parts[1:] or read.name in owner.shortcuts or (parts and parts[0].box != tensor.axes):
            bounds = [region.bounds(subscript) for subscript in read.args]
            parts = [part for part in parts if part.meets(bounds)]
            holding = [*filter(None, [owner.shortcuts.get(read.name)]), *(parts if len(parts) == 1 else ())]
            stored = next((part.value for part in holding if part.holds(bounds) and len(parts) <= 1), None)
        subscripts = dict(zip(indices(tensor.axes), read.args, strict=True))
        value = reading.read(stored or self.whole(read.name, parts), subscripts, formulas.loops, formulas.positions)
        uses = [
            other for reader in owner.program.readers[read.name] for other in reader.reads if other.name == read.name
        ]
        axes = tuple(axis for axis in formulas.order if axis in value.axes)
        turned = reordered_product(value.node, value.positions(axes)) if len(uses) == 1 else None
        return Value(turned, axes) if turned else value

    def array(self, name: str) -> Node:
        """A tensor with all its axes."""
        tensor = self.program.tensors[name]
        return _as_declared(self.whole(name).over(tensor.axes), tensor)


def _stem(name: str) -> str:
    return name.partition(".")[0]


def _as_declared(x: Node, tensor: Tensor) -> Node:
    """Classes are integers. Other whole numbers are left as they were computed."""
    return cast(x, Kind.INT) if tensor.domain.origin != sp.S.Zero else x
