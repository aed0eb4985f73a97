"""What a step may take for granted: its own conditions, the rows that it follows from, and what was said nearby."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from eqc.compiler.elaborate.names.scopes import unwrap
from eqc.grammar import syntax as s

from . import calculus, ranges
from .choices import Choices, Unreadable
from .outlines import is_one_term
from .page import Formula
from .resolution import Document
from .roles import COMPARISONS
from .slices import Slice, index_letters
from .symbols import (
    NOWHERE,
    Key,
    Kind,
    Mention,
    bracketed,
    fence_of,
    latex,
    mention_in,
    mentions,
    rewritten,
    row,
    shown,
    walk,
    with_children,
    word,
    word_of,
)

_NO_SHARES = ("x", "z", "theta", "beta")
_LOOK_BACK, _MOST_STATED = 40, 3
_MIRRORED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}


def chain_of(formula: Formula) -> s.Chain | None:
    nodes = [member.node for member in formula.members]
    is_plain = all(relation.text in COMPARISONS[:6] for relation in formula.relations)
    if not (is_plain and formula.relations and all(node and not isinstance(node, s.List) for node in nodes)):
        return None
    return s.Chain(formula.span, tuple(filter(None, nodes)), tuple(formula.relations))


def conditions(document: Document, formula: Formula, sides: Sequence[s.Node], choices: Choices) -> Iterator[s.Node]:
    """Those after it, the bounds on its indices in its sentence, and perhaps a case that the words before it name."""
    if document.is_constrained(formula):
        raise Unreadable("an extremum under constraints is not understood", formula.span)
    if formula.unread_condition:
        message = f'the condition "{formula.unread_condition}" is not understood'
        raise Unreadable(message, formula.span, "state it with `eqc: assume`")
    letters, stated = set(ranges.free_letters(sides)), [x for x in formula.conditions if isinstance(x, s.Chain)]
    for chain in filter(None, map(chain_of, document.sentence_of(formula))):
        if _is_case(chain) and set() < _names(chain) <= letters and _names(chain) not in map(_cases_of, stated):
            stated.append(chain)
    for other in document.lead_of(formula):
        names = _cases_of(case) if (case := chain_of(other)) else None
        if (
            case
            and names
            and names <= letters
            and names not in map(_cases_of, stated)
            and choices.holds(other.span.text)
        ):
            stated.append(case)
    is_counted = any(word_of(node) == "dots" for node in walk(formula.conditions))
    for chain in stated:
        sign, name = chain.relations[0].text, mention_in(chain.operands[0])
        if sign == "=" and name and name.key in letters and is_counted:
            yield replace(chain, relations=(replace(chain.relations[0], text="≥"),))
        elif sign == "∈" and name and name.key in letters and (members := fence_of(unwrap(chain.operands[1]))):
            first, *others = members.body.items
            is_run = members.opening == "\\{" and any(word_of(unwrap(item)) == "dots" for item in others)
            at_most = (s.Operator(NOWHERE, "≤"),)
            if is_run:
                yield s.Chain(chain.span, (first, chain.operands[0]), at_most)
            if is_run and word_of(unwrap(others[-1])) != "dots":
                yield s.Chain(chain.span, (chain.operands[0], others[-1]), at_most)
        elif sign not in ("∈", "∼"):
            pairs = zip(chain.operands, chain.relations, chain.operands[1:], strict=False)
            yield from (_test(left, relation, right) for left, relation, right in pairs)


def _test(left: s.Node, relation: s.Operator, right: s.Node) -> s.Chain:
    """A number stands on the right, since a spec reads `1 \\le t, t \\le T` as one range."""
    if relation.text in _MIRRORED and not any(mentions(left)):
        return s.Chain(relation.span, (right, left), (replace(relation, text=_MIRRORED[relation.text]),))
    return s.Chain(relation.span, (left, right), (relation,))


def _cases_of(chain: s.Chain) -> set[Key] | None:
    """The letters that it compares with each other. A second such condition is that of another case."""
    return _names(chain) if len(_names(chain)) > 1 else None


def _is_case(chain: s.Chain) -> bool:
    """`i = j` is one, and `i = 1` may only begin a count."""
    return chain.relations[0].text != "=" or all(mention_in(side) for side in chain.operands)


def _names(chain: s.Chain) -> set[Key]:
    return {name.key for name in mentions(chain) if name.key.kind != Kind.SIZE}


def premises(document: Document, formula: Formula, own: Slice) -> Iterator[s.Chain]:
    """Each begins with its formula's own first member, by which one that has turned out unreadable is known."""
    for earlier in document.argument.parts[formula].hypotheses:
        if (chain := chain_of(earlier)) is None or own.is_broken(chain.operands[0]):
            own.choices.doubt(f"it follows from line {earlier.span.line}, which could not be read")
        else:
            own.choices.assume(f"line {earlier.span.line} holds")
            yield chain
    values = {key for key in own.keys if key.kind == Kind.VALUE}
    yield from (chain for chain in document.assumed.get(formula.section, ()) if not _names(chain).isdisjoint(own.keys))
    for other in document.conditions_near(formula):
        if (chain := chain_of(other)) is None or own.is_broken(chain.operands[0]):
            continue
        if _names(chain) <= index_letters([chain, *own.bodies()]):
            continue
        chain = with_children(chain, lambda side: rewritten(side, partial(_in_type_of, values)))
        is_value = other.is_inline and chain.relations[0].text == "=" and mention_in(chain.operands[0])
        is_example = is_value and not (other.sentence == formula.sentence and other.number < formula.number)
        choice = f"{other.span.text} holds, as line {other.span.line} says"
        if _names(chain) <= values and not is_example and own.choices.holds(choice):
            yield chain


