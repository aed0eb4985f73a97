"""An equation that has no value is an error that names it, and whole numbers are exact."""

import numpy as np
import pytest

import eqc
from eqc.compiler.driver.pipeline import lower
from eqc.runtime.manifest import Request, RequestKind

EXAMPLES = r"examples i \in \{1, \dots, I\}"
LOOKUP = [EXAMPLES, r"given k_i \in \mathbb{Z}", r"param \mathbf{x} \in \mathbb{R}^3 = [5, 6, 7]^\top"]


def load(*lines, backend="numpy", **options):
    return eqc.loads("\n".join(lines), backend=backend, **options)


def can_fail(model, name):
    return bool(lower(model._session.build.entry(Request(RequestKind.EVALUATE, (name,)))).reasons)


@pytest.mark.parametrize(
    "formula",
    [
        "x_{2 k_i}",
        r"\mathbb{I}[x_{2 k_i} > 0]",
        r"\max(0, x_{2 k_i})",
        r"\sum_{j : x_{2 k_i} > x_j} x_j",
        r"\begin{cases} \sum_j x_j x_{2 k_i} & k_i < 3 \\ 0 & \text{otherwise} \end{cases}",
    ],
)
def test_an_index_out_of_range_is_an_error_wherever_it_is_read(formula):
    model = load(*LOOKUP, "y_i = " + formula)
    assert np.isfinite(model.evaluate("y", {"k": [1, 1]})).all()
    with pytest.raises(eqc.Failed, match=r"(?s)out of range for x, whose axis is 1\.\.3.*4 \| y_i = "):
        model.evaluate("y", {"k": [1, 2]})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\begin{cases} x_{2 k_i} & k_i < 2 \\ 0 & \text{otherwise} \end{cases}", [6, 0]),
        (r"\begin{cases} \sum_j x_j x_{2 k_i} & k_i < 2 \\ 0 & \text{otherwise} \end{cases}", [108, 0]),
        (r"\mathbb{I}[k_i < 2 \land x_{2 k_i} > 0]", [1, 0]),
        (r"\mathbb{I}[k_i \ge 2 \lor x_{2 k_i} < 0]", [0, 1]),
    ],
)
def test_a_branch_that_is_not_taken_does_not_fail(formula, expected):
    assert load(*LOOKUP, "y_i = " + formula).evaluate("y", {"k": [1, 2]}).tolist() == expected


@pytest.mark.parametrize("backend", ["numpy", "cpu"])
def test_training_stops_at_the_step_that_fails(backend):
    lines = r"state n \in \mathbb{N} = 1", r"param \mathbf{x} \in \mathbb{R}^3", "update:", r"    n \leftarrow n + 1"
    model = load(*lines, "minimize x_n^2", backend=backend)
    with pytest.raises(eqc.Failed, match=r"(?s)out of range for x.*at step 3"):
        model.fit(steps=50)
    assert np.isfinite(model.params["x"]).all()


def test_cases_fail_only_in_a_gap():
    given = EXAMPLES, r"given x_i \in \mathbb{R}", r"given c_i \in \{0, 1\}"
    model = load(
        *given,
        r"u_i = \begin{cases} 1 & x_i > 1 \\ 2 & x_i < 1 \end{cases}",
        r"v_i = \begin{cases} 1 & x_i > 1 \\ 2 & -1 \le x_i \le 1 \\ 3 & -x_i > 1 \end{cases}",
        r"w_i = \begin{cases} 1 & c_i = 0 \\ 2 & c_i = 1 \end{cases}",
    )
    assert [can_fail(model, name) for name in "uvw"] == [True, False, False]
    assert model.evaluate("u", {"x": [0, 2]}).tolist() == [2, 1]
    with pytest.raises(eqc.Failed, match="none of the cases applies"):
        model.evaluate("u", {"x": [0, 1]})


def test_whole_numbers_are_exact_in_single_precision():
    model = load(
        r"given m, n \in \mathbb{Z}",
        "p = m n",
        r"r = p \bmod 10",
        r"s = \sum_{j=1}^{3} (m n + j) - 3 m n",
        r"y = r + s + \mathbb{I}[m n = 16785408] + 1/2",
        backend="cpu",
    )
    assert model.evaluate("y", {"m": 4097, "n": 4097}) == 9 + 6 + 0.5
    assert model.evaluate("y", {"m": 3, "n": 4}) == 2 + 6 + 0.5


def test_a_counter_passes_what_single_precision_holds():
    model = load(r"state n \in \mathbb{N} = 16777200", "update:", r"    n \leftarrow n + 1", backend="cpu")
    for total in (16777231, 16777262):
        model.fit(steps=31)
        assert model.evaluate("n") == total


