"""Inverses and determinants that take the factors which another has left."""

import numpy as np
import pytest

import eqc

RNG = np.random.default_rng(0)


def test_each_matrix_has_its_own_factors():
    text = r"""given A_l \in \mathbb{R}^{4 \times 4} \quad l \in [2]
given B \in \mathbb{R}^{4 \times 4}
Y = \det[A_1] A_1^{-1} + \det[A_2] B^{-1} + \det[B] (B^\top)^{-1} + A_2^{-1} \log |\det B|"""
    (a, c), b = data = RNG.standard_normal((2, 4, 4)), RNG.standard_normal((4, 4))
    det, inv = np.linalg.det, np.linalg.inv
    expected = det(a) * inv(a) + det(c) * inv(b) + det(b) * inv(b.T) + np.log(abs(det(b))) * inv(c)
    found = eqc.loads(text, dtype="float64").evaluate("Y", dict(zip("AB", data, strict=True)))
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("size, shift", [(150, 150), (150, 0), (520, 150)], ids=["definite", "indefinite", "threaded"])
def test_a_large_symmetric_matrix_has_the_inverse_and_determinant_of_any_other(size, shift, monkeypatch):
    monkeypatch.setenv("EQC_THREADS", "2")
    text = r"""size N = 1
param A \in \mathbb{R}^{N \times N}
given y \in \mathbb{R}^N
L = y^\top A^{-1} y + \log |\det A|"""
    model, half, y = eqc.loads(text, {"N": size}, "float64"), RNG.normal(size=(size, size)), RNG.normal(size=size)
    model.params["A"] = a = half + half.T + shift * np.eye(size)
    solution = np.linalg.solve(a, y)
    assert model.evaluate("L", {"y": y}) == pytest.approx(y @ solution + np.linalg.slogdet(a)[1], rel=1e-9)
    expected = np.linalg.inv(a) - np.outer(solution, solution)
    np.testing.assert_allclose(model.gradient("L", {"y": y})["A"], expected, rtol=1e-7, atol=1e-10)
