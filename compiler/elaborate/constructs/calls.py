"""Calls. A function is lowered afresh at each one, with its arguments' shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr

from eqc.compiler.elaborate.core import complex_to_real
from eqc.compiler.elaborate.core.env import Frame, Value, only_in_claims
from eqc.compiler.elaborate.lower import definitions, index_capture, indexing, linear_algebra, types
from eqc.compiler.elaborate.lower.routines import IN_CLAIMS, ROUTINES
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import ONE
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Label, SpecError, counted, error_at

from . import builtins, call_marks, derivatives, distributions, finite_distributions, symbolic_requests
from . import expressions as lowering

_HIGHEST_ORDER, _MOST_CALLS = 9, 1000


def call(term: t.Call, frame: Frame) -> Value:
    entity = term.function
    if entity.kind in (EntityKind.SET, EntityKind.RULE):
        raise error_at(Code.WRONG_KIND, f"{entity.key} is a {entity.kind}, not a value", term.span)
    if entity.kind in (EntityKind.UNSPECIFIED, EntityKind.DISTRIBUTION) and not frame.work.exact:
        raise only_in_claims(f"{entity.key} has no formula, so only a claim can use it", term.span)
    if term.nablas and (
        term.primes or entity.kind not in (EntityKind.FUNCTION, EntityKind.UNSPECIFIED) or len(term.arguments) != 1
    ):
        raise error_at(Code.DERIVATIVE, "\\nabla needs its variable here", term.span, "write \\nabla_x")
    if isinstance(term, t.Probability):
        return finite_distributions.lower_probability(term, frame)
    if entity.kind == EntityKind.OBJECTIVE:
        return derivatives.objective(term, frame)[0]
    if entity.kind == EntityKind.BUILTIN and entity.name == types.NEAREST:
        return types.nearest(term, frame)
    if entity.kind == EntityKind.BUILTIN and entity.name in distributions.NAMES:
        return distributions.call(term, frame)
    if entity.kind == EntityKind.BUILTIN and (value := builtins.indicator(term, frame)):
        return value
    arguments = [lowering.lower(argument, frame) for argument in term.arguments]
    if term.nablas:
        return _gradient(term, arguments[0], frame)
    if term.primes:
        return _differentiated(term, arguments, frame)
    return _apply(term, arguments, frame)


def call_prelude(name: str, frame: Frame, *arguments: Value) -> Value:
    entity = frame.work.prelude.word(name)
    span = next((argument.span for argument in arguments if argument.span), frame.span)
    return _apply(t.Call(span, entity, (), ()), list(arguments), frame)


def _differentiated(term: t.Call, arguments: list[Value], frame: Frame) -> Value:
    """`σ'(z)`, element by element."""
    if len(arguments) != 1:
        raise error_at(Code.DERIVATIVE, "a prime differentiates a function of one number", term.span)
    if term.primes > _HIGHEST_ORDER:
        raise error_at(Code.LIMIT, f"the order of a derivative is at most {_HIGHEST_ORDER}", term.span)
    inner = frame.within(*arguments[0].axes)
    variable = inner.store(Value(arguments[0].body, span=arguments[0].span))
    result = _apply(term, [variable], inner)
    if result.axes:
        raise frame.mismatch(
            "a prime differentiates a function whose value is one number", replace(result, span=term.span)
        )
    for _ in range(term.primes):
        result = derivatives.partial_derivative(result, variable, inner)
    return arguments[0].with_body(result.body)


def _gradient(term: t.Call, argument: Value, frame: Frame) -> Value:
    """`\\nabla f(u)`."""
    point = frame.store(argument)
    result = _apply(term, [point], frame)
    if result.axes:
        raise frame.mismatch("a gradient is of a function whose value is a number", replace(result, span=term.span))
    for _ in range(term.nablas):
        result = derivatives.partial_derivative(result, point.fresh(), frame)
    return replace(result, row=argument.row and term.nablas == 1)


def _apply(term: t.Call, arguments: list[Value], frame: Frame) -> Value:
    entity = term.function
    if entity.kind == EntityKind.BUILTIN:
        return builtins.call_builtin(term, arguments, frame)
    if entity.kind == EntityKind.UNSPECIFIED:
        return symbolic_requests.call_unspecified(term, arguments, frame)
    piece = frame.work.pieces(entity)[0]
    if len(arguments) != len(piece.formals):
        count = counted(len(piece.formals), "argument")
        places = [Label(entity.span, "defined here")] if entity.span and entity.span.source is term.span.source else []
        raise error_at(Code.ARGUMENTS, f"{entity.key} takes {count}, not {len(arguments)}", term.span, *places)
    if entity in frame.calls:
        raise error_at(Code.CIRCULAR, f"{entity.key} calls itself", term.span, "write a recurrence after `where`")
    routines = IN_CLAIMS if frame.work.is_for_claims else ROUTINES if _are_numbers(arguments, frame) else {}
    if entity.key in routines and entity in frame.work.prelude.clauses:
        value = linear_algebra.elementwise(frame, "apply a function to", routines[entity.key], *arguments)
        return indexing.subscript(replace(value, span=term.span), term.items, term.span, frame)
    _count_call(entity, frame)
    index_capture.check_call(term, piece, arguments, frame)
    inner = replace(frame, calls=(*frame.calls, entity))
    plain = maps_over_elements(piece)
    if plain and any(argument.axes for argument in arguments) and (mapped := _mapped(term, piece, arguments, inner)):
        return mapped
    return call_marks.kept(_whole, term, piece, arguments, inner)


def _are_numbers(arguments: list[Value], frame: Frame) -> bool:
    """Real ones, outside a claim."""
    work = frame.work
    known = complex_to_real.complex_tensors(work.equations, work.halves) if work.has_complex else ()
    return not work.exact and not any(complex_to_real.is_complex(argument.body, known) for argument in arguments)


def _count_call(entity: Entity, frame: Frame) -> None:
    """A few functions that each call the one before twice would never finish expanding."""
    work = frame.work
    work.nested_calls = work.nested_calls + 1 if frame.calls else 0
    if work.nested_calls > _MOST_CALLS or entity in work.too_large:
        work.too_large.update(frame.calls[:1])
        outermost = (*frame.calls, entity)[0]
        message = f"a call of {outermost.key} expands to more than {_MOST_CALLS:,} others"
        raise error_at(Code.LIMIT, message, outermost.span or frame.span, "write a recurrence")


def maps_over_elements(function: t.Piece) -> bool:
    """Are all its arguments plain?"""
    plain = (x.name.stem.text[0].islower() and not x.bold and not x.used_whole for x in function.formals)
    return all(plain) and not any(function.formal_shapes)


def _mapped(term: t.Call, piece: t.Piece, arguments: list[Value], frame: Frame) -> Value | None:
    """The function on each element, if it makes a scalar of scalars."""
    try:
        with frame.work.attempt():
            shape = linear_algebra.common_shape(frame, arguments, "apply a function to")
            elements = [Value(argument.aligned(shape.axes), span=argument.span) for argument in arguments]
            inner = replace(frame.within(*shape.axes), mapped=frame.mapped | set(indices(shape.axes)))
            result = call_marks.kept(_whole, term, piece, elements, inner)
            if result.axes:
                raise SpecError
            return shape.with_body(result.body)
    except SpecError:
        return None


def _whole(term: t.Call, piece: t.Piece, arguments: list[Value], frame: Frame) -> Value:
    bindings = dict[Entity, Value]()
    for formal, shape, argument in zip(piece.formals, piece.formal_shapes, arguments, strict=True):
        if shape is not None:
            _check_shape(term, shape, argument, bindings, frame)
        kept = frame.store(argument) if formal.varied else frame.named(argument) if argument.axes else argument
        bindings[formal] = replace(kept, recurring=frozenset())
    frame, open_axes, guard = _bind_items(term, piece, frame, bindings)
    try:
        frame = definitions.define_locals(dict(piece.locals), frame)
        value = lowering.lower_any(piece.body, frame)
    except SpecError as error:
        raise type(error)(*(_at_call(diagnostic, term) for diagnostic in error.diagnostics)) from None
    axes = (*(axis.map(frame.work.resolve) for axis in open_axes), *value.axes)
    row = (value.row and bool(value.axes)) or (
        len(axes) == len(open_axes) == 1 and any(piece.formal_shapes) and arguments[0].is_row
    )
    value = replace(value, body=select(guard, value.body), axes=axes, row=row, span=term.span)
    return indexing.subscript(value, term.items[len(piece.at) :], term.span, frame)


def _bind_items(
    term: t.Call, piece: t.Piece, frame: Frame, bindings: dict[Entity, Value]
) -> tuple[Frame, tuple[Axis, ...], Expr]:
    """Bind the function's own indices. Those that the call leaves off become axes of the result."""
    binders = {binder.index: binder for binder in piece.binders}
    left_off = []
    for position, place in enumerate(piece.at):
        if not (isinstance(place, t.Use) and place.entity in binders):
            raise error_at(Code.ARGUMENTS, "the indices of a function must be plain letters", place.span)
        if position >= len(term.items):
            left_off.append(binders[place.entity])
            continue
        item = term.items[position]
        bindings[place.entity] = index = Value(indexing.integer(item, frame), span=item.span)
        if members := binders[place.entity].set:
            lo, hi, _ = indexing.members(members, index.body, frame.bind(bindings))
            if lo is not None and hi is not None:
                indexing.use_axis(index.body, Axis(index.body, lo, hi), Value(ONE, span=term.span), item.span, frame)
    axes, guard, frame = indexing.bind_indices(left_off, frame.bind(bindings))
    return frame, axes, guard


