"""Definitions to tensors: merging the pieces of one name, and finding the shapes of names that need each other."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.elaborate.core.bounding_box import boxed, widened
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import ZERO, Read, new_index, reads, symbols
from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.program import Axis, Domain, Equation, Tensor, indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at

from . import index_capture, indexing, parameter_groups

MOST_ROUNDS = 12


@dataclass(frozen=True)
class _Part:
    """One piece, lowered. `at` includes the indices of the value's own axes."""

    piece: t.Piece
    at: tuple[Expr, ...]
    loops: tuple[Axis, ...]
    guard: Expr
    value: Value


def define_locals(definitions: Mapping[Entity, tuple[t.Piece, ...]], env: Env) -> Env:
    """The environment in which these definitions are known."""
    needs = {entity: [e for e in t.entities(pieces) if e in definitions] for entity, pieces in definitions.items()}
    for group in components(definitions, needs.__getitem__):
        recursive = group[0] in needs[group[0]] or len(group) > 1
        env = env.bind(define_group({entity: definitions[entity] for entity in group}, recursive, env, True))
    return env


def define_group(
    group: Mapping[Entity, tuple[t.Piece, ...]], recursive: bool, env: Env, local: bool = False
) -> dict[Entity, Value]:
    """Lower definitions that need each other, once guessing has settled their shapes."""
    names = {entity: env.builder.declare(entity.key, ()).name if local else entity.key for entity in group}
    env.globals.strided |= {
        e for e in group if any(isinstance(piece.at[0], t.Product) for piece in group[e] if piece.at)
    }
    shapes = _guess_shapes(group, names, env, local) if recursive else {}
    unguessed = {entity: pieces for entity, pieces in group.items() if recursive and entity not in shapes}
    shapes |= {entity: _placeholder(names[entity], len(pieces[-1].at)) for entity, pieces in unguessed.items()}
    env.builder.tensors.update((tensor.name, tensor) for tensor, _ in shapes.values())
    env = env.bind({entity: replace(value, loose=False) for entity, (_, value) in shapes.items()})
    values = {}
    for entity, pieces in {**unguessed, **group}.items():  # their own errors, before any that a placeholder causes
        parts = _share_ranges([_lower_piece(entity, piece, env, local) for piece in pieces], env)
        tensor, values[entity] = _merge(entity, names[entity], parts, pieces if recursive else (), env, local)
        env.builder.tensors[tensor.name] = tensor
        if isinstance(body := pieces[0].body, t.Apply) and body.operator == "group":
            env.builder.groups[tensor.name] = parameter_groups.members_of(body, env)
        env.builder.equations += [_equation(tensor, values[entity], part, env) for part in parts]
        if entity in shapes and _outline(shapes[entity], env) != _outline((tensor, values[entity]), env):
            for loop in (loop for part in parts for loop in part.loops):
                loop.map(env.sizes.settled)  # a range that nothing fixes is the likelier cause
            raise error_at(
                Code.SHAPE_MISMATCH,
                f"the shape of {entity.key} changes each time its definition is applied",
                pieces[-1].span,
            )
    return values


def _outline(shape: tuple[Tensor, Value], env: Env) -> object:
    """A shape without the identity of its index symbols."""
    tensor, value = shape
    numbered = {axis.index: Read("axis", ZERO + k) for k, axis in enumerate(tensor.axes)}
    ends = [env.sizes.resolve(end) for axis in tensor.axes for end in (axis.lo, axis.hi)]
    limits = [None if env.sizes.is_open(end) else substitute(end, numbered) for end in ends]
    return limits, value.rank, value.row, value.recurring, tensor.domain.kind


def _guess_shapes(
    group: Mapping[Entity, tuple[t.Piece, ...]], names: Mapping[Entity, str], env: Env, local: bool
) -> dict[Entity, tuple[Tensor, Value]]:
    """Lower the pieces again and again, each time with what the last round learnt, until nothing changes."""
    shapes, trust_constants = dict[Entity, tuple[Tensor, Value]](), False
    needs = {entity: [x for x in env.globals.uses(pieces) if x in group] for entity, pieces in group.items()}
    tried = dict[Entity, object]()

    def known_of(entity: Entity) -> object:
        """While a limit is open, this is equal to nothing."""
        if entity not in shapes:
            return None
        tensor, value = shapes[entity]
        is_open = any(env.sizes.is_open(axis.lo) or env.sizes.is_open(axis.hi) for axis in tensor.axes)
        return object() if is_open else (_outline(shapes[entity], env), value.loose, value.origin)

    with env.sizes.lenient():
        for _ in range(MOST_ROUNDS + len(group)):
            before = {entity: _outline(shape, env) for entity, shape in shapes.items()}
            for entity, pieces in group.items():
                if tried.get(entity) == (inputs := (trust_constants, *map(known_of, needs[entity]))):
                    continue  # it would come out as it did
                tried[entity] = inputs
                with env.attempt(keep=False), suppress(SpecError, ShapePending):
                    env.builder.tensors.update((tensor.name, tensor) for tensor, _ in shapes.values())
                    known = env.bind({other: value for other, (_, value) in shapes.items()})
                    parts = list(_lowered_so_far(entity, pieces, known, local))
                    firm = [part.value for part in parts if not part.value.loose]
                    if any(reads(value.body) or value.axes for value in firm) or (parts and trust_constants):
                        tensor, value = _merge(entity, names[entity], parts, pieces, known, local)
                        value = replace(value, loose=not firm and any(part.value.axes for part in parts))
                        shapes[entity] = (
                            replace(tensor, axes=tuple(a.map(env.sizes.resolve) for a in tensor.axes)),
                            value,
                        )
            if before == {entity: _outline(shape, env) for entity, shape in shapes.items()}:
                if trust_constants or len(shapes) == len(group):
                    break
                trust_constants = True  # a base case 0 or 𝟎 makes h a scalar or a vector only if nothing else does
    return shapes


