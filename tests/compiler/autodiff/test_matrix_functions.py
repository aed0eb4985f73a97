"""Each function of a matrix, and its derivative, against mpmath at awkward matrices."""

import mpmath as mp
import numpy as np
import pytest

import eqc
from support.differences import normal

TOLERANCES = {"float64": 1e-9, "float32": 1e-3}
SLOW = [("cpu", "float64"), ("cpu", "float32")]
everywhere = pytest.mark.parametrize(
    ("backend", "dtype"), [("numpy", "float64"), *(pytest.param(*pair, marks=pytest.mark.slow) for pair in SLOW)]
)

EYE, Q, TALL = np.eye(3), np.linalg.qr(normal(3, 3))[0], np.linalg.qr(normal(4, 3))[0]
PLAIN, JORDAN = normal(3, 3) + 3 * EYE, np.array([[2.0, 1, 0], [0, 2, 1], [0, 0, 2]])
GENERATOR, SPIRAL = np.array([[-3.0, 1, 2], [2, -2, 0], [1, 3, -4]]), np.array([[1.0, -2, 0], [2, 1, 1], [0, 0, 1]])
RANK_TWO, RANK_ONE = np.arange(1.0, 10).reshape(3, 3), np.outer([1.0, 2, -1], [2, 1, 4])


def symmetric(*values):
    return (whole := (Q * values) @ Q.T) / 2 + whole.T / 2


DISTINCT = [symmetric(3, 1, 0.2), 1e12 * symmetric(3, 1, 0.2), 1e-12 * symmetric(3, 1, 0.2), np.diag([1, 2.0, 4])]
REPEATED = [EYE, 2 * EYE, symmetric(2, 2, 1), *(symmetric(2 + gap, 2, 1) for gap in 10.0 ** -np.arange(1, 14, 2))]
SPREAD = [TALL * [3, 1, 0.2] @ Q, 1e12 * normal(4, 3), 1e-12 * normal(4, 3)]
LEVEL = [TALL, np.eye(4, 3), TALL * [2, 2, 1] @ Q, TALL * [2 + 1e-6, 2, 1] @ Q]


def signs(vectors):
    return mp.diag([mp.sign(max(vectors[:, k], key=abs)) for k in range(vectors.cols)])


def eigen(a):
    values, vectors = mp.eigsy(-(a + a.T) / 2)
    return -values, vectors * signs(vectors)


def singular(a):
    u, values, v = mp.svd_r(a)
    return u * signs(u), values, v.T * signs(u)


def of_eigenvalues(f):
    return lambda a: (parts := eigen(a))[1] * mp.diag(parts[0].apply(f)) * parts[1].T


def of_singular_values(f):
    return lambda a: (parts := singular(a))[0] * mp.diag(parts[1].apply(f)) * parts[2].T


def determinant(a):
    return sum(a[0, k] * cofactors(a)[0, k] for k in range(3))


def cofactors(a):
    turns = [(1, 2), (2, 0), (0, 1)]
    return mp.matrix([[a[i, m] * a[j, n] - a[i, n] * a[j, m] for m, n in turns] for i, j in turns])


def orthonormal(a):
    return a * mp.cholesky(a.T * a, tol=0).T ** -1


def root(a):
    y, z = a / (scale := mp.norm(a)), mp.eye(3)
    for _ in range(12):
        y, z = (y + z**-1) / 2, (z + y**-1) / 2
    return y * mp.sqrt(scale)


