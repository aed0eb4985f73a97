"""The operators and functions that the language cannot define in itself, as tables. The rest are in the prelude."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Frame, Value, axis_of
from eqc.compiler.elaborate.lower import complex_notation, indexing, linear_algebra, parameter_groups
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Scope, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, PI, TRAINING, TRUE, ZERO, Operator, Read, reads, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp, Role, SetKind
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at, two_readings

from . import calls, decompositions, distributions
from . import expressions as lowering

Rule = Callable[..., Value]
"""Takes the frame, then the operands' values."""


def _each(operator: Operator) -> Rule:
    return lambda frame, value: value.with_body(operator(value.body))


def _fold(operator: Operator, extreme: Combine, frame: Frame, *values: Value) -> Value:
    if len(values) == 1:
        return Value(linear_algebra.total(frame, values[0], extreme))
    return linear_algebra.elementwise(frame, "compare", lambda *parts: reduce(operator, parts), *values)


def _position(extreme: Combine, frame: Frame, value: Value) -> Value:
    if value.rank != 1:
        raise frame.mismatch(f"arg{extreme} takes a vector, or an index below it", value)
    return lowering.position_of(extreme, Value(frame.named(value).body), value.axes[0], TRUE, frame)


def _comparison(operator: Operator, swapped: bool, frame: Frame, a: Value, b: Value) -> Value:
    def compared(x: Expr, y: Expr) -> Expr:
        whole = [frame.work.as_index(side) for side in (x, y)]
        sides = [x, y] if None in whole else whole
        return operator(*(sides[::-1] if swapped else sides))

    return replace(linear_algebra.elementwise(frame, "compare", compared, a, b), condition=True)


def _absolute(frame: Frame, value: Value) -> Value:
    if value.rank == 2:
        raise two_readings(
            f"{value.text} is a matrix, so the bars could be its determinant or each element's size",
            value.span or frame.span,
            f"\\det[{value.text}] for the determinant",
            f"\\operatorname{{abs}}[{value.text}] for the elements",
        )
    return value.with_body(ops.ABS(value.body))


def _norm(frame: Frame, value: Value, order: Value | None = None, largest: bool = False) -> Value:
    if value.rank == 2 and order and order.body == 2:
        return calls.call_prelude("spectral_norm", frame, linear_algebra.require_real(value, frame))
    if value.rank > 1:
        raise two_readings(
            f"{value.text} is {frame.kind(value)}, which has several norms",
            value.span or frame.span,
            f"\\|{value.text}\\|_F for the Frobenius norm",
            f"\\|{value.text}\\|_2 for the largest singular value",
        )
    if largest:
        return Value(linear_algebra.total(frame, value.with_body(ops.ABS(value.body)), Combine.MAX))
    if order and (order.axes or (order.body.is_Number and order.body <= 0)):
        raise frame.mismatch("the order of a norm is a positive number", order)
    return linear_algebra.norm(frame, value, order.body if order else sp.Integer(2))


def _letter_t(negative: bool, frame: Frame, value: Value, known: Value | None = None) -> Value:
    """`^T` and `^{-T}`: on a scalar it is a power, if the file has a T."""
    if known and not value.axes:
        return linear_algebra.power(frame, value, known.with_body(-known.body if negative else known.body))
    return linear_algebra.transpose(frame, linear_algebra.power(frame, value, Value(-ONE)) if negative else value)


def _dot(frame: Frame, a: Value, b: Value) -> Value:
    if a.rank != b.rank:
        raise frame.mismatch(f"{frame.kind(a)} and {frame.kind(b)} have no inner product", a, b)
    a, b = linear_algebra.require_real(a, frame), linear_algebra.require_real(b, frame)
    return Value(
        linear_algebra.total(
            frame, linear_algebra.elementwise(frame, "take the inner product of", linear_algebra.times, a, b)
        )
    )


def _modulo(frame: Frame, a: Value, b: Value) -> Value:
    def remainder(x: Expr, y: Expr) -> Expr:
        whole = [frame.work.as_index(side) for side in (x, y)]
        return x - y * ops.FLOOR(x / y) if None in whole or not y.is_positive else ops.MOD(*whole)

    if b.body == 0:
        raise error_at(Code.DIVISION_BY_ZERO, "this divides by zero", b.span or frame.span)
    return linear_algebra.elementwise(frame, "divide", remainder, a, b)


