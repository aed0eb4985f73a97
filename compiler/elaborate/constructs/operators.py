"""The operators of the notation, as two tables. An `Apply` in, its value out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import indexing, kronecker, linear_algebra, parameter_groups
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.dots import DOTS
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, Operator, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp, Role
from eqc.compiler.ir.ops import select
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at, two_readings

from . import decompositions, expressions, reductions

_OF_WHOLE = ("norm", "norm∞", "normF", "⊤", "T")
"""These take a tensor as a whole, and not an element at a time."""


def apply(term: t.Apply, env: Env) -> Value:
    return SPECIAL_FORMS.get(term.operator, _on_values)(term, env)


def _on_values(term: t.Apply, env: Env) -> Value:
    values = [env.lower(operand) for operand in term.operands]
    if term.operator in _OF_WHOLE and not values[0].axes and env.mapped & symbols(values[0].body):
        is_inner_product = term.operator in ("⊤", "T") and _has_transpose(term.operands[0])
        if not is_inner_product:
            raise SpecError  # an argument has come here through a local or a call, so it is not plain after all
    if term.operator in ("⊤", "T", "^") and not values[0].axes:
        _refuse_element_of_matrix_function(term, values, env)
    return OPERATORS[term.operator](env, *values)


def _refuse_element_of_matrix_function(term: t.Apply, values: list[Value], env: Env) -> None:
    """Books write `A^T_{mn}` and `A^{-1}_{mn}` for an element of the transpose or of the inverse."""
    base, script = term.operands[0], term.operands[-1].span
    if isinstance(base, t.Element) and base.bracketed and base.items[1:] and term.operator != "^":
        raise two_readings(
            "this could be one element, or a product with a column",
            term.span,
            f"{base.span.text} for the element",
            f"{base.of.span.text} [a; b] for the product",
        )
    if not isinstance(base, t.Use) or len(items := env.recorder.subscripts.get(base, ())) < 2:
        return
    tensor = env.builder.tensors.get(getattr(values[0].body, "name", ""))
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


def _comparison(operator: Operator, swapped: bool, env: Env, a: Value, b: Value) -> Value:
    def compared(x: Expr, y: Expr) -> Expr:
        integers = [env.as_index(side) for side in (x, y)]
        sides = [x, y] if None in integers else integers
        return operator(*(sides[::-1] if swapped else sides))

    return replace(linear_algebra.elementwise(env, "compare", compared, a, b), condition=True)


def _absolute(env: Env, value: Value) -> Value:
    if value.rank == 2:
        raise two_readings(
            f"{value.text} is a matrix, so the bars could be its determinant or each element's size",
            value.span or env.span,
            f"\\det[{value.text}] for the determinant",
            f"\\operatorname{{abs}}[{value.text}] for the elements",
        )
    return value.with_body(ops.ABS(value.body))


def _norm(env: Env, value: Value, order: Value | None = None, largest: bool = False) -> Value:
    if value.rank == 2 and order and order.body == 2:
        return env.call_prelude("spectral_norm", linear_algebra.require_real(value, env))
    if value.rank > 1:
        raise two_readings(
            f"{value.text} is {env.describe(value)}, which has several norms",
            value.span or env.span,
            f"\\|{value.text}\\|_F for the Frobenius norm",
            f"\\|{value.text}\\|_2 for the largest singular value",
        )
    if largest:
        return Value(linear_algebra.total(env, value.with_body(ops.ABS(value.body)), Combine.MAX))
    if order and (order.axes or (order.body.is_Number and order.body <= 0)):
        raise env.mismatch("the order of a norm is a positive number", order)
    return linear_algebra.norm(env, value, order.body if order else sp.Integer(2))


def _letter_t(negative: bool, env: Env, value: Value, known: Value | None = None) -> Value:
    """`^T` and `^{-T}`: on a scalar it is a power, if the file has a T."""
    if known and not value.axes:
        return linear_algebra.power(env, value, known.with_body(-known.body if negative else known.body))
    return linear_algebra.transpose(env, linear_algebra.power(env, value, Value(-ONE)) if negative else value)


def _dot(env: Env, a: Value, b: Value) -> Value:
    if a.rank != b.rank:
        raise env.mismatch(f"{env.describe(a)} and {env.describe(b)} have no inner product", a, b)
    a, b = linear_algebra.require_real(a, env), linear_algebra.require_real(b, env)
    return Value(
        linear_algebra.total(
            env, linear_algebra.elementwise(env, "take the inner product of", linear_algebra.times, a, b)
        )
    )


def _modulo(env: Env, a: Value, b: Value) -> Value:
    def remainder(x: Expr, y: Expr) -> Expr:
        integers = [env.as_index(side) for side in (x, y)]
        return x - y * ops.FLOOR(x / y) if None in integers or not y.is_positive else ops.MOD(*integers)

    if b.body == 0:
        raise error_at(Code.DIVISION_BY_ZERO, "this divides by zero", b.span or env.span)
    return linear_algebra.elementwise(env, "divide", remainder, a, b)


def _pseudo_inverse(env: Env, value: Value) -> Value:
    if value.rank != 2:
        raise env.mismatch("a pseudo-inverse needs a matrix", value, "for the positive part, write \\max(0, x)")
    return linear_algebra.transpose(env, linear_algebra.primitive(env, MatrixOp.PINV_T, value))


OPERATORS: dict[str, Callable[..., Value]] = {
    "∞": lambda env: Value(INFINITY),
    "/": linear_algebra.divide,
    "^": linear_algebra.power,
    "^⊙": linear_algebra.elementwise_power,
    "sqrt": linear_algebra.square_root,
    "root": linear_algebra.square_root,
    "⊤": linear_algebra.transpose,
    "T": partial(_letter_t, False),
    "-T": partial(_letter_t, True),
    "⊗": kronecker.kronecker_product,
    "†": _pseudo_inverse,
    "abs": _absolute,
    "norm": _norm,
    "norm∞": partial(_norm, largest=True),
    "normF": lambda env, value: linear_algebra.norm(env, value, sp.Integer(2)),
    "dot": _dot,
    "log": lambda env, value: value.with_body(ops.LOG(value.body)),
    "floor": lambda env, value: value.with_body(ops.FLOOR(value.body)),
    "ceil": lambda env, value: value.with_body(-ops.FLOOR(-value.body)),
    "mod": _modulo,
    "det": decompositions.determinant,
    "!": lambda env, value: env.call_prelude("factorial", value),
    "binom": lambda env, n, k: env.call_prelude("binomial_coefficient", n, k),
    "=": partial(_comparison, ops.EQ, False),
    "≠": partial(_comparison, ops.NE, False),
    "<": partial(_comparison, ops.LT, False),
    "≤": partial(_comparison, ops.LE, False),
    ">": partial(_comparison, ops.LT, True),
    "≥": partial(_comparison, ops.LE, True),
}
"""Each takes the environment, then the operands' values."""


