"""`eqc extract`: the spec that a document is read as."""

from __future__ import annotations

from eqc.compiler.document.model.extraction import trains
from eqc.compiler.document.page import read_page
from eqc.grammar.documents import SUFFIXES, is_document
from eqc.runtime.compilation import loader
from eqc.runtime.compilation.extraction import model_of
from eqc.runtime.errors import UsageError
from eqc.runtime.verify.documents.transcript import transcript


def extract(name: str, timeout: float) -> str:
    """That of its model, if its comments train one, and otherwise that of its definitions and its steps."""
    document = loader.find(name)
    if not is_document(document.name):
        raise UsageError(f"{name} is no document", f"the name of one ends in {', '.join(SUFFIXES)}")
    if trains(read_page(*document.sources()), document.section):
        model = model_of(document)
        return model.texts[model.name]
    return transcript(document, timeout)
