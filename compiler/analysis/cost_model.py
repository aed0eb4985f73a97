"""The cost model: how much work a loop nest is, and every tuned constant by which a pass chooses among equal forms.

A constant's note begins with its unit. A *point* is one iteration of a nest's innermost loop. Only a note that gives a
figure rests on a recorded measurement, and none of the GPU's has been tuned on a device.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from eqc.compiler.ir.program import Axis

ASSUMED_EXAMPLES = 64
"""Examples. Their number is an input of the generated code, so costs are estimated for a typical minibatch."""


def extent(axis: Axis) -> int:
    """The length of an axis of fixed size, or the assumed length of an example axis."""
    return ASSUMED_EXAMPLES if axis.is_example else max(0, int(axis.size))


def volume(axes: Iterable[Axis]) -> int:
    """The points in a nest of these axes."""
    return math.prod(map(extent, axes))


def points(axes: Iterable[Axis]) -> int:
    """The same, for one example."""
    return volume(axis for axis in axes if not axis.is_example)


# Simplification: simplify/inline.py, factor.py and contraction_order.py

CHEAP_FORMULA = 6
"""Nodes. A formula of no more is worth computing again wherever it is read."""
MAX_INLINED_NODES = 120
"""Nodes in a formula that is inlined into its one reader. Numba's time grows faster than a function's length."""
MAX_INLINED_DEPTH = 12
"""Levels of nesting in such a formula. Its derivative grows with the square of this."""
MAX_MERGED_TERMS = 48
"""Terms of a sum that become one formula, for the same reason as MAX_INLINED_NODES."""
MIN_NAMED_VECTOR_POINTS = 1 << 14
"""Points. In a smaller product of a matrix and a formula, the formula stays where it is, and may fuse."""
MIN_REBRACKETED_POINTS = 1 << 14
"""Points. A cheaper chain of products keeps the brackets that were written."""
MIN_REBRACKETING_GAIN = 2
"""Times less work. A smaller gain is within the error of ASSUMED_EXAMPLES."""
MIN_LOW_RANK_GAIN = 3
"""Times less work in B (A x) than in W x. With its gradients it is done three times, and saves one of W's size."""

# Scans: rewrite/scans.py

MIN_SCAN_LENGTH = 8
"""Terms. A shorter cumulative reduction stays a nest of loops, which has no dependence between iterations."""

# Caches: schedule/layout.py and storage.py

CACHE_LINE = 64
"""Bytes."""
CONFLICT_STRIDE = 1024
"""Bytes. A stride that is a multiple of this puts a column into a few cache sets, so it is padded by a line."""
BLOCK_BUDGET = 384 * 1024
"""Bytes that a block of examples may keep alive, so that it stays in a core's own cache through a phase."""
BLOCK_BUDGET_PER_WEIGHT = 2
"""Bytes of examples for each byte of weights. Each block makes a pass over the weights, which it has to repay."""
MAX_BLOCK_GROUPS = 32
"""Vectors of examples in a block. It bounds the memory of a model whose examples are tiny."""
OVERSIZED_GROUP = 4
"""Times the block's budget, or the weights. A vector of examples that needs more is a block by itself."""
WIDE_WORK_RATIO = 4
"""Points of other products for each point of those that only several vectors of examples can fill a tile of. Under
this ratio, oversized vectors still go a tile at a time."""

# Phases and kernels: schedule/phases.py

MIN_SPLIT_POINTS = 3000
"""Points. Dividing a smaller nest among the workers costs more than it saves."""
MIN_SPLIT_PRODUCT_POINTS = 32 * MIN_SPLIT_POINTS
"""Points. The same for a product, whose points the microkernel makes far cheaper."""
READY_WINDOW = 64
"""Jobs. List scheduling chooses among the first so many that are ready, so that its time is linear in the program."""
MAX_KERNEL_STATEMENTS = 10
"""Statements. Numba's time to compile a function grows faster than its length."""
MAX_FUSED_KERNEL_STATEMENTS = 3 * MAX_KERNEL_STATEMENTS
"""Statements. The same where the next one uses a value of the innermost loop, which can then stay in a register."""
LONG_STATEMENT_READS = 16
"""Reads. For each so many, a statement counts as LONG_STATEMENT_WEIGHT more."""
LONG_STATEMENT_WEIGHT = 4
"""Statements."""

