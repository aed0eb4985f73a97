"""Whatever is printed is true: the claims are read back, and evaluated by the refuter."""

import pytest

from eqc.runtime.compilation import loader
from support.derivations import CAST, assert_holds, written

SPECS = {
    "hinge loss": [
        r"\mathbf{f} = \mathbf{W} \mathbf{x}_i",
        r"L = \sum_i \sum_{j \ne y_i} \max(0, 1 + f_j - f_{y_i})",
    ],
    "log-sum-exp": [
        r"\mathbf{f} = \mathbf{W} \mathbf{x}_i",
        r"L = \sum_i (\log[\sum_j \exp[f_j]] - f_{y_i})",
    ],
    "focal loss": [
        r"\mathbf{p} = \operatorname{softmax}[\mathbf{W} \mathbf{x}_i]",
        r"L = -\sum_i (1 - p_{y_i})^2 \log p_{y_i}",
    ],
    "Huber loss": [
        r"d_i = \mathbf{1}^T \mathbf{W} \mathbf{x}_i - r_i",
        r"\ell_i = \begin{cases} d_i^2 / 2 & |d_i| \le 1 \\ |d_i| - 1/2 & \text{otherwise} \end{cases}",
        r"L = \sum_i \ell_i",
    ],
    "contrastive loss": [
        r"\mathbf{z}_i = \frac{\mathbf{W} \mathbf{x}_i}{\|\mathbf{W} \mathbf{x}_i\|}",
        r"s_{ii'} = \mathbf{z}_i^T \mathbf{z}_{i'}",
        r"L = -\sum_i \log \frac{\exp[s_{ii}]}{\sum_{i'} \exp[s_{ii'}]}",
    ],
    "batch statistics": [
        r"\mathbf{f} = \mathbf{W} \mathbf{x}_i",
        r"\mathbf{m} = \frac{1}{I} \sum_i \mathbf{f}",
        r"\mathbf{v} = \frac{1}{I} \sum_i (\mathbf{f} - \mathbf{m})^2",
        r"\mathbf{h} = \frac{\mathbf{f} - \mathbf{m}}{\sqrt{\mathbf{v} + 0.001}}",
        r"L = \sum_i h_{y_i}",
    ],
    "tied weights": [
        r"\mathbf{h} = \sigma[\mathbf{W} \mathbf{x}_i]",
        r"L = \sum_i \|\mathbf{W}^T \mathbf{h} - \mathbf{x}_i\|^2",
    ],
    "determinant and inverse": [r"L = \log \det[W W^T + \mathbf{I}] + \operatorname{tr}[(W^T W + \mathbf{I})^{-1}]"],
    "mixture": [
        r"param \mathbf{a} \in \mathbb{R}^M",
        r"\boldsymbol{\lambda} = \operatorname{softmax}[\mathbf{a}]",
        r"L = -\sum_i \log \sum_k \lambda_k \mathcal{N}(\mathbf{x}_i; \mathbf{W}_k, \mathbf{I})",
    ],
    "nearest centre": [r"L = \sum_i \min_k \|\mathbf{x}_i - \mathbf{W}_k\|^2"],
    "recurrences both ways": [
        r"param \mathbf{U}, \mathbf{V} \in \mathbb{R}^{M \times M}",
        r"given \mathbf{u}_{it} \in \mathbb{R}^N \quad t \in \{1, \dots, T\}",
        r"\mathbf{h}_0 = \mathbf{0}",
        r"\mathbf{g}_{T+1} = \mathbf{0}",
        r"\mathbf{h}_t = \tanh[\mathbf{U} \mathbf{h}_{t-1} + \mathbf{W} \mathbf{u}_t]",
        r"\mathbf{g}_t = \tanh[\mathbf{V} \mathbf{g}_{t+1} + \mathbf{W} \mathbf{u}_t]",
        r"L = \sum_i \sum_{t=1}^T \mathbf{h}_t^T \mathbf{g}_t",
    ],
    "loss at every step": [
        r"param \mathbf{U} \in \mathbb{R}^{M \times M}",
        r"given \mathbf{u}_{it} \in \mathbb{R}^N \quad t \in \{1, \dots, T\}",
        r"given c_{it} \in [M] \quad t \in \{1, \dots, T\}",
        r"\mathbf{h}_0 = \mathbf{0}",
        r"\mathbf{a}_t = \mathbf{U} \mathbf{h}_{t-1} + \mathbf{W} \mathbf{u}_t",
        r"\mathbf{h}_t = \tanh[\mathbf{a}_t] \quad t \in \{1, \dots, T\}",
        r"L = -\sum_i \sum_{t=1}^T \log \operatorname{softmax}_{c_t}[\mathbf{h}_t]",
    ],
    "product": [r"L = \sum_i \prod_j [\mathbf{W} \mathbf{x}_i]_j"],
    "running sum": [
        r"s_n = \sum_{m=1}^{n} W_{y_i, m} x_{m} \quad n \in \{1, \dots, N\}",
        r"L = \sum_i \sum_n s_n^2",
    ],
    "padding": [
        r"param \mathbf{w} \in \mathbb{R}^3",
        r"param \mathbf{v} \in \mathbb{R}^3",
        r"h_n = \sum_m w_m \operatorname{pad}[\mathbf{x}_i]_{n+m-2} \quad n \in \{1, \dots, N\}",
        r"g_n = \sum_m v_m \operatorname{pad}[\mathbf{h}]_{n+m-2} \quad n \in \{1, \dots, N\}",
        r"L = \sum_i \|\mathbf{W} \mathbf{g}\|^2",
    ],
    "dropout": [
        r"random \mathbf{m}_i \in \{0, 1\}^M \sim \operatorname{Bernoulli}(0.5)",
        r"\mathbf{h} = \mathbf{m}_i \odot \operatorname{GELU}[\mathbf{W} \mathbf{x}_i]",
        r"L = \sum_i (\mathbf{1}^T \mathbf{h} - r_i)^2",
    ],
    "second derivative in the loss": [
        r"given t_i \in \mathbb{R}",
        r"param \mathbf{a}, \mathbf{b} \in \mathbb{R}^M",
        r"u_i = \mathbf{a}^T \tanh[\mathbf{b} t_i]",
        r"L = \sum_i \left(\frac{\partial^2 u_i}{\partial t_i^2} + u_i\right)^2",
    ],
    "step inside the loss": [
        r"S = \sum_i \|\mathbf{W} \mathbf{x}_i - \mathbf{1}\|^2",
        r"L = \left. S \right|_{\mathbf{W} = \mathbf{W} - 0.1 \frac{\partial S}{\partial \mathbf{W}}}",
    ],
    "stopped gradient": [
        r"\mathbf{q} = \mathbf{W} \mathbf{x}_i",
        r"L = \sum_i (q_{y_i} - r_i - 0.9 \operatorname{sg}[\max_a q_a])^2",
    ],
    "counts": [
        r"given k_i \in \mathbb{N}",
        r"\lambda_i = \operatorname{softplus}[\mathbf{W}_{y_i}^T \mathbf{x}_i]",
        r"L = -\sum_i \log \operatorname{Poisson}(k_i; \lambda_i)",
    ],
    "full covariance": [
        r"param \mathbf{S} \in \operatorname{SPD}(N)",
        r"L = -\sum_i \log \mathcal{N}(\mathbf{x}_i; \mathbf{W}_{y_i}, \mathbf{S})",
    ],
    "norms": [r"L = \sum_i \|\mathbf{W} \mathbf{x}_i\|_1 + \|\mathbf{W}\|_F"],
    "attention": [
        r"given \mathbf{X} \in \mathbb{R}^{T \times N}",
        r"param \mathbf{V} \in \mathbb{R}^{M \times N}",
        r"\mathbf{S} = \mathbf{X} \mathbf{W}^T \mathbf{V} \mathbf{X}^T",
        r"\mathbf{A} = \operatorname{rowsoftmax}[\mathbf{S}]",
        r"L = \|\mathbf{A} \mathbf{X}\|_F^2",
    ],
    "causal attention": [
        r"given \mathbf{X} \in \mathbb{R}^{T \times N}",
        r"\mathbf{q}_t = \mathbf{W} \mathbf{X}_t",
        r"a_{ts} = \frac{\exp[\mathbf{q}_t^T \mathbf{q}_s]}{\sum_{u \le t} \exp[\mathbf{q}_t^T \mathbf{q}_u]}",
        r"\mathbf{o}_t = \sum_{s \le t} a_{ts} \mathbf{q}_s",
        r"L = \sum_t \|\mathbf{o}_t\|^2",
    ],
    "forward algorithm": [
        r"param \mathbf{A} \in (0,1)^{M \times M}",
        r"given o_t \in [N] \quad t \in \{1, \dots, T\}",
        r"\boldsymbol{\alpha}_0 = \mathbf{1}",
        r"\boldsymbol{\alpha}_t = \exp[\mathbf{W}_{:, o_t}] \odot (\mathbf{A} \boldsymbol{\alpha}_{t-1})",
        r"L = -\log[\mathbf{1}^T \boldsymbol{\alpha}_T]",
    ],
    "numerator layout": [
        r"layout numerator",
        r"\mathbf{f} = \mathbf{W} \mathbf{x}_i",
        r"\mathbf{h} = \sin[\mathbf{f}]",
        r"param \mathbf{b} \in \mathbb{R}^M",
        r"L = \sum_i \|\mathbf{h} + \mathbf{b}\|^4",
    ],
    "cosine": [
        r"\mathbf{f} = \mathbf{W}^T \mathbf{W} \mathbf{x}_i",
        r"L = \sum_i \frac{\mathbf{f}^T \mathbf{x}_i}{\|\mathbf{f}\| \|\mathbf{x}_i\|}",
    ],
    "two steps back": [
        r"a_0 = W_{1,1}",
        r"a_1 = 1",
        r"a_t = \sin[a_{t-1}] a_{t-2} \quad t \in \{2, \dots, T + 1\}",
        r"L = a_{T+1}",
    ],
    "learned exponent": [
        r"param p \in \mathbb{R}_{>0}",
        r"L = \sum_i (1 + \|\mathbf{W} \mathbf{x}_i\|^2)^p",
    ],
    "expectation": [r"random z \in \mathbb{R} \sim \mathcal{N}(W_{1,1}, 1)", r"minimize \mathbb{E}[(z - 3)^2]"],
    "reparameterised draw": [
        r"param \mathbf{s} \in \mathbb{R}^M",
        r"random \mathbf{z}_i \in \mathbb{R}^M \sim \mathcal{N}(W \mathbf{x}_i, \operatorname{diag}[\exp[\mathbf{s}]])",
        r"L = \sum_i \sin[\mathbf{z}_i^T \mathbf{z}_i]",
    ],
    "eigenvalues": [r"L = \|\operatorname{eigenvalues}[W W^T]\|^2"],
    "eigenvectors": [r"L = [\operatorname{eigenvectors}[W W^T]]_{1,1}"],
    "matrix root": [r"L = \operatorname{tr}[(\mathbf{W} \mathbf{W}^T + \mathbf{I})^{1/2}]"],
}
QUICK = ("hinge loss", "nearest centre", "running sum", "stopped gradient", "numerator layout")


@pytest.mark.parametrize("name", [pytest.param(x, marks=[] if x in QUICK else pytest.mark.slow) for x in SPECS])
def test_the_claims_hold(name, tmp_path):
    assert_holds(written(tmp_path, CAST, *SPECS[name]))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["diffusion", "gan", "gcn", "gpt"])
def test_the_claims_about_a_library_model_hold(name, tmp_path):
    assert_holds(written(tmp_path, loader.find(name).sources()[0].text))