NAMES = r"""
U_i = \operatorname{left singular vectors}[A_i]
V_i = \operatorname{right singular vectors}[A_i]
s_i = \operatorname{singular values}[A_i]
"""
SQUARE_NAMES = r"""
E_i = \operatorname{eigenvectors}[A_i]
\lambda_i = \operatorname{eigenvalues}[A_i]
d_i = \det A_i
"""
polar = of_singular_values(lambda _: 1)
FUNCTIONS = {
    r"\lambda_i": (lambda a: eigen(a)[0], [*DISTINCT, symmetric(1, 0, -2)]),
    "E_i": (lambda a: eigen(a)[1], DISTINCT),
    r"E_i \operatorname{diag}[\log \lambda_i] E_i^T": (of_eigenvalues(mp.log), DISTINCT + REPEATED),
    r"E_i \operatorname{diag}[\max(\lambda_i, 1.5)] E_i^T": (of_eigenvalues(lambda x: max(x, 1.5)), REPEATED),
    r"\sum_k \cos(\lambda_{ik} - 2) E_{i,:,k} E_{i,:,k}^T": (of_eigenvalues(lambda x: mp.cos(x - 2)), REPEATED[2:]),
    r"E_i (\exp[-\lambda_i] \odot (E_i^T \mathbf{1}))": (lambda a: mp.expm(-(a + a.T) / 2) * mp.ones(3, 1), REPEATED),
    r"\sum_k \mathbb{I}[\lambda_{ik} > 1.5] E_{i,:,k} E_{i,:,k}^T": (of_eigenvalues(lambda x: int(x > 1.5)), REPEATED),
    r"\sum_k \lambda_{ik} (E_{i,:,k} \cdot \mathbf{1})^2 \log \lambda_{ik}": (
        lambda a: sum(of_eigenvalues(lambda x: x * mp.log(x))(a)), REPEATED
    ),
    "s_i": (lambda a: singular(a)[1], SPREAD),
    "U_i": (lambda a: singular(a)[0], SPREAD),
    "V_i": (lambda a: singular(a)[2], [a.T for a in SPREAD]),
    "U_i V_i^T": (polar, [a.T for a in SPREAD + LEVEL]),
    r"U_i \operatorname{diag}[\tanh s_i] V_i^T": (of_singular_values(mp.tanh), [*LEVEL, TALL * [2, 0, 0]]),
    "polar[A_i]": (polar, SPREAD + LEVEL),
    "polar[A_i^T]": (lambda a: polar(a.T), [EYE, Q, -Q, JORDAN, PLAIN]),
    "A_i^+": (lambda a: (a.T * a) ** -1 * a.T, SPREAD + LEVEL),
    r"\|A_i\|_2": (lambda a: singular(a)[1][0], [*SPREAD, 1e25 * TALL * [1.01, 1, 1], 1e-25 * SPREAD[0]]),
    "cond[A_i]": (lambda a: singular(a)[1][0] / singular(a)[1][2], SPREAD),
    r"\operatorname{spectral radius}[A_i]": (
        lambda a: max(map(abs, mp.eig(a, right=False))),
        [PLAIN, 1e25 * PLAIN, -RANK_TWO, SPIRAL, [[1, 1e6, 0], [0, 0.5, 0], [0, 0, 0]]],
    ),
    "A_i^{-1}": (lambda a: a**-1, [PLAIN, JORDAN, *DISTINCT, PLAIN * [1e-6, 1, 1e6]]),
    "d_i": (determinant, [PLAIN, EYE, RANK_TWO, RANK_ONE, JORDAN - 2 * EYE, 0 * EYE, 1e10 * PLAIN]),
    r"\log |d_i|": (lambda a: mp.log(abs(determinant(a))), [PLAIN, -1e30 * PLAIN, 1e-30 * JORDAN]),
    r"\nabla_{A_i} d_i": (
        cofactors, [PLAIN, EYE, RANK_TWO, RANK_ONE, 0 * EYE, symmetric(1, 1, 1e-12), -EYE * [1, 1, 0]]
    ),
    "cholesky[A_i]": (lambda a: mp.cholesky((a + a.T) / 2, tol=0), [*DISTINCT, EYE, symmetric(1, 1, 1e-2)]),
    "orthonormal[A_i]": (orthonormal, [*SPREAD, *LEVEL, normal(4, 3) * [1e-6, 1, 1e6]]),
    "A_i^{1/2}": (root, [*DISTINCT, EYE, JORDAN, PLAIN, SPIRAL]),
    r"\operatorname{expm}[A_i]": (
        mp.expm, [0 * EYE, PLAIN, JORDAN, 10 * PLAIN, -10 * JORDAN, 1e3 * GENERATOR, 50 * (Q - Q.T)]
    ),
}  # fmt: skip


def loaded(shape, formula, backend="numpy", dtype="float64", more=""):
    head = "import matrices\nexamples i \\in \\{1, \\dots, I\\}\ngiven A_i \\in \\mathbb{R}^{%d \\times %d}" % shape  # noqa: UP031
    names = NAMES + (SQUARE_NAMES if shape[0] == shape[1] else "")
    return eqc.loads(f"{head}{names}Y_i = {formula}\n{more}", backend=backend, dtype=dtype)


def floats(value):
    return np.array(value.tolist() if isinstance(value, mp.matrix) else value, float).squeeze()


def size_of(reference):
    """One that is 0 but for mpmath's rounding comes from a matrix of ordinary size."""
    return largest if (largest := np.abs(reference).max()) > 1e-33 else 1e-2


