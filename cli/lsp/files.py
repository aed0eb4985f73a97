"""An open file: its latest Analysis, which is made again only when a text that it reads has changed."""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass, field
from pathlib import Path

from eqc.grammar.documents import is_document
from eqc.runtime.compilation.loader import Spec

from .analysis import Analysis, Preview
from .documents import DocumentAnalysis
from .specs import SpecAnalysis
from .verdicts import Verdicts
from .workspace import Workspace

_SLOW = 0.2
"""Seconds of analysis from which a file's diagnostics are shown in stages. A quicker one's would only flicker."""


def analyse(spec: Spec, preview: Preview | None = None) -> Analysis:
    return DocumentAnalysis(spec) if is_document(spec.name) else SpecAnalysis(spec, preview)


@dataclass
class OpenFile:
    path: Path
    verdicts: Verdicts = field(default_factory=Verdicts)
    analysis: Analysis | None = None
    """The latest. Only the compiler's thread sets it."""
    is_slow: bool = False
    checking: asyncio.Task[None] | None = None
    judging: asyncio.Task[None] | None = None
    judged: Analysis | None = None

    def analysed(self, workspace: Workspace, preview: Preview | None = None) -> Analysis:
        spec, began = workspace.spec(self.path), time.thread_time()
        if self.analysis is None or self.analysis.spec != spec:
            self.analysis = analyse(spec, preview if self.is_slow else None)
            self.is_slow = time.thread_time() - began > _SLOW
        return self.analysis

    def stop_checking(self) -> None:
        if self.checking:
            self.checking.cancel()

    def stop_judging(self) -> None:
        if self.judging:
            self.judging.cancel()
        self.judging = self.judged = None
