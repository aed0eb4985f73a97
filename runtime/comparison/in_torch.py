"""Runs a PyTorch module or function in double precision, and records what it computes, forward and backward."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode

from eqc.runtime.manifest import Array

from .implementation import Call, Implementation, Run, rounding_of


class _Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.computed: list[Array] = []

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operator(*args, **kwargs or {})
        for x in () if operator.is_view else result if isinstance(result, tuple | list) else [result]:
            if torch.is_tensor(x) and x.layout == torch.strided and x.dtype in (torch.float64, torch.float32):
                self.computed.append(_array(x))
        return result


def _array(x: Any) -> Array:
    return x.detach().cpu().resolve_neg().numpy().copy() if torch.is_tensor(x) else np.asarray(x)


def _tensors(arrays: Mapping[str, Array]) -> dict[str, Any]:
    return {name: torch.tensor(x, requires_grad=x.dtype.kind == "f") for name, x in arrays.items()}


class TorchFunction(Implementation):
    def _with(self, weights: Mapping[str, Array]) -> dict[str, Any]:
        return _tensors(weights)

    def run(self, call: Call, weights: Mapping[str, Array], inputs: Mapping[str, Array]) -> Run:
        """What it creates is double too. Attention is taken step by step, so that its weights can be seen."""
        own, given, default = self._with(weights), _tensors(inputs), torch.get_default_dtype()
        torch.set_default_dtype(torch.float64)
        try:
            with torch.enable_grad(), torch.random.fork_rng([]), sdpa_kernel(SDPBackend.MATH), _Recorder() as forward:
                results = call(self.function, own, {name: x.clone() for name, x in given.items()})
        finally:
            torch.set_default_dtype(default)

        def pullback(cotangents: Mapping[str, Array]) -> tuple[dict[str, Array], dict[str, Array], Sequence[Array]]:
            leaves = [x for x in (*own.values(), *given.values()) if x.requires_grad]
            reached = [key for key in cotangents if getattr(results[key], "requires_grad", False)]
            seeds = [torch.tensor(cotangents[key]).to(results[key]) for key in reached]
            with _Recorder() as backward:
                if reached:
                    torch.autograd.backward([results[key] for key in reached], seeds, inputs=leaves)
            by_weights, by_inputs = (
                {
                    k: np.zeros(x.shape) if x.grad is None else _array(x.grad.to_dense())
                    for k, x in side.items()
                    if x.requires_grad
                }
                for side in (own, given)
            )
            return by_weights, by_inputs, backward.computed

        arrays = {key: _array(value) for key, value in results.items()}
        return Run(arrays, forward.computed, pullback, rounding_of([*forward.computed, *arrays.values()]))


class TorchModule(TorchFunction):
    """It works on a copy, in evaluation mode."""

    def __init__(self, module: Any, call: Callable[..., Any] | None) -> None:
        self.module = deepcopy(module).cpu().double().eval()
        self.function = partial(call, self.module) if call else self.module
        self.signature = self.function if call else self.module.forward
        self.own = dict(self.module.named_buffers()) | dict(self.module.named_parameters())
        self.weights = {name: _array(x) for name, x in self.own.items()}
        self.trained = [name for name, x in self.module.named_parameters() if x.is_floating_point()]
        every = (
            *self.module.named_parameters(remove_duplicate=False),
            *self.module.named_buffers(remove_duplicate=False),
        )
        first = {id(x): name for name, x in self.own.items()}
        self.aliases = {name: first[id(x)] for name, x in every}

    def _with(self, weights: Mapping[str, Array]) -> dict[str, Any]:
        with torch.no_grad():
            for name, x in self.own.items():
                x.copy_(torch.as_tensor(weights[name])).requires_grad_(name in self.trained).grad = None
        return self.own
