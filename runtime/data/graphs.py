"""A graph input, checked and kept sparse, and the lists of its pattern that rewrite/sparse_graphs.py reads."""

from __future__ import annotations

from typing import Any

import numpy as np

from eqc.compiler.ir.graph_encoding import RADIX
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Array

from .validation import as_numbers


def from_edges(key: str, edges: Array, nodes: int | None) -> Any:
    """Each edge may be listed once or both ways, as a row of two node numbers from 0."""
    from scipy import sparse

    if edges.ndim != 2 or edges.shape[1] != 2 or edges.dtype.kind not in "iu":
        raise DataError(f"{key} must be a list of pairs of integers, and has the shape {edges.shape}")
    if nodes is None:
        raise DataError(f"{key} does not show the number of nodes, and no other array does", "set that size")
    if (outside := ((edges < 0) | (edges >= nodes)).any(axis=1)).any():
        row = int(np.argmax(outside))
        raise DataError(f"{key} has the edge {edges[row].tolist()} in row {row}, and nodes must lie in 0..{nodes - 1}")
    one_way = sparse.csr_array((np.ones(len(edges), bool), (edges[:, 0], edges[:, 1])), shape=(nodes, nodes))
    return one_way + one_way.T


class Graph:
    """Its pattern is its edges and its diagonal, row by row."""

    def __init__(self, key: str, value: Any, nodes: int, dtype: str) -> None:
        from scipy import sparse

        matrix = value if sparse.issparse(value) else as_numbers(key, value)
        if matrix.shape != (nodes, nodes):
            raise DataError(f"{key} has the shape {matrix.shape}, and must have ({nodes}, {nodes})")
        if nodes >= 2 ** (np.finfo(dtype).nmant + 1):
            raise DataError(f"{key} has more nodes than {dtype} can number; use float64")
        matrix = sparse.csr_array(matrix)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        links = matrix != 0
        odd = sparse.csr_array(((matrix.data != 0) & (matrix.data != 1), matrix.indices, matrix.indptr), matrix.shape)
        loops = sparse.diags_array(links.diagonal(), dtype=bool)
        rules = "must be 0 or 1", "must be 0: a graph has no self-loops", "differs from its mirror image"
        for wrong, rule in zip((odd, loops, links != links.T), rules, strict=True):
            if wrong.count_nonzero():
                m, n = (int(at[0]) for at in wrong.nonzero())
                raise DataError(f"{key} has the value {matrix[m, n]} in row {m}, at [{m}, {n}], which {rule}")
        self.pattern, self.dtype = sparse.csr_array(links + sparse.eye_array(nodes, dtype=bool)), dtype
        self.pattern.sort_indices()

    def __len__(self) -> int:
        return int(self.pattern.nnz)

    def part(self, name: str) -> Array:
        columns, nodes = self.pattern.indices, self.pattern.shape[0]
        rows = np.repeat(np.arange(nodes, dtype=columns.dtype), np.diff(self.pattern.indptr))
        match name.split("_"):
            case ["from"] | ["to"]:
                values = (rows if name == "from" else columns) + 1
            case ["value"]:
                values = rows != columns
            case kind, digit:
                entries = np.flatnonzero(rows == columns) if kind == "own" else np.argsort(columns, kind="stable")
                values = entries // RADIX if digit == "high" else entries % RADIX
        return values.astype(self.dtype)


class Inputs(dict[str, Any]):
    """Makes `A.from` and the like only when a plan asks for them."""

    def __missing__(self, key: str) -> Array:
        graph, _, part = key.rpartition(".")
        return self[graph].part(part)
