import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pytest
import sympy as sp
from numba.core import event
from scipy.special import log_softmax, softmax

import eqc
from support.examples import CLASSIFIER, clusters


def test_values_and_gradients_are_the_closed_forms():
    model, data = eqc.loads(CLASSIFIER), clusters()
    loss, gradient = model.evaluate("L", data), model.gradient("L", data, wrt=["W", "x"])
    logits = data["x"] @ model.params["W"].T
    error = (softmax(logits, axis=1) - np.eye(3)[data["y"]]) / 50
    assert loss == pytest.approx(-log_softmax(logits, axis=1)[np.arange(50), data["y"]].mean(), rel=1e-5)
    np.testing.assert_allclose(gradient["W"], error.T @ data["x"], atol=1e-5)
    np.testing.assert_allclose(gradient["x"], error @ model.params["W"], atol=1e-6)
    predictions = model.evaluate("y_hat", {"x": data["x"]})
    assert predictions.dtype == np.int64
    np.testing.assert_array_equal(predictions, logits.argmax(1))


def test_a_second_call_of_fit_goes_on():
    once, twice, data = eqc.loads(CLASSIFIER), eqc.loads(CLASSIFIER), clusters()
    history = once.fit(data, epochs=3, batch_size=16)
    parts = twice.fit(data, steps=5, batch_size=16), twice.fit(data, steps=7, batch_size=16)
    assert history == {key: parts[0][key] + parts[1][key] for key in ("step", "loss")}
    assert history["step"] == list(range(1, 13))
    np.testing.assert_array_equal(once.params["W"], twice.params["W"])


@pytest.mark.parametrize("backend", ["cpu", "numpy"])
def test_an_epoch_takes_each_example_once_in_an_order_that_the_seed_fixes(backend):
    text = r"""
examples i \in \{1, \dots, I\}
given y_i \in [11]
state c, r \in \mathbb{R}^{11} = 0
state n \in \mathbb{R} = 0
update:
    n \leftarrow n + 1
    c_k \leftarrow c_k + \sum_i \mathbb{I}[y_i = k]
    r_k \leftarrow r_k + n \sum_i \mathbb{I}[y_i = k]
"""
    models = [eqc.loads(text, backend=backend, seed=seed) for seed in (0, 0, 1)]
    for model in models:
        model.fit({"y": np.arange(11)}, epochs=2, batch_size=4)
        assert (model.params["c"].tolist(), model.params["n"]) == ([2] * 11, 6)
    assert models[0].params["r"].tolist() == models[1].params["r"].tolist() != models[2].params["r"].tolist()


def test_draws_are_fresh_unless_pinned():
    model, pinned = eqc.loads(CLASSIFIER, backend="numpy", dtype="float64"), np.full((7, 3), 0.25)
    first, second = (model.evaluate("epsilon", count=4000) for _ in range(2))
    assert (first.std(), np.corrcoef(first.ravel(), second.ravel())[0, 1]) == pytest.approx((0.1, 0), abs=0.02)
    np.testing.assert_array_equal(model.evaluate("epsilon", {"epsilon": pinned}), pinned)


def changed(key, row, value):
    data = {name: array.astype(float) for name, array in clusters().items()}
    data[key][row] = value
    return data


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"x": clusters()["x"]}, "no array y"),
        ({**clusters(), "x": np.ones((50, 5))}, r"x has the shape \(50, 5\), and must have \(examples, 4\)"),
        ({**clusters(), "y": np.zeros((50, 1))}, r"y has the shape \(50, 1\)"),
        ({**clusters(), "y": np.zeros(49)}, "x has 50, y has 49"),
        ({**clusters(), "x": np.full((50, 4), "a")}, "x must hold real numbers"),
        ({"x": np.ones((0, 4)), "y": np.ones(0)}, "at least one"),
        (changed("x", (17, 2), np.nan), r"x has the value NaN in row 17, at \[17, 2\]"),
        (changed("x", (3, 0), -np.inf), "x has the value -inf in row 3"),
        (changed("x", (3, 0), 1e300), "row 3.*too large for float32"),
        (changed("y", 8, 3), r"y has the value 3.0 in row 8, which must lie in 0\.\.2"),
        (changed("y", 9, -1), "y has the value -1.0 in row 9"),
        (changed("y", 4, 0.5), "row 4, which must be a whole number"),
    ],
)
def test_faulty_data_is_refused_and_changes_nothing(data, words):
    model = eqc.loads(CLASSIFIER, set={"D": 4}, backend="numpy")
    before = model.params["W"].copy()
    for call in (
        lambda: model.fit(data, steps=1),
        lambda: model.evaluate("L", data),
        lambda: model.gradient("L", data),
    ):
        with pytest.raises(eqc.DataError, match=words):
            call()
    np.testing.assert_array_equal(model.params["W"], before)


