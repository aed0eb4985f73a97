"""The value of each matrix primitive (ir/matrix_ops.py) for one NumPy matrix, or NaN where it has none.

The interpreter calls this, and so does the CUDA back end, on the host. The CPU's compiled twins are in cpu/linalg.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

_DOUBLE = 2.0**-52


def _leading_signs(vectors: Any) -> Any:
    """What makes each column's largest entry positive. Of entries that are nearly as large, the first counts."""
    leading = np.argmax(np.abs(vectors) >= 0.999 * np.abs(vectors).max(axis=0), axis=0)
    return np.sign(vectors[leading, np.arange(vectors.shape[1])])


def _padded_like(a: Any, part: Any) -> Any:
    padded = np.zeros(a.shape)
    padded[: len(part), : part.shape[1]] = part
    return padded


def _symmetric_part(a: Any) -> Any:
    if np.abs(a - a.T).max() > 1e-4 * np.abs(a).max():
        raise np.linalg.LinAlgError
    return a / 2 + a.T / 2


def _eigenvectors_of(a: Any, _: float) -> Any:
    vectors = np.linalg.eigh(_symmetric_part(a))[1]
    return (vectors * _leading_signs(vectors))[:, ::-1]


def _singular_vectors_of(a: Any) -> tuple[Any, Any]:
    """U and Vᵀ, each filled out with zeros to the shape of `a`."""
    u, _, v = np.linalg.svd(a, full_matrices=False)
    return _padded_like(a, u * _leading_signs(u)), _padded_like(a, (v.T * _leading_signs(u)).T)


def _polar_of(a: Any, epsilon: float) -> Any:
    u, _, v = np.linalg.svd(a, full_matrices=False)
    return u @ v


def _pseudo_inverse_of(a: Any, epsilon: float) -> Any:
    return np.linalg.pinv(a, max(4 * math.sqrt(min(a.shape)) * epsilon, max(a.shape) * _DOUBLE)).T


def _inverse_of(a: Any, epsilon: float) -> Any:
    """Σⱼ |aᵢⱼ bⱼᵢ| is how far row i magnifies rounding in the determinant, however rows and columns are scaled."""
    inverse = np.linalg.inv(a)
    return inverse if 128 * epsilon * np.abs(a * inverse.T).sum(axis=1).max() < 1 else np.nan


def _cofactors_of(a: Any, _: float) -> Any:
    if (determinant := np.linalg.det(a)) and np.isfinite(cofactors := determinant * np.linalg.inv(a).T).all():
        return cofactors
    u, values, v = np.linalg.svd(a)
    others = [np.delete(values, k).prod() for k in range(len(a))]
    return np.linalg.slogdet(u @ v)[0] * (u * others) @ v


def _orthonormal_of(a: Any, epsilon: float) -> Any:
    q, r = np.linalg.qr(a)
    if q.shape != a.shape or (np.abs(np.diag(r)) <= 8 * epsilon * np.abs(r).max(axis=0)).any():
        return np.nan
    return q * np.sign(np.diag(r))


