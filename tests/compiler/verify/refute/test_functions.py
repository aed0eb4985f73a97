"""The refuter's own arithmetic against the table of operators. Neither takes anything from the other."""

import math

import numpy as np
import pytest
import sympy as sp
from flint import acb, arb, fmpq

from eqc.compiler.autodiff.partials import partials
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, PI, Op, Read, Stage
from eqc.compiler.verify.refute.arithmetic.autodiff import Tape
from eqc.compiler.verify.refute.arithmetic.budget import NoValue, Undefined, budget
from eqc.compiler.verify.refute.arithmetic.functions import FUNCTIONS
from eqc.compiler.verify.refute.arithmetic.numbers import Infinite, as_float
from eqc.compiler.verify.refute.interpreter.closures import OPERATIONS
from eqc.compiler.verify.refute.interpreter.requests import REQUESTS

COVERED = {*OPERATIONS, *REQUESTS, ops.SELECT, ops.AND, ops.OR}
NOT_IN_CLAIMS = {
    # A claim reads the prelude's definitions of these.
    ops.ARCSIN, ops.ARCCOS, ops.PROBIT, ops.BESSEL_J, ops.LOG_BESSEL, ops.SCALED,
    # It neither draws nor iterates, and has no rules.
    ops.MIX, ops.UNIFORM, ops.POISSON, ops.DRAWN, ops.SETTLED, ops.IMPLICIT, ops.UNFOLLOWED, ops.NEAREST,
    ops.TANGENT, ops.TANGENT_BOUND, ops.EARLIER_TANGENTS, ops.HAS_TANGENTS, ops.ABSORBED, ops.SATURATION,
    # Only later passes, or derivations, write these.
    ops.VANISHES, ops.LOGADDEXP, ops.SIGMOID, ops.ERFC, ops.ERFC_HAZARD, ops.LOG_TAIL, ops.POLYGAMMA, ops.TAIL_SIGMOID,
    ops.TAIL_TANH, ops.EXTENDED, ops.RESCALING, ops.CHECKED, ops.TWICE, ops.ONCE, ops.EDGE, ops.APPLIED,
}  # fmt: skip
POINTS = [fmpq(n, 8) for n in (-21, -8, -5, -1, 0, 1, 3, 7, 8, 13, 29)]
PAIRS = [(a, b) for a in POINTS[::2] for b in POINTS[1::2]] + [(a, a) for a in POINTS[::2]]
INTEGER_ONLY = (ops.INDEX, ops.DIV, ops.MOD, ops.ITEM)
NUMERIC = [row for row in OPERATIONS if row.numpy and row.arity and row not in INTEGER_ONLY]


def test_every_operator_that_can_reach_a_claim_is_covered():
    reachable = {row for row in ops.OPERATORS.values() if row.until > Stage.STATEMENT and row not in NOT_IN_CLAIMS}
    builtins = {row for row in ops.OPERATORS.values() if row.is_builtin}
    assert (reachable | builtins) - COVERED == set(), "add a row to compiler/verify/refute/arithmetic/functions.py"


def by_rows(expr, values):
    """With each row's NumPy function."""
    if expr in values or not expr.args:
        return np.float64(values.get(expr, math.pi if expr == PI else expr))
    args = [by_rows(argument, values) for argument in expr.args]
    if isinstance(expr, Op):
        return np.float64(expr.operator.numpy(*args))
    return {sp.Add: np.sum, sp.Mul: np.prod, sp.Pow: lambda pair: np.power(*pair)}[expr.func](args)


def or_nan(compute, *args):
    try:
        return as_float(compute(*args))
    except Undefined:
        return math.nan


def agree(mine, theirs):
    """NumPy has an infinity for some of what the refuter calls undefined."""
    return not np.isfinite(theirs) if math.isnan(mine) else mine == pytest.approx(theirs, rel=1e-12, abs=1e-14)


def cases(row):
    names = [Read(name) for name in "ab"[: row.arity]]
    for point in PAIRS if row.arity == 2 else zip(POINTS):
        yield Op(row, *names), point, dict(zip(names, map(float, point), strict=True))


@pytest.fixture(autouse=True)
def arithmetic():
    with budget.evaluation(256), np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("row", NUMERIC, ids=str)
def test_values_agree_with_the_rows(row):
    for node, point, values in cases(row):
        assert agree(or_nan(OPERATIONS[row], *point), by_rows(node, values)), point


@pytest.mark.parametrize("row", [row for row in NUMERIC if not row.is_condition], ids=str)
def test_slopes_agree_with_the_rows(row):
    compared = 0
    for node, point, values in cases(row):
        is_discontinuous = row is ops.POW and point == (0, 0)  # no derivative by the exponent, which the row masks
        if is_discontinuous or not math.isfinite(or_nan(OPERATIONS[row], *point)):
            continue
        tape, slopes = Tape(1), partials(node, ONE, {"a", "b"})
        gradient = tape.gradient(OPERATIONS[row](*map(tape.vary, values, point)))
        for name in values:
            terms = slopes.get(name, {}).items()
            theirs = sum(by_rows(slope, values) for where, slope in terms if by_rows(where, values))
            assert agree(or_nan(gradient, name), theirs), (point, name)
            compared += 1
    assert compared >= 4


@pytest.mark.parametrize("row", FUNCTIONS, ids=str)
def test_enclosures_hold_the_values(row):
    function = FUNCTIONS[row]
    inside = [x for x in POINTS if math.isfinite(or_nan(function, x))]
    for lo, hi in ((lo, hi) for lo in inside for hi in inside if lo < hi):
        ends, ball = function.bounds(arb(lo), arb(hi)), function.ball(acb(arb(lo).union(arb(hi))), False)
        for value in (arb(function(x)) for x in inside if lo <= x <= hi):
            assert ends is None or ends[0].union(ends[1]).overlaps(value), (lo, hi)
            assert ball is None or not ball.is_finite() or ball.real.overlaps(value), (lo, hi)


@pytest.mark.parametrize("row", FUNCTIONS, ids=str)
def test_a_limit_is_the_rows_value_at_infinity(row):
    for sign in (1, -1):
        try:
            limit = as_float(FUNCTIONS[row](Infinite(sign)))
        except NoValue:  # which refutes nothing
            continue
        assert limit == pytest.approx(row.numpy(np.float64(sign * math.inf)))
