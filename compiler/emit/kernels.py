"""What printing a kernel takes on any back end: names, citations, and the walk over its loops."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack

from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import DATA_SIZE, EXAMPLES, KEY, STEPS, TRUE, Stage
from eqc.compiler.ir.program import Axis, Equation, indices
from eqc.compiler.schedule.data_parallel import BEFORE, TOTAL
from eqc.compiler.schedule.loop_ir import (
    COMBINED_BY,
    FRESH,
    ROOM,
    Assignment,
    Exchange,
    Factorisation,
    Fetch,
    Kernel,
    Loop,
    Node,
    Product,
    leaves,
)

from .expressions import function_name
from .memory import Memory
from .scopes import Names, Scopes
from .statements import COPIES, Body, citation

_RESERVED = """
    mem run lane copy point real number trunc select negate absolute spread lanes_from first_lanes pick at load gather
    store store_first charge put LANES dd dd_add dd_negative dd_multiply dd_divide dd_log dd_exp dd_pow dd_lgamma
    dd_polygamma dd_log_bessel quick_log quick_exp quick_lgamma quick_polygamma power lanes_sum lanes_prod lanes_max
    lanes_min inf nan pi next_run range min cuda EXAMPLES STEP KEY ROWS FIRST LAST FRESH WORKER WORKERS COPIES TOTAL
    BEFORE UNSETTLED ROOM TIME DATA_SIZE pieces from_lane end_of_run WARP WARPS WARP_STEPS THREADS SIDE DEPTH
    MOST_SLICES ROOM_1 ROOM_2 ROOM_4
    all_finite NOT_FINITE REHEARSAL floor sign poisson mix uniform rescaling
"""
_CALLED = [row for row in ops.OPERATORS.values() if row.until == Stage.LOWERED and (row.slope or row.edges)]
_AMBIENT = {
    EXAMPLES: "EXAMPLES",
    DATA_SIZE: "DATA_SIZE",
    STEPS: "STEP",
    KEY: "KEY",
    FRESH: "FRESH",
    COPIES: "COPIES",
    ROOM: "ROOM",
    TOTAL: "TOTAL",
    BEFORE: "BEFORE",
}


class KernelPrinter(Body, ABC):
    """Prints one kernel. A subclass says how a buffer is reached, and prints the nodes that are not statements."""

    def __init__(self, memory: Memory, kernel: Kernel, repeats: tuple[Axis, ...], cite: bool) -> None:
        super().__init__(
            Scopes(Names([*_RESERVED.split(), *map(function_name, _CALLED)])),
            memory.layouts,
            self._buffer,
            self._ambient,
        )
        self.memory, self.kernel, self.repeats, self.cite = memory, kernel, repeats, cite
        self.around = Region(repeats, kernel.guard)
        self.buffers: dict[str, str] = {}
        self.settings: dict[str, str] = {}
        """The variable for each entry of `run` that is used."""
        self._cited = ""
        for leaf in leaves(kernel.body):
            if isinstance(leaf, Assignment):
                self.expressions.expect(leaf.equation.body)

    def _buffer(self, name: str) -> str:
        if name not in self.buffers:
            self.buffers[name] = self.scopes.names.fresh(name)
        return self.buffers[name]

    def _ambient(self, symbol: Expr) -> str:
        if symbol in _AMBIENT:
            return self.setting(_AMBIENT[symbol], symbol.name)
        return self.time(indices(self.repeats).index(symbol), symbol.name)

    def time(self, depth: int, hint: str) -> str:
        """The variable for the index of an enclosing recurrence."""
        return self.setting(f"TIME + {depth}", hint)

    def setting(self, slot: str, hint: str = "") -> str:
        if slot not in self.settings:
            self.settings[slot] = self.scopes.names.fresh(hint or slot.lower())
        return self.settings[slot]

    def comment(self, equation: Equation) -> None:
        if self.cite and (text := citation(equation)) and text != self._cited:
            self.scopes.line(f"# {text}")
            self._cited = text

    def lines(self) -> list[str]:
        with ExitStack() as stack:
            if self.kernel.guard != TRUE:
                stack.enter_context(self.scopes.block(f"if {self.expressions.test(self.kernel.guard).text}:"))
                self.scopes.floor = 1
            self.outermost(self.kernel.body)
        pointers = list(self.pointers())
        return [
            *(f"{name} = run[{slot}]" for slot, name in self.settings.items()),
            *pointers,
            *self.scopes.stack[0].lines,
        ]

    def outermost(self, body: list[Node]) -> None:
        self.nodes(body)

    def open_loop(self, loop: Loop) -> AbstractContextManager[None]:
        return self.open(loop.axis, loop.is_vector)

    def nodes(self, body: Iterable[Node]) -> None:
        for node in body:
            if isinstance(node, Loop):
                with self.open_loop(node):
                    self.stop_early(node.axis, _common_conditions(node))
                    self.nodes(node.body)
                continue
            if not isinstance(node, Fetch):
                self.comment(node.equation)
            if isinstance(node, Assignment):
                self.statement(node)
            elif not isinstance(node, Exchange):
                self.call(node)

    @abstractmethod
    def pointers(self) -> Iterable[str]:
        """The lines that give the buffers' variables their values."""

    @abstractmethod
    def call(self, node: Product | Factorisation | Fetch) -> None: ...


def _common_conditions(loop: Loop) -> list[Expr]:
    guards = [() if isinstance(leaf, Fetch) else ops.conjuncts(leaf.equation.guard) for leaf in leaves(loop.body)]
    return [part for part in guards[0] if all(part in guard for guard in guards)]


def kernel_name(kernel: Kernel, prefix: str, names: Names) -> str:
    """After the last thing that it computes."""
    last = list(leaves(kernel.body))[-1]
    return names.fresh(f"{prefix}_{(last.name if isinstance(last, Fetch) else last.equation.tensor).partition('.')[0]}")


def exchanges(kernel: Kernel) -> str:
    """A kernel that has any has nothing else, and needs no code."""
    equations = (node.equation for node in kernel.body if isinstance(node, Exchange))
    return ", ".join(f"Exchange({COMBINED_BY[e.body.operator].value!r}, {e.tensor!r})" for e in equations)
