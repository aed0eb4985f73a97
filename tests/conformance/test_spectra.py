"""Eigenvalues, singular values, factors, sorting and special functions, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import special

import eqc
from support import specs
from support.differences import check, normal, randomised
from support.library import close
from support.specs import A, S, W, cases, x

on_both = pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])


def signed(vectors):
    return np.sign(np.take_along_axis(vectors, np.abs(vectors).argmax(0)[None], 0))


def eigen(a):
    values, vectors = np.linalg.eigh(a)
    return values[::-1], (vectors * signed(vectors))[:, ::-1]


def singular(a):
    u, values, v = np.linalg.svd(a, full_matrices=False)
    return u * signed(u), values, v.T * signed(u)


def orthonormal(a):
    q, r = np.linalg.qr(a)
    return q * np.sign(np.diag(r))


@cases(
    (r"y = \operatorname{eigenvalues}[S]", eigen(S)[0]),
    (r"y = \operatorname{eigenvectors}[S]", eigen(S)[1]),
    (r"y = \operatorname{eigenvalues}_1[\operatorname{diag}[x]]", x.max()),
    (r"y = \operatorname{singular values}[W] + u", singular(W)[1] + specs.u),
    (r"y = \operatorname{left singular vectors}[W^T]", singular(W.T)[0]),
    (r"y = \operatorname{right singular vectors}[W]", singular(W)[2]),
    (r"y = \operatorname{eigenvalues}[W]", "needs a square matrix"),
    (r"y = \operatorname{singular values}[x]", "has no singular values"),
    (r"y = \operatorname{sort}[x]", np.sort(x)),
    (r"y = \operatorname{argsort}[[2; 1; 2; 0]]", [3, 1, 0, 2]),
    (r"y = \operatorname{topk}[x, M]", np.sort(x)[:0:-1]),
    (r"y = \operatorname{topk}[x, 1]", [x.max()]),
    (r"y = \operatorname{argtopk}[[2; 1; 2; -\infty; 3], 5]", [4, 0, 2, 1, 3]),
    (r"y = \operatorname{topk}[x, 4]", "1..3"),
    (r"\operatorname{sort}[v] = 2 v", r"y = \operatorname{sort}[x]", 2 * x),
    ("import matrices", "y = cholesky[S]", np.linalg.cholesky(S)),
    ("import matrices", "y = orthonormal[W^T]", orthonormal(W.T)),
    ("import matrices", "y = polar[W]", singular(W)[0] @ singular(W)[2].T),
    ("import matrices", "y = cond[A]", np.linalg.cond(A)),
    ("import matrices", r"y = \operatorname{spectral radius}[A]", np.abs(np.linalg.eigvals(A)).max()),
)
def test_values(case):
    specs.check(case)


@on_both
def test_gradients_through_decompositions(backend):
    text = r"""
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^3
param A \in \mathbb{R}^{5 \times 3}
S_i = A^T A - x_i x_i^T
\lambda_i = \operatorname{eigenvalues}[S_i]
V_i = \operatorname{eigenvectors}[S_i]
L = \sum_{i,m,n} \sin(\lambda_{in} + m V_{imn}) + \sum_n n \operatorname{singular values}_n[A]
    + \sum_{m,n} \sin(m + \operatorname{left singular vectors}_{mn}[A])
    + \sum_{m,n} \sin(n + \operatorname{right singular vectors}_{mn}[A])
    + \sum_{m,n} \sin(m + \operatorname{right singular vectors}_{mn}[A^T])
"""

    def loss(v):
        rows, (u, s, right) = np.arange(1, 6)[:, None], singular(v.A)
        pairs = [eigen(v.A.T @ v.A - np.outer(point, point)) for point in v.x]
        total = sum(np.sin(values + rows[:3] * vectors).sum() for values, vectors in pairs) + s @ [1, 2, 3]
        return (
            total + np.sin(rows + u).sum() + np.sin(rows[:3].T + right).sum() + np.sin(rows + singular(v.A.T)[2]).sum()
        )

    check(randomised(text, backend), {"x": normal(4, 3)}, loss)


def test_a_second_derivative_of_an_eigenvalue():
    text = r"""
param A \in \mathbb{R}^{3 \times 3}
S = A + A^T
L = \sum_{m,n} m [\nabla_S \operatorname{eigenvalues}_1[S]]_{mn}
"""
    check(randomised(text), {}, lambda v: (top := eigen(v.A + v.A.T)[1][:, 0]) @ [1, 2, 3] * top.sum())


@on_both
def test_repeated_and_vanishing_values(backend):
    text = r"""
