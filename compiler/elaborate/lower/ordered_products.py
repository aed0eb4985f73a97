"""A matrix that varies with an index in; the product of its values in the order of the index out, as a recurrence.

P_{lo − 1} = I,    P_s = P_{s − 1} F_s counting up,    P_s = F_s P_{s − 1} counting down
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.elaborate.core.bounding_box import boxed, widened
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import between, select
from eqc.compiler.ir.program import Axis, Equation, indices
from eqc.compiler.ir.traversal import substitute

from .direction import Direction
from .linear_algebra import require_square


def ordered_product(env: Env, factor: Value, loop: Axis, guard: Expr, order: Direction) -> Value:
    """`env` is that outside the `loop`. Factors are left out where `guard` fails."""
    loop, s = loop.map(env.sizes.resolve), loop.index
    if guard != TRUE:
        require_square(env, factor, "a product with a condition")
        m, n = factor.axes
        factor = factor.with_body(select(guard, factor.body, select(ops.EQ(m.index - m.lo, n.index - n.lo), 1)))
    _require_chain(env, factor, s, order)
    # A factor meets the product so far along `inner`, and gives it the axis `moving`. Its other axis is `fixed`.
    inner, moving = (axis_of(env.sizes.resolve(axis.size), axis.index.name) for axis in factor.axes[::order])
    fixed = axis_of(substitute(inner.size, {s: loop.lo}), inner.index.name)
    own = (fixed, moving)[::order]
    *outer, steps = env.within(loop).enclosing([factor.body, s, loop.lo, fixed.size, moving.size])
    end, reach = _reach(env, loop, steps, outer)
    *box, every_step = boxed((*outer, steps))
    is_taken = TRUE if every_step == steps else between(steps.lo, s, steps.hi)
    products = env.builder.declare(env.stem, boxed((*box, reach, *own)), env.span)

    def product(step: Expr, along: Axis) -> tuple[Expr, ...]:
        return *indices(outer), step, *indices((fixed, along)[::order])

    start = axis_of(fixed.size, moving.index.name)
    identity = select(ops.EQ(fixed.index, start.index), 1)
    env.emit(Equation(products.name, product(loop.lo - 1, start), (*outer, *(fixed, start)[::order]), identity))
    term = products.read(*product(s - 1, inner)) * factor.aligned((inner, moving)[::order])
    stepped = env.within(loop).store(Value(term, own), Combine.SUM, [inner])
    env.emit(Equation(products.name, product(s, moving), (*outer, every_step, *own), stepped.body, guard=is_taken))
    return Value(products.read(*product(s, moving)), own).substitute({s: end})


def _require_chain(env: Env, factor: Value, index: Expr, order: Direction) -> None:
    rows, columns = (axis.map(env.sizes.resolve) for axis in factor.axes)
    following = rows.map(lambda limit: substitute(limit, {index: index + int(order)}))
    if not env.agree(columns, following, factor.span or env.span):
        hints = (
            f"this product takes {index.name} in {'rising' if order is Direction.UP else 'falling'} order",
            "for a product element by element, index the elements",
        )
        raise env.mismatch(f"each factor is {env.describe(factor)}, which cannot multiply the next", factor, *hints)


def _reach(env: Env, loop: Axis, steps: Axis, outer: list[Axis]) -> tuple[Expr, Axis]:
    """The step that holds the whole product, and the range of all steps. A range may be empty by more than one."""
    whole = widened(replace(steps, lo=steps.lo - 1), outer)
    if Region(x.map(env.sizes.resolve) for x in env.loops).bounds(loop.size)[0] >= 0:
        return loop.hi, whole
    latest_start = widened(replace(steps, hi=steps.lo - 1), outer).hi
    return ops.MAXIMUM(loop.hi, loop.lo - 1), replace(whole, hi=ops.MAXIMUM(whole.hi, latest_start))
