"""The single items of a row as terms: names with their scripts, brackets, fractions, calls and derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby

from eqc.compiler.elaborate.names.free_variables import words_and_letters
from eqc.compiler.elaborate.names.scopes import (
    SIZES,
    EntityKind,
    Match,
    Scope,
    Stem,
    Symbol,
    as_symbol,
    label_text,
    script_items,
    unwrap,
)
from eqc.compiler.elaborate.names.unknown_name import unknown_name
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, SpecError, error_at, in_place, two_readings

from . import ambiguous_notation, differentials, dots, events, expressions, integrals
from . import ast as t

_ENCLOSING = {"|": "abs", "⌊": "floor", "⌈": "ceil"}
_NAMED_NORMS: dict[str | None, str] = {"": "norm", "F": "normF", "Fro": "normF", "fro": "normF", "infty": "norm∞"}
"""By their subscripts."""
_MOST_DIGITS = 400
DENSITIES = ("N_cal", "Norm", "Uniform", "Bernoulli", "Categorical", "Poisson")
"""The functions whose subscript is one value, and not a row of indices."""


@dataclass(frozen=True)
class Function:
    """A function's name with its scripts, before its arguments are read."""

    span: Span
    match: Match
    primes: int
    below: s.List | None
    bracketless: bool
    nablas: int = 0


def number(span: Span, text: str) -> t.Number:
    if len(text) > _MOST_DIGITS:
        raise error_at(Code.LIMIT, f"a number has at most {_MOST_DIGITS} digits", span)
    return t.Number(span, Fraction(text), text)


def operand(node: s.Node, scope: Scope) -> t.Term:
    if not isinstance(node, s.Fenced) and (symbol := as_symbol(node)) and not _is_product(node, scope):
        return _use(node, symbol, scope)
    match node:
        case s.Number(text=text):
            return number(node.span, text)
        case s.Mark(text="dots"):
            return t.Apply(node.span, dots.DOTS, ())
        case s.Mark(text="infty"):
            return t.Apply(node.span, "∞", ())
        case s.Scripted(base=s.Fenced(opening="‖", body=body), sub=sub):
            order = label_text(sub) if sub else ""
            named = order in _NAMED_NORMS
            inside = (
                _whole(expressions.read(body, scope)),
                *([expressions.read(sub, scope)] if sub and not named else []),
            )
            norm = t.Apply(node.span, _NAMED_NORMS.get(order, "norm"), inside)
            return scripted(norm, replace(node, sub=None), scope)
        case s.Scripted(base=s.Fenced(opening=".", body=body), sub=s.List(items=items)):
            return _between_limits(node, body, items, scope)
        case s.Scripted(base=base):
            return scripted(operand(base, scope), node, scope)
        case s.Fenced():
            return _fenced(node, scope)
        case s.Command(name="frac", arguments=(top, bottom)) if parts := differentials.derivative_parts(
            top, bottom, scope
        ):
            if not parts[0]:
                raise error_at(Code.DERIVATIVE, "something must follow this derivative", node.span)
            term = expressions.read_items(parts[0], Scope(scope, is_differentiated=True))
            sign = differentials.total_or_partial(node)
            for variable in reversed(parts[1]):
                term = t.Derivative(node.span, term, variable, scope.has_numerator_layout, sign)
            return term
        case s.Command(name="∫"):
            return integrals.written_out(node, scope)
        case s.Command(name=name, arguments=arguments):
            return t.Apply(
                node.span, "/" if name == "frac" else name, tuple(expressions.read(a, scope) for a in arguments)
            )
        case s.Grid(kind="cases"):
            return _cases(node, scope)
        case s.Grid(kind=kind, rows=rows):
            cells = tuple(tuple(expressions.read(cell, scope) for cell in row) for row in rows)
            matrix = dots.in_blocks(t.Blocks(node.span, cells))
            return t.Apply(node.span, "det", (matrix,)) if kind == "determinant" else matrix
        case s.Mark(text="sum" | "prod"):
            raise error_at(
                Code.INVALID_INDEX, f"{node.span.text} needs its index", node.span, f"write {node.span.text}_j"
            )
    raise error_at(Code.SYNTAX, f"{node.span.text} cannot stand here", node.span)


