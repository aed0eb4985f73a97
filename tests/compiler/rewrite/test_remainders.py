"""A formula whose first terms cancel keeps its digits wherever it stands. test_sweep.py has many such of one number."""

import mpmath as mp
import numpy as np
import pytest

import eqc

HEAD = r"""
examples i \in \{1, \dots, I\}
given a_i, b_i \in \mathbb{R}
"""
TINY = [[1e-9, 3e-9], [-2e-5, 1e-5], [0.01, -0.02], [0.7, 0.2], [-3, 2]]
ONE_TINY = [[1e-9, 3], [-2e-5, 0.5], [0.01, -2], [0.7, 0.2], [-3, 2]]


def excess(x):
    return mp.exp(x) - 1 - x


@pytest.mark.parametrize(
    ("text", "function", "points"),
    [
        ("y = e^{a - b} - 1 - a + b", lambda a, b: excess(a - b), TINY),
        ("y = e^{a b} - 1 - a b", lambda a, b: excess(a * b), ONE_TINY),
        ("y = b e^a - b - a b", lambda a, b: b * excess(a), ONE_TINY),
        (r"y = \frac{e^{a b} - 1 - a b}{a^2}", lambda a, b: excess(a * b) / a**2, ONE_TINY),
        (r"y = -\frac{1}{2} (1 + a - b^2 - e^a)", lambda a, b: (excess(a) + b * b) / 2, TINY),
        (r"y = e^a - 1 - a + b - \sin[b]", lambda a, b: excess(a) + b - mp.sin(b), TINY),
        (r"y = e^{-a^2 / (2 b^2)} - 1 + \frac{a^2}{2 b^2}", lambda a, b: excess(-a * a / (2 * b * b)), ONE_TINY),
        ("u = a - b\nr = e^u\nv = r - 1\ny = v - u", lambda a, b: excess(a - b), TINY),
        ("u = \\tanh[a] b\ny = u - \\sin[u]", lambda a, b: (u := mp.tanh(a) * b) - mp.sin(u), ONE_TINY),
        ("v = a - \\sin[a]\ny = b v / a^3", lambda a, b: b * (a - mp.sin(a)) / a**3, ONE_TINY),
        (
            "\\mathbf{x} = [a; 2 a]\n\\mathbf{h} = \\mathbf{x} - \\tanh[\\mathbf{x}]\n"
            "y = [\\begin{bmatrix} b & 1 \\\\ 0 & 1 \\end{bmatrix} \\mathbf{h}]_1",
            lambda a, b: b * (a - mp.tanh(a)) + 2 * a - mp.tanh(2 * a),
            ONE_TINY,
        ),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
@mp.workdps(80)
def test_in_company(text, function, points):
    model, data = eqc.loads(f"{HEAD}{text}\nL = \\sum_i y", backend="numpy", dtype="float64"), np.transpose(points)
    data = dict(zip("ab", data, strict=True))
    found = [model.evaluate("y", data), *model.gradient("L", data, wrt=["a", "b"]).values()]
    for values, orders in zip(found, [(0, 0), (1, 0), (0, 1)], strict=True):
        np.testing.assert_allclose(values, [float(mp.diff(function, x, orders)) for x in points], rtol=1e-13)


def test_a_quotient_has_its_limit_and_its_derivatives_at_zero():
    text = (
        r"y = \frac{e^a - 1 - a}{a^2}"
        + "\n"
        + r"R = [y; \frac{\partial y}{\partial a}; \frac{\partial^2 y}{\partial a^2}]"
    )
    found = eqc.loads(HEAD + text, backend="numpy", dtype="float64").evaluate("R", {"a": [0.0]})
    np.testing.assert_allclose(found, [[1 / 2, 1 / 6, 1 / 12]], rtol=1e-15)


@pytest.mark.parametrize(
    ("text", "function"),
    [
        (r"\sqrt{(1 + a)^2} - e^a", lambda a: abs(1 + a) - np.exp(a)),
        (r"\sqrt{a^2} - \sin[a]", lambda a: abs(a) - np.sin(a)),
        (r"\sin^2[a] + \cos^2[a] - 1 + a", lambda a: a),
        (r"\begin{cases} e^a & |a| < 1 \\ e^{2 a} & \text{otherwise} \end{cases} - 1 - 2 a",
         lambda a: np.exp(np.where(abs(a) < 1, a, 2 * a)) - 1 - 2 * a),
    ],
)  # fmt: skip
def test_no_series_is_used_across_a_kink(text, function):
    a = np.linspace(-3.05, 3, 23)
    found = eqc.loads(f"{HEAD}y = {text}", backend="numpy", dtype="float64").evaluate("y", {"a": a})
    np.testing.assert_allclose(found, function(a), rtol=1e-11)
