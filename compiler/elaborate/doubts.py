"""Warnings for notation that has one reading in the language, and that some authors use for another."""

from __future__ import annotations

from itertools import pairwise

from ...grammar.diagnostics import Span
from ..scalars import reads
from . import terms as t
from .names import Entity
from .values import Frame, Value

_RESTRICTIONS = ("<", "≤", ">", "≥", "≠")


def warn(term: t.Term, frame: Frame) -> None:
    match term:
        case t.Apply(operator="^", operands=(base, _)) if _is_bare_mean(base):
            _mean_ends(base, frame)
        case t.Apply(operator="^", operands=(t.Use(entity=Entity(key="e", span=Span() as declared)) as base, _)):
            if _is_upright(base.span) and not _is_upright(declared):
                frame.warn("this is the spec's own e", base.span, "write \\exp for the exponential")
        case t.Apply(operator="=", operands=(left, right)):
            _equality(term, left, right, frame)
        case t.Derivative():
            _quotient(term, frame)
        case t.Product(factors=factors, dotted=dotted):
            for (a, b), has_dot in zip(pairwise(factors), dotted[1:], strict=True):
                if _is_bare_mean(a) and b.span.text.startswith(("(", "\\left(")) and not has_dot:
                    _mean_ends(a, frame)
                if _is_whole(a) and _is_fraction(b) and not has_dot and "\\times" not in (a.span | b.span).text:
                    hint = "write + between them for a mixed number, or \\cdot for the product"
                    frame.warn("this is a product, and not a mixed number", a.span | b.span, hint)
        case t.Sum(terms=(_, *later)):
            for part in later:
                if isinstance(part, t.Apply) and part.operator == "mod" and isinstance(part.operands[0], t.Number):
                    message = f"only {part.operands[0].span.text} is divided here, and not the sum"
                    frame.warn(message, part.span, "put brackets round the sum, or round this term")
        case t.Reduce():
            _later_extremum(term, frame)
            _condition_on_last(term, frame)


def _is_upright(span: Span) -> bool:
    return any(font in span.text for font in ("\\mathrm", "\\rm", "\\text"))


def _equality(term: t.Apply, left: t.Term, right: t.Term, frame: Frame) -> None:
    """`j!=k`, and `j = 1 mod 3`."""
    if left.span.text.endswith("!") and term.span.text.startswith(left.span.text + "="):
        frame.warn("this compares a factorial", term.span, "write \\ne, or a space after the factorial")
    if isinstance(right, t.Apply) and right.operator == "mod" and isinstance(right.operands[0], t.Number):
        frame.warn("only the right side is divided here", right.span, "write \\equiv for a congruence")


def _quotient(term: t.Derivative, frame: Frame) -> None:
    """`∇_x f(x) / g(x)`."""
    match term.of:
        case t.Apply(operator="/", operands=(above, _), span=span) if span.end == term.span.end:
            is_named = isinstance(above, t.Call) or (isinstance(above, t.Use) and above.entity.kind == "defined")
            if is_named and above.span.start == span.start:
                hint = "put brackets round the quotient, or round the derivative"
                frame.warn(f"the whole quotient is differentiated, and not {above.span.text}", span, hint)


def idle_argument(term: t.Derivative, y: Value, x: Value, frame: Frame) -> None:
    """`∇_x f(z)`, where f calls its argument x, and z does not depend on the spec's x."""
    call = term.of
    if not (isinstance(call, t.Call) and call.function.kind == "function" and x.entity) or frame.work.lenient:
        return
    if all(formal.name != x.entity.name for formal in frame.work.pieces(call.function)[0].formals):
        return
    if x.body.name not in frame.work.program().ancestors(read.name for read in reads(y.body)):
        name = term.by.span.text
        message = f"this derivative is 0: it is by the spec's {name}, and not by the argument of {call.function.key}"
        frame.warn(message, term.span, f"call it with {name}, and give the point with an evaluation bar")


def _is_bare_mean(term: t.Term) -> bool:
    """`E(x - a)`, whose brackets may be there only to group the difference."""
    match term:
        case t.Call(function=Entity(key="E_bb", kind="builtin"), arguments=(t.Sum(),)):
            return term.span.text.endswith(")")
    return False


def _mean_ends(mean: t.Term, frame: Frame) -> None:
    hint = "write \\mathbb{E}[…] round all that is averaged"
    frame.warn("the expectation ends with this bracket, and does not take what follows", mean.span, hint)


def _is_whole(term: t.Term) -> bool:
    return isinstance(term, t.Number) and term.text.isdigit()


def _is_fraction(term: t.Term) -> bool:
    return isinstance(term, t.Apply) and term.operator == "/" and all(map(_is_whole, term.operands))


def _later_extremum(term: t.Reduce, frame: Frame) -> None:
    """`max_j a_j / max_k b_k`."""
    match term.body:
        case t.Product(factors=(*_, last)):
            pass
        case t.Apply(operator="/", operands=(first, last)) if first.span.start == term.body.span.start:
            pass
        case _:
            return
    if term.operator not in ("max", "min") or not (isinstance(last, t.Reduce) and last.operator in ("max", "min")):
        return
    if {binder.index for binder in term.binders}.isdisjoint(t.entities(last)):
        hint = f"put brackets round the first {term.operator}, or round all that it takes"
        frame.warn(f"this is inside the {term.operator} before it", last.span, hint)


def _condition_on_last(term: t.Reduce, frame: Frame) -> None:
    """`Σ_{j, k > 1}`."""
    for first, second in pairwise(term.binders):
        tests = (c for c in term.conditions if isinstance(c, t.Apply) and c.operator in _RESTRICTIONS)
        test = next(
            (c for c in tests if c.span.start == second.span.start and c.span.source is second.span.source), None
        )
        if test and not first.set and first.index.kind == "index" and first.index not in t.entities(term.conditions):
            a, b = first.span.text, second.span.text
            hint = f"write {a}, {b} : {test.span.text} if that is meant, or a condition for each"
            frame.warn(f"this restricts {b}, and not {a}", test.span, hint)
