"""The matrix primitives of the CUDA back end, which LAPACK does on the host."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .common import Array, real


@dataclass(frozen=True)
class OnHost:
    """A matrix primitive, over the last two axes of the operand."""

    kind: str
    out: int
    operand: int


def on_host(kind: str, operands: Array, shape: Sequence[int]) -> Array:
    results = np.empty(shape, real)
    for point in np.ndindex(operands.shape[:-2]):
        results[point] = _primitive(kind, operands[point].astype(float))
    return results.reshape(-1)


def _decomposed(kind: str, a: Array) -> Array:
    if not kind.startswith("eigen"):
        left, values, right = np.linalg.svd(a, full_matrices=False)
    elif abs(a - a.T).max() > 1e-4 * abs(a).max():
        return np.nan
    else:
        values, left = (part[..., ::-1] for part in np.linalg.eigh((a + a.T) / 2))
        right = left.T
    signs = np.sign(left[np.argmax(abs(left) >= 0.999 * abs(left).max(0), 0), range(len(values))])
    part = np.diag(values) if kind.endswith("values") else (right.T * signs).T if kind[0] == "r" else left * signs
    return np.pad(part, [(0, whole - size) for whole, size in zip(a.shape, part.shape, strict=True)])


def _primitive(kind: str, a: Array) -> Array:
    from scipy.linalg import sqrtm

    if not np.isfinite(a).all():
        return np.nan
    if kind == "fourier":
        return np.fft.fft(a @ [1, 1j]).view(float).reshape(a.shape)
    if kind.endswith(("values", "vectors")):
        return _decomposed(kind, a)
    sign, log_det = np.linalg.slogdet(a) if kind != "pinv_t" else (1, 0)
    if kind == "root":
        return root.real if abs((root := sqrtm(a)).imag).max() <= 1e-7 * abs(root).max() else np.nan
    if kind == "pinv_t":
        return np.linalg.pinv(a, max(a.shape) * np.finfo(real).eps).T
    if kind == "inverse":
        return np.linalg.inv(a) if sign else np.nan
    return {"det": sign * np.exp(log_det), "log_det": log_det, "sign_det": sign}[kind]
