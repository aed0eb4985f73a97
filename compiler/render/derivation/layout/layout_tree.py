"""Formulas as they are set on the page. printers.py turns one tree into terminal text, LaTeX, or the language."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from typing import Any, TypeVar

from sympy import Expr

from eqc.compiler.elaborate.names.scopes import Stem


@dataclass(frozen=True)
class Node:
    pass


@dataclass(frozen=True)
class Sign(Node):
    """A number, or a symbol that is no name."""

    text: str
    latex: str = ""


@dataclass(frozen=True)
class Index(Node):
    """An index that has no letter yet. A `silent` example index is left off if it gets the unprimed letter."""

    symbol: Expr
    silent: bool = False


@dataclass(frozen=True)
class Name(Node):
    stem: Stem
    bold: bool = False
    below: tuple[Node, ...] = ()
    above: tuple[Node, ...] = ()
    fenced: bool = False
    """Its superscript is in brackets."""
    part: bool = False
    """It is a row or a slab of a tensor, which is harder to read than the whole or one element."""
    is_word: bool = False
    """It is spelled out, though it may be the name of a Greek letter."""


@dataclass(frozen=True)
class Sum(Node):
    terms: tuple[Node, ...]
    negated: tuple[bool, ...]


class ProductKind(Enum):
    MATRIX = auto()
    ELEMENTWISE = auto()
    INNER = auto()
    """A row times a column."""
    SCALED = auto()
    """Scalars before a product of elements, which then needs no brackets."""


@dataclass(frozen=True)
class Product(Node):
    factors: tuple[Node, ...]
    kind: ProductKind = ProductKind.MATRIX


@dataclass(frozen=True)
class Fraction(Node):
    above: Node
    below: Node


@dataclass(frozen=True)
class Power(Node):
    """A transpose is one too."""

    base: Node
    exponent: Node
    each: bool = False
    """It is of the elements of a matrix."""


class Fence(Enum):
    ROOT = auto()
    ABS = auto()
    NORM = auto()
    FROBENIUS_NORM = auto()
    SPECTRAL_NORM = auto()
    FLOOR = auto()


@dataclass(frozen=True)
class Fenced(Node):
    kind: Fence
    inner: Node


@dataclass(frozen=True)
class Call(Node):
    function: Name
    arguments: tuple[Node, ...]


@dataclass(frozen=True)
class Element(Node):
    of: Node
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Range(Node):
    """The ends are left out where they are inferred."""

    index: Node
    lo: Node | None = None
    hi: Node | None = None
    example: bool = False


@dataclass(frozen=True)
class Big(Node):
    operator: str
    ranges: tuple[Range, ...]
    conditions: tuple[Node, ...]
    body: Node


@dataclass(frozen=True)
class Partial(Node):
    of: Node
    by: Node


@dataclass(frozen=True)
class Cases(Node):
    """There is one value more than there are conditions, unless no other case is defined."""

    values: tuple[Node, ...]
    conditions: tuple[Node, ...]


@dataclass(frozen=True)
class Chain(Node):
    """Comparisons, conditions that ∧ or ∨ joins, a remainder, a Kronecker product, or a slice."""

    operands: tuple[Node, ...]
    signs: tuple[str, ...]


@dataclass(frozen=True)
class Stack(Node):
    rows: tuple[Node, ...]


@dataclass(frozen=True)
class Quantifier(Node):
    index: Node
    members: tuple[Node, ...]
    """The first, perhaps the second, and the last."""
    essential: bool
    """It is not simply every element, which a reader would assume."""


@dataclass(frozen=True)
class Line(Node):
    left: Node
    right: Node
    quantifiers: tuple[Quantifier, ...]
    defines: bool
    """The left side is a new name."""


TRANSPOSE, ONES, ZEROS, IDENTITY = Sign("ᵀ", r"\top"), *(Name(Stem(text), True) for text in "10I")
SKIP, UNIT = Sign(":"), Sign("1")
MINUS_ONE = Sum((UNIT,), (True,))
N = TypeVar("N")


def children(node: Node) -> Iterator[Node]:
    for member in fields(node):
        value = getattr(node, member.name)
        yield from (part for part in (value if isinstance(value, tuple) else [value]) if isinstance(part, Node))


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def mapped(node: N, change: Callable[[Node], Node | None]) -> N:
    """The same node over changed children. One that becomes None is dropped."""

    def each(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(new for new in map(each, value) if new is not None)
        return change(value) if isinstance(value, Node) else value

    assert isinstance(node, Node)
    return replace(node, **{member.name: each(getattr(node, member.name)) for member in fields(node)})


def weight(node: Node) -> float:
    """How hard it is to read. Of two ways to write a formula, the lighter is printed."""
    inside = sum(map(weight, children(node)))
    match node:
        case Index(silent=silent):
            return 0 if silent else 0.6
        case Sign():
            return 3 if node == SKIP else 0.3
        case Chain(signs=(":",)):
            return inside + 4
        case Big() | Element() | Cases():
            return inside + 1.5
        case Range():
            return inside / 2
        case Sum() | Product() | Chain():
            return inside + 0.1
        case Name(part=part):
            return inside + 1 + 4 * part
    return inside + 0.2


def transposed(node: Node) -> Node:
    return node.base if isinstance(node, Power) and node.exponent == TRANSPOSE else Power(node, TRANSPOSE)


def product(factors: list[Node], kind: ProductKind = ProductKind.MATRIX) -> Node:
    """Products of one kind join. An inner product stays a unit, since it is a scalar."""
    joins = ProductKind.MATRIX if kind == ProductKind.INNER else kind
    parts = [x for f in factors for x in (f.factors if isinstance(f, Product) and f.kind == joins else [f])]
    numbers = [part for part in parts if isinstance(part, Sign) and part.text[0].isdigit()]
    if len(numbers) == 1 and kind != ProductKind.ELEMENTWISE:  # two numbers side by side would read as one
        parts.sort(key=lambda part: part not in numbers)
    return parts[0] if len(parts) == 1 else Product(tuple(parts), kind)


def signed(node: Node) -> tuple[bool, Node]:
    """Whether it is a lone negated term, and the node without that sign."""
    lone = isinstance(node, Sum) and node.negated == (True,)
    return (True, node.terms[0]) if isinstance(node, Sum) and lone else (False, node)


def negated(node: Node, minus: bool = True) -> Node:
    already, inner = signed(node)
    return inner if already == minus else Sum((inner,), (True,))


def total(terms: list[Node]) -> Node:
    """A positive term leads."""
    pairs: list[tuple[bool, Node]] = []
    for term in terms:
        pairs += zip(term.negated, term.terms, strict=True) if isinstance(term, Sum) else [(False, term)]
    first = next((k for k, (minus, _) in enumerate(pairs) if not minus), 0)
    signs, parts = zip(pairs.pop(first), *pairs, strict=True)
    return Sum(parts, signs) if signs != (False,) else parts[0]