def _is_product(node: s.Node, scope: Scope) -> bool:
    """Is this `{AB}^T`, a script on a braced run of letters?"""
    inner = unwrap(node.base) if isinstance(node, s.Scripted) else node
    inner = inner.base if isinstance(inner, s.Scripted) else inner
    return isinstance(inner, s.Glyph) and inner.run and not scope.knows_word(inner, getattr(node, "primes", 0))


def _fenced(node: s.Fenced, scope: Scope) -> t.Term:
    items, pair = node.body.items, node.opening + node.closing
    if pair in ("(]", "[)", ".|"):
        hint = "an evaluation bar needs a subscript: \\right|_{x = a}" if pair == ".|" else ""
        raise error_at(Code.UNBALANCED, f"{node.opening} and {node.closing} do not match", node.span, hint)
    if pair == "||" and starts_with_set(node.body, scope):
        return t.Apply(node.span, "count", (expressions.read_set(node.body, scope),))
    parts = tuple(expressions.read(item, scope) for item in items)
    if pair == "⟨⟩" and len(parts) == 2:
        return t.Apply(node.span, "dot", tuple(map(_whole, parts)))
    if pair in ("[]", "()") and set(node.body.separators) == {";"}:
        return dots.in_blocks(t.Blocks(node.span, tuple((part,) for part in parts)))
    if pair in ("[]", "()") and set(node.body.separators) == {","}:
        return dots.in_list(t.Apply(node.span, "list", parts))
    if parts[1:] or pair == "⟨⟩":
        raise error_at(Code.SYNTAX, "a list cannot stand here", node.span)
    if pair == "‖‖":
        return t.Apply(node.span, "norm", (_whole(parts[0]),))
    if node.opening in _ENCLOSING:
        return t.Apply(node.span, _ENCLOSING[node.opening], parts)
    if node.is_hidden:
        return t.Braced(node.span, "()", parts)
    return t.Apply(node.span, "[]" if pair == "[]" else "()", parts)


def starts_with_set(node: s.Node, scope: Scope) -> bool:
    node = unwrap(node)
    if isinstance(node, s.Fenced) and node.opening == "\\{":
        return True
    symbol = as_symbol(words_and_letters(node.items, scope)[0] if isinstance(node, s.Row) and node.items else node)
    return bool(symbol and (match := scope.find(symbol)) and match.entity.kind == EntityKind.SET)


def _cases(node: s.Grid, scope: Scope) -> t.Term:
    values, conditions = [], []
    for row in node.rows:
        if len(row) != 2:
            raise error_at(Code.SYNTAX, "a case is a value, an &, and a condition", row[0].span if row else node.span)
        values.append(expressions.read(row[0], scope))
        if unwrap(row[1]) != s.Mark(row[1].span, "otherwise"):
            conditions.append(t.Apply(row[1].span, "and", tuple(expressions.read(c, scope) for c in row[1].items)))
        elif row is not node.rows[-1]:
            raise error_at(Code.SYNTAX, "`otherwise` must be the last case", row[1].span)
    return t.Cases(node.span, tuple(values), tuple(conditions))


def _between_limits(node: s.Scripted, body: s.List, below: tuple[s.Node, ...], scope: Scope) -> t.Term:
    """An evaluation bar with its superscript, which is a transpose or an upper limit."""
    lower = _evaluation_bar(node.span, body, below, scope)
    if node.sup and isinstance(node.sup.items[0], s.Chain):
        return t.Sum(node.span, (_evaluation_bar(node.span, body, node.sup.items, scope), lower), (False, True))
    term = scripted(lower, replace(node, sub=None), scope)
    if (
        node.sup
        and isinstance(term, t.Apply)
        and (term.operator == "^" or (term.operator == "T" and term.operands[1:]))
    ):
        raise two_readings(
            "this could be an upper limit or a power",
            node.sup.span,
            "|_{x = a}^{x = b} for the difference of two values",
            "brackets round the bar for a power, or ^\\top for a transpose",
        )
    return term


