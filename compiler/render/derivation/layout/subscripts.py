"""Reads of tensors as names with subscripts. The axes that are lifted to a vector or a matrix get none."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.ir.expr import Read, reads, symbols
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.program import Axis, Program, indices
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.render.derivation.backward import Derivative
from eqc.compiler.render.derivation.formulas.binders import Known
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, SpecError

from . import layout_tree
from .names import Spelling

Scalar = Callable[[Expr, Known], layout_tree.Node]
Shape = tuple[Axis | None, Axis | None]
"""The axes along the rows and along the columns. A column has only the first, and a scalar has neither."""


def along(expr: Expr, axis: Axis | None) -> bool:
    return axis is not None and axis.index in symbols(expr)


def members(program: Program, spelling: Spelling) -> dict[str, set[int]]:
    """For each tensor, the axes that count layers, steps or examples. A reader wants those as subscripts."""
    found = {name: set(range(tensor.examples)) for name, tensor in program.tensors.items()}
    cyclic = {name for group in components(program.tensors, program.sources) if group[1:] for name in group}
    for name, tensor in program.tensors.items():
        first, own, entity = tensor.examples, program.definitions[name], spelling.entities.get(name)
        if entity and entity in spelling.formulas.values:
            among_labels = (entity.name.sup + entity.name.sub).count(None)
            whole = tensor.family if first + tensor.family < len(tensor.axes) else among_labels
            found[name] |= {*range(first, first + whole)}
            found[name] |= {len(tensor.axes) - 1 - k for k in spelling.formulas.values[entity].recurring}
        if (name in cyclic or name in program.sources(name)) and own[1:] and own[0].op == Combine.ASSIGN:
            found[name] |= {k for k in range(len(tensor.axes)) if any(not e.at[k].is_Dummy for e in own)}
        found[name] |= {k for k, a in enumerate(tensor.axes) if any(a.index in symbols(b.size) for b in tensor.axes)}
    changed = True
    while changed:
        changed = False
        for equation in program.equations:
            counted = (x.args[k] for x in equation.reads for k in found[x.name] if k < len(x.args))
            letters = {
                index for subscript in counted if not reads(subscript) for index in symbols(subscript) if index.is_Dummy
            }
            moving = ({x for x in symbols(subscript) if x.is_Dummy} for subscript in equation.at)
            new = {k for k, own in enumerate(moving) if own and own <= letters} - found[equation.tensor]
            tensor = program.tensors[equation.tensor]
            if tensor.role != Role.TEMPORARY:
                new = {k for k in new if k < tensor.examples + tensor.family}
            found[equation.tensor] |= new
            changed |= bool(new)
    return found


@dataclass
class Leaves:
    spelling: Spelling
    members: dict[str, set[int]]
    derivatives: Mapping[str, Derivative]
    """The tensors that are written as derivatives."""
    invented: dict[str, Entity] = field(default_factory=dict)

    def entity(self, name: str) -> Entity:
        if entity := self.invented.get(name) or self.spelling.entities.get(name):
            return entity
        raise SpecError(
            Diagnostic(
                Code.UNSUPPORTED,
                f"the derivative needs {name.removesuffix('_outer')}, which the spec hides or does not import",
            )
        )

    def read(self, read: Read, shape: Shape, known: Known, scalar: Scalar) -> layout_tree.Node | None:
        """None if the axes of `shape` are not whole axes or slices of the tensor, or lie the other way."""
        axes = [axis for axis in shape if axis]
        node, row = self._written(read, axes, known, scalar, False)
        return node if len(axes) != 1 or row == (shape[0] is None) else None

    def whole(self, read: Read, axes: Sequence[Axis], known: Known, scalar: Scalar) -> layout_tree.Node | None:
        """A tensor of any rank, for a function's argument. A vector is a column."""
        node, row = self._written(read, axes, known, scalar, True)
        return layout_tree.transposed(node) if node and row and len(axes) == 1 else node

    def _written(
        self, read: Read, axes: Sequence[Axis], known: Known, scalar: Scalar, every: bool
    ) -> tuple[layout_tree.Node | None, bool]:
        """The tree, and whether it is a row."""
        if not (derivative := self.derivatives.get(read.name)):
            return self.name(read, axes, known, scalar, every), self.is_row(read, axes)
        at = dict(zip(indices(known.world.tensors[read.name].axes), read.args, strict=True))
        y, x = (substitute(end, at) for end in (derivative.of, derivative.by))
        up, down = ([axis for axis in axes if axis.index in symbols(end)] for end in (y, x))
        flipped = self.spelling.formulas.has_numerator_layout
        of, by = self.name(y, up, known, scalar, every), self.name(x, down, known, scalar, every)
        node = (
            layout_tree.Partial(of, by) if of and by and list(axes) == (up + down if flipped else down + up) else None
        )
        return node, self.is_row(y, up) if up else self.is_row(x, down) != flipped

    def gives_range(self, read: Read, position: int) -> bool:
        """The axis of a recurrence never does."""
        value = self.spelling.formulas.values.get(entity) if (entity := self.spelling.entities.get(read.name)) else None
        return (
            len(read.args) - 1 - position not in value.recurring if value else position not in self.members[read.name]
        )

    def is_row(self, read: Read, axes: Sequence[Axis]) -> bool:
        value = self.spelling.formulas.values.get(self.entity(read.name))
        return bool(value and value.row and len(axes) == 1 and axes[0].index in symbols(read.args[-1]))

    def name(
        self, read: Read, axes: Sequence[Axis], known: Known, scalar: Scalar, every: bool
    ) -> layout_tree.Name | None:
        """With `every`, the axes that count layers can be lifted too."""
        tensor, entity = known.world.tensors[read.name], self.entity(read.name)
        ranges = known.world.axes_at(read)
        fixed = {k - tensor.examples for k in self.members[read.name] if not every}
        items = subscripts(ranges[tensor.examples :], axes, known, scalar, fixed)
        if items is None or len(items) < (entity.name.sup + entity.name.sub).count(None):
            return None
        primes = [axis.index.name.count("'") for axis in tensor.axes[: tensor.examples]]
        written = [example.name.stem.primes for example in entity.examples]
        order = [primes.index(k) for k in written] if sorted(written) == sorted(primes) else range(len(primes))
        silent = len(primes) == 1 and not entity.examples
        name = self.spelling.name(entity, items, [layout_tree.Index(read.args[k], silent) for k in order], len(axes))
        return replace(name, part=0 < len(axes) < len(ranges) - len(self.members[read.name]))


