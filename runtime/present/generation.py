"""A model of text and a prompt in; the text that follows out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile

from eqc.grammar.diagnostics import SpecError
from eqc.runtime.data import text
from eqc.runtime.decoding import generated
from eqc.runtime.errors import DataError, UsageError
from eqc.runtime.session import Session

_SHORTEST_WINDOW = 64


def predicts_text(session: Session, output: str) -> bool:
    """Is it a class at each position of the text, and one that can stand in the text itself?"""
    name, source = (session.manifest.names[key] for key in (output, text.sequences(session.manifest)[0]))
    is_sequence = name.examples == 1 and (name.shape == source.shape if source.shape else name.axes == source.axes)
    is_tag = bool(session.progress.notes.get("tokenizer")) and name.labelled_as not in ("", source.labelled_as)
    return name.values.is_class and is_sequence and not is_tag


def continued(session: Session, output: str, prompt: str, count: int) -> str:
    """`output` gives, at each position of a window, the token that follows. One that ends a text ends this."""
    if not (coding := text.coding(session)):
        raise UsageError("a prompt needs weights with a tokenizer, or a checkpoint that was trained on a text file")
    if not (tokens := coding.encode(prompt).tolist()):
        raise UsageError("the prompt needs at least one character")
    ends = session.progress.notes.get("end_tokens", ())
    new = list(takewhile(lambda token: token not in ends, following(session, output, tokens, count)))
    return coding.decode(tokens + new)[len(coding.decode(tokens)) :]  # a token's spelling may depend on the one before


def following(session: Session, output: str, tokens: Sequence[int], count: int) -> Iterator[int]:
    key = text.sequences(session.manifest)[0]
    if not predicts_text(session, output):
        raise UsageError(f"to continue a prompt, {output} must be a class at each position of {key}")
    _make_room(session, key, len(tokens) + max(0, count - 1))
    session.require_sizes([key, output])
    return generated(session, key, output, tokens, count)


def _make_room(session: Session, key: str, length: int) -> None:
    """A window that the spec leaves open grows to hold the text. Few lengths are used, so that few are compiled."""
    (line,), sizes = session.manifest.names[key].axes, session.manifest.sizes
    size = line[0] if line and tuple(line[1:]) == (1, 0) else None
    if size is None or not (sizes[size] is None or (size in session.found and sizes[size] < length)):
        return
    for room in (max(_SHORTEST_WINDOW, 1 << (length - 1).bit_length()), length):
        with suppress(SpecError, DataError):
            session.bind_sizes({size: room})
            return
    if sizes[size] is None:
        message = f"the prompt and what is to follow take {length} positions, which is more than this model has"
        raise UsageError(message, f"to go on in a sliding window, set {size} to its length")
