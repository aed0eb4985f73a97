"""The kinds of tensors, sets and equations. The runtime's manifests use them too, so this imports no SymPy."""

from __future__ import annotations

from enum import StrEnum, auto


class Role(StrEnum):
    """Where a tensor's values come from."""

    GIVEN = auto()
    PARAM = auto()
    STATE = auto()
    CONST = auto()
    CELL = auto()
    """A local of an `update` or a `rule`, which the step assigns before it reads."""
    DEFINED = auto()
    RANDOM = auto()
    TEMPORARY = auto()
    """Made by the compiler."""
    FUNCTION = auto()
    """In a claim: the result of a function that has no formula."""
    BOUND = auto()
    """In a claim: what an integral, an extremum or a "for some" ranges over."""

    @property
    def is_input(self) -> bool:
        """Its values come from outside, and it has no equations."""
        return self in (Role.GIVEN, Role.PARAM, Role.STATE, Role.CONST, Role.CELL, Role.BOUND)


class SetKind(StrEnum):
    """The set that a tensor lies in. A set of matrices is spelled as specs spell it."""

    REAL = auto()
    INTEGER = auto()
    COMPLEX = auto()
    SIMPLEX = auto()
    SYM = "Sym"
    SPD = "SPD"
    ORTH = "Orth"
    PERM = "Perm"
    GRAPH = "Graph"

    @property
    def is_integer(self) -> bool:
        return self in (SetKind.INTEGER, SetKind.PERM, SetKind.GRAPH)


MATRIX_SETS = (SetKind.SYM, SetKind.SPD, SetKind.ORTH, SetKind.PERM, SetKind.GRAPH)


class Combine(StrEnum):
    """How the values that a tensor's equations give to one element combine."""

    ASSIGN = "="
    """There is only one."""
    SUM = auto()
    PROD = auto()
    MAX = auto()
    MIN = auto()
    LOGSUMEXP = auto()
    """Only in what is exported."""
    ARGMAX = auto()
    ARGMIN = auto()
    """These two are only in derivations and in what is exported."""


class Origin(StrEnum):
    """How an equation arose from the statement that it cites. Comments in generated code show the value."""

    STATEMENT = ""
    GRADIENT = auto()
    START = auto()
    """It gives a tensor its value before any of its own equations."""
    CHECK = auto()
    KEPT_IN_SET = "kept in its set"
    CHECKED_AGAINST_SET = "checked against its set"
    TRIAL = "at other parameters"
    """A rule's L[…]. A failure there is only a NaN, so that the rule can reject the point."""
    STEPPING = auto()
    """A step of a differential equation's solution."""
    QUADRATURE = auto()
    """One of an integral's own sums."""
    INTEGRAND = auto()
    """Its integrand, at the points of those sums."""
    CUT = auto()
    """Nothing reads it. It shows an outer integral where an inner one is cut."""


class MatrixOp(StrEnum):
    """A function of a whole matrix. matrix_ops.py has a row for each."""

    EIGENVALUES = auto()
    EIGENVECTORS = auto()
    SINGULAR_VALUES = auto()
    LEFT_VECTORS = auto()
    RIGHT_VECTORS = auto()
    POLAR = auto()
    PINV_T = auto()
    RADIUS = auto()
    RADIUS_SLOPE = auto()
    INVERSE = auto()
    DET = auto()
    LOG_DET = auto()
    SIGN_DET = auto()
    COFACTORS = auto()
    CHOLESKY = auto()
    ORTHONORMAL = auto()
    ROOT = auto()
    SYLVESTER = auto()
    EXPM = auto()
    FOURIER = auto()
    ARGSORT = auto()
    SPECTRAL_NORM = auto()
    """Only in claims, so it has no row. A model takes the largest singular value."""


EquationKind = Combine | MatrixOp


class ClaimKeyword(StrEnum):
    """The word that a relation follows in a spec."""

    CLAIM = auto()
    REFUTE = auto()
    ASSUME = auto()
    SECTION = auto()
    """Only in a verdict, which then reports the errors of a section that has no claim."""
