"""Indices: giving them ranges, and applying them to a value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.elaborate.core.bounding_box import widened
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.mode import only_in_claims
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import (
    EXAMPLES,
    INFINITY,
    ONE,
    STEPS,
    TRUE,
    ZERO,
    Read,
    is_index,
    is_op,
    new_index,
    reads,
    symbols,
)
from eqc.compiler.ir.ops import between, conjuncts, select
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.sizes import TRIAL_VALUES
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Label, Span, counted, error_at, in_place, two_readings

from .direction import Direction, direction


def integer(term: t.Term, env: Env) -> Expr:
    """A term that must be one integer."""
    value = env.lower(term)
    index = None if value.axes else env.as_index(value.body)
    if index is None and not value.axes and not reads(value.body) and env.sizes.value(value.body).is_Integer:
        return ops.FLOOR(value.body)
    if index is None and term.span.text == "I" and any(env.sizes.is_unknown(axis.hi) for axis in value.axes):
        hint = "to count examples, declare examples i \\in \\{1, \\dots, I\\}"
        raise error_at(
            Code.INVALID_SIZE, "I must be one integer here, but undeclared it is the identity matrix", term.span, hint
        )
    if index is None:
        hint = "" if value.axes else "⌊x⌋ rounds down"
        raise env.mismatch(f"{term.span.text} must be one integer here", value, hint)
    return index


def bind_indices(binders: Sequence[t.Binder], env: Env, endless: bool = False) -> tuple[tuple[Axis, ...], Expr, Env]:
    """The loops that these binders make, the condition on them, and the Env inside them. A series is `endless`."""
    axes, guard = list[Axis](), TRUE
    for binder in binders:
        if binder.index.kind == EntityKind.EXAMPLE:
            axis, condition = env.example(binder.index), TRUE
            stated = members(binder.set, axis.index, env) if binder.set else (axis.lo, axis.hi, TRUE)
            if stated != (axis.lo, axis.hi, TRUE):
                hint = "a condition picks among them: \\sum_{i : y_i = 1}"
                raise error_at(
                    Code.EXAMPLE_INDEX,
                    "the example index runs over all the examples, and takes no other range",
                    binder.span,
                    hint,
                )
        elif endless and isinstance(binder.set, t.Limits) and getattr(binder.set.hi, "operator", "") == "∞":
            if not env.mode.is_exact:
                raise only_in_claims(
                    "a limit must be one integer here, and can be infinite only in a claim", binder.set.span
                )
            axis, condition = Axis(new_index(binder.index.key), integer(binder.set.lo, env), INFINITY), TRUE
        else:
            axis, condition = _ranged(binder, env)
        env.sizes.ranges[binder] = axis
        env = env.within(axis).bind({binder.index: Value(axis.index)}).where(condition)
        axes, guard = [*axes, axis], ops.AND(guard, condition)
    return tuple(axes), guard, env


def _ranged(binder: t.Binder, env: Env) -> tuple[Axis, Expr]:
    letter, index = binder.span.text, new_index(binder.index.key)
    lo, hi, condition = members(binder.set, index, env) if binder.set else (None, None, TRUE)
    if lo is not None and hi is not None and not reads(lo) + reads(hi) and STEPS not in symbols(lo) | symbols(hi):
        if any(example.index in symbols(lo - hi) for example in env.examples):
            raise error_at(Code.EXAMPLE_INDEX, "the example index takes no arithmetic", binder.span)
        if EXAMPLES in symbols(lo) | symbols(hi):
            hint = "a second index over the examples is the example index with a prime"
            raise error_at(
                Code.EXAMPLE_INDEX,
                f"only the example index runs up to the number of examples, and {letter} is not it",
                binder.span,
                hint,
            )
        return Axis(index, lo, hi), condition
    hint = f"state it, as in {letter} \\in \\{{1, \\dots, N\\}}"
    if lo is not None and hi is not None:  # a limit that changes as training runs is a condition within the range
        condition = ops.AND(condition, between(lo, index, hi))
        hint = "a limit that is an input needs a bounded set, such as [N]; or declare it as a `size`"
        hint = hint if reads(lo) + reads(hi) else "the number of steps has no bound: keep a running total in a `state`"
    unsolved = error_at(Code.UNKNOWN_RANGE, f"nothing fixes the range of {letter}", binder.span, hint)
    return Axis(index, env.sizes.unknown(unsolved), env.sizes.unknown(unsolved)), condition


def members(term: t.Term, index: Expr, env: Env) -> tuple[Expr | None, Expr | None, Expr]:
    """A set as its least and greatest member, where it states them, and the condition that `index` must meet."""
    match term:
        case t.Limits(lo=lo, hi=hi):
            return integer(lo, env), integer(hi, env), TRUE
        case t.Run(members=ends):
            least, greatest = (integer(end, env) for end in ends[:: direction_of(term, env)])
            return least, greatest, TRUE
        case t.Listed(members=listed, dots=True):
            return _progression([integer(member, env) for member in listed], index, term.span, env)
        case t.Listed(members=listed):
            values = [integer(member, env) for member in listed]
            among = ops.OR(*(ops.EQ(index, value) for value in values))
            if not all((value - values[0]).is_Integer for value in values):
                return None, None, among
            values.sort(key=lambda value, first=values[0]: value - first)  # type: ignore[misc]
            return values[0], values[-1], TRUE if values[-1] - values[0] + 1 == len(set(values)) else among
        case t.SetOf(binder=binder, condition=condition):
            first, last, outer = members(binder.set, index, env) if binder.set else (None, None, TRUE)
            loop = Axis(
                index,
                *(
                    env.sizes.unknown(error_at(Code.INVALID_SET, "nothing fixes this set's range", term.span))
                    for _ in "lh"
                ),
            )
            loop = next((a for a in env.loops if a.index == index), loop if first is None else Axis(index, first, last))
            inner = (env if loop in env.loops else env.within(loop)).bind({binder.index: Value(index)})
            test = inner.lower_condition(condition)
            if test.axes:
                raise env.mismatch("a set's condition must be one truth value", test)
            limits = [None if env.sizes.is_unknown(end) else env.sizes.resolve(end) for end in (loop.lo, loop.hi)]
            return limits[0], limits[1], ops.AND(outer, test.body)
        case t.Call(function=Entity(kind=EntityKind.SET) as entity, items=items, arguments=arguments):
            piece = env.globals.pieces(entity)[0]
            names = [*(use.entity for use in piece.at if isinstance(use, t.Use)), *piece.formals]
            if len(names) != len(items + arguments) or entity in env.calls:
                raise error_at(
                    Code.ARGUMENTS,
                    f"the set {entity.key} takes {len(names)} arguments, and cannot use itself",
                    term.span,
                )
            given = dict(zip(names, (env.lower(part) for part in items + arguments), strict=True))
            return members(piece.body, index, replace(env.bind(given), calls=(*env.calls, entity)))
    raise error_at(Code.INVALID_SET, "a set of integers is expected here", term.span)


def direction_of(run: t.Run, env: Env) -> Direction:
    first, last = (integer(end, env) for end in run.members)
    found = direction(first, last, env)
    if found == -run.step and (run.step == 0 or not (last - first).is_Integer):
        message = "these terms run away from the last one" if run.step else "these terms could count up or down"
        raise error_at(Code.AMBIGUOUS, message, run.span, "show a second term that leads towards the last")
    return Direction(run.step) or found


def _progression(values: list[Expr], index: Expr, span: Span, env: Env) -> tuple[Expr, Expr, Expr]:
    first, last = values[0], values[-1]
    steps = {b - a for a, b in pairwise(values[:-1])}
    if not steps:
        steps = {-ONE if _falls(first, last, env) else ONE}
    step = steps.pop()
    if steps or not step.is_Integer or step == 0:
        raise error_at(Code.INVALID_SET, "the members of a range must be evenly spaced", span)
    return (*((first, last) if step > 0 else (last, first)), ops.EQ(ops.MOD(index - first, abs(step)), 0))


def _falls(first: Expr, last: Expr, env: Env) -> bool:
    """{K, …, 1}, {t - 1, …, 1} and {T, …, t} count down. {2, …, K} and {t + 1, …, T} count up, or are empty."""
    sizes, gap = env.sizes, first - last
    if gap.is_Integer:
        return bool(first.is_Integer and gap > 0)
    loops = [loop.map(env.sizes.resolve) for loop in env.loops]
    gaps = widened(Axis(gap, gap, gap), loops)
    if env.sizes.is_open(gaps.size):
        return last in (0, 1) and any((slope(gap, loop.index) or 0) > 0 for loop in loops)
    named = symbols(sizes.by_name(gaps.hi))
    grows = bool(named) and (len(named) == 1 or last.is_Integer) and bool(sizes.exceeds(gaps.hi, ZERO))
    least = sizes.value(gaps.lo, TRIAL_VALUES[0])
    grows |= gaps.hi.is_Integer and gaps.hi > 0 and least.is_Number and -least < gaps.hi
    return bool(grows and (last in (0, 1) or (least.is_Number and least >= 0)))


def range_from_conditions(axis: Axis, guard: Expr, env: Env) -> None:
    """An index that indexes nothing takes its range from bounds such as `1 ≤ j ≤ n`, where n may be an input."""
    index, lows, highs = axis.index, list[Expr](), list[Expr]()
    for test in (part for part in conjuncts(guard) if is_op(part, ops.LE, ops.LT) and env.sizes.is_unknown(axis.lo)):
        (left, right), strict = test.args, int(test.operator == ops.LT)
        if is_op(right, ops.INDEX) and isinstance(read := right.args[0], Read) and read.name in env.builder.tensors:
            right = env.builder.tensors[read.name].domain.hi
        if right is not None and is_index(left) and is_index(right) and not reads(left - right):
            earlier = set(indices(env.loops)) | {size.symbol for size in env.sizes.table.values()}
            if right == index and symbols(left) <= earlier:
                lows.append(left + strict)
            if left == index and symbols(right) <= earlier:
                highs.append(right - strict)
    if lows and highs:
        env.sizes.solve(axis.lo, lows[0])
        env.sizes.solve(axis.hi, highs[0])


def contains(term: t.Term, element: Expr, env: Env) -> Expr:
    index = env.as_index(element)
    if index is None:
        raise error_at(Code.INVALID_SET, "only an integer can be a member of this set", term.span)
    lo, hi, condition = members(term, index, env)
    return ops.AND(condition, TRUE if lo is None or hi is None else between(lo, index, hi))


def pick_examples(
    value: Value, examples: Sequence[Entity], span: Span, env: Env, introduced: Sequence[Entity] = ()
) -> Value:
    """Apply the example letters among a value's subscripts. `introduced` are those on the left of its definition."""
    carried = [axis.index for axis in env.examples if axis.index in symbols(value.body)]
    picked = [env.example(example).index for example in examples]
    own = [env.example(example).index for example in introduced]
    if own and set(own) == set(carried) and len(picked) in (0, len(own)):
        left_off = own if own[1:] else [env.examples[0].index]
        return value.substitute(dict(zip(own, picked or left_off, strict=True)))
    if len(picked) > len(carried):
        if env.sizes.is_lenient:
            return value
        raise error_at(
            Code.EXAMPLE_INDEX,
            f"{value.text} does not vary with the example here",
            span,
            "leave the example index off",
            "an input with a value for each example is declared with the index: given x_i",
        )
    if len(picked) == 1 and len(carried) > 1 and picked[0] != carried[0]:
        carried = carried[1:]  # the unprimed letter is the one left off
    return value.substitute(dict(zip(carried, picked, strict=False)))


