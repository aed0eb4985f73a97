"""Turns each `minimize` into plain assignments: its rule, written out for each parameter.

A rule's φ is one long vector, so each of its tensors becomes one tensor for each parameter, and a sum over φ becomes a
sum over them all. A rule that declares φ as a matrix is copied whole for each parameter instead. One that holds a
matrix over all the parameters, as Newton's method does, cannot be split, so there the parameters are really joined.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Op, Operator, Read, is_op, nodes, operator_of, reads, symbols
from eqc.compiler.ir.kinds import Origin, Role, SetKind
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import ENTRIES, Assign, Axis, Builder, Equation, Objective, Program, Tensor, indices
from eqc.compiler.ir.traversal import replace_nodes, replace_reads, substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from .definite import DefiniteBrakes
from .flatten_parameters import joined_rule
from .membership import checked, checked_starts
from .minibatches import weighted_loss
from .projections import along_set, kept_in_sets, nearest
from .specialise import boxed

_NOTES: dict[Operator | None, Origin] = {ops.PARTIAL: Origin.GRADIENT, ops.REPLACED: Origin.TRIAL}


def apply_rules(program: Program) -> Program:
    own = {name for statement in program.step if isinstance(statement, Objective) for name in statement.tensors}
    builder = Builder(program.with_equations(equation for equation in program.equations if equation.tensor not in own))
    initial, step, objectives = dict(program.initial), list[Assign](), set[int]()
    for statement in program.step:
        if isinstance(statement, Objective):
            loss = weighted_loss(builder, program, statement.loss)
            weighted = _descending(program, statement, loss)
            if _holds_matrix(program, statement):
                lines, definite = list(joined_rule(weighted, statement, builder)), {}
            else:
                rule = _Rule(weighted, statement, builder, initial)
                lines, definite = list(rule.assignments()), rule.definite
            step += kept_in_sets(builder, statement, lines, initial, loss, definite)
            objectives |= {line.statement for line in lines}
        else:
            step.append(statement)
    step, initial = checked(builder, step, objectives), checked_starts(builder, initial)
    return replace(builder.program(), initial=initial, step=tuple(step))


def _descending(program: Program, objective: Objective, loss: str) -> Program:
    """The rule's L is `loss`, and its derivatives are noted as gradients of an objective."""

    def renamed(expr: Expr) -> Expr:
        return replace_reads(expr, lambda read: Read(loss) if read.name == objective.loss else read)

    def adapted(equation: Equation) -> Equation:
        note = _NOTES.get(operator_of(equation.body), equation.note)
        return replace(equation.map(renamed), note=note)

    own = set(objective.tensors)
    return program.with_equations(adapted(e) if e.tensor in own else e for e in program.equations)


def _holds_matrix(program: Program, objective: Objective) -> bool:
    equations = [equation for name in objective.tensors for equation in program.definitions[name]]
    shapes = [*(program.tensors[name].axes for name in objective.tensors), *(e.loops for e in equations)]
    factorised = (loop for equation in equations if equation.op in PRIMITIVES for loop in equation.loops[-2:])
    return any(sum(a.hi == ENTRIES for a in axes) > 1 for axes in shapes) or any(a.hi == ENTRIES for a in factorised)


