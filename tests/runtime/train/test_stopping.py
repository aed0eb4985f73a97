"""Early stopping: which way is better, and that the best values are never lost."""

import numpy as np
import pytest

import eqc
from eqc.compiler.analysis.polarity import HIGH, LOW, UNCLEAR, polarity

CLIMB = r"""
train with steps = 1000, stop-on = G, patience = 5
const c = 2.1
param w \in \mathbb{R} = 0
G = (w - c)^2
maximize w with \operatorname{SGD}[\alpha = 0.25]
"""
FIGURES = r"""
examples i \in [I]
given x_i, m_i \in \mathbb{R}
given y_i \in [2]
param \mathbf{w} \in \mathbb{R}^2 = 0
\mathbf{p} = \operatorname{softmax}[x_i \mathbf{w}]
\hat{y} = \operatorname{argmax}_k p_k
J = \sum_i \log p_{y_i}
maximize J with \operatorname{SGD}[\alpha = 0.1]
"""
DATA = {"x": [-1, 1], "y": [0, 1], "m": [1, 1]}


@pytest.mark.parametrize(
    ("formula", "sense"),
    [
        (r"\frac{100}{I} \sum_i \mathbb{I}[\hat{y} = y_i]", HIGH),
        (r"\frac{\sum_i m_i \mathbb{I}[\hat{y} = y_i]}{\sum_i m_i}", HIGH),
        (r"1 - \frac{1}{I} \sum_i \mathbb{I}[\hat{y} = y_i]", LOW),
        (r"\sum_i \mathbb{I}[\hat{y} \ne y_i]", LOW),
        (r"1 - \frac{\sum_i (p_1 - x_i)^2}{\sum_i x_i^2}", HIGH),
        (r"\sqrt{\sum_i |p_1 - x_i|}", LOW),
        ("J / I", HIGH),
        (r"\exp[-J]", LOW),
        (r"\sum_i m_i \mathbb{I}[\hat{y} = 1]", UNCLEAR),
        (r"\sum_i p_1^2", UNCLEAR),
    ],
)
def test_a_formula_shows_which_way_is_better(formula, sense):
    program = eqc.loads(f"{FIGURES}G = {formula}", backend="numpy")._session.build.elaborated.program
    assert polarity(program, "G") == sense


def test_an_accuracy_keeps_the_best_model():
    text = FIGURES + "G = \\frac{1}{I} \\sum_i \\mathbb{I}[\\hat{y} = y_i]\ntrain with stop-on = G, patience = 2"
    model = eqc.loads(text, backend="numpy")
    model.params["w"] = [1, -1]
    model.fit(DATA, epochs=30)
    assert model.evaluate("G", DATA) == 1


def test_an_unclear_figure_that_training_raises_needs_its_sense_written():
    text = FIGURES + "G = \\sum_i p_{y_i}\ntrain with stop-on = G, patience = 2"
    with pytest.raises(eqc.UsageError, match="keep = greatest"):
        eqc.loads(text, backend="numpy").fit(DATA, epochs=9)
    for word, steps in (("greatest", 9), ("least", 3)):
        assert eqc.loads(f"{text}, keep = {word}", backend="numpy").fit(DATA, epochs=9)["step"][-1] == steps


def test_a_figure_that_is_never_finite_is_an_error():
    with pytest.raises(eqc.Diverged, match="G was never finite"):
        eqc.loads(CLIMB.replace("(w - c)^2", r"\sqrt{-w}"), backend="numpy").fit()


@pytest.mark.parametrize("last", [4, 8, 10])
def test_the_search_survives_an_interrupt_and_a_checkpoint(last, tmp_path):
    def interrupt(step, _):
        if step == last:
            raise KeyboardInterrupt

    model = eqc.loads(CLIMB, backend="numpy")
    with pytest.raises(KeyboardInterrupt):
        model.fit(callback=interrupt)
    model.save(tmp_path / "a")
    resumed = eqc.load(tmp_path / "a", backend="numpy")
    assert model.params["w"] == resumed.params["w"] == min(2, last / 4)
    assert (resumed.fit()["step"][-1], resumed.params["w"]) == (13, 2)
    assert (resumed.fit()["step"][-1], resumed.params["w"]) == (18, 2)


def test_a_divergence_keeps_the_best_values():
    model = eqc.loads(CLIMB.replace("maximize w", r"maximize w + 10^{-20} \sqrt{2.6 - w}"), backend="numpy")
    with pytest.raises(eqc.Diverged, match="values from step 8"):
        model.fit()
    assert model.params["w"] == 2


def test_another_goal_or_a_parameter_that_is_set_starts_a_new_search(tmp_path):
    model = eqc.loads(CLIMB, backend="numpy")
    model.fit(steps=10)
    model.save(tmp_path / "a")
    other = eqc.load(tmp_path / "a", {"c": 7.1}, backend="numpy")
    other.fit()
    model.params["w"] = np.array(0.125)
    model.fit()
    assert (other.params["w"], model.params["w"]) == (7, 2.125)
