"""The arguments of `Pr(z' | x = 1)` as the values of a distribution's variables, and those of `E[y | x]`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from eqc.compiler.elaborate.names.random_variables import MOMENTS, name_of, sides, value_in
from eqc.compiler.elaborate.names.scopes import INPUTS, Entity, EntityKind, Scope, as_symbol
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import ast as t
from . import expressions, integrals, operands


def in_subscript(entity: Entity, scope: Scope) -> Sequence[s.Node]:
    """The θ of `p_θ`, which is more than a label if it is the name of something real."""
    symbol = as_symbol(entity.head) if entity.head else None
    letters = [as_symbol(node) for node in symbol.sub] if symbol else []
    found = [scope.find(letter) if letter else None for letter in letters]
    kinds = (*INPUTS, EntityKind.DEFINED, EntityKind.FORMAL)
    real = all(match and match.entity.kind in kinds and not match.entity.is_integer for match in found)
    return symbol.sub if symbol and real and None not in entity.name.sub and entity.name.sub else ()


def read_probability(function: operands.Function, fence: s.Fenced, scope: Scope) -> t.Term:
    entity, span = function.match.entity, function.span | fence.span
    if function.primes or function.nablas or function.match.power or function.match.examples:
        raise error_at(
            Code.DISTRIBUTION, f"{entity.key} takes no such script", function.span, "a power goes after the brackets"
        )
    below = {name_of(node): node for node in in_subscript(entity, scope)}
    known = {name_of(node): node for factor in entity.factors for node in factor.items} | below
    alone = [[name_of(node) for node in part] if not entity.factors[1:] else [] for part in sides(entity.factors[0])]
    count, values = len(sides(fence.body)[0]), dict[str, s.Node]()
    for position, item in enumerate(fence.body.items):
        name, places = _variable(item, known), alone[position >= count]
        if name is None and len(places) == 1 and not isinstance(item, s.Chain):
            name = places[0]  # the only variable that can stand on this side of the bar
        if name is None:
            example = f"{next(iter(known.values())).span.text} = {value_in(item).span.text}"
            hints = f"its variables are {', '.join(known)}", f"a value goes with its variable: {example}"
            raise error_at(Code.AMBIGUOUS, f"which variable of {entity.key} is this?", item.span, *hints)
        if name in values:
            raise error_at(Code.DISTRIBUTION, f"{name} is given two values here", item.span)
        values[name] = value_in(item)
    values |= {name: node for name, node in below.items() if name not in values}
    items = operands.subscripts(function.match.indices, scope)
    arguments = tuple(expressions.read(node, scope) for node in values.values())
    return t.Probability(span, entity, items, arguments, variables=tuple(values), outcomes=count)


def _variable(item: s.Node, known: Mapping[str, s.Node]) -> str | None:
    """`x = k` names its variable. So do `x`, `x'` and `x_i`, unless two variables have that letter."""
    if isinstance(item, s.Chain) and [relation.text for relation in item.relations] != ["="]:
        raise error_at(
            Code.DISTRIBUTION,
            "a variable can only be given one value here",
            item.span,
            "write a sum for a larger event",
        )
    node = item.operands[0] if isinstance(item, s.Chain) else item
    if (symbol := as_symbol(node)) is None or symbol.sup:
        return None
    alike = [name for name, other in known.items() if (x := as_symbol(other)) and x.stem.text == symbol.stem.text]
    return name_of(node) if name_of(node) in known else alike[0] if len(alike) == 1 else None


def read_moment(function: operands.Function, fence: s.Fenced, scope: Scope) -> t.Term | None:
    """`E[y | x]` or `E_{z \\sim N(0, 1)}[…]`, and likewise for `Var` and `Cov`. None for any other call."""
    entity, span, body = function.match.entity, function.span | fence.span, fence.body
    if entity.key not in MOMENTS or function.primes or function.nablas:
        return None
    bodies, known = sides(body) if "|" in body.separators else (body.items, ())
    match function.below.items if function.below else ():
        case () if known:
            arguments, names = (tuple(expressions.read(node, scope) for node in part) for part in (bodies, known))
            return t.Moment(span, entity, (), arguments, known=names)
        case (s.Chain(operands=(name, source), relations=(s.Operator(text="∼"),)),) if not known:
            point, arguments = integrals.with_variable(name, bodies, scope)
            drawn = (t.Use(name.span, point),)
            return t.Moment(span, entity, drawn, arguments, distribution=expressions.read(source, scope))
    if known:
        raise error_at(Code.DISTRIBUTION, "this takes a subscript or a condition, not both", span)
    return None
