"""Initialisers have their variances, and regularisers have the effects that least squares predicts."""

import numpy as np
import pytest

from support.library import close, normal, system

pytestmark = pytest.mark.slow

X = normal(30, 3)
Y = X @ [1, -2, 0.5] + normal(30)
DATA = {"x": X, "y": Y}


@pytest.mark.system("Gaussian / uniform / LeCun", "Glorot", "He")
@pytest.mark.parametrize(
    ("section", "name", "variance", "kurtosis"),
    [("lecun", "W", 1 / 300, 3), ("lecun", "U", 1 / 300, 1.8), ("glorot", "W", 2 / 500, 1.8), ("he", "W", 2 / 300, 3)],
)
def test_moments_of_first_weights(section, name, variance, kurtosis):
    weights = system(f"initialisation:{section}").params[name] / np.sqrt(variance)
    close([np.mean(weights**power) for power in (1, 2, 4)], [0, 1, kurtosis], 0.02)


@pytest.mark.system("Orthogonal")
def test_orthogonal_weights():
    first, second = (system("initialisation:orthogonal", seed=seed, M=3, N=5).params["W"] for seed in (0, 1))
    close(first @ first.T, np.eye(3))
    assert np.abs(first - second).max() > 0.1


@pytest.mark.system("LRU ring")
def test_eigenvalues_fill_the_ring():
    values = system("initialisation:ring", M=4000).evaluate("lambda") @ [1, 1j]
    close(np.quantile(np.abs(values), [0, 0.5, 1]), [0.9, 0.9495, 0.999], 1e-3)
    close(np.mean(values), 0, 0.04)


@pytest.mark.system("NTK scaling")
def test_the_tangent_kernel_reaches_its_limit():
    close(system("initialisation:tangent", M=20000, N=2).evaluate("kappa", {"x": [3, 4]}) / 25, 1, 0.03)


@pytest.mark.system("L2 / weight decay / MAP")
def test_the_most_probable_weights_are_ridges():
    model = system("regularisation:decay")
    model.fit(DATA, steps=40)
    close(model.params["w"], np.linalg.solve(X.T @ X + 5 * np.eye(3), X.T @ Y), 1e-7)


@pytest.mark.system("Implicit gradient regularisation")
def test_the_modified_loss_penalises_each_examples_gradient():
    expected = np.mean(Y**2 / 2 + 0.1 / 4 * Y**2 * np.sum(X**2, 1))
    close(system("regularisation:implicit").evaluate("L_tilde_SGD", DATA), expected)


@pytest.mark.system("Early stopping")
def test_stopping_keeps_the_best_point_of_the_path():
    held, model = np.arange(30) >= 5, system("regularisation:stopping")
    y = np.where(held, Y, 2 * Y)
    model.fit({"x": X, "y": y, "m": held.astype(int)})
    best, decay = np.linalg.lstsq(X[:5], y[:5])[0], np.eye(3) - 0.02 * X[:5].T @ X[:5]
    path = np.array([best - np.linalg.matrix_power(decay, steps) @ best for steps in range(200)])
    steps = np.argmin(np.sum((path @ X[held].T - y[held]) ** 2, 1))
    assert 1 < steps < 199
    close(model.params["w"], path[steps])


@pytest.mark.system("Dropout, weight rescaling", "Augmentation, noise injection")
@pytest.mark.parametrize(
    ("section", "inputs", "penalty"),
    [("dropout", [X], np.diag(np.mean(X**2, 0)) / 3), ("augmentation", [X, X[:, ::-1]], np.eye(3) / 2)],
)
def test_noise_acts_as_a_penalty(section, inputs, penalty):
    model, x, y = system(f"regularisation:{section}"), np.vstack(inputs), np.tile(Y, len(inputs))
    model.fit({"x": np.tile(X, (30, 1)), "y": np.tile(Y, 30)}, steps=60)
    close(model.params["w"], np.linalg.solve(x.T @ x / len(x) + penalty, x.T @ y / len(x)), 0.03)


@pytest.mark.system("Bagging / ensembles")
def test_each_member_fits_its_resample():
    model, counts = system("regularisation:bagging", B=4), np.random.default_rng(0).poisson(1, (30, 4))
    model.fit({**DATA, "c": counts})
    members = [np.linalg.lstsq(X.repeat(c, 0), Y.repeat(c))[0] for c in counts.T]
    close(model.evaluate("y_hat", {"x": X}), X @ np.mean(members, 0))
