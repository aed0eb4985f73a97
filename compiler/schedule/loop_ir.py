"""The loop tree, which the scheduler makes and the emitters print.

A plan is phases; a phase is kernels; a kernel is loops around statements.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.cost_model import extent
from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.ir.expr import TRUE, Operator, Read
from eqc.compiler.ir.kinds import Combine, EquationKind
from eqc.compiler.ir.program import Axis, Equation, Tensor
from eqc.compiler.kernel_lib.kinds import BufferKind, PhaseKind, ProductForm

FRESH = sp.Dummy("fresh", integer=True, nonnegative=True)
"""1 during a worker's first block of examples, when its partial sums start."""
ROOM = sp.Dummy("room", integer=True, positive=True)
"""How many examples a CPU's buffers can hold: the largest minibatch, rounded up to full vectors."""

_REDUCTIONS = (Combine.SUM, Combine.PROD, Combine.MAX, Combine.MIN)
ACROSS_WORKERS: dict[EquationKind, Operator] = {kind: Operator(f"workers_{kind}", 1) for kind in _REDUCTIONS}
"""Each combines the workers' own copies of an element."""
ACROSS_RANKS: dict[EquationKind, Operator] = {kind: Operator(f"ranks_{kind}", 1) for kind in _REDUCTIONS}
"""The same for MPI's ranks."""
COMBINED_BY = {operator: kind for across in (ACROSS_WORKERS, ACROSS_RANKS) for kind, operator in across.items()}


class Start(Enum):
    """What a statement does with the value that its element held."""

    OVERWRITE = auto()
    ACCUMULATE = auto()
    FRESH = auto()
    """Overwrite in a worker's first block of examples, and then accumulate."""


class ThreadMapping(Enum):
    """What takes each point of a kernel's outer loops on a GPU."""

    THREAD = auto()
    WARP = auto()
    """Its threads divide the terms of the first statement."""
    BLOCK = auto()
    """The same."""
    SLICES = auto()
    """Several blocks, which each add their part of one long sum to memory in an atomic step."""
    ATOMIC = auto()
    """A thread, which adds to memory in one atomic step."""
    ROWS = auto()
    """The first thread of each run of equal keys takes all of the run."""


@dataclass(frozen=True)
class Target:
    dtype: str
    lanes: int = 1
    """The numbers in one vector."""
    registers: int = 16
    is_device: bool = False
    """A GPU: it has a thread for each element, so there are no lanes, no blocks of examples and no partial sums."""
    is_timed: bool = False
    """The kernels time their own loops, for a profile."""
    within_example: bool = False
    """In a plan: vectors run along an example's own axes, and not across examples, which go one at a time.

    Asked of the scheduler, it says that the minibatch that was asked for, if any was, is too small to fill the lanes.
    """
    is_cooperative: bool = False
    """In a plan: the workers take each block of examples together, and divide every kernel.

    Asked of the scheduler, it says that the examples in fact are too few to fill the lanes.
    """
    examples: int = 0
    """About how many a step takes on a GPU, if that is known. The plan is right for any number."""
    in_place: frozenset[str] = frozenset()
    """In a large model's plan, the inputs and results that lie in the caller's own arrays, without padding."""
    keeps_order: bool = False
    """In a plan: examples are large, so their equations go in the program's order, which keeps few tensors alive."""

    @property
    def group(self) -> int:
        """How many examples lie side by side."""
        return 1 if self.within_example else self.lanes

    @property
    def width(self) -> int:
        """The bytes in a number."""
        return 4 if self.dtype == "float32" else 8

    def volume(self, axes: Iterable[Axis]) -> int:
        """The points in a nest of these axes."""
        return math.prod(self.examples if axis.is_example and self.examples else extent(axis) for axis in axes)


@dataclass(eq=False)
class Assignment:
    """A statement: an equation that keeps only those of its loops which do not enclose it."""

    equation: Equation
    start: Start
    lane: Expr | None = None
    """Which of its own loops runs across a vector."""
    forwards: bool = False
    """Later statements in its loops take its value from a variable."""
    stored: bool = True


