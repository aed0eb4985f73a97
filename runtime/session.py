"""The state behind a Model: a spec, its sizes, its stored values, and the executors compiled for it."""

from __future__ import annotations

import math
import numbers
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from copy import copy, deepcopy
from dataclasses import asdict, dataclass, field
from enum import IntEnum, StrEnum, auto
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.compiler.kernel_lib import precision
from eqc.compiler.kernel_lib.abi import Position
from eqc.grammar.diagnostics import did_you_mean
from eqc.runtime.backends.failures import CheckedExecutor
from eqc.runtime.compilation.loader import Spec
from eqc.runtime.compilation.parallel_compile import seldom_collecting

from .backends import select
from .compilation import cache
from .errors import DataError, UsageError
from .locks import SharedLock
from .manifest import Array, Manifest, Request, RequestKind
from .mpi import ALONE

if TYPE_CHECKING:
    from eqc.compiler.driver.entry_points import Entry
    from eqc.runtime.compilation.build import Build


class Stream(IntEnum):
    """Each has random draws of its own."""

    TRAINING = 0
    EVALUATION = 1
    FIRST_VALUES = 2


class Direction(StrEnum):
    """Which value of its figure early stopping keeps, as a spec and a checkpoint spell it."""

    LEAST = auto()
    GREATEST = auto()

    @property
    def sign(self) -> int:
        return 1 if self == Direction.GREATEST else -1


@dataclass
class Progress:
    """What a checkpoint holds besides the spec and the arrays."""

    seed: int = 0
    position: Position = field(default_factory=Position)
    evaluations: int = 0
    examples: int = 0
    """The number in the data that `position` refers to."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What the command was run with, and the vocabulary of its text."""


@dataclass
class StoppingState:
    """How far early stopping has come."""

    key: str
    keep: Direction
    value: float | None = None
    step: int = 0
    waited: int = 0
    """The epochs since `step`, at which `key` had its best `value`."""
    start: float | None = None
    """Its value on the training data before the first step."""
    best: dict[str, Array] = field(default_factory=dict)
    latest: dict[str, Array] = field(default_factory=dict)
    """The values that training goes on from, if not the best."""

    def is_like(self, other: StoppingState, tolerance: float) -> bool:
        if self.value is None or other.value is None or (self.key, self.keep) != (other.key, other.keep):
            return False
        return math.isclose(self.value, other.value, rel_tol=tolerance)


