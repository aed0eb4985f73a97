"""Prints one node from the texts of its operands, in what Python, PyTorch and JAX have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any, ClassVar

import sympy as sp
from sympy import Expr

from eqc.compiler.emit.scopes import Names
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, Slice, Source
from eqc.compiler.export.arrays.layout import is_transposition
from eqc.compiler.ir.expr import INFINITY, PI


class Binding(IntEnum):
    """Python's precedence, from the tightest."""

    ATOM = auto()
    POWER = auto()
    SIGN = auto()
    PRODUCT = auto()
    SUM = auto()
    AND = auto()
    OR = auto()
    TEST = auto()
    CHOICE = auto()


@dataclass(frozen=True)
class Text:
    """In a format string, `{x:product}` brackets it unless it binds as tightly as a product."""

    text: str
    binding: Binding = Binding.ATOM

    def __format__(self, loosest: str) -> str:
        return self.text if not loosest or self.binding <= Binding[loosest.upper()] else f"({self.text})"


@dataclass(frozen=True)
class PrintedLoop:
    count: int
    is_reversed: bool
    carried: Sequence[tuple[str, Text, Text]]
    """A variable, its first value and its next."""
    scanned: Sequence[tuple[str, Node, Text, int]]
    """A variable, the array that it runs along, that array's text, and the axis."""
    collected: Sequence[tuple[str, Text, int]]
    """An array, its value at one step, and the axis of the steps."""
    body: Sequence[str]


Template = str | tuple[str, Binding]
"""A format string of the operands. Alone, it is an atom."""

OPERATORS: dict[str, Template] = {
    "add": ("{0:sum} + {1:product}", Binding.SUM),
    "subtract": ("{0:sum} - {1:product}", Binding.SUM),
    "multiply": ("{0:product} * {1:sign}", Binding.PRODUCT),
    "divide": ("{0:product} / {1:sign}", Binding.PRODUCT),
    "div": ("{0:product} // {1:sign}", Binding.PRODUCT),
    "mod": ("{0:product} % {1:sign}", Binding.PRODUCT),
    "negate": ("-{0:power}", Binding.SIGN),
    "pow": ("{0:atom}**{1:sign}", Binding.POWER),
    "abs": "abs({0})",
    "lt": ("{0:sum} < {1:sum}", Binding.TEST),
    "le": ("{0:sum} <= {1:sum}", Binding.TEST),
    "eq": ("{0:sum} == {1:sum}", Binding.TEST),
    "ne": ("{0:sum} != {1:sum}", Binding.TEST),
    "and": ("{0:and} & {1:sign}", Binding.AND),
    "or": ("{0:or} | {1:sign}", Binding.OR),
    "not": ("~{0:atom}", Binding.SIGN),
}


FILLED_WITH: dict[object, str] = {0: "zeros", 1: "ones"}


def filled(template: Template, *operands: Text, **others: object) -> Text:
    text, binding = (template, Binding.ATOM) if isinstance(template, str) else template
    return Text(text.format(*operands, **others), binding)


def listed(items: Sequence[object]) -> str:
    """A tuple."""
    return f"({', '.join(map(format, items))}{',' if len(items) == 1 else ''})"


def one_or_listed(items: Sequence[object]) -> str:
    return format(items[0]) if len(items) == 1 else listed(items)


def axis_of(x: Node, axis: int) -> int:
    return -1 if axis == x.rank - 1 and axis else axis


