"""The nodes of the scalar expressions that are the bodies of equations, and what can be asked of one.

Sums, products and integer powers are SymPy's. Everything else is an inert `Op`, because SymPy's own functions
change meaning as they build (`sqrt(x)**2` becomes `x`). A condition is an expression too, with the value 1 or 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache, partial
from typing import Any, Self

import sympy as sp
from sympy import Expr

ZERO, ONE, HALF = sp.S.Zero, sp.S.One, sp.S.Half
FALSE, TRUE = ZERO, ONE
INFINITY = sp.Symbol("inf")
PI = sp.Symbol("pi")
ROUNDING = sp.Dummy("rounding")
"""The relative error of one operation, in the precision that runs it."""

EXAMPLES = sp.Dummy("I", integer=True, positive=True)
"""The number of examples at hand. It is known only at run time, and an axis that ends at it is an example axis."""
DATA_SIZE = sp.Dummy("examples", integer=True, positive=True)
"""The number of examples in the whole of the data, of which those at hand may be a minibatch."""
STEPS = sp.Dummy("t", integer=True, nonnegative=True)
"""The number of training steps already taken."""
TRAINING = sp.Dummy("training", integer=True, nonnegative=True)
KEY = sp.Dummy("key", integer=True)
"""A hash of the seed and the evaluation's number. A draw is `uniform` of this, `mix`ed with its name and position."""
AMBIENT = frozenset([INFINITY, PI, ROUNDING, EXAMPLES, DATA_SIZE, STEPS, TRAINING, KEY])
"""The symbols that any equation may use."""


Edge = tuple[Expr, Expr, Expr]
"""An argument, the derivative by it, and where that holds. Elsewhere it is 0, whatever it is multiplied by."""


class Stage(IntEnum):
    """How far a Program has come. Each stage has fewer operators than the one before."""

    STATEMENT = auto()
    """One statement is being lowered, and may have complex numbers."""
    SYMBOLIC = auto()
    """Sizes are symbols. Claims and derivations stay here."""
    SIZED = auto()
    """Sizes have values, and each `minimize` is assignments."""
    ENTRY = auto()
    """One thing is to be computed. Evaluation bars and draws are copies of equations."""
    DIFFERENTIATED = auto()
    """No derivative is left."""
    LOWERED = auto()
    """Every operator has a value, and a back end can print it."""


class Sign(IntEnum):
    UNKNOWN = 0
    NONNEGATIVE = 1
    POSITIVE = 2


SignRule = Callable[[Callable[[Expr], Sign], tuple[Expr, ...]], Sign]
"""From a function that finds the sign of an expression, and the arguments."""


@dataclass(frozen=True, eq=False, repr=False)
class Operator:
    """A row of the table in ops.py. Calling it builds a node, folded where that is exact."""

    name: str
    arity: int | None
    """None for any number of arguments."""
    until: Stage = Stage.LOWERED
    """The last stage at which it may occur."""
    fold: Callable[..., Expr | None] | None = None
    slope: Callable[[Expr, Expr], Expr] | None = None
    """The derivative of a function of one argument, from the argument and the result."""
    edges: Callable[..., tuple[Edge, ...]] | None = None
    """Any other derivative, from the result and the arguments. With neither, the derivative is 0."""
    numpy: Callable[..., Any] | None = None
    """Its value, for the interpreter."""
    sympy: Callable[..., Expr] | None = None
    """What `Model.equations` shows, if not an undefined function of its name."""
    sign: SignRule | None = None
    is_integer: Callable[..., bool] | None = None
    """Whether it is integer arithmetic, from the arguments."""
    is_condition: bool = False
    is_costly: bool = False
    """Keeping its value is cheaper than computing it again."""
    is_partial: bool = False
    """Some finite arguments give no finite value. The passes know log, powers and lgamma, which need a positive one."""
    is_builtin: bool = False
    """A spec may call it by its name, on each element."""

    def __call__(self, *args: Expr | int) -> Expr:
        operands = [sp.Integer(a) if isinstance(a, int) else a for a in args]
        folded = self.fold(*operands) if self.fold else None
        return Op(self, *operands) if folded is None else folded

    def __repr__(self) -> str:
        return self.name

    def __deepcopy__(self, _: object) -> Self:
        """A row is known by its identity."""
        return self


class Op(Expr):  # type: ignore[misc]
    """`operator` of its args. Building one directly folds nothing."""

    __slots__ = ("operator",)
    is_commutative = True
    is_number = False
    operator: Operator

    def __new__(cls, operator: Operator, *args: Expr) -> Self:
        node: Self = Expr.__new__(cls, *args)
        node.operator = operator
        return node

    @property
    def func(self) -> Callable[..., Expr]:
        return partial(type(self), self.operator)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.operator, *self.args)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.operator.name, *self.args)

    def _sympystr(self, printer: Any) -> str:
        return f"{self.operator.name}({', '.join(map(printer._print, self.args))})"


class _Named(Expr):  # type: ignore[misc]
    __slots__ = ("name",)
    is_commutative = True
    is_number = False
    name: str

    def __new__(cls, name: str, *args: Expr) -> Self:
        node: Self = Expr.__new__(cls, *args)
        node.name = name
        return node

    @property
    def func(self) -> Callable[..., Expr]:
        return partial(type(self), self.name)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.name, *self.args)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, *self.args)


class Read(_Named):
    """One element of the tensor `name`. Its args are the indices."""

    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return f"{self.name}[{', '.join(map(printer._print, self.args))}]" if self.args else self.name


class Tag(_Named):
    """An argument that names something which is not read, such as a function or a graph. It has no value."""

    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return self.name


def new_index(name: str) -> Expr:
    return sp.Dummy(name, integer=True)


def operator_of(expr: Expr) -> Operator | None:
    return expr.operator if isinstance(expr, Op) else None


def is_op(expr: Expr, *operators: Operator) -> bool:
    return isinstance(expr, Op) and expr.operator in operators


@lru_cache(maxsize=1 << 16)
def is_index(expr: Expr) -> bool:
    """Is this integer arithmetic? A value read from a tensor is not, until `index` says that it is one."""
    if isinstance(expr, Op):
        return bool(expr.operator.is_integer and expr.operator.is_integer(*expr.args))
    if expr.is_Atom:
        return bool(expr.is_integer)
    if expr.is_Pow:
        return bool(expr.exp > 0) and is_index(expr.base)
    return not isinstance(expr, Read) and all(map(is_index, expr.args))


@lru_cache(maxsize=1 << 16)
def symbols(expr: Expr) -> frozenset[Expr]:
    return frozenset([expr]) if expr.is_Symbol else frozenset().union(*map(symbols, expr.args))


@lru_cache(maxsize=1 << 16)
def reads(expr: Expr) -> tuple[Read, ...]:
    inner = dict.fromkeys(read for argument in expr.args for read in reads(argument))
    return (*inner, expr) if isinstance(expr, Read) else tuple(inner)


def nodes(*exprs: Expr) -> Iterator[Expr]:
    """Every distinct node, each after its arguments."""
    seen: set[Expr] = set()

    def visit(node: Expr) -> Iterator[Expr]:
        if node not in seen:
            seen.add(node)
            for argument in node.args:
                yield from visit(argument)
            yield node

    for expr in exprs:
        yield from visit(expr)


def factors(expr: Expr) -> tuple[Expr, ...]:
    return tuple(sp.Mul.make_args(expr))


def is_leaf(expr: Expr) -> bool:
    """Does it cost nothing to repeat this?"""
    return bool(expr.is_Atom) or (isinstance(expr, Read) and len(reads(expr)) == 1)