def _check_shape(
    term: t.Call, shape: Sequence[t.Term], argument: Value, bindings: dict[Entity, Value], frame: Frame
) -> None:
    fits = len(shape) == argument.rank
    for size, axis in zip(shape, argument.axes, strict=False):
        if isinstance(size, t.Use) and size.entity.kind == EntityKind.EXTENT and size.entity not in bindings:
            bindings[size.entity] = Value(axis.size)
        elif fits:
            fits = frame.agree(Axis(axis.index, ONE, indexing.integer(size, frame.bind(bindings))), axis, term.span)
    if not fits:
        name = term.function.key
        wanted = ["a scalar", "a vector", "a matrix", f"a tensor with {len(shape)} axes"][min(len(shape), 3)]
        if len(shape) == argument.rank:
            wanted += f" of size {' × '.join(size.span.text for size in shape)}"
        others = [other.key for other in frame.work.prelude.all() if other.key.endswith(name) and other.key != name]
        hint = f"write {' or '.join(others)}" if others and len(name) > 4 else ""
        raise frame.mismatch(f"{name} takes {wanted}, not {frame.kind(argument)}", argument, hint)


def _at_call(diagnostic: Diagnostic, term: t.Call) -> Diagnostic:
    """Show the call as well. An error inside another file's function is the caller's, so the call comes first."""
    if any(label.span == term.span for label in diagnostic.labels):
        return diagnostic
    call = Label(term.span, "in this call")
    foreign = bool(diagnostic.labels) and diagnostic.labels[0].span.source is not term.span.source
    return replace(diagnostic, labels=(call, *diagnostic.labels) if foreign else (*diagnostic.labels, call))
