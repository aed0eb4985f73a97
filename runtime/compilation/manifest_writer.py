"""Writes the manifest of an elaborated spec."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.cost_model import extent
from eqc.compiler.analysis.dependence import components
from eqc.compiler.analysis.integer_sets import affine
from eqc.compiler.elaborate.spec import Elaborated
from eqc.compiler.expand.specialise import step_tensors
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, PI, Read, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.loads import Layout
from eqc.compiler.ir.program import Domain, Equation, Program, Tensor
from eqc.compiler.ir.sizes import Sizes
from eqc.runtime.manifest import Manifest, Name, Values


def describe(elaborated: Elaborated, fixed: Program, objectives: Sequence[str], layout: Layout) -> Manifest:
    """`fixed` lacks what depends on a size with no value yet. Those names are described from the symbolic program."""
    symbolic = elaborated.program
    known = Sizes({name: size for name, size in fixed.sizes.items() if size.value != size.symbol})
    as_written, as_fixed = _Needs(symbolic), _Needs(fixed)
    shown = (t for t in fixed.tensors.values() if t.role not in (Role.TEMPORARY, Role.CELL) or t.name in objectives)
    names = {tensor.name: _fixed(tensor, as_fixed, as_written, known) for tensor in shown}
    present = {*names, *(tensor.member_of for tensor in fixed.tensors.values())}
    for key, tensor in symbolic.tensors.items():
        if key not in present and ("." not in key or key in objectives):
            used = frozenset().union(*(symbols(known.value(expr)) for expr in _mentions(tensor, symbolic)))
            if unknown := [name for name, size in fixed.sizes.items() if size.symbol in used]:
                names[key] = replace(_outline(tensor, as_written, known), open_sizes=unknown)
    stepping = as_fixed if fixed.step else as_written
    return Manifest(
        names=names,
        sizes={name: _plain(size.value) for name, size in fixed.sizes.items()},
        settings=elaborated.settings,
        reports=symbolic.reports,
        objectives=objectives,
        trains=bool(symbolic.step),
        step_needs=[name for name in stepping(step_tensors(stepping.program)) if name in names],
        stepped=[name for name in symbolic.ancestors(step_tensors(symbolic)) if name in names],
        warnings=list(map(str, symbolic.warnings)),
        layout=layout,
    )


def _outline(tensor: Tensor, needs: _Needs, known: Sizes) -> Name:
    """What can be said without the sizes' values."""
    symbolic = needs.program
    domain, by_name = tensor.domain, Sizes(symbolic.sizes).by_name
    lengths = [axis.size for axis in tensor.axes[tensor.examples :]]
    return Name(
        role=tensor.role,
        examples=tensor.examples,
        shape=None,
        values=Values(domain.kind, is_class=domain.origin == 1),
        needs=needs([symbolic.initial.get(tensor.name, tensor.name)]),
        axes=[_line(by_name(length), symbolic) or _line(known.value(length), symbolic) for length in lengths],
        family=tensor.family,
        classes=str(domain.hi) if domain.origin == 1 and domain.hi is not None and domain.hi.is_Symbol else "",
        labelled_as=_one(_class_counts(tensor.name, symbolic, set())) if domain.origin == 1 else "",
    )


def _one(options: set[str]) -> str:
    return "" if len(options) != 1 else options.pop()


def _class_counts(name: str, program: Program, seen: set[str]) -> set[str]:
    """What counts the classes that a name takes its values from, through copies, bars, cases and argmax."""

    def of(expr: Expr, equation: Equation) -> set[str]:
        if is_op(expr, ops.SELECT, ops.INDEX):
            return set[str]().union(*(of(part, equation) for part in expr.args[-2:]))
        if is_op(expr, ops.REPLACED):
            return of(expr.args[0], equation)
        if isinstance(expr, Read):
            return set() if expr.name in seen else _class_counts(expr.name, program, seen)
        return {next((str(loop.hi) for loop in equation.bound if loop.index == expr), "")}

    seen.add(name)
    if (hi := program.tensors[name].domain.hi) is not None:
        return {str(hi)}
    return set[str]().union(*(of(equation.body, equation) for equation in program.definitions[name]))


def _fixed(tensor: Tensor, needs: _Needs, as_written: _Needs, known: Sizes) -> Name:
    fixed = needs.program
    source = fixed.initial.get(tensor.name, tensor.name)
    formula = fixed.formula(source) if source != tensor.name else None
    written = as_written.program.tensors.get(tensor.name)
    outline = (
        _outline(written, as_written, known) if written else Name(tensor.role, tensor.examples, None, Values(), ())
    )
    return replace(
        outline,
        shape=[extent(axis) for axis in tensor.axes[tensor.examples :]],
        values=_values(tensor.domain),
        needs=needs([source]),
        member_of=tensor.member_of,
        start=_number(formula.body) if formula and formula.op == Combine.ASSIGN else None,
    )


def _mentions(tensor: Tensor, program: Program) -> Iterator[Expr]:
    """Every expression that the tensor's shape or value rests on."""
    related = program.ancestors([tensor.name])
    related += program.ancestors(program.initial[name] for name in related if name in program.initial)
    for other in (program.tensors[name] for name in related):
        yield from (axis.size for axis in other.axes)
        yield from (limit for limit in (other.domain.lo, other.domain.hi) if limit is not None)
        for equation in program.definitions[other.name]:
            yield from (equation.body, equation.guard, *(loop.size for loop in equation.loops))


class _Needs:
    """The inputs and random names that tensors are made of, found for all of them in one pass."""

    def __init__(self, program: Program) -> None:
        self.program = program
        roles = (Role.GIVEN, Role.RANDOM, Role.PARAM, Role.STATE, Role.CONST)
        self.order = {name: k for k, (name, tensor) in enumerate(program.tensors.items()) if tensor.role in roles}
        self.found: dict[str, set[str]] = {}
        for group in components(program.tensors, program.sources):
            earlier = (self.found.get(source, ()) for name in group for source in program.sources(name))
            self.found |= dict.fromkeys(group, {name for name in group if name in self.order}.union(*earlier))

    def __call__(self, names: Iterable[str]) -> list[str]:
        return sorted(set[str]().union(*(self.found[name] for name in names)), key=self.order.__getitem__)


def _line(length: Expr, program: Program) -> list[Any]:
    terms = dict(affine(length))
    constant = terms.pop(sp.S.One, 0)
    return [str(*terms), *terms.values(), constant] if len(terms) == 1 and str(*terms) in program.sizes else []


def _plain(value: Expr) -> Any:
    return None if symbols(value) else [int(part) for part in value] if isinstance(value, sp.Tuple) else int(value)


def _number(expr: Expr | None) -> float | None:
    if expr is None or reads(expr) or not symbols(expr) <= {PI, INFINITY}:
        return None
    if expr.is_Number:
        return float(expr)
    from eqc.compiler.interpreter.interpreter import value  # it loads SciPy

    return float(value(expr, {}))


def _values(domain: Domain) -> Values:
    lo, hi = (_number(None if limit is None else limit - domain.origin) for limit in (domain.lo, domain.hi))
    members, is_class = [float(member) for member in domain.members], domain.origin == 1 and domain.is_integer
    return Values(domain.kind, lo, hi, domain.open_ends, members, is_class, domain.narrowed_by)