def _list(frame: Frame, *values: Value) -> Value:
    if all(not value.axes for value in values):
        hint = "write [a; b] for a column, or [a; b]^T for a row"
        raise error_at(
            Code.AMBIGUOUS, "a list of numbers could be a row or a column", values[0].span or frame.span, hint
        )
    if not all(value.rank == 2 or value.is_row for value in values):
        hint = "write [a; b] to stack them, or \\begin{bmatrix} a & b \\end{bmatrix} for the columns of a matrix"
        raise error_at(
            Code.AMBIGUOUS, "a list of vectors could be stacked or set side by side", values[0].span or frame.span, hint
        )
    return linear_algebra.blocks(frame, [list(values)])


def _row(frame: Frame, *values: Value) -> Value:
    """The list in `[a, b]^T`, which authors write for a column."""
    flat = all(value.is_row or not value.axes for value in values)
    return linear_algebra.blocks(frame, [list(values)]) if flat else _list(frame, *values)


def _diagonal(frame: Frame, value: Value) -> Value:
    if value.rank == 1:
        m, n = value.axes[0], value.axes[0].fresh()
        return Value(select(ops.EQ(m.index, n.index), value.body), (m, n))
    linear_algebra.require_square(frame, value, "diag takes a vector, or")
    return Value(value.aligned([value.axes[0]] * 2), value.axes[:1])


def _determinant(frame: Frame, value: Value) -> Value:
    linear_algebra.require_square(frame, value, "a determinant")
    return linear_algebra.primitive(frame, MatrixOp.DET, value, scalar=True)


def _length(frame: Frame, value: Value) -> Value:
    if not value.axes:
        raise frame.mismatch("a scalar has no length", value)
    listed = getattr(value.body, "name", "") == "item"
    return Value(ops.LEN(value.body.args[0]) if listed else value.axes[0].size)


def _one_hot(frame: Frame, value: Value) -> Value:
    """It gains a last axis, with an entry for each member of the declared set."""
    tensor = frame.work.tensors.get(value.body.name) if isinstance(value.body, Read) else None
    if not tensor or tensor.domain.kind != SetKind.INTEGER or tensor.domain.lo is None or tensor.domain.hi is None:
        raise frame.mismatch("onehot takes a name that is declared in a range of integers, such as [K]", value)
    at = dict(zip(indices(tensor.axes), value.body.args, strict=True))
    lo, hi = (substitute(end, at) for end in (tensor.domain.lo, tensor.domain.hi))
    place = axis_of(hi - lo + 1, "k")
    return Value(select(ops.EQ(place.index + lo - 1, ops.INDEX(value.body)), 1), (*value.axes, place))


def _pseudo_inverse(frame: Frame, value: Value) -> Value:
    if value.rank != 2:
        raise frame.mismatch("a pseudo-inverse needs a matrix", value, "for the positive part, write \\max(0, x)")
    return linear_algebra.transpose(frame, linear_algebra.primitive(frame, MatrixOp.PINV_T, value))


def _fourier(frame: Frame, value: Value) -> Value:
    if value.rank != 1:
        raise frame.mismatch(f"FFT takes a vector, not {frame.kind(value)}", value, "transform each row or each column")
    if value.loose:
        raise error_at(
            Code.UNKNOWN_SIZE, "the size of this vector is not known", value.span or frame.span, "write \\mathbf{1}_n"
        )
    if frame.work.exact:
        return calls.call_prelude("fourier_sum", frame, value)
    result = complex_notation.unstacked(
        linear_algebra.primitive(frame, MatrixOp.FOURIER, complex_notation.stacked(value, frame)), frame
    )
    return Value(result.body, result.axes, value.row)


