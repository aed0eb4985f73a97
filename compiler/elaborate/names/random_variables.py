"""The notation that stands for a sum or an integral over the variables of a distribution.

Expectations, entropies and divergences are written out here, before a row is read. So their letters are bound just as
those of a `\\sum` or an `\\int` are.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at

from .scopes import INPUTS, Entity, EntityKind, Scope, Stem, Symbol, as_symbol, big_operator, unwrap
from .variables import all_members, is_run, listed, member, name_of, parts_of, sequences, sides, variable_name

EXAMPLE = "for example: given p(x, z) \\quad x \\in [M], z \\in [N]"
MOMENTS = {"E_bb": (1,), "Var": (1,), "Cov": (1, 2)}
"""The numbers of arguments that each may have."""


@dataclass(frozen=True)
class _Written:
    """`head(outcomes | conditions)`."""

    head: s.Node
    outcomes: Sequence[s.Node]
    conditions: Sequence[s.Node]
    summed: Container[Stem] = ()
    """The letters that its declarations give a range, whatever else they name."""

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
    entity = _named(node, scope)
    return entity if entity and entity.kind == EntityKind.DISTRIBUTION else None


def _whole(entity: Entity, head: s.Node, scope: Scope) -> _Written:
    """A distribution's bare name stands for all its variables, under the letters that it was declared with."""
    halves, names = [sides(factor, scope) for factor in entity.factors], sequences(entity, scope)
    outcomes = {variable_name(node, names, scope): node for before, _ in halves for node in before}
    rest = (node for _, after in halves for node in after if variable_name(node, names, scope) not in outcomes)
    conditions = {name_of(node): node for node in rest}
    whole = [all_members(node) if name in names else node for name, node in outcomes.items()]
    return _Written(head, whole, list(conditions.values()), entity.letters)


def _written(node: s.Node, scope: Scope) -> _Written | None:
    """A distribution, or a function of real names that stands where one is expected."""
    match unwrap(node):
        case s.Row(items=(head, s.Fenced(body=body))) if entity := distribution(head, scope):
            return _Written(head, *sides(body, scope), entity.letters)
        case s.Row(items=(head, s.Fenced(body=body))) if _gives_one_number(head, body, scope):
            written = _Written(head, *sides(body, scope))
            return written if all(_is_integrated(x, written, scope) for x in written.outcomes) else None
        case head if entity := distribution(head, scope):
            return _whole(entity, head, scope)
    return None


def _gives_one_number(head: s.Node, arguments: s.List, scope: Scope) -> bool:
    """Is it a function, and not one that is applied to each element here?"""
    function, *given = (_named(node, scope) for node in (head, *arguments.items))
    if function is None or function.kind != EntityKind.FUNCTION:
        return False
    return all(x and x.is_scalar for x in given) or any((x := as_symbol(node)) and x.bold for node in function.formals)


def _named(node: s.Node, scope: Scope) -> Entity | None:
    found = scope.find(symbol) if (symbol := as_symbol(node)) else None
    return found.entity if found else None


def _is_integrated(node: s.Node, q: _Written, scope: Scope) -> bool:
    """Is it a declared name, or one with a prime, that is no single integer?"""
    symbol = as_symbol(node)
    if symbol is None or (symbol.is_letter and replace(symbol.stem, primes=0) in q.summed):
        return False
    found = scope.find(symbol) or scope.find(replace(symbol, stem=replace(symbol.stem, primes=0)))
    is_name = found and found.entity.kind in (*INPUTS, EntityKind.FORMAL, EntityKind.DEFINED)
    return bool(found and is_name and not (found.entity.is_integer and symbol.is_letter))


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
    letters = listed(letters, scope)
    shown = [unwrap(node) for node in written.outcomes if not isinstance(unwrap(node), s.Operator | s.Mark)]
    if isinstance(unwrap(last.operands[1]), s.Row) and shown and set(map(name_of, shown)) != set(map(name_of, letters)):
        raise error_at(Code.DISTRIBUTION, "the letters before \\sim must be those before the bar", script.span)
    return replace(written, outcomes=letters)


def with_sums(items: list[s.Node], scope: Scope) -> list[s.Node]:
    """A row's items, with a sum in place of each name and bracket that stands for one."""
    result = list[s.Node]()
    for item in items:
        fence = brackets(item)
        if result and fence and (total := _sum_for(result[-1], fence, scope) or _of_tuple(result[-1], fence, scope)):
            span = result[-1].span | item.span
            result[-1] = replace(item, base=total, span=span) if isinstance(item, s.Scripted) else total
        else:
            result.append(item)
    return _with_integrals(result, scope)


