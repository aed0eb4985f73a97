"""An Analysis in; its verdicts out, as they come. They are reached in another process, which ends with the task."""

from __future__ import annotations

import asyncio
import json
import os
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from subprocess import PIPE
from typing import BinaryIO

from eqc.grammar.diagnostics import Span

from .analysis import Analysis

_PAUSE = 0.4
"""Seconds without an edit before judging starts."""
_LONGEST_ANSWER = 1 << 28


@dataclass(frozen=True)
class Mark:
    """A verdict, as it is shown."""

    line: int
    """Counted from the first of what was judged."""
    column: int
    verdict: str
    headline: str
    passed: bool
    is_wrong: bool
    details: str


def own_output() -> BinaryIO:
    """Standard output, for the caller alone. Whatever else is printed goes to standard error."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return output


class Verdicts:
    """Those of one file. Each is kept under all that it depends on, so none can be stale."""

    def __init__(self) -> None:
        self._known = dict[Hashable, Sequence[Mark]]()

    def shown(self, analysis: Analysis) -> Iterator[tuple[Span, Mark]]:
        source = analysis.source
        for key, claim in analysis.claims.items():
            for mark in self._known.get(key, ()):
                start, line = source.starts[mark.line], source.lines[mark.line].rstrip()
                yield claim if claim.end else replace(claim, start=start + mark.column - 1, end=start + len(line)), mark

    async def complete(self, analysis: Analysis, tell: Callable[[], None]) -> None:
        """Judge what has no verdict yet, and `tell` of each that comes."""
        waiting = {claim.line: key for key, claim in analysis.claims.items() if key not in self._known}
        if not waiting:
            return
        await asyncio.sleep(_PAUSE)
        self._known = {key: marks for key, marks in self._known.items() if key in analysis.claims}
        lines = [claim.line for claim in analysis.claims.values() if claim.end and claim.line in waiting]
        command = sys.executable, "-P", "-m", "eqc.cli.lsp.judge"
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, limit=_LONGEST_ANSWER)
        assert process.stdin and process.stdout
        try:
            process.stdin.write(json.dumps({"spec": asdict(analysis.spec), "lines": lines}).encode())
            process.stdin.close()
            async for line in process.stdout:
                if (answer := json.loads(line))["line"] in waiting:
                    self._known[waiting.pop(answer["line"])] = [Mark(**mark) for mark in answer["marks"]]
                    tell()
            if status := await process.wait():
                raise ChildProcessError(f"the process that judges claims ended with the status {status}")
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()
