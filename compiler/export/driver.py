"""From a Program of fixed sizes to the source of a module for one framework."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eqc.compiler.expand.specialise import with_sizes
from eqc.compiler.ir.program import Objective, Program

from .functions import Step, first_values
from .printers.jax_module import JaxModule
from .printers.module import Exported, Module
from .printers.torch_module import TorchModule
from .rules import Rule, rule_of

FRAMEWORKS: dict[str, type[Module]] = {module.name: module for module in (TorchModule, JaxModule)}


@dataclass(frozen=True)
class Export:
    title: str
    symbolic: Program
    """As it was elaborated, which still has its rules."""
    found: Mapping[str, int]
    """The sizes that the data has shown."""
    fixed: Program
    constants: Mapping[str, float]
    is_double: bool
    outputs: Mapping[str, str]
    """The tensor of each result of the forward pass."""
    has_optimiser: bool
    graphs: Sequence[str]
    """Those that are given by their edges."""


def export(request: Export, framework: str) -> str:
    written = [line for line in request.symbolic.step if isinstance(line, Objective)]
    step = Step(
        request.fixed,
        {line.statement: own.shown for own in written for line in own.lines[:1]},
        request.outputs,
        request.graphs,
    )
    updates = {f"update{_suffix(k, step.updates)}": step.update(own) for k, own in enumerate(step.updates)}
    rules = _rules(request) if request.has_optimiser else {}
    first, forward = first_values(request.fixed), step.forward()
    exported = Exported(
        request.title, request.fixed, request.constants, request.is_double, first, forward, updates, rules
    )
    return FRAMEWORKS[framework](exported).source()


def _suffix(position: int, every: Sequence[object] | Mapping[int, object]) -> str:
    return f"_{position + 1}" if len(every) > 1 else ""


def _rules(request: Export) -> dict[str, tuple[Rule, Sequence[str]]]:
    sized, rules = with_sizes(request.symbolic, request.found), dict[str, tuple[Rule, Sequence[str]]]()
    objectives = [line for line in sized.step if isinstance(line, Objective)]
    for k, objective in enumerate(objectives):
        params = [
            t for name in objective.params for t in request.fixed.tensors.values() if name in (t.name, t.member_of)
        ]
        rules[_suffix(k, objectives)] = rule_of(sized, objective, params), [param.name for param in params]
    return rules