def subscript(value: Value, items: Sequence[t.Term], span: Span, env: Env) -> Value:
    """Fill the value's axes from the left."""
    for item in items:
        if not value.axes and any(
            isinstance(use, t.Use) and use.entity.kind == EntityKind.EXAMPLE for use in t.walk(item)
        ):
            raise error_at(
                Code.EXAMPLE_INDEX, "the example index picks the example, and takes no arithmetic", item.span
            )
    if len(items) > value.rank:
        count = counted(len(items), "subscript")
        raise error_at(
            Code.SHAPE_MISMATCH,
            f"{value.text} has {value.rank} {'axis' if value.rank == 1 else 'axes'}, too few for {count}",
            span,
            _as_one_subscript(value, items, span),
            env.label(value).text,
        )
    kept = 0
    for item in items:
        axis = value.axes[kept]
        if isinstance(item, t.Slice):
            value, kept = _sliced(value, kept, item, env) if item.lo else value, kept + 1
            continue
        index = integer(item, env)
        if any(slope(index, example.index) for example in env.examples):
            raise error_at(
                Code.EXAMPLE_INDEX, "the example index picks the example, and takes no arithmetic", item.span
            )
        behind = value.rank - 1 - kept
        if value.padded:
            value = replace(value, body=select(between(axis.lo, axis.index, axis.hi), value.body))
        elif not value.loose:
            use_axis(index, axis, value, item.span, env, counts=behind not in value.recurring)
        recurring = frozenset(k - (k > behind) for k in value.recurring if k != behind)
        value = replace(value.substitute({axis.index: index}), recurring=recurring, row=value.row and behind > 0)
    return replace(value, loose=value.loose and bool(value.axes))


