"""Fixed points and inner optimisations: their values against closed forms, and their implicit gradients."""

import numpy as np
import pytest
from scipy import optimize, special

import eqc
from support import specs
from support.differences import check, normal, randomised
from support.library import close
from support.specs import S, W, a, cases, v, x

on_both = pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
FIX = r"\operatorname{fix}"


@cases(
    (r"y = \operatorname{fix}_{s \leftarrow 1} \frac{s + a / s}{2}", np.sqrt(a)),
    (r"y = \operatorname{fix}_{\mathbf{v} \leftarrow x} (x + S v / 99)", np.linalg.solve(np.eye(3) - S / 99, x)),
    (r"y = \operatorname{fix}_{V \leftarrow W} (V / 2 + W)", 2 * W),
    (r"y = \operatorname{fix}_{s \leftarrow a} (s / 2)", 0),
    (r"y = x_k where", r"    k = \operatorname{fix}_{j \leftarrow 1} \min(j + 1, N)", x[2]),
    (r"h_0 = a", r"h_t = \operatorname{fix}_{s \leftarrow 0} (s / 2 + h_{t-1}) \quad t \in [3]", "y = h_3", 8 * a),
    (r"y = \operatorname{argmin}_{\mathbf{v} \in \mathbb{R}^N} (v^T S v / 2 - x \cdot v)", np.linalg.solve(S, x)),
    (r"y = \operatorname{fix}_{s \leftarrow 0} s / 2 + a s", "a later term has its variable"),
    (r"y = \operatorname{fix}_{s \leftarrow 0} (s x)", "starts as a scalar"),
    (r"y = \operatorname{fix}_{v \leftarrow x} W v", "cannot iterate between"),
    (r"y = \operatorname{fix}_{v \leftarrow \mathbf{0}} v", "size of this first value"),
    (r"y = \operatorname{argmin}_{v \leftarrow x} v", "needs a scalar"),
    (r"y = \operatorname{argmin}_{s \in \mathbb{R}_{>0}} s", "a set without bounds"),
    (r"E = (a - 1)^2", r"y = \operatorname{argmin}_{a \in \mathbb{R}} E", 1),
)  # fmt: skip
def test_values(case):
    specs.check(case)


@pytest.mark.slow
@cases(
    (r"y = \operatorname{fix}_{s \leftarrow 0} \operatorname{fix}_{r \leftarrow s} (r / 9 + s / 9 + a)", 9 * a / 7),
    (r"y = \max_{s \in \mathbb{R}} (a s - \exp[s])", a * np.log(a) - a),
    (r"y = \left|\operatorname{argmin}_{s \leftarrow 0} (s^2 - a)^2\right|", np.sqrt(a)),
    (r"y = \operatorname{argmin}_{v \leftarrow u} (100 (v_2 - v_1^2)^2 + (1 - v_1)^2)", [1, 1]),
    (r"E = (a - 1)^2", r"y = \operatorname{argmin}_{s \leftarrow a} \left. E \right|_{a = s}", 1),
)
def test_harder_values(case):
    specs.check(case)


@cases(
    (r"y = \operatorname{fix}_{z \leftarrow 0} \frac{z + r}{2}", specs.r),
    (r"y = \operatorname{argmin}_{z \in \mathbb{R}^N} \sum_i \|z - v_i\|^2", v.mean(0)),
    (r"y = \operatorname{fix}_{z \leftarrow r} (z - \frac{1}{I} \sum_i z)", "cannot interact"),
)
def test_examples(case):
    specs.check_batch(case)


@pytest.mark.parametrize(
    "formula",
    [FIX + r"_{s \leftarrow 1} (-s)", FIX + r"_{s \leftarrow 1} \log[s / 9]", r"\min_{s \leftarrow 9} \log[9 - s]"],
)
@pytest.mark.slow
def test_what_does_not_converge_is_an_error(formula):
    with pytest.raises(eqc.Failed, match=r"not converge|no optimum"):
        specs.load("size iterations = 50", "y = " + formula).evaluate("y")


