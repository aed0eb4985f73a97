"""`\\newcommand`, `\\def` and `\\DeclareMathOperator`: reading their definitions, and expanding their uses."""

from __future__ import annotations

from collections import ChainMap, deque
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass, replace

from .codes import Code
from .diagnostics import Edit, Span, counted, error_at
from .scan import EXCESSES, MOST_ATOMS, Atom
from .vocabulary import COMMANDS

DEFINERS = {"\\newcommand", "\\renewcommand", "\\providecommand", "\\def", "\\let", "\\DeclareMathOperator"}
DEFINERS |= {"\\DeclareRobustCommand", "\\DeclarePairedDelimiter"}
MOST_EXPANSIONS = 10_000
_FREE_GROWTH = 50


@dataclass
class ExpansionBudget:
    """The atoms that a file's macros may still make, beyond `_FREE_GROWTH` for each that is written."""

    atoms: int = 200_000


@dataclass(frozen=True)
class Macro:
    arity: int
    default: list[Atom] | None
    body: list[Atom]
    may_have_star: bool = False
    is_standard: bool = False
    """`\\let` made it a standard command, and it stays that one whatever the command comes to mean."""


def take_argument(atoms: deque[Atom], owner: Atom) -> list[Atom]:
    """Remove one TeX argument, a group or a single atom, and return it without its braces."""
    if not atoms or atoms[0].text == "}":
        raise error_at(Code.MACRO, f"{owner.text} needs an argument here", owner.span)
    if atoms[0].text != "{":
        return [atoms.popleft()]
    return take_delimited(atoms, "{", "}")


def take_delimited(atoms: deque[Atom], opening: str, closing: str) -> list[Atom]:
    """Remove what stands between the `opening` at the front and its `closing`."""
    return take_enclosed(atoms, opening, closing)[0]


def take_enclosed(atoms: deque[Atom], opening: str, closing: str) -> tuple[list[Atom], Atom]:
    """As `take_delimited`, and gives the closing atom too."""
    first, inside, depth = atoms.popleft(), list[Atom](), 1
    while atoms:
        atom = atoms.popleft()
        depth += (atom.text == opening) - (atom.text == closing)
        if depth == 0:
            return inside, atom
        inside.append(atom)
    raise error_at(Code.UNBALANCED, f"this {opening} is never closed", first.span, f"add a {closing}")


def define(line: list[Atom], macros: MutableMapping[str, Macro], earlier: Mapping[str, Macro] | None = None) -> None:
    """Add the macros that a line defines. As in LaTeX, only some of the commands may replace one.

    Any command may replace one of the `earlier`, which come from elsewhere.
    """
    atoms, known = deque(line), ChainMap(macros, dict(earlier or {}))
    while atoms:
        definer = atoms.popleft()
        if definer.text not in DEFINERS:
            raise error_at(Code.MACRO, "a macro's definition ends before this", definer.span, "start a new line here")
        if atoms and atoms[0].text == "*":
            atoms.popleft()
        name = take_argument(atoms, definer)
        if len(name) != 1 or not name[0].text.startswith("\\"):
            raise error_at(Code.MACRO, f"{definer.text} needs a command to define, such as \\R", definer.span)
        macro = _definition(definer, atoms)
        if name[0].text in macros and definer.text in ("\\newcommand", "\\DeclareMathOperator"):
            raise error_at(
                Code.MACRO, f"{name[0].text} is defined twice", name[0].span, "\\renewcommand gives it a new meaning"
            )
        if definer.text == "\\let" and len(macro.body) == 1:  # it takes the meaning that the other has now
            other = macro.body[0].text
            macro = known.get(other) or replace(macro, is_standard=_is_standard(other))
        if definer.text != "\\providecommand" or not (name[0].text in known or _is_standard(name[0].text)):
            macros[name[0].text] = macro


def _is_standard(text: str) -> bool:
    return text.startswith("\\") and text[1:] in COMMANDS


