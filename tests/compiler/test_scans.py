import numpy as np
import pytest

import eqc
from eqc.compiler.pipeline import lower
from eqc.compiler.program import volume
from eqc.runtime import specs
from eqc.runtime.build import Build
from eqc.runtime.manifest import Request

SCANS = {
    r"\sum_{s=1}^{t} w_s": np.cumsum,
    r"\prod_{s \le t} w_s": np.cumprod,
    r"\sum_{s > t} w_s": lambda w: w.sum() - np.cumsum(w),
    r"\max_{s=t}^{T} w_s": lambda w: np.maximum.accumulate(w[::-1])[::-1],
    r"\sum_{s < t - 2} w_s^2": lambda w: np.pad(np.cumsum(w**2), (3, 0))[:-3],
    r"\prod_s w_s": lambda w: np.full(len(w), w.prod()),
}


def spec(scan):
    return rf"""
size T = 12
param w \in \mathbb{{R}}^T
c_t = {scan} \quad t \in [T]
L = \sum_t t c_t
"""


@pytest.mark.parametrize("scan", SCANS)
def test_values_and_gradients_with_a_zero_factor(scan):
    model, w = eqc.loads(spec(scan), backend="numpy", dtype="float64"), np.random.default_rng(0).standard_normal(12)
    w[4] = 0
    model.params["w"] = w
    np.testing.assert_allclose(model.evaluate("c"), SCANS[scan](w), atol=1e-12)
    slopes = [np.arange(1, 13) @ (SCANS[scan](w + step) - SCANS[scan](w - step)) / 2e-6 for step in 1e-6 * np.eye(12)]
    np.testing.assert_allclose(model.gradient("L")["w"], slopes, atol=1e-6)


@pytest.mark.parametrize("scan", SCANS)
def test_the_cost_is_linear(scan):
    build = Build(specs.gather("scan", spec(scan), None), {"T": 100_000}, {})
    program = lower(build.entry(Request("gradient", ("L", "w")))).program
    assert max(volume(equation.loops) for equation in program.equations) <= 100_001
