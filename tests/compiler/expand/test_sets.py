"""Parameters find the minimum within their sets, and a state that leaves its set is an error."""

import numpy as np
import pytest
from scipy.linalg import eigh

import eqc
from support.specs import assert_close, load

POSITIVE = r"\mathbb{R}_{>0}"


def fitted(steps, *lines):
    model = load(*lines)
    model.fit(steps=steps)
    return model.params


def test_a_step_that_stays_well_inside_is_taken_as_written():
    assert_close(fitted(2, rf"param k \in {POSITIVE} = 10^{{-9}}", "minimize k^2 with SGD[0.25]")["k"] * 1e9, 0.25)
    assert_close(fitted(2, rf"param k \in {POSITIVE} = 1", "maximize k with SGD[100]")["k"], 201)


@pytest.mark.parametrize(
    ("members", "loss", "expected"),
    [
        (POSITIVE, "k", 2**-41),
        (r"\mathbb{R}_{<1}", "-k", 1 - 2**-41),
        ("(0, 1)", "-k", 1 - 2**-41),
        ("(0, 1]", "-k", 1),
    ],
)
def test_an_open_end_has_no_floor(members, loss, expected):
    assert fitted(40, rf"param k \in {members} = 0.5", f"minimize {loss} with SGD[1]")["k"] == pytest.approx(
        expected, rel=1e-14, abs=0
    )


def test_rounding_never_reaches_an_open_end_and_the_way_back_is_open():
    model = load(r"given c \in \mathbb{R}", r"param p \in (0, 1)", "minimize (p - c)^2 with SGD[0.4]")
    model.fit({"c": 3.0}, steps=80)
    assert 1 - 1e-15 < model.params["p"] < 1
    model.fit({"c": 0.3}, steps=560)
    assert_close(model.params["p"], 0.3)


@pytest.mark.parametrize("rule", ["Adam[0.1]", "SGD", "Momentum"])
def test_a_deviation_far_below_the_rate_is_found(rule):
    loss = r"minimize \sum_j (\log s_j + 10^{-6 j} / (2 s_j^2))"
    found = fitted(250, rf"param s \in {POSITIVE}^3", f"{loss} with {rule}")["s"]
    np.testing.assert_allclose(found, [1e-3, 1e-6, 1e-9], rtol=0.05)


@pytest.mark.parametrize(
    ("members", "loss", "expected"),
    [
        (r"\Delta^3", r"w_3 - \log w_1 - 3 \log w_2", [0.25, 0.75, 0]),
        (r"\Delta^3", r"\|w - [2; 1.5; 1]\|^2", [0.75, 0.25, 0]),
        (r"\operatorname{Orth}(2)", r"-3 w_{11} - 5 w_{21} - w_{12}", [[0.6, -0.8], [0.8, 0.6]]),
        (r"\operatorname{Sym}(2)", r"\|w - [3; 0] [0; 1]^T + [0; 1] [1; 0]^T\|_F^2", [[0, 1], [1, 0]]),
    ],
)
def test_adam_finds_the_minimum_where_the_gradient_leads_out_of_the_set(members, loss, expected):
    found = fitted(200, rf"param w \in {members}", f"minimize {loss} with Adam[0.03]")["w"]
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_very_long_step_ends_on_the_simplex():
    assert_close(fitted(1, r"param w \in \Delta^3", "maximize 10^{20} w_2 with SGD")["w"], [0, 1, 0])


def test_a_positive_definite_matrix_has_no_floor():
    lines = (
        r"param S \in \operatorname{SPD}(2)",
        r"minimize \|S - \operatorname{diag}[[1; 10^{-12}]]\|_F^2 with SGD[0.5]",
    )
    np.testing.assert_allclose(np.diag(fitted(2, *lines)["S"]), [1, 1e-12], rtol=1e-9)


def test_a_matrix_slides_along_the_edge_of_the_positive_definite_ones():
    target = r"C = \begin{bmatrix} 1 & 2 \\ 2 & 1 \end{bmatrix}"
    found = fitted(60, r"param S \in \operatorname{SPD}(2)", target, r"minimize \|S - C\|_F^2 with SGD[0.25]")["S"]
    np.testing.assert_allclose(found, np.full((2, 2), 1.5), atol=1e-5)
    assert np.linalg.eigvalsh(found)[0] > 0


def test_a_rare_event_keeps_its_probability_on_minibatches():
    lines = r"examples i \in [I]", r"given y_i \in \{0, 1\}", r"param p \in (0, 1) = 0.005"
    model = load(*lines, r"minimize -\frac{1}{I} \sum_i \log \operatorname{Bernoulli}(y_i; p) with Adam[0.01]")
    model.fit({"y": np.arange(500) < 1}, epochs=4, batch_size=10)
    assert 0.001 < model.params["p"] < 0.004


def test_a_run_resumes_with_its_brakes(tmp_path):
    lines = rf"param s \in {POSITIVE}", r"minimize \log s + 10^{-8} / s^2 with Adam[0.1]"
    model = load(*lines)
    model.fit(steps=30)
    model.save(tmp_path / "run.safetensors")
    resumed = eqc.load(tmp_path / "run.safetensors", backend="numpy")
    resumed.fit(steps=10)
    assert resumed.params["s"] == fitted(40, *lines)["s"]


