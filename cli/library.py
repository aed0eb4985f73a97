"""`eqc list` and `eqc show`: finding things in the library."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from eqc.grammar.diagnostics import did_you_mean
from eqc.runtime.errors import UsageError
from eqc.runtime.present.catalogue import Part, Passage, parts, readers

from .inspect import print_table

_SHELVES = {
    "models": "models (eqc train NAME)",
    "pretrained": "pretrained models (eqc run NAME --weights SOURCE)",
    "systems": "families of systems (eqc list NAME)",
    "lib": "to import",
    "chapters": "chapters (eqc verify NAME)",
    "notes": "notes (eqc verify NAME)",
}


def list_library(word: str) -> None:
    """Without a word, everything but the equations, which are many. With one, every line that holds it."""
    from eqc.runtime.data.datasets import DATASETS

    library = list(parts())
    tables = {title: list[tuple[str, str]]() for title in _SHELVES.values()}
    for head in (part for part in library if not part.section):
        tables[_SHELVES[head.shelf]].append((head.file, head.text.partition("\n")[0].lstrip("% ")))
    tables["systems (eqc show NAME)"] = [(name, part.address) for part in library for name in part.systems]
    if word:
        tagged = [(tag, part.address) for part in library for tag in (*part.tags, *part.omissions)]
        tables["equations (eqc show TAG)"] = tagged
    tables["data sets (--data NAME)"] = [(name, description) for name, (description, _) in DATASETS.items()]
    found = {title: [r for r in rows if word.casefold() in " ".join(r).casefold()] for title, rows in tables.items()}
    if not any(found.values()):
        raise UsageError(f"nothing in the library mentions {word}")
    for title, rows in found.items():
        if rows:
            print(title)
            print_table(rows, "  ")


def show(name: str, timeout: float, steps: bool) -> int:
    """Returns the exit status."""
    library = list(parts())
    systems = [part for part in library if name.casefold() in map(str.casefold, part.systems)]
    omitted = [part for part in library if name in part.omissions]
    tagged = [part for part in library if name in part.tags]
    if not (systems or omitted or tagged):
        known = [known for part in library for known in (*part.tags, *part.omissions, *part.systems)]
        hint = did_you_mean(name, known) or "`eqc list WORD` searches the library"
        raise UsageError(f"the library has no equation or system {name}", hint)
    for part in systems:
        _print_source(part, part.text.rstrip())
    for part in omitted:
        print(f"({name}) is not stated in {part.address}: {part.omissions[name]}")
    passed = [_show_equation(part, name, library, timeout, steps) for part in library if tagged and _has(part, name)]
    return int(not all(passed))


def _print_source(part: Part, text: str) -> None:
    print(f"{part.address}\n\n{textwrap.indent(text, '    ')}\n")


def _has(part: Part, name: str) -> bool:
    return any(_is_shown(tag, name) for tag in part.tags)


def _is_shown(tag: str, name: str) -> bool:
    """A number has all its remarks. A word may begin an unrelated tag, so it has only its misprint."""
    return tag in (name, f"{name}-as-printed") or (name[0].isdigit() and tag.startswith(f"{name}-"))


def _show_equation(part: Part, name: str, library: list[Part], timeout: float, steps: bool) -> bool:
    from eqc.runtime.verify.driver import verdicts

    from .verify import print_verdict

    chosen = [s for s in part.statements if any(_is_shown(tag, name) for tag in s.tags)]
    definitions, claims = [s for s in chosen if not s.keyword], [s for s in chosen if s.keyword]
    if not claims:
        read_by = readers(part)
        first = {read_by[definition.line][0] for definition in definitions if definition.line in read_by}
        claims = [statement for statement in part.statements if statement.line in first]
    shown = sorted({*definitions, *claims}, key=lambda statement: statement.line)
    head = next(other for other in library if (other.file, other.section) == (part.file, ""))
    _print_source(part, "\n".join(_source(shown, head.text + part.text)))
    for definition in definitions:
        used = f"; part of {', '.join(part.systems)}" if part.systems and not claims else ""
        print(f"defined  {part.file}.eq:{definition.line}  ({' '.join(definition.tags)}){used}", flush=True)
    passed = True
    for verdict in verdicts([part.path], timeout, {claim.line for claim in claims}) if claims else ():
        print_verdict(replace(verdict, file=f"{part.file}.eq"), steps)
        passed &= verdict.passed
    return passed


def _source(statements: list[Passage], context: str) -> Iterator[str]:
    """The statements as they are written, after the macros that they use."""
    commands = set(re.findall(r"\\[a-zA-Z]+", " ".join(statement.text for statement in statements)))
    for macro in re.finditer(r"^\\newcommand\{(\\[a-zA-Z]+)\}.*", context, re.MULTILINE):
        if macro[1] in commands:
            yield macro[0]
    loops: tuple[str, ...] = ()
    for statement in statements:
        if statement.loops != loops:
            loops = statement.loops
            yield from ("    " * depth + loop for depth, loop in enumerate(loops))
        yield textwrap.indent(f"{statement.comment}\n{statement.text}".lstrip("\n"), "    " * len(loops))
