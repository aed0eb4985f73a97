"""The Program: tensors, the index equations that define them, and the training step. Every pass maps one to another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import sympy as sp
from sympy import Expr

from eqc.grammar.diagnostics import Diagnostic, Span

from .expr import EXAMPLES, INFINITY, ONE, TRUE, ZERO, Read, new_index, reads, symbols
from .kinds import Combine, EquationKind, Origin, Role, SetKind
from .ops import all_of, conjuncts
from .traversal import substitute

T = TypeVar("T")

IDENTITY: dict[EquationKind, Expr] = {
    Combine.ASSIGN: ZERO, Combine.SUM: ZERO, Combine.PROD: ONE, Combine.MAX: -INFINITY, Combine.MIN: INFINITY,
    Combine.LOGSUMEXP: -INFINITY,
}  # fmt: skip
"""What an element holds before any equation of each kind has touched it."""

ENTRIES = sp.Dummy("P", integer=True, positive=True)
"""The length of a rule's φ: every entry of every parameter that it optimises."""


@dataclass(frozen=True)
class Axis:
    """An index and its inclusive range. The limits may name sizes and the indices of earlier axes."""

    index: Expr
    lo: Expr
    hi: Expr

    @property
    def size(self) -> Expr:
        return self.hi if self.lo is ONE else self.hi - self.lo + 1

    @property
    def is_example(self) -> bool:
        return bool(self.hi == EXAMPLES)

    def map(self, change: Callable[[Expr], Expr]) -> Axis:
        return Axis(self.index, change(self.lo), change(self.hi))

    def fresh(self) -> Axis:
        return Axis(new_index(self.index.name), self.lo, self.hi)


def indices(axes: Iterable[Axis]) -> tuple[Expr, ...]:
    return tuple(axis.index for axis in axes)


def examples_first(axes: Iterable[Axis]) -> tuple[Axis, ...]:
    return tuple(sorted(axes, key=lambda axis: not axis.is_example))


def flat_position(axes: Iterable[Axis]) -> Expr:
    """Of the point at these axes' indices, in row-major order and counted from 0."""
    position = ZERO
    for axis in axes:
        position = position * axis.size + axis.index - axis.lo
    return position


@dataclass(frozen=True)
class Domain:
    """The set that a tensor's values lie in."""

    kind: SetKind = SetKind.REAL
    lo: Expr | None = None
    hi: Expr | None = None
    open_ends: tuple[bool, bool] = (False, False)
    members: tuple[Expr, ...] = ()
    """The values themselves, where they are not all the integers from lo to hi."""
    origin: Expr = ZERO
    """The value that arrays store as 0. Classes count from 1 in equations."""
    narrowed_by: str = ""
    """The use as an index that makes the set smaller than it was declared."""

    @property
    def is_integer(self) -> bool:
        return self.kind.is_integer

    def map(self, change: Callable[[Expr], Expr]) -> Domain:
        lo, hi = (None if limit is None else change(limit) for limit in (self.lo, self.hi))
        return replace(self, lo=lo, hi=hi, origin=change(self.origin))


@dataclass(frozen=True)
class Tensor:
    name: str
    axes: tuple[Axis, ...]
    """Example axes first, then the family's, then the tensor's own."""
    role: Role = Role.TEMPORARY
    span: Span | None = None
    domain: Domain = Domain()
    family: int = 0
    """How many axes come from quantifiers."""
    member_of: str = ""
    """The family of differing shapes that this was split from."""
    is_sorted: bool = False
    """An input of one axis whose values never decrease."""

    @property
    def examples(self) -> int:
        return sum(axis.is_example for axis in self.axes)

    @property
    def is_input(self) -> bool:
        return self.role.is_input

    def read(self, *at: Expr) -> Read:
        """The element at `at`, or at the tensor's own indices."""
        return Read(self.name, *(at or indices(self.axes)))