@pytest.mark.parametrize("shape", ["", r"    param \phi \in \mathbb{R}^{m \times n}"])
def test_a_rule_can_ask_for_the_nearest_point(shape):
    found = fitted(
        1,
        r"param A \in [0, 1]^{1 \times 2} = 0.5",
        r"param B \in \mathbb{R}_{>0}^{2 \times 1} = 6",
        "rule R:",
        shape,
        r"    \phi \leftarrow \operatorname{nearest}[-\phi] + 0.25",
        r"minimize A_{11} + B_{11} with R",
    )
    assert_close(found["A"], [[0.25, 0.25]])
    assert_close(found["B"], [[2.25], [2.25]])


@pytest.mark.parametrize(
    ("declared", "assigned"),
    [
        (r"state s \in [0, 1] = 0", "s + 0.4"),
        (rf"state s \in {POSITIVE} = 2", "s - 1"),
        (r"state s \in \mathbb{N} = 1", "s - 1"),
        (r"state s \in \mathbb{Z} = 4", "s / 2"),
        (r"state s \in [3] = 1", "s + 1"),
        (r"state s \in \{-1, 1\} = 1", "s - 1"),
        (r"state s \in \Delta^2", "0.9 s"),
        (r"state s \in \Delta^2", "s + [0.3; -0.3]"),
        (r"state s \in \operatorname{Sym}(2)", "[1; 0] [0; 1]^T"),
        (r"state s \in \operatorname{SPD}(2)", "s - 0.3 [1; 1] [1; 1]^T"),
        (r"state s \in \operatorname{Orth}(2)", "2 s"),
        (r"state s \in \operatorname{Graph}(2)", r"\mathbf{I}"),
        (rf"param s \in {POSITIVE}", "-s"),
    ],
)
def test_leaving_the_set_is_an_error_that_names_the_line(declared, assigned):
    model = load(declared, "update:", rf"    s \leftarrow {assigned}")
    with pytest.raises(eqc.Error, match="s has left its declared set") as caught:
        model.fit(steps=3)
    assert assigned in str(caught.value)


def test_a_start_outside_the_set_is_an_error():
    model = load(r"const c = -1", rf"param s \in {POSITIVE} = c", "minimize s^2")
    with pytest.raises(eqc.Error, match="s starts outside its declared set"):
        model.fit(steps=1)


def test_a_checked_class_keeps_its_number():
    assert fitted(2, r"state s \in [4] = 1", "update:", r"    s \leftarrow s + 1")["s"] == 2


def test_only_the_end_of_a_step_counts():
    lines = r"    s \leftarrow s \odot [1; 2]", r"    s \leftarrow s / \sum_j s_j"
    assert_close(fitted(2, r"state s \in \Delta^2", "update:", *lines)["s"], [0.2, 0.8])


def test_rounding_is_no_departure():
    assert fitted(3, r"state s \in [0, 0.3] = 0", "update:", r"    s \leftarrow s + 0.1")["s"] == 0.3
    assert fitted(5, rf"state s \in {POSITIVE} = 1", "update:", r"    s \leftarrow 10^{-100} s")["s"] > 0


CORRELATED = np.array([[2, 0.6, -0.4], [0.6, 1, 0.3], [-0.4, 0.3, 0.5]])
MATRICES = r"given C \in \mathbb{R}^{3 \times 3}", r"param S \in \operatorname{SPD}(3)"


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.001, 0.01])
@pytest.mark.parametrize(
    "covariance",
    [
        1e-6 * CORRELATED,
        1e-12 * CORRELATED,
        1e-6 * (1 + 0.01 * np.eye(3)),
        CORRELATED * np.outer([1, 1e-2, 1e-4], [1, 1e-2, 1e-4]),
    ],
)
def test_adam_finds_a_covariance_far_below_its_rate(covariance, rate):
    loss = r"minimize \log \det S + \operatorname{tr}[S^{-1} C] with Adam[r]"
    model = eqc.loads("\n".join([*MATRICES, r"given r \in \mathbb{R}", loss]))
    model.fit({"C": covariance, "r": rate}, steps=4000)
    np.testing.assert_allclose(eigh(model.params["S"].astype(float), covariance)[0], 1, rtol=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("shift", [0, 0.5, 1.5])
def test_adam_finds_a_minimum_near_or_on_the_edge_of_the_positive_definite_matrices(shift):
    model = eqc.loads("\n".join([*MATRICES, r"minimize \|S - C\|_F^2 with Adam[0.02]"]))
    model.fit({"C": CORRELATED - shift * np.eye(3)}, steps=1500)
    values, vectors = eigh(CORRELATED)
    np.testing.assert_allclose(model.params["S"], vectors * np.maximum(0, values - shift) @ vectors.T, atol=2e-3)


@pytest.mark.slow
def test_each_matrix_of_a_family_has_its_own_brakes():
    lines = r"param S_k \in \operatorname{SPD}(2) \quad k \in [2]", r"c_k = 100^{1 - k} \quad k \in [2]"
    loss = r"minimize \sum_k (\log \det S_k + c_k \operatorname{tr}[S_k^{-1}]) with Adam[0.3]"
    found = fitted(40, *lines, loss)["S"]
    np.testing.assert_allclose(found, [np.eye(2), np.eye(2) / 100], rtol=0.3, atol=1e-9)