def test_faulty_data_fixes_no_size():
    model = eqc.loads(CLASSIFIER, backend="numpy")
    with pytest.raises(eqc.DataError, match="size D"):
        model.params["W"]
    with pytest.raises(eqc.DataError):
        model.evaluate("L", {"x": np.ones((2, 9)), "y": [0, 7]})
    model.evaluate("L", clusters())
    assert model.params["W"].shape == (3, 4)


def test_an_input_that_indexes_must_be_in_range_and_so_must_a_computed_index():
    text = r"""
given n \in \mathbb{N}
given u \in \mathbb{R}
given v \in \mathbb{R}^3
a = v_{n+1}
b = v_{\lfloor u \rfloor}
"""
    model, v = eqc.loads(text), [5, 6, 7]
    with pytest.raises(eqc.DataError, match="it indexes v on line 5"):
        model.evaluate("a", {"n": 3, "v": v})
    assert model.evaluate("b", {"u": 2.5, "v": v}) == 6
    for u in (4, -1e30):
        with pytest.raises(eqc.Failed, match="out of range for v"):
            model.evaluate("b", {"u": u, "v": v})


@pytest.mark.parametrize(
    "call",
    [
        lambda: eqc.load("no_such_model"),
        lambda: eqc.loads(CLASSIFIER, set={"Q": 1}),
        lambda: eqc.loads(CLASSIFIER, set={"K": 2.5}),
        lambda: eqc.loads(CLASSIFIER, set={"alpha": "big"}),
        lambda: eqc.loads(CLASSIFIER, backend="tpu"),
        lambda: eqc.loads(CLASSIFIER, dtype="int8"),
        lambda: eqc.loads(CLASSIFIER, seed=-1),
        lambda: eqc.loads(CLASSIFIER).evaluate("missing", clusters()),
        lambda: eqc.loads(CLASSIFIER).evaluate("L", [1, 2]),
        lambda: eqc.loads(CLASSIFIER).gradient("f", clusters()),
        lambda: eqc.loads(CLASSIFIER).gradient("L", clusters(), wrt=["y"]),
        lambda: eqc.loads(CLASSIFIER).fit(clusters()),
        lambda: eqc.loads(CLASSIFIER).fit(clusters(), steps=1, epochs=1),
        lambda: eqc.loads(CLASSIFIER).fit(clusters(), steps=1, batch_size=0),
        lambda: eqc.loads(CLASSIFIER).params["V"],
        lambda: eqc.loads(CLASSIFIER, set={"D": 4}).params.update(W=np.ones((4, 3))),
    ],
)
def test_a_misuse_raises_an_error_of_eqc(call):
    with pytest.raises(eqc.Error):
        call()


def test_divergence_keeps_the_last_finite_values():
    model = eqc.loads(
        "param w \\in \\mathbb{R} = 2\nminimize w^4 with \\operatorname{SGD}[\\alpha = 1]", backend="numpy"
    )
    with pytest.raises(eqc.Diverged, match="not finite at step"):
        model.fit(steps=100)
    assert np.isfinite(model.params["w"])


def test_early_stopping_keeps_the_best_values():
    text = r"""
train with steps = 1000, stop-on = G, patience = 3
param w \in \mathbb{R} = 0
G = (w - 2.1)^2
maximize w with \operatorname{SGD}[\alpha = 0.25]
"""
    model = eqc.loads(text, backend="numpy")
    assert (model.fit()["step"][-1], model.params["w"]) == (11, 2)


def test_a_model_that_cannot_fit_is_refused_by_its_largest_tensor():
    text = "size N = 3000000\nconst c = 1\nK_{mn} = \\sin[c m n] \\quad m, n \\in [N]\nL = \\log \\det K"
    with pytest.raises(eqc.Error, match="largest tensor, K, takes 36,000"):
        eqc.loads(text).evaluate("L")