def _as_one_subscript(value: Value, items: Sequence[t.Term], span: Span) -> str:
    """A hint, if the subscripts may be the factors of one size."""
    if not all(entity.kind == EntityKind.SIZE for item in items for entity in t.entities(item)[:1]):
        return ""
    product = " \\cdot ".join(item.span.text for item in items)
    if span.text.startswith("I_") and not value.axes:
        return in_place(span, f"\\mathbf{{I}}_{{{product}}}", "is the identity, since I is a name here")
    return f"for one subscript that is a product, write {product}" if items[1:] and t.entities(items) else ""


def use_axis(index: Expr, axis: Axis, value: Value, span: Span, env: Env, counts: bool = True) -> None:
    """Note that `index` picks along an axis of `value`: it may take its range from it, and must stay inside it."""
    if counts and index.is_Symbol:
        _infer(index, axis, value, span, env)
    env.check_access(index, axis, value.entity.key if value.entity else value.text, span)


def _sliced(value: Value, position: int, item: t.Slice, env: Env) -> Value:
    assert item.lo and item.hi
    lo, hi = integer(item.lo, env), integer(item.hi, env)
    if reads(sp.expand(hi - lo)):
        raise error_at(Code.UNSUPPORTED, "the length of a slice cannot come from data", item.span)
    if (hi - lo).is_Integer and hi - lo < 0:
        raise error_at(
            Code.OUT_OF_RANGE, "this slice ends before it starts", item.span, "a:b runs from a up to b, and holds both"
        )
    old, new = value.axes[position], axis_of(sp.expand(hi - lo + 1))
    env.check_length(new.size, item.span)
    if value.padded:
        value = replace(value, body=select(between(old.lo, old.index, old.hi), value.body))
    else:
        env.within(new).check_access(new.index + lo - 1, old, value.text, item.span)
    moved = value.substitute({old.index: new.index + lo - 1})
    recurring = value.recurring - {value.rank - 1 - position}
    return replace(moved, axes=(*moved.axes[:position], new, *moved.axes[position:]), recurring=recurring)


