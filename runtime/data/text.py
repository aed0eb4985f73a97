"""A text in; the numbers of its characters, or of a tokenizer's tokens, out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eqc.compiler.ir.kinds import Role
from eqc.grammar.diagnostics import SpecError
from eqc.runtime.errors import DataError, UsageError
from eqc.runtime.manifest import Array, Manifest
from eqc.runtime.session import Session

_MOST_ENTRIES = 1 << 23
"""Training windows overlap as far as this allows."""
_WINDOW = 128
"""The length of a window, where the spec leaves it open."""


class Characters:
    """Those of the text that a model was first trained on, in their order."""

    unit = "character"

    def __init__(self, vocabulary: str) -> None:
        self.vocabulary = vocabulary

    def encode(self, text: str, is_whole: bool = True) -> Array:
        codes, known = (np.frombuffer(x.encode("utf-32-le", "replace"), np.uint32) for x in (text, self.vocabulary))
        if not (present := np.isin(codes, known)).all():
            message = f"the character {text[np.argmin(present)]!r} is not in the text that the model was trained on"
            raise DataError(message)
        return np.searchsorted(known, codes).astype(np.int32)

    def decode(self, tokens: Sequence[int]) -> str:
        return "".join(self.vocabulary[token] if token < len(self.vocabulary) else "\ufffd" for token in tokens)


class Tokens:
    """Those of a `tokenizer.json`. It neither pads nor cuts a text short, whatever the file says."""

    unit = "token"

    def __init__(self, description: str) -> None:
        if not find_spec("tokenizers"):
            raise UsageError("this model's tokenizer needs the package tokenizers", "install eqc[pretrained]")
        from tokenizers import Tokenizer

        try:
            self.tokenizer = Tokenizer.from_str(description)
        except Exception as error:  # the library raises no narrower class
            raise UsageError(f"the tokenizer that came with the weights cannot be read: {error}") from None
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def encode(self, text: str, is_whole: bool = True) -> Array:
        """A whole text gets the marks that the model expects at its ends."""
        sound = text.encode(errors="replace").decode()
        return np.array(self.tokenizer.encode(sound, add_special_tokens=is_whole).ids, np.int32)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(tokens), skip_special_tokens=False))


_tokens = lru_cache(maxsize=2)(Tokens)


def coding(session: Session) -> Characters | Tokens | None:
    notes = session.progress.notes
    if notes.get("tokenizer"):
        return _tokens(notes["tokenizer"])
    return Characters(notes["vocabulary"]) if notes.get("vocabulary") else None


def sequence_inputs(manifest: Manifest) -> list[str]:
    given = [(key, manifest.names[key]) for key in manifest.having(Role.GIVEN)]
    return [key for key, name in given if name.examples and name.values.is_class and len(name.shape or name.axes) == 1]


def sequences(manifest: Manifest) -> list[str]:
    """The input that takes a window, and then the one that takes what follows each position."""
    if not 1 <= len(found := sequence_inputs(manifest)) <= 2:
        example = r"given t_{in}, y_{in} \in [V] \quad n \in \{1, \dots, N\}"
        raise DataError("text needs a sequence of classes as an input, and perhaps a second as its target", example)
    return found


def tokenised(session: Session, data: Mapping[str, Any]) -> Mapping[str, Any]:
    """With a tokenizer, a sequence of classes may be given as a text for each example."""
    found = {}
    for key in sequence_inputs(session.manifest) if session.progress.notes.get("tokenizer") else ():
        if key in data and (texts := _texts(data[key])):
            tokens = _tokens(session.progress.notes["tokenizer"])
            found[key] = [tokens.encode(text) for text in texts]
            _make_room(session, key, max(1, *map(len, found[key])))
    return {**data, **found} if found else data


def _texts(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if not isinstance(value, list | tuple):
        array = np.asarray(value)
        value = array.ravel().tolist() if array.dtype.kind in "OU" and array.size == len(np.atleast_1d(array)) else []
    return list(value) if all(isinstance(entry, str) for entry in value) else []


def _make_room(session: Session, key: str, length: int) -> None:
    """An open length grows as each text is read, so that training and its test are compiled for the same."""
    size, *line = session.manifest.names[key].axes[0] or [""]
    if line != [1, 0] or (session.manifest.sizes[size] is not None and session.found.get(size, length) >= length):
        return
    try:
        session.bind_sizes({size: length})
    except SpecError as error:
        message = f"{key} has a text of {length} tokens, which this model cannot take"
        raise DataError(message, error.diagnostics[0].message) from None


def windows(session: Session, tokens: Array, overlap: bool, unit: str) -> dict[str, Array]:
    keys = sequences(session.manifest)
    name = session.manifest.names[keys[0]]
    if name.shape is None and name.axes[0] and session.manifest.sizes[name.axes[0][0]] is None:
        session.bind_sizes({name.axes[0][0]: _WINDOW})
    session.require_sizes(keys)
    (length,) = session.manifest.names[keys[0]].shape or ()
    if len(tokens) <= length:
        raise DataError(f"a part of the text has {len(tokens)} {unit}s, and a window needs {length + 1}")
    stride = -(-len(tokens) * length // _MOST_ENTRIES) if overlap else length
    every = sliding_window_view(tokens, length + 1)[:: min(stride, length)]
    return dict(zip(keys, (every[:, :-1], every[:, 1:]), strict=False))
