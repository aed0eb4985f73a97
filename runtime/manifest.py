"""What the runtime needs to know about a spec, as plain data that is cached."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import Any

from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.loads import Layout

Array = Any
"""A NumPy array. Commands that need none import this module too."""


@dataclass(frozen=True)
class Values:
    """The set that an array's values lie in, as arrays store them."""

    kind: SetKind = SetKind.REAL
    lo: float | None = None
    hi: float | None = None
    open_ends: Sequence[bool] = (False, False)
    members: Sequence[float] = ()
    is_class: bool = False
    reason: str = ""

    @property
    def is_integer(self) -> bool:
        return self.kind.is_integer


@dataclass(frozen=True)
class Name:
    role: Role
    examples: int
    shape: Sequence[int] | None
    """Without the example axes. None while it depends on a size that no data has shown yet."""
    values: Values
    needs: Sequence[str]
    """The inputs and the random names that it is made of; for a parameter or state, that its first value is."""
    open_sizes: Sequence[str] = ()
    axes: Sequence[Sequence[Any]] = ()
    """Each axis's length as (size, a, b), which means a · size + b; or empty where it has no such form."""
    family: int = 0
    """How many of the axes come from quantifiers."""
    classes: str = ""
    """The size that counts its classes."""
    labelled_as: str = ""
    """What counts its classes, or those that it picks among. Names that agree in this share their text labels."""
    member_of: str = ""
    start: float | None = None
    """Its first value, where that is one known number."""

    @property
    def is_sparse(self) -> bool:
        """Is it a graph that is kept by its edges?"""
        return self.values.kind == SetKind.GRAPH and self.role == Role.GIVEN and not (self.examples or self.family)

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> Name:
        values = Values(**{**content["values"], "kind": SetKind(content["values"]["kind"])})
        return Name(**{**content, "role": Role(content["role"]), "values": values})


@dataclass(frozen=True)
class Manifest:
    names: Mapping[str, Name]
    sizes: Mapping[str, Any]
    settings: Mapping[str, str]
    reports: Sequence[str]
    objectives: Sequence[str]
    trains: bool
    step_needs: Sequence[str]
    stepped: Sequence[str]
    """The names that a step computes or assigns, whose sizes must be known."""
    warnings: Sequence[str]
    layout: Layout
    """Where its parameters and sizes lie in another program's files."""

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> Manifest:
        names = {key: Name.from_json(name) for key, name in content["names"].items()}
        return Manifest(**{**content, "names": names, "layout": Layout.from_json(content["layout"])})

    @property
    def losses(self) -> Sequence[str]:
        """The objectives; or in a spec that does not train, `L` if that is one number."""
        named = self.names.get("L")
        is_number = named and not (named.examples or named.shape or named.axes)
        return self.objectives or (["L"] if is_number else [])

    def having(self, *roles: Role) -> list[str]:
        if roles not in self._by_roles:
            self._by_roles[roles] = [key for key, name in self.names.items() if name.role in roles]
        return list(self._by_roles[roles])

    @cached_property
    def _by_roles(self) -> dict[tuple[Role, ...], list[str]]:
        return {}


class RequestKind(StrEnum):
    EVALUATE = auto()
    GRADIENT = auto()
    PULLBACK = auto()
    """A vector-Jacobian product, for PyTorch."""
    JACOBIAN = auto()
    """For a fit. It names what to differentiate, then the parameters, and then what only the values are wanted of."""
    HESSIAN = auto()
    FIRST_VALUES = auto()
    STEP = auto()
    TIMED_STEP = auto()
    """A step whose kernels time themselves, for a profile."""
    DECODE = auto()
    """Some positions of one sequence, from caches of the earlier ones."""


@dataclass(frozen=True)
class Request:
    """One thing to compile."""

    kind: RequestKind
    names: tuple[str, ...] = ()
    """For a gradient: of what, and then by what. For decoding: the sequence, and then the output."""
    pinned: tuple[str, ...] = ()
    graphs: tuple[tuple[str, int], ...] = ()
    """Those that are given sparse, with the number of entries in each one's pattern."""
    ragged: tuple[str, ...] = ()
    """The sizes that have a value for each example."""
    is_data_parallel: bool = False
    """MPI ranks divide the examples among them."""
    width: int = 1
    """The positions that decoding takes at once."""
    dtype: str = ""
    """What decoding's caches are derived for. A second try in double precision keeps to the same ones."""
