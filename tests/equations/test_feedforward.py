"""Activations and feed-forward networks agree with closed forms and with finite differences."""

import numpy as np
import pytest
from scipy import special

import eqc
from support.library import close, normal, system

Z = np.array([-4, -3, -1, 0, 0.5, 1, 2, 4])
X = normal(30, 3)


def activation(formula):
    text = f"import activations\ngiven z \\in \\mathbb{{R}}^8\ny = {formula}"
    return eqc.loads(text, backend="numpy", dtype="float64").evaluate("y", {"z": Z})


@pytest.mark.system("ReLU, leaky/parametric ReLU, absolute value")
def test_the_parametric_relu_holds_the_others():
    found = activation("[PReLU[z, 0]; PReLU[z, 0.1]; PReLU[z, -1]]")
    close(found, np.concatenate([np.maximum(Z, 0), np.maximum(Z, 0.1 * Z), np.abs(Z)]))


@pytest.mark.system("HardSwish, Heaviside, rect")
def test_the_piecewise_activations():
    found = activation("[HardSwish[z]; Heaviside[z]; rect[z]]")
    close(found, np.concatenate([Z * np.clip(Z + 3, 0, 6) / 6, np.heaviside(Z, 1), [0, 0, 0, 1, 1, 1, 0, 0]]))


@pytest.mark.system("GELU")
def test_gelu_and_its_approximation():
    exact, approximate = activation(r"[\operatorname{GELU}[z]; TanhGELU[z]]").reshape(2, -1)
    close(exact, Z * special.ndtr(Z))
    assert 1e-5 < np.abs(approximate - exact).max() < 5e-4


@pytest.mark.system("Sigmoid, tanh, softplus, softmax")
@pytest.mark.parametrize("z", [-800, 0.3, 800])
def test_squashing_functions_do_not_overflow(z):
    model, data = system("feedforward:squashing"), {"z": z, "u": z * Z}
    close(model.evaluate("y", data), [special.expit(z), np.tanh(z), np.logaddexp(0, z)])
    close(model.evaluate("p", data), special.softmax(z * Z))


@pytest.mark.system("Hinge / maxout")
def test_two_maxout_units_make_a_function_that_is_not_convex():
    model = system("feedforward:maxout", D=3, K=2)
    model.params.update(U=[[1, 0, 0], [-1, 0, 0]], V=[[0, 0, 0], [0, 1, 0]], b=[0, 1])
    close(model.evaluate("y_hat", {"x": X}), np.abs(X[:, 0]) - np.maximum(0, X[:, 1] + 1))


@pytest.mark.system("Shallow network; polygonal ReLU approximation")
def test_a_shallow_network_interpolates():
    corners, x = np.linspace(0, 1, 8), np.linspace(0, 1, 50)
    close(system("feedforward:polygon").evaluate("y", {"v": Z**2, "x": x}), np.interp(x, corners, Z**2))


@pytest.mark.system("Deep linear network")
@pytest.mark.slow
def test_a_narrow_linear_network_learns_the_truncated_map():
    """With white inputs, Eckart and Young's theorem gives the optimum."""
    x = np.linalg.qr(X)[0] * np.sqrt(30)
    left, right = np.linalg.qr(normal(4, 3))[0], np.linalg.qr(normal(3, 3))[0]
    model = system("feedforward:linear")
    model.fit({"x": x, "y": x @ (left * [3, 2, 0.5] @ right).T}, steps=100)
    close(model.evaluate("A"), left * [3, 2, 0] @ right, 1e-6)


@pytest.mark.system("Residual / projected skip network")
def test_a_residual_network():
    model = system("feedforward:residual", D=3, H=4, B=2, K=3)
    model.params["b"] = normal(2, 4)
    v = model.params
    h = np.maximum(X @ v["V"].T, 0) + X @ v["U"].T
    for weights, bias in zip(v["W"], v["b"], strict=True):
        h = h + np.maximum(h @ weights.T + bias, 0)
    close(model.evaluate("p", {"x": X}), special.softmax(h @ v["Omega"].T, axis=1))


@pytest.mark.system("Hand-written backpropagation")
def test_backpropagation_by_hand_takes_the_step_that_the_compiler_derives():
    model, data = system("feedforward:backpropagation", D=3), {"x": X, "y": X[::-1]}
    model.params["beta"] = normal(3, 3)
    before, gradient = dict(model.params), model.gradient("L", data)
    model.fit(data, steps=1)
    for name in ("Omega", "beta"):
        close(model.params[name], before[name] - 0.05 * gradient[name])


@pytest.mark.system("Forward-mode differentiation")
def test_forward_mode_gives_the_directional_derivative():
    model, v = system("feedforward:forward"), normal(30, 3, seed=1)
    ahead, behind = (model.evaluate("h", {"x": X + step * v}) for step in (1e-6, -1e-6))
    close(model.evaluate("h_dot", {"x": X, "v": v}), (ahead - behind) / 2e-6, 1e-7)


@pytest.mark.system("Toy sin/exp/cos chains")
def test_a_graph_of_small_steps_is_differentiated():
    inner = np.exp(0.3) + np.exp(0.6)
    slope = (np.exp(inner) + np.cos(inner)) * (np.exp(0.3) + 2 * np.exp(0.6))
    close(system("chapter7:graph").gradient("y", {"x": 0.3}, wrt=["x"])["x"], slope)


@pytest.mark.system("Weight normalisation")
def test_weight_normalisation_splits_the_gradient_into_length_and_direction():
    model = system("feedforward:weightnorm", D=3, H=2)
    model.params["g"] = g = np.array([2, -0.5])
    lengths = np.linalg.norm(model.params["V"], axis=1, keepdims=True)
    directions = model.params["V"] / lengths
    close(model.evaluate("W"), g[:, None] * directions)
    slopes = model.gradient("L", {"x": X, "y": normal(30, 2)}, wrt=["W", "V", "g"])
    close(slopes["g"], np.sum(slopes["W"] * directions, axis=1))
    close(slopes["V"], g[:, None] / lengths * (slopes["W"] - slopes["g"][:, None] * directions))
