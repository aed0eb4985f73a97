"""What is kept on disk between runs: the sizes that a draft solves to, and what each trial came to."""

from __future__ import annotations

import pickle
import re
from dataclasses import dataclass, replace
from pathlib import Path

from sympy import Expr

from eqc.compiler.elaborate.names.imports import Importer
from eqc.compiler.elaborate.open_sizes import solve_sizes
from eqc.compiler.kernel_lib.checksums import read_checked, write_checked
from eqc.grammar.diagnostics import Diagnostic, Label, Source
from eqc.runtime.compilation import cache, loader


@dataclass(frozen=True)
class Memory:
    """An entry goes by the text of a spec, so it outlasts any change to the document that leaves that as it is."""

    imports: str
    """A digest of the specs that the document imports."""

    @staticmethod
    def of(document: loader.Spec) -> Memory:
        return Memory(cache.digest({name: text for name, text in document.texts.items() if name.endswith(".eq")}))

    def solve(
        self, source: Source, importer: Importer, is_open: re.Pattern[str]
    ) -> tuple[dict[str, Expr], list[Diagnostic]]:
        def own(label: Label) -> Label:
            is_own = label.span.source.name == source.name
            return replace(label, span=replace(label.span, source=source)) if is_own else label

        name = cache.entry_name(("sizes", self.imports, source.name, source.text, is_open.pattern))
        sizes, errors = pickle.loads(cache.kept(name, lambda: pickle.dumps(solve_sizes(source, importer, is_open))))
        return sizes, [replace(error, labels=tuple(map(own, error.labels))) for error in errors]

    def recall(self, trial: object) -> object:
        content = read_checked(self._file(trial))
        return pickle.loads(content) if content else None

    def keep(self, trial: object, result: object) -> None:
        write_checked(self._file(trial), pickle.dumps(result))

    def _file(self, trial: object) -> Path:
        return cache.folder() / cache.entry_name(("trial", self.imports, trial))
