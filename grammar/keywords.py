"""The words that start a statement."""

from enum import StrEnum, auto


class Keyword(StrEnum):
    NONE = ""
    """A definition or an assignment."""
    SIZE = auto()
    CONST = auto()
    EXAMPLES = auto()
    GIVEN = auto()
    PARAM = auto()
    STATE = auto()
    RANDOM = auto()
    FOR = auto()
    MINIMIZE = auto()
    MAXIMIZE = auto()
    UPDATE = auto()
    RULE = auto()
    REPORT = auto()
    ASSUME = auto()
    CLAIM = auto()
    REFUTE = auto()
    LAYOUT = auto()
    SECTION = auto()
    IMPORT = auto()
    TRAIN = auto()
    LOAD = auto()
    EXPECT = auto()
    UNUSED = auto()


KEYWORDS = {keyword.value: keyword for keyword in Keyword if keyword is not Keyword.NONE}
"""By their spellings."""

DECLARATIONS = (Keyword.SIZE, Keyword.CONST, Keyword.GIVEN, Keyword.PARAM, Keyword.STATE, Keyword.RANDOM)
DEFINITIONS = (Keyword.NONE, Keyword.REPORT, Keyword.RULE)
OBJECTIVES = (Keyword.MINIMIZE, Keyword.MAXIMIZE)
CLAIMS = (Keyword.CLAIM, Keyword.REFUTE)
"""These get a verdict."""
RELATIONS = (Keyword.ASSUME, *CLAIMS)
BLOCKS = (Keyword.FOR, Keyword.UPDATE, Keyword.RULE)
"""These end with a colon, and indented lines follow."""
QUOTING = (Keyword.LOAD, Keyword.EXPECT, Keyword.UNUSED)
"""These quote names of another program's files. In a line that quotes nothing, they are ordinary words."""
PLAIN_TEXT = (Keyword.LAYOUT, Keyword.SECTION, Keyword.IMPORT, Keyword.TRAIN)
"""What follows these is no formula."""
