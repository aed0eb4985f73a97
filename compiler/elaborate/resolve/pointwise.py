"""Functions without their arguments: `\\nabla f`, `\\frac{\\partial f}{\\partial x}`, `(f g)'`, `(f \\circ g)(x)`.

Such a function stands for its value at a point. In brackets that an argument follows, the point is that argument.
Elsewhere a defined function is taken at the names that its definition calls its arguments, if the file has them.
Failing that it is taken at the claim's own point, which statements/claims/points.py chooses.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.free_variables import words_and_letters
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Name, Scope, Stem, as_symbol
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at, two_readings

from . import ast as t
from . import differentials, expressions, operands


def new_point(span: Span) -> Entity:
    return Entity(Name(Stem("argument")), EntityKind.FORMAL, span, varied=True)


def is_ring(node: s.Node | None) -> bool:
    return isinstance(node, s.Operator) and node.text == "∘"


def bare(function: operands.Function, rest: Sequence[s.Node], is_composed: bool, scope: Scope) -> t.Term | None:
    """The function at the point, unless what follows it may be its argument."""
    entity = function.match.entity
    holder = next((outer for outer in scope.outward() if outer.point), None)
    is_applied = bool(holder and not holder.is_claim)
    is_allowed = holder or function.nablas or any(outer.is_differentiated for outer in scope.outward())
    is_own = entity.kind in (EntityKind.FUNCTION, EntityKind.UNSPECIFIED) and not function.bracketless
    if not (is_allowed and (is_own or is_applied or is_composed)) or (rest and _may_be_argument(function, rest, scope)):
        return None
    named = [] if is_applied else [_declared(formal, function.span, scope) for formal in entity.formals]
    if named and all(named) and is_own:
        arguments = tuple(filter(None, named))
    elif holder and holder.point and entity.arity <= 1:
        arguments = (t.Use(function.span, holder.point),)
    else:
        return None

    def marked(part: t.Term) -> t.Term:
        return replace(part, is_bare=True) if isinstance(part, t.Call) and part.arguments is arguments else part

    return t.rewritten(operands.applied(function, arguments, scope), marked)


def _declared(formal: s.Node, span: Span, scope: Scope) -> t.Use | None:
    symbol = as_symbol(formal.operands[0] if isinstance(formal, s.Chain) else formal)
    match = scope.find(symbol) if symbol else None
    if match is None or match.indices or match.entity.is_callable or match.entity.kind == EntityKind.CONSTANT:
        return None
    return t.Use(span, match.entity, examples=match.examples)


def _may_be_argument(function: operands.Function, rest: Sequence[s.Node], scope: Scope) -> bool:
    """`\\sigma z` could be σ(z), and `f g(x)` could be f(g(x)). No argument follows a transpose."""
    first = rest[0]
    if isinstance(first, s.Operator):
        return function.bracketless and first.text in "+-" and not scope.point
    if function.match.power and not function.bracketless:
        return False
    if isinstance(first, s.Command) and first.name == "frac":
        return not differentials.total_or_partial(first)
    if differentials.is_operator(first) or differentials.order_of_differential(first, scope):
        return False
    return function.bracketless or not _is_bare_at(rest, 0, scope)


def _is_bare_at(items: Sequence[s.Node], position: int, scope: Scope) -> bool:
    function, rest = operands.function(items[position], scope), items[position + 1 :]
    if function is None or function.match.entity.kind not in (
        EntityKind.FUNCTION,
        EntityKind.UNSPECIFIED,
        EntityKind.BUILTIN,
    ):
        return False
    return not rest or (not _brackets(rest[0]) and not _may_be_argument(function, rest, scope))


def _brackets(node: s.Node | None) -> s.Fenced | None:
    fence = node.base if isinstance(node, s.Scripted) else node
    return fence if isinstance(fence, s.Fenced) and fence.opening + fence.closing in ("()", "[]") else None


def has_bare_function(node: s.Node | None, scope: Scope) -> bool:
    """Is this a bracket with one inside?"""

    def within(part: s.Node) -> bool:
        if isinstance(part, s.Command):
            return not differentials.total_or_partial(part) and any(map(within, part.arguments))
        if not isinstance(part, s.Row):
            return False
        items = words_and_letters(part.items, scope)
        return any(_is_bare_at(items, k, scope) or within(item) for k, item in enumerate(items)) or any(
            has_bare_function(item, scope) for item in items[:1]
        )

    fence = _brackets(node)
    return bool(fence and not fence.body.separators and within(fence.body.items[0]))


def read_bracket(item: s.Node, after: s.Node | None, nablas: int, scope: Scope) -> tuple[t.Term, bool]:
    """A bracket that has a bare function, with its primes; and whether it takes what is `after` it as its argument."""
    fence, argument = _brackets(item), None if has_bare_function(after, scope) else _brackets(after)
    assert fence
    point = new_point(item.span)
    term = operands.operand(fence, Scope(scope, point=point) if argument else scope)
    signs = ["∇"] * nablas + ["′"] * getattr(item, "primes", 0)
    for sign in signs:
        term = t.Derivative(item.span, term, _variable(term), scope.has_numerator_layout, sign)
    if isinstance(item, s.Scripted):
        term = operands.scripted(term, replace(item, primes=0), scope)
    if not (argument and after):
        return term, False
    has_values = any(not entity.is_callable and entity is not point for entity in t.entities(term))
    if has_values and not as_symbol(argument.body):
        raise two_readings(
            f"{argument.span.text} could be the argument of the functions before it, or a factor",
            item.span | after.span,
            "each function with that argument",
            f"{item.span.text} \\cdot {argument.span.text} for the product",
        )
    applied = t.Let(item.span | argument.span, point, expressions.read(argument.body, scope), term)
    return operands.scripted(applied, after, scope), True


def _variable(term: t.Term) -> t.Term:
    """What the bare functions in `term` are functions of. The claim's point is the same as any name among those."""
    calls = (part for part in t.walk(term) if isinstance(part, t.Call) and part.is_bare)
    uses = {use.entity: use for call in calls for use in call.arguments if isinstance(use, t.Use)}
    named = [use for entity, use in uses.items() if entity.name != new_point(term.span).name] or list(uses.values())
    if len(named) != 1:
        message = "this is not a function of one variable, so its derivative must name one"
        raise error_at(Code.DERIVATIVE, message, term.span, "write \\nabla_x or \\frac{\\partial}{\\partial x}")
    return named[0]
