"""LaTeX's braces print as nothing, so a row that has some is read twice: with them as groups, and as it prints.

The two readings must be one formula, up to the laws that hold for tensors of any shape. If they are not, it is refused.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import fields, replace
from fractions import Fraction

from eqc.compiler.elaborate.names.scopes import SIZES, Entity, EntityKind, Scope
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Edit, SpecError, two_readings, wrapped
from eqc.grammar.typeset import compact

from . import ast as t

Reader = Callable[[Sequence[s.Node], Scope], t.Term]
Factors = list[tuple[t.Term, int]]
"""Each with the exponent 1, or -1 for a divisor."""

_NOT_MEANING = ("span", "text", "node", "rival", "joined", "bold", "brackets", "edits", "dotted", "scope")
_NUMBERS = ((EntityKind.CONSTANT, "pi"), (EntityKind.CONSTANT, "e"))


def read(items: Sequence[s.Node], scope: Scope, reader: Reader) -> t.Term:
    grouped = reader(items, scope)
    positions = [position for position, item in enumerate(items) if _hidden_group(item)]
    if not positions or any(outer.is_printed for outer in scope.outward()):
        return grouped

    def printed(last: int) -> t.Term | None:
        """The reading without the braces up to this position, if there is one."""
        flat = [*(part for item in items[: last + 1] for part in _as_printed(item)), *items[last + 1 :]]
        try:
            return reader(flat, Scope(scope, is_printed=True))
        except SpecError:
            return None

    term, meaning = printed(positions[-1]), _normal(grouped)
    if term is None or _normal(term) != meaning:
        raise _refusal(items, next(position for position in positions if _normal(printed(position)) != meaning))
    if isinstance(term, t.Sum) and isinstance(grouped, t.Sum) and len(term.terms) == len(grouped.terms):
        edits = tuple(edit for position in positions for edit in _boxed(items[position]))
        return replace(
            grouped, terms=tuple(_guarded(*pair, edits) for pair in zip(grouped.terms, term.terms, strict=True))
        )
    return grouped


def _guarded(grouped: t.Term, printed: t.Term, edits: tuple[Edit, ...]) -> t.Term:
    """Braces do not end a sum over the examples in print, so a term after them must not vary with the example."""
    if isinstance(printed, t.AfterSum) and not isinstance(grouped, t.AfterSum):
        return replace(printed, term=grouped, edits=edits)
    return grouped


def _hidden_group(item: s.Node) -> s.Fenced | None:
    base = item.base if isinstance(item, s.Scripted) else item
    return base if isinstance(base, s.Fenced) and base.is_hidden else None


def _as_printed(item: s.Node) -> list[s.Node]:
    """The scripts of a group go to the last thing in it. Beside scripts of that thing's own, they stand apart."""
    group = _hidden_group(item)
    if not group or group.body.separators or not isinstance(row := group.body.items[0], s.Row):
        return [item]
    *parts, last = (part for inner in row.items for part in _as_printed(inner))
    if not isinstance(item, s.Scripted):
        return [*parts, last]
    if isinstance(last, s.Scripted | s.Operator):
        last = replace(group, body=s.List(last.span, (s.Row(last.span, (last,)),)))
    return [*parts, replace(item, base=last)]


def _boxed(item: s.Node) -> tuple[Edit, ...]:
    """A box groups as braces do. Brackets might also make a call."""
    group = _hidden_group(item)
    assert group
    return wrapped(group.span, "\\boxed", "")


def _refusal(items: Sequence[s.Node], position: int) -> SpecError:
    item, group = items[position], _hidden_group(items[position])
    assert group
    shown: s.Node = replace(group, opening="(", closing=")")
    before, after = items[max(0, position - 2) : position], items[position + 1 : position + 3]
    if isinstance(item, s.Scripted):
        shown = replace(item, base=shown)
        if before and isinstance(name := before[-1], s.Glyph) and name.font == "upright":  # a function's argument
            shown = s.Fenced(item.span, "(", s.List(item.span, (shown,)), ")")

    def spelled(*middle: s.Node) -> str:
        text = compact(s.Row(item.span, (*before, *middle, *after)))
        return f"{'… ' if position > 2 else ''}{text}{' …' if items[position + 3 :] else ''}"

    return two_readings(
        "braces do not show in print, and without these the formula reads otherwise",
        group.span,
        f"{spelled(shown)} for a group",
        f"{spelled(*_as_printed(item))} for what is printed",
        edits=_boxed(item),
    )


