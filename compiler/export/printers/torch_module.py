"""A spec as a `torch.nn.Module`, and its rules as optimisers."""

from __future__ import annotations

import keyword
from collections.abc import Iterable, Mapping, Sequence

from sympy import Expr

from eqc.compiler.export.arrays.graph import Fn, Kind, Source
from eqc.compiler.export.arrays.statements import ALWAYS
from eqc.compiler.export.functions import Function
from eqc.compiler.export.lower.inputs import IN_TRAINING
from eqc.compiler.export.operators import refusal
from eqc.compiler.ir.expr import EXAMPLES
from eqc.compiler.ir.kinds import Role

from .body import indented, wrapped
from .in_torch import Torch
from .module import Module, Printed, mentions, quoted

_ATTRIBUTES = frozenset([
    "apply", "bfloat16", "buffers", "children", "compile", "cpu", "cuda", "double", "eval", "float", "forward", "half",
    "ipu", "modules", "mtia", "parameters", "to", "train", "training", "type", "update", "xpu",
])  # fmt: skip
"""Those of a module's own that a spec could spell."""
_VIEWS = (Fn.INDEX, Fn.PERMUTE, Fn.RESHAPE, Fn.BROADCAST, Fn.DIAGONAL, Fn.CHOOSE)


class TorchModule(Module):
    name, title, depth = "torch", "PyTorch", 2

    @property
    def functional(self) -> str:
        return "functional" if any(name.partition(".")[0] == "F" for name in self.tensors) else "F"

    def own_names(self) -> Iterable[str]:
        return [self.functional]

    def printer(self, sizes: Mapping[Expr, str], inputs: Mapping[tuple[Source, str], str]) -> Torch:
        printer = Torch(sizes, inputs)
        printer.functional = self.functional
        return printer

    def start_printer(self, inputs: Mapping[tuple[Source, str], str]) -> Torch:
        printer = self.printer({EXAMPLES: "count"}, inputs)
        printer.real, printer.placed = printer.real if self.exported.is_double else "", ""
        return printer

    def stored(self, name: str) -> str:
        return f"getattr(self, {quoted(name)})" if keyword.iskeyword(name) else f"self.{name}"

    def imports(self, lines: Sequence[str]) -> list[str]:
        functional = f"import torch.nn.functional as {self.functional}"
        return ["import torch", *([functional] if mentions(lines, rf"{self.functional}\.") else [])]

    def placement(self, like: str | None) -> dict[str, str]:
        default = "torch.float64" if self.exported.is_double else "torch.get_default_dtype()"
        return {"dtype": f"{like}.dtype" if like else default, "device": f"{like}.device" if like else "None"}

    def functions(self) -> list[str]:
        updates = (line for name, own in self.exported.updates.items() for line in ("", *self._update(name, own)))
        return [*self._init(), "", *self._forward(), *updates]

    def _init(self) -> list[str]:
        values = self.exported.init.outputs
        printed = self.printed(dict.fromkeys(values.values(), ALWAYS), is_start=True)
        lines = ["super().__init__()", *printed.lines]
        for name, x in values.items():
            if name in _ATTRIBUTES:
                raise refusal(f"a parameter named {name}", self.tensors[name].span, "a module has such an attribute")
            is_own = x.fn not in _VIEWS and not printed.texts[x].text.isidentifier()
            value = (
                printed.texts[x].text
                if is_own
                else f"{printed.texts[x]:atom}.clone(memory_format=torch.contiguous_format)"
            )
            if self.tensors[name].role != Role.PARAM or x.kind != Kind.REAL:
                lines.append(f"self.register_buffer({quoted(name)}, {value})")
            elif keyword.iskeyword(name):
                lines.append(f"self.register_parameter({quoted(name)}, torch.nn.Parameter({value}))")
            else:
                lines.append(f"self.{name} = torch.nn.Parameter({value})")
        return self.function("__init__", ["self", *printed.arguments], self.placed(lines, printed.like))

    def _forward(self) -> list[str]:
        forward = self.exported.forward
        training = frozenset([(IN_TRAINING, True)])
        printed = self.printed(
            dict.fromkeys(forward.assigned.values(), training) | dict.fromkeys(forward.outputs.values(), ALWAYS)
        )
        stores = ["if self.training:", *indented(self._stores(forward, printed))] if forward.assigned else []
        lines = [*printed.lines, *stores, *self.table("return ", forward.outputs, printed, self.depth)]
        return self.function("forward", ["self", *printed.arguments], self.placed(lines, printed.like))

    def _update(self, name: str, update: Function) -> list[str]:
        printed = self.printed(dict.fromkeys(update.assigned.values(), ALWAYS))
        lines = [*printed.lines, *self._stores(update, printed)]
        return [
            *indented(["@torch.no_grad()"]),
            *self.function(name, ["self", *printed.arguments], self.placed(lines, printed.like)),
        ]

    def _stores(self, function: Function, printed: Printed) -> list[str]:
        """A buffer gets a new tensor, since a backward pass may still need the old one."""
        lines = []
        for name, x in function.assigned.items():
            if self.tensors[name].role == Role.PARAM:
                lines.append(f"{self.stored(name)}.copy_({printed.texts[x]})")
            else:
                lines.append(f"self.register_buffer({quoted(name)}, {printed.texts[x]:atom}.clone())")
        return lines

    def optimiser(self, suffix: str, params: Sequence[str], settings: Mapping[str, float]) -> dict[str, list[str]]:
        arguments = ["self", "model", *(f"{name}={value!r}" for name, value in settings.items())]
        own = [self.stored(name).replace("self", "model", 1) for name in params]
        items = [f"{quoted(name)}: {name}" for name in settings]
        return {
            "signature": self.function("__init__", arguments, []),
            "params": indented(indented(wrapped("params = [", own, "]", self.room(2)))),
            "settings": indented(indented(wrapped("settings = {", items, "}", self.room(2)))),
        }
