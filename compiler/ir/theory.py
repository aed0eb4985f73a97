"""What a section assumes and claims, over a Program with symbolic sizes. The prover and the refuter share only this.

The Program is *exact*: where training draws samples or sums over a grid, it has one of these requests as the whole
body of an equation, beside `partial(y, x)` and `replaced(y, x, new, …)`.

    expected(y, source, …)     the mean of the element y over those sources of randomness, each a bare `Read(name)`
    integral(y, x, lo, hi)     y is an element of a tensor with an axis whose index is the real symbol x
    call(f[out], argument, …)  the element `out` of an unspecified function. An argument is a read with only its
                               leading indices; the axes that remain count from 1 and have the Signature's shape
    limit(y, x, point, side)   y is as in `integral`, and `point` and `side` are as in Approach. If the symbol x is an
                               integer, its axis ends at INFINITY, which is the point. The value may be ±INFINITY
    integral_over(y, w)        the integral of the element y over all values of the tensor w
    infimum(y, w)              the greatest lower bound of y over all values of w. It may be -INFINITY
    minimiser(w[out], y)       an element of the value of w at which y is least. Unless there is just one such value,
                               it is undefined. But an EQUAL link whose side is a whole minimiser fails where the other
                               side has a value at which y is not least; if both are, where their sets of values differ
    composed(k, s, lo, hi, u, v, a, b)
                               the density of going from a to b in the steps lo to hi ≥ lo of a chain, with the states
                               between integrated out. k is an element of a tensor with an axis whose index is s: the
                               density of going from u to v at that step. a and b are as the arguments of `call`

In the last four, u, v and w are tensors with the role BOUND, and one that is not subscripted is a bare `Read(name)`. It
ranges over its Domain, which is real, SYM, SPD or the simplex; for an integral it is real, or a range of integers over
which the integral is a sum. Only that one request binds it. The w of an integral may have leading subscripts, and the
axes that remain may depend on them. An extremum leaves out the points at which y has no value.

The upper limit of a sum's or a product's loop may be INFINITY. The matrix exponential, the spectral norm and the
spectral radius are the MatrixOps EXPM, SPECTRAL_NORM and RADIUS, laid out as INVERSE and DET are. A
constant is defined by an equation. TRAINING and KEY do not occur. EXAMPLES is a size without a value.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from sympy import Expr

from eqc.grammar.diagnostics import Span

from .expr import TRUE
from .kinds import ClaimKeyword
from .program import Axis, Domain, Program


class Relation(StrEnum):
    """How the sides of a link compare. The first six hold for each element."""

    EQUAL = "="
    UNEQUAL = "≠"
    LESS = "<"
    AT_MOST = "≤"
    GREATER = ">"
    AT_LEAST = "≥"
    DEFINITE = "≻"
    SEMIDEFINITE = "⪰"
    """For these two, the difference is symmetric and positive (semi)definite."""
    PROPORTIONAL = "∝"
    OFFSET = "+"
    """For these two, the ratio or the difference does not depend on the link's `varied`."""
    BIG_O = "O"
    LITTLE_O = "o"
    """For these two, each element of the left side is O or o of the right, a scalar, along the link's `approach`."""
    SAME_LAW = "≐"
    """The sides have one distribution, each taken as a whole."""
    NORMAL = "~"
    """The elements of the left side are jointly normal, perhaps with a singular covariance. The right is the same."""
    DEFINED = "↓"
    """The left side has a value. The right is the same. Only a Restriction says so, of a whole minimiser."""

    @property
    def is_definiteness(self) -> bool:
        return self in (Relation.DEFINITE, Relation.SEMIDEFINITE)

    @property
    def is_up_to_a_constant(self) -> bool:
        return self in (Relation.PROPORTIONAL, Relation.OFFSET)

    @property
    def is_equality(self) -> bool:
        """Exactly, or up to a constant."""
        return self == Relation.EQUAL or self.is_up_to_a_constant

    @property
    def can_be_assumed(self) -> bool:
        return self not in (Relation.BIG_O, Relation.LITTLE_O, Relation.SAME_LAW, Relation.NORMAL)

    @property
    def has_lesser_side_first(self) -> bool:
        return self in (Relation.LESS, Relation.AT_MOST)


