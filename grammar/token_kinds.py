"""The kinds of token. The terminals of statement.lark have the same names."""

from enum import Enum, auto


class TokenKind(Enum):
    # Operands.
    NAME = auto()
    NUMBER = auto()
    MARK = auto()
    """A symbol that is no name: ∑, ∂, ∞."""
    QUOTED = auto()
    UNARY = auto()
    BINARY = auto()
    """A command with two arguments, such as `\\frac`."""

    # Scripts.
    SUB = auto()
    SUP = auto()
    PRIME = auto()

    # What stands between operands.
    OPERATOR = auto()
    RELATION = auto()
    IMPLIES = auto()
    SEPARATOR = auto()
    COLON = auto()
    AND = auto()
    OR = auto()
    NOT = auto()
    PARITY = auto()

    # Brackets, LaTeX's braces, and grids.
    OPEN = auto()
    CLOSE = auto()
    LBRACE = auto()
    RBRACE = auto()
    BEGIN = auto()
    END = auto()
    ROW = auto()
    CELL = auto()

    # The clauses of a statement.
    QUANTIFIER = auto()
    EXISTS = auto()
    OVER = auto()
    WITH = auto()

    # These are replaced or dropped before the parser runs.
    BAR = auto()
    """It is not yet known whether it opens, closes or separates."""
    INFIX = auto()
    """`\\over` or `\\choose`."""
    QUAD = auto()
    IF = auto()
    STOP = auto()
    TAG = auto()
    SPACE = auto()


OPENING = (TokenKind.OPEN, TokenKind.LBRACE, TokenKind.BEGIN)
CLOSING = (TokenKind.CLOSE, TokenKind.RBRACE, TokenKind.END)
JOINING = (TokenKind.RELATION, TokenKind.IMPLIES, TokenKind.OPERATOR)
"""A formula cannot end with one of these."""
