"""The arguments of `Pr(z' | x = 1)` as the values of a distribution's variables, and those of `E[y | x]`."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

from eqc.compiler.elaborate.names import variables
from eqc.compiler.elaborate.names.random_variables import MOMENTS
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Scope, as_symbol
from eqc.compiler.elaborate.names.variables import name_of, sides, value_in, variable_name
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import ast as t
from . import expressions, integrals, operands


def read_probability(function: operands.Function, fence: s.Fenced, scope: Scope) -> t.Term:
    entity, span = function.match.entity, function.span | fence.span
    if function.primes or function.nablas or function.match.power or function.match.examples:
        raise error_at(
            Code.DISTRIBUTION, f"{entity.key} takes no such script", function.span, "a power goes after the brackets"
        )
    sequences, declared = variables.sequences(entity, scope), variables.declared_in(entity, scope)

    def named(nodes: Sequence[s.Node]) -> dict[str, s.Node]:
        return {variable_name(node, sequences, scope): node for node in nodes}

    known = named([*(x for pair in declared for side in pair for x in side), *variables.in_subscript(entity, scope)])
    written, events = sides(fence.body, scope), list[t.Event]()
    for items, own in zip(written, declared[0], strict=True):
        places = {} if entity.factors[1:] else named(own)
        for item in items:
            name = _variable(item, known, sequences, scope)
            if name is None and not isinstance(item, s.Chain):
                only = next(iter(places)) if len(places) == 1 and sequences.isdisjoint(places) else None
                name = only or _variable(item, places, sequences, scope)  # only some can stand on this side of the bar
            if name is None:
                example = f"{next(iter(known.values())).span.text} = {value_in(item).span.text}"
                hints = f"its variables are {', '.join(known)}", f"a value goes with its variable: {example}"
                raise error_at(Code.AMBIGUOUS, f"which variable of {entity.key} is this?", item.span, *hints)
            if name not in sequences and any(event.variable == name for event in events):
                raise error_at(Code.DISTRIBUTION, f"{name} is given two values here", item.span)
            events.append(read_event(item, name, sequences, scope))
    arguments = tuple(event.argument for event in events)
    below = read_subscript(entity, function.match.indices, events, scope)
    indices = tuple(event.value for event in below[len(below) - len(function.match.indices) :])
    return t.Probability(span, entity, indices, arguments, events=(*events, *below), outcomes=len(written[0]))


def read_subscript(entity: Entity, indices: Sequence[s.Node], given: Sequence[t.Event], scope: Scope) -> list[t.Event]:
    """The θ of `p_θ` and the k of `p_k` are conditions like any other."""
    below = {name_of(node): node for node in variables.in_subscript(entity, scope)}
    below = {name: node for name, node in below.items() if all(event.variable != name for event in given)}
    below |= {f"subscript {position}": node for position, node in enumerate(indices, 1)}
    return [t.Event(node.span, name, expressions.read(node, scope)) for name, node in below.items()]


def read_event(item: s.Node, name: str, sequences: Container[str], scope: Scope) -> t.Event:
    """`x`, `x_t`, `x_{1:T}`, or one of them with a value."""
    node = item.operands[0] if isinstance(item, s.Chain) else item
    symbol = as_symbol(node)
    if name not in sequences or symbol is None:
        return t.Event(item.span, name, expressions.read(value_in(item), scope))
    match = scope.find(symbol)
    has_members = match is not None and (match.entity.kind != EntityKind.FORMAL or bool(match.indices))
    subscripts = match.indices if match and has_members else symbol.sub
    if subscripts[1:]:
        raise error_at(Code.DISTRIBUTION, f"{name} takes one subscript here", node.span)
    members = read_members(subscripts[0], scope) if subscripts else t.Slice(node.span)
    if match and has_members and node is item:
        return t.Event(item.span, name, t.Use(node.span, match.entity, (), match.examples), members, is_whole=True)
    return t.Event(item.span, name, expressions.read(value_in(item), scope), members)


def read_members(node: s.Node, scope: Scope) -> t.Term:
    """An index, or a slice that may lack an end."""
    if not isinstance(node, s.Colon):
        return expressions.read(node, scope)
    return t.Slice(node.span, *(expressions.read(end, scope) if end else None for end in (node.left, node.right)))


def _variable(item: s.Node, known: Mapping[str, s.Node], sequences: Container[str], scope: Scope) -> str | None:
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
    name = variable_name(node, sequences, scope)
    return name if name in known else alike[0] if len(alike) == 1 else None


def read_moment(function: operands.Function, fence: s.Fenced, scope: Scope) -> t.Term | None:
    """`E[y | x]` or `E_{z \\sim N(0, 1)}[…]`, and likewise for `Var` and `Cov`. None for any other call."""
    entity, span, body = function.match.entity, function.span | fence.span, fence.body
    if entity.key not in MOMENTS or function.primes or function.nablas:
        return None
    bodies, known = sides(body, scope) if "|" in body.separators else (body.items, ())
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
