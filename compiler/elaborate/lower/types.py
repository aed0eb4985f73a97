"""The set in a declaration: the shape that it gives, the values that it allows, and the nearest of them."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Expr

from eqc.compiler.elaborate.constructs import expressions as lowering
from eqc.compiler.elaborate.constructs import symbolic_requests
from eqc.compiler.elaborate.core.env import Frame, Value, axis_of
from eqc.compiler.elaborate.names.scopes import Name, Scope, Stem, as_symbol, unwrap
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.clauses import dimensions
from eqc.compiler.elaborate.resolve.expressions import read, read_items, read_set
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, INFINITY, ONE, TRAINING, TRUE, ZERO, new_index, reads, symbols
from eqc.compiler.ir.kinds import MATRIX_SETS, SetKind
from eqc.compiler.ir.program import Axis, Domain, indices
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from . import indexing, linear_algebra

NEAREST = Name(Stem("nearest"))
_NUMBERS = {
    "R": Domain(),
    "C": Domain(SetKind.COMPLEX),
    "Z": Domain(SetKind.INTEGER),
    "N": Domain(SetKind.INTEGER, ZERO),
}


@dataclass(frozen=True)
class Set:
    axes: tuple[Axis, ...]
    domain: Domain


def lower_set(node: s.Node, scope: Scope, frame: Frame) -> Set:
    node = unwrap(node)
    if isinstance(node, s.Row) and len(node.items) == 2 and isinstance(node.items[1], s.Fenced):
        name = as_symbol(node.items[0])
        if name and name.stem.text in MATRIX_SETS:
            size = size_of(read(node.items[1].body, scope), frame)
            limits = (ZERO, ONE) if name.stem.text in ("Perm", "Graph") else (None, None)
            return Set((axis_of(size, "m"), axis_of(size, "n")), Domain(SetKind(name.stem.text), *limits))
    base, sub, sup = (node.base, node.sub, node.sup) if isinstance(node, s.Scripted) else (node, None, None)
    sizes = [size_of(read_items(items, scope), frame) for items in dimensions(sup, scope)]
    axes = tuple(axis_of(size, "dmnpqr"[min(k + (len(sizes) > 1), 5)]) for k, size in enumerate(sizes))
    match unwrap(base):
        case s.Glyph(text=letter, font="blackboard") if letter in _NUMBERS:
            return Set(axes, _half_line(_NUMBERS[letter], sub, scope, frame) if sub else _NUMBERS[letter])
        case s.Glyph(text="Delta") if len(axes) == 1 and not sub:
            return Set(axes, symbolic_requests.SIMPLEX)
        case s.Fenced(opening="(" | "[", body=s.List(items=(lo, hi))) as interval if not sub:
            ends = [_limit(read(end, scope), frame) for end in (lo, hi)]
            first, last = (None if end.has(INFINITY) else end for end in ends)
            return Set(axes, Domain(SetKind.REAL, first, last, (interval.opening == "(", interval.closing == ")")))
        case s.Fenced(opening="[" | "\\{") as listed if not sub:
            return Set(axes, _integers(read_set(listed, scope), listed.opening == "[", frame))
        case (s.Scripted() as inner) | s.Fenced(opening="(", body=s.List(items=(inner,))) if not sub and sup:
            element = lower_set(inner, scope, frame)
            return Set(axes + element.axes, element.domain)
    hint = "for example: \\mathbb{R}^{m \\times n}, [K], \\{0, 1\\}, (0, 1), \\Delta^K or \\operatorname{SPD}(n)"
    raise error_at(Code.INVALID_SET, "a set is expected here", node.span, hint)


def nearest(term: t.Call, frame: Frame) -> Value:
    """A rule's `nearest[point]`, as a request that calculus/rules.py answers from the parameters' sets."""
    assert frame.work.rule_phi is not None
    if len(term.arguments) != 1 or term.items or term.primes:
        raise error_at(Code.ARGUMENTS, "nearest takes one argument, the parameters", term.span)
    here, point = frame.bindings[frame.work.rule_phi].fresh(), lowering.lower(term.arguments[0], frame)
    point = frame.store(linear_algebra.elementwise(frame, "pair", lambda _, x: x, here, point))
    if len(point.body.args) > here.rank:
        raise error_at(Code.ARGUMENTS, "nearest takes one point at a time", term.span)
    return frame.store(point.with_body(ops.NEAREST(point.body)))


def size_of(term: t.Term, frame: Frame) -> Expr:
    value = lowering.lower(term, frame)
    check_size(value, frame)
    return value.body


def check_size(value: Value, frame: Frame) -> None:
    size, span = value.body, value.span or frame.span
    if EXAMPLES in symbols(size):
        raise error_at(
            Code.INVALID_SIZE,
            "the number of examples cannot be a size",
            span,
            "give the name the example index instead: x_i",
        )
    varies = reads(size) or not symbols(size).isdisjoint((*indices(frame.work.examples), TRAINING, INFINITY))
    if value.axes or varies or (size.is_Number and not (size.is_Integer and size > 0)):
        raise error_at(Code.INVALID_SIZE, f"{span.text} must be a positive integer, made of sizes and numbers", span)
    frame.check_length(size, span)


def _limit(term: t.Term, frame: Frame) -> Expr:
    value = lowering.lower(term, frame)
    if value.axes or reads(value.body):
        raise error_at(Code.INVALID_SET, "the limit of a set is made of sizes and numbers", term.span)
    return value.body


def _half_line(numbers: Domain, sub: s.List, scope: Scope, frame: Frame) -> Domain:
    match unwrap(sub):
        case s.Chain(operands=(s.Row(items=()), end), relations=(s.Operator(text="<" | ">" | "≤" | "≥" as sign),)):
            limit = _limit(read(end, scope), frame)
        case s.Row(items=(s.Operator(text="+"), s.Operator(text="+"))):
            sign, limit = ">", ZERO
        case s.Operator(text="+"):
            raise error_at(Code.AMBIGUOUS, "a + here may or may not include 0", sub.span, "write _{>0} or _{\\ge 0}")
        case _:
            raise error_at(Code.INVALID_SET, "a bound such as _{>0} is expected here", sub.span)
    if sign in ">≥":
        return Domain(numbers.kind, limit, None, (sign == ">", False))
    return Domain(numbers.kind, numbers.lo, limit, (False, sign == "<"))


def _integers(term: t.Term, classes: bool, frame: Frame) -> Domain:
    index = new_index("v")
    lo, hi, condition = indexing.members(term, index, frame)
    if lo is None or hi is None or reads(hi - lo):
        raise error_at(Code.INVALID_SET, "a declaration needs a plain set of integers", term.span)
    if condition == TRUE:
        return Domain(SetKind.INTEGER, lo, hi, origin=ONE if classes else ZERO)
    if not (isinstance(term, t.Listed) and not term.dots):
        raise error_at(Code.INVALID_SET, "a declaration needs a range without gaps, or a list of members", term.span)
    return Domain(SetKind.INTEGER, lo, hi, members=tuple(indexing.integer(member, frame) for member in term.members))