OPERATORS: dict[str, Rule] = {
    "()": lambda frame, value: value,
    "[]": lambda frame, value: value,
    "∞": lambda frame: Value(INFINITY),
    "/": linear_algebra.divide,
    "^": linear_algebra.power,
    "^⊙": linear_algebra.elementwise_power,
    "sqrt": linear_algebra.square_root,
    "root": linear_algebra.square_root,
    "⊤": linear_algebra.transpose,
    "T": partial(_letter_t, False),
    "-T": partial(_letter_t, True),
    "†": _pseudo_inverse,
    "abs": _absolute,
    "norm": _norm,
    "norm∞": partial(_norm, largest=True),
    "normF": lambda frame, value: linear_algebra.norm(frame, value, sp.Integer(2)),
    "dot": _dot,
    "log": _each(ops.LOG),
    "floor": _each(ops.FLOOR),
    "ceil": lambda frame, value: value.with_body(-ops.FLOOR(-value.body)),
    "mod": _modulo,
    "list": _list,
    "row": _row,
    "det": _determinant,
    "!": lambda frame, value: calls.call_prelude("factorial", frame, value),
    "binom": lambda frame, n, k: calls.call_prelude("binomial_coefficient", frame, n, k),
    "=": partial(_comparison, ops.EQ, False),
    "≠": partial(_comparison, ops.NE, False),
    "<": partial(_comparison, ops.LT, False),
    "≤": partial(_comparison, ops.LE, False),
    ">": partial(_comparison, ops.LT, True),
    "≥": partial(_comparison, ops.LE, True),
}

FUNCTIONS: dict[str, tuple[int | None, Rule]] = {
    **{name: (1, _each(row)) for name, row in ops.OPERATORS.items() if row.is_builtin},
    "ln": (1, _each(ops.LOG)),
    "max": (None, partial(_fold, ops.MAXIMUM, Combine.MAX)),
    "min": (None, partial(_fold, ops.MINIMUM, Combine.MIN)),
    "argmax": (1, partial(_position, Combine.MAX)),
    "argmin": (1, partial(_position, Combine.MIN)),
    "concat": (None, linear_algebra.concatenate),
    "det": (1, _determinant),
    "diag": (1, _diagonal),
    "flatten": (1, lambda frame, value: linear_algebra.merge_axes(frame, value, value.rank)),
    "onehot": (1, _one_hot),
    **{name: (1, rule) for name, rule in (decompositions.FUNCTIONS | complex_notation.FUNCTIONS).items()},
    "FFT": (1, _fourier),
    "len": (1, _length),
    "pad": (1, lambda frame, value: replace(value, padded=True)),
}
"""Each function's number of arguments, if that is fixed, and its rule."""

_OF_WHOLE = ("norm", "norm∞", "normF", "⊤", "T")
_INDICATORS = (Stem("I", "blackboard"), Stem("1", "blackboard"))
_CONSTANTS = ("e", "pi", "imath", "delta", "training", "0", "1", "I")


def add_builtins(prelude: Scope) -> None:
    for stem in (*map(Stem, FUNCTIONS), *_INDICATORS):
        prelude.add(Entity(Name(stem), EntityKind.BUILTIN))
    for name in distributions.NAMES:
        prelude.add(Entity(name, EntityKind.BUILTIN))
    for text in _CONSTANTS:
        prelude.add(Entity(Name(Stem(text)), EntityKind.CONSTANT, bold=text in ("0", "1", "I")))


