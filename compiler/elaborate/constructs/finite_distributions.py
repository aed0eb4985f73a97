"""Any distribution on finite sets: its declarations to tables, and `Pr(z | x)` to sums and quotients of them.

The declarations of one name are the factors of one joint distribution. A variable goes by its letter.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.theory_builder import Factor
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import indexing, linear_algebra, restrictions
from eqc.compiler.elaborate.lower.types import SIMPLEX
from eqc.compiler.elaborate.names.random_variables import EXAMPLE, name_of, sides
from eqc.compiler.elaborate.names.scopes import Entity, as_symbol
from eqc.compiler.elaborate.names.symbol_table import Clause
from eqc.compiler.elaborate.names.unknown_name import UnknownName
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve import clauses, expressions
from eqc.compiler.elaborate.resolve.events import in_subscript
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, Read, new_index, symbols
from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.program import Axis, Tensor, reachable
from eqc.compiler.ir.theory import Relation, Signature
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import symbolic_requests


@dataclass(frozen=True, eq=False)
class _Declared(t.Term):
    binders: tuple[t.Binder, ...]
    family: tuple[t.Term, ...]
    variables: tuple[t.Term, ...]
    """Those in the brackets, and then those in the subscript."""
    names: tuple[str, ...]
    outcomes: int


def read_variables(entity: Entity, clause: Clause) -> _Declared:
    assert clause.variables
    quantified = {quantifier.letter.stem for quantifier in clause.quantifiers}
    nodes = {name_of(node): node for node in clause.variables.items}
    if len(nodes) < len(clause.variables.items):
        raise error_at(Code.DISTRIBUTION, "a variable stands here twice", clause.variables.span)
    letters = [node for node in nodes.values() if (x := as_symbol(node)) and x.is_letter and x.stem in quantified]
    binders, scope = clauses.read_left([*clause.indices, *letters], clause.quantifiers, clause.scope, ())
    nodes |= {name_of(node): node for node in in_subscript(entity, scope)}
    try:
        family, values = (tuple(expressions.read(x, scope) for x in part) for part in (clause.indices, nodes.values()))
    except UnknownName as error:
        raise error_at(Code.DECLARATION, f"{error.symbol.span.text} needs a set", error.symbol.span, EXAMPLE) from None
    span = clause.symbol.span | clause.variables.span
    return _Declared(span, binders, family, values, tuple(nodes), len(sides(clause.variables)[0]))


def declare(entity: Entity, env: Env) -> None:
    factors, ranges = list[Factor](), dict[str, Axis]()
    for clause in env.globals.clauses[entity]:
        declared = read_variables(entity, clause)
        factors.append(factor := _factor(entity, declared, env))
        for name, axis in {**factor.conditions, **factor.outcomes}.items():
            first = ranges.setdefault(name, axis)
            if not (env.sizes.same(first.lo, axis.lo) and env.sizes.same(first.hi, axis.hi)):
                raise error_at(
                    Code.DISTRIBUTION,
                    f"{name} has another range in an earlier declaration of {entity.key}",
                    declared.span,
                )
        taken = {name for other in factors[:-1] for name in other.outcomes}
        before = {name for other in _behind(factor.conditions, factors) for name in other.outcomes}
        if twice := next((name for name in factor.outcomes if name in taken | before), None):
            hint = "declare the joint distribution alone, or give this one another name"
            message = f"{entity.key} is the product of its declarations, and with this one {twice} is drawn twice"
            raise error_at(
                Code.DISTRIBUTION,
                message if twice in taken else f"{twice} would be drawn given itself",
                declared.span,
                hint,
            )
    env.theory.factors[entity] = factors


def _factor(entity: Entity, declared: _Declared, env: Env) -> Factor:
    loops, guard, inner = indexing.bind_indices(declared.binders, env)
    own = {loop.index: loop for loop in loops}
    if guard != TRUE or any(symbols(loop.size) & own.keys() or loop.is_example for loop in loops):
        raise error_at(
            Code.DISTRIBUTION, "the variables of a distribution have plain ranges, each its own", declared.span, EXAMPLE
        )
    finite = {_member(k): own[inner.lower(index).body] for k, index in enumerate(declared.family)}
    real = dict[str, tuple[Axis, ...]]()
    for position, (name, term) in enumerate(zip(declared.names, declared.variables, strict=True)):
        value = inner.lower(term)
        domain = (
            env.builder.tensors[value.body.name].domain if isinstance(value.body, Read) and not value.axes else None
        )
        if value.body in own:
            finite[name] = own[value.body]
        elif domain and domain.kind == SetKind.INTEGER and None not in (domain.lo, domain.hi) and not domain.members:
            finite[name] = Axis(new_index(name), domain.lo, domain.hi)
        elif position >= declared.outcomes:
            real[name] = value.axes
        else:
            hint = "for a real variable, write `random`, with or without a distribution"
            raise error_at(
                Code.DISTRIBUTION, f"{name} must run over a finite range of integers", term.span, EXAMPLE, hint
            )
    names, count = declared.names, declared.outcomes
    outcomes = {name: finite[name] for name in names[:count]}
    conditions = {name: axis for name, axis in finite.items() if name not in outcomes}
    variables = " | ".join(", ".join(part) for part in (names[:count], names[count:]) if part)
    shown = f"{entity.name.unicode(entity.greek)}({variables})"
    axes, name = (*conditions.values(), *outcomes.values()), f"logits of {shown}" if real else shown
    name += "′" * sum(other.startswith(name) for other in env.builder.tensors)  # a section may hide a name above it
    if real:
        env.builder.tensors[name] = Tensor(name, axes, Role.FUNCTION, env.span)
        env.theory.functions[name] = Signature(tuple(real.values()), axes)
    else:
        env.builder.tensors[name] = Tensor(name, axes, Role.GIVEN, env.span, SIMPLEX, len(conditions))
        env.theory.joint |= {name: count} if count > 1 else {}
    return Factor(name, conditions, outcomes, tuple(real))


def _member(position: int) -> str:
    """The index of a family of distributions is a condition like any other."""
    return f"subscript {position + 1}"


def _behind(names: Iterable[str], factors: Sequence[Factor]) -> list[Factor]:
    """The factors that these variables' distribution is made of. The others sum to 1."""
    needed = reachable(names, lambda name: (c for f in factors if name in f.outcomes for c in f.conditions))
    return [factor for factor in factors if not factor.outcomes.keys().isdisjoint(needed)]


