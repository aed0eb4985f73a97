"""Terms that have just been read in; a refusal out, if authors use what was written in two senses.

Each refusal carries the edits that spell out the reading which the terms have.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from eqc.compiler.elaborate.names.random_variables import MOMENTS
from eqc.compiler.elaborate.names.scopes import (
    INPUTS,
    SIZES,
    EntityKind,
    Stem,
    Symbol,
    as_symbol,
    letters,
    script_items,
    unwrap,
)
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Edit, Span, SpecError, two_readings, wrapped
from eqc.grammar.typeset import compact, formula

from . import ast as t

_RESTRICTIONS = ("<", "≤", ">", "≥", "≠")
_NOT_RANDOM = (
    *SIZES,
    EntityKind.CONST,
    EntityKind.CONSTANT,
    *INPUTS,
    EntityKind.INDEX,
    EntityKind.EXAMPLE,
    EntityKind.BUILTIN,
)
_UPRIGHT_CONSTANTS = {"e": "\\exp[…] for the exponential", "i": "\\imath for the imaginary unit"}


def _is_mean(term: t.Term) -> bool:
    return isinstance(term, t.Call) and (term.function.kind, term.function.key) == (EntityKind.BUILTIN, "E_bb")


def _grouping_brackets(term: t.Term) -> s.Fenced | None:
    """The brackets of `E(x - a)`, if they may be there only to group what they hold.

    Square ones are the expectation's own, unless they may have been chosen to stand out from others inside them.
    """
    if not (isinstance(term, t.Call) and _is_mean(term) and term.brackets and len(term.arguments) == 1):
        return None
    argument, brackets = term.arguments[0], term.brackets
    if brackets.opening == "(":
        is_infix = isinstance(argument, t.Apply) and argument.operator in ("/", "⊙", "⊗")
        return brackets if is_infix or isinstance(argument, t.Sum | t.Product) else None
    is_nested = any(isinstance(part, t.Call) and part.brackets for part in t.walk(argument))
    return brackets if isinstance(argument, t.Sum) and is_nested else None


def _may_be_random(term: t.Term) -> bool:
    moments = [part for part in t.walk(term) if isinstance(part, t.Call) and part.function.key in MOMENTS]
    averaged = set(t.walk(moments))
    named = (part for part in t.walk(term) if isinstance(part, t.Use | t.Call) and part not in averaged)
    return any((x.entity if isinstance(x, t.Use) else x.function).kind not in _NOT_RANDOM for x in named)


def check_power_of_mean(term: t.Term) -> None:
    """`E(x - a)^2`."""
    if isinstance(term, t.Apply) and term.operator == "^" and (brackets := _grouping_brackets(term.operands[0])):
        inside, power = compact(brackets.body), term.operands[1].span.text
        raise two_readings(
            "the power could be inside the expectation, or outside it",
            term.span,
            f"\\mathbb{{E}}[({inside})^{{{power}}}] for the mean of the power",
            f"(\\mathbb{{E}}[({inside})])^{{{power}}} for the power of the mean",
            edits=wrapped(brackets.span, "[", "]"),
        )


def check_factors_after_mean(factors: Sequence[t.Term]) -> None:
    """`E(x - a)(y - b)`. No sign stands between the `factors`."""
    for position, factor in enumerate(factors[:-1]):
        brackets, rest = _grouping_brackets(t.untransposed(factor)), factors[position + 1 :]
        if brackets and any(map(_may_be_random, rest)):
            later = rest[0].span | rest[-1].span
            raise two_readings(
                f"the expectation could end with its bracket, or take {later.text} too",
                factor.span | later,
                f"\\mathbb{{E}}[({compact(brackets.body)}) …] round all that is averaged",
                f"{factor.span.text} \\cdot {later.text} if it ends there",
                edits=wrapped(brackets.span, "[", "]"),
            )


def _is_integer(node: s.Node) -> bool:
    return isinstance(number := unwrap(node), s.Number) and number.text.isdigit()


def check_mixed_number(first: s.Node, second: s.Node | None) -> None:
    """`2\\frac{1}{2}`."""
    match first, second.base if isinstance(second, s.Scripted) else second:
        case s.Number(text=integer), s.Command(name="frac", arguments=parts) as fraction:
            if integer.isdigit() and all(map(_is_integer, parts)):
                raise two_readings(
                    "this could be a mixed number or a product",
                    first.span | fraction.span,
                    f"({integer} + {compact(fraction)}) for the mixed number",
                    f"{integer} \\cdot {compact(fraction)} for the product",
                    edits=wrapped(fraction.span),
                )


def check_remainder_in_sum(earlier: Sequence[t.Term], term: t.Term) -> None:
    """`j + 1 mod n`. In `1 + j mod n` the number is an offset, and in `a + (j - 1) mod n` the brackets decide."""
    dividend = term
    while isinstance(dividend, t.Apply) and dividend.operator == "mod":
        dividend = dividend.operands[0]
    if dividend is term or not earlier or t.is_bracketed(dividend):
        return
    if t.entities(earlier) or not t.entities(dividend):
        raise two_readings(
            f"this could be the remainder of the sum, or of {dividend.span.text} alone",
            earlier[0].span | term.span,
            f"(… {dividend.span.text}) \\bmod … for that of the sum",
            f"… ({term.span.text}) for that of the term",
            edits=wrapped(term.span),
        )


def check_congruence(relation: s.Operator, right: s.Node) -> None:
    """`j = 1 mod 3`. LaTeX has `\\mod` for congruences alone, and `\\bmod` for the remainder."""
    items = right.items if isinstance(right, s.Row) and relation.text in ("=", "≠") else ()
    position = next((k for k, item in enumerate(items) if item == s.Operator(item.span, "mod")), 0)
    residue = [item for item in items[:position] if not isinstance(item, s.Operator)]
    if residue and (all(isinstance(item, s.Number) for item in residue) or items[position].span.text == "\\mod"):
        congruence = f"… \\equiv {compact(right)}"
        raise two_readings(
            "this could be a congruence, or a comparison with a remainder",
            relation.span | right.span,
            (congruence if relation.text == "=" else f"\\neg ({congruence})") + " for the congruence",
            f"… {formula(relation)} ({compact(right)}) for the remainder",
            edits=wrapped(right.span),
        )


def check_later_extremum(term: t.Reduce, last: t.Term) -> None:
    """`max_j a_j / max_k b_k`, where `last` is the last factor or divisor of the body."""
    are_extrema = all(isinstance(part, t.Reduce) and part.operator in ("max", "min") for part in (term, last))
    if are_extrema and {binder.index for binder in term.binders}.isdisjoint(t.entities(last)):
        raise two_readings(
            f"is {last.span.text} inside the {term.operator} before it?",
            last.span,
            f"\\{term.operator}_… ({term.body.span.text}) if it is",
            f"(\\{term.operator}_… …) … {last.span.text} if it is not",
            edits=wrapped(term.body.span),
        )


def check_condition_on_last(below: s.List, term: t.Reduce) -> None:
    """`Σ_{j, k > 1}`."""
    restricted = {entity.name.stem for entity in t.entities(term.conditions)}
    unranged = {
        binder.index.name.stem for binder in term.binders if not binder.set and binder.index.kind == EntityKind.INDEX
    }
    listed = set[Stem]()
    for before, test in pairwise(below.items):
        if not (first := as_symbol(letters(unwrap(before))[-1])):
            continue
        listed.add(first.stem)
        if not (isinstance(test, s.Chain) and test.relations[0].text in _RESTRICTIONS):
            continue
        second = as_symbol(test.operands[0])
        if second and second.is_letter and second.stem not in listed and first.stem in unranged - restricted:
            a, b, condition = compact(before), compact(test.operands[0]), compact(test)
            shared = compact(replace(test, operands=(before, *test.operands[1:])))
            raise two_readings(
                f"this could restrict {b} alone, or {a} too",
                test.span,
                f"{a}, {b} : {condition} for the one",
                f"{shared}, {condition} for both",
                edits=wrapped(test.span, f"{b}, ", ""),
            )


def check_quotient(sign: str, quotient: t.Apply, by: Sequence[t.Term]) -> None:
    """`∇_x f(x) / g(x)`, where `sign` is the operator as it is written. A constant divisor may stand on either side."""
    above, below = quotient.operands
    is_named = isinstance(above, t.Call) or (isinstance(above, t.Use) and above.entity.kind == EntityKind.DEFINED)
    varies = any(e.kind not in (*SIZES, EntityKind.CONST) or e in t.entities(by) for e in t.entities(below))
    if is_named and varies:
        raise two_readings(
            f"is this the derivative of {above.span.text}, or of the quotient?",
            quotient.span,
            f"({sign} {above.span.text}) / {below.span.text} for the numerator",
            f"{sign} ({quotient.span.text}) for the quotient",
            edits=wrapped(quotient.span),
        )


def check_upright(symbol: Symbol, use: t.Use) -> None:
    """`\\mathrm{e}` or `\\mathrm{i}`, where the spec has an italic name with that letter."""
    glyph, entity = symbol.upright, use.entity
    if glyph and not (symbol.sub or entity.upright) and entity.span and symbol.stem.ascii in _UPRIGHT_CONSTANTS:
        raise two_readings(
            f"an upright {glyph.text} could be the constant, or the spec's own {glyph.text}",
            glyph.span,
            _UPRIGHT_CONSTANTS[glyph.text],
            f"{glyph.text} for the spec's own",
            edits=[Edit(glyph.span, formula(replace(glyph, font="")))],
        )


def with_index(name: s.Node, letter: Stem) -> str:
    """The name as it is written, with one more letter below it."""
    span, scripted = name.span, name if isinstance(name, s.Scripted) else s.Scripted(name.span, name)
    index, items = s.Scripted(span, s.Glyph(span, letter.text), primes=letter.primes), script_items(scripted.sub)
    if any(isinstance(item, s.Row) for item in items):
        return compact(replace(scripted, sub=s.List(span, (index, *items), (",",) * len(items))))
    return compact(replace(scripted, sub=s.List(span, (s.Row(span, (index, *items)),))))


def without_indices(name: s.Node, dropped: set[Stem]) -> str:
    """The name as it is written, but for these letters in its scripts."""

    def kept(node: s.Node | None) -> s.Node | None:
        if node is None or ((symbol := as_symbol(node)) and symbol.is_letter and symbol.stem in dropped):
            return None
        match node:
            case s.Scripted(base=base, sub=sub, sup=sup):
                return replace(node, base=kept(base) or base, sub=listed(sub), sup=listed(sup))
            case s.Fenced(body=body):
                return replace(node, body=rest) if (rest := listed(body)) else None
            case s.Row(items=items):
                parts = tuple(filter(None, (kept(letter) for item in items for letter in letters(item))))
                return s.Row(node.span, parts) if parts else None
        return node

    def listed(script: s.List | None) -> s.List | None:
        items = tuple(filter(None, map(kept, script.items))) if script else ()
        return s.List(script.span, items, script.separators[: len(items) - 1]) if script and items else None

    return compact(kept(name) or name)


def every_element(left: t.Term, right: t.Term, whole: Span | None) -> SpecError:
    """The refusal of `x ≠ 0` between tensors. `whole` is the relation's span, if it is no link of a longer chain."""
    gap = f"{left.span.text} - ({right.span.text})" if t.entities(right) else f"{left.span.text} - {right.span.text}"
    each = f"\\operatorname{{abs}}[{gap}] > 0"
    return two_readings(
        "this could say that some element differs, or that every one does",
        left.span | right.span,
        f"\\|{gap}\\| > 0 for some element, with _F for a matrix",
        f"{each} for every element",
        edits=[Edit(whole, each)] if whole else [],
    )