def _placeholder(name: str, rank: int) -> tuple[Tensor, Value]:
    """A family of scalars, in place of a shape that could not be guessed."""
    tensor = Tensor(name, tuple(Axis(new_index("j"), ZERO, ZERO) for _ in range(rank)))
    return tensor, Value(tensor.read(), tensor.axes, recurring=frozenset(range(rank)))


def _lowered_so_far(entity: Entity, pieces: Sequence[t.Piece], env: Env, local: bool) -> Iterable[_Part]:
    """The pieces that can be lowered by now. One whose range or size is still open gives way to the others."""
    parts = list[_Part]()
    for piece in pieces:
        with suppress(SpecError, ShapePending):
            parts.append(_lower_piece(entity, piece, env, local))
    ranged = [
        part
        for part in _share_ranges(parts, env)
        if not any(env.sizes.is_open(loop.size) for loop in part.loops[: len(part.loops) - part.value.rank])
    ]
    for part in ranged or parts:
        open_size = any(env.sizes.is_open(axis.size) for axis in part.value.axes)
        yield replace(part, value=replace(part.value, loose=True)) if open_size else part


def _bare_loop(part: _Part, position: int) -> Axis | None:
    return next((loop for loop in part.loops if part.at[position : position + 1] == (loop.index,)), None)


def _share_ranges(parts: list[_Part], env: Env) -> list[_Part]:
    """An index on the left that nothing else gives a range, as in `h_{0j} = 0`, takes that of the other pieces."""
    for position in range(max((len(part.piece.at) for part in parts), default=0)):
        loops = [(loop, part) for part in parts if (loop := _bare_loop(part, position))]
        for loop, _ in (pair for pair in loops if env.sizes.is_unknown(pair[0].lo)):
            for other, owner in ((a.map(env.sizes.resolve), part) for a, part in loops):
                fixed = symbols(other.size).isdisjoint(indices(owner.loops))
                if env.sizes.is_unknown(loop.lo) and fixed and not env.sizes.is_open(other.size):
                    env.sizes.solve(loop.lo, other.lo)
                    env.sizes.solve(loop.hi, other.hi)
    return parts


def _lower_piece(entity: Entity, piece: t.Piece, env: Env, local: bool) -> _Part:
    env = env if local else replace(env, stem=entity.key, span=piece.span)
    loops, guard, inner = indexing.bind_indices(piece.binders, env)
    inner = index_capture.binding(piece.examples, inner)
    value = define_locals(dict(piece.locals), inner).lower(piece.body)
    at = tuple(indexing.integer(subscript, inner) for subscript in piece.at)
    for subscript, term in zip(at, piece.at, strict=True):
        if reads(subscript) or any(slope(subscript, loop.index) is None for loop in loops):
            raise error_at(Code.INVALID_INDEX, "an index on the left must be a sum of multiples of indices", term.span)
    return _Part(piece, at + indices(value.axes), loops + value.axes, guard, value)


def _merge(
    entity: Entity, name: str, parts: list[_Part], recurrence: Sequence[t.Piece], env: Env, local: bool
) -> tuple[Tensor, Value]:
    """The tensor that the parts cover together, and its whole value. `recurrence` is all its pieces, if it recurs."""
    firm = [part for part in parts if not part.value.loose] or parts
    model = max(firm, key=lambda part: (len(part.at), len(part.loops)))
    for part in firm:
        if len(part.at) < len(model.at) and part.value.axes and not env.sizes.is_lenient:
            raise _pieces_differ(entity, part, model, env)
    axes, recurring = list[Axis](), set[int]()
    for position in range(len(model.at)):
        covering = [part for part in parts if position < (len(part.piece.at) if part.value.loose else len(part.at))]
        axes.append(_merged_axis(entity, position, axes, covering or [model], model, env))
        if _has_base_case(recurrence, parts, position, env):
            recurring.add(len(model.at) - 1 - position)
    shown = [env.example(e).index for part in parts for e in part.piece.examples]
    exprs = [*shown, *(e for part in parts for e in (part.value.body, part.guard)), *(axis.size for axis in axes)]
    enclosing = env.enclosing(exprs)
    is_integer = all(env.as_index(part.value.body) is not None for part in parts)
    origins = {env.sizes.resolve(part.value.origin) for part in parts if reads(part.value.body)}
    origin = origins.pop() if len(origins) == 1 else ZERO
    domain = Domain(SetKind.INTEGER, origin=origin) if is_integer else Domain()
    role = Role.TEMPORARY if local else Role.DEFINED
    tensor = Tensor(name, (*boxed(enclosing), *axes), role, parts[0].piece.span, domain, family=len(model.piece.at))
    row = model.value.row and bool(model.value.axes)  # a family of numbers aᵀx_n is a column, like any other
    value = Value(tensor.read(), tuple(axes), row, recurring=frozenset(recurring), origin=origin)
    return tensor, value


