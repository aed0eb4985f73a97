"""Runs a JAX function in double precision, and records what it computes, forward and backward."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Literal

from eqc.runtime.manifest import Array

from .implementation import Call, Implementation, Run, rounding_of


def _evaluated(program: Any, operands: Sequence[Any], computed: list[Array]) -> list[Any]:
    """It goes into the bodies of calls and of scans."""
    inner, constants = (program.jaxpr, program.consts) if isinstance(program, ClosedJaxpr) else (program, ())
    values = dict(zip((*inner.constvars, *inner.invars), (*constants, *operands), strict=True))

    def value(variable: Any) -> Any:
        return variable.val if isinstance(variable, Literal) else values[variable]

    for equation in inner.eqns:
        given, settings = list(map(value, equation.invars)), equation.params
        body = settings.get("jaxpr", settings.get("call_jaxpr"))
        if body is None:
            found = equation.primitive.bind(*given, **settings)
            found = found if equation.primitive.multiple_results else [found]
        else:
            found = _scanned(settings, given, computed) if "length" in settings else _evaluated(body, given, computed)
        values |= zip(equation.outvars, found, strict=True)
        computed += [np.asarray(x) for x in found if getattr(x, "dtype", None) in (np.float64, np.float32)]
    return list(map(value, inner.outvars))


def _scanned(settings: Mapping[str, Any], given: Sequence[Any], computed: list[Array]) -> list[Any]:
    fixed, carried = settings["num_consts"], settings["num_carry"]
    carry, rows, direction = given[fixed : fixed + carried], list[list[Any]](), -1 if settings["reverse"] else 1
    for step in range(settings["length"])[::direction]:
        found = _evaluated(
            settings["jaxpr"], [*given[:fixed], *carry, *(x[step] for x in given[fixed + carried :])], computed
        )
        carry, rows = found[:carried], [*rows, found[carried:]]
    return [*carry, *(jax.numpy.stack(column) for column in zip(*rows[::direction], strict=True))]


def _recorded(function: Callable[..., Any], *arguments: Any) -> tuple[Any, list[Array]]:
    with jax.enable_x64(True):
        program, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
        found = _evaluated(program, list(map(jax.numpy.asarray, jax.tree.leaves(arguments))), computed := list[Array]())
    return jax.tree.unflatten(jax.tree.structure(shapes), map(np.asarray, found)), computed


class JaxFunction(Implementation):
    def run(self, call: Call, weights: Mapping[str, Array], inputs: Mapping[str, Array]) -> Run:
        reals = [{name: x for name, x in own.items() if x.dtype.kind == "f"} for own in (weights, inputs)]

        def forward(real_weights: Any, real_inputs: Any) -> dict[str, Any]:
            return call(self.function, {**weights, **real_weights}, {**inputs, **real_inputs})

        def pullback(cotangents: Mapping[str, Array]) -> tuple[dict[str, Array], dict[str, Array], Sequence[Array]]:
            def total(*sides: Any) -> Any:
                found = forward(*sides)
                return sum((found[key] * seed).sum() for key, seed in cotangents.items())

            (by_weights, by_inputs), backward = _recorded(jax.grad(total, (0, 1)), *reals)
            return by_weights, by_inputs, backward

        results, computed = _recorded(forward, *reals)
        return Run(results, computed, pullback, rounding_of(computed))
