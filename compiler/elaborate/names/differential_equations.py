"""Finds the differential equations among the definitions, and gives each its initial value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, error_at

from .clause import Clause
from .free_variables import mentions
from .scopes import EntityKind, Stem, Symbol, as_symbol, label_text, letters, unwrap

_DOTS = {"dot": 1, "ddot": 2}


def differentiated(left: s.Node) -> tuple[s.Node, s.Node | None, int]:
    """The u, the t and the order of `\\frac{du}{dt}` or `\\frac{d}{dt} u`. Any other left side has the order 0."""
    whole = unwrap(left)
    fraction, *after = whole.items if isinstance(whole, s.Row) else (whole,)
    if not (isinstance(fraction, s.Command) and fraction.name == "frac"):
        return left, None, 0
    top, bottom = ([x for item in getattr(row, "items", ()) for x in letters(item)] for row in fraction.arguments)
    if len(bottom) != 2 or not top or bool(top[1:]) == bool(after):
        return left, None, 0
    signs = [as_symbol(x) for x in (top[0], bottom[0])]
    if not all(sign and sign.stem == Stem("d") and not sign.sub for sign in signs):
        return left, None, 0
    powers = {label_text(power) if (power := getattr(x, "sup", None)) else "1" for x in (top[0], bottom[1])}
    if powers not in ({"1"}, {"2"}):
        hint = "give each lower derivative a name and an equation of its own"
        raise error_at(Code.DERIVATIVE, "a differential equation has the order 1 or 2", fraction.span, hint)
    time, name = bottom[1], top[1:] or after
    time = replace(time, sup=None) if isinstance(time, s.Scripted) else time
    return s.Row(name[0].span | name[-1].span, tuple(name)), time, 2 if "2" in powers else 1


def with_initial_values(definitions: Sequence[Clause], sink: DiagnosticSink) -> list[Clause]:
    """An equation of the second order becomes two. A dot or a prime with no initial value is only part of a name."""
    found, taken = list[Clause](), list[Clause]()
    for clause in definitions:
        with sink.caught():
            equations = list(_equations(clause, definitions))
            taken += (first for equation in equations for first in equation.initial)
            found += equations or [clause]
    spans = {first.statement.span for first in taken}
    return [clause for clause in found if clause.statement.span not in spans]


def _equations(clause: Clause, definitions: Sequence[Clause]) -> Iterator[Clause]:
    symbol, order = (clause.symbol, clause.order) if clause.order else _undotted(clause)
    if not order or (clause.formals and (clause.formals[1:] or not as_symbol(clause.formals[0]))):
        return
    own = replace(clause, symbol=symbol, formals=clause.formals or (s.Glyph(symbol.span, "t"),))
    values, rates = (list(_initial_values(own, k, definitions)) for k in (0, 1))
    if not (values or clause.order) or (not clause.order and _may_be_initial(clause, own, definitions)):
        return
    name = symbol.base.text if symbol.base else symbol.stem.text
    if not values or (order == 2 and not rates):
        wanted = f"{name}(0) = …" + (f" and {name}'(0) = …" if order == 2 else "")
        raise error_at(
            Code.DEFINITION, "this differential equation lacks an initial value", symbol.span, f"add {wanted}"
        )
    if order == 1:
        yield replace(own, initial=tuple(values))
        return
    rate = replace(symbol, stem=replace(symbol.stem, accents=(*symbol.stem.accents, "dot")))
    yield replace(own, initial=tuple(values), rate=rate, statement=replace(own.statement, block=()))
    yield replace(own, initial=tuple(rates), symbol=rate)


def _undotted(clause: Clause) -> tuple[Symbol, int]:
    """A prime differentiates only what has an argument."""
    symbol, stem = clause.symbol, clause.symbol.stem
    if stem.primes in (1, 2) and clause.formals:
        return replace(symbol, stem=replace(stem, primes=0)), stem.primes
    dots = [accent for accent in stem.accents if accent in _DOTS]
    if len(dots) != 1:
        return symbol, 0
    return replace(symbol, stem=replace(stem, accents=tuple(x for x in stem.accents if x not in dots))), _DOTS[dots[0]]


def _initial_values(equation: Clause, order: int, definitions: Sequence[Clause]) -> Iterator[Clause]:
    """Those of that derivative. Where the equation is of a whole tensor, they may give it element by element."""
    own, quantified = equation.symbol, {quantifier.letter.stem for quantifier in equation.quantifiers}
    shown = [item for item in own.sub if not equation.scope.example(item)]
    is_indexed = any((letter := as_symbol(item)) and letter.stem in quantified for item in shown)
    for other in definitions:
        symbol, taken = _undotted(other)
        if other.order or (symbol.stem, taken) != (own.stem, order) or other.statement is equation.statement:
            continue
        if not _may_be_initial(other, equation, definitions):
            continue
        if _scripts(symbol, other) == _scripts(own, other) and (symbol.bold == own.bold or shown) and not is_indexed:
            yield replace(other, symbol=symbol, indices=tuple(x for x in symbol.sub if other.scope.example(x)))
        elif is_indexed or (own.bold and symbol.sub and not shown):
            yield replace(other, symbol=symbol, indices=symbol.sub)


def _scripts(symbol: Symbol, clause: Clause) -> tuple[object, ...]:
    below = "".join(label_text(item) or "?" for item in symbol.sub if not clause.scope.example(item))
    return below, symbol.sup and label_text(symbol.sup)


def _may_be_initial(clause: Clause, equation: Clause, definitions: Sequence[Clause]) -> bool:
    """`u(0) = …` is no function's definition. Nor is `u(t_0) = …`, if the file has a t_0 that the right side lacks."""
    if len(clause.formals or ()) != 1 or isinstance(argument := (clause.formals or ())[0], s.Chain):
        return False
    if (time := as_symbol(argument)) is None:
        return True
    variable = as_symbol((equation.formals or ())[0])
    if variable and (time.stem, time.sub) == (variable.stem, variable.sub):
        return False
    is_known = clause.scope.find(time) or any(
        (x.symbol.stem, x.symbol.sub) == (time.stem, time.sub) for x in definitions
    )
    is_used = any(as_symbol(node) and node.span.text == time.span.text for node in _parts(clause.value))
    is_used |= not time.sub and any(stem == time.stem for stem, _ in mentions(clause.value, clause.scope))
    is_input = (match := clause.scope.find(time)) and match.entity.kind == EntityKind.GIVEN and not time.sub
    recurs = any(stem == equation.symbol.stem for stem, _ in mentions(equation.value, clause.scope))
    return bool(equation.order or (is_known and not is_used and (recurs or not is_input)))


def _parts(node: s.Node | None) -> Iterator[s.Node]:
    for child in s.children(node) if node else ():
        yield child
        yield from _parts(child)
