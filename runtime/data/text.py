"""A text in; windows of the numbers of its characters out."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eqc.compiler.ir.kinds import Role
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Array, Manifest
from eqc.runtime.session import Session

_MOST_ENTRIES = 1 << 23
"""Training windows overlap as far as this allows."""


def sequences(manifest: Manifest) -> list[str]:
    """The input that takes a window, and then the one that takes each position's next character."""
    given = [(key, manifest.names[key]) for key in manifest.having(Role.GIVEN)]
    found = [key for key, name in given if name.examples and name.values.is_class and len(name.shape or name.axes) == 1]
    if not 1 <= len(found) <= 2:
        example = r"given t_{in}, y_{in} \in [V] \quad n \in \{1, \dots, N\}"
        raise DataError("text needs a sequence of classes as an input, and perhaps a second as its target", example)
    return found


def encoded(text: str, vocabulary: str) -> Array:
    codes, known = (np.frombuffer(part.encode("utf-32-le", "replace"), np.uint32) for part in (text, vocabulary))
    if not (present := np.isin(codes, known)).all():
        raise DataError(f"the character {text[np.argmin(present)]!r} is not in the text that the model was trained on")
    return np.searchsorted(known, codes).astype(np.int32)


def windows(session: Session, tokens: Array, overlap: bool) -> dict[str, Array]:
    keys = sequences(session.manifest)
    session.require_sizes(keys)
    (length,) = session.manifest.names[keys[0]].shape or ()
    if len(tokens) <= length:
        raise DataError(f"a part of the text has {len(tokens)} characters, and a window needs {length + 1}")
    stride = -(-len(tokens) * length // _MOST_ENTRIES) if overlap else length
    every = sliding_window_view(tokens, length + 1)[:: min(stride, length)]
    return dict(zip(keys, (every[:, :-1], every[:, 1:]), strict=False))