def _infer(index: Expr, axis: Axis, value: Value, span: Span, env: Env) -> None:
    """An index with no stated range takes that of each axis that it indexes bare."""
    loop = next((loop for loop in env.loops if loop.index == index), None)
    if loop is None or not env.sizes.was_unknown(loop.lo):
        return
    here = Label(value.span or span, f"runs over {env.sizes.show_range(axis.map(env.sizes.resolve))}")
    if env.sizes.is_unknown(loop.lo):
        inner = set(indices(env.loops[env.loops.index(loop) + 1 :])) & symbols(env.sizes.resolve(axis.size))
        if inner and not env.sizes.is_lenient:
            message = f"the range of {span.text} depends on {min(x.name for x in inner)}, which is bound after it"
            raise error_at(Code.INVALID_INDEX, message, here, "bind the two in the other order")
        env.sizes.solve(loop.lo, axis.lo)
        env.sizes.solve(loop.hi, axis.hi)
        env.sizes.inferred_at[index] = here
    elif not (env.equal(env.sizes.resolve(loop.lo), env.sizes.resolve(axis.lo), span) and env.agree(loop, axis, span)):
        ranges = [env.sizes.show_range(a.map(env.sizes.resolve)) for a in (loop, axis)]
        message = f"the index {span.text} cannot run over both {ranges[0]} and {ranges[1]}"
        first = [env.sizes.inferred_at[index]] if index in env.sizes.inferred_at else []
        raise error_at(Code.SHAPE_MISMATCH, message, here, *first, "state its range, if it is to cover part of an axis")


def items_of(use: t.Use, value: Value, env: Env) -> Sequence[t.Term]:
    """A name's subscripts, now that its axes can settle what `x_{2j}` and `θ_{10}` mean."""
    match use.items:
        case (t.Number(text=digits) as item,) if len(digits) == value.rank > 1 and digits.isdigit() and not use.bold:
            return [t.Number(item.span, type(item.value)(digit), digit) for digit in digits]
        case (first, second) if use.joined and value.rank == 1:
            return [use.joined]
        case (first, second) if use.joined and use.entity in env.globals.strided:
            a, b = first.span.text, second.span.text
            raise two_readings(
                "this subscript could be one index or two", use.span, f"{a} \\cdot {b} for one", f"{a}, {b} for two"
            )
    return use.items
