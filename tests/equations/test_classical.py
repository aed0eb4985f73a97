"""The linear and classical models reach the solutions that NumPy, SciPy and scikit-learn find."""

import numpy as np
import pytest
from scipy import optimize
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC

from support.library import close, normal, system

X, NOISE = normal(40, 2), normal(40)
SIDES = np.sign(X @ [1, -2] + 0.5).astype(int)
SEPARATED = {"x": X + 0.3 * np.outer(SIDES, [1, -2]), "y": SIDES}


def fitted(name, data, steps, **settings):
    model = system(f"classical:{name}", **settings)
    model.fit(data, steps=steps)
    return model


@pytest.mark.system("Linear regression")
def test_linear_regression_reaches_least_squares():
    y = X @ [1, -2] + 3 + NOISE
    params = fitted("linear", {"x": X, "y": y}, 50).params
    close([*params["w"], params["b"]], np.linalg.lstsq(np.c_[X, np.ones(40)], y)[0], 1e-6)


@pytest.mark.system("Polynomial features")
def test_a_polynomial_is_fitted_in_one_step():
    close(fitted("polynomial", {"x": X[:, 0], "y": NOISE}, 1).params["w"], np.polyfit(X[:, 0], NOISE, 3)[::-1])


@pytest.mark.system("Generalised linear model")
def test_the_log_partition_function_gives_poisson_regression():
    y = np.random.default_rng(0).poisson(np.exp(X @ [0.5, -0.3]))
    expected = PoissonRegressor(alpha=0, fit_intercept=False, tol=1e-10).fit(X, y)
    model = fitted("generalised", {"x": X, "y": y}, 8)
    close(model.evaluate("y_hat", {"x": X}), expected.predict(X), 1e-6)


@pytest.mark.system("Logistic regression")
def test_logistic_regression():
    y = (X @ [1, -1] + NOISE > 0).astype(int)
    expected = LogisticRegression(C=1 / (0.01 * 40), tol=1e-10).fit(X, y)
    close(fitted("logistic", {"x": X, "y": y}, 80).evaluate("p", {"x": X}), expected.predict_proba(X)[:, 1], 1e-5)


@pytest.mark.system("Softmax regression")
@pytest.mark.slow
def test_softmax_regression():
    y = np.argmax(X @ normal(2, 3) + normal(40, 3), axis=1)
    expected = LogisticRegression(C=1 / (0.01 * 40), tol=1e-10).fit(X, y)
    close(fitted("softmax", {"x": X, "y": y}, 80, K=3).evaluate("p", {"x": X}), expected.predict_proba(X), 1e-5)


@pytest.mark.system("Perceptron and its learning rule")
def test_the_perceptron_separates_within_novikoffs_bound():
    model = fitted("perceptron", SEPARATED, 160)
    close(model.evaluate("y_hat", SEPARATED), SIDES)
    points, truth = np.c_[SEPARATED["x"], np.ones(40)], np.array([1, -2, 0.5])
    margin = np.min(SIDES * (points @ truth)) / np.linalg.norm(truth)
    assert 1 <= model.params["mistakes"] <= np.max(np.sum(points**2, axis=1)) / margin**2


@pytest.mark.system("Maximum-margin classifier")
@pytest.mark.slow
def test_the_margin_is_that_of_a_support_vector_machine():
    widest = 1 / np.linalg.norm(SVC(kernel="linear", C=1e6, tol=1e-8).fit(*SEPARATED.values()).coef_)
    assert 0.99 * widest < fitted("margin", SEPARATED, 300).evaluate("gamma", SEPARATED) < widest + 1e-6


@pytest.mark.system("Hopfield energy, Hebbian weights")
def test_a_hopfield_network_mends_damaged_patterns_by_going_downhill():
    patterns = np.sign(normal(2, 24)).astype(int)
    model = fitted("hopfield", {"x": patterns}, 1, T=1)
    close(model.params["W"], (patterns.T @ patterns - 2 * np.eye(24)) / 24)
    damaged = {"x": patterns * np.where(np.arange(24) % 7 == 2, -1, 1)}
    close(model.evaluate("recalled", damaged), patterns)
    energies = model.evaluate("E", damaged)
    assert np.all(np.diff(energies) <= 1e-12) and np.all(energies[:, -1] < energies[:, 0])


@pytest.mark.system("Gabor model")
@pytest.mark.slow
def test_the_gabor_model_reaches_the_nearby_minimum():
    def gabor(x, shift, scale):
        return np.sin(shift + 0.06 * scale * x) * np.exp(-((shift + 0.06 * scale * x) ** 2) / 32)

    x = np.linspace(-15, 15, 40)
    y = gabor(x, 0, 16.6) + 0.05 * NOISE
    params = fitted("gabor", {"x": x, "y": y}, 150).params
    close([params["phi_0"], params["phi_1"]], optimize.curve_fit(gabor, x, y, (1, 15))[0], 1e-4)


@pytest.mark.system("Mixture of Gaussians")
@pytest.mark.slow
def test_expectation_maximisation_finds_the_components_and_samples_them():
    x = np.concatenate([normal(30) / 2 - 2, normal(60) + 3])
    model = fitted("mixture", {"x": x}, 40)
    expected = GaussianMixture(2, tol=1e-12, reg_covar=0, random_state=0).fit(x[:, None])
    close(np.sort(model.params["mu"]), np.sort(expected.means_[:, 0]), 1e-6)
    close(model.evaluate("L", {"x": x}), -expected.score(x[:, None]), 1e-6)
    samples = model.evaluate("sample", count=20000)
    close([samples.mean(), samples.std()], [x.mean(), x.std()], 0.03)
