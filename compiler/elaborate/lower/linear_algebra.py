"""Linear algebra as index equations: element-wise operations, products, powers, norms and block matrices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, INFINITY, ONE, TRUE, ZERO, Read, is_op, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp
from eqc.compiler.ir.ops import Failure, select
from eqc.compiler.ir.program import Axis, Equation, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Edit, Fix, Span, SpecError, error_at, two_readings

from . import unit_axes


def common_shape(env: Env, values: Sequence[Value], verb: str) -> Value:
    """The one among `values` whose shape all have. Only a scalar broadcasts."""
    shaped = [value for value in values if value.axes and not value.loose]
    first = shaped[0] if shaped else next((value for value in values if value.axes), values[0])
    for other in shaped[1:]:
        span = first.span | other.span if first.span and other.span else env.span
        alike = (first.rank, first.is_row) == (other.rank, other.is_row)
        if not (alike and all(env.agree(a, b, span) for a, b in zip(first.axes, other.axes, strict=True))):
            vector = min(first, other, key=lambda value: value.rank)
            hint = f"to repeat it in every column, write {vector.text} \\mathbf{{1}}^T"
            message = f"cannot {verb} {env.describe(first)} and {env.describe(other)}"
            raise env.mismatch(message, first, other, hint if {first.rank, other.rank} == {1, 2} else "")
    return first


def elementwise(env: Env, verb: str, function: Callable[..., Expr], *values: Value) -> Value:
    shape = common_shape(env, values, verb)
    return shape.with_body(function(*(value.aligned(shape.axes) for value in values)))


def times(a: Expr, b: Expr) -> Expr:
    """A product in which an indicator is a branch, so that what it switches off cannot be NaN."""
    for mask, other in ((a, b), (b, a)):
        if is_op(mask, ops.SELECT) and mask.args[1:] == (ONE, ZERO):
            return select(mask.args[0], other)
    return a * b


def divide(env: Env, a: Value, b: Value) -> Value:
    if b.text == "0":
        raise error_at(Code.DIVISION_BY_ZERO, "this divides by zero", b.span or env.span)
    return elementwise(env, "divide", lambda x, y: times(x, ops.POW(y, -1)), *unit_axes.conformed(env, (a, b)))


def chain_product(env: Env, factors: Sequence[Value], dotted: Sequence[bool]) -> Value:
    """Left to right, except that `x · A y` and `A xᵀy` can only be grouped from the right."""
    left, dotted = factors[0], list(dotted)
    for position, right in enumerate(factors[1:], 1):
        if dotted[position] and not right.axes and factors[position + 1 :]:  # the dot of `x · 2 y` reaches y
            dotted[position + 1] = True
        column = left.rank == 1 and not left.row
        if (
            factors[position + 1 :]
            and left.axes
            and ((column and dotted[position] and right.rank == 2) or (not column and right.is_row))
        ):
            return multiply(env, left, chain_product(env, factors[position:], dotted[position:]), dotted[position])
        left = multiply(env, left, right, dotted[position])
    return left


def multiply(env: Env, a: Value, b: Value, dotted: bool = False) -> Value:
    span = a.span | b.span if a.span and b.span else env.span
    b = b.fresh()
    if not a.axes or not b.axes:
        product = elementwise(env, "multiply", times, a, b)
    elif (a.rank, a.is_row, b.is_row) == (1, False, True):
        product = Value(times(a.body, b.body), a.axes + b.axes)
    else:
        columns = a.rank == b.rank == 1 and not a.row and not b.row
        linear = (a.rank == 2 or a.is_row) and b.rank <= 2 and not b.is_row
        if not ((linear or (columns and dotted)) and env.agree(a.axes[-1], b.axes[0], span)):
            return _multiply_squeezed(env, a, b, dotted, _cannot_multiply(env, a, b, columns and not dotted))
        if columns:
            a, b = require_real(a, env), require_real(b, env)
        inner = b.axes[0] if a.loose else a.axes[-1]
        left = a.substitute({a.axes[-1].index: inner.index - inner.lo + a.axes[-1].lo})
        right = b.substitute({b.axes[0].index: inner.index - inner.lo + b.axes[0].lo})
        product = Value(times(left.body, right.body), left.axes + right.axes, row=a.is_row)
        product = env.store(product, Combine.SUM, [inner])
    return replace(product, span=span)


def _multiply_squeezed(env: Env, a: Value, b: Value, dotted: bool, refusal: SpecError) -> Value:
    """A 1 × 1 matrix as a scalar, or else N × 1 as a column and 1 × N as a row."""
    for squeeze in (unit_axes.as_scalar, unit_axes.squeezed):
        x, y = squeeze(env, a), squeeze(env, b)
        if (x.rank, y.rank) != (a.rank, b.rank):
            with suppress(SpecError):
                return multiply(env, x, y, dotted)
    raise refusal


def _cannot_multiply(env: Env, a: Value, b: Value, beside: bool) -> SpecError:
    hints = []
    if beside:
        x, y = a.text, b.text
        hints.append(f"write {x}^T {y} for the dot product, {x} {y}^T for the outer, or {x} \\odot {y}")
    elif a.rank == 2 and env.sizes.same(a.axes[0].size, b.axes[0].size) and not b.is_row:
        hints.append(f"did you mean {a.text}^T?")
    elif (a.rank, b.rank) == (1, 2) and not a.row and env.sizes.same(a.axes[0].size, b.axes[1].size):
        swap = (Edit(a.span, b.text), Edit(b.span, a.text)) if a.span and b.span and a.entity and b.entity else ()
        hints.append(Fix(f"vectors are columns: did you mean {b.text} {a.text}?", *swap))
    elif (a.rank, b.rank) == (1, 2) and not a.row and env.sizes.same(a.axes[0].size, b.axes[0].size):
        hints.append(f"vectors are columns: did you mean {b.text}^T {a.text}, or the row {a.text}^T {b.text}?")
    elif a.entity and a.rank == 2:
        for entity, value in env.globals.values.items():
            related = entity.name.stem == a.entity.name.stem and value.rank == 2 and entity.span
            if related and entity.span and env.sizes.same(value.axes[1].size, b.axes[0].size):
                hints.append(f"did you mean {entity.span.text}, which is {env.sizes.show_shape(value.axes)}?")
    return env.mismatch(f"cannot multiply {env.describe(a)} by {env.describe(b)}", a, b, *hints[:1])


def transpose(env: Env, value: Value) -> Value:
    if value.rank > 2:
        raise env.mismatch(f"cannot transpose {env.describe(value)}", value, "write its elements with indices")
    return Value(value.body, value.axes[::-1], value.rank == 1 and not value.row, value.loose)


def is_square(env: Env, value: Value) -> bool:
    sizes = [env.sizes.resolve(axis.size) for axis in value.axes]
    return value.rank == 2 and env.sizes.same(*sizes)


def require_square(env: Env, value: Value, what: str, hint: str = "") -> None:
    if value.rank != 2 or not env.agree(value.axes[0], value.axes[1], value.span or env.span):
        raise env.mismatch(f"{what} needs a square matrix, not {env.describe(value)}", value, hint)


def identity(size: Expr) -> Value:
    m, n = axis_of(size, "m"), axis_of(size, "n")
    return Value(select(ops.EQ(m.index, n.index), 1), (m, n))


def primitive(env: Env, kind: MatrixOp, matrix: Value, scalar: bool = False) -> Value:
    """A function of a whole matrix that index notation cannot state (see ir/matrix_ops.py)."""
    own = tuple(axis_of(axis.size, axis.index.name) for axis in matrix.axes)
    body = env.named(Value(matrix.aligned(own), own)).body
    enclosing = env.enclosing([body, *(axis.size for axis in own)])
    result = () if scalar else own
    tensor = env.builder.declare(env.stem, boxed((*enclosing, *result)), env.span)
    env.builder.equations.append(
        Equation(tensor.name, indices(tensor.axes), (*enclosing, *own), body, kind, span=env.span)
    )
    return Value(tensor.read(), result)


def power(env: Env, base: Value, exponent: Value) -> Value:
    if not base.axes and is_square(env, exponent):
        raise two_readings(
            f"{exponent.text} is a square matrix, so this could be element by element or the matrix function",
            exponent.span or env.span,
            f"\\exp[{exponent.text}] for each element",
            f"\\operatorname{{expm}}[{exponent.text}] for the matrix exponential",
        )
    if base.rank != 2:
        return elementwise_power(env, base, exponent)
    require_square(env, base, "a matrix power", f"for a power of each element, write {base.text}^{{\\odot …}}")
    count = env.sizes.value(exponent.body)
    if exponent.axes or not (count.is_Rational and count.q <= 2):
        return _repeated(env, base, exponent)
    steps = [kind for kind, is_due in ((MatrixOp.ROOT, count.q == 2), (MatrixOp.INVERSE, count < 0)) if is_due]
    for kind in steps if env.mode.is_exact else reversed(steps):  # a root would make a rounded 0 look invertible
        base = primitive(env, kind, base)
    result, remaining = identity(base.axes[0].size) if count == 0 else None, abs(count.p)
    while remaining:  # by repeated squaring
        result = (multiply(env, result, base) if result else base) if remaining % 2 else result
        remaining //= 2
        base = multiply(env, base, base) if remaining else base
    assert result is not None
    return result


def _repeated(env: Env, base: Value, exponent: Value) -> Value:
    """A^k for an index or a size k: the recurrence P_s = P_{s-1} A, read at k."""
    count = None if exponent.axes else env.as_index(exponent.body)
    if count is None or count.has(Read):
        raise env.mismatch("a matrix power must be an integer, or half of one", exponent)
    steps = boxed((*env.loops, axis_of(count, "s")))[-1]
    m, n, j = (axis_of(base.axes[0].size) for _ in range(3))
    enclosing = env.enclosing([base.body, m.size])
    powers = env.builder.declare(env.stem, boxed((*enclosing, replace(steps, lo=ZERO), m, n)), env.span)
    outer, s = indices(enclosing), steps.index
    product = powers.read(*outer, s - 1, m.index, j.index) * base.aligned((j, n))
    stepped = env.within(steps).store(Value(product, (m, n)), Combine.SUM, [j])
    env.emit(
        Equation(powers.name, (*outer, ZERO, m.index, n.index), (*enclosing, m, n), identity(m.size).aligned((m, n)))
    )
    env.emit(Equation(powers.name, (*outer, s, m.index, n.index), (*enclosing, steps, m, n), stepped.body))
    env.check_access(count, powers.axes[-3], "the powers", exponent.span or env.span)
    return Value(powers.read(*outer, count, m.index, n.index), (m, n))


def elementwise_power(env: Env, base: Value, exponent: Value) -> Value:
    def raised(x: Expr, p: Expr) -> Expr:
        if is_op(x, ops.SELECT) and p.is_Integer and p % 2 == 0 and p > 0 and x == _root_or_zero(x.args[0].args[0]):
            return x.args[0].args[0] ** (p // 2)  # a squared norm is smooth at the origin
        return ops.POW(x, p)

    return elementwise(env, "take a power of", raised, base, exponent)


def square_root(env: Env, value: Value, degree: Value | None = None) -> Value:
    if is_square(env, value):
        raise two_readings(
            f"{value.text} is a square matrix, so this could be element by element or the matrix root",
            value.span or env.span,
            f"{value.text}^{{\\odot 1/2}} for each element",
            f"{value.text}^{{1/2}} for the matrix root",
        )
    if degree and degree.body.is_Integer and degree.body % 2:
        return value.with_body(ops.SIGN(value.body) * ops.POW(ops.ABS(value.body), 1 / degree.body))
    return elementwise_power(env, value, divide(env, Value(ONE), degree) if degree else Value(HALF))


def total(env: Env, value: Value, reduction: Combine = Combine.SUM) -> Expr:
    """Reduce over all of the value's axes."""
    return env.store(Value(value.body), reduction, value.axes).body if value.axes else value.body


