"""Formulas as they were read: every name is resolved, and every operator has its operands. Shapes come later."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import TypeVar

from eqc.compiler.elaborate.names.scopes import SIZES, Entity, Scope
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Edit, Span

T = TypeVar("T")
_OTHER_READINGS = ("rival", "joined")


@dataclass(frozen=True, eq=False)
class Term:
    span: Span


@dataclass(frozen=True, eq=False)
class Number(Term):
    value: Fraction
    text: str


@dataclass(frozen=True, eq=False)
class Use(Term):
    entity: Entity
    items: tuple[Term, ...] = ()
    examples: tuple[Entity, ...] = ()
    bold: bool = False
    joined: Term | None = None
    """The subscript read as one product, where it is a number and a letter: `x_{2j}`."""
    rival: Use | None = None
    """The element of a shorter name that is written the same way."""
    node: s.Node | None = None
    """As it is written."""


@dataclass(frozen=True, eq=False)
class Slice(Term):
    """`a:b` among subscripts. Without limits it skips an axis."""

    lo: Term | None = None
    hi: Term | None = None


@dataclass(frozen=True, eq=False)
class Element(Term):
    of: Term
    items: tuple[Term, ...]
    examples: tuple[Entity, ...] = ()
    bracketed: bool = False
    """Written `q[s, a]`."""


@dataclass(frozen=True, eq=False)
class Call(Term):
    function: Entity
    items: tuple[Term, ...]
    arguments: tuple[Term, ...]
    primes: int = 0
    nablas: int = 0
    """`\\nabla f(u)` is the gradient of f, taken at u."""
    brackets: s.Fenced | None = None
    """Those round its arguments."""
    is_bare: bool = False
    """Its arguments are not written."""


@dataclass(frozen=True, eq=False)
class Event(Term):
    """A variable of a distribution with a value. Of a sequence, `members` is an index or a Slice."""

    variable: str
    value: Term
    members: Term | None = None
    is_whole: bool = False
    """The value is that of the whole sequence."""

    @property
    def argument(self) -> Term:
        """The value of these members alone. A run such as x_{<t} has no term of its own, and stands for itself."""
        ends = (self.members.lo, self.members.hi) if isinstance(self.members, Slice) else (self.members,)
        if not (self.is_whole and self.members and any(ends) and isinstance(self.value, Use)):
            return self.value
        return replace(self.value, items=(self.members,)) if all(ends) else self


@dataclass(frozen=True, eq=False)
class Probability(Call):
    """`Pr(z | x)`. The first `outcomes` events are before the bar."""

    events: tuple[Event, ...] = ()
    outcomes: int = 0


@dataclass(frozen=True, eq=False)
class Moment(Call):
    """An expectation, a variance or a covariance that is conditional, or that draws a name of its own."""

    known: tuple[Term, ...] = ()
    """The names after the bar."""
    distribution: Term | None = None
    """That of the one item, in `\\mathbb{E}_{z \\sim \\mathcal{N}(0, 1)}`."""


@dataclass(frozen=True, eq=False)
class OfLaw(Term):
    """The mean (of `order` 1) or the covariance (2) of `sample`; or those of a distribution for it, or else a draw."""

    sample: Term
    distribution: Term | None
    order: int | None
    known: tuple[Term, ...] = ()
    """What stands after the bar of a conditional law. It is stacked on the sample, or on the draw."""


@dataclass(frozen=True, eq=False)
class Apply(Term):
    """An operator of the notation. constructs/operators.py has the table."""

    operator: str
    operands: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Braced(Apply):
    """A group whose braces do not show in print. Its operator is `()`."""


@dataclass(frozen=True, eq=False)
class Sum(Term):
    terms: tuple[Term, ...]
    negated: tuple[bool, ...]


@dataclass(frozen=True, eq=False)
class Product(Term):
    factors: tuple[Term, ...]
    dotted: tuple[bool, ...]
    """For each factor, whether a dot stands before it."""


@dataclass(frozen=True, eq=False)
class AfterSum(Term):
    """A term that follows a sum over the examples, and does not show the example index."""

    term: Term
    example: Entity
    edits: tuple[Edit, ...] = ()
    """If only braces end the sum: what makes them show."""


@dataclass(frozen=True, eq=False)
class Listed(Term):
    """`\\{a, b, c\\}`, or with `dots` `\\{a, b, \\dots, c\\}`."""

    members: tuple[Term, ...]
    dots: bool


@dataclass(frozen=True, eq=False)
class Run(Listed):
    """The values that dots give to an index, in turn: from the first member to the second."""

    step: int = 0
    """1 or -1, where a third term shows it."""


@dataclass(frozen=True, eq=False)
class Limits(Term):
    lo: Term
    hi: Term


@dataclass(frozen=True, eq=False)
class Binder(Term):
    index: Entity
    set: Term | None = None


@dataclass(frozen=True, eq=False)
class SetOf(Term):
    binder: Binder
    condition: Term


@dataclass(frozen=True, eq=False)
class Reduce(Term):
    operator: str
    binders: tuple[Binder, ...]
    conditions: tuple[Term, ...]
    body: Term


@dataclass(frozen=True, eq=False)
class Cases(Term):
    values: tuple[Term, ...]
    conditions: tuple[Term, ...]
    """One fewer than the values, where the last is `otherwise`."""


@dataclass(frozen=True, eq=False)
class Blocks(Term):
    rows: tuple[tuple[Term, ...], ...]


@dataclass(frozen=True, eq=False)
class Derivative(Term):
    of: Term
    by: Term
    numerator: bool
    """The layout where it is written."""
    sign: str = "∂"
    """Or d, ∇ or ′."""

    @property
    def nabla(self) -> bool:
        return self.sign == "∇"


@dataclass(frozen=True, eq=False)
class Differential(Term):
    of: Term


@dataclass(frozen=True, eq=False)
class Let(Term):
    """`(f + g)(x)`: the body, with a name of its own for the value."""

    variable: Entity
    value: Term
    body: Term


@dataclass(frozen=True, eq=False)
class Limit(Term):
    variable: Entity
    point: Term
    side: int
    """As in an Approach."""
    body: Term
    hidden: Entity | None
    """What the variable's name means outside."""