@dataclass(eq=False)
class Loop:
    axis: Axis
    is_vector: bool
    body: list[Node] = field(default_factory=list)
    length: int = 0
    """If loops are collapsed: 1 for the outer ones, and all their points for the innermost, which runs past its end."""


@dataclass(eq=False)
class Product:
    """A contraction, `out[rows, columns] += a[rows, depth] · b[depth, columns]` at each point of `outer`.

    The loop over its own examples is in none of the four lists, unless the form is PANELS.
    """

    equation: Equation
    start: Start
    form: ProductForm
    a: Read
    b: Read
    rows: tuple[Axis, ...]
    columns: tuple[Axis, ...]
    depth: tuple[Axis, ...]
    outer: tuple[Axis, ...]


@dataclass(eq=False)
class Factorisation:
    """A matrix primitive."""

    equation: Equation
    has_factors: bool = False
    """The one before it has left the triangular factors of the same matrix."""


@dataclass(eq=False)
class Fetch:
    """Copy the minibatch's rows of an input."""

    name: str


@dataclass(eq=False)
class Exchange:
    """The ranks that divide a minibatch combine their copies of a tensor."""

    equation: Equation


Node = Assignment | Loop | Product | Factorisation | Fetch | Exchange


@dataclass(eq=False)
class Kernel:
    guard: Expr = TRUE
    """On the indices of the enclosing repeats."""
    body: list[Node] = field(default_factory=list)
    is_split: bool = False
    """One loop, which holds all else, is divided among the workers."""
    split_depth: int = 0
    """How many loops are around that one."""
    runs: str = ""
    """The sorted input that the loop runs along, if equal entries of it must go to one worker."""
    mapping: ThreadMapping = ThreadMapping.THREAD


@dataclass(eq=False)
class Repeat:
    """A recurrence. It holds kernels if it lies inside a phase, and phases if each iteration needs barriers."""

    axis: Axis
    backward: bool
    body: list[Kernel | Repeat | Phase]
    local: frozenset[str]
    """The tensors that each iteration makes anew."""
    halts: bool = False


@dataclass(eq=False)
class Phase:
    """Work between two barriers."""

    kind: PhaseKind
    body: list[Kernel | Repeat | Phase] = field(default_factory=list)


Step = Kernel | Repeat | Phase


@dataclass(frozen=True)
class Storage:
    kind: BufferKind
    life: tuple[int, int] | None = None
    """The first and last moment of its use, unless it outlasts a step."""


@dataclass(frozen=True)
class Plan:
    entry: Entry
    target: Target
    tensors: Mapping[str, Tensor]
    """The entry's, less the axes that need no room."""
    setup: list[Step]
    """What no step changes, computed once."""
    steps: list[Step]
    storage: Mapping[str, Storage]
    """For each tensor in memory."""
    block: int
    """How many groups of examples go through a phase together."""
    adapts: str = ""
    """The field of the target by which the plan may be another where examples are few."""

    @property
    def is_rehearsed(self) -> bool:
        return any(isinstance(step, Phase) and step.kind == PhaseKind.UPDATE for step in self.steps[-1:])


def kernels(steps: Iterable[Step], repeats: tuple[Axis, ...] = ()) -> Iterator[tuple[Kernel, tuple[Axis, ...]]]:
    """Each kernel, with the repeats around it."""
    for step in steps:
        if isinstance(step, Kernel):
            yield step, repeats
        else:
            yield from kernels(step.body, (*repeats, step.axis) if isinstance(step, Repeat) else repeats)


def leaves(nodes: Iterable[Node]) -> Iterator[Assignment | Product | Factorisation | Fetch | Exchange]:
    for node in nodes:
        if isinstance(node, Loop):
            yield from leaves(node.body)
        else:
            yield node


def written(nodes: Iterable[Node]) -> set[str]:
    return {leaf.name if isinstance(leaf, Fetch) else leaf.equation.tensor for leaf in leaves(nodes)}


def read(nodes: Iterable[Node]) -> set[str]:
    return {found.name for leaf in leaves(nodes) if not isinstance(leaf, Fetch) for found in leaf.equation.reads}