def _brackets(term: t.Apply, env: Env) -> Value:
    return env.lower_any(term.operands[0])


def _junction(term: t.Apply, env: Env) -> Value:
    tests = []
    for part in term.operands:  # in `j > 1 ∧ x_{j-1} > 0`, the first condition protects the second
        tests.append(env.lower_condition(part))
        env = env.where(tests[-1].body) if term.operator == "and" and not tests[-1].axes else env
    return replace(linear_algebra.elementwise(env, "combine", ops.OPERATORS[term.operator], *tests), condition=True)


def _indicator(term: t.Apply, env: Env) -> Value:
    holds = env.lower_condition(term.operands[0])
    return holds.with_body(select(holds.body, 1))


def _parity(term: t.Apply, env: Env) -> Value:
    remainder = ops.MOD(indexing.integer(term.operands[0], env), 2)
    return Value(ops.EQ(remainder, int(term.operator == "odd")), condition=True)


def _membership(term: t.Apply, env: Env) -> Value:
    element, members = term.operands
    return Value(indexing.contains(members, indexing.integer(element, env), env), condition=True)


def _cardinality(term: t.Apply, env: Env) -> Value:
    (members,) = term.operands
    index = Entity(Name(Stem("j")), EntityKind.INDEX, members.span)
    bound, guard, _ = indexing.bind_indices([t.Binder(members.span, index, members)], env)
    return env.store(Value(ONE), Combine.SUM, bound, guard)


def _hadamard(term: t.Apply, env: Env) -> Value:
    values = expressions.of_one_shape(term.operands, env)
    return linear_algebra.elementwise(env, "multiply element by element", linear_algebra.times, *values)


def _power(term: t.Apply, env: Env) -> Value:
    match term.operands:
        case (t.Use(entity=Entity(key="e"), items=(), bold=False) as base, exponent) if t.entities(exponent):
            if env.lower(base).axes:
                raise two_readings(
                    "e is a tensor here, so this could be its power or the exponential",
                    term.span,
                    f"\\exp[{exponent.span.text}] for the exponential",
                    "(e)^{…} for the power",
                )
    return _on_values(term, env)


def _transpose_or_power(term: t.Apply, env: Env) -> Value:
    """The second operand is the file's T, if it has one. It is lowered only where the base is a scalar."""
    if not term.operands[1:]:
        return _on_values(term, env)
    base, letter = term.operands
    value = env.lower(base)
    if value.axes:
        env.recorder.transposes.add(term)
        return OPERATORS[term.operator](env, value)
    known = env.lower(letter)
    if known.axes or (term.operator == "T" and _has_transpose(base)):
        raise two_readings(
            "T is a name here, so this could be a power or a transpose",
            term.span,
            f"{base.span.text}^{{(T)}} for the power",
            f"{base.span.text}^\\top for the transpose",
        )
    env.recorder.powers.add(term)
    return OPERATORS[term.operator](env, value, known)


def _list(term: t.Apply, env: Env) -> Value:
    """`[a, b]`, or as a `row` the list in `[a, b]^T`, which authors write for a column."""
    values = []
    for part in term.operands:
        if isinstance(part, t.Reduce) and part.operator == "list":  # dots, which were read before the transpose was
            part = replace(part, operator=term.operator)
        values.append(env.lower(part))
    reductions.require_side_by_side(env, values, term.operator == "row")
    return linear_algebra.blocks(env, [values])


def _dots(term: t.Apply, env: Env) -> Value:
    hint = "they may stand among the terms of a sum or a product, in a vector or a matrix, or among arguments"
    raise error_at(Code.SYNTAX, f"{term.span.text} cannot stand here", term.span, hint)


SPECIAL_FORMS: dict[str, Callable[[t.Apply, Env], Value]] = {
    "()": _brackets,
    "[]": _brackets,
    "list": _list,
    "row": _list,
    DOTS: _dots,
    "and": _junction,
    "or": _junction,
    "not": _junction,
    "𝟏": _indicator,
    "even": _parity,
    "odd": _parity,
    "∈": _membership,
    "count": _cardinality,
    "group": parameter_groups.lower_group,
    "⊙": _hadamard,
    "^": _power,
    "T": _transpose_or_power,
    "-T": _transpose_or_power,
}
"""The operators that lower their operands themselves."""
