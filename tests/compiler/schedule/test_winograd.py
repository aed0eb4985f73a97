"""Convolutions by minimal filtering. The limits are lowered, so that small ones get it."""

import numpy as np
import pytest

import eqc
from eqc.compiler.analysis import cost_model
from eqc.compiler.driver.pipeline import lower
from eqc.compiler.kernel_lib.abi import Position
from eqc.compiler.schedule.guard_materialisation import with_masks
from eqc.compiler.schedule.winograd import with_minimal_filtering
from eqc.runtime import feeding
from eqc.runtime.backends.reference import ReferenceExecutor
from eqc.runtime.compilation import cache
from eqc.runtime.manifest import RequestKind

RNG = np.random.default_rng(0)
HEAD = r"""import convolutions
size C = 4, M = 8, N = 6, F = 3
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{C \times M \times N}
param b \in \mathbb{R}^C
"""
LOSS = "\n" + r"minimize \frac{1}{I} \sum_{i,c,j,k} \sin[f_{cjk}] with \operatorname{SGD}[\alpha = 0.01]"
PAIR = r"""param U, W \in \mathbb{R}^{C \times C \times F \times F}
f = \operatorname{Conv2D}[W, b, \tanh[\operatorname{Conv2D}[U, b, x]]]"""
LAYERS = r"""param W_l \in \mathbb{R}^{C \times C \times F \times F} \quad l \in [2]
H_0 = x_i
H_l = \tanh[\operatorname{Conv2D}[W_l, b, H_{l-1}]] \quad l \in [2]
f = H_2"""
UNPADDED = r"""param W \in \mathbb{R}^{C \times C \times 3}
f_{cjk} = \sum_{d,m} W_{cdm} x_{i,d,j-m+3,k} \quad j \in [M - 2]"""
STRIDED = r"""param W \in \mathbb{R}^{C \times C \times 3}
f_{cjk} = \sum_{d,m} W_{cdm} x_{i,d,2j+m-2,k} \quad j \in [3]"""
POSITIVE = UNPADDED.replace(r"\mathbb{R}^{C \times C", r"[0, \infty)^{C \times C")
COUNTS = r"""given K \in \mathbb{R}^{C \times C \times 3 \times 3}
f = \operatorname{Conv2D}[K, b, x]"""


@pytest.fixture(autouse=True)
def filtering(monkeypatch):
    names = "WINOGRAD_POINTS", "WINOGRAD_USES", "WINOGRAD_GRADIENT_USES", "GATHERED_POINTS", "MASKED_POINTS"
    for name in names:
        monkeypatch.setattr(cost_model, f"MIN_{name}", 0)
    stored = cache.disk_cached
    monkeypatch.setattr(cache, "disk_cached", lambda key, make: stored((key, names), make))


def products(program):
    return sum(len(e.reads) == 2 and any(loop.index.name == "point" for loop in e.bound) for e in program.equations)


@pytest.mark.parametrize(
    "text, sizes, count",
    [
        (PAIR, {}, 5), (PAIR, {"M": 6}, 5), (PAIR, {"M": 5}, 5), (PAIR, {"F": 5}, 5), (PAIR, {"M": 5, "N": 7}, 0),
        (LAYERS, {}, 3), (UNPADDED, {"M": 10}, 2), (STRIDED, {}, 0), (COUNTS, {}, 0),
        (POSITIVE, {"M": 10}, 1),
    ],
    ids=["fours", "twos", "second axis", "five taps", "odd", "layers", "backwards", "strided", "given", "positive"],
)  # fmt: skip
def test_a_step_gives_the_same_values(text, sizes, count):
    session = eqc.loads(HEAD + text + LOSS, sizes, "float64", "numpy")._session
    names = session.manifest.names
    shapes = {key: (2,) * names[key].examples + tuple(names[key].shape) for key in ("x", "K") if key in names}
    feed = feeding.feed(session, session.manifest.step_needs, {k: RNG.normal(size=s) for k, s in shapes.items()}, "")
    entry = lower(session.build.entry(feed.request(RequestKind.STEP)))
    masked = with_masks(entry.program, True)
    filtered = with_minimal_filtering(masked, frozenset(masked.tensors.keys() - entry.program.tensors.keys()))
    assert products(filtered) == count
    expected, found = ReferenceExecutor(entry), ReferenceExecutor(entry.with_program(filtered))
    for executor in (expected, found):
        executor.start(feed.inputs)
        executor.advance(Position(), 0)
    for key, value in expected.changed().items():
        np.testing.assert_allclose(found.changed()[key], value, rtol=1e-11, atol=1e-13, err_msg=key)


@pytest.mark.slow
@pytest.mark.parametrize("text, batch", [(PAIR, 1), (LAYERS, 40)], ids=["cooperative", "across examples"])
def test_compiled_steps_are_accurate_in_single_precision(text, batch, monkeypatch):
    monkeypatch.setattr(cost_model, "MIN_LARGE_EXAMPLE_POINTS", 0)
    sizes, data = {"C": 8, "N": 8}, {"x": RNG.standard_normal((batch, 8, 8, 8))}
    model, reference = (eqc.loads(HEAD + text + LOSS, sizes, *x) for x in (("float32",), ("float64", "numpy")))
    reference.params.update(model.params)
    for each in (model, reference):
        each.fit(data, steps=1)
    (checked,) = model._session._executors.values()
    assert checked.executor.plan.is_cooperative == (batch == 1) and "transform.1" in checked.executor.buffers
    for key, value in reference.params.items():
        np.testing.assert_allclose(model.params[key], value, atol=1e-6, err_msg=key)
