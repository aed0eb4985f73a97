"""A derivative through the root or the pseudo-inverse of a matrix that lacks full rank is the true one, or an error."""

import numpy as np
import pytest

import eqc
from support.differences import normal

everywhere = pytest.mark.parametrize(
    ("backend", "dtype"), [("numpy", "float64"), pytest.param("cpu", "float32", marks=pytest.mark.slow)]
)
Q, TALL, WEIGHTS = np.linalg.qr(normal(3, 3))[0], normal(3, 2), normal(2, 3, 3)[1]
SINGULAR, ON_AXES = Q @ np.diag([4.0, 1, 0]) @ Q.T, np.diag([4.0, 1, 0])
CONSTANTS = {"G": WEIGHTS, "S": SINGULAR, "Q": Q}


def loaded(shape, formula, backend="numpy", dtype="float64"):
    space = "^{" + " \\times ".join(map(str, shape)) + "}" if shape else ""
    head = f"given X \\in \\mathbb{{R}}{space}\ngiven G, S, Q \\in \\mathbb{{R}}^{{3 \\times 3}}\n"
    return eqc.loads(f"{head}L = {formula}", backend=backend, dtype=dtype)


def gradient(formula, x, *where):
    return loaded(np.shape(x), formula, *where).gradient("L", {"X": x, **CONSTANTS}, wrt=["X"])["X"]


def root(a):
    values, vectors = np.linalg.eigh(a)
    return (vectors * np.sqrt(np.where(values > 1e-12, values, 0))) @ vectors.T


def pinv(a):
    return np.linalg.pinv(a, 1e-12)


