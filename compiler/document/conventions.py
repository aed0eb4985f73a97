"""What pages write in more than one sense, or leave out, spelled as a spec must have it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from eqc.compiler.elaborate.names.scopes import unwrap
from eqc.grammar import syntax as s

from . import calculus, spellings
from .ranks import Form, Ranks
from .slices import Piece, Slice, index_letters
from .symbols import (
    NOWHERE,
    Key,
    Kind,
    Mention,
    bound_letters,
    bracketed,
    fence_of,
    items_of,
    listed,
    mention_in,
    mentions,
    rewritten,
    row,
    word,
    word_of,
)

_ONES = s.Glyph(NOWHERE, "1", bold=True)


class Conventions:
    def __init__(self, own: Slice, ranks: Ranks) -> None:
        self.slice, self.ranks, self.choices = own, ranks, own.choices

    def spelled_out(self, node: s.Node) -> s.Node:
        return rewritten(node, self._node)

    def _node(self, node: s.Node) -> s.Node:
        match node:
            case s.Row(items=items) if items:
                for step in (
                    self._words,
                    self._of_row,
                    self._operators,
                    self._chain_rule,
                    self._sums,
                    self._from_zero,
                    self._dot_products,
                    self._biases,
                    _tidied,
                ):
                    items = tuple(step(items))
                return replace(node, items=items)
            case s.Command(name="frac"):
                return self._fraction(node)
            case s.Fenced(opening="\\{", body=s.List(items=(s.Row(),))):
                return replace(node, opening="(", closing=")")
            case Mention(key=key) if node.fence and key.kind == Kind.FUNCTION and not key.is_declared:
                return rewritten(
                    node, lambda part: listed(*node.arguments) if node.fence and part == node.fence.body else part
                )
        return node

    def _words(self, items: Sequence[s.Node]) -> list[s.Node]:
        found = list[s.Node]()
        for item, following in zip(items, [*items[1:], None], strict=True):
            fence, after = fence_of(item), fence_of(following)
            if fence and fence.opening == "|" and self.ranks.form(items_of(fence.body)) == Form.MATRIX:
                self.choices.assume("bars round a matrix are its determinant")
                determinant = bracketed(word("det"), bracketed(*items_of(fence.body)))
                item = replace(item, base=determinant) if isinstance(item, s.Scripted) else determinant
            elif word_of(item) == "nabla" and not getattr(item, "sub", None) and isinstance(following, Mention):
                item = self._with_variable(item, following)
            elif word_of(item) == "softmax" and after and self.ranks.form(items_of(after.body)) == Form.MATRIX:
                by_columns = self.choices.holds("softmax is of each column", "softmax is of each row")
                item = word("colsoftmax" if by_columns else "rowsoftmax")
            elif word_of(item) == "N" and after and len(after.body.items) > 1 and isinstance(item, s.Glyph):
                found.append(item)
                continue
            elif found and word_of(found[-1]) == "N" and isinstance(item, s.Fenced) and item.body.items[1:]:
                item = self._with_variance(item)
            found.append(item)
        return found

    def _with_variable(self, nabla: s.Node, name: Mention) -> s.Node:
        """∇f is by the one argument that f was defined with, or by the one name that it is made of."""
        piece = self.slice.pieces.get(name.key, [None])[0]
        if piece is None or name.brackets or name.key.kind != Kind.VALUE:
            return nabla
        arguments = piece.source.left.arguments if piece.source else ()
        variables = [x.key for x in map(mention_in, arguments) if x] or self.slice.inputs(name)
        if len(variables) != 1:
            return nabla
        return s.Scripted(
            NOWHERE, s.Mark(NOWHERE, "nabla"), listed(Mention(NOWHERE, variables[0])), getattr(nabla, "sup", None)
        )

    def _with_variance(self, arguments: s.Fenced) -> s.Fenced:
        *first, last = arguments.body.items
        name, choice = mention_in(last), "the last argument of 𝒩 is a "
        is_open = name and name.key.stem.text == "sigma" and not name.power
        if name and is_open and self.choices.holds(choice + "deviation", choice + "variance"):
            last = row(replace(name, power=listed(s.Number(NOWHERE, "2"))))
        return replace(arguments, body=replace(arguments.body, items=(*first, last)))

    def _of_row(self, items: Sequence[s.Node]) -> list[s.Node]:
        """∂/∂xᵀ of a row is that of its column."""
        first, *rest = items
        found = calculus.slope(first)
        is_turned = found and not found.of and len(found.by) == 1 and spellings.is_transpose(found.by[0].power)
        if is_turned and len(list(calculus.terms(rest))) == 1 and self.ranks.form(rest) == Form.ROW:
            return [first, bracketed(s.Scripted(NOWHERE, bracketed(*rest), sup=spellings.TRANSPOSE))]
        return list(items)

    def _operators(self, items: Sequence[s.Node]) -> list[s.Node]:
        """Brackets that show how far each ∂/∂x reaches."""
        for position, item in reversed(list(enumerate(items))):
            found, rest = calculus.slope(item), items[position + 1 :]
            if (
                not found
                or found.of
                or not rest
                or word_of(rest[0]) in ("sum", "prod", "int")
                or calculus.slope(rest[0])
            ):
                continue
            end = self._reach(rest)
            whole = [item, *(rest[:1] if end == 1 and not isinstance(rest[0], s.Command) else [bracketed(*rest[:end])])]
            is_last = end == len(rest) or word_of(rest[end]) in ("+", "-")
            items = [*items[:position], *(whole if is_last else [bracketed(*whole)]), *rest[end:]]
        return list(items)

    def _reach(self, rest: Sequence[s.Node]) -> int:
        """To the end of the term, or to another derivative. An input alone is seldom all that is meant."""
        ends = (k for k, x in enumerate(rest) if k and (word_of(x) in ("+", "-", "⊙", "d") or calculus.slope(x)))
        end, name = next(ends, len(rest)), mention_in(rest[0])
        first = 2 if isinstance(rest[0], s.Glyph | s.Scripted) and not fence_of(rest[0]) else 1
        is_input = name is not None and not name.brackets and name.key not in self.slice.pieces
        if first < end and not is_input and self.choices.holds("a derivative takes only the first factor after it"):
            return first
        return end

    def _chain_rule(self, items: Sequence[s.Node]) -> list[s.Node]:
        """A product of derivatives that meet in a tensor."""
        found = list[s.Node]()
        for item in items:
            before = [x for x in found[-2:] if word_of(x) != "·"][-1:]
            if (
                before
                and self._meet(before[0], item)
                and self.choices.holds("a product of derivatives is the chain rule's contraction")
            ):
                del found[-1 if found[-1] is before[0] else -2 :]
                item = bracketed(word("contract"), s.Fenced(NOWHERE, "(", listed(*_links(before[0]), item), ")"))
            found.append(item)
        return found

    def _meet(self, first: s.Node, second: s.Node) -> bool:
        a, b = calculus.slope(_links(first)[-1]), calculus.slope(second)
        if not (a and b and a.of and b.of and len(a.by) == len(b.by) == 1):
            return False
        middle = a.by[0] if a.by == b.of else b.by[0] if b.by == a.of else None
        return middle is not None and bool(self.ranks.form([middle]))

    def _sums(self, items: Sequence[s.Node]) -> list[s.Node]:
        """A spec's Σ takes the terms that show its index, but not the sign before it."""
        for position, item in enumerate(items):
            rest = items[position + 1 :]
            if (
                word_of(item) == "sum"
                and len(list(calculus.terms(rest))) > 1
                and not any(word_of(x) == "sum" for x in rest)
            ):
                _, end = next(calculus.terms(rest))
                letters = index_letters([item])
                if not letters & index_letters(rest[end:]) and self.choices.holds("a sum takes the whole of its row"):
                    return [*items[: position + 1], bracketed(*rest)]
        return list(items)

    def _from_zero(self, items: Sequence[s.Node]) -> list[s.Node]:
        """A spec counts the elements of a vector from 1."""
        found = list(items)
        for position, item in enumerate(items):
            start = unwrap(item.sub) if isinstance(item, s.Scripted) and item.sub and bound_letters(item) else None
            if isinstance(start, s.Chain) and getattr(unwrap(start.operands[-1]), "text", "") == "0":
                later = partial(_one_later, bound_letters(item)[0].key)
                found[position + 1 :] = [rewritten(other, later) for other in found[position + 1 :]]
        return found

    def _dot_products(self, items: Sequence[s.Node]) -> list[s.Node]:
        found = list(items)
        for position in reversed(range(1, len(items) - 1)):
            first, sign, second = found[position - 1 : position + 2]
            is_applied = position > 1 and isinstance(found[position - 2], s.Glyph)
            if (
                word_of(sign) == "·"
                and not is_applied
                and all(self.ranks.form([x]) == Form.COLUMN for x in (first, second))
            ):
                is_elementwise = self.choices.holds("· multiplies element by element")
                turned = [s.Scripted(NOWHERE, s.Fenced(NOWHERE, "{", listed(first), "}"), sup=spellings.TRANSPOSE)]
                if isinstance(first, s.Fenced):
                    turned = [s.Scripted(NOWHERE, first, sup=spellings.TRANSPOSE)]
                found[position - 1 : position + 1] = [first, s.Operator(NOWHERE, "⊙")] if is_elementwise else turned
        return found

    def _biases(self, items: Sequence[s.Node]) -> list[s.Node]:
        spans = list(calculus.terms(items))
        forms = [self.ranks.form(items[start:end]) for start, end in spans] if spans[1:] else []
        found = list(items)
        for (start, end), form in reversed(list(zip(spans, forms, strict=False))):
            if form == Form.COLUMN and Form.MATRIX in forms and end - start == 1:
                if self.choices.holds("a vector is added to each column", "a vector is added to each row"):
                    found[start:end] = [items[start], s.Scripted(NOWHERE, _ONES, sup=spellings.TRANSPOSE)]
                else:
                    found[start:end] = [_ONES, s.Scripted(NOWHERE, bracketed(items[start]), sup=spellings.TRANSPOSE)]
        return found

    def _fraction(self, fraction: s.Command) -> s.Node:
        top, bottom = map(items_of, fraction.arguments)
        sign = next((k for k, item in enumerate(bottom) if word_of(item) == "partial"), 0)
        if sign and word_of(top[0]) == "partial":  # ∂y / (T ∂x)
            factor = row(*(item for item in bottom[:sign] if word_of(item) != "·"))
            inner = self._fraction(replace(fraction, arguments=(fraction.arguments[0], row(*bottom[sign:]))))
            return bracketed(s.Command(NOWHERE, "frac", (row(s.Number(NOWHERE, "1")), factor)), inner)
        if (found := calculus.slope(fraction)) is None or not found.of or len(found.by) != 1:
            return fraction
        if word_of(top[0]) == "partial" and (explicit := self._explicit(found.of, found.by[0])):
            subject, variable = explicit
            return replace(fraction, arguments=(row(top[0], bracketed(subject)), row(bottom[0], variable)))
        return fraction

    def _explicit(self, of: Sequence[s.Node], by: Mention) -> tuple[s.Node, Mention] | None:
        """∂ of a call, or of one step of a recurrence, may hold everything else fixed. Then it is by a copy."""
        name = mention_in(row(*of))
        if name is None or by.indices or (by.key.is_declared and by.written is None):
            return None
        subject: s.Node = name
        if name.key in self.slice.pieces and not name.brackets:
            piece = self.slice.pieces[name.key][0]
            if not self.slice.is_recurrent(name.key) or piece.left.indices != name.indices or self._has_call(by):
                return None
            subject = piece.body
            choice = "∂ of a step of a recurrence holds the earlier steps fixed"
        elif name.brackets:
            choice = "∂ of a function holds its other arguments fixed"
        else:
            return None
        direct = [x.key for x in mentions(subject)]
        is_indirect = any(by.key in self.slice.behind(Mention(NOWHERE, key))[1:] for key in direct)
        if by.key not in direct or not is_indirect or not self.choices.holds(choice):
            return None
        copy = replace(by.key, label=by.key.label + "alone", is_declared=False)
        self.slice.keys[copy] = None
        self.slice.pieces[copy] = [Piece(Mention(NOWHERE, copy), row(replace(by, power=None)))]

        def copied(node: s.Node) -> s.Node:
            return replace(node, key=copy, written=None) if isinstance(node, Mention) and node.key == by.key else node

        return rewritten(subject, copied), replace(by, key=copy, written=None)

    def _has_call(self, by: Mention) -> bool:
        """A step that also has ∂f(…)/∂w writes the explicit part so, and means the whole by ∂h/∂w."""
        found = calculus.slopes(self.slice.at.nodes)
        subjects = (mention_in(row(*x.of)) for x in found if x.of and by.key in (name.key for name in x.by))
        return any(name and name.brackets for name in subjects)


