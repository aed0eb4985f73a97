"""Large contractions by cuBLAS: a nest of loops with strides goes in, and batched matrix products come out."""

import ctypes
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

from ..abi import Array, real
from .blocks import SIMULATED


class Strided(NamedTuple):
    """A loop: its length, and how far an iteration moves in the result and in each operand."""

    length: int
    out: int
    a: int
    b: int


@dataclass(frozen=True)
class Gemm:
    """out = a b, or out += a b. Where cuBLAS does not suit, or is not installed, the kernels in `body` do the same."""

    slots: tuple[int, int, int]
    starts: Callable[..., tuple[int, int, int]]
    """At a number of examples, and the indices of the enclosing recurrences."""
    loops: Callable[[int], Sequence[tuple[int, int, int, int]]]
    """The fields of each `Strided`, at a number of examples."""
    during: Sequence[tuple[int, int]]
    """The first and last index of each recurrence at which it is done."""
    accumulates: bool
    least: tuple[int, int]
    """The shortest side of a matrix, and the fewest multiplications, that repay a call."""
    body: Sequence[Any]


class Calls(NamedTuple):
    """One call for each point of `repeated`. The result's rows are neighbours in memory, as cuBLAS has them."""

    is_swapped: bool
    """The operands, and their strides in these loops, have changed places."""
    rows: Strided
    columns: Strided
    depth: Strided
    batch: Strided
    repeated: Sequence[Strided]

    @property
    def points(self) -> int:
        return self.rows.length * self.columns.length * self.depth.length * self.batch.length


@lru_cache(maxsize=1 << 12)
def as_calls(nest: tuple[tuple[int, int, int, int], ...], least: tuple[int, int]) -> Calls | None:
    """The way with most work in each call."""
    loops = _merged(Strided(*loop) for loop in nest if loop[0] != 1)
    if any(loop.length < 1 or min(loop) < 0 for loop in loops) or _overlaps([x for x in loops if x.out]):
        return None
    found = []
    for is_swapped, own in enumerate((loops, [x._replace(a=x.b, b=x.a) for x in loops])):
        for chosen in permutations(range(len(own)), 3):
            rows, columns, depth = (own[k] for k in chosen)
            is_product = rows.out == 1 and columns.out and not (rows.b or columns.a or depth.out)
            if not is_product or min(rows.length, columns.length, depth.length) < least[0]:
                continue
            if _matrix(rows, depth, "a") and _matrix(depth, columns, "b"):
                rest = sorted((x for k, x in enumerate(own) if k not in chosen), key=lambda x: (x.out > 0, x.length))
                batch = rest.pop() if rest and rest[-1].out else Strided(1, 0, 0, 0)
                found.append(Calls(bool(is_swapped), rows, columns, depth, batch, rest))
    return max((calls for calls in found if calls.points >= least[1]), key=lambda calls: calls.points, default=None)


def _merged(nest: Iterable[Strided]) -> list[Strided]:
    """Two loops are one where the outer goes on, in all three tensors, from where the inner ends."""
    loops = list(nest)
    for (j, outer), (k, inner) in permutations(enumerate(loops), 2):
        if outer[1:] == tuple(step * inner.length for step in inner[1:]):
            rest = (loop for place, loop in enumerate(loops) if place not in (j, k))
            return _merged([*rest, inner._replace(length=outer.length * inner.length)])
    return loops


def _overlaps(loops: Sequence[Strided]) -> bool:
    """May two points write one element?"""
    ordered = sorted(loops, key=lambda loop: loop.out)
    return any(ordered[k].out * ordered[k].length > ordered[k + 1].out for k in range(len(ordered) - 1))


def _matrix(rows: Strided, columns: Strided, operand: str) -> tuple[int, int] | None:
    """Whether cuBLAS must transpose it, and its leading dimension."""
    for transposed, (near, far) in enumerate(((rows, columns), (columns, rows))):
        if getattr(near, operand) == 1 and getattr(far, operand) >= near.length:
            return transposed, getattr(far, operand)
    return None


@cache
def cublas() -> tuple[Any, ctypes.c_void_p] | None:
    """The library, and a handle."""
    if SIMULATED or os.environ.get("EQC_CUBLAS") == "0":
        return None
    from cuda import pathfinder

    try:
        library = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cublas").abs_path)
    except (RuntimeError, OSError):
        return None
    handle = ctypes.c_void_p()
    return None if library.cublasCreate_v2(ctypes.byref(handle)) else (library, handle)


def address_of(array: Array) -> int:
    return int(array.__cuda_array_interface__["data"][0])


def by_cublas(job: Gemm, memory: Mapping[int, Array], examples: int, times: Sequence[int], stream: Any) -> bool:
    """Has it been done?"""
    if not all(first <= time <= last for time, (first, last) in zip(times, job.during, strict=True)):
        return True
    if not (calls := as_calls(tuple(job.loops(examples)), job.least)) or not (found := cublas()):
        return False
    (library, handle), width = found, np.dtype(real).itemsize
    is_swapped, rows, columns, depth, batch, repeated = calls
    first, second = _matrix(rows, depth, "a"), _matrix(depth, columns, "b")
    assert first and second
    sizes, leading = (rows.length, columns.length, depth.length), (columns.out, first[1], second[1])
    if max(*sizes, *leading, batch.length) >= 2**31:
        return False
    starts = job.starts(examples, *times)
    bases = [address_of(memory[job.slots[k]]) + width * starts[k] for k in ((0, 2, 1) if is_swapped else (0, 1, 2))]
    scalar = ctypes.c_float if width == 4 else ctypes.c_double
    routine = library.cublasSgemmStridedBatched if width == 4 else library.cublasDgemmStridedBatched
    _require(library.cublasSetStream_v2(handle, ctypes.c_void_p(int(stream))))
    for point in product(*(range(loop.length) for loop in repeated)):
        moved = list(zip(point, repeated, strict=True))
        offsets = (sum(index * loop[k] for index, loop in moved) for k in (1, 2, 3))
        out, a, b = (
            (ctypes.c_void_p(base + width * offset), stride, ctypes.c_longlong(step))
            for base, offset, stride, step in zip(bases, offsets, leading, batch[1:], strict=True)
        )
        is_begun = job.accumulates or any(index and not loop.out for index, loop in moved)
        one, kept = ctypes.byref(scalar(1)), ctypes.byref(scalar(is_begun))
        _require(routine(handle, first[0], second[0], *sizes, one, *a, *b, kept, *out, batch.length))
    return True


def _require(status: int) -> None:
    if status:
        raise RuntimeError(f"cuBLAS has failed with status {status}")
