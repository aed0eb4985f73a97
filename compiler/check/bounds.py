"""The errors that show only once sizes have values: an index out of range, and pieces that overlap or leave a gap."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Integer

from eqc.compiler.analysis.dataflow import Facts
from eqc.compiler.analysis.integer_sets import Limits, Region, affine
from eqc.compiler.expand.specialise import with_sizes
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, INFINITY, STEPS, TRUE, Op, Read, is_index, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.ops import Failure, all_of, between, conjuncts, select
from eqc.compiler.ir.program import Access, Axis, Equation, Program, Tensor, indices
from eqc.compiler.ir.sizes import TRIAL_VALUES, spell
from eqc.compiler.ir.theory import Claim
from eqc.compiler.ir.traversal import rebuild, substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, Label, error_at

from .coverage import check_pieces, without_data

_SERIES_TERMS = 1000


def check(program: Program, sink: DiagnosticSink) -> None:
    for access in program.accesses:
        with sink.caught():
            _check_access(access)
    for name, pieces in program.definitions.items():
        with sink.caught():
            if pieces and pieces[0].op == Combine.ASSIGN:
                check_pieces(program.tensors[name], pieces)


def check_at_any_size(program: Program, assumptions: Sequence[Claim], sink: DiagnosticSink) -> None:
    """The errors of an exact Program that show whatever its open sizes are. At the other sizes a side is undefined."""
    unknown = [name for name, size in program.sizes.items() if size.value is None]
    sides = [(link.left.body, link.right.body) for assumption in assumptions for link in assumption.links]
    if unknown and any(not reads(left - right) for left, right in sides):
        return  # the trial values might not meet what is assumed of the sizes

    def finite(expr: Expr) -> Expr:
        return substitute(expr, {INFINITY: Integer(_SERIES_TERMS)})

    accesses = (
        replace(a, axis=a.axis.map(finite), loops=tuple(x.map(finite) for x in a.loops)) for a in program.accesses
    )
    program, trials = replace(program, accesses=tuple(accesses)), list[DiagnosticSink]()
    near = [[max(1, a + b * k) for k in range(len(unknown))] for a, b in zip(TRIAL_VALUES, (0, -1, 1), strict=True)]
    apart = [max(2, TRIAL_VALUES[1] >> 3 * k) for k in range(len(unknown))]  # as a signal and its kernel are
    for values in (*near, apart, apart[::-1]) if unknown[1:] else near:
        trials.append(DiagnosticSink())
        with trials[-1].caught():
            check(with_sizes(program, dict(zip(unknown, values, strict=True))), trials[-1])
        if not trials[-1].found:
            return
    hint = f"shown with {', '.join(unknown)} at a trial value; it fails at the others that were tried, too"
    sink.found += [replace(d, hints=(*d.hints, hint)) if unknown else d for d in trials[0].found]


def _check_access(access: Access) -> None:
    index, axis, region = access.index, access.axis, Region(access.loops, access.guard)
    known = set(indices(access.loops))
    if reads(index) or not (symbols(index) | symbols(axis.size)) <= known or region.contains(index, axis):
        return
    if not access.of:
        if (least := region.bounds(axis.hi)[0]) > -math.inf and not reads(access.guard):
            raise error_at(
                Code.INVALID_SIZE, f"a length cannot be negative, and this one comes to {least:g}", access.span
            )
        return
    from .enumerate import points  # it loads NumPy

    where = ""
    if found := points(access.loops, without_data(access.guard), (index, axis.lo, axis.hi)):
        at, (values, lo, hi) = found
        if not (outside := ((values < lo) | (values > hi)).nonzero()[0]).size:
            return
        first = outside[0]
        reached, limits = values[first], f"{lo[first]}..{hi[first]}"
        where = ", ".join(f"{s.name} = {at[s][first]}" for s in indices(access.loops) if s in symbols(index) - {index})
    else:
        least, most = region.bounds(index)
        reached, limits = (
            least if region.bounds(index - axis.lo)[0] < 0 else most,
            f"{spell(axis.lo)}..{spell(axis.hi)}",
        )
    point = f" at {where}" if where else ""
    label = f"{spell(index)} is {reached}{point}" if symbols(index) else ""
    hint = f"narrow the range, define {access.of} there too, or read \\operatorname{{pad}}[{access.of}] for zeros"
    raise error_at(
        Code.OUT_OF_RANGE,
        f"index {reached} is out of range for {access.of}, whose axis is {limits}",
        Label(access.span, label),
        "indices count from 1, and not from 0" if index == 0 and axis.lo == 1 else "",
        hint,
    )


def narrow_inputs(program: Program) -> Program:
    """Where an input is used as an index, shrink its set to what is in range, so that the data check enforces it."""
    tensors = dict(program.tensors)
    for access in program.accesses:
        terms = affine(access.index)
        variable = [term for term in terms if term != 1]
        if access.guard != TRUE or len(variable) != 1 or terms[variable[0]] != 1 or not is_op(variable[0], ops.INDEX):
            continue
        read, shift, axis = variable[0].args[0], access.index - variable[0], access.axis
        is_given = isinstance(read, Read) and read.name in tensors and tensors[read.name].role == Role.GIVEN
        if is_given and axis.lo.is_Integer and axis.hi.is_Integer:
            domain = tensors[read.name].domain
            if len(set(read.args)) < len(read.args) or not all(subscript.is_Symbol for subscript in read.args):
                continue  # the other elements may be used otherwise
            lo = axis.lo - shift if domain.lo is None else ops.MAXIMUM(domain.lo, axis.lo - shift)
            hi = axis.hi - shift if domain.hi is None else ops.MINIMUM(domain.hi, axis.hi - shift)
            if (lo, hi) != (domain.lo, domain.hi):
                reason = f"it indexes {access.of} on line {access.span.line}"
                tensors[read.name] = replace(
                    tensors[read.name], domain=replace(domain, lo=lo, hi=hi, narrowed_by=reason)
                )
    return replace(program, tensors=tensors)


def value_limits(program: Program) -> Limits:
    """The range of an integer that is read from a tensor, as far as checked data and definitions show it."""
    replaced = {old.name for e in program.equations if is_op(e.body, ops.REPLACED) for old in e.body.args[1::2]}

    def of_tensor(name: str) -> tuple[float, float]:
        tensor = program.tensors[name]
        if name in replaced:
            return -math.inf, math.inf
        if tensor.role in (Role.GIVEN, Role.RANDOM):
            lo, hi = tensor.domain.lo, tensor.domain.hi
            return float(lo) if lo is not None and lo.is_Number else -math.inf, float(
                hi
            ) if hi is not None and hi.is_Number else math.inf
        own = program.definitions[name]
        if not own or own[0].op not in (Combine.ASSIGN, Combine.MIN, Combine.MAX, Combine.SUM):
            return -math.inf, math.inf
        spans = [Region(e.loops, e.guard, limits).bounds(_as_index(e.body)) for e in own]
        lo, hi = min(lo for lo, _ in spans), max(hi for _, hi in spans)
        if own[0].op != Combine.SUM:
            return lo, hi
        sizes = [loop.size for e in own for loop in (e.bound if e.covers(tensor) else e.loops)]
        terms = len(own) * math.prod(max(1, int(size)) if size.is_Integer else math.inf for size in sizes)
        return lo * terms if lo < 0 else 0, hi * terms if hi > 0 else 0

    def limits(expr: Expr) -> tuple[float, float]:
        return ranges[expr.name] if isinstance(expr, Read) else (-math.inf, math.inf)

    ranges = Facts(program, of_tensor, (-math.inf, math.inf))
    return limits


def _as_index(value: Expr) -> Expr:
    """Where it fails, nothing is made of it."""
    value = value.args[1] if is_op(value, ops.SELECT) and is_op(value.args[2], ops.UNDEFINED) else value
    return value if is_index(value) else Op(ops.INDEX, value)


def guard_gathers(program: Program) -> Program:
    """A read whose index is known only at run time, and cannot be shown to be in range, fails where it is not."""
    limits = value_limits(program)

    def guarded(expr: Expr, region: Region) -> Expr:
        if not is_computed(expr) or is_op(expr, ops.PARTIAL, ops.REPLACED, ops.DRAWN):
            return expr
        if is_op(expr, ops.SELECT):
            condition, then, otherwise = expr.args
            branches = guarded(then, region.where(condition)), guarded(otherwise, region.where(ops.NOT(condition)))
            return select(guarded(condition, region), *branches)
        inner = rebuild(expr, (guarded(argument, region) for argument in expr.args))
        if not isinstance(expr, Read):
            return inner
        tensor = program.tensors[expr.name]
        for old, new, axis in zip(expr.args, inner.args, tensor.axes, strict=True):
            if is_computed(old) and not region.contains(old, axis):
                inner = select(between(axis.lo, new, axis.hi), inner, out_of_range(tensor, axis))
        return inner

    def with_guards(equation: Equation) -> Equation:
        body = guarded(equation.body, Region(equation.loops, equation.guard, limits))
        known = all_of(part for part in conjuncts(equation.guard) if not reads(part))
        return replace(equation, body=body, guard=guarded(equation.guard, Region(equation.loops, known, limits)))

    return program.with_equations(map(with_guards, program.equations))


def is_computed(expr: Expr) -> bool:
    """Does it hold an integer that only the run gives?"""
    return bool(symbols(expr) & {STEPS, EXAMPLES}) or any(
        is_op(node, ops.INDEX) and reads(node) for node in nodes(expr)
    )


def out_of_range(tensor: Tensor, axis: Axis) -> Expr:
    name = tensor.name.partition(".")[0] if tensor.role != Role.TEMPORARY else "what it indexes"
    message = f"an index is out of range for {name}, whose axis is {spell(axis.lo)}..{spell(axis.hi)}"
    return Failure(message, "declare a smaller set for the index, or give it a case of its own there", is_certain=True)