def test_memory_does_not_grow_with_the_steps():
    model, data = eqc.loads(CLASSIFIER), clusters()
    model.fit(data, steps=300_000, batch_size=16)
    tracemalloc.start()
    history = model.fit(data, steps=1_500_000, batch_size=16)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(history["loss"]) == 1000
    assert (kept < 300_000, peak < 12_000_000) == (True, True)


def test_the_equations_hold_the_textbook_gradient():
    text = r"""
given x \in \mathbb{R}^3
param w \in \mathbb{R}^3
L = \sin[w^\top x]
"""
    definitions = eqc.loads(text).equations()
    gradient, w, x = (
        next(e for e in definitions if str(e.lhs).startswith("dL/dw")),
        *(sp.IndexedBase(sp.Symbol(n, real=True)) for n in "wx"),
    )
    value = gradient.rhs
    for equation in reversed([e for e in definitions if e.lhs.is_Symbol]):
        value = value.subs(equation.lhs, equation.rhs)
    assert value.doit() == sp.cos(sum(w[k] * x[k] for k in (1, 2, 3))) * x[gradient.lhs.indices[0]]


def test_a_warm_start_imports_no_compiler_and_a_new_constant_compiles_nothing():
    model = eqc.loads(CLASSIFIER, set={"alpha": 0.5})
    model.fit(clusters(), steps=1)
    code = f"""
import sys, numpy, eqc, numba.core.event
with numba.core.event.install_recorder("numba:run_pass") as compiled:
    eqc.loads({CLASSIFIER!r}, set={{"alpha": 0.25}}).fit({{"x": numpy.ones((7, 4)), "y": numpy.zeros(7)}}, steps=1)
print(sorted({{"sympy", "lark", "jinja2"}} & set(sys.modules)), len(compiled.buffer))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[] 0\n"


@pytest.mark.parametrize("rule", ["SGD", "Own"])
def test_a_rate_written_in_the_spec_compiles_nothing_even_if_it_is_whole(rule):
    spec = rf"""
param a \in \mathbb{{R}} = 1
L = a^2 / 4
rule \operatorname{{Own}}[\alpha]:
    \mathbf{{d}} = \frac{{\alpha}}{{2}} \frac{{\partial L}}{{\partial \phi}}
    \phi \leftarrow \phi - \mathbf{{d}} - \alpha \frac{{\partial L}}{{\partial \phi}} / 2
minimize L with \operatorname{{{rule}}}[\alpha = RATE]
"""
    eqc.loads(spec.replace("RATE", "0.5")).fit(steps=1)
    with event.install_recorder("numba:run_pass") as compiled:
        (model := eqc.loads(spec.replace("RATE", "1"))).fit(steps=1)
    assert (compiled.buffer, model.params["a"]) == ([], 0.5)


@pytest.mark.parametrize(
    ("use", "value"),
    [
        (r"\sum_{j=1}^{k} j", 6),
        (r"(7 \bmod k)", 1),
        (r"7 \bmod k", 1),
        ("c_k", 30),
        ("n", 40),
        (r"\operatorname{pick}[k]", 30),
    ],
)
def test_a_whole_argument_of_a_rule_can_still_count(use, value):
    spec = rf"""
param a \in \mathbb{{R}} = 0
L = a^2
c_j = 10 j \quad j \in [5]
\operatorname{{pick}}[m] = c_m
rule \operatorname{{Own}}[k]:
    m = k + 1
    n = c_m
    \phi \leftarrow {use}
minimize L with \operatorname{{Own}}[k = 3]
"""
    (model := eqc.loads(spec if use == "n" else spec.replace("m = k + 1", "m = 4"), backend="numpy")).fit(steps=1)
    assert model.params["a"] == value


def test_an_objective_that_uses_none_of_its_parameters_is_warned_of():
    spec = "param a, b \\in \\mathbb{R}\nL = b^2\nminimize L over a"
    with pytest.warns(UserWarning, match="does not depend on a, so"):
        eqc.loads(spec, backend="numpy")
    with warnings.catch_warnings(action="error"):
        eqc.loads(spec + ", b", backend="numpy")