# The vectorised loop of a statement: schedule/fusion.py

GATHER_COST = 0.5
"""Contiguous loads for each lane. A gather loads its lanes one by one."""
LANE_REDUCTION_COST = 2
"""Contiguous loads for each lane. A reduction along the vectorised loop ends by combining the lanes."""
COSTLY_OPERATOR_WEIGHT = 4
"""Selections or maxima that an elementary function is worth. Gathering pays where it vectorises much arithmetic."""

# Vectorising within an example or across examples: schedule/vector_axis.py

MIN_EXAMPLE_POINTS = 1 << 20
"""Points for each example. Smaller examples are always vectorised across, and no second plan is tried."""
MIN_EFFICIENCY_FOR_ANY_BATCH = 0.88
"""Fraction of the lanes in use. One example stays in a nearer cache than a vector of them, which repays the loss of
about an eighth. Transformers of 64 tokens or more were measured 4 to 14% faster so."""
MIN_EFFICIENCY_FOR_FEW_EXAMPLES = 0.5
"""Fraction of the lanes in use. Examples count as few where they would fill at most half a vector themselves."""
MIN_POINTS_PER_WEIGHT = 150
"""Points of an example for each weight. With fewer, reading the weights again for each example costs more than the
nearer cache saves."""
PACKING_COST = 6
"""Rows of a product that take as long as packing its second operand."""
STATEMENT_COST = 4
"""Points of the microkernel that take as long as one point of a plain loop."""

# Plans whose workers cooperate on each block of examples: schedule/vector_axis.py, fusion.py and large_products.py

MIN_COOPERATIVE_POINTS = 1 << 23
"""Points for each example. Its kernels then repay a barrier each."""
MIN_LARGE_EXAMPLE_POINTS = 1 << 27
"""Points for each example. A smaller one is better kept in one core's cache, if it can fill the vectors there."""
MIN_LARGE_PROGRAM_POINTS = 1 << 29
"""Points in a program without examples. Below this, one thread was measured 2 to 4% slower with packed panels."""
MIN_COOPERATIVE_NUMBERS = 1 << 22
"""Numbers in the parameters, the shared data or the results. No core's cache holds so many, so copies of them, and of
their gradients for each worker, cost more than barriers do."""
MIN_COOPERATIVE_EFFICIENCY = 0.25
"""Fraction of the lanes in use, if examples are few. Across them, at most half would be, and one in LANES for one."""
MIN_IN_PLACE_NUMBERS = 1 << 14
"""Numbers. A smaller input or result is copied, which is quicker than keeping track of it."""
MIN_REHEARSED_NUMBERS = 1 << 24
"""Numbers in the parameters and the state. Fewer are held twice, which spares the rehearsal of each update."""
MIN_DIVIDED_PANEL_POINTS = 1 << 22
"""Points. Workers divide smaller products by taking whole ones, if there are several."""
MIN_STREAMED_SIDE = 16
"""Columns or terms. A product of a vector and a matrix with a shorter side is quicker as plain loops, which fuse."""
MIN_SPLIT_EXTENT = 16
"""Iterations. Workers divide a shorter loop unevenly, so a longer one goes outside it."""
MAX_COOPERATIVE_BLOCK = 256
"""Examples. More rows than this make a product no quicker."""
COOPERATIVE_BLOCK_BUDGET = 8 << 20
"""Bytes that the workers' common block of examples may keep alive, or as many as the weights if that is more."""

# Contractions that go to the microkernel: schedule/contractions.py

MIN_PRODUCT_POINTS = 512
"""Points. A smaller contraction does not repay the call, and plain loops can fuse with their neighbours."""
MIN_PRODUCT_ROWS = 3
"""Rows. The microkernel gains by using each vector that it loads in several rows."""
MAX_OFFSET_TABLE = 1 << 22
"""Entries. Rows, columns and depth each have a table of offsets, whose memory this bounds."""
MAX_TRANSPOSED_DEPTH = 1 << 12
"""Terms. After a longer sum, adding up the lanes costs little, so transposing the examples out of them cannot pay."""
MIN_TRANSPOSED_ROWS = 2
"""Rows for each lane. Transposing an operand costs little only before many rows."""
MAX_TRANSPOSED_PADDING = 1 / 8
"""Idle lanes for each column, when the columns are rounded up to full vectors."""

