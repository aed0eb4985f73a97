"""An objective's rule, as two functions of the parameters: its first state, and one step."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from sympy import Expr

from eqc.compiler.expand.specialise import boxed
from eqc.compiler.expand.step_to_ssa import Timeline
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import STEPS, Read, is_op, nodes, symbols
from eqc.compiler.ir.kinds import Combine, Role, SetKind
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import ENTRIES, Builder, Equation, Objective, Program, Tensor
from eqc.compiler.ir.traversal import replace_nodes, transform

from . import operators
from .arrays.graph import Source
from .functions import Function, assign
from .lower.block import Block
from .lower.inputs import counter, input_value, source_node
from .lower.recurrences import lower_sweep
from .lower.values import Value
from .operators import refusal
from .passes.draws import hoist_draws

PHI, GRADIENT, TIME = "phi", "gradient", "t"


class Reach(StrEnum):
    """What φ is, each time that the rule is called."""

    ENTRIES = auto()
    """Any array, since the rule treats each entry alone."""
    MEMBER = auto()
    """A matrix, or whatever else the rule declares."""
    JOINED = auto()
    """All the parameters, end to end."""


@dataclass(frozen=True)
class Rule:
    objective: Objective
    reach: Reach
    start: Function
    step: Function
    """Its output is the new φ, and it assigns the state."""
    sizes: Sequence[Expr]
    """The length of each axis of φ."""
    settings: Sequence[str]
    """The constants that it reads."""
    bounds: Mapping[str, tuple[float | None, float | None]]
    """Of the parameters that have any."""
    evaluates: bool
    """Does it need the objective itself, or a gradient at other parameters?"""


def rule_of(program: Program, objective: Objective, params: Sequence[Tensor]) -> Rule:
    """`program` has its sizes, and still has the rule as it is written."""
    phi, own = program.tensors[objective.phi], set(objective.tensors)
    program, laws = hoist_draws(_with_requests_answered(program, objective))
    timeline = Timeline(program)
    for line in objective.lines:
        assign(timeline, line)
    states = [name for name in objective.tensors if program.tensors[name].role == Role.STATE]
    results = {name: timeline.current.get(name, name) for name in (phi.name, *states)}
    starts = {name: program.initial[name] for name in states}
    whole = timeline.builder.program().pruned([*results.values(), *starts.values()])
    whole = whole.with_equations(boxed(e.map(lambda expr: transform(expr, _without_stops))) for e in whole.equations)
    inputs = {}
    for name, tensor in whole.tensors.items():
        if tensor.is_input and tensor.role != Role.CONST and name not in {*own, *laws, GRADIENT}:
            raise refusal(f"a rule that reads {name}", objective.span)
        if tensor.is_input:
            inputs[name] = _input(tensor, objective, laws)
    block = Block(whole, inputs, {STEPS: counter(TIME)}, lower_sweep).lower()
    new, first = ({_stem(key): block.array(name) for key, name in names.items()} for names in (results, starts))
    evaluates = any(
        is_op(x, operators.LOSS_AT, operators.GRADIENT_AT) for x in nodes(*(e.body for e in whole.equations))
    )
    is_joined = evaluates or bool(laws) or not all(_is_entrywise(e) for e in whole.equations)
    if objective.extents and (evaluates or laws):
        raise refusal("a rule on each matrix that draws or evaluates the objective", objective.span)
    return Rule(
        objective,
        Reach.MEMBER if objective.extents else Reach.JOINED if is_joined else Reach.ENTRIES,
        Function({}, first),
        Function({PHI: new.pop(_stem(phi.name))}, new),
        [axis.size for axis in phi.axes],
        [name for name in inputs if whole.tensors[name].role == Role.CONST],
        {param.name: ends for param in params if (ends := _bounds(param, objective)) != (None, None)},
        evaluates,
    )


def _stem(name: str) -> str:
    return name.partition(".")[0]


def _without_stops(expr: Expr) -> Expr:
    return expr.args[0] if is_op(expr, ops.SG) else expr


def _input(tensor: Tensor, objective: Objective, laws: Mapping[str, str]) -> Value:
    if tensor.role == Role.CONST or tensor.name in laws:
        return input_value(tensor, laws)
    source = Source.STORED if tensor.role == Role.STATE else Source.ARGUMENT
    name = PHI if tensor.name == objective.phi else _stem(tensor.name)
    return Value(source_node(source, name, [axis.size for axis in tensor.axes]), tensor.axes)


def _with_requests_answered(program: Program, objective: Objective) -> Program:
    """The gradient at φ becomes an input. It is of the objective as written, so under `maximize` its sign changes."""
    constants = [e for e in program.equations if e.tensor in objective.tensors]
    builder, phi = Builder(program.with_equations(())), program.tensors[objective.phi]
    builder.tensors[GRADIENT] = replace(phi, name=GRADIENT, role=Role.GIVEN)
    builder.tensors[objective.loss] = replace(program.tensors[objective.loss], role=Role.TEMPORARY)
    points = {e.tensor: e.body.args[2].name for e in constants if _is_trial(e.body, objective)} | {
        objective.loss: phi.name
    }
    sign, axis = 1 if objective.shown == objective.loss else -1, phi.axes[0].fresh()
    moved = any(objective.phi in line.sources for line in objective.lines[:-1])
    for name, point in points.items():
        body = sign * operators.LOSS_AT(Read(point, axis.index), axis.index)
        builder.equations.append(Equation(name, (), (axis,), body, Combine.MAX, span=objective.span))
    for equation in (e for e in constants if e.tensor not in points):

        def answered(request: Expr, equation: Equation = equation) -> Expr | None:
            if is_op(request, ops.PARTIAL) and points.get(request.args[0].name) == request.args[1].name:
                at = request.args[1]
                if at.name == phi.name and not (moved and _is_read_after_a_move(equation.tensor, program, objective)):
                    return sign * Read(GRADIENT, *at.args)
                return sign * operators.GRADIENT_AT(at, at.args[0])
            if is_op(request, ops.NEAREST, ops.PARTIAL, ops.REPLACED, ops.DRAWN):
                what = "nearest" if is_op(request, ops.NEAREST) else "a derivative other than the gradient of L"
                raise refusal(f"a rule that uses {what}", equation.span or objective.span)
            return None

        builder.equations.append(replace(equation, body=replace_nodes(equation.body, answered)))
    outside = program.ancestors(
        read.name
        for e in builder.equations
        for read in e.reads
        if read.name in program.tensors and read.name not in {*points, *objective.tensors}
    )
    builder.equations += [e for e in program.equations if e.tensor in outside]
    return builder.program()


def _is_read_after_a_move(name: str, program: Program, objective: Objective) -> bool:
    first = next(k for k, line in enumerate(objective.lines) if objective.phi in line.sources)
    return name in program.ancestors(
        source for line in objective.lines[first + 1 :] for source in line.sources.values()
    )


def _is_trial(body: Expr, objective: Objective) -> bool:
    is_bar = is_op(body, ops.REPLACED) and len(body.args) == 3 and not body.args[2].args
    return is_bar and (body.args[0].name, body.args[1].name) == (objective.loss, objective.phi)


def _is_entrywise(equation: Equation) -> bool:
    """Is each tensor a number or like φ, and each entry made of its own?"""
    accesses: Iterable[Read] = (Read(equation.tensor, *equation.at), *equation.reads)
    entry = tuple(loop.index for loop in equation.loops if loop.hi == ENTRIES)
    bare = replace_nodes(equation.body + equation.guard, lambda x: Read(x.name) if isinstance(x, Read) else None)
    is_plain = len(entry) == len(equation.loops) <= 1 and not equation.bound and equation.op not in PRIMITIVES
    return (
        is_plain and all(read.args in ((), entry) for read in accesses) and symbols(bare).isdisjoint({ENTRIES, *entry})
    )


def _bounds(param: Tensor, objective: Objective) -> tuple[float | None, float | None]:
    domain = param.domain
    ends = zip((domain.lo, domain.hi), domain.open_ends, strict=True)
    if domain.kind != SetKind.REAL or any(end is not None and (is_open or not end.is_Number) for end, is_open in ends):
        hint = "only a closed interval is; or write the parameter as a function of a free one, such as \\exp[s]"
        raise refusal(f"a rule that keeps {param.name} in its set", objective.span, hint)
    lo, hi = (None if end is None else float(end) for end in (domain.lo, domain.hi))
    return lo, hi