@dataclass(frozen=True)
class Equation:
    """`tensor[at] op= body`, at every point of `loops` where `guard` holds.

    A tensor's equations all have one `op`. With ASSIGN they are pieces that do not overlap. With a reduction they
    combine, so a loop that `at` does not name is summed over, and an `at` that is data makes a scatter.
    With a matrix primitive (see matrix_ops.py), the last two loops run over the matrix that `body` gives.
    """

    tensor: str
    at: tuple[Expr, ...]
    loops: tuple[Axis, ...]
    body: Expr
    op: EquationKind = Combine.ASSIGN
    guard: Expr = TRUE
    span: Span | None = field(default=None, compare=False)
    note: Origin = field(default=Origin.STATEMENT, compare=False)

    def map(self, change: Callable[[Expr], Expr]) -> Equation:
        loops = tuple(loop.map(change) for loop in self.loops)
        at = tuple(map(change, self.at))
        return Equation(self.tensor, at, loops, change(self.body), self.op, change(self.guard), self.span, self.note)

    def substitute(self, values: Mapping[Expr, Expr]) -> Equation:
        """Replace symbols. A loop whose index is replaced is removed."""
        kept = replace(self, loops=tuple(loop for loop in self.loops if loop.index not in values))
        return kept.map(lambda expr: substitute(expr, values))

    @cached_property
    def reads(self) -> tuple[Read, ...]:
        return tuple(dict.fromkeys(read for expr in (self.body, self.guard, *self.at) for read in reads(expr)))

    @cached_property
    def bound(self) -> tuple[Axis, ...]:
        """The loops that do not move the element written."""
        return tuple(loop for loop in self.loops if not any(loop.index in symbols(subscript) for subscript in self.at))

    @property
    def free(self) -> tuple[Axis, ...]:
        return tuple(loop for loop in self.loops if loop not in self.bound)

    def covers(self, tensor: Tensor) -> bool:
        """Do its free loops run once over every element of `tensor`, its guard aside?"""
        return spans(self.at, self.loops, tensor)

    def __str__(self) -> str:
        loops = ", ".join(f"{loop.index} in {loop.lo}..{loop.hi}" for loop in self.loops)
        sign = "=" if self.op == Combine.ASSIGN else f"{self.op}="
        guard = f" if {self.guard}" if self.guard != TRUE else ""
        return f"{Read(self.tensor, *self.at)} {sign} {self.body}{' for ' if loops else ''}{loops}{guard}"


def spans(subscripts: tuple[Expr, ...], loops: Iterable[Axis], tensor: Tensor) -> bool:
    """Is each subscript a loop of its own, over the whole of that axis of `tensor`?"""
    ranges = {loop.index: (loop.lo, loop.hi) for loop in loops}
    whole = all(
        ranges.get(subscript) == (axis.lo, axis.hi) for subscript, axis in zip(subscripts, tensor.axes, strict=True)
    )
    return whole and len(set(subscripts)) == len(subscripts)


@dataclass(frozen=True)
class Access:
    """An index that the user wrote, which must lie in `axis` at every point of `loops` where `guard` holds.

    One that is `of` nothing only says that a length, which ends the axis, is not negative.
    """

    index: Expr
    axis: Axis
    loops: tuple[Axis, ...]
    guard: Expr
    of: str
    span: Span


@dataclass(frozen=True)
class Assign:
    """Overwrite each target with the value that its source has now, all at once."""

    sources: Mapping[str, str]
    statement: int
    """Which `minimize` or `update` this belongs to. Each has random draws of its own."""


@dataclass(frozen=True)
class Objective:
    """A `minimize` with its rule, still written for the placeholder `phi`."""

    loss: str
    shown: str
    """The objective as written, which `maximize` negates to give `loss`."""
    params: tuple[str, ...]
    phi: str
    tensors: tuple[str, ...]
    """The rule's state, cells and temporaries."""
    lines: tuple[Assign, ...]
    span: Span
    extents: tuple[Expr, ...] = ()
    """The sizes in `param φ ∈ ℝ^{m×n}`, where the rule takes one parameter at a time."""


@dataclass(frozen=True)
class Size:
    symbol: Expr
    value: Expr | None
    """A number, a tuple of numbers, or an expression in other sizes. None until the data shows it."""
    span: Span | None