@everywhere
@pytest.mark.parametrize("formula", FUNCTIONS)
@mp.workdps(60)
def test_values_and_derivatives(formula, backend, dtype):
    function, matrices = FUNCTIONS[formula]
    matrices = np.array(matrices, dtype).astype(float)
    weights, direction = (
        np.array(normal(*floats(function(mp.matrix(matrices[0]))).shape)),
        normal(2, *matrices[0].shape)[0],
    )
    space = " \\times ".join(map(str, weights.shape)) if np.ndim(weights) else ""
    more = f"given G \\in \\mathbb{{R}}{'^{' + space + '}' if space else ''}\nL = \\sum_i \\langle G, Y_i \\rangle"
    model, data = loaded(matrices[0].shape, formula, backend, dtype, more), {"A": matrices, "G": weights}
    slopes = model.gradient("L", data, wrt=["A"])["A"]
    for a, value, slope in zip(matrices, model.evaluate("Y", {"A": matrices}), slopes, strict=True):
        exact, step = mp.matrix(a), mp.mpf(1e-25) * (np.abs(a).max() or 1)
        change = (function(exact + step * mp.matrix(direction)) - function(exact - step * mp.matrix(direction))) / step
        expected, change = floats(function(exact)), floats(change) / 2
        assert np.abs(value - expected).max() <= TOLERANCES[dtype] / 100 * size_of(expected), a
        assert abs(np.sum(slope * direction) - np.sum(weights * change)) <= TOLERANCES[dtype] * size_of(change), a


def chain(size):
    return np.eye(size, k=1) - np.eye(size)


@everywhere
@mp.workdps(80)
def test_expm_keeps_small_entries_and_slow_rates(backend, dtype):
    stiff = np.diag([-1e20, -1, -60, 0, 1e-9, 20, -3, -3]) + np.eye(8, k=1)
    matrices = np.array([1e-3 * chain(8), 60 * chain(8), 20 * (chain(8) + chain(8).T), stiff], dtype).astype(float)
    found = loaded((8, 8), r"\operatorname{expm}[A_i]", backend, dtype).evaluate("Y", {"A": matrices})
    expected = [floats(mp.expm(mp.matrix(a))) for a in matrices]
    np.testing.assert_allclose(found, expected, rtol=TOLERANCES[dtype] / 1000, atol=1e-37)