def _root_of(a: Any, epsilon: float) -> Any:
    """An eigenvalue that only rounding has made negative counts as 0."""
    from scipy.linalg import schur

    size = np.abs(a).max()
    allowed = 8 * len(a) * epsilon * size
    if np.abs(a - a.T).max() <= 4 * _DOUBLE * size:
        values, vectors = np.linalg.eigh(a)
        return (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T if values[0] >= -allowed else np.nan
    t, z = schur(a, output="complex")
    for j in range(len(a)):
        t[j, j] = 0 if t[j, j].real < 0 and abs(t[j, j]) <= allowed else np.sqrt(t[j, j])
        for i in reversed(range(j)):
            both = t[i, i] + t[j, j]
            t[i, j] = (t[i, j] - t[i, i + 1 : j] @ t[i + 1 : j, j]) / both if both else 0
    root = (z @ t @ z.conj().T).real
    return root if np.abs(root @ root - a).max() <= allowed + 1e-9 * size else np.nan


def _sylvester_of(a: Any, epsilon: float) -> Any:
    """From [R, C], the X of RX + XR = C. An eigenvalue of R that is lost in rounding counts as the root of one."""
    from scipy.linalg import lapack, schur

    t, z = schur(a[:, : len(a)])
    size, diagonal = np.abs(t).max(), np.arange(len(t))
    t[diagonal, diagonal] = np.where(np.abs(np.diag(t)) <= 4 * epsilon * size, math.sqrt(epsilon) * size, np.diag(t))
    x, scale, _ = lapack.dtrsyl(t, t, z.T @ a[:, len(a) :] @ z)
    return _padded_like(a, z @ x @ z.T / scale) if size else np.nan


def _scaled_and_squared(a: Any) -> Any:
    """exp(A). The diagonal is carried as d and as e = d − 1, so that entries near 0 and near 1 keep their digits."""
    squarings = math.frexp(np.abs(a).sum(axis=0).max() + len(a))[1] + 4
    x = b = np.ldexp(a, -squarings)
    for degree in range(8, 1, -1):
        x = b + b @ x / degree
    d, e = 1 + np.diag(x), np.diag(x).copy()
    for _ in range(squarings):
        np.fill_diagonal(x, 0)
        x = x @ x + x * np.add.outer(d, d)
        d, e = d * d + np.diag(x), e * (1 + d) + np.diag(x)
        d, e = np.where(np.abs(e) < 0.5, [1 + e, e], [d, d - 1])
    np.fill_diagonal(x, d)
    return x


def _exponential_of(a: Any, _: float) -> Any:
    """Rounding moves the eigenvalues by less than `drift`. Where that could matter, the move is tried."""
    result, roots = _scaled_and_squared(a), np.sqrt(np.abs(a))
    drift = 8 * _DOUBLE * (roots * roots.T).sum(axis=0)
    moved = _scaled_and_squared(a + np.diag(drift)) if drift.max() > 1e-9 else result
    return result if np.abs(moved - result).max() <= 1e-4 * np.abs(result).max() < np.inf else np.nan


def _radius_of(a: Any, _: float) -> Any:
    """It is found again with each entry moved by a few roundings, because a defective eigenvalue magnifies those."""
    jitter = 1 + 8 * _DOUBLE * np.sin(np.arange(1, a.size + 1) ** 2).reshape(a.shape).T
    radius, moved = (np.abs(np.linalg.eigvals(x)).max() for x in (a, a * jitter))
    return radius if abs(moved - radius) <= 1e-4 * radius + 1e-7 * np.abs(a).max() else np.nan


def _radius_slope_of(a: Any, _: float) -> Any:
    """dλ = yᴴ dA x / yᴴx. A repeated eigenvalue whose vectors y and x are orthogonal has no finite slope."""
    from scipy.linalg import eig

    values, left, right = eig(a, left=True)
    k = np.argmax(np.abs(values))
    overlap = np.vdot(left[:, k], right[:, k])
    repeats = np.sum(np.abs(values - values[k]) <= 1e-5 * abs(values[k])) > 1 or abs(values[k]) <= 1e-7 * abs(a).max()
    if repeats and abs(overlap) < 1e-5:
        return np.nan
    return (np.outer(left[:, k].conj(), right[:, k]) * np.sign(values[k]).conj() / overlap).real


_OF_MATRIX: dict[str, Callable[[Any, float], Any]] = {
    "eigenvalues": lambda a, _: np.diag(np.linalg.eigvalsh(_symmetric_part(a))[::-1]),
    "eigenvectors": _eigenvectors_of,
    "singular_values": lambda a, _: _padded_like(a, np.diag(np.linalg.svd(a, compute_uv=False))),
    "left_vectors": lambda a, _: _singular_vectors_of(a)[0],
    "right_vectors": lambda a, _: _singular_vectors_of(a)[1],
    "polar": _polar_of,
    "pinv_t": _pseudo_inverse_of,
    "radius": _radius_of,
    "radius_slope": _radius_slope_of,
    "inverse": _inverse_of,
    "det": lambda a, _: np.linalg.det(a),
    "log_det": lambda a, _: np.linalg.slogdet(a)[1],
    "sign_det": lambda a, _: np.linalg.slogdet(a)[0],
    "cofactors": _cofactors_of,
    "cholesky": lambda a, _: np.linalg.cholesky(_symmetric_part(a)),
    "orthonormal": _orthonormal_of,
    "root": _root_of,
    "sylvester": _sylvester_of,
    "expm": _exponential_of,
    "fourier": lambda a, _: np.fft.fft(a @ [1, 1j]).view(float).reshape(a.shape),
}


def of_matrix(primitive: str, a: Any, epsilon: float = _DOUBLE) -> Any:
    """`epsilon` is the precision to which `a` has been rounded."""
    if primitive == "argsort":
        return np.argsort(a, axis=0, kind="stable") + 1 if len(a) * epsilon <= 2 else np.nan
    try:
        with np.errstate(all="ignore"):
            return _OF_MATRIX[primitive](a, epsilon) if np.isfinite(a).all() else np.nan
    except np.linalg.LinAlgError:
        return np.nan
