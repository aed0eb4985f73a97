"""Terms in; what must be known to compare them before they have shapes out: their parts, and their algebra in SymPy.

Integer arithmetic is evaluated, and x⁰, x¹ and 1 · x are simplified. All else keeps its order, as matrices must.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import fields, replace
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.names.scopes import SIZES, Entity, EntityKind
from eqc.grammar.diagnostics import Span

from . import ast as t

_NOT_MEANING = ("span", "text", "node", "rival", "joined", "bold", "brackets", "edits", "dotted", "warning")
_INTEGERS = (*SIZES, EntityKind.INDEX, EntityKind.EXTENT, EntityKind.FORMAL, EntityKind.CONST)
"""A formal argument or a constant is taken for one where that makes a pattern. Lowering checks that it is."""
_LARGEST_EVALUATED = 1000
"""Of the numbers in a power or a factorial."""


class _Opaque(Expr):  # type: ignore[misc]
    """Its first argument says what it is."""

    is_commutative = False
    is_number = False


def bare(term: t.Term) -> t.Term:
    """Without its brackets."""
    while isinstance(term, t.AfterSum) or (isinstance(term, t.Apply) and term.operator in ("()", "[]")):
        term = term.term if isinstance(term, t.AfterSum) else term.operands[0]
    return term


def outline(term: t.Term) -> tuple[Hashable, list[t.Term]]:
    """All of a term but its subterms, and those. Names count by their spelling, as two bound indices must."""
    parts = list[t.Term]()

    def hollowed(value: object) -> Hashable:
        if isinstance(value, t.Term):
            parts.append(bare(value))
            return None
        if isinstance(value, Entity):
            return value.name, value.kind, value.bold
        return tuple(map(hollowed, value)) if isinstance(value, tuple) else value

    kept = (member.name for member in fields(term) if member.name not in _NOT_MEANING)
    return (type(term).__name__, *(hollowed(getattr(term, name)) for name in kept)), parts


def rewritten(term: t.Term, rule: Callable[[t.Term], t.Term | None]) -> t.Term:
    """Apply `rule` outermost first. Where it gives None, go on to the subterms."""

    def each(value: Any) -> Any:
        if isinstance(value, t.Term):
            return rewritten(value, rule)
        return tuple(map(each, value)) if isinstance(value, tuple) else value

    if (found := rule(term)) is not None:
        return found
    old = {member.name: getattr(term, member.name) for member in fields(term) if member.name not in _NOT_MEANING}
    changed = {name: new for name, value in old.items() if (new := each(value)) != value}
    if changed and isinstance(term, t.Use):  # the other readings were those of the old subscripts
        changed |= {"rival": None, "joined": None}
    return replace(term, **changed) if changed else term


def is_integer(term: t.Term) -> bool:
    match bare(term):
        case t.Number(value=value):
            return value.denominator == 1
        case t.Use(entity=entity, items=items, bold=False):
            return (entity.kind in _INTEGERS or entity.is_integer) and (not items or entity.kind in SIZES)
        case t.Sum(terms=parts) | t.Product(factors=parts) | t.Apply(operator="^" | "!", operands=parts):
            return all(map(is_integer, parts))
    return False


def is_affine(term: t.Term) -> bool:
    """Is it an integer such as 2n − 1?"""
    match bare(term):
        case t.Sum(terms=parts):
            return all(map(is_affine, parts))
        case t.Product(factors=parts):
            return all(map(is_affine, parts)) and sum(bool(t.entities(part)) for part in parts) < 2
    return isinstance(bare(term), t.Number | t.Use) and is_integer(term)


def integers(term: t.Term) -> Iterator[t.Term]:
    """Its integer subterms, but for those inside an affine one."""
    if is_integer(term := bare(term)):
        yield term
    if not is_affine(term):
        yield from (found for part in outline(term)[1] for found in integers(part))


def algebra(term: t.Term, values: Mapping[t.Term, Expr]) -> Expr:
    """With `values` in place of some of its subterms."""
    if (term := bare(term)) in values:
        return values[term]
    label, subterms = outline(term)
    parts = [algebra(part, values) for part in subterms]
    is_large = any(part.is_Rational and abs(part) > _LARGEST_EVALUATED for part in parts)
    match term:
        case t.Number(value=value):
            return sp.Rational(value.numerator, value.denominator)
        case t.Use(entity=Entity(kind=EntityKind.CONSTANT, key="I")):
            return sp.S.One
        case t.Use(entity=entity) if is_integer(term):
            return sp.Symbol(f"{entity.key}_{{{','.join(map(str, parts))}}}" if parts else entity.key, integer=True)
        case t.Sum(negated=negated):
            return sp.Add(*(-part if minus else part for part, minus in zip(parts, negated, strict=True)))
        case t.Product():
            return sp.Mul(*parts)
        case t.Apply(operator="/"):
            return parts[0] / parts[1]
        case t.Apply(operator="^") if not is_large:
            return sp.Pow(*parts)
        case t.Apply(operator="sqrt"):
            return sp.sqrt(parts[0])
        case t.Apply(operator="!") if not is_large and parts[0].is_commutative:
            return sp.factorial(parts[0])
        case t.Apply(operator="binom") if not is_large and all(part.is_commutative for part in parts):
            return sp.binomial(parts[0], min(parts[1], parts[0] - parts[1], key=lambda k: (not k.is_Number, str(k))))
    return _Opaque(sp.Symbol(repr(label)), *parts)


def as_term(expr: Expr, known: Mapping[Expr, t.Term], span: Span) -> t.Term:
    """Integer arithmetic on expressions whose terms are `known`."""
    if expr.is_Integer and expr >= 0:
        return t.Number(span, Fraction(int(expr)), str(expr))
    if expr in known:
        return known[expr]
    if expr.is_Add or expr.could_extract_minus_sign():
        terms = sorted(expr.as_ordered_terms(), key=lambda x: x.could_extract_minus_sign())
        signs = tuple(x.could_extract_minus_sign() for x in terms)
        sizes = (-x if minus else x for x, minus in zip(terms, signs, strict=True))
        return t.Sum(span, tuple(as_term(x, known, span) for x in sizes), signs)
    parts = tuple(as_term(part, known, span) for part in expr.args)
    if expr.is_Mul:
        return t.Product(span, parts, (False,) * len(parts))
    return t.Apply(span, "^" if expr.is_Pow else "!", parts)