def _of_tuple(head: s.Node, fence: s.Fenced, scope: Scope) -> s.Node | None:
    """`R(τ) = …` defines a name, which follows τ as any other does. A function without a formula takes τ's parts."""
    found = scope.find(symbol) if (symbol := as_symbol(head)) else None
    if not (found and any(parts_of(item, scope) for item in fence.body.items)):
        return None
    if found.entity.kind == EntityKind.DEFINED and found.entity.formals == fence.body.items:
        return s.Command(head.span | fence.span, "()", (head,))
    if found.entity.kind != EntityKind.UNSPECIFIED:
        return None
    parts = listed(fence.body.items, scope)
    return _group(
        head.span | fence.span, head, replace(fence, body=s.List(fence.span, tuple(parts), (",",) * (len(parts) - 1)))
    )


def _with_integrals(items: list[s.Node], scope: Scope) -> list[s.Node]:
    """A sum over members of a finite sequence, `\\sum_{x_{1:T}}`, takes one product. It is their integral."""
    for position, item in reversed(list(enumerate(items))):
        if not (big_operator(item) == "sum" and isinstance(item, s.Scripted) and item.sub and not item.sup):
            continue
        if not any(member(x, scope) or is_run(x) or parts_of(x, scope) for x in item.sub.items):
            continue
        over, rest = listed(item.sub.items, scope), items[position + 1 :]
        end = product_end(rest)
        if later := next((x for x in rest[end:] if any(shows(x, node) for node in (*over, *item.sub.items))), None):
            hint = f"write {item.span.text} (…) round all that it takes"
            raise error_at(
                Code.AMBIGUOUS, "this sum takes one product, but a later term has its variable", later.span, hint
            )
        span = item.span | rest[end - 1].span if end else item.span
        items = [*items[:position], _integral(over, _group(span, *rest[:end]), span, "sum"), *rest[end:]]
    return items


def product_end(items: Sequence[s.Node]) -> int:
    """The position of the first sign that starts another term."""
    signs = (k for k, item in enumerate(items) if k and isinstance(item, s.Operator) and item.text in ("+", "-"))
    return next((k for k in signs if not isinstance(items[k - 1], s.Operator)), len(items))


def shows(node: s.Node, name: s.Node) -> bool:
    """Does the letter of this name stand anywhere in `node`?"""
    if isinstance(node, s.Glyph) and (symbol := as_symbol(name)):
        return symbol.stem.text in (list(node.text) if node.run else [node.text])
    return any(shows(child, name) for child in s.children(node))


def _integral(over: Sequence[s.Node], body: s.Node, span: Span, sign: str = "mean") -> s.Node:
    """Over the whole sets of these names. resolve/integrals.py reads it."""
    return s.Command(span, "∫", (s.Mark(span, sign), body, *over))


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
        total = _mean(q, arguments[0], span, scope) if built_in == "E_bb" else _covariance(q, arguments, span, scope)
    elif built_in == "D_KL" or (symbol.stem == Stem("KL") and not found):
        total = _divergence(arguments, span, scope)
    elif symbol.stem in (Stem("H"), Stem("H", "blackboard")) and not found:
        total = _entropy(symbol, fence.body, span, scope)
    elif symbol.stem == Stem("Pr") and not found and not symbol.sub:
        total = _chance(fence.body, span, scope)
    return s.Scripted(span, total, sup=symbol.sup) if total and symbol.sup else total


def _group(span: Span, *items: s.Node) -> s.Node:
    return s.Command(span, "()", (s.Row(span, items),))


def _mean(q: _Written, body: s.Node, span: Span, scope: Scope) -> s.Node:
    over = [node for node in q.outcomes if _is_integrated(node, q, scope)]
    letters = [node for node in q.outcomes if node not in over]
    for node in letters:
        if not ((letter := as_symbol(node)) and letter.is_letter):
            raise error_at(Code.DISTRIBUTION, "this is summed over, so it must be a plain letter", node.span)
    parts = (*q.row(span).items, s.Command(body.span, "()", (body,)))
    inside = (_integral(over, s.Row(span, parts), span),) if over else parts
    sigma = s.Scripted(span, s.Mark(span, "sum"), s.List(span, tuple(letters)))
    return _group(span, sigma, *inside) if letters else _group(span, *inside)


