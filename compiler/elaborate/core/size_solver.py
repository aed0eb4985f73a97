"""Sizes and the ranges of indices. Limits that are not stated go in as unknowns, and come out solved by unification."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import EXAMPLES, ONE, new_index, symbols
from eqc.compiler.ir.program import Axis, Size
from eqc.compiler.ir.sizes import Sizes
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.diagnostics import Label, SpecError

from .size_products import solve_products
from .transactions import Rollback, checkpoint


class SizeSolver(Sizes):
    table: dict[str, Size]

    def __init__(self, overrides: Mapping[str, Expr]) -> None:
        super().__init__({})
        self.overrides = overrides
        """The values that the user sets from outside the file."""
        self.examples = tuple(Axis(new_index("i" + "'" * primes), ONE, EXAMPLES) for primes in range(3))
        self.ranges: dict[t.Binder, Axis] = {}
        self.inferred_at: dict[Expr, Label] = {}
        """The use from which each index without a stated range took it."""
        self.is_lenient = False
        """True while the shapes of a recurrence are guessed, when a mismatch means nothing yet."""
        self.placeholders: re.Pattern[str] | None = None
        """The names of the sizes that may be solved for, as they may in a page's formulas."""
        self._unknowns: dict[Expr, SpecError] = {}
        self._solutions: dict[Expr, Expr] = {}

    def checkpoint(self) -> Rollback:
        return checkpoint(self._solutions)

    @contextmanager
    def lenient(self) -> Iterator[None]:
        was_lenient, self.is_lenient = self.is_lenient, True
        try:
            yield
        finally:
            self.is_lenient = was_lenient

    def setting(self, name: str, default: Expr) -> Expr:
        """A size of the language's own, such as `draws`, which a file may declare itself."""
        symbol = sp.Symbol(name, integer=True, positive=True)
        return self.table.setdefault(name, Size(symbol, self.overrides.get(name, default), None)).symbol

    def unknown(self, unsolved: SpecError) -> Expr:
        """A new limit. If nothing has solved it when the statement ends, the error is `unsolved`."""
        symbol = sp.Dummy("?", integer=True)
        self._unknowns[symbol] = unsolved
        return symbol

    def _unknown_like(self, other: Expr) -> Expr:
        return self.unknown(self._unknowns[other])

    def is_unknown(self, expr: Expr) -> bool:
        return self.resolve(expr) in self._unknowns

    def was_unknown(self, expr: Expr) -> bool:
        return expr in self._unknowns

    def is_open(self, expr: Expr) -> bool:
        """Does it depend on a limit that is not known yet?"""
        return not symbols(self.resolve(expr)).isdisjoint(self._unknowns)

    def solve(self, unknown: Expr, value: Expr) -> None:
        if self.resolve(unknown) not in symbols(self.resolve(value)):  # the occurs check
            self._solutions[self.resolve(unknown)] = value

    def unify(self, a: Axis, b: Axis) -> bool:
        """Solve an unknown so that two axes have one size, where that is possible. Do they for certain have it now?"""
        for one, other in ((a, b), (b, a)):
            if self.is_unknown(one.hi) and not self.is_unknown(one.lo):
                self.solve(one.hi, one.lo + other.size - 1)
                return True
        gap = self.resolve(a.size - b.size)
        match [symbol for symbol in symbols(gap) if self.is_unknown(symbol)]:
            case [block] if slope(gap, block) in (1, -1):  # the 𝟎 of [𝟎; 1]
                self.solve(block, block - gap / slope(gap, block))
            case [_, *_] as unknowns:  # the 𝐈 of 𝐈 ⊗ A
                one_size, other_size = (self.by_name(self.resolve(axis.size)) for axis in (a, b))
                for unknown, value in solve_products(one_size, other_size, set(unknowns), self._unknown_like).items():
                    self.solve(unknown, value)
        return False

    def identify(self, a: Expr, b: Expr) -> bool:
        """Make two sizes one by solving for a placeholder, the latest if there is a choice."""
        if self.placeholders is None:
            return False
        gap = sp.expand(self.resolve(a - b))
        order = {size.symbol: position for position, size in enumerate(self.table.values())}
        known = [x for x in symbols(gap) if self.placeholders.fullmatch(x.name) and slope(gap, x) in (1, -1)]
        if not known or not symbols(gap) <= order.keys():
            return bool(gap == 0)
        symbol = max(known, key=order.__getitem__)
        self._solutions[symbol] = sp.expand(symbol - gap / slope(gap, symbol))
        return True

    def resolve(self, expr: Expr) -> Expr:
        """`expr` with the solutions so far put in."""
        if expr.is_Integer:
            return expr
        while solved := {symbol: self._solutions[symbol] for symbol in symbols(expr) if symbol in self._solutions}:
            expr = substitute(expr, solved)
        return expr

    def settled(self, expr: Expr) -> Expr:
        """`expr` without unknowns. Raises the error of the first that has no solution."""
        expr = self.resolve(expr)
        if left := symbols(expr) & self._unknowns.keys():
            raise self._unknowns[min(left, key=lambda symbol: symbol.dummy_index)]
        return expr

    def resolve_ranges(self, first: int) -> None:
        """Put the solutions into the ranges from the `first` on."""
        for binder, axis in list(islice(reversed(self.ranges.items()), len(self.ranges) - first)):
            self.ranges[binder] = axis.map(self.resolve)
