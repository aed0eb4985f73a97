"""Evaluation bars and expectations: the equations that depend on a name are copied, with that name replaced."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import KEY, Read, is_op
from eqc.compiler.ir.kinds import Origin
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, Tensor, examples_first, indices
from eqc.compiler.ir.traversal import replace_reads, substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at


def widen(tensor: Tensor, own: Sequence[Expr], extra: Sequence[Expr]) -> tuple[Expr, ...]:
    """The indices of a copy of `tensor` that has more axes. They follow its example axes, and lead with examples."""
    return (*own[: tensor.examples], *extra, *own[tensor.examples :])


def widened_axes(tensor: Tensor, extra: Sequence[Axis]) -> tuple[Axis, ...]:
    return (*tensor.axes[: tensor.examples], *extra, *tensor.axes[tensor.examples :])


def clone(
    builder: Builder,
    program: Program,
    names: Iterable[str],
    extra: Sequence[Axis],
    others: Mapping[str, Callable[[Read], Expr]],
) -> dict[str, str]:
    """Copy the named tensors, with `extra` axes. Reads of the `others` are rewritten as that table says."""
    tensors = {name: program.tensors[name] for name in names}
    copies = {name: builder.declare(name, widened_axes(t, extra), like=t).name for name, t in tensors.items()}

    def renamed(read: Read) -> Expr:
        if read.name in copies:
            return Read(copies[read.name], *widen(tensors[read.name], read.args, indices(extra)))
        return others[read.name](read) if read.name in others else read

    for name, tensor in tensors.items():
        for equation in program.definitions[name]:
            copy = equation.map(lambda expr: replace_reads(expr, renamed))
            at = widen(tensor, copy.at, indices(extra))
            builder.equations.append(replace(copy, tensor=copies[name], at=at, loops=(*extra, *copy.loops)))
    return copies


def expand_bars(program: Program) -> Program:
    """Innermost first."""
    while requests := [equation for equation in program.equations if is_op(equation.body, ops.REPLACED, ops.DRAWN)]:
        waiting = {equation.tensor for equation in requests}
        ready = next((e for e in requests if waiting.isdisjoint(_affected(program, e))), None)
        if ready is None:
            message = "this is evaluated at other values, but is itself part of what that changes"
            raise error_at(Code.CIRCULAR, message, requests[0].span)
        if held := _varied_behind(program, ready):
            program = _holding(program, ready, held)
            continue
        builder = Builder(program)
        body, copies = (_replaced if ready.body.operator == ops.REPLACED else _drawn)(builder, program, ready)
        if ready.note == Origin.TRIAL:
            first = len(program.equations)
            builder.equations[first:] = [replace(equation, note=Origin.TRIAL) for equation in builder.equations[first:]]
        builder.equations[program.equations.index(ready)] = replace(ready, body=body)
        program = builder.program().with_equations(_drawing_too(e, copies) for e in builder.equations)
    return program


def _varied_behind(program: Program, request: Equation) -> list[str]:
    """What a derivative inside a bar is by, and a value of the bar depends on. (∂xy/∂x) at y = x is x, and not 2x."""
    if request.body.operator != ops.REPLACED:
        return []
    affected, pairs = _affected(program, request), request.body.args[1:]
    inside = (e.body for name in affected for e in program.definitions[name] if is_op(e.body, ops.PARTIAL))
    varied = {body.args[1].name for body in inside} - {*affected, *(old.name for old in pairs[::2])}
    return sorted(varied & set(program.ancestors([new.name for new in pairs[1::2]])))


def _holding(program: Program, request: Equation, names: Sequence[str]) -> Program:
    """The bar also replaces these by copies of themselves. Its other values do not follow the copies."""
    builder, pairs = Builder(program), []
    for tensor in (program.tensors[name] for name in names):
        if tensor.name in program.ancestors(program.sources(tensor.name)):
            message = "a derivative here is by a name of a recurrence, on which the value of the bar depends"
            raise error_at(Code.UNSUPPORTED, message, request.span)
        copy = builder.declare(tensor.name, tensor.axes)
        builder.equations.append(Equation(copy.name, indices(copy.axes), copy.axes, tensor.read(), span=request.span))
        pairs += [Read(tensor.name), Read(copy.name)]
    builder.equations[program.equations.index(request)] = replace(
        request, body=ops.REPLACED(*request.body.args, *pairs)
    )
    return builder.program()


def _drawing_too(equation: Equation, copies: Mapping[str, str]) -> Equation:
    """The copy of a random name is drawn afresh wherever the name is."""
    if not is_op(equation.body, ops.DRAWN):
        return equation
    more = [Read(copies[read.name]) for read in equation.body.args[2:] if read.name in copies]
    return replace(equation, body=ops.DRAWN(*equation.body.args, *more))


def partly_kept(program: Program, request: Equation) -> dict[str, Equation]:
    """The tensors of which a bar replaces a part and computes the rest again, each with its replacement's equation."""
    pairs = zip(request.body.args[1::2], request.body.args[2::2], strict=True)
    return {old.name: e for old, new in pairs for e in program.definitions[new.name] if e.body.has(ops.KEPT())}


