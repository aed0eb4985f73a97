"""The `%%eq` cell of IPython and Jupyter."""

from __future__ import annotations

import argparse
import shlex
from typing import Any, NoReturn

from eqc.grammar.syntax import flattened
from eqc.runtime.verify.driver import verdicts
from eqc.runtime.verify.verdict import Verdicts

from .compilation import loader
from .errors import UsageError
from .model import loads
from .present import display

_SECONDS_FOR_A_CLAIM = 10


class _Options(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False)
        self.add_argument("name", nargs="?", default="model")
        self.add_argument("--dtype")
        self.add_argument("--backend", default="cpu")
        self.add_argument("--seed", type=int)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, "write %%eq [NAME] [--dtype D] [--backend B] [--seed S]")


def register(shell: Any) -> None:
    def eq(line: str, cell: str) -> None:
        """%%eq [NAME] [--dtype D] [--backend B] [--seed S] defines a model under NAME, and judges the cell's claims."""
        _define(shell, line, cell)

    shell.register_magic_function(eq, "cell")


def _define(shell: Any, line: str, cell: str) -> None:
    from IPython.display import display as show

    options = _Options().parse_args(shlex.split(line))
    if not options.name.isidentifier():
        raise UsageError(f"{options.name} cannot be the name of a Python variable")
    cell = "\n" + cell  # so that lines are counted as the editor does
    model = shell.user_ns[options.name] = loads(cell, None, options.dtype, options.backend, options.seed)
    show(model)
    spec = loader.of_text(cell)
    if any(statement.keyword in ("claim", "refute") for _, statement in flattened(display.statements(spec))):
        show(Verdicts(verdicts([spec], _SECONDS_FOR_A_CLAIM)))