@pytest.mark.parametrize("objective", [r"e^{-s}", r"-\tanh[s + 1]", r"\operatorname{softplus}[s]", r"\log[9 - s]"])
@pytest.mark.slow
def test_an_objective_without_a_minimum_is_an_error(objective):
    with pytest.raises(eqc.Failed, match="no optimum"):
        eqc.loads(rf"y = \operatorname{{argmin}}_{{s \in \mathbb{{R}}}} ({objective})").evaluate("y")


@pytest.mark.slow
def test_a_minimum_without_curvature_is_found():
    assert abs(specs.load(r"y = \operatorname{argmin}_{s \leftarrow 1} s^4").evaluate("y")) < 1e-12


@pytest.mark.slow
def test_a_distant_start_costs_no_digits():
    assert eqc.loads("y = " + FIX + r"_{s \leftarrow 10^{12}} (s / 2 + 1)", backend="numpy").evaluate(
        "y"
    ) == pytest.approx(2, rel=1e-5)


@pytest.mark.slow
def test_a_small_entry_settles_beside_a_large_one():
    text = "y = " + FIX + r"_{v \in \mathbb{R}^2} [v_1 / 2 + 10^6; 0.9 v_2 + 0.1]"
    np.testing.assert_allclose(eqc.loads(text, backend="numpy").evaluate("y"), [2e6, 1], rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("problem", [r"{s \leftarrow 1} s^3", r"{s \leftarrow 0} (s^8 - s^4)"])
def test_a_flat_point_that_is_no_minimum_is_an_error(problem):
    with pytest.raises(eqc.Failed, match="no optimum"):
        eqc.loads(r"y = \operatorname{argmin}_" + problem, backend="numpy").evaluate("y")


def test_a_slow_contraction_runs_until_its_error_is_small():
    model = eqc.loads(r"given z \in \mathbb{R}" + "\ny = " + FIX + r"_{v \leftarrow 0} (1 + z v)")
    for z in np.float32([0.5, 0.999, 0.9999]):
        assert model.evaluate("y", {"z": z}) == pytest.approx(1 / (1 - float(z)), rel=1e-4)
    for z in (1, -1, 1 - 2**-24):
        with pytest.raises(eqc.Failed, match="does not converge"):
            model.evaluate("y", {"z": z})


@on_both
def test_an_equilibrium_layer(backend):
    text = r"""
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^3
param W \in \mathbb{R}^{3 \times 3}
h = \operatorname{fix}_{z \in \mathbb{R}^3} \tanh[W z + x]
L = \sum_{i,j} j \sin(h_{ij})
"""

    def loss(v):
        h = np.zeros_like(v.x)
        for _ in range(300):
            h = np.tanh(h @ v.W.T + v.x)
        return np.sum(np.sin(h) @ [1, 2, 3])

    check(randomised(text, backend, 0.3), {"x": normal(20, 3)}, loss)


def test_the_gradient_is_right_where_the_start_is_the_answer():
    model = specs.load(r"param w \in \mathbb{R} = 0", "L = " + FIX + r"_{s \leftarrow 0} (0.9 s + w)")
    close(model.gradient("L")["w"], 10)


@pytest.mark.slow
def test_a_penalty_tuned_through_an_inner_fit(backend="numpy"):
    text = r"""
given X \in \mathbb{R}^{6 \times 2}
param s \in \mathbb{R}
param c \in \mathbb{R}^2
E[w] = \sum_m \operatorname{softplus}[X w]_m + \exp[s] \|w - c\|^2
L = \|\operatorname{argmin}_{w \in \mathbb{R}^2} E[w]\|^2 + \min_{w \leftarrow c} E[w]
"""

    def loss(v):
        w = optimize.fsolve(lambda w: special.expit(v.X @ w) @ v.X + 2 * np.exp(v.s) * (w - v.c), v.c, xtol=1e-13)
        return w @ w + np.logaddexp(0, v.X @ w).sum() + np.exp(v.s) * np.sum((w - v.c) ** 2)

    check(randomised(text, backend), {"X": normal(6, 2)}, loss)


def test_a_second_derivative_is_refused():
    model = specs.load(r"given w \in \mathbb{R}", "h = " + FIX + r"_{s \leftarrow 0} \cos[w s]", r"y = \nabla_w^2 h")
    with pytest.raises(eqc.SpecError, match="needs its second"):
        model.evaluate("y", {"w": 0.5})


@pytest.mark.slow
def test_single_precision_stops_at_its_own_rounding_and_long_before_the_limit():
    text = r"""
size iterations = 200
examples i \in \{1, \dots, I\}
given r_i \in \mathbb{R}
y = [\operatorname{fix}_{s \leftarrow 0} (0.9 s + r); \operatorname{argmin}_{s \in \mathbb{R}} (\exp[s] - r s)]
"""
    r = np.geomspace(1e-3, 1e3, 37)
    np.testing.assert_allclose(eqc.loads(text).evaluate("y", {"r": r}), np.c_[10 * r, np.log(r)], rtol=1e-4, atol=1e-5)


def test_a_claim_cannot_use_one_but_may_stand_beside_it(tmp_path):
    (tmp_path / "both.eq").write_text(rf"y = {FIX}_{{s \leftarrow 0}} \cos s" + "\nclaim 1 < 2\nclaim y > 0\n")
    assert [verdict.verdict for verdict in eqc.verify(tmp_path / "both.eq")] == ["proved", "unknown"]


@pytest.mark.parametrize(
    "problem",
    [
        r"{s \leftarrow 1} (s + 10^{-20} (2 - s))",
        pytest.param(r"{s \leftarrow 1} s \exp[10^{-20} (2 - s)]", marks=pytest.mark.slow),
        pytest.param(r"{v \leftarrow [0; 1]} [v_1 / 2 + 1; v_2 + 10^{-20} \log[2 / v_2]]", marks=pytest.mark.slow),
    ],
)
def test_a_step_below_one_rounding_is_an_error(problem):
    with pytest.raises(eqc.Failed, match="too small to change it"):
        eqc.loads(f"y = {FIX}_{problem}", backend="numpy", dtype="float64").evaluate("y")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        (r"{v \leftarrow [1; 1; 1]} [v_1 + v_2; v_2 / 3; v_3]", [2.5, 0, 1]),
        (r"{v \leftarrow [0; 0]} [v_1 + v_2; v_2 / 2 + (3 - v_1) / 9]", [3, 0]),
    ],
)
def test_an_entry_that_only_accumulates_or_stays_is_not_stuck(problem, answer):
    found = eqc.loads(f"y = {FIX}_{problem}", backend="numpy", dtype="float64").evaluate("y")
    np.testing.assert_allclose(found, answer, atol=1e-12)


