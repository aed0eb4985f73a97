"""Shows that cost follows the mathematics: each case runs at one and ten times its size, in a process of its own.

python benchmarks/scaling.py [CASE...]
"""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import eqc

Case = tuple[eqc.Model, dict[str, Any]]
RNG = np.random.default_rng(0)


def recurrence(length: int) -> Case:
    text = r"""
size T, H = 32
examples i \in \{1, \dots, I\}
given x_{it} \in \mathbb{R} \quad t \in \{1, \dots, T\}
param U \in \mathbb{R}^{H \times H}
param w \in \mathbb{R}^H = 0.1
h_0 = \mathbf{0}
h_t = \tanh[U h_{t-1} + x_t w]
minimize \sum_i \|h_T\|^2
"""
    return eqc.loads(text), {"x": RNG.standard_normal((16, length))}


def _graph(edges: int, scattered: bool = False) -> dict[str, Any]:
    """An edge joins nodes whose numbers are near, unless it is `scattered`, which defeats the cache."""
    from scipy import sparse

    nodes = edges // 10
    ends = RNG.integers(0, nodes, edges, dtype=np.int32)
    others = (ends + RNG.integers(1, nodes if scattered else 500, edges, dtype=np.int32)) % nodes
    one_way = sparse.csr_array((np.ones(edges, bool), (ends, others)), shape=(nodes, nodes))
    features, labels = RNG.random((nodes, 16), np.float32), RNG.integers(0, 7, nodes)
    return {"A": one_way + one_way.T, "X": features, "y": labels, "m_fit": np.ones(nodes, bool)}


def convolution(edges: int) -> Case:
    return eqc.load("gcn"), _graph(edges)


def scattered(edges: int) -> Case:
    return eqc.load("gcn"), _graph(edges, scattered=True)


def attention(edges: int) -> Case:
    text = r"""
size N, F, C = 7
given X \in \mathbb{R}^{N \times F}
given A \in \operatorname{Graph}(N)
given y \in [C]^N
param W \in \mathbb{R}^{C \times F}
param \mathbf{a} \in \mathbb{R}^C = 0.1
param \mathbf{b} \in \mathbb{R}^C = -0.1
\operatorname{ne}[n] = \{m : A_{mn} \ne 0 \lor m = n\}
h_n = W X_n
s_{nm} = \tanh[\mathbf{a} \cdot h_n + \mathbf{b} \cdot h_m]
\alpha_{nm} = \frac{\exp[s_{nm}]}{\sum_{k \in \operatorname{ne}[n]} \exp[s_{nk}]}
z_n = \sum_{m \in \operatorname{ne}[n]} \alpha_{nm} h_m
minimize -\frac{1}{N} \sum_n \log \operatorname{softmax}_{y_n}[z_n]
"""
    return eqc.loads(text), _graph(edges)


def diagonal(size: int) -> Case:
    text = r"""
size N
given x \in \mathbb{R}^N
param s \in \mathbb{R}^N
\Sigma = \operatorname{diag}[\exp[s]]
minimize x^\top \Sigma^{-1} x + \log \det \Sigma
"""
    return eqc.loads(text), {"x": RNG.standard_normal(size)}


def cumulative(size: int) -> Case:
    text = r"""
size T
given x \in \mathbb{R}^T
param w \in \mathbb{R}^T
a_t = \sum_{s=1}^{t} w_s x_s \quad t \in [T]
b_t = \prod_{s=1}^{t} (1 + w_s / T) \quad t \in [T]
minimize \frac{1}{T} \sum_t \sin[a_t + b_t]
"""
    return eqc.loads(text), {"x": RNG.standard_normal(size)}


def evaluation(count: int) -> Case:
    """Its activations would take 16 kB an example, were they all kept."""
    data = {"x": RNG.random((count, 4), np.float32), "y": RNG.integers(0, 2, count)}
    return eqc.load("mlp", set={"D": (4, 2000, 2)}), data


CASES: dict[str, tuple[Callable[[int], Case], int, str]] = {
    "recurrence": (recurrence, 500, "steps"),
    "gcn": (convolution, 1_000_000, "edges"),
    "gcn-scattered": (scattered, 1_000_000, "edges"),
    "attention": (attention, 1_000_000, "edges"),
    "diagonal": (diagonal, 1_000_000, "rows"),
    "cumulative": (cumulative, 100_000, "terms"),
    "evaluation": (evaluation, 100_000, "examples"),
}


def measure(name: str, size: int) -> dict[str, float]:
    """A step's time is a difference of two runs, which leaves out reading the data."""
    model, data = CASES[name][0](size)

    def timed(steps: int) -> float:
        began = time.perf_counter()
        for _ in range(steps if name == "evaluation" else 0):
            model.evaluate("L", data)
        if name != "evaluation":
            model.fit(data, steps=steps)
        return time.perf_counter() - began

    first, one, steps = timed(1), timed(1), 2
    while (many := timed(1 + steps)) < max(0.5, 1.5 * one):
        steps *= 4
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"compile": first - one, "step": (many - one) / steps, "peak": peak}


def main() -> None:
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2], int(sys.argv[3]))))
        return
    print("| case | size | compiling, s | one step, ms | ratio | peak memory, MB |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as cache:
        for name in sys.argv[1:] or CASES:
            _, size, unit = CASES[name]
            results = []
            for scale in (0.01, 1, 10):  # the first run compiles the support code that the others share
                command = [sys.executable, __file__, "--one", name, str(int(size * scale))]
                results.append(json.loads(subprocess.check_output(command, env=os.environ | {"EQC_CACHE": cache})))
            for scale, result in zip((1, 10), results[1:], strict=True):
                figures = (
                    f"{result['compile']:.1f} | {result['step'] * 1e3:.3g} | {result['step'] / results[1]['step']:.1f}"
                )
                print(f"| {name} | {size * scale:,} {unit} | {figures} | {result['peak']:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