class Expressions(ABC):
    """A framework's printer adds the rest, mostly as tables."""

    module: ClassVar[str]
    training: ClassVar[str]

    def __init__(self, sizes: Mapping[Expr, str], inputs: Mapping[tuple[Source, str], str]) -> None:
        """They give the text of each size that has no value, and of each input."""
        self.sizes, self.inputs, self.shapes = sizes, inputs, dict[tuple[Expr, ...], str]()

    def size(self, size: Expr) -> str:
        return str(sp.sympify(size).xreplace({symbol: sp.Symbol(name) for symbol, name in self.sizes.items()}))

    def shape(self, shape: Sequence[Expr]) -> str:
        return self.shapes.get(tuple(shape)) or listed([self.size(size) for size in shape])

    def flag(self, flag: Node, holds: bool) -> Text:
        source, name = flag.details
        if source == Source.TRAINING:
            return Text(self.training) if holds else Text(f"not {self.training}", Binding.CHOICE)
        return Text(f"{self.inputs[Source.ARGUMENT, name]} is {'not ' if holds else ''}None", Binding.TEST)

    def text(self, x: Node, operands: Sequence[Text]) -> Text:
        match x.fn:
            case Fn.NUMBER:
                return self._number(x.details[0])
            case Fn.INPUT if x.details[0] in (Source.TRAINING, Source.IS_GIVEN):
                return self.flag(x, True)
            case Fn.INPUT:
                return Text(self.inputs[x.details])
            case Fn.NAMED:
                return operands[0]
            case Fn.CHOOSE if x.args[0].details[0] == Source.IS_GIVEN:
                return Text(f"{operands[2]:test} if {self.flag(x.args[0], False)} else {operands[1]}", Binding.CHOICE)
            case Fn.CHOOSE:
                return filled(("{1:test} if {0} else {2}", Binding.CHOICE), *operands)
            case Fn.INDEX:
                return Text(f"{operands[0]:atom}[{self._subscripts(x)}]")
            case Fn.PERMUTE if is_transposition(x.details):
                return Text(f"{operands[0]:atom}.{'T' if x.rank == 2 else 'mT'}")
            case Fn.RESHAPE:
                return Text(f"{operands[0]:atom}.reshape({self._new_shape(x.shape)})")
            case Fn.MATMUL:
                return filled(("{0:product} @ {1:sign}", Binding.PRODUCT), *operands)
            case Fn.EINSUM:
                return Text(f'{self.module}.einsum("{x.details[0]}", {operands[0]}, {operands[1]})')
            case Fn.BROADCAST:
                return Text(f"{self.module}.broadcast_to({operands[0]}, {self.shape(x.shape)})")
            case Fn.STACK:
                return Text(f"{self.module}.stack([{', '.join(map(format, operands))}], {x.details[0]})")
        return self.own(x, operands)

    @abstractmethod
    def own(self, x: Node, operands: Sequence[Text]) -> Text:
        """The nodes on whose spelling the frameworks differ."""

    @abstractmethod
    def loop(self, loop: PrintedLoop, names: Names, room: int) -> Iterator[str]:
        """Its lines, which have `room` columns."""

    def _new_shape(self, shape: Sequence[Expr]) -> str:
        is_open = [not size.is_Integer for size in shape]
        is_inferred = sum(is_open) == 1 and 0 not in shape
        return (
            ", ".join(
                "-1" if own and is_inferred else self.size(size) for size, own in zip(shape, is_open, strict=True)
            )
            or "()"
        )

    def _number(self, value: Expr) -> Text:
        if value is sp.nan:
            return Text("math.nan")
        if value.is_Rational and (10**30 % value.q == 0 or value.q > 10**6 or abs(value) >= 2**53):
            is_small = value.is_Integer and abs(value) < 2**31
            return Text(repr(int(value) if is_small else float(value)), Binding.SIGN if value < 0 else Binding.ATOM)
        text = self.size(value.xreplace({PI: sp.Symbol("math.pi"), INFINITY: sp.Symbol("math.inf")}))
        binding = Binding.ATOM if value.is_Symbol else Binding.SIGN if (-value).is_Symbol else Binding.PRODUCT
        return Text(text.replace("**", "^").replace("*", " * ").replace("/", " / ").replace("^", "**"), binding)

    def _subscripts(self, x: Node) -> str:
        sizes = iter(x.args[0].shape)
        items = ["None" if item is None else self._item(item, next(sizes)) for item in x.details]
        while items[-1] == ":":
            items.pop()
        leading = next(k for k, item in enumerate(items) if item != ":")
        return ", ".join(["...", *items[leading:]] if leading > 1 and len(items) == len(x.details) else items)

    def _item(self, item: Slice | Any, size: Expr) -> str:
        if not isinstance(item, Slice):
            return self.size(item)
        stop = item.start + item.step * (item.count - 1) + 1
        ends = ("" if item.start == 0 else self.size(item.start), "" if stop == size else self.size(stop))
        return ":".join(ends if item.step == 1 else (*ends, str(item.step)))

    def arange(self, x: Node) -> str:
        """The arguments."""
        start, step = x.details
        stop = self.size(start + step * x.shape[0])
        return stop if (start, step) == (0, 1) else f"{self.size(start)}, {stop}" + (f", {step}" if step != 1 else "")


def is_real(x: Node) -> bool:
    return x.kind == Kind.REAL
