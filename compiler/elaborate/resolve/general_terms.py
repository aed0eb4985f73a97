"""A pattern in; an index, its range and the general term out, as terms and as the text of a hint."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Stem
from eqc.grammar.diagnostics import Span

from . import ast as t
from .patterns import POSITION, Pattern, Shown
from .term_algebra import algebra, as_term, bare, is_integer, rewritten

_LETTERS = "kjlmrsuvabc"


@dataclass(frozen=True)
class GeneralTerm:
    pattern: Pattern
    index: sp.Symbol
    position: Expr
    """In terms of the index."""
    first: Expr
    last: Expr | None
    step: int
    """1, -1, or 0 if it is not shown."""

    @staticmethod
    def of(pattern: Pattern, shown: Sequence[Shown]) -> GeneralTerm:
        """The index is a hole that moves by 1, if there is one. Otherwise it counts the terms."""
        taken = {entity.name.stem.text for entity in t.entities([x.term for x in shown])}
        index = sp.Symbol(next((x for x in _LETTERS if x not in taken), "index"), integer=True)
        slopes = (1,) if pattern.gap is None else (1, -1)
        unit = (value for slope in slopes for value in pattern.holes.values() if value.diff(POSITION) == slope)
        lead = next(unit, POSITION + pattern.before)
        step = int(lead.diff(POSITION))
        position = sp.expand(step * (index - lead.subs(POSITION, 0)))
        first = lead.subs(POSITION, 1 - pattern.before)
        last = None if pattern.gap is None else sp.expand(lead.subs(POSITION, pattern.gap + pattern.after - 1))
        return GeneralTerm(pattern, index, position, first, last, step if pattern.is_directed else 0)

    @property
    def holes(self) -> dict[t.Term, Expr]:
        return {hole: value.subs(POSITION, self.position) for hole, value in self.pattern.holes.items()}

    @property
    def parity(self) -> Expr:
        """If the signs alternate, the power of −1 that gives them."""
        constant, rest = (self.position + int(self.pattern.sign < 0)).as_coeff_Add()
        return rest + constant % 2

    def reduction(self, operator: str, shown: Sequence[Shown], span: Span) -> t.Reduce:
        """A constant sign is left to the caller."""
        index = Entity(Name(Stem(self.index.name)), EntityKind.INDEX, span)
        known = {algebra(x, {}): x for x in t.walk([x.term for x in shown]) if is_integer(x)}
        known[self.index] = t.Use(span, index)
        holes = {hole: as_term(value, known, hole.span) for hole, value in self.holes.items()}
        body = rewritten(self.pattern.template, holes.get)
        if self.pattern.alternates:
            sign = t.Apply(span, "^", (as_term(-sp.S.One, known, span), as_term(self.parity, known, span)))
            body = t.Product(body.span, (sign, body), (False, False))
        first = as_term(self.first, known, span)
        members: t.Term = t.Limits(span, first, t.Apply(span, "∞", ()))
        if self.last is not None:
            members = t.Run(span, (first, as_term(self.last, known, span)), True, self.step)
        return t.Reduce(span, operator, (t.Binder(span, index, members),), (), body)

    def spelled(self, sign: str) -> str:
        whole = self.pattern.template.span
        text = whole.text
        for hole, value in sorted(self.holes.items(), key=lambda item: -item[0].span.start):
            start, end = hole.span.start - whole.start, hole.span.end - whole.start
            new = sp.latex(value) if value.is_Atom or text[:start].endswith(("{", "(")) else f"({sp.latex(value)})"
            text = text[:start] + (f"^{{{new}}}" if start == end else new) + text[end:]
        ends = [sp.latex(self.first), "\\infty" if self.last is None else sp.latex(self.last)]
        first, last = ends[::-1] if self.step < 0 and sign != "\\prod" else ends
        signs = f"(-1)^{{{sp.latex(self.parity)}}} " if self.pattern.alternates else ""
        return f"{sign}_{{{self.index}={first}}}^{{{last}}} {signs}{text}"


def in_one_form(shown: Sequence[Shown]) -> list[Shown]:
    """With what some of them spell out spelled out in all: the 1 of x¹, and the two indices of a_{11}."""
    terms = [_with_powers_of_t(x.term) for x in shown]
    uses = [use for use in t.walk(terms) if isinstance(use, t.Use)]
    powers = (x.operands[0] for x in t.walk(terms) if isinstance(x, t.Apply) and x.operator == "^")
    raised = {algebra(base, {}) for base in powers if not is_integer(base)}

    def spelled_out(term: t.Term) -> t.Term | None:
        if isinstance(term, t.Use) and term.items:
            return _subscripted(term, [use for use in uses if use.entity is term.entity])
        if isinstance(term, t.Product):
            factors = (_first_power(x) if algebra(x, {}) in raised else rewritten(x, spelled_out) for x in term.factors)
            return replace(term, factors=tuple(factors))
        return None

    return [Shown(rewritten(term, spelled_out), x.sign) for term, x in zip(terms, shown, strict=True)]


def _with_powers_of_t(term: t.Term) -> t.Term:
    """γ^T as the power that it is, where γ is declared as a number."""

    def power(part: t.Term) -> t.Term | None:
        if isinstance(part, t.Apply) and part.operator == "T" and part.operands[1:]:
            base = bare(part.operands[0])
            if isinstance(base, t.Number) or (isinstance(base, t.Use) and base.entity.is_scalar):
                return replace(part, operator="^")
        return None

    return rewritten(term, power)


def _first_power(term: t.Term) -> t.Term:
    one = t.Number(replace(term.span, start=term.span.end), Fraction(1), "1")
    return t.Apply(term.span, "^", (term, one))


def _subscripted(use: t.Use, others: Sequence[t.Use]) -> t.Use:
    """In a_{11} + … + a_{1n} there are two subscripts, and in x_2 + … + x_{2n} there is one."""
    if use.joined and any(len(other.items) == 1 and not _digits(other) for other in others):
        return replace(use, items=(use.joined,), joined=None)
    digits = _digits(use)
    is_split = any(len(other.items) == len(digits) for other in others)
    if not is_split or any(len(other.items) == 1 and not _digits(other) for other in others):
        return use
    span = use.items[0].span
    spans = (replace(span, start=span.start + k, end=span.start + k + 1) for k in range(len(digits)))
    return replace(use, items=tuple(t.Number(at, Fraction(x), x) for at, x in zip(spans, digits, strict=True)))


def _digits(use: t.Use) -> str:
    """Its one subscript, if that is several digits."""
    match use.items:
        case (t.Number(text=text),) if text[1:] and text.isdigit():
            return text
    return ""


def may_be_elements(pattern: Pattern, shown: Sequence[Shown]) -> bool:
    """Is a hole the 11 of a_{11} + … + a_{13}, which may be one subscript or two?"""
    uses = [use for use in t.walk([x.term for x in shown]) if isinstance(use, t.Use) and use.items]
    moving = {use.entity for use in uses if use.items[0] in pattern.holes and not use.bold}
    return any(all(_digits(use) for use in uses if use.entity is entity) for entity in moving)
