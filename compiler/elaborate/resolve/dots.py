"""A sum, a product, a list, a matrix or a call with dots among its parts in; the same with a big operator for each out.

The terms that are shown must fix one pattern (see patterns.py). Those that it accounts for go under the operator, so
x_1 + x_2 + … + x_n is x_1 where n is 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, SpecError, error_at, two_readings

from . import ast as t
from .general_terms import GeneralTerm, in_one_form, may_be_elements
from .patterns import Pattern, Shown, are_alike, best_patterns

DOTS = "…"
"""The operator of the term that stands for them until their surroundings are read."""
_SIGNS = {"sum": "\\sum", "prod": "\\prod", "max": "\\max", "min": "\\min"}
_LONGEST_PERIOD = 3
"""Terms. W_K D_K ⋯ W_1 D_1 repeats two."""


def in_sum(term: t.Sum) -> t.Term:
    if not any(map(_is_dots, term.terms)):
        return term
    shown = [Shown(part, -1 if minus else 1) for part, minus in zip(term.terms, term.negated, strict=True)]
    parts = _filled("sum", shown)
    return replace(term, terms=tuple(x.term for x in parts), negated=tuple(x.sign < 0 for x in parts))


def in_product(term: t.Product) -> t.Term:
    if not any(map(_is_dots, term.factors)):
        return term
    factors, dotted = _joined("prod", term.factors), dict(zip(term.factors, term.dotted, strict=True))
    starts = {factor.span.start: is_dotted for factor, is_dotted in dotted.items()}
    return replace(term, factors=factors, dotted=tuple(dotted.get(x, starts.get(x.span.start, False)) for x in factors))


def in_list(term: t.Apply) -> t.Term:
    return replace(term, operands=_joined("list", term.operands))


def in_blocks(term: t.Blocks) -> t.Blocks:
    """Each row is filled in first. A row of nothing but dots stands for rows."""
    if not any(_is_dots(cell) for row in term.rows for cell in row):
        return term
    rows = list[t.Term]()
    for row in term.rows:
        cells = row[:1] if all(map(_is_dots, row)) else _joined("beside", row)
        rows.append(t.Blocks(row[0].span | row[-1].span, (cells,)) if cells[1:] else cells[0])
    return replace(term, rows=tuple((row,) for row in _joined("concat", rows)))


def in_call(term: t.Call) -> t.Term:
    """Dots among the arguments of any function but these make one argument, a vector."""
    if not any(map(_is_dots, term.arguments)):
        return term
    key = term.function.key if term.function.kind == EntityKind.BUILTIN else ""
    operator = key if key in ("max", "min", "concat") else "entries"
    arguments = _joined(operator, term.arguments)
    if operator in ("max", "min") and not arguments[1:]:
        return arguments[0]
    if key == "diag":
        arguments = (t.Blocks(term.span, tuple((argument,) for argument in arguments)),)
    return replace(term, arguments=arguments)


def _is_dots(term: t.Term) -> bool:
    term = term.term if isinstance(term, t.AfterSum) else term
    return isinstance(term, t.Apply) and term.operator == DOTS


def _joined(operator: str, terms: Sequence[t.Term]) -> tuple[t.Term, ...]:
    if not any(map(_is_dots, terms)):
        return tuple(terms)
    return tuple(x.term for x in _filled(operator, [Shown(term) for term in terms]))


def _filled(operator: str, shown: Sequence[Shown]) -> list[Shown]:
    """With one part in place of each run of terms that has dots in it."""
    written, shown, done = list(shown), in_one_form(shown), list[Shown]()
    marks, start = [k for k, x in enumerate(shown) if _is_dots(x.term)], 0
    while marks:
        mark, middle = marks.pop(0), None
        if marks and marks[0] == mark + 2:  # a_1 + … + a_k + … + a_n
            middle = shown[mark + 1]
        end = marks.pop(0) + 1 if middle else mark + 1
        before, after = shown[start:mark], shown[end : marks[0] - 1 if marks else None]
        span = shown[start].term.span | (after or shown[mark:end])[-1].term.span
        if not before or (not after and (marks or operator not in ("sum", "prod"))):
            raise error_at(Code.SYNTAX, "these dots need a term on each side", shown[mark].term.span)
        pattern, period = _pattern(operator, before, middle, after, span)
        first, last = mark - period * pattern.before, end + period * pattern.after
        strays = [*(shown[start:first] if start == 0 else ()), *(() if marks else shown[last:])]
        members = [x for x in shown[first:last] if not _is_dots(x.term)]
        if {x.sign for x in members} == {-shown[mark].sign}:
            raise _no_pattern(operator, span, "the sign before the dots is not that of the terms")
        _check(operator, pattern, members if period > 1 else (), strays, span)
        if may_be_elements(pattern, members):
            raise _no_pattern(operator, span, "a subscript of several digits could be one index or two")
        whole = shown[first].term.span | shown[last - 1].term.span
        reduction = GeneralTerm.of(pattern, members).reduction(operator, members, whole)
        done += [*written[start:first], Shown(reduction, 1 if pattern.alternates else pattern.sign)]
        start = last
    return done + written[start:]


def _pattern(
    operator: str, before: Sequence[Shown], middle: Shown | None, after: Sequence[Shown], span: Span
) -> tuple[Pattern, int]:
    """And the number of terms that make one of its own. `middle` is a general term between two sets of dots."""
    if middle:
        pattern = _only(operator, best_patterns(before, [middle]), [*before, middle], span)
        whole = _only(operator, best_patterns(before, after), [*before, *after], span) if after else None
        if pattern and not after and pattern.is_directed:
            return replace(pattern, gap=None, after=0), 1
        if pattern and whole and all(pattern.at(k) == whole.at(k) for k in (1, 2)):
            return whole, 1
        raise _no_pattern(operator, span)
    for period in range(1, 1 + (_LONGEST_PERIOD if operator in ("sum", "prod") else 1)):
        left, right = _grouped(operator, before[len(before) % period :], period), _grouped(operator, after, period)
        pairs = combinations(before[-period:], 2)
        if not left or (after and not right) or any(are_alike(a.term, b.term) for a, b in pairs):
            continue
        if pattern := _only(operator, best_patterns(left, right), [*before, *after], span):
            return pattern, period
    raise _no_pattern(operator, span)


def _grouped(operator: str, shown: Sequence[Shown], period: int) -> list[Shown]:
    if period == 1:
        return list(shown)
    groups = []
    for start in range(0, len(shown) - period + 1, period):
        terms, signs = zip(*shown[start : start + period], strict=True)
        span, negated = terms[0].span | terms[-1].span, tuple(sign < 0 for sign in signs)
        groups.append(Shown(t.Sum(span, terms, negated) if operator == "sum" else t.Product(span, terms, negated)))
    return groups


def _only(operator: str, patterns: Sequence[Pattern], shown: Sequence[Shown], span: Span) -> Pattern | None:
    if patterns[1:]:
        sign = _SIGNS.get(operator, "\\operatorname{concat}")
        one, other = (GeneralTerm.of(pattern, shown).spelled(sign) for pattern in patterns[:2])
        raise two_readings("the terms that are shown fit more than one pattern", span, one, other)
    return next(iter(patterns), None)


def _check(operator: str, pattern: Pattern, grouped: Sequence[Shown], strays: Sequence[Shown], span: Span) -> None:
    """`strays` are the terms outside the pattern, and `grouped` those inside it, if it takes several at a time."""
    if not (pattern.is_directed or pattern.moves_by_one):
        raise _no_pattern(operator, span)
    for stray in strays:
        if pattern.resembles(stray) or any(are_alike(stray.term, x.term) and stray.sign == x.sign for x in grouped):
            text = stray.term.span.text
            reason = f"{text} does not fit the pattern of the others; if it stands apart, put them in brackets"
            raise _no_pattern(operator, span, reason)


def _no_pattern(operator: str, span: Span, *reasons: str) -> SpecError:
    sign = _SIGNS.get(operator, "\\operatorname{concat}")
    hint = f"show more terms, or write the general one, as in {sign}_{{k=1}}^{{n}} x_k"
    return error_at(Code.AMBIGUOUS, "the terms that are shown fix no pattern", span, *reasons, hint)
