"""Refuses a function whose sum over the examples would take the example that its caller meant to hold fixed.

In `p[u] = \\sum_i k[u - x_i]`, the call `y_i = p[x_i]` would make u run over the examples too. A function may well sum
its argument over them, as batch normalisation does, so only an argument that hides the letter is in doubt.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sympy import Expr

from ...grammar.diagnostics import two_readings
from ..scalars import symbols
from . import terms as t
from .names import Entity
from .values import Frame, Letters, Value


def _indices(entities: Iterable[Entity], frame: Frame) -> frozenset[Expr]:
    return frozenset(frame.work.examples[e.name.stem.primes].index for e in entities if e.kind == "example")


def _meant(letters: frozenset[Expr], written: object, frame: Frame) -> frozenset[Expr]:
    """The unprimed letter is on everything silently, so it counts only where it is written."""
    silent = {frame.work.examples[0].index} - _indices(t.entities(written), frame) if letters else set()
    return letters - silent


def binding(entities: Iterable[Entity], body: t.Term, frame: Frame) -> Frame:
    """The frame of `body`, round which the example letters among `entities` are bound."""
    if not (new := _indices(entities, frame)):
        return frame
    bound, held, rebound = frame.letters.bound, frame.letters.held, frame.letters.rebound
    return replace(frame, letters=Letters(bound | new, held, rebound | _meant(new & held, body, frame)))


def calling(term: t.Call, arguments: Sequence[Value], frame: Frame) -> Frame:
    """The frame of the function's body."""
    if not (bound := frame.letters.bound):
        return frame
    carried = bound & frozenset().union(*(symbols(argument.body) for argument in arguments))
    held = _meant(carried, term.arguments, frame) | (carried & frame.letters.held)
    return replace(frame, letters=Letters(bound, held))


def refuse_captured(use: t.Use, value: Value, frame: Frame) -> None:
    if use.examples or use.entity not in frame.bindings or use.entity.kind not in ("formal", "defined"):
        return
    for index in frame.letters.rebound & symbols(value.body):
        letter, name = index.name, use.span.text
        raise two_readings(
            f"{name} is that of the caller's example {letter}, and this function has an operator over {letter} too",
            use.span,
            f"{name} with the index {letter}, if it is to run over the examples",
            "another number of primes on the operator's letter, if it is to stay as it is",
        )
