"""The error for a name that nothing introduces, with the likeliest cause."""

from __future__ import annotations

from itertools import islice

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import GenericHint, SpecError, did_you_mean, error_at

from .scopes import Scope, Symbol, label_text

_MOST_CANDIDATES = 500
_DECLARE_IT = GenericHint("declare it with `given`, `param`, `size` or `const`; an index needs a sum or a quantifier")


class UnknownName(SpecError):
    symbol: Symbol


def unknown_name(symbol: Symbol, scope: Scope) -> SpecError:
    labels = "".join(label_text(item) or "" for item in symbol.sub)
    source, start, end = symbol.span.source.text, symbol.span.start, symbol.span.start + 1
    while source[start].isalpha() and source[start - 1 : start].isalpha():
        start -= 1
    while source[start].isalpha() and source[end : end + 1].isalpha():
        end += 1
    word = source[start:end] if end - start > 1 and source[start - 1 : start] != "\\" else ""
    known = {entity.key: entity for entity in islice(scope.all(), _MOST_CANDIDATES) if not entity.is_index}
    relatives = [entity.span.text for entity in scope.spelled(symbol.stem) if entity.span and not entity.is_index]
    hint = f"the names with this letter are {', '.join(relatives)}" if relatives else ""
    hint = hint or did_you_mean(word or "_".join(filter(None, (symbol.stem.ascii, labels))), known)
    notes = [hint, f"{word} is not a known word, so it is read as a product of letters" if word else ""]
    if symbol.is_letter and not hint:
        notes.append(_DECLARE_IT)
    error = UnknownName(
        *error_at(Code.UNKNOWN_NAME, f"unknown name {symbol.span.text}", symbol.span, *notes).diagnostics
    )
    error.symbol = symbol
    return error
