"""Closed-form estimates agree with scikit-learn's and SciPy's."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge

from support.library import close, normal, system

X = normal(20, 4) @ normal(4, 4) + 1


@pytest.mark.system("Least squares / pseudo-inverse", "Ridge", "Spectral shrinkage")
def test_least_squares_with_fewer_examples_than_weights():
    model, data = system("estimators:ridge"), {"x": X[:3], "y": normal(3)}
    close(model.evaluate("w", data), np.linalg.lstsq(*data.values())[0])
    for name in ("w_penalised", "w_shrunk"):
        close(model.evaluate(name, data), Ridge(1, fit_intercept=False).fit(*data.values()).coef_)


@pytest.mark.system("Gaussian fit, density, conditioning, product")
def test_a_fitted_normal_distribution():
    model = system("estimators:gaussian")
    p, m, v, mean, spread = (model.evaluate(name, {"x": X}) for name in ("p", "m", "v", "mu_prime", "Sigma_prime"))
    density = stats.multivariate_normal(*stats.multivariate_normal.fit(X)).pdf(X)
    close(p / density, np.ones(20))
    close(m, LinearRegression().fit(X[:, :3], X[:, 3]).predict(X[:, :3]))
    close(v, np.mean((X[:, 3] - m) ** 2))
    ratio = density * stats.norm.pdf(X).prod(1) / stats.multivariate_normal(mean, spread).pdf(X)
    close(ratio / ratio[0], np.ones(20))


@pytest.mark.system("PCA / Eckart-Young", "Probabilistic PCA")
def test_principal_components():
    model, other = system("estimators:pca"), PCA(2).fit(X)
    close(model.evaluate("x_hat", {"x": X}), other.inverse_transform(other.transform(X)))
    close(model.evaluate("C", {"x": X}), other.get_covariance() * 19 / 20)


@pytest.mark.system("Optimal discriminator")
@pytest.mark.parametrize("name", ["d", pytest.param("d_hat", marks=pytest.mark.slow)])
def test_the_discriminator_of_two_normals_is_logistic(name):
    x, mu = normal(5, 2), np.array([1, -0.5])
    close(system("estimators:discriminator").evaluate(name, {"x": x, "mu": mu}), special.expit(x @ mu - mu @ mu / 2))
