"""A `cases` without `otherwise` fails where no branch applies, unless its conditions can be seen to leave no gap."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise, product

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_index, is_op, nodes
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.ops import COMPARISONS, NO_BRANCH, Failure, all_of
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.traversal import rebuild, replace_nodes

_MOST_TRIALS = 256


def guard_cases(program: Program) -> Program:
    def guarded(expr: Expr, path: tuple[Expr, ...]) -> Expr:
        if expr == NO_BRANCH:
            return _gap(all_of(path), program)
        if not expr.has(NO_BRANCH):
            return expr
        if is_op(expr, ops.SELECT):
            test, then, otherwise = expr.args
            paths = (test, path), (then, (*path, test)), (otherwise, (*path, ops.NOT(test)))
            return rebuild(expr, (guarded(*pair) for pair in paths))
        return rebuild(expr, (guarded(argument, path) for argument in expr.args))

    return program.with_equations(replace(e, body=guarded(e.body, ())) for e in program.equations)


def _gap(path: Expr, program: Program) -> Expr:
    """A NaN meets no condition. It is passed on, since the error lies where it arose."""
    tests = [node for node in nodes(path) if is_op(node, *COMPARISONS)]
    if not _may_hold(path, tests, program):
        return NO_BRANCH
    sides = (side for test in tests for side in test.args if not (side.is_Number or is_index(side)))
    numbers = all_of(ops.EQ(side, side) for side in sides)
    return ops.SELECT(numbers, Failure("none of the cases applies here", is_certain=True), NO_BRANCH)


def _may_hold(condition: Expr, tests: list[Expr], program: Program) -> bool:
    """Each test compares some quantity with a number. Try each quantity at, between and beyond its numbers."""
    forms = {test: _form(test) for test in tests}
    marks: dict[Expr, set[Expr]] = {}
    for quantity, scale, shift in forms.values():
        marks.setdefault(quantity, set()).add(-shift / scale)
    trials = [_trials(quantity, sorted(own), program) for quantity, own in marks.items()]
    if math.prod(map(len, trials)) > _MOST_TRIALS:
        return True
    for values in product(*trials):
        at = dict(zip(marks, values, strict=True))
        settled = {test: test.operator(scale * at[x] + shift, 0) for test, (x, scale, shift) in forms.items()}
        if replace_nodes(condition, settled.get) != 0:
            return True
    return False


def _form(test: Expr) -> tuple[Expr, Expr, Expr]:
    """The difference of its sides, as scale · quantity + shift."""
    shift, rest = (test.args[0] - test.args[1]).as_coeff_Add()
    sign = -1 if rest.could_extract_minus_sign() else 1
    scale, quantity = (sign * rest).as_content_primitive()
    return quantity, sign * scale, shift


def _trials(quantity: Expr, marks: list[Expr], program: Program) -> list[Expr]:
    values = [marks[0] - 1, *marks, *((a + b) / 2 for a, b in pairwise(marks)), marks[-1] + 1]
    read = quantity.args[0] if is_op(quantity, ops.INDEX) else quantity
    if not isinstance(read, Read) or (tensor := program.tensors[read.name]).role != Role.GIVEN:
        return values
    lo, hi = (end if end is not None and end.is_Number else None for end in (tensor.domain.lo, tensor.domain.hi))
    values += [end for end in (lo, hi) if end is not None]
    if tensor.domain.is_integer:
        values = [value // 1 + up for value in values for up in (0, 1)]
    return [x for x in dict.fromkeys(values) if (lo is None or lo <= x) and (hi is None or x <= hi)]
