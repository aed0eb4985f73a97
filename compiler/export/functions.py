"""The functions that an exported module has, each as a graph: first values, the forward pass, and updates."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import sympy as sp

from eqc.compiler.driver import entry_points
from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.expand.step_to_ssa import Timeline
from eqc.compiler.expand.substitution import expand_bars
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, STEPS, TRAINING
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Assign, Equation, Program, Tensor, indices

from .arrays import layout
from .arrays.arithmetic import cast, choose
from .arrays.graph import Fn, Kind, Node, Source, named, number
from .lower.block import Block
from .lower.inputs import IN_TRAINING, counter, input_value, source_node
from .lower.recurrences import lower_sweep
from .passes.draws import with_pins
from .passes.pipeline import prepared

STEP = "step"


@dataclass(frozen=True)
class Function:
    outputs: Mapping[str, Node]
    assigned: Mapping[str, Node] = field(default_factory=dict)
    """New values of parameters and state."""


def stored_names(program: Program) -> list[str]:
    return [name for name, t in program.tensors.items() if t.role in (Role.PARAM, Role.STATE) and "." not in name]


def _lowered(entry: Entry) -> Function:
    program, laws = prepared(entry.with_program(entry.program))
    graphs = {name: entry.program.tensors[name] for name in entry.graphs}
    inputs = {name: input_value(tensor, laws, graphs) for name, tensor in program.tensors.items() if tensor.is_input}
    scalars = {TRAINING: IN_TRAINING, STEPS: counter(STEP)}
    block = Block(program, inputs, scalars, lower_sweep).lower()

    def as_stored(name: str, like: Tensor) -> Node:
        return cast(block.array(name), Kind.INT if like.domain.is_integer else Kind.REAL)

    outputs = {}
    for key, name in entry.outputs.items():
        like, own = entry.program.tensors.get(key), entry.program.definitions[name]
        x = as_stored(name, like) if like and like.is_input else block.array(name)
        outputs[key] = named(x, key, own[0].span) if "." in name and key not in entry.program.tensors and own else x
    return Function(outputs, {key: as_stored(name, entry.program.tensors[key]) for key, name in entry.commits.items()})


def first_values(program: Program) -> Function:
    """One that is made from data is NaN without it."""
    names = stored_names(program)
    entry = entry_points.first_values(program, names)
    declared = replace(entry.program, tensors={**entry.program.tensors, **{n: program.tensors[n] for n in names}})
    values = dict(_lowered(Entry(declared, {}, entry.outputs)).assigned)
    owners = {x: name for name, x in reversed(values.items())}
    shared = {x for name, x in values.items() if owners[x] != name and x.fn != Fn.FULL}
    values = {name: named(x, owners[x], None) if x in shared else x for name, x in values.items()}
    for name, source in entry.outputs.items():
        givens = [t for t in entry.program.ancestors([source]) if entry.program.tensors[t].role == Role.GIVEN]
        for given in givens:
            missing = layout.full(number(sp.nan if values[name].kind == Kind.REAL else -1), ())
            values[name] = choose(source_node(Source.IS_GIVEN, given, kind=Kind.BOOL), values[name], missing)
    return Function(values)


class Step:
    """A spec's training step: its objectives, and the `update` statements round them.

    Updates of state that come first, as a batch normalisation's do, are part of the forward pass while it trains.
    """

    def __init__(
        self, program: Program, objectives: Mapping[int, str], outputs: Mapping[str, str], graphs: Sequence[str]
    ) -> None:
        """The `graphs` are given by their edges."""
        self.graphs = dict.fromkeys(graphs, 0)
        self.program, self.objectives, self.outputs = expand_bars(with_pins(program)), objectives, outputs
        self.training = self.program.with_equations(e.substitute({TRAINING: ONE}) for e in self.program.equations)
        lines = [line for line in program.step if isinstance(line, Assign) and line.statement not in objectives]
        self.updates = {k: list(own) for k, own in groupby(lines, lambda line: line.statement)}
        self.leading: list[Assign] = []
        for statement in range(min(objectives, default=0)):
            if not self._fits_in_forward(self.updates.get(statement, [])):
                break
            self.leading += self.updates.pop(statement, [])

    def _fits_in_forward(self, lines: Sequence[Assign]) -> bool:
        def givens(names: Iterable[str]) -> set[str]:
            tensors = (self.program.tensors[name] for name in self.program.ancestors(names))
            return {tensor.name for tensor in tensors if tensor.role == Role.GIVEN and "." not in tensor.name}

        targets = (self.program.tensors[target] for line in lines for target in line.sources)
        sources = [source for line in lines for source in line.sources.values()]
        return all(t.role != Role.PARAM for t in targets) and givens(sources) <= givens(self.outputs.values())

    def forward(self) -> Function:
        timeline = _after(Timeline(self.program, self.training), self.leading)
        commits = timeline.commits
        timeline.current = {}
        for name in filter(commits.__contains__, self.training.ancestors(self.objectives.values())):
            old, new = self.program.tensors[name], timeline.builder.tensors[commits[name]]
            body = ops.select(ops.NE(TRAINING, 0), new.read(*indices(old.axes)), old.read())
            timeline.current[name] = timeline.builder.define_over(old.axes, Equation(name, (), (), body)).name
        now = _now(timeline, list(self.outputs.values()))
        outputs = {key: now[name] for key, name in self.outputs.items()}
        return _lowered(Entry(timeline.builder.program(), outputs, commits, self.graphs))

    def update(self, statement: int) -> Function:
        timeline = _after(Timeline(self.training), self.updates[statement])
        return _lowered(Entry(timeline.builder.program(), {}, timeline.commits, self.graphs))


def _now(timeline: Timeline, names: Sequence[str]) -> dict[str, str]:
    """The copies of what the user has named keep those names."""
    now, tensors = timeline.now(timeline.program.ancestors(names), 0), timeline.builder.tensors
    for name, copy in now.items():
        if timeline.program.tensors[name].role == Role.DEFINED:
            tensors[copy] = replace(tensors[copy], role=Role.DEFINED)
    return now


def _after(timeline: Timeline, lines: Iterable[Assign]) -> Timeline:
    for line in lines:
        assign(timeline, line)
    return timeline


def assign(timeline: Timeline, line: Assign) -> None:
    """Each new value gets a line of its own, under its target's name."""
    _now(timeline, list(line.sources.values()))
    timeline.assign(replace(line, statement=0))
    for name in map(timeline.current.__getitem__, line.sources):
        timeline.builder.tensors[name] = replace(timeline.builder.tensors[name], role=Role.DEFINED)
