"""The spec in a checkpoint of format version 1 in; the same spec, in notation that is not refused, out.

A refusal of notation that version 1 accepted carries the edits that spell out the reading which it had there. So
does that of a gradient through a random jump, which held the outcome fixed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import reduce
from operator import or_

from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Edit, Source, Span, SpecError

from .cache import disk_cached
from .loader import Spec

_MOST_ROUNDS = 1000
"""A round mends one error in each statement that can be reached."""


def upgraded(spec: Spec) -> Spec:
    """Any other error is left as it is, for the compiler to report."""
    return replace(
        spec, texts=disk_cached(("upgraded", asdict(spec)), lambda: dict(_with_stops(_mended(spec, _errors)).texts))
    )


def _with_stops(spec: Spec) -> Spec:
    """A stop cannot stand everywhere. Without them the spec still opens, and only its gradient is refused."""
    stopped = _mended(spec, _random_jumps)
    return spec if stopped != spec and len(_errors(stopped)) > len(_errors(spec)) else stopped


def _mended(spec: Spec, refusals: Callable[[Spec], Iterable[Diagnostic]]) -> Spec:
    for _ in range(_MOST_ROUNDS):
        mends = defaultdict[Source, list[Sequence[Edit]]](list)
        for refusal in refusals(spec):
            if refusal.edits:
                mends[refusal.edits[0].span.source].append(refusal.edits)
        if not mends:
            break
        texts = {source.name: _after_one_round(source, own, spec) for source, own in mends.items()}
        spec = replace(spec, texts={**spec.texts, **texts})
    return spec


def _after_one_round(source: Source, mends: Sequence[Sequence[Edit]], spec: Spec) -> str:
    """What a macro stands for has no place in the text, so one that is in the way is written out first."""
    from eqc.grammar.parse import expansions

    importer = spec.sources()[1]
    uses = expansions(source, lambda word: importer(word, source))
    in_the_way = [use for use in uses if any(_touch(use.span, _extent(mend)) for mend in mends)]
    return _edited(source, in_the_way or _apart(mends))


def _errors(spec: Spec) -> list[Diagnostic]:
    from eqc.compiler.elaborate.claims import Unread, theories
    from eqc.compiler.elaborate.spec import elaborate
    from eqc.grammar.keywords import RELATIONS

    (source, importer), sink = spec.sources(), DiagnosticSink()
    with suppress(RecursionError), sink.caught():
        sink.found += elaborate(source, spec.section, {}, importer).errors
        for section in theories(source, importer) if any(word in source.text for word in RELATIONS) else ():
            sink.found += section.errors
            sink.found += (error for claim in section.claims if isinstance(claim, Unread) for error in claim.errors)
    return sink.found


def _random_jumps(spec: Spec) -> list[Diagnostic]:
    from eqc.compiler.elaborate.held_outcomes import refusals_with_stops
    from eqc.compiler.elaborate.spec import elaborate

    source, importer = spec.sources()
    elaborated = elaborate(source, spec.section, {}, importer)
    with suppress(RecursionError, SpecError):
        return [] if elaborated.errors else list(refusals_with_stops(elaborated))
    return []


def _extent(mend: Sequence[Edit]) -> Span:
    return reduce(or_, (edit.span for edit in mend))


def _touch(a: Span, b: Span) -> bool:
    return a.start <= b.end and b.start <= a.end


def _apart(mends: Iterable[Sequence[Edit]]) -> Iterator[Edit]:
    """Of those that touch, the first. The others are found again in the next round."""
    taken = list[Span]()
    for mend in mends:
        if not any(_touch(_extent(mend), span) for span in taken):
            taken.append(_extent(mend))
            yield from mend


def _edited(source: Source, edits: Iterable[Edit]) -> str:
    text = source.text
    for edit in sorted(edits, key=lambda edit: edit.span.start, reverse=True):
        text = text[: edit.span.start] + edit.text + text[edit.span.end :]
    return text
