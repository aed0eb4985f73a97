"""Plans whose workers share each block of examples. The limits are lowered, so that small models get them."""

import copy
import mmap

import numpy as np
import pytest

import eqc
from eqc.compiler.analysis import cost_model
from eqc.compiler.kernel_lib import loader
from eqc.runtime.backends import select
from eqc.runtime.compilation import cache
from eqc.runtime.errors import Diverged
from support.programs import MOVES, sample

RNG = np.random.default_rng(0)
ATTENTION = r"""import layers
size N = 19, H = 3, Q = 20, D = H Q, V = 37
examples i \in \{1, \dots, I\}
given x_{in} \in [V] \quad n \in [N]
param E \in \mathbb{R}^{V \times D}
param A_l, B_l \in \mathbb{R}^{D \times D} \quad l \in [2]
z_{0,n} = E_{x_n} \quad n \in [N]
for l \in [2], n \in [N]:
    q_{ln} = A_l^\top \operatorname{LayerNorm}[z_{l-1,n}]
    for h \in [H]:
        s_{lhnm} = \begin{cases} \sum_{j=1}^{Q} q_{l,n,(h-1)Q+j} z_{l-1,m,(h-1)Q+j} & m \le n \\
            -\infty & \text{otherwise} \end{cases} \quad m \in [N]
        a_{lhn} = \operatorname{softmax}[s_{lhn}]
        o_{lhnj} = \sum_m a_{lhnm} q_{l,m,(h-1)Q+j} \quad j \in [Q]
    z_{ln} = z_{l-1,n} + B_l \operatorname{concat}_{h=1}^{H} o_{lhn}
f_n = E z_{2,n} \quad n \in [N]
L = -\frac{1}{I} \sum_i \sum_{n=1}^{N-1} \log \operatorname{softmax}_{x_{n+1}}[f_n]
minimize L with \operatorname{SGD}[\alpha = 0.01]
"""
CONVOLUTIONS = r"""import convolutions
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{3 \times 16 \times 16}
param U \in \mathbb{R}^{9 \times 3 \times 3 \times 3}
param V, W \in \mathbb{R}^{9 \times 9 \times 3 \times 3}
param b \in \mathbb{R}^9
P = \operatorname{AveragePool}[\tanh[\operatorname{Conv2D}[U, b, x]]]
Q = \operatorname{AveragePool}[\tanh[\operatorname{Conv2D}[V, b, P]]]
f = \operatorname{Conv2D}[W, b, Q]
minimize \frac{1}{I} \sum_{i,c,j,k} \sin[f_{cjk}] with \operatorname{SGD}[\alpha = 0.01]
"""
DENSE = r"""examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{70}
param U \in \mathbb{R}^{70 \times 90}
param V \in \mathbb{R}^{45 \times 90}
const r = 0.01
f = V \tanh[U^\top x]
minimize \frac{1}{I} \sum_i \|f\|^2 with \operatorname{SGD}[\alpha = r]
"""
SMALLER = DENSE.replace("90", "20")


@pytest.fixture(autouse=True)
def cooperating(monkeypatch):
    limits = {
        "MIN_COOPERATIVE_NUMBERS": 0, "MIN_EFFICIENCY_FOR_ANY_BATCH": 0, "MIN_IN_PLACE_NUMBERS": 8,
        "MIN_GATHERED_POINTS": 0, "MIN_REHEARSED_NUMBERS": 8000,
        "MAX_COOPERATIVE_BLOCK": 3, "MIN_SPLIT_POINTS": 8, "MIN_SPLIT_PRODUCT_POINTS": 8, "MIN_PRODUCT_POINTS": 8,
    }  # fmt: skip
    set_limits(monkeypatch, limits)
    monkeypatch.setenv("EQC_THREADS", "3")
    work_on_all_threads(monkeypatch)


