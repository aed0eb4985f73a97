"""Every contraction: out[row, column] += Σ a[row, depth] · b[depth, column], in blocks that suit the caches.

Rows, columns and depth are each a table of offsets, so a convolution or a transposed operand is no special case.
The forms differ in what a vector holds:

    lanes    examples, in `b` and `out`; `a` is shared by all of them, and may be another example's
    paired   examples, in all three
    dots     examples, in `a` and `b`, and the lanes are added up at the end
    outer    part of a row of `out`; the examples join the depth, and `b` is transposed to suit
    plain    part of a row of `out`, with one example or none
    packed   the same, where `b` is first copied into panels
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..abi import EXAMPLES, FIRST, LAST, ROOM, WORKER, WORKERS, Array, Pointer
from ..config import LANES
from ..kinds import ProductForm
from .calls import FIELDS, REAL_BYTES, Job, examples_here, offsets, scratch_of, table_at, transpose
from .microkernel import STREAMING, TALLEST, WIDEST, dots_tile, paired_tile, shared_tile
from .simd import at, inlined, load, maximum, minimum, store

Loops = Sequence[tuple[int, int, int]]

HEIGHT, WIDTH, DEPTH, DEEPEST, PANEL, OUT_ROWS, A_ROWS, OUT_COLUMNS, B_COLUMNS, STEPS_DOWN = range(FIELDS, FIELDS + 10)
STREAMS, FORM, IS_DIVIDED, SUMS_OTHERS, SHORT, FROM_COLUMNS, FROM_DEPTH, PACKING = range(FIELDS + 10, FIELDS + 18)
BY_LANES, OUTER, PLAIN, PACKED = range(4)
BY_ELEMENT, BY_VECTOR, BY_TRANSPOSE = 0, 1, LANES
"""How `b` is copied into panels."""
_SHARED_FORMS = (ProductForm.LANES, ProductForm.OUTER, ProductForm.PLAIN, ProductForm.PACKED)
_PANEL_BYTES, _NEAR_BYTES, _FEW_VECTORS = 192 * 1024, 256 * 1024, 8


@dataclass(frozen=True)
class Product:
    """A loop is its length and its strides: rows in `out` and `a`, columns in `out` and `b`, depth in `a` and `b`."""

    form: str
    """A `ProductForm`."""
    rows: Loops
    columns: Loops
    depth: Loops
    groups: tuple[int, int, int] = (0, 0, 0)
    """The distance between groups of examples in `out`, `a` and `b`."""
    pairs: tuple[bool, bool, bool] = (False, False, False)
    """Which of them has a second axis of examples. A loop over the groups along that has the length 0."""

    def with_room(self, room: int) -> "Product":
        """For buffers that can hold this many examples."""
        rows, depth = ([(n or room // LANES, p, q) for n, p, q in loops] for loops in (self.rows, self.depth))
        out, a, b = (size * room**is_pair for size, is_pair in zip(self.groups, self.pairs, strict=True))
        return replace(self, rows=rows, depth=depth, groups=(out, a, b)) if any(self.pairs) else self

    def job(self, block: int) -> Job:
        out_group, a_group, b_group = self.groups
        rows = [np.pad(offsets(self.rows, k), (0, 3 * TALLEST), "edge") for k in (1, 2)]
        columns, deep = list(self.columns), len(offsets(self.depth, 1))
        depth = list(self.depth)
        if self.form in (ProductForm.DOTS, ProductForm.OUTER):
            depth.insert(0, (block, a_group, b_group))
        steps, scratch, packing = np.stack([offsets(depth, 1), offsets(depth, 2)], 1), 0, [0, 0, 0, 0]
        if self.form in (ProductForm.OUTER, ProductForm.PLAIN, ProductForm.PACKED):
            length, _, stride = columns.pop()
            along = np.minimum(np.arange(length + -length % LANES), length - 1) * stride
            sources = np.add.outer(offsets(columns, 2), along).ravel()
            columns.append((len(along) // LANES, LANES, LANES))
        width = len(offsets(columns, 1))
        if self.form == ProductForm.LANES:
            columns.insert(0, (block, out_group, b_group))
        out_columns, b_columns = offsets(columns, 1), offsets(columns, 2)
        if self.form in (ProductForm.OUTER, ProductForm.PACKED):
            if self.form == ProductForm.OUTER or _runs_in_vectors(self.depth):
                method = BY_TRANSPOSE
            else:
                method = BY_VECTOR if stride == 1 else BY_ELEMENT
            packing = [len(steps) * LANES, sources, offsets(depth, 2), method]
            steps = self._steps_in_panels(steps[:, 0], deep)
            pitch = (len(steps) + LANES + 2) * LANES
            b_columns, scratch = np.arange(width) * pitch, width * pitch
        routine = _OWN_ROUTINES.get(self.form, multiply)
        form = _SHARED_FORMS.index(self.form) if routine is multiply else 0
        # Where each step of the depth takes `a` to another cache line, few must pass before a band's lines are reused.
        is_strided = self.form != ProductForm.OUTER and abs(depth[-1][1] if depth else 0) > LANES
        deepest = 128 if is_strided or routine is not multiply else 1024 if len(b_columns) > WIDEST else 2048
        sizes = len(rows[0]) - 3 * TALLEST, width, deep, deepest, _PANEL_BYTES // (LANES * REAL_BYTES)
        tables = *rows, out_columns, b_columns, np.ascontiguousarray(steps)
        # Fetching ahead pays where `a` lies beyond the second-level cache, and each of its numbers is used little,
        # or they lie in short pieces, which the processor does not foresee.
        is_in_pieces = self.form == ProductForm.LANES and not is_strided and np.ptp(steps[:, 0]) > 4 * len(steps)
        is_large = len(rows[0]) * len(steps) * REAL_BYTES > _NEAR_BYTES
        is_far = is_large and (len(b_columns) <= _FEW_VECTORS or is_in_pieces)
        options = STREAMING if is_far else 0, form, not any(self.groups), self.pairs[2]
        return Job(routine, scratch, [*sizes, *tables, *options, *packing])

    def _steps_in_panels(self, a_steps: Array, deep: int) -> Array:
        """For `outer`, each example is a step. The steps for a last, short vector follow, an example at a time."""
        if self.form == ProductForm.PACKED:
            return np.stack([a_steps, np.arange(len(a_steps)) * LANES], 1)
        a_steps = np.add.outer(a_steps, np.arange(LANES)).ravel()
        steps = np.stack([a_steps, np.arange(len(a_steps)) * LANES], 1)
        return np.concatenate([steps, steps[: deep * LANES].reshape(deep, LANES, 2).swapaxes(0, 1).reshape(-1, 2)])


def _runs_in_vectors(depth: Loops) -> bool:
    """Does `b` hold each vector's worth of depth side by side?"""
    return depth[-1][2] == 1 and (len(depth) == 1 or depth[-1][0] % LANES == 0)