def _in_type_of(keys: set[Key], node: s.Node) -> s.Node:
    """In a sentence, authors forget that a name is bold."""
    if not isinstance(node, Mention) or node.key in keys or (bold := replace(node.key, bold=True)) not in keys:
        return node
    return replace(node, key=bold)


def stated_before(document: Document, formula: Formula, sides: Sequence[s.Node]) -> Iterator[s.Chain]:
    """For each term of the sides that an earlier display works out, the latest such equation, from end to end.

    None has its own left side or another's on its right, so they cannot contradict each other.
    """
    texts, taken = [_printed(side) for side in sides], dict[str, str]()
    for earlier in reversed(document.page.formulas[max(0, formula.number - _LOOK_BACK) : formula.number]):
        chain = None if earlier.is_inline or earlier.section != formula.section else chain_of(earlier)
        if not chain or any(sign.text != "=" for sign in chain.relations) or not is_one_term(chain.operands[0]):
            continue
        left, right = _printed(chain.operands[0]), _printed(chain.operands[-1])
        is_apart = left not in right and not any(x in right or left in x + y for x, y in taken.items())
        if is_apart and any(left in text for text in texts) and len(taken) < _MOST_STATED:
            taken[left] = right
            yield s.Chain(chain.span, (chain.operands[0], chain.operands[-1]), chain.relations[:1])


def _printed(node: s.Node) -> str:
    return f" {latex(node)} "


def adding_up(own: Slice, sides: Sequence[s.Node]) -> Iterator[s.Node]:
    """Pages seldom say that a target or a set of shares adds up to 1."""
    for node in (node for node in walk(sides) if isinstance(node, s.Row)):
        for _, end in calculus.terms(node.items):
            sign, name = (None, *node.items[:end])[-2:]
            if not (sign and word_of(sign) == "sum" and isinstance(name, Mention) and name.is_plain and name.indices):
                continue
            is_share = name.key.stem.text not in _NO_SHARES and name.key not in own.pieces and not name.key.is_declared
            if is_share and own.choices.holds(f"{shown(name.key)} adds up to 1"):
                yield s.Chain(NOWHERE, (row(sign, name), row(s.Number(NOWHERE, "1"))), (s.Operator(NOWHERE, "="),))


def away_from_kinks(own: Slice, sides: Sequence[s.Node]) -> list[s.Node]:
    """At a kink there is no derivative, and any value that a page gives it is a convention."""
    gaps = list[s.Node]()
    for node in (node for node in walk([*sides, *own.bodies()]) if isinstance(node, s.Row)):
        for item, following in zip_longest(node.items, node.items[1:]):
            arguments = fence.body.items if (fence := fence_of(following)) else ()
            if word_of(item) in ("max", "min") and len(arguments) == 2:
                gaps.append(row(bracketed(arguments[0]), s.Operator(NOWHERE, "-"), bracketed(arguments[1])))
            elif word_of(item) == "ReLU" and arguments:
                gaps.append(arguments[0])
            elif isinstance(item, s.Fenced) and item.opening == "|":
                gaps.append(item.body.items[0])

    def named(node: s.Node) -> s.Node:
        is_formal = isinstance(node, Mention) and node.key.kind == Kind.FORMAL
        return (
            replace(node, key=replace(node.key, kind=Kind.VALUE)) if is_formal and isinstance(node, Mention) else node
        )

    differentiates = any(calculus.slopes(sides)) or any(name.primes for name in mentions(sides))
    if not (gaps and differentiates and own.choices.holds("no derivative is taken at a kink")):
        return []
    sizes = (row(word("abs"), bracketed(own.add(rewritten(gap, named)))) for gap in gaps)
    return [s.Chain(NOWHERE, (size, row(s.Number(NOWHERE, "0"))), (s.Operator(NOWHERE, ">"),)) for size in sizes]
