"""The many ways in which pages spell what the language has one spelling for."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import Scope, Stem, Symbol, as_symbol, label_text, unwrap
from eqc.grammar import syntax as s
from eqc.grammar.vocabulary import GREEK

from .symbols import NOWHERE, bracketed, fence_of, items_of, listed, row, word, word_of

WORDS = {
    "Softmax": "softmax", "SoftMax": "softmax", "relu": "ReLU", "Relu": "ReLU", "RELU": "ReLU", "sigmoid": "sig",
    "Sigmoid": "sig", "Trace": "tr", "Diag": "diag", "var": "Var", "cov": "Cov", "Concat": "concat", "sgn": "sign",
    "Det": "det", "Tanh": "tanh", "Softplus": "softplus", "Vec": "vec", "vec": "vec", "prod": "contract", "KL": "KL",
}  # fmt: skip
ACRONYMS = ("RSS", "MSE", "SSE", "SSR", "ELBO", "NLL", "MLE")
TRANSPOSE = listed(s.Mark(NOWHERE, "top"))
NORMAL = s.Glyph(NOWHERE, "N", font="cal")
DIVERGENCE = s.Scripted(NOWHERE, s.Glyph(NOWHERE, "D"), listed(word("KL")))
_SPACES = {*(Stem(letter, "cal") for letter in "XYZSA"), Stem("Theta"), Stem("Omega")}
_MOMENTS = {"E": s.Glyph(NOWHERE, "E", font="blackboard"), "V": word("Var")}


def transposing(script: s.List) -> s.List | None:
    """`^T` and `^{-T}` with the one sign, so that no T is taken for a name."""
    *sign, last = items_of(script)
    if (
        word_of(last) not in ("T", "top")
        or isinstance(last, s.Scripted)
        or [word_of(x) for x in sign] not in ([], ["-"])
    ):
        return None
    return listed(row(*sign, s.Mark(NOWHERE, "top")))


def is_transpose(script: s.List | None) -> bool:
    return script is not None and transposing(script) == TRANSPOSE


def is_reals(node: s.Node) -> bool:
    base = node.base if isinstance(node, s.Scripted) else node
    return isinstance(base, s.Glyph) and base.text == "R" and base.font == "blackboard"


def as_printed(items: Sequence[s.Node]) -> Iterator[s.Node]:
    """Braces do not show. A script on them goes to the last thing inside, or round it if that has one."""
    for item in items:
        group = fence_of(item)
        if not (
            group and group.opening == "{" and len(group.body.items) == 1 and isinstance(group.body.items[0], s.Row)
        ):
            yield item
            continue
        *first, last = as_printed(group.body.items[0].items)
        yield from first
        if not isinstance(item, s.Scripted):
            yield last
        elif not isinstance(last, s.Scripted):
            yield replace(item, base=last)
        elif (last.sup and item.sup) or (last.sub and item.sub):
            yield replace(item, base=bracketed(last))
        else:
            yield replace(last, sub=last.sub or item.sub, sup=last.sup or item.sup, primes=last.primes + item.primes)


def respelled(item: s.Node) -> Iterator[s.Node]:
    """⟨x⟩ is an expectation, and an integral over a sample space is over all values."""
    fence = fence_of(item)
    if fence and fence.opening == "⟨" and not fence.body.separators:
        below, above = (item.sub, item.sup) if isinstance(item, s.Scripted) else (None, None)
        yield s.Scripted(item.span, _MOMENTS["E"], below) if below else _MOMENTS["E"]
        brackets = replace(fence, opening="[", closing="]")
        yield s.Scripted(item.span, brackets, sup=above) if above else brackets
    elif isinstance(item, s.Scripted) and word_of(item) == "int" and item.sub and not item.sup:
        name = as_symbol(item.sub)
        yield item.base if name and name.stem in _SPACES and not (name.sub or name.sup) else item
    else:
        yield item


def without_sets(brackets: s.Node) -> s.Node:
    """The data in `L(\\beta; \\{x_n\\}_{n=1}^N)` only say what it depends on."""
    if not isinstance(brackets, s.Fenced):
        return brackets
    items, marks = list(brackets.body.items), list(brackets.body.separators)
    while items[1:] and (fence := fence_of(unwrap(items[-1]))) and fence.opening == "\\{":
        items.pop(), marks.pop()
    return replace(brackets, body=replace(brackets.body, items=tuple(items), separators=tuple(marks)))


def with_both_signs(fraction: s.Command) -> s.Command:
    """A ∂ above a name alone has one below it too."""
    top, bottom = fraction.arguments
    is_short = items_of(top) and word_of(items_of(top)[0]) == "partial" and as_symbol(bottom)
    return replace(fraction, arguments=(top, row(items_of(top)[0], *items_of(bottom)))) if is_short else fraction


def with_differential_signs(fraction: s.Command, split: Callable[[s.Node], list[s.Node]]) -> s.Command:
    """The d of dy/dx is upright, so that it is no name."""
    lines = list(map(split, fraction.arguments))
    if not (
        all(line and word_of(line[0]) == "d" and not getattr(line[0], "sub", None) for line in lines) and lines[1][1:]
    ):
        return fraction

    def upright(item: s.Node) -> s.Node:
        if word_of(item) != "d":
            return item
        return s.Scripted(item.span, word("d"), sup=item.sup) if isinstance(item, s.Scripted) else word("d")

    top, bottom = lines
    return replace(fraction, arguments=(row(upright(top[0]), *top[1:]), row(*map(upright, bottom))))


def builtin(
    item: s.Node, symbol: Symbol, following: s.Node | None, named: Container[tuple[Stem, bool]], scope: Scope
) -> s.Node | None:
    """`item` as the language spells it, if it is one of the language's own names. `named` are what the page defines."""
    stem, fence = symbol.stem, fence_of(following)
    text, count = WORDS.get(stem.text, stem.text), len(fence.body.items) if fence else 0

    def spelled(glyph: s.Node) -> s.Node:
        return replace(item, base=glyph) if isinstance(item, s.Scripted) else glyph

    if text == "KL" or (text == "D" and "KL" in "".join(label_text(x) or "" for x in symbol.sub)):
        return DIVERGENCE
    if text == "N" and count > 1 and (stem.font == "cal" or not symbol.sub):
        return spelled(NORMAL)
    if text in _MOMENTS and fence and (stem.font == "blackboard" or (text == "E" and not stem.accents)):
        is_defined = (stem, symbol.bold) in named and stem.font != "blackboard"
        return None if is_defined and fence.opening == "(" else spelled(_MOMENTS[text])
    if stem.font == "blackboard" and text != "P":
        return item
    if len(text) > 1 and text not in GREEK:
        is_known = text in ("const", "constant") or (text != "Pr" and scope.find(replace(symbol, stem=Stem(text))))
        return spelled(word(text)) if is_known else None
    if stem == Stem("O", "cal") and fence:
        return item
    if (stem, symbol.bold) in named or stem.accents or stem.font or stem.primes:
        return None
    is_euler = text == "e" and symbol.sup and not (symbol.sub or symbol.bold or is_transpose(symbol.sup))
    is_pi = text == "pi" and not (
        symbol.sub
        or symbol.bold
        or (fence and fence.opening == "(")
        or (symbol.sup and fence_of(items_of(symbol.sup)[0]))
    )
    is_delta = text == "delta" and len(symbol.sub) == 2 and not symbol.sup and all(map(as_symbol, symbol.sub))
    if text in ("O", "o") and fence and not (symbol.sub or symbol.bold or fence.body.separators):
        return item
    if text == "I" and not (fence and fence.body.separators):
        return spelled(s.Glyph(NOWHERE, "I", bold=True))
    return item if is_euler or is_pi or is_delta or text in "01" else None