def set_limits(monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(cost_model, name, value)
    stored = cache.disk_cached
    monkeypatch.setattr(cache, "disk_cached", lambda key, make: stored((key, limits), make))


def work_on_all_threads(monkeypatch):
    configuration = loader.Configuration("cpu", "float64", *select.registers(select.Backend.CPU, "float64"))
    monkeypatch.setattr(loader.load(configuration, "cpu.executor"), "_WORK_FOR_A_THREAD", 1)


def load(text, backend="cpu", **settings):
    return eqc.loads(text, settings, "float64", backend)


def assert_like_the_evaluator(text, data, name="f", batch_size=4):
    reference, model = load(text, "numpy"), load(text)
    model.params.update(reference.params)
    losses = [each.fit(data, steps=3, batch_size=batch_size)["loss"] for each in (model, reference)]
    np.testing.assert_allclose(*losses, rtol=1e-9)
    for key, value in reference.params.items():
        np.testing.assert_allclose(model.params[key], value, rtol=1e-8, atol=1e-10, err_msg=key)
    if name:
        np.testing.assert_allclose(model.evaluate(name, data), reference.evaluate(name, data), rtol=1e-8, atol=1e-10)
    return [each.executor.plan.is_cooperative for each in model._session._executors.values()]


def test_dense_layers_in_blocks_and_a_short_last_batch():
    assert all(assert_like_the_evaluator(DENSE, {"x": RNG.standard_normal((9, 70))}))


@pytest.mark.parametrize("text", [DENSE, SMALLER], ids=["rehearsed", "held twice"])
def test_arrays_that_the_caller_holds_never_change(text):
    model, data = load(text), {"x": RNG.standard_normal((2, 70))}
    held = []
    for _ in range(4):
        held += [(array, array.copy()) for array in (model.params["U"][3:], model.evaluate("f", data)[1])]
        model.fit(data, steps=2)
    assert not np.array_equal(held[0][0], held[2][0])
    for array, first in held:
        np.testing.assert_array_equal(array, first)


def place(model, key):
    return model._session.values[key].ctypes.data


def test_only_values_that_no_one_else_has_are_overwritten():
    model, reference, data = load(DENSE), load(DENSE, "numpy"), {"x": RNG.standard_normal((2, 70))}
    reference.fit(data, steps=1)
    model.fit(data, steps=1)
    places, held = {key: place(model, key) for key in "UV"}, model.params["V"]
    model.fit(data, steps=3)
    assert place(model, "U") == places["U"] and place(model, "V") != places["V"]
    twin = copy.copy(model._session)
    model.fit(data, steps=2)
    np.testing.assert_allclose(held, reference.params["V"], rtol=1e-9)
    reference.fit(data, steps=3)
    np.testing.assert_allclose(twin.values["U"], reference.params["U"], rtol=1e-9)


@pytest.mark.parametrize("rule", ["c + 10^{308}", "\\log [1.5 - c]"], ids=["overflow", "NaN"])
def test_a_small_value_that_breaks_leaves_the_large_ones_as_they_were(rule):
    text = DENSE + f"state c \\in \\mathbb{{R}} = 0\nupdate:\n    c \\leftarrow {rule} + 2\n"
    model, reference, data = load(text), load(text, "numpy"), {"x": RNG.standard_normal((2, 70))}
    with pytest.raises(Diverged, match="c is not finite at step 2"):
        model.fit(data, steps=5)
    reference.fit(data, steps=1)
    np.testing.assert_allclose(model.params["U"], reference.params["U"], rtol=1e-9)


@pytest.mark.parametrize("calls, steps", [(1, 1), (2, 2)], ids=["in the rehearsal", "in the update"])
def test_an_interrupt_leaves_the_values_of_one_step(calls, steps, monkeypatch):
    text = DENSE.replace("SGD", "Adam")
    model, reference, data = load(text), load(text, "numpy"), {"x": RNG.standard_normal((2, 70))}
    model.fit(data, steps=1)
    (checked,), made = model._session._executors.values(), []
    run = checked.executor._run

    def interrupted():
        made.append(run())
        if len(made) == calls + bool(checked.executor.plan.setup):
            raise KeyboardInterrupt

    monkeypatch.setattr(checked.executor, "_run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(data, steps=3)
    assert model._session.progress.position.step == steps
    reference.fit(data, steps=steps)
    for key, value in reference._session.values.items():
        np.testing.assert_allclose(model._session.values[key], value, rtol=1e-7, atol=1e-12, err_msg=key)


@pytest.mark.parametrize("text", [DENSE, SMALLER], ids=["rehearsed", "held twice"])
def test_a_parameter_that_overflows_under_a_finite_loss_is_not_kept(text):
    model, before = load(text, r=1e308), load(text).params["V"]
    with pytest.raises(Diverged, match=r"[UV] is not finite at step 1"):
        model.fit({"x": 100 * RNG.standard_normal((2, 70))}, steps=1)
    np.testing.assert_array_equal(model.params["V"], before)


def test_a_model_of_middling_size_shares_few_examples_and_divides_many(monkeypatch):
    limits = {"MIN_COOPERATIVE_NUMBERS": 1 << 22, "MIN_COOPERATIVE_POINTS": 0, "MIN_EXAMPLE_POINTS": 0}
    limits["MIN_POINTS_PER_WEIGHT"] = 0
    set_limits(monkeypatch, limits)
    model, x = load(DENSE), RNG.standard_normal((50, 70))
    expected = np.tanh(x @ model.params["U"]) @ model.params["V"].T
    for count in (1, 50):
        np.testing.assert_allclose(model.evaluate("f", {"x": x[:count]}), expected[:count], atol=1e-12)
    assert [each.executor.plan.is_cooperative for each in model._session._executors.values()] == [True, False]


def test_an_array_that_ends_with_its_page_is_not_read_in_place():
    configuration = loader.Configuration("cpu", "float32", 16, 32)
    recycler, page = loader.load(configuration, "cpu.in_place").Recycler(16), np.frombuffer(mmap.mmap(-1, 4096), "f4")
    assert np.shares_memory(recycler.readable(page[:16]), page)
    assert not np.shares_memory(recycler.readable(page[-17:-1]), page)


@pytest.mark.slow
def test_causal_attention_in_layers():
    assert all(assert_like_the_evaluator(ATTENTION, {"x": RNG.integers(0, 37, (5, 19))}))


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(8, 32), (4, 16), (2, 32)], ids=["AVX-512", "AVX2", "NEON"])
def test_convolutions_with_the_vectors_of_each_processor(shape, monkeypatch):
    monkeypatch.setattr(select, "registers", lambda *_: shape)
    work_on_all_threads(monkeypatch)
    assert all(assert_like_the_evaluator(CONVOLUTIONS, {"x": RNG.standard_normal((5, 3, 16, 16))}))


