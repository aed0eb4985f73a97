"""Each model in PyTorch, with its fused layers and its fused Adam.

A twin takes the parameters and a batch, and gives the loss.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from types import SimpleNamespace as Named

import numpy as np
import torch
from torch.nn import functional as fn
from workloads import Data, Workload, with_loops


def curve(p, d):
    u = p.a + p.b * d.x
    return fn.mse_loss(torch.sin(u) * torch.exp(u * u / -32), d.y)


def mlp(p, d):
    h = fn.linear(fn.linear(d.x, p.U, p.a).relu_(), p.V, p.b).relu_()
    return fn.cross_entropy(fn.linear(h, p.W, p.c), d.y)


def rows(p, d):
    return fn.cross_entropy(torch.addmm(p.b, torch.addmm(p.a, d.X, p.U).tanh_(), p.V).tanh_() @ p.W, d.y)


def lion(p, d):
    h = fn.dropout(fn.gelu(fn.linear(fn.dropout(fn.gelu(fn.linear(d.x, p.U)), 0.1), p.V)), 0.1)
    return fn.cross_entropy(fn.linear(h, p.W), d.y)


def conv1d(p, d):
    h = d.x
    for kernel, bias in ((p.A, p.a), (p.B, p.b), (p.E, p.e)):
        h = fn.conv1d(h, kernel, bias, 2).relu_()
    return fn.cross_entropy(fn.linear(h.flatten(1), p.W, p.w), d.y)


def conv2d(p, d):
    h = d.x
    for kernel, bias in ((p.A, p.a), (p.B, p.b)):
        h = fn.max_pool2d(fn.conv2d(h, kernel, bias), 2).relu_()
    return fn.cross_entropy(fn.linear(fn.linear(h.flatten(1), p.U, p.u).relu_(), p.W, p.w), d.y)


def resnet(p, d):
    u = fn.conv2d(d.x, p.A, padding=1)
    r = u + fn.conv2d(fn.batch_norm(u, None, None, p.g, p.b, True).relu_(), p.B, padding=1)
    return fn.cross_entropy(fn.linear(r.relu_().mean((2, 3)), p.W), d.y)


def _recurrent(cell, start, p, d):
    weights = [p.A.flatten(0, 1), p.B.flatten(0, 1), p.b.flatten(), p.b.new_zeros(p.b.numel())]
    last = cell(d.x, start, weights, True, 1, 0.0, True, False, True)[1][0]
    return fn.cross_entropy(fn.linear(last, p.W), d.y)


def lstm(p, d):
    return _recurrent(torch.lstm, [p.W.new_zeros(1, len(d.x), p.W.shape[1])] * 2, p, d)


def gru(p, d):
    return _recurrent(torch.gru, p.W.new_zeros(1, len(d.x), p.W.shape[1]), p, d)


def transformer(p, d):
    z = fn.embedding(d.x, p.E) + p.P
    for qkv, out, up, down in zip(p.W_qkv, p.W_o, p.A, p.B, strict=True):
        q, k, v = (fn.layer_norm(z, z.shape[2:]) @ qkv).unflatten(2, (3, *out.shape[:2])).permute(2, 0, 3, 1, 4)
        z = z + fn.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2) @ out.flatten(0, 1)
        z = z + fn.gelu(fn.layer_norm(z, z.shape[2:]) @ up) @ down
    return fn.cross_entropy((z @ p.Y).flatten(0, 1), d.y.flatten())


class _Symmetric(torch.autograd.Function):
    """A product with a sparse matrix that is its own transpose."""

    @staticmethod
    def forward(context, matrix, h):
        context.matrix = matrix
        return matrix @ h

    @staticmethod
    def backward(context, gradient):
        return None, context.matrix @ gradient


def gcn(p, d):
    return fn.cross_entropy(_Symmetric.apply(d.S, _Symmetric.apply(d.S, d.X @ p.U).relu() @ p.W), d.y)


def gat(p, d):
    z = d.X @ p.U
    e = fn.leaky_relu((z @ p.a).index_select(0, d.row) + (z @ p.b).index_select(0, d.column), 0.2).exp()
    sums = torch.zeros_like(z).index_add_(0, d.row, e[:, None] * z.index_select(0, d.column))
    return fn.cross_entropy((sums / z.new_zeros(len(z)).index_add_(0, d.row, e)[:, None]).relu() @ p.W, d.y)


def vae(p, d):
    h = fn.linear(d.x, p.A, p.a).relu_()
    m, s = fn.linear(h, p.M), fn.linear(h, p.S)
    logits = fn.linear(fn.linear(m + (s / 2).exp() * torch.randn_like(m), p.B, p.b).relu_(), p.C, p.c)
    misfit = fn.binary_cross_entropy_with_logits(logits, d.x, reduction="sum")
    return (misfit + (s.exp() + m * m - 1 - s).sum() / 2) / len(d.x)


def contrastive(p, d):
    return fn.cross_entropy(
        fn.linear(d.x, p.U).tanh() @ fn.linear(d.y, p.V).tanh().T, torch.arange(len(d.x), device=d.x.device)
    )


def embedding(p, d):
    return fn.mse_loss((fn.embedding(d.u, p.P) * fn.embedding(d.v, p.Q)).sum(1), d.y)


class _Lion(torch.optim.Optimizer):
    def __init__(self, params):
        super().__init__(params, {})
        self.params, self.moments = params, [torch.zeros_like(param) for param in params]

    @torch.no_grad()
    def step(self):
        gradients = [param.grad for param in self.params]
        torch._foreach_add_(
            self.params, torch._foreach_sign(torch._foreach_lerp(self.moments, gradients, 0.1)), alpha=-1e-4
        )
        torch._foreach_lerp_(self.moments, gradients, 0.01)


def _tensor(array):
    tensor = torch.tensor(array)
    return (
        tensor.contiguous(memory_format=torch.channels_last)
        if array.ndim == 4 and array.shape[2] == array.shape[3]
        else tensor
    )


def trainer(
    workload: Workload, params: Data, data: Data, batches: np.ndarray, compiled: bool, device: str
) -> Callable[[int], float]:
    """Gives a function that takes some steps, and returns the last one's loss."""
    torch.set_flush_denormal(True)
    torch.backends.cudnn.allow_tf32 = False  # both sides compute in float32
    trained = {key: _tensor(value).to(device).requires_grad_() for key, value in params.items()}
    arrays = {key: torch.from_numpy(value) for key, value in data.items() if key != "A"}
    if "A" in data:
        graph = with_loops(data["A"])
        arrays["row"], arrays["column"] = (torch.from_numpy(ends).long() for ends in graph.tocoo().coords)
        scale = torch.from_numpy(graph.sum(1)).rsqrt()
        weights = scale[arrays["row"]] * scale[arrays["column"]]
        arrays["S"] = torch.sparse_csr_tensor(graph.indptr, graph.indices, weights, graph.shape)
    arrays = {key: array.to(device) for key, array in arrays.items()}
    model, params = globals()[workload.model], list(trained.values())
    return training(workload, lambda batch: model(Named(**trained), Named(**batch)), params, arrays, batches, compiled)


def training(
    workload: Workload, model: Callable, params: list, arrays: Data, batches: np.ndarray, compiled: bool = False
) -> Callable[[int], float]:
    """`model` gives the loss of a batch."""
    optimiser = _Lion(params) if workload.model == "lion" else torch.optim.Adam(params, fused=True)
    chosen = torch.from_numpy(batches).to(params[0].device).unbind()

    def loss_of(rows):
        return model({key: array.index_select(0, rows) for key, array in arrays.items()} if workload.batch else arrays)

    loss_of = torch.compile(loss_of, dynamic=False) if compiled else loss_of

    def train(steps: int) -> float:
        loss = torch.tensor(math.nan)
        for step in range(steps):
            optimiser.zero_grad()
            (loss := loss_of(chosen[step % len(chosen)])).backward()
            optimiser.step()
        return loss.item()

    return train
