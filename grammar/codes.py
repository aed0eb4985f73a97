"""What kind of error or warning a diagnostic is. Programs test the code; the message is for people, and may change."""

from __future__ import annotations

from enum import StrEnum, auto


class Code(StrEnum):
    # The text.
    SYNTAX = auto()
    """Something is missing, or stands where it cannot."""
    UNBALANCED = auto()
    """Brackets or bars do not pair up."""
    UNKNOWN_COMMAND = auto()
    MACRO = auto()
    AMBIGUOUS = auto()
    """Authors use this notation in two senses. The hints spell out each."""
    IMPORT = auto()
    SECTION = auto()

    # Names and statements.
    UNKNOWN_NAME = auto()
    DUPLICATE_NAME = auto()
    WRONG_KIND = auto()
    """A name or a value of one kind stands where another is needed: a function for a number, say."""
    ARGUMENTS = auto()
    DECLARATION = auto()
    DEFINITION = auto()
    CIRCULAR = auto()
    ASSIGNMENT = auto()
    SETTING = auto()

    # Shapes and indices.
    SHAPE_MISMATCH = auto()
    UNKNOWN_SIZE = auto()
    INVALID_SIZE = auto()
    UNKNOWN_RANGE = auto()
    """Nothing fixes the range of an index."""
    INVALID_INDEX = auto()
    EXAMPLE_INDEX = auto()
    OUT_OF_RANGE = auto()
    COVERAGE = auto()
    """The pieces of a definition overlap, or leave a gap."""
    INVALID_SET = auto()

    # Mathematics.
    DIVISION_BY_ZERO = auto()
    NOT_REAL = auto()
    DISTRIBUTION = auto()
    DERIVATIVE = auto()
    SUBSTITUTION = auto()
    OBJECTIVE = auto()
    RULE = auto()
    CLAIM = auto()
    ONLY_IN_CLAIMS = auto()

    # What eqc cannot do.
    LIMIT = auto()
    UNSUPPORTED = auto()
    INTERNAL = auto()
    """A bug in eqc."""

    # Running.
    USAGE = auto()
    DATA = auto()
    DIVERGED = auto()
    FAILED = auto()
