"""Scalar expressions that hold their own sums, and what is known at a point inside one.

Beside the nodes of ir/expr.py there are these:

    when(c)                             1 where c holds, and 0 elsewhere. In a product it shields the other factors
    kind(body, guard, (j, lo, hi), …)   a binder: one of BINDERS. A sum keeps its guard in its body, as `when`s
    call(f, items, axes, argument, …)   an element of a function's result. Each axis is (index, lo, hi), and an
                                        argument that is taken whole is a binder of the kind "array"
    builtin(f, items, axes, argument)   the same for a matrix primitive, or for "concat"

A binder's indices are private to it, and are replaced when it is opened, so substituting never captures one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import count

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import (
    ONE,
    TRUE,
    ZERO,
    Op,
    Operator,
    Read,
    factors,
    is_index,
    is_op,
    new_index,
    nodes,
    reads,
    symbols,
)
from eqc.compiler.ir.ops import all_of, between, conjuncts
from eqc.compiler.ir.program import Axis, Program, Tensor, indices
from eqc.compiler.ir.traversal import rebuild, substitute

from . import notation


@cache
def _index(pool: str, letter: str, number: int) -> Expr:
    return sp.Dummy(letter, integer=True)


def bind(kind: Operator, axes: Sequence[Axis], body: Expr, guard: Expr = TRUE) -> Expr:
    taken = set(symbols(sp.Tuple(body, guard, *(end for axis in axes for end in (axis.lo, axis.hi)))))
    private: dict[Expr, Expr] = {}
    for axis in axes:
        private[axis.index] = next(x for k in count() if (x := _index("private", axis.index.name, k)) not in taken)
        taken.add(private[axis.index])
    return substitute(Op(kind, body, guard, *(sp.Tuple(a.index, a.lo, a.hi) for a in axes)), private)


def opened(binder: Expr, index: Callable[[str, int], Expr]) -> tuple[tuple[Axis, ...], Expr, Expr]:
    """Its axes, body and guard. `index` gives a new index for a letter and a position."""
    names = {limits[0]: index(limits[0].name, k) for k, limits in enumerate(binder.args[2:])}
    body, guard, *limits = (substitute(part, names) for part in binder.args)
    return tuple(Axis(*limit) for limit in limits), body, guard


def moved(axes: Iterable[Axis], values: Mapping[Expr, Expr]) -> list[Axis]:
    """The axes with these values in their limits."""
    return [Axis(axis.index, substitute(axis.lo, values), substitute(axis.hi, values)) for axis in axes]


def when(condition: Expr) -> Expr:
    return condition if condition.is_Number else sp.Mul(*(notation.WHEN(part) for part in conjuncts(condition)))


def split(term: Expr) -> tuple[list[Expr], list[Expr]]:
    """A product's conditions, and its other factors."""
    conditions, rest = list[Expr](), list[Expr]()
    for factor in factors(term):
        base = factor.base if factor.is_Pow and factor.exp > 0 else factor
        if is_op(base, notation.WHEN):
            conditions += conjuncts(base.args[0])
        elif factor != 1:
            rest.append(factor)
    return sorted(conditions, key=lambda condition: bool(reads(condition))), rest


def joined(conditions: Iterable[Expr], rest: Iterable[Expr]) -> Expr:
    return sp.Mul(*map(when, dict.fromkeys(conditions)), *rest)


def inlined(expr: Expr, formulas: Mapping[str, Formula]) -> Expr:
    """With the formulas in place of the reads of their tensors."""
    if not any(read.name in formulas for read in reads(expr)):
        return expr
    if is_op(expr, *notation.BINDERS):
        axes, *parts = opened(expr, lambda letter, _: new_index(letter))
        return bind(expr.operator, axes, *(inlined(part, formulas) for part in parts))
    new = rebuild(expr, (inlined(argument, formulas) for argument in expr.args))
    return formulas[new.name].at(new.args) if isinstance(new, Read) and new.name in formulas else new


@dataclass(frozen=True)
class Formula:
    """A tensor's element at the indices of `axes`."""

    axes: tuple[Axis, ...]
    body: Expr

    def at(self, subscripts: Sequence[Expr]) -> Expr:
        return substitute(self.body, dict(zip(indices(self.axes), subscripts, strict=True)))


