"""PyTorch's spelling of each node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqc.compiler.emit.scopes import Names
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, value_of

from .body import indented, wrapped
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

_ALIKE = ("sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "erf", "erfc", "lgamma", "floor", "isfinite")
_INVERSES = {"arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_FUNCTIONS: dict[str, Template] = {
    **{name: f"torch.{name}({{0}})" for name in (*_ALIKE, *_INVERSES, "sign", "sigmoid", "relu", "erfinv")},
    **{name: f"torch.{name}({{0}}, {{1}})" for name in ("maximum", "minimum", "logaddexp")},
    "probit": "torch.special.ndtri({0})",
    "log_tail": "torch.special.log_ndtr(-math.sqrt(2) * {0:sign})",
    "erfc_hazard": ("2 / math.sqrt(math.pi) / torch.special.erfcx({0})", Binding.PRODUCT),
    "softplus": "{F}.softplus({0}, threshold=40)",  # the default would give up after nine digits
    "gelu": "{F}.gelu({0})",
    "detach": "{0:atom}.detach()",
}
_ON_NUMBERS: dict[str, Template] = {
    **{name: f"math.{_INVERSES.get(name, name)}({{0}})" for name in (*_ALIKE, *_INVERSES)},
    "maximum": "max({0}, {1})",
    "minimum": "min({0}, {1})",
    "relu": "max(0, {0})",
    "clip": "min(max({0}, {1}), {2})",
    "not": ("not {0:test}", Binding.CHOICE),
}
_REDUCTIONS: dict[str, Template] = {
    "max": "{0:atom}.max({axes}).values",  # unlike amax, it gives a tie's derivative to the first
    "min": "{0:atom}.min({axes}).values",
    **{name: f"{{0:atom}}.{name}({{axes}})" for name in ("sum", "mean", "prod", "logsumexp", "argmax", "argmin")},
}
_OF_ONE_AXIS = ("max", "min", "prod")
_MATRICES: dict[str, Template] = {
    "inverse": "torch.linalg.inv({0})",
    "solve": "torch.linalg.solve({0}, {1})",
    "det": "torch.linalg.det({0})",
    "log_det": "torch.linalg.slogdet({0}).logabsdet",
    "sign_det": "torch.linalg.slogdet({0}).sign",
    "pinv_t": "torch.linalg.pinv({0}).mT",
    "expm": "torch.linalg.matrix_exp({0})",
    "singular_values": "torch.diag_embed(torch.linalg.svdvals({0}))",
    "radius": "abs(torch.linalg.eigvals({0})).amax(-1)",
    "argsort": "torch.argsort({0}, dim=-2, stable=True)",
    "mirrored": "mirrored({0}, {1})",
    "fourier": "torch.view_as_real(torch.fft.fft(torch.view_as_complex({0:atom}.contiguous())))",
}


class Torch(Expressions):
    module, training = "torch", "self.training"
    functional, real, placed = "F", ", dtype=dtype", ", device=device"
    """The name of torch.nn.functional, and the arguments that give a new tensor its precision and its device."""

    def _options(self, x: Node) -> str:
        return (self.real if is_real(x) else "") + self.placed

    def _tensor(self, x: Node, text: Text) -> Text:
        return Text(f"torch.as_tensor({text}{self._options(x)})") if x.is_number else text

    def own(self, x: Node, operands: Sequence[Text]) -> Text:
        first, details, functional = operands[0] if operands else Text(""), x.details, self.functional
        match x.fn:
            case Fn.APPLY:
                return self._function(x, operands)
            case Fn.WHERE if x.is_number:
                return filled(("{1:test} if {0:test} else {2}", Binding.CHOICE), *operands)
            case Fn.WHERE:
                return filled("torch.where({}, {}, {})", self._tensor(x.args[0], first), *operands[1:])
            case Fn.CAST if x.is_number:
                return first if x.args[0].kind == Kind.INT else Text(f"{'float' if is_real(x) else 'int'}({first})")
            case Fn.CAST:
                return Text(f"{first:atom}.to(dtype)" if is_real(x) else f"{first:atom}.long()")
            case Fn.FULL if is_real(x) and (name := FILLED_WITH.get(value_of(x.args[0]))):
                return Text(f"torch.{name}({self._sizes(x)}{self._options(x)})")
            case Fn.FULL:
                value = f"float({first})" if is_real(x) and not self.real else first
                return Text(f"torch.full({self.shape(x.shape)}, {value}{self._options(x)})")
            case Fn.ARANGE:
                return Text(f"torch.arange({self.arange(x)}{', dtype=dtype' if is_real(x) else ''}{self.placed})")
            case Fn.TABLE:
                return Text(f"torch.tensor({list(details)}{self.placed})")
            case Fn.DRAW if x.args:
                return Text(f"torch.poisson({first})")
            case Fn.DRAW:
                return Text(
                    f"torch.{'randn' if details[0] == 'normal' else 'rand'}({self._sizes(x)}{self._options(x)})"
                )
            case Fn.PERMUTE:
                return Text(f"{first:atom}.permute{details}")
            case Fn.FLIP:
                return Text(f"{first:atom}.flip({axis_of(x, details[0])})")
            case Fn.PAD:
                return self._pad(x, operands)
            case Fn.DIAGONAL:
                return Text(f"{first:atom}.diagonal(0, {details[0]}, {details[1]})")
            case Fn.CONCAT:
                return Text(f"torch.cat([{', '.join(map(format, operands))}], {axis_of(x, details[0])})")
            case Fn.TAKE if details == (0,) and x.args[0].rank == 2 and is_real(x) and x.args[1].rank > 1:
                return Text(f"{functional}.embedding({operands[1]}, {first})")
            case Fn.TAKE if x.args[1].rank == 1:
                return Text(f"{first:atom}.index_select({details[0]}, {operands[1]})")
            case Fn.TAKE:
                return Text(f"{first:atom}[{':, ' * details[0]}{operands[1]}]")
            case Fn.TAKE_ALONG:
                return self._gather(x, operands)
            case Fn.SCATTER:
                return _scatter(x, self.shape([-1, *x.shape[1:]]), *operands)
            case Fn.REDUCE:
                return self._reduction(x, first)
            case Fn.ALONG if details[0] == "standardise":
                return self._standardised(x, *operands)
            case Fn.ALONG:
                return Text(f"{first:atom}.{details[0]}({axis_of(x, *details[1])})")
            case Fn.CONVOLVE:
                defaults = {"stride": 1, "padding": 0, "dilation": 1, "groups": 1}
                given = zip(defaults, (*details[:3], details[3:]), strict=True)
                options = "".join(f", {key}={_alike(own)}" for key, own in given if set(own) != {defaults[key]})
                return Text(f"{functional}.conv{x.rank - 2}d({first}, {operands[1]}{options})")
            case Fn.AFFINE:
                return filled("{F}.linear({0}, {1}, {2})", *operands, F=functional)
            case Fn.MAX_POOL:
                return Text(f"{functional}.max_pool{x.rank - 2}d({first}, {_alike(details)})")
        return filled(_MATRICES.get(details[0], f"{details[0]}({{0}})"), *operands)

    def _sizes(self, x: Node) -> str:
        return self.shapes.get(x.shape) or ", ".join(map(self.size, x.shape)) or "()"

    def _function(self, x: Node, operands: Sequence[Text]) -> Text:
        (name,) = x.details
        if x.is_number and name in _ON_NUMBERS:
            return filled(_ON_NUMBERS[name], *operands)
        if name in OPERATORS:
            return filled(OPERATORS[name], *operands)
        if name == "clip":
            return filled("{0:atom}.clamp({1}, {2})", *operands)
        if name in ("maximum", "minimum") and x.args[0].is_number:
            return Text(f"{operands[1]:atom}.clamp({'min' if name == 'maximum' else 'max'}={operands[0]})")
        if name == "polygamma":
            return Text(f"torch.polygamma({operands[0]}, {self._tensor(x.args[1], operands[1])})")
        return filled(_FUNCTIONS[name], *map(self._tensor, x.args, operands), F=self.functional)

    def _gather(self, x: Node, operands: Sequence[Text]) -> Text:
        """`take_along_dim` would broadcast by itself, but `torch.export` then fixes the number of examples."""
        (axis,), texts = x.details, list[str]()
        for operand, text in zip(x.args, operands, strict=True):
            shape = (*x.shape[:axis], operand.shape[axis], *x.shape[axis + 1 :])
            texts.append(f"{text:atom}" + ("" if shape == operand.shape else f".expand{self.shape(shape)}"))
        return Text(f"{texts[0]}.gather({axis_of(x, axis)}, {texts[1]})")

    def _pad(self, x: Node, operands: Sequence[Text]) -> Text:
        pairs = list(x.details)
        while pairs[0] == (0, 0):
            pairs.pop(0)
        widths = listed([self.size(width) for pair in reversed(pairs) for width in pair])
        value = "" if value_of(x.args[1]) == 0 else f", value={operands[1]}"
        return Text(f"{self.functional}.pad({operands[0]}, {widths}{value})")

    def _reduction(self, x: Node, operand: Text) -> Text:
        (name, axes), rank = x.details, x.args[0].rank
        if name in _OF_ONE_AXIS:
            for done, axis in enumerate(reversed(axes)):
                operand = filled(_REDUCTIONS[name], operand, axes=-1 if axis == rank - done - 1 else axis)
            return operand
        is_all = len(axes) == rank and name in ("sum", "mean")
        return filled(
            _REDUCTIONS[name], operand, axes="" if is_all else one_or_listed([axis_of(x.args[0], k) for k in axes])
        )

    def _standardised(self, x: Node, operand: Text, offset: Text) -> Text:
        axes, last = x.details[1], tuple(range(x.rank - len(x.details[1]), x.rank))
        if x.rank > 1 and axes == (0, *range(2, x.rank)) and value_of(x.args[1]) != 0:
            return Text(f"{self.functional}.batch_norm({operand}, None, None, training=True, eps={offset})")
        there, back = (f".movedim({one_or_listed(a)}, {one_or_listed(b)})" for a, b in ((axes, last), (last, axes)))
        there, back = ("", "") if axes == last else (".mT", ".mT") if axes == (x.rank - 2,) else (there, back)
        shape, moved = self.shape([x.shape[k] for k in axes]), f"{operand:atom}{there}" if there else operand
        return Text(f"{self.functional}.layer_norm({moved}, {shape}, eps={offset}){back}")

    def loop(self, loop: PrintedLoop, names: Names, room: int) -> Iterator[str]:
        yield from (f"{name} = {first}" for name, first, _ in loop.carried)
        yield from (f"{name} = []" for name, _, _ in loop.collected)
        variables = [name for name, *_ in loop.scanned] or ["_"]
        rows = [self._rows(array, text, axis) for _, array, text, axis in loop.scanned] or [f"range({loop.count})"]
        opening, closing = ("zip(", ")") if rows[1:] else ("", "")
        opening, closing = (f"reversed(list({opening}", f"{closing}))") if loop.is_reversed else (opening, closing)
        if len(header := f"for {', '.join(variables)} in {opening}{', '.join(rows)}{closing}:") <= room:
            yield header
        else:
            yield from wrapped(f"{(steps := names.fresh('steps'))} = {opening}", rows, closing, room)
            header = f"for {', '.join(variables)} in {steps}:"
            yield from [header] if len(header) <= room else wrapped("for (", variables, f") in {steps}:", room)
        moves = [(name, following.text) for name, _, following in loop.carried if name != following.text]
        appended = [f"{name}.append({value})" for name, value, _ in loop.collected]
        moved = [" = ".join(", ".join(side) for side in zip(*moves, strict=True))] if moves else []
        yield from indented([*loop.body, *appended, *moved])
        order = "[::-1]" if loop.is_reversed else ""
        yield from (f"{name} = torch.stack({name}{order}, {axis})" for name, _, axis in loop.collected)

    def _rows(self, array: Node, text: Text, axis: int) -> str:
        """Iterating unbinds a tensor, so the backward pass fills one gradient, and not one for each step."""
        if array.fn == Fn.ARANGE and not is_real(array):
            return f"range({self.arange(array)})"
        return f"{text:atom}.unbind({axis})" if axis else text.text


def _scatter(x: Node, shape: str, start: Text, terms: Text, *places: Text) -> Text:
    terms = Text(f"{terms:atom}.to(dtype)") if is_real(x) else terms  # under autocast they may be narrower
    if len(places) > 1:
        return Text(f"{start:atom}.index_put({listed(places)}, {terms}, accumulate=True)")
    if x.details == ("sum",):
        return Text(f"{start:atom}.index_add(0, {places[0]}, {terms})")
    name = {"max": "amax", "min": "amin"}.get(x.details[0], x.details[0])
    spread = f"{places[0]:atom}[:{', None' * (x.rank - 1)}].expand{shape}" if x.rank > 1 else places[0]
    return Text(f'{start:atom}.scatter_reduce(0, {spread}, {terms}, "{name}")')


def _alike(values: Sequence[object]) -> str:
    return one_or_listed(values[:1] if len(set(values)) == 1 else values)
