"""A differential equation's solution, at the times that a call gives. All that its slope needs is solved with it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

import sympy as sp
from sympy import Expr

from eqc.compiler.autodiff.landmarks import Landmark, survey, switches
from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import definitions, index_capture, indexing, linear_algebra
from eqc.compiler.elaborate.mode import UnavailableInMode
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, TRUE, ZERO, Read, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import all_of, conjuncts, select
from eqc.compiler.ir.program import Axis, Equation, flat_position, indices, reachable
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Label, error_at

from .quadrature import reduced
from .runge_kutta import Grid, Problem

System = Mapping[Entity, t.Solution]


def system_of(function: Entity, env: Env) -> dict[Entity, t.Solution]:
    """In the order of the file."""

    def needs(entity: Entity) -> Iterator[Entity]:
        piece = env.globals.pieces(entity)[0]
        parts = (piece.body.slope, piece.body.coupled) if isinstance(piece.body, t.Solution) else piece
        return (x for x in t.entities(parts) if x.kind == EntityKind.FUNCTION and x in env.globals.needs)

    found = set(reachable([function], needs))
    bodies = {entity: env.globals.pieces(entity)[0].body for entity in env.globals.needs if entity in found}
    return {entity: body for entity, body in bodies.items() if isinstance(body, t.Solution)}


def _with_totals(system: System, env: Env) -> System:
    """And each running total of it that needs nothing more, as R is of S and I. One solving then serves them all."""
    known, start = env.globals, next(iter(system.values())).start.span.text
    had = {x for x in known.uses(tuple(system.values())) if x.kind != EntityKind.FORMAL} | set(system)
    found = dict[Entity, t.Solution]()
    for member in (entity for entity in known.needs if entity.is_solution):
        with suppress(ShapePending):
            own = known.pieces(member)[0].body
            assert isinstance(own, t.Solution)
            needs = {x for x in known.uses(own) if x.kind != EntityKind.FORMAL}
            is_early = any(x.is_solution for x in known.uses((own.start, own.initial)))
            is_total = own.coupled and needs <= had and own.start.span.text == start and not is_early
            found |= {member: own} if member in system or is_total else {}
    return found


def slopes(system: System, time: Value, states: Mapping[Entity, Value], env: Env) -> dict[Entity, Value]:
    bindings = dict(states)
    for equation in system.values():
        bindings |= {equation.time.entity: time} | {formal: states[call.function] for formal, call in equation.coupled}
    env = replace(env.bind(bindings), calls=())
    return {member: _defined(member, (equation.slope,), env) for member, equation in system.items()}


def initial_value(member: Entity, equation: t.Solution, env: Env) -> Value:
    return _defined(member, equation.initial, replace(env, calls=(member,)))


def start_of(system: System, env: Env) -> Value:
    first, *others = (env.lower(equation.start) for equation in system.values())
    if first.axes:
        raise env.mismatch("a time is one number", first)
    for other in (x for x in others if x.body != first.body):
        message = "these equations are solved together, so their initial values must be at one time"
        raise error_at(Code.DEFINITION, message, other.span or env.span, Label(first.span or env.span))
    return first


def _defined(member: Entity, pieces: Sequence[t.Piece], env: Env) -> Value:
    if pieces[0].at:
        name = Entity(member.name, EntityKind.DEFINED, member.span, member.bold)
        return definitions.define_group({name: tuple(pieces)}, False, env, local=True)[name]
    inner = index_capture.binding(pieces[0].examples, env)
    return definitions.define_locals(dict(pieces[0].locals), inner).lower(pieces[0].body)


def present_value(term: t.Call, arguments: Sequence[Value], env: Env) -> Value:
    """A call of a solution, from a function that its own equation calls."""
    (time,) = env.globals.pieces(term.function)[0].formals
    if [argument.body for argument in arguments] != [env.bindings[time].body]:
        message = f"a differential equation can use {term.function.key} only at the present time"
        raise error_at(Code.UNSUPPORTED, message, term.span)
    return indexing.subscript(env.bindings[term.function].fresh(), term.items, term.span, env)


def solution(term: t.Solution, env: Env) -> Value:
    member, time = env.calls[-1], env.lower(term.time)
    if env.mode.is_exact:
        hint = f"a claim can say that a formula solves it: claim {member.key}(t) = …"
        message = f"{member.key} has no formula: it is the solution of a differential equation"
        raise UnavailableInMode(*error_at(Code.UNSUPPORTED, message, term.span, hint).diagnostics)
    if env.is_repeated:
        hint = f"the integral of {member.key} is the solution A of \\dot{{A}} = {member.key}"
        raise error_at(Code.UNSUPPORTED, "a solution cannot be read in an integral or a solver", term.span, hint)
    system = _with_totals(system_of(member, env), env)
    here = replace(env.within(*time.axes), span=term.span, stem=member.key)
    loops = here.enclosing([time.body])
    key = _key(system, time.body, loops, here)
    layout, before, flat = env.globals.solved.get(key) or _solved(system, time.body, loops, here)
    if key and not env.sizes.is_lenient:
        env.globals.solved[key] = layout, before, flat
    value = layout.part(member, flat)
    body = substitute(value.body, dict(zip(indices(before), indices(loops), strict=True)))
    return Value(body, (*time.axes, *value.axes), value.row)


def _key(system: System, time: Expr, loops: Sequence[Axis], env: Env) -> object:
    """What is equal for two calls that one solving serves. It is None if this one's surroundings may matter."""
    if env.guard != TRUE or any(
        x in env.bindings for x in env.globals.uses(tuple(system.values())) if x.kind != EntityKind.FORMAL
    ):
        return None
    numbered = {loop.index: Read("axis", ZERO + k) for k, loop in enumerate(loops) if not loop.is_example}
    parts = (time, *(end for loop in loops for end in (loop.lo, loop.hi)))
    return tuple(system), *(substitute(env.sizes.resolve(part), numbered) for part in parts)


