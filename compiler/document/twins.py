"""Names that are parts of one another by their letters: the rows, columns and entries of a matrix, and a mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import Stem
from eqc.grammar import syntax as s

from . import calculus, spellings
from .evidence import Evidence, Quality
from .slices import Piece, Slice, index_letters
from .symbols import (
    NOWHERE,
    Key,
    Kind,
    Mention,
    bound_letters,
    bracketed,
    mention_in,
    mentions,
    row,
    shown,
    walk,
    word,
    word_of,
)

_I, _J = (row(Mention(NOWHERE, Key(Stem(letter)))) for letter in "ij")
_SPECTRA = ("d", "lambda", "sigma")
"""The letters whose numbers are a matrix's diagonal, unless a reading says otherwise."""
_COLUMNS = "uvqe"
"""The letters whose vectors are a matrix's columns, unless a reading says otherwise."""


def relate_twins(own: Slice, evidence: Evidence, statements: Sequence[s.Node]) -> None:
    """Define what follows from another name of the slice."""
    varied = {name.key for found in calculus.slopes(statements) for name in found.by}
    values = [key for key in own.keys if key.kind == Kind.VALUE and not key.is_declared]
    for whole in (key for key in values if key.is_capital and not key.family):
        stem = replace(whole.stem, text=whole.stem.text.lower())
        part = next((key for key in values if (key.stem, key.label) == (stem, whole.label) and key.family), None)
        indexed = (x.key for x in mentions([*statements, *own.bodies()]) if len(x.indices) == 1 and not x.key.bold)
        entries = next((key for key in indexed if (key.stem, key.label) == (stem, whole.label)), None)
        is_spectrum = entries is not None and stem.text in _SPECTRA
        is_diagonal = Quality.DIAGONAL in evidence.qualities(whole, own.at)
        if whole not in own.pieces and (
            is_diagonal or (is_spectrum and not own.choices.holds(f"{shown(whole)} is full"))
        ):
            _diagonal(own, whole, entries)
        elif part and part not in own.pieces:
            _rows(own, whole, part, part in varied and whole not in own.pieces)
        elif part and whole not in own.pieces and not own.is_recurrent(part):
            _rows(own, whole, part, True)
    for part in (key for key in values if key.family == 1 and not key.bold and key not in own.pieces):
        if (whole := replace(part, family=0)) in values and not _is_transposed(part, [*statements, *own.bodies()]):
            _elements(own, whole, part)
    for key in (key for key in values if key.stem.accents and key not in own.pieces):
        plain = replace(key.stem, accents=())
        if (base := next((x for x in own.keys if (x.stem, x.label) == (plain, key.label)), None)) is None:
            continue
        if not (key.stem.accents == ("bar",) and _mean(own, key, base, statements)):
            own.choices.doubt(f"{shown(key)} may be made of {shown(base)} in a way that was not read")


def _is_transposed(key: Key, parts: Sequence[s.Node]) -> bool:
    return any(name.key == key and spellings.is_transpose(name.power) for name in mentions(parts))


def _elements(own: Slice, whole: Key, part: Key) -> None:
    """Elsewhere the page may number vectors with this letter."""
    text = shown(whole)
    if whole not in index_letters(own.bodies()) and not own.choices.holds(
        f"{text} with an index is no element of {text}"
    ):
        own.pieces[part] = [Piece(Mention(NOWHERE, part, (_I,)), row(Mention(NOWHERE, whole, (_I,))))]


def _mean(own: Slice, key: Key, base: Key, statements: Sequence[s.Node]) -> bool:
    """A bar is the mean over the first index, if some sum shows how far that runs."""
    parts = [*statements, *own.bodies()]
    indices = next((name.indices for name in mentions(parts) if name.key == base and name.indices), ())
    first = mention_in(indices[0]) if indices else None
    sums = (node for node in walk(parts) if isinstance(node, s.Scripted) and word_of(node) == "sum" and node.sup)
    sign = next((node for node in sums if first and first in bound_letters(node)), None)
    if sign is None or sign.sup is None:
        return False
    share = s.Command(NOWHERE, "frac", (row(s.Number(NOWHERE, "1")), sign.sup.items[0]))
    own.pieces[key] = [Piece(Mention(NOWHERE, key, indices[1:]), row(share, sign, Mention(NOWHERE, base, indices)))]
    own.choices.assume(f"{shown(key)} is the mean of {shown(base)}")
    return True


def _diagonal(own: Slice, whole: Key, entries: Key | None) -> None:
    entries = entries or replace(whole, label=whole.label + "diagonal", bold=False, family=1)
    own.keys[entries] = None
    diagonal = row(word("diag"), bracketed(Mention(NOWHERE, entries)))
    own.pieces[whole] = [Piece(Mention(NOWHERE, whole), diagonal)]
    own.choices.assume(f"{shown(whole)} is diagonal")


def _rows(own: Slice, whole: Key, part: Key, from_parts: bool) -> None:
    small, large = shown(part), shown(whole)
    is_turned = False
    if part.family == 1:
        usual, other = ("columns", "rows") if part.stem.text in _COLUMNS else ("rows", "columns")
        is_other = own.choices.holds(
            f"the {small} are the {other} of {large}", f"the {small} are the {usual} of {large}"
        )
        is_turned = (usual == "columns") != is_other
    entry, element = Mention(NOWHERE, whole, (_J, _I) if is_turned else (_I, _J)), Mention(NOWHERE, part, (_I, _J))
    left, right = (entry, element) if from_parts else (element, entry)
    own.pieces[left.key] = [Piece(left, row(right))]
