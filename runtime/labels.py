"""Text in place of the numbers of classes. The labels of a size such as K are learned once, and kept in checkpoints."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..grammar.diagnostics import did_you_mean
from .arrays import Array
from .errors import DataError, hinted
from .session import Session


def _as_text(value: Any) -> Array | None:
    if getattr(getattr(value, "dtype", None), "kind", "O") in "biuf":
        return None
    array = np.asarray(value, object)
    return array if any(isinstance(entry, str) for entry in array.flat) else None


def _composed(label: str) -> str:
    """An é may be one character or two."""
    return unicodedata.normalize("NFC", str(label))


def encoded(session: Session, data: Mapping[str, Any]) -> Mapping[str, Any]:
    """The data with class numbers in place of text. New labels are numbered in the order of the alphabet."""
    names = session.manifest.names
    keys = (key for key in session.manifest.having("given") if names[key].values.is_class and key in data)
    texts = {key: text for key in keys if (text := _as_text(data[key])) is not None}
    for key, text in texts.items():
        for row, entry in ((at[0] if at else 0, x) for at, x in np.ndenumerate(text) if not (x and isinstance(x, str))):
            raise DataError(f"{key} has text labels, but {entry!r} in row {row}")
    for group in dict.fromkeys(names[key].labelled_as for key in texts):
        if group not in session.progress.notes.get("labels", {}):
            own = [key for key in texts if names[key].labelled_as == group]
            _learn(session, own[0], sorted({_composed(label) for key in own for label in texts[key].flat}))
    numbers = {
        key: _numbered(key, text, session.progress.notes["labels"][names[key].labelled_as])
        for key, text in texts.items()
    }
    return {**data, **numbers} if numbers else data


def _learn(session: Session, key: str, labels: list[str]) -> None:
    name, alike = session.manifest.names[key], dict[str, str]()
    if session.progress.position.step:
        raise DataError(f"{key} has text labels, but the model was trained on numbers, and cannot tell which is which")
    for label in (label for label in labels if alike.setdefault(label.casefold().strip(), label) != label):
        raise DataError(f"{key} has the labels {alike[label.casefold().strip()]!r} and {label!r}; are they one class?")
    if name.classes and session.manifest.sizes.get(name.classes, 0) is None:
        session.set_default(name.classes, len(labels))
    elif name.values.hi is not None and len(labels) > name.values.hi + 1:
        hint = f"set {name.classes} to {len(labels)}" * bool(name.classes)
        listed = f"they are {', '.join(map(repr, labels[:20]))}" + ", …" * (len(labels) > 20)
        message = f"{key} has {len(labels)} labels, but only {name.values.hi + 1:g} classes"
        raise DataError(hinted(message, listed, hint))
    session.progress.notes.setdefault("labels", {})[name.labelled_as] = labels


def _numbered(key: str, text: Array, labels: list[str]) -> Array:
    known = {_composed(label): number for number, label in enumerate(labels)}
    numbers = {label: known[_composed(label)] for label in set(text.flat) if _composed(label) in known}
    numbers |= {label: number for number, label in enumerate(labels)}
    for at, label in (entry for entry in np.ndenumerate(text) if entry[1] not in numbers):
        message = f"{key} has the label {label!r} in row {at[0] if at else 0}, which the training data did not"
        raise DataError(hinted(message, did_you_mean(label, labels)))
    return np.array([numbers[label] for label in text.flat], np.int64).reshape(text.shape)


def decoded(session: Session, key: str, value: Any) -> Any:
    """A class that has no label keeps its number, as text."""
    name = session.manifest.names[key]
    labels = session.progress.notes.get("labels", {}).get(name.labelled_as) if name.values.is_class else None
    if labels is None or not isinstance(value, np.ndarray) or value.dtype.kind != "i":
        return value
    return np.array([labels[k] if 0 <= k < len(labels) else str(k) for k in value.flat], str).reshape(value.shape)