@dataclass(frozen=True)
class Program:
    tensors: Mapping[str, Tensor]
    equations: tuple[Equation, ...]
    sizes: Mapping[str, Size] = field(default_factory=dict)
    accesses: tuple[Access, ...] = ()
    initial: Mapping[str, str] = field(default_factory=dict)
    """For each param, state and const, the tensor that gives its first value."""
    step: tuple[Assign | Objective, ...] = ()
    reports: tuple[str, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()

    @cached_property
    def definitions(self) -> Mapping[str, list[Equation]]:
        found: dict[str, list[Equation]] = {name: [] for name in self.tensors}
        for equation in self.equations:
            found[equation.tensor].append(equation)
        return found

    @cached_property
    def readers(self) -> Mapping[str, list[Equation]]:
        found: dict[str, list[Equation]] = {name: [] for name in self.tensors}
        for equation in self.equations:
            for name in dict.fromkeys(read.name for read in equation.reads):
                found[name].append(equation)
        return found

    def formula(self, name: str) -> Equation | None:
        """The one unconditional equation that gives every element of a tensor, if there is such a one."""
        own = self.definitions[name]
        return own[0] if len(own) == 1 and own[0].guard == TRUE and own[0].covers(self.tensors[name]) else None

    def with_equations(self, equations: Iterable[Equation]) -> Program:
        return replace(self, equations=tuple(equations))

    def sources(self, name: str) -> list[str]:
        return [read.name for equation in self.definitions[name] for read in equation.reads]

    def ancestors(self, names: Iterable[str]) -> list[str]:
        """These tensors, and all that they are computed from."""
        return reachable(names, self.sources)

    def descendants(self, names: Iterable[str]) -> list[str]:
        """These tensors, and all that is computed from them."""
        return reachable(names, lambda name: (equation.tensor for equation in self.readers[name]))

    def pruned(self, outputs: Iterable[str]) -> Program:
        """Only what the outputs need."""
        live = set(self.ancestors(outputs))
        tensors = {name: tensor for name, tensor in self.tensors.items() if name in live}
        return Program(tensors, tuple(e for e in self.equations if e.tensor in live), self.sizes)

    def __str__(self) -> str:
        return "\n".join(map(str, self.equations))


def reachable(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    found = dict.fromkeys(starts)
    frontier = list(found)
    while frontier:
        new = [name for name in dict.fromkeys(neighbours(frontier.pop())) if name not in found]
        found.update(dict.fromkeys(new))
        frontier += new
    return list(found)


class Builder:
    """A Program under construction."""

    def __init__(self, base: Program, keep_equations: bool = True) -> None:
        self.base = base
        self.tensors = dict(base.tensors)
        self.equations = list(base.equations) if keep_equations else []

    def declare(self, hint: str, axes: Iterable[Axis], span: Span | None = None, like: Tensor | None = None) -> Tensor:
        """A new temporary. Its name has a dot, which no name of the user's has."""
        stem, number = hint.partition(".")[0], 1
        while f"{stem}.{number}" in self.tensors:
            number += 1
        tensor = Tensor(f"{stem}.{number}", tuple(axes), span=span)
        if like:
            tensor = replace(tensor, span=like.span, domain=like.domain, family=like.family)
        self.tensors[tensor.name] = tensor
        return tensor

    def define(self, like: Equation, body: Expr, op: EquationKind = Combine.ASSIGN, bound: Iterable[Axis] = ()) -> Read:
        """Name `body`, or its reduction over `bound`, as a function of the loops of `like` that it depends on.

        It keeps those of `like`'s conditions that its own loops decide, and all that bear on `bound`.
        """
        bound = tuple(bound)
        inner = [part for part in conjuncts(like.guard) if symbols(part) & set(indices(bound))]
        used = symbols(body).union(*map(symbols, inner))
        for loop in reversed((*like.loops, *bound)):
            used |= symbols(loop.lo) | symbols(loop.hi) if loop in bound or loop.index in used else set()
        foreign = {loop.index for loop in like.loops if loop.index not in used and loop not in bound}
        outer = [part for part in conjuncts(like.guard) if not reads(part) and not symbols(part) & foreign]
        free = [loop for loop in like.loops if loop.index in used and loop not in bound]
        subscripts = max((read.args for read in reads(body)), key=len, default=())  # keep the widest operand's layout
        free.sort(
            key=lambda loop: max((k for k, subscript in enumerate(subscripts) if subscript == loop.index), default=-1)
        )
        return self.define_over(free, replace(like, body=body, op=op, guard=all_of(inner + outer), loops=bound))

    def define_over(self, free: Iterable[Axis], equation: Equation) -> Read:
        """A new tensor with the axes `free`. `equation` gives its name's stem, its body, guard and bound loops."""
        axes = examples_first(free)
        tensor = self.declare(equation.tensor, axes, equation.span)
        self.equations.append(replace(equation, tensor=tensor.name, at=indices(axes), loops=axes + equation.loops))
        return tensor.read()

    def program(self) -> Program:
        return replace(self.base, tensors=dict(self.tensors), equations=tuple(self.equations))
