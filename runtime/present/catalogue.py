"""The library's text in; its tagged statements, errata, omissions and systems out.

The last three are comments of a fixed form, which docs/library.md describes.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from eqc.equations import SHELVES, library_files
from eqc.grammar.diagnostics import Source
from eqc.grammar.scan import Line, scan
from eqc.runtime.compilation import loader

_SECTION = re.compile(r"^section +(\S+)", re.MULTILINE)
_TAG = re.compile(r"\\tag\{([^{}]*)\}")
_SYSTEM = re.compile(r"^% System: *(.*\S)", re.MULTILINE)
_OMITTED = re.compile(r"^% Omitted \(([^()]*)\): *(.*(?:\n% (?!Omitted|System:|Erratum:|Caveat:).*)*)", re.MULTILINE)
_ERRATUM = re.compile(r"^ *% (Erratum|Caveat): *(.*)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Passage:
    """A statement of the library, as it is written."""

    line: int
    text: str
    comment: str
    """The lines of comment directly above it."""
    loops: tuple[str, ...]
    """The `for` lines around it."""

    @property
    def keyword(self) -> str:
        """`claim`, `refute`, or nothing."""
        return found[0] if (found := re.match(r"(claim|refute)\b", self.text)) else ""

    @property
    def tags(self) -> list[str]:
        return _TAG.findall(self.text)


@dataclass(frozen=True)
class Erratum:
    kind: str
    """Erratum if it is false as printed; Caveat if it needs an assumption."""
    why: str
    printed: Passage
    corrected: Passage | None


@dataclass(frozen=True)
class Part:
    """A section of a file, or what stands above the first."""

    shelf: str
    file: str
    section: str
    line: int
    text: str

    @property
    def address(self) -> str:
        """What the commands and `eqc.load` call it."""
        return f"{self.file}:{self.section}" if self.section else self.file

    @property
    def path(self) -> str:
        """The address by which no file of the user's can be meant."""
        return f"{library_files(self.shelf)[self.file]}{self.address.removeprefix(self.file)}"

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(_TAG.findall(self.text)))

    @property
    def systems(self) -> list[str]:
        return _SYSTEM.findall(self.text)

    @property
    def omissions(self) -> dict[str, str]:
        """The reason for each equation that is not stated."""
        found = _OMITTED.findall(self.text)
        return {number.strip(): _prose(reason) for numbers, reason in found for number in numbers.split(",")}

    @cached_property
    def statements(self) -> list[Passage]:
        return list(self._statements(scan(Source(self.address, self.text)), ()))

    @property
    def errata(self) -> Iterator[Erratum]:
        for position, statement in enumerate(self.statements):
            if found := _ERRATUM.search(statement.comment):
                correction = next((s for s in self.statements[position + 1 :] if s.keyword == "claim"), None)
                yield Erratum(found[1], _prose(found[2]), statement, correction)

    def _statements(self, lines: Sequence[Line], loops: tuple[str, ...]) -> Iterator[Passage]:
        rows = self.text.split("\n")
        for line in lines:
            first, last = line.atoms[0].span.line - 1, line
            if line.block and re.match(r"\s*for\b", rows[first]):
                yield from self._statements(line.block, (*loops, rows[first].strip()))
                continue
            while last.block:
                last = last.block[-1]
            top = first
            while top and rows[top - 1].lstrip().startswith("%"):
                top -= 1
            text = textwrap.dedent("\n".join(rows[first : last.atoms[-1].span.line]))
            comment = textwrap.dedent("\n".join(rows[top:first]))
            yield Passage(self.line + first, text, comment, loops)


def _prose(comment: str) -> str:
    return re.sub(r"\s*\n\s*% *", " ", comment).strip()


def parts() -> Iterator[Part]:
    for shelf in SHELVES:
        for file, path in library_files(shelf).items():
            text = path.read_text(encoding="utf-8")
            heads = [("", 0), *((found[1], found.start()) for found in _SECTION.finditer(text))]
            for (section, start), (_, end) in zip(heads, [*heads[1:], ("", len(text))], strict=True):
                yield Part(shelf, file, section, text.count("\n", 0, start) + 1, text[start:end])


def readers(part: Part) -> dict[int, list[int]]:
    """For the line of each definition, the lines of the claims that depend on it. A file's head stands for the file."""
    from eqc.compiler.elaborate.claims import theories
    from eqc.compiler.ir.theory import Claim

    source, importer = loader.find(part.path).sources()
    found = dict[int, list[int]]()
    for section in theories(source, importer, part.section):
        assumed = {span for assumption in section.theory.assumptions for span in assumption.reads}
        for claim in (claim for claim in section.claims if isinstance(claim, Claim)):
            for span in (span for span in claim.reads | assumed if span.source is source):
                found.setdefault(span.line, []).append(claim.span.line)
    return found
