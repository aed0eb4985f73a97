"""What a term stands for while it is lowered: a scalar expression, and the axes that it varies along."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy import Expr

from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.ir.expr import ONE, ZERO, new_index
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.diagnostics import Span


@dataclass(frozen=True)
class Value:
    """A tensor-valued expression: `body` is its element at the indices of `axes`."""

    body: Expr
    axes: tuple[Axis, ...] = ()
    row: bool = False
    """Its last axis, when that is the only one left, lies along a row."""
    loose: bool = False
    """Bold zeros or ones, which take the shape that their context needs."""
    padded: bool = False
    condition: bool = False
    recurring: frozenset[int] = frozenset()
    """The axes, counted from the last, that never give an index its range."""
    origin: Expr = ZERO
    span: Span | None = field(default=None, compare=False)
    entity: Entity | None = field(default=None, compare=False)

    @property
    def rank(self) -> int:
        return len(self.axes)

    @property
    def is_row(self) -> bool:
        return self.row and self.rank == 1

    @property
    def text(self) -> str:
        return self.span.text if self.span else "this"

    def at(self, *subscripts: Expr) -> Expr:
        return substitute(self.body, dict(zip(indices(self.axes), subscripts, strict=True)))

    def aligned(self, axes: Sequence[Axis]) -> Expr:
        """The element at the same position along `axes`, whose ranges may start elsewhere."""
        if not self.axes or self.loose:
            return self.body
        return self.at(*(new.index + (own.lo - new.lo) for new, own in zip(axes, self.axes, strict=True)))

    def substitute(self, values: Mapping[Expr, Expr]) -> Value:
        """Replace symbols. An axis whose index is replaced is removed."""
        axes = tuple(a.map(lambda limit: substitute(limit, values)) for a in self.axes if a.index not in values)
        return replace(self, body=substitute(self.body, values), axes=axes)

    def fresh(self) -> Value:
        """The same value over new index symbols, so that it can meet itself."""
        if not self.axes:
            return self
        names = {axis.index: new_index(axis.index.name) for axis in self.axes}
        axes = tuple(Axis(names[a.index], substitute(a.lo, names), substitute(a.hi, names)) for a in self.axes)
        return replace(self, body=substitute(self.body, names), axes=axes)

    def with_body(self, body: Expr) -> Value:
        """Another value of this shape."""
        return Value(body, self.axes, self.row, self.loose, span=self.span)


def axis_of(size: Expr, name: str = "j") -> Axis:
    return Axis(new_index(name), ONE, size)
