"""What a page leaves out of one formula because others show it, such as a function's arguments."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from eqc.compiler.elaborate.names.scopes import unwrap
from eqc.grammar import syntax as s

from . import calculus
from .page import Formula, nearest
from .symbols import (
    MOMENTS,
    NOWHERE,
    Key,
    Kind,
    Mention,
    bracketed,
    fence_of,
    has_moment,
    items_of,
    latex,
    listed,
    mention_in,
    mentions,
    outcomes,
    rewritten,
    row,
    walk,
    word_of,
)
from .usage import PARAMETERS

SQUARED = "sq"
"""Ends the label of a name that stands for a square."""
_DEVIATIONS = ("sigma", "tau", "s")


@dataclass(frozen=True)
class _Call:
    formula: Formula
    name: Mention


def spell_out(formulas: Sequence[Formula]) -> None:
    for formula in formulas:
        if any(name.key.kind == Kind.DENSITY and not name.brackets for name in mentions(formula.nodes)):
            averages = any(word_of(node) in (*MOMENTS, "int", "D", "nabla") for node in walk(formula.nodes))
            _rewrite(formula, partial(_without_bare_densities, averages))
        if has_moment(formula.nodes):
            _rewrite(formula, _with_brackets)
    defined = [name for formula in formulas if (name := _left(formula))]
    squares, values = _squares(formulas, defined), _other_values(formulas)
    calls = defaultdict[Key, list[_Call]](list)
    for formula in formulas:
        for name in mentions(formula.nodes):
            if name.key.kind == Kind.FUNCTION and name.brackets and all(map(mention_in, name.arguments)):
                calls[name.key].append(_Call(formula, name))
    formals = {name.key: name.arguments for name in reversed(defined) if name.brackets}
    by_element = {x.key for x in defined if getattr(x.brackets, "sub", None) and not x.indices}

    for formula in formulas:
        if any(isinstance(x.brackets, s.Scripted) and x.key in by_element for x in mentions(formula.nodes)):
            _rewrite(formula, partial(_with_index_first, by_element))
        if squares:
            _rewrite(formula, partial(_by_square, squares))
        if name := _left(formula):
            _name_outcome(name, formula)
            calls.pop(name.key, None)  # from here on it is taken at the arguments of its definition
        if calculus.has_sign(formula.nodes) or any(calculus.slopes(formula.nodes)):
            _rewrite(formula, partial(_with_arguments, calls, formula))
            _rewrite(formula, partial(_at_its_point, formals))
        if formula.number and (approach := _approach(formulas[formula.number - 1], formula)):
            _rewrite(formula, partial(_as_approached, *approach))
        if values:
            _rewrite(formula, partial(_primed, values))
        if iterates := _iterates(formula):
            _rewrite(formula, partial(_as_value, iterates))
        if summed := _summed_variables(formula):
            _rewrite(formula, partial(_as_letter, summed))


def _left(formula: Formula) -> Mention | None:
    return mention_in(formula.members[0].node) if formula.relations and formula.relations[0].text == "=" else None


def _rewrite(formula: Formula, rule: Callable[[s.Node], s.Node]) -> None:
    for member in formula.members:
        member.node = member.node and rewritten(member.node, rule)
    formula.conditions = [rewritten(node, rule) for node in formula.conditions]


def _without_bare_densities(averages: bool, node: s.Node) -> s.Node:
    """Among a function's arguments one only says what that depends on. In plain arithmetic it is a number."""
    if isinstance(node, Mention) and node.key.kind == Kind.FUNCTION and isinstance(node.brackets, s.Fenced):
        kept = [x for x in node.arguments if not _is_bare_density(mention_in(x))]
        return replace(node, brackets=replace(node.brackets, body=listed(*kept)) if kept else None)
    if isinstance(node, s.Row) and not averages and any(word_of(x) in ("+", "-", "log", "ln") for x in node.items):
        return replace(node, items=tuple(map(_as_number, node.items)))
    return node


def _is_bare_density(name: s.Node | None) -> bool:
    return isinstance(name, Mention) and name.key.kind == Kind.DENSITY and not (name.brackets or name.key.is_declared)


def _as_number(item: s.Node) -> s.Node:
    is_number = isinstance(item, Mention) and _is_bare_density(item)
    return replace(item, key=replace(item.key, kind=Kind.VALUE)) if is_number and isinstance(item, Mention) else item


def _name_outcome(density: Mention, formula: Formula) -> None:
    """p(x) = 𝒩(μ, Σ) is 𝒩(x; μ, Σ)."""
    for member in formula.members[1:] if density.key.kind == Kind.DENSITY and len(outcomes(density)) == 1 else ():
        match items_of(member.node) if member.node else ():
            case (s.Glyph(text="N") as head, s.Fenced(body=s.List(separators=(",",)) as body) as fence):
                whole = s.List(body.span, (*outcomes(density), *body.items), (";", ","))
                member.node = s.Row(member.span, (head, replace(fence, body=whole)))


