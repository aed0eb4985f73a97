"""The passes that come before lowering to arrays, in order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from sympy import Expr

from eqc.compiler.autodiff.reverse import varied
from eqc.compiler.driver import pipeline
from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.driver.pass_manager import Lowering, LoweringTarget, Pass, PassManager, Phase
from eqc.compiler.export.operators import refusal
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, Read, is_op, nodes
from eqc.compiler.ir.kinds import Combine, Origin, Role
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.traversal import replace_nodes, transform
from eqc.compiler.rewrite.definitions import Definitions
from eqc.compiler.rewrite.sparse_graphs import restrict_to_edges
from eqc.compiler.rewrite.stabilise.cancellations import avoid_cancellation
from eqc.compiler.rewrite.stabilise.slopes import PLAIN
from eqc.compiler.rewrite.stabilise.transform import take_out_exponents

from . import idioms
from .branches import drop_repeated_guards, move_into_branches
from .draws import hoist_draws
from .edges import on_edges
from .stable import flatten_roots, name_log_sums


def _has_graphs(_: Program, lowering: Lowering) -> bool:
    return bool(lowering.graphs)


_PHASES = {phase.name: phase for phase in pipeline.PIPELINE}
_STABLE = Phase("rewrite", (
    pipeline.NORMALISE, pipeline.DIAGONALS, pipeline.NORMALISE,
    replace(pipeline.ASSOCIATE, when=_has_graphs),  # while no guard is in its way
    Pass("restrict to edges", lambda p, c: restrict_to_edges(p, c.graphs, c.results | varied(p)), _has_graphs),
    Pass("log sums", lambda p, _: name_log_sums(p, varied(p))),
    Pass("cancellation", lambda p, _: avoid_cancellation(p, varied(p), expands_remainders=False)),
    Pass("roots", lambda p, _: flatten_roots(p)),
    Pass("exponents", lambda p, _: take_out_exponents(p, varied(p))),
    pipeline.KRONECKER_FACTORS, pipeline.NORMALISE,
))  # fmt: skip
_TIDY = Phase(
    "optimise",
    (
        pipeline.MERGE,
        pipeline.SEPARATE,
        pipeline.DIAGONALS,
        pipeline.NORMALISE,
        pipeline.ASSOCIATE,
        *(pipeline.CSE, pipeline.PROPAGATE_COPIES) * 2,
    ),
)


def prepared(entry: Entry) -> tuple[Program, dict[str, str]]:
    """Also gives the distribution of each input that is drawn. Classes now count from 0, as arrays hold them."""
    _refuse_iterations(entry.program)
    manager = PassManager(entry, LoweringTarget.EXPORTING)
    manager.run(_PHASES["prepare"])
    manager.program, laws = hoist_draws(manager.program, only_normal=True)  # before a pass can take their formula apart
    for phase in (_STABLE, _PHASES["differentiate"], _TIDY):
        manager.run(phase)
    steps: tuple[Callable[[Program], Program], ...] = (
        _plain_functions, idioms.find_standardising, idioms.find_gelus, idioms.find_softmaxes,
        move_into_branches, lambda p: drop_repeated_guards(p, entry.results), idioms.find_softmaxes,
        idioms.find_argmaxes,
        _from_zero,
    )  # fmt: skip
    program, uniform = hoist_draws(on_edges(manager.program, manager.lowering) if entry.graphs else manager.program)
    for step in steps:
        program = step(program).pruned(entry.results)
    return program, laws | uniform


def _refuse_iterations(program: Program) -> None:
    for equation in program.equations:
        if equation.note in (Origin.QUADRATURE, Origin.INTEGRAND):
            raise refusal("an integral", equation.span, "write it as a sum over fixed points")
        if equation.note == Origin.STEPPING:
            raise refusal("a differential equation", equation.span, "write a fixed number of steps as a recurrence")
    for equation in program.equations:
        if any(is_op(node, ops.SETTLED) for node in nodes(equation.body)):
            what = "a solver (fix, or an argmin over real numbers)"
            raise refusal(what, equation.span, "write a fixed number of its steps as a recurrence")


def _plain_functions(program: Program) -> Program:
    def plain(node: Expr) -> Expr:
        return PLAIN[node.operator](*node.args) if is_op(node, *PLAIN) else node

    return program.with_equations(e.map(lambda expr: transform(expr, plain)) for e in program.equations)


def _from_zero(program: Program) -> Program:
    """Takes each tensor's origin out of its values, and so out of the subscripts that it is used in."""
    definitions = Definitions(program, frozenset())
    origins = {name: tensor.domain.origin for name, tensor in program.tensors.items()}
    origins |= {e.tensor: 0 for e in program.equations if e.op != Combine.ASSIGN}

    def shifted(node: Expr) -> Expr | None:
        if not isinstance(node, Read):
            return None
        read = Read(node.name, *(replace_nodes(subscript, shifted) for subscript in node.args))
        formula = definitions.formula(read) if program.tensors[read.name].role == Role.TEMPORARY else None
        is_position = formula is not None and _is_argmax(formula.as_coeff_Add()[1], program)
        return formula if is_position else read + origins[read.name]

    def outside(node: Expr) -> Expr:
        constant, rest = node.args[0].as_coeff_Add() if is_op(node, ops.INDEX) else (ZERO, node)
        return ops.INDEX(rest) + constant if constant and constant.is_Integer else node

    equations = (e.map(lambda expr: transform(replace_nodes(expr, shifted), outside)) for e in program.equations)
    return program.with_equations(replace(e, body=_less(e.body, origins[e.tensor])) for e in equations)


def _less(body: Expr, origin: Expr) -> Expr:
    if origin and is_op(body, ops.SELECT):
        return ops.select(body.args[0], *(_less(branch, origin) for branch in body.args[1:]))
    return body - origin


def _is_argmax(expr: Expr, program: Program) -> bool:
    own = program.definitions[expr.name] if isinstance(expr, Read) else []
    return any(equation.op in (Combine.ARGMAX, Combine.ARGMIN) for equation in own)
