"""Specs with a newcomer's mistakes. Each error leads to its fix: doing what the first hint says mends the spec."""

import re
import warnings

import numpy as np
import pytest

import eqc
from eqc.grammar.diagnostics import Fix

SIZES = "size D = 3, H = 4\n"
DATA = (
    SIZES + "examples i \\in \\{1, \\dots, I\\}\ngiven \\mathbf{x}_i \\in \\mathbb{R}^D\ngiven y_i \\in \\mathbb{R}\n"
)
LAYER = DATA + "param \\mathbf{W} \\in \\mathbb{R}^{H \\times D}\nparam \\mathbf{v} \\in \\mathbb{R}^H\n"
LOSS = "L = \\sum_i (v^T h - y_i)^2\n"

SPECS = {
    "plain text": (
        "size D = 3\nexamples i = 1..N\ninput x_i in R^D\ny_i in R\nparameter w in R^D\n"
        "L = \\sum_i (w^T x - y)^2\n\\min L",
        "size D = 3\nexamples i \\in \\{1, \\dots, N\\}\ngiven x_i \\in \\mathbb{R}^D\ngiven y_i \\in \\mathbb{R}\n"
        "param w \\in \\mathbb{R}^D\nL = \\sum_i (w^T x - y)^2\nminimize L",
    ),
    "no imports": (
        "% A layer.\n" + LAYER + "h = SiLU(W x)\n" + LOSS + "minimize L with AdamW",
        "% A layer.\nimport optimisers\nimport layers\n" + LAYER + "h = SiLU(W x)\n" + LOSS + "minimize L with AdamW",
    ),
    "misspellings": (
        "import layer\n" + LAYER + "h = \\tahn(W x) + \\operatorname{sofmax}(v)\n" + LOSS + "minimze L\n",
        "import layers\n" + LAYER + "h = \\tanh(W x) + \\operatorname{softmax}(v)\n" + LOSS + "minimize L\n",
    ),
    "NumPy": (
        "from layers import ELU\n" + LAYER + "h = relu(W @ x)  # in R^H\nL = \\sum_i (v.T @ h - y_i) ** 2\n",
        "import layers\n" + LAYER + "h = \\operatorname{ReLU}(W x)  % in R^H\nL = \\sum_i (v^\\top h - y_i)^{2}\n",
    ),
    "a draw": (
        "\\mu \\sim \\mathcal{N}(0, 1)\nrandom z \\in \\R ~ N(\\mu, 1)\nu = sigmoid(z)",
        "random \\mu \\in \\mathbb{R} \\sim \\mathcal{N}(0, 1)\nrandom z \\in \\mathbb{R} \\sim \\mathcal{N}(\\mu, 1)\n"
        "u = \\operatorname{sig}(z)",
    ),
    "shapes": (
        "K = 2\n" + SIZES + "param A \\in R^(H x D), B \\in \\mathbb{R}^{D, H}\nparam c \\in \\mathbb{R}^K\n",
        "size K = 2\n" + SIZES + "param A \\in \\mathbb{R}^{H \\times D}, B \\in \\mathbb{R}^{D \\times H}\n"
        "param c \\in \\mathbb{R}^K\n",
    ),
    "a loop": (
        "size T = 5\nh_0 = 1\nfor t in range(T)\n    h_t = sqrt(1 + h_(t-1))\n",
        "size T = 5\nh_0 = 1\nfor t \\in \\{1, \\dots, T\\}:\n    h_t = \\sqrt{1 + h_{t-1}}\n",
    ),
    "no examples": (
        "given x_i, y_i \\in \\mathbb{R}\nparam w \\in \\mathbb{R}\nL = \\frac{1}{N} \\sum_{i=1}^N (w x_i - y_i)^2",
        "examples i \\in \\{1, \\dots, N\\}\ngiven x_i, y_i \\in \\mathbb{R}\nparam w \\in \\mathbb{R}\n"
        "L = \\frac{1}{N} \\sum_{i=1}^N (w x_i - y_i)^2",
    ),
    "the identity": (
        DATA + "size M = 2, d_j = 3\nA = I_{M d_j}\np = \\softmax(x)\nq = \\Sigma_j p_j",
        DATA + "size M = 2, d_j = 3\nA = \\mathbf{I}_{M \\cdot d_j}\np = \\operatorname{softmax}(x)\nq = \\sum_j p_j",
    ),
    "habits of training": (
        LAYER + "const \\eta = 1e-3\nh = x W\n" + LOSS + "minimize L using SGD[\\eta]\ntrain with batch_size = 8",
        LAYER + "const \\eta = 1 \\times 10^{-3}\nh = W x\n" + LOSS + "minimize L with SGD[\\eta]\n"
        "train with batch-size = 8",
    ),
}


