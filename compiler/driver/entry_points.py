"""The things that a model is asked to compute, each as a Program with named outputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy import Expr

from eqc.compiler.expand.step_to_ssa import Timeline
from eqc.compiler.expand.substitution import expand_bars
from eqc.compiler.guard.failures import Reason
from eqc.compiler.guard.stored_values import with_checks
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRAINING, ZERO, Read, Stage
from eqc.compiler.ir.kinds import Combine, Origin, Role
from eqc.compiler.ir.program import Assign, Builder, Equation, Program, Tensor, indices
from eqc.compiler.ir.traversal import replace_reads

COTANGENT = "cotangent.0"


@dataclass(frozen=True)
class Entry:
    program: Program
    outputs: Mapping[str, str]
    """The tensor that holds each result, by the name that the caller knows it under."""
    commits: Mapping[str, str] = field(default_factory=dict)
    """For each input that is overwritten at the end, the tensor with its new value."""
    graphs: Mapping[str, int] = field(default_factory=dict)
    """The graphs that are given sparse, with the number of entries in each one's pattern."""
    is_data_parallel: bool = False
    """Several processes divide the examples among them."""
    reasons: tuple[Reason, ...] = ()
    """Why it may fail. If there are any, it has the output FAILED."""
    refreshed: frozenset[str] = frozenset()
    """The inputs that the caller changes between steps. If there are any, what depends on none is computed once."""
    stage: Stage = Stage.ENTRY
    """How far it has been lowered."""

    @property
    def results(self) -> list[str]:
        return [*self.outputs.values(), *self.commits.values()]

    def with_program(self, program: Program) -> Entry:
        return replace(self, program=program.pruned([*self.results, *self.commits]))


def _prepared(program: Program, pinned: Sequence[str], training: Expr) -> Program:
    """A pinned draw is an input like any other."""
    tensors = {name: replace(t, role=Role.GIVEN) if name in pinned else t for name, t in program.tensors.items()}
    equations = tuple(e.substitute({TRAINING: training}) for e in program.equations if e.tensor not in pinned)
    return expand_bars(replace(program, tensors=tensors, equations=equations))


def as_evaluated(program: Program, pinned: Sequence[str] = ()) -> Program:
    """Outside a training step."""
    return _prepared(program, pinned, ZERO)


def with_outputs(builder: Builder, outputs: Mapping[str, str], commits: Mapping[str, str]) -> Entry:
    """Each output is a copy, so that the passes are free to rewrite what it copies."""
    copies = {}
    for name, source in outputs.items():
        tensor = builder.tensors[source]
        copies[name] = builder.declare(source, tensor.axes, like=tensor).name
        span = next((equation.span for equation in builder.equations if equation.tensor == source), tensor.span)
        builder.equations.append(Equation(copies[name], indices(tensor.axes), tensor.axes, tensor.read(), span=span))
    return Entry(builder.base, copies, commits).with_program(builder.program())


def evaluation(program: Program, names: Sequence[str], pinned: Sequence[str] = ()) -> Entry:
    return with_outputs(Builder(as_evaluated(program, pinned)), {name: name for name in names}, {})


def gradient(program: Program, of: str, by: Sequence[str], pinned: Sequence[str] = ()) -> Entry:
    """`of` is a scalar."""
    builder = Builder(as_evaluated(program, pinned))
    return with_outputs(builder, {name: _request(builder, of, name) for name in by}, {})


def pullback(program: Program, of: str, by: Sequence[str], pinned: Sequence[str] = ()) -> Entry:
    """The gradient of the sum of `of`, with each element weighted by the input COTANGENT."""
    builder = Builder(as_evaluated(program, pinned))
    result = builder.tensors[of]
    weights = builder.tensors[COTANGENT] = Tensor(COTANGENT, result.axes, Role.GIVEN)
    kind = Combine.SUM if result.axes else Combine.ASSIGN
    total = builder.define_over(
        (), Equation(of, (), result.axes, weights.read() * result.read(), kind, span=result.span)
    )
    return with_outputs(builder, {name: _request(builder, total.name, name) for name in by}, {})


def _request(builder: Builder, of: str, by: str) -> str:
    tensor = builder.tensors[by]
    request = Equation("d_" + by, (), (), ops.PARTIAL(Read(of), tensor.read()), span=builder.tensors[of].span)
    return builder.define_over(tensor.axes, replace(request, note=Origin.GRADIENT)).name


def overview(program: Program, names: Sequence[str], losses: Sequence[str], params: Sequence[str]) -> Entry:
    """For reading: the named tensors themselves, and the gradient of each loss."""
    builder = Builder(as_evaluated(program))
    gradients = {f"d{loss.partition('.')[0]}/d{by}": _request(builder, loss, by) for loss in losses for by in params}
    outputs = {**{name: name for name in names}, **gradients}
    return Entry(builder.base, outputs).with_program(builder.program())


def first_values(program: Program, names: Sequence[str]) -> Entry:
    """A first value that is made of another parameter is made of that one's first value."""
    program = as_evaluated(program)

    def at_start(read: Read) -> Expr:
        stored = program.tensors[read.name].role in (Role.PARAM, Role.STATE)
        return Read(program.initial[read.name], *read.args) if stored else read

    equations = (equation.map(lambda expr: replace_reads(expr, at_start)) for equation in program.equations)
    return with_outputs(Builder(program.with_equations(equations)), {name: program.initial[name] for name in names}, {})


def step(program: Program, losses: Mapping[int, str], pinned: Sequence[str] = ()) -> Entry:
    """One training step. Its output `loss` is the first objective, before that statement changes anything."""
    timeline, outputs = Timeline(_prepared(program, pinned, ONE)), dict[str, str]()
    for line in program.step:
        assert isinstance(line, Assign)
        if line.statement in losses and not outputs:
            outputs["loss"] = timeline.now([losses[line.statement]], line.statement)[losses[line.statement]]
        timeline.assign(line)
    commits = timeline.commits
    return with_outputs(timeline.builder, with_checks(timeline.builder, outputs, commits), commits)
