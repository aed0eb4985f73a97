"""A model of text and a prompt in; the characters that follow out, one at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from eqc.runtime.data.text import encoded, sequences
from eqc.runtime.errors import UsageError
from eqc.runtime.evaluation import compute
from eqc.runtime.manifest import RequestKind
from eqc.runtime.session import Session


def continued(session: Session, output: str, prompt: str, count: int) -> Iterator[str]:
    """`output` gives, at each position of a window, the character that follows."""
    vocabulary: Sequence[str] = session.progress.notes.get("vocabulary", "")
    if not vocabulary:
        raise UsageError("a prompt needs a checkpoint that was trained on a text file")
    key, name = sequences(session.manifest)[0], session.manifest.names[output]
    shape = session.manifest.names[key].shape
    if not (name.values.is_class and name.examples == 1 and shape and name.shape == shape):
        raise UsageError(f"to continue a prompt, {output} must be a class at each position of {key}")
    if not prompt:
        raise UsageError("the prompt needs at least one character")
    tokens = encoded(prompt, "".join(vocabulary)).tolist()
    for _ in range(count):
        recent = tokens[-shape[0] :]
        window = np.pad(recent, (0, shape[0] - len(recent)))[None]
        tokens.append(int(compute(session, RequestKind.EVALUATE, [output], {key: window})[output][0, len(recent) - 1]))
        yield vocabulary[tokens[-1]] if tokens[-1] < len(vocabulary) else "\ufffd"
