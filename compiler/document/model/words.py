"""What a page's sentences state outright. Anything that is hedged counts as not said."""

from __future__ import annotations

import re
from collections.abc import Iterator

from eqc.compiler.document.page import FORMULA, Formula, Page
from eqc.compiler.document.symbols import walk, word_of

_LISTED = rf"(?:\s*(?:,|and|{FORMULA}))*"
_PREDICATE = re.compile(rf"({_LISTED})\s*(is|are|be|being|denotes?)\b((?:\s[\w-]+,?){{1,7}})")
_ATTRIBUTE = re.compile(rf"((?:[\w-]+\s){{0,3}}[\w-]+)(\s{FORMULA}{_LISTED})?\s*:?$")
_OPENING = re.compile(rf"(?:^|,|{FORMULA}|\b(?:where|here|let|that|which|and))$")
"""What a clause's subject follows."""
_NEXT_PHRASE = re.compile(r"\b(?:of|with|where|which|that|whose|for|by|from|in|to|on|at|while|given|and (?:the|an?))\b")
_TRAINED = re.compile(r"\b(?:learn(?:ed|t|able)|train(?:ed|able))\b")
_PARAMETERS = re.compile(r"\b(?:parameters?|weights?|bias(?:es)?)\b")
_NOT_TRAINED = re.compile(
    r"\b(?:not|non|fixed|frozen|constant|known|random|pre|hyper"
    r"|(?:class|sample|example|importance|attention) weights?)\b"
)
_SUPPOSED = re.compile(r"\b(?:if|when|whenever|case|example|instance|e\.g|say)\b")
_LOGISTIC = re.compile(r"\bsigmoids?\b|\blogistic function")
_HEDGE = re.compile(r"\b(?:such as|e\.g|example|instance|typically|usually|often|instead|like|not|or|hard|relu)\b")
_BY_LINES = r"\b(?:{0}[- ]?wise|(?:each|every|per)[- ]{0}|{0} by {0})\b"


def is_learned(formula: Formula, rank: int) -> bool:
    """Are the names whose shape it states called parameters? A single number may be one and not be learned."""
    phrases = list(_descriptions(formula))
    if any(map(_NOT_TRAINED.search, phrases)):
        return False
    return any(_TRAINED.search(phrase) or (rank and _PARAMETERS.search(phrase)) for phrase in phrases)


def _descriptions(formula: Formula) -> Iterator[str]:
    """`§ are weights` and `with weights §`. Those of a list of formulas are its own only if it surely belongs there."""
    predicate, attribute = _PREDICATE.match(formula.after), _ATTRIBUTE.search(formula.before)
    if predicate:
        is_plural = predicate[2] in ("are", "be", "denote")
        if FORMULA not in predicate[1] or (is_plural and _OPENING.search(formula.before)):
            yield _NEXT_PHRASE.split(predicate[3])[0]
    if attribute and not (attribute[2] and predicate) and not attribute[1].endswith(" and"):
        yield _NEXT_PHRASE.split(attribute[1])[-1]


def is_supposed(formula: Formula) -> bool:
    """Does it hold only in a case that its sentence considers?"""
    return formula.is_inline and bool(_SUPPOSED.search(formula.before))


def is_logistic(page: Page, user: Formula) -> bool:
    """Is that what σ is? The words beside a σ in a sentence decide, and failing those the words of the passage."""
    naming = (x for x in page.formulas if x.is_inline and not (x.is_comment or x.relations) and _starts(x, "sigma"))
    beside = [f"{x.before.rpartition(FORMULA)[2]} {x.after.partition(FORMULA)[0]}" for x in naming]
    said = beside or [text for text in _sentences(page, user) if _LOGISTIC.search(text) or "relu" in text]
    return any(map(_LOGISTIC.search, said)) and not any(map(_HEDGE.search, said))


def direction(page: Page, user: Formula, subject: str) -> str:
    """`row` or `column`, if the sentences of the passage that speak of the subject say one, and not the other."""
    said = [text for text in _sentences(page, user) if subject in text]
    naming = (x for x in page.formulas if x.passage == user.passage and x.is_inline and _starts(x, subject))
    said += [x.before + x.after for x in naming]
    found = [line for line in ("row", "column") if any(re.search(_BY_LINES.format(line), text) for text in said)]
    return found[0] if len(found) == 1 and not any(re.search(r"\b(?:not|instead)\b", text) for text in said) else ""


def _starts(formula: Formula, word: str) -> bool:
    return next(filter(None, map(word_of, walk(formula.members[0].node))), "").lower() == word


def _sentences(page: Page, formula: Formula) -> Iterator[str]:
    return (text for (passage, _), text in page.sentences.items() if passage == formula.passage)