def _covariance(q: _Written, arguments: Sequence[s.Node], span: Span, scope: Scope) -> s.Node:
    def outer(a: s.Node, b: s.Node) -> s.Row:
        transposed = s.Scripted(b.span, s.Command(b.span, "()", (b,)), sup=s.List(span, (s.Mark(span, "top"),)))
        return s.Row(span, (s.Command(a.span, "()", (a,)), transposed))

    a, b = arguments[0], arguments[-1]
    means = outer(_mean(q, a, span, scope), _mean(q, b, span, scope))
    return _group(span, _mean(q, outer(a, b), span, scope), s.Operator(span, "-"), *means.items)


def _chance(body: s.List, span: Span, scope: Scope) -> s.Node | None:
    """Where `\\Pr` is not declared, it is the probability of an event in the `random` names."""

    def of(events: Sequence[s.Node]) -> s.Node:
        indicator = s.Command(span, "𝟏", (s.Logic(span, "and", tuple(events)),))
        return _group(span, s.Glyph(span, "E", font="blackboard"), s.Fenced(span, "[", s.List(span, (indicator,)), "]"))

    if not all(isinstance(item, s.Chain | s.Logic) for item in body.items):
        return None
    known = sides(body, scope)[1]
    return s.Command(span, "/", (of(body.items), of(known))) if known else of(body.items)


def _divergence(arguments: Sequence[s.Node], span: Span, scope: Scope) -> s.Node | None:
    """The second may be any expression, such as a product of marginals."""
    if len(arguments) != 2:
        return None
    q, p = (_written(argument, scope) for argument in arguments)
    if (q := q or (_normal(arguments[0], p, scope) if p else None)) is None:
        return None
    other = unwrap(arguments[1])
    if p and distribution(other, scope):
        other = replace(p, outcomes=q.outcomes).row(other.span)
    elif normal := _normal(other, q, scope):
        other = normal.row(other.span)
    elif p and set(map(name_of, p.outcomes)) != set(map(name_of, q.outcomes)):
        raise error_at(
            Code.DISTRIBUTION, "the two distributions of a divergence need the same letters before the bar", span
        )
    ratio = s.Command(span, "/", (q.row(span), other))
    return _mean(q, s.Command(span, "log", (ratio,)), span, scope)


def _normal(node: s.Node, like: _Written, scope: Scope) -> _Written | None:
    """`N(μ, Σ)`, as the density of the one variable that another distribution has."""
    match unwrap(node):
        case s.Row(items=(s.Glyph() as head, s.Fenced(body=body))) if len(like.outcomes) == 1:
            is_normal = head.text in ("N", "Norm") and getattr(_named(head, scope), "kind", None) == EntityKind.BUILTIN
            if is_normal and len(body.items) == 2:
                return replace(like, head=head, conditions=body.items)
    return None


def _entropy(symbol: Symbol, body: s.List, span: Span, scope: Scope) -> s.Node | None:
    """`H[p(z | x)]` is that of one distribution, and depends on x. `H(z | x)` is its mean over x."""
    inside = over = _written(body, scope)
    if inside is None and all((name := as_symbol(item)) and not name.sup for item in body.items):
        owners = _owners(symbol, body, scope)
        if owners[1:]:
            choices = " or ".join(f"H_{{{owner.head.span.text}}}" for owner in owners)
            raise error_at(
                Code.DISTRIBUTION, "these variables belong to more than one distribution", span, f"write {choices}"
            )
        if owners:
            (owner,) = owners
            before, after = sides(body, scope)
            fixed = {name_of(node): node for node in owner.conditions}
            mean = [node for node in after if name_of(node) not in fixed]
            inside = replace(owner, outcomes=before, conditions=[*mean, *fixed.values()])
            over = replace(owner, outcomes=[*before, *mean])
    elif symbol.sub:
        return None
    if inside is None or over is None:
        return None
    return _group(span, s.Operator(span, "-"), _mean(over, s.Command(span, "log", (inside.row(span),)), span, scope))


def _owners(symbol: Symbol, body: s.List, scope: Scope) -> list[_Written]:
    """The distributions that have all these variables, or the one that the subscript names."""
    owners = list[_Written]()
    for entity in (e for e in scope.declared() if e.head and distribution(e.head, scope) is e):
        assert entity.head
        whole, names = _whole(entity, entity.head, scope), sequences(entity, scope)
        wanted, own = ({variable_name(x, names, scope) for x in part} for part in (body.items, whole.outcomes))
        chosen = not symbol.sub or distribution(symbol.sub[0], scope) is entity
        if chosen and wanted <= own:
            owners.append(whole)
    return owners
