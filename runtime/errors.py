"""The errors that are not in a spec."""

from typing import ClassVar

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Error


class _Unplaced(Error):
    """One that has no place in a source text."""

    code: ClassVar[Code]

    def __init__(self, message: str, *hints: str) -> None:
        super().__init__(Diagnostic(self.code, message, hints=tuple(filter(None, hints))))
        self.args = (message, *hints)  # from which pickle makes it again


class DataError(_Unplaced):
    """An error in the data, or in a value given to a parameter."""

    code = Code.DATA


class UsageError(_Unplaced):
    """An error in an option, a file name or a checkpoint."""

    code = Code.USAGE


class Diverged(Error):
    """Training has produced a value that is not finite."""

    exit_status = 1


class Failed(Error):
    """An equation has no value: an index is out of range, say, or a method does not converge."""

    exit_status = 1
