"""The links of a page that are to be judged, and what the verdicts of their readings add up to."""

from __future__ import annotations

from collections.abc import Iterator

from .drafts import Step
from .page import Formula
from .resolution import Document
from .roles import COMPARISONS

_WEAKER = {"=": 0, "∝": 1, "≤": 1, "≥": 1, "<": 2, ">": 2}


def steps(document: Document, formula: Formula) -> Iterator[Step]:
    """Each link from the first that is a claim. One beside a member that cannot be parsed reaches across it."""
    first = document.argument.parts[formula].first
    if first is None:
        return
    readable = [k for k, member in enumerate(formula.members) if k >= first and member.node]
    for left, right in zip(readable, readable[1:], strict=False):
        if step := across(formula, left, right):
            yield step


def across(formula: Formula, left: int, right: int) -> Step | None:
    """What the links between two members say together, if they say anything."""
    signs = {relation.text for relation in formula.relations[left:right]}
    if not signs <= set(COMPARISONS):
        return None
    others = signs - {"="}
    if len(others) > 1 and others not in ({"≤", "<"}, {"≥", ">"}):
        return None
    if others and right > left + 1 and not others <= _WEAKER.keys():
        return None
    return Step(formula, left, right, max(signs, key=lambda sign: _WEAKER.get(sign, 1)))