def _evaluation_bar(span: Span, body: s.List, items: tuple[s.Node, ...], scope: Scope) -> t.Term:
    triples = []
    for item in items:
        if not (isinstance(item, s.Chain) and [relation.text for relation in item.relations] == ["="]):
            raise error_at(Code.SUBSTITUTION, "an evaluation bar needs name = value here", item.span)
        name, value = item.operands
        triples.append((differentials.variable_of([name], scope), expressions.read(value, scope), name))
    return t.Replaced(span, expressions.read(body, scope), *map(tuple, zip(*triples, strict=True)))


def _whole(term: t.Term) -> t.Term:
    """Note that the formal arguments in `term` are not treated as single numbers."""
    for entity in t.entities(term):
        entity.used_whole |= entity.kind == EntityKind.FORMAL
    return term


def _use(node: s.Node, symbol: Symbol, scope: Scope) -> t.Term:
    matches = scope.matches(symbol)
    raised = any(None in entity.name.sup for entity in scope.spelled(symbol.stem))
    if symbol.sup and label_text(symbol.sup) == "T" and (None in matches[0].entity.name.sup if matches else raised):
        name = symbol.stem.text
        raise two_readings(
            f"{name} has a superscript index, so {name}^T could be member T or a transpose",
            symbol.span,
            f"{name}^{{(T)}} for the member",
            f"({name}^{{(t)}})^\\top for a transpose",
        )
    if not matches:
        raise unknown_name(symbol, scope)
    match = matches[0]
    use = replace(_matched(symbol, match, scope), node=node)
    ambiguous_notation.check_upright(symbol, use)
    if match.power and isinstance(fence := unwrap(match.power), s.Fenced) and not match.entity.is_index:
        letter = as_symbol(fence.body)
        if letter and (known := scope.find(letter)) and known.entity.is_index:
            name, index = match.entity.key, letter.span.text
            message = f"{name} has no superscript index, so this could be a member or a power"
            raise two_readings(message, symbol.span, f"{name}_{index} for a member", f"{name}^{index} for the power")
    if rival := next((other for other in matches[1:] if _has_new_index(other, match, scope)), None):
        use = replace(use, rival=_matched(symbol, rival, scope))
    is_indexed_formal = use.items and use.entity.kind == EntityKind.FORMAL
    return _power(_whole(use) if is_indexed_formal else use, match.power, symbol.span, scope)


def _matched(symbol: Symbol, match: Match, scope: Scope) -> t.Use:
    items = subscripts(match.indices, scope)
    is_of_any_size = match.entity.kind == EntityKind.CONSTANT and match.entity.bold
    if is_of_any_size and symbol.sub and isinstance(row := symbol.sub[0], s.Row):
        cross = s.Operator(row.span, "×")
        if cross in row.items:  # 𝟎_{m × n}
            sizes = (list(part) for is_cross, part in groupby(row.items, lambda x: x == cross) if not is_cross)
            items = (t.Apply(row.span, "×", tuple(expressions.read_items(size, scope) for size in sizes)),)
    joined = None
    if len(items) == 2 and isinstance(items[0], t.Number) and items[0].value > 1 and not _has_comma(match.indices):
        joined = t.Product(items[0].span | items[1].span, items, (False, False))
    return t.Use(symbol.span, match.entity, items, match.examples, symbol.bold, joined)


def _has_comma(items: Sequence[s.Node]) -> bool:
    return any(isinstance(item, s.Row) for item in items)


