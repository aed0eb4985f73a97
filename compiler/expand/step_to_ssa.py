"""Turns a step, which overwrites parameters and state line by line, into equations that overwrite nothing.

Each assignment gives its target a new version. What a later line reads is copied, if it depends on a name that has a
new version or on the draws of another statement.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import KEY, Read, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Assign, Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import replace_reads


class Timeline:
    def __init__(self, program: Program, as_run: Program | None = None) -> None:
        """`as_run` lacks the branches that a step does not take, if the program still has them."""
        self.program, self.builder = program, Builder(program)
        self.current: dict[str, str] = {}
        """The latest version of each name that has been assigned."""
        self._copies: dict[Hashable, str] = {}
        drawing = [e.tensor for e in program.equations if KEY in symbols(e.body) | symbols(e.guard)]
        self._random = set(program.descendants(drawing))
        self._causes: dict[str, list[str]] = {name: [] for name in program.tensors}
        for name, tensor in program.tensors.items():
            is_assigned = tensor.role in (Role.PARAM, Role.STATE, Role.CELL)
            for dependant in (as_run or program).descendants([name]) if is_assigned else ():
                self._causes[dependant].append(name)

    @property
    def commits(self) -> dict[str, str]:
        """The latest versions of what outlasts the step."""
        return {name: new for name, new in self.current.items() if self.program.tensors[name].role != Role.CELL}

    def now(self, names: Iterable[str], statement: int) -> dict[str, str]:
        """The tensors that hold the present values of `names`."""
        names, versions, new = list(names), dict(self.current), []
        for name in self.program.ancestors(names):
            changed = tuple(self.current[cause] for cause in self._causes[name] if cause in self.current)
            draws = statement if name in self._random else 0
            if (changed or draws) and not self.program.tensors[name].is_input:
                if (name, changed, draws) not in self._copies:
                    tensor = self.program.tensors[name]
                    self._copies[name, changed, draws] = self.builder.declare(name, tensor.axes, like=tensor).name
                    new.append(name)
                versions[name] = self._copies[name, changed, draws]

        def renamed(read: Read) -> Expr:
            return Read(versions.get(read.name, read.name), *read.args)

        for name in reversed(new):
            for equation in self.program.definitions[name]:
                copy = replace(equation.map(lambda expr: replace_reads(expr, renamed)), tensor=versions[name])
                self.builder.equations.append(copy.substitute({KEY: ops.MIX(KEY, -statement)}) if statement else copy)
        return {name: versions.get(name, name) for name in names}

    def assign(self, line: Assign) -> None:
        values = self.now(line.sources.values(), line.statement)
        for target, source in line.sources.items():
            tensor, value = self.program.tensors[target], self.builder.tensors[values[source]]
            subscripts = [old.index - old.lo + new.lo for old, new in zip(tensor.axes, value.axes, strict=True)]
            # A later derivative stops at a stored value, but passes through a local definition.
            body = Read(value.name, *subscripts) if tensor.role == Role.CELL else ops.SG(Read(value.name, *subscripts))
            self.current[target] = self.builder.declare(target, tensor.axes, like=tensor).name
            self.builder.equations.append(
                Equation(self.current[target], indices(tensor.axes), tensor.axes, body, span=value.span)
            )
