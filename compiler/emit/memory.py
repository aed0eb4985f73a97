"""The slots of a generated module's `mem`, and the rest of its description that both back ends share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from eqc.compiler.analysis.cost_model import extent, volume
from eqc.compiler.ir.expr import nodes
from eqc.compiler.ir.program import Axis, Equation, Tensor
from eqc.compiler.kernel_lib.kinds import BufferKind
from eqc.compiler.schedule.layout import layout
from eqc.compiler.schedule.loop_ir import Kernel, Plan, Repeat, Step

from .profile_labels import Charge


@dataclass(frozen=True)
class Printed:
    """A plan as the templates take it."""

    name: str
    kernels: list[tuple[str, str, list[str]]]
    """Each function's name, parameters and lines."""
    memory: list[str]
    inputs: list[str]
    outputs: Mapping[str, str]
    changed: list[str]
    setup: list[str]
    steps: list[str]
    block: int
    group: int
    adapts: str
    is_cooperative: bool
    work: tuple[int, int]
    sections: list[list[Charge]]


class Memory:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.tensors = plan, dict(plan.tensors)
        self.layouts = {name: layout(self.tensors[name], plan.target) for name in plan.storage}
        self.slots: list[str] = []
        self.index = {name: self.add(self.describe(name, own.kind, own.life)) for name, own in plan.storage.items()}
        self.successors = {name: f"{name}.next" for name in plan.entry.commits if name in plan.target.in_place}
        """The name under which a step writes each input that it may only read."""
        for name, successor in self.successors.items():
            self.layouts[successor] = self.layouts[name]
            self.index[successor] = self.add(self.describe(name, BufferKind.SUCCESSOR))
        self.sections: list[list[Charge]] = []

    def add(self, description: str) -> int:
        self.slots.append(description)
        return len(self.slots) - 1

    def temporary(self, hint: str, axes: Iterable[Axis]) -> Tensor:
        tensor = Tensor(f"{hint}.{len(self.slots)}", tuple(axes))
        self.tensors[tensor.name], self.layouts[tensor.name] = tensor, layout(tensor, self.plan.target)
        self.index[tensor.name] = self.add(self.describe(tensor.name, BufferKind.WHOLE))
        return tensor

    def describe(self, name: str, kind: BufferKind, life: tuple[int, int] | None = None) -> str:
        tensor, own = self.tensors[name], self.layouts[name]
        shape = tuple(map(extent, tensor.axes[tensor.examples :]))
        visible = tensor.is_input or name in self.plan.entry.outputs.values()
        options = {
            "examples": tensor.examples,
            "kept": None if kind == BufferKind.WHOLE else kind.value,
            "origin": visible and int(tensor.domain.origin),
            "life": life,
        }
        given = "".join(f", {key}={value!r}" for key, value in options.items() if value)
        return f"Buffer({name!r}, {shape}, {tuple(map(int, own.strides[tensor.examples :]))}, {own.size}{given})"

    def printed(self, name: str, kernels: list[tuple[str, str, list[str]]], calls: Mapping[Kernel, str]) -> Printed:
        plan, equations = self.plan, self.plan.entry.program.equations
        by_example = [equation for equation in equations if any(loop.is_example for loop in equation.loops)]
        work = sum(map(_work, by_example)), sum(_work(equation) for equation in equations if equation not in by_example)
        inputs = [name for name, tensor in self.tensors.items() if tensor.is_input]
        setup, steps = (_steps(part, calls, 0) for part in (plan.setup, plan.steps))
        return Printed(
            name,
            kernels,
            self.slots,
            inputs,
            plan.entry.outputs,
            list(plan.entry.commits),
            setup,
            steps,
            plan.block,
            plan.target.group,
            plan.adapts,
            plan.target.is_cooperative,
            work,
            self.sections,
        )


def _work(equation: Equation) -> int:
    points = volume(loop for loop in equation.loops if not loop.is_example)
    return points * sum(not x.is_Atom for x in nodes(equation.body)) // 2


def _steps(steps: Iterable[Step], calls: Mapping[Kernel, str], depth: int) -> list[str]:
    lines: list[str] = []
    for step in steps:
        if isinstance(step, Kernel):
            lines.append(calls[step] + ",")
            continue
        if isinstance(step, Repeat):
            first, last = (step.axis.hi, step.axis.lo) if step.backward else (step.axis.lo, step.axis.hi)
            opening, inner = f"Repeat({depth}, {first}, {last}, [", _steps(step.body, calls, depth + 1)
        else:
            opening, inner = f"Phase({step.kind.value!r}, [", _steps(step.body, calls, depth)
        closing = "], halts=True)," if isinstance(step, Repeat) and step.halts else "]),"
        lines += [opening, *("    " + line for line in inner), closing]
    return lines