@inlined
def _tiles(
    tile: Any, job: Pointer, buffers: Any, rows: Any, width: int, depth: Any, accumulate: int, valid: int
) -> None:
    """A panel of `b` stays in the second-level cache while the rows of `a` go by, a band at a time."""
    (out, a, b), (top, bottom), (start, total) = buffers, rows, depth
    out_rows, a_rows = table_at(job[OUT_ROWS]), table_at(job[A_ROWS])
    out_columns, b_columns = table_at(job[OUT_COLUMNS]), table_at(job[B_COLUMNS])
    layers = (total + job[DEEPEST] - 1) // job[DEEPEST]
    deep = (total + layers - 1) // layers
    wide, left = (job[PANEL] // deep // WIDEST + 1) * WIDEST, 0
    while left < width:
        right = width if width - left <= wide + 1 else left + wide
        for k in range(0, total, deep):
            steps = at(table_at(job[STEPS_DOWN]), 2 * (start + k))
            layer = steps, minimum(deep, total - k), accumulate + k, valid
            row = top
            while row < bottom:
                rest, column, ahead_row = bottom - row, left, 0
                height = 4 if rest <= 4 or 7 <= rest <= 8 or right - left == WIDEST + 1 else TALLEST
                while column < right:
                    across = right - column if right - column <= WIDEST + (height == 4) else WIDEST
                    # Each tile fetches a row of the next band.
                    ahead = at(a, a_rows[row + 2 * height - 1 - ahead_row])
                    operands = out, at(out_rows, row), at(out_columns, column), a, at(a_rows, row), ahead
                    tile(10 * height + across + job[STREAMS], (*operands, b, at(b_columns, column), *layer))
                    column, ahead_row = column + across, ahead_row + (ahead_row < height - 1)
                row += height
        left = right


@inlined
def _pack(job: Pointer, b: Pointer, panels: Pointer, depth: int) -> None:
    starts, columns, steps = table_at(job[B_COLUMNS]), table_at(job[FROM_COLUMNS]), table_at(job[FROM_DEPTH])
    for column in range(job[WIDTH]):
        panel, sources = at(panels, starts[column]), at(columns, column * LANES)
        if job[PACKING] == BY_TRANSPOSE:
            skip = 1 if job[FORM] == OUTER else LANES
            for k in range((depth + skip - 1) // skip):
                transpose(at(panel, k * LANES * LANES), LANES, at(b, steps[k * skip]), sources)
        elif job[PACKING] != BY_ELEMENT:
            for k in range(depth):
                store(panel, k * LANES, load(b, sources[0] + steps[k]))
        else:
            for k in range(depth * LANES):
                panel[k] = b[sources[k % LANES] + steps[k // LANES]]


def multiply(job: Pointer, run: Pointer, out: Pointer, a: Pointer, b: Pointer, accumulate: int) -> None:
    form, first, last, width, depth, short = job[FORM], 0, job[HEIGHT], job[WIDTH], job[DEPTH], 0
    groups = run[LAST] - run[FIRST]
    if form == BY_LANES:
        width *= groups
        if job[SUMS_OTHERS]:
            depth = depth // run[ROOM] * run[EXAMPLES]
    elif job[IS_DIVIDED]:  # each worker takes some rows, in whole tiles
        bands = (last + TALLEST - 1) // TALLEST
        first = TALLEST * (bands * run[WORKER] // run[WORKERS])
        last = minimum(last, TALLEST * (bands * (run[WORKER] + 1) // run[WORKERS]))
    if form in (OUTER, PACKED):
        _pack(job, b, scratch_of(job, run), depth * groups if form == OUTER else depth)
        b = scratch_of(job, run)
    if form == OUTER:
        short = examples_here(run) % LANES * depth
        depth = examples_here(run) * depth - short
        if job[DEPTH] == 1:
            depth, short = depth + short, 0
    start = 0
    while depth + short:
        if depth:
            _tiles(shared_tile, job, (out, a, b), (first, last), width, (start, depth), accumulate, LANES)
        if short:
            steps = at(table_at(job[STEPS_DOWN]), 2 * depth)
            a, b, accumulate = at(a, steps[0]), at(b, steps[1]), accumulate + depth
        start, depth, short = job[SHORT], short, 0


def multiply_pairs(job: Pointer, run: Pointer, out: Pointer, a: Pointer, b: Pointer, accumulate: int) -> None:
    _tiles(paired_tile, job, (out, a, b), (0, job[HEIGHT]), job[WIDTH], (0, job[DEPTH]), accumulate, LANES)


def multiply_dots(job: Pointer, run: Pointer, out: Pointer, a: Pointer, b: Pointer, accumulate: int) -> None:
    """The idle lanes of a last, short vector are left out in a second round."""
    start, examples = 0, examples_here(run)
    while examples:
        groups, valid = maximum(1, examples // LANES), minimum(examples, LANES)
        depth = groups * job[DEPTH]
        _tiles(dots_tile, job, (out, a, b), (0, job[HEIGHT]), job[WIDTH], (start, depth), accumulate + start, valid)
        start, examples = start + depth, examples - groups * valid


_OWN_ROUTINES: dict[str, Callable[..., None]] = {ProductForm.PAIRED: multiply_pairs, ProductForm.DOTS: multiply_dots}