@pytest.mark.slow
def test_products_that_take_several_blocks_give_the_same_on_any_number_of_threads(monkeypatch):
    text = r"""given A \in \mathbb{R}^{53 \times 1601}
given B \in \mathbb{R}^{1601 \times 333}
given C \in \mathbb{R}^{333 \times 1601}
given u \in \mathbb{R}^{1601}
Y = A B + A C^\top + [B^\top B]_{1:53} + \mathbf{1} (B^\top u)^\top"""
    shapes = {"A": (53, 1601), "B": (1601, 333), "C": (333, 1601), "u": (1601,)}
    a, b, c, u = (data := {name: RNG.standard_normal(shape) for name, shape in shapes.items()}).values()
    found = load(text).evaluate("Y", data)
    np.testing.assert_allclose(found, a @ b + a @ c.T + (b.T @ b)[:53] + u @ b, atol=1e-9)
    for threads in ("1", "4"):
        monkeypatch.setenv("EQC_THREADS", threads)
        np.testing.assert_array_equal(load(text).evaluate("Y", data), found)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(300, 300 + len(MOVES), 6))
def test_random_specs(seed):
    case = sample(seed, length=4)
    assert_like_the_evaluator(case.text, case.data, name="")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [None, *range(400, 400 + len(MOVES), 9)])
def test_large_examples_that_stay_in_the_lanes(seed, monkeypatch):
    """Such a plan has an order of its own, and also takes its parameters where they lie."""
    limits = {"MIN_EFFICIENCY_FOR_ANY_BATCH": 2, "MIN_COOPERATIVE_EFFICIENCY": 2, "MIN_REHEARSED_NUMBERS": 1}
    set_limits(monkeypatch, limits)
    if seed is None:
        assert not any(assert_like_the_evaluator(CONVOLUTIONS, {"x": RNG.standard_normal((5, 3, 16, 16))}, ""))
    else:
        case = sample(seed, length=4)
        assert_like_the_evaluator(case.text, case.data, name="")