def lower_probability(term: t.Probability, env: Env) -> Value:
    if (factors := env.theory.factors.get(term.function)) is None:
        raise ShapePending
    ranges = {name: axis for factor in factors for name, axis in {**factor.conditions, **factor.outcomes}.items()}
    drawn = {name for factor in factors for name in factor.outcomes}
    written = dict(zip(term.variables, term.arguments, strict=True))
    written |= {_member(k): item for k, item in enumerate(term.items)}
    asked, fixed = term.variables[: term.outcomes], dict[str, Expr]()
    if stray := next((name for name in asked if name not in drawn), None):
        raise error_at(
            Code.DISTRIBUTION,
            f"{term.function.key} is declared given {stray}, and gives it no probability",
            written[stray].span,
        )
    if term.items and _member(len(term.items) - 1) not in ranges:
        raise error_at(Code.DISTRIBUTION, f"{term.function.key} has too many subscripts", term.span)
    for name in (name for name in written if name in ranges):
        fixed[name] = indexing.integer(written[name], env)
        indexing.use_axis(fixed[name], ranges[name], Value(ONE, span=term.span), written[name].span, env)
    tables = dict[str, Value]()

    def element(factor: Factor, at: Mapping[str, Expr]) -> Expr:
        needed = (*factor.conditions, *factor.parameters)
        if missing := next((name for name in needed if name not in at and name not in written), None):
            raise error_at(
                Code.DISTRIBUTION,
                f"this depends on {missing}, so it must be given",
                term.span,
                "write it after the bar",
            )
        if factor.tensor not in tables:
            tables[factor.tensor] = _table(factor, [written[name] for name in factor.parameters], term, env)
        return tables[factor.tensor].at(*(at[name] for name in (*factor.conditions, *factor.outcomes)))

    def mass(names: Sequence[str]) -> Expr:
        parts = _behind(names, factors)
        summed = {name: ranges[name].fresh() for factor in parts for name in factor.outcomes if name not in names}
        at = fixed | {name: axis.index for name, axis in summed.items()}
        return linear_algebra.total(env, Value(sp.Mul(*(element(part, at) for part in parts)), tuple(summed.values())))

    known = [name for name in fixed if name in drawn and name not in asked]
    for factor in factors:
        if factor.outcomes.keys() == set(asked) and drawn & factor.conditions.keys() == set(known):
            return Value(element(factor, fixed))
    both, given = mass([*asked, *known]), mass(known)
    restrictions.require(term, Value(given), Relation.UNEQUAL, env)
    return Value(both / given)


def _table(factor: Factor, parameters: Sequence[t.Term], term: t.Call, env: Env) -> Value:
    """All of a factor's probabilities. With parameters, they are the softmax of a smooth function of these."""
    tensor = env.builder.tensors[factor.tensor]
    if not parameters:
        return Value(tensor.read(), tensor.axes).fresh()
    logits = symbolic_requests.call(factor.tensor, [env.lower(parameter) for parameter in parameters], term, env)
    weight, given = ops.EXP(logits.body), len(factor.conditions)
    total = linear_algebra.total(env.within(*logits.axes[:given]), Value(weight, logits.axes[given:]))
    return logits.with_body(weight / total)
