"""The library's further rules and ways to descend, against closed forms and their steps in NumPy."""

import numpy as np
import pytest
from scipy import optimize, special

import eqc
from support.library import close, normal, system

A = np.array([[3.0, 1, 0], [1, 2, 0.5], [0, 0.5, 1]])
START = np.array([1.0, -2, 0.5])
QUADRATIC = r"(3 a_1^2 + 2 a_2^2 + b^2) / 2 + a_1 a_2 + a_2 b / 2"
ROSENBROCK = r"100 (a_2 - a_1^2)^2 + (1 - a_1)^2 + 100 (b - a_2^2)^2 + (1 - a_2)^2"


def descended(rule, steps, loss=QUADRATIC, start=START, backend="numpy"):
    text = "import optimisers\n" r"param a \in \mathbb{R}^2, b \in \mathbb{R}" f"\nminimize {loss} with {rule}"
    model = eqc.loads(text, dtype="float64", backend=backend)
    model.params["a"], model.params["b"] = start[:2], start[2]
    model.fit(steps=steps)
    return np.append(model.params["a"], model.params["b"])


def stepped(*rates):
    return np.linalg.multi_dot([np.eye(3), *(np.eye(3) - rate * A for rate in rates), START])


@pytest.mark.system("SGD, step-size schedules")
def test_schedules():
    close(descended("SGD[StepDecay[t, 0.2, 0.5, 2] + InverseTime[t, 0.1, 1]]", 3), stepped(0.3, 0.25, 0.1 + 0.1 / 3))


@pytest.mark.system("Normalised (sign) gradient")
def test_sign_descent_moves_each_entry_by_the_rate():
    close(descended("SignGD[0.1]", 1), START - 0.1 * np.sign(A @ START), 1e-7)


@pytest.mark.system("Polyak averaging")
def test_the_parameters_are_the_mean_of_the_iterates():
    close(descended("AveragedSGD[0.2]", 4), np.mean([stepped(*[0.2] * k) for k in range(1, 5)], 0))


@pytest.mark.system("Projected gradient descent")
def test_projection_finds_the_nearest_point_of_the_ball():
    close(descended("ProjectedGD[0.4, 2]", 40, r"(a_1 - 3)^2 + a_2^2 + (b - 4)^2"), [1.2, 0, 1.6])


def test_the_extragradient_rule():
    close(descended("Extragradient[0.1]", 1), START - 0.1 * A @ stepped(0.1))


@pytest.mark.system("Muon")
def test_muon_steps_along_the_singular_vectors_with_values_near_one():
    text = "import optimisers\n" r"given G \in \mathbb{R}^{4 \times 3}" "\n" r"param W \in \mathbb{R}^{4 \times 3} = 0"
    model = eqc.loads(text + "\nminimize tr[G^T W] with Muon[1]", dtype="float64", backend="numpy")
    model.fit({"G": normal(4, 3)}, steps=1)
    u, values, v = np.linalg.svd(normal(4, 3), full_matrices=False)
    values /= np.linalg.norm(values)
    for _ in range(5):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    close(model.params["W"], -np.sqrt(4 / 3) * u * values @ v)
    close(values, np.ones(3), 0.2)


@pytest.mark.system("Newton")
def test_newton_takes_the_step_of_scipys_hessian():
    step = np.linalg.solve(optimize.rosen_hess(START), optimize.rosen_der(START))
    close(descended("Newton", 1, ROSENBROCK), START - step)


@pytest.mark.system("BFGS / L-BFGS")
@pytest.mark.parametrize(
    ("rule", "steps", "backend"),
    [
        ("DampedNewton", 60, "numpy"),
        pytest.param("BFGS", 100, "numpy", marks=pytest.mark.slow),
        pytest.param("LBFGS[m = 4]", 100, "numpy", marks=pytest.mark.slow),
        pytest.param("DampedNewton", 60, "cpu", marks=pytest.mark.slow),
    ],
)
def test_second_order_rules_reach_the_end_of_rosenbrocks_valley(rule, steps, backend):
    close(descended(rule, steps, ROSENBROCK, np.array([-1.2, 1, 1]), backend), np.ones(3), 1e-7)


