"""What an analysis knows of each tensor, from those that it is computed from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from eqc.compiler.ir.program import Program

from .dependence import components

T = TypeVar("T")
_DEEPEST = 8


class Facts(Generic[T]):
    """`find` is asked once for a tensor, and may ask in turn. Round a cycle it gets `meanwhile`."""

    def __init__(self, program: Program, find: Callable[[str], T], meanwhile: T) -> None:
        self.program, self.find, self.meanwhile = program, find, meanwhile
        self.known: dict[str, T] = {}
        self._depth = 0

    def __getitem__(self, name: str) -> T:
        if name not in self.known and self._depth >= _DEEPEST:
            self._from_the_inputs_up(name)
        if name not in self.known:
            self.known[name], self._depth = self.meanwhile, self._depth + 1
            self.known[name], self._depth = self.find(name), self._depth - 1
        return self.known[name]

    def _from_the_inputs_up(self, name: str) -> None:
        """So that a long chain of equations does not overflow the stack."""

        def unknown(reader: str) -> list[str]:
            sources = self.program.sources(reader) if reader in self.program.tensors else ()
            return [source for source in sources if source not in self.known]

        depth, self._depth = self._depth, 0
        for other in (other for group in components([name], unknown) for other in group):
            self[other]
        self._depth = depth
