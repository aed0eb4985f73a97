"""The errors that are not in a spec."""

from typing import ClassVar

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Error, Label


class _Coded(Error):
    """One diagnostic, whose code its class gives. `label` marks the equation to blame, if that is known."""

    code: ClassVar[Code]

    def __init__(self, message: str, *hints: str, label: Label | None = None) -> None:
        super().__init__(Diagnostic(self.code, message, (label,) if label else (), tuple(filter(None, hints))))
        self.args = (message, *hints)  # from which pickle makes it again, before it restores the diagnostic


class DataError(_Coded):
    """An error in the data, or in a value given to a parameter."""

    code = Code.DATA


class UsageError(_Coded):
    """An error in an option, a file name or a checkpoint."""

    code = Code.USAGE


class Diverged(_Coded):
    """Training has produced a value that is not finite."""

    code = Code.DIVERGED
    exit_status = 1


class Failed(_Coded):
    """An equation has no value: an index is out of range, say, or a method does not converge."""

    code = Code.FAILED
    exit_status = 1