@pytest.mark.parametrize("rule", ["Newton", "DampedNewton", "BFGS", "LBFGS[m = 2]"])
def test_second_order_rules_find_the_minimum_at_a_bound_and_never_climb(rule):
    declared = r"param a \in \mathbb{R}_{\ge 0}, b \in \mathbb{R}_{>0}, c \in [-1, 1]"
    loss = r"(a + b + c - 1)^2 + (b + 1)^2 + (c + 3)^2 + \exp[a - 2] - a"
    model = eqc.loads(f"import optimisers\n{declared}\nminimize {loss} with {rule}", dtype="float64", backend="numpy")
    assert np.diff(model.fit(steps=30)["loss"]).max() <= 0
    close([model.params[name] for name in "abc"], [2, 0, -1], 1e-6)


def test_newton_descends_where_its_whole_step_would_climb():
    loss = r"\sqrt{1 + a_1^2} + \sqrt{1 + a_2^2} - \cos b"
    close(descended("Newton", 12, loss, np.array([2.0, -3, 1])), np.zeros(3), 1e-7)


@pytest.mark.slow
def test_limited_memory_is_the_dense_update_of_a_scaled_identity():
    points, pairs = [START], []
    for _ in range(4):
        inverse = np.eye(3) * (pairs[-1][0] @ pairs[-1][1] / np.sum(pairs[-1][1] ** 2) if pairs else 1)
        for s, y in pairs[-2:]:
            turn = np.eye(3) - np.outer(s, y) / (s @ y)
            inverse = turn @ inverse @ turn.T + np.outer(s, s) / (s @ y)
        s = -0.3 * inverse @ A @ points[-1]
        points.append(points[-1] + s)
        pairs.append((s, A @ s))
    close(descended("LBFGS[0.3, 2]", 4), points[-1])


@pytest.mark.system("Gradient descent")
@pytest.mark.slow
def test_descent_converges_to_least_squares():
    data = {"X": normal(12, 2), "y": normal(12)}
    close(system("optimisation:descent").evaluate("w_hat", data), np.linalg.lstsq(*data.values())[0])


@pytest.mark.system("Momentum / heavy ball", "Adam")
def test_the_heavy_ball_has_polyaks_rate_and_adam_ignores_curvature():
    model = system("optimisation:valley")
    model.fit(steps=20)
    close(model.params["u"], [(1 + 20 / 3) * (2 / 3) ** 20, (1 + 100 / 3) * (2 / 3) ** 20])  # two double roots
    w, m, v = 1.0, 0, 0
    for t in range(1, 21):
        m, v = 0.9 * m + 0.1 * w, 0.999 * v + 0.001 * w**2
        w -= 0.1 * m / (1 - 0.9**t) / np.sqrt(v / (1 - 0.999**t))
    close(model.params["v"], [w, w], 1e-7)


@pytest.mark.system("Gradient flow, modified flow")
@pytest.mark.slow
def test_descent_follows_the_modified_flow():
    model = system("optimisation:flow", alpha=0.02)
    model.fit(steps=25)
    u, v, w = (model.evaluate(name) for name in "uvw")
    close(v, 1 / np.sqrt(2), 1e-8)
    assert abs(u - w) < abs(u - v) / 20


@pytest.mark.system("Alternating descent-ascent", "Extragradient")
def test_alternation_circles_and_the_extragradient_spirals_in():
    circling, spiralling = system("optimisation:alternating"), system("optimisation:extragradient")
    for model in (circling, spiralling):
        model.fit(steps=30)
    close(list(circling.params.values())[:2], np.linalg.matrix_power([[1, -0.3], [0.3, 0.91]], 30) @ [1, 1])
    close(spiralling.params["theta"] + 1j * spiralling.params["psi"], (1 + 1j) * (0.91 + 0.3j) ** 30)


@pytest.mark.system("Finite differences")
def test_differences_have_their_leading_errors():
    model, p = system("optimisation:differences"), special.softmax(START)
    close(model.evaluate("forward", {"w": START}), p + 1e-3 * p * (1 - p) / 2, 1e-7)
    close(model.evaluate("central", {"w": START}), p + 1e-6 * p * (1 - p) * (1 - 2 * p) / 6, 1e-11)
