"""The nodes of the graph. Arrays count from 0, and broadcast as NumPy's do."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any
from weakref import WeakValueDictionary

import sympy as sp
from sympy import Expr

from eqc.grammar.diagnostics import Span

Shape = tuple[Expr, ...]


class Kind(Enum):
    BOOL = auto()
    INT = auto()
    REAL = auto()


class Fn(Enum):
    """What a node computes. The comments give its arguments, and after a semicolon its details."""

    NUMBER = auto()  # ; a number, π or ∞, or arithmetic on sizes
    INPUT = auto()  # ; a Source, a name
    NAMED = auto()  # x; the user's name, its statement
    APPLY = auto()  # operands; the name of a function of each element
    WHERE = auto()  # condition, then, otherwise
    CHOOSE = auto()  # flag, then, otherwise. Only the branch that is taken is computed
    CAST = auto()  # x
    FULL = auto()  # number
    ARANGE = auto()  # ; start, step
    TABLE = auto()  # ; whole numbers
    DRAW = auto()  # parameters; a distribution, a number of its own

    INDEX = auto()  # x; an item for each axis: a position, a Slice, or None for a new one
    PERMUTE = auto()  # x; the old axis of each new one
    RESHAPE = auto()  # x
    BROADCAST = auto()  # x
    FLIP = auto()  # x; axis
    PAD = auto()  # x, fill; a pair for each axis
    DIAGONAL = auto()  # x; two axes, which become the last
    CONCAT = auto()  # parts; axis
    STACK = auto()  # parts; axis
    TAKE = auto()  # x, positions; axis
    TAKE_ALONG = auto()  # x, positions; axis
    SCATTER = auto()  # first values, terms, positions on each leading axis; how the terms that meet combine

    REDUCE = auto()  # x; the reduction's name, axes
    ALONG = auto()  # x, parameters; the name of a function of whole rows, axes
    MATMUL = auto()  # a, b
    AFFINE = auto()  # x, a matrix whose rows it is multiplied by, a vector to add
    EINSUM = auto()  # a, b; subscripts
    CONVOLVE = auto()  # signal, kernel; strides, padding, dilations, groups
    MAX_POOL = auto()  # x; windows and strides of its last axes
    MATRIX = auto()  # operands; the name of a function of the last two axes

    VARIABLE = auto()  # ; a Loop, a name. It has a new value at each step
    LAST = auto()  # ; a Loop, a carried variable
    STEPS = auto()  # ; a Loop, what it collects, a name, the new axis


class Source(Enum):
    """Where an input comes from."""

    STORED = auto()
    CONSTANT = auto()
    ARGUMENT = auto()
    TRAINING = auto()
    IS_GIVEN = auto()
    """Has the caller passed this optional argument?"""


@dataclass(frozen=True)
class Slice:
    start: Expr
    count: Expr
    step: int = 1


@dataclass(eq=False)
class Loop:
    """A recurrence, with `count` steps."""

    outer: Loop | None
    count: int
    is_reversed: bool
    carried: dict[Node, tuple[Node, Node]] = field(default_factory=dict)
    """For each variable, its first value and its next."""
    scanned: dict[Node, Node] = field(default_factory=dict)
    """For each variable, the array that it runs along."""
    axes: dict[Node, int] = field(default_factory=dict)
    """Which axis of that, if not the first."""

    @property
    def depth(self) -> int:
        return self.outer.depth + 1 if self.outer else 1


@dataclass(frozen=True, eq=False)
class Node:
    fn: Fn
    args: tuple[Node, ...]
    details: tuple[Any, ...]
    shape: Shape
    kind: Kind
    is_number: bool
    """It is one of Python's own, and no array."""
    home: Loop | None
    """The innermost loop in which it varies."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def bare(self) -> Node:
        """What it is, under its names."""
        return self.args[0].bare if self.fn == Fn.NAMED else self

    def applies(self, name: str) -> bool:
        return self.fn == Fn.APPLY and self.details[0] == name


_NODES = WeakValueDictionary[Hashable, Node]()
_ON_NUMBERS = (Fn.NAMED, Fn.APPLY, Fn.WHERE, Fn.CHOOSE, Fn.CAST)


def node(
    fn: Fn, args: Iterable[Node], details: tuple[Any, ...], shape: Iterable[Expr | int], kind: Kind,
    is_number: bool = False, home: Loop | None = None,
) -> Node:  # fmt: skip
    args, shape = tuple(args), tuple(map(sp.sympify, shape))
    home = max(filter(None, (home, *(x.home for x in args))), key=lambda loop: loop.depth, default=None)
    is_number = is_number or (fn in _ON_NUMBERS and all(x.is_number for x in args))
    made = Node(fn, args, details, shape, kind, is_number, home)
    return _NODES.setdefault((fn, tuple(map(id, args)), _identity(details), shape, kind, is_number), made)


def _identity(details: tuple[Any, ...]) -> Hashable:
    """It must not keep a loop alive, since the loop holds the node."""
    return tuple((id(x),) if isinstance(x, Loop | Node) else x for x in details)


def number(value: Expr | int, kind: Kind | None = None) -> Node:
    value = sp.sympify(value)
    return node(Fn.NUMBER, (), (value,), (), kind or (Kind.INT if value.is_integer else Kind.REAL), is_number=True)


def value_of(x: Node) -> Expr | None:
    return x.details[0] if x.fn == Fn.NUMBER else None


def named(x: Node, name: str, span: Span | None) -> Node:
    return node(Fn.NAMED, [x], (name, span), x.shape, x.kind)


def broadcast_shape(operands: Iterable[Node]) -> Shape:
    shapes = [x.shape for x in operands]
    rank = max(map(len, shapes))
    columns = zip(*((sp.S.One,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    return tuple(next((size for size in column if size != 1), sp.S.One) for column in columns)
