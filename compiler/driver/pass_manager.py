"""Passes and phases as data, and what runs them: an entry and a phase in, the entry after that phase out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import cycle

from eqc.compiler.autodiff.reverse import varied
from eqc.compiler.guard.failures import Reason
from eqc.compiler.ir.expr import Stage
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Equation, Program, Tensor
from eqc.compiler.kernel_lib.kinds import FAILED

from .entry_points import Entry
from .instrumentation import observed


class LoweringTarget(Enum):
    """What the lowered Program is for. The CPU, CUDA and the interpreter run the same one."""

    FLOAT32 = auto()
    FLOAT64 = auto()
    READING = auto()
    """It is shown and never run, so it needs no checks."""
    TRACING = auto()
    """It is interpreted to find the first NaN, so each of the user's equations stays one of its own."""
    EXPORTING = auto()
    """Another framework runs it, and people read it: it has no checks, and keeps the user's names."""

    @property
    def digits(self) -> int:
        """The bits of the mantissa."""
        return 24 if self is LoweringTarget.FLOAT32 else 53

    @property
    def has_checks(self) -> bool:
        return self in (LoweringTarget.FLOAT32, LoweringTarget.FLOAT64)


class Lowering:
    """What a pass may know besides the Program."""

    def __init__(self, entry: Entry, target: LoweringTarget) -> None:
        self.entry, self.target = entry, target
        self.results = frozenset([*entry.results, FAILED])
        tensors = entry.program.tensors
        self.graphs: dict[str, tuple[Tensor, int]] = {
            name: (tensors[name], count) for name, count in entry.graphs.items() if name in tensors
        }
        self.reasons: list[Reason] = list(entry.reasons)
        """Why the Program may fail. A pass that adds a check adds its reason."""

    def kept(self, program: Program) -> frozenset[str]:
        """The tensors that must stay as they are: the results, and those that a derivative is taken by."""
        named = (name for name, tensor in program.tensors.items() if tensor.role in (Role.DEFINED, Role.RANDOM))
        return self.results | varied(program) | frozenset(named if self.target is LoweringTarget.EXPORTING else ())

    def entry_of(self, program: Program) -> Entry:
        outputs = {**self.entry.outputs, FAILED: FAILED} if FAILED in program.tensors else self.entry.outputs
        return replace(self.entry, outputs=outputs, reasons=tuple(self.reasons)).with_program(program)


Condition = Callable[[Program, Lowering], bool]


def _always(program: Program, lowering: Lowering) -> bool:
    return True


@dataclass(frozen=True)
class Pass:
    name: str
    run: Callable[[Program, Lowering], Program]
    when: Condition = _always


class Repeat(Enum):
    ONCE = auto()
    WHILE = auto()
    """For as long as the phase's condition holds."""
    TO_FIXED_POINT = auto()


@dataclass(frozen=True)
class Phase:
    name: str
    steps: tuple[Pass | Phase, ...]
    when: Condition = _always
    repeat: Repeat = Repeat.ONCE
    reaches: Stage | None = None
    """The stage of the Program from the end of this phase on."""


class PassManager:
    def __init__(self, entry: Entry, target: LoweringTarget) -> None:
        self.lowering, self.program, self.stage = Lowering(entry, target), entry.program, entry.stage

    @property
    def entry(self) -> Entry:
        return replace(self.lowering.entry_of(self.program), stage=self.stage)

    def run(self, step: Pass | Phase, within: str = "") -> None:
        if not step.when(self.program, self.lowering):
            return
        if isinstance(step, Pass):
            self.program = observed(within, step.name, lambda: self._after(step), self.stage)
            return
        within = within or step.name
        if step.repeat is Repeat.TO_FIXED_POINT:
            self._to_fixed_point(step, within)
        else:
            self._once(step, within)
            while step.repeat is Repeat.WHILE and step.when(self.program, self.lowering):
                self._once(step, within)
        if step.reaches:
            self.stage = step.reaches
            observed(within, "end", lambda: self.program, self.stage)

    def _after(self, step: Pass) -> Program:
        return self.lowering.entry_of(step.run(self.program, self.lowering)).program

    def _once(self, phase: Phase, within: str) -> None:
        for step in phase.steps:
            self.run(step, within)

    def _to_fixed_point(self, phase: Phase, within: str) -> None:
        """Stops when a step meets equations that it has met before, since nothing new can follow."""
        seen: set[tuple[int, tuple[Equation, ...]]] = set()
        for position, step in cycle(enumerate(phase.steps)):
            if (state := (position, self.program.equations)) in seen:
                return
            seen.add(state)
            self.run(step, within)
