"""Integrals over all the reals, against NumPy's Gauss–Hermite rule, mpmath and closed forms."""

import math
from functools import partial
from random import Random
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest
from flint import arb, fmpq

from eqc.compiler.verify.refute.arithmetic import expectations
from eqc.compiler.verify.refute.arithmetic.autodiff import Tape
from eqc.compiler.verify.refute.arithmetic.budget import Diverges, TooCostly, budget
from eqc.compiler.verify.refute.arithmetic.functions import COS, EXP, LOG, SIN, SQRT, TANH
from eqc.compiler.verify.refute.arithmetic.measures import LINE, NORMAL
from eqc.compiler.verify.refute.arithmetic.numbers import RECIPROCAL, Comparator, absolute, as_float, divide, power
from eqc.compiler.verify.refute.arithmetic.symbolic_numbers import Space
from eqc.compiler.verify.refute.arithmetic.unbounded_integrals import over_reals
from eqc.compiler.verify.refute.interpreter import densities
from eqc.compiler.verify.refute.interpreter.points import Manner, Style

OWN = SimpleNamespace(exp=EXP, log=LOG, sin=SIN, cos=COS, sqrt=SQRT, tanh=TANH, divide=divide)


@pytest.fixture(autouse=True)
def evaluation():
    with budget.evaluation(256):
        yield


def integral(function, count, level=2):
    space = Space(level)
    unknowns = [space.unknown(k, LINE) for k in range(count)]
    return over_reals(space, function(*unknowns), tuple(range(count)))


def nested(function, count, level=2):
    if not count:
        return function()
    return integral(lambda x: nested(partial(function, x), count - 1, level + 1), 1, level)


def by_hermite(function):
    nodes, weights = np.polynomial.hermite.hermgauss(64)
    weights = weights * np.exp(nodes**2)
    return np.einsum("ijk,i,j,k", function(np, *np.meshgrid(nodes, nodes, nodes, indexing="ij")), *[weights] * 3)


def bell(m, x, y, z):
    return m.exp(x - y - x * x - 2 * y * y - z * z + x * y - y * z + m.divide(x * z, 2))


CLOSED = {
    "polynomial": lambda m, x, y, z: (1 + x * y * z * z - 3 * x * x * x * y + z) * bell(m, x, y, z),
    "product": lambda m, x, y, z: (x + m.exp(y - z * z)) * m.exp(-(x + y) * (x + y)) * bell(m, x, y, z),
    "quotient": lambda m, x, y, z: m.divide(x * bell(m, x, y, z) * m.exp(-x * x), 3 * m.exp(y - x * x)),
    "logarithm": lambda m, x, y, z: bell(m, x, y, z) * m.log(2 * m.exp(x * y - z) * m.exp(y)),
    "root": lambda m, x, y, z: y * m.sqrt(5 * bell(m, x, y, z) * bell(m, z, x, y)),
    "sine": lambda m, x, y, z: (x * z * z + y) * m.sin(1 + x - 2 * z) * bell(m, x, y, z),
    "waves": lambda m, x, y, z: x * m.sin(x + 1) * m.cos(y - z) * m.sin(z) * m.sin(z) * bell(m, x, y, z),
}


@pytest.mark.parametrize("way", [integral, nested])
@pytest.mark.parametrize("name", CLOSED)
def test_a_gaussian_integral_is_exact(name, way):
    found = way(partial(CLOSED[name], OWN), 3)
    assert not budget.estimated
    assert found.rel_accuracy_bits() > 200
    assert as_float(found) == pytest.approx(by_hermite(CLOSED[name]), rel=1e-10)


def test_a_function_of_one_direction_is_integrated_in_one_dimension():
    def function(m, x, y, z):
        return (x + y * z) * m.tanh(m.divide(x - y + z, 2)) * bell(m, x, y, z)

    assert as_float(integral(partial(function, OWN), 3)) == pytest.approx(by_hermite(function), rel=1e-9)


def test_a_mean_under_normal_draws_is_exact():
    def function(m, x, y, z):
        return x * z * m.cos(y) * m.exp(x - z + m.divide(x * y - x * x - y * y - z * z, 2))

    space = Space(2)
    found = expectations.mean(space, function(OWN, *(space.unknown(k, NORMAL) for k in range(3))))
    wanted = by_hermite(lambda m, *xs: function(m, *xs) * np.exp(-sum(x * x for x in xs) / 2)) / (2 * np.pi) ** 1.5
    assert not budget.estimated
    assert as_float(found) == pytest.approx(wanted, rel=1e-10)