def check_junction(junction: s.Logic) -> None:
    """`¬{a ∧ b}` and `{a ∨ b} ∧ c`."""
    looser = {"not": ("and", "or"), "and": ("or",)}.get(junction.word, ())
    for operand in junction.operands:
        group = _hidden_group(operand.items[0]) if isinstance(operand, s.Row) and len(operand.items) == 1 else None
        if group and isinstance(inner := group.body.items[0], s.Logic) and inner.word in looser:
            raise two_readings(
                "braces do not show in print, and without these the condition reads otherwise",
                group.span,
                f"({compact(inner)}) for a group",
                f"{compact(inner)} for what is printed",
                edits=_boxed(group),
            )


def _normal(part: object) -> Hashable:
    """Equal for terms that differ only in brackets that change nothing, and in the places of scalar factors."""
    if isinstance(part, Entity):
        return part.name, part.kind, part.bold
    if isinstance(part, tuple):
        return tuple(map(_normal, part))
    if not isinstance(part, t.Term):
        return part
    return tuple(_monomial(term, sign) for term, sign in _terms(part, 1))


def _bare(term: t.Term) -> t.Term:
    while isinstance(term, t.AfterSum) or (isinstance(term, t.Apply) and term.operator in ("()", "[]")):
        term = term.term if isinstance(term, t.AfterSum) else term.operands[0]
    return term


def _terms(term: t.Term, sign: int) -> Iterator[tuple[t.Term, int]]:
    if isinstance(term := _bare(term), t.Sum):
        for part, minus in zip(term.terms, term.negated, strict=True):
            yield from _terms(part, -sign if minus else sign)
    else:
        yield term, sign


def _monomial(term: t.Term, sign: int) -> Hashable:
    scalars, tensors = Counter[Hashable](), list[Hashable]()
    for factor, exponent in _factors(term):
        if isinstance(factor, t.Number) and factor.value == -1:
            sign = -sign
        elif _is_scalar(factor):
            scalars[_atom(factor), exponent] += 1
        else:
            tensors.append(_atom(factor))
    return sign, frozenset(scalars.items()), tuple(tensors)


def _atom(term: t.Term) -> Hashable:
    kept = (member.name for member in fields(term) if member.name not in _NOT_MEANING)
    return type(term), *(_normal(getattr(term, name)) for name in kept)


def _factors(term: t.Term) -> Factors:
    match term := _bare(term):
        case t.Sum(terms=(only,), negated=(minus,)):
            return [(t.Number(term.span, Fraction(-1), "-1"), 1), *_factors(only)] if minus else _factors(only)
        case t.Product(factors=factors):
            return [part for factor in factors for part in _factors(factor)]
        case t.Apply(operator="/", operands=(above, below)) if _is_scalar(below):
            return [*_factors(above), *((factor, -exponent) for factor, exponent in _factors(below))]
        case t.Apply(operator="⊙", operands=operands):
            sides = list(map(_factors, operands))
            rests = (tuple(factor for factor, _ in side if not _is_scalar(factor)) for side in sides)
            elements = tuple(t.Product(term.span, rest, ()) for rest in rests)
            return [*(x for side in sides for x in side if _is_scalar(x[0])), (replace(term, operands=elements), 1)]
        case t.Reduce(operator="sum"):
            return _outside_sum(term)
    return [(term, 1)]


def _outside_sum(total: t.Reduce) -> Factors:
    """The last factors of its body leave a sum if they do not vary in it. Any name may vary with the example."""
    bound, inside, outside = {binder.index for binder in total.binders}, _factors(total.body), Factors()

    def varies(entity: Entity) -> bool:
        is_fixed = entity.kind in (*SIZES, EntityKind.CONST, EntityKind.PARAM)
        return entity in bound or (not is_fixed and any(index.kind == EntityKind.EXAMPLE for index in bound))

    while inside and not any(map(varies, t.entities(inside[-1][0]))):
        outside.insert(0, inside.pop())
    parts = tuple(x if exponent > 0 else t.Apply(x.span, "reciprocal", (x,)) for x, exponent in inside)
    return [(replace(total, body=t.Product(total.span, parts, ())), 1), *outside]


def _is_scalar(term: t.Term) -> bool:
    """For certain. Shapes are not known yet, so this goes by the declarations."""
    match term:
        case t.Use(entity=entity):
            is_number = entity.kind == EntityKind.COUNT or (entity.kind, entity.key) in _NUMBERS
            return entity.is_scalar or entity.is_index or is_number
        case t.Sum(terms=parts) | t.Product(factors=parts):
            return all(map(_is_scalar, parts))
        case t.Apply(operator="()" | "[]" | "/" | "^" | "sqrt" | "abs" | "!", operands=parts):
            return all(map(_is_scalar, parts))
    return isinstance(term, t.Number)
