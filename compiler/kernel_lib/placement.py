"""Places buffers in one allocation, where those that are never in use together share memory."""

import math
from collections.abc import Mapping, Sequence

from .abi import Buffer


def _life(buffer: Buffer) -> tuple[float, float]:
    return buffer.life or (0, math.inf)


def peak_live(buffers: Sequence[Buffer], sizes: Mapping[str, int]) -> dict[str, int]:
    """The sizes of the buffers in use at the moment when they add up to most."""
    moments = {_life(buffer)[0] for buffer in buffers}
    live_sets = ({b.name: sizes[b.name] for b in buffers if _life(b)[0] <= now <= _life(b)[1]} for now in moments)
    return max(live_sets, key=lambda live: sum(live.values()), default={})


def assign_offsets(buffers: Sequence[Buffer], sizes: Mapping[str, int], line: int) -> tuple[dict[str, int], int]:
    """Offsets in whole lines, and the room for all. The largest go first, each into the lowest gap that holds it."""
    taken: list[tuple[int, int, Buffer]] = []
    for buffer in sorted(buffers, key=lambda buffer: -sizes[buffer.name]):
        (born, dead), start = _life(buffer), 0
        size = (sizes[buffer.name] // line + 2) * line  # a spare line keeps equal buffers in different cache sets
        for first, end in sorted(
            (a, b) for a, b, other in taken if _life(other)[0] <= dead and born <= _life(other)[1]
        ):
            if start + size <= first:
                break
            start = max(start, end)
        taken.append((start, start + size, buffer))
    return {buffer.name: start for start, _, buffer in taken}, max((end for _, end, _ in taken), default=0)
