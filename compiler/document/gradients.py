"""A ∇ without a variable before a density or an expression, and the transpose that follows its operand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from eqc.grammar import syntax as s

from . import calculus, spellings
from .page import Formula, nearest
from .symbols import NOWHERE, Kind, Mention, bracketed, listed, mentions, rewritten, shown, walk, word_of


@dataclass(frozen=True)
class _Variable:
    formula: Formula
    name: Mention


def spell_out_gradients(formulas: Sequence[Formula]) -> None:
    """The variable is that of the nearest derivative by something that the formula's densities depend on."""
    variables = [
        _Variable(formula, replace(found.by[0], power=None))
        for formula in formulas
        for found in calculus.slopes(formula.nodes)
        if found.by
    ]
    for formula in formulas:
        nodes = formula.nodes
        densities = [name for name in mentions(nodes) if name.key.kind == Kind.DENSITY]
        if not (densities and any(word_of(node) == "nabla" for node in walk(nodes))):
            continue
        keys, labels = {x.key for x in mentions(densities)}, {name.key.label for name in densities}
        fitting = [x for x in nearest(variables, formula) if x.name.key in keys or x.name.key.stem.text in labels]
        variable = min(fitting, key=lambda x: abs(x.formula.number - formula.number), default=None)
        for member in formula.members:
            if member.node and variable and any(map(_is_bare, walk(member.node))):
                member.node = rewritten(member.node, partial(_by, variable.name))
                member.assumed += (f"∇ is by {shown(variable.name.key)}",)
            member.node = member.node and rewritten(member.node, _with_transposes_outside)


def _is_bare(node: s.Node) -> bool:
    return isinstance(node, s.Row) and any(word_of(x) == "nabla" and not getattr(x, "sub", None) for x in node.items)


def _by(variable: Mention, node: s.Node) -> s.Node:
    def with_variable(item: s.Node) -> s.Node:
        if word_of(item) != "nabla" or getattr(item, "sub", None):
            return item
        return s.Scripted(item.span, s.Mark(NOWHERE, "nabla"), listed(variable), getattr(item, "sup", None))

    return replace(node, items=tuple(map(with_variable, node.items))) if isinstance(node, s.Row) else node


def _with_transposes_outside(node: s.Node) -> s.Node:
    """A density is a number, so the ᵀ of ∇ log p(x)ᵀ is the gradient's. Such a gradient takes no further factor."""
    if not isinstance(node, s.Row):
        return node
    items = list(node.items)
    for start in (k for k in reversed(range(len(items))) if word_of(node.items[k]) == "nabla"):
        end = start + 1 + (word_of(next(iter(items[start + 1 :]), None)) in ("log", "ln"))
        name = next(iter(items[end:]), None)
        if not (isinstance(name, Mention) and name.key.kind == Kind.DENSITY and name.brackets):
            continue
        if isinstance(after := name.brackets, s.Scripted) and spellings.is_transpose(after.sup):
            whole = bracketed(*items[start:end], replace(name, brackets=after.base))
            items[start : end + 1] = [s.Scripted(NOWHERE, whole, sup=after.sup)]
        elif end > start + 1 and items[end + 1 :] and word_of(items[end + 1]) not in ("+", "-"):
            items[start : end + 1] = [bracketed(*items[start : end + 1])]
    return replace(node, items=tuple(items))