@dataclass(frozen=True)
class Layout:
    """The members' shapes. They lie end to end in one vector."""

    shapes: Mapping[Entity, Value]

    @property
    def offsets(self) -> list[Expr]:
        sizes = (sp.Mul(*(axis.size for axis in shape.axes)) for shape in self.shapes.values())
        return list(accumulate(sizes, initial=ZERO))

    def _place(self, member: Entity, shape: Value) -> Expr:
        return self.offsets[list(self.shapes).index(member)] + flat_position(shape.axes) + 1

    def part(self, member: Entity, flat: Value) -> Value:
        shape = self.shapes[member].fresh()
        return shape.with_body(flat.at(self._place(member, shape)))

    def joined(self, values: Mapping[Entity, Value], env: Env) -> Value:
        entry, enclosing = axis_of(self.offsets[-1]), env.enclosing(value.body for value in values.values())
        tensor = env.builder.declare(env.stem, boxed((*enclosing, entry)), env.span)
        for member, value in values.items():
            shape = self.shapes[member].fresh()
            at = (*indices(enclosing), self._place(member, shape))
            env.emit(Equation(tensor.name, at, (*enclosing, *shape.axes), value.aligned(shape.axes)))
        return Value(tensor.read(), (entry,))


def _solved(system: System, time: Expr, loops: Sequence[Axis], env: Env) -> tuple[Layout, Sequence[Axis], Value]:
    outer = replace(env, guard=TRUE, mapped=frozenset(), bound_examples=frozenset())
    start, firsts = start_of(system, outer), {x: initial_value(x, system[x], outer) for x in system}
    layout, enclosing = _posed(system, start, firsts, outer)
    outer = replace(outer, loops=tuple(loop for loop in enclosing if not loop.is_example))

    def field(now: Expr, state: Value, inner: Env, is_of_grid: bool) -> Value:
        first, inner = len(inner.builder.equations), replace(inner, is_repeated=True)
        states = {member: inner.store(layout.part(member, state)) for member in system}
        clock = inner.store(Value(now))
        found = layout.joined(slopes(system, clock, states, inner), inner)
        made = inner.builder.equations[first:]
        gaps = switches(made, [x.body.name for x in (clock, *states.values())]) if is_of_grid else ()
        known = set(indices((*inner.examples, *inner.loops)))
        unfollowed = (
            reduced(Combine.SUM, _unfollowed(gap, jumps), inner, *(a for a in axes if a.index not in known))
            for gap, axes, jumps in gaps
        )
        return found.with_body(found.body + sp.Add(*unfollowed))

    if env.sizes.is_lenient:
        flat = layout.joined(firsts, outer)
        return (
            layout,
            loops,
            env.store(flat.with_body(flat.body * time * sp.Add(*indices(enclosing), HALF))),
        )
    marks = _landmarks(system, layout, enclosing, outer)
    problem = Problem(field, start.body, layout.joined(firsts, outer), marks, enclosing)
    return layout, loops, Grid(problem, _way(time - start.body, enclosing, env), outer).at(time, env)


