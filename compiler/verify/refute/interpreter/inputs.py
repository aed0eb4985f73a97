"""Builds the inputs, each within its domain, and the unspecified functions, from the coordinates of a point."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from typing import Any

from flint import arb, fmpq

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import is_op, symbols
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.ir.program import Domain, Tensor
from eqc.compiler.verify.refute.arithmetic import linalg
from eqc.compiler.verify.refute.arithmetic.autodiff import Tape
from eqc.compiler.verify.refute.arithmetic.budget import Undefined, budget
from eqc.compiler.verify.refute.arithmetic.functions import EXP, SIN
from eqc.compiler.verify.refute.arithmetic.linalg import Matrix
from eqc.compiler.verify.refute.arithmetic.numbers import (
    EXACT,
    HALF,
    RECIPROCAL,
    Number,
    divide,
    is_zero,
    plain,
    rational,
)

from . import densities
from .integration import elements
from .interpreter import CompiledTheory, Frame
from .inverse_index import Element
from .points import REALS, STRUCTURED, Key, Manner, Point, Range, Style

_WEIGHT, _POSITIVE = Range(fmpq(0)), Range(fmpq(0), open_ends=(True, False))
_BIT, _SIGN = Range(is_integer=True, members=(0, 1)), Range(is_integer=True, members=(-1, 1))

RIDGES: dict[str, Callable[[Number], Number]] = {
    "exp(−{}²)": lambda t: EXP(-(t * t)),
    "sin {}": lambda t: SIN(t),
    "{}³": lambda t: t * t * t,
    "{}²": lambda t: t * t,
    "{}": lambda t: t,
}
"""An unspecified function is a sum of these, each of its own affine form of the arguments."""
_KEPT_RIDGES = {Manner.POSITIVE: range(1), Manner.SMALL: range(2, 5), Manner.QUADRATIC: range(3, 5)}
"""Only a bump can be integrated over the whole line, and a polynomial is the cheapest to integrate or minimise."""

Coordinate = Callable[[Element, Range], Number]


def _symmetric(size: int, entry: Callable[[int, int], Number]) -> Matrix:
    return [[entry(min(m, n), max(m, n)) for n in range(size)] for m in range(size)]


def _definite(size: int, own: Coordinate, diagonal: Range = _POSITIVE) -> Matrix:
    """L D Lᵀ."""
    lower = [[own((m, n), REALS) if n < m else int(m == n) for n in range(size)] for m in range(size)]
    scaled = [[entry * own((n, n), diagonal) for n, entry in enumerate(row)] for row in lower]
    full = linalg.product(scaled, linalg.transposed(lower))
    return _symmetric(size, lambda m, n: full[m][n])


def _orthogonal(size: int, own: Coordinate) -> Matrix:
    """Cayley's transform of a skew matrix, with some columns reflected. It is exact, and reaches every one."""
    skew = [
        [m != n and own((min(m, n), max(m, n)), REALS) * (1 if m < n else -1) for n in range(size)] for m in range(size)
    ]
    unit = linalg.identity(size)
    turned = linalg.combined(linalg.inverse(linalg.combined(unit, 1, skew, 1)), 2, unit, -1)
    return [[entry * own((n, n), _SIGN) for n, entry in enumerate(row)] for row in turned]


def _permutation(size: int, own: Coordinate) -> Matrix:
    left = list(range(size))
    columns = [
        left.pop(int(plain(own((m,), Range(fmpq(0), fmpq(size - 1 - m), is_integer=True))))) for m in range(size)
    ]
    return [[int(n == column) for n in range(size)] for column in columns]


_MATRICES: dict[SetKind | Manner, Callable[[int, Coordinate], Matrix]] = {
    SetKind.SYM: lambda size, own: _symmetric(size, lambda m, n: own((m, n), REALS)),
    SetKind.SPD: _definite,
    Manner.SEMIDEFINITE: lambda size, own: _definite(size, own, _BIT),
    SetKind.ORTH: _orthogonal,
    SetKind.PERM: _permutation,
    SetKind.GRAPH: lambda size, own: _symmetric(size, lambda m, n: 0 if m == n else plain(own((m, n), _BIT))),
}