class Session:
    def __init__(
        self, spec: Spec, settings: Mapping[str, Any], dtype: str, backend: str, progress: Progress,
        found: Mapping[str, int] | None = None,
    ) -> None:  # fmt: skip
        self.backend = select.require(backend, dtype)
        self.spec, self.dtype, self.progress = spec, dtype, progress
        self.settings = {name: _setting(name, value) for name, value in settings.items()}
        self.values: dict[str, Array] = {}
        self._unshared = WeakValueDictionary[str, Array]()
        self.search: StoppingState | None = None
        self.step_seconds, self.ranks = math.inf, ALONE
        self.lock, self.training = SharedLock(), threading.RLock()
        """The first is held for each call and each chunk of steps, and the second for a whole run."""
        self._latest: Build | None = None
        self._read(dict(found or {}))
        for name, value in self.settings.items():
            if name in self.manifest.having(Role.CONST) and isinstance(value, list):
                raise UsageError(f"the constant {name} is one number, and cannot be set to {value}")

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy finds its compiled code in the cache."""
        with self.lock:
            made_of = self.spec, dict(self.settings), self.dtype, self.backend, deepcopy(self.progress), self.found
            self.share(self.values)
            return Session, made_of, {"values": dict(self.values), "search": copy(self.search)}

    def in_double(self, backend: str) -> Session:
        """A copy in double precision, with arrays of its own and without the optimiser's."""
        with self.lock:
            other = Session(self.spec, self.settings, "float64", backend, deepcopy(self.progress), self.found)
            stored = (
                key for key in self.manifest.having(Role.PARAM, Role.STATE) if key in self.values and "." not in key
            )
            other.values = {key: np.array(other.as_kept(key, self.values[key])) for key in stored}
            other._latest = self._latest
        return other

    def _read(self, found: dict[str, int]) -> None:
        """A real constant is an input of the code, so its value is no part of the key."""
        key = asdict(self.spec), {n: None if isinstance(v, float) else v for n, v in self.settings.items()}, found
        self.manifest = Manifest.from_json(cache.disk_cached(key, lambda: asdict(self._build(found).manifest())))
        self.key, self.found, self._executors = key, found, dict[tuple[object, ...], CheckedExecutor]()

    def _build(self, found: Mapping[str, int]) -> Build:
        with seldom_collecting():
            from eqc.runtime.compilation.build import Build

            self._latest = self._latest.at(found) if self._latest else Build(self.spec, self.settings, found)
        return self._latest

    @property
    def build(self) -> Build:
        return self._build(self.found)

    def set_default(self, size: str, value: int) -> None:
        self.reopen({size: value} | self.settings, self.found)

    def reopen(self, settings: Mapping[str, Any], found: Mapping[str, int]) -> None:
        """Read the spec again, unless these are the settings and the sizes that it has."""
        if (self.settings, self.found) != (settings, found):
            self.settings, self._latest = dict(settings), None
            self._read(dict(found))

    def seed(self, stream: Stream) -> int:
        return 3 * self.progress.seed + stream

    def members(self, name: str) -> list[str]:
        """The name itself, or the members of a family whose shapes differ."""
        names = self.manifest.names
        family = [key for key, other in names.items() if other.member_of and other.member_of == name]
        if name in names or family:
            return family or [name]
        visible = [key for key in names if "." not in key]
        hint = did_you_mean(str(name), visible) or f"the names are {', '.join(visible) or 'none'}"
        raise UsageError(f"there is no name {name}", hint)

    def bind_sizes(self, shown: Mapping[str, int]) -> None:
        """A size that data has shown may change later only if nothing stored changes shape."""
        before, shapes = self.found, {key: name.shape for key, name in self.manifest.names.items()}
        self._read({**before, **shown})
        stored = self.manifest.having(Role.PARAM, Role.STATE)
        if changed := [key for key in stored if shapes.get(key) not in (None, self.manifest.names[key].shape)]:
            self._read(before)
            raise DataError(f"the data needs a larger {', '.join(shown)}, but that fixes the shape of {changed[0]}")

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """Holds the lock. If the data turns out to be wrong, the sizes and labels that it showed are forgotten."""
        with self.lock:
            found, settings, notes = self.found, dict(self.settings), self.progress.notes
            learned = {key: dict(notes.get(key, {})) for key in ("labels", "columns")}
            try:
                yield
            except DataError:
                notes.update(learned)
                if (self.found, self.settings) != (found, settings):
                    self.reopen(settings, found)
                    fixed = {key for key, name in self.manifest.names.items() if name.shape is not None}
                    self.values = {key: value for key, value in self.values.items() if key in fixed}
                raise

    def require_sizes(self, names: Iterable[str]) -> None:
        for key in names:
            if unknown := self.manifest.names[key].open_sizes:
                message = f"{key} depends on the size {unknown[0]}, which has no value yet"
                raise DataError(message, "give data whose shape shows it, or set it")

    def as_kept(self, key: str, array: Array) -> Array:
        is_integer = self.manifest.names[key].values.is_integer and np.all(np.abs(array) < 2.0**53)
        with np.errstate(over="ignore"):
            return np.asarray(array, np.int64 if is_integer else self.dtype)

    def own(self, values: Mapping[str, Array]) -> None:
        """Nothing outside the session refers to these arrays, so training may overwrite those that lie apart."""
        places = Counter(array.ctypes.data for array in values.values())
        self._unshared.update({k: x for k, x in values.items() if places[x.ctypes.data] == 1 and x.flags.writeable})

    def share(self, keys: Iterable[str]) -> None:
        """Someone else is given these values, which must then never change."""
        for key in keys:
            self._unshared.pop(key, None)

    def unshared(self) -> list[str]:
        return [key for key, array in self._unshared.items() if self.values.get(key) is array]

    def broken(self, after: Mapping[str, Array], before: Mapping[str, Array], unbounded: Collection[str]) -> list[str]:
        return precision.broken(after, before, unbounded, self.dtype)

    def executor(self, request: Request, batch: int | None, taken: int) -> CheckedExecutor:
        """`batch` is the size that was asked for, and `taken` the examples that a step has."""
        few = select.hints(batch, taken, self.backend, self.dtype)
        if (request, few, self.backend) not in self._executors:
            made = select.executor(*self._wanted(request), few)
            if request.kind == RequestKind.FIRST_VALUES:  # it runs once, and would keep those values alive
                return made
            self._executors[request, few, self.backend] = made
        return self._executors[request, few, self.backend]

    def generating(self, request: Request, batch: int | None, taken: int) -> AbstractContextManager[None]:
        """During the block, an idle core may begin on what `executor` will want."""
        return select.generating(*self._wanted(request), select.hints(batch, taken, self.backend, self.dtype))

    def _wanted(self, request: Request) -> tuple[object, Callable[[], Entry], select.Backend, str, bool]:
        key, timed = (self.key, asdict(request)), request.kind == RequestKind.TIMED_STEP
        return key, lambda: self.build.entry(request), self.backend, self.dtype, timed


def _setting(name: str, value: Any) -> Any:
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if is_list and all(isinstance(entry, numbers.Integral) for entry in value):
        return [int(entry) for entry in value]
    raise UsageError(f"{name} can be set to a finite number or a list of integers, and not to {value!r}")
