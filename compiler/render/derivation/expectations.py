"""The gradient of a loss that is linear in its expectations is the mean of the gradient for one draw."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import is_op, reads
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.theory import Law

from .backward import Passes, is_linear, no_formula


def for_one_draw(program: Program, loss: str, by: Sequence[str], laws: Mapping[str, Law]) -> Passes:
    """With a draw in place of each expectation on the way from `by` to the loss."""
    path = set(program.ancestors([loss])) & set(program.descendants([*by, *_weighted(program, by, laws)]))
    means = [e for e in program.equations if e.tensor in path and is_op(e.body, ops.EXPECTED)]
    outside = program.with_equations(e for e in program.equations if e not in means)
    names = {mean.tensor for mean in means}
    for mean in means:
        drawn = laws.keys() & set(program.ancestors([mean.body.args[0].name]))
        if not drawn.isdisjoint(_weighted(program, by, laws)):
            raise no_formula("the probabilities of a discrete draw", mean)
        if drawn - {source.name for source in mean.body.args[1:]} or _is_drawn(outside, [loss], laws):
            raise no_formula("an expectation that leaves a draw open", mean)
        if not names.isdisjoint(program.ancestors([mean.body.args[0].name])) or not is_linear(
            outside, loss, names, names
        ):
            raise no_formula("a function of an expectation that is not linear", mean)
    if means and _is_drawn(program, by, laws):
        raise no_formula("an expectation over the name that it is taken by", means[0])
    sampled = (replace(e, body=e.body.args[0]) if e in means else e for e in program.equations)
    return replace(Passes.of(program.with_equations(sampled), [loss, *by]), means=set(program.descendants(names)))


def _is_drawn(program: Program, names: Sequence[str], sources: Collection[str]) -> bool:
    return any(name in sources for name in program.ancestors(names))


def _weighted(program: Program, by: Sequence[str], laws: Mapping[str, Law]) -> list[str]:
    """The discrete draws whose probabilities depend on these names."""
    moved = set(program.descendants(by))
    masses = ((name, law.mass) for name, law in laws.items() if law.mass is not None)
    return [name for name, mass in masses if any(read.name in moved for read in reads(mass))]