@everywhere
def test_expm_of_a_long_time_is_the_stationary_distribution(backend, dtype):
    found = loaded((3, 3), r"\operatorname{expm}[A_i]", backend, dtype).evaluate("Y", {"A": [2.0**24 * GENERATOR]})
    np.testing.assert_allclose(found[0], [[8 / 22, 10 / 22, 4 / 22]] * 3, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "a"),
    [
        ("polar[A_i]", Q),
        ("A_i^{1/2}", EYE),
        (r"\operatorname{expm}[A_i]", JORDAN),
        (r"\nabla_{A_i} d_i", EYE),
        ("cholesky[A_i A_i^T] + orthonormal[A_i]", EYE),
        (r"E_i \operatorname{diag}[\log \lambda_i] E_i^T", DISTINCT[0]),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_second_derivatives(formula, a):
    more = "given G \\in \\mathbb{R}^{3 \\times 3}\nF_i = \\langle G, Y_i \\rangle\n"
    more += "L = \\sum_i \\|\\nabla_{A_i} F_i\\|_F^2"
    model, direction = loaded((3, 3), formula, more=more), normal(3, 3) + normal(3, 3).T
    ahead, behind = (model.evaluate("L", {"A": [a + step * direction], "G": PLAIN}) for step in (1e-6, -1e-6))
    slope = model.gradient("L", {"A": [a], "G": PLAIN}, wrt=["A"])["A"]
    assert np.sum(slope * direction) == pytest.approx((ahead - behind) / 2e-6, rel=1e-6)


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("formula", "a", "words"),
    [
        ("A_i^{-1}", RANK_ONE, "singular"),
        ("A_i^{-1}", RANK_TWO / 10, "singular"),
        (r"\operatorname{diag}[A_{i,1,:}]^{-1}", EYE, "singular"),
        (r"\lambda_i", PLAIN, "symmetric"),
        ("cholesky[A_i]", symmetric(1, 1, -0.1), "positive definite"),
        ("cholesky[A_i]", JORDAN, "symmetric"),
        ("orthonormal[A_i]", RANK_TWO, "independent"),
        ("A_i^{1/2}", symmetric(1, 1, -0.1), "no real principal root"),
        ("A_i^{1/2}", JORDAN - 2 * EYE, "no real principal root"),
        (r"\operatorname{expm}[A_i]", 1e17 * GENERATOR, "lost in rounding"),
        (r"\operatorname{expm}[A_i]", 1e17 * (Q - Q.T), "lost in rounding"),
        (r"\operatorname{expm}[A_i]", 1000 * EYE, "overflows"),
        (r"\operatorname{spectral radius}[A_i]", Q @ (JORDAN - 2 * EYE) @ Q.T, "rounding decides"),
        (r"\nabla_{A_i} \operatorname{spectral radius}[A_i]", JORDAN, "defective"),
        (r"\nabla_{A_i} \log d_i", RANK_ONE, "singular"),
        (r"\nabla_{A_i} polar_{1,2}[A_i]", RANK_TWO, "full rank"),
        (r"\nabla_{A_i} E_{i12}", symmetric(2, 1, 1), "coincide"),
        (r"\nabla_{A_i} U_{i12}", EYE, "coincide"),
        (r"\nabla_{A_i} \sum_k k \log(\lambda_{ik}) E_{i1k} E_{i2k}", EYE, "coincide"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_what_has_no_value_is_an_error(formula, a, words, backend):
    with pytest.raises(eqc.Failed, match=words):
        loaded((3, 3), formula, backend).evaluate("Y", {"A": [symmetric(3, 2, 1) + 0.1, a]})


def test_the_condition_number_of_zeros_is_infinite():
    assert loaded((3, 3), "cond[A_i]").evaluate("Y", {"A": [0 * EYE]}) == np.inf


def test_a_branch_that_is_not_taken_needs_no_inverse():
    formula = r"\begin{cases} A_i^{-1} & |d_i| > 0.5 \\ A_i & \text{otherwise} \end{cases}"
    model, data = loaded((3, 3), formula, more=r"L = \sum_i \operatorname{tr}[Y_i]"), {"A": [2 * EYE, RANK_ONE]}
    np.testing.assert_allclose(model.evaluate("Y", data), [EYE / 2, RANK_ONE])
    np.testing.assert_allclose(model.gradient("L", data, wrt=["A"])["A"], [-EYE / 4, EYE])


@everywhere
def test_a_covariance_of_low_rank_can_be_trained_through_its_root(backend, dtype):
    model = loaded((4, 2), r"\operatorname{tr}[(A_i A_i^T)^{1/2}]", backend, dtype, r"L = \sum_i Y_i")
    found = model.gradient("L", {"A": normal(5, 4, 2)}, wrt=["A"])["A"]
    u, _, v = np.linalg.svd(normal(5, 4, 2), full_matrices=False)
    np.testing.assert_allclose(found, u @ v, atol=TOLERANCES[dtype] ** 0.5 / 10)


def test_the_exponential_of_a_complex_matrix():
    found = loaded((3, 3), r"\operatorname{expm}[\imath A_i]").evaluate("Y", {"A": [PLAIN]})[0]
    np.testing.assert_allclose(found @ [1, 1j], np.array(mp.expm(1j * mp.matrix(PLAIN)).tolist(), complex), rtol=1e-12)


def test_compiled_single_precision_at_the_identity_and_at_small_entries():
    text = r"""
import matrices
param w \in \mathbb{R}^3 = \mathbf{0}
S = \begin{bmatrix} 2 & w_1 \\ w_1 & 2 \end{bmatrix}
U = \operatorname{eigenvectors}[S]
B = U \operatorname{diag}[\log[\operatorname{eigenvalues}[S]]] U^\top
Q = polar[\begin{bmatrix} 1 & w_2 \\ 0 & 1 \end{bmatrix}]
P = \operatorname{expm}[(20 + w_3) \begin{bmatrix} -1 & 1 \\ 0 & 0 \end{bmatrix}]
L = B_{1,2} + Q_{1,2} - \log P_{1,1}
"""
    np.testing.assert_allclose(eqc.loads(text, dtype="float32").gradient("L")["w"], [0.5, 0.5, 1], rtol=1e-5)


@pytest.mark.slow
def test_normal_equations_that_single_precision_cannot_hold():
    text = "given X \\in \\mathbb{R}^{50 \\times 6}\ngiven y \\in \\mathbb{R}^{50}\nw = (X^T X)^{-1} X^T y"
    x, y = np.vander(np.linspace(0, 1, 50), 6).astype("f4"), normal(50).astype("f4")
    found = eqc.loads(text, dtype="float32").evaluate("w", {"X": x, "y": y})
    np.testing.assert_allclose(found, np.linalg.lstsq(x.astype(float), y)[0], rtol=1e-4)


@pytest.mark.slow
def test_workers_factorise_side_by_side(monkeypatch):
    monkeypatch.setenv("EQC_THREADS", "3")
    a = normal(300, 40, 40) + normal(300, 40, 40).transpose(0, 2, 1)
    found = loaded((40, 40), r"\lambda_i", "cpu").evaluate("Y", {"A": a})
    np.testing.assert_allclose(found, np.linalg.eigvalsh(a)[:, ::-1], atol=1e-12)
