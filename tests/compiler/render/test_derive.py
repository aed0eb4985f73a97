"""The form of what `eqc derive` prints. test_truth.py checks that it is true."""

import re

import pytest

import eqc
from eqc.compiler.render.derivation import derived
from support.claims import sections
from support.derivations import CAST, assert_holds, written

LINEAR = (CAST, r"\mathbf{f} = \mathbf{W} \mathbf{x}_i", r"L = \sum_i \|\mathbf{f}\|^2")
DRAW = (r"param a \in (0, 1)", r"random z \in \mathbb{R} \sim \mathcal{N}(0, 1)")


def lines(folder, *spec, **options):
    return eqc.derive(written(folder, *spec), **options).splitlines()


def test_the_mlp_s_backward_pass_is_the_book_s():
    """Equations 7.25 and 7.26 of Understanding Deep Learning."""
    assert eqc.derive("mlp").splitlines()[:5] == [
        "∂ℓᵢ/∂f_K = p − onehot[yᵢ]",
        "∂ℓᵢ/∂fₖ₋₁ = 𝕀[fₖ₋₁ > 0] ⊙ (Ωₖᵀ ∂ℓᵢ/∂fₖ)    k ∈ {K, K − 1, …, 1}",
        "∂ℓᵢ/∂Ωₖ = (∂ℓᵢ/∂fₖ) hₖᵀ    k ∈ {1, …, K}",
        "∂ℓᵢ/∂Ω₀ = (∂ℓᵢ/∂f₀) xᵢᵀ",
        "∂ℓᵢ/∂βₖ = ∂ℓᵢ/∂fₖ    k ∈ {0, …, K}",
    ]


def test_backpropagation_through_time_is_a_backward_recurrence(tmp_path):
    spec = r"""size T, D
given \mathbf{x}_t \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param \mathbf{U} \in \mathbb{R}^{D \times D}
\mathbf{h}_0 = \mathbf{0}
\mathbf{h}_t = \tanh[\mathbf{U} \mathbf{h}_{t-1} + \mathbf{x}_t]
L = \|\mathbf{h}_T\|^2"""
    assert lines(tmp_path, spec) == [
        "∂L/∂h_T = 2 h_T",
        "∂L/∂hₜ₋₁ = Uᵀ ((1 − hₜ²) ⊙ ∂L/∂hₜ)    t ∈ {T, T − 1, …, 1}",
        "∂L/∂U = Σ_{t=1…T} ((1 − hₜ²) ⊙ ∂L/∂hₜ) hₜ₋₁ᵀ",
    ]
    assert_holds(tmp_path / "spec.eq")


def test_a_kronecker_product_is_shown_whole_or_summed_over_its_factors_indices(tmp_path):
    spec = r"""size m, n, p, q
param \mathbf{A} \in \mathbb{R}^{m \times n}
param \mathbf{B} \in \mathbb{R}^{p \times q}
param \mathbf{X} \in \mathbb{R}^{q \times n}
param \mathbf{u} \in \mathbb{R}^{nq}
\mathbf{y} = (\mathbf{A} \otimes \mathbf{B}) (\mathbf{u} + \operatorname{vec}(\mathbf{X}))
L = \|\mathbf{y}\|^2"""
    assert lines(tmp_path, spec, wrt=["u"]) == ["∂L/∂u = 2 (A ⊗ B)ᵀ y"]
    assert not re.search("mod|⌊", "".join(lines(tmp_path, spec)))
    assert_holds(tmp_path / "spec.eq")


def test_a_convolution_s_gradient_is_a_convolution(tmp_path):
    spec = r"""size N
given \mathbf{x} \in \mathbb{R}^N
param \mathbf{w} \in \mathbb{R}^3
h_n = \sum_m w_m \operatorname{pad}[\mathbf{x}]_{n+m-2} \quad n \in \{1, \dots, N\}
L = \|\mathbf{h}\|^2 / 2"""
    by_input, by_kernel = lines(tmp_path, spec, wrt=["x", "w"])
    assert (by_input, by_kernel) == ("∂L/∂xₙ = Σₘ wₘ pad[h]ₙ₋ₘ₊₂", "∂L/∂wₘ = Σₙ hₙ pad[x]ₘ₊ₙ₋₂")
    assert_holds(tmp_path / "spec.eq", wrt=["x", "w"])


def test_a_sigmoid_that_is_spelled_out_cancels_like_the_prelude_s(tmp_path):
    spec = r"""size N
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^N
given y_i \in \{0, 1\}
param \mathbf{w} \in \mathbb{R}^N
q_i = \frac{1}{1 + e^{-\mathbf{w}^T \mathbf{x}_i}}
L = -\sum_i (y_i \log[q_i] + (1 - y_i) \log[1 - q_i])"""
    assert lines(tmp_path, spec) == ["∂L/∂w = Σᵢ (qᵢ − yᵢ) xᵢ"]


def test_a_softmax_over_rows_leaves_a_matrix_of_one_hot_labels(tmp_path):
    spec = r"""size N, D, K
given X \in \mathbb{R}^{N \times D}
given y \in [K]^N
param U \in \mathbb{R}^{D \times D}, V \in \mathbb{R}^{D \times K}
P = \operatorname{rowsoftmax}[X U V]
L = -\sum_n \log P_{n, y_n}"""
    assert lines(tmp_path, spec, wrt="U") == ["∂L/∂U = Xᵀ (P − onehot[y]) Vᵀ"]


