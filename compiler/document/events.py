"""Probabilities that name a variable beside its value: `P(X = x)`, `p(y = k | x)`, `P(t = 1 | z)`."""

from __future__ import annotations

from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import unwrap
from eqc.grammar import syntax as s

from .symbols import NOWHERE, Key, Kind, Mention, mention_in, outcomes, row

_EVENT = "is"
"""In the label of the probability of one value, between the variable and that value."""


def without_events(density: Mention) -> Mention:
    """`X = x` is x. The probability of a number, or of an index, is a function of its conditions."""
    if density.key.kind != Kind.DENSITY or not isinstance(density.brackets, s.Fenced):
        return density
    body = density.brackets.body
    items = tuple(map(_as_value, body.items))
    density = replace(density, brackets=replace(density.brackets, body=replace(body, items=items)))
    event = _event(items[0])
    if event is None or outcomes(density)[1:] or any(map(_event, items[1:])):
        return density
    variable, value = event
    number = unwrap(value)
    indices = density.indices if isinstance(number, s.Number) else (*density.indices, value)
    label = f"{density.key.label}{variable.key.stem.ascii}{_EVENT}"
    label += number.text.replace(".", "") if isinstance(number, s.Number) else ""
    key = replace(density.key, label=label, family=len(indices), kind=Kind.FUNCTION if items[1:] else Kind.VALUE)
    conditions = s.Fenced(NOWHERE, "(", s.List(NOWHERE, items[1:], (",",) * len(items[2:])), ")")
    return replace(density, key=key, indices=indices, brackets=conditions if items[1:] else None)


def is_probability(key: Key) -> bool:
    return key.stem.text in ("p", "P", "Pr", "q") and _EVENT in key.label


def _event(item: s.Node) -> tuple[Mention, s.Node] | None:
    if not (isinstance(item, s.Chain) and [relation.text for relation in item.relations] == ["="]):
        return None
    variable, value = mention_in(item.operands[0]), item.operands[1]
    is_simple = isinstance(unwrap(value), s.Number) or mention_in(value) is not None
    return (variable, value) if variable and is_simple else None


def _as_value(item: s.Node) -> s.Node:
    if (event := _event(item)) and (value := mention_in(event[1])):
        return row(value) if event[0].key.stem.text.lower() == value.key.stem.text.lower() else item
    return item
