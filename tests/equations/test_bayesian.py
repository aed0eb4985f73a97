"""Monte Carlo estimates, chains and kernels against closed forms. A tolerance is about four standard errors."""

import numpy as np
import pytest
from scipy import linalg, special, stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from support.library import close, normal, system

pytestmark = pytest.mark.slow

DATA = {"X": normal(5, 2), "y": normal(5), "x_star": normal(2)}
X, Y, NEW = DATA.values()


@pytest.mark.system("Monte Carlo expectation", "Importance sampling")
@pytest.mark.parametrize(
    ("section", "name", "exact", "error"),
    [("mean", "m", np.exp(-0.5), 0.03), ("importance", "p", stats.norm.sf(5), 0.1)],
)
def test_estimates(section, name, exact, error):
    np.testing.assert_allclose(system(f"sampling:{section}").evaluate(name), exact, rtol=error)


@pytest.mark.system("Score-function gradient")
def test_the_gradient_of_a_mean_over_classes():
    close(system("sampling:score").evaluate("g"), (np.array([1, 4, 9]) - 14 / 3) / 3, 0.06)


@pytest.mark.system("Bonnet / Price gradients")
def test_gradients_of_a_normal_expectation():
    model, a, spread = system("sampling:price"), np.array([1, -0.5]), np.array([[0.5, 0.2], [0.2, 0.4]])
    data, damping = {"a": a, "mu": [1, 0.5], "Sigma": spread}, np.exp(-a @ spread @ a / 2)
    close(model.evaluate("g", data), damping * np.cos(0.75) * a, 0.015)
    close(model.evaluate("G", data), -damping * np.sin(0.75) * np.outer(a, a) / 2, 0.01)


@pytest.mark.system("Hutchinson trace")
def test_the_trace_of_a_jacobian():
    x, weights = 0.2 * normal(3), np.eye(3) + 0.3 * normal(3, 3)
    exact = np.diag(weights) @ np.cosh(weights @ x) ** -2
    close(system("sampling:hutchinson").evaluate("tau", {"x": x, "W": weights}), exact, 0.01)


@pytest.mark.system("Metropolis-Hastings", "Hamiltonian Monte Carlo", "Langevin dynamics")
@pytest.mark.parametrize(("section", "steps"), [("metropolis", 60), ("hamiltonian", 12), ("langevin", 100)])
def test_chains_reach_their_density(section, steps):
    model = system(f"sampling:{section}", C=4000)
    model.fit(steps=steps)
    theta = model.params["theta"]
    np.testing.assert_allclose(theta.T @ theta / 4000, [[1, 0.6], [0.6, 1]], atol=0.09)


def test_hamiltons_equations_keep_the_energy():
    model, data = system("sampling:dynamics"), {"q_0": [1, -0.5], "p_0": [0.3, 0.8]}
    motion = np.block([[np.zeros((2, 2)), np.eye(2)], [-np.linalg.inv([[1, 0.6], [0.6, 1]]), np.zeros((2, 2))]])
    close(model.evaluate("theta", data), (linalg.expm(1.5 * motion) @ [1, -0.5, 0.3, 0.8])[:2], 1e-8)
    assert abs(model.evaluate("r", data)) < 1e-8


@pytest.mark.system("Bayesian predictive")
def test_the_predictive_density_is_the_conjugate_one():
    variance = 1 / (1 + X[:, 0] @ X[:, 0])
    exact = stats.norm.pdf(0.3, variance * X[:, 0] @ Y * NEW[0], np.sqrt(1 + variance * NEW[0] ** 2))
    close(system("bayesian:predictive").evaluate("p", {**DATA, "y_star": 0.3}), exact)


@pytest.mark.system("Posterior-weighted ensemble")
def test_an_ensemble_on_a_grid_gives_the_posterior_mean():
    grid = np.mgrid[-4:4:41j, -4:4:41j].reshape(2, -1).T
    exact = NEW @ np.linalg.solve(X.T @ X + np.eye(2), X.T @ Y)
    close(system("bayesian:ensemble").evaluate("f", {**DATA, "W": grid}), exact, 1e-6)


@pytest.mark.system("PAC-Bayes training")
def test_the_trained_bound_is_mcallesters_and_beats_chance():
    model, x = system("bayesian:pac", draws=200), normal(300, 2)
    data = {"X": x, "y": np.sign(x[:, 0])}
    model.fit(data, steps=30)
    mu, rho = model.params["mu"], model.params["rho"]
    risk = np.mean(special.expit(-data["y"] * ((mu + np.exp(rho / 2) * normal(4000, 2)) @ x.T)))
    divergence = np.sum(np.exp(rho) + mu**2 - 1 - rho) / 2
    exact = risk + np.sqrt((divergence + np.log(2 * np.sqrt(300) / 0.05)) / 600)
    close(model.evaluate("bound", data), exact, 0.015)
    assert exact < 0.4


@pytest.mark.system("GP / kernel regression")
def test_a_gaussian_process():
    model, other = (
        system("bayesian:process"),
        GaussianProcessRegressor(kernels.RBF(), alpha=1, optimizer=None).fit(X, Y),
    )
    mean, deviation = other.predict([NEW], return_std=True)
    found = [model.evaluate(name, DATA) for name in ("f_hat", "s", "evidence")]
    close(found, [mean[0], deviation[0] ** 2, other.log_marginal_likelihood_value_])


@pytest.mark.system("Deep GP kernel recursion")
def test_the_recursion_gives_cho_and_sauls_kernel():
    kernel = X @ X.T / 2
    for _ in range(3):
        scale = np.sqrt(np.outer(np.diag(kernel), np.diag(kernel)))
        angle = np.arccos(np.clip(kernel / scale, -1, 1))
        kernel = scale * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / np.pi
    close(system("bayesian:deep").evaluate("K", DATA)[3], kernel)


@pytest.mark.system("Linearised network, NTK regression")
def test_kernel_regression_is_the_shortest_move_of_the_parameters():
    model = system("bayesian:tangent", H=6, N=5, D=2)
    weights, a = model.params["W"], model.params["a"]
    points = np.vstack([X, NEW])
    hidden = np.tanh(points @ weights.T)
    slopes = np.c_[np.einsum("nh,nd->nhd", a * (1 - hidden**2), points).reshape(6, -1), hidden] / np.sqrt(6)
    f = hidden @ a / np.sqrt(6)
    close(model.evaluate("h", DATA), f[5] + slopes[5] @ np.linalg.lstsq(slopes[:5], Y - f[:5])[0], 1e-7)


@pytest.mark.system("NTK function-space flow")
def test_a_wide_network_follows_its_kernels_flow():
    model = system("bayesian:tangent", H=3000)
    before, predicted = model.evaluate("f", DATA), model.evaluate("f_hat", DATA)
    model.fit(DATA, steps=100)
    assert np.linalg.norm(model.evaluate("f", DATA) - predicted) < 0.02 * np.linalg.norm(predicted - before)
