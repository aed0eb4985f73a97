"""What a statement says of one name."""

from __future__ import annotations

from dataclasses import dataclass

from eqc.grammar import syntax as s

from .quantifiers import Quantifier
from .scopes import Scope, Symbol


@dataclass(frozen=True)
class Clause:
    statement: s.Statement
    quantifiers: tuple[Quantifier, ...]
    symbol: Symbol
    scope: Scope
    value: s.Node | None = None
    set: s.Node | None = None
    distribution: s.Node | None = None
    formals: tuple[s.Node, ...] | None = None
    outer: tuple[s.Node, ...] = ()
    """The indices in `[X_l]_{dn} = …`."""
    indices: tuple[s.Node, ...] = ()
    """Every index on the left, in the order of the axes. The example index is among them."""
    head: s.Node | None = None
    variables: s.List | None = None
    """The `q` and the `z | x` of `given q(z | x)`."""
    order: int = 0
    """That of a derivative on the left, where it is written as a fraction."""
    initial: tuple[Clause, ...] = ()
    """If there are any, it is a differential equation, and `value` is the slope of what it names."""
    rate: Symbol | None = None
    """In an equation of the second order, the name that is the slope instead."""
