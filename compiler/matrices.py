"""The evaluator's value of each of primitives.py, for one NumPy matrix.

emit/support/matrices.py or spectra.py has the compiled twin, under the same name.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np


def _signs(vectors: Any) -> Any:
    """What makes each column's largest entry positive. Of entries that are nearly as large, the first counts."""
    leading = np.argmax(np.abs(vectors) >= 0.999 * np.abs(vectors).max(axis=0), axis=0)
    return np.sign(vectors[leading, np.arange(vectors.shape[1])])


def _eigen(a: Any) -> tuple[Any, Any]:
    if np.abs(a - a.T).max() > 1e-4 * np.abs(a).max():
        return np.nan, np.nan
    values, vectors = np.linalg.eigh((a + a.T) / 2)
    return np.diag(values[::-1]), (vectors * _signs(vectors))[:, ::-1]


def _singular(a: Any) -> Any:
    """U, S and Vᵀ, each filled out with zeros to the shape of `a`."""
    u, values, v = np.linalg.svd(a, full_matrices=False)
    parts, count = np.zeros((3, *a.shape)), len(values)
    parts[0, :, :count], parts[1, :count, :count], parts[2, :count] = (
        u * _signs(u),
        np.diag(values),
        (v.T * _signs(u)).T,
    )
    return parts


def _root(a: Any) -> Any:
    from scipy.linalg import sqrtm

    root = sqrtm(a)
    return root.real if np.abs(root.imag).max() <= 1e-7 * np.abs(root).max() else np.nan


_VALUES: dict[str, Callable[[Any], Any]] = {
    "eigenvalues": lambda a: _eigen(a)[0],
    "eigenvectors": lambda a: _eigen(a)[1],
    "singular_values": lambda a: _singular(a)[1],
    "left_vectors": lambda a: _singular(a)[0],
    "right_vectors": lambda a: _singular(a)[2],
    "fourier": lambda a: np.fft.fft(a @ [1, 1j]).view(float).reshape(a.shape),
    "inverse": np.linalg.inv,
    "det": np.linalg.det,
    "log_det": lambda a: np.linalg.slogdet(a)[1],
    "sign_det": lambda a: np.linalg.slogdet(a)[0],
    "root": _root,
    "pinv_t": lambda a: np.linalg.pinv(a, rcond=max(a.shape) * np.finfo(float).eps).T,
}


def of_matrix(primitive: str, a: Any) -> Any:
    """LAPACK raises where the generated code gives NaN."""
    try:
        return _VALUES[primitive](a) if np.isfinite(a).all() else np.nan
    except np.linalg.LinAlgError:
        return np.nan
