"""Runs a NumPy function, and records what it computes. It has no derivatives to compare."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from eqc.runtime.manifest import Array

from .implementation import Call, Implementation, Run, rounding_of


class NumpyFunction(Implementation):
    def run(self, call: Call, weights: Mapping[str, Array], inputs: Mapping[str, Array]) -> Run:
        computed: list[Array] = []

        def noted(result: Any) -> Any:
            if not isinstance(result, np.ndarray | np.generic):
                return result
            computed.append(np.array(result))
            return np.asarray(result).view(Recorded)

        class Recorded(np.ndarray):
            def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
                return noted(array)

            def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
                return noted(super().__array_function__(function, types, args, kwargs))

        given = ({name: np.array(x).view(Recorded) for name, x in own.items()} for own in (weights, inputs))
        results = {key: np.array(value) for key, value in call(self.function, *given).items()}
        return Run(results, computed, None, rounding_of(list(results.values())))
