"""Each model in JAX, with the whole step compiled. A twin takes the parameters and a batch, and gives the loss."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace as Named

import jax
import numpy as np
import optax
from jax import lax, nn
from jax import numpy as jnp
from workloads import Data, Workload, with_loops


def _misfit(logits, y):
    return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean()


def curve(p, d):
    u = p.a + p.b * d.x
    return jnp.mean((jnp.sin(u) * jnp.exp(u * u / -32) - d.y) ** 2)


def mlp(p, d):
    return _misfit(nn.relu(nn.relu(d.x @ p.U + p.a) @ p.V + p.b) @ p.W + p.c, d.y)


def rows(p, d):
    return _misfit(jnp.tanh(jnp.tanh(d.X @ p.U + p.a) @ p.V + p.b) @ p.W, d.y)


def lion(p, d):
    h = d.x
    for weights, key in zip((p.U, p.V), jax.random.split(d.key), strict=True):
        h = nn.gelu(h @ weights, approximate=False)
        h = jnp.where(jax.random.bernoulli(key, 0.9, h.shape), h / 0.9, 0)
    return _misfit(h @ p.W, d.y)


def conv1d(p, d):
    h = d.x.swapaxes(1, 2)
    for kernel, bias in ((p.A, p.a), (p.B, p.b), (p.E, p.e)):
        h = nn.relu(lax.conv_general_dilated(h, kernel, (2,), "VALID", dimension_numbers=("NWC", "WIO", "NWC")) + bias)
    return _misfit(h.swapaxes(1, 2).reshape(len(h), -1) @ p.W + p.w, d.y)


def _convolve(h, kernel, padding):
    return lax.conv_general_dilated(h, kernel, (1, 1), padding, dimension_numbers=("NHWC", "HWIO", "NHWC"))


def conv2d(p, d):
    h = jnp.moveaxis(d.x, 1, 3)
    for kernel, bias in ((p.A, p.a), (p.B, p.b)):
        h = _convolve(h, kernel, "VALID")
        half = h.shape[1] // 2
        h = nn.relu(h.reshape(len(h), half, 2, half, 2, -1).max((2, 4)) + bias)
    return _misfit(nn.relu(jnp.moveaxis(h, 3, 1).reshape(len(h), -1) @ p.U + p.u) @ p.W + p.w, d.y)


def resnet(p, d):
    u = _convolve(jnp.moveaxis(d.x, 1, 3), p.A, "SAME")
    r = u + _convolve(nn.relu(p.g * nn.standardize(u, (0, 1, 2), epsilon=1e-5) + p.b), p.B, "SAME")
    return _misfit(nn.relu(r).mean((1, 2)) @ p.W, d.y)


def _recurrent(cell, parts, p, d):
    """`cell` takes the state, whose first part is h, and the products with the input and with h."""
    start = [jnp.zeros((len(d.x), len(p.W)))] * parts
    inputs = d.x.swapaxes(0, 1) @ p.A + p.b.ravel()
    state, _ = lax.scan(lambda state, x: (cell(state, x, state[0] @ p.B), None), start, inputs)
    return _misfit(state[0] @ p.W, d.y)


def lstm(p, d):
    def cell(state, from_x, from_h):
        enter, keep, new, show = jnp.split(from_x + from_h, 4, 1)
        c = nn.sigmoid(keep) * state[1] + nn.sigmoid(enter) * jnp.tanh(new)
        return [nn.sigmoid(show) * jnp.tanh(c), c]

    return _recurrent(cell, 2, p, d)


def gru(p, d):
    def cell(state, from_x, from_h):
        x, h = jnp.split(from_x, 3, 1), jnp.split(from_h, 3, 1)
        z = nn.sigmoid(x[1] + h[1])
        return [z * state[0] + (1 - z) * jnp.tanh(x[2] + nn.sigmoid(x[0] + h[0]) * h[2])]

    return _recurrent(cell, 1, p, d)


def transformer(p, d):
    z = (p.E[d.x] + p.P).reshape(d.x.size, -1)
    for qkv, out, up, down in zip(p.W_qkv, p.W_o, p.A, p.B, strict=True):
        q, k, v = jnp.unstack((nn.standardize(z, epsilon=1e-5) @ qkv).reshape(*d.x.shape, 3, *out.shape[:2]), axis=2)
        z += nn.dot_product_attention(q, k, v, is_causal=True).reshape(z.shape) @ out.reshape(z.shape[1], -1)
        z += nn.gelu(nn.standardize(z, epsilon=1e-5) @ up, approximate=False) @ down
    return _misfit(z @ p.Y, d.y.ravel())


def _by_row(terms, d):
    return jax.ops.segment_sum(terms, d.row, len(d.y), indices_are_sorted=True)


def gcn(p, d):
    h = nn.relu(_by_row(d.weight[:, None] * (d.X @ p.U)[d.column], d))
    return _misfit(_by_row(d.weight[:, None] * (h @ p.W)[d.column], d), d.y)


def gat(p, d):
    z = d.X @ p.U
    e = jnp.exp(nn.leaky_relu((z @ p.a)[d.row] + (z @ p.b)[d.column], 0.2))
    return _misfit(nn.relu(_by_row(e[:, None] * z[d.column], d) / _by_row(e, d)[:, None]) @ p.W, d.y)


def vae(p, d):
    h = nn.relu(d.x @ p.A + p.a)
    m, s = h @ p.M, h @ p.S
    logits = nn.relu((m + jnp.exp(s / 2) * jax.random.normal(d.key, m.shape)) @ p.B + p.b) @ p.C + p.c
    return (optax.sigmoid_binary_cross_entropy(logits, d.x).sum() + (jnp.exp(s) + m * m - 1 - s).sum() / 2) / len(d.x)


def contrastive(p, d):
    return _misfit(jnp.tanh(d.x @ p.U) @ jnp.tanh(d.y @ p.V).T, jnp.arange(len(d.x)))


def embedding(p, d):
    return jnp.mean(((p.P[d.u] * p.Q[d.v]).sum(1) - d.y) ** 2)


def _as_is_usual(model: str, value: np.ndarray) -> np.ndarray:
    """JAX is fastest with the inputs of a layer first and its outputs last."""
    if value.ndim < 2 or model in ("rows", "transformer", "gcn", "gat", "embedding"):
        return value
    if model in ("lstm", "gru"):
        return value.reshape(-1, value.shape[-1]).T
    return value.transpose(*range(2, value.ndim), 1, 0)


def trainer(workload: Workload, params: Data, data: Data, batches: np.ndarray, scan: int) -> Callable[[int], float]:
    """Gives a function that takes some steps, `scan` to a compiled call, and returns the last one's loss."""
    params = {key: _as_is_usual(workload.model, value) for key, value in params.items()}
    arrays = {key: value for key, value in data.items() if key != "A"}
    if "A" in data:
        graph = with_loops(data["A"])
        (row, column), scale = graph.tocoo().coords, graph.sum(1) ** -0.5
        arrays |= {"row": row, "column": column, "weight": scale[row] * scale[column]}
    model = globals()[workload.model]
    return training(
        workload, lambda params, batch: model(Named(**params), Named(**batch)), params, arrays, batches, scan
    )


