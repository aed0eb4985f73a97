"""What the notation of derivations refuses, and what it computes in a model. verify/notation/ has what it means."""

import numpy as np
import pytest

import eqc
from eqc.compiler.elaborate.claims import Unread
from support.claims import sections

HEAD = r"""
size n
given a, t \in \mathbb{R}
given \mathbf{x} \in \mathbb{R}^n
given g, h : \mathbb{R} \to \mathbb{R}
\sigma(t) = \tanh t
L = t^2
M = t^3 / t
"""


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (r"dt^2 = 2 t \, dt", "differential of a power"),
        (r"dL = 0", "nothing says what varies"),
        (r"\sigma t = \tanh t", "needs its arguments"),
        (r"g h(t) = g(h(t))", "needs its arguments"),
        (r"\frac{d}{dt} g(h(t)) = g' \cdot h'(t)", "at which argument"),
        (r"\partial_a g = \partial_t g", "at which argument"),
        (r"(g + t)(t - 1) = 0", "or a factor"),
        (r"e^t = 1 + O(t)", "where this order holds"),
        (r"e^t \le 1 + O(t) \quad \text{as } t \to 0", "an order can only be a term"),
        (r"e^t = e^{O(t)} \quad \text{as } t \to 0", "an order can only be a term"),
        (r"e^t = 1 + O(t) = 1 \quad \text{as } t \to 0", "cannot lose an order"),
        (r"\lim_{x_1 \to 0} \|\mathbf{x}\| = \|\mathbf{x}\|", "cannot vary by itself"),
        (r"\lim_{\mathbf{x} \to 0} \|\mathbf{x}\| = 0", "one number"),
        (r"\lim_{n \to \infty} \|\mathbf{x}\| / n = 0", "cannot follow it"),
        (r"a t \propto t", "proportional in what"),
        (r"2^{10} \approx 1000", "may or may not be meant"),
        (r"\sin t \approx t", "a number's digits"),
        (r"x_j = c \quad \text{for some } c \in \mathbb{R}", "each index could have its own"),
        (r"a \le c \le t \quad \text{for some } c \in \mathbb{R}", "only one link"),
        (r"\operatorname{argmin}_t t^3 / t = 0", "cancels"),
        (r"\operatorname{argmin}_t M = 0", "cancels"),
        (r"\min_t (t^3 / t + 1 / (t - 1)^2) \ge 0", "cancels"),
        (r"\min_t ((t + 1)^2 + \log t - \log t) = 0", "cancels"),
        (r"t / t = t + 1 \quad \text{for some } t \in \mathbb{R}", "cancels"),
        (r"\operatorname{argmin}_{a, t} L = 0", "takes one variable"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(claim, message):
    ((found,),) = (section.claims for section in sections(f"{HEAD}claim {claim}\n"))
    assert isinstance(found, Unread) and message in found.errors[0].message


@pytest.mark.parametrize(
    ("claim", "is_read"),
    [
        (r"z_2 + u \mid z_2 \sim \mathcal{N}(z_2, 1)", True),
        (r"z_2 + u \mid \mathbf{z} \sim \mathcal{N}(z_2, 1)", True),
        (r"m_k + u \mid z_k \sim \mathcal{N}(m_k, 1)", True),
        (r"z_2 + u \mid z_1 \sim \mathcal{N}(z_2, 1)", False),
        (r"m_k + u \mid z_1 \sim \mathcal{N}(m_k, 1)", False),
    ],
)
def test_a_conditional_law_has_parameters_of_only_the_elements_that_are_given(claim, is_read):
    head = r"""
random \mathbf{z} \in \mathbb{R}^2 \sim \mathcal{N}(0, \mathbf{I})
random u \in \mathbb{R} \sim \mathcal{N}(0, 1)
m_j = 2 z_j
"""
    ((found,),) = (section.claims for section in sections(f"{head}claim {claim}\n"))
    assert isinstance(found, Unread) != is_read
    assert is_read or "parameters of this law are random" in found.errors[0].message


def test_a_model_takes_bare_functions_compositions_and_the_argmin_of_a_declared_name(tmp_path):
    path = tmp_path / "model.eq"
    path.write_text(r"""
given \mathbf{x} \in \mathbb{R}^2
given \mathbf{w} \in \mathbb{R}^2
f(\mathbf{x}) = \mathbf{x}^T \mathbf{x}
s(z) = z^2
L = \|\mathbf{w} - \mathbf{x}\|^2 + \|\mathbf{w}\|^2
\mathbf{g} = \nabla f
\mathbf{c} = (s \circ \sin)(\mathbf{x})
\mathbf{b} = \operatorname{argmin}_{\mathbf{w}} L
\mathbf{G} = \operatorname{contract}(\partial L / \partial \mathbf{w}, \partial \mathbf{w} / \partial \mathbf{w})
""")
    model, x, w = eqc.load(path, backend="numpy", dtype="float64"), np.array([1.0, -2.0]), np.array([0.5, 3.0])
    for name, expected in {"g": 2 * x, "c": np.sin(x) ** 2, "b": x / 2, "G": 4 * w - 2 * x}.items():
        np.testing.assert_allclose(model.evaluate(name, {"x": x, "w": w}), expected, atol=1e-9)