def _one_later(letter: Key, node: s.Node) -> s.Node:
    def later(index: s.Node) -> s.Node:
        name = mention_in(index)
        return row(name, s.Operator(NOWHERE, "+"), s.Number(NOWHERE, "1")) if name and name.key == letter else index

    if not isinstance(node, Mention) or node.key.is_declared:
        return node
    count = node.key.family
    return replace(node, indices=(*node.indices[:count], *map(later, node.indices[count:])))


def _links(node: s.Node) -> tuple[s.Node, ...]:
    """The derivatives of a contraction, or else the node itself."""
    inside = items_of(node.body) if isinstance(node, s.Fenced) else ()
    if len(inside) == 2 and word_of(inside[0]) == "contract" and isinstance(inside[1], s.Fenced):
        return tuple(map(unwrap, inside[1].body.items))
    return (node,)


def _tidied(items: Sequence[s.Node]) -> list[s.Node]:
    """A name that is no function multiplies the bracket after it."""
    found = list[s.Node]()
    for item in reversed(items):
        found.append(bracketed(item) if found and _could_be_called(item, fence_of(found[-1])) else item)
    return found[::-1]


def _could_be_called(name: s.Node, fence: s.Fenced | None) -> bool:
    if not isinstance(name, Mention) or name.brackets or fence is None or fence.body.separators:
        return False
    is_own = not (name.key.bold or name.key.is_capital) and any(x.key == name.key for x in mentions(fence))
    return fence.opening == "[" or (fence.opening == "(" and (is_own or mention_in(fence.body) is not None))
