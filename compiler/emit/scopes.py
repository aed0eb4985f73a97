"""The lines of one generated function, and the variables that are in scope at its end."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sympy import Expr

from eqc.compiler.ir.expr import TRUE
from eqc.compiler.ir.program import Axis

ATOM, PRODUCT, SUM, TEST = range(4)


@dataclass(frozen=True)
class Fragment:
    """An expression in the generated language."""

    text: str
    level: int = 0
    """The outermost scope in which it can be computed."""
    is_vector: bool = False
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding <= binding else f"({self.text})"


def joined(text: str, parts: Iterable[Fragment], binding: int = ATOM) -> Fragment:
    parts = list(parts)
    level = max((part.level for part in parts), default=0)
    return Fragment(text, level, any(part.is_vector for part in parts), binding)


class Names:
    """Identifiers that are made of the user's names, and clash with nothing."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = {*taken, *keyword.kwlist}
        self._closed: dict[str, list[str]] = {}

    @contextmanager
    def counter(self, hint: str) -> Iterator[str]:
        """A loop's variable. Only a later loop may have the same, because Numba gives a variable one type."""
        name = self._closed[hint].pop() if self._closed.get(hint) else self.fresh(hint)
        yield name
        self._closed.setdefault(hint, []).append(name)

    def fresh(self, hint: str) -> str:
        stem = re.sub(r"\W+", "_", hint.replace("'", "_prime"), flags=re.ASCII).strip("_") or "value"
        stem = "x" + stem if stem[0].isdigit() else stem
        name = next(n for k in range(len(self.taken) + 1) if (n := stem + (f"_{k + 1}" if k else "")) not in self.taken)
        self.taken.add(name)
        return name


@dataclass
class Scope:
    axis: Axis | None = None
    condition: Expr = TRUE
    lines: list[str] = field(default_factory=list)
    known: dict[object, Fragment] = field(default_factory=dict)


class Scopes:
    def __init__(self, names: Names) -> None:
        self.names, self.stack = names, [Scope()]
        self.floor = 0
        """Nothing is hoisted out of the scope at this level."""

    @property
    def level(self) -> int:
        return len(self.stack) - 1

    def line(self, text: str, level: int = -1) -> None:
        """A line in an outer scope comes before the block that is open there."""
        self.stack[level].lines.append(text)

    @contextmanager
    def block(self, header: str, axis: Axis | None = None, condition: Expr = TRUE) -> Iterator[None]:
        self.stack.append(Scope(axis, condition))
        yield
        inner = self.stack.pop().lines
        self.stack[-1].lines += [header, *("    " + line for line in inner or ["pass"])]

    @contextmanager
    def counted(self, hint: str, limits: str, axis: Axis | None = None) -> Iterator[str]:
        with self.names.counter(hint) as name, self.block(f"for {name} in range({limits}):", axis):
            yield name

    def find(self, key: object) -> Fragment | None:
        return next((scope.known[key] for scope in reversed(self.stack) if key in scope.known), None)

    def assign(self, hint: str, code: Fragment, key: object = None) -> Fragment:
        """Put `code` in a variable, as far out as it can go."""
        variable = Fragment(self.names.fresh(hint), max(code.level, self.floor), code.is_vector)
        self.line(f"{variable.text} = {code.text}", variable.level)
        self.stack[variable.level].known[key] = variable
        return variable