def test_a_whole_number_that_no_format_holds_is_an_error():
    model = load(r"given n \in \mathbb{N}", "m = n^3", r"r = m \bmod 10", r"s = n^5 \bmod 10", dtype="float64")
    assert model.evaluate("r", {"n": 4099}) == 9
    for name in "rs":
        with pytest.raises(eqc.Failed, match="cannot be exact"):
            model.evaluate(name, {"n": 10**6 + 1})


VECTOR = r"given \mathbf{x} \in \mathbb{R}^8", r"given k \in \mathbb{N}", "f = x_1 + x_2"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (r"\left. f \right|_{x_{2 k} = 0}", "out of range for x"),
        (r"\frac{\partial f}{\partial x_{2 k}}", "out of range for x"),
        (r"\sum_{j=1}^{2 k} x_j", "limits of j"),
        (r"\operatorname{argmax}_{j : x_j > 2 k} x_j", "no index meets"),
    ],
)
def test_an_index_that_is_not_read_is_checked_too(formula, message):
    model, x = load(*VECTOR, "y = " + formula), np.arange(1, 9)
    assert np.isfinite(model.evaluate("y", {"x": x, "k": 1}))
    with pytest.raises(eqc.Failed, match=message):
        model.evaluate("y", {"x": x, "k": 5})


@pytest.mark.parametrize(("target", "steps"), [("s_n", 3), ("s_{n:n+1}", 2)])
def test_an_assignment_out_of_range_is_an_error(target, steps):
    states = r"state n \in \mathbb{N} = 1", r"state s \in \mathbb{R}^3 = 0"
    model = load(*states, "update:", rf"    {target} \leftarrow 1", r"    n \leftarrow n + 1")
    model.fit(steps=steps)
    assert model.evaluate("s").tolist() == [1, 1, 1]
    with pytest.raises(eqc.Failed, match="out of range for s"):
        model.fit(steps=1)


@pytest.mark.parametrize("line", [r"param w \in \mathbb{R}^{N - 5}", r"y = \mathbf{1}_{N - 5}", "y = x_{4:N-2}"])
def test_a_negative_length_is_refused(line):
    with pytest.raises(eqc.SpecError, match="cannot be negative"):
        load("size N = 3", *VECTOR, line)


def test_a_whole_power_is_whole():
    model = load(*VECTOR, r"d_l = 2^{l-1} \quad l \in [4]", "y_l = x_{d_l}", r"r = 3^k \bmod 7", backend="cpu")
    assert model.evaluate("y", {"x": np.arange(1, 9)}).tolist() == [1, 2, 4, 8]
    assert model.evaluate("r", {"k": 20}) == pow(3, 20, 7)
    with pytest.raises(eqc.SpecError, match="must be one integer"):
        load(*VECTOR, r"y_l = x_{2^{l-2}} \quad l \in [4]")


def test_a_remainder_is_exact_to_62_bits():
    model, n = load(r"given n \in \mathbb{N}", r"y = (1103515245 n + 12345) \bmod 2^{31}", dtype="float64"), 2**31 - 5
    assert model.evaluate("y", {"n": n}) == (1103515245 * n + 12345) % 2**31


def test_a_rule_rejects_a_trial_point_at_which_the_objective_fails():
    lines = r"param w \in \mathbb{R} = 3", r"L = \begin{cases} 4 w - \log w & w > 0 \end{cases}"
    model = load("import optimisers", *lines, r"minimize L with \operatorname{BFGS}", dtype="float64")
    model.fit(steps=60)
    assert model.params["w"] == pytest.approx(0.25)


def test_a_nan_in_a_value_or_a_gradient_is_an_error_that_shows_its_cause():
    model = load(r"given x \in \mathbb{R}", r"param w \in \mathbb{R} = 0", r"r = \sqrt{w + x}", "L = w r")
    with pytest.raises(eqc.Failed, match=r"(?s)L is not a number.*3 \| r = "):
        model.evaluate("L", {"x": -1})
    with pytest.raises(eqc.Failed, match="the derivative of L by w is not a number"):
        model.gradient("L", {"x": -1})


def test_what_a_matrix_function_goes_into_fails_only_where_it_is_used():
    lines = r"given A \in \mathbb{R}^{2 \times 2}", r"given k \in \mathbb{Z}", "B = A^{-1}", "b = B_{1 k}"
    branch = r"y = \begin{cases} \mathbb{I}[b + B_{1, 2 k} > 0] & A_{11} > 0 \\ 5 & \text{otherwise} \end{cases}"
    model = load(*lines, branch)
    assert model.evaluate("y", {"A": np.zeros((2, 2)), "k": 1}) == 5
    for matrix, k, message in ((np.ones((2, 2)), 1, "singular"), (np.eye(2), 2, "out of range")):
        with pytest.raises(eqc.Failed, match=message):
            model.evaluate("y", {"A": matrix, "k": k})
