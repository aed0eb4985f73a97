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
)
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at, two_readings

from . import ast as t
from . import expressions


def derivative_operator(node: s.Node, scope: Scope) -> tuple[list[t.Term], bool] | None:
    """For `\\nabla_x` and `\\frac{\\partial}{\\partial x}`: the variables, and whether it is the former."""
    match node:
        case s.Scripted(base=s.Mark(text="nabla"), sub=s.List() as sub, sup=sup):
            return [variable_of([sub], scope)] * _order(sup), True
        case s.Scripted(base=s.Mark(text="partial"), sub=s.List() as sub, sup=sup):
            return [variable_of([sub], scope)] * _order(sup), False
        case s.Mark(text="nabla") | s.Scripted(base=s.Mark(text="nabla")):
            raise error_at(Code.DERIVATIVE, "\\nabla needs its variable", node.span, "write \\nabla_x")
        case s.Command(name="frac", arguments=(top, bottom)):
            parts = derivative_parts(top, bottom, scope)
            return (parts[1], False) if parts and not parts[0] else None
    return None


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
    if isinstance(sign, s.Glyph) and not sign.font and scope.find(Symbol(span, Stem("d"), False, (), None)):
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


def slashed_end(items: Sequence[s.Node], start: int) -> tuple[int, int] | None:
    """If `∂y / ∂x` or `dy / dx` with an upright d starts here: where its slash is, and where it ends."""
    sign = differential_sign(items[start])
    if sign is None or (isinstance(sign, s.Glyph) and sign.font != "upright"):
        return None
    slash = next((k for k in range(start, len(items)) if isinstance(items[k], s.Operator)), len(items))
    end = slash + 1
    while end + 1 < len(items) and items[end] == sign:
        end += 2
    return (slash, end) if end > slash + 1 and items[slash] == s.Operator(sign.span, "/") else None
