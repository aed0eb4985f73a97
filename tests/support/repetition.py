"""Finds the claims that only repeat a definition: with each name replaced by what defines it, the sides read alike.

No algebra is done, beyond the order and the grouping of terms and factors.
"""

from functools import cache

import sympy as sp

from eqc.compiler.ir.expr import new_index, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.theory import Relation
from eqc.compiler.ir.traversal import replace_nodes, replace_reads, substitute, transform

STEPS = 3
"""How many steps of a recurrence are written out."""


def repeats_a_definition(theory, claim):
    return all(link.relation == Relation.EQUAL and _read_alike(theory.program, link) for link in claim.links)


def _read_alike(program, link):
    left, right = link.left, link.right
    if len(left.axes) != len(right.axes):
        return False
    same = {b.index: a.index - a.lo + b.lo for a, b in zip(left.axes, right.axes, strict=True)}
    definitions = _Definitions(program)
    return not definitions.readings(left.body).isdisjoint(definitions.readings(substitute(right.body, same)))


class _Definitions:
    def __init__(self, program):
        self.program = program
        self.written_out = cache(self._written_out)

    def readings(self, expr):
        """`expr` written out, and then with any of its pieces in the place of a recurrence."""
        found = {self.written_out(expr)}
        for _ in range(STEPS):
            found |= {
                replace_nodes(reading, {read: piece}.get)
                for reading in found
                for read in reads(reading)
                if self._is_recurrence(read.name)
                for piece in self._pieces(read)
            }
        return set(map(_with_bound_indices_numbered, found))

    def _written_out(self, expr):
        def rule(read):
            pieces = [] if self._is_recurrence(read.name) else list(self._pieces(read))
            return pieces[0] if len(pieces) == 1 else read

        return replace_reads(transform(expr, _without_cancelling), rule)

    def _is_recurrence(self, name):
        """The temporaries between one step and the next are none: they are always written out."""
        is_named = self.program.tensors[name].family > 0 or len(self.program.definitions[name]) > 1
        return is_named and name in self.program.ancestors(self.program.sources(name))

    def _pieces(self, read):
        for equation in self.program.definitions[read.name]:
            values = _matched(equation, read)
            if values is None:
                continue
            bound = [loop for loop in equation.loops if loop.index not in values]
            values |= {loop.index: new_index("bound") for loop in bound}
            body = self.written_out(substitute(equation.body, values))
            if equation.op == Combine.ASSIGN:
                yield body
                continue
            guard = self.written_out(substitute(equation.guard, values))
            ranges = (sp.Tuple(*(substitute(e, values) for e in (loop.index, loop.lo, loop.hi))) for loop in bound)
            yield _Reduction(sp.Symbol(str(equation.op)), body, guard, *ranges)


class _Reduction(sp.Function):
    """Its operator, its body, its guard, and each index with its limits."""


def _without_cancelling(node):
    return sp.Function("reciprocal")(node.base**-node.exp) if node.is_Pow and node.exp.is_negative else node


def _matched(equation, read):
    """The values of the loops at which `equation` gives the element `read`, if its subscripts are shifts of them."""
    values, loops = {}, {loop.index for loop in equation.loops}
    unwritten = (sp.Symbol(f"axis {k}", integer=True) for k in range(len(equation.at) - len(read.args)))
    for subscript, argument in zip(equation.at, (*read.args, *unwritten), strict=True):
        subscript = substitute(subscript, values)
        index = next(iter(symbols(subscript) & loops - values.keys()), None)
        if index is not None and index not in symbols(subscript - index):
            values[index] = argument - (subscript - index)
        elif subscript != argument:
            return None
    return values


def _with_bound_indices_numbered(expr):
    """An index is named by how many reductions lie inside its own, so equal formulas have equal names."""

    def height(node):
        return max(map(height, node.args), default=0) + isinstance(node, _Reduction)

    def rule(node):
        if not isinstance(node, _Reduction):
            return None
        level = height(node)
        names = {limits[0]: sp.Symbol(f"{level}.{k}", integer=True) for k, limits in enumerate(node.args[3:])}
        return _Reduction(*map(_with_bound_indices_numbered, substitute(node, names).args))

    return replace_nodes(expr, rule)
