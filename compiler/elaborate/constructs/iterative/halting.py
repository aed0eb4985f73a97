"""A recurrence that halts: each iteration reads only the one before, and what follows reads only the last."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sympy import Expr

from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import axis_of
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, Read
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Equation, Tensor, indices


class HaltingLoop:
    """There is a loop for each point of `enclosing`. Its body is lowered in the environment `inside`."""

    def __init__(self, enclosing: tuple[Axis, ...], most: Expr, env: Env) -> None:
        self.enclosing, self.axis, self.env = enclosing, axis_of(most, "k"), env
        self.inside, self.number = replace(env.within(self.axis), is_repeated=True), self.axis.index
        self.status = self.carry(ZERO)

    def carry(self, first: Expr, *axes: Axis) -> Carried:
        loops = (*self.enclosing, replace(self.axis, lo=ZERO), *axes)
        tensor = self.env.builder.declare(self.env.stem, boxed(loops), self.env.span)
        carried = Carried(self, tensor, axes)
        self.env.emit(Equation(tensor.name, carried.at(ZERO).args, (*self.enclosing, *axes), first))
        return carried

    @property
    def has_stopped(self) -> Expr:
        return ops.NE(self.status.before, 0)

    def stop(self, status: Expr) -> Expr:
        """The loop ends once `status` is not 0, and that status is given. All else in an iteration must lead to it.

        What is carried must heed `has_stopped`, which is also what keeps the status in the Program.
        """
        self.status.define(ops.SETTLED(select(self.has_stopped, self.status.before, status)))
        return self.status.last


@dataclass(frozen=True)
class Carried:
    """What one iteration leaves for the next."""

    loop: HaltingLoop
    tensor: Tensor
    axes: tuple[Axis, ...]

    def at(self, time: Expr) -> Read:
        return self.tensor.read(*indices(self.loop.enclosing), time, *indices(self.axes))

    @property
    def before(self) -> Read:
        return self.at(self.loop.number - 1)

    @property
    def last(self) -> Read:
        """It is the last iteration's that ran, so it must not change once the loop has stopped."""
        return self.at(self.loop.axis.hi)

    def define(self, body: Expr) -> Read:
        loop, now = self.loop, self.at(self.loop.number)
        loop.env.emit(Equation(self.tensor.name, now.args, (*loop.enclosing, loop.axis, *self.axes), body))
        return now

    def note(self, body: Expr) -> Read:
        """For what is only read after the loop. Reading the iteration before puts its first value before the loop."""
        return self.define(select(self.loop.has_stopped, self.before, body))
