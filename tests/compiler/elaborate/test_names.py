"""What makes one name and what makes two, label or index, hiding, and spellings outside the file."""

import numpy as np
import pytest

import eqc
from support.specs import A, W, a, assert_close, b, c, cases, check, check_alone, load, sigmoid, x, z


@cases(
    (r"h = a", r"\hat{h} = b", r"\tilde h' = c", r"h' = 2", r"y = h - \hat h + \tilde{h}' h'", a - b + 2 * c),
    (r"\mathcal{L} = a", r"L = b", r"y = \mathcal L - L", a - b),
    (r"\overrightarrow{h} = a", r"\overleftarrow{h} = b", r"y = \overrightarrow{h} - \overleftarrow{h}", a - b),
    (r"\epsilon = a", r"\varepsilon = b", r"y = \epsilon - \varepsilon", a - b),
    (r"\phi = a", r"\varphi = b", r"y = \phi - \varphi", a - b),
    (r"a^* = b", r"a^- = c", r"y = a + 2 a^* + 3 a^{-} + a^\ast", a + 3 * b + 3 * c),
    (r"\mathbf{x}^* = z", r"y = x^*_2 + {x^*}^T x", z[1] + z @ x),
    (r"\mathbf{x}^* = z", r"y = x^{*T} x + x^{*\top} x + x_1^{*2}", 2 * z @ x + z[0] ** 2),
    (r"\mathbf{x}' = z", r"y = x'_2 + x_2' + x'^T x + x^{\prime\top} x", 2 * z[1] + 2 * z @ x),
    (r"a^{\text{old}} = b", r"y = a^{\mathrm{old}} + (a^{old})^2", b + b**2),
    (r"\sigma^2 = c", r"y = \sigma^2", c),
    (r"W_f = 2 W", r"W_{xh} = 3 W", r"y = W_f + W_{xh}", 5 * W),
    (r"W_f = 2 W", r"y = W_{f12} + W_{f,2,1}", 2 * W[0, 1] + 2 * W[1, 0]),
    (r"W_f = 2 W", r"y_m = W_{fm3}", 2 * W[:, 2]),
    (r"D_{\text{in}} = a", r"y = D_{in} + D_\mathrm{in}", 2 * a),
    (r"\mathrm{loss} = a", r"y = loss + \text{loss} + \operatorname{loss}", 3 * a),
    (r"loss = a", r"y = 2 loss b", 2 * a * b),
    (r"ab = c", r"y = ab + a b", c + a * b),
    (r"ab = c", r"y = abc", a * b * c),
    (r"out = x", r"y = out_2 + out^T z", x[1] + x @ z),
    (r"k_{max} = a", r"y = k_{\max} + k_{max}", 2 * a),
    (r"\mathrm{top5} = a", r"y = \text{top5}", a),
    (r"\text{log loss} = a", r"y = \mathrm{log\_loss}", a),
    (r"\Delta x = z", r"y = \Delta x", "one name"),
    (r"s = a", r"g = b", r"y = s g", a * b),
    (r"s = a", r"g = b", r"y = sg (c)", c),
    (r"t = a", r"r = b", r"y = a tr(A)", a * np.trace(A)),
    (r"y = \boldsymbol{x} + \bm{x} + \vec{x} + \vec x + x + {\bf x}", 6 * x),
    (r"y = \mathbf{Wx}", W @ x),
    (r"y = \mathbf{x_2} + \mathbf{x}_2", 2 * x[1]),
    (r"\hat{\mathbf{h}} = x", r"y = \mathbf{\hat{h}} + \hat h", 2 * x),
    (r"\hat{h}_j = x_j", r"y = \hat{h_2}", x[1]),
    (r"\mathbf{N} = A", r"y = N \mathbf{N}", 3 * A),
    (r"\mathbf{N} = A", r"y = \mathbf{N}_{12}", "12"),
    (r"\mathbf{N} = A", r"y = N_{1,2}", A[0, 1]),
    (r"\mathbf{N} = A", r"y = \sum_j N_{jj}", np.trace(A)),
    (r"\mathbf{M} = x", r"y = M \mathbf{M} + M_2", 2 * x + x[1]),
    (r"f[\mathbf{a}] = a_1", r"y = f[x]", x[0]),
    (r"f[\mathbf{N}] = N \mathbf{N}", r"y = f[A]", A @ A),
    (r"f[\mathbf{v}, v] = v \mathbf{v}", r"y = f[x, a]", a * x),
    (r"y = \sum_x \mathbf{x}_x", x.sum()),
    (r"y = \sum_a x_a", x.sum()),
    (r"y_a = x_a + a", x + np.arange(1, 4)),
    (r"y = x + \mathbf{1} + \mathbf{0}", x + 1),
    (r"y = \mathbf{1}^T x", x.sum()),
    (r"y = \mathbf{1^T x}", x.sum()),
    (r"y = W \mathbf{1}", W.sum(1)),
    (r"y = \mathbf{1}^T W \mathbf{1}", W.sum()),
    (r"y = (\mathbf{I} - \frac{1}{N} \mathbf{1} \mathbf{1}^T) x", x - x.mean()),
    (r"y = x \cdot \mathbf{1} + \langle \mathbf{1}, z \rangle", x.sum() + z.sum()),
    (r"y = (\mathbf{1} - x) \odot z", (1 - x) * z),
    (r"y = \max(\mathbf{0}, W)", np.maximum(0, W)),
    (r"y = A + a I", A + a * np.eye(3)),
    (r"y = (A + \mathbf{I})^{-1}", np.linalg.inv(A + np.eye(3))),
    (r"y = \mathbf{I}_M", np.eye(2)),
    (r"y = \mathbf{I}_{M+1}", np.eye(3)),
    (r"y = \mathbf{I}_{M \times M}", np.eye(2)),
    (r"y = \mathbf{0}_{M \times N}", 0 * W),
    (r"y = \mathbf{1}_N^T \mathbf{1}_N", 3),
    (r"y_{mn} = A_{mn} + I_{mn}", A + np.eye(3)),
    (r"size I = 5", r"y = A + I \mathbf{I}", A + 5 * np.eye(3)),
    (r"\mathbf{I} = A", r"y = \mathbf{I}", A),
    (r"I = a", r"y = A + \mathbf{I}", A + np.eye(3)),
    (r"y = W + \mathbf{I}", "cannot add"),
    (r"y = x + \mathbf{I}", "cannot add"),
    (r"y = \mathbf{I}", "nothing fixes the size"),
    (r"y = \mathbf{1}", "nothing fixes the size"),
    (r"e = a", r"\pi = b", r"\delta = c", r"y = e^2 + \pi \delta", a**2 + b * c),
    (r"\sigma = a", r"y = \sigma^2 + sig(b)", a**2 + sigmoid(b)),
    (r"\pi = 3", r"y = \mathcal{N}(0; 0, 1)", 1 / np.sqrt(2 * np.pi)),
    (r"sig[t] = t", r"y = sig[a] + \sigma[a]", a + sigmoid(a)),
    (r"e_j = x_j", r"y = e_2", x[1]),
    (r"e_j = x_j", r"y = e^a", "the exponential"),
    (r"\mathbf{e} = x", r"y = e^a", "the exponential"),
    (r"\boldsymbol{\sigma} = x", r"y = \sigma_2", x[1]),
    (r"\sigma_f = a", r"y = \sigma_f \sigma(b)", a * sigmoid(b)),
    (r"\Gamma = a", r"y = 2 \Gamma", 2 * a),
    (r"h_{\text{in}} = a", r"\mathrm{h\_in} = b", "two names are spelled h_in"),
    (r"h = a", r"h = b", "already defined"),
    (r"a = b", "already declared"),
    (r"given a \in \mathbb{R}", "declared twice"),
    (r"y = \tilde{a}", "unknown name"),
    (r"h_f = a", r"y = h_g", "h_f"),
)
def test_names(case):
    check(case)


