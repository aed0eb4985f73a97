"""The syntax of distributions on finite sets: their variables, and what is summed over them.

Expectations, entropies and divergences are written out here as sums, before a row is read. So their letters are bound
just as those of a `\\sum` are.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at

from .scopes import Entity, EntityKind, Name, Scope, Stem, Symbol, as_symbol, label_text, unwrap

EXAMPLE = "for example: given p(x, z) \\quad x \\in [M], z \\in [N]"
MOMENTS = {"E_bb": (1,), "Var": (1,), "Cov": (1, 2)}
"""The numbers of arguments that each may have."""


@dataclass(frozen=True)
class _Written:
    """`head(outcomes | conditions)`."""

    head: s.Node
    outcomes: Sequence[s.Node]
    conditions: Sequence[s.Node]

    def row(self, span: Span) -> s.Row:
        items = (*self.outcomes, *self.conditions)
        separators = tuple("|" if k == len(self.outcomes) else "," for k in range(1, len(items)))
        return s.Row(span, (self.head, s.Fenced(span, "(", s.List(span, items, separators), ")")))


def brackets(node: s.Node) -> s.Fenced | None:
    fence = node.base if isinstance(node, s.Scripted) else node
    return fence if isinstance(fence, s.Fenced) and fence.opening in ("(", "[", "\\{") else None


def declared(head: s.Node) -> tuple[Symbol, s.Node, s.List] | None:
    """The name of `q(z | x)` in a declaration, read and as it is written, and its variables."""
    match unwrap(head):
        case s.Row(items=(name, s.Fenced(opening="(" | "[", body=body))) if symbol := as_symbol(name):
            return symbol, name, body
    return None


def distribution(node: s.Node, scope: Scope) -> Entity | None:
    symbol = as_symbol(node)
    found = scope.find(symbol) if symbol else None
    return found.entity if found and found.entity.kind == EntityKind.DISTRIBUTION else None


def sides(body: s.List) -> tuple[tuple[s.Node, ...], tuple[s.Node, ...]]:
    """What stands before the first bar or semicolon, and what after."""
    bar = next((k for k, separator in enumerate(body.separators, 1) if separator != ","), len(body.items))
    return body.items[:bar], body.items[bar:]


def value_in(item: s.Node) -> s.Node:
    """The k of `x = k`."""
    return item.operands[-1] if isinstance(item, s.Chain) else item


def name_of(node: s.Node) -> str:
    """A variable as messages show it."""
    symbol = as_symbol(node)
    if symbol is None or symbol.sup:
        raise error_at(
            Code.DISTRIBUTION,
            "the name of a variable is expected here",
            node.span,
            "for example: p(x, z), or p(x = 1 | z)",
        )
    return Name(symbol.stem, ("".join(label_text(item) or "?" for item in symbol.sub),)).unicode()


def _whole(entity: Entity, head: s.Node) -> _Written:
    """A distribution's bare name stands for all its variables, under the letters that it was declared with."""
    halves = [sides(factor) for factor in entity.factors]
    outcomes = {name_of(node): node for before, _ in halves for node in before}
    conditions = {name_of(node): node for _, after in halves for node in after if name_of(node) not in outcomes}
    return _Written(head, list(outcomes.values()), list(conditions.values()))


def _written(node: s.Node, scope: Scope) -> _Written | None:
    match unwrap(node):
        case s.Row(items=(head, s.Fenced(body=body))) if distribution(head, scope):
            return _Written(head, *sides(body))
        case head if entity := distribution(head, scope):
            return _whole(entity, head)
    return None


def _drawn(script: s.List, scope: Scope) -> _Written | None:
    """The subscript of an expectation: `q`, `q(z | x)`, `z \\sim q` or `z \\sim q(\\cdot | x)`."""
    *first, last = script.items
    if not (isinstance(last, s.Chain) and [relation.text for relation in last.relations] == ["∼"]):
        return _written(script, scope)
    if (written := _written(last.operands[1], scope)) is None:
        return None
    letters = [*first, last.operands[0]]
    if isinstance(fence := unwrap(letters[0]), s.Fenced) and not letters[1:]:
        letters = list(fence.body.items)
    shown = [unwrap(node) for node in written.outcomes if not isinstance(unwrap(node), s.Operator | s.Mark)]
    if isinstance(unwrap(last.operands[1]), s.Row) and shown and set(map(name_of, shown)) != set(map(name_of, letters)):
        raise error_at(Code.DISTRIBUTION, "the letters before \\sim must be those before the bar", script.span)
    return replace(written, outcomes=letters)


def with_sums(items: list[s.Node], scope: Scope) -> list[s.Node]:
    """A row's items, with a sum in place of each name and bracket that stands for one."""
    result = list[s.Node]()
    for item in items:
        fence = brackets(item)
        if result and fence and (total := _sum_for(result[-1], fence, scope)):
            span = result[-1].span | item.span
            result[-1] = replace(item, base=total, span=span) if isinstance(item, s.Scripted) else total
        else:
            result.append(item)
    return result