def _has_new_index(shorter: Match, longest: Match, scope: Scope) -> bool:
    """Does the shorter name take, as bound indices, just what the longest takes as its label?"""
    extra = [as_symbol(item) for item in shorter.indices[: len(shorter.indices) - len(longest.indices)]]
    bound = [letter and (found := scope.find(letter)) and found.entity.kind == EntityKind.INDEX for letter in extra]
    return bool(bound) and all(bound) and not shorter.entity.is_callable


def subscripts(items: Sequence[s.Node], scope: Scope) -> tuple[t.Term, ...]:
    found: list[t.Term] = []
    for item in items:
        match unwrap(item):
            case s.Colon(left=None, right=None) | s.Mark(text="bullet") | s.Operator(text="·"):
                found.append(t.Slice(item.span))
            case s.Colon(left=s.Node() as lo, right=s.Node() as hi):
                found.append(t.Slice(item.span, expressions.read(lo, scope), expressions.read(hi, scope)))
            case s.Colon():
                raise two_readings("this colon has one side", item.span, "a:b for a slice", "m,: to skip an axis")
            case _:
                found.append(expressions.read(item, scope))
    return tuple(found)


def scripted(term: t.Term, node: s.Node, scope: Scope) -> t.Term:
    """Apply the scripts that stand on a bracket."""
    if not isinstance(node, s.Scripted):
        return term
    span = term.span | node.span
    if node.primes:
        raise error_at(
            Code.SYNTAX,
            "a prime goes on a name",
            node.span,
            "write ^\\top to transpose, or \\frac{\\partial}{\\partial x}",
        )
    if items := script_items(node.sub):
        examples = tuple(example for item in items if (example := scope.example(item)))
        term = t.Element(span, _whole(term), subscripts([x for x in items if not scope.example(x)], scope), examples)
    return _power(term, node.sup, span, scope)


def _power(base: t.Term, script: s.List | None, span: Span, scope: Scope) -> t.Term:
    if script is None:
        return base
    inner = unwrap(script)
    if isinstance(base, t.Apply) and base.operator == "list" and getattr(inner, "text", "") in ("T", "top"):
        base = replace(base, operator="row")
    match [unwrap(part) for part in inner.items] if isinstance(inner, s.Row) else [inner]:
        case [s.Mark(text="top") | s.Glyph(text="T", font="upright")]:
            return t.Apply(span, "⊤", (_whole(base),))
        case [s.Glyph(text="T", accents=()) as letter]:
            known = scope.find(Symbol(letter.span, Stem("T"), False, (), None))
            return t.Apply(span, "T", (_whole(base), *([expressions.read(letter, scope)] if known else [])))
        case [s.Operator(text="-"), s.Mark(text="top") | s.Glyph(text="T", accents=()) as letter]:
            known = scope.find(Symbol(letter.span, Stem("T"), False, (), None)) if isinstance(letter, s.Glyph) else None
            return t.Apply(span, "-T", (_whole(base), *([expressions.read(letter, scope)] if known else [])))
        case [s.Operator(text="+") | s.Mark(text="dagger")]:
            return t.Apply(span, "†", (_whole(base),))
        case [s.Operator(text="⊙" | "∘"), *rest] if rest:
            return t.Apply(span, "^⊙", (base, expressions.read_items(rest, scope)))
        case [s.Operator()]:
            raise error_at(
                Code.UNKNOWN_NAME, f"unknown name {span.text}", span, "a power of several symbols needs braces: ^{-1}"
            )
    return t.Apply(span, "^", (base, expressions.read(script, scope)))


def function(node: s.Node, scope: Scope) -> Function | None:
    """The function that `node` names, if it names one."""
    if isinstance(node, s.Fenced) or (symbol := as_symbol(node)) is None or _is_product(node, scope):
        return None
    for primes in range(symbol.stem.primes + 1):
        bare = replace(symbol, stem=replace(symbol.stem, primes=symbol.stem.primes - primes)) if primes else symbol
        if match := scope.find(bare):
            if not (match.entity.is_callable or match.entity.kind == EntityKind.SET):
                return None
            built_in = any(match.entity in s.own(match.entity.name.stem) for s in scope.outward() if s.prelude)
            return Function(node.span, match, primes, getattr(node, "sub", None), built_in)
    return None


