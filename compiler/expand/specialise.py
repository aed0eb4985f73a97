"""Fixes the sizes. Afterwards every tensor and every loop is a box, and what depends on an unknown size is gone.

A family whose members differ in shape becomes one tensor for each member. Any other limit that depends on an index
becomes a guard.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, Read, is_op, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import Failure, all_of
from eqc.compiler.ir.program import Access, Assign, Axis, Equation, Objective, Program, Size, Tensor, indices
from eqc.compiler.ir.sizes import Sizes, spell
from eqc.compiler.ir.traversal import replace_nodes, substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, SpecError, error_at

MOST_MEMBERS, MOST_AXES = 2000, 60
LARGEST_INDEX = 2_000_000_000


def with_sizes(program: Program, found: Mapping[str, int]) -> Program:
    """Put in the sizes' values, and those `found` in the data. Limits may still depend on indices."""
    table = {n: replace(s, value=sp.Integer(found[n])) if n in found else s for n, s in program.sizes.items()}
    values = {size.symbol: Sizes(table).value(size.symbol) for size in table.values()}
    sink = DiagnosticSink()
    for name, size in table.items():
        with sink.caught():
            _check_size(name, size, values[size.symbol])
    sink.raise_any()
    unknown = {symbol for symbol, value in values.items() if value == symbol}

    def fix(expr: Expr) -> Expr:
        return substitute(expr, values)

    def is_open(exprs: Iterable[Expr], axes: Iterable[Axis]) -> bool:
        return any(symbols(expr) & unknown for expr in (*exprs, *(axis.hi for axis in axes), *(a.lo for a in axes)))

    tensors = {
        name: replace(tensor, axes=tuple(axis.map(fix) for axis in tensor.axes), domain=tensor.domain.map(fix))
        for name, tensor in program.tensors.items()
    }
    equations = [equation.map(fix) for equation in program.equations]
    waiting = [n for n, t in tensors.items() if is_open(filter(None, (t.domain.lo, t.domain.hi)), t.axes)]
    waiting += [e.tensor for e in equations if is_open((e.body, e.guard, *e.at), e.loops)]
    gone = set(program.descendants(waiting))
    gone |= set(program.descendants(name for name, source in program.initial.items() if source in gone))
    if not (can_step := gone.isdisjoint(step_tensors(program))):
        gone |= {name for statement in program.step if isinstance(statement, Objective) for name in statement.tensors}
    accesses = [
        Access(fix(a.index), a.axis.map(fix), tuple(loop.map(fix) for loop in a.loops), fix(a.guard), a.of, a.span)
        for a in program.accesses
    ]
    return replace(
        program,
        tensors={name: tensor for name, tensor in tensors.items() if name not in gone},
        equations=tuple(equation for equation in equations if equation.tensor not in gone),
        sizes={name: replace(size, value=values[size.symbol]) for name, size in table.items()},
        accesses=tuple(a for a in accesses if not is_open((a.index, a.guard), (a.axis, *a.loops))),
        initial={name: source for name, source in program.initial.items() if name not in gone},
        step=program.step if can_step else (),
    )


def step_tensors(program: Program) -> Iterator[str]:
    for statement in program.step:
        if isinstance(statement, Objective):
            yield from (statement.loss, *statement.params, *statement.tensors)
        else:
            yield from (*statement.sources, *statement.sources.values())


def _check_size(name: str, size: Size, value: Expr) -> None:
    for part in value if isinstance(value, sp.Tuple) else [value]:
        # A size that counts something, such as hidden layers, may come out as 0.
        if not symbols(part) and not (part.is_Integer and part >= 0):
            message = f"the size {name} must be a positive integer, but comes to {spell(part)}"
            raise error_at(Code.INVALID_SIZE, message, size.span)


