"""Values in; their shapes in words, and the diagnostics about shapes that do not fit, out."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Expr

from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Label, Severity, Span, SpecError, error_at

from .size_solver import SizeSolver
from .value import Value, axis_of


def describe(value: Value, sizes: SizeSolver) -> str:
    """`a 100×40 matrix`."""
    shape = "×".join(sizes.show(sizes.resolve(axis.size)) for axis in value.axes)
    if value.rank == 1:
        return f"a row of {shape}" if value.row else f"a {shape}-vector"
    return "a scalar" if not value.axes else f"a {shape} {'matrix' if value.rank == 2 else 'tensor'}"


def label(value: Value, sizes: SizeSolver, statement: Span) -> Label:
    """`W is 100×40 (H × D), declared on line 6`."""
    shape = sizes.show_shape(axis.map(sizes.resolve) for axis in value.axes)
    text = f"{value.text} is a row of {shape}" if value.is_row else f"{value.text} is {shape or 'a scalar'}"
    if value.entity and value.entity.span and value.entity.kind != EntityKind.FORMAL:
        verb = "defined" if value.entity.kind == EntityKind.DEFINED else "declared"
        text += f", {verb} on line {value.entity.span.line}"
    return Label(value.span or statement, text)


def mismatch(message: str, parts: Sequence[Value | str], sizes: SizeSolver, statement: Span) -> SpecError:
    """Each value among `parts` gets a label, and each string is a hint."""
    values = [part for part in parts if isinstance(part, Value)]
    try:
        for axis in (axis for value in values for axis in value.axes):
            sizes.settled(axis.lo)
    except SpecError as unsolved:  # an index without a range is the cause, and has no size to show
        return unsolved
    labels, hints = (label(value, sizes, statement) for value in values), (x for x in parts if isinstance(x, str))
    return error_at(Code.SHAPE_MISMATCH, message, next(labels), *labels, *hints)


def coincidence(a: Expr, b: Expr, sizes: SizeSolver, span: Span) -> Diagnostic:
    first, second = (sizes.show_shape([axis_of(size)]) for size in (a, b))
    message = f"the sizes {first} and {second} agree only because they happen to be equal"
    hint = "if they are one size, give them one name; if not, look for a missing transpose"
    return Diagnostic(Code.SHAPE_MISMATCH, message, (Label(span),), (hint,), Severity.WARNING)
