"""The chosen formulas as printed lines: named, cut into pieces, put in the order of a backward pass, and lifted."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Axis, Tensor, indices, reachable
from eqc.compiler.ir.traversal import rebuild, substitute
from eqc.compiler.render.derivation.formulas import notation
from eqc.compiler.render.derivation.formulas.binders import Formula, Known, bind, is_on_indices, joined, moved, split
from eqc.compiler.render.derivation.formulas.range_splitting import may_hold, pieces
from eqc.compiler.render.derivation.formulas.selection import Selection
from eqc.compiler.render.derivation.formulas.simplify import negated
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, SpecError

from . import layout_tree, scalar_layout
from .matrix_notation import MatrixLifter
from .names import Spelling, letter_of
from .subscripts import Leaves, Shape, members


class Page:
    def __init__(self, selection: Selection, roots: Sequence[str], spelling: Spelling, claims: bool = False) -> None:
        """For `claims`, the derivative by a new name is a new name too: the spec's loss does not read that one.

        So is a derivative for one draw, where the roots are means over the draws.
        """
        passes = selection.passes
        self.selection, self.spelling, self.top, self.passes = selection, spelling, selection.top, passes
        self.lines, self.roots = selection.chosen, roots
        shown = {n: d for n, d in passes.derivatives.items() if not claims or d.by.name in selection.named}
        shown = {n: d for n, d in shown.items() if not passes.means or n in roots or n not in passes.adjoints}
        self.averaged = {*roots, *(shown[root].of.name for root in roots)} if passes.means else set()
        self.leaves = Leaves(spelling, members(passes.program, spelling), shown)
        for name, derivative in passes.derivatives.items():  # as in the tensor that it is taken by
            counted = {derivative.by.args[k] for k in self.leaves.members[derivative.by.name]}
            axes = passes.program.tensors[name].axes
            self.leaves.members[name] = {k for k, a in enumerate(axes) if a.is_example or a.index in counted}
        for name in sorted(self.lines, key=lambda name: (name in passes.adjoints, self._position(name))):
            if name not in shown and name not in roots:
                self._invent(name)
        self.lifter = MatrixLifter(self.leaves, selection.plain, passes.adjoints)
        self.parts = {name: self._pieces(name) for name in list(self.lines)}
        self._drop_unread()
        for name, own in list(self.parts.items()):
            self.parts[name] = [replace(x, body=self._hoisted(x.body, self.top.over(x.axes), name)) for x in own]

    def _position(self, name: str) -> tuple[int, int]:
        """Where in the spec it was made."""
        name = self.passes.derivatives[name].by.name if name in self.passes.derivatives else name
        tensor = self.top.world.tensors[name]
        spans = [e.span.start for e in self.passes.program.definitions.get(name, ()) if e.span]
        start = max(spans) if spans else tensor.span.start if tensor.span else 0
        return start, list(self.top.world.tensors).index(name)

    def _invent(self, name: str) -> None:
        tensor, derivative = self.top.world.tensors[name], self.passes.derivatives.get(name)
        if derivative:
            stem = self.spelling.accented(self.leaves.entity(derivative.by.name).name.stem, "bar")
        elif is_op(body := self.lines[name].body, notation.ARGMAX, notation.ARGMIN):
            stem = self.spelling.accented(letter_of(body.args[2][0]), "hat")
        else:
            stem = self.spelling.new(name.partition(".")[0], len(tensor.axes) - len(self.leaves.members[name]) == 2)
        line = self.lines[name]
        silent = tensor.examples < 2 and all(a.index in symbols(line.body) for a in line.axes[: tensor.examples])
        shown = () if silent else (Entity(Name(replace(stem, primes=9)), EntityKind.EXAMPLE),)
        self.leaves.invented[name] = Entity(Name(stem), EntityKind.DEFINED, examples=shown)

    def printed(self, names: Container[str]) -> Iterator[layout_tree.Line]:
        """The lines of these tensors: new names of the forward pass, then the backward pass, then the roots."""
        parts, roots = self.parts, self.roots

        forward = sorted((name for name in parts if name not in self.passes.adjoints), key=self._position)
        inner = sorted(
            (n for n in parts if n in self.passes.adjoints and n not in roots), key=self._position, reverse=True
        )
        for group in components([*forward, *inner, *(name for name in roots if name in parts)], self.needs):
            looped = bool(group[1:]) or group[0] in self.needs(group[0])
            backward = looped and group[0] in self.passes.adjoints and self._reads_ahead(group, parts)
            way = -1 if backward else 1
            entries = [(name, part) for name in self._within_a_step(group, parts) for part in parts[name][::way]]
            downward = backward or (not looped and any(self._stage(*entry) == 0 for entry in entries))
            entries.sort(key=lambda entry: looped and self._is_carried(*entry))
            for name, part in sorted(entries, key=lambda entry: self._stage(*entry) * (-1 if downward else 1)):
                if name in names:
                    yield self._line(name, part, backward)

    def needs(self, name: str) -> list[str]:
        return [read.name for part in self.parts.get(name, ()) for read in reads(part.body) if read.name in self.parts]

    def value(self, name: str, label: layout_tree.Node, rank: int, row: bool, guard: Expr) -> layout_tree.Line:
        """A root that has no name, and whose last `rank` axes are a vector's or a matrix's."""
        (part,), tensor = self.parts[name], self.top.world.tensors[name]
        outer, own = part.axes[: len(part.axes) - rank], part.axes[len(part.axes) - rank :]
        known = self.top.over(part.axes).where(
            substitute(guard, dict(zip(indices(tensor.axes), indices(part.axes), strict=True)))
        )
        body = self.selection.backward(part.body, known)
        first, second, *_ = (*own, None, None)
        right = self.lifter(body, (None, first) if row else (first, second), known) if rank <= 2 else None
        left = label if right else layout_tree.Element(label, tuple(layout_tree.Index(axis.index) for axis in own))
        read = Read(name, *indices(part.axes))
        quantifiers = tuple(
            replace(self._quantifier(read, a, known, False), essential=True) for a in outer if not a.is_example
        )
        line = layout_tree.Line(left, right or self.lifter.scalar(body, known), quantifiers, False)
        return self.spelling.lettered(line, outer if right else part.axes)

    def _within_a_step(self, group: Sequence[str], parts: Mapping[str, list[Formula]]) -> list[str]:
        """Each after what it reads of the same step."""

        def needs(name: str) -> list[str]:
            time_axis = min(self.leaves.members[name] - {*range(self.top.world.tensors[name].examples)}, default=None)
            axes = [] if time_axis is None else [(part, part.axes[time_axis]) for part in parts[name]]
            return [other for other in group if any(0 in _steps(part, [other], axis) for part, axis in axes)]

        return [name for inner in components(sorted(group, key=self._position, reverse=True), needs) for name in inner]

    def _is_carried(self, name: str, part: Formula) -> bool:
        """Is it made only of the step before? Then it is written as the next step's, and comes last."""
        counted = (part.axes[k] for k in self.leaves.members[name])
        return self._is_state(name) and any(set(_steps(part, self.passes.adjoints, a)) == {1} for a in counted)

    def _is_state(self, name: str) -> bool:
        """Is it written as the derivative by something that the spec defines?"""
        by = self.leaves.derivatives[name].by.name if name in self.leaves.derivatives else ""
        return by in self.selection.named and not self.passes.program.tensors[by].is_input

    def _pieces(self, name: str) -> list[Formula]:
        line = self.lines[name]
        simplify = self.selection.backward if name in self.passes.adjoints else self.selection.plain
        found = pieces(line, self.top, simplify)
        if name in self.leaves.invented:  # a digit on the left is a label, unless another piece has a letter there
            lettered = all(any(part.axes[k].size != 1 for part in found) for k in range(len(line.axes)))
            blocks = len(line.axes) - 1 not in self.leaves.members[name] and len({p.axes[-1:] for p in found}) > 1
            return found if lettered and not blocks else [line]
        return found if name in self.leaves.derivatives else [line]

    def _drop_unread(self) -> None:
        """Nobody asks for the derivative by h₀ = 0."""
        parts, roots = self.parts, self.roots
        uses = [use for own in parts.values() for part in own for use in self.top.over(part.axes).reads(part.body)]
        for name in (name for name in parts if name in self.leaves.derivatives and name not in roots):
            parts[name] = [p for p in parts[name] if any(r.name == name and may_hold(p, r, known) for r, known in uses)]

    def _reads_ahead(self, group: Sequence[str], parts: Mapping[str, list[Formula]]) -> bool:
        steps = [step for name in group for part in parts[name] for step in _steps(part, group)]
        return not steps or any(step > 0 for step in steps)

    def _stage(self, name: str, part: Formula) -> int:
        """−1 for a piece that is only the start of an axis, and 1 for one that is only its end."""
        for whole, own in zip(self.lines[name].axes, part.axes, strict=True):
            if own.size == 1 and whole.size != 1:
                return -1 if own.lo.is_Number and (own.lo == whole.lo or not whole.hi.is_Number) else 1
        return 0

    def _hoisted(self, expr: Expr, known: Known, line: str) -> Expr:
        """A function's argument that has no matrix form gets a name, which is defined element by element."""
        if not any(is_op(node, notation.ARRAY) for node in nodes(expr)):
            return expr
        if is_op(expr, *notation.BINDERS):
            axes, body, guard, inner = known.open(expr)
            return bind(
                expr.operator, axes, self._hoisted(body, inner.where(guard), line), self._hoisted(guard, inner, line)
            )
        contexts = [known.where(*split(expr)[0])] * len(expr.args)
        if is_op(expr, ops.SELECT):
            contexts = [known, known.where(expr.args[0]), known.where(negated(expr.args[0]))]
        arguments = [self._hoisted(x, inner, line) for x, inner in zip(expr.args, contexts, strict=True)]
        for k, array in enumerate(arguments):
            joins = (
                expr.operator == notation.BUILTIN and expr.args[0].name == "concat"
                if is_op(array, notation.ARRAY)
                else None
            )
            if joins is not None and not (
                scalar_layout.joined_array(self.lifter, array, len(expr.args[2]), known)
                if joins
                else scalar_layout.argument(self.lifter, array, known)
            ):
                arguments[k] = self._named_array(array, known, line)
        return rebuild(expr, arguments)

    def _named_array(self, array: Expr, known: Known, line: str) -> Expr:
        own, body, _, _ = known.open(array)
        used, context = set(symbols(array)), list[Axis]()
        for axis in reversed(known.axes):
            if axis.index in used and axis.index not in indices(context):
                context.insert(0, axis)
                used |= symbols(axis.size)
        context.sort(key=lambda axis: not axis.is_example)
        tests = (
            c
            for c in known.conditions
            if is_on_indices(c) and {x for x in symbols(c) if x in indices(known.axes)} <= used
        )
        axes, name = (*context, *own), f"argument.{len(self.lines)}"
        self.lines[name] = Formula(axes, self.selection.plain(joined(tests, [body]), self.top.over(axes)))
        self.top.world.tensors[name] = Tensor(name, axes, span=self.top.world.tensors[line].span)
        self.leaves.members[name] = set(range(len(context)))
        self._invent(name)
        self.parts[name] = [self.lines[name]]
        return bind(notation.ARRAY, own, Read(name, *indices(axes)))

    def _line(self, name: str, part: Formula, backward: bool) -> layout_tree.Line:
        defines = name in self.leaves.invented
        subscripts, body, axes = list(indices(part.axes)), part.body, list(part.axes)
        for k, (whole, axis) in enumerate(zip(self.lines[name].axes, part.axes, strict=True)):
            steps = set(_steps(part, self.passes.adjoints, axis))
            if axis.size == 1 and (whole.size != 1 or not defines):
                values, axes = {axis.index: axis.lo}, [other for other in axes if other.index != axis.index]
            elif steps == {1} and self._is_state(name) and k in self.leaves.members[name]:  # ∂L/∂f_{k−1} from ∂L/∂f_k
                values = {axis.index: axis.index - 1}
                axes = [Axis(a.index, a.lo + 1, a.hi + 1) if a.index == axis.index else a for a in axes]
            else:
                continue
            subscripts[k], body, axes = values[axis.index], substitute(body, values), moved(axes, values)
        left, known = Read(name, *subscripts), self.top.over(axes)
        line = min(self._forms(left, body, axes, known, defines, backward), key=lambda form: form[0], default=None)
        if line is None:
            raise SpecError(
                Diagnostic(Code.UNSUPPORTED, f"the derivative cannot be written in the language: {left} = {body}")
            )
        _, best, free = line
        if name in self.averaged and self._is_drawn(body):
            best = replace(best, right=layout_tree.Call(self.spelling.needed("E", "blackboard"), (best.right,)))
        return self.spelling.lettered(best, free)

    def _is_drawn(self, body: Expr) -> bool:
        def sources(name: str) -> list[str]:
            if name in self.lines:
                return [] if name in self.averaged else [read.name for read in reads(self.lines[name].body)]
            return self.passes.program.sources(name) if name in self.passes.program.tensors else []

        found = reachable((read.name for read in reads(body)), sources)
        return any(self.top.world.tensors[name].role == Role.RANDOM for name in found)

    def _forms(
        self, left: Read, body: Expr, axes: Sequence[Axis], known: Known, defines: bool, backward: bool
    ) -> Iterator[tuple[float, layout_tree.Line, Sequence[Axis]]]:
        """The line with two, one and none of its last axes lifted."""
        own = [axis for axis in axes if not axis.is_example]
        shapes: list[Shape] = [(own[-2], own[-1]), (own[-1], own[-2])] if own[1:] else []
        shapes += [(own[-1], None), (None, own[-1])] if own else []
        for shape in (*shapes, (None, None)):
            lifted = [axis for axis in shape if axis]
            target = self.leaves.read(left, shape, known, self.lifter.scalar)
            partly = target is not None and any(
                isinstance(x, layout_tree.Chain) or x == layout_tree.SKIP for x in layout_tree.walk(target)
            )
            if target is None or (defines and partly):
                continue
            if defines and any(axis.lo != ONE for axis in lifted):
                continue
            if right := (self.lifter.sized if defines else self.lifter)(body, shape, known):
                rest = [axis for axis in axes if axis not in lifted]
                quantifiers = (self._quantifier(left, axis, known, backward) for axis in rest if not axis.is_example)
                line = layout_tree.Line(target, right, tuple(quantifiers), defines)
                yield (
                    layout_tree.weight(target)
                    + 4 * partly
                    + layout_tree.weight(right) * (1.0 if lifted else 1.3)
                    - 2 * len(lifted),
                    line,
                    rest,
                )

    def _quantifier(self, left: Read, axis: Axis, known: Known, backward: bool) -> layout_tree.Quantifier:
        position = next(k for k, subscript in enumerate(left.args) if axis.index in symbols(subscript))
        counted = position in self.leaves.members[left.name]
        partial = not known.same_range(axis, known.world.axes_at(left)[position])
        first, last, step = (
            (axis.hi, axis.lo, -1)
            if backward and counted and (partial or known.axes[0 + known.axes[0].is_example] == axis)
            else (axis.lo, axis.hi, 1)
        )
        listed = [first, last] if step == 1 and first.is_Number else [first, first + step, last]
        members = tuple(self.lifter.scalar(member, known) for member in listed)
        return layout_tree.Quantifier(layout_tree.Index(axis.index), members, counted or partial)


def _steps(part: Formula, names: Sequence[str] | set[str], axis: Axis | None = None) -> Iterator[Expr]:
    """How far from the element written those of the named tensors lie that are read."""
    for read in (read for read in reads(part.body) if read.name in names):
        for own in [axis] if axis else part.axes:
            yield from (
                gap for subscript in read.args if (gap := subscript - own.index).is_Integer and (axis or gap != 0)
            )
