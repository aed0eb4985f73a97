"""Writes catalogue.md from the library. `make catalogue` runs it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from eqc.runtime.present.catalogue import Part, Passage, parts

PAGE = Path(__file__).with_suffix(".md")
NUMBER = re.compile(r"\d+\.\d+")
HEAD = """\
# Catalogue

Where each equation and each system stands in the [library](library.md). `make catalogue` generates this page from it.
A place such as `chapter7:layer` is a file and one of its sections, and the commands take it as it is.
`eqc show` prints an equation with its verdict, or a system with its source.

Contents: [equations](#equations), [notes](#notes), [systems](#systems), [errata](#errata).
"""


def order(number: str) -> list[int]:
    return list(map(int, number.split(".")))


def place(part: Part) -> str:
    return f"[{part.address}](../equations/{part.shelf}/{part.file}.eq)"


def formula(statement: Passage | None) -> str:
    return " ".join(re.sub(r"\\tag\{[^{}]*\}", "", statement.text).split()) if statement else ""


def table(*heads: str) -> str:
    return f"| {' | '.join(heads)} |\n|{' --- |' * len(heads)}"


def equations(chapters: list[Part]) -> Iterator[str]:
    yield "## Equations\n\nThe numbers are those of Simon Prince's *Understanding Deep Learning*.\n"
    yield table("Place", "Equations")
    for part in chapters:
        if numbers := sorted(filter(NUMBER.fullmatch, part.tags), key=order):
            yield f"| {place(part)} | {', '.join(numbers)} |"
    if omissions := [omission for part in chapters for omission in part.omissions.items()]:
        yield f"\n{table('Not stated', 'Reason')}"
        yield from (f"| {number} | {reason.replace('|', '&#124;')} |" for number, reason in omissions)


def notes(library: list[Part]) -> Iterator[str]:
    yield f"\n## Notes\n\n{table('Place', 'Identities')}"
    for part in (part for part in library if part.shelf == "notes"):
        if tags := [tag for statement in part.statements if statement.keyword == "claim" for tag in statement.tags]:
            yield f"| {place(part)} | {', '.join(tags)} |"


def systems(library: list[Part]) -> Iterator[str]:
    yield f"\n## Systems\n\n{table('System', 'Place')}"
    yield from (f"| {name} | {place(part)} |" for part in library for name in part.systems)


def errata(library: list[Part]) -> Iterator[str]:
    yield (
        "\n## Errata\n\nAn erratum is false as our copy of the book or of the course notes prints it, which may be"
        "\na fault of transcription. A caveat is true only under an assumption that is not stated. The findings are"
        "\nmodel-labelled. `eqc verify` refutes each statement, and passes the correction below it. The names in them"
        "\nare those of their section."
    )
    for file, group in groupby((part for part in library if any(part.errata)), key=lambda part: part.file):
        yield f"\n### {file}"
        for part in group:
            for erratum in part.errata:
                yield f"\n{erratum.kind} `{erratum.printed.tags[0]}`, in {place(part)}: {erratum.why}\n"
                yield f"```latex\n{formula(erratum.printed)}\n{formula(erratum.corrected)}\n```"


def page() -> str:
    library = list(parts())
    chapters = sorted((p for p in library if p.shelf == "chapters"), key=lambda p: int(p.file.removeprefix("chapter")))
    others = [part for part in library if part.shelf != "chapters"]
    lines = HEAD, *equations(chapters), *notes(others), *systems(others + chapters), *errata(chapters + others)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