@dataclass(frozen=True, eq=False)
class Order(Term):
    """`O(h^2)` or `o(h)`."""

    is_little: bool
    gauge: Term


@dataclass(frozen=True, eq=False)
class Magnitude(Term):
    """The sum of the absolute values of a tensor's elements."""

    of: Term


@dataclass(frozen=True, eq=False)
class Members(Term):
    """A set, as a declaration would write it."""

    node: s.Node
    scope: Scope


@dataclass(frozen=True, eq=False)
class Integral(Term):
    lo: Term
    hi: Term
    variable: Entity
    body: Term


@dataclass(frozen=True, eq=False)
class Box(Term):
    """The real tensors with these sizes whose elements lie between the two `ends`, if it has any."""

    sizes: tuple[Term, ...]
    ends: tuple[Term, ...] = ()


@dataclass(frozen=True, eq=False)
class IntegralOver(Term):
    """Over all values of a name, or of some of its members: those in `set`, or else in that of the name `like`."""

    variable: Use
    like: Use | None
    set: Box | None
    body: Term
    sign: str
    """It is written as an `int`, a `sum` or a `mean`."""


@dataclass(frozen=True, eq=False)
class Solve(Term):
    """`fix`, or an extremum over real numbers.

    The variable begins at `start`. Or it has the shape and the set of the name `like`, unless `members` gives them.
    """

    operator: str
    variable: Entity
    start: Term | None
    members: Members | None
    body: Term
    hidden: Entity | None
    """What the variable's name means outside."""
    like: Use | None = None
    is_reached: bool = True
    """It is not written as a supremum or an infimum."""
    rival: Reduce | None = None
    """The same with its letter as an index."""


@dataclass(frozen=True, eq=False)
class Replaced(Term):
    """The evaluation bar."""

    body: Term
    names: tuple[Term, ...]
    values: tuple[Term, ...]
    node: tuple[s.Node, ...]
    """Each name as it is written."""


@dataclass(frozen=True, eq=False)
class Piece(Term):
    """One definition. For a function, `formals` are its arguments and `locals` follow `where`."""

    binders: tuple[Binder, ...]
    at: tuple[Term, ...]
    examples: tuple[Entity, ...]
    body: Term
    formals: tuple[Entity, ...] = ()
    formal_shapes: tuple[tuple[Term, ...] | None, ...] = ()
    locals: tuple[tuple[Entity, tuple[Piece, ...]], ...] = ()

    @property
    def maps_over_elements(self) -> bool:
        """Are all the function's arguments plain?"""
        plain = (x.name.stem.text[0].islower() and not x.bold and not x.used_whole for x in self.formals)
        return all(plain) and not any(self.formal_shapes)


