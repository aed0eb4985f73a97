"""One factor of a distribution: the tensors and functions that stand for it if it has no formula, and its value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.elaborate.constructs import symbolic_requests
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.network import Factor, Formula, Unspecified, Variable
from eqc.compiler.elaborate.core.runs import Run
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import linear_algebra
from eqc.compiler.elaborate.lower.types import SIMPLEX
from eqc.compiler.elaborate.names.random_variables import EXAMPLE
from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, new_index
from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.program import Axis, Domain, Tensor, indices
from eqc.compiler.ir.theory import Signature
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at

from .integration import decided, integrated, lowered_at, order_in
from .points import Point, chosen, show

_POSITIVE = Domain(SetKind.REAL, ZERO, None, (True, False))


@dataclass(frozen=True)
class _Layout:
    """How a factor without a formula takes its runs. A single integer picks an element; all else is an argument."""

    rows: list[Run]
    arguments: list[Run]
    """These two are its conditions."""
    classes: list[Run]
    strings: list[Run]
    """Tensors of integers."""
    reals: list[Run]

    @staticmethod
    def of(factor: Factor, variables: Mapping[str, Variable]) -> _Layout:
        def is_class(run: Run) -> bool:
            return variables[run.name].is_finite and run.is_single and not variables[run.name].axes

        others = [run for run in factor.outcomes if not is_class(run)]
        return _Layout(
            [run for run in factor.conditions if is_class(run)],
            [run for run in factor.conditions if not is_class(run)],
            [run for run in factor.outcomes if is_class(run)],
            [run for run in others if variables[run.name].is_finite],
            [run for run in others if not variables[run.name].is_finite],
        )


def declare_unspecified(
    entity: Entity, factor: Factor, variables: Mapping[str, Variable], span: Span, env: Env
) -> Unspecified:
    layout = _Layout.of(factor, variables)
    for run in layout.reals:
        if (domain := variables[run.name].domain).kind != SetKind.REAL or (domain.lo, domain.hi) != (None, None):
            message = f"{run.name} must run over a finite range of integers, or over all of ℝ or ℝⁿ"
            raise error_at(Code.DISTRIBUTION, message, span, EXAMPLE, "on another set, a density needs a formula")
    sides = (", ".join(show(run, variables[run.name]) for run in part) for part in (factor.outcomes, factor.conditions))
    shown = f"{entity.name.unicode(entity.greek)}({' | '.join(filter(None, sides))})"
    picks = [
        Axis(new_index(x.name), variables[x.name].domain.lo, variables[x.name].domain.hi)
        for x in (*layout.rows, *layout.classes)
    ]
    axes = (*filter(None, [factor.step]), *picks)

    def add(name: str, role: Role, domain: Domain, family: int = 0) -> str:
        name += "′" * sum(other.startswith(name) for other in env.builder.tensors)  # a section may hide a name above it
        env.builder.tensors[name] = Tensor(name, axes, role, env.span, domain, family)
        return name

    def function(name: str, runs: Sequence[Run], values: Domain, outcomes: int = 0, classes: int = 0) -> str:
        shapes = tuple(_argument_shape(run, factor, variables[run.name]) for run in runs)
        env.theory.functions[name := add(name, Role.FUNCTION, values)] = Signature(
            shapes, axes, values, outcomes, classes
        )
        return name

    form, count = Unspecified(), len(layout.classes)
    if count and layout.arguments:
        form = replace(form, table=function(f"logits of {shown}", layout.arguments, Domain(), classes=count))
    elif count:
        name = f"probabilities of {shown}" if layout.strings or layout.reals else shown
        form = replace(form, table=add(name, Role.GIVEN, SIMPLEX, len(axes) - count))
        env.theory.joint |= {form.table: count} if count > 1 else {}
    if layout.strings:
        form = replace(form, weights=function(f"logits of {shown}", [*layout.strings, *layout.arguments], Domain()))
    if layout.reals:
        runs = [*layout.reals, *layout.strings, *layout.arguments]
        form = replace(form, density=function(shown, runs, _POSITIVE, len(layout.reals)))
    return form


def _argument_shape(run: Run, factor: Factor, variable: Variable) -> tuple[Axis, ...]:
    """A run whose length changes from step to step is passed as the whole sequence, with zeros outside it."""
    members = variable.members if factor.moves(run.hi - run.lo) else None
    length = () if run.is_single else (axis_of(members.size if members else run.hi - run.lo + 1, "t"),)
    return Value(ZERO, (*length, *variable.axes)).fresh().axes


def value(factor: Factor, step: Expr, point: Point, term: t.Call, env: Env) -> Expr:
    """At one of its steps."""
    runs = {run: factor.over(run, Run("", step, step)) for run in (*factor.outcomes, *factor.conditions)}
    values = {run: point.value(here, env) for run, here in runs.items()}
    if isinstance(factor.form, Formula):
        parts = [(runs[run], values[run]) for run in runs]
        return _of_formula(factor.form, step, parts, point, term, env)
    variables = point.network.variables
    for run in (run for run in runs if factor.moves(run.hi - run.lo)):
        values[run] = _sequence([(runs[run], values[run])], variables[run.name], ZERO, env)
    layout = _Layout.of(factor, variables)
    picked = [
        *([step] if factor.step else []),
        *(env.as_index(values[x].body) for x in (*layout.rows, *layout.classes)),
    ]
    arguments, strings, reals = ([values[x] for x in part] for part in (layout.arguments, layout.strings, layout.reals))
    form, result = factor.form, ONE
    if form.table:
        result *= _table(form.table, arguments, len(layout.classes), term, env).at(*picked)
    if form.weights:

        def weight(chosen: list[Value], inner: Env) -> Value:
            return Value(ops.EXP(symbolic_requests.call(form.weights, [*chosen, *arguments], term, inner, picked).body))

        def total(chosen: list[Value], inner: Env) -> Value:
            if len(chosen) == len(strings):
                return weight(chosen, inner)
            name = layout.strings[len(chosen)].name
            shape, domain = strings[len(chosen)], variables[name].domain
            return integrated(name, shape, domain, lambda x, within: total([*chosen, x], within), term.span, inner)

        result *= weight(strings, env).body / total([], env).body
    if form.density:
        result *= symbolic_requests.call(form.density, [*reals, *strings, *arguments], term, env, picked).body
    return result


def _table(name: str, arguments: Sequence[Value], outcomes: int, term: t.Call, env: Env) -> Value:
    """All the probabilities. With arguments, they are the softmax of a smooth function of these."""
    tensor = env.builder.tensors[name]
    if not arguments:
        return Value(tensor.read(), tensor.axes).fresh()
    logits = symbolic_requests.call(name, arguments, term, env)
    weight = ops.EXP(logits.body)
    total = linear_algebra.total(env.within(*logits.axes[:-outcomes]), Value(weight, logits.axes[-outcomes:]))
    return logits.with_body(weight / total)


def _sequence(parts: Sequence[tuple[Run, Value]], variable: Variable, otherwise: Expr, env: Env) -> Value:
    """A whole sequence, from values for some of its members."""
    assert variable.members
    shape = Value(ZERO, (variable.members, *variable.axes)).fresh()
    first, order = shape.axes[0], order_in(env)
    whole = Run(parts[0][0].name, first.lo, first.hi)
    is_covered = order.is_covered(whole, [run for run, _ in parts])
    return decided(shape.with_body(chosen(parts, first.index, shape.axes[1:], None if is_covered else otherwise)), env)


def _of_formula(
    form: Formula, step: Expr, parts: Sequence[tuple[Run, Value]], point: Point, term: t.Call, env: Env
) -> Expr:
    bindings = {form.step: Value(step)} if form.step else {}
    values = dict[Entity, Value]()
    for name, entity in form.names.items():
        variable, own = point.network.variables[name], [part for part in parts if part[0].name == name]
        if entity.is_index:
            bindings[entity] = Value(env.as_index(own[0][1].body))
        elif not all(_is_its_own(entity, variable, *part, term.span, env) for part in own):
            values[entity] = _sequence(own, variable, ops.UNDEFINED(), env) if variable.members else own[0][1]
    return lowered_at(form.body, values, replace(env.bind(bindings), calls=(*env.calls, term.function))).body


def _is_its_own(entity: Entity, variable: Variable, run: Run, given: Value, span: Span, env: Env) -> bool:
    """Is this the value that the name has here anyway?"""
    whole = env.lower(t.Use(span, entity))
    member = [run.lo] if variable.members and run.is_single else []
    at = (
        indices(given.axes)
        if variable.members
        else [a.index - a.lo + b.lo for a, b in zip(given.axes, whole.axes, strict=True)]
    )
    return bool(decided(given.with_body(whole.at(*member, *at)), env).body == given.body)