def specialise(program: Program) -> Program:
    """`program` has been through `with_sizes`."""
    stored = {
        *program.initial.values(),
        *(n for s in program.step if isinstance(s, Assign) for n in s.sources.values()),
    }
    split = {
        name: positions
        for name, tensor in program.tensors.items()
        if (positions := shaping(tensor.axes, affine_too=tensor.is_input or name in stored))
    }
    members = {name: dict(_members(tensor, split.get(name, ()))) for name, tensor in program.tensors.items()}
    tensors: dict[str, Tensor] = {}
    for member in (member for family in members.values() for member in family.values()):
        if tensors.setdefault(member.name, member) is not member and member.span:
            raise error_at(Code.DUPLICATE_NAME, f"two names are spelled {member.name} outside the file", member.span)

    def paired(sources: Mapping[str, str]) -> dict[str, str]:
        return {m.name: members[source][k].name for name, source in sources.items() for k, m in members[name].items()}

    step = tuple(
        replace(s, params=tuple(member.name for name in s.params for member in members[name].values()))
        if isinstance(s, Objective)
        else replace(s, sources=paired(s.sources))
        for s in program.step
    )
    renamer = _Renamer(program, split, members)
    equations = (boxed(part) for equation in program.equations for part in renamer.unrolled(equation))
    kept = tuple(
        equation for equation in equations if equation.op not in (Combine.ASSIGN, Combine.SUM) or not is_empty(equation)
    )
    return replace(program, tensors=tensors, equations=kept, initial=paired(program.initial), step=step, accesses=())


def is_empty(equation: Equation) -> bool:
    return equation.guard == FALSE or any(loop.size.is_Integer and loop.size <= 0 for loop in equation.loops)


def boxed(equation: Equation) -> Equation:
    loops = _box(equation.loops)
    limits = [
        ops.LE(*pair)
        for old, new in zip(equation.loops, loops, strict=True)
        for pair, same in (((old.lo, old.index), old.lo == new.lo), ((old.index, old.hi), old.hi == new.hi))
        if not same
    ]
    return replace(equation, loops=loops, guard=all_of([*limits, equation.guard]))


def _box(axes: Sequence[Axis]) -> tuple[Axis, ...]:
    boxes: list[Axis] = []
    for axis in axes:
        region, earlier = Region(boxes), set(indices(boxes))
        lo, hi = (
            region.bounds(limit)[end] if symbols(limit) & earlier else limit
            for end, limit in enumerate((axis.lo, axis.hi))
        )
        if any(isinstance(limit, float) for limit in (lo, hi)):  # no point, or no bound
            if not region.is_empty():
                raise SpecError(
                    Diagnostic(
                        Code.UNKNOWN_SIZE,
                        f"the range of {axis.index.name}, {spell(axis.lo)}..{spell(axis.hi)}, has no fixed bound",
                    )
                )
            lo, hi = 1, 0
        boxes.append(Axis(axis.index, sp.sympify(lo), sp.sympify(hi)))
        if any(limit.is_Integer and abs(limit) > LARGEST_INDEX for limit in (boxes[-1].lo, boxes[-1].hi)):
            raise SpecError(
                Diagnostic(
                    Code.LIMIT,
                    f"the index {axis.index.name} runs over {lo}..{hi}, beyond the limit of {LARGEST_INDEX:,}",
                )
            )
    if len(boxes) > MOST_AXES:
        raise SpecError(
            Diagnostic(Code.LIMIT, f"a tensor or a formula has {len(boxes)} indices, beyond the limit of {MOST_AXES}")
        )
    return tuple(boxes)


def shaping(axes: Sequence[Axis], affine_too: bool = False) -> tuple[int, ...]:
    """The positions of the axes on whose index a later axis's limits depend."""
    limits = [limit for axis in axes for limit in (axis.lo, axis.hi)]
    return tuple(
        position
        for position, axis in enumerate(axes)
        if not axis.is_example
        and any(slope(limit, axis.index) != 0 if affine_too else slope(limit, axis.index) is None for limit in limits)
    )


def points(axes: Sequence[Axis], chosen: set[Expr]) -> list[dict[Expr, Expr]]:
    """Every value of the chosen indices, and of those that their limits need."""
    for axis in reversed(axes):
        chosen = chosen | symbols(axis.lo) | symbols(axis.hi) if axis.index in chosen else chosen
    found: list[dict[Expr, Expr]] = [{}]
    for axis in (axis for axis in axes if axis.index in chosen):
        spans = [(point, substitute(axis.lo, point), substitute(axis.hi, point)) for point in found]
        if not all((hi - lo).is_Integer for _, lo, hi in spans) or sum(hi - lo for _, lo, hi in spans) > MOST_MEMBERS:
            raise SpecError(
                Diagnostic(
                    Code.LIMIT,
                    f"shapes depend on {axis.index.name}, which must then take at most {MOST_MEMBERS} values",
                )
            )
        found = [{**point, axis.index: sp.Integer(k)} for point, lo, hi in spans for k in range(lo, hi + 1)]
    return found