def subscripts(
    ranges: Sequence[Axis], axes: Sequence[Axis], known: Known, scalar: Scalar, fixed: set[int] | None = None
) -> list[layout_tree.Node] | None:
    """The subscripts that leave just `axes`, in their order. `ranges` has each subscript, with its axis's ends."""
    items: list[layout_tree.Node] = []
    waiting = list(axes)
    for position, subscript in enumerate(ranges):
        moving = [axis for axis in axes if axis.index in symbols(subscript.index)]
        if not moving:
            items.append(scalar(subscript.index, known))
            continue
        if moving != waiting[:1] or position in (fixed or ()) or slope(subscript.index, moving[0].index) != 1:
            return None
        axis = waiting.pop(0)
        ends = (substitute(subscript.index, {axis.index: end}) for end in (axis.lo, axis.hi))
        part = Axis(axis.index, *(min(end, sp.expand_mul(end), key=lambda x: len(str(x))) for end in ends))
        if known.same_range(part, subscript):
            items.append(layout_tree.SKIP)
        elif reads(subscript.index) or part.size.is_negative:
            return None
        else:
            items.append(layout_tree.Chain((scalar(part.lo, known), scalar(part.hi, known)), (":",)))
    while items and items[-1] == layout_tree.SKIP:
        items.pop()
    return None if waiting else items
