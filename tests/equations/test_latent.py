"""Autoencoders and latent-variable models, against the optima that are known in closed form."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn.decomposition import FactorAnalysis

from support.library import close, normal, system, trained

X = normal(200, 2) @ [[2, 1, 0, 1, -1], [0, 1, -1, 0.5, 1]] + normal(200, 5) * [0.3, 0.5, 0.4, 0.6, 0.5]
X -= X.mean(axis=0)
VARIANCES = np.linalg.eigvalsh(X.T @ X / len(X))[::-1]


@pytest.mark.slow
@pytest.mark.system("Linear autoencoder")
def test_a_linear_autoencoder_loses_only_the_minor_components():
    model = trained("latent:linear", {"x": X})
    close(model.evaluate("L", {"x": X}), VARIANCES[2:].sum() / 2, 1e-4)


@pytest.mark.slow
@pytest.mark.system("Deep / sparse autoencoder")
def test_a_deep_autoencoder_follows_a_curve_that_no_line_can():
    u = np.linspace(-1, 1, 30)
    x = np.c_[u, u**2]
    model = trained("latent:sparse", {"x": x}, K=1)
    error, z = model.evaluate("error", {"x": x}), model.evaluate("z", {"x": x})
    assert error < 0.05 * np.linalg.eigvalsh(np.cov(x.T))[0] / 2
    close(model.evaluate("L", {"x": x}), error + 0.001 * np.abs(z).mean())


@pytest.mark.slow
@pytest.mark.system("Denoising autoencoder")
def test_a_denoising_autoencoder_learns_the_posterior_mean():
    """For data of ±1 and noise of variance 1, that is tanh."""
    model = trained("latent:denoising", {"x": np.tile([[-1.0], [1]], (500, 1))}, K=1, sigma=1)
    y = np.linspace(-2, 2, 9)[:, None]
    close(model.evaluate("x_hat", {"x": y}), np.tanh(y), 0.03)


@pytest.mark.system("Contractive autoencoder")
def test_the_contractive_penalty_has_its_closed_form_and_is_trained_on():
    def loss(C, W):
        z = special.expit(X @ C.T)
        return np.mean(((X - z @ W.T) ** 2).sum(axis=1) / 2 + 0.1 * (z * (1 - z)) ** 2 @ (C**2).sum(axis=1))

    model = system("latent:contractive", D=5)
    C, W, direction = model.params["C"], model.params["W"], 1e-6 * normal(2, 5)
    close(model.evaluate("L", {"x": X}), loss(C, W))
    slope = np.sum(model.gradient("L", {"x": X})["C"] * direction)
    close(1e6 * slope, 1e6 * (loss(C + direction, W) - loss(C - direction, W)) / 2, 1e-6)


@pytest.mark.slow
@pytest.mark.system("Factor analysis")
def test_em_reaches_the_fit_of_scikit_learn():
    x = 3 + normal(300, 2) @ normal(2, 8) + normal(300, 8) * np.linspace(0.5, 1, 8)
    model, fit = trained("latent:factors", {"x": x}), FactorAnalysis(2, tol=1e-9, svd_method="lapack").fit(x)
    close(model.evaluate("likelihood", {"x": x}), fit.score(x), 1e-8)
    close(model.evaluate("m", {"x": x}) @ model.params["W"].T, fit.transform(x) @ fit.components_, 1e-3)


@pytest.mark.slow
@pytest.mark.system("Beta-VAE, disentangling penalties")
def test_a_linear_beta_vae_is_probabilistic_pca_with_more_noise():
    """The noise variance is β σ², which is 1. A code's variance is that over its component's variance."""
    model = trained("latent:beta", {"x": X}, 30000, **{"lambda": 1})
    close(np.sort(model.evaluate("v")), 1 / VARIANCES[:2], 0.02)
    close(np.sort((model.params["W"] ** 2).sum(axis=0))[::-1], VARIANCES[:2] - 1, 0.05)
    assert abs(model.evaluate("S", {"x": X})[0, 1]) < 0.02


@pytest.mark.slow
@pytest.mark.system("Deep latent Gaussian model / deep VAE")
def test_the_deep_bound_rises_to_just_below_the_evidence():
    x = normal(200, 1) * [1, -0.5] + 0.5 * normal(200, 2)
    model = trained("latent:deep", {"x": x}, K=1)
    (lower, upper), (nodes, weights) = model.params["U"].ravel(), special.roots_hermitenorm(80)
    h = np.tanh(model.params["F"].item() * upper * nodes[:, None]) + lower * nodes
    likelihood = stats.norm.pdf(x[:, None, None], h[..., None] * model.params["W"].ravel(), 0.5).prod(axis=-1)
    evidence = np.log(likelihood @ weights @ weights / (2 * np.pi)).mean()
    assert evidence - 0.1 < model.evaluate("ELBO", {"x": np.tile(x, (200, 1))}).mean() < evidence + 0.01
