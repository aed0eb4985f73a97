"""Attacks on linear classifiers find the perturbations that geometry gives."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special

from support.library import close, normal, system

pytestmark = pytest.mark.slow

X, W = normal(6, 2), normal(3, 2)
DATA = {"x": X, "y": np.argmax(X @ W.T, 1)}
SIDES = {"x": X, "y": np.arange(6) % 2}
TOWARDS = np.outer(1 - 2 * SIDES["y"], W[1] - W[0])


def attacked(section, classes=3, **settings):
    model = system(f"attacks:{section}", D=2, K=classes, **settings)
    model.params["W"] = W[:classes]
    return model


def nearest_boundary(x, y):
    ways = [np.linalg.lstsq([W[k] - W[y]], [(W[y] - W[k]) @ x])[0] for k in range(3) if k != y]
    return min(ways, key=np.linalg.norm)


@pytest.mark.system("Optimal linear perturbation")
def test_the_nearest_boundary():
    close(attacked("linear").evaluate("delta", DATA), list(map(nearest_boundary, *DATA.values())))


@pytest.mark.system("DeepFool")
def test_deepfool_crosses_the_boundary_and_stops():
    model = attacked("deepfool")
    inner, outer = model.params["U"], model.params["V"].copy()

    def scores(x):
        return x @ W.T + np.tanh(x @ inner.T) @ outer.T

    y = scores(X).argmax(1)
    fooled = scores(model.evaluate("x_tilde", {"x": X, "y": y}))
    assert (fooled.argmax(1) != y).all()
    model.params["V"] = 0 * outer
    close(model.evaluate("x_tilde", DATA), X + 1.02 * np.array(list(map(nearest_boundary, *DATA.values()))))


@pytest.mark.system("FGSM", "Projected gradient ascent (2, infinity)")
def test_two_classes_are_attacked_along_the_difference_of_their_weights():
    close(attacked("fgsm", 2).evaluate("delta", SIDES), 0.1 * np.sign(TOWARDS))
    model = attacked("pgd", 2, S=6)
    close(model.evaluate("v", SIDES)[:, -1], 0.1 * np.sign(TOWARDS))
    close(model.evaluate("u", SIDES)[:, -1], 0.1 * TOWARDS / np.linalg.norm(W[1] - W[0]))


@pytest.mark.system("Robust training")
def test_training_minimises_the_loss_at_the_worst_corner():
    x = normal(40, 2)
    y, corners = (x @ [2, -1] + normal(40) > 0).astype(int), 0.1 * np.array(list(itertools.product([-1, 1], repeat=2)))

    def worst(p):
        return np.mean(np.max(-special.log_expit((2 * y - 1) * ((x + corners[:, None]) @ p[:2] + p[2])), 0))

    model = attacked("robust", 2)
    model.fit({"x": x, "y": y}, steps=60)
    close(model.evaluate("L", {"x": x, "y": y}), optimize.minimize(worst, [1, -1, 0]).fun, 1e-6)