def _with_brackets(node: s.Node) -> s.Node:
    """An expectation without any takes the rest of its term."""
    if not isinstance(node, s.Row):
        return node
    items = node.items
    for at in reversed(range(len(items) - 1)):
        if word_of(items[at]) in MOMENTS and not fence_of(items[at + 1]) and not isinstance(items[at], Mention):
            end = at + 1 + next(calculus.terms(items[at + 1 :]), (0, 1))[1]
            items = (*items[: at + 1], s.Fenced(NOWHERE, "[", listed(row(*items[at + 1 : end])), "]"), *items[end:])
    return replace(node, items=items)


# Another value of a distribution's variable.


def _other_values(formulas: Sequence[Formula]) -> dict[Key, Key]:
    """θ_old stands where θ does, and never beside it. A spec writes such a value with a prime."""
    densities = (x for formula in formulas for x in mentions(formula.nodes) if x.key.kind == Kind.DENSITY)
    calls = [[name.key for name in map(mention_in, x.arguments) if name and not name.indices] for x in densities]
    variables = dict.fromkeys(key for call in calls for key in call)
    apart = {a for call in calls for a in call for b in call if a != b and a.stem == b.stem}
    found, primes = dict[Key, Key](), Counter[Key]()
    for key in (x for x in variables if x.label and x not in apart and not x.is_declared):
        if (plain := replace(key, label="")) in variables:
            primes[plain] += 1
            found[key] = replace(plain, stem=replace(plain.stem, primes=primes[plain]))
    return found


def _primed(values: dict[Key, Key], node: s.Node) -> s.Node:
    return replace(node, key=values[node.key]) if isinstance(node, Mention) and node.key in values else node


def _iterates(formula: Formula) -> dict[tuple[Key, tuple[s.Node, ...]], Key]:
    """The θₜ of p(x; θₜ) is another value of θ too."""
    densities = (name for name in mentions(formula.nodes) if name.key.kind == Kind.DENSITY)
    given = (mention_in(x) for density in densities for x in density.arguments[len(outcomes(density)) :])
    names = [x for x in given if x and x.key.stem.text in PARAMETERS and not x.key.is_declared]
    found = dict.fromkeys((x.key, x.indices) for x in names if x.indices and "t" in latex(x.indices[0]))
    if any(name.key.stem.primes for name in names):
        return {}
    return {own: Key(replace(own[0].stem, primes=k), own[0].bold) for k, own in enumerate(found, 1)}


def _as_value(iterates: dict[tuple[Key, tuple[s.Node, ...]], Key], node: s.Node) -> s.Node:
    key = iterates.get((node.key, node.indices)) if isinstance(node, Mention) else None
    return replace(node, key=key, indices=()) if key and isinstance(node, Mention) else node


# A limit.


def _approach(before: Formula, formula: Formula) -> tuple[Mention, s.Chain] | None:
    """After "as aₜ → 0", a limit in t of what has t only through aₜ is a limit in a."""
    name, signs = mention_in(before.members[0].node), [sign.text for sign in before.relations]
    if not (before.is_inline and before.sentence == formula.sentence and signs == ["→"] and name and name.indices):
        return None
    limits = [node for node in walk(formula.nodes) if isinstance(node, s.Scripted) and word_of(node) == "lim"]
    uses = [x for x in mentions(formula.nodes) if x.key in {y.key for y in mentions(name.indices)}]
    members = [x for x in mentions(formula.nodes) if (x.key, x.indices) == (name.key, name.indices)]
    if len(limits) != 1 or not members or len(uses) != len(members) + 1 or not (end := before.members[1].node):
        return None
    plain = Mention(name.span, replace(name.key, family=0, label=name.key.label + "last"))
    return name, s.Chain(before.span, (row(plain), end), tuple(before.relations))


def _as_approached(member: Mention, approach: s.Chain, node: s.Node) -> s.Node:
    if isinstance(node, s.Scripted) and word_of(node) == "lim":
        return replace(node, sub=listed(approach))
    if isinstance(node, Mention) and (node.key, node.indices) == (member.key, member.indices):
        return replace(next(mentions(approach)), power=node.power)
    return node


# A variance.