@everywhere
@pytest.mark.parametrize(
    ("formula", "x"),
    [
        (r"\operatorname{tr}[X^{1/2}]", SINGULAR),
        (r"\langle G, X^{1/2} \rangle", ON_AXES),
        (r"\langle G, X^{1/2} \rangle", [[1.0, 2, 3], [0, 2, 1], [0, 0, 0]]),
        (r"\|X^{1/2}\|_F^2", ON_AXES),
        (r"\operatorname{tr}[(S + X \mathbf{I})^{1/2}]", 0.0),
        (r"\operatorname{tr}[(10^8 S + X \mathbf{I})^{1/2}]", 0.0),
        (r"\langle G, X^+ \rangle", SINGULAR),
        (r"\langle G, X^+ \rangle", np.zeros((3, 3))),
        (r"\|X^+\|_F^2", TALL[:, [0, 0]]),
        (r"\langle G, (S + X \mathbf{I})^+ \rangle", 0.0),
        (r"\langle G, (S + X^2 \mathbf{I})^+ \rangle", 0.0),
        (r"\langle G, (X X^T)^+ \rangle", SINGULAR),
        (r"\langle G, \operatorname{diag}[X]^+ \rangle", [2.0, 0, 1]),
        (r"\langle G, \operatorname{diag}[X \odot X]^+ \rangle", [2.0, 0, 1]),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_rank_that_rises_is_an_error(formula, x, backend, dtype):
    with pytest.raises(eqc.Failed, match=r"(?s)raises (its|that) rank.*L = "):
        gradient(formula, x, backend, dtype)


@everywhere
@pytest.mark.parametrize(
    ("formula", "function", "x"),
    [
        (r"\langle G, (X X^T)^{1/2} \rangle", lambda x: np.sum(WEIGHTS * root(x @ x.T)), TALL),
        (r"\|(X X^T)^{1/2} - G\|_F^2", lambda x: np.sum((root(x @ x.T) - WEIGHTS) ** 2), TALL),
        (r"\langle G, (X S X^T)^{1/2} \rangle", lambda x: np.sum(WEIGHTS * root(x @ SINGULAR @ x.T)), WEIGHTS),
        (r"\operatorname{tr}[(e^X S)^{1/2}]", lambda x: 3 * np.exp(x / 2), 0.3),
        (r"\langle G, (X X^T)^+ \rangle", lambda x: np.sum(WEIGHTS * pinv(x @ x.T)), TALL),
        (r"\langle G, (X S)^+ \rangle", lambda x: np.sum(WEIGHTS * pinv(x @ SINGULAR)), WEIGHTS),
        (
            r"\langle G, \operatorname{ReLU}[X]^+ \rangle",
            lambda x: np.sum(WEIGHTS * pinv(np.maximum(x, 0))),
            [[1.0, 2, -1e-3], [3, 1, -1e-3], [1, 1, -1e-3]],
        ),
        (
            r"\operatorname{tr}[\operatorname{diag}[[1; 0; 1] \odot X]^+]",
            lambda x: 1 / x[0] + 1 / x[2],
            [2.0, 3, 4],
        ),
        (r"\begin{cases} \|X^+\|_F^2 & \det X > 1 \\ \|X\|_F^2 & \text{otherwise} \end{cases}",
         lambda x: np.sum(x * x), SINGULAR),
        (r"\begin{cases} \|X^{1/2} - G\|_F & \det X > 1 \\ \|X\|_F^2 & \text{otherwise} \end{cases}",
         lambda x: np.sum(x * x), SINGULAR),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)  # fmt: skip
def test_a_rank_that_stays_has_its_derivative(formula, function, x, backend, dtype):
    x, direction = np.array(x), normal(3, *np.shape(x))[2]
    expected = (function(x + 1e-6 * direction) - function(x - 1e-6 * direction)) / 2e-6
    found = np.sum(gradient(formula, x, backend, dtype) * direction)
    assert found == pytest.approx(expected, rel=1e-6 if dtype == "float64" else 3e-3)


@pytest.mark.parametrize(
    ("formula", "x", "vector", "slope"),
    [
        ("[X^{1/2}]_{1,1}", ON_AXES, np.eye(3)[0], 1 / 4),
        ("([X^{1/2}]_{1,1} - 5)^2", ON_AXES, np.eye(3)[0], -6 / 4),
        ("(Q_{:,1})^T X^{1/2} Q_{:,1}", SINGULAR, Q[:, 0], 1 / 4),
        (r"\sin[(Q_{:,2})^T X^{1/2} Q_{:,2}]", SINGULAR, Q[:, 1], np.cos(1) / 2),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_value_that_does_not_see_the_null_space_has_its_derivative(formula, x, vector, slope):
    np.testing.assert_allclose(gradient(formula, x), slope * np.outer(vector, vector), atol=1e-7)


@pytest.mark.slow
def test_the_second_derivative_at_a_rank_that_stays():
    """tr (xxᵀ)^{1/2} is ‖x‖, whose Laplacian in three dimensions is 2 / ‖x‖."""
    formula = r"\operatorname{tr}[\nabla_X^2 \operatorname{tr}[(X X^T)^{1/2}]]"
    for x in normal(5, 3):
        assert loaded((3,), formula).evaluate("L", {"X": x}) == pytest.approx(2 / np.linalg.norm(x), rel=1e-6)


@pytest.mark.slow
def test_one_entry_may_have_a_derivative_where_another_has_none():
    formula = r"\frac{\partial \operatorname{tr}[X^%s]}{\partial X_{%d,%d}}"
    for power, slope in (("{1/2}", 1 / 4), ("+", -1 / 16)):
        assert loaded((3, 3), formula % (power, 1, 1)).evaluate("L", {"X": ON_AXES}) == pytest.approx(slope)
        with pytest.raises(eqc.Failed, match="rank"):
            loaded((3, 3), formula % (power, 3, 3)).evaluate("L", {"X": ON_AXES})


def test_an_inner_descent():
    text = r"""
given X \in \mathbb{R}^{3 \times 3}
A_0 = X
A_{k+1} = A_k - 0.1 \nabla_{A_k} \operatorname{tr}[A_k^+] \quad k \in \{0, 1\}
"""
    model, values = eqc.loads(text, backend="numpy", dtype="float64"), np.array([4.0, 1, 2])
    np.testing.assert_allclose(model.evaluate("A", {"X": np.diag(values)})[1], np.diag(values + 0.1 / values**2))
    with pytest.raises(eqc.Failed, match=r"A_\{k\+1\} ="):
        model.evaluate("A", {"X": ON_AXES})


@pytest.mark.parametrize("x", [SINGULAR, TALL @ TALL.T, Q @ np.diag([4, 1, 1e-16]) @ Q.T])
def test_a_singular_matrix_has_no_inverse_root(x):
    with pytest.raises(eqc.Failed, match="singular"):
        loaded((3, 3), "X^{-1/2}").evaluate("L", {"X": x})