def _affected(program: Program, request: Equation) -> list[str]:
    """The tensors that need a copy."""
    if request.body.operator == ops.REPLACED:
        starts = {read.name for read in request.body.args[1::2]}
        given = starts - partly_kept(program, request).keys()
    else:  # a draw that is pinned is an input
        starts, given = {read.name for read in request.body.args[2:] if not program.tensors[read.name].is_input}, set()
    cut = program.with_equations(e for e in program.equations if e.tensor not in given)
    below = set(cut.descendants(starts)) - given
    return [name for name in reversed(cut.ancestors([request.body.args[0].name])) if name in below]


def _replaced(builder: Builder, program: Program, request: Equation) -> tuple[Expr, dict[str, str]]:
    """What stands for the request, and the copies that were made."""
    value, pairs = request.body.args[0], list(zip(request.body.args[1::2], request.body.args[2::2], strict=True))
    context: dict[Expr, Axis] = {}
    for old, new in pairs:
        own = program.tensors[old.name].examples
        for subscript, axis in list(zip(new.args, program.tensors[new.name].axes, strict=False))[own:]:
            context.setdefault(subscript, axis.fresh())
    extra = examples_first(context.values())

    def reader(old: Tensor, new: Read) -> Callable[[Read], Expr]:
        subscripts = [context[subscript].index for subscript in new.args[old.examples :]]
        return lambda read: Read(new.name, *widen(old, read.args, subscripts))

    others = {old.name: reader(program.tensors[old.name], new) for old, new in pairs}
    first = len(builder.equations)
    copies = clone(builder, program, _affected(program, request), extra, others)
    for name, part in partly_kept(program, request).items():
        reader_of_part, examples = others.pop(name), program.tensors[name].examples
        for position, copy in list(enumerate(builder.equations))[first:]:
            if copy.tensor == copies.get(name):
                subscripts = reader_of_part(Read(name, *copy.at[:examples], *copy.at[examples + len(extra) :])).args
                body = substitute(part.body, dict(zip(part.at, subscripts, strict=True)))
                builder.equations[position] = replace(copy, body=body.xreplace({ops.KEPT(): copy.body}))
    here = {axis.index: subscript for subscript, axis in context.items()}
    if value.name in others:
        value = substitute(others[value.name](value), here)
    elif value.name in copies:
        value = Read(
            copies[value.name], *widen(program.tensors[value.name], value.args, [here[a.index] for a in extra])
        )
    return value, copies


def _drawn(builder: Builder, program: Program, request: Equation) -> tuple[Expr, dict[str, str]]:
    """What stands for the request, and the copies that it does not draw itself."""
    value, number, *names = request.body.args
    draw = next(loop for loop in request.loops if loop.index == number).fresh()
    first = len(builder.equations)
    copies = clone(builder, program, _affected(program, request), [draw], {})
    redrawn = {copies.get(read.name) for read in names}
    builder.equations[first:] = [
        equation.substitute({KEY: ops.MIX(KEY, draw.index)}) if equation.tensor in redrawn else equation
        for equation in builder.equations[first:]
    ]
    if value.name in copies:
        value = Read(copies[value.name], *widen(program.tensors[value.name], value.args, [number]))
    return value, {name: copy for name, copy in copies.items() if copy not in redrawn}
