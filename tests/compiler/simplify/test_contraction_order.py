"""A chain of products is bracketed in the cheap way, and keeps its value and its gradient."""

import numpy as np
import pytest

import eqc
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.driver.pipeline import lower
from eqc.runtime.compilation import loader
from eqc.runtime.compilation.build import Build
from eqc.runtime.manifest import Request, RequestKind

HEAD = r"""size N = 120, R = 3
param A, B, C \in \mathbb{R}^{N \times N}
param U, V \in \mathbb{R}^{N \times R}
param x \in \mathbb{R}^N
"""
CHAINS = {
    "A B C x": lambda p: p["A"] @ p["B"] @ p["C"] @ p["x"],
    r"x^\top (A (B C))": lambda p: p["x"] @ p["A"] @ p["B"] @ p["C"],
    r"U V^\top A A V": lambda p: p["U"] @ p["V"].T @ p["A"] @ p["A"] @ p["V"],
    r"(A B)^\top U": lambda p: (p["A"] @ p["B"]).T @ p["U"],
}


def costliest(text, request):
    program = lower(Build(loader.gather("chain", text, None), {}, {}).entry(request)).program
    return max(volume(equation.loops) for equation in program.equations)


@pytest.mark.parametrize("chain", CHAINS)
def test_no_two_large_matrices_are_multiplied(chain):
    text = HEAD + rf"L = \|{chain}\|_F^2"
    assert costliest(text, Request(RequestKind.GRADIENT, ("L", "A", "B"))) <= 120 * 120 * 3
    model = eqc.loads(text, backend="numpy", dtype="float64")
    params, direction = dict(model.params), np.random.default_rng(0).standard_normal((120, 120))
    below, at, above = (
        np.sum(CHAINS[chain](params | {"A": params["A"] + h * direction}) ** 2) for h in (-1e-6, 0, 1e-6)
    )
    assert model.evaluate("L") == pytest.approx(at, rel=1e-12)
    assert np.sum(model.gradient("L")["A"] * direction) == pytest.approx((above - below) / 2e-6, rel=1e-6)


def test_a_product_of_the_data_is_still_computed_before_training():
    text = r"""given X \in \mathbb{R}^{1000 \times 20}
param w \in \mathbb{R}^{20}
minimize \|X^\top X w\|^2"""
    assert costliest(text, Request(RequestKind.STEP)) == 1000 * 20 * 20
