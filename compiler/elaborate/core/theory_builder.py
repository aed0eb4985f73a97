"""What an exact elaboration finds besides equations: laws, unspecified functions and restrictions, for a Theory."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass

from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.program import Axis
from eqc.compiler.ir.theory import Law, Restriction, Signature

from .transactions import Rollback, checkpoint
from .value import Value


@dataclass(frozen=True)
class Factor:
    """One declaration of a distribution, such as `p(x | z, θ)`. The variables go by their letters."""

    tensor: str
    """Its probabilities or, if it has parameters, the unspecified function whose softmax they are."""
    conditions: Mapping[str, Axis]
    outcomes: Mapping[str, Axis]
    parameters: tuple[str, ...]
    """The real names that it depends on."""


class TheoryBuilder:
    def __init__(self) -> None:
        self.laws: dict[str, Law] = {}
        self.noise: dict[str, str] = {}
        """The source that each continuous random name is defined from."""
        self.functions: dict[str, Signature] = {}
        self.factors: dict[Entity, list[Factor]] = {}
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