def _definition(definer: Atom, atoms: deque[Atom]) -> Macro:
    arity, default = 0, None
    if definer.text == "\\DeclarePairedDelimiter":  # its option, a size, is dropped
        left, mark, number, right = (Atom(text, definer.span) for text in ("\\left", "#", "2", "\\right"))
        fences = take_argument(atoms, definer), take_argument(atoms, definer)
        return Macro(2, [], [left, *fences[0], mark, number, right, *fences[1]], may_have_star=True)
    if definer.text == "\\let" and atoms and atoms[0].text == "=":
        atoms.popleft()
    while len(atoms) > 1 and atoms[0].text == "#":
        atoms.popleft(), atoms.popleft()
        arity += 1
    if atoms and atoms[0].text == "[":
        count = "".join(atom.text for atom in take_delimited(atoms, "[", "]"))
        if count not in list("0123456789"):
            raise error_at(Code.MACRO, "a macro takes from 0 to 9 arguments", definer.span)
        arity = int(count)
    if atoms and atoms[0].text == "[":
        default = take_delimited(atoms, "[", "]")
    body = take_argument(atoms, definer)
    for atom, number in zip(body, [*body[1:], definer], strict=False):
        if atom.text == "#" and number.text not in list("123456789")[:arity]:
            raise error_at(Code.MACRO, f"this macro has {counted(arity, 'argument')}", atom.span)
    if definer.text == "\\DeclareMathOperator":
        body = [Atom("\\operatorname", definer.span), Atom("{", definer.span), *body, Atom("}", definer.span)]
    return Macro(arity, default, body)


def expand(line: list[Atom], macros: Mapping[str, Macro], budget: ExpansionBudget) -> list[Atom]:
    """Replace each use of a macro. What it expands to is reported at the use."""
    if excess := next((atom for atom in line if atom.text in EXCESSES), None):
        raise error_at(Code.MACRO, EXCESSES[excess.text], excess.span, "give some of its parts names")
    atoms, done, expansions, free = deque(line), list[Atom](), 0, _FREE_GROWTH * len(line)
    while atoms:
        atom = atoms.popleft()
        if atom.text not in macros:
            done.append(atom)
            continue
        if macros[atom.text].is_standard:
            done.append(replace(atom, text=macros[atom.text].body[0].text))
            continue
        body = _instantiate(macros[atom.text], atom, atoms)
        budget.atoms -= max(0, len(body) - free)
        expansions, free = expansions + 1, max(0, free - len(body))
        is_spent = not free and budget.atoms < 0
        if is_spent or expansions > MOST_EXPANSIONS or len(atoms) + len(done) + len(body) > MOST_ATOMS:
            hint = "a macro cannot use itself, and what macros may add to a statement or a file is limited"
            raise error_at(Code.MACRO, f"the macro {atom.text} expands without end, or too far", atom.span, hint)
        if done and done[-1].text in ("^", "_"):
            body = [Atom("{", atom.span), *body, Atom("}", atom.span)]
        if atoms:  # the letters of a macro never join those after it into a word
            atoms[0] = replace(atoms[0], spaced=True)
        atoms.extendleft(reversed(body))
    return done


def written_out(line: list[Atom], macros: Mapping[str, Macro]) -> Iterator[Edit]:
    """For each outermost use of a macro, its body in its place. The macros in that body stay."""
    atoms = deque(line)
    while atoms:
        is_script = len(atoms) < len(line) and line[-len(atoms) - 1].text in ("^", "_")
        use = atoms.popleft()
        if use.text in macros and not macros[use.text].is_standard:
            body = _instantiate(macros[use.text], use, atoms)
            text = "".join(f"{atom.written} " if atom.text[1:].isalpha() else atom.written for atom in body)
            yield Edit(use.span | line[-len(atoms) - 1].span, f"{{{text}}}" if is_script else f"{text} ")


def _instantiate(macro: Macro, use: Atom, atoms: deque[Atom]) -> list[Atom]:
    arguments = []
    if macro.may_have_star and atoms and atoms[0].text == "*":
        atoms.popleft()
    if macro.default is not None:
        arguments.append(take_delimited(atoms, "[", "]") if atoms and atoms[0].text == "[" else macro.default)
    arguments += [take_argument(atoms, use) for _ in range(macro.arity - len(arguments))]
    span: Span = use.span
    for argument in arguments:
        span = span | argument[-1].span if argument and argument is not macro.default else span
    body, template = list[Atom](), iter(macro.body)
    for atom in template:
        body += arguments[int(next(template).text) - 1] if atom.text == "#" else [Atom(atom.text, span, atom.spaced)]
        if len(body) > MOST_ATOMS:
            break
    return [replace(atom, spaced=True) for atom in body[:1]] + body[1:]
