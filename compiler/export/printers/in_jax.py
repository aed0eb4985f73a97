"""JAX's spelling of each node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqc.compiler.emit.scopes import Names
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, value_of

from .body import INDENT, SHORT, indented, wrapped
from .expressions import (
    FILLED_WITH,
    OPERATORS,
    Binding,
    Expressions,
    PrintedLoop,
    Template,
    Text,
    axis_of,
    filled,
    is_real,
    listed,
    one_or_listed,
)

_ALIKE = ("sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "arcsin", "arccos", "arctan", "sign", "floor")
_FUNCTIONS: dict[str, Template] = {
    **OPERATORS,
    **{name: f"jnp.{name}({{0}})" for name in (*_ALIKE, "isfinite")},
    **{name: f"jnp.{name}({{0}}, {{1}})" for name in ("maximum", "minimum", "logaddexp")},
    **{name: f"jax.nn.{name}({{0}})" for name in ("sigmoid", "relu", "softplus")},
    **{name: f"jax.scipy.special.{name}({{0}})" for name in ("erf", "erfc", "erfinv")},
    "abs": "magnitude({0})",
    "not": "jnp.logical_not({0})",
    "clip": "jnp.clip({0}, {1}, {2})",
    "lgamma": "jax.scipy.special.gammaln({0})",
    "polygamma": "jax.scipy.special.polygamma({0}, {1})",
    "probit": "jax.scipy.special.ndtri({0})",
    "log_tail": "jax.scipy.special.log_ndtr(-math.sqrt(2) * {0:sign}, 12)",
    "erfc_hazard": "erfc_hazard({0})",
    "gelu": "jax.nn.gelu({0}, approximate=False)",
    "detach": "jax.lax.stop_gradient({0})",
}
_REDUCTIONS: dict[str, Template] = {
    "max": "first_max({0}, {axes})",
    "min": ("-first_max(-{0:power}, {axes})", Binding.SIGN),
    "logsumexp": "jax.nn.logsumexp({0}, {axes})",
    **{name: f"{{0:atom}}.{name}({{axes}})" for name in ("sum", "mean", "prod", "argmax", "argmin")},
}
_ALONG = {
    "standardise": "standardise({0}, {axes}, {1})",
    **{name: f"jax.nn.{name}({{0}}, {{axes}})" for name in ("softmax", "log_softmax")},
    **{name: f"jnp.{name}({{0}}, {{axes}})" for name in ("cumsum", "cumprod")},
}
_MATRICES: dict[str, Template] = {
    "inverse": "jnp.linalg.inv({0})",
    "solve": "jnp.linalg.solve({0}, {1})",
    "det": "jnp.linalg.det({0})",
    "log_det": "jnp.linalg.slogdet({0}).logabsdet",
    "sign_det": "jnp.linalg.slogdet({0}).sign",
    "pinv_t": "jnp.linalg.pinv({0}).mT",
    "expm": "jax.scipy.linalg.expm({0})",
    "singular_values": "diag_embed(jnp.linalg.svdvals({0}))",
    "radius": "abs(jnp.linalg.eigvals({0})).max(-1)",
    "mirrored": "mirrored({0}, {1})",
    "argsort": "jnp.argsort({0}, axis=-2, stable=True)",
}
_MOST_UNROLLED = 8
"""On a CPU, a few layers run faster written out than in a loop."""


class Jax(Expressions):
    module, training = "jnp", "training"

    def own(self, x: Node, operands: Sequence[Text]) -> Text:
        first, details = operands[0] if operands else Text(""), x.details
        dtype = "dtype" if is_real(x) else "int"
        match x.fn:
            case Fn.APPLY if details == ("abs",) and len(first.text) <= SHORT:
                return filled(
                    ("jnp.sign({0}) * {0:sign}", Binding.PRODUCT), first
                )  # unlike abs, it has the slope 0 at 0
            case Fn.APPLY:
                return filled(_FUNCTIONS[details[0]], *operands)
            case Fn.WHERE:
                return filled("jnp.where({}, {}, {})", *operands)
            case Fn.CAST if x.is_number:
                return first if x.args[0].kind == Kind.INT else Text(f"jnp.asarray({first}).astype({dtype})")
            case Fn.CAST:
                return Text(f"{first:atom}.astype({dtype})")
            case Fn.FULL if name := FILLED_WITH.get(value_of(x.args[0])):
                return Text(f"jnp.{name}({self.shape(x.shape)}, {dtype})")
            case Fn.FULL:
                return Text(f"jnp.full({self.shape(x.shape)}, {first}, {dtype})")
            case Fn.ARANGE:
                return Text(f"jnp.arange({self.arange(x)}{', dtype=dtype' if is_real(x) else ''})")
            case Fn.TABLE:
                return Text(f"jnp.array({list(details)})")
            case Fn.DRAW if x.args:
                return Text(f"jax.random.poisson(jax.random.fold_in(key, {details[1]}), {first}).astype(dtype)")
            case Fn.DRAW:
                return Text(
                    f"jax.random.{details[0]}(jax.random.fold_in(key, {details[1]}), {self.shape(x.shape)}, dtype)"
                )
            case Fn.PERMUTE:
                return Text(f"{first:atom}.transpose{details}")
            case Fn.FLIP:
                return Text(f"jnp.flip({first}, {axis_of(x, details[0])})")
            case Fn.PAD:
                value = "" if value_of(x.args[1]) == 0 else f", constant_values={operands[1]}"
                return Text(f"jnp.pad({first}, {listed([self.shape(pair) for pair in details])}{value})")
            case Fn.DIAGONAL:
                return Text(f"jnp.diagonal({first}, 0, {details[0]}, {details[1]})")
            case Fn.CONCAT:
                return Text(f"jnp.concatenate([{', '.join(map(format, operands))}], {axis_of(x, details[0])})")
            case Fn.TAKE:
                return Text(f"jnp.take({first}, {operands[1]}, {axis_of(x.args[0], details[0])})")
            case Fn.TAKE_ALONG:
                return Text(f"jnp.take_along_axis({first}, {operands[1]}, {axis_of(x, details[0])})")
            case Fn.SCATTER:
                combine = {"sum": "add", "prod": "multiply"}.get(details[0], details[0])
                return Text(f"{first:atom}.at[{', '.join(map(format, operands[2:]))}].{combine}({operands[1]})")
            case Fn.REDUCE if details[0] in ("max", "min"):
                return filled(_REDUCTIONS[details[0]], first, axes=listed(details[1]))
            case Fn.REDUCE:
                is_all = not x.rank and details[0] in ("sum", "mean", "prod")
                axes = "" if is_all else one_or_listed([axis_of(x.args[0], k) for k in details[1]])
                return filled(_REDUCTIONS[details[0]], first, axes=axes)
            case Fn.ALONG:
                return filled(_ALONG[details[0]], *operands, axes=one_or_listed([axis_of(x, k) for k in details[1]]))
            case Fn.CONVOLVE:
                return Text(f"convolve({first}, {operands[1]}, {', '.join(map(listed, details[:3]))}, {details[3]})")
            case Fn.AFFINE:
                return filled(("{0:product} @ {1:atom}.T + {2:product}", Binding.SUM), *operands)
            case Fn.MAX_POOL:
                return Text(f"max_pool({first}, {listed(details)})")
        return filled(_MATRICES.get(details[0], f"{details[0]}({{0}})"), *operands)

    def loop(self, loop: PrintedLoop, names: Names, room: int) -> Iterator[str]:
        step, state, rows = (names.fresh(word) for word in ("advance", "carry", "rows"))
        carried, scanned, collected = (
            [name for name, *_ in own] for own in (loop.carried, loop.scanned, loop.collected)
        )
        unpacked = [*_unpacked(carried, state, room), *_unpacked(scanned, rows, room)]
        results = listed([following for _, _, following in loop.carried]), listed([x for _, x, _ in loop.collected])
        yield from (
            "",
            f"def {step}({state}, {rows}):",
            *indented([*unpacked, *loop.body, f"return {', '.join(results)}"]),
            "",
        )
        arrays = [f"jnp.moveaxis({text}, {axis}, 0)" if axis else text for _, _, text, axis in loop.scanned]
        for name, values in ((state, [first for _, first, _ in loop.carried]), (rows, arrays)):
            yield from wrapped(f"{name} = (", values, ")", room) if values[1:] else [f"{name} = {listed(values)}"]
        options = "" if loop.scanned else f", length={loop.count}"
        options += ", reverse=True" if loop.is_reversed else ""
        options += ", unroll=True" if loop.count <= _MOST_UNROLLED else ""
        targets = f"{listed(carried)}, {listed(collected) if collected else '_'}"
        yield f"{targets} = jax.lax.scan({step}, {state}, {rows}{options})"
        yield from (f"{name} = jnp.moveaxis({name}, 0, {axis})" for name, _, axis in loop.collected if axis)


def _unpacked(names: Sequence[str], whole: str, room: int) -> list[str]:
    if len(names) < 2:
        return [f"({name},) = {whole}" for name in names]
    line = f"{', '.join(names)} = {whole}"
    return [line] if len(INDENT + line) <= room else wrapped("(", names, f") = {whole}", room - len(INDENT))
