"""Where each read is used, as conditions on indices, and so which elements of a tensor are used at all."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import AMBIENT, TRUE, Read, is_op, new_index, reads, symbols
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import Equation, Program
from eqc.compiler.ir.traversal import substitute

from .integer_sets import Region


@cache
def placeholders(count: int) -> tuple[Expr, ...]:
    """Indices that stand for the subscripts of a tensor with so many axes."""
    return (*placeholders(count - 1), new_index(f"p{count}")) if count else ()


def is_static(expr: Expr) -> bool:
    """Do the loops' indices alone decide it?"""
    return not reads(expr) and symbols(expr).isdisjoint(AMBIENT)


def static_part(condition: Expr) -> Expr:
    return all_of(filter(is_static, conjuncts(condition)))


def uses(equation: Equation) -> list[tuple[Read, Region]]:
    """Each read, with a region outside which its value has no effect: by the guard, and by the branch that it is in."""
    found: dict[tuple[Expr, Expr], None] = {}

    def visit(node: Expr, where: Expr) -> None:
        if not reads(node) or (node, where) in found:
            return
        found[node, where] = None
        if is_op(node, ops.SELECT):
            test, then, otherwise = node.args
            visit(test, where)
            visit(then, ops.AND(where, static_part(test)))
            visit(otherwise, ops.AND(where, static_part(ops.NOT(test))))
        else:
            for argument in node.args:
                visit(argument, where)

    for part in (equation.body, equation.guard, *equation.at):
        visit(part, static_part(equation.guard))
    return [(node, Region(equation.loops, where)) for node, where in found if isinstance(node, Read)]


def without_unused_elements(program: Program, names: Collection[str]) -> Program:
    """Guards the equations of these tensors by each relation between subscripts that holds wherever they are used."""
    own = {name: list(equations) for name, equations in program.definitions.items()}
    readers = {name: list(dict.fromkeys(e.tensor for e in program.readers[name])) for name in names}
    known: dict[str, set[Expr]] = {name: set() for name in names}
    waiting = [name for name in program.tensors if name in names]
    while waiting:
        name = waiting.pop()
        if any(equation.op in PRIMITIVES or any(map(reads, equation.at)) for equation in own[name]):
            continue
        every = [use for reader in readers[name] for e in own[reader] for use in uses(e) if use[0].name == name]
        relations = dict.fromkeys(part for use in every for part in _relations(*use) if part not in known[name])
        if new := [part for part in relations if all(r.decide(_at(part, read.args)) == TRUE for read, r in every)]:
            known[name].update(new)
            own[name] = [replace(e, guard=ops.AND(e.guard, _at(all_of(new), e.at))) for e in own[name]]
            waiting += [source for source in dict.fromkeys(program.sources(name)) if source in names]
    return program.with_equations(equation for equations in own.values() for equation in equations)


def _relations(read: Read, region: Region) -> Iterator[Expr]:
    """The region's conditions on two or more of the read's subscripts, in terms of placeholders."""
    places = {x: place for x, place in zip(read.args, placeholders(len(read.args)), strict=True) if x.is_Symbol}
    for part in conjuncts(region.guard):
        if len(symbols(part)) > 1 and symbols(part) <= places.keys():
            yield substitute(part, places)


def _at(condition: Expr, subscripts: tuple[Expr, ...]) -> Expr:
    return substitute(condition, dict(zip(placeholders(len(subscripts)), subscripts, strict=True)))