@pytest.mark.slow
def test_what_stalls_in_double_precision_needs_nine_digits():
    text = f"y = {FIX}_" + r"{s \leftarrow 2 - 10^{-6}} (s + 10^{-11} (2 - s))"
    with pytest.raises(eqc.Failed, match="does not converge"):
        eqc.loads(text, backend="numpy", dtype="float64").evaluate("y")


@pytest.mark.slow
@pytest.mark.parametrize(
    "problem",
    [
        r"{s \leftarrow 0} (-\exp[-(s - 100)^2])",
        r"{s \leftarrow 0} (-\prod_{k=1}^{40} \mathcal{N}(k / 40; s - 8, 1))",
        r"{v \leftarrow [0; 0]} ((v_1 - 1)^2 + (\tanh[v_2 + 500] - 1/2)^2)",
    ],
)
def test_a_plateau_that_underflow_made_is_an_error(problem):
    with pytest.raises(eqc.Failed, match="no optimum"):
        eqc.loads(r"y = \operatorname{argmin}_" + problem, backend="numpy", dtype="float64").evaluate("y")


@pytest.mark.slow
def test_an_entry_that_the_objective_ignores_stays_at_its_start():
    text = r"y = \operatorname{argmin}_{v \leftarrow [0; 5]} (\exp[v_1] - 2 v_1)"
    np.testing.assert_allclose(eqc.loads(text, backend="numpy", dtype="float64").evaluate("y"), [np.log(2), 5])