class Inputs:
    def __init__(
        self, compiled: CompiledTheory, point: Point, least_terms: int, tape: Tape | None, mark: str = ""
    ) -> None:
        """Coordinates go on the `tape`, if there is one. Inputs with another `mark` have coordinates of their own."""
        self.compiled, self.point, self.tape, self.mark = compiled, point, tape, mark
        self.sizes, self.least_terms = point.sizes, least_terms
        self.read: dict[Key, Number] = {}
        """The coordinates that have been used."""
        self.calls: dict[Key, int] = {}
        """The elements of functions that have been called, and how many numbers each takes."""
        self.densities: dict[Key, densities.Density] = {}
        self.choices: dict[Key, densities.Choice] = {}
        """These two have the distributions that have been called."""
        self._blocks: dict[Key, Any] = {}
        self._simple: dict[str, tuple[Range, fmpq | None]] = {}

    def coordinate(self, name: str, element: Element, limits: Range, scale: fmpq | None = None) -> Number:
        key = (name + self.mark, element)
        if key not in self.read:
            value = self.point.coordinate(key, limits, scale)
            self.read[key] = self.tape.vary(key, value) if self.tape else value
        return self.read[key]

    def element(self, frame: Frame, name: str, element: Element) -> Number:
        budget.spend(4)
        if name in self._simple:
            return self.coordinate(name, element, *self._simple[name])
        tensor, axes = self.compiled.program.tensors[name], self.compiled.axes(name)
        kind = tensor.domain.kind
        if kind == SetKind.SIMPLEX or kind in _MATRICES:
            count = 2 if kind in _MATRICES else self.compiled.theory.joint.get(name, 1)
            spans = [axes.span(slot, frame, list(element)) for slot in range(len(element) - count, len(element))]
            key = (name, element[:-count])
            if key not in self._blocks:
                self._blocks[key] = self._block(key, kind, spans)
            return self._blocks[key][element[-count:]]
        ends = [end if end is None else axes.formula(end)(frame, list(element)) for end in _ends(tensor.domain)]
        members = tuple(axes.integer(member)(frame, list(element)) for member in tensor.domain.members)
        lo, hi = (_inward(end, way) for end, way in zip(ends, (1, -1), strict=True))
        limits = Range(lo, hi, tensor.domain.open_ends, kind == SetKind.INTEGER, members)
        if limits == REALS:
            return self._unbounded(frame, tensor, element)
        if all(
            type(end) is not arb and symbols(x).isdisjoint(axes.slots)
            for end, x in zip(ends, _ends(tensor.domain), strict=True)
            if x is not None
        ):
            self._simple[name] = limits, None
        value = self.coordinate(name, element, limits)
        for end, near in zip(ends, (lo, hi), strict=True):
            if type(end) is arb and plain(value) == near:  # the end of [0, π] itself
                return value - near + end
        return value

    def _unbounded(self, frame: Frame, tensor: Tensor, element: Element) -> Number:
        name, axes = tensor.name, self.compiled.axes(tensor.name)
        spans = [axes.span(slot, frame, list(element)) for slot in range(tensor.examples + tensor.family, len(element))]
        manner = self.point.style.manner(name + self.mark)
        lengths = set(map(len, spans))
        if (
            manner in STRUCTURED
            and len(spans) == 2
            and max(lengths) <= 8
            and (manner == Manner.ORTH or len(lengths) == 1)
        ):
            if (name + self.mark, element) not in self.point.coordinates:
                self._structure(name, element[:-2], spans, manner)
            return self.coordinate(name, element, REALS)
        inputs = len(list(product(*spans[1:]))) if spans[1:] and manner == Manner.GENERIC else 1
        # Large weights would saturate a wide layer, where a wrong derivative is as near 0 as the right one.
        self._simple[name] = REALS, fmpq(1, 1 << (inputs.bit_length() + 1) // 2) if inputs > 8 else None
        return self.coordinate(name, element, *self._simple[name])

    def _structure(self, name: str, leading: Element, spans: Sequence[range], kind: Manner) -> None:
        """An oblong matrix is a corner of a square one."""
        generator = self.point.style.generator
        scratch = Point(self.sizes, Style(generator, [generator.choice((Manner.GENERIC, Manner.SMALL))]))
        matrix = _MATRICES[kind](
            max(map(len, spans)), lambda element, limits: scratch.coordinate((name, element), limits)
        )
        for m, n in product(*spans):
            key = (name + self.mark, (*leading, m, n))
            self.point.coordinates.setdefault(key, fmpq(matrix[m - spans[0].start][n - spans[1].start]))
            self.point.ranges[key] = REALS

    def _block(self, key: Key, kind: SetKind, spans: Sequence[range]) -> dict[Element, Number]:
        def own(element: Element, limits: Range) -> Number:
            budget.spend(3)
            return self.coordinate(key[0], (*key[1], *element), limits)

        if kind in _MATRICES:
            matrix = _MATRICES[kind](len(spans[0]), own)
            return {(m, n): matrix[m - spans[0].start][n - spans[1].start] for m, n in product(*spans)}
        weights = {element: own(element, _WEIGHT) for element in product(*spans)}
        if is_zero(plain(total := sum(weights.values()))):
            return {element: int(not position) for position, element in enumerate(weights)}
        share = RECIPROCAL(total)
        return {element: weight * share for element, weight in weights.items()}

    def ridges(self, name: str, result: Element, count: int) -> list[tuple[str, Number, list[Number]]]:
        """Each term's shape, its amplitude, and its weights after its offset."""
        found, manner = [], self.point.style.manner(name + self.mark)
        for number, shape in enumerate(RIDGES):
            key = (name + self.mark, (*result, number, 0))
            if number not in _KEPT_RIDGES.get(manner, range(len(RIDGES))):
                self.point.coordinates.setdefault(key, fmpq(0))
                self.point.ranges[key] = REALS
            if not is_zero(amplitude := self.coordinate(name, key[1], REALS)):
                found.append(
                    (
                        shape,
                        amplitude,
                        [self.coordinate(name, (*result, number, 1 + j), REALS) for j in range(count + 1)],
                    )
                )
        return found

    def _coordinates(self, name: str, leading: Element) -> densities.Coordinate:
        is_generic = self.point.style.manner(name + self.mark) in (Manner.GENERIC, Manner.SKEWED)

        def own(element: Element, limits: Range, scale: fmpq | None) -> Number:
            budget.spend(3)
            return self.coordinate(name, (*leading, *element), limits, scale if is_generic else None)

        return own

    def _density(self, name: str, result: Element, outcomes: int, conditions: int) -> densities.Density:
        if (name, result) not in self.densities:
            is_skewed = self.point.style.manner(name + self.mark) == Manner.SKEWED
            is_skewed |= (name + self.mark, (*result, *densities.SHARE)) in self.point.coordinates
            own = self._coordinates(name, result)
            self.densities[name, result] = densities.drawn(own, outcomes, conditions, is_skewed)
        return self.densities[name, result]

    def _choice(self, frame: Frame, name: str, row: Element, conditions: int) -> densities.Choice:
        if (name, row) not in self.choices:
            classes = [element[len(row) :] for element in elements(frame, name, row)]
            self.choices[name, row] = densities.drawn_choice(self._coordinates(name, row), classes, conditions)
        return self.choices[name, row]

    @cached_property
    def _integrates(self) -> bool:
        """A softmax of ridges is more general, but no integral of it has a closed form."""
        return any(
            is_op(e.body, ops.INTEGRAL, ops.INTEGRAL_OVER, ops.COMPOSED) for e in self.compiled.program.equations
        )

    def call(self, frame: Frame, name: str, result: Element, tensors: list[list[Number]]) -> Number:
        signature, axes = self.compiled.theory.functions[name], self.compiled.axes(name)
        arguments, domain = [x for tensor in tensors for x in tensor], signature.values
        if not axes.contains(frame, result):
            raise Undefined
        if signature.outcomes:
            outcomes = sum(map(len, tensors[: signature.outcomes]))
            return self._density(name, result, outcomes, len(arguments) - outcomes)(arguments)
        if signature.classes and self._integrates:
            row, chosen = result[: -signature.classes], result[-signature.classes :]
            return self._choice(frame, name, row, len(arguments)).logit(chosen, arguments)
        self.calls[name, result] = len(arguments)
        value = 0
        for shape, amplitude, (offset, *weights) in self.ridges(name, result, len(arguments)):
            budget.spend(10 + 3 * len(arguments))
            value += amplitude * RIDGES[shape](sum((w * x for w, x in zip(weights, arguments, strict=True)), offset))
        lo, hi = (end if end is None else axes.formula(end)(frame, list(result)) for end in _ends(domain))
        if lo is not None and hi is not None:
            return lo + (hi - lo) * divide(HALF + value * value, 1 + value * value)
        return lo + HALF + value * value if lo is not None else value if hi is None else hi - HALF - value * value


def _ends(domain: Domain) -> tuple[Any, Any]:
    return domain.lo, domain.hi


def _inward(end: Number, way: int) -> fmpq | None:
    """A rational limit. One that stands for an irrational one does not change with the precision."""
    if end is None or type(end) in EXACT:
        return None if end is None else fmpq(end)
    return fmpq((rational(end) * 2**64).floor() + 2 * way, 2**64)
