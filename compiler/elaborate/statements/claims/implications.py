"""`A \\Rightarrow B \\Leftrightarrow C`: what is to be shown, and from what."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.theory import Claim, Link
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at


@dataclass(frozen=True)
class Step:
    items: tuple[s.Node, ...]
    hypotheses: tuple[s.List, ...] = ()
    """The nearest is last."""


def steps(items: Sequence[s.Node], is_assumed: bool) -> list[Step]:
    """A step after ⇒ may use all that came before it, back to a ⇐. Any other has only its neighbour."""
    if not isinstance(argument := items[0], s.Implication):
        return [Step(tuple(items))]
    if is_assumed:
        raise error_at(Code.UNSUPPORTED, "an implication can be claimed, but not assumed", argument.span)
    found, earlier = list[Step](), list[s.List]()
    for before, arrow, after in zip(argument.steps, argument.arrows, argument.steps[1:], strict=False):
        earlier = [] if arrow.text == "⇐" else [*earlier, before]
        if arrow.text != "⇐":
            found.append(Step(after.items, tuple(earlier) if arrow.text == "⇒" else (before,)))
        if arrow.text != "⇒":
            found.append(Step(before.items, (after,)))
    return found


def concluded(step: Step, links: Sequence[Link], known: Sequence[Claim | Expr]) -> Iterator[Link]:
    """`known` has each hypothesis, as an assumption or as a guard."""
    premises = tuple(part for part in known if isinstance(part, Claim))
    guard = ops.all_of(part for part in known if not isinstance(part, Claim))
    prefix = f"{step.hypotheses[-1].span.text} ⇒ " if step.hypotheses else ""
    return (replace(link, premises=premises, guard=guard, text=prefix + link.text) for link in links)