def _members(tensor: Tensor, positions: Sequence[int]) -> Iterator[tuple[tuple[Expr, ...], Tensor]]:
    chosen = [tensor.axes[position].index for position in positions]
    for point in points(tensor.axes, set(chosen)):
        key = tuple(point[index] for index in chosen)

        def fix(expr: Expr, point: Mapping[Expr, Expr] = point) -> Expr:
            return substitute(expr, point)

        axes = _box([axis.map(fix) for axis in tensor.axes if axis.index not in chosen])
        name, family = "_".join(map(str, (tensor.name, *key))), max(0, tensor.family - len(key))
        member = replace(tensor, name=name, axes=axes, domain=tensor.domain.map(fix), family=family)
        yield key, replace(member, member_of=tensor.name if key else "")


class _Renamer:
    """Turns reads of a split family into reads of its members."""

    def __init__(
        self,
        program: Program,
        split: Mapping[str, tuple[int, ...]],
        members: Mapping[str, Mapping[tuple[Expr, ...], Tensor]],
    ) -> None:
        self.program, self.split, self.members = program, split, members

    def unrolled(self, equation: Equation) -> Iterator[Equation]:
        accesses = (Read(equation.tensor, *equation.at), *equation.reads)
        subscripts = [r.args[p] for r in accesses for p in self.split.get(r.name, ()) if p < len(r.args)]
        chosen = {equation.loops[position].index for position in shaping(equation.loops)}
        chosen |= {
            loop.index for loop in equation.loops if any(loop.index in symbols(subscript) for subscript in subscripts)
        }
        if (
            any(isinstance(node, Read) for subscript in subscripts for node in sp.preorder_traversal(subscript))
            and equation.span
        ):
            raise error_at(
                Code.UNSUPPORTED,
                "the members of this family differ in shape, so data cannot choose among them",
                equation.span,
            )
        for point in points(equation.loops, chosen):
            part = equation.substitute(point)
            if part.guard != FALSE or part.op not in (Combine.ASSIGN, Combine.SUM):
                target = self._read(Read(part.tensor, *part.at))
                part = part.map(lambda expr: replace_nodes(expr, self._rename))
                yield replace(part, tensor=target.name, at=target.args)

    def _rename(self, node: Expr) -> Expr | None:
        if is_op(node, ops.REPLACED):
            pairs = [new for pair in zip(node.args[1::2], node.args[2::2], strict=True) for new in self._pairs(*pair)]
            return ops.REPLACED(self._read(node.args[0]), *pairs)
        if is_op(node, ops.DRAWN):
            names = [Read(member.name) for read in node.args[2:] for member in self.members[read.name].values()]
            return ops.DRAWN(self._read(node.args[0]), node.args[1], *names)
        return self._read(node) if isinstance(node, Read) else None

    def _read(self, read: Read) -> Expr:
        args = [replace_nodes(argument, self._rename) for argument in read.args]
        positions = self.split.get(read.name, ())
        member = self.members[read.name].get(tuple(args[position] for position in positions))
        if not member:
            return Failure(f"an index is out of range for {read.name.partition('.')[0]}", is_certain=True)
        return Read(member.name, *(a for p, a in enumerate(args) if p not in positions))

    def _pairs(self, old: Read, new: Read) -> Iterator[Expr]:
        """`new` has the indices of its context; then come the axes of `old`, but for its examples."""
        tensor = self.program.tensors[old.name]
        for key, member in self.members[old.name].items():
            fixed = dict(zip(self.split.get(old.name, ()), key, strict=True))
            own = [fixed.get(p, axis.index) for p, axis in enumerate(tensor.axes)][tensor.examples :]
            whole = self._read(Read(new.name, *new.args, *own))
            yield from (Read(member.name), Read(whole.name, *whole.args[: len(whole.args) - len(own) + len(key)]))
