"""Complex numbers and the Fourier transform, against NumPy's."""

import numpy as np
import pytest

import eqc
from support import specs
from support.differences import check, normal, randomised
from support.specs import A, B, a, b, cases, x, z

w, q = x + 1j * z, a + 1j * b


def parts(value):
    return np.stack([np.real(value), np.imag(value)], -1)


@cases(
    (r"y = \imath^2", [-1, 0]),
    (r"y = A w / q^2", parts(A @ w / q**2)),
    (r"y = w^\top \operatorname{conj}[w] + q^7", parts(w @ w.conj() + q**7)),
    (r"y = e^{\imath x} + \log[w] + \sqrt{w} + w^q", parts(np.exp(1j * x) + np.log(w) + np.sqrt(w) + w**q)),
    (r"y = \sin q + \cos q", parts(np.sin(q) + np.cos(q))),
    (r"y = |w| + \Re[w] - \Im[w] + \arg[w] + \arg[-1]", np.abs(w) + x - z + np.angle(w) + np.pi),
    (r"y = \|w\| + \|x\|", np.linalg.norm(w) + np.linalg.norm(x)),
    (r"y = (A + \imath B)^{-1}", parts(np.linalg.inv(A + 1j * B))),
    (r"y = \operatorname{FFT}[w]", parts(np.fft.fft(w))),
    (r"y = \operatorname{IFFT}[x]", parts(np.fft.ifft(x))),
    (r"y = \frac{\partial q^2}{\partial b}", parts(2j * q)),
    (r"y = \left. q^2 \right|_{b = 1}", parts((a + 1j) ** 2)),
    (r"y_0 = 1", r"y_t = q y_{t-1} \quad t \in [3]", parts(q ** np.arange(4))),
    (r"y = \mathbb{I}[q < 1]", "a comparison takes real numbers"),
    (r"y = \max_j w_j", "max takes real numbers"),
    (r"y = \tanh q", "tanh takes real numbers"),
    (r"y = w \cdot w", "takes real numbers"),
    (r"y = \langle w, x \rangle", "takes real numbers"),
    (r"y = \frac{\partial |q|}{\partial q}", "the variable of a derivative takes real numbers"),
    (r"y = \operatorname{FFT}[A]", "FFT takes a vector"),
    (r"param s \in \mathbb{R}", r"minimize s q", "this is complex"),
    (r"state s \in \mathbb{R} = q", "this is complex"),
    (r"random s \in \mathbb{C} \sim \mathcal{N}(0, 1)", "can be declared complex"),
)
def test_values(case):
    specs.check(case, specs.CAST + "w = x + \\imath z\nq = a + \\imath b\n")


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
def test_a_learned_filter_in_the_frequency_domain(backend):
    text = r"""
size N = 60
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^N
param g \in \mathbb{R}^N
param \lambda \in \mathbb{C}^N = \imath
y = \operatorname{IFFT}[\lambda \odot \operatorname{FFT}[g \odot x]]
L = \sum_{i,j} (j |y_{ij}| + \sin \Im[y_{ij}])
"""

    def loss(v):
        y = np.fft.ifft(getattr(v, "lambda") @ [1, 1j] * np.fft.fft(v.g * v.x))
        return np.sum(np.arange(1, 61) * np.abs(y) + np.sin(y.imag))

    assert (eqc.loads(text, backend="numpy").params["lambda"] == [0, 1]).all()
    check(randomised(text, backend), {"x": normal(3, 60)}, loss)


@pytest.mark.slow
def test_claims_compare_both_parts(tmp_path):
    (tmp_path / "complex.eq").write_text(r"""
size N = 3
given u, v \in \mathbb{C}
given z \in \mathbb{C}^N
claim \operatorname{conj}[u v] = \operatorname{conj}[u] \operatorname{conj}[v]
refute \operatorname{conj}[u] = u
claim \|\operatorname{FFT}[z]\|^2 = N \|z\|^2
claim u \le v
""")
    assert [verdict.passed for verdict in eqc.verify(tmp_path / "complex.eq")] == [True, True, True, False]
