"""The gradient of a loss that is linear in its expectations is the mean of the gradient for one draw."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from eqc.compiler.autodiff.jumps import refuse_random_jumps, with_gradients
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import KEY, ONE, is_op, new_index, reads
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, Equation, Program, indices
from eqc.compiler.ir.theory import Law
from eqc.compiler.ir.traversal import substitute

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
    refuse_random_jumps(with_gradients(Passes.of(_drawing(program, laws), [loss, *by]).program, loss, by))
    sampled = (replace(e, body=e.body.args[0]) if e in means else e for e in program.equations)
    return replace(Passes.of(program.with_equations(sampled), [loss, *by]), means=set(program.descendants(names)))


def _drawing(program: Program, laws: Mapping[str, Law]) -> Program:
    """Random and moved wherever the Program that trains is, so that the same derivatives are refused."""

    def draw(number: int, name: str, law: Law) -> Equation:
        tensor, body = program.tensors[name], ops.UNIFORM(ops.MIX(KEY, number))
        if law.outcome is not None and law.mass is not None:
            body = ops.POISSON(body, substitute(law.mass, {law.outcome.index: law.outcome.lo}))
        return Equation(name, indices(tensor.axes), tensor.axes, body, span=tensor.span)

    def estimate(mean: Equation) -> Equation:
        repeat, (value, *sources) = Axis(new_index("s"), ONE, ONE), mean.body.args
        return replace(mean, loops=(*mean.loops, repeat), op=Combine.SUM, body=ops.DRAWN(value, repeat.index, *sources))

    equations = [estimate(e) if is_op(e.body, ops.EXPECTED) else e for e in program.equations]
    draws = [draw(number, name, law) for number, (name, law) in enumerate(laws.items()) if name in program.tensors]
    return program.with_equations([*draws, *equations])


def _is_drawn(program: Program, names: Sequence[str], sources: Collection[str]) -> bool:
    return any(name in sources for name in program.ancestors(names))


def _weighted(program: Program, by: Sequence[str], laws: Mapping[str, Law]) -> list[str]:
    """The discrete draws whose probabilities depend on these names."""
    moved = set(program.descendants(by))
    masses = ((name, law.mass) for name, law in laws.items() if law.mass is not None)
    return [name for name, mass in masses if any(read.name in moved for read in reads(mass))]
