"""A call of a defined function in, its value out. The body is lowered afresh at each, with its arguments' shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr

from eqc.compiler.elaborate.core import complex_to_real
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import definitions, index_capture, indexing, linear_algebra
from eqc.compiler.elaborate.lower.routines import IN_CLAIMS, ROUTINES
from eqc.compiler.elaborate.mode import Mode
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import ONE
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Label, SpecError, counted, error_at

from . import call_marks

_MOST_CALLS = 1000


def inline(term: t.Call, arguments: list[Value], env: Env) -> Value:
    entity = term.function
    piece = env.globals.pieces(entity)[0]
    if len(arguments) != len(piece.formals):
        count = counted(len(piece.formals), "argument")
        labels = [Label(entity.span, "defined here")] if entity.span and entity.span.source is term.span.source else []
        raise error_at(Code.ARGUMENTS, f"{entity.key} takes {count}, not {len(arguments)}", term.span, *labels)
    if entity in env.calls:
        raise error_at(Code.CIRCULAR, f"{entity.key} calls itself", term.span, "write a recurrence after `where`")
    routines = IN_CLAIMS if env.mode is Mode.CLAIM else ROUTINES if _are_numbers(arguments, env) else {}
    if entity.key in routines and entity in env.globals.prelude.clauses:
        value = linear_algebra.elementwise(env, "apply a function to", routines[entity.key], *arguments)
        return indexing.subscript(replace(value, span=term.span), term.items, term.span, env)
    _count_call(entity, env)
    env.recorder.read_definition(entity, [piece])  # one in a block is first read here
    index_capture.check_call(term, piece, arguments, env)
    inner = replace(env, calls=(*env.calls, entity))
    plain = piece.maps_over_elements
    if plain and any(argument.axes for argument in arguments) and (mapped := _mapped(term, piece, arguments, inner)):
        return mapped
    return call_marks.kept(_body, term, piece, arguments, inner)


def _are_numbers(arguments: list[Value], env: Env) -> bool:
    """Real ones, outside a claim."""
    known = (
        complex_to_real.complex_tensors(env.builder.equations, env.builder.halves) if env.builder.has_complex else ()
    )
    return not env.mode.is_exact and not any(complex_to_real.is_complex(argument.body, known) for argument in arguments)


def _count_call(entity: Entity, env: Env) -> None:
    """A few functions that each call the one before twice would never finish expanding."""
    count = env.context.call_count
    count.nested = count.nested + 1 if env.calls else 0
    if count.nested > _MOST_CALLS or entity in count.too_large:
        count.too_large.update(env.calls[:1])
        outermost = (*env.calls, entity)[0]
        message = f"a call of {outermost.key} expands to more than {_MOST_CALLS:,} others"
        raise error_at(Code.LIMIT, message, outermost.span or env.span, "write a recurrence")


def _mapped(term: t.Call, piece: t.Piece, arguments: list[Value], env: Env) -> Value | None:
    """The function on each element, if it makes a scalar of scalars."""
    try:
        with env.attempt():
            shape = linear_algebra.common_shape(env, arguments, "apply a function to")
            elements = [Value(argument.aligned(shape.axes), span=argument.span) for argument in arguments]
            inner = replace(env.within(*shape.axes), mapped=env.mapped | set(indices(shape.axes)))
            result = call_marks.kept(_body, term, piece, elements, inner)
            if result.axes:
                raise SpecError
            return shape.with_body(result.body)
    except SpecError:
        return None


def _body(term: t.Call, piece: t.Piece, arguments: list[Value], env: Env) -> Value:
    bindings = dict[Entity, Value]()
    for formal, shape, argument in zip(piece.formals, piece.formal_shapes, arguments, strict=True):
        if shape is not None:
            _check_shape(term, shape, argument, bindings, env)
        kept = env.store(argument) if formal.varied else env.named(argument) if argument.axes else argument
        bindings[formal] = replace(kept, recurring=frozenset())
    env, open_axes, guard = _bind_items(term, piece, env, bindings)
    try:
        env = definitions.define_locals(dict(piece.locals), env)
        value = env.lower_any(piece.body)
    except SpecError as error:
        raise type(error)(*(_at_call(diagnostic, term) for diagnostic in error.diagnostics)) from None
    axes = (*(axis.map(env.sizes.resolve) for axis in open_axes), *value.axes)
    row = (value.row and bool(value.axes)) or (
        len(axes) == len(open_axes) == 1 and any(piece.formal_shapes) and arguments[0].is_row
    )
    value = replace(value, body=select(guard, value.body), axes=axes, row=row, span=term.span)
    return indexing.subscript(value, term.items[len(piece.at) :], term.span, env)


def _bind_items(
    term: t.Call, piece: t.Piece, env: Env, bindings: dict[Entity, Value]
) -> tuple[Env, tuple[Axis, ...], Expr]:
    """Bind the function's own indices. Those that the call leaves off become axes of the result."""
    binders = {binder.index: binder for binder in piece.binders}
    left_off = []
    for position, subscript in enumerate(piece.at):
        if not (isinstance(subscript, t.Use) and subscript.entity in binders):
            raise error_at(Code.ARGUMENTS, "the indices of a function must be plain letters", subscript.span)
        if position >= len(term.items):
            left_off.append(binders[subscript.entity])
            continue
        item = term.items[position]
        bindings[subscript.entity] = index = Value(indexing.integer(item, env), span=item.span)
        if members := binders[subscript.entity].set:
            lo, hi, _ = indexing.members(members, index.body, env.bind(bindings))
            if lo is not None and hi is not None:
                indexing.use_axis(index.body, Axis(index.body, lo, hi), Value(ONE, span=term.span), item.span, env)
    axes, guard, env = indexing.bind_indices(left_off, env.bind(bindings))
    return env, axes, guard


def _check_shape(
    term: t.Call, shape: Sequence[t.Term], argument: Value, bindings: dict[Entity, Value], env: Env
) -> None:
    fits = len(shape) == argument.rank
    for size, axis in zip(shape, argument.axes, strict=False):
        if isinstance(size, t.Use) and size.entity.kind == EntityKind.EXTENT and size.entity not in bindings:
            bindings[size.entity] = Value(axis.size)
        elif fits:
            fits = env.agree(Axis(axis.index, ONE, indexing.integer(size, env.bind(bindings))), axis, term.span)
    if not fits:
        name = term.function.key
        wanted = ["a scalar", "a vector", "a matrix", f"a tensor with {len(shape)} axes"][min(len(shape), 3)]
        if len(shape) == argument.rank:
            wanted += f" of size {' × '.join(size.span.text for size in shape)}"
        others = [other.key for other in env.globals.prelude.all() if other.key.endswith(name) and other.key != name]
        hint = f"write {' or '.join(others)}" if others and len(name) > 4 else ""
        raise env.mismatch(f"{name} takes {wanted}, not {env.describe(argument)}", argument, hint)


def _at_call(diagnostic: Diagnostic, term: t.Call) -> Diagnostic:
    """Show the call as well. An error inside another file's function is the caller's, so the call comes first."""
    if any(label.span == term.span for label in diagnostic.labels):
        return diagnostic
    call = Label(term.span, "in this call")
    foreign = bool(diagnostic.labels) and diagnostic.labels[0].span.source is not term.span.source
    return replace(diagnostic, labels=(call, *diagnostic.labels) if foreign else (*diagnostic.labels, call))
