"""The set that some BOUND tensors range over, as the image of coordinates that may be any real numbers.

A boundary is reached where a square is 0, so that a minimum on it is an ordinary one in the coordinates.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import is_op, nodes, reads
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.verify.refute.arithmetic import linalg, minima
from eqc.compiler.verify.refute.arithmetic.budget import Undecided, Undefined, budget
from eqc.compiler.verify.refute.arithmetic.functions import SIN
from eqc.compiler.verify.refute.arithmetic.minima import Coordinates, Minimum
from eqc.compiler.verify.refute.arithmetic.numbers import RECIPROCAL, Infinite, Number, sign

from .closures import Loops
from .integration import elements
from .interpreter import Frame
from .inverse_index import Element

Values = dict[str, dict[Element, Number]]
"""Of each element of each tensor."""


class _Reals:
    """A set of lists of numbers. `count` coordinates give a member, linearly if it `is_flat`."""

    is_flat = True

    def __init__(self, count: int) -> None:
        self.count = count

    def place(self, u: Coordinates) -> Sequence[Number]:
        return u

    def holds(self, w: Sequence[Number]) -> bool:
        """A number that cannot be told from an end is taken to be that end."""
        return True


def _way(x: Number) -> int:
    try:
        return sign(x)
    except Undecided:
        return 0


class _Interval(_Reals):
    def __init__(self, lo: Number | None, hi: Number | None, open_ends: tuple[bool, bool]) -> None:
        super().__init__(1)
        self.lo, self.hi, self.open_ends, self.is_flat = lo, hi, open_ends, lo is None and hi is None
        if lo is not None and hi is not None and sign(hi - lo) < any(open_ends):
            raise Undefined

    def place(self, u: Coordinates) -> Sequence[Number]:
        (x,) = u
        if self.lo is not None and self.hi is not None:
            return [self.lo + (self.hi - self.lo) * SIN(x) * SIN(x)]
        return u if self.is_flat else [self.hi - x * x if self.lo is None else self.lo + x * x]

    def holds(self, w: Sequence[Number]) -> bool:
        ends = zip((self.lo, self.hi), (1, -1), self.open_ends, strict=True)
        return all(end is None or way * _way(w[0] - end) >= is_open for end, way, is_open in ends)


class _Simplex(_Reals):
    is_flat = False

    def place(self, u: Coordinates) -> Sequence[Number]:
        """The squares of a point of the sphere, which `u` is the stereographic projection of."""
        square = sum(x * x for x in u)
        scale = RECIPROCAL(1 + square)
        return [x * x for x in (*(2 * x * scale for x in u), (1 - square) * scale)]

    def holds(self, w: Sequence[Number]) -> bool:
        return not _way(sum(w) - 1) and all(_way(x) >= 0 for x in w)


class _Symmetric(_Reals):
    def __init__(self, size: int, is_definite: bool) -> None:
        super().__init__(size * (size + 1) // 2)
        self.order, self.is_flat = range(size), not is_definite

    def place(self, u: Coordinates) -> Sequence[Number]:
        entries = iter(u)
        lower = [[next(entries) if n <= m else 0 for n in self.order] for m in self.order]
        full = lower if self.is_flat else linalg.product(lower, linalg.transposed(lower))
        return [full[max(m, n)][min(m, n)] for m in self.order for n in self.order]

    def holds(self, w: Sequence[Number]) -> bool:
        entries = iter(w)
        a = [[next(entries) for _ in self.order] for _ in self.order]
        is_symmetric = not any(_way(a[m][n] - a[n][m]) for m in self.order for n in range(m))
        return is_symmetric and (self.is_flat or all(_way(total) > 0 for total, _ in linalg.minors(a)))


class Region:
    def __init__(self, frame: Frame, names: Sequence[str]) -> None:
        self.frame, self.names = frame, names
        self.blocks = [(name, *block) for name in names for block in _blocks(frame, name)]
        self.count = sum(part.count for _, _, part in self.blocks)

    def place(self, u: Coordinates) -> Values:
        budget.spend(10 + 4 * self.count)
        rest, values = iter(u), Values({name: {} for name in self.names})
        for name, own, part in self.blocks:
            values[name].update(zip(own, part.place(list(islice(rest, part.count))), strict=True))
        return values

    def holds(self, values: Values) -> bool:
        if any(isinstance(x, Infinite) for tensor in values.values() for x in tensor.values()):
            return False
        return all(part.holds([values[name][element] for element in own]) for name, own, part in self.blocks)

    def minimum(self, objective: Callable[[Frame], Number], enough: float = -math.inf) -> Minimum:
        def at(u: Coordinates) -> Number:
            return objective(frame_at(self.frame, self.place(u)))

        depth, is_flat = self.frame.level + 1, all(part.is_flat for _, _, part in self.blocks)
        if is_flat and (exact := minima.of_quadratic(at, self.count, depth)):
            return exact
        found = minima.by_descent(at, self.count, depth, enough)
        return replace(found, is_trusted=False) if budget.is_confirming and self._has_lone_values() else found

    def _has_lone_values(self) -> bool:
        """Does anything test for equality? No descent would meet the points where that holds."""
        compiled = self.frame.compiled
        moved = compiled.dependents(frozenset(self.names))
        parts = nodes(*(x for name in moved for e in compiled.program.definitions[name] for x in (e.body, e.guard)))
        return any(read.name in moved for x in parts if is_op(x, ops.EQ, ops.NE) for read in reads(x))

    def attained(self, minimum: Minimum) -> list[Values]:
        """The distinct members at which it is."""
        found = list[Values]()
        for values in filter(self.holds, map(self.place, minimum.points)):
            if all(differ(values, other) for other in found):
                found.append(values)
        return found


def differ(a: Values, b: Values) -> bool:
    return any(_way(x - b[name][element]) for name in a for element, x in a[name].items())


def frame_at(frame: Frame, values: Values) -> Frame:
    def read(name: str, element: Element) -> Number:
        if element not in values[name]:
            raise Undefined
        return values[name][element]

    return frame.replacing({name: partial(read, name) for name in values})


def nested(values: dict[Element, Number]) -> Number | list[Number]:
    """A tensor as it is shown."""
    if () in values:
        return values[()]
    rows = dict[int, dict[Element, Number]]()
    for (first, *rest), x in values.items():
        rows.setdefault(first, {})[tuple(rest)] = x
    return list(map(nested, rows.values()))


def _blocks(frame: Frame, name: str) -> list[tuple[list[Element], _Reals]]:
    """The elements that are constrained together, with their sets."""
    domain, axes = frame.compiled.program.tensors[name].domain, frame.compiled.axes(name)
    if domain.kind == SetKind.REAL:
        return [
            ([at], _Interval(_end(axes, domain.lo, frame, at), _end(axes, domain.hi, frame, at), domain.open_ends))
            for at in elements(frame, name, ())
        ]
    groups = dict[Element, list[Element]]()
    for at in elements(frame, name, ()):
        groups.setdefault(at[: -1 if domain.kind == SetKind.SIMPLEX else -2], []).append(at)
    if domain.kind == SetKind.SIMPLEX:
        return [(group, _Simplex(len(group) - 1)) for group in groups.values()]
    return [(group, _Symmetric(math.isqrt(len(group)), domain.kind == SetKind.SPD)) for group in groups.values()]


def _end(axes: Loops, end: Expr | None, frame: Frame, at: Element) -> Number | None:
    value = None if end is None else axes.formula(end)(frame, list(at))
    return None if isinstance(value, Infinite) else value
