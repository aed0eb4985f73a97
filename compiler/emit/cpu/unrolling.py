"""From a loop of a printed kernel to whether it should be compiled for its own length, so that LLVM can unroll it."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable

from eqc.compiler.analysis import cost_model

ADDRESSING = ("load", "store", "store_first", "gather", "at")
"""Their second argument is an offset."""


def is_unrolled(loop: ast.For) -> bool:
    """Is it so short, and so light, that counting would be a fair part of its work?"""
    length = _length(loop)
    if length > cost_model.MAX_UNROLLED_LENGTH:
        return False
    each = _operations(loop.body, counts_loops=length > 1)
    is_window = all(isinstance(x, ast.For) for x in loop.body) and length * each <= cost_model.MAX_UNROLLED_WINDOW
    return is_window or each <= cost_model.MAX_UNROLLED_BODY


def _length(loop: ast.For) -> float:
    match loop.iter:
        case ast.Call(_, [ast.Constant(int(length))]):
            return length
    return math.inf


def _operations(body: Iterable[ast.AST], counts_loops: bool) -> float:
    """Its loads, stores and calls, apart from those in offsets. A routine outweighs any loop around it."""
    total, waiting = 0.0, list(body)
    while waiting:
        match node := waiting.pop():
            case ast.For():
                total += (_length(node) if counts_loops else 1) * max(1, _operations(node.body, counts_loops))
            case ast.Call(ast.Name("call")):
                return math.inf
            case ast.Call(ast.Name("real")):
                pass
            case ast.Call(ast.Name(name), arguments):
                total += 1
                waiting += arguments[2 if name in ADDRESSING else 0 :]
            case ast.Subscript():
                total += 1
            case _:
                waiting += ast.iter_child_nodes(node)
    return total
