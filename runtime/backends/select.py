"""Chooses the target for this computer, and turns a request into an executor that runs it."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from enum import StrEnum, auto
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from eqc.compiler.kernel_lib import host, loader
from eqc.runtime.compilation import cache
from eqc.runtime.compilation.eviction import MACHINE_CODE
from eqc.runtime.compilation.parallel_compile import idle_cores, meanwhile, side_by_side
from eqc.runtime.compilation.status import status_line
from eqc.runtime.errors import UsageError
from eqc.runtime.mpi import started

from .cuda_support import missing_for_cuda
from .failures import CheckedExecutor, Reasons

if TYPE_CHECKING:
    from eqc.compiler.driver.entry_points import Entry

_DTYPES = ("float32", "float64")


class Backend(StrEnum):
    CPU = auto()
    CUDA = auto()
    NUMPY = auto()
    """The reference interpreter."""


def require(backend: str, dtype: str) -> Backend:
    """The back end of this name, if it can run here."""
    for what, value, choices in (("back end", backend, tuple(Backend)), ("dtype", dtype, _DTYPES)):
        if value not in choices:
            raise UsageError(f"there is no {what} {value}", f"the choices are {', '.join(choices)}")
    if backend == Backend.CUDA and (missing := missing_for_cuda()):
        raise UsageError(*missing, "NUMBA_ENABLE_CUDASIM=1 simulates a GPU, slowly")
    return Backend(backend)


@functools.cache
def registers(backend: Backend, dtype: str) -> tuple[int, int]:
    """The lanes in a vector, and the number of vector registers, of the CPU that Numba compiles for."""
    if backend == Backend.CUDA:
        return 1, 0
    import llvmlite.binding
    import numba

    features = numba.config.CPU_FEATURES
    features = llvmlite.binding.get_host_cpu_features().flatten() if features is None else features
    present = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    size, count = (
        (64, 32) if "avx512f" in present else (32, 16) if "avx" in present else (16, 32 if "neon" in present else 16)
    )
    return size // (4 if dtype == "float32" else 8), count


def thread_count() -> int:
    wanted = os.environ.get("EQC_THREADS", "")
    if wanted and not (wanted.isascii() and wanted.isdigit() and 0 < int(wanted) <= 1024):
        raise UsageError(f"EQC_THREADS must be a positive integer, and is {wanted}")
    return int(wanted or host.limits().cores(started().neighbours))


class Hints(NamedTuple):
    """Whether the examples are too few to vectorise across. The scheduler's `Target` has the same fields."""

    within_example: bool
    """By the batch size that was asked for, if any was, so that the amount of data compiles nothing."""
    is_cooperative: bool
    """By the number that a step does take. Only the plan of a large model rests on it."""
    examples: int
    """For a GPU, the number that a step takes, rounded up to a power of 2 so that few plans are made. Otherwise 0."""


def hints(asked: int | None, taken: int, backend: Backend, dtype: str) -> Hints:
    """They are too few unless each thread fills more than half a vector."""
    threads = thread_count() if backend == Backend.CPU else 0

    def are_few(count: int) -> bool:
        return bool(threads) and 2 * -(-count // threads) <= registers(backend, dtype)[0]

    return Hints(are_few(asked or 0), are_few(taken), 1 << (taken - 1).bit_length() if backend == Backend.CUDA else 0)


def executor(
    key: object, entry: Callable[[], Entry], backend: Backend, dtype: str, timed: bool, few: Hints
) -> CheckedExecutor:
    """`key` identifies the entry, which is built only if its code is not cached."""
    if backend == Backend.NUMPY:
        from eqc.compiler.driver.pipeline import lower

        from .reference import ReferenceExecutor

        lowered = lower(entry())
        return CheckedExecutor(ReferenceExecutor(lowered), Reasons.of(lowered.reasons))

    def wider() -> CheckedExecutor:
        return CheckedExecutor(*_compiled(key, entry, backend, "float64", timed, few))

    made, reasons = _compiled(key, entry, backend, dtype, timed, few)
    return CheckedExecutor(made, reasons, wider if dtype == "float32" else None)


def generating(
    key: object, entry: Callable[[], Entry], backend: Backend, dtype: str, timed: bool, few: Hints
) -> AbstractContextManager[None]:
    """During the block, an idle core generates the code that `executor` will want for the same arguments."""
    if backend != Backend.CPU:
        return nullcontext()
    code = _Code(key, entry, loader.Configuration(backend, dtype, *registers(backend, dtype)), timed, few)
    return meanwhile(code.first, 0 if cache.holds(code.key) else min(1, _helpers()))


def _helpers() -> int:
    return min(thread_count() - 1, idle_cores())


@dataclass(frozen=True)
class _Code:
    """The generated module of an entry, and why it may fail."""

    entry_key: object
    entry: Callable[[], Entry]
    configuration: loader.Configuration
    timed: bool
    few: Hints

    @property
    def key(self) -> object:
        return self.entry_key, loader.package_name(self.configuration)

    def first(self) -> Any:
        """What was generated first, for whatever number of examples."""
        return cache.disk_cached(self.key, self._generate)

    def load(self) -> tuple[ModuleType, Reasons]:
        made_for, source, reasons = self.first()
        kernels = cache.module("kernels", source)
        if (hint := kernels.PLAN_OF_ENTRY.adapts) and made_for[hint] != getattr(self.few, hint):
            _, source, reasons = cache.disk_cached((self.key, getattr(self.few, hint)), self._generate)
            kernels = cache.module("kernels", source)
        return kernels, Reasons(**reasons)

    def _generate(self) -> tuple[dict[str, int], str, dict[str, Any]]:
        own = self.configuration
        with status_line() as show:
            show("compiling the equations")
            from eqc.compiler.emit.driver import nests_source, plan_source
            from eqc.compiler.schedule.loop_ir import Target
            from eqc.runtime.compilation.build import within_limits

            target = Target(own.dtype, own.lanes, own.registers, own.device == Backend.CUDA, self.timed, *self.few)
            with within_limits():
                code = (plan_source if target.is_device else nests_source)(self.entry(), target, "entry")
        text = f"from {loader.exports_name(own)} import *\n\n\n{code.kernels}{code.plan}"
        return self.few._asdict(), text, asdict(Reasons.of(code.reasons))


def _compiled(
    key: object, entry: Callable[[], Entry], backend: Backend, dtype: str, timed: bool, few: Hints
) -> tuple[Any, Reasons]:
    configuration = loader.Configuration(backend, dtype, *registers(backend, dtype))
    executors, folder = loader.load(configuration, f"{backend}.executor"), cache.folder() / MACHINE_CODE
    kernels, reasons = _Code(key, entry, configuration, timed, few).load()
    if backend == Backend.CUDA:
        return executors.CudaExecutor(kernels.PLAN_OF_ENTRY, folder), reasons

    def prepare(calls: Sequence[Callable[[], object]]) -> None:
        side_by_side(calls, _helpers())

    code_cache = loader.load(configuration, "cpu.compilation").CodeCache(folder)
    return executors.CpuExecutor(kernels.PLAN_OF_ENTRY, thread_count(), code_cache, prepare), reasons
