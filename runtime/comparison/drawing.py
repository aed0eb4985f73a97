"""Random members of the sets that a spec declares."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eqc.compiler.ir.kinds import SetKind
from eqc.runtime.manifest import Array, Values

_WIDEST_RANGE = 5
"""How many whole numbers are drawn from, where the set has no end."""


def drawn(values: Values, shape: Sequence[int], rng: np.random.Generator, scale: float = 1.0) -> Array:
    normal = rng.standard_normal(shape)
    match values.kind:
        case SetKind.SIMPLEX:
            return np.exp(normal) / np.exp(normal).sum(-1, keepdims=True)
        case SetKind.SYM:
            return scale * (normal + normal.mT) / 2
        case SetKind.SPD:
            return normal @ normal.mT / shape[-1] + np.eye(shape[-1])
        case SetKind.ORTH:
            return np.linalg.qr(normal).Q
        case SetKind.PERM:
            return np.eye(shape[-1], dtype=np.int64)[normal[..., 0].argsort(-1)]
        case SetKind.GRAPH:  # a path is part of it, so that each node has neighbours
            upper = np.triu((normal > 0.5) | np.eye(shape[-1], k=1, dtype=bool), 1)
            return (upper | upper.mT).astype(np.int64)
    if values.members:
        return rng.choice(np.array(values.members, np.int64), shape)
    lo, hi = values.lo, values.hi
    if values.is_integer:
        first = int(lo if lo is not None else hi - _WIDEST_RANGE if hi is not None else -_WIDEST_RANGE // 2)
        return rng.integers(first, first + _WIDEST_RANGE if hi is None else int(hi) + 1, shape)
    if lo is not None and hi is not None and np.isfinite([lo, hi]).all():
        return lo + (hi - lo) * rng.uniform(0.05, 0.95, shape)
    if lo is not None and np.isfinite(lo):
        return lo + np.exp(normal / 2)
    return hi - np.exp(normal / 2) if hi is not None and np.isfinite(hi) else scale * normal
