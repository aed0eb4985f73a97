"""What an exact elaboration finds besides equations: laws, unspecified functions and restrictions, for a Theory."""

from __future__ import annotations

from collections.abc import Container

from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.theory import Law, Restriction, Signature

from .network import Network
from .transactions import Rollback, checkpoint
from .value import Value


class TheoryBuilder:
    def __init__(self) -> None:
        self.laws: dict[str, Law] = {}
        self.noise: dict[str, str] = {}
        """The source that each continuous random name is defined from."""
        self.functions: dict[str, Signature] = {}
        self.networks: dict[Entity, Network] = {}
        self.joint: dict[str, int] = {}
        """The number of outcomes of each table that has several."""
        self.restrictions: list[Restriction] = []
        self.lowered: dict[t.Term, Value] = {}
        """The latest value of each term, from which the restrictions of the term around it are made."""

    def checkpoint(self, tensors: Container[str]) -> Rollback:
        """`tensors` are the Program's, and are rolled back first."""
        truncate = checkpoint(self.restrictions)

        def rollback() -> None:
            truncate()
            self.laws = {name: law for name, law in self.laws.items() if name in tensors}
            self.noise = {name: source for name, source in self.noise.items() if source in tensors}

        return rollback
