"""Functions of NumPy and SciPy by name. They are imported at the first call, since checking a spec needs neither."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any


def _deferred(module: str, name: str) -> Callable[..., Any]:
    return lambda *args: getattr(import_module(module), name)(*args)


def numpy(name: str) -> Callable[..., Any]:
    return _deferred("numpy", name)


def on_reals(name: str) -> Callable[..., Any]:
    """NumPy's function, in double precision even of integers and conditions."""
    function, array = numpy(name), numpy("asarray")
    return lambda *args: function(*(array(x, float) for x in args))


def special(name: str) -> Callable[..., Any]:
    return _deferred("scipy.special", name)


def own(name: str) -> Callable[..., Any]:
    """From numpy_values.py."""
    return _deferred(f"{__package__}.numpy_values", name)
