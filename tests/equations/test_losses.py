"""Each loss has the value that SciPy gives, or leads to the estimate that theory promises."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from support.library import close, normal, system

X = np.c_[normal(60), np.ones(60)]


def fitted(name, data, steps, **settings):
    model = system(name, **settings)
    model.fit(data, steps=steps)
    return model


@pytest.mark.system("Least squares / Gaussian NLL / heteroscedastic")
@pytest.mark.slow
def test_two_groups_get_their_own_means_and_variances():
    groups = np.stack([normal(30) + 1, 2 * normal(30, seed=1) - 1])
    params = fitted("losses:heteroscedastic", {"x": np.eye(2).repeat(30, 0), "y": groups.ravel()}, 150).params
    close([params["w"], np.exp(params["u"])], [groups.mean(axis=1), groups.var(axis=1)], 1e-4)


@pytest.mark.system("Binary cross-entropy", "Multiclass cross-entropy")
@pytest.mark.parametrize("scale", [1, 1000])
def test_cross_entropies_are_exact_for_large_logits(scale):
    data = {"f": scale * normal(6), "b": np.arange(6) % 2, "z": scale * normal(6, 3), "y": np.arange(6) % 3}
    model = system("losses:entropy")
    close(model.evaluate("binary", data), -special.log_expit((2 * data["b"] - 1) * data["f"]).sum())
    close(model.evaluate("multiclass", data), -special.log_softmax(data["z"], 1)[range(6), data["y"]].sum())


@pytest.mark.system("Von Mises NLL")
@pytest.mark.slow
def test_the_von_mises_loss_finds_the_direction_and_the_concentration():
    angles = 1 + normal(60)
    model, (kappa, mu, _) = fitted("losses:direction", {"y": angles}, 70), stats.vonmises.fit(angles, fscale=1)
    close([model.params["mu"], model.params["kappa"]], [mu, kappa], 1e-4)
    close(model.evaluate("L", {"y": angles}), -stats.vonmises.logpdf(angles, kappa, mu).mean(), 1e-7)


@pytest.mark.system("Poisson NLL")
def test_the_poisson_loss():
    data = {"x": X, "y": np.random.default_rng(0).poisson(np.exp(X @ [0.5, 0.3]))}
    best = optimize.minimize(lambda w: -stats.poisson.logpmf(data["y"], np.exp(X @ w)).mean(), [0, 0])
    model = fitted("losses:counts", data, 70)
    close([*model.params["w"], model.evaluate("L", data)], [*best.x, best.fun], 1e-4)


@pytest.mark.system("Distillation")
@pytest.mark.slow
def test_a_student_matches_a_teacher_that_does_not_move():
    model = system("losses:distillation", D=2, K=3)
    teacher = model.params["F"]
    model.fit({"x": X}, steps=60)
    close(model.params["F"], teacher)
    close(model.evaluate("p", {"x": X}), special.softmax(X @ teacher.T / 2, axis=1), 1e-5)


@pytest.mark.system("Score matching")
@pytest.mark.slow
def test_score_matching_finds_the_mean_and_the_precision():
    x = normal(60, 2) @ [[1, 0.3], [0, 0.9]] + [0.5, -0.5]
    params = fitted("losses:score", {"x": x}, 70).params
    close(params["mu"], x.mean(axis=0), 1e-4)
    close(params["A"], np.linalg.inv(np.cov(x.T, bias=True)), 1e-4)


@pytest.mark.system("Noise-contrastive estimation")
@pytest.mark.slow
def test_noise_contrastive_estimation_learns_the_normaliser():
    quantiles = stats.norm.ppf((np.arange(400) + 0.5) / 400)
    params = fitted("losses:contrastive", {"x": 1 + 0.8 * quantiles, "z": 2 * quantiles}, 100).params
    close([params["mu"], params["a"], params["c"]], [1, 1 / 0.64, stats.norm.logpdf(0, 0, 0.8)], 0.01)


@pytest.mark.system("Energy-model likelihood gradient")
@pytest.mark.slow
def test_contrasting_data_with_samples_reaches_the_frequencies():
    model = fitted("losses:energy", {"x": np.repeat([0, 1, 2], [100, 300, 600])}, 80, M=3)
    close(model.evaluate("p"), [0.1, 0.3, 0.6], 0.01)


@pytest.mark.system("Multi-task / semi-supervised objective")
@pytest.mark.slow
def test_unlabelled_examples_shape_the_code_but_not_the_classes():
    """Two labels are too few to tell which of eight directions matters. The reconstruction finds it."""
    y, marked = np.arange(60) % 2, (np.arange(60) < 2).astype(int)
    x = np.outer(2 * y - 1, np.ones(8)) + normal(60, 8)
    model = fitted("losses:multitask", {"x": x, "y": y * marked, "m": marked}, 100, H=1)
    direction = model.params["V"][:, 0] / np.linalg.norm(model.params["V"])
    assert abs(direction @ np.linalg.svd(x)[2][0]) > 0.999
    assert model.evaluate("accuracy", {"x": x, "y": y}) > 0.95


@pytest.mark.system("Minimax / non-saturating GAN")
@pytest.mark.parametrize("s", [0, 1])
@pytest.mark.slow
def test_a_gan_ends_with_the_data_matched_and_the_discriminator_guessing(s):
    model = fitted("gans:minimax", None, 500, s=s)
    assert model.params["theta"] == pytest.approx(3, abs=0.15)
    assert model.evaluate("L", count=4000) == pytest.approx(np.log(4), abs=0.01)


@pytest.mark.system("Wasserstein GAN")
def test_a_clipped_critic_measures_the_distance_and_the_generator_closes_it():
    model = fitted("gans:wasserstein", None, 1)
    assert model.evaluate("W", count=20000) == pytest.approx(3 - model.params["theta"], abs=0.04)
    model.fit(steps=100)
    assert model.params["theta"] == pytest.approx(3, abs=0.1)


@pytest.mark.slow
def test_a_penalised_critic_closes_the_distance_too():
    assert fitted("gans:penalised", None, 200).params["theta"] == pytest.approx(3, abs=0.15)