def without_arguments(function: Function, scope: Scope) -> t.Term | None:
    """A set, a rule's objective, or an indicator with its condition below it."""
    entity = function.match.entity
    if entity.kind in (EntityKind.SET, EntityKind.OBJECTIVE):
        return applied(function, (), scope)
    if entity.key in ("I_bb", "1_bb") and function.below:
        condition = expressions.read(function.below, scope)
        return applied(replace(function, match=replace(function.match, indices=())), (condition,), scope)
    return None


def call(function: Function, fence: s.Fenced, item: s.Node, scope: Scope) -> t.Term:
    """A function on its bracketed arguments. `item` is the bracket with its scripts."""
    if fence.opening + fence.closing in ("(]", "[)"):
        raise error_at(Code.UNBALANCED, f"{fence.opening} and {fence.closing} do not match", fence.span)
    if function.match.entity.kind == EntityKind.DISTRIBUTION:
        return scripted(events.read_probability(function, fence, scope), item, scope)
    if function.match.entity.kind == EntityKind.BUILTIN and (moment := events.read_moment(function, fence, scope)):
        if isinstance(moment, t.Moment) and not moment.known:
            moment = replace(moment, brackets=fence)
        term = scripted(_power(moment, function.match.power, moment.span, scope), item, scope)
        if not function.match.power:
            ambiguous_notation.check_power_of_mean(term)
        return term
    name, stacked = function.span.text, set(fence.body.separators) == {";"}
    arguments = tuple(expressions.read(argument, scope) for argument in fence.body.items)
    if stacked and function.match.entity.kind == EntityKind.FUNCTION and function.match.entity.arity == 1:
        raise error_at(Code.ARGUMENTS, f"{name} takes 1 argument", fence.span, f"to stack them, write {name}([a; b])")
    term = applied(replace(function, span=function.span | fence.span), arguments, scope)
    if isinstance(term, t.Call):
        term = replace(term, brackets=fence)
    power = item.sup if isinstance(item, s.Scripted) else None
    is_log = function.bracketless and function.match.entity.key in ("log", "ln")
    if power and is_log and unwrap(power) != s.Mark(power.span, "top"):
        raise two_readings(
            f"is this a power of the {name}, or of its argument?",
            term.span | item.span,
            in_place(term.span | item.span, f"({term.span.text})^{power.span.text}", "for the result"),
            in_place(term.span | item.span, f"{name}[{fence.span.text}^{power.span.text}]", "for the argument"),
        )
    term = scripted(term, item, scope)
    ambiguous_notation.check_power_of_mean(term)
    return term


def applied(function: Function, arguments: tuple[t.Term, ...], scope: Scope) -> t.Term:
    match, span = function.match, function.span
    if match.examples not in ((), match.entity.examples):
        raise error_at(
            Code.EXAMPLE_INDEX, f"{match.entity.key} takes the example letter that it was defined with", span
        )
    density = match.entity.kind == EntityKind.BUILTIN and match.entity.key in DENSITIES and function.below
    items = subscripts(function.below.items if density and function.below else match.indices, scope)
    term = dots.in_call(t.Call(span, match.entity, items, arguments, function.primes, function.nablas))
    exponent = unwrap(match.power) if match.power else None
    if isinstance(exponent, s.Fenced):
        name = match.entity.key
        raise two_readings(
            f"this could be a power of {name} or its derivative",
            span,
            f"{name}[…]^n for the power",
            f"{name}''[…] for a derivative",
        )
    if isinstance(exponent, s.Row) and exponent.items[0] == s.Operator(span, "-"):
        name = match.entity.key
        raise two_readings(
            f"a negative power of {name} could be its inverse or its reciprocal",
            span,
            f"1 / {name}[…] for the reciprocal",
            "the inverse function by its own name or formula",
        )
    if function.bracketless and match.entity.key in ("max", "min") and len(arguments) == 1:
        _whole(arguments[0])
    raised = _power(term, match.power, span, scope)
    if function.bracketless and isinstance(raised, t.Apply) and raised.operator == "^":
        return replace(raised, operator="^⊙")  # tanh² is a function of each element, as tanh is
    return raised