def _squares(formulas: Sequence[Formula], defined: Sequence[Mention]) -> set[Key]:
    """σ² is a name if the page defines it or differentiates by it, and does neither with σ."""
    slopes = (found for formula in formulas for found in calculus.slopes(formula.nodes) if len(found.by) == 1)
    orders = ((found.by[0], found.order) for found in slopes)
    whole = [*defined, *(name for name, order in orders if order == 1)]
    names = [x for x in whole if x.key.stem.text in _DEVIATIONS and x.key.kind == Kind.VALUE and not x.key.is_declared]
    return {x.key for x in names if _exponent(x) == 2} - {x.key for x in names if not x.power}


def _exponent(name: Mention) -> int | None:
    text = "".join(getattr(item, "text", "?") for item in items_of(name.power)) if name.power else "1"
    return int(text) if text.removeprefix("-").isdigit() else None


def _by_square(squares: set[Key], node: s.Node) -> s.Node:
    if not (isinstance(node, Mention) and node.key in squares):
        return node
    square, exponent = replace(node, key=replace(node.key, label=node.key.label + SQUARED), power=None), _exponent(node)
    if exponent is None or exponent % 2:
        root = s.Command(node.span, "sqrt", (row(square),))
        return s.Scripted(node.span, bracketed(root), sup=node.power) if node.power else root
    half = row(*([s.Operator(NOWHERE, "-")] if exponent < 0 else []), s.Number(NOWHERE, str(abs(exponent) // 2)))
    return square if exponent == 2 else replace(square, power=listed(half))


# A function.


def _with_index_first(functions: set[Key], node: s.Node) -> s.Node:
    """One that is defined element by element, as f(z)_c, is f_c(z)."""
    if not (isinstance(node, Mention) and node.key in functions and isinstance(after := node.brackets, s.Scripted)):
        return node
    brackets = replace(after, sub=None) if after.sup else after.base
    return replace(node, indices=after.sub.items, brackets=brackets) if after.sub else node


def _with_arguments(calls: dict[Key, list[_Call]], formula: Formula, node: s.Node) -> s.Node:
    """The f of ∂f/∂x and of ∇f is called as it is nearby."""

    def called(name: s.Node) -> s.Node:
        if not (isinstance(name, Mention) and name.is_plain and name.key in calls):
            return name
        call = min(nearest(calls[name.key], formula), key=lambda x: abs(x.formula.number - formula.number))
        return replace(name, brackets=call.name.fence)

    if isinstance(node, s.Row):
        pairs = zip((None, *node.items), node.items, strict=False)
        return replace(node, items=tuple(called(x) if word_of(before) == "nabla" else x for before, x in pairs))
    if isinstance(node, s.Command) and (found := calculus.slope(node)) and len(found.of) == 1:
        return replace(node, arguments=(row(items_of(node.arguments[0])[0], called(found.of[0])), node.arguments[1]))
    return node


def _at_its_point(formals: dict[Key, tuple[s.Node, ...]], node: s.Node) -> s.Node:
    """∂f(x̂)/∂x is the derivative of f(x), taken at x̂."""
    found = calculus.slope(node)
    name = mention_in(row(*found.of)) if found and len(found.by) == 1 else None
    if not (isinstance(node, s.Command) and found and name and name.key in formals):
        return node
    for formal, point in zip(map(mention_in, formals[name.key]), map(mention_in, name.arguments), strict=False):
        if formal and point and formal.key == found.by[0].key and _is_variant(point.key, formal.key):
            sign = items_of(node.arguments[1])[0]
            return replace(node, arguments=(node.arguments[0], row(sign, replace(found.by[0], key=point.key))))
    return node


def _is_variant(key: Key, plain: Key) -> bool:
    return key != plain and (key.stem.text, key.bold, key.family) == (plain.stem.text, plain.bold, plain.family)


# A variable that is summed over.


def _summed_variables(formula: Formula) -> set[str]:
    """A sum over a vector's values is one over a letter."""
    below = {name.key.stem.text for name in _below_sums(formula)}
    densities = (name for name in mentions(formula.nodes) if name.key.kind == Kind.DENSITY)
    variables = (mention_in(argument) for density in densities for argument in density.arguments)
    return {x.key.stem.text for x in variables if x and x.key.bold and not x.indices and not x.key.is_declared} & below


def _below_sums(formula: Formula) -> Iterator[Mention]:
    for sign in walk(formula.nodes):
        if isinstance(sign, s.Scripted) and word_of(sign) == "sum" and sign.sub and not sign.sup:
            heads = (x.operands[0] if isinstance(x, s.Chain) else x for x in map(unwrap, sign.sub.items))
            yield from filter(None, map(mention_in, heads))


def _as_letter(summed: set[str], node: s.Node) -> s.Node:
    is_summed = isinstance(node, Mention) and node.key.stem.text in summed and not (node.indices or node.brackets)
    return replace(node, key=replace(node.key, bold=False, kind=Kind.VALUE)) if is_summed else node  # type: ignore[call-arg, attr-defined]
