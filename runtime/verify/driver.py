"""Files, folders and names of the library in; a Verdict for each claim out."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from eqc.compiler.elaborate.claims import Unread
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.equations import SHELVES
from eqc.grammar.diagnostics import Source, Span
from eqc.grammar.documents import is_document
from eqc.runtime.compilation import loader
from eqc.runtime.errors import UsageError

from .documents.review import Progress, Review
from .specs import of_specs, unjudged
from .verdict import Verdict, Verdicts

LONGEST_LIMIT = 86400


def verify(*files: str | os.PathLike[str], timeout: float = 10) -> list[Verdict]:
    """Judge the claims of files, sections, folders and files of the library. Each has `timeout` seconds."""
    return Verdicts(verdicts(files, timeout))


def verdicts(
    files: Sequence[str | os.PathLike[str] | loader.Spec],
    timeout: float,
    lines: Collection[int] = (),
    strict: bool = False,
) -> Iterator[Verdict]:
    for found in examine(files, timeout, lines, strict):
        yield from found.findings if isinstance(found, Review) else [found]


def examine(
    files: Sequence[str | os.PathLike[str] | loader.Spec],
    timeout: float,
    lines: Collection[int] = (),
    strict: bool = False,
    progress: Progress | None = None,
) -> Iterator[Verdict | Review]:
    """A Verdict for each claim of a spec, and a Review of each document.

    With `lines`, only the claims that start on one of them are judged, and the displays that reach one.

    With `strict`, errors are raised before anything is judged. Otherwise they cost only their own claims a verdict.
    """
    if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not 0 < timeout <= LONGEST_LIMIT:
        raise UsageError(f"the time limit must be a number of seconds above 0, up to {LONGEST_LIMIT}; it is {timeout}")
    if not files or not all(isinstance(file, str | os.PathLike | loader.Spec) for file in files):
        raise UsageError("name one or more files, folders or files of the library")
    found = [
        spec for file in files for spec in ([file] if isinstance(file, loader.Spec) else specs_named(os.fspath(file)))
    ]
    for is_page, group in groupby(found, lambda spec: isinstance(spec, loader.Spec) and is_document(spec.name)):
        if not is_page:
            yield from of_specs(list(group), timeout, lines, strict)
        for page in group if is_page else ():
            from .documents.referee import review  # specs start sooner without the reader

            assert isinstance(page, loader.Spec)
            yield review(page, timeout, lines, strict, progress)


def specs_named(name: str) -> Iterator[loader.Spec | Verdict]:
    """In a folder, a file that cannot be read has a Verdict that says so."""
    if not Path(name).is_dir():
        yield loader.find(name, SHELVES)
        return
    inside = (path for path in Path(name).rglob("*.eq") if path.is_file())
    paths = sorted(path for path in inside if not any(part[0] == "." for part in path.relative_to(name).parts))
    if not paths:
        raise UsageError(f"there is no .eq file in {name}")
    for path in map(str, paths):
        try:
            yield loader.find(path)
        except UsageError as error:
            yield unjudged(path, "", Unread(ClaimKeyword.SECTION, "", Span(Source(path, ""), 0, 0), error.diagnostics))
