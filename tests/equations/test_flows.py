"""Each flow is undone by its inverse, has the density that its Jacobian gives, and learns."""

import numpy as np
import pytest
from scipy import special, stats

from support.library import close, normal, system, trained

UNIFORM = ("piecewise", "root")
FLOWS = [
    pytest.param("change", marks=pytest.mark.system("Change-of-variables likelihood")),
    pytest.param("linear", marks=pytest.mark.system("Linear (LU) flow")),
    pytest.param(
        "piecewise", marks=pytest.mark.system("Elementwise flows (piecewise linear, sqrt, sigmoid, leaky ReLU)")
    ),
    "root",
    "sigmoid",
    "leaky",
    pytest.param("coupling", marks=pytest.mark.system("Coupling flow / RealNVP")),
    pytest.param("autoregressive", marks=pytest.mark.system("Autoregressive flow")),
    pytest.param("reversible", marks=pytest.mark.system("Reversible residual flow")),
    pytest.param("contractive", marks=pytest.mark.system("Contractive residual flow")),
]


def disturbed(name, **settings):
    """Most flows start as the identity, which would hide any fault."""
    flow = system(f"flows:{name}", **settings)
    for seed, (key, value) in enumerate(dict(flow.params).items()):
        flow.params[key] = value + 0.5 * normal(*value.shape, seed=seed)
    return flow


def points(name, count, size):
    x = normal(count, size)
    return special.expit(x) if name in (*UNIFORM, "sigmoid") else x


def noise(name, count):
    return special.ndtr(normal(count, 2)) if name in UNIFORM else normal(count, 2)


@pytest.mark.parametrize("name", FLOWS)
def test_the_inverse_restores_the_data_and_the_density_is_that_of_the_jacobian(name):
    flow, x, step = disturbed(name, D=3), points(name, 6, 3), 1e-6
    z = flow.evaluate("z", {"x": x})
    assert np.abs(z - x).max() > 0.05
    close(flow.evaluate("sample", {"epsilon": z}), x, 1e-8)
    moved = flow.evaluate("z", {"x": (x + step * np.vstack([np.eye(3), -np.eye(3)])[:, None]).reshape(-1, 3)})
    ahead, behind = moved.reshape(2, 3, 6, 3)
    stretch = np.linalg.slogdet((ahead - behind).transpose(1, 0, 2) / (2 * step))[1]
    noise = 0 if name in UNIFORM else stats.norm.logpdf(z).sum(axis=1)
    close(flow.evaluate("logdensity", {"x": x}), noise + stretch, 1e-6)


def test_the_series_over_a_basis_of_probes_is_the_log_determinant():
    flow, x = disturbed("contractive", D=3, N=50), np.repeat(normal(1, 3), 3, axis=0)
    estimates = flow.evaluate("estimate", {"x": x, "p": np.sqrt(3) * np.eye(3)})
    close(estimates.mean(), flow.evaluate("logdensity", {"x": x})[0], 1e-8)


@pytest.mark.slow
def test_a_linear_flow_learns_the_normal_fit_and_a_piecewise_one_the_histogram():
    x = normal(100, 2) @ [[1, 0.5], [0, 0.7]] + 1
    flow = trained("flows:linear", {"x": x}, 400)
    fit = stats.multivariate_normal(x.mean(axis=0), np.cov(x.T, bias=True))
    close(flow.evaluate("logdensity", {"x": x}), fit.logpdf(x), 1e-3)
    x = points("piecewise", 100, 2)
    flow = trained("flows:piecewise", {"x": x}, 200)
    close(flow.evaluate("phi"), np.histogram(x, 5, (0, 1))[0] / x.size, 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["coupling", "autoregressive", "reversible"])
def test_a_nonlinear_flow_nears_the_entropy_of_a_banana(name):
    """Bending standard noise keeps its entropy. The best normal distribution is 0.55 nats above that."""
    noise = normal(2000, 2)
    x = noise + np.outer(noise[:, 0] ** 2 - 1, [0, 1])
    flow = trained(f"flows:{name}", {"x": x}, 600)
    close(flow.evaluate("logdensity", {"x": x}).mean(), stats.norm.logpdf(noise).sum(axis=1).mean(), 0.02)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["change", "root", "sigmoid", "leaky", "contractive"])
def test_a_flow_learns_the_density_of_another_of_its_kind(name):
    teacher = disturbed(name, D=2)
    data = {"x": teacher.evaluate("sample", count=2000)}
    flows = teacher, system(f"flows:{name}", D=2), trained(f"flows:{name}", data)
    unseen = {"x": teacher.evaluate("sample", {"epsilon": noise(name, 4000)})}
    best, before, after = (flow.evaluate("logdensity", unseen).mean() for flow in flows)
    assert before < after and abs(after - best) < 0.01


@pytest.mark.slow
@pytest.mark.system("Density distillation (reverse KL)")
def test_the_student_takes_on_the_moments_of_its_teacher():
    teacher = {"mu": np.array([1.0, -2]), "Sigma": np.array([[2, 1.0], [1, 1]])}
    student = trained("flows:distillation", teacher)
    close(student.params["b"], teacher["mu"], 0.05)
    close(student.params["W"] @ student.params["W"].T, teacher["Sigma"], 0.05)
