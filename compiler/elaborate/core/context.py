"""All the mutable state of one elaboration. It never leaves `elaborate/`: each driver returns an immutable result."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from sympy import Expr

from eqc.compiler.elaborate.mode import Mode
from eqc.compiler.elaborate.names.prelude import Prelude
from eqc.compiler.elaborate.names.scopes import Entity
from eqc.grammar.diagnostics import Source

from .globals import Globals
from .program_builder import ProgramBuilder
from .recorder import Recorder
from .size_solver import SizeSolver
from .theory_builder import TheoryBuilder


@dataclass
class CallCount:
    nested: int = 0
    """The calls within the latest outermost one."""
    too_large: set[Entity] = field(default_factory=set)
    """The functions that were found to make too many."""


class ElaborationContext:
    def __init__(self, mode: Mode, source: Source, prelude: Prelude, overrides: Mapping[str, Expr]) -> None:
        self.mode, self.source = mode, source
        self.globals = Globals(prelude)
        self.sizes = SizeSolver(overrides)
        self.builder = ProgramBuilder()
        self.theory = TheoryBuilder()
        self.recorder = Recorder()
        self.call_count = CallCount()

    @contextmanager
    def attempt(self, keep: bool = True) -> Iterator[None]:
        """Undo what is added inside, if it fails or is not to be kept."""
        rollbacks = (
            self.builder.checkpoint(),
            self.theory.checkpoint(self.builder.tensors),
            self.globals.checkpoint(),
            self.sizes.checkpoint(),
        )
        is_kept = False
        try:
            yield
            is_kept = keep
        finally:
            if not is_kept:
                for rollback in rollbacks:
                    rollback()

    @contextmanager
    def statement(self) -> Iterator[None]:
        """Lower one top-level statement, wholly or not at all. By its end, every range must be known."""
        start, first_range = self.builder.mark(), len(self.sizes.ranges)
        with self.attempt():
            yield
            self.builder.finish_statement(start, self.sizes.settled)
            self.sizes.resolve_ranges(first_range)