def _unfollowed(gap: Expr, jumps: bool) -> Expr:
    """0. The steps have no term for a switch that moves, so a jump refuses a first derivative, and a kink a second."""
    return ops.UNFOLLOWED(gap) if jumps else ops.IMPLICIT(ZERO, gap) - (gap - ops.SG(gap))


def _landmarks(system: System, layout: Layout, enclosing: Sequence[Axis], env: Env) -> list[Landmark]:
    """Those that the time alone makes. Nothing reads this trial of the slopes, but for what gives their places."""
    if not any(equation.time.entity in t.entities(equation.slope) for equation in system.values()):
        return []
    clock, states = env.store(Value(HALF)), {x: _opaque(shape, env) for x, shape in layout.shapes.items()}
    trial = layout.joined(slopes(system, clock, states, replace(env, is_repeated=True)), env)
    program = env.builder.program()
    marks, jumps = survey(Equation("", (), trial.axes, trial.body), clock.body.name, program, enclosing)
    moving = set(program.descendants(state.body.name for state in states.values()))
    if any(not jump.is_found and moving.isdisjoint(read.name for read in reads(jump.gap)) for jump in jumps):
        message = "this slope jumps at times that its formula does not show, so a step could pass over a pulse"
        hint = "name the times: \\sum_{n=1}^{N} \\mathbb{I}[24 n < t < 24 n + 1]"
        raise error_at(Code.UNSUPPORTED, message, env.span, hint)
    return [mark for mark in marks if moving.isdisjoint(read.name for read in reads(mark.place))]


def _opaque(shape: Value, env: Env) -> Value:
    """A sum is never written out, so what is made of this still reads it."""
    return env.store(shape.with_body(HALF + sp.Add(*indices(shape.axes))), Combine.SUM, [axis_of(sp.Integer(2))])


def _posed(system: System, start: Value, firsts: Mapping[Entity, Value], env: Env) -> tuple[Layout, tuple[Axis, ...]]:
    """One trial of the slopes shows what they vary with, and the size of an initial value such as 𝟎."""
    with env.attempt(keep=False):
        states = {member: value if value.loose else env.store(value) for member, value in firsts.items()}
        found, shapes = slopes(system, env.store(start), states, env), dict[Entity, Value]()
        for member, first in firsts.items():
            if found[member].axes and not first.axes:
                message = f"{member.key} starts as a scalar, and its slope is {env.describe(found[member])}"
                raise env.mismatch(message, first, found[member])
            shape = linear_algebra.common_shape(env, [first, found[member]], "give a function and its slope as")
            axes = tuple(axis.map(env.sizes.resolve) for axis in shape.axes)
            if shape.loose or any(env.sizes.is_open(axis.size) for axis in axes):
                message = "the size of this initial value is not known"
                raise error_at(Code.UNKNOWN_SIZE, message, system[member].initial[0].span, "write \\mathbf{0}_n")
            shapes[member] = Value(ZERO, axes, shape.row)
        used = {
            x for value in (start, *firsts.values(), *found.values()) for x in symbols(env.sizes.resolve(value.body))
        }
    return Layout(shapes), env.enclosing(used)


def _way(gap: Expr, enclosing: Sequence[Axis], env: Env) -> Expr:
    """To the last time at which it is read; or if none is after its start, back to the first."""
    others = [loop for loop in env.enclosing([gap]) if loop.index not in indices(enclosing)]
    foreign = set(indices((*env.examples, *env.loops))) - set(indices((*others, *enclosing)))
    guard = all_of(part for part in conjuncts(env.guard) if not reads(part) and foreign.isdisjoint(symbols(part)))
    outer = replace(env, guard=TRUE)
    last, first = (
        outer.store(Value(ops.SG(gap)), op, others, guard).body if others else gap for op in (Combine.MAX, Combine.MIN)
    )
    return select(ops.LT(0, last), last, ops.MINIMUM(first, 0))
