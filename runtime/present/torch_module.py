"""A model as a `torch.nn.Module`, whose forward and backward passes are eqc's own kernels."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from eqc.compiler.driver.entry_points import COTANGENT
from eqc.compiler.ir.kinds import Role
from eqc.compiler.kernel_lib.abi import Position
from eqc.runtime import evaluation, feeding
from eqc.runtime.data.graphs import Inputs
from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import RequestKind
from eqc.runtime.session import Session, Stream


class _Call:
    """One evaluation. Its backward pass makes the same random draws."""

    def __init__(self, session: Session, output: str, keys: list[str], values: Mapping[str, Any]) -> None:
        self.session, self.output, self.keys = session, output, keys
        self.arrays = [values[key] for key in keys]
        with session.tentatively():
            data = feeding.learn_sizes(session, values)
            fed = feeding.feed(session, feeding.needs_of(session, [output]), data, output)
            stored = {key: values[key] for key in session.manifest.having(Role.PARAM, Role.STATE) if key in values}
            self.feed, self.draws = replace(fed, inputs=Inputs(fed.inputs | stored)), session.progress.evaluations
            self.count = feeding.example_count(session, data) or 1
            session.progress.evaluations += 1

    def run(self, kind: RequestKind, keys: list[str], more: Mapping[str, Any]) -> dict[str, Any]:
        feed = replace(self.feed, inputs=Inputs({**self.feed.inputs, **more}))
        with self.session.lock:
            executor = feed.start(kind, keys, None, self.count)
            executor.advance(Position(self.draws), self.session.seed(Stream.EVALUATION))
            found = {key: self.session.as_kept(key, value) for key, value in executor.outputs().items()}
            # A NaN or ∞ that came from PyTorch goes back to it, as loss scaling expects.
            if evaluation.has_nan(found) and all(np.isfinite(array).all() for array in (*self.arrays, *more.values())):
                raise evaluation.nan_error(found, feed, kind, keys, self.draws, self.count)
            return found


class _Kernels(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, call: _Call, *tensors: Any) -> Any:
        context.call = call
        context.save_for_backward(*tensors)  # so that PyTorch notices a change in place
        result = torch.tensor(call.run(RequestKind.EVALUATE, [call.output], {})[call.output])
        return result.to(tensors[0].device) if tensors else result

    @staticmethod
    def backward(context: Any, cotangent: Any) -> tuple[Any, ...]:
        keys = [key for key, needed in zip(context.call.keys, context.needs_input_grad[1:], strict=True) if needed]
        return None, *_Pullback.apply(context.call, keys, cotangent, *context.saved_tensors)


class _Pullback(torch.autograd.Function):  # type: ignore[misc]
    """It takes the inputs too, so that PyTorch knows that a gradient depends on them and asks for its derivative."""

    @staticmethod
    def forward(context: Any, call: _Call, keys: list[str], cotangent: Any, *tensors: Any) -> tuple[Any, ...]:
        context.output = call.output
        found = call.run(RequestKind.PULLBACK, [call.output, *keys], {COTANGENT: cotangent.detach().cpu().numpy()})
        return tuple(
            torch.tensor(found[key], dtype=tensor.dtype, device=tensor.device) if key in found else None
            for key, tensor in zip(call.keys, tensors, strict=True)
        )

    @staticmethod
    def backward(context: Any, *_: Any) -> None:
        hint = rf"define the derivative in the spec, as in g = \frac{{\partial {context.output}}}{{\partial x}}"
        message = f"the module for {context.output} has no second derivative in PyTorch"
        raise UsageError(message, f"{hint}, and use to_torch('g')")


class Module(torch.nn.Module):  # type: ignore[misc]
    """Its parameters and buffers are copies of the model's parameters and state, under the same names."""

    def __init__(self, session: Session, output: str) -> None:
        super().__init__()
        names, needs = session.manifest.names, feeding.needs_of(session, [output])
        self._session, self._output = session, output
        self._inputs = [key for key in session.manifest.having(Role.GIVEN) if key in needs]
        self._stored = [key for key in needs if names[key].role in (Role.PARAM, Role.STATE)]
        for key, value in feeding.stored(session, self._stored, {}).items():
            if hasattr(self, key):
                raise UsageError(
                    f"a PyTorch module has an attribute {key} of its own; give that parameter another name"
                )
            if names[key].role == Role.PARAM:
                self.register_parameter(key, torch.nn.Parameter(torch.tensor(value)))
            else:
                self.register_buffer(key, torch.tensor(value))

    def forward(self, *ordered: Any, **named: Any) -> Any:
        """The inputs go by name, or in the order of their declarations."""
        if len(ordered) > len(self._inputs) or set(named) != set(self._inputs[len(ordered) :]):
            raise UsageError(f"{self._output} takes each of its inputs once", f"they are {', '.join(self._inputs)}")
        given = (
            dict(zip(self._inputs, ordered, strict=False)) | named | {key: getattr(self, key) for key in self._stored}
        )
        tensors = {key: value for key, value in given.items() if torch.is_tensor(value)}
        values = given | {key: tensor.detach().cpu().numpy() for key, tensor in tensors.items()}
        return _Kernels.apply(_Call(self._session, self._output, list(tensors), values), *tensors.values())