def apply(term: t.Apply, frame: Frame) -> Value:
    match term.operator, term.operands:
        case "()" | "[]", (inner,):
            return lowering.lower_any(inner, frame)
        case "and" | "or" | "not", parts:
            tests = []
            for part in parts:  # in `j > 1 ∧ x_{j-1} > 0`, the first condition protects the second
                tests.append(lowering.condition(part, frame))
                frame = frame.where(tests[-1].body) if term.operator == "and" and not tests[-1].axes else frame
            return replace(
                linear_algebra.elementwise(frame, "combine", ops.OPERATORS[term.operator], *tests), condition=True
            )
        case "𝟏", (inner,):
            holds = lowering.condition(inner, frame)
            return holds.with_body(select(holds.body, 1))
        case "^", (t.Use(entity=Entity(key="e"), items=(), bold=False) as base, exponent) if t.entities(exponent):
            if lowering.lower(base, frame).axes:
                raise two_readings(
                    "e is a tensor here, so this could be its power or the exponential",
                    term.span,
                    f"\\exp[{exponent.span.text}] for the exponential",
                    "(e)^{…} for the power",
                )
        case "even" | "odd", (inner,):
            remainder = ops.MOD(indexing.integer(inner, frame), 2)
            return Value(ops.EQ(remainder, int(term.operator == "odd")), condition=True)
        case "∈", (inner, members):
            return Value(indexing.contains(members, indexing.integer(inner, frame), frame), condition=True)
        case "group", _:
            return parameter_groups.lower_group(term, frame)
        case "count", (members,):
            index = Entity(Name(Stem("j")), EntityKind.INDEX, members.span)
            bound, guard, _ = indexing.bind_indices([t.Binder(members.span, index, members)], frame)
            return frame.store(Value(ONE), Combine.SUM, bound, guard)
        case "⊙", parts:
            return linear_algebra.elementwise(
                frame, "multiply element by element", linear_algebra.times, *lowering.known(parts, frame)
            )
        case "T" | "-T", (base, letter):
            value = lowering.lower(base, frame)
            if value.axes:
                return OPERATORS[term.operator](frame, value)
            known = lowering.lower(letter, frame)
            if known.axes or (term.operator == "T" and _has_transpose(base)):
                raise two_readings(
                    "T is a name here, so this could be a power or a transpose",
                    term.span,
                    f"{base.span.text}^{{(T)}} for the power",
                    f"{base.span.text}^\\top for the transpose",
                )
            frame.work.powers.add(term)
            return OPERATORS[term.operator](frame, value, known)
    values = [lowering.lower(operand, frame) for operand in term.operands]
    if term.operator in _OF_WHOLE and not values[0].axes and frame.mapped & symbols(values[0].body):
        is_inner_product = term.operator in ("⊤", "T") and _has_transpose(term.operands[0])
        if not is_inner_product:
            raise SpecError  # an argument has come here through a local or a call, so it is not plain after all
    if term.operator in ("⊤", "T", "^") and not values[0].axes:
        _refuse_element_of_matrix_function(term, values, frame)
    return OPERATORS[term.operator](frame, *values)


def _refuse_element_of_matrix_function(term: t.Apply, values: list[Value], frame: Frame) -> None:
    """Books write `A^T_{mn}` and `A^{-1}_{mn}` for an element of the transpose or of the inverse."""
    base, script = term.operands[0], term.operands[-1].span
    if isinstance(base, t.Element) and base.bracketed and base.items[1:] and term.operator != "^":
        raise two_readings(
            "this could be one element, or a product with a column",
            term.span,
            f"{base.span.text} for the element",
            f"{base.of.span.text} [a; b] for the product",
        )
    if not isinstance(base, t.Use) or len(items := frame.work.subscripts.get(base, ())) < 2:
        return
    tensor = frame.work.tensors.get(getattr(values[0].body, "name", ""))
    family = tensor.family if tensor and tensor.role != Role.DEFINED else 0
    inverse = term.operator == "^" and values[1].body == -1 and script.start < items[0].span.start
    m, n = (getattr(item, "text", item.span.text) for item in items[-2:])
    if m != n and len(items) - family >= 2 and (inverse or len(values) == 1):
        name, power = base.entity.key, "{-1}" if inverse else "\\top"
        raise two_readings(
            f"{term.span.text} could apply ^{power} to the matrix or to its element",
            term.span,
            f"[{name}^{power}]_{{{m},{n}}} for the matrix",
            f"({name}_{{{m},{n}}})^{power} for the element",
        )


def _has_transpose(term: t.Term) -> bool:
    """Is this a bracket of linear algebra, such as (xᵀy), which authors do transpose?"""
    return any(isinstance(part, t.Apply) and part.operator in ("⊤", "T") for part in t.walk(term))