def _sum_for(head: s.Node, fence: s.Fenced, scope: Scope) -> s.Node | None:
    if (symbol := as_symbol(head)) is None or symbol.stem.text not in ("E", "Var", "Cov", "D", "KL", "H", "Pr"):
        return None
    found, span, arguments = scope.find(symbol), head.span | fence.span, fence.body.items
    built_in = found.entity.key if found and found.entity.kind == EntityKind.BUILTIN else ""
    total = None
    if built_in in MOMENTS and isinstance(head, s.Scripted) and head.sub and (q := _drawn(head.sub, scope)):
        if len(arguments) not in MOMENTS[built_in] or "|" in fence.body.separators:
            raise error_at(
                Code.ARGUMENTS,
                "this has too many arguments",
                fence.span,
                "a condition goes below: \\mathbb{E}_{p(z | x)}",
            )
        total = _mean(q, arguments[0], span) if built_in == "E_bb" else _covariance(q, arguments, span)
    elif built_in == "D_KL" or (symbol.stem == Stem("KL") and not found):
        total = _divergence(arguments, span, scope)
    elif symbol.stem in (Stem("H"), Stem("H", "blackboard")) and not found:
        total = _entropy(symbol, fence.body, span, scope)
    elif symbol.stem == Stem("Pr") and not found and not symbol.sub:
        total = _chance(fence.body, span)
    return s.Scripted(span, total, sup=symbol.sup) if total and symbol.sup else total


def _group(span: Span, *items: s.Node) -> s.Node:
    return s.Command(span, "()", (s.Row(span, items),))


def _mean(q: _Written, body: s.Node, span: Span) -> s.Node:
    for node in q.outcomes:
        if not ((letter := as_symbol(node)) and letter.is_letter):
            raise error_at(Code.DISTRIBUTION, "this is summed over, so it must be a plain letter", node.span)
    sigma = s.Scripted(span, s.Mark(span, "sum"), s.List(span, tuple(q.outcomes)))
    return _group(span, sigma, *q.row(span).items, s.Command(body.span, "()", (body,)))


def _covariance(q: _Written, arguments: Sequence[s.Node], span: Span) -> s.Node:
    def outer(a: s.Node, b: s.Node) -> s.Row:
        transposed = s.Scripted(b.span, s.Command(b.span, "()", (b,)), sup=s.List(span, (s.Mark(span, "top"),)))
        return s.Row(span, (s.Command(a.span, "()", (a,)), transposed))

    a, b = arguments[0], arguments[-1]
    means = outer(_mean(q, a, span), _mean(q, b, span))
    return _group(span, _mean(q, outer(a, b), span), s.Operator(span, "-"), *means.items)


def _chance(body: s.List, span: Span) -> s.Node | None:
    """Where `\\Pr` is not declared, it is the probability of an event in the `random` names."""

    def of(events: Sequence[s.Node]) -> s.Node:
        indicator = s.Command(span, "𝟏", (s.Logic(span, "and", tuple(events)),))
        return _group(span, s.Glyph(span, "E", font="blackboard"), s.Fenced(span, "[", s.List(span, (indicator,)), "]"))

    if not all(isinstance(item, s.Chain | s.Logic) for item in body.items):
        return None
    known = sides(body)[1]
    return s.Command(span, "/", (of(body.items), of(known))) if known else of(body.items)


def _divergence(arguments: Sequence[s.Node], span: Span, scope: Scope) -> s.Node | None:
    """The second may be any expression, such as a product of marginals."""
    if len(arguments) != 2 or (q := _written(arguments[0], scope)) is None:
        return None
    other = unwrap(arguments[1])
    if entity := distribution(other, scope):
        other = replace(_whole(entity, other), outcomes=q.outcomes).row(other.span)
    elif (p := _written(other, scope)) and set(map(name_of, p.outcomes)) != set(map(name_of, q.outcomes)):
        raise error_at(
            Code.DISTRIBUTION, "the two distributions of a divergence need the same letters before the bar", span
        )
    ratio = s.Command(span, "/", (q.row(span), other))
    return _mean(q, s.Command(span, "log", (ratio,)), span)


def _entropy(symbol: Symbol, body: s.List, span: Span, scope: Scope) -> s.Node | None:
    """`H[p(z | x)]` is that of one distribution, and depends on x. `H(z | x)` is its mean over x."""
    inside = over = _written(body, scope)
    if inside is None and all((letter := as_symbol(item)) and letter.is_letter for item in body.items):
        owners = _owners(symbol, body, scope)
        if owners[1:]:
            choices = " or ".join(f"H_{{{owner.head.span.text}}}" for owner in owners)
            raise error_at(
                Code.DISTRIBUTION, "these variables belong to more than one distribution", span, f"write {choices}"
            )
        if owners:
            (owner,) = owners
            before, after = sides(body)
            fixed = {name_of(node): node for node in owner.conditions}
            mean = [node for node in after if name_of(node) not in fixed]
            inside = _Written(owner.head, before, [*mean, *fixed.values()])
            over = _Written(owner.head, [*before, *mean], owner.conditions)
    elif symbol.sub:
        return None
    if inside is None or over is None:
        return None
    return _group(span, s.Operator(span, "-"), _mean(over, s.Command(span, "log", (inside.row(span),)), span))


def _owners(symbol: Symbol, body: s.List, scope: Scope) -> list[_Written]:
    """The distributions that have all these variables, or the one that the subscript names."""
    wanted, owners = set(map(name_of, body.items)), list[_Written]()
    for entity in (e for e in scope.declared() if e.head and distribution(e.head, scope) is e):
        assert entity.head
        whole = _whole(entity, entity.head)
        chosen = not symbol.sub or distribution(symbol.sub[0], scope) is entity
        if chosen and wanted <= set(map(name_of, whole.outcomes)):
            owners.append(whole)
    return owners