@cases(
    (r"param \phi_0, \phi_1 \in \mathbb{R} = 2", r"y = \phi_0 + \phi_1", 4),
    (r"param \phi_0, \phi_1 \in \mathbb{R}", r"y = \sum_{k=0}^1 \phi_k", "unknown name"),
    (r"param w_k \in \mathbb{R} = k \quad k \in \{0, \dots, 2\}", r"y = w", [0, 1, 2]),
    (r"param w_{qh} \in \mathbb{R} = h \quad h \in [3]", r"y = w_{q2} + w_{q,3}", 5),
    (r"param w_{hq} \in \mathbb{R} = h \quad h \in [3]", r"y = w_{2q}", 2),
    (r"param w_{1h}, w_{2h} \in \mathbb{R} = h \quad h \in [3]", r"y = w_{1,3} + w_{2,2}", 5),
    (r"size D_i = 4", r"examples i \in \{1, \dots, I\}", r"y = D_i", 4),
    (r"size D_i = 4, D = (7, 8)", r"y = D_i + D_1", 12),
    (r"param w^l \in \mathbb{R} = l \quad l \in [3]", r"y = w^2 + (w^3)^2", 11),
    (r"param w^{(l)} \in \mathbb{R}^2 = l \quad l \in [3]", r"y = w^{(3)}_1 + w_2^{(2)}", 5),
    (r"param w^{[l]} \in \mathbb{R}^2 = l \quad l \in [3]", r"y = w^{[3]T} w^{[2]}", 12),
    (r"param w^{(1)}, w^{(2)} \in \mathbb{R} = 3", r"y = w^{(1)} w^{(2)}", 9),
    (r"param w^{(1)}, w \in \mathbb{R} = 3", r"y = w^{(1)} + w^2", 12),
    (r"param w^Q, w^K \in \mathbb{R} = 3", r"y = w^Q + w^K", 6),
    (r"param w_h^Q \in \mathbb{R} = h \quad h \in [3]", r"y = \sum_h w^Q_h", 6),
    (r"g_j^l = 10 l + j \quad j \in [2], l \in [3]", r"y = g", [[11, 12], [21, 22], [31, 32]]),
    (r"f_0 = 1", r"f_1 = 2 f_0", r"y = f_1", 2),
    (r"f_0 = 1", r"f_k = 2 f_{k-1} \quad k \in [2]", r"y = f", [1, 2, 4]),
    (r"size K = 2", r"f_k = k \quad k \in [K]", r"f_{K+1} = 9", r"y = f", [1, 2, 9]),
    (r"size K = 2", r"f_K = 9", r"y = f_K", 9),
    (r"f_k = k \quad k \in [2]", r"f_{\text{out}} = 9", r"y = f_{out} + f_2", 11),
    (r"f_k = k \quad k \in [2]", r"f_o = 9", r"y = f_o + f_2", 11),
    (r"h^{(0)} = 1", r"h^{(t)} = 2 h^{(t-1)} \quad t \in [3]", r"y = h^{(3)}", 8),
    (r"h^0 = 1", r"h^t = 3 h^{t-1} \quad t \in [3]", r"y = h^2", 9),
    (r"h^{(0)}_j = j \quad j \in [2]", r"h^{(t)}_j = 2 h^{(t-1)}_j \quad t \in [3]", r"y = h^{(3)}", [8, 16]),
    (r"g_j = j \quad j \in [3]", r"y_j = g_j^j", [1, 4, 27]),
    (r"g_j = j \quad j \in [3]", r"h_j = g_j", r"k_j = h_j", r"y = k", [1, 2, 3]),
    (r"g_j = j \quad j \in [3]", r"h_j = \sum_j g_j", r"y = h_j", 6),
    (r"g_j = j \quad j \in [3]", r"s_t = \sum_{j=1}^{t} g_j", r"y = s", "range of t"),
    (r"g_j = j \quad j \in [3]", r"s_t = \sum_{j \le t} g_j \quad t \in [3]", r"y = s", [1, 3, 6]),
    (r"g_j = j \quad j \in [3]", r"h_{j'} = g_{j'}", r"y = h", [1, 2, 3]),
    (r"g_j = j \quad j \in [3]", r"h_\alpha = g_\alpha", r"y = \sum_{\ell} h_\ell", 6),
)
def test_label_or_index(case):
    check_alone(case)


