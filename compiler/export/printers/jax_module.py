"""A spec as pure functions of a dict of parameters, and its rules as Optax transformations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sympy import Expr

from eqc.compiler.export.arrays.graph import Source
from eqc.compiler.export.arrays.statements import ALWAYS
from eqc.compiler.export.functions import Function
from eqc.compiler.export.lower.inputs import IN_TRAINING

from .body import indented, wrapped
from .in_jax import Jax
from .module import Module, Printed, mentions, quoted


class JaxModule(Module):
    name, title, depth = "jax", "JAX", 1

    def printer(self, sizes: Mapping[Expr, str], inputs: Mapping[tuple[Source, str], str]) -> Jax:
        return Jax(sizes, inputs)

    def stored(self, name: str) -> str:
        return f"params[{quoted(name)}]"

    def imports(self, lines: Sequence[str]) -> list[str]:
        statements = {
            r"jax\.": "import jax", r"jax\.flatten_util": "import jax.flatten_util",
            r"jnp\.": "import jax.numpy as jnp", r"optax\.": "import optax",
        }  # fmt: skip
        return [statement for pattern, statement in statements.items() if mentions(lines, pattern)]

    def placement(self, like: str | None) -> dict[str, str]:
        """Python's `float` stands for the widest that JAX is configured to use."""
        return {"dtype": f"{like}.dtype" if like else "float"}

    def functions(self) -> list[str]:
        updates = (line for name, own in self.exported.updates.items() for line in ("", "", *self._update(name, own)))
        return [*self._init(), "", "", *self._forward(), *updates]

    def _init(self) -> list[str]:
        values = self.exported.init.outputs
        printed = self.printed(dict.fromkeys(values.values(), ALWAYS), is_start=True)
        rows = indented([f"{quoted(name)}: {printed.texts[x]}," for name, x in values.items()])
        lines = [*printed.lines, *(["return {", *rows, "}"] if rows else ["return {}"])]
        return self.function("init", ["key", *printed.arguments], self.placed(lines, printed.like))

    def _arguments(self, printed: Printed, own: Sequence[str]) -> list[str]:
        named = [argument for argument in printed.arguments if not argument.startswith("*")]
        return ["params", *named, *own, *printed.arguments[len(named) :]]

    def _forward(self) -> list[str]:
        forward, training = self.exported.forward, frozenset([(IN_TRAINING, True)])
        printed = self.printed(
            dict.fromkeys(forward.assigned.values(), training) | dict.fromkeys(forward.outputs.values(), ALWAYS)
        )
        lines = list(printed.lines)
        if forward.assigned:
            returned = self.table("return ", forward.outputs, printed, 2, ' | {"state": state}')
            lines += ["if training:", *indented([*self.table("state = ", forward.assigned, printed, 2), *returned])]
        lines += self.table("return ", forward.outputs, printed, 1)
        return self.function(
            "forward", self._arguments(printed, ["key=None", "training=False"]), self.placed(lines, printed.like)
        )

    def _update(self, name: str, update: Function) -> list[str]:
        printed = self.printed(dict.fromkeys(update.assigned.values(), ALWAYS))
        lines = [*printed.lines, *self.table("return params | ", update.assigned, printed, 1)]
        return self.function(name, self._arguments(printed, ["key=None"]), self.placed(lines, printed.like))

    def optimiser(self, suffix: str, params: Sequence[str], settings: Mapping[str, float]) -> dict[str, list[str]]:
        items = [f"{quoted(name)}: {name}" for name in settings]
        return {
            "signature": self.function(
                f"optimiser{suffix}", [f"{name}={value!r}" for name, value in settings.items()], []
            ),
            "params": indented(wrapped("names = [", list(map(quoted, params)), "]", self.room(1))),
            "settings": indented(wrapped("settings = {", items, "}", self.room(1))),
        }