@dataclass(frozen=True, eq=False)
class Solution(Term):
    """At `time`, the function that has this `slope`, and at `start` the `initial` value."""

    time: Use
    slope: Piece
    start: Term
    initial: tuple[Piece, ...]
    coupled: tuple[tuple[Entity, Call], ...]
    """The names in the slope that stand for solutions, each with its function."""
    is_of_second_order: bool


@dataclass(frozen=True, eq=False)
class Declaration(Term):
    """`value` is its first value or, if it `is_drawn`, its distribution."""

    entity: Entity
    binders: tuple[Binder, ...]
    value: Term | None
    is_drawn: bool


@dataclass(frozen=True, eq=False)
class Definition(Term):
    entity: Entity
    piece: Piece


@dataclass(frozen=True, eq=False)
class Assignment(Term):
    target: Term
    value: Term
    binders: tuple[Binder, ...]


@dataclass(frozen=True, eq=False)
class Optimisation(Term):
    """`minimize` or `maximize`. `arguments` are all the rule's, with those that take their defaults."""

    objective: Term
    rule: Entity | None = None
    arguments: tuple[tuple[Entity, Term], ...] = ()


Reading = Declaration | Definition | Assignment | Optimisation
"""A statement as it was read, or one name's share of it. Its span is the statement's."""


def walk(part: object) -> Iterator[Term]:
    """Every term inside `part`, itself included."""
    if isinstance(part, tuple | list):
        for element in part:
            yield from walk(element)
    elif isinstance(part, Term):
        yield part
        for member in fields(part):
            if member.name not in _OTHER_READINGS:
                yield from walk(getattr(part, member.name))


def rewritten(part: T, rule: Callable[[Term], Term]) -> T:
    """With `rule` applied to every term, from the inside. A term in which nothing changes stays the same object."""
    done = dict[Term, Term]()

    def visit(part: object) -> object:
        if isinstance(part, tuple):
            new = tuple(map(visit, part))
            return part if all(a is b for a, b in zip(new, part, strict=True)) else new
        if not isinstance(part, Term):
            return part
        if part not in done:
            members = {member.name: getattr(part, member.name) for member in fields(part)}
            changed = {name: other for name, old in members.items() if (other := visit(old)) is not old}
            done[part] = rule(replace(part, **changed) if changed else part)  # type: ignore[arg-type]
        return done[part]

    return visit(part)  # type: ignore[return-value]


def entities(part: object, certain: bool = False) -> list[Entity]:
    """What `part` uses or calls, the example index included. `certain` leaves out a T that may be a transpose."""
    found, doubtful = list[Entity](), set[Term]()
    for term in walk(part):
        if certain and isinstance(term, Apply) and term.operator in ("T", "-T"):
            doubtful.update(term.operands[1:])
        if term in doubtful:
            continue
        found += [term.entity] if isinstance(term, Use) else [term.function] if isinstance(term, Call) else []
        found += term.examples if isinstance(term, Use | Element) else ()
    return list(dict.fromkeys(found))


def is_bracketed(term: Term) -> bool:
    return isinstance(term, Apply) and term.operator in ("()", "[]") and not isinstance(term, Braced)


def unbraced(term: Term) -> Term:
    return unbraced(term.operands[0]) if isinstance(term, Braced) else term


def unbracketed(term: Term) -> Term:
    return unbracketed(term.operands[0]) if isinstance(term, Apply) and term.operator in ("()", "[]") else term


def name_in(term: Term) -> Use | None:
    """The name that `term` is the whole of, a part of, or the transpose of."""
    inner = unbracketed(untransposed(unbracketed(term)))
    return name_in(inner.of) if isinstance(inner, Element) else inner if isinstance(inner, Use) else None


def untransposed(term: Term) -> Term:
    return term.operands[0] if isinstance(term, Apply) and term.operator in ("⊤", "T") else term


def is_multiple_of_size_i(term: Term) -> bool:
    """Is this written as a multiple of the identity, though the letter I is a size?"""
    match term:
        case Use(entity=entity):
            return entity.key == "I" and entity.kind in SIZES
        case Product(factors=parts) | Sum(terms=(_,) as parts):
            return any(map(is_multiple_of_size_i, parts))
        case Apply(operator="()" | "[]" | "/", operands=(inner, *_)) | AfterSum(term=inner):
            return is_multiple_of_size_i(inner)
    return False
