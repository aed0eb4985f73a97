"""The models of large.py in PyTorch and in JAX, each with the layers and the layout that its framework does best."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from large_jobs import HEADS, WIDTH, Job


def _gpt(p: list[Any], x: Any, norm: Any, attend: Any, gelu: Any) -> Any:
    h = p[0][x] + p[1][: x.shape[1]]
    for k in range(4, len(p), 12):
        qkv, b_qkv, out, b_out, up, b_up, down, b_down, g1, b1, g2, b2 = p[k : k + 12]
        mixed = attend((norm(h, g1, b1) @ qkv + b_qkv).reshape(*x.shape, 3, HEADS, -1))
        h = h + mixed.reshape(h.shape) @ out + b_out
        h = h + gelu(norm(h, g2, b2) @ up + b_up) @ down + b_down
    return norm(h, p[2], p[3]) @ p[0].T


def _covariance(p: list[Any], x: Any, library: Any) -> Any:
    squares = (x * x).sum(1)
    distances = squares[:, None] + squares - 2 * x @ x.T
    return library.exp(-library.exp(p[0][0]) * distances) + library.exp(p[0][1]) * library.eye(len(x))


def in_torch(job: Job, device: str, steps: int) -> Callable[[], object]:
    import torch
    from torch.nn import functional

    def channels_last(x: Any) -> Any:
        return x.to(memory_format=torch.channels_last) if x.ndim == 4 else x

    torch.backends.cudnn.allow_tf32 = False  # both sides compute in float32
    x, y = (torch.tensor(array, device=device) for array in job.data())
    p = [channels_last(torch.from_numpy(weight).to(device)).requires_grad_() for weight in job.weights()]

    def attend(qkv: Any) -> Any:
        return functional.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4), is_causal=True).transpose(1, 2)

    def norm(h: Any, scale: Any, shift: Any) -> Any:
        return functional.layer_norm(h, (WIDTH,), scale, shift)

    def forward() -> Any:
        if job.model == "gpt":
            return _gpt(p, x, norm, attend, lambda h: functional.gelu(h, approximate="tanh"))
        h = channels_last(x)
        if job.model == "separable":
            for k in range(0, 6, 2):
                h = functional.conv2d(h, p[k], padding=1, groups=len(p[k])).relu()
                h = functional.conv2d(h, p[k + 1]).relu()
            return h.mean((2, 3)) @ p[-1]
        for k in range(6):
            h = functional.conv2d(h, p[2 * k], p[2 * k + 1], padding=1).relu()
            h = functional.max_pool2d(h, 2) if k % 2 else h
        return h.flatten(1) @ p[-1]

    def loss() -> Any:
        if job.model == "process":
            with torch.device(device):
                factor = torch.linalg.cholesky(_covariance(p, x, torch))
            return y @ torch.cholesky_solve(y[:, None], factor)[:, 0] / 2 + factor.diagonal().log().sum()
        f = forward()
        return functional.cross_entropy(f[:, :-1].flatten(0, 1) if f.ndim == 3 else f, y.flatten())

    def train() -> float:
        for _ in range(steps):
            optimiser.zero_grad()
            (last := loss()).backward()
            optimiser.step()
        return last.item()

    optimiser = torch.optim.Adam(p, 1e-5, fused=True)
    return train if job.trains else torch.inference_mode()(lambda: forward().cpu())


def in_jax(job: Job) -> Callable[[], object]:
    import jax
    import optax
    from jax import lax, nn
    from jax import numpy as jnp

    x, y = map(jax.device_put, job.data())
    p = jax.device_put([w.transpose(2, 3, 1, 0) if w.ndim == 4 else w for w in job.weights()])

    def attend(qkv: Any) -> Any:
        return nn.dot_product_attention(qkv[:, :, 0], qkv[:, :, 1], qkv[:, :, 2], is_causal=True)

    def convolved(h: Any, w: Any) -> Any:
        layout, groups = ("NHWC", "HWIO", "NHWC"), h.shape[-1] // w.shape[2]
        return lax.conv_general_dilated(h, w, (1, 1), "SAME", dimension_numbers=layout, feature_group_count=groups)

    def forward(p: list[Any], x: Any) -> Any:
        if job.model == "gpt":
            return _gpt(p, x, lambda h, scale, shift: nn.standardize(h) * scale + shift, attend, nn.gelu)
        h = x.transpose(0, 2, 3, 1)
        if job.model == "separable":
            for w in p[:-1]:
                h = nn.relu(convolved(h, w))
            return h.mean((1, 2)) @ p[-1]
        for k in range(6):
            h = nn.relu(convolved(h, p[2 * k]) + p[2 * k + 1])
            count, side, _, channels = h.shape
            h = h.reshape(count, side // 2, 2, side // 2, 2, channels).max((2, 4)) if k % 2 else h
        return h.reshape(len(h), -1) @ p[-1]

    def loss(p: list[Any], x: Any, y: Any) -> Any:
        if job.model == "process":
            factor = jnp.linalg.cholesky(_covariance(p, x, jnp))
            return y @ jax.scipy.linalg.cho_solve((factor, True), y) / 2 + jnp.log(factor.diagonal()).sum()
        f = forward(p, x)
        return optax.softmax_cross_entropy_with_integer_labels(f[:, :-1] if f.ndim == 3 else f, y).mean()

    if not job.trains:
        evaluate = jax.jit(forward)
        return lambda: evaluate(p, x).block_until_ready()
    adam = optax.adam(1e-5)
    state = [p, adam.init(p)]

    def advance(p: list[Any], moments: Any, x: Any, y: Any) -> Any:
        updates, moments = adam.update(jax.grad(loss)(p, x, y), moments)
        return optax.apply_updates(p, updates), moments

    compiled = jax.jit(advance, donate_argnums=(0, 1))

    def step() -> None:
        state[:] = jax.block_until_ready(compiled(*state, x, y))

    return step
