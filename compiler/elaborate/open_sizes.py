"""A spec in which some sizes are only placeholders; the most general values that make it well formed out."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sympy import Expr

from eqc.compiler.elaborate.constructs.table import prelude
from eqc.compiler.elaborate.core.bounding_box import widened
from eqc.compiler.elaborate.core.context import ElaborationContext
from eqc.compiler.elaborate.names.imports import Importer, nest
from eqc.compiler.elaborate.statements.dependency_order import define_names
from eqc.compiler.ir.expr import Read, reads, symbols
from eqc.compiler.ir.program import Access, Axis
from eqc.compiler.ir.traversal import transform
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Source, Span
from eqc.grammar.keywords import RELATIONS
from eqc.grammar.parse import parse

from .claims import contained, lowered
from .mode import Mode


def solve_sizes(
    source: Source, importer: Importer, is_open: re.Pattern[str]
) -> tuple[dict[str, Expr], list[Diagnostic]]:
    """The value of each size whose name matches, and the errors that no values would mend."""
    sink, context = DiagnosticSink(), ElaborationContext(Mode.CLAIM, source, prelude(), {})
    sizes, whole = context.sizes, Span(source, 0, len(source.text))
    sizes.placeholders = is_open
    statements = s.well_formed(parse(source, sink, lambda word: importer(word, source)))
    with contained(sink, whole):
        names = nest(source, [statements], prelude(), importer, sink)
        if not sink.found:
            define_names(names, context, sink)
        _fit(context.builder.accesses, context)
        for action in (action for action in names.actions if action[0].keyword in RELATIONS and not sink.found):
            first = len(context.builder.accesses)
            for link in lowered(*action, context).links:
                for one, other in zip(link.left.axes, link.right.axes, strict=False):
                    sizes.identify(one.size, other.size)
            _fit(context.builder.accesses[first:], context)
    table = {name: size.symbol for name, size in sizes.table.items() if is_open.fullmatch(name)}
    return {name: sizes.resolve(symbol) for name, symbol in table.items()}, sink.found


def _fit(accesses: Iterable[Access], context: ElaborationContext) -> None:
    """An axis ends where the index that goes furthest along it does. A first element says nothing of that."""
    sizes, ends = context.sizes, list[tuple[int, int, Expr, Expr]]()

    def highest(node: Expr) -> Expr:
        if isinstance(node, Read) and (hi := context.builder.tensors[node.name].domain.hi) is not None:
            return hi
        return node

    for access in (access for access in accesses if access.of):
        index = transform(access.index, highest) if reads(access.index) else access.index
        last = widened(Axis(index, index, index), [loop.map(sizes.resolve) for loop in access.loops]).hi
        offset, rest = index.as_coeff_Add()
        if not reads(last) and (symbols(last) or last > 1):
            ends.append((0 if not rest.is_Symbol else 1, int(offset), last, access.axis.hi))
    for *_, last, end in sorted(ends, key=lambda entry: entry[:2], reverse=True):
        sizes.identify(end, last)
