"""The classes at the first positions of a sequence in; those that follow out, one at a time.

Where the compiler shows that no position needs a later one, each is computed once and what later ones use is cached.
Otherwise the whole window is computed for each.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.compiler.kernel_lib.abi import Position
from eqc.compiler.kernel_lib.kinds import TAKEN

from .backends.executor import Executor
from .compilation.cache import disk_cached
from .data.validation import checked
from .errors import Failed
from .evaluation import compute
from .feeding import feed, needs_of
from .manifest import Array, Request, RequestKind
from .session import Session, Stream

_CHUNK = 64
"""Positions of a prompt that are computed together, and so share one read of the weights."""
_FEWEST_IN_CHUNK = 6
"""Fewer positions go one at a time."""


def generated(session: Session, source: str, output: str, tokens: Sequence[int], count: int) -> Iterator[int]:
    """`output` gives, at each position of `source`, the class that follows. A full window moves on by one."""
    (length,) = session.manifest.names[source].shape or ()
    recent, decoder = list(tokens[-length:]), CachedDecoder.of(session, source, output) if count else None
    for _ in range(count):
        token = None
        if decoder:
            with suppress(Failed):  # the plain equations say why, or succeed in double precision
                token = int(decoder.after(recent))
        if token is None:
            decoder, window = None, np.pad(recent, (0, length - len(recent)))[None]
            token = int(compute(session, RequestKind.EVALUATE, [output], {source: window})[output][0, len(recent) - 1])
        recent = [*recent, token][-length:]
        yield token


class CachedDecoder:
    def __init__(self, session: Session, request: Request, caches: Mapping[str, tuple[Sequence[int], int]]) -> None:
        """`caches` has the shape of each, and its axis of positions."""
        self.session, self.request, (self.source, self.output) = session, request, request.names
        self.axes = {name: axis for name, (_, axis) in caches.items()}
        self.needs = needs_of(session, [self.output])
        self.window = np.zeros(session.manifest.names[self.source].shape or (), np.int64)
        self.known = 0
        """The caches hold this many positions of the window."""
        self.executors: dict[int, Executor] = {}
        """By the number of positions that each takes."""
        self.feed = feed(session, self.needs, {self.source: self.window[None]}, self.output)
        self.feed.inputs.update({name: np.zeros(shape, session.dtype) for name, (shape, _) in caches.items()})
        self.feed.inputs.update({self.source: self.window, TAKEN: np.zeros((), np.int64)})

    @classmethod
    def of(cls, session: Session, source: str, output: str) -> CachedDecoder | None:
        """None if the equations may not be causal."""
        request = Request(RequestKind.DECODE, (source, output), dtype=session.dtype)
        caches = disk_cached(
            (session.key, request.kind, request.names, request.dtype), lambda: session.build.caches(request)
        )
        return None if caches is None else cls(session, request, caches)

    def after(self, tokens: Sequence[int]) -> Array:
        """The output at the last of these positions. What they share with the previous call's is not computed again."""
        names, last, length = self.session.manifest.names, len(tokens) - 1, len(self.window)
        window = np.pad(tokens, (0, length - len(tokens)))
        checked(self.source, names[self.source], window[None], self.session.dtype)
        differing = np.flatnonzero(window != self.window)
        self.known = min([self.known, last, *differing[:1].tolist()]) if self.axes else last
        self._write(self.source, (...,), window)
        while last - self.known >= _FEWEST_IN_CHUNK:
            width = min(_CHUNK, length)
            start = min(self.known, length - width)
            self._run(start, width)
            self.known = min(last, start + width)
        while self.known <= last:
            value = self._run(self.known, 1)[self.output]
            self.known += 1
        self.session.progress.evaluations += any(names[key].role == Role.RANDOM for key in self.needs)
        return value

    def _run(self, start: int, width: int) -> dict[str, Array]:
        self._write(TAKEN, (...,), start)
        if width not in self.executors:
            self.executors[width] = self.feed.started(replace(self.request, width=width))
        executor = self.executors[width]
        executor.advance(Position(self.session.progress.evaluations), self.session.seed(Stream.EVALUATION))
        outputs = executor.outputs()
        for name, axis in self.axes.items():
            rows = slice(start, start + width) if width > 1 else start
            self._write(name, (*[slice(None)] * axis, rows), outputs[name])
        return outputs

    def _write(self, name: str, at: tuple[Any, ...], values: Array) -> None:
        self.feed.inputs[name][at] = values
        for executor in self.executors.values():
            executor.refresh(name, at)
