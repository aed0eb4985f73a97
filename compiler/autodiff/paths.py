"""What a derivative can see of a Program before it is rewritten: smooth paths, and formulas with their names opened."""

from __future__ import annotations

from collections.abc import Container, Iterable

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, nodes
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Program, reachable
from eqc.compiler.ir.traversal import replace_reads
from eqc.compiler.simplify.normalise import element

from .activity import carries
from .partials import edges

REQUESTS = (ops.PARTIAL, ops.IMPLICIT, ops.SETTLED)
_DEEPEST, _LARGEST = 6, 300
"""How many definitions deep a formula is opened, and how many nodes it may then have."""


def moved_by(program: Program, names: Iterable[str]) -> set[str]:
    """The tensors whose derivative by one of these need not be 0."""
    return set(reachable(names, lambda name: (e.tensor for e in program.readers[name] if carries(e, Read(name)))))


def moving(program: Program, name: str) -> set[str]:
    """The tensors by which the derivative of this one need not be 0."""

    def sources(name: str) -> Iterable[str]:
        return (read.name for e in program.definitions[name] for read in e.reads if carries(e, read))

    return set(reachable([name], sources))


def smooth_parts(*exprs: Expr) -> list[Expr]:
    """The nodes that a derivative of these passes through."""
    return reachable(exprs, lambda node: (argument for argument, _, _ in edges(node)))


def unstopped_parts(*exprs: Expr) -> list[Expr]:
    """The nodes that these depend on in any way, but for those whose derivative is stopped or is given otherwise."""

    def operands(node: Expr) -> tuple[Expr, ...]:
        return () if is_op(node, ops.SG) else tuple(node.args[1:] if is_op(node, ops.IMPLICIT) else node.args)

    return reachable(exprs, operands)


def opened(program: Program, expr: Expr, names: Container[str]) -> Expr:
    """With the element-wise definitions of these names written out."""

    def written_out(read: Read) -> Expr:
        formula = program.formula(read.name) if read.name in names else None
        is_plain = formula and formula.op == Combine.ASSIGN and not is_op(formula.body, *REQUESTS)
        return element(formula, read) if formula and is_plain else read

    for _ in range(_DEEPEST):
        wider = replace_reads(expr, written_out)
        if wider == expr or sum(1 for _ in nodes(wider)) > _LARGEST:
            break
        expr = wider
    return expr
