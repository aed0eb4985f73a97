"""Errors in; the same out, with the hints that their own places know too little to give."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Edit, Fix, Label, Severity, Span
from eqc.grammar.slips import with_slips_mended, with_stray_indent

from .names.imports import Names
from .names.scopes import Entity, EntityKind, Scope, as_symbol
from .names.unknown_name import word_hint
from .resolve import ast as t


def advised(errors: Iterable[Diagnostic], prelude: Scope) -> tuple[Diagnostic, ...]:
    return tuple(with_stray_indent(with_slips_mended(_with_word(error, prelude))) for error in errors)


def with_examples_line(errors: Iterable[Diagnostic], names: Names) -> Iterator[Diagnostic]:
    """Without an `examples` line, the i of `given x_i` is a label. The error then shows in a sum over i."""
    for error in errors:
        span = error.labels[0].span if error.code in (Code.UNKNOWN_NAME, Code.UNKNOWN_RANGE) and error.labels else None
        line = span.source.lines[span.line - 1] if span else ""
        for letter, entity in _labelled_inputs(names).items() if span and not names.examples else ():
            summed = re.search(rf"\\sum_\{{?{letter}\b(?:\s*=\s*1\}}\^\{{?([A-Za-z])\b)?", line)
            if span and summed and span.text in (letter, summed[1]):
                error = replace(error, hints=(_examples_line(entity, letter, summed[1]), *error.hints))
        yield error


def labels_under_their_index(names: Names, terms: Iterable[t.Term]) -> Iterator[Diagnostic]:
    """A warning for a sum over i whose terms have a `given x_i` that does not change with i."""
    inputs = _labelled_inputs(names)
    for term in (term for term in terms if isinstance(term, t.Reduce)) if inputs else ():
        for letter in (binder.index.key for binder in term.binders if binder.index.key in inputs):
            uses = (x for x in t.walk(term.body) if isinstance(x, t.Use) and x.entity is inputs[letter])
            if use := next((use for use in uses if not use.items), None):
                message = f"the {letter} of {use.span.text} is a label, so this does not change with the index {letter}"
                hints = (
                    "" if names.examples else _examples_line(use.entity, letter, None),
                    f"for a family, give the declaration a range: \\quad {letter} \\in \\{{1, \\dots, N\\}}",
                    f"for a label, write \\text{{{letter}}}",
                )
                yield Diagnostic(
                    Code.INVALID_INDEX, message, (Label(use.span),), tuple(filter(None, hints)), Severity.WARNING
                )


def _labelled_inputs(names: Names) -> dict[str, Entity]:
    """For each italic letter that is all the subscript of a `given`, the first such."""
    found = dict[str, Entity]()
    for entity, (clause, *_) in names.clauses.items():
        letter = as_symbol(clause.symbol.sub[0]) if len(clause.symbol.sub) == 1 else None
        if entity.kind == EntityKind.GIVEN and any(entity.name.sub) and letter and not letter.upright:
            found.setdefault(letter.stem.ascii, entity)
    return found


def _examples_line(entity: Entity, letter: str, count: str | None) -> Fix:
    assert entity.span
    line = f"examples {letter} \\in \\{{1, \\dots, {count or letter.upper()}\\}}"
    start = entity.span.source.starts[entity.span.line - 1]
    edit = Edit(Span(entity.span.source, start, start), f"{line}\n")
    return Fix(f"if {entity.span.text} has a value for each example, add the line `{line}`", edit)


def _with_word(error: Diagnostic, prelude: Scope) -> Diagnostic:
    """The grammar does not know that `\\softmax` is nearly a word of the prelude."""
    span = error.labels[0].span if error.code == Code.UNKNOWN_COMMAND and error.labels else None
    hint = word_hint(span.text[1:], span, prelude.all()) if span and span.text.startswith("\\") else ""
    if not hint or hint in error.hints:
        return error
    return replace(error, hints=(hint, *(x for x in error.hints if isinstance(x, Fix))))