def test_the_gradient_of_a_mean_is_the_mean_of_a_draw_s_gradient(tmp_path):
    """exp[a z] is not L, although L is defined as its mean."""
    assert lines(tmp_path, *DRAW, r"L = \mathbb{E}[\exp[a z]]") == ["∂L/∂a = 𝔼[z exp[a z]]"]


def test_each_objective_is_differentiated_by_its_own_parameters(tmp_path):
    spec = (r"param a, b \in \mathbb{R}", "F = a^2 b", "G = a b^3", "minimize F over a", "maximize G over b")
    assert lines(tmp_path, *spec) == ["∂F/∂a = 2 a b", "", "∂G/∂b = 3 a b²"]
    assert lines(tmp_path, *spec, of="G", wrt="a") == ["∂G/∂a = b³"]


def test_a_value_without_a_name_gets_a_letter_that_the_spec_does_not_use(tmp_path):
    spec = (r"param a, u, v \in \mathbb{R}", r"L = \sin[\exp[\cos[a u + v] + a] + u] \cos[a u + v]")
    printed = lines(tmp_path, *spec)
    new = {line.split(" = ")[0] for line in printed if not line.startswith("∂")}
    assert new and all(re.fullmatch("[^auvL]", name) for name in new)
    assert_holds(tmp_path / "spec.eq")


def test_latex_is_one_alignment(tmp_path):
    assert lines(tmp_path, *LINEAR, format="latex") == [
        r"\begin{align*}",
        r"\frac{\partial L}{\partial \mathbf{W}} &= 2 \sum_i \mathbf{f} \mathbf{x}_i^\top",
        r"\end{align*}",
    ]


@pytest.mark.parametrize(
    ("spec", "options", "words"),
    [
        (LINEAR, {"wrt": "w"}, "there is no tensor w"),
        (LINEAR, {"wrt": "y"}, "only whole values"),
        (LINEAR, {"format": "html"}, "the formats are unicode, latex, eq"),
        (LINEAR[:2], {}, "no objective"),
        ((r"given a \in \mathbb{R}", "L = a^2"), {}, "no parameters"),
        ((CAST, r"L = \|\mathbf{W}\|_2"), {}, "passes through a spectral norm"),
        ((*DRAW, r"L = \log \mathbb{E}[\exp[a z]]"), {}, "not linear"),
        ((CAST, r"L = \|\operatorname{singular values}[W]\|^2"), {}, "singular value decomposition"),
        ((*DRAW, r"L = \operatorname{fix}_{x \leftarrow 0} \cos[a x]"), {}, "a fixed point"),
        ((*DRAW, r"L = z \mathbb{E}[\exp[a z]]"), {}, "leaves a draw open"),
        ((*DRAW, r"random b \in \{0, 1\} \sim \operatorname{Bernoulli}(a)", r"L = \mathbb{E}[b]"), {}, "discrete"),
        ((CAST, r"L = \mathbf{W} \mathbf{W}"), {}, "cannot multiply"),
    ],
)
def test_what_cannot_be_derived_is_refused(spec, options, words, tmp_path):
    with pytest.raises(eqc.Error, match=words):
        lines(tmp_path, *spec, **options)


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        (r"\nabla_x (x^T B x) = 2 B x", ["left side = (B + Bᵀ) x"]),
        (r"B^{-1} = \nabla_B \log \det B", ["right side = B⁻ᵀ"]),
        (r"B x = B^T x", []),
    ],
)
def test_the_side_of_a_claim_that_holds_a_derivative_is_worked_out(claim, expected):
    text = "\n".join(["size n", r"given x \in \mathbb{R}^n", r"given B \in \mathbb{R}^{n \times n}", f"claim {claim}"])
    (section,) = sections(text)
    assert derived(section.span.source, lambda word, source: None, section.layers, *section.claims, 0) == expected


def test_a_word_that_names_a_greek_letter_stays_a_word(tmp_path):
    spec = r"param W_{\text{xi}}, V_{\xi}, \mathrm{eta} \in \mathbb{R}", r"L = W_{\text{xi}} V_{\xi} + \mathrm{eta}^2"
    assert sorted(lines(tmp_path, *spec)) == ["∂L/∂V_ξ = Wₓᵢ", "∂L/∂Wₓᵢ = V_ξ", "∂L/∂eta = 2 eta"]
    latex = "".join(lines(tmp_path, *spec, format="latex"))
    assert [latex.count(name) for name in (r"W_{\mathrm{xi}}", r"\xi", r"\eta")] == [2, 2, 0]
    assert_holds(tmp_path / "spec.eq")


def test_a_call_on_a_complex_number_is_written_out(tmp_path):
    """L is a² + b², and then a² − b²."""
    head = r"param a, b \in \mathbb{R}"
    assert lines(tmp_path, head, "f[z] = |z|^2", r"L = f[a + \imath b]") == ["∂L/∂a = 2 a", "∂L/∂b = 2 b"]
    assert lines(tmp_path, head, "f[z] = z^2", r"L = \Re[f[a + \imath b]]") == ["∂L/∂a = 2 a", "∂L/∂b = −2 b"]
