"""Divides a displayed formula into its equations: rows that go on are joined, and those side by side are parted."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from .documents import DISPLAYS
from .macros import take_argument, take_delimited
from .scan import Atom, words_of
from .token_kinds import JOINING, TokenKind
from .vocabulary import SPACING, SYNONYMS, TOKENS

_LAYOUTS = re.compile(rf"(?:{DISPLAYS}|aligned|alignedat|split|gathered|multlined|subequations)\*?")
_IMPLICATIONS = {"\\Rightarrow", "\\implies", "\\Longrightarrow", "\\iff", "\\Leftrightarrow", "\\therefore"}
_RELATING = (TokenKind.RELATION, TokenKind.IMPLIES)
_OPENING, _CLOSING = {"{", "(", "[", "\\{", "\\begin"}, {"}", ")", "]", "\\}", "\\end"}
_PROSE = re.compile(r"\(?\\(?:text\w*|mbox)\{[^{}]*\}\)?[.,]?")
_REASON = re.compile(r"\(?\\(?:text\w*|mbox) ?\{ ?\(?(?:since|because|by|using)\b")
_CONDITION = re.compile(r"\b(for|if|where|when|with|given|provided|assum\w+|unless|otherwise)\b")


@dataclass
class Formula:
    atoms: list[Atom] = field(default_factory=list)
    tag: str = ""
    label: str = ""


def formulas(atoms: list[Atom]) -> list[Formula]:
    """The macros in `atoms` have been expanded."""
    found: list[Formula] = []
    for row, has_columns in _rows(atoms):
        _take_number(row)
        if all(
            kind_of(atom) in (TokenKind.SPACE, TokenKind.QUAD, *_RELATING) or atom.text == "\\vdots"
            for atom in row.atoms
        ):
            row.atoms = [
                atom for atom in row.atoms if kind_of(atom) in _RELATING and "\\vdots" not in words_of(row.atoms)
            ]
        for number, part in enumerate(_side_by_side(row.atoms, has_columns)):
            if number or not (found and _goes_on(found[-1].atoms, part)):
                found.append(Formula())
            found[-1].atoms += part[1:] if part[0].text in _IMPLICATIONS else part
            found[-1].tag, found[-1].label = found[-1].tag or row.tag, found[-1].label or row.label
        if found:  # a label may have a row to itself
            last = found[-1]
            last.tag, last.label = last.tag or row.tag, last.label or row.label
    return [formula for formula in found if formula.atoms]


def _take_number(row: Formula) -> None:
    """Where LaTeX does not number equations, people type the number, after a full stop or a gap."""
    texts = [atom.text for atom in row.atoms]
    if texts[-1:] == [")"] and "(" in texts:
        start = len(texts) - 1 - texts[::-1].index("(")
        number, before = "".join(texts[start + 1 : -1]), row.atoms[start - 1]
        if (
            re.fullmatch(r"\d+(\.\d+)*[a-z]?", number)
            and start
            and (before.text in ".," or kind_of(before) == TokenKind.QUAD)
        ):
            row.atoms, row.tag = row.atoms[:start], row.tag or number


def _rows(atoms: list[Atom]) -> Iterator[tuple[Formula, bool]]:
    """Each with whether its `&`s make columns of equations."""
    waiting, row, depth, layouts = deque(atoms), Formula(), 0, set[str]()
    while waiting:
        atom = waiting.popleft()
        if atom.text in ("\\begin", "\\end"):
            name = take_argument(waiting, atom)
            if _LAYOUTS.fullmatch(words_of(name)):
                layouts.add(words_of(name).rstrip("*"))
                if atom.text == "\\begin" and words_of(name).rstrip("*").endswith("at"):
                    take_argument(waiting, atom)
                continue
            row.atoms += [atom, Atom("{", atom.span), *name, Atom("}", (name or [atom])[-1].span)]
            depth += 1 if atom.text == "\\begin" else -1
        elif atom.text in ("\\tag", "\\label"):
            if waiting and waiting[0].text == "*":
                waiting.popleft()
            setattr(row, atom.text[1:], words_of(take_argument(waiting, atom)))
        elif atom.text == "\\\\" and not depth:
            if waiting and waiting[0].text == "[" and not waiting[0].spaced:
                take_delimited(waiting, "[", "]")
            if not any(name.startswith("multline") for name in layouts):
                yield row, "eqnarray" not in layouts
                row = Formula()
        elif atom.text == ":" and row.atoms and row.atoms[-1].text == "=":  # a =: b is judged as a = b
            continue
        elif atom.text not in ("\\[", "\\]", "\\nonumber", "\\notag"):
            row.atoms.append(atom)
            depth += (atom.text == "{") - (atom.text == "}")
    yield row, "eqnarray" not in layouts


def kind_of(atom: Atom) -> TokenKind | None:
    name = atom.text.removeprefix("\\")
    if atom.text == "&" or (atom.text != name and name in SPACING):
        return TokenKind.SPACE
    text = "\\" + SYNONYMS.get(name, name) if atom.text != name else name
    return TOKENS[text][0] if text in TOKENS else None


def outermost(atoms: list[Atom]) -> Iterator[tuple[int, Atom]]:
    """The atoms outside all brackets, and the outermost brackets themselves, with their positions."""
    depth = 0
    for position, atom in enumerate(atoms):
        depth = max(0, depth - (atom.text in _CLOSING))
        if not depth:
            yield position, atom
        depth += atom.text in _OPENING


def _trimmed(atoms: list[Atom]) -> list[Atom]:
    """Without the space, and the empty groups, at either end."""
    kept = deque(atoms)
    while kept and (
        kind_of(kept[0]) in (TokenKind.SPACE, TokenKind.QUAD) or [a.text for a in list(kept)[:2]] == ["{", "}"]
    ):
        if kept.popleft().text == "{":
            kept.popleft()
    while kept and kind_of(kept[-1]) in (TokenKind.SPACE, TokenKind.QUAD):
        kept.pop()
    return list(kept)


def _is_equation(atoms: list[Atom]) -> bool:
    """As opposed to a range, such as k = 1, …, K, or to a condition in words."""
    words, top = words_of(atoms), [atom.text for _, atom in outermost(atoms)]
    return "=" in top[1:] and "," not in top[:-1] and not _CONDITION.search(words) and "forall" not in words


def _side_by_side(row: list[Atom], has_columns: bool) -> list[list[Atom]]:
    """A new column, a wide gap, or a gap after a comma may start another equation. A remark in words is dropped."""
    cuts, marks, previous = [(0, False)], 0, ""
    for position, atom in outermost(row):
        marks += atom.text == "&"
        if atom.text == "&" and has_columns and marks % 2 == 0:
            cuts.append((position, True))
        elif kind_of(atom) == TokenKind.QUAD:
            cuts.append((position, previous in (",", ";") or atom.text == "\\qquad"))
        previous = previous if kind_of(atom) == TokenKind.SPACE else atom.text
    parts: list[list[Atom]] = [[]]
    for (start, may_part), (end, _) in zip(cuts, [*cuts[1:], (len(row), False)], strict=True):
        cell = _trimmed(row[start:end])
        is_remark = _PROSE.fullmatch("".join(atom.text for atom in cell)) or _REASON.match(words_of(cell))
        if parts[-1] and is_remark and not _CONDITION.search(words_of(cell)):
            if "and" in words_of(cell) and end < len(row):
                parts.append([])
        elif parts[-1] and may_part and _is_equation(cell):
            parts.append(cell)
        elif cell:
            if parts[-1]:
                parts[-1].append(Atom("\\quad", cell[0].span, True))
            parts[-1] += cell
    return [part for part in parts if part]


def _goes_on(before: list[Atom], row: list[Atom]) -> bool:
    """A row that starts with a minus, and has a relation of its own, is a new equation."""

    def relates(atoms: list[Atom]) -> bool:
        return any(kind_of(atom) in _RELATING for _, atom in outermost(atoms))

    if not before or row[0].text in _IMPLICATIONS:
        return False
    is_open = sum((atom.text in _OPENING) - (atom.text in _CLOSING) for atom in before) > 0
    dangles = kind_of(before[-1]) in JOINING and before[-1].text not in ("!", "*")
    starts = kind_of(row[0]) in JOINING and row[0].text != "-"
    return is_open or dangles or starts or not relates(before) or not relates(row)