def _has_base_case(pieces: Sequence[t.Piece], parts: list[_Part], position: int, env: Env) -> bool:
    """Do the pieces divide this axis among them?"""

    def written(piece: t.Piece) -> str:
        term = piece.at[position] if position < len(piece.at) else None
        bare = isinstance(term, t.Use) and term.entity.kind == EntityKind.INDEX
        return term.span.text if term and not bare else ""

    shown = [part for part in parts if pieces and position < len(part.piece.at)]
    loops = [loop.map(env.sizes.resolve) for part in shown if (loop := _bare_loop(part, position))]
    differ = any(not (env.sizes.same(a.lo, b.lo) and env.sizes.same(a.hi, b.hi)) for a, b in pairwise(loops))
    return len(set(map(written, pieces))) > 1 or differ


def _range_of(part: _Part, position: int, axes: Sequence[Axis], env: Env) -> tuple[Expr, Expr, Expr]:
    """The index name and the limits that a part covers along an axis, in terms of the tensor's earlier indices."""
    loops, solved = [loop.map(env.sizes.resolve) for loop in part.loops], dict[Expr, Expr]()
    for axis, subscript in zip(axes[:position], part.at, strict=False):
        moving = [loop.index for loop in loops if loop.index in symbols(subscript) and loop.index not in solved]
        if len(moving) == 1 and abs(step := slope(subscript, moving[0]) or 0) == 1:
            solved[moving[0]] = (axis.index - subscript + step * moving[0]) * step
    subscript = part.at[position]
    covered = widened(
        Axis(subscript, subscript, subscript), [loop for loop in loops if loop.index in symbols(subscript)]
    )
    if position < len(part.piece.at):  # a triangle of indices is stored as its square
        covered = widened(covered, loops)
    name = next((loop.index for loop in loops if loop.index in symbols(subscript)), new_index("j"))
    return name, substitute(covered.lo, solved), substitute(covered.hi, solved)


def _merged_axis(entity: Entity, position: int, axes: list[Axis], parts: list[_Part], model: _Part, env: Env) -> Axis:
    name, lo, hi = _range_of(model, position, axes, env)
    axis = Axis(new_index(name.name), lo, hi)
    for part in parts:
        fixed = {
            a.index: subscript
            for a, subscript in zip(axes, part.at, strict=False)
            if not symbols(subscript) & set(indices(part.loops))
        }
        _, lo, hi = _range_of(part, position, axes, env)
        there = axis.map(lambda limit, fixed=fixed: substitute(limit, fixed))  # type: ignore[misc]
        if position >= len(part.piece.at) and position >= len(model.piece.at):
            if not env.agree(there, Axis(name, lo, hi), part.piece.span):
                raise _pieces_differ(entity, part, model, env)
        elif not (env.sizes.same(there.lo, lo) and env.sizes.same(there.hi, hi)):
            lower, higher = _exceeds(there.lo, lo, env), _exceeds(hi, there.hi, env)
            axis = Axis(axis.index, lo if lower else axis.lo, hi if higher else axis.hi)
    return axis.map(env.sizes.resolve)


def _exceeds(a: Expr, b: Expr, env: Env) -> bool | None:
    """By the sizes' values if those decide it: `y_4` lies beyond `y_N` while N is 3."""
    gap = env.sizes.value(a - b)
    return bool(gap > 0) if gap.is_Number and gap != 0 else env.sizes.exceeds(a, b)


def _pieces_differ(entity: Entity, part: _Part, model: _Part, env: Env) -> SpecError:
    return env.mismatch(f"the pieces of {entity.key} have different shapes", part.value, model.value)


def _equation(tensor: Tensor, whole: Value, part: _Part, env: Env) -> Equation:
    """A part as an equation. Its value is laid over the axes that its left side leaves open."""
    enclosing, written = tensor.axes[: len(tensor.axes) - whole.rank], part.at[: len(part.piece.at)]
    rest = whole.substitute(dict(zip(indices(whole.axes), written, strict=False))).fresh().axes
    for own, axis in zip(part.value.axes, () if part.value.loose else rest, strict=False):
        if not env.agree(own, axis, part.piece.span):
            raise env.mismatch(f"this does not fill its part of {tensor.name}", part.value)
    loops = (*enclosing, *part.loops[: len(part.loops) - part.value.rank], *rest)
    at = (*indices(enclosing), *written, *indices(rest))
    return Equation(tensor.name, at, loops, part.value.aligned(rest), guard=part.guard, span=part.piece.span)
