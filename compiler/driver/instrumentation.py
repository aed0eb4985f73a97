"""Lets a caller see each pass as it ends: to time it, or to verify what it left."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from eqc.compiler.ir.expr import Stage

T = TypeVar("T")


@dataclass(frozen=True)
class PassRun:
    phase: str
    name: str
    seconds: float
    result: object
    stage: Stage | None
    """The stage that `result` has reached, if it is a Program."""


Observer = Callable[[PassRun], None]
_OBSERVERS: ContextVar[tuple[Observer, ...]] = ContextVar("observers", default=())


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    token = _OBSERVERS.set((*_OBSERVERS.get(), observer))
    try:
        yield
    finally:
        _OBSERVERS.reset(token)


def observed(phase: str, name: str, run: Callable[[], T], stage: Stage | None = None) -> T:
    start = time.perf_counter()
    result = run()
    record = PassRun(phase, name, time.perf_counter() - start, result, stage)
    for observer in _OBSERVERS.get():
        observer(record)
    return result