def _root_or_zero(square: Expr, degree: Expr = 1 / HALF) -> Expr:
    """The branch at 0 is what gives a norm the gradient 0 there."""
    return select(ops.EQ(square, 0), 0, ops.POW(square, 1 / degree))


def norm(env: Env, value: Value, order: Expr) -> Value:
    if order == 1:
        return Value(total(env, value.with_body(ops.ABS(value.body))))
    even = order.is_Integer and order % 2 == 0 and not env.builder.has_complex
    powers = ops.POW(value.body if even else ops.ABS(value.body), order)
    return Value(_root_or_zero(total(env, value.with_body(powers)), order))


def blocks(env: Env, rows: list[list[Value]]) -> Value:
    """A block matrix. A single column of vectors and scalars is a vector, and a single row of rows is a row."""
    cells = [cell for row in rows for cell in row]
    if len({len(row) for row in rows}) > 1:
        raise error_at(Code.SHAPE_MISMATCH, "the rows of this matrix have unequal lengths", cells[-1].span or env.span)
    if tall := next((cell for cell in cells if cell.rank > 2), None):
        raise env.mismatch(f"{env.describe(tall)} cannot be a block", tall, "use \\operatorname{concat}")
    unsolved = error_at(
        Code.UNKNOWN_SIZE, "the size of a block is not known here", env.span, "write \\mathbf{I}_n or \\mathbf{1}_n"
    )
    heights = [axis_of(env.sizes.unknown(unsolved), "m") for _ in rows]
    widths = [axis_of(env.sizes.unknown(unsolved), "n") for _ in rows[0]]
    placed = [(cell, r, c) for r, row in enumerate(rows) for c, cell in enumerate(row)]
    fitted = dict[Axis, Value]()
    for cell, r, c in sorted(placed, key=lambda entry: entry[0].body == 0 and not entry[0].axes):
        own = (axis_of(ONE), *cell.axes) if cell.is_row else (*cell.axes, axis_of(ONE), axis_of(ONE))[:2]
        for block, axis in () if cell.loose else zip((heights[r], widths[c]), own, strict=True):
            fills = cell.body == 0 and not cell.axes and not env.sizes.is_unknown(block.hi)  # a plain 0 is any block
            if not (fills or env.agree(block, axis, cell.span or env.span)):
                other, extent = fitted[block], "height" if block is heights[r] else "width"
                message = (
                    f"this block does not fit: {env.describe(cell)} and {env.describe(other)} must have one {extent}"
                )
                raise env.mismatch(message, cell, other)
            fitted.setdefault(block, cell)
    column = len(widths) == 1 and not any(cell.rank == 2 or cell.is_row for cell in cells)
    row = not column and len(heights) == 1 and all(cell.is_row or not cell.axes for cell in cells)
    kept = [0] if column else [1] if row else [0, 1]
    groups = [heights, widths]
    own = tuple(axis_of(env.sizes.resolve(sp.Add(*(a.size for a in groups[k]))), "mn"[k]) for k in kept)
    enclosing = env.enclosing([*(cell.body for cell in cells), *(axis.size for axis in own)])
    tensor = env.builder.declare(env.stem, boxed((*enclosing, *own)), env.span)
    for cell, r, c in placed:
        sides, starts = (
            (heights[r], widths[c]),
            [sum(a.size for a in g[:k]) for g, k in zip(groups, (r, c), strict=True)],
        )
        body = cell.aligned(sides[1:] if cell.is_row else sides[: cell.rank])
        at = (*indices(enclosing), *(starts[k] + sides[k].index for k in kept))
        env.emit(Equation(tensor.name, at, (*enclosing, *(sides[k] for k in kept)), body))
    return Value(tensor.read(), own, row=row)


