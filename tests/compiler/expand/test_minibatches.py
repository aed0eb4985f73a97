"""A step on a minibatch descends the objective of the whole data."""

import numpy as np
import pytest

import eqc
from support.specs import assert_close, cases, load

CAST = r"""examples i \in \{1, \dots, I\}
given y_i \in \mathbb{R}
param m \in \mathbb{R} = 1
\ell_i = (y_i - m)^2
R = m^2
"""
SAME = {"y": np.full(8, 3.0)}
"""Each ℓ is 4 and has the slope −4, and R has the slope 2. A minibatch of 2 has the share 1/4."""


@cases(
    (r"minimize \sum_i \ell_i", -8),
    (r"minimize \frac{1}{I} \sum_i \ell_i", -4),
    (r"minimize \frac{1}{I} (\sum_i \ell_i) + R", -2),
    (r"minimize (\sum_i \ell_i / I) + R", -2),
    (r"minimize R + \sum_i \ell_i", -7.5),
    (r"maximize -R - \sum_i \ell_i", -7.5),
    (r"S = \sum_i \ell_i", r"J = 2 (S + R)", r"minimize J + R", -14.5),
    (r"minimize (R + \sum_i \ell_i) / I", -3.75),
    (r"minimize \sum_i (\ell_i + R / I)", -7.5),
    (r"minimize R / I + \frac{1}{I} \sum_i \ell_i", -3.75),
    (r"minimize I R + \sum_i \ell_i", -4),
    (r"minimize I R + \frac{1}{I} \sum_i \ell_i", 12),
    (r"minimize (\sum_i \ell_i) + \frac{1}{I} \sum_i m y_i", -7.25),
    (r"minimize R + \frac{1}{I - 1} \sum_i \ell_i", 2 - 32 / 7),
    (r"minimize R + \sqrt{\sum_i \ell_i}", (2 - 32 / (2 * 32**0.5)) / 2),
    (r"minimize R + \log[32 + \sum_i \ell_i]", 2 - 32 / 64),
    (r"minimize R + \max(16, \sum_i \ell_i)", -7.5),
    (r"minimize R + \frac{\sum_i y_i \ell_i}{\max(1, \sum_i y_i)}", -2),
    (r"n = \sum_i y_i", r"minimize R + \sum_i \ell_i / (n + 10^{-14})", 2 - 4 / 3),
    (r"minimize R + \sum_{i, i'} (y_i - m) (y_{i'} - m)", (2 - 4 * 64) / 16),
    (r"minimize R - \log \prod_i \exp[-\ell_i]", -7.5),
    (r"minimize -\log\left[\exp[-R] \prod_i \exp[-\ell_i]\right]", -7.5),
    (r"S_0 = R", r"S_k = S_{k-1} + \sum_i \ell_i \quad k \in [2]", "minimize S_2", -15.5),
    (r"random z \in \mathbb{R} \sim \mathcal{N}(0, 1)", r"minimize \mathbb{E}[z + R + \sum_i \ell_i]", -7.5),
    (r"minimize R + \sum_i \left(\frac{\partial \sum_{i'} (y_{i'} - m)^2}{\partial y_i}\right)^2", -31.5),
    (r"v = \frac{1}{I - 1} \sum_i \ell_i", r"minimize R + \sum_i y_i v", 0.5 - 6 * 8),
    (r"n_i = \sum_{i' : i' \ne i} \ell_{i'}", r"minimize \frac{1}{I} \sum_i m / (4 + n_i)", 1 / 8 + 4 / 64),
)
def test_the_slope_that_a_minibatch_gives(case):
    *lines, objective, slope = case
    model = load(CAST, *lines, objective + " with SGD[1]")
    model.fit(SAME, steps=1, batch_size=2)
    assert_close(1 - model.params["m"], slope)


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
def test_an_epoch_with_a_short_last_minibatch_counts_the_penalty_once(backend):
    model = eqc.loads(CAST + r"minimize 100 m + \sum_i y_i m with SGD[1]", dtype="float64", backend=backend)
    model.fit({"y": np.arange(7.0)}, epochs=1, batch_size=3)
    assert_close(model.params["m"], 1 - 100 - 21)


def test_a_rule_sees_the_weighted_objective_at_other_points():
    model = load("import optimisers", CAST, r"minimize 8 R + \sum_i \ell_i with Newton")
    model.fit(SAME, steps=1, batch_size=2)
    assert_close(model.params["m"], 1.5)
