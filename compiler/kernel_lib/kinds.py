"""What the compiler chooses and an executor acts on. A generated plan spells each kind as its value.

The compiler imports this, so it needs no NumPy.
"""

from enum import StrEnum, auto

FAILED = "failed.0"
"""An output of plans that can fail: the number of the reason, or ∞ if all is well."""
TAKEN = "taken.0"
"""An input of plans that continue a sequence: how many positions their caches hold."""


class PhaseKind(StrEnum):
    """How the workers divide a phase."""

    SERIAL = auto()
    """One does it all."""
    SPLIT = auto()
    """Each takes a chunk of each kernel's outermost loop."""
    EXAMPLES = auto()
    """Each takes its own examples, a block at a time."""
    BLOCKS = auto()
    """All take the same block of examples through the phases that this one holds, and then the next."""
    UPDATE = auto()
    """It ends a step, and holds the phases that assign the stored values. In a rehearsal they only check them."""
    EXCHANGE = auto()
    """The MPI ranks combine their sums."""


class BufferKind(StrEnum):
    """How much of a tensor is in memory."""

    WHOLE = auto()
    BLOCK = auto()
    """One block of examples for each worker, or one for all if they cooperate."""
    PARTIAL = auto()
    """A copy for each worker, with its partial sums."""
    IN_PLACE = auto()
    """An array of the caller's: an input that is read where it lies, or a result that is handed over."""
    SUCCESSOR = auto()
    """Where a step writes the new value of such an input."""
    DATA = auto()
    """The caller's rows, from which a minibatch is fetched."""


class ProductForm(StrEnum):
    """What the vectors of a product hold. cpu/gemm.py describes those of the CPU."""

    LANES = auto()
    PAIRED = auto()
    DOTS = auto()
    OUTER = auto()
    PLAIN = auto()
    PACKED = auto()
    PANELS = auto()
    """A large product, for cpu/panels.py."""
    TILES = auto()
    """On a GPU: a block of threads for each tile of the result."""
