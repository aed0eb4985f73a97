"""Text in place of the numbers of classes. The labels of a size such as K are learned once, and kept in checkpoints."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.grammar.diagnostics import did_you_mean
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Array
from eqc.runtime.session import Session

from .text import tokenised

MISSING = ("NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "?")
"""What programs write for a missing value."""
AMBIGUOUS, RENAME = "which is ambiguous: it may be a class or a missing value", "if it is a class, give it another name"


def _as_text(value: Any) -> Array | None:
    if getattr(getattr(value, "dtype", None), "kind", "O") in "biuf":
        return None
    if isinstance(value, list) and all(getattr(row, "dtype", np.dtype(object)).kind in "biuf" for row in value):
        return None
    array = np.asarray(value, object)
    return array if any(isinstance(entry, str) for entry in array.flat) else None


def _distinct(key: str, text: Array) -> set[str]:
    if not all(issubclass(kind, str) for kind in set(map(type, text.flat))) or "" in (found := set(text.flat)):
        at, entry = next((at, x) for at, x in np.ndenumerate(text) if not (isinstance(x, str) and x))
        raise DataError(f"{key} has text labels, but {entry!r} in row {at[0] if at else 0}")
    return found


def _composed(label: str) -> str:
    """An é may be one character or two."""
    return unicodedata.normalize("NFC", str(label))


def encoded(session: Session, data: Mapping[str, Any]) -> Mapping[str, Any]:
    """The data with class numbers in place of text. New labels are numbered in the order of the alphabet."""
    names, data = session.manifest.names, tokenised(session, data)
    keys = (key for key in session.manifest.having(Role.GIVEN) if names[key].values.is_class and key in data)
    texts = {key: text for key in keys if (text := _as_text(data[key])) is not None}
    distinct = {key: _distinct(key, text) for key, text in texts.items()}
    for group in dict.fromkeys(names[key].labelled_as for key in texts):
        if group not in session.progress.notes.get("labels", {}):
            own = [key for key in texts if names[key].labelled_as == group]
            _learn(session, own[0], sorted({_composed(label) for key in own for label in distinct[key]}))
    numbers = {
        key: _numbered(key, text, distinct[key], session.progress.notes["labels"][names[key].labelled_as])
        for key, text in texts.items()
    }
    return {**data, **numbers} if numbers else data


def _learn(session: Session, key: str, labels: list[str]) -> None:
    name, alike = session.manifest.names[key], dict[str, str]()
    if session.progress.position.step:
        raise DataError(f"{key} has text labels, but the model was trained on numbers, and cannot tell which is which")
    if marks := [label for label in labels if label.strip() in MISSING]:
        raise DataError(f"{key} has the label {marks[0]!r}, {AMBIGUOUS}", "leave such rows out", RENAME)
    count = 0 if name.values.hi is None else int(name.values.hi) + 1
    if len(labels) < count and (by_class := _having_axis(session, session.progress.notes.get("assigned", []), count)):
        message = f"{key} has {len(labels)} labels, and {by_class[0]} was given {count} classes without their labels"
        raise DataError(message, "give the classes' numbers, or load weights that save_weights has written")
    for label in labels:
        if (other := alike.setdefault(label.casefold().strip(), label)) != label:
            raise DataError(f"{key} has the labels {other!r} and {label!r}; are they one class?")
    if name.classes and session.manifest.sizes.get(name.classes, 0) is None:
        session.set_default(name.classes, len(labels))
    elif name.values.hi is not None and len(labels) > name.values.hi + 1:
        hint = f"set {name.classes} to {len(labels)}" if name.classes else ""
        listed = f"they are {', '.join(map(repr, labels[:20]))}" + (", …" if len(labels) > 20 else "")
        message = f"{key} has {len(labels)} labels, but only {name.values.hi + 1:g} classes"
        raise DataError(message, listed, hint)
    session.progress.notes.setdefault("labels", {})[name.labelled_as] = labels


def _having_axis(session: Session, keys: Collection[str], length: int) -> list[str]:
    names = session.manifest.names
    return [key for key in keys if key in names and length in (names[key].shape or ())]


def adopt(session: Session, loaded: Collection[str], meanings: Mapping[str, Any]) -> None:
    """Weights bring the labels, the order of columns and the preprocessing that they were trained with."""
    notes, names = session.progress.notes, session.manifest.names
    others = [key for key in session.manifest.having(Role.PARAM) if key not in loaded]

    def applies(what: str, own: Any, theirs: Any, length: int) -> bool:
        if others and not _having_axis(session, loaded, length):
            return False
        if own and own != theirs and (kept := _having_axis(session, others, length)):
            raise DataError(f"the weights have other {what} than the model, whose {kept[0]} they leave as it is")
        return True

    given = [names[key] for key in session.manifest.having(Role.GIVEN) if names[key].values.is_class]
    counts = {name.labelled_as: int(name.values.hi) + 1 for name in given if name.values.hi is not None}
    for kind in ("labels", "columns"):
        own = dict(notes.get(kind, {}))
        for key, theirs in meanings.get(kind, {}).items():
            length = counts.get(key, len(theirs)) if kind == "labels" else len(theirs)
            if applies(kind, own.get(key), theirs, length):
                own[key] = theirs
        notes[kind] = own
    if (theirs := meanings.get("vocabulary")) and applies("characters", notes.get("vocabulary"), theirs, len(theirs)):
        notes["vocabulary"] = theirs
        notes.pop("tokenizer", None)
    notes.update({key: meanings[key] for key in ("tokenizer", "end_tokens", "resizing") if meanings.get(key)})


def of_axes(session: Session, key: str) -> list[list[str] | None]:
    """For each of a name's own axes, the labels of the classes that it runs over."""
    name, known = session.manifest.names[key], session.progress.notes.get("labels", {})
    found: list[list[str] | None] = []
    for line, length in zip(name.axes or [()] * len(name.shape or ()), name.shape or (), strict=False):
        own = known.get(line[0]) if tuple(line[1:]) == (1, 0) else None if line else known.get(str(length))
        found.append([*own, *map(str, range(len(own), length))][:length] if own else None)
    return found


def _numbered(key: str, text: Array, distinct: set[str], labels: list[str]) -> Array:
    known = {_composed(label): number for number, label in enumerate(labels)}
    numbers = {label: known[_composed(label)] for label in distinct if _composed(label) in known}
    numbers |= {label: number for number, label in enumerate(labels)}
    if not distinct <= set(numbers):
        at, label = next(entry for entry in np.ndenumerate(text) if entry[1] not in numbers)
        message = f"{key} has the label {label!r} in row {at[0] if at else 0}, which the training data did not"
        raise DataError(message, did_you_mean(label, labels))
    return np.fromiter(map(numbers.__getitem__, text.flat), np.int64, text.size).reshape(text.shape)


def decoded(session: Session, key: str, value: Any) -> Any:
    """A class that has no label keeps its number, as text."""
    name = session.manifest.names[key]
    labels = session.progress.notes.get("labels", {}).get(name.labelled_as) if name.values.is_class else None
    if labels is None or not isinstance(value, np.ndarray) or value.dtype.kind != "i":
        return value
    classes, positions = np.unique(value, return_inverse=True)
    shown = np.array([labels[k] if 0 <= k < len(labels) else str(k) for k in classes], str)
    return shown[positions.ravel()].reshape(value.shape)