def concatenate(env: Env, *parts: Value) -> Value:
    """Join along the first axis."""
    model = next((part for part in parts if part.rank > 2), None)
    if model is None:
        return blocks(env, [[part] for part in parts])
    rest = model.axes[1:]
    for part in parts:
        pairs = zip(part.axes[1:], rest, strict=False)
        if part.rank != model.rank or not all(env.agree(a, b, part.span or env.span) for a, b in pairs):
            raise env.mismatch("concat needs parts that differ only in their first axis", part, model)
    own = (axis_of(sp.Add(*(part.axes[0].size for part in parts))), *rest)
    enclosing = env.enclosing([*(part.body for part in parts), *(axis.size for axis in own)])
    tensor, start = env.builder.declare(env.stem, boxed((*enclosing, *own)), env.span), ZERO
    for part in parts:
        loops = (axis_of(part.axes[0].size), *rest)
        at = (*indices(enclosing), start + loops[0].index, *indices(rest))
        env.emit(Equation(tensor.name, at, (*enclosing, *loops), part.aligned(loops)))
        start += loops[0].size
    return Value(tensor.read(), own)


def merge_axes(env: Env, value: Value, count: int) -> Value:
    """Join the first `count` axes into one, in row-major order."""
    merged, offset, size = value.axes[:count], ZERO, ONE
    for axis in merged:
        if symbols(axis.size) & set(indices(merged)):
            raise env.mismatch("parts of differing sizes cannot be joined by an index", value, "write [a; b] instead")
        offset, size = offset * axis.size + axis.index - axis.lo, size * axis.size
    own = (axis_of(size), *value.axes[count:])
    enclosing = env.enclosing([value.body, size])
    tensor = env.builder.declare(env.stem, boxed((*enclosing, *own)), env.span)
    at = (*indices(enclosing), offset + 1, *indices(own[1:]))
    env.emit(Equation(tensor.name, at, (*enclosing, *value.axes), value.body))
    return Value(tensor.read(), own)


def identity_or_size(span: Span) -> SpecError:
    return two_readings(
        "I is a size here, so this could be the identity or a number in every entry",
        span,
        "\\mathbf{I} for the identity",
        "I \\mathbf{1} \\mathbf{1}^T, or a name defined as this multiple of I, for the number",
    )


def require_real(value: Value, env: Env) -> Value:
    """For notation in which authors differ about conjugates: it is refused if `value` turns out to be complex."""
    return env.store(value.with_body(ops.REAL(value.body))) if env.builder.has_complex else value


def position_of(extreme: Combine, value: Value, axis: Axis, guard: Expr, env: Env) -> Value:
    """The first index at which `value` reaches its maximum or its minimum."""
    best = env.store(value, extreme, [axis], guard).body
    worse = ops.LT(*((value.body, best) if extreme == Combine.MAX else (best, value.body)))
    first = env.store(value.with_body(axis.index), Combine.MIN, [axis], ops.AND(guard, ops.NOT(worse)))
    if guard != TRUE and not env.mode.is_exact:
        empty = Failure("no index meets the condition, so none is the best", is_certain=True)
        first = env.store(first.with_body(select(ops.LT(first.body, INFINITY), first.body, empty)))
    return replace(first, origin=axis.lo)
