"""A page's model is the one that NumPy computes from its formulas, and what the page leaves open is asked for."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax

import eqc
from eqc.grammar.codes import Code

PAGES = Path(__file__).parent / "models"
RANDOM = np.random.default_rng(0)
LAYER = r"""
A batch $X \in \mathbb{R}^{n \times d}$ gives

$$H = \sigma(X W + b)$$

where $W \in \mathbb{R}^{d \times h}$ and $b \in \mathbb{R}^h$ are parameters, and $\sigma$ is the sigmoid.
We use $h = 3$.

<!-- eqc: size d = 2
examples i \in \{1, \dots, n\}
given X \in \mathbb{R}^{n \times d}
minimize \sum_i \sum_k H_{ik} -->
"""
SQUARE = r"""
$$Y = FORMULA$$

with weights $W \in \mathbb{R}^{3 \times 3}$ and a bias $b \in \mathbb{R}^3$.

<!-- eqc: minimize \|Y\|_F^2 -->
"""


def load(path, **options):
    """With values of its own for the parameters, since many start at 0."""
    model = eqc.load(path, backend="numpy", dtype="float64", **options)
    for name, value in dict(model.params).items():
        model.params[name] = RANDOM.normal(size=value.shape) / 2
    return model


@pytest.fixture
def page(tmp_path):
    def write(text):
        (tmp_path / "page.md").write_text(text)
        return tmp_path / "page.md"

    return write


def refusal(path):
    with pytest.raises(eqc.SpecError) as caught:
        eqc.load(path, backend="numpy")
    (error,) = caught.value.diagnostics
    assert error.labels[0].span.source.name == str(path)
    return error


def comments(error):
    return [f"\n<!--{hint.partition('<!--')[2]}\n" for hint in error.hints if "<!--" in hint]


@pytest.mark.slow
def test_a_recurrent_page_with_a_row_for_each_example():
    model = load(PAGES / "lstm.md", set={"T": 3, "h": 4})
    p, x, y = model.params, RANDOM.normal(size=(5, 3)), np.arange(5)
    hidden = memory = np.zeros((5, 4))
    for step in x.T:
        i, f, o, c = (step[:, None] @ p[f"A_{k}"] + hidden @ p[f"B_{k}"] + p[f"b_{k}"] for k in "ifoc")
        memory = expit(f) * memory + expit(i) * np.tanh(c)
        hidden = expit(o) * np.tanh(memory)
    loss = -np.log(softmax(hidden @ p["V"], axis=1)[range(5), y]).mean()
    assert model.evaluate("L", {"x": x, "y": y}) == pytest.approx(loss)


def test_an_attention_block():
    model = load(PAGES / "attention.tex", set={"d_model": 4, "h": 2, "d_ff": 3})
    p, signal = model.params, RANDOM.normal(size=40)
    x = np.maximum(0, np.lib.stride_tricks.sliding_window_view(signal, 8)[::2] @ p["E"]) + p["P"]
    heads = zip(p["W_Q"], p["W_K"], p["W_V"], strict=True)
    y = x + np.hstack([softmax(x @ q @ (x @ k).T / 2**0.5, axis=1) @ x @ v for q, k, v in heads]) @ p["W_O"]
    z = y + np.maximum(0, y @ p["W_1"] + p["b_1"]) @ p["W_2"] + p["b_2"]
    np.testing.assert_allclose(model.evaluate("Z", {"x": signal[None]})[0], z)


def test_data_with_a_row_for_each_example(page):
    model, x = load(page(LAYER)), RANDOM.normal(size=(4, 2))
    np.testing.assert_allclose(model.evaluate("H", {"X": x})[:, 0], expit(x @ model.params["W"] + model.params["b"]))


def test_a_weight_starts_with_the_variance_of_its_fan_in(page):
    model = eqc.load(page(LAYER), set={"d": 4, "h": 500}, backend="numpy")
    assert model.params["W"].var() == pytest.approx(1 / 4, rel=0.1)


@pytest.mark.parametrize(
    ("formula", "senses"),
    [
        (r"\operatorname{softmax}(W)", lambda p: [softmax(p["W"], axis=1), softmax(p["W"], axis=0)]),
        ("W + b", lambda p: [p["W"] + p["b"], p["W"] + p["b"][:, None]]),
        (r"\mathrm{Concat}(W, 2W)", lambda p: [np.hstack([p["W"], 2 * p["W"]]), np.vstack([p["W"], 2 * p["W"]])]),
        (r"\sigma(W)", lambda p: [expit(p["W"]), np.maximum(p["W"], 0)]),
        ("W$$\n\nor perhaps\n\n$$Y = 2W", lambda p: [p["W"], 2 * p["W"]]),
    ],
)
def test_an_open_reading_is_asked_for_and_each_answer_gives_its_sense(page, formula, senses):
    text = SQUARE.replace("FORMULA", formula)
    error = refusal(page(text))
    assert (error.code, error.labels[0].span.line, len(comments(error))) == (Code.AMBIGUOUS, 2, 2)
    for position, comment in enumerate(comments(error)):
        model = load(page(text + comment))
        np.testing.assert_allclose(model.evaluate("Y"), senses(model.params)[position])


def test_words_settle_the_axis_of_a_softmax(page):
    model = load(page(SQUARE.replace("FORMULA", r"\mathrm{Softmax}(W)") + "\nThe softmax works column-wise.\n"))
    np.testing.assert_allclose(model.evaluate("Y"), softmax(model.params["W"], axis=0))


@pytest.mark.parametrize(
    ("said", "instead", "line"),
    [
        ("is the sigmoid", "is an activation such as the sigmoid", 4),
        (r"and $b \in \mathbb{R}^h$ are parameters", r"is fixed and $b \in \mathbb{R}^h$ is a parameter", 6),
        ("We use $h = 3$", "For example, $h = 3$", 6),
    ],
)
def test_what_is_hedged_is_not_taken(page, said, instead, line):
    text = LAYER.replace(said, instead)
    error = refusal(page(text))
    assert (error.code, error.labels[0].span.line) == (Code.AMBIGUOUS, line)
    assert set(load(page(text + comments(error)[0])).params) == {"W", "b"}


def test_a_first_state_is_asked_for(page):
    text = (PAGES / "lstm.md").read_text().replace("\n\\mathbf{C}_0 = \\mathbf{0}", "")
    assert comments(refusal(page(text))) == ["\n<!-- eqc: \\mathbf{C}_{0} = \\mathbf{0} -->\n"]


def test_weights_that_change_with_the_step_are_not_shared(page):
    text = r"""We let $$a_t = w_t x_t$$ with learned $w_t \in \mathbb{R}$.
