"""Whether each name is a number, a vector or a matrix: from what is stated, and then from use. Never from a verdict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import IntEnum

from eqc.compiler.elaborate.names.scopes import unwrap
from eqc.grammar import syntax as s

from . import calculus, spellings
from .symbols import BINDING, Key, Kind, Mention, fence_of, items_of, mention_in, mentions, word_of

_NUMBERS = ("alpha", "gamma", "eta", "lambda", "sigma", "tau", "rho", "kappa", "n", "m", "t", "k", "N", "T")
"""The letters that are taken for vectors only if they are transposed."""
_OF_MATRICES, _TO_NUMBERS = ("tr", "Tr", "trace", "det"), ("E", "D", "I", "1")
_PASSES = 4


class Form(IntEnum):
    SCALAR = 0
    COLUMN = 1
    MATRIX = 2
    ROW = 3

    @property
    def rank(self) -> int:
        return 1 if self is Form.ROW else int(self)

    @property
    def transposed(self) -> Form:
        return {Form.COLUMN: Form.ROW, Form.ROW: Form.COLUMN}.get(self, self)


_PRODUCTS = {
    (Form.MATRIX, Form.MATRIX): Form.MATRIX, (Form.MATRIX, Form.COLUMN): Form.COLUMN,
    (Form.ROW, Form.MATRIX): Form.ROW, (Form.ROW, Form.COLUMN): Form.SCALAR, (Form.COLUMN, Form.ROW): Form.MATRIX,
    (Form.COLUMN, Form.COLUMN): Form.SCALAR,
}  # fmt: skip


class Ranks:
    def __init__(
        self, stated: Mapping[Key, int], equations: Sequence[Sequence[s.Node]], usual: Mapping[Key, int]
    ) -> None:
        """Each of the `equations` lists sides that have one shape. What they leave open has its `usual` rank."""
        self.known = dict(stated)
        self._propagate(equations)
        if usual.keys() - self.known.keys():
            self.known = {**usual, **self.known}
            self._propagate(equations)

    def _propagate(self, equations: Sequence[Sequence[s.Node]]) -> None:
        for _ in range(_PASSES):
            before = len(self.known)
            for sides in equations:
                self._alike([items_of(side) for side in sides])
            if len(self.known) == before:
                return

    def of(self, key: Key) -> int:
        return self.known.get(key, 0)

    def form(self, items: Sequence[s.Node]) -> Form | None:
        """That of a row. None if it may be anything."""
        return self._alike([items[start:end] for start, end in calculus.terms(items)], is_sum=True)

    def _alike(self, parts: Sequence[Sequence[s.Node]], is_sum: bool = False) -> Form | None:
        forms = [self._product(part) if is_sum else self.form(part) for part in parts]
        widest = max(filter(None, forms), key=lambda form: form.rank, default=None)
        if widest is None:
            return None if None in forms or not forms else Form.SCALAR
        for part in (part for part, form in zip(parts, forms, strict=True) if form is None):
            self._expect(part, widest)
        return widest

    def _factors(self, items: Sequence[s.Node]) -> list[tuple[s.Node, Form | None]]:
        found, at = list[tuple[s.Node, Form | None]](), 0
        while at < len(items):
            item, at = items[at], at + 1
            derivative = calculus.slope(item)
            if derivative and not derivative.of:
                order = 2 if isinstance(item, s.Scripted) and item.sup else len(derivative.by)
                return [*found, (item, self._derivative(items[at:], derivative.by[:1] * order))]
            if word_of(item) in ("argmax", "argmin") and (variable := next(mentions(getattr(item, "sub", None)), None)):
                self.form(items[at:])
                return [*found, (item, self._mention(variable))]
            if word_of(item) == "nabla" and at < len(items):
                found.append((item, self._gradient(item, items[at])))
                at += 1 + bool(fence_of(items[at]) and items[at + 1 :] and fence_of(items[at + 1]))
                continue
            if word_of(item) in ("⊙", "∘"):
                return [(item, self._alike([items[: at - 1], items[at:]]))]
            if isinstance(item, s.Glyph | s.Scripted) and at < len(items) and self._is_function(item):
                argument = items[at : at + 1] if fence_of(items[at]) else items[at:]
                found.append((item, self._applied(word_of(item), argument)))
                at += len(argument)
            elif word_of(item) not in (*BINDING, "int", "lim", "·", "×", "/", "d", "dots"):
                found.append((item, self._item(item)))
        return found

    def _gradient(self, nabla: s.Node, subject: s.Node) -> Form | None:
        """That of ∇f(x), with no variable below. It is of a number, at a vector."""
        if isinstance(subject, Mention):
            self._learn(subject, 0)
            for argument in map(items_of, subject.arguments[:1]):
                self._expect(argument, Form.COLUMN)
        if getattr(nabla, "sup", None):
            return Form.MATRIX
        is_turned = spellings.is_transpose(getattr(getattr(subject, "brackets", None), "sup", None))
        return Form.ROW if is_turned else Form.COLUMN

    def _is_function(self, item: s.Node) -> bool:
        base = item.base if isinstance(item, s.Scripted) else item
        is_big = word_of(item) in BINDING and bool(getattr(item, "sub", None))
        return isinstance(base, s.Glyph) and not is_big and base.text not in ("d", "e", "pi", "delta") and not base.bold

    def _product(self, items: Sequence[s.Node]) -> Form | None:
        factors = self._factors(items)
        for position, (item, form) in enumerate(factors):
            if form is None and (name := mention_in(item)) and not name.power and name.key.stem.text not in _NUMBERS:
                before = next((other for _, other in reversed(factors[:position]) if other), None)
                after = factors[position + 1][1] if factors[position + 1 :] else None
                if (
                    name.key.is_capital
                    and not name.brackets
                    and (before in (Form.ROW, Form.MATRIX) or after in (Form.COLUMN, Form.MATRIX))
                ):
                    self._learn(name, 2)
                elif before in (Form.ROW, Form.MATRIX) and position == len(factors) - 1:
                    self._learn(name, 1)
                factors[position] = item, self._item(item)
        result: Form | None = Form.SCALAR
        for form in filter(None, (form for _, form in factors)):
            result = _PRODUCTS.get((result, form), form) if result else form
        is_open = any(form is None for _, form in factors) and not any(form for _, form in factors)
        if result == Form.ROW and factors[-1][1] is None and fence_of(factors[-1][0]):
            self._expect([factors[-1][0]], Form.COLUMN)
        return None if is_open else result

    def _item(self, item: s.Node) -> Form | None:
        match item:
            case Mention():
                return self._mention(item)
            case s.Scripted(base=base, sub=sub, sup=sup):
                if (fence := fence_of(item)) and sub and fence.opening in "([":
                    self._item(base)
                    return Form.SCALAR
                if isinstance(base, s.Glyph):
                    self.form(items_of(sup) if sup else ())
                if spellings.is_transpose(sup) and self._item(base) is None:
                    self._expect([base], Form.COLUMN)
                form = self._item(base)
                return form.transposed if form and spellings.is_transpose(sup) else form
            case s.Fenced(opening="‖", body=body):
                if self.form(items_of(body)) is None:
                    self._expect(items_of(body), Form.COLUMN)
                return Form.SCALAR
            case s.Fenced(opening="⟨", body=body):
                for part in (items_of(part) for part in body.items if self.form(items_of(part)) is None):
                    self._expect(part, Form.COLUMN)
                return Form.SCALAR
            case s.Fenced(opening=opening, body=body):
                forms = [self.form(items_of(part)) for part in body.items]
                is_determinant = opening == "|" and forms[0] == Form.MATRIX
                return Form.SCALAR if is_determinant else Form.COLUMN if forms[1:] else forms[0]
            case s.Command(arguments=(first, *others)):
                if derivative := calculus.slope(item):
                    return self._derivative(derivative.of, derivative.by)
                for other in others:
                    if self.form(items_of(other)) is None and (name := mention_in(other)):
                        self._learn(name, 0)
                return self.form(items_of(first))
            case s.Glyph(text="I", bold=True):
                return Form.MATRIX
            case s.Glyph(bold=True):
                return None
            case s.Grid(kind="matrix", rows=rows):
                return Form.MATRIX if rows[1:] and rows[0][1:] else Form.ROW if rows[0][1:] else Form.COLUMN
            case s.Grid(kind="cases", rows=rows):
                return self._alike([items_of(cells[0]) for cells in rows if cells])
        return Form.SCALAR

    def _mention(self, name: Mention) -> Form | None:
        key, forms = name.key, [self.form(items_of(argument)) for argument in name.arguments]
        if key.kind in (Kind.SIZE, Kind.DENSITY):
            return Form.SCALAR
        power = name.power or getattr(name.brackets, "sup", None)
        if name.primes and forms:
            self._learn(name, 0)
        if key not in self.known:
            is_inverse = power is not None and [word_of(x) or getattr(x, "text", "") for x in items_of(power)][:2] == [
                "-",
                "1",
            ]
            if key.bold and key.kind != Kind.FUNCTION:
                self.known[key] = 2 if key.is_capital else 1
            elif (rank := self._of_estimated(key)) is not None:
                self.known[key] = rank
            elif spellings.is_transpose(power):
                self._learn(name, 2 if key.is_capital else 1)
            elif is_inverse and key.is_capital and key.stem.text not in _NUMBERS:
                self._learn(name, 2)
            elif len(name.indices) > key.family and not key.is_declared:
                self._learn(name, 0)
        if key not in self.known or (name.primes and forms):
            return forms[0] if name.primes and forms else None
        form = Form(max(0, min(2, self.known[key] - self._elements(name))))
        return form.transposed if spellings.is_transpose(power) else form

    def _of_estimated(self, key: Key) -> int | None:
        """An estimate has the shape of what it estimates."""
        if key.stem.accents != ("hat",) or key.kind != Kind.VALUE:
            return None
        plain = replace(key, stem=replace(key.stem, accents=()), label="")
        return self.known.get(plain, self.known.get(replace(plain, bold=True)))

    def _elements(self, name: Mention) -> int:
        kept = (index for index in name.indices[name.key.family :] if not isinstance(unwrap(index), s.Colon))
        left_off = 0 if name.key.is_declared else max(0, name.key.family - len(name.indices))
        return len(list(kept)) - left_off + len(getattr(getattr(name.brackets, "sub", None), "items", ()))

    def _learn(self, name: Mention, rank: int) -> None:
        self.known.setdefault(name.key, rank + self._elements(name))

    def _derivative(self, of: Sequence[s.Node], by: Sequence[Mention]) -> Form | None:
        subject, forms = self.form(of), [self._mention(name) for name in by]
        if None in forms:
            return None
        return Form(min(2, sum(form.rank for form in (subject, *forms) if form)))

    def _applied(self, function: str, argument: Sequence[s.Node]) -> Form | None:
        fence = fence_of(argument[0]) if len(argument) == 1 else None
        parts = [items_of(part) for part in fence.body.items] if fence else [argument]
        forms = [self.form(part) for part in parts]
        if function == "N" and parts[1:]:
            if forms[-1] == Form.MATRIX:
                for part in (part for part, form in zip(parts[:-1], forms, strict=False) if form is None):
                    self._expect(part, Form.COLUMN)
            return Form.SCALAR if parts[2:] else Form.COLUMN if forms[-1] == Form.MATRIX else forms[0]
        if forms[0] is None and function in (*_OF_MATRICES, "softmax", "diag"):
            self._expect(parts[0], Form.MATRIX if function in _OF_MATRICES else Form.COLUMN)
            forms[0] = self.form(parts[0])
        if isinstance(argument[0], s.Scripted) and fence and argument[0].sub:
            return Form.SCALAR
        if function in ("diag", "Var", "Cov"):
            return {Form.COLUMN: Form.MATRIX, Form.MATRIX: Form.COLUMN}.get(forms[0] or Form.SCALAR, forms[0])
        if function == "contract":
            return None
        is_number = function in _OF_MATRICES or (function in _TO_NUMBERS and function != "E")
        form = Form.SCALAR if is_number else Form.COLUMN if function == "vec" else self.form(parts[0])
        return form.transposed if form and fence and spellings.is_transpose(getattr(argument[0], "sup", None)) else form

    def _expect(self, items: Sequence[s.Node], form: Form) -> None:
        """Give that form to the last thing in each term that can have it."""
        for term in (items[start:end] for start, end in calculus.terms(items)):
            if self._product(term) is not None:
                continue
            if not calculus.has_sign(term):
                is_spread = form == Form.MATRIX and any(word_of(item) in ("Var", "Cov") for item in term)
                any(self._takes(item, Form.COLUMN if is_spread else form, bool(term[1:])) for item in reversed(term))
            elif not term[1:] and (derivative := calculus.slope(term[0])) and len(derivative.by) == 1:
                self._learn(derivative.by[0], form.rank)

    def _takes(self, item: s.Node, form: Form, is_factor: bool) -> bool:
        if isinstance(item, Mention):
            is_number = item.key.stem.text in _NUMBERS and not item.brackets and is_factor
            if item.key in self.known or item.key.kind in (Kind.SIZE, Kind.DENSITY) or is_number or item.power:
                return False
            self._learn(item, 2 if item.key.is_capital and is_factor and not item.brackets else form.rank)
            return True
        fence = fence_of(item)
        if isinstance(item, s.Command) and item.name == "frac":
            inside = items_of(item.arguments[0])
        elif fence and fence.opening in "([" and not fence.body.separators:
            inside = items_of(fence.body)
        else:
            return False
        if is_open := self.form(inside) is None:
            self._expect(inside, form)
        return is_open