@dataclass(frozen=True)
class Side:
    """`body` is the element at the indices of `axes`. Two sides are compared by position, and may differ in shape."""

    body: Expr
    axes: tuple[Axis, ...]
    row: bool
    span: Span


@dataclass(frozen=True)
class Approach:
    """`variable` tends to `point`, which is a scalar, and may be ±INFINITY."""

    variable: Expr
    """A bare `Read(name)` of a tensor without equations, whose elements all tend there; or a size without a value."""
    point: Expr
    side: int = 0
    """1 from above, -1 from below, and 0 from wherever the variable's set allows and the sides have values."""


@dataclass(frozen=True)
class Link:
    left: Side
    relation: Relation
    right: Side
    varied: tuple[Expr, ...] = ()
    """Whole tensors, each a bare `Read(name)`, and indices of the claim's loops."""
    text: str = ""
    """As it was written."""
    is_complex: bool = False
    """The last axis of each side has the real and the imaginary part. Neither has a value without the other."""
    approach: Approach | None = None
    premises: tuple[Claim, ...] = ()
    guard: Expr = TRUE
    """These two are the hypothesis of an implication. The judge adds them to the claim's own, for this link alone."""
    witnesses: tuple[str, ...] = ()
    """The link holds for some value of these BOUND tensors, one for all its elements. Their Domains' ends may read
    other tensors."""


@dataclass(frozen=True)
class Claim:
    """Every link holds at every point of `loops` where `guard` does. An assumption has this form too."""

    keyword: ClaimKeyword
    tag: str
    span: Span
    links: tuple[Link, ...]
    loops: tuple[Axis, ...] = ()
    """The example axes that it varies with come first."""
    guard: Expr = TRUE
    premises: tuple[Claim, ...] = ()
    """Its conditions that involve none of its indices. The judge adds them to the Theory's assumptions."""
    reads: frozenset[Span] = frozenset()
    """The statements that introduce the names on which it depends."""
    restrictions: tuple[Restriction, ...] = ()


@dataclass(frozen=True)
class Restriction:
    """What must hold for a part of a claim to have a value, such as x > 0 for log x."""

    text: str
    claims: tuple[Claim, ...]
    """It is met where all of these hold. There are none if it is beyond what a claim can state."""
    span: Span
    """Of the part."""
    statement: Span
    words: str
    """The text, with {} in the place of `subject`."""
    subject: Expr
    is_final: bool = field(default=False, compare=False)
    """Its text says all there is to say about where it must hold."""


class LawKind(StrEnum):
    NORMAL = auto()
    """The standard one."""
    UNIFORM = auto()
    """On the unit interval."""
    DISCRETE = auto()


@dataclass(frozen=True)
class Law:
    """How the elements of a source of randomness are drawn, each on its own. A source has no equations.

    A continuous `random` name is defined from a standard source, so a derivative passes through its draw.
    """

    kind: LawKind
    outcome: Axis | None = None
    """The values of a discrete element. The upper limit may be INFINITY."""
    mass: Expr | None = None
    """The probability of `outcome.index`, at the source's own indices. It may read other tensors."""


@dataclass(frozen=True)
class Signature:
    """An unspecified smooth function, defined for all real arguments."""

    arguments: tuple[tuple[Axis, ...], ...]
    result: tuple[Axis, ...]
    values: Domain = field(default_factory=Domain)
    outcomes: int = 0
    """If not 0, each element of the result is a positive density: its integral over that many first arguments is 1."""
    classes: int = 0
    """If not 0, the result is used only in a softmax over that many last axes."""


@dataclass(frozen=True)
class Theory:
    program: Program
    """Every tensor without equations (given, param, state, or a source) stands for all values of its domain."""
    assumptions: tuple[Claim, ...] = ()
    laws: Mapping[str, Law] = field(default_factory=dict)
    functions: Mapping[str, Signature] = field(default_factory=dict)
    joint: Mapping[str, int] = field(default_factory=dict)
    """For a tensor on the simplex, how many of its last axes sum to 1 together, where that is not one."""
    shown: Mapping[str, str] = field(default_factory=dict)
    """The user's names for tensors, sizes and functions, in Unicode."""
