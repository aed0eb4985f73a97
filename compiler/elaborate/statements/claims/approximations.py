"""`a \\approx 3.14`: the other side rounds to the digits that are shown."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from eqc.compiler.elaborate.names.scopes import EntityKind, Scope, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.theory import Relation
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at, two_readings

from .stated import Stated

_AS_A_BOUND = (
    "state the error as a bound, |a - b| \\le 0.01, or as an order, a = b + O(h^2) \\quad \\text{as } h \\to 0"
)


def link(left: t.Term, right: t.Term, scope: Scope) -> Stated:
    span = left.span | right.span
    if (tolerance := _half_unit(right) or _half_unit(left)) is None:
        raise error_at(Code.CLAIM, "≈ can be judged only against a number's digits", span, _AS_A_BOUND)
    absolute = next(entity for entity in scope.spelled(Stem("abs")) if entity.kind == EntityKind.BUILTIN)
    gap = t.Sum(span, (left, right), (False, True))
    return Stated(t.Call(span, absolute, (), (gap,)), Relation.AT_MOST, tolerance)


def _half_unit(term: t.Term) -> t.Term | None:
    """Half a unit in the last place of a number as it is written, or of each number in a vector or a matrix."""
    match term:
        case t.Number(text=text):
            if "." not in text and text.endswith("0"):
                raise two_readings(
                    f"the last digit of {text} may or may not be meant",
                    term.span,
                    "a number with a point, such as 1.00 \\times 10^3 or 0.000, which shows its digits",
                    "a bound, such as |a - b| \\le 0.01",
                )
            half = Fraction(1, 2 * 10 ** len(text.partition(".")[2]))
            return t.Number(term.span, half, str(half))
        case t.Sum(terms=(only,)):
            return _half_unit(only)
        case t.Product(factors=(mantissa, t.Apply(operator="^", operands=(t.Number(value=10), _)) as power)):
            unit = None if t.entities(power) else _half_unit(mantissa)
            return replace(term, factors=(unit, power)) if unit else None
        case t.Apply(operator="list" | "row" | "()" | "[]" | "⊤" | "T", operands=parts):
            units = tuple(filter(None, map(_half_unit, parts[:1] if term.operator == "T" else parts)))
            return replace(term, operands=units) if len(units) == (1 if term.operator == "T" else len(parts)) else None
        case t.Blocks(rows=rows):
            cells = tuple(tuple(filter(None, map(_half_unit, row))) for row in rows)
            return replace(term, rows=cells) if list(map(len, cells)) == list(map(len, rows)) else None
    return None
