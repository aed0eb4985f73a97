"""The faults that are not in a spec."""

from eqc.grammar.diagnostics import Diagnostic, Error


class DataError(Error):
    """A fault in the data, or in a value given to a parameter."""


class UsageError(Error):
    """A fault in an option, a file name or a checkpoint."""


class Diverged(Error):
    """Training has produced a value that is not finite."""

    exit_status = 1


class Failed(Error):
    """An equation has no value: an index is out of range, say, or a method does not converge."""

    exit_status = 1


def hinted(message: str, *hints: str) -> Diagnostic:
    return Diagnostic(message, hints=tuple(filter(None, hints)))
