"""A document becomes the spec of its model here, so that nothing after this knows of documents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from eqc.grammar.documents import is_document

from .cache import disk_cached
from .loader import Spec


def model_of(spec: Spec) -> Spec:
    """A spec is its own."""
    if not is_document(spec.name):
        return spec
    name = f"{spec.name} (extracted)"
    texts = {key: text for key, text in spec.texts.items() if key.endswith(".eq")}
    imports = {key: words for key, words in spec.imports.items() if key in texts}
    own = {word: key for file, words in spec.imports.items() if file not in texts for word, key in words.items()}
    imports[name] = {word: key for word, key in own.items() if key in texts}
    return Spec(name, "", {name: _extraction(spec)["text"], **texts}, imports)


def taken_from(spec: Spec) -> Sequence[Sequence[str]]:
    """For each statement of a document's model that is no comment: its place, its text, and what else it rests on."""
    rows: Sequence[Sequence[str]] = _extraction(spec)["taken"] if is_document(spec.name) else ()
    return rows


def _extraction(document: Spec) -> Any:
    def made() -> dict[str, Any]:
        from eqc.compiler.document.model.extraction import extract

        from .build import load_parser, within_limits

        load_parser()
        source, importer = document.sources()
        with within_limits():
            return asdict(extract(source, document.section, importer))

    return disk_cached(("extraction", asdict(document)), made)
