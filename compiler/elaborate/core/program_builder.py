"""Tensors and equations in, a statement at a time; the parts of a Program out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from sympy import Expr

from eqc.compiler.ir.program import Access, Builder, Program
from eqc.grammar.diagnostics import Diagnostic

from .complex_to_real import Halves, real_only, take_apart
from .transactions import Rollback, checkpoint


class Mark(NamedTuple):
    """How many of each there were at some time."""

    tensors: int
    equations: int
    accesses: int


class ProgramBuilder(Builder):
    def __init__(self) -> None:
        super().__init__(Program({}, ()))
        self.accesses: list[Access] = []
        self.initial: dict[str, str] = {}
        self.warnings: list[Diagnostic] = []
        self.groups: dict[str, tuple[str, ...]] = {}
        """The parameters and states that each group's tensor is made of."""
        self.recomputed: set[str] = set()
        """The tensors of which some evaluation bar replaces a part, and computes the rest again."""
        self.has_complex = False
        self.halves: Halves = {}
        """The real and the imaginary part of each complex tensor of the earlier statements."""

    def checkpoint(self) -> Rollback:
        truncate = checkpoint(self.tensors, self.equations, self.accesses, self.warnings)

        def rollback() -> None:
            truncate()
            self.initial = {name: source for name, source in self.initial.items() if name in self.tensors}
            self.halves = {name: parts for name, parts in self.halves.items() if name in self.tensors}

        return rollback

    def mark(self) -> Mark:
        return Mark(len(self.tensors), len(self.equations), len(self.accesses))

    def finish_statement(self, start: Mark, settled: Callable[[Expr], Expr]) -> None:
        """Rid all that came after `start` of unknown limits, and then of complex numbers."""
        self.equations[start.equations :] = [equation.map(settled) for equation in self.equations[start.equations :]]
        for tensor in list(islice(reversed(self.tensors.values()), len(self.tensors) - start.tensors)):
            axes = tuple(axis.map(settled) for axis in tensor.axes)
            self.tensors[tensor.name] = replace(tensor, axes=axes, domain=tensor.domain.map(settled))
        accesses = [_mapped(access, settled) for access in self.accesses[start.accesses :]]
        if self.has_complex:
            take_apart(self, start.equations, self.halves)
            accesses = [replace(access, guard=real_only(access.guard, self.halves)) for access in accesses]
        self.accesses[start.accesses :] = accesses


def _mapped(access: Access, function: Callable[[Expr], Expr]) -> Access:
    index, axis, guard = function(access.index), access.axis.map(function), function(access.guard)
    return replace(access, index=index, axis=axis, guard=guard, loops=tuple(x.map(function) for x in access.loops))
