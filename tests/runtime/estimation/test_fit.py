"""`eqc.fit`, against closed forms, SciPy and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize
from scipy.integrate import solve_ivp

import eqc

RNG = np.random.default_rng(3)
X = np.linspace(0.5, 10, 30)
Y = 212 * X / (1.3 + X) + RNG.normal(0, 4, 30)
LINE = 2 - 0.5 * X + RNG.normal(0, 0.3, 30)
YEARS = np.arange(1960.0, 2020)
COUNTS = RNG.poisson(np.exp(0.03 * (YEARS - 1950))).astype(float)
CHOICES = (RNG.random(60) < 1 / (1 + np.exp(-0.08 * (YEARS - 1990)))).astype(float)
PAIR = r"param a, b \in \mathbb{R}"
SQUARES = r"minimize \sum_i (y_i - a - b x_i)^2"


def fit(*lines, **data):
    head = (r"examples i \in \{1, \dots, I\}", rf"given {', '.join(key + '_i' for key in data)} \in \mathbb{{R}}")
    return eqc.fit(eqc.loads("\n".join((*head, *lines))), data)


def assert_agrees(result, estimates, errors, digits=6):
    assert result.converged
    for field, expected in (("estimate", estimates), ("standard_error", errors)):
        found = np.concatenate([np.ravel(getattr(own, field)) for own in result.parameters.values()])
        np.testing.assert_allclose(found, expected, rtol=10.0**-digits)


@pytest.mark.parametrize("before", ["", r"\frac{1}{I}", r"\frac{1}{2}", r"\frac{I}{2} \log"])
def test_a_curve_needs_no_settings_and_a_mean_has_the_errors_of_a_sum(before):
    estimates, covariance = optimize.curve_fit(lambda x, a, b: a * x / (b + x), X, Y, (200, 1), ftol=1e-14, xtol=1e-14)
    result = fit(PAIR, rf"minimize {before} \sum_i (y_i - \frac{{a x_i}}{{b + x_i}})^2", "report r = a / b", x=X, y=Y)
    assert_agrees(result, estimates, np.sqrt(np.diag(covariance)), 5)
    slope = np.array([1 / estimates[1], -estimates[0] / estimates[1] ** 2])
    assert result.reports["r"].standard_error == pytest.approx(np.sqrt(slope @ covariance @ slope), rel=1e-5)
    assert result.model.params["a"] == pytest.approx(estimates[0])


def test_intervals_are_students():
    result, peer = fit(PAIR, SQUARES, x=X, y=LINE), sm.OLS(LINE, sm.add_constant(X)).fit()
    np.testing.assert_allclose([own.interval for own in result.parameters.values()], peer.conf_int())


@pytest.mark.parametrize("before", ["", r"\frac{1}{I}"])
@pytest.mark.parametrize(
    ("term", "y", "family"),
    [
        (r"e^{z_i} - y_i z_i", COUNTS, sm.families.Poisson()),
        (r"-\log \operatorname{Poisson}_{y_i}[e^{z_i}]", COUNTS, sm.families.Poisson()),
        (
            r"-y_i \log \operatorname{sig}[z_i] - (1 - y_i) \log(1 - \operatorname{sig}[z_i])",
            CHOICES,
            sm.families.Binomial(),
        ),
    ],
)
def test_regressions_on_raw_years(before, term, y, family):
    peer = sm.GLM(y, sm.add_constant(YEARS), family).fit(tol=1e-13)
    result = fit(PAIR, "z_i = a + b x_i", rf"minimize {before} \sum_i ({term})", x=YEARS, y=y)
    assert_agrees(result, peer.params, peer.bse, 5)


def test_a_gaussian_likelihood_with_its_own_scale():
    lines = (r"param \mu \in \mathbb{R}", r"param s \in \mathbb{R}_{>0}")
    result = fit(*lines, r"maximize \sum_i \log \operatorname{Norm}_{y_i}[\mu, s^2]", y=Y)
    assert_agrees(result, [Y.mean(), Y.std()], Y.std() / np.sqrt([30, 60]))


def test_shares_on_a_simplex():
    classes = RNG.choice(3, 200, p=[0.2, 0.3, 0.5])
    text = r"""
    examples i \in \{1, \dots, I\}
    given y_i \in [3]
    param \mathbf{p} \in \Delta^3
    minimize -\sum_i \log p_{y_i}
    """.replace("\n    ", "\n")
    shares = np.bincount(classes) / 200
    assert_agrees(eqc.fit(eqc.loads(text), {"y": classes}), shares, np.sqrt(shares * (1 - shares) / 200))


def test_any_other_objective_says_what_its_errors_are():
    result = fit(PAIR, r"minimize \sum_i (y_i - a - b x_i)^4", x=X, y=LINE)
    design, residuals = sm.add_constant(X), LINE - result.model.params["a"] - result.model.params["b"] * X
    inverse, scores = np.linalg.inv(3 * design.T * residuals**2 @ design), design * residuals[:, None] ** 3
    errors = [own.standard_error for own in result.parameters.values()]
    np.testing.assert_allclose(errors, np.sqrt(np.diag(inverse @ scores.T @ scores @ inverse)), rtol=1e-4)
    assert "sandwich" in str(result)


def test_a_kink_is_a_minimum_without_errors():
    result = fit(r"param a \in \mathbb{R}", r"minimize \sum_i |y_i - a|", y=Y[:29])
    assert result.converged
    assert result.parameters["a"].estimate == pytest.approx(np.median(Y[:29]))
    assert np.isnan(result.parameters["a"].standard_error)


def test_a_parameter_at_its_bound_has_no_error():
    result = fit(r"param a \in \mathbb{R}", r"param b \in [0, \infty) = 1", SQUARES, x=X, y=LINE)
    a, b = result.parameters.values()
    assert result.converged
    assert (b.estimate, b.status) == (0, "at its bound")
    assert np.isnan(b.standard_error)
    assert (a.estimate, a.standard_error) == pytest.approx((LINE.mean(), LINE.std(ddof=1) / np.sqrt(30)))


def test_what_the_data_cannot_tell_apart_is_named():
    lines = (r"param a, b, c \in \mathbb{R} = 1", r"minimize \sum_i (y_i - a - b c x_i)^2", "report r = b c")
    result, peer = fit(*lines, x=X, y=LINE), sm.OLS(LINE, sm.add_constant(X)).fit()
    assert [str(own.status) for own in result.parameters.values()] == ["", *["not determined by the data"] * 2]
    assert np.isnan(result.parameters["b"].standard_error)
    assert [result.parameters["a"].standard_error, result.reports["r"].standard_error] == pytest.approx(peer.bse)


def test_classes_that_a_line_separates_do_not_converge():
    result = fit(PAIR, r"minimize \sum_i \log(1 + e^{-y_i (a + b x_i)})", x=X, y=np.sign(X - 4))
    assert not result.converged
    assert all(np.isnan(own.standard_error) for own in result.parameters.values())


@pytest.mark.parametrize("term", ["y_i - a", r"-1 / (y_i - a)^2", r"\log |y_i - a|"])
def test_an_objective_with_no_floor_does_not_converge(term):
    assert not fit(r"param a \in \mathbb{R}", rf"minimize \sum_i ({term})", y=LINE[:2]).converged


@pytest.mark.slow
def test_an_epidemic_agrees_with_scipy():
    def infected(times, beta, gamma):
        def slope(_, z):
            return [-beta * z[0] * z[1] / 763, beta * z[0] * z[1] / 763 - gamma * z[1]]

        return solve_ivp(slope, (0, 14), [762, 1], "DOP853", times, rtol=1e-12, atol=1e-12).y[1]

    times = np.arange(1.0, 15)
    seen = infected(times, 1.7, 0.45) + RNG.normal(0, 10, 14)
    estimates, covariance = optimize.curve_fit(infected, times, seen, (1.5, 0.5), ftol=1e-13, xtol=1e-13)
    lines = [
        r"param \beta \in \mathbb{R}_{>0} = 1",
        r"param \gamma \in \mathbb{R}_{>0} = 0.3",
        "S(0) = 762",
        "J(0) = 1",
    ]
    lines += [r"\frac{dS}{dt} = -\beta S J / 763", r"\frac{dJ}{dt} = \beta S J / 763 - \gamma J"]
    result = fit(*lines, r"minimize \sum_i (y_i - J(t_i))^2", t=times, y=seen)
    assert_agrees(result, estimates, np.sqrt(np.diag(covariance)), 4)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([PAIR, "f_i = a x_i"], "nothing to fit"),
        ([PAIR, r"random e_i \in \mathbb{R} \sim \mathcal{N}(0, 1)", r"minimize \sum_i (a e_i + b - x_i)^2"], "draws"),
        ([r"param \mathbf{w} \in \mathbb{R}^{1001}", r"minimize \sum_i \|\mathbf{w} - x_i\|^2"], "at most 1,000"),
    ],
)
def test_refusals(lines, cause):
    with pytest.raises(eqc.UsageError, match=cause):
        fit(*lines, x=X)