class _Rule:
    def __init__(self, program: Program, objective: Objective, builder: Builder, initial: dict[str, str]) -> None:
        self.program, self.objective, self.builder, self.initial = program, objective, builder, initial
        self.params = [program.tensors[name] for name in objective.params]
        self.total = sp.Integer(sum(volume(param.axes) for param in self.params))
        tensors = [program.tensors[name] for name in objective.tensors]
        if objective.extents:
            constant = {*(t.name for t in tensors if t.role == Role.CONST)}
            constant |= {initial[name] for name in constant}
            bars = (e for e in program.equations if is_op(e.body, ops.REPLACED))
            constant |= {e.tensor for e in bars if e.body.args[0].name not in objective.tensors}
            self.split = {tensor.name for tensor in tensors} - constant
        else:
            self.split = {tensor.name for tensor in tensors if any(axis.hi == ENTRIES for axis in tensor.axes)}

    def assignments(self) -> Iterator[Assign]:
        for name in self.objective.tensors:
            self._declare(self.program.tensors[name])
            for equation in self.program.definitions[name]:
                copies = list(self._equations(equation))
                self.builder.equations += copies
        for line in self.objective.lines:
            sources = {self._name(t, p): self._name(s, p) for t, s in line.sources.items() for p in self.params}
            yield replace(line, sources=sources)

    def _name(self, name: str, param: Tensor) -> str:
        return param.name if name == self.objective.phi else f"{name}.{param.name}" if name in self.split else name

    def _shape(self, param: Tensor) -> tuple[tuple[Axis, ...], Mapping[Expr, Expr]]:
        """The axes that a copy for this parameter gains, and the values of the rule's open sizes."""
        extents = self.objective.extents
        if not extents:
            return param.axes, {ENTRIES: self.total}
        own = param.axes[param.family :] if len(param.axes) > param.family else param.axes
        sizes = dict(zip(extents, (axis.size for axis in own), strict=False))
        if [size if size.is_Integer else sizes.get(size) for size in extents] != [axis.size for axis in own]:
            message = f"{param.name} does not have the shape that this rule declares for φ"
            raise error_at(
                Code.SHAPE_MISMATCH, message, self.objective.span, "name the parameters that it suits with `over`"
            )
        return param.axes[: len(param.axes) - len(own)], {s: value for s, value in sizes.items() if s.is_Symbol}

    def _declare(self, tensor: Tensor) -> None:
        if tensor.name not in self.split:
            return
        del self.builder.tensors[tensor.name]
        source = self.initial.pop(tensor.name, None)
        for param in self.params if tensor.name != self.objective.phi else ():
            gained, sizes = self._shape(param)
            kept = [[a.map(partial(substitute, values=sizes))] if a.hi != ENTRIES else gained for a in tensor.axes]
            axes = (*(gained if self.objective.extents else ()), *(axis for group in kept for axis in group))
            name = self._name(tensor.name, param)
            self.builder.tensors[name] = replace(tensor, name=name, axes=axes)
            self.initial.update({name: self._name(source, param)} if source else {})

    def _equations(self, equation: Equation) -> Iterator[Equation]:
        if is_op(equation.body, ops.REPLACED):
            value, *names = equation.body.args
            pairs = []
            for old, new in zip(names[::2], names[1::2], strict=True):
                if old.name not in self.split:
                    pairs += [old, new]
                elif new.args:
                    raise error_at(
                        Code.RULE, "L is evaluated at one other point at a time", equation.span or self.objective.span
                    )
                else:
                    pairs += [Read(self._name(read.name, param)) for param in self.params for read in (old, new)]
            for copy in self._equations(replace(equation, body=value)):
                yield replace(copy, body=ops.REPLACED(copy.body, *pairs))
        elif is_op(equation.body, ops.NEAREST):
            yield from (self._nearest(equation, param) for param in self.params)
        elif self._is_gradient(equation) and self._scales_entries:
            for param in self.params:
                yield along_set(self.builder, param, self._copy(equation, param), self.definite.get(param.name))
        elif equation.tensor in self.split or any(loop.hi == ENTRIES for loop in equation.loops):
            yield from (self._copy(equation, param) for param in self.params)
        elif any(read.name in self.split for read in equation.reads):
            raise error_at(Code.RULE, "a rule treats all entries of φ alike", equation.span or self.objective.span)
        else:
            yield equation.substitute({ENTRIES: self.total})

    @cached_property
    def definite(self) -> dict[str, DefiniteBrakes]:
        """A rule that asks for the `nearest` point keeps off the edge itself, and needs the true gradient."""
        bodies = (e.body for name in self.objective.tensors for e in self.program.definitions[name])
        if self.objective.extents or not self._scales_entries or any(is_op(body, ops.NEAREST) for body in bodies):
            return {}
        params = (param for param in self.params if param.domain.kind == SetKind.SPD)
        return {
            p.name: DefiniteBrakes(self.builder, p, line.statement) for p in params for line in self.objective.lines[:1]
        }

    @cached_property
    def _scales_entries(self) -> bool:
        """Does it do more to vectors than add multiples of them?"""
        bodies = (e.body for name in self.objective.tensors for e in self.program.definitions[name])
        functions = (
            x for x in nodes(*bodies) if x.is_Pow or (isinstance(x, Op) and not is_op(x, ops.PARTIAL, ops.REPLACED))
        )
        return any(read.name in self.split for function in functions for read in reads(function))

    def _is_gradient(self, equation: Equation) -> bool:
        """Of one number, by the long vector φ or by a point like it."""
        if self.objective.extents or not is_op(equation.body, ops.PARTIAL):
            return False
        y, x = equation.body.args
        return not y.args and len(x.args) == 1 and x.name in self.split

    def _nearest(self, request: Equation, param: Tensor) -> Equation:
        """The copies of a tensor like φ have the parameter's shape, but may count its axes from elsewhere."""
        point, result = (self._name(name, param) for name in (request.body.args[0].name, request.tensor))
        axes = zip(param.axes, self.builder.tensors[point].axes, strict=True)
        at = tuple(own.index - own.lo + other.lo for own, other in axes)
        return replace(
            request, tensor=result, at=at, loops=param.axes, body=nearest(self.builder, param, Read(point, *at))
        )

    def _copy(self, equation: Equation, param: Tensor) -> Equation:
        gained, sizes = self._shape(param)
        gained = tuple(axis.fresh() for axis in gained)
        entry = next((loop for loop in equation.loops if loop.hi == ENTRIES), None)

        def renamed(node: Expr) -> Expr | None:
            if not (isinstance(node, Read) and node.name in self.split):
                return None
            if entry:
                subscripts = [new for old in node.args for new in (indices(gained) if old == entry.index else [old])]
                if entry.index not in node.args:
                    raise error_at(
                        Code.RULE, "a rule treats all entries of φ alike", equation.span or self.objective.span
                    )
            else:
                origins = param.axes[len(gained) :] if node.name == self.objective.phi else ()
                shifted = [subscript - 1 + axis.lo for subscript, axis in zip(node.args, origins, strict=False)]
                subscripts = [*indices(gained), *(shifted or node.args)]
            return Read(self._name(node.name, param), *subscripts)

        target = replace_nodes(Read(equation.tensor, *equation.at), renamed)
        copy = equation.map(lambda expr: replace_nodes(expr, renamed))
        if entry and entry.index in symbols(copy.body) | symbols(copy.guard):
            raise error_at(Code.RULE, "a rule treats all entries of φ alike", equation.span or self.objective.span)
        loops = (*gained, *(loop for loop in copy.loops if not entry or loop.index != entry.index))
        return boxed(replace(copy, tensor=target.name, at=target.args, loops=loops).substitute(sizes))
