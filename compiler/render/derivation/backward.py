"""Runs the compiler's calculus at symbolic sizes, and notes what each new tensor is the derivative of."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.autodiff.partials import partials
from eqc.compiler.autodiff.reverse import innermost, requests, varied
from eqc.compiler.autodiff.unmasked import Plain
from eqc.compiler.expand.substitution import expand_bars, widened_axes
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, Operator, Read, is_index, is_op, nodes, operator_of, reads, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind, MatrixOp, Role
from eqc.compiler.ir.ops import NO_BRANCH, conjuncts, select
from eqc.compiler.ir.program import Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import replace_nodes, substitute, transform
from eqc.compiler.rewrite.diagonals import store_diagonals
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at

_NOT_ACTIVATIONS = (ops.EXPM1, ops.LOG, ops.LOG1P, ops.LGAMMA)
_NONLINEAR = (
    ops.MAXIMUM,
    ops.MINIMUM,
    *(row for row in ops.OPERATORS.values() if row.is_builtin and row.slope and row not in _NOT_ACTIVATIONS),
)
"""The functions that serve as activations."""
NO_NOTATION: dict[EquationKind, str] = dict.fromkeys(
    (MatrixOp.SINGULAR_VALUES, MatrixOp.LEFT_VECTORS, MatrixOp.RIGHT_VECTORS), "a singular value decomposition"
)
"""The shapes of their results turn on which size is the larger."""
_REQUESTS: dict[Operator | None, str] = {ops.INTEGRAL: "an integral", ops.EXPECTED: "an expectation"}
_NO_RULE: dict[EquationKind, str] = {
    MatrixOp.EXPM: "a matrix exponential", MatrixOp.SPECTRAL_NORM: "a spectral norm", **NO_NOTATION,
}  # fmt: skip


@dataclass(frozen=True)
class Derivative:
    """What a tensor's element is, at the tensor's own indices."""

    of: Read
    by: Read


@dataclass
class Passes:
    """A Program, to which backward passes are added."""

    program: Program
    calls: dict[str, Expr] = field(default_factory=dict)
    """The mark that the elaborator left on each result of a call."""
    derivatives: dict[str, Derivative] = field(default_factory=dict)
    adjoints: set[str] = field(default_factory=set)
    """The tensors that carry the derivatives asked for. Those of an inner derivative are part of the forward pass."""
    symbols: dict[str, str] = field(default_factory=dict)
    """For the result of a derivative in the spec, an input that is printed as that derivative."""
    quotients: list[tuple[Equation, Read]] = field(default_factory=list)
    means: set[str] = field(default_factory=set)
    """The tensors that are expectations in the spec, and whose equations here are for one draw."""

    @staticmethod
    def of(program: Program, outputs: Iterable[str]) -> Passes:
        program = program.pruned(outputs)
        calls = {e.tensor: e.body for e in program.equations if is_op(e.body, ops.APPLIED)}
        if unspecified := next((e for e in program.equations if is_op(e.body, ops.CALL)), None):
            raise no_formula("an unspecified function", unspecified)
        # The copies that a bar makes are left without marks: a name inside the function may be the one replaced.
        bare = program.with_equations(e.map(lambda expr: transform(expr, _unmarked)) for e in program.equations)
        return Passes(expand_bars(bare), calls)

    def answer_requests(self, opaque: Iterable[str] = (), shown: bool = False) -> None:
        """Replace every derivative that the spec itself takes. `opaque` names will be differentiated by later.

        If they are to be `shown`, the outermost count as backward passes.
        """
        while True:
            self.program = store_diagonals(self.program, varied(self.program) | set(opaque), self.program.tensors)
            self.program = _with_arguments(self.program)
            if not requests(self.program):
                return
            others = (request.body.args[0].name for request in requests(self.program))
            self._backward(
                shown and set(self.program.ancestors(others)).isdisjoint(e.tensor for e in innermost(self.program))
            )

    def differentiate(self, of: str, by: Sequence[str], cut: Container[str] = ()) -> dict[str, str]:
        """The tensor of the derivative by each name. The names in `cut` count as inputs."""
        builder, value = Builder(self.program), self.program.tensors[of]
        asked = {}
        for name in by:
            extra, tensor = [axis.fresh() for axis in value.axes], self.program.tensors[name]
            axes = widened_axes(tensor, extra)
            asked[name] = builder.declare("d_" + name, axes, tensor.span)
            body = ops.PARTIAL(value.read(*indices(extra)), tensor.read())
            builder.equations.append(Equation(asked[name].name, indices(axes), axes, body, span=value.span))
        whole = builder.program()
        self.program = whole.with_equations(e for e in whole.equations if e.tensor not in cut)
        adjoint = self._backward(True) if by else {}
        self.program = self.program.with_equations(
            (*self.program.equations, *(e for e in whole.equations if e.tensor in cut))
        )
        for name, tensor in asked.items():
            if name not in adjoint:  # it is zero
                adjoint[name] = tensor.name
                self.derivatives[tensor.name] = Derivative(*whole.definitions[tensor.name][0].body.args)
                self.adjoints.add(tensor.name)
        return {name: adjoint[name] for name in by}

    def _backward(self, shown: bool) -> dict[str, str]:
        program, group = self.program, innermost(self.program)
        for request in group:
            y, x = request.body.args
            for name in set(program.ancestors([y.name])) & set(program.descendants([x.name])) - {x.name}:
                for equation in program.definitions[name]:
                    if what := _REQUESTS.get(operator_of(equation.body)) or _NO_RULE.get(equation.op):
                        raise no_formula(what, equation)
        plain = Plain(program, group)
        self.program, self.quotients = plain.answered(), self.quotients + plain.quotients
        if not shown:
            self._keep_as_written(request for request, found in group.items() if not found.recurs)
            return {}
        new = self.program.tensors.keys() - program.tensors.keys()
        self.adjoints |= new & set(self.program.descendants(plain.adjoint.values()))
        for name, adjoint in plain.adjoint.items() if not any(found.recurs for found in group.values()) else ():
            of, by = program.tensors[plain.value].read(*indices(plain.extra)), program.tensors[name].read()
            self.derivatives[adjoint] = Derivative(of, by)
        short = self._per_example() if plain.extra else {}
        return {name: short.get(adjoint, adjoint) for name, adjoint in plain.adjoint.items()}

    def _keep_as_written(self, answered: Iterable[Equation]) -> None:
        """The value of the spec's own derivative of one name by another is best shown as that derivative."""
        builder = Builder(self.program)
        for request in answered:
            if all("." not in read.name for read in request.body.args):
                own = builder.tensors[request.tensor]
                symbol = self.symbols[own.name] = builder.declare(own.name, own.axes).name
                builder.tensors[symbol] = replace(builder.tensors[symbol], role=Role.GIVEN)
                self.derivatives[symbol] = Derivative(*request.body.args)
        self.program = builder.program()

    def _per_example(self) -> Mapping[str, str]:
        """Where one example's value has no derivative by another's, keep one example axis. Gives the new names."""
        before, short = self.program, {}
        self.program = store_diagonals(before, frozenset(before.tensors.keys() - self.adjoints), before.tensors)
        self.adjoints |= self.program.tensors.keys() - before.tensors.keys()
        for name in [name for name in self.derivatives if self.program.definitions[name] != before.definitions[name]]:
            (dense, *others), axes = self.program.definitions[name], before.tensors[name].axes
            if others or dense.op != Combine.ASSIGN or not is_op(dense.body, ops.SELECT):
                continue
            ties = {tie.args[1]: tie.args[0] for tie in conjuncts(dense.body.args[0])}
            if all(axis.is_example for axis in axes if axis.index in ties):
                old, short[name] = self.derivatives.pop(name), dense.body.args[1].name
                self.derivatives[short[name]] = Derivative(substitute(old.of, ties), substitute(old.by, ties))
        return short

    def gradients(self, loss: str, by: Sequence[str], named: Container[str]) -> list[str]:
        """The tensors to print. If the loss adds up a named loss of each example, that one is differentiated first."""
        each = self._loss_of_one_example(loss, by, named)
        if each is None:
            return list(self.differentiate(loss, by).values())
        below = set(self.program.ancestors([each]))
        own = self.differentiate(each, [name for name in by if name in below])
        totals = self.differentiate(loss, [*by, each], cut={each})
        weight, builder = totals.pop(each), Builder(self.program)
        for name, derivative in list(self.derivatives.items()):
            if derivative.of.name == loss and derivative.by.name in below and name not in totals.values():
                del self.derivatives[name]  # it lacks the paths through the examples
        for name, part in own.items():
            axes = builder.tensors[part].axes
            body = Read(weight, axes[0].index) * builder.tensors[part].read()
            builder.equations = [e for e in builder.equations if e.tensor != totals[name] or e.op == Combine.SUM]
            builder.equations.append(Equation(totals[name], indices(axes[1:]), axes, body, Combine.SUM))
        self.program = builder.program()
        return [*own.values(), *totals.values()]

    def _loss_of_one_example(self, loss: str, by: Sequence[str], named: Container[str]) -> str | None:
        """A named scalar through which alone the examples reach the loss, linearly, and in which they do not mix."""
        program = self.program
        moved = set(program.descendants(by))
        if program.tensors[loss].axes or any(program.tensors[name].examples or program.sources(name) for name in by):
            return None
        for name in program.ancestors([loss]):
            tensor = program.tensors[name]
            if name in named and name in moved and len(tensor.axes) == tensor.examples == 1:
                cut = program.with_equations(e for e in program.equations if e.tensor != name)
                others = set(cut.ancestors([loss])) & moved - {name}
                inside = (e for n in set(program.ancestors([name])) & moved for e in program.definitions[n])
                mixed = any(
                    any(loop.is_example for loop in e.bound) or sum(loop.is_example for loop in e.loops) > 1
                    for e in inside
                )
                alone = not any(program.tensors[other].examples for other in others)
                if alone and not mixed and is_linear(cut, loss, {name}, moved):
                    return name
        return None


