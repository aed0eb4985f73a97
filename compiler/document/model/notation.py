"""What pages write in two senses, and a spec refuses. Each is spelled out in the sense that a reading chooses."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from eqc.compiler.document import calculus, spellings
from eqc.compiler.document.page import Page
from eqc.compiler.document.ranks import Form
from eqc.compiler.document.symbols import NOWHERE, bracketed, fence_of, items_of, listed, rewritten, word, word_of
from eqc.compiler.elaborate.names.scopes import as_symbol, label_text
from eqc.grammar import syntax as s

from . import words
from .entries import Entry, is_dots
from .names import Forms

_ONES = s.Glyph(NOWHERE, "1", bold=True)


@dataclass(frozen=True)
class Convention:
    question: str
    usual: str
    other: str
    subject: str = ""
    """A sentence with this word may say which is meant. The usual sense is by rows."""


SOFTMAX = Convention(
    "along which axis this softmax runs", "softmax is of each row", "softmax is of each column", "softmax"
)
BIAS = Convention(
    "how this vector is added to a matrix", "it is added to each row", "it is added to each column", "bias"
)
MATRICES = Convention("how these matrices are joined", "the matrices stand side by side", "the matrices are stacked")
VECTORS = Convention("how these vectors are joined", "the vectors are stacked", "the vectors stand side by side")


class Notation:
    """One entry, in the reading that takes the other sense of the conventions in `unusual`."""

    def __init__(self, entry: Entry, page: Page, forms: Forms, unusual: Collection[Convention]) -> None:
        self.page, self.formula, self.forms, self.unusual = page, entry.formula, forms, unusual
        self.scope = forms.names.inside(entry.statement)
        self.open = dict[Convention, str]()
        """Those that it met and that no words settle, each with the sense that it took."""
        self._settled = list[str]()
        statement = rewritten(entry.statement, self._node)
        assert isinstance(statement, s.Statement)
        fitted = (f"{sense}, as the shapes need" for sense in self.open.values())
        self.entry = replace(entry, statement=statement, notes=(*entry.notes, *dict.fromkeys(self._settled), *fitted))

    def _is_usual(self, convention: Convention) -> bool:
        said = (
            words.direction(self.page, self.formula, convention.subject) if convention.subject and self.formula else ""
        )
        is_usual = said == "row" if said else convention not in self.unusual
        sense = convention.usual if is_usual else convention.other
        if said:
            self._settled.append(f"{sense}, as the page says")
        else:
            self.open[convention] = sense
        return is_usual

    def _node(self, node: s.Node) -> s.Node:
        """A comment's functions are the language's, and mean what they do in a spec."""
        if not isinstance(node, s.Row):
            return node
        items = self._biases(node.items)
        return replace(node, items=tuple(self._joins(self._softmaxes(items)) if self.formula else items))

    def _form(self, *items: s.Node) -> Form | None:
        return self.forms.of(items, self.scope)

    def _is_call(self, name: s.Node | None, function: str) -> bool:
        return isinstance(name, s.Glyph) and name.text == function and not self.forms.names.mention(name, self.scope)

    def _softmaxes(self, items: Sequence[s.Node]) -> list[s.Node]:
        found = list(items)
        for position, (item, following) in enumerate(pairwise(items)):
            fence = fence_of(following)
            if fence and self._is_call(item, "softmax") and self._form(*items_of(fence.body)) == Form.MATRIX:
                found[position] = word("rowsoftmax" if self._is_usual(SOFTMAX) else "colsoftmax")
        return found

    def _joins(self, items: Sequence[s.Node]) -> list[s.Node]:
        found = list[s.Node]()
        for item in items:
            before = found[-1] if found else None
            is_call = self._is_call(before, "concat")
            if isinstance(item, s.Fenced) and set(item.body.separators) == {","}:
                is_list = item.opening == "[" and not self._takes_arguments(before)
                forms = {self._form(*items_of(part)) for part in item.body.items if not is_dots(part)} - {None}
                if (is_call and forms == {Form.MATRIX}) or (is_list and forms == {Form.COLUMN}):
                    is_beside = self._is_usual(MATRICES) if is_call else not self._is_usual(VECTORS)
                    found = found[:-1] if is_call else found
                    item = _side_by_side(item.body) if is_beside else bracketed(word("concat"), item)
            found.append(item)
        return found

    def _takes_arguments(self, item: s.Node | None) -> bool:
        symbol = as_symbol(item) if item else None
        return bool(symbol and (match := self.scope.find(symbol)) and match.entity.is_callable)

    def _biases(self, items: Sequence[s.Node]) -> list[s.Node]:
        """A name of one row or one column is repeated to fill the matrix that it is added to."""
        found, spans = list(items), list(calculus.terms(items))
        if not spans[1:] or not any(self._is_matrix(items[start:end]) for start, end in spans):
            return found
        for start, end in reversed(spans):
            name = items[start]
            if end - start == 1 and as_symbol(name) and word_of(name) not in ("0", "1"):
                sizes = list(map(label_text, self.forms.stated(name, self.scope)))
                if len(sizes) == 2 and sizes.count("1") == 1:
                    found[start:end] = [_ONES, name] if sizes[0] == "1" else [name, transposed(_ONES)]
                elif self._form(name) == Form.COLUMN:
                    is_row = self._is_usual(BIAS)
                    found[start:end] = [_ONES, transposed(name)] if is_row else [name, transposed(_ONES)]
        return found

    def _is_matrix(self, term: Sequence[s.Node]) -> bool:
        is_thin = not term[1:] and "1" in map(label_text, self.forms.stated(term[0], self.scope))
        return not is_thin and self._form(*term) == Form.MATRIX


def _side_by_side(parts: s.List) -> s.Grid:
    return s.Grid(NOWHERE, "matrix", (tuple(listed(part) for part in parts.items),))


def transposed(name: s.Node) -> s.Node:
    if isinstance(name, s.Scripted) and not (name.sup or name.primes):
        return replace(name, sup=spellings.TRANSPOSE)
    return s.Scripted(NOWHERE, name if isinstance(name, s.Glyph) else bracketed(name), sup=spellings.TRANSPOSE)
