"""Divides a formula into its equations: rows that go on are joined, and those side by side are parted."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from eqc.grammar.macros import take_argument, take_delimited
from eqc.grammar.scan import Atom, words_of
from eqc.grammar.token_kinds import JOINING, TokenKind

from .reader import DISPLAYS
from .typography import CLOSING, OPENING, kind_of, outermost, ungrouped

_LAYOUTS = re.compile(rf"(?:{DISPLAYS}|aligned|alignedat|split|gathered|multlined|subequations)\*?")
_TEXTS = ("\\text", "\\textrm", "\\textit", "\\mbox", "\\mathrm", "\\textnormal", "\\textbf")
_ARROWS = ("\\to", "\\rightarrow", "\\longrightarrow", "\\leadsto")
_CONNECTIVE = re.compile(r"and|or|where|with|if|for|when|as|so|thus|hence|then|since|because|by|s\.t\.?|i\.e\.?", re.I)
_REASON = re.compile(r"\(?(since|because|by|using|apply|as|from)\b", re.I)
_RANGE = re.compile(r"(for( all| every| each| any| some)?|if|when|whenever|provided( that)?|as)$", re.I)
_CONDITION = re.compile(r"\b(for|if|when|given|provided|assum\w+|unless|otherwise|at)\b", re.I)
_GAPS = (TokenKind.SPACE, TokenKind.QUAD)
_BARS = ("|", "\\vert", "\\mid")
_ASIDE = re.compile(r"\b(where|with)$", re.I)


@dataclass
class Equation:
    """`members` has one more than `relations`. The first is empty if it goes on from an earlier display."""

    members: list[list[Atom]] = field(default_factory=lambda: [[]])
    relations: list[list[Atom]] = field(default_factory=list)
    conditions: list[tuple[str, list[Atom]]] = field(default_factory=list)
    """Each with the words before it. It has no atoms if it is in words alone."""
    words: str = ""
    """Those just before it, in the formula."""
    arrow: str = ""
    """⇒ or ⇔, if it is said to follow from the equation before it."""
    is_aside: bool = False
    """It follows a "where"."""
    tag: str = ""
    label: str = ""


@dataclass
class _Cell:
    """A stretch of a row between gaps, commas, words and arrows."""

    atoms: list[Atom] = field(default_factory=list)
    words: str = ""
    arrow: str = ""
    separator: Atom | None = None


@dataclass
class _Row:
    atoms: list[Atom] = field(default_factory=list)
    tag: str = ""
    label: str = ""


def equations(atoms: list[Atom]) -> list[Equation]:
    """The macros in `atoms` have been expanded."""
    found: list[Equation] = []
    waiting = _Cell()
    for row in _rows(atoms):
        _take_number(row)
        case, count = _take_case(row), len(found)
        for position, cell in enumerate(_cells(ungrouped(row.atoms))):
            cell.words, cell.arrow = f"{waiting.words} {cell.words}".strip(), cell.arrow or waiting.arrow
            waiting = _Cell()
            if position and _REASON.match(cell.words) and not _has(cell.atoms, *_ARROWS):
                break
            if cell.atoms:
                _place(cell, found, starts_row=not position)
            elif position and found and _CONDITION.search(cell.words):
                found[-1].conditions.append((cell.words, []))
            elif cell.arrow or not position or _CONNECTIVE.fullmatch(cell.words):
                waiting = cell
        if case and found[count:]:
            found[count].conditions.append(case)
        if found:  # a label may have a row to itself
            found[-1].tag, found[-1].label = found[-1].tag or row.tag, found[-1].label or row.label
    return list(map(_as_density, found))


def _as_density(equation: Equation) -> Equation:
    """`y | x \\sim D` is p(y | x) = D."""
    left, signs = equation.members[0], [atom for relation in equation.relations for atom in relation]
    bars = [atom for _, atom in outermost(left) if atom.text in _BARS]
    if len(bars) == 1 and [atom.text for atom in signs] == ["\\sim"] and bars[0] not in (left[0], left[-1]):
        equation.members[0] = [Atom("p", left[0].span), Atom("(", left[0].span), *left, Atom(")", left[-1].span)]
        equation.relations = [[Atom("=", signs[0].span)]]
    return equation


def rows(atoms: list[Atom]) -> list[str]:
    """In LaTeX, without their alignment and their labels."""
    spelled = (
        "".join(f"{x.written} " if x.text[1:].isalpha() else x.written for x in row.atoms) for row in _rows(atoms)
    )
    return [text.strip() for text in spelled if text.strip()]


def _place(cell: _Cell, found: list[Equation], starts_row: bool) -> None:
    last = found[-1] if found else None
    if last and not cell.arrow and _is_condition(cell, last, starts_row):
        if last.conditions and cell.separator and not cell.words:
            last.conditions[-1][1].extend([cell.separator, *cell.atoms])
        else:
            last.conditions.append((cell.words, [atom for atom in cell.atoms if atom.text != "\\forall"]))
        return
    if not last or cell.arrow or not _goes_on(last, cell, starts_row):
        is_aside = bool(_ASIDE.search(cell.words)) or bool(last and last.is_aside and not starts_row)
        found.append(last := Equation(words=cell.words, arrow=cell.arrow, is_aside=is_aside))
    elif cell.separator:
        last.members[-1].append(cell.separator)
    at = 0
    for start, end in _relations(cell.atoms):
        last.members[-1] += cell.atoms[at:start]
        if last.members[-1] or not last.relations:
            last.relations.append(cell.atoms[start:end])
            last.members.append([])
        at = end
    last.members[-1] += cell.atoms[at:]


def _is_condition(cell: _Cell, last: Equation, starts_row: bool) -> bool:
    if not (last.relations and last.members[-1]) or _ASIDE.search(cell.words):
        return False
    if _RANGE.search(cell.words) or cell.atoms[0].text == "\\forall":
        return True
    if starts_row or kind_of(cell.atoms[0]) in JOINING or cell.words not in ("", "and"):
        return False
    signs = ["".join(atom.text for atom in cell.atoms[start:end]) for start, end in _relations(cell.atoms)]
    if last.conditions:
        return "=" not in signs or _is_count(cell.atoms)
    is_equation = any(atom.text == "=" for relation in last.relations for atom in relation)
    return is_equation and bool(signs) and "\\sim" not in signs and ("=" not in signs or _is_count(cell.atoms))


def _is_count(atoms: list[Atom]) -> bool:
    """The `k = 1` of `k = 1, \\dots, K`."""
    return bool(re.fullmatch(r"[ijklmnt] ?= ?\d.*", words_of(atoms)))


def _goes_on(last: Equation, cell: _Cell, starts_row: bool) -> bool:
    """A row that starts with a minus, and has a relation of its own, is a new equation."""
    before, first = last.members[-1], cell.atoms[0]
    relations = _relations(cell.atoms)
    if (relations and relations[0][0] == 0) or (not before and not cell.words):
        return True
    if cell.words or last.conditions:
        return False
    dangles = kind_of(before[-1]) in JOINING and before[-1].text not in ("!", "*")
    starts = kind_of(first) in JOINING and first.text != "-"
    if dangles or starts or not last.relations or not relations:
        return True
    return sum((atom.text in OPENING) - (atom.text in CLOSING) for atom in before) > 0


def _has(atoms: list[Atom], *texts: str) -> bool:
    return any(atom.text in texts for atom in atoms)


def _relations(atoms: list[Atom]) -> list[tuple[int, int]]:
    """Where each starts and ends. One may be several atoms: `:=`, or `\\overset{d}{=}`."""
    found = list[tuple[int, int]]()
    for position, atom in outermost(atoms):
        if found and position < found[-1][1]:
            continue
        pair = "".join(other.text for other in atoms[position : position + 2])
        if pair in (":=", "=:", "<=", ">=", "\\not="):
            found.append((position, position + 2))
        elif atom.text in ("\\overset", "\\stackrel", "\\underset") and atoms[position + 2 :]:
            rest = deque(atoms[position + 1 :])
            take_argument(rest, atom)
            if rest and [kind_of(other) for other in take_argument(rest, atom)] == [TokenKind.RELATION]:
                found.append((position, len(atoms) - len(rest)))
        elif kind_of(atom) == TokenKind.RELATION:
            found.append((position, position + 1))
    return found


def _take_number(row: _Row) -> None:
    """Where LaTeX does not number equations, people type the number or a star, after a full stop or a gap."""
    text = "".join(" " if kind_of(atom) == TokenKind.QUAD else atom.text[-1] for atom in row.atoms)
    if found := re.search(r"(?<=[., ])\((\d+(?:\.\d+)*[a-z]?|\*+)\)[.,]?$", text):
        row.atoms, row.tag = row.atoms[: found.start()], row.tag or found[1]
    elif text[-2:-1] == " " and row.atoms[-1].text in ("\\star", "*", "\\square", "\\blacksquare", "\\checkmark"):
        row.atoms.pop()


def _take_case(row: _Row) -> tuple[str, list[Atom]] | None:
    """The condition of a row that begins "if i = j:"."""
    start = next((k for k, atom in enumerate(row.atoms) if kind_of(atom) not in _GAPS), 0)
    phrase = _phrase(row.atoms, start, is_first=True) if row.atoms else None
    if not (phrase and _RANGE.search(phrase[0])):
        return None
    rest = row.atoms[phrase[1] :]
    ends = (k for k, atom in outermost(rest) if atom.text in (":", ",", "\\colon") and _has(rest[k + 2 :], "="))
    if (end := next(ends, None)) is None or not _relations(rest[:end]) or rest[end + 1].text == "=":
        return None
    row.atoms = rest[end + 1 :]
    return phrase[0], _trimmed(rest[:end])


def _rows(atoms: list[Atom]) -> Iterator[_Row]:
    """An `&` that starts a new column of equations becomes a gap."""
    waiting, row, depth, marks, layouts = deque(atoms), _Row(), 0, 0, set[str]()
    while waiting:
        atom = waiting.popleft()
        if atom.text in ("\\begin", "\\end"):
            name = take_argument(waiting, atom)
            if _LAYOUTS.fullmatch(words_of(name)):
                layouts.add(words_of(name).rstrip("*"))
                if atom.text == "\\begin" and words_of(name).rstrip("*").endswith(("at", "IEEEeqnarray")):
                    take_argument(waiting, atom)
                continue
            row.atoms += [atom, Atom("{", atom.span), *name, Atom("}", (name or [atom])[-1].span)]
            depth += 1 if atom.text == "\\begin" else -1
        elif atom.text in ("\\tag", "\\label"):
            if waiting and waiting[0].text == "*":
                waiting.popleft()
            setattr(row, atom.text[1:], words_of(take_argument(waiting, atom)))
        elif atom.text == "\\\\" and depth <= 0:
            if waiting and waiting[0].text == "[" and not waiting[0].spaced:
                take_delimited(waiting, "[", "]")
            if not any(name.startswith("multline") for name in layouts):
                yield row
                row, marks = _Row(), 0
        elif atom.text == "&" and depth <= 0:
            if (marks := marks + 1) % 2 == 0 and not layouts & {"eqnarray", "IEEEeqnarray"}:
                row.atoms.append(Atom("\\quad", atom.span))
        elif atom.text not in ("\\[", "\\]", "\\nonumber", "\\notag"):
            row.atoms.append(atom)
            depth += (atom.text == "{") - (atom.text == "}")
    yield row


def _cells(row: list[Atom]) -> Iterator[_Cell]:
    outer = {position for position, _ in outermost(row)}
    cell, at, relations = _Cell(), 0, [start for start, _ in _relations(row)]
    while at < len(row):
        atom, following = row[at], _Cell()
        if at not in outer:
            cell.atoms.append(atom)
        elif atom.text in (*_TEXTS, "(") and (phrase := _phrase(row, at, is_first=_is_blank(cell.atoms))):
            following.words, at = phrase[0], phrase[1] - 1
        elif kind_of(atom) == TokenKind.IMPLIES or (atom.text in _ARROWS and _joins_equations(row, at, relations)):
            following.arrow = "⇔" if "eftright" in atom.text or atom.text == "\\iff" else "⇒"
        elif atom.text in (",", ";") and relations and relations[0] < at:
            following.separator = atom
        elif atom.text == "\\forall":
            following.atoms = [atom]
        elif atom.text in _BARS and at and _is_blank(cell.atoms) and _is_remark(row[at + 1 :]):
            break
        elif kind_of(atom) != TokenKind.QUAD:
            cell.atoms.append(atom)
        at += 1
        if not cell.atoms or cell.atoms[-1] is not atom:
            if trimmed := _trimmed(cell.atoms):
                yield _Cell(trimmed, cell.words, cell.arrow, cell.separator)
                cell = following
            else:
                words = f"{cell.words} {following.words}".strip()
                cell = _Cell(following.atoms, words, cell.arrow or following.arrow, cell.separator)
    if (trimmed := _trimmed(cell.atoms)) or cell.words or cell.arrow:
        yield _Cell(trimmed, cell.words, cell.arrow, cell.separator)


def _is_remark(rest: list[Atom]) -> bool:
    """What follows a lone bar after a gap says what is done next."""
    return _has(rest, *_TEXTS) or not _has(rest, "|", "\\vert")


def _joins_equations(row: list[Atom], at: int, relations: list[int]) -> bool:
    equals = [position for position in relations if row[position].text == "="]
    return any(position > at for position in equals) and (
        any(position < at for position in equals) or not _trimmed(row[:at])
    )


def _phrase(row: list[Atom], at: int, is_first: bool) -> tuple[str, int] | None:
    """The words that start here, and where they end. A word that takes part in the formula is a name."""
    is_bracketed = row[at].text == "(" and is_first and at > 0
    start = at + is_bracketed
    if start + 1 >= len(row) or row[start].text not in _TEXTS or row[start + 1].text != "{":
        return None
    rest = deque(row[start + 1 :])
    inside = take_argument(rest, row[start])
    text, closing = words_of(inside).replace("\\ ", " "), row[len(row) - len(rest) - 1]
    if is_bracketed:
        return (f"({text}", len(row)) if row[-1].text in (")", ".", ",") else None
    after = _trimmed(list(rest))
    is_spaced = closing.spaced or bool(inside and inside[0].spaced) or text.startswith("(")
    is_alone = is_first and at > 0 and not after and "const" not in text
    takes_part = bool(after) and (kind_of(after[0]) in JOINING or after[0].text in ("(", "[", "_", "^", "\\left"))
    is_sentence = " " in text and not takes_part and not text.startswith("arg")
    if _CONNECTIVE.fullmatch(text.strip(",. ")) or is_spaced or is_alone or is_sentence:
        return text.strip(",.: "), len(row) - len(rest)
    return None


def _is_blank(atoms: list[Atom]) -> bool:
    return not any(atom.text.isalnum() for atom in atoms) and not _trimmed(atoms)


def _trimmed(atoms: list[Atom]) -> list[Atom]:
    """Without the space, the empty groups and the punctuation at either end. A row of dots is nothing."""
    kept = deque(atoms)
    while kept and (kind_of(kept[0]) == TokenKind.SPACE or [atom.text for atom in islice(kept, 2)] == ["{", "}"]):
        if kept.popleft().text == "{":
            kept.popleft()
    while kept and (kind_of(kept[-1]) == TokenKind.SPACE or _is_stop(kept)):
        kept.pop()
    return [] if [atom.text for atom in kept] == ["\\vdots"] else list(kept)


def _is_stop(atoms: deque[Atom]) -> bool:
    before = atoms[-2].text if len(atoms) > 1 else ""
    return atoms[-1].text in (",", ";") or (atoms[-1].text == "." and before not in ("\\right", "."))
