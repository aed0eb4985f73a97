"""The workloads: a spec in models/, its sizes, its batch size, and random data of the right shape."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Data = dict[str, Any]
Maker = Callable[[np.random.Generator], Data]
EXAMPLES = 4096


@dataclass(frozen=True)
class Workload:
    model: str
    """The name of the spec, and of its twins in in_torch.py and in_jax.py."""
    batch: int | None
    maker: Maker
    sizes: dict[str, int] = field(default_factory=dict)
    is_random: bool = False
    """The loss depends on draws, so the systems agree on it only roughly."""

    @property
    def spec(self) -> Path:
        return Path(__file__).parent / "models" / f"{self.model}.eq"

    def data(self) -> Data:
        return self.maker(np.random.default_rng(0))


def _normal(rng: np.random.Generator, *shape: int) -> Any:
    return rng.standard_normal(shape, np.float32)


def _labelled(*shape: int) -> Maker:
    return lambda rng: {"x": _normal(rng, EXAMPLES, *shape), "y": rng.integers(0, 10, EXAMPLES)}


def _pairs(*shape: int) -> Maker:
    return lambda rng: {key: _normal(rng, EXAMPLES, *shape) for key in "xy"}


def _tokens(length: int) -> Maker:
    return lambda rng: {key: rng.integers(0, 65, (EXAMPLES, length)) for key in "xy"}


def _table(rows: int, columns: int) -> Maker:
    return lambda rng: {"X": _normal(rng, rows, columns), "y": rng.integers(0, 7, rows)}


def _graph(nodes: int, edges: int, features: int) -> Maker:
    def make(rng: np.random.Generator) -> Data:
        from scipy import sparse

        links = sparse.coo_array((np.ones(edges // 2), rng.integers(0, nodes, (2, edges // 2))), (nodes, nodes))
        upper = sparse.triu(links + links.T, 1) != 0
        return {**_table(nodes, features)(rng), "A": sparse.csr_array(upper + upper.T)}

    return make


def _images(rng: np.random.Generator) -> Data:
    return {"x": (rng.random((EXAMPLES, 784), np.float32) < 0.2).astype(np.float32)}


def _ratings(rng: np.random.Generator) -> Data:
    return {"u": rng.integers(0, 2000, EXAMPLES), "v": rng.integers(0, 3000, EXAMPLES), "y": _normal(rng, EXAMPLES)}


def with_loops(graph: Any) -> Any:
    """A + I, by rows, which is what the twins sum over."""
    from scipy import sparse

    return sparse.csr_array(graph + sparse.eye_array(graph.shape[0]), dtype=np.float32).sorted_indices()


WORKLOADS = {
    "curve": Workload("curve", 32, _pairs()),
    "mlp-small": Workload("mlp", 100, _labelled(40), {"H": 100}),
    "mlp-wide": Workload("mlp", 256, _labelled(784), {"H": 512}),
    "mlp-odd": Workload("mlp", 50, _labelled(53), {"H": 97}),
    "mlp-few": Workload("mlp", 4, _labelled(256), {"H": 256}),
    "rows": Workload("rows", None, _table(1000, 90)),
    "lion": Workload("lion", 96, _labelled(120), is_random=True),
    "conv1d": Workload("conv1d", 100, _labelled(1, 40)),
    "conv2d": Workload("conv2d", 64, _labelled(1, 28, 28)),
    "resnet": Workload("resnet", 32, _labelled(3, 16, 16)),
    "lstm": Workload("lstm", 32, _labelled(40, 8)),
    "gru": Workload("gru", 50, _labelled(30, 11)),
    "transformer": Workload("transformer", 16, _tokens(64), {"D": 64, "H": 4}),
    "transformer-few": Workload("transformer", 4, _tokens(100), {"D": 96, "H": 3}),
    "gcn": Workload("gcn", None, _graph(2708, 10556, 1433)),
    "gat": Workload("gat", None, _graph(5000, 100_000, 50)),
    "vae": Workload("vae", 128, _images, is_random=True),
    "contrastive": Workload("contrastive", 256, _pairs(100)),
    "embedding": Workload("embedding", 512, _ratings),
}
