"""The columns of each row of the table agree with one another."""

import copy

import numpy as np
import pytest
import sympy as sp

from eqc.compiler.autodiff.partials import edges
from eqc.compiler.interpreter.interpreter import value
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Op, Read, Sign, Stage

SMOOTH = [row for row in ops.OPERATORS.values() if (row.slope or row.edges) and row.numpy and row is not ops.SELECT]
X, Y = sp.symbols("x y")


def node(row):
    if row is ops.SCALED:
        return Op(row, X, Y)
    return Op(row, X) if row.arity == 1 else Op(row, sp.Integer(2) if row is ops.POLYGAMMA else Y, X)


def at(expr, x, y=1.7):
    return float(value(expr, {X: x, Y: y}))


@pytest.mark.parametrize("row", SMOOTH, ids=str)
def test_the_slope_is_that_of_the_value(row):
    for x in (0.2, 0.8):
        slope = sum(at(slope, x) for argument, slope, holds in edges(node(row)) if argument == X and at(holds, x))
        difference = (at(node(row), x + 1e-6) - at(node(row), x - 1e-6)) / 2e-6
        assert slope == pytest.approx(difference, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("row", [row for row in SMOOTH if row.sympy], ids=str)
def test_sympy_has_the_same_value(row):
    shown = row.sympy(*node(row).args).subs({X: sp.Float(0.3), Y: sp.Float(1.7)})
    assert float(shown) == pytest.approx(at(node(row), 0.3), rel=1e-12)


@pytest.mark.parametrize("row", [row for row in SMOOTH if row.sign], ids=str)
def test_the_sign_holds(row):
    for given, points in ((Sign.POSITIVE, (0.1, 3.0)), (Sign.UNKNOWN, (-3.0, 0.0, 0.4))):
        sign = row.sign(lambda _, given=given: given, node(row).args)
        values = [v for x in points for y in points if not np.isnan(v := at(node(row), x, y))]
        assert values and sign <= (Sign.POSITIVE if min(values) > 0 else Sign.NONNEGATIVE if min(values) == 0 else 0)


def test_a_copy_of_an_expression_is_equal_to_it():
    expr = ops.select(ops.LT(X, 0), ops.Failure("none", "hint"), ops.TANH(Read("a", Y)))
    assert copy.deepcopy(expr) == expr and copy.deepcopy(expr).operator is ops.SELECT


def test_whatever_is_left_after_lowering_has_a_value():
    lowered = [row for row in ops.OPERATORS.values() if row.until == Stage.LOWERED]
    assert [row for row in lowered if not row.numpy] == [ops.EXTENDED]