def is_linear(program: Program, value: str, inputs: set[str], varying: set[str]) -> bool:
    """Is `value` linear in `inputs`, with coefficients that depend neither on them nor on what is `varying`?"""
    carriers = set(program.descendants(inputs))
    above = [e for name in carriers.intersection(program.ancestors([value])) for e in program.definitions[name]]
    slopes = [x for e in above for terms in partials(e.body, ONE, carriers).values() for x in (*terms, *terms.values())]
    fixed = (carriers | varying).isdisjoint(read.name for read in reads(sp.Tuple(*slopes, *(e.guard for e in above))))
    return fixed and all(e.op in (Combine.ASSIGN, Combine.SUM) for e in above)


def _unmarked(node: Expr) -> Expr:
    """A norm loses its branch at 0, where its derivative is then undefined, as it is in print."""
    if is_op(node, ops.SELECT) and node.args[1] == 0 and is_op(root := node.args[2], ops.SQRT, ops.POW):
        positive = all(power.is_positive for power in root.args[1:])
        return root if positive and node.args[0] == ops.EQ(root.args[0], 0) else node
    if is_op(node, ops.SELECT) and node.args[2] == NO_BRANCH:  # the last branch may as well be `otherwise`
        return node.args[1] if reads(node.args[0]) else select(*node.args[:2])
    return node.args[0] if is_op(node, ops.APPLIED) else node


def _with_arguments(program: Program) -> Program:
    """A sum under a nonlinearity gets a tensor, so that its gradient can be found once, and be named."""
    builder = Builder(program, keep_equations=False)

    for equation in program.equations:
        limits = symbols(sp.Tuple(*(loop.size for loop in equation.loops if not is_op(loop.size, ops.ITEM))))
        plain = equation.guard == TRUE and not any(is_op(node, ops.SELECT) for node in nodes(equation.body))
        if equation.op in (Combine.ASSIGN, Combine.SUM) and plain and limits.isdisjoint(indices(equation.loops)):
            while sums := [
                x
                for node in nodes(equation.body)
                if is_op(node, *_NONLINEAR)
                for x in node.args
                if x.is_Add and reads(x)[1:] and not is_index(x)
            ]:
                argument = {sums[0]: builder.define(equation, sums[0])}
                equation = replace(equation, body=replace_nodes(equation.body, argument.get))
        builder.equations.append(equation)
    return builder.program()


def no_formula(what: str, equation: Equation) -> SpecError:
    message = f"the derivative passes through {what}, for which derive has no formula"
    return error_at(Code.UNSUPPORTED, message, equation.span)
