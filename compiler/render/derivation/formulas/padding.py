"""Turns the conditions that keep an index in range into `pad`, as a padded convolution is written."""

from __future__ import annotations

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, nodes, reads, symbols
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.traversal import replace_nodes

from . import notation
from .binders import Known, is_on_indices, joined, split

_PARTIAL = (
    ops.LOG, ops.LOG1P, ops.SQRT, ops.POW, notation.BUILTIN,
    *(row for row in ops.OPERATORS.values() if row.is_builtin and row.is_partial),
)  # fmt: skip


def padded(term: Expr, known: Known) -> Expr:
    """`pad(read)` is the read, or 0 beyond the ends. The term is unchanged unless some condition goes."""
    conditions, rest = split(term)
    if not any(map(is_on_indices, conditions)) or any(map(is_singular, rest)):
        return term
    inside = known.where(*conditions)

    def leaves_range(read: Expr) -> bool:
        tests = conjuncts(known.decide(known.world.in_range(read))) if isinstance(read, Read) else ()
        return bool(tests) and all(map(inside.holds, tests))

    zeros = [x for x in rest if leaves_range(x.as_base_exp()[0]) and not reads(x)[:-1]]
    ranged = known.where(*(known.world.in_range(x.as_base_exp()[0]) for x in zeros))
    kept = [condition for condition in conditions if not (is_on_indices(condition) and ranged.holds(condition))]
    if kept == conditions:
        return term

    def pad(node: Expr) -> Expr | None:
        return (
            node if is_op(node, notation.PAD, *notation.BINDERS) else notation.PAD(node) if leaves_range(node) else None
        )

    new = replace_nodes(joined(kept, rest), pad)
    return term if known.needs(new, set(conditions) - set(kept)) else new


def is_singular(expr: Expr, about: Expr | None = None) -> bool:
    """Could it be undefined? With `about`, only through a tensor which that reads."""
    names = None if about is None else {read.name for read in reads(about)}
    partial = (x for x in nodes(expr) if (x.is_Pow and x.exp < 0) or is_op(x, *_PARTIAL))
    return any(
        symbols(read) if names is None else read.name in names or "." in read.name for x in partial for read in reads(x)
    )