def test_a_derivative_passes_through_the_integral():
    tape = Tape(1)
    a = tape.vary("a", fmpq(3, 2))
    found = tape.gradient(integral(lambda x: x * SIN(a * x) * EXP(x - a * x * x), 1))("a")
    wanted = mpmath.quad(
        lambda x: x * x * (mpmath.cos(1.5 * x) - x * mpmath.sin(1.5 * x)) * mpmath.exp(x - 1.5 * x * x), [-9, 0, 9]
    )
    assert as_float(found) == pytest.approx(float(wanted), rel=1e-12)


def test_an_integrand_with_no_gaussian_factor_is_left_to_quadrature():
    assert integral(lambda x: EXP(-absolute(x - 1)) + RECIPROCAL(1 + x * x), 1).overlaps(2 + arb.pi())
    with pytest.raises(TooCostly):
        integral(lambda x, y, z: EXP(-power(x * x + y * y + z * z, 2)), 3)


def test_a_product_of_functions_of_one_unknown_may_have_any_dimension():
    found = integral(lambda x, y, z: y * y * EXP(1 - absolute(x) - absolute(y) - 2 * absolute(z - 1)), 3)
    assert as_float(found) == pytest.approx(8 * np.e, rel=1e-12)


def test_a_polynomial_on_a_box_is_integrated_exactly():
    def function(*xs):
        inside = math.prod(Comparator.LE(0, x) * Comparator.LE(x, 2) for x in xs)
        return inside.branch(lambda: sum(xs) * sum(xs))

    assert integral(function, 4) == 16 * (4 * fmpq(4, 3) + 12)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: EXP(-x * x),
        lambda x, y: EXP(-(x - y) * (x - y)),
        lambda x, y: EXP(3 * x * y - x * x - y * y),
        lambda x, y: x * EXP(-y * y),
        lambda x, y: 1 + EXP(-x * x - y * y),
    ],
)
def test_an_integral_that_diverges_has_no_value(function):
    with pytest.raises(Diverges):
        integral(function, 2)


def density(seed, outcomes, conditions, is_skewed):
    style = Style(Random(seed), [Manner.GENERIC])
    return densities.drawn(lambda key, limits, scale: style.draw(("p", key), limits), outcomes, conditions, is_skewed)


@pytest.mark.parametrize("is_skewed", [False, True])
def test_a_chain_of_densities_has_the_mass_one(is_skewed):
    first, then = density(0, 2, 0, is_skewed), density(1, 2, 2, is_skewed)
    found = integral(lambda a, b, c, d: first([a, b]) * then([c, d, a, b]), 4)
    assert not budget.estimated
    assert found.contains(1)
    assert found.rel_accuracy_bits() > 200


def test_a_skewed_density_is_not_normal_in_any_of_the_usual_ways():
    p = density(2, 1, 1, is_skewed=True)

    def moment(condition, order, centre=0):
        return integral(lambda x: power(x - centre, order) * p([x, condition]), 1)

    means = [moment(condition, 1) for condition in range(3)]
    assert not (means[0] - 2 * means[1] + means[2]).contains(0)
    assert not moment(0, 2, means[0]).overlaps(moment(1, 2, means[1]))
    assert not moment(0, 3, means[0]).contains(0)


def test_a_density_cancels_in_a_quotient():
    p, q = density(3, 2, 0, is_skewed=True), density(4, 2, 0, is_skewed=True)
    found = integral(lambda x, y: q([x, y]) * divide(x * p([x, y]), q([x, y])), 2)
    assert not budget.estimated
    assert found.overlaps(integral(lambda x, y: x * p([x, y]), 2))


def test_the_entropy_of_a_skewed_density_agrees_with_mpmath():
    p = density(5, 1, 0, is_skewed=True)
    (own,) = p.outcomes
    share, centre, shift, variance = map(as_float, (p.share, own.mean[0], own.shift, own.variance))

    def mixture(x):
        return sum(w * mpmath.npdf(x, centre + d, variance**0.5) for w, d in ((1 - share, 0), (share, shift)))

    wanted = mpmath.quad(lambda x: mixture(x) * mpmath.log(mixture(x)), mpmath.linspace(-24, 24, 13))
    assert as_float(integral(lambda x: p([x]) * LOG(p([x])), 1)) == pytest.approx(float(wanted), rel=1e-12)
