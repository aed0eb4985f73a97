"""The notations of derivatives: what is differentiated, and by what."""

from __future__ import annotations

from collections.abc import Sequence

from eqc.compiler.elaborate.names.free_variables import words_and_letters
from eqc.compiler.elaborate.names.scopes import (
    Entity,
    Scope,
    Stem,
    Symbol,
    label_text,
    letters,
)
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at, two_readings

from . import ast as t
from . import expressions


def derivative_operator(node: s.Node, scope: Scope) -> tuple[list[t.Term], str] | None:
    """For `\\nabla_x` and `\\frac{\\partial}{\\partial x}`: the variables, and the sign."""
    match node:
        case s.Scripted(base=s.Mark(text="nabla"), sub=s.List() as sub, sup=sup):
            return [variable_of([sub], scope)] * _order(sup), "∇"
        case s.Scripted(base=s.Mark(text="partial"), sub=s.List() as sub, sup=sup):
            return [variable_of([sub], scope)] * _order(sup), "∂"
        case s.Mark(text="nabla") | s.Scripted(base=s.Mark(text="nabla")):
            raise error_at(Code.DERIVATIVE, "\\nabla needs its variable", node.span, "write \\nabla_x")
        case s.Command(name="frac", arguments=(top, bottom)):
            parts = derivative_parts(top, bottom, scope)
            return (parts[1], total_or_partial(node)) if parts and not parts[0] else None
    return None


def is_operator(node: s.Node) -> bool:
    """Is this a ∇ or a ∂, with any scripts?"""
    base = node.base if isinstance(node, s.Scripted) else node
    return isinstance(base, s.Mark) and base.text in ("nabla", "partial")


def total_or_partial(fraction: s.Command) -> str:
    """The d or the ∂ that a fraction has at the start of both its lines, if it has one."""
    firsts = [letters(row.items[0])[0] for row in fraction.arguments if isinstance(row, s.Row) and row.items]
    signs = list(map(differential_sign, firsts))
    if fraction.name != "frac" or len(signs) != 2 or None in signs:
        return ""
    return "d" if isinstance(signs[0], s.Glyph) else "∂"


def order_of_differential(node: s.Node, scope: Scope) -> int:
    """1 for the d of `dX` or the ∂ of `\\partial X` in a claim, 2 for `d^2`, and 0 for anything else."""
    if (sign := differential_sign(node)) is None or not scope.lies_in_claim:
        return 0
    if isinstance(sign, s.Glyph) and (name := _name_d(node.span, scope)) and (name.upright or sign.font != "upright"):
        return 0
    return _order(getattr(node, "sup", None))


def _name_d(span: Span, scope: Scope) -> Entity | None:
    match = scope.find(Symbol(span, Stem("d"), False, (), None))
    return match.entity if match else None


def differential(sign: s.Node, order: int, term: t.Term) -> t.Term:
    """`dA^{-1}` can only be d(A⁻¹), but `dx^2` is printed in both senses."""
    if isinstance(term, t.Apply) and term.operator == "^" and not isinstance(term.operands[1], t.Sum):
        base, d = term.operands[0], sign.span.text
        if isinstance(base, t.Use) or t.is_bracketed(base):
            raise two_readings(
                "this could be the differential of a power, or a power of a differential",
                sign.span | term.span,
                f"{d}({term.span.text}) for the first",
                f"({d} …)^{{…}} for the second",
            )
    for _ in range(order):
        term = t.Differential(sign.span | term.span, term)
    return term


def bare_nablas(node: s.Node) -> int:
    """The order of a `\\nabla` that has no variable below it, or 0 for anything else."""
    base, sub, sup = (node.base, node.sub, node.sup) if isinstance(node, s.Scripted) else (node, None, None)
    return _order(sup) if base == s.Mark(node.span, "nabla") and not sub else 0


def _order(script: s.List | None) -> int:
    text = label_text(script) if script else "1"
    if script and text not in list("123456789"):
        raise error_at(Code.DERIVATIVE, "the order of a derivative is a number from 1 to 9", script.span)
    return int(text or 1)


def differential_sign(node: s.Node) -> s.Node | None:
    """The ∂ or the d, if `node` is one."""
    base = node.base if isinstance(node, s.Scripted) and not (node.sub or node.primes) else node
    plain_d = isinstance(base, s.Glyph) and base.text == "d" and not (base.bold or base.accents)
    return base if plain_d or base == s.Mark(node.span, "partial") else None


def derivative_parts(top: s.Node, bottom: s.Node, scope: Scope) -> tuple[list[s.Node], list[t.Term]] | None:
    """If this fraction is a derivative: what is differentiated, and by what."""
    if not (isinstance(top, s.Row) and isinstance(bottom, s.Row)):
        return None
    upper, lower = words_and_letters(top.items, scope), words_and_letters(bottom.items, scope)
    sign = differential_sign(upper[0])
    if sign is None or differential_sign(lower[0]) != sign or len(lower) < 2 or isinstance(lower[1], s.Operator):
        return None
    span = top.span | bottom.span
    if isinstance(sign, s.Glyph) and not sign.font and _name_d(span, scope):
        raise two_readings(
            "d is a name here, so this could be a derivative or a quotient",
            span,
            "\\frac{\\mathrm{d} y}{\\mathrm{d} x} for the derivative",
            "\\frac{y d}{x d} for the quotient",
        )
    groups: list[list[s.Node]] = []
    for item in lower:
        if item == sign:
            groups.append([])
        elif groups:
            groups[-1].append(item)
    order, variables = _order(getattr(upper[0], "sup", None)), list[t.Term]()
    for group in groups:
        variable = expressions.read_items(group, scope) if group else None
        repeats = 1
        if isinstance(variable, t.Apply) and variable.operator == "^" and isinstance(variable.operands[1], t.Number):
            count = variable.operands[1].value
            if count not in range(1, 11):
                raise error_at(
                    Code.DERIVATIVE, "the order of a derivative is a whole number from 1 to 10", variable.span
                )
            variable, repeats = variable.operands[0], int(count)
        variables += [_varied(variable, span)] * repeats
    if len(variables) != order:
        raise error_at(
            Code.DERIVATIVE, f"this derivative has order {order} above the line and {len(variables)} below", span
        )
    return upper[1:], variables


def variable_of(items: list[s.Node], scope: Scope) -> t.Term:
    return _varied(expressions.read(items[0], scope), items[0].span)


def _varied(term: t.Term | None, span: Span) -> t.Term:
    inner = t.untransposed(term) if term else None
    while isinstance(inner, t.Element) or (isinstance(inner, t.Apply) and inner.operator in ("()", "[]")):
        inner = inner.of if isinstance(inner, t.Element) else inner.operands[0]
    if term is None or not isinstance(inner, t.Use):
        raise error_at(Code.DERIVATIVE, "a name, or an element of one, is expected here", term.span if term else span)
    entity: Entity = inner.entity
    entity.varied = True
    return term


def slashed_end(items: Sequence[s.Node], start: int, scope: Scope) -> tuple[int, int] | None:
    """If `∂y / ∂x`, or `dy / dx` with a d that is no name, starts here: where its slash is, and where it ends."""
    sign = differential_sign(items[start])
    if sign is None or (isinstance(sign, s.Glyph) and sign.font != "upright" and _name_d(sign.span, scope)):
        return None
    slash = next((k for k in range(start, len(items)) if isinstance(items[k], s.Operator)), len(items))
    end = slash + 1
    while end + 1 < len(items) and items[end] == sign:
        end += 2
    return (slash, end) if end > slash + 1 and items[slash] == s.Operator(sign.span, "/") else None
