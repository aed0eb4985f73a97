"""(W + B A) x has the same value and gradients, and nothing of W's shape is made for it."""

import numpy as np
import pytest

from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.driver.instrumentation import observing
from eqc.compiler.ir.kinds import Role
from support.specs import assert_close, load

CAST = r"""size D = 48, R = 2
const c = 0.5
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{W} \in \mathbb{R}^{D \times D}
param \mathbf{A} \in \mathbb{R}^{R \times D}
param \mathbf{B} \in \mathbb{R}^{D \times R}
L = \frac{1}{2} \sum_i \|\mathbf{y}\|^2
"""
X = np.random.default_rng(0).standard_normal((5, 48))


def gradients_and_squares(model, by):
    programs = []
    with observing(lambda run: programs.append(run.result) if run.stage else None):
        found = model.gradient("L", {"x": X}, by)
    made = (tensor for tensor in programs[-1].tensors.values() if tensor.role != Role.PARAM and not tensor.examples)
    return found, [tensor.name for tensor in made if volume(tensor.axes) >= 48 * 48]


@pytest.mark.parametrize(
    ("lines", "scale"),
    [
        ([r"\mathbf{y} = (\mathbf{W} + \mathbf{B} \mathbf{A}) \mathbf{x}_i"], 1),
        (
            [r"\mathbf{M} = \mathbf{W} + \frac{c}{R} \mathbf{B} \mathbf{A}", r"\mathbf{y} = \mathbf{M} \mathbf{x}_i"],
            0.25,
        ),
        (
            [r"y = \left. W x_i \right|_{W = W - B A}"],
            -1,
        ),
    ],
    ids=["inline", "named and scaled", "by a bar"],
)
def test_the_sum_is_not_formed(lines, scale):
    model = load(CAST, *lines)
    W, A, B = (model.params[key] for key in "WAB")
    y = X @ (W + scale * B @ A).T
    found, squares = gradients_and_squares(model, ["A", "B"])
    assert_close(model.evaluate("y", {"x": X}), y)
    assert_close(found["A"], scale * B.T @ y.T @ X)
    assert_close(found["B"], scale * y.T @ X @ A.T)
    assert squares == []


def test_a_sum_that_is_differentiated_by_stays():
    model = load(CAST, r"\mathbf{M} = \mathbf{W} + \mathbf{B} \mathbf{A}", r"\mathbf{y} = \mathbf{M} \mathbf{x}_i")
    W, A, B = (model.params[key] for key in "WAB")
    assert_close(gradients_and_squares(model, ["M"])[0]["M"], (W + B @ A) @ X.T @ X)
