"""Compares a spec's loss with a NumPy function, and its gradient with that function's central differences."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import eqc

on_both = pytest.mark.parametrize("backend", ["numpy", "cpu"])
STEP = 1e-5


def normal(*shape: int) -> Any:
    """The same numbers for the same shape."""
    return np.random.default_rng(shape).normal(size=shape)


def labels(classes: int, *shape: int) -> Any:
    return np.random.default_rng(shape).integers(classes, size=shape)


def randomised(text: str, backend: str = "numpy", scale: float = 0.5, **chosen: Any) -> Any:
    """A model whose parameters are random, other than those chosen."""
    model, rng = eqc.loads(text, backend=backend, dtype="float64"), np.random.default_rng(0)
    for name in model.params:
        model.params[name] = chosen[name] if name in chosen else scale * rng.normal(size=model.params[name].shape)
    return model


def check(model: Any, data: Mapping[str, Any], loss: Callable[[Any], Any]) -> None:
    """`loss` takes the parameters and the data as the attributes of one object."""
    values = {**{name: np.array(value) for name, value in model.params.items()}, **data}

    def at(**moved: Any) -> Any:
        return loss(SimpleNamespace(**{**values, **moved}))

    np.testing.assert_allclose(model.evaluate("L", data), at(), rtol=1e-9)
    gradient, rng = model.gradient("L", data), np.random.default_rng(1)
    assert gradient
    for name, found in gradient.items():
        for direction in rng.normal(size=(2, *found.shape)):
            ahead, behind = (at(**{name: values[name] + step * direction}) for step in (STEP, -STEP))
            expected = (ahead - behind) / (2 * STEP)
            np.testing.assert_allclose(np.sum(found * direction), expected, rtol=1e-5, atol=1e-7, err_msg=name)
