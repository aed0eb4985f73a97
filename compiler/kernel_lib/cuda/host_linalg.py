"""The matrix primitives of the CUDA back end, which LAPACK does on the host."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..abi import Array, real
from ..numpy_linalg import of_matrix


@dataclass(frozen=True)
class OnHost:
    """A matrix primitive, over the last two axes of the operand."""

    kind: str
    out: int
    operand: int


def on_host(kind: str, operands: Array, shape: Sequence[int]) -> Array:
    results = np.empty(shape, real)
    with np.errstate(over="ignore"):
        for point in np.ndindex(operands.shape[:-2]):
            results[point] = of_matrix(kind, operands[point].astype(float), float(np.finfo(real).eps))
    return results.reshape(-1)
