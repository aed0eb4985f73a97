"""The notation of limits and orders: `\\lim_{h \\to 0^+}`, `\\text{as } n \\to \\infty`, `O(h^2)`."""

from __future__ import annotations

from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import Scope, as_symbol, unwrap
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import ast as t
from . import binders, expressions

_SIDES = {"→": 0, "↓": 1, "↑": -1}
_MARKED_SIDES = {"+": 1, "-": -1}


def is_approach(node: s.Node) -> bool:
    return isinstance(node, s.Chain) and len(node.relations) == 1 and node.relations[0].text in _SIDES


def read_approach(node: s.Node, scope: Scope) -> tuple[t.Limit, Scope]:
    """`h \\to 0`, as a limit whose body is still to be read; and the scope of that body."""
    chain = unwrap(node)
    if not (isinstance(chain, s.Chain) and is_approach(chain) and as_symbol(chain.operands[0])):
        raise error_at(Code.SYNTAX, "a name and where it tends are expected here", node.span, "for example: h \\to 0")
    point, side = _with_side(chain.operands[1], _SIDES[chain.relations[0].text])
    variable, hidden, inner = binders.new_variable(chain.operands[0], scope)
    return t.Limit(node.span, variable, expressions.read(point, scope), side, t.Term(node.span), hidden), inner


def _with_side(point: s.Node, side: int) -> tuple[s.Node, int]:
    """`0^+` and `0+` are 0, from above."""
    match point:
        case s.Row(items=(*rest, s.Operator(text="+" | "-" as sign))) if rest:
            return replace(point, items=tuple(rest)), _MARKED_SIDES[sign]
        case s.Row(items=(*rest, s.Scripted(sup=s.List() as sup) as last)):
            if isinstance(mark := unwrap(sup), s.Operator) and mark.text in _MARKED_SIDES:
                plain = replace(last, sup=None) if last.sub or last.primes else last.base
                return replace(point, items=(*rest, plain)), _MARKED_SIDES[mark.text]
    return point, side


def order(sign: s.Node, brackets: s.Node | None, scope: Scope) -> t.Order | None:
    """`O(…)`, `\\mathcal{O}(…)` or `o(…)`, where the file has no such name."""
    is_sign = isinstance(sign, s.Glyph) and sign.text in ("O", "o") and not (sign.bold or sign.accents)
    if not (is_sign and isinstance(brackets, s.Fenced) and brackets.opening in ("(", "[")):
        return None
    if (symbol := as_symbol(sign)) is None or scope.find(symbol):
        return None
    return t.Order(sign.span | brackets.span, symbol.stem.text == "o", expressions.read(brackets.body, scope))
