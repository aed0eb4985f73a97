"""The set in a declaration: its syntax in; the shape that it gives and the values that it allows out."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.names.scopes import EntityKind, Scope, as_symbol, unwrap
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.clauses import dimensions
from eqc.compiler.elaborate.resolve.expressions import read, read_items, read_set
from eqc.compiler.ir.expr import EXAMPLES, INFINITY, ONE, TRAINING, TRUE, ZERO, new_index, reads, symbols
from eqc.compiler.ir.kinds import MATRIX_SETS, SetKind
from eqc.compiler.ir.program import Axis, Domain, indices
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Edit, Fix, error_at

from . import indexing

SIMPLEX = Domain(SetKind.SIMPLEX, ZERO, ONE)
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


def lower_set(node: s.Node, scope: Scope, env: Env, is_fixed: bool = True) -> Set:
    """Unless it `is_fixed`, the ends of an interval may be any numbers."""
    node = unwrap(node)
    if isinstance(node, s.Row) and len(node.items) == 2 and isinstance(node.items[1], s.Fenced):
        name = as_symbol(node.items[0])
        if name and name.stem.text in MATRIX_SETS:
            size = size_of(read(node.items[1].body, scope), env)
            limits = (ZERO, ONE) if name.stem.text in ("Perm", "Graph") else (None, None)
            return Set((axis_of(size, "m"), axis_of(size, "n")), Domain(SetKind(name.stem.text), *limits))
    base, sub, sup = (node.base, node.sub, node.sup) if isinstance(node, s.Scripted) else (node, None, None)
    sizes = [size_of(read_items(items, scope), env) for items in dimensions(sup, scope)]
    axes = tuple(axis_of(size, "dmnpqr"[min(k + (len(sizes) > 1), 5)]) for k, size in enumerate(sizes))
    match unwrap(base):
        case s.Glyph(text=letter, font="blackboard") if letter in _NUMBERS:
            return Set(axes, _half_line(_NUMBERS[letter], sub, scope, env, is_fixed) if sub else _NUMBERS[letter])
        case s.Glyph(text="Delta") if len(axes) == 1 and not sub:
            return Set(axes, SIMPLEX)
        case s.Fenced(opening="(" | "[", body=s.List(items=(lo, hi))) as interval if not sub:
            ends = [_limit(read(end, scope), env, is_fixed) for end in (lo, hi)]
            first, last = (None if end.has(INFINITY) else end for end in ends)
            return Set(axes, Domain(SetKind.REAL, first, last, (interval.opening == "(", interval.closing == ")")))
        case s.Fenced(opening="[" | "\\{") as listed if not sub:
            return Set(axes, _integers(read_set(listed, scope), listed.opening == "[", env))
        case (s.Scripted() as inner) | s.Fenced(opening="(", body=s.List(items=(inner,))) if not sub and sup:
            element = lower_set(inner, scope, env)
            return Set(axes + element.axes, element.domain)
    hint = "for example: \\mathbb{R}^{m \\times n}, [K], \\{0, 1\\}, (0, 1), \\Delta^K or \\operatorname{SPD}(n)"
    raise error_at(Code.INVALID_SET, "a set is expected here", node.span, hint)


def size_of(term: t.Term, env: Env) -> Expr:
    if isinstance(term, t.Use) and term.entity.kind == EntityKind.DEFINED and (home := term.entity.span):
        is_line = not home.source.text[home.start - home.column + 1 : home.start].strip()
        hint = Fix(f"write `size` before the definition of {home.text}", Edit(replace(home, end=home.start), "size "))
        raise error_at(Code.INVALID_SIZE, f"{term.span.text} is not a size", term.span, hint if is_line else "")
    value = env.lower(term)
    check_size(value, env)
    return value.body


def check_size(value: Value, env: Env) -> None:
    size, span = value.body, value.span or env.span
    if EXAMPLES in symbols(size):
        raise error_at(
            Code.INVALID_SIZE,
            "the number of examples cannot be a size",
            span,
            "give the name the example index instead: x_i",
        )
    varies = reads(size) or not symbols(size).isdisjoint((*indices(env.examples), TRAINING, INFINITY))
    if value.axes or varies or (size.is_Number and not (size.is_Integer and size > 0)):
        hint = "a whole number is declared with `size`, and a real one with `const`"
        raise error_at(
            Code.INVALID_SIZE, f"{span.text} must be a positive integer, made of sizes and numbers", span, hint
        )
    env.check_length(size, span)


def _limit(term: t.Term, env: Env, is_fixed: bool = True) -> Expr:
    value = env.lower(term)
    if value.axes or (is_fixed and reads(value.body)):
        raise error_at(Code.INVALID_SET, "the limit of a set is made of sizes and numbers", term.span)
    return value.body


def _half_line(numbers: Domain, sub: s.List, scope: Scope, env: Env, is_fixed: bool) -> Domain:
    match unwrap(sub):
        case s.Chain(operands=(s.Row(items=()), end), relations=(s.Operator(text="<" | ">" | "≤" | "≥" as sign),)):
            limit = _limit(read(end, scope), env, is_fixed)
        case s.Row(items=(s.Operator(text="+"), s.Operator(text="+"))):
            sign, limit = ">", ZERO
        case s.Operator(text="+"):
            raise error_at(Code.AMBIGUOUS, "a + here may or may not include 0", sub.span, "write _{>0} or _{\\ge 0}")
        case _:
            raise error_at(Code.INVALID_SET, "a bound such as _{>0} is expected here", sub.span)
    if sign in ">≥":
        return Domain(numbers.kind, limit, None, (sign == ">", False))
    return Domain(numbers.kind, numbers.lo, limit, (False, sign == "<"))


def _integers(term: t.Term, classes: bool, env: Env) -> Domain:
    index = new_index("v")
    lo, hi, condition = indexing.members(term, index, env)
    if lo is None or hi is None or reads(hi - lo):
        raise error_at(Code.INVALID_SET, "a declaration needs a plain set of integers", term.span)
    if condition == TRUE:
        return Domain(SetKind.INTEGER, lo, hi, origin=ONE if classes else ZERO)
    if not (isinstance(term, t.Listed) and not term.dots):
        raise error_at(Code.INVALID_SET, "a declaration needs a range without gaps, or a list of members", term.span)
    return Domain(SetKind.INTEGER, lo, hi, members=tuple(indexing.integer(member, env) for member in term.members))