given A \in \mathbb{R}^{4 \times 3}
given S \in \mathbb{R}^{4 \times 4}
U = \operatorname{left singular vectors}[A]
V = \operatorname{eigenvectors}[S]
y = [U \operatorname{diag}[\operatorname{singular values}[A]] \operatorname{right singular vectors}[A]^T; U^T U]
z = V \operatorname{diag}[\operatorname{eigenvalues}[S]] V^T
L = V_{21} + U_{21}
"""
    model, v = eqc.loads(text, backend=backend, dtype="float64"), np.array([3.0, 4, 0, 0])
    for scale in (0, 1, 1e200):
        data = {"A": scale * np.outer(v, [1, 0, 0]), "S": scale * np.outer(v, v)}
        y, z = model.evaluate("y", data), model.evaluate("z", data)
        close(y[4:], np.eye(3))
        close(np.hstack([y[:4], z]) / (scale or 1), np.hstack([data["A"], data["S"]]) / (scale or 1))
    found = model.gradient("L", {"A": np.outer(v, [1, 0, 0]), "S": np.outer(v, v)}, wrt=["A", "S"])
    turn = np.array([0, 1, 0, 0]) - 0.8 * v / 5
    close(found["A"], np.outer(turn, [1, 0, 0]) / 5)
    close(found["S"], (np.outer(turn, v) + np.outer(v, turn)) / 250)
    with pytest.raises(eqc.Failed, match="symmetric"):
        model.evaluate("z", {"S": normal(4, 4)})


@pytest.mark.slow
def test_gradients_through_factors_and_sorting(backend="numpy"):
    text = r"""
import matrices
param A \in \mathbb{R}^{5 \times 3}
param z \in \mathbb{R}^6
L = \sum_{m,n} \sin(m + cholesky_{mn}[A^T A]) + \sum_{m,n} \sin(m + orthonormal_{mn}[A])
    + \sum_r r \operatorname{sort}_r[z] + \sum_r r^2 \operatorname{topk}_r[z, 3]
"""

    def loss(v):
        rows, ordered = np.arange(1, 6)[:, None], np.sort(v.z)
        factors = np.sin(rows[:3] + np.linalg.cholesky(v.A.T @ v.A)).sum() + np.sin(rows + orthonormal(v.A)).sum()
        return factors + ordered @ np.arange(1, 7) + ordered[:2:-1] @ [1, 4, 9]

    check(randomised(text, backend), {}, loss)


@pytest.mark.parametrize(
    ("formula", "expected", "points"),
    [
        ("digamma[x]", special.digamma, [-2.5, 0.01, 1, 50]),
        ("Beta[x, 3]", lambda x: special.beta(x, 3), [0.5, 2, 200]),
        ("erfc[x]", special.erfc, [-3, 0, 0.99, 1.01, 5, 6.2, 6.3, 20]),
        ("NormalCDF[x]", special.ndtr, [-30, -3, 0, 2]),
        ("probit[x]", special.ndtri, [1e-200, 1e-5, 0.1, 0.5, 0.6, 0.999]),
        ("erfinv[x]", special.erfinv, [-0.99, 0, 0.3]),
        ("BesselI[0, x]", special.i0, [-2, 0, 0.1, 5, 300]),
        ("BesselI[2.5, x]", lambda x: special.iv(2.5, x), [0.01, 1, 40]),
        (r"\log BesselI[0, x]", lambda x: np.log(special.i0e(x)) + x, [1, 5000]),
        ("BesselJ[3, x]", lambda x: special.jv(3, x), [-1, 2, 30, 96]),
    ],
)
@pytest.mark.slow
def test_special_functions(formula, expected, points):
    points = np.array(points, float)
    model = specs.load(
        "import special", rf"given x \in \mathbb{{R}}^{len(points)}", f"y = {formula}", r"L = \sum_j y_j"
    )
    np.testing.assert_allclose(
        model.evaluate("y", {"x": points}),
        expected(points),
        rtol=1e-10,
        atol=1e-300 + 1e-15 * (expected(points) == 0).any(),
    )
    step = 1e-6 * np.where(points == 0, 1, np.minimum(np.abs(points), 1))
    slope = (expected(points + step) - expected(points - step)) / (2 * step)
    np.testing.assert_allclose(model.gradient("L", {"x": points}, wrt=["x"])["x"], slope, rtol=1e-5, atol=1e-9)


@pytest.mark.slow
def test_claims_about_spectra(tmp_path):
    (tmp_path / "spectra.eq").write_text(r"""
size M, N
given S \in \operatorname{Sym}(N)
given A \in \mathbb{R}^{M \times N}
claim \prod_j \operatorname{eigenvalues}_j[S] = \det S
claim \operatorname{left singular vectors}[A] \operatorname{diag}[\operatorname{singular values}[A]]
    \operatorname{right singular vectors}[A]^T = A
refute \operatorname{eigenvalues}_1[S] \le \max_j S_{jj}
""")
    assert [verdict.passed for verdict in eqc.verify(tmp_path / "spectra.eq")] == [True] * 3