@pytest.mark.parametrize(
    ("written", "spelled"),
    [
        (r"\boldsymbol{\Omega}", "Omega"),
        (r"\ell", "ell"),
        (r"\tilde{h}", "h_tilde"),
        (r"\bar{\mathbf{h}}'", "h_bar_prime"),
        (r"h''", "h_prime_prime"),
        (r"W_{xh}", "W_xh"),
        (r"D_{\text{in}}", "D_in"),
        (r"x^*", "x_star"),
        (r"\phi^-", "phi_minus"),
        (r"\phi_0^+", "phi_0_plus"),
        (r"\mathcal{L}_\theta", "L_cal_theta"),
        (r"\hat{W}^{(2)}_f", "W_hat_f_2"),
        (r"\varepsilon", "varepsilon"),
        (r"\operatorname{bias}", "bias"),
        (r"\gamma_{\mu}", "gamma_mu"),
    ],
)
def test_spelling_outside_the_file(written, spelled):
    assert list(load(rf"param {written} \in \mathbb{{R}}").params) == [spelled]


def test_of_two_spellings_the_bold_one_is_marked():
    model = load(r"size K = 2", r"param \mathbf{K} \in \mathbb{R}^K = 3", r"y = \frac{\mathbf{K}}{K}")
    assert list(model.params) == ["K_bold"]
    assert_close(model.evaluate("y"), [1.5, 1.5])


@pytest.mark.parametrize("size_is_above", [True, False])
def test_a_size_and_a_bold_name_are_two_across_a_section(size_is_above):
    lines = ["size D = 5", r"\mathbf{D} = \begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}"][:: 1 if size_is_above else -1]
    text = "\nsection own\n".join(lines) + "\n" + r"y = D + 10 D_{21} + 100 \operatorname{tr}[\mathbf{D}]"
    model = eqc.loads(text, backend="numpy", set={"D": 7})
    assert model.evaluate("y") == 537
    assert model.evaluate("D_bold").shape == (2, 2)


def test_a_section_s_elements_hide_a_header_s_vector():
    text = "\\mathbf{h} = \\mathbf{1}_2\nsection own\nh_j = j \\quad j \\in [3]\ny = \\mathbf{h}"
    assert eqc.loads(text, backend="numpy").evaluate("y").tolist() == [1, 2, 3]
