"""A Theory's declarations and assumptions in; the Context that a proof starts from out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, Op
from eqc.compiler.ir.kinds import MATRIX_SETS, SetKind
from eqc.compiler.ir.program import Domain, Tensor
from eqc.compiler.ir.theory import Claim, Link, Relation, Side
from eqc.compiler.verify.prove.terms.from_ir import Translator
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, NoProof, Poly, multiply
from eqc.compiler.verify.prove.theories.ac_matching import Rule, oriented
from eqc.compiler.verify.prove.theories.context import Context, Deadline, Fact, Knowledge, pivot
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, NULL, POSITIVE
from eqc.compiler.verify.prove.theories.simplify import Simplifier

from .powers import laws_of_powers
from .tactics import definedness
from .terms import binders as b
from .terms import constructors as f
from .terms import kinds
from .theories import equations
from .unfold import Unfolder

SIGNS = {
    Relation.EQUAL: NULL,
    Relation.UNEQUAL: NONZERO,
    Relation.GREATER: POSITIVE,
    Relation.LESS: POSITIVE,
    Relation.AT_LEAST: NONNEGATIVE,
    Relation.AT_MOST: NONNEGATIVE,
}
"""Those of the greater side less the other."""


class Proposition:
    """A link at one element: `left` against `right` where `guard` holds. A `<` or a `≤` is turned round."""

    def __init__(self, claim: Claim, link: Link, translator: Translator, new: Callable[[Expr], Atom]) -> None:
        self.loops = [new(loop.index) for loop in claim.loops]
        self.scope = {loop.index: x.poly for loop, x in zip(claim.loops, self.loops, strict=True)}
        sides = (link.right, link.left) if link.relation.has_lesser_side_first else (link.left, link.right)
        axes = max((side.axes for side in sides), key=len)
        self.sizes = [translator.scalar(axis.size, self.scope) for axis in axes]
        self.positions = [new(axis.index) for axis in axes]
        self.guard = translator.ranges(claim.loops, self.scope) * translator.scalar(
            Op(ops.AND, claim.guard), self.scope
        )
        self.inside = multiply(f.within(ONE, x.poly, n) for x, n in zip(self.positions, self.sizes, strict=True))
        self.left, self.right = (self._element(side, translator) for side in sides)
        self.mismatches = [
            translator.scalar(axis.size, self.scope) - size
            for side in sides
            for axis, size in zip(side.axes, self.sizes, strict=False)
        ]
        """All 0 if the shapes agree."""
        ranks = {len(side.axes) for side in sides}
        if len(ranks) > 1 and (0 not in ranks or link.relation.is_equality):
            raise NoProof
        if ranks == {1} and sides[0].row != sides[1].row:
            raise NoProof

    def _element(self, side: Side, translator: Translator) -> Poly:
        at = {
            a.index: x.poly + translator.scalar(a.lo, self.scope) - 1
            for a, x in zip(side.axes, self.positions, strict=False)
        }
        return translator.scalar(side.body, self.scope | at)


def declared(translator: Translator, deadline: Deadline, open_only: bool = False) -> Knowledge:
    """With `open_only`, just what also holds near every allowed point."""
    program, theory = translator.program, translator.theory
    inputs = {
        name: t for name, t in program.tensors.items() if not program.definitions[name] and name not in theory.functions
    }

    @cache
    def about(a: Atom) -> list[Fact]:
        named = (
            a.args[0].single if a.kind == kinds.CALL and a.args[1] == ONE else a if a.kind == kinds.ELEMENT else None
        )
        name = f.tensor_of(named) if named else ""
        if not named or not (name in inputs or (a.kind == kinds.CALL and name in theory.functions)):
            return []
        domain = inputs[name].domain if name in inputs else theory.functions[name].values
        facts = list(
            _of_domain(a, domain, lambda limit: translator.scalar(limit, translator.own_scope(name, named.args)))
        )
        copied = isinstance(named.name, f.Label) and named.name.copy
        return [x for x in facts if not (open_only and 0 in x.signs) and not (copied and len(x.of.factors) > 1)]

    def orders(a: Atom) -> Poly:
        return translator.scalar(inputs[f.tensor_of(a)].axes[-1].size, translator.own_scope(f.tensor_of(a), a.args))

    if open_only:
        return Knowledge(deadline, about)
    structure = {name: tensor.domain.kind for name, tensor in inputs.items() if tensor.domain.kind in MATRIX_SETS}
    rules = (rule for tensor in inputs.values() for rule in _of_structure(tensor, translator))
    return Knowledge(deadline, about, structure, orders, tuple(rules))


def _of_domain(a: Atom, domain: Domain, scalar: Callable[[Expr], Poly]) -> Iterator[Fact]:
    for limit, sign, is_open in zip((domain.lo, domain.hi), (1, -1), domain.open_ends, strict=True):
        if limit is not None and not limit.has(INFINITY):
            yield Fact((a.poly - scalar(limit)) * sign, POSITIVE if is_open else NONNEGATIVE)
    if domain.members and all(member.is_Integer for member in domain.members):
        gaps = range(min(domain.members), min(max(domain.members), min(domain.members) + 16))
        yield from (
            Fact(a.poly - int(min(domain.members)), NONNEGATIVE),
            Fact(-a.poly + int(max(domain.members)), NONNEGATIVE),
        )
        yield from (Fact(a.poly - n, NONZERO) for n in gaps if n not in domain.members)
    if domain.kind == SetKind.SIMPLEX:
        yield from (Fact(a.poly, NONNEGATIVE), Fact(ONE - a.poly, NONNEGATIVE))
    if domain.kind == SetKind.SPD and a.args[-1] == a.args[-2]:
        yield Fact(a.poly, POSITIVE)


def _of_structure(tensor: Tensor, translator: Translator) -> Iterator[Rule]:
    variables, label = [b.fresh() for _ in tensor.axes], translator.label(tensor.name)
    at = [variable.poly for variable in variables]
    scope = translator.own_scope(tensor.name, at)
    if tensor.domain.kind == SetKind.SIMPLEX:
        count = translator.theory.joint.get(tensor.name, 1)
        for copy in (0, 1):
            total = b.total(
                variables[-count:],
                translator.ranges(tensor.axes[-count:], scope) * f.element(replace(label, copy=copy), *at),
            )
            yield oriented(total - 1, tuple(variables[:-count]), ONE, "probabilities sum to 1")
    if tensor.domain.kind == SetKind.ORTH:
        (*before, i, j), k = variables, b.fresh()
        lo, hi = (translator.scalar(end, scope) for end in (tensor.axes[-1].lo, tensor.axes[-1].hi))
        for order in (1, -1):
            pair = multiply(f.element(label, *at[:-2], *(x.poly, k.poly)[::order]) for x in (i, j))
            gap, guard = (
                b.sum_over(k, lo, hi, pair) - f.zero(i.poly - j.poly),
                translator.ranges(tensor.axes[-2:], scope),
            )
            yield oriented(gap, (*before, i, j), guard, "an orthogonal matrix times its transpose is the identity")


def assumed(assumptions: Sequence[Claim], unfolder: Unfolder, knowledge: Knowledge) -> Context:
    """An assumption that cannot be used is left out, which only makes a proof harder."""
    context, simplify = Context(knowledge), Simplifier(0, {})
    links = [(claim, link) for claim in assumptions for link in claim.links]
    for claim, link in sorted(links, key=lambda pair: pair[1].relation == Relation.EQUAL):  # signs help to solve them
        with suppress(NoProof):
            proposition = Proposition(claim, link, unfolder.translator, lambda _: b.fresh())
            gap = proposition.left - proposition.right
            if not any(proposition.mismatches):
                context = _having_values(proposition, (proposition.left, proposition.right), context)
                context = _knowing(proposition, link.relation, gap, context, simplify)
                if (full := unfolder.exposed(gap, set(unfolder.graph.program.tensors), set())) != gap:
                    context = _having_values(proposition, (full,), context)
                    context = _knowing(proposition, link.relation, full, context, simplify)
    return context.with_rules(laws_of_powers(unfolder, context))


def _having_values(proposition: Proposition, sides: Sequence[Poly], context: Context) -> Context:
    """What is assumed is defined, if it says anything at all."""
    if proposition.guard != ONE or any(context.signs(size) != POSITIVE for size in proposition.sizes):
        return context
    return context.knowing(fact for side in sides for fact in definedness(side) if not fact.of.free)


def _knowing(
    proposition: Proposition, relation: Relation, gap: Poly, context: Context, simplify: Simplifier
) -> Context:
    guard, knowledge = proposition.guard * proposition.inside, context.knowledge
    if len(guard.terms) != 1:
        return context
    if structure := _structure_in(proposition, relation, gap, knowledge):
        return replace(context, knowledge=replace(knowledge, structure={**knowledge.structure, **structure}))
    if relation not in SIGNS:
        return context
    gap = simplify(gap, context.given(guard))
    variables = tuple(v for v in (*proposition.loops, *proposition.positions) if v in gap.free)
    if not gap or not guard.free <= set(variables):
        return context
    if relation != Relation.EQUAL:
        return context.knowing([Fact(gap, SIGNS[relation], variables, guard)])
    if not variables and guard == ONE:
        gap = equations.without_units(gap, context)
        if (solved := pivot(gap)) and solved[0].kind != kinds.SUM and (test := f.zero(gap).single):
            return context.assuming([test])
    rules = equations.rules(gap, variables, guard, context) if gap.factors else []
    return _of_determinants(proposition, gap, context.with_rules(rules))


def _of_determinants(proposition: Proposition, gap: Poly, context: Context) -> Context:
    """A product of square matrices that is the identity has determinants whose product is 1."""
    if len(proposition.positions) != 2 or proposition.guard != ONE or len(set(proposition.sizes)) > 1:
        return context
    (i, j), size = proposition.positions, proposition.sizes[0]
    delta = f.zero(i.poly - j.poly)
    product = next((p for p in (delta + gap, delta - gap) if len(p.terms) == 1 and p.height), None)
    if product is None:
        return context
    whole = Matrix.over((i, j), product, size, size).determinant()
    parts = Simplifier(1, {})(whole, Context(replace(context.knowledge, rules=())))
    if len(parts.terms) != 1 or parts == whole or not parts.factors:
        return context
    context = context.knowing(Fact(a.poly, NONZERO) for a, _ in parts.factors)
    return context.with_rules(equations.rules(parts - 1, (), ONE, context))


def _structure_in(proposition: Proposition, relation: Relation, gap: Poly, knowledge: Knowledge) -> dict[str, SetKind]:
    """A ≻ 0 and A = Aᵀ say what a declaration could have said."""
    at = tuple(x.poly for x in proposition.positions)
    for a in (a for a in gap.inner(kinds.ELEMENT) if a.args == at and len(at) == 2 and proposition.guard == ONE):
        assert isinstance(a.name, f.Label)
        kind = (
            {Relation.DEFINITE: SetKind.SPD, Relation.SEMIDEFINITE: SetKind.SYM}.get(relation)
            if gap == a.poly
            else None
        )
        if relation == Relation.EQUAL and gap in (
            sign * 1 for sign in (a.poly - f.element(a.name, *at[::-1]), f.element(a.name, *at[::-1]) - a.poly)
        ):
            kind = SetKind.SYM
        if kind and knowledge.structure.get(a.name.tensor, SetKind.SYM) == SetKind.SYM:
            with suppress(KeyError):
                if [knowledge.orders(a)] * 2 == proposition.sizes:
                    return {a.name.tensor: kind}
    return {}
