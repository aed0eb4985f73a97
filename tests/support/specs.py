"""Small specs for the tests of the language: a standing cast of inputs, and checks of a value or a refusal.

A case is some lines that define `y`, and then what is expected: a value, or the words of the refusal.
"""

import warnings

import numpy as np
import pytest

import eqc

CAST = r"""size N = 3, M = 2
given a, b, c \in \mathbb{R}
given \mathbf{x}, \mathbf{z} \in \mathbb{R}^N
given \mathbf{u} \in \mathbb{R}^M
given \mathbf{A}, \mathbf{B} \in \mathbb{R}^{N \times N}
given \mathbf{W} \in \mathbb{R}^{M \times N}
given \mathbf{S} \in \operatorname{SPD}(N)
given \mathbf{p} \in \Delta^N
given \kappa \in [N]
"""
BATCH = r"""size N = 3, M = 2
examples i \in \{1, \dots, I\}
given a \in \mathbb{R}
given \mathbf{W} \in \mathbb{R}^{M \times N}
given \mathbf{v}_i \in \mathbb{R}^N
given r_i \in \mathbb{R}
given o_i \in [N]
"""

_generator = np.random.default_rng(5)
a, b, c = 0.7, -1.3, 2.1
x, z, u, A, B, W, v, r = map(_generator.standard_normal, (3, 3, 2, (3, 3), (3, 3), (2, 3), (4, 3), 4))
S, p, o = A @ A.T + np.eye(3), np.array([0.2, 0.5, 0.3]), np.array([2, 0, 1, 2])
DATA = {"a": a, "b": b, "c": c, "x": x, "z": z, "u": u, "A": A, "B": B, "W": W, "S": S, "p": p, "kappa": 1}
BATCH_DATA = {"a": a, "W": W, "v": v, "r": r, "o": o}


def load(*lines, **options):
    """A warning is a failure too."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        return eqc.loads("\n".join(lines), backend="numpy", dtype="float64", **options)


def assert_close(found, expected):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12, equal_nan=False)


def refusal(*lines):
    with pytest.raises(eqc.SpecError) as caught:
        load(*lines)
    return caught.value


def check(case, cast=CAST, data=DATA):
    *lines, expected = case
    if isinstance(expected, str):
        faults = refusal(cast, *lines).diagnostics
        assert expected in "\n".join(text for fault in faults for text in (fault.message, *fault.hints))
    else:
        assert_close(load(cast, *lines).evaluate("y", data), expected)


def check_batch(case):
    check(case, BATCH, BATCH_DATA)


def check_alone(case):
    check(case, "", {})


def cases(*table):
    return pytest.mark.parametrize("case", table, ids=lambda case: " ⏎ ".join(case[:-1]))


def sigmoid(t):
    return 1 / (1 + np.exp(-t))


def softmax(t, axis=0):
    return np.exp(t) / np.exp(t).sum(axis, keepdims=True)
