"""An occurrence and a new name in; the edits that write it there out. Its bold, its indices and its power stay."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from eqc.compiler.elaborate.names.scopes import Pattern, Symbol, as_symbol, is_one_glyph, label_text
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Edit, Source, Span, SpecError
from eqc.grammar.keywords import Keyword
from eqc.grammar.macros import DEFINERS
from eqc.grammar.parse import parse_atoms
from eqc.grammar.scan import atoms_in
from eqc.grammar.typeset import compact, formula
from eqc.grammar.vocabulary import GREEK

from .analysis import Occurrence

_DEFINERS = "|".join(map(re.escape, sorted(DEFINERS)))


def label_of(pattern: Pattern) -> str:
    return "".join(part or "" for part in pattern)


def label_in(symbol: Symbol) -> str:
    """All its subscript, as a label."""
    return "".join(label_text(item) or "" for item in symbol.sub)


def read_name(text: str) -> Symbol | None:
    """What a user gives as a name. Bare letters are one word, or the Greek letter that they spell."""
    try:
        atoms = atoms_in(Span(Source("", text), 0, len(text)))
        items = parse_atoms(atoms, Keyword.NONE).items if atoms and "%" not in text else ()
    except (SpecError, RecursionError):
        return None
    symbol = as_symbol(items[0]) if len(items) == 1 else None
    if symbol is None or symbol.base is None or not all(map(label_text, symbol.sub)):
        return None
    is_word = symbol.base.run and symbol.base.text not in GREEK
    return replace(symbol, base=replace(symbol.base, run=False, font="upright" if is_word else symbol.base.font))


def written(occurrence: Occurrence, with_superscript: bool = False) -> str:
    """Its name alone, without indices."""
    symbol = occurrence.symbol
    label = "".join(_typed(symbol.sub[k]) for k in _label_positions(occurrence))
    above = f"^{{{compact(symbol.sup)}}}" if with_superscript and occurrence.above and symbol.sup else ""
    return formula(symbol.base) + "'" * occurrence.primes + (f"_{_braced(label.strip())}" if label else "") + above


def respelled(occurrence: Occurrence, new: Symbol) -> Iterator[Edit]:
    old = occurrence.symbol
    assert old.base and new.base
    if (old.base.text, old.stem.font, old.base.accents) != (new.base.text, new.stem.font, new.base.accents):
        yield _letter(old.base, new.base)
    positions = _label_positions(occurrence)
    if (occurrence.label if positions else "", occurrence.primes) != (label_in(new), new.stem.primes):
        indices = [item for k, item in enumerate(old.sub) if k not in positions]
        scripts = "'" * (old.stem.primes - occurrence.primes + new.stem.primes) + _subscript(new.sub, indices)
        scripts += f"^{_braced(compact(old.sup))}" if old.sup else ""
        yield Edit(Span(old.span.source, old.base.span.end, max(old.span.end, old.base.span.end)), scripts)


def _label_positions(occurrence: Occurrence) -> range:
    texts = [label_text(item) or "?" for item in occurrence.symbol.sub]
    runs = (range(start, end) for start, end in combinations(range(len(texts) + 1), 2))
    return next((run for run in runs if "".join(texts[run.start : run.stop]) == occurrence.label), range(0))


def _typed(item: s.Node) -> str:
    text = compact(item).replace("\\operatorname", "\\text")
    return f"{text} " if re.search(r"\\[a-zA-Z]+$", text) else text


def _subscript(label: Sequence[s.Node], indices: Sequence[s.Node]) -> str:
    parts = ["".join(map(_typed, label))] if label else []
    parts += map(_typed, indices)
    are_letters = all(isinstance(item, s.Glyph) for item in indices) and all(not x.isdigit() for x in parts[1:])
    text = ("" if are_letters else ", ").join(parts).strip()
    return f"_{_braced(text)}" if text else ""


def _braced(text: str) -> str:
    return text if len(text) == 1 else f"{{{text}}}"


def _letter(old: s.Glyph, new: s.Glyph) -> Edit:
    """Where it can, it changes only the letter, and leaves the author's own commands round it."""
    bare = replace(new, bold=False, font="", accents=())
    are_letters = all(len(x.text) == 1 or x.is_greek for x in (old, new)) and is_one_glyph(new.text)
    is_alike = (old.font, old.accents) == (new.font, new.accents) and not (old.bold and new.is_greek > old.is_greek)
    letter = formula(replace(old, bold=False, font="", accents=()))
    for span in filter(None, (old.span, _macro_body(old.span))) if are_letters and is_alike else ():
        atoms = atoms_in(span)
        if len(found := [atom for atom in atoms if atom.text == letter]) == 1:
            character = (x.text for x in atoms if x.span == found[0].span)  # such as 𝐖, which is several atoms
            return _fitted(found[0].span, "".join(formula(bare) if x == letter else x for x in character))
    text = formula(replace(new, bold=old.bold))
    return _fitted(old.span, text if "\\operatorname" in old.span.text else text.replace("\\operatorname", "\\mathrm"))


def _macro_body(use: Span) -> Span | None:
    """The rest of the line that defines the macro, if `use` is one and its own file defines it."""
    pattern = rf"(?:{_DEFINERS})\*?\s*\{{?{re.escape(use.text)}(?![a-zA-Z])(.*)"
    found = re.search(pattern, use.source.text) if use.text.startswith("\\") else None
    return Span(use.source, *found.span(1)) if found else None


def _fitted(span: Span, text: str) -> Edit:
    """So that it does not run into a command beside it, and is all of a script that has no braces."""
    before, after = span.source.text[max(0, span.start - 40) : span.start], span.source.text[span.end : span.end + 1]
    if before.endswith(("^", "_")) and "{" in text:
        return Edit(span, f"{{{text}}}")
    opening = " " if text[0].isalpha() and re.search(r"\\[a-zA-Z]+$", before) else ""
    closing = " " if after.isalpha() and re.search(r"\\[a-zA-Z]+$", text) else ""
    return Edit(span, opening + text + closing)


def applied(text: str, edits: Sequence[Edit]) -> str | None:
    """None if two of them overlap."""
    parts, end = list[str](), 0
    for edit in sorted(edits, key=lambda edit: (edit.span.start, edit.span.end)):
        if edit.span.start < end:
            return None
        parts += [text[end : edit.span.start], edit.text]
        end = edit.span.end
    return "".join(parts) + text[end:]