def after_first_hint(text):
    """None if it has no error."""
    try:
        eqc.loads(text, backend="numpy")
    except eqc.SpecError as error:
        first = error.diagnostics[0]
        assert first.hints and isinstance(first.hints[0], Fix), str(first)
        for edit in sorted(first.hints[0].edits, key=lambda edit: -edit.span.start):
            text = text[: edit.span.start] + edit.text + text[edit.span.end :]
        return text
    return None


@pytest.mark.parametrize("name", SPECS)
def test_the_hints_lead_to_a_spec_that_compiles(name):
    text, meant = SPECS[name]
    for _ in range(12):
        text = after_first_hint(text) or text
        if text == meant:
            break
    assert text == meant and after_first_hint(text) is None


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("h = mean(v)", r"\frac{1}{I} \sum_i"),
        ("h = W' v", r"W^\top"),
        ("h = v_0", "count from 1"),
        ("h = v\nh = 2 v", "another"),
        ("  h = v", "continues the statement above"),
        ("h = v +\nv", "indented deeper"),
        ("h = v_{D H}", r"D \cdot H"),
        ("f(z) = z if z > 0 else 0", r"\begin{cases}"),
        ("minimize v^T v with Adam(lr = 0.1)", r"Adam[\alpha = 0.001]"),
        ("train with lr = 0.1", "minimize L with"),
        ("size r = 0.5", "`const`"),
    ],
)
def test_a_hint_shows_the_notation(line, hint):
    with pytest.raises(eqc.SpecError) as raised:
        eqc.loads(LAYER + line, backend="numpy")
    assert any(hint in x for error in raised.value.diagnostics for x in error.hints)


def test_a_sum_over_a_label_is_warned_of():
    text = "size N = 3\ngiven x_i \\in \\mathbb{R}\nL = \\sum_{i=1}^N x_i"
    with pytest.warns(UserWarning, match="is a label"):
        eqc.loads(text, backend="numpy")
    with warnings.catch_warnings(action="error"):
        eqc.loads(text.replace("x_i", r"x_{\text{i}}"), backend="numpy")


def test_a_number_that_equals_a_named_size_is_not_warned_of():
    text = "size P = 2\ngiven x, t \\in \\mathbb{R}\ngiven w \\in \\mathbb{R}^P\ny = w^T [x; t]"
    with warnings.catch_warnings(action="error"):
        assert eqc.loads(text, backend="numpy").evaluate("y", {"x": 1, "t": 2, "w": [3, 4]}) == 11


def test_classes_from_1_are_told_both_ways_to_pass_them():
    text = "examples i \\in [I]\ngiven p_i \\in \\mathbb{R}^3\ngiven y_i \\in [3]\nq = p_{y_i}"
    data = {"p": [[1, 2, 3], [4, 5, 6]], "y": np.array([1, 3])}
    model = eqc.loads(text, backend="numpy")
    with pytest.raises(eqc.DataError, match="subtract 1") as raised:
        model.evaluate("q", data)
    members = re.search(r"declare y \\in (.*)", str(raised.value))[1]
    assert list(eqc.loads(text.replace("[3]", members), backend="numpy").evaluate("q", data)) == [1, 6]
    assert list(model.evaluate("q", data | {"y": data["y"] - 1})) == [1, 6]


def test_a_shorter_sequence_is_told_both_ways_to_pass_it():
    text = "size T = 5\nexamples i \\in [I]\ngiven x_{it} \\in \\mathbb{R} \\quad t \\in [T]\ns = \\sum_t x_t"
    model, x = eqc.loads(text, backend="numpy"), np.ones((2, 3))
    with pytest.raises(eqc.DataError, match=r"(?s)list\(x\).*--set T=3"):
        model.evaluate("s", {"x": x})
    assert list(model.evaluate("s", {"x": list(x)})) == [3, 3]
    assert list(eqc.loads(text.replace("T = 5", "T"), backend="numpy").evaluate("s", {"x": x})) == [3, 3]
