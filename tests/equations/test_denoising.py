"""Diffusion of two normal classes on a line, about -2 and 2 with the deviation 0.5."""

import numpy as np
import pytest
from scipy import stats

from support.library import close, system, trained

COUNT = 4000
DISTANCE = 0.035
"""Kolmogorov's distance of this many true samples exceeds it less than once in a thousand times."""


def schedule(steps):
    beta = 1 - np.exp(-(0.1 + 16 * np.arange(1, steps + 1) / steps) / steps)
    return beta, np.cumprod(1 - beta)


def assert_drawn_from(samples, left=1.0, centres=(-2, 2)):
    """`left` is the fraction of the data's variance that the noise has left."""
    classes = [stats.norm(centre * np.sqrt(left), np.sqrt(0.25 * left + 1 - left)) for centre in centres]
    assert stats.kstest(samples, lambda z: np.mean([c.cdf(z) for c in classes], axis=0)).statistic < DISTANCE


@pytest.mark.system("Forward process, kernel, schedule")
def test_the_chain_and_the_kernel_have_one_distribution():
    model, (_, alpha) = system("denoising:forward", T=20), schedule(20)
    close(model.evaluate("alpha"), alpha)
    chain, jump = model.evaluate("z", count=COUNT)[:, 1:], model.evaluate("jump", count=COUNT)
    for t in (0, 4, 19):
        assert_drawn_from(chain[:, t], alpha[t])
        assert_drawn_from(jump[:, t], alpha[t])


@pytest.mark.slow
@pytest.mark.system("Mean-prediction loss", "Noise-prediction loss")
@pytest.mark.parametrize("name", ["mean", "noise"])
def test_each_loss_learns_the_regression_of_its_target(name):
    model, (beta, alpha) = trained(f"denoising:{name}", T=8), schedule(8)
    variance = 4.25 * alpha + 1 - alpha
    slopes = {"mean": np.sqrt(1 - beta[1:]) * variance[:-1] / variance[1:], "noise": np.sqrt(1 - alpha) / variance}
    close(model.params["w"], slopes[name], 0.02)
    close(model.params["b"], 0 * slopes[name], 0.02)


@pytest.mark.system("Ancestral sampler")
def test_the_exact_noise_leads_back_to_the_data():
    assert_drawn_from(system("denoising:ancestral").evaluate("sample", count=COUNT))


@pytest.mark.system("Classifier guidance")
def test_guidance_draws_from_one_class():
    assert_drawn_from(system("denoising:guided", y=0).evaluate("sample", count=COUNT), centres=[-2])


@pytest.mark.system("Forward / backward SDE")
def test_the_sde_has_its_marginals_and_is_reversed():
    model = system("denoising:sde")
    assert_drawn_from(model.evaluate("z", count=COUNT)[:, 25], np.exp(-0.1 / 4 - 8 / 16))
    assert_drawn_from(model.evaluate("sample", count=COUNT))
