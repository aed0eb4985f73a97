"""Integers are stored as floating-point numbers. This makes it a failure where that could round one.

A number must be exact if it is a result, an index, an operand of `mod` or of `=`, or goes into such a one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sympy import Expr, Integer, fraction

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.check.bounds import value_limits
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_index, is_op, nodes, reads
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import Failure, select
from eqc.compiler.ir.program import Equation, Program, reachable
from eqc.compiler.ir.traversal import replace_nodes

_INDEX_BITS = 62
_CHOICES = (ops.SELECT, ops.MAXIMUM, ops.MINIMUM, ops.ABS)

Use = tuple[Expr, bool]
"""An integer, and whether it is computed in floating point. Otherwise it is in 64-bit integers."""


def guard_integers(program: Program, results: Iterable[str], digits: int) -> Program:
    """`digits` is the number of bits in the format's mantissa."""
    tensors, limits = program.tensors, value_limits(program)
    uses = {e: [use for x in (e.body, e.guard, *e.at) for use in _uses(x, False, program)] for e in program.equations}

    def operands(own: Iterable[Use]) -> list[str]:
        return [node.name for node, _ in own if isinstance(node, Read)]

    def made_exact(name: str) -> list[str]:
        equations = program.definitions[name] if tensors[name].domain.is_integer else []
        for equation in equations:
            uses[equation] += _uses(equation.body, True, program)
        return operands(use for equation in equations for use in uses[equation])

    reachable([*results, *operands(use for own in uses.values() for use in own)], made_exact)

    def may_round(node: Expr, bits: int, region: Region) -> bool:
        if isinstance(node, Read) and not any(
            e.op in (Combine.SUM, Combine.PROD) for e in program.definitions[node.name]
        ):
            return False  # its own equation checks anything but a total
        counted = replace_nodes(node, lambda part: ops.INDEX(part) if _is_operand(part) else None)
        return not is_index(counted) or max(map(abs, region.bounds(counted))) >= 2**bits

    def guarded(equation: Equation) -> Equation:
        region, body = Region(equation.loops, equation.guard, limits), equation.body
        for node, is_floating in dict.fromkeys(uses[equation]):
            if may_round(node, bits := digits if is_floating else _INDEX_BITS, region):
                beyond = ops.LE(Integer(2) ** (bits - 1), ops.ABS(node) / 2)  # a half is real, so cannot wrap
                body = select(beyond, Failure(f"a whole number here reaches 2^{bits}, and cannot be exact"), body)
        return replace(equation, body=body)

    return program.with_equations(guarded(e) if uses[e] and not _is_request(e) else e for e in program.equations)


def _is_request(equation: Equation) -> bool:
    return is_op(equation.body, ops.PARTIAL, ops.SETTLED)


def _is_operand(node: Expr) -> bool:
    return isinstance(node, Read) or is_op(node, ops.INDEX, ops.FLOOR, ops.SIGN, ops.POISSON)


def _is_integer(expr: Expr, program: Program) -> bool:
    operands = [read for read in reads(expr) if not program.tensors[read.name].domain.is_integer]
    return not operands and is_index(replace_nodes(expr, lambda x: ops.INDEX(x) if _is_operand(x) else None))


def _uses(expr: Expr, is_floating: bool, program: Program) -> Iterator[Use]:
    """The integers within `expr` that must be exact. With `is_floating`, it is one itself."""
    if is_floating and not is_op(expr, *_CHOICES, ops.INDEX, ops.FLOOR, ops.SIGN, ops.POISSON, ops.UNDEFINED):
        yield expr, True
    if is_op(expr, ops.FLOOR) and reads(above := fraction(expr.args[0])[0]) and _is_integer(above, program):
        yield from _uses(above, True, program)
    if is_op(expr, ops.MIX) or not (is_floating or reads(expr)):
        return
    if is_op(expr, ops.DIV, ops.MOD) and is_index(expr):
        yield from ((side, False) for side in expr.args if reads(side) and not is_op(side, ops.INDEX))
        yield from ((node, True) for node in nodes(expr) if is_op(node, ops.FLOOR))
    compared = is_op(expr, ops.EQ, ops.NE) and all(_is_integer(side, program) for side in expr.args)
    passed_on = is_floating and (expr.is_Add or expr.is_Mul or is_op(expr, *_CHOICES))
    for subscript, argument in enumerate(expr.args):
        is_test = is_op(expr, ops.SELECT) and not subscript
        is_base = is_floating and (expr.is_Pow or is_op(expr, ops.POW))
        inner = compared or is_op(expr, ops.INDEX) or ((passed_on or is_base) and not is_test)
        yield from _uses(argument, inner, program)
