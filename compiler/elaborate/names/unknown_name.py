"""The error for a name that nothing introduces, with the likeliest cause."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Edit, Fix, Span, SpecError, did_you_mean, error_at, nearest
from eqc.grammar.documents import is_document
from eqc.grammar.typeset import formula
from eqc.grammar.vocabulary import COMMANDS, GREEK

from .library import import_edit, library_words
from .scopes import Entity, EntityKind, Scope, Symbol, is_one_glyph, label_text

_MOST_CANDIDATES = 500
_DECLARE_IT = "declare it with `given`, `param`, `size` or `const`; an index needs a sum or a quantifier"
_OTHER_NAMES = {"sigmoid": "sig", "logistic": "sig", "swish": "SiLU", "one_hot": "onehot", "cat": "concat"}
"""What other programs call the language's own words."""
_FORMULAS = {
    "mean": r"a mean is written \frac{1}{I} \sum_i over the examples, and \frac{1}{D} \sum_j over elements",
    "mse": r"a mean squared error is written \frac{1}{I} \sum_i (\hat{y} - y_i)^2",
    "sqrt": r"a root is written \sqrt{x}",
    "norm": r"a norm is written \|x\|",
    "dot": r"a dot product is written x^\top z",
    "matmul": "matrices side by side are multiplied: W x",
    "transpose": r"a transpose is written A^\top",
    "inv": "an inverse is written A^{-1}",
    "linear": "a layer is written out, with parameters of its own: W x + b",
    "sum": r"a sum is written \sum_j x_j, with its index",
}


class UnknownName(SpecError):
    symbol: Symbol


def unknown_name(symbol: Symbol, scope: Scope) -> SpecError:
    word = _word_around(symbol)
    known = [entity for entity in islice(scope.all(), _MOST_CANDIDATES) if not entity.is_index]
    hints = [word_hint(word.text if word != symbol.span else symbol.stem.text, _without_scripts(word, symbol), known)]
    hints = list(filter(None, hints)) or [_letter_hint(symbol, scope, known)]
    if word != symbol.span and not any(isinstance(hint, Fix) for hint in hints):
        hints.append(f"{word.text} is not a known word, so it is read as a product of letters")
    if not hints[0] and is_one_glyph(symbol.stem.text):
        hints += [_DECLARE_IT]
    elif not hints[0]:
        hints += ["define it in this file, as a value or as a function: f[z] = …"]
    dotted = (replace(symbol.stem, accents=(*symbol.stem.accents, dots)) for dots in ("dot", "ddot"))
    if any(any(scope.spelled(stem)) for stem in dotted):
        hints.insert(0, f"if a differential equation is to define it, add its initial value: {symbol.span.text}(0) = …")
    error = UnknownName(
        *error_at(Code.UNKNOWN_NAME, f"unknown name {symbol.span.text}", symbol.span, *hints).diagnostics
    )
    error.symbol = symbol
    return error


def _word_around(symbol: Symbol) -> Span:
    """The run of bare letters that it stands in, or else its own span."""
    text, start, end = symbol.span.source.text, symbol.span.start, symbol.span.start + 1
    while text[start].isalpha() and text[start - 1 : start].isalpha():
        start -= 1
    while text[start].isalpha() and text[end : end + 1].isalpha():
        end += 1
    is_run = end - start > 1 and text[start - 1 : start] != "\\"
    return Span(symbol.span.source, start, end) if is_run else symbol.span


def _without_scripts(word: Span, symbol: Symbol) -> Span:
    return symbol.base.span if word == symbol.span and symbol.base else word


def spelling_of(entity: Entity) -> str:
    """How a name without labels is written."""
    stem = entity.name.stem
    font = stem.font or ("" if is_one_glyph(stem.text) else "upright")
    text = stem.text.replace("_", " ") if entity.is_callable else stem.text
    glyph = formula(s.Glyph(entity.span, text, entity.bold, font, stem.accents))  # type: ignore[arg-type]
    return glyph + "".join(f"_{{{label}}}" for label in entity.name.sub if label)


def word_hint(word: str, span: Span, known: Iterable[Entity]) -> str:
    """For a word that stands at `span`: where it is to be had, or how it is spelled. Letters have no such hint."""
    if is_one_glyph(word) and span.text != word * (len(word) > 1):
        return ""
    own = {x.name.stem.text: x for x in known if not (is_one_glyph(x.name.stem.text) or x.name.sub or x.name.sup)}
    if span.text == word and word in COMMANDS and word not in _FORMULAS:
        return Fix(f"write \\{word}, with its backslash", Edit(span, f"\\{word}"))
    if word.lower() in _FORMULAS and word not in own:
        return _FORMULAS[word.lower()]
    library = {name: file for name, file in library_words().items() if name not in own}
    meant = nearest(_OTHER_NAMES.get(word.lower(), word), [*own, *library], 0.8)
    if meant in own:
        return Fix(f"did you mean {spelling_of(own[meant])}?", Edit(span, spelling_of(own[meant])))
    if meant:
        text, line = f"\\operatorname{{{meant}}}", import_edit(span.source, library[meant])
        hint = f"{meant} is in the library: add the line `import {library[meant]}`"
        if is_document(span.source.name):  # there the line goes in a comment
            return hint
        return Fix(hint, line) if meant == word else Fix(f"{hint}, and write {text}", line, Edit(span, text))
    return ""


def _letter_hint(symbol: Symbol, scope: Scope, known: Iterable[Entity]) -> str:
    plain = scope.find(replace(symbol, stem=replace(symbol.stem, primes=0))) if symbol.stem.primes == 1 else None
    if plain and plain.entity.kind != EntityKind.INDEX and not plain.entity.is_scalar:
        return f"a prime makes another name; the transpose is {plain.entity.name.unicode()}^\\top"
    if symbol.stem.text in ("Sigma", "Pi") and symbol.sub and symbol.base:
        sign = "\\sum" if symbol.stem.text == "Sigma" else "\\prod"
        return Fix(f"{GREEK[symbol.stem.text]} is a letter; the operator is {sign}", Edit(symbol.base.span, sign))
    if relatives := [x.span.text for x in scope.spelled(symbol.stem) if x.span and not x.is_index]:
        return f"the names with this letter are {', '.join(relatives)}"
    labels = "".join(label_text(item) or "" for item in symbol.sub)
    return did_you_mean("_".join(filter(None, (symbol.stem.ascii, labels))), (entity.key for entity in known))