def training(
    workload: Workload, model: Callable, params: Data, arrays: Data, batches: np.ndarray, scan: int
) -> Callable[[int], float]:
    """`model` gives the loss of the parameters on a batch, which also has a random key."""
    optimiser = optax.lion(1e-4, weight_decay=0) if workload.model == "lion" else optax.adam(1e-3)
    leaves, tree = jax.tree.flatten(jax.device_put((params, optimiser.init(params))))

    def step(leaves, arrays, batches):
        params, state = jax.tree.unflatten(tree, leaves)
        rows, key = batches[state[0].count % len(batches)], jax.random.fold_in(jax.random.key(0), state[0].count)
        batch = {"key": key, **{name: array[rows] if workload.batch else array for name, array in arrays.items()}}
        loss, gradients = jax.value_and_grad(model)(params, batch)
        updates, state = optimiser.update(gradients, state, params)
        return jax.tree.leaves((optax.apply_updates(params, updates), state)), loss

    def steps(leaves, *given):
        leaves, losses = lax.scan(lambda leaves, _: step(leaves, *given), leaves, length=scan)
        return leaves, losses[-1]

    call, given = jax.jit(steps if scan > 1 else step, donate_argnums=0), jax.device_put((arrays, batches))

    def train(count: int) -> float:
        nonlocal leaves
        for _ in range(count // scan):
            leaves, loss = call(leaves, *given)
        return float(loss)

    return train