<!-- eqc: given x \in \mathbb{R}^4
minimize \sum_t a_t -->"""
    (comment,) = comments(refusal(page(text)))
    assert load(page(text + comment)).params["w"].shape == (4,)


@pytest.mark.parametrize(
    "body", [r"X X^\top X", r"\mathbf{1} \mathbf{1}^\top X", r"\|X\|_F X", r"\operatorname{colsoftmax}(X)"]
)
def test_rows_that_meet_are_refused(page, body):
    assert refusal(page(LAYER.replace("(X W", f"({body} W"))).code == Code.EXAMPLE_INDEX


def test_a_sum_of_the_page_does_not_become_one_over_the_examples(page):
    text = r"""$$z = \sum_i x_i$$
<!-- eqc: examples i \in \{1, \dots, n\}
given x_i \in \mathbb{R}^2
param w \in \mathbb{R}^2
minimize w \cdot z -->"""
    assert refusal(page(text)).code == Code.AMBIGUOUS
    model = load(page(text.replace("sum_i", "sum_{i=1}^n")))
    np.testing.assert_allclose(model.evaluate("z", {"x": np.ones((3, 2))}), [3, 3])


def test_an_error_points_into_the_page(page):
    error = refusal(page(LAYER.replace("X W + b", "X W W + b")))
    assert (error.code, error.labels[0].span.line) == (Code.SHAPE_MISMATCH, 4)


def test_a_checkpoint_needs_no_page(page, tmp_path):
    model, data = load(path := page(LAYER)), {"X": RANDOM.normal(size=(4, 2))}
    model.save(tmp_path / "model.safetensors")
    path.unlink()
    restored = eqc.load(tmp_path / "model.safetensors", backend="numpy")
    np.testing.assert_array_equal(restored.evaluate("H", data), model.evaluate("H", data))


@pytest.mark.slow
def test_the_recurrent_page_trains():
    command = [sys.executable, "-m", "eqc", "train", str(PAGES / "lstm.md"), "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert result["test"]["accuracy"] > 0.85
