"""The entries with which a sequence is continued from caches, where its equations can be shown to be causal."""

from __future__ import annotations

from dataclasses import dataclass, replace

from eqc.compiler.analysis.causality import Clock, Timing, time_axes, timing
from eqc.compiler.analysis.cost_model import extent
from eqc.compiler.analysis.uses import uses, without_unused_elements
from eqc.compiler.ir.expr import DATA_SIZE, EXAMPLES, ONE, Read, Stage
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Builder, Domain, Equation, Program, indices
from eqc.compiler.ir.traversal import replace_reads
from eqc.compiler.kernel_lib.kinds import FAILED, TAKEN
from eqc.compiler.rewrite.incremental import Chunk, cache_of
from eqc.compiler.rewrite.masks import masks_to_guards

from .entry_points import Entry, evaluation
from .instrumentation import observed
from .pass_manager import LoweringTarget
from .pipeline import lower


@dataclass(frozen=True)
class Decoder:
    whole: Entry
    """For one sequence and all its positions."""
    source: str
    output: str
    checks: tuple[str, ...]
    """Each has, for each position, the number of a failure there."""
    timing: Timing

    @property
    def length(self) -> int:
        return extent(self.whole.program.tensors[self.source].axes[0])

    @property
    def caches(self) -> dict[str, tuple[list[int], int]]:
        """The shape of each, and its axis of positions."""
        found = {}
        for name in self.timing.carried:
            axis, shape = self.timing.clocks[name].axis, list(map(extent, self.whole.program.tensors[name].axes))
            shape[axis or 0 : 0 if axis is None else axis + 1] = [self.length]
            found[cache_of(name)] = shape, axis or 0
        return found

    def entry(self, width: int) -> Entry:
        """Gives each cache's rows for the next `width` positions. For one position, it gives the output as well."""
        chunk = Chunk(self.whole.program, self.timing, self.length, width)
        outputs = {cache_of(name): chunk.copy(name, Domain()) for name in self.timing.carried}
        if width == 1:
            outputs[self.output] = self.whole.outputs[self.output]
        for name in (*self.checks, *(chunk.early[name] for name in self.checks if name in chunk.early)):
            check = chunk.builder.tensors[name]
            chunk.builder.equations.append(
                Equation(FAILED, (), check.axes, check.read(), Combine.MIN, note=Origin.CHECK)
            )
        if FAILED in self.whole.outputs:
            outputs[FAILED] = FAILED
        entry = replace(self.whole, outputs=outputs, refreshed=frozenset([self.source, TAKEN, *self.caches]))
        return entry.with_program(observed("decode", "chunk", chunk.builder.program, entry.stage))


def decoder(program: Program, source: str, output: str, target: LoweringTarget) -> Decoder | None:
    """`source` and `output` have a value at each position of each example. None if they may not be causal.

    The equations are stabilised first, since the stabiliser could not look through a cache.
    """
    entry = replace(evaluation(program, [output]), refreshed=frozenset([source]))
    entry = lower(entry, target, until=Stage.DIFFERENTIATED)
    program, result = entry.program, entry.outputs[output]
    matrices = (loop for e in program.equations if e.op in PRIMITIVES for loop in e.loops[-2:])
    if source not in program.ancestors([result]) or any(loop.is_example for loop in matrices):
        return None
    program = masks_to_guards(_for_one_example(program))
    program = without_unused_elements(program, set(program.descendants([source])) - {source, *entry.results})
    program, checks = _with_checks_by_position(program, source, result)
    found = timing(program, source, [result, *checks])
    return Decoder(replace(entry, program=program), source, output, checks, found) if found else None


def _for_one_example(program: Program) -> Program:
    def alone(read: Read) -> Read:
        return Read(read.name, *read.args[program.tensors[read.name].examples :])

    def without_examples(equation: Equation) -> Equation:
        first = dict.fromkeys([EXAMPLES, DATA_SIZE, *(loop.index for loop in equation.loops if loop.is_example)], ONE)
        equation = replace(equation, at=alone(Read(equation.tensor, *equation.at)).args)
        return equation.substitute(first).map(lambda expr: replace_reads(expr, alone))

    tensors = {name: replace(tensor, axes=tensor.axes[tensor.examples :]) for name, tensor in program.tensors.items()}
    return replace(program, tensors=tensors, equations=tuple(map(without_examples, program.equations)))


def _with_checks_by_position(program: Program, source: str, result: str) -> tuple[Program, tuple[str, ...]]:
    """FAILED sums up all positions. Each equation of it that the source reaches gets a tensor with an axis of them."""
    varying, axes = set(program.descendants([source])), {**time_axes(program, source, [result]), source: 0}
    builder, checks = Builder(program, keep_equations=False), []
    for equation in program.equations:
        if equation.tensor != FAILED or varying.isdisjoint(read.name for read in equation.reads):
            builder.equations.append(equation)
            continue
        times = [
            (Clock(axes[read.name]).time(read.args), region) for read, region in uses(equation) if read.name in axes
        ]
        positions = [loop for loop in equation.loops if all(r.bounds(loop.index - time)[0] >= 0 for time, r in times)]
        check = builder.declare(FAILED, positions[:1])
        builder.equations.append(replace(equation, tensor=check.name, at=indices(check.axes)))
        checks.append(check.name)
    return builder.program(), tuple(checks)
