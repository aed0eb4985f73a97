"""The user's names as they are written, the prelude's words that they do not hide, and new names that are free."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, product

from sympy import Expr

from eqc.compiler.elaborate.formulas import Formulas
from eqc.compiler.elaborate.names.scopes import (
    Entity,
    EntityKind,
    Name,
    Pattern,
    Stem,
    is_one_glyph,
    label_text,
    stem_of,
    superscript_items,
    unwrap,
)
from eqc.compiler.elaborate.resolve.clauses import read_pieces
from eqc.compiler.ir.program import Axis
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, SpecError
from eqc.grammar.vocabulary import GREEK

from . import layout_tree

_LOWER, _UPPER = [*"uvzasrgqwcb", "xi", "zeta", "eta", "psi"], [*"UVZGSRQCBJ", "Psi", "Xi", "Lambda"]
_INDICES = "jkmnlpqrstabcuvwgh"
_MARKS = {"*": "*", "-": "−", "+": "+", "infty": "∞", "dagger": "†"}


class Spelling:
    def __init__(self, formulas: Formulas) -> None:
        self.formulas, self.source, self.scope = formulas, formulas.source, formulas.scope
        self._clauses = ChainMap(dict(formulas.clauses), formulas.prelude.clauses)
        self._is_mapped: dict[Entity, bool] = {}
        first: dict[tuple[Name, bool], Entity] = {}
        for entity in self.scope.all():
            first.setdefault((entity.name, entity.bold), entity)
        self.visible = list(first.values())
        self.entities = {
            e.key: e for e in reversed(self.visible) if e in formulas.clauses or e.kind == EntityKind.COUNT
        }
        self.uses_bold = any(entity.bold for entity in self.entities.values())
        text = re.sub(r"%.*|^\s*(train|import|section)\b.*", "", self.source.text, flags=re.MULTILINE)
        bare = re.sub(
            r"\\(operatorname|mathrm|text|tag|begin|end)\{[^{}]*\}|\\[A-Za-z]+|\b[a-z]{3,}\b(?![}_,])", " ", text
        )
        self._used = {Stem(letter) for letter in bare} | {
            Stem(n) for n, x in GREEK.items() if x in text or f"\\{n}" in text
        }
        self._taken = {entity.name.stem for entity in self.scope.all()}

    def word(self, text: str, font: str = "") -> layout_tree.Name | None:
        """A word of the prelude, unless the spec hides it."""
        stem = Stem(text, font)
        found = next((entity for entity in self.scope.all() if entity.name == Name(stem)), None)
        return layout_tree.Name(stem) if found in self.formulas.prelude.own(stem) else None

    def needed(self, text: str, font: str = "") -> layout_tree.Name:
        if word := self.word(text, font):
            return word
        raise SpecError(
            Diagnostic(
                Code.UNSUPPORTED,
                f"the derivative needs the prelude's {text}, which the spec hides; give yours another name",
            )
        )

    def function(self, key: str) -> Entity:
        return self.entities.get(key) or next(entity for entity in self.formulas.prelude.all() if entity.key == key)

    def is_mapped(self, function: Entity) -> bool:
        if function not in self._is_mapped:
            self._is_mapped[function] = read_pieces(self._clauses[function])[0].maps_over_elements
        return self._is_mapped[function]

    def name(
        self,
        entity: Entity,
        items: Sequence[layout_tree.Node] = (),
        examples: Sequence[layout_tree.Node] = (),
        rank: int = 0,
    ) -> layout_tree.Name:
        """With these indices, of which there are enough for its labels. `rank` axes are left."""
        clause, rest = self._clauses.get(entity, [None])[0], list(items)
        raised = superscript_items(clause.symbol.sup)[0] if clause and clause.symbol.sup else ()
        written = (
            [x for x in (*raised, *clause.symbol.sub) if not any(x is i for i in clause.indices)] if clause else []
        )
        above, below = (list(_script(part, rest, written)) for part in (entity.name.sup, entity.name.sub))
        (above if entity.example_above else below).extend(examples)
        twin = any(other.name == entity.name and other is not entity for other in self.entities.values())
        stem = entity.name.stem
        is_word = stem.text in GREEK and stem.text not in entity.greek
        is_letter = is_one_glyph(stem.text) and not is_word
        plain = twin or not self.uses_bold or not is_letter or stem.text == "I" or bool(stem.font)
        bold = (entity.bold and (twin or rank > 0 or entity.kind == EntityKind.FUNCTION)) or (rank > 0 and not plain)
        return layout_tree.Name(stem, bold, (*below, *rest), tuple(above), entity.fenced, is_word=is_word)

    def example(self, primes: int) -> Stem:
        letters = (
            e.name.stem for e in self.scope.all() if e.kind == EntityKind.EXAMPLE and e.name.stem.primes == primes
        )
        if stem := next(letters, None):
            return stem
        raise SpecError(
            Diagnostic(
                Code.LIMIT, "the derivative needs more than three indices over the examples, and the language has three"
            )
        )

    def new(self, hint: str, matrix: bool) -> Stem:
        """A name for a value that has none. A function's local keeps its letter, if the spec can spare it."""
        wished = [Stem(hint)] if is_one_glyph(hint) and hint not in self.entities and hint not in "ideIT" else []
        wished = [
            stem
            for stem in wished
            if not any(stem.text == loop.index.name for e in self.formulas.program.equations for loop in e.loops)
        ]
        pool = [Stem(text) for text in (_UPPER if matrix else _LOWER)]
        marked = (
            replace(stem, accents=(accent,), primes=primes)
            for primes in count()
            for accent, stem in product(("tilde", "hat", "check"), pool)
        )
        primed = (replace(stem, primes=primes) for stem in wished for primes in range(3))
        return self._take(chain(primed, (stem for stem in pool if stem not in self._used), marked))

    def accented(self, stem: Stem, accent: str) -> Stem:
        return self._take(replace(stem, accents=(*stem.accents, accent), primes=stem.primes + k) for k in count())

    def _take(self, stems: Iterable[Stem]) -> Stem:
        stem = next(stem for stem in stems if stem not in self._taken)
        self._taken.add(stem)
        return stem

    def lettered(self, line: layout_tree.Line, free: Sequence[Axis]) -> layout_tree.Line:
        """Give each index its own letter, or another if that would hide a name or be taken for a label."""
        stems = {node.stem for node in layout_tree.walk(line) if isinstance(node, layout_tree.Name)}
        labels = (part for e in self.visible if e.name.stem in stems for part in (*e.name.sub, *e.name.sup) if part)
        avoided = stems | {Stem(x) for label in labels for x in (label, label[0])}
        avoided |= {
            e.name.stem for e in self.visible if e.kind in (EntityKind.EXAMPLE, EntityKind.SIZE, EntityKind.COUNT)
        } | {Stem("e")}

        def with_letter(known: Mapping[Expr, Stem], index: Expr, example: bool) -> dict[Expr, Stem]:
            others = (Stem(letter, primes=k) for k in count() for letter in _INDICES)
            free = (stem for stem in chain([letter_of(index)], others) if stem not in avoided)
            letters = map(self.example, count()) if example else free
            return {**known, index: next(stem for stem in letters if stem not in known.values())}

        def visit(node: layout_tree.Node, known: Mapping[Expr, Stem]) -> layout_tree.Node | None:
            if isinstance(node, layout_tree.Index):
                return (
                    None
                    if node.silent and known[node.symbol] == self.example(0)
                    else layout_tree.Name(known[node.symbol])
                )
            for bound in node.ranges if isinstance(node, layout_tree.Big) else ():
                assert isinstance(bound.index, layout_tree.Index)
                known = with_letter(known, bound.index.symbol, bound.example)
            return layout_tree.mapped(node, lambda child: visit(child, known))

        known: dict[Expr, Stem] = {}
        for axis in free:
            known = with_letter(known, axis.index, axis.is_example)
        return layout_tree.mapped(line, lambda child: visit(child, known))


def letter_of(index: Expr) -> Stem:
    text, _, marks = index.name.replace("'", "_prime").partition("_")
    return Stem(text if is_one_glyph(text) else "j", primes=marks.count("prime"))


def _script(pattern: Pattern, items: list[layout_tree.Node], written: list[s.Node]) -> Iterator[layout_tree.Node]:
    """Takes from `items` for each index, and from the `written` labels for each label."""
    for label in pattern:
        if label is None:
            yield items.pop(0)
        spelled = ""
        while label and len(spelled) < len(label):
            node = unwrap(written.pop(0)) if written else None
            spelled += (node and label_text(node)) or label
            if isinstance(node, s.Glyph):
                yield layout_tree.Name(stem_of(node), is_word=node.text in GREEK and not node.is_greek)
            elif isinstance(node, s.Operator | s.Mark):
                yield layout_tree.Sign(_MARKS[node.text], "\\" + node.text if isinstance(node, s.Mark) else node.text)
            else:
                yield layout_tree.Sign(getattr(node, "text", node.span.text if node else label))
