"""One `claim`, `refute` or `assume` statement to a Claim: its indices, its conditions, and the links of its chain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from sympy import Expr

from eqc.compiler.elaborate.constructs import differentials, variables
from eqc.compiler.elaborate.constructs.cancellation import refuse_cancelled
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import indexing, linear_algebra, restrictions
from eqc.compiler.elaborate.names.quantifiers import Quantifier, read_quantifiers
from eqc.compiler.elaborate.names.scopes import Scope
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve import limits, pointwise
from eqc.compiler.elaborate.resolve.clauses import read_left
from eqc.compiler.elaborate.resolve.expressions import read
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import symbols
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.theory import Claim, Link, Relation
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at, two_readings
from eqc.grammar.keywords import Keyword

from . import implications, orders, partials, points, reading, witnesses
from .links import lower_links, refuse_unequal_tensors, settled_in
from .stated import Stated, sides


@dataclass(frozen=True)
class _Hypothesis:
    """A step of an implication, as what is assumed. The indices that nothing binds are its own."""

    node: s.List
    scope: Scope
    binders: list[t.Binder]
    links: list[Stated]


def lower_claim(statement: s.Statement, outer: tuple[Quantifier, ...], scope: Scope, env: Env) -> Claim:
    """`outer` are the quantifiers of the `for` blocks around it."""
    is_assumed, point = statement.keyword == Keyword.ASSUME, pointwise.new_point(statement.span)
    scope = Scope(scope, is_claim=True, point=point)
    items, tends = reading.split_approach(statement, scope)
    ranges, tests = reading.split_quantifiers([x for x in statement.quantifiers if not limits.is_approach(x)], scope)
    quantifiers = (*outer, *read_quantifiers(ranges))
    binders, scope = read_left([quantifier.node for quantifier in quantifiers], quantifiers, scope, ())
    steps = implications.steps(items, is_assumed)
    hypotheses = {node: _hypothesis(node, scope) for step in steps for node in step.hypotheses}
    some, scope = witnesses.read(statement.witnesses, scope)
    inferred, stated, conditions = reading.read_links([step.items for step in steps], tests, scope.inside())
    stated = [partials.made_explicit(links) for links in stated]
    if some and (inferred or ranges):
        raise _for_each_or_all(statement.witnesses[0].span)

    terms = [
        *sides(link for links in stated for link in links),
        *(x for h in hypotheses.values() for x in sides(h.links)),
    ]
    env = differentials.with_directions(
        [*terms, *conditions], points.with_point([*terms, *conditions], point, is_assumed, env)
    )
    loops, guard, inner = indexing.bind_indices((*binders, *inferred), env)
    varying, premises = set(indices((*env.examples, *loops))), list[Claim]()
    for term in conditions:
        test = _test(term, inner)
        if not is_assumed and symbols(test).isdisjoint(varying):
            assumed = lower_links(list(reading.links_of_condition(term)), (), inner, assumed=True)
            premises.append(Claim(ClaimKeyword.ASSUME, "", term.span, assumed))
        else:
            guard = ops.AND(guard, _as_guard(test, inner))
        inner = inner.where(test)

    first, lowered = len(env.theory.restrictions), list[Link]()
    known = {node: _assumed(hypothesis, loops, inner) for node, hypothesis in hypotheses.items()}
    for step, links in zip(steps, stated, strict=True):
        own = _with_witnesses(links, some, loops, inner) if some else lower_links(links, loops, inner, is_assumed)
        lowered += implications.concluded(step, own, [known[node] for node in step.hypotheses])
    lowered = list(orders.with_approach(lowered, tends, statement.span, inner))
    if is_assumed and not all(link.relation.can_be_assumed for link in lowered):
        raise error_at(Code.UNSUPPORTED, "this relation can be claimed, but not assumed", statement.span)

    keyword, reads = ClaimKeyword(statement.keyword), variables.statements_behind([terms, conditions], env)
    claim = _claim(keyword, statement.span, lowered, loops, guard, env)
    noted = restrictions.of_claim(env.theory.restrictions[first:], variables.statements_behind(terms, env), env)
    return replace(claim, tag=statement.tag, premises=tuple(premises), reads=reads, restrictions=noted)


def _claim(
    keyword: ClaimKeyword, span: Span, links: Sequence[Link], loops: Sequence[Axis], guard: Expr, env: Env
) -> Claim:
    parts = (part for link in links for part in (link.left.body, link.right.body, link.guard, *link.varied))
    used = symbols(guard).union(*map(symbols, parts))
    examples = (axis for axis in env.examples if axis.index in used)
    own = (loop.map(partial(settled_in, env)) for loop in loops)
    return Claim(keyword, "", span, tuple(links), (*examples, *own), settled_in(env, guard))


def _test(term: t.Term, env: Env) -> Expr:
    """Whether a condition holds, at every element."""
    holds = env.lower_condition(term)
    if not holds.axes:
        return holds.body
    for link in reading.links_of_condition(term):
        if link.relation == Relation.UNEQUAL:
            refuse_unequal_tensors(link, env.lower(link.left), env.lower(link.right))
    return ops.EQ(linear_algebra.total(env, holds.with_body(select(holds.body, 0, 1))), 0)


def _as_guard(test: Expr, env: Env) -> Expr:
    return ops.NE(env.store(Value(select(test, 1))).body, 0) if env.builder.has_complex else test


def _hypothesis(node: s.List, scope: Scope) -> _Hypothesis:
    binders, (links,), _ = reading.read_links([node.items], (), scope.inside())
    return _Hypothesis(node, scope, binders, partials.made_explicit(links))


def _assumed(hypothesis: _Hypothesis, outer: Sequence[Axis], env: Env) -> Claim | Expr:
    """As an assumption; or as a guard, if it varies with the indices that the whole implication has."""
    loops, guard, inner = indexing.bind_indices(hypothesis.binders, env)
    links = lower_links(hypothesis.links, loops, inner, assumed=True)
    if not all(link.relation.can_be_assumed for link in links):
        raise error_at(Code.UNSUPPORTED, "this relation can be concluded, but not assumed", hypothesis.node.span)
    used = (symbols(side.body) for link in links for side in (link.left, link.right))
    if all(found.isdisjoint(indices(outer)) for found in used):
        return _claim(ClaimKeyword.ASSUME, hypothesis.node.span, links, loops, guard, env)
    if loops:
        hint = "give every index of it a quantifier"
        raise error_at(Code.UNSUPPORTED, "this has indices of its own, and the claim's", hypothesis.node.span, hint)
    tests = (_test(read(item, hypothesis.scope), env) for item in reading.distributed(hypothesis.node.items))
    return settled_in(env, _as_guard(ops.all_of(tests), env))


def _with_witnesses(
    links: Sequence[Stated], some: Sequence[witnesses.Witness], loops: Sequence[Axis], env: Env
) -> list[Link]:
    """One value must serve wherever a witness stands, so it stands in one link."""
    names = {entity for witness in some for entity in (witness.variable, witness.hidden)}
    has_witness = [not names.isdisjoint(variables.behind(sides([link]), env)) for link in links]
    if sum(has_witness) > 1:
        raise error_at(Code.UNSUPPORTED, '"for some" can concern only one link', env.span, "split the claim")
    first = len(env.theory.restrictions)
    stated, tensors, inner = witnesses.bound(some, links, env)
    lowered = lower_links(stated, loops, inner, assumed=False)
    bodies = [side.body for link in lowered for side in (link.left, link.right)]
    for witness, tensor in zip(some, tensors, strict=True):
        refuse_cancelled(first, sides(stated), bodies, tensor, witness.hidden, env)
        variables.forget_restrictions(first, tensor, witness.hidden, env)
    own = tuple(tensor.body.name for tensor in tensors)
    return [replace(link, witnesses=own) if has else link for link, has in zip(lowered, has_witness, strict=True)]


def _for_each_or_all(span: Span) -> Exception:
    return two_readings(
        "one value could have to serve every index, or each index could have its own",
        span,
        "the claim between whole tensors, for one",
        "the claim in a `for` block, for one each",
    )
