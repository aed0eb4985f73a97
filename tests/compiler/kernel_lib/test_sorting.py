"""Sorting and the K largest, at sizes on both sides of the change of method."""

import numpy as np
import pytest

import eqc
from support.differences import labels

TEXT = r"""
size N, K
examples i \in \{1, \dots, I\}
given \mathbf{z}_i \in \mathbb{R}^N
\mathbf{a}_i = \operatorname{argsort}[\mathbf{z}_i]
\mathbf{b}_i = \operatorname{argtopk}[\mathbf{z}_i, K]
\mathbf{s}_i = \operatorname{sort}[\mathbf{z}_i]
L = \sum_{i,r} r s_{ir} + \sum_{i,r} 2 r \operatorname{topk}_r[\mathbf{z}_i, K]
"""


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("size", "count"), [(7, 3), (33, 32), (100_000, 60_000)])
def test_order_and_gradient_with_ties(size, count, backend):
    model, z = eqc.loads(TEXT, backend=backend, set={"N": size, "K": count}), labels(size // 2, 3, size) / 4
    rising, falling = (np.argsort(side * z, kind="stable") for side in (1, -1))
    np.testing.assert_array_equal(model.evaluate("a", {"z": z}), rising)
    np.testing.assert_array_equal(model.evaluate("b", {"z": z}), falling[:, :count])
    np.testing.assert_array_equal(model.evaluate("s", {"z": z}), np.sort(z))
    up, down = (np.argsort(order) + 1 for order in (rising, falling))
    np.testing.assert_array_equal(model.gradient("L", {"z": z}, wrt=["z"])["z"], up + 2 * down * (down <= count))


@pytest.mark.parametrize("longest", [9, 50])
def test_sequences_of_different_lengths(longest):
    model, rows = eqc.loads(TEXT, backend="numpy", set={"K": 1}), [labels(99, size) for size in (longest, 3, 8)]
    for found, row in zip(model.evaluate("s", {"z": rows}), rows, strict=True):
        np.testing.assert_array_equal(found[: len(row)], np.sort(row))