# Guards that move into a copy of an operand: schedule/guard_materialisation.py

MIN_MASKED_POINTS = 1 << 14
"""Points. A smaller guarded contraction does not repay the copy."""
MIN_GATHERED_POINTS = 1 << 20
"""Points for each example. The result of a smaller scatter stays in the nearest caches while it is added to."""
MIN_MASK_REUSE = 3
"""Points of the contraction for each element of a copy."""
MIN_MASK_DENSITY = 0.2
"""Fraction of the points at which the guard holds. Guarded loops run at about a fifth of the microkernel's speed."""
DENSITY_SAMPLES = 64
"""Points at which a guard is tried, to estimate that fraction."""

# Convolutions with fewer multiplications: schedule/winograd.py

MIN_WINOGRAD_POINTS = 1 << 23
"""Points for each example. A smaller convolution does not repay the compiling of its transforms."""
MIN_WINOGRAD_GAIN = 1.5
"""Times fewer multiplications."""
MIN_WINOGRAD_USES = 32
"""Channels or positions with which each transformed number is used."""
MIN_WINOGRAD_GRADIENT_USES = 128
"""Positions, for a filter's gradient. Each worker has a copy of its transform, which is twice as large."""

# Accuracy that costs time: emit/statements.py and extended.py

MAX_COMPILED_CONSTANT = 8
"""A larger stride or offset is read from a table as the code runs, so that another size compiles nothing."""
MAX_UNROLLED_LENGTH = 16
MAX_UNROLLED_BODY = 8
"""Iterations, and loads, stores and calls in each. Such a loop is compiled for its own length."""
MAX_UNROLLED_WINDOW = 48
"""The same operations, in all of a nest such as a pool's 3 × 3."""

LONG_SUM_TERMS = 1 << 14
"""Terms. A longer sum is added up in chunks, or its late terms would be lost to rounding."""
SUM_CHUNK = 512
"""Iterations in each of those chunks."""
MILD_GAMMA_ARGUMENT = 10_000
"""Magnitude of an argument of Γ. Below it a double's rounding of log Γ is under 2e-11, so quicker routines serve."""

# The GPU: schedule/gpu_mapping.py and emit/cuda/

WARP_SIZE = 32
"""Threads. A reduction of fewer terms would leave part of a warp idle, so one thread takes it."""
MIN_BLOCK_TERMS = 2048
"""Terms. A reduction this long takes a block for each element, unless it has more elements than this as well."""
MIN_IDLE_BLOCK_TERMS = 256
"""Terms, one for each thread of a block. They take one too, if a block for each element leaves the device idle."""
MIN_SUM_SLICE_TERMS = 8192
"""Terms for each of the blocks that divide one sum. They have to repay two more launches."""
MAX_PACKED_POINTS = 1 << 18
"""Points. A kernel of no more takes about as long as its launch, so it shares one with others."""
ENOUGH_THREADS = 8192
"""Elements. So many occupy the device with a thread each, and a warp each then pays only by coalescing loads."""
MIN_TILED_SIDE = 8
"""Rows, columns or terms. A contraction with a shorter side would leave most of each tile empty."""
TILE_SIDE = 16
"""Threads along each side of a block, as SIDE in kernel_lib/cuda/blocks.py."""
MIN_SIDE_FOR_FOUR_REGISTERS = 8 * TILE_SIDE
"""Rows or columns. With four sums a thread along it, a side this long still fills two tiles."""
ENOUGH_BLOCKS = 512
"""Blocks that occupy the device: four for each of 128 multiprocessors. With fewer, sums are sliced and tiles
are smaller."""
MIN_SLICE_TERMS = 128
"""Terms. Each slice ends in atomic additions, which it has to repay."""
MIN_CUBLAS_POINTS = 1 << 26
"""Points. Tiles should do a smaller product in microseconds, which would never repay loading the library."""
MIN_CUBLAS_SIDE = 16
"""Rows, columns or terms. Where the matrices of a call would be thinner, tiles over all the loops are used."""
