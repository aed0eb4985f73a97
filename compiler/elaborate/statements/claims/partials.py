"""A partial derivative beside the total one. Where a claim has both dy/dw and ∂y/∂w, the second is the explicit part.

If y is a call, only those of its arguments move that are w itself. Otherwise the other names by which the claim takes
∂y are held fixed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.grammar import syntax as s

from .stated import Stated, sides, with_sides


def made_explicit(links: Sequence[Stated]) -> list[Stated]:
    derivatives = [term for term in t.walk(sides(links)) if isinstance(term, t.Derivative)]
    totals = {(_subject(term), _variable(term)) for term in derivatives if term.sign == "d"}

    def rule(term: t.Term) -> t.Term:
        if not (isinstance(term, t.Derivative) and term.sign == "∂" and (_subject(term), _variable(term)) in totals):
            return term
        others = (other for other in derivatives if other.sign == "∂" and _subject(other) == _subject(term))
        held = [name for name in dict.fromkeys(map(_variable, others)) if name is not _variable(term)]
        return _explicit(term, held)

    return with_sides(links, lambda side: t.rewritten(side, rule)) if totals else list(links)


def _subject(derivative: t.Derivative) -> object:
    """What it is of. A function is the same with its arguments and without."""
    of = t.unbracketed(derivative.of)
    return of.function if isinstance(of, t.Call) else "".join(of.span.text.split())


def _variable(derivative: t.Derivative) -> Entity:
    name = t.name_in(derivative.by)
    assert name
    return name.entity


def _explicit(term: t.Derivative, held: Sequence[Entity]) -> t.Term:
    """The derivative by a copy of the variable, which only what is to move reads."""
    name, span, of = _variable(term), term.span, t.unbracketed(term.of)
    copy = Entity(name.name, EntityKind.FORMAL, name.span, name.bold, varied=True)

    def copied(part: t.Term) -> t.Term:
        return replace(part, entity=copy) if isinstance(part, t.Use) and part.entity is name else part

    if (
        isinstance(of, t.Call)
        and of.arguments[1:]
        and any(t.name_in(x) and t.entities(x)[0] is name for x in of.arguments)
    ):
        moving: t.Term = replace(
            of, arguments=tuple(t.rewritten(x, copied) if t.name_in(x) else x for x in of.arguments)
        )
    elif held:
        names = tuple(t.Use(span, entity) for entity in (name, *held))
        moving = t.Replaced(span, of, names, (t.Use(span, copy), *names[1:]), (s.Node(span),) * len(names))
    else:
        return term
    return t.Let(span, copy, t.Use(span, name), replace(term, of=moving, by=t.rewritten(term.by, copied)))
