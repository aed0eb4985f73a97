"""A Kronecker product is not formed where its factors will do, and values and gradients are those of NumPy's."""

import numpy as np
import pytest
from numpy import kron

import eqc
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.driver.pipeline import lower
from eqc.runtime.compilation import loader
from eqc.runtime.compilation.build import Build
from eqc.runtime.manifest import Request, RequestKind

M, N = 25, 30
"""Operations are counted at these sizes, and values compared at those of the text."""
HEAD = r"""size k = 2, m = k^2, n = 6
param A, C \in \mathbb{R}^{m \times m}
param B, D \in \mathbb{R}^{n \times n}
param X \in \mathbb{R}^{n \times m}
param E \in \mathbb{R}^{k \times k}
param x \in \mathbb{R}^{mn}
"""


def vec(matrix):
    return matrix.ravel(order="F")


def recurrence(K, h):
    for _ in range(3):
        h = np.tanh(K @ h)
    return h


CASES = {
    r"y = (A \otimes B) x": lambda A, B, x, **_: kron(A, B) @ x,
    r"y = x^\top (A \otimes B) x": lambda A, B, x, **_: x @ kron(A, B) @ x,
    r"K = 2 A \otimes B ⏎ y = K^\top \tanh[K x]": lambda A, B, x, **_: 2 * kron(A, B).T @ np.tanh(2 * kron(A, B) @ x),
    r"y = (B \otimes A) (A \otimes B) x": lambda A, B, x, **_: kron(B, A) @ kron(A, B) @ x,
    r"y = (A \otimes B) (C \otimes D) \operatorname{vec}(X)": lambda A, B, C, D, X, **_: vec(B @ D @ X @ (A @ C).T),
    r"y = (I \otimes B + A^\top \otimes I) \operatorname{vec}(X)": lambda A, B, X, **_: vec(B @ X + X @ A),
    r"y = (A \otimes B - 3 I) x": lambda A, B, x, **_: kron(A, B) @ x - 3 * x,
    r"y = (E \otimes E \otimes B) x": lambda E, B, x, **_: kron(kron(E, E), B) @ x,
    r"y = (X \otimes (E \otimes E)) \operatorname{vec}(A)": lambda X, E, A, **_: kron(X, kron(E, E)) @ vec(A),
    r"y = \operatorname{tr}((A \otimes B) (C \otimes D))": lambda A, B, C, D, **_: np.trace(kron(A @ C, B @ D)),
    r"y = (A \otimes B)^{-1} x": lambda A, B, x, **_: np.linalg.solve(kron(A, B), x),
    r"y = (E \otimes I \otimes B)^{-1} x": lambda E, B, x, **_: np.linalg.solve(kron(kron(E, np.eye(2)), B), x),
    r"K = A \otimes B ⏎ y = \log \det K": lambda A, B, **_: np.linalg.slogdet(kron(A, B))[1],
    r"h_0 = x ⏎ h_t = \tanh[(A \otimes B) h_{t-1}] \quad t \in [3] ⏎ y = h_3": lambda A, B, x, **_: recurrence(
        kron(A, B), x
    ),
}


def spec(case):
    return HEAD + case.replace(" ⏎ ", "\n") + "\nL = \\|y\\|_F^2"


def lowered(text, *names):
    request = Request(RequestKind.GRADIENT, ("L", *names))
    large = text.replace("k = 2", "k = 5").replace("n = 6", "n = 30")
    return lower(Build(loader.gather("kronecker", large, None), {}, {}).entry(request)).program


def assert_like_numpy(text, function, backend="numpy"):
    model, rng = eqc.loads(text, backend=backend, dtype="float64"), np.random.default_rng(0)
    params = {name: 0.5 * rng.standard_normal(value.shape) for name, value in model.params.items()}
    direction = {name: rng.standard_normal(value.shape) for name, value in params.items()}
    model.params.update(params)
    below, above = (
        np.sum(function(**{name: params[name] + h * direction[name] for name in params}) ** 2) for h in (-1e-7, 1e-7)
    )
    np.testing.assert_allclose(np.squeeze(model.evaluate("y")), function(**params), rtol=1e-9)
    slope = sum(np.sum(value * direction[name]) for name, value in model.gradient("L").items())
    assert slope == pytest.approx((above - below) / 2e-7, rel=1e-5)


def mostly_slow(table, *quick):
    return [case if k in quick else pytest.param(case, marks=pytest.mark.slow) for k, case in enumerate(table)]


@pytest.mark.parametrize("case", mostly_slow(CASES, 0, 5, 10))
def test_the_product_is_never_formed(case):
    program = lowered(spec(case), *(name for name in "ABx" if name in case))
    steps = 4 if "h_t" in case else 1
    assert max(volume(equation.loops) for equation in program.equations) <= steps * N**3, str(program)
    assert max(volume(tensor.axes) for tensor in program.tensors.values()) <= steps * N**2, str(program)
    assert_like_numpy(spec(case), CASES[case])


def test_nor_is_it_formed_for_many_examples():
    text = HEAD + "\n".join([
        r"examples i \in \{1, \dots, I\}", r"given z_i \in \mathbb{R}^{mn}", r"L = \sum_i \|(A \otimes B) z_i\|^2",
    ])  # fmt: skip
    program = lowered(text, "A", "B")
    assert all(volume(x for x in e.loops if not x.is_example) <= M * N * N for e in program.equations), str(program)


FORMED = {
    r"y = \tanh[A \otimes B] x": lambda A, B, x, **_: np.tanh(kron(A, B)) @ x,
    r"y = (A \otimes B + C \otimes D)^{-1} x": lambda A, B, C, D, x, **_: np.linalg.solve(kron(A, B) + kron(C, D), x),
    r"y = ((A \otimes B) \odot (D \otimes C))^{-1} x": lambda A, B, C, D, x, **_: np.linalg.solve(
        kron(A, B) * kron(D, C), x
    ),
    r"K = A \otimes B ⏎ y_r = \sum_{c < r} K_{rc} x_c": lambda A, B, x, **_: np.tril(kron(A, B), -1) @ x,
}


@pytest.mark.parametrize("case", mostly_slow(FORMED, 3))
def test_where_the_factors_will_not_do(case):
    assert_like_numpy(spec(case), FORMED[case])


def test_a_recurrence_keeps_the_index_that_it_runs_along():
    case = (
        r"h_0 = x_{1:k} ⏎ h_{t, r} = \sum_c E_{(t - 1) \bmod 2 + 1, c} E_{rc} h_{t-1, c} \quad t \in [4] ⏎ y = h_4"
    ).replace(r"(t - 1) \bmod 2", r"((t - 1) \bmod 2)")
    assert_like_numpy(spec(case), lambda E, x, **_: np.linalg.matrix_power((E * E[1]) @ (E * E[0]), 2) @ x[:2])


@pytest.mark.slow
def test_generated_code_gives_the_same():
    case = next(case for case in CASES if "h_t" in case)
    assert_like_numpy(spec(case), CASES[case], "cpu")
