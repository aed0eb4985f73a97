"""The objective's second-order model about a point, along the directions that are free."""

from __future__ import annotations

import numpy as np

from eqc.runtime.manifest import Array

from .problem import Local

_FLAT_JACOBIAN, _FLAT_HESSIAN = 1e-11, 1e-13
"""A singular value or an eigenvalue below this fraction of the largest is rounding."""
_IN_A_FLAT_DIRECTION = 1e-5


class Quadratic:
    """Each direction is first scaled to the curvature 1, so that the parameters' units do not matter."""

    def __init__(self, local: Local, free: Array) -> None:
        self.local = local
        sizes = np.sqrt(np.abs(np.einsum("pk,pq,qk->k", free, local.curvature, free, optimize=True)))
        basis = free / np.where(sizes > 0, sizes, 1)
        if local.jacobian is not None:  # its square would lose half of the digits
            padding = np.zeros((max(0, free.shape[1] - len(local.jacobian)), free.shape[1]))
            _, singular, rows = np.linalg.svd(np.vstack([local.jacobian @ basis, padding]), full_matrices=False)
            self.values, vectors, least = 2 * singular**2, rows.T, _FLAT_JACOBIAN**2
        else:
            (self.values, vectors), least = np.linalg.eigh(basis.T @ local.curvature @ basis), _FLAT_HESSIAN
        self.is_curved = np.abs(self.values) > least * np.abs(self.values).max(initial=0)
        self.axes = basis @ vectors
        self.slopes = local.gradient @ self.axes
        lengths = self.slopes[self.is_curved] / np.abs(self.values[self.is_curved])
        self.step = -self.axes[:, self.is_curved] @ lengths
        """Newton's, with each curvature made positive."""
        self.gain = float(lengths @ self.slopes[self.is_curved]) / 2
        """How far that would lower the objective."""

    @property
    def is_minimum(self) -> bool:
        return bool((self.values[self.is_curved] > 0).all())

    @property
    def is_flat(self) -> bool:
        return not self.is_curved.all()

    @property
    def has_level_slope(self) -> bool:
        """Does the objective still fall along a direction in which it does not curve?"""
        reach = np.abs(self.local.point) @ np.abs(np.linalg.pinv(self.axes)).T + np.sqrt(abs(self.local.value))
        return (
            bool((np.abs(self.slopes) * reach > 1e-7 * abs(self.local.value))[~self.is_curved].any())
            and self.local.jacobian is None
        )

    @property
    def rank(self) -> int:
        return int(self.is_curved.sum())

    def frame(self) -> Array:
        """Columns along which the curvature is about 1."""
        floor = np.abs(self.values).max(initial=0) * _FLAT_HESSIAN
        return self.axes / np.sqrt(np.where(self.is_curved, np.maximum(np.abs(self.values), floor), 1))

    def inverse_root(self) -> Array:
        """The R for which R Rᵀ is the inverse of the curvature, where it has one."""
        return self.axes[:, self.is_curved] / np.sqrt(np.abs(self.values[self.is_curved]))

    def is_undetermined(self, slopes: Array) -> Array:
        """For each row of derivatives: does that quantity change along a direction in which the objective does not?"""
        along = slopes @ self.axes
        flat, whole = (np.linalg.norm(x, axis=-1) for x in (along[:, ~self.is_curved], along))
        return flat > _IN_A_FLAT_DIRECTION * whole
