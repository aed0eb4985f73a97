"""What varies in `a \\propto b` and in `a = b + \\text{const}`, where nothing below the sign says so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.compiler.elaborate.constructs import variables
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.scopes import INPUTS, Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.operands import DENSITIES
from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.program import Tensor, indices
from eqc.compiler.ir.theory import Relation
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at

from .stated import Stated


def outcomes(chain: Sequence[t.Term]) -> tuple[t.Term, ...]:
    """Those of the densities on the first side that has any, if they all have the same."""
    for side in chain:
        found = [own for term in t.walk(side) if isinstance(term, t.Call) and (own := _outcomes(term))]
        if found:
            spelled = {tuple("".join(term.span.text.split()) for term in own) for own in found}
            return found[0] if len(spelled) == 1 and all(isinstance(term, t.Use) for term in found[0]) else ()
    return ()


def _outcomes(call: t.Call) -> tuple[t.Term, ...]:
    if isinstance(call, t.Probability):
        return call.arguments[: call.outcomes]
    is_density = call.function.kind == EntityKind.BUILTIN and call.function.key in DENSITIES
    return (call.items or call.arguments)[:1] if is_density else ()


def with_whole_names(links: Sequence[Stated], env: Env) -> tuple[list[Stated], Env]:
    """Where one element of a tensor varies, as x_{t-1} may, a name of its own takes that place."""
    found = []
    for link in links:
        for position, term in enumerate(link.varied):
            if isinstance(term, t.Use) and term.items:
                own = t.Use(term.span, Entity(term.entity.name, EntityKind.FORMAL, term.span))
                env = env.bind({own.entity: _stand_in(term, env)})
                left, right = (
                    t.Replaced(side.span, side, (term,), (own,), (s.Node(term.span),))
                    for side in (link.left, link.right)
                )
                varied = (*link.varied[:position], own, *link.varied[position + 1 :])
                link = replace(link, left=left, right=right, varied=varied)
        found.append(link)
    return found, env


def _stand_in(term: t.Use, env: Env) -> Value:
    element = env.lower(term)
    domain = env.builder.tensors[element.body.name].domain if isinstance(element.body, Read) else None
    if domain is None or domain.kind not in (SetKind.REAL, SetKind.INTEGER):
        raise error_at(Code.CLAIM, f"{term.span.text} cannot vary by itself", term.span)
    name = f"{term.entity.name.unicode(term.entity.greek)}[{', '.join(item.span.text for item in term.items)}]"
    axes = tuple(axis.map(env.sizes.settled) for axis in element.fresh().axes)
    tensor = env.builder.tensors.setdefault(name, Tensor(name, axes, Role.GIVEN, env.span, domain))
    return Value(tensor.read(*indices(element.axes)), element.axes, element.row)


def completed(link: Stated, values: dict[t.Term, Value], env: Env) -> Stated:
    """Tensors are proportional if they are parallel. Between numbers, one thing must be all that can vary."""
    if link.varied or not link.relation.is_up_to_a_constant:
        return link
    a, b = values[link.left], values[link.right]
    if link.relation == Relation.PROPORTIONAL and (a.axes or b.axes):
        if a.rank != b.rank or not all(map(env.agree, a.axes, b.axes, [env.span] * a.rank)):
            raise env.mismatch(f"{env.describe(a)} cannot be proportional to {env.describe(b)}", a, b)
        left, right, other = t.Term(link.left.span), t.Term(link.right.span), a.fresh()
        values[left] = Value(a.body * b.aligned(other.axes), a.axes + other.axes)
        values[right] = Value(b.aligned(a.axes) * other.body, a.axes + other.axes)
        return replace(link, left=left, relation=Relation.EQUAL, right=right)
    return replace(link, varied=_varying(link, env))


def _varying(link: Stated, env: Env) -> tuple[t.Term, ...]:
    terms, left = (link.left, link.right), t.unbracketed(link.left)
    free = [entity for entity in t.entities(terms) if entity.kind == EntityKind.INDEX and entity in env.bindings]
    names = [entity for entity in variables.behind(terms, env) if entity.kind in INPUTS]
    is_own = isinstance(left, t.Call) and left.function.kind == EntityKind.FUNCTION and left.function.span
    if not free and is_own and isinstance(left, t.Call) and len(left.arguments) == 1 and t.name_in(left.arguments[0]):
        return left.arguments
    if len(candidates := free or names) == 1:
        return (t.Use(link.left.span, candidates[0]),)
    raise _unsaid(link, candidates)


def _unsaid(link: Stated, candidates: Sequence[Entity]) -> SpecError:
    is_ratio = link.relation == Relation.PROPORTIONAL
    sign, what = ("\\propto", "ratio") if is_ratio else ("\\text{const}", "term")
    names = [entity.span.text for entity in candidates[:2] if entity.span] or ["x"]
    hints = (f"write {sign}_{{{name}}} for a {what} that does not depend on {name}" for name in names)
    message = "proportional in what?" if is_ratio else "constant in what?"
    return error_at(Code.CLAIM, message, link.left.span | link.right.span, *hints)