@dataclass(eq=False)
class World:
    """What holds everywhere: the tensors' ranges, and how sizes are defined from one another."""

    tensors: dict[str, Tensor]
    facts: tuple[Expr, ...]
    decided: dict[tuple[tuple[Expr, ...], Expr], Expr] = field(default_factory=dict)

    @staticmethod
    def of(program: Program) -> World:
        derived = (s for s in program.sizes.values() if isinstance(s.value, Expr) and symbols(s.value))
        ratios = ((size.symbol, *sp.fraction(sp.together(size.value))) for size in derived)
        return World(dict(program.tensors), tuple(ops.EQ(x * below, above) for x, above, below in ratios))

    def axes_at(self, read: Read) -> list[Axis]:
        """The range of each subscript of a read."""
        axes = self.tensors[read.name].axes
        at = dict(zip(indices(axes), read.args, strict=True))
        return [Axis(at[a.index], substitute(a.lo, at), substitute(a.hi, at)) for a in axes]

    def in_range(self, read: Read) -> Expr:
        return all_of(between(axis.lo, axis.index, axis.hi) for axis in self.axes_at(read) if not axis.is_example)

    def values(self, read: Read) -> Axis | None:
        """The range of an integer that is read from a tensor, if one is declared."""
        tensor = self.tensors[read.name]
        if not tensor.domain.is_integer or tensor.domain.lo is None or tensor.domain.hi is None:
            return None
        at = dict(zip(indices(tensor.axes), read.args, strict=True))
        return Axis(ops.INDEX(read), substitute(tensor.domain.lo, at), substitute(tensor.domain.hi, at))


@dataclass(frozen=True)
class Known:
    """The conditions that hold at a point of an expression, the ranges of the indices around it among them."""

    world: World
    conditions: tuple[Expr, ...] = ()
    axes: tuple[Axis, ...] = ()

    def where(self, *conditions: Expr) -> Known:
        found = dict.fromkeys(self.conditions)
        for part in conjuncts(all_of(conditions)):
            found[part] = None
            for index, value in (part.args, part.args[::-1]) if is_op(part, ops.EQ) else ():
                if index.is_Dummy and index not in symbols(value):  # under k = K, a limit D_k is D_K
                    ragged = [c for c in found if any(is_op(x, ops.ITEM) and x.has(index) for x in nodes(c))]
                    found.update(dict.fromkeys(substitute(c, {index: value}) for c in ragged))
        return replace(self, conditions=tuple(found))

    def over(self, axes: Sequence[Axis]) -> Known:
        inner = self.where(*(between(axis.lo, axis.index, axis.hi) for axis in axes))
        return replace(inner, axes=(*self.axes, *axes))

    def is_example(self, index: Expr) -> bool:
        return any(axis.index == index and axis.is_example for axis in self.axes)

    def open(self, binder: Expr) -> tuple[tuple[Axis, ...], Expr, Expr, Known]:
        """Its axes, body and guard, and what is known inside it, the guard aside."""
        axes, body, guard = opened(binder, lambda letter, k: _index("open", letter, len(self.axes) + k))
        return axes, body, guard, self.over(axes)

    @cached_property
    def _guard(self) -> Expr:
        return Op(ops.AND, *self.conditions, *self.world.facts)

    def decide(self, condition: Expr) -> Expr:
        """The condition, less whatever is settled here."""
        key = self.conditions, condition
        if key not in self.world.decided:
            data = (node.args[0] for node in nodes(condition, *self.conditions) if is_op(node, ops.INDEX))
            ranges = filter(None, (self.world.values(read) for read in data if isinstance(read, Read)))
            self.world.decided[key] = Region(ranges, self._guard).decide(condition)
        return self.world.decided[key]

    def holds(self, condition: Expr) -> bool:
        return bool(self.decide(condition) == TRUE)

    def same(self, a: Expr, b: Expr) -> bool:
        return bool(a == b or (is_index(a - b) and self.holds(ops.EQ(a, b))))

    def same_range(self, a: Axis, b: Axis) -> bool:
        return self.same(a.lo, b.lo) and self.same(a.hi, b.hi)

    def reads(self, expr: Expr) -> Iterator[tuple[Read, Known]]:
        """Each read that is not padded, with what is known where it is made."""
        if not reads(expr) or is_op(expr, notation.PAD):
            return
        if is_op(expr, *notation.BINDERS):
            _, body, guard, inner = self.open(expr)
            yield from inner.reads(joined(conjuncts(guard), [body]) if guard != TRUE else body)
        elif is_op(expr, ops.SELECT):
            test, then, otherwise = expr.args
            yield from (*self.reads(test), *self.where(test).reads(then), *self.where(ops.NOT(test)).reads(otherwise))
        else:
            inner = self.where(*split(expr)[0]) if expr.is_Mul else self
            yield from (found for argument in expr.args for found in inner.reads(argument))
            if isinstance(expr, Read):
                yield expr, self

    def needs(self, expr: Expr, conditions: Iterable[Expr]) -> bool:
        """Might a read in `expr` leave its range, but for one of these conditions?"""
        tests = list(filter(is_on_indices, conditions))
        guarded = {x for test in tests for x in reads(test) or symbols(test) if not x.is_Symbol or x.is_Dummy}
        for read, known in self.reads(expr) if tests else ():
            doubt = known.decide(self.world.in_range(read))
            if doubt != TRUE and (doubt == ZERO or doubt.has(*guarded) or known.where(*tests).decide(doubt) != doubt):
                return True
        return False


def is_on_indices(condition: Expr) -> bool:
    """Does it compare integers only?"""
    if is_op(condition, ops.AND, ops.OR, ops.NOT):
        return all(map(is_on_indices, condition.args))
    return condition in (ZERO, ONE) or all(map(is_index, condition.args))