def bracket_after(term: t.Term, item: s.Node, scope: Scope) -> t.Term | None:
    """After a tensor, brackets multiply, unless they hold integers. Return the element in that case."""
    fence = item.base if isinstance(item, s.Scripted) else item
    if not (isinstance(fence, s.Fenced) and fence.opening in ("(", "[")):
        return None
    if isinstance(term, t.Element) and term.bracketed and fence.opening == "[" and _are_integers(fence, scope):
        return scripted(
            t.Element(term.span | fence.span, term, subscripts(fence.body.items, scope), bracketed=True), item, scope
        )  # A[m][n]
    if not isinstance(term, t.Use):
        return None
    if set(fence.body.separators) == {";"}:
        return None
    if term.entity.key == "1" and not term.items and isinstance(fence.body.items[0], s.Chain | s.Logic):
        return scripted(t.Apply(term.span | fence.span, "𝟏", (expressions.read(fence.body, scope),)), item, scope)
    name, inside, span = term.span.text, fence.body.span.text, term.span | fence.span
    lone = bool(as_symbol(fence.body)) and isinstance(expressions.read(fence.body, scope), t.Use)
    if term.entity.time and fence.opening == "(" and not fence.body.separators:
        return _at_a_time(term, item, fence, scope)
    tensor = not term.entity.is_index and term.entity.kind not in (EntityKind.CONST, EntityKind.COUNT)
    if fence.opening == "[" and tensor and (_are_integers(fence, scope) or lone or fence.body.separators):
        examples = tuple(example for part in fence.body.items if (example := scope.example(part)))
        items = subscripts([part for part in fence.body.items if not scope.example(part)], scope)
        return scripted(t.Element(span, _whole(term), items, examples, bracketed=True), item, scope)
    if fence.body.separators:
        raise error_at(Code.WRONG_KIND, f"{name} is not a function", span, f"write {name}[{inside}] for an element")
    hidden = not term.items and any(
        e.is_callable and e.name == term.entity.name for e in scope.spelled(term.entity.name.stem)
    )
    if lone or hidden:
        raise call_or_product(span, name, inside)
    return None


def _at_a_time(state: t.Use, item: s.Node, fence: s.Fenced, scope: Scope) -> t.Term | None:
    """On the right of a differential equation, u(t) is u. Brackets multiply it only if they cannot be a time."""
    inside, span = expressions.read(fence.body, scope), state.span | fence.span
    if isinstance(inside, t.Use) and inside.entity is state.entity.time:
        return scripted(state, item, scope)
    if state.entity.time in t.entities(inside) or isinstance(inside, t.Use | t.Number):
        raise two_readings(
            f"{span.text} could be a product, or the solution at another time",
            span,
            in_place(span, f"{state.span.text} \\cdot {fence.span.text}", "for the product"),
            "the initial value's own name, for that; an equation with a delay is not solved",
        )
    return None


def _are_integers(fence: s.Fenced, scope: Scope) -> bool:
    parts = [expressions.read(part, scope) for part in fence.body.items if not isinstance(part, s.Colon)]
    names = all(e.is_index or e.is_integer or e.kind in SIZES for e in t.entities(parts))
    numbers = all(p.value.denominator == 1 for p in t.walk(parts) if isinstance(p, t.Number))
    return names and numbers and all(isinstance(p, t.Use | t.Number | t.Sum | t.Product) for p in t.walk(parts))


def call_or_product(span: Span, name: str, inside: str) -> SpecError:
    return two_readings(
        f"{name} is not a function here, so {span.text} could be a call or a product",
        span,
        in_place(span, f"{name} \\cdot ({inside})", "for the product"),
        "the function under a name that no tensor has, for the call",
    )
