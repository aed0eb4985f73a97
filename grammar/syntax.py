"""The syntax tree. Arithmetic stays a flat `Row`: only the declarations can tell a call from a product."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from .diagnostics import Span
from .keywords import BLOCKS, CLAIMS, Keyword
from .vocabulary import GREEK


@dataclass(frozen=True)
class Node:
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True)
class Number(Node):
    text: str


@dataclass(frozen=True)
class Glyph(Node):
    """A letter or a word with its typography. A `run` is bare letters, which may turn out to be a product."""

    text: str
    bold: bool = False
    font: str = ""
    accents: tuple[str, ...] = ()
    run: bool = False
    is_word: bool = field(default=False, compare=False)
    """It is spelled out under a font, as in `\\text{xi}`."""

    @property
    def is_greek(self) -> bool:
        return self.text in GREEK and not (self.run or self.is_word)


@dataclass(frozen=True)
class Mark(Node):
    """A symbol that is no name: ∑, ∂, ∞, …"""

    text: str


@dataclass(frozen=True)
class Quoted(Node):
    """A name in another program's file, as in `"h.{l-1}.weight"`. An index stands between each two texts."""

    texts: tuple[str, ...]
    indices: tuple[Node, ...]


@dataclass(frozen=True)
class Operator(Node):
    text: str
    below: List | None = None
    """The x of `\\propto_x`."""

    @property
    def is_congruence(self) -> bool:
        """Is this an `=` that is written with three bars?"""
        return self.text == "=" and self.span.text in ("\\equiv", "≡")


@dataclass(frozen=True)
class Row(Node):
    items: tuple[Node, ...]


@dataclass(frozen=True)
class List(Node):
    items: tuple[Node, ...]
    separators: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scripted(Node):
    base: Node
    sub: List | None = None
    sup: List | None = None
    primes: int = 0


@dataclass(frozen=True)
class Fenced(Node):
    """Brackets of any kind. LaTeX's invisible group has the fences `{` and `}`; visible braces have `\\{` and `\\}`."""

    opening: str
    body: List
    closing: str
    is_boxed: bool = False
    """A group whose extent shows in print, by a box or by a brace under it."""

    @property
    def is_hidden(self) -> bool:
        """Does nothing of it show in print?"""
        return self.opening == "{" and not self.is_boxed


@dataclass(frozen=True)
class Command(Node):
    """`frac`, `binom`, `sqrt` or `root` (the radicand, then the degree)."""

    name: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True)
class Grid(Node):
    kind: str
    rows: tuple[tuple[List, ...], ...]


@dataclass(frozen=True)
class Chain(Node):
    """`a < b = c`. The first operand is an empty row in `\\mathbb{R}_{>0}`."""

    operands: tuple[Node, ...]
    relations: tuple[Operator, ...]


@dataclass(frozen=True)
class Logic(Node):
    """`and`, `or`, `not`, `even` or `odd`."""

    word: str
    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Implication(Node):
    """`a = b, c > 0 ⇒ d = e ⇔ f = g`. It is all of a statement's items."""

    steps: tuple[List, ...]
    arrows: tuple[Operator, ...]


@dataclass(frozen=True)
class Colon(Node):
    left: Node | None
    right: Node | None


@dataclass(frozen=True)
class Statement(Node):
    keyword: Keyword
    items: tuple[Node, ...] = ()
    quantifiers: tuple[Node, ...] = ()
    over: tuple[Node, ...] = ()
    rule: Node | None = None
    block: tuple[Statement, ...] = ()
    words: str = ""
    """The plain text after `section`, `import`, `layout` or `train`."""
    tag: str = ""
    witnesses: tuple[Node, ...] = ()
    """What follows `\\\\text{for some}`."""

    @property
    def has_locals(self) -> bool:
        """Does its block follow a `where`?"""
        return bool(self.block) and self.keyword not in BLOCKS


@dataclass(frozen=True)
class Malformed(Statement):
    """The error node: it stands in the tree for a statement that could not be parsed. It has no items."""


def well_formed(block: Iterable[Statement]) -> tuple[Statement, ...]:
    """Without the error nodes, at any depth. That of a claim stays, because the claim still gets a verdict."""
    kept = (statement for statement in block if not isinstance(statement, Malformed) or statement.keyword in CLAIMS)
    return tuple(replace(statement, block=well_formed(statement.block)) for statement in kept)


def children(node: Node) -> Iterator[Node]:
    waiting = list(vars(node).values())
    for part in waiting:  # grows as it is walked
        if isinstance(part, tuple):
            waiting += part
        elif isinstance(part, Node):
            yield part


def flattened(block: Iterable[Statement], depth: int = 0) -> Iterator[tuple[int, Statement]]:
    """Each statement and those in its block, with how deep they stand."""
    for statement in block:
        yield depth, statement
        yield from flattened(statement.block, depth + 1)
