"""What a read stands for, as far as a rewrite may look: never through a name that is differentiated by."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from sympy import Expr

from eqc.compiler.autodiff.nan_masks import is_contraction
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Builder, Equation, Program, indices, reachable
from eqc.compiler.ir.traversal import substitute

_DEEPEST = 4


class Definitions:
    def __init__(self, program: Program, varied: frozenset[str]) -> None:
        self.program, self.varied = program, varied

    def formula(self, read: Expr) -> Expr | None:
        if not isinstance(read, Read) or read.name in self.varied or read.name not in self.program.tensors:
            return None
        equation = self.program.formula(read.name)
        if equation is None or equation.op != Combine.ASSIGN or is_op(equation.body, ops.PARTIAL):
            return None
        return substitute(equation.body, dict(zip(equation.at, read.args, strict=True)))

    def reduction(self, read: Expr, kind: Combine = Combine.SUM) -> Equation | None:
        """The reduction that gives this element. Its loops are the bound ones, with indices of their own."""
        if not isinstance(read, Read) or read.name in self.varied:
            return None
        own = self.program.definitions.get(read.name, [])
        if len(own) != 1 or own[0].op != kind or not own[0].covers(self.program.tensors[read.name]):
            return None
        fresh = {loop.index: loop.fresh() for loop in own[0].bound}
        values = dict(zip(own[0].at, read.args, strict=True)) | {old: new.index for old, new in fresh.items()}
        return replace(own[0], at=(), loops=tuple(fresh.values())).map(lambda expr: substitute(expr, values))

    def saturates(self, complement: Expr) -> bool:
        """Does it come from a softmax or its like? Then it is 0 only by rounding, and a power of it is flat there."""
        names, bodies = {read.name for read in reads(complement)}, list[Expr]()
        for _ in range(_DEEPEST):
            own = [e for name in names - self.varied for e in self.program.definitions.get(name, ())]
            names, bodies = {read.name for e in own for read in e.reads}, bodies + [e.body for e in own]
        parts = list(nodes(*bodies))
        is_normalised = any(reads(x) and (is_op(x, ops.LOG) or (x.is_Pow and x.exp < 0)) for x in parts)
        return is_normalised and any(is_op(x, ops.EXP) for x in parts)

    @cached_property
    def contracted(self) -> frozenset[str]:
        """What goes on into a product of matrices, whose own rounding is relative to its largest term."""

        def sources(name: str) -> list[str]:
            is_request = any(is_op(equation.body, ops.PARTIAL) for equation in self.program.definitions[name])
            return [] if is_request else self.program.sources(name)

        return frozenset(reachable(self._products, sources))

    @cached_property
    def _products(self) -> list[str]:
        return [equation.tensor for equation in self.program.equations if is_contraction(equation)]


def reduced(builder: Builder, reader: Equation, reduction: Equation) -> Read:
    """A new tensor for a `Definitions.reduction`, along those loops of `reader` that it depends on."""
    used = (symbols(reduction.body) | symbols(reduction.guard)) - set(indices(reduction.loops))
    return builder.define_over((loop for loop in reader.loops if loop.index in used), reduction)
