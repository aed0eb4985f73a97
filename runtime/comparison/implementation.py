"""Someone's module or function, behind one interface: arrays go in, and every array that it computes comes out."""

from __future__ import annotations

import dis
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from types import FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import Array

LIBRARIES = ("torch", "jax", "numpy")
_COLLECTIONS = ("params", "parameters", "weights")
"""An argument of such a name takes all the parameters, as a dict."""


@dataclass(frozen=True)
class Run:
    results: Mapping[str, Array]
    """By their keys, if it gives a dict. Otherwise its first array, under the empty name."""
    computed: Sequence[Array]
    pullback: Callable[[Mapping[str, Array]], tuple[Mapping[str, Array], Mapping[str, Array], Sequence[Array]]] | None
    """From cotangents of results, to those of the weights and of the inputs, and all that was computed for them."""
    rounding: float = 2.0**-52
    """That of the narrowest format that it computed in."""


class Implementation(ABC):
    weights: dict[str, Array] | None = None
    """Its own parameters, if it has any. A function is given the spec's."""
    trained: Sequence[str] = ()
    """Those of them that are no buffers."""
    aliases: Mapping[str, str] = MappingProxyType({})
    """For each name that it has for one of them, the first."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = self.signature = function

    @abstractmethod
    def run(self, call: Call, weights: Mapping[str, Array], inputs: Mapping[str, Array]) -> Run: ...


@dataclass(frozen=True)
class Call:
    """How the spec's names reach a function's arguments."""

    ordered: Sequence[str | None]
    """None stands for the dict of parameters."""
    named: Sequence[str]

    @classmethod
    def of(cls, function: Callable[..., Any], inputs: Sequence[str], params: Sequence[str]) -> Call:
        """By name where an argument has one of the spec's. The others take the remaining inputs, in their order."""
        arguments, known = list(inspect.signature(function).parameters.values()), [*inputs, *params]
        spare, ordered, named = (
            [x for x in inputs if x not in [a.name for a in arguments]],
            list[str | None](),
            list[str](),
        )
        for argument in arguments:
            is_optional = argument.default is not argument.empty or argument.kind == argument.KEYWORD_ONLY
            if argument.kind == argument.VAR_KEYWORD:
                named += [
                    name
                    for name in known
                    if name not in (*ordered, *named) and not (None in ordered and name in params)
                ]
            elif argument.kind == argument.VAR_POSITIONAL:
                ordered, spare = [*ordered, *spare], []
            elif is_optional:
                named += [argument.name] if argument.name in known else []
            elif argument.name in known or (params and argument.name in _COLLECTIONS):
                ordered.append(argument.name if argument.name in known else None)
            elif spare:
                ordered.append(spare.pop(0))
            else:
                hint = f"name its arguments as the spec does: {', '.join(known)}"
                more = "`call=lambda module, x: …` says how to call a module"
                raise UsageError(f"the spec has nothing for the implementation's argument {argument.name}", hint, more)
        return cls(ordered, named)

    def __call__(
        self, function: Callable[..., Any], weights: Mapping[str, Any], inputs: Mapping[str, Any]
    ) -> dict[str, Any]:
        values = {**weights, **inputs}
        ordered = (dict(weights) if name is None else values[name] for name in self.ordered)
        result = function(*ordered, **{name: values[name] for name in self.named})
        if isinstance(result, Mapping):
            return {str(key): value for key, value in result.items() if hasattr(value, "shape")}
        return {"": next(_leaves(result), None)}

    def takes(self, name: str) -> bool:
        return name in (*self.ordered, *self.named)


def _leaves(result: Any) -> Iterator[Any]:
    if isinstance(result, tuple | list):
        yield from (leaf for part in result for leaf in _leaves(part))
    elif result is not None:
        yield result


def library_of(function: Callable[..., Any]) -> str:
    """The one that its code names, or that of the functions which it calls. With none, PyTorch gives it derivatives."""
    pending = [function]
    for own in pending:  # grows as it is walked
        own = inspect.unwrap(getattr(own, "func", own))
        values = _mentioned(own) if inspect.isfunction(own) else [own]
        homes = (x.__name__ if isinstance(x, ModuleType) else getattr(x, "__module__", "") for x in values)
        used = {str(home).partition(".")[0] for home in homes}
        if found := next((library for library in LIBRARIES if library in used), None):
            return found
        pending += [x for x in values if inspect.isfunction(x) and x not in pending]
    return "torch" if find_spec("torch") else "numpy"


def _mentioned(function: FunctionType) -> list[Any]:
    """`getclosurevars` would take an attribute's name for a global's, and miss what an inner function uses."""
    codes, names = [function.__code__], list[str]()
    for code in codes:  # grows as it is walked
        codes += [constant for constant in code.co_consts if inspect.iscode(constant)]
        names += [x.argval for x in dis.get_instructions(code) if x.opname == "LOAD_GLOBAL"]
    named = (function.__globals__[name] for name in names if name in function.__globals__)
    return [*inspect.getclosurevars(function).nonlocals.values(), *named, *(function.__defaults__ or ())]


def rounding_of(arrays: Sequence[Array]) -> float:
    return max((float(np.finfo(x.dtype).eps) for x in arrays if x.dtype.kind == "f" and x.size > 1), default=2.0**-52)
