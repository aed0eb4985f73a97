"""Marks the statements whose value later ones can take from a variable, and finds the tensors that need no memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable

from eqc.compiler.ir.expr import Read, symbols
from eqc.compiler.ir.ops import conjuncts

from .loop_ir import Assignment, Fetch, Loop, Node, Start, leaves


def forward(bodies: list[list[Node]], kept: Container[str], partial: Container[str]) -> set[str]:
    """Gives the tensors that are no longer stored. The `kept` ones always are."""
    equations = [leaf.equation for body in bodies for leaf in leaves(body) if not isinstance(leaf, Fetch)]
    writers = Counter(equation.tensor for equation in equations)
    unserved = Counter(found.name for equation in equations for found in equation.reads)
    sources: list[Assignment] = []

    def walk(body: Iterable[Node], known: frozenset[Read]) -> None:
        for node in body:
            if isinstance(node, Loop):
                walk(node.body, known)
            elif isinstance(node, Assignment):
                equation, inner = node.equation, {loop.index for loop in node.equation.loops}
                unserved.subtract(found.name for found in equation.reads if found in known)
                is_one_element = equation.bound == equation.loops
                is_certain = all(symbols(part) & inner for part in conjuncts(equation.guard))
                is_final = writers[equation.tensor] == 1 and equation.tensor not in partial
                if is_one_element and is_certain and is_final and node.start == Start.OVERWRITE:
                    node.forwards, known = True, known | {Read(equation.tensor, *equation.at)}
                    sources.append(node)

    for body in bodies:
        walk(body, frozenset())
    for statement in sources:
        statement.stored = statement.equation.tensor in kept or unserved[statement.equation.tensor] > 0
    return {statement.equation.tensor for statement in sources if not statement.stored}
