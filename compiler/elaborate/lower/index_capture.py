"""Finds a function whose operator over the examples takes the example that its caller may have meant to hold fixed.

In `p[u] = \\sum_i k[u - x_i]`, the call `y_i = p[x_i]` makes u run over the examples too. A function may well sum its
argument over them, as batch normalisation does, so only an argument that hides the letter beside a name that shows it
is in doubt.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Stem
from eqc.compiler.elaborate.resolve import ambiguous_notation
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import symbols
from eqc.compiler.ir.program import indices, reachable
from eqc.grammar.diagnostics import Edit, two_readings


def _letters(entities: Iterable[Entity], env: Env) -> frozenset[Expr]:
    return frozenset(env.example(e).index for e in entities if e.kind == EntityKind.EXAMPLE)


def binding(entities: Iterable[Entity], env: Env) -> Env:
    """The environment in which the example letters among `entities` are bound."""
    letters = _letters(entities, env)
    return replace(env, bound_examples=env.bound_examples | letters) if letters else env


def check_call(term: t.Call, piece: t.Piece, arguments: Sequence[Value], env: Env) -> None:
    """It is refused if the caller binds the letter, or writes it."""
    plain = env.examples[0].index
    for formal, argument, written in zip(piece.formals, arguments, term.arguments, strict=False):
        for letter in (axis.index for axis in env.examples if axis.index in symbols(argument.body)):
            is_bound = letter in env.bound_examples
            is_shown = letter != plain or letter in _letters(t.entities(written), env)
            if not (is_bound or (is_shown and letter == plain)) or not (use := _taken(formal, letter, piece, env)):
                continue
            name, call = use.span.text, term.span.text
            message = (
                f"{name} runs over the examples here, though {call} may mean it to be that of example {letter.name}"
            )
            indexed = ambiguous_notation.with_index(use.node, _stem(letter, piece, env)) if use.node else name
            raise two_readings(
                message,
                use.span,
                f"{indexed} if it is to run over them",
                "another number of primes on the operator's letter, if it is to stay as it is",
                edits=[Edit(use.span, indexed)],
            )


def _stem(letter: Expr, piece: t.Piece, env: Env) -> Stem:
    """How the function's own file spells an example letter."""
    stem = next(
        e.name.stem for x in t.walk(piece) if isinstance(x, t.Binder) and (e := x.index).kind == EntityKind.EXAMPLE
    )
    return replace(stem, primes=indices(env.examples).index(letter))


def _taken(formal: Entity, letter: Expr, piece: t.Piece, env: Env) -> t.Use | None:
    """A use of `formal` that does not show `letter`, and that an operator of the function runs through the examples."""
    own, plain = dict(piece.locals), env.examples[0].index
    for operator in (term for term in t.walk(piece) if isinstance(term, t.Reduce)):
        if not (bound := _letters((binder.index for binder in operator.binders), env)):
            continue
        names = reachable(t.entities(operator), lambda entity: t.entities(own.get(entity, ())))
        parts = [operator, *(own[name] for name in names if name in own)]
        uses = [term for term in t.walk(parts) if isinstance(term, t.Use)]
        is_taken = letter in bound
        if letter == plain:  # a local that is indexed with any letter has the plain one replaced
            is_taken |= any(use.examples for use in uses if use.entity in own)
            called = [env.globals.pieces(e) for e in env.globals.uses(parts) if e.kind == EntityKind.FUNCTION]
            others = (use for use in (*uses, *t.walk(called)) if isinstance(use, t.Use) and use.entity not in own)
            is_taken &= any(use.entity is not formal and plain in _letters(use.examples, env) for use in others)
        if is_taken and (hidden := next((use for use in uses if use.entity is formal and not use.examples), None)):
            return hidden
    return None
