"""The declarations of one name, such as `p(z), p(x | z)`, in; the Network of which they are the factors out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import combinations

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.elaborate.constructs.families import FAMILIES
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.network import Factor, Formula, Network, Variable
from eqc.compiler.elaborate.core.runs import Run, Undecided
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import indexing
from eqc.compiler.elaborate.names import variables as written
from eqc.compiler.elaborate.names.clause import Clause
from eqc.compiler.elaborate.names.free_variables import mentions
from eqc.compiler.elaborate.names.random_variables import EXAMPLE
from eqc.compiler.elaborate.names.scopes import SIZES, Entity, EntityKind
from eqc.compiler.elaborate.names.unknown_name import UnknownName
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve import clauses, events, expressions
from eqc.compiler.ir.expr import TRUE, Read, symbols
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.ir.program import Axis, Domain, reachable
from eqc.compiler.ir.sizes import spell
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, SpecError, error_at

from . import factors
from .integration import declared_set, members_in, order_in
from .points import show


@dataclass(frozen=True, eq=False)
class Declared(t.Term):
    binders: tuple[t.Binder, ...]
    events: tuple[t.Event, ...]
    """Those in the brackets, and then those in the subscript."""
    outcomes: int
    formula: t.Term | None


def read(entity: Entity, clause: Clause) -> Declared:
    assert clause.variables
    before, after = written.sides(clause.variables, clause.scope)
    shown = {stem for node in (*before, *after) for stem, _ in mentions(node, clause.scope)}
    letters = [q.node for q in clause.quantifiers if q.letter.stem in shown]
    binders, scope = clauses.read_left([*clause.indices, *letters], clause.quantifiers, clause.scope, [clause.value])
    sequences = written.sequences(entity, scope)
    try:
        found = [
            events.read_event(node, written.variable_name(node, sequences, scope), sequences, scope)
            for node in (*before, *after)
        ]
    except UnknownName as error:
        raise error_at(Code.DECLARATION, f"{error.symbol.span.text} needs a set", error.symbol.span, EXAMPLE) from None
    plain = [event.variable for event in found if event.variable not in sequences]
    if len(set(plain)) < len(plain):
        raise error_at(Code.DISTRIBUTION, "a variable stands here twice", clause.variables.span)
    found += events.read_subscript(entity, clause.indices, found, scope)
    formula = with_argument(expressions.read(clause.value, scope), found[: len(before)]) if clause.value else None
    return Declared(clause.symbol.span | clause.variables.span, binders, tuple(found), len(before), formula)


def with_argument(formula: t.Term, outcomes: Sequence[t.Event]) -> t.Term:
    """`p(w) = N(0, I)` as `p(w) = N(w; 0, I)`."""
    if not (isinstance(formula, t.Call) and formula.function.kind == EntityKind.BUILTIN and len(outcomes) == 1):
        return formula
    if formula.items or len(formula.arguments) != FAMILIES.get(formula.function.key, (None, None))[1]:
        return formula
    return replace(formula, arguments=(outcomes[0].argument, *formula.arguments))


def needs(entity: Entity, own: Sequence[Clause]) -> tuple[list[Declared], list[Entity]]:
    """Its declarations, and the distribution without its subscript."""
    plain = written.without_parameter(entity, own[0].scope)
    return [read(entity, clause) for clause in own], [plain] if plain else []


def declare(entity: Entity, env: Env) -> None:
    own = env.globals.clauses[entity]
    network, every = Network({}, ()), [read(entity, clause) for clause in own]
    for declared in every:
        with undecided_order(declared.span):
            factor, variables = _factor(declared, env)
            if declared.formula is None:
                factor = replace(
                    factor, form=factors.declare_unspecified(entity, factor, variables, declared.span, env)
                )
            network = _joined(network, Network(variables, (factor,)), entity, declared.span, env)
    for declared, factor in zip(every, network.factors, strict=True):
        if isinstance(factor.form, Formula):
            _check_formula(declared, factor, network, every, env)
    if plain := written.without_parameter(entity, own[0].scope):
        network = _with_rest_of(plain, network, entity, env)
    env.theory.networks[entity] = network


@contextmanager
def undecided_order(span: Span) -> Iterator[None]:
    try:
        yield
    except Undecided as error:
        a, b = map(spell, error.members)
        hint = "give the indices ranges that settle it, as in \\quad t \\in \\{2, \\dots, T\\}"
        message = f"what this means depends on whether member {a} comes before member {b}"
        raise error_at(Code.DISTRIBUTION, message, span, hint) from None


def _with_rest_of(plain: Entity, network: Network, entity: Entity, env: Env) -> Network:
    """`p_θ` has the factors of `p` for what it does not draw itself, if the two make one distribution."""
    if plain not in env.theory.networks:
        raise ShapePending
    other, order = env.theory.networks[plain], order_in(env)
    rest = [f for f in other.factors if all(order.are_apart(a, b) for a in f.drawn for b in network.drawn)]
    with suppress(SpecError, Undecided):
        return _joined(network, replace(other, factors=tuple(rest)), entity, env.span, env)
    return network


def _factor(declared: Declared, env: Env) -> tuple[Factor, dict[str, Variable]]:
    loops, guard, inner = indexing.bind_indices(declared.binders, env)
    own = {loop.index: loop for loop in loops}
    if guard != TRUE or any(symbols(loop.size) & own.keys() or loop.is_example for loop in loops):
        message = "the variables of a distribution have plain ranges, each its own"
        raise error_at(Code.DISTRIBUTION, message, declared.span, EXAMPLE)
    variables, runs, steps = dict[str, Variable](), list[Run](), dict(own)
    for event in declared.events:
        value = inner.lower(event.value)
        if value.body in own:
            loop = steps.pop(value.body, own[value.body])
            variable = Variable((), Domain(SetKind.INTEGER, loop.lo, loop.hi))
        else:
            variable = Variable(value.axes, _set_of(event, value, env))
        variables[event.variable], run = _as_sequence(event, variable, inner) if event.members else (variable, None)
        runs.append(run or Run(event.variable))
    step, *more = (*steps.values(), None)
    factor = Factor(tuple(runs[: declared.outcomes]), tuple(runs[declared.outcomes :]), step)
    ends = [end for run in runs for end in (run.lo, run.hi)]
    is_regular = all(slope(end, index) in ((0, 1) if index in steps else (0,)) for end in ends for index in own)
    if more[1:] or not is_regular or (step and not all(x.is_single and factor.moves(x.lo) for x in factor.outcomes)):
        hint = "for example: given q(x_t | x_{t-1}) \\quad t \\in [T]"
        message = "a repeated factor has one index, and draws the members at that index or a fixed way from it"
        raise error_at(Code.DISTRIBUTION, message, declared.span, hint)
    if declared.formula:
        names = {x.variable: x.value.entity for x in declared.events if isinstance(x.value, t.Use)}
        letter = next((b.index for b, loop in zip(declared.binders, loops, strict=True) if loop is step), None)
        factor = replace(factor, form=Formula(declared.formula, names, letter))
    return factor, variables


def _set_of(event: t.Event, value: Value, env: Env) -> Domain:
    if isinstance(event.value, t.Use) and event.value.entity.is_declared and isinstance(value.body, Read):
        return declared_set(event.value.entity, env)
    return env.builder.tensors[value.body.name].domain if isinstance(value.body, Read) else Domain()


def _as_sequence(event: t.Event, whole: Variable, env: Env) -> tuple[Variable, Run]:
    assert event.members
    if not whole.axes or any(whole.axes[0].index in symbols(axis.size) for axis in whole.axes):
        raise error_at(Code.DISTRIBUTION, f"{event.variable} must be a sequence of members of one shape", event.span)
    part = members_in(event.members, whole.axes[0], event.span, env)
    return Variable(whole.axes[1:], whole.domain, whole.axes[0]), Run(event.variable, part.lo, part.hi)


def _joined(network: Network, more: Network, entity: Entity, span: Span, env: Env) -> Network:
    for name, variable in more.variables.items():
        if not _are_alike(network.variables.get(name, variable), variable, env):
            raise error_at(
                Code.DISTRIBUTION, f"{name} has another range in an earlier declaration of {entity.key}", span
            )
    joint = Network({**network.variables, **more.variables}, network.factors + more.factors)
    hint = "declare the joint distribution alone, or give this one another name"
    for a, b in combinations(joint.drawn, 2):
        if not order_in(env).are_apart(a, b):
            twice = show(b, joint.variables[b.name])
            message = f"{entity.key} is the product of its declarations, and with this one {twice} is drawn twice"
            raise error_at(Code.DISTRIBUTION, message, span, hint)
    for direction in (1, -1):
        if _has_no_cycle(directed := replace(joint, direction=direction), env):
            return directed
    name = more.factors[-1].outcomes[0].name if more.factors else ""
    raise error_at(Code.DISTRIBUTION, f"{name} would be drawn given itself", span, hint)


def _are_alike(a: Variable, b: Variable, env: Env) -> bool:
    if not (a.is_finite and b.is_finite):
        return a.is_finite == b.is_finite and (a.members is None) == (b.members is None)
    ends = ((a.domain.lo, b.domain.lo), (a.domain.hi, b.domain.hi))
    return all(env.sizes.same(*pair) for pair in ends) and (a.members is None) == (b.members is None)


def _has_no_cycle(network: Network, env: Env) -> bool:
    with suppress(Undecided):
        for factor in network.factors:
            order = order_in(env.within(*filter(None, [factor.step])))
            later = network.influenced(factor.outcomes, order)
            if not all(order.are_apart(run, condition) for run in later for condition in factor.conditions):
                return False
        return True
    return False


def _check_formula(declared: Declared, factor: Factor, network: Network, every: Sequence[Declared], env: Env) -> None:
    """It must be a number, and depend on no variable that its left side lacks."""
    assert isinstance(factor.form, Formula)
    form, steps = factor.form, list[Axis](filter(None, [factor.step]))
    inner, listed = env.within(*steps), (*factor.outcomes, *factor.conditions)
    inner = inner.bind({form.step: Value(steps[0].index)}) if form.step else inner
    names = {x.value.entity: x.variable for other in every for x in other.events if isinstance(x.value, t.Use)}

    def needed(entity: Entity) -> Sequence[Entity]:
        return () if entity.kind == EntityKind.DISTRIBUTION or entity in names else env.globals.needs.get(entity, ())

    used = reachable(env.globals.uses(form.body), needed)
    strays = [names[entity] for entity in used if entity in names and names[entity] not in form.names]
    for use in (use for use in t.walk(form.body) if isinstance(use, t.Use) and use.entity in names and use.items):
        members = network.variables[names[use.entity]].members
        if members and all(e is form.step or e.kind in SIZES for e in t.entities(use.items[0])):
            part = members_in(use.items[0], members, use.span, inner)
            if not order_in(inner).is_covered(Run(names[use.entity], part.lo, part.hi), listed):
                strays.append(use.span.text)
    if strays:
        message = f"this formula depends on {strays[0]}, which its left side lacks"
        raise error_at(Code.DISTRIBUTION, message, form.body.span, "write it after the bar")
    with env.attempt(keep=False):
        inside = indexing.bind_indices(declared.binders, env)[2]
        if (value := inside.lower(form.body)).axes:
            raise env.mismatch("a density is one number", value)