def call_builtin(term: t.Call, arguments: list[Value], frame: Frame) -> Value:
    name = term.function.key
    arity, rule = FUNCTIONS[name]
    if arity is not None and len(arguments) != arity:
        raise error_at(Code.ARGUMENTS, f"{name} takes {arity} argument, not {len(arguments)}", term.span)
    value = rule(frame, *arguments)
    if name == "log" and len(term.items) == 1:
        base = lowering.lower(term.items[0], frame)
        return linear_algebra.divide(frame, value, base.with_body(ops.LOG(base.body)))
    return indexing.subscript(replace(value, span=term.span), term.items, term.span, frame)


def indicator(term: t.Call, frame: Frame) -> Value | None:
    if term.function.name.stem not in _INDICATORS:
        return None
    holds = lowering.condition(t.Apply(term.span, "and", term.arguments), frame)
    return indexing.subscript(holds.with_body(select(holds.body, 1)), term.items, term.span, frame)


def constant(use: t.Use, frame: Frame) -> Value:
    name = use.entity.key
    if name == "delta":
        examples = [frame.work.examples[example.name.stem.primes].index for example in use.examples]
        sides = [*examples, *(indexing.integer(item, frame) for item in use.items)]
        if len(sides) != 2:
            raise error_at(
                Code.ARGUMENTS,
                "the Kronecker delta has two indices",
                use.span,
                "declare \\delta to use the letter otherwise",
            )
        return Value(select(ops.EQ(*sides), 1))
    if name in ("0", "1", "I") and use.items and isinstance(shape := use.items[0], t.Apply) and shape.operator == "×":
        axes = tuple(axis_of(indexing.integer(size, frame)) for size in shape.operands)
        if name == "I" and len(axes) != 2:
            raise error_at(Code.WRONG_KIND, "the identity is a matrix", use.span)
        return Value(select(ops.EQ(*indices(axes)), 1) if name == "I" else ZERO + int(name), axes)
    if name in ("0", "1", "I"):
        stated = _stated_size(use)
        sized = stated is not None
        unsolved = error_at(
            Code.UNKNOWN_SIZE, f"nothing fixes the size of {use.span.text}", use.span, f"write {use.span.text}_n"
        )
        size = indexing.integer(stated, frame) if stated else frame.work.unknown(unsolved)
        if stated and (reads(size) or size.is_negative):
            raise error_at(
                Code.INVALID_SIZE,
                "a size is expected here, which is not negative and does not come from data",
                stated.span,
            )
        if stated:
            frame.check_length(size, stated.span)
        if name == "1" and use.items and not stated:
            hint = "write \\mathbf{I}_j for the vector with a single 1, or \\mathbf{1} without a size"
            raise error_at(
                Code.AMBIGUOUS,
                "an index here could be a length, an element, or the place of a single 1",
                use.span,
                hint,
            )
        value = (
            linear_algebra.identity(size) if name == "I" else Value(ZERO + int(name), (axis_of(size),), loose=not sized)
        )
        return value if sized else indexing.subscript(replace(value, span=use.span), use.items, use.span, frame)
    if use.items or use.examples:
        raise error_at(Code.UNKNOWN_NAME, f"unknown name {use.span.text}", use.span)
    if name == "imath":
        return complex_notation.unit(frame)
    return Value({"e": ops.EXP(1), "pi": PI, "training": TRAINING}[name])


def _stated_size(use: t.Use) -> t.Term | None:
    """The subscript of 𝟎, 𝟏 or 𝐈, if it is a size and picks no element."""
    if not use.items or any(map(_picks, use.items)):
        return None
    if use.items[1:] and not use.joined and all(t.entities(item) for item in use.items):
        hint = "write m \\cdot n for one size, or m \\times n for two"
        raise error_at(
            Code.AMBIGUOUS, "these subscripts could be one size, two sizes or an element's place", use.span, hint
        )
    return use.joined if use.items[1:] else use.items[0]


def _picks(item: t.Term) -> bool:
    """Is this subscript an index? The k of the size `D_k` does not make it one."""
    sizes = [use for use in t.walk(item) if isinstance(use, t.Use) and use.entity.kind == EntityKind.SIZE]
    inside = set(t.walk(sizes))
    uses = (use for use in t.walk(item) if isinstance(use, t.Use | t.Element) and use not in inside)
    return any(use.examples or (isinstance(use, t.Use) and use.entity.is_index) for use in uses)
