"""Each way to remove a Kronecker delta finds the very points at which it holds."""

import itertools

import pytest
from sympy import Integer

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, ONE, TRUE, new_index
from eqc.compiler.ir.program import Axis
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.simplify.deltas import solutions

j, k, n = map(new_index, "jkn")
AXES = Axis(j, ONE, Integer(4)), Axis(k, Integer(-1), Integer(2))


@pytest.mark.parametrize(
    ("left", "fixed"), [(j, [j]), (3 - j, [j]), (2 * j + 1, [j]), (5 - 3 * j, [j]), (2 * j + k, [k]), (j - k, [j, k])]
)
def test_a_solution_is_the_one_point_where_the_delta_holds(left, fixed):
    delta = ops.EQ(left, n)
    found = list(solutions(delta, AXES, lambda _: False))
    assert [solution.axis.index for solution in found] == fixed
    for solution, other, right in itertools.product(found, range(-1, 3), range(-8, 10)):
        axis = solution.axis
        at = {k if axis.index == j else j: Integer(other), n: Integer(right)}
        points = [x for x in range(axis.lo, axis.hi + 1) if left.subs(at).subs(axis.index, x) == right]
        assert points == ([substitute(solution.value, at)] if substitute(solution.exists, at) == TRUE else [])


def test_an_example_index_is_only_replaced_by_another():
    axes = Axis(j, ONE, EXAMPLES), AXES[1]

    def values(delta):
        return [(found.axis.index, found.value) for found in solutions(delta, axes, (j, n).__contains__)]

    assert values(ops.EQ(j, n)) == [(j, n)]
    assert values(ops.EQ(j, n + 1)) == values(ops.EQ(2 * j, n)) == values(ops.EQ(j, k)) == []
