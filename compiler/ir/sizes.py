"""Arithmetic on symbolic sizes: comparing them by name, finding their values, and showing them to the user."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

import sympy as sp
from sympy import Expr

from . import ops
from .expr import Op, is_op, symbols
from .program import Axis, Size
from .traversal import substitute, transform

TRIAL_VALUES = (24, 60, 37)
"""Stand-ins for a size that only the data will fix. An error that shows at all of them is the spec's own."""


class Sizes:
    def __init__(self, table: Mapping[str, Size]) -> None:
        self.table = table

    def _values(self) -> dict[Expr, Expr]:
        return {size.symbol: size.value for size in self.table.values() if size.value is not None}

    def by_name(self, expr: Expr) -> Expr:
        """`expr` in terms of the sizes that are not defined from others."""
        values = self._values()

        def expand(node: Expr) -> Expr:
            value = values.get(node)
            if is_op(node, ops.ITEM, ops.LEN) and node.args[0] in values:
                value = node.operator(values[node.args[0]], *node.args[1:])
                if node.operator == ops.LEN:
                    return value
            derived = value is not None and symbols(value) and not isinstance(value, sp.Tuple)
            listed = isinstance(value, Op) and value.operator == ops.ITEM and isinstance(value.args[0], sp.Tuple)
            return self.by_name(value) if derived and not listed else node

        return transform(expr, expand)

    def value(self, expr: Expr, unknown: int | None = None) -> Expr:
        """`expr` with the sizes' values put in. Those that have none become `unknown`, if it is given."""
        values = self._values()
        if unknown is not None:
            values |= {size.symbol: sp.Integer(unknown) for size in self.table.values() if size.value is None}
        while not symbols(expr).isdisjoint(values):
            expr = substitute(expr, values)
        return expr

    def same(self, a: Expr, b: Expr) -> bool:
        return bool(a == b or sp.expand(self.by_name(a - b), deep=False) == 0 or sp.expand(self.by_name(a - b)) == 0)

    def coincide(self, a: Expr, b: Expr) -> bool:
        return bool(self.value(a - b) == 0)

    def exceeds(self, a: Expr, b: Expr) -> bool | None:
        """Is `a` the greater when sizes are large? None if that depends on an index."""
        for gap in (_when_large(self.by_name(a - b)), self.value(a - b, TRIAL_VALUES[1])):
            if gap.is_Number:
                return bool(gap > 0)
        return None

    def show(self, expr: Expr) -> str:
        value = self.value(expr)
        return spell(value if value.is_Number else expr)

    def show_range(self, axis: Axis) -> str:
        named = f"{spell(axis.lo)}..{spell(axis.hi)}"
        valued = f"{self.show(axis.lo)}..{self.show(axis.hi)}"
        return valued if named == valued else f"{valued} ({named})"

    def show_shape(self, axes: Iterable[Axis]) -> str:
        """`100×40 (D × D_in)`."""
        sizes = [axis.size for axis in axes]
        valued, named = [_factor(self.show(size)) for size in sizes], [_factor(spell(size)) for size in sizes]
        names = " × ".join(named) if len(sizes) != 1 else spell(sizes[0])
        return "×".join(valued) + (f" ({names})" if named != valued else "")


def _when_large(expr: Expr) -> Expr:
    sizes = [symbol for symbol in symbols(expr) if symbol.is_positive]
    return substitute(expr, dict.fromkeys(sizes, sp.Integer(10**6))) if len(sizes) == 1 else expr


def _factor(text: str) -> str:
    outside = re.sub(r"\{[^{}]*\}", "", text)
    return f"({text})" if " + " in outside or " - " in outside else text


class _Speller(sp.StrPrinter):  # type: ignore[misc]
    printmethod = "_spelled"

    def _print_Dummy(self, symbol: Expr) -> str:
        return str(symbol.name)

    def _print_Read(self, read: Expr) -> str:
        return f"{read.name}_{{{','.join(map(self._print, read.args))}}}" if read.args else str(read.name)

    def _print_Op(self, node: Op) -> str:
        parts = [self._print(argument) for argument in node.args]
        match node.operator:
            case ops.ITEM:
                return f"{parts[0]}_{parts[1]}" if node.args[1].is_Atom else f"{parts[0]}_{{{parts[1]}}}"
            case ops.DIV:
                return f"⌊{_factor(parts[0])}/{_factor(parts[1])}⌋"
            case ops.INDEX:
                return str(parts[0])
        return f"{node.operator.name}[{', '.join(parts)}]"


def spell(expr: Expr) -> str:
    """An integer expression in the user's names."""
    return str(_Speller().doprint(expr)).replace("**", "^").replace("*", " ")
