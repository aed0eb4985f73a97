"""The middle of the compiler, as a table: an entry in, the same entry with no requests left out.

Copies are made before anything is rewritten, and a name that is differentiated by is never looked through: once
log π is stabilised, L no longer reads π. Stabilising comes before differentiating, so that gradients are stable too.
"""

from __future__ import annotations

from collections.abc import Callable

from sympy import Rational

from eqc.compiler.autodiff.implicit import drop_unused_steps
from eqc.compiler.autodiff.jumps import refuse_random_jumps
from eqc.compiler.autodiff.markers import drop_markers
from eqc.compiler.autodiff.method_checks import aim_tangents, answer_solvers, answer_tangents
from eqc.compiler.autodiff.rank_changes import guard_ranks
from eqc.compiler.autodiff.removable import mend_points
from eqc.compiler.autodiff.reverse import differentiate_innermost, requests, tangents, varied
from eqc.compiler.autodiff.spectral import smooth_matrix_functions
from eqc.compiler.guard.cases import guard_cases
from eqc.compiler.guard.exactness import guard_integers
from eqc.compiler.guard.failures import watch, without_failures
from eqc.compiler.guard.matrices import mark_primitives, unmark_primitives
from eqc.compiler.ir.expr import ROUNDING, Stage
from eqc.compiler.ir.program import Program
from eqc.compiler.kernel_lib.kinds import FAILED
from eqc.compiler.rewrite.diagonals import store_diagonals
from eqc.compiler.rewrite.kronecker_factors import apply_to_factors
from eqc.compiler.rewrite.low_rank import distribute_low_rank
from eqc.compiler.rewrite.masks import masks_to_guards
from eqc.compiler.rewrite.scans import scans
from eqc.compiler.rewrite.sparse_graphs import restrict_to_edges, store_on_edges
from eqc.compiler.rewrite.stabilise.logistic import share_exponentials
from eqc.compiler.rewrite.stabilise.transform import stabilise
from eqc.compiler.simplify.contraction_order import associate, is_outer_product
from eqc.compiler.simplify.cse import cse
from eqc.compiler.simplify.digits import has_separable_term
from eqc.compiler.simplify.factor import factor, name_costly
from eqc.compiler.simplify.inline import inline, merge
from eqc.compiler.simplify.normalise import normalise
from eqc.compiler.simplify.separation import separate

from .entry_points import Entry
from .pass_manager import Lowering, LoweringTarget, Pass, PassManager, Phase, Repeat


def _plain(name: str, run: Callable[[Program], Program]) -> Pass:
    return Pass(name, lambda program, _: run(program))


def _has_checks(_: Program, lowering: Lowering) -> bool:
    return lowering.target.has_checks


def _has_no_checks(_: Program, lowering: Lowering) -> bool:
    return not lowering.target.has_checks


def _may_drop_names(_: Program, lowering: Lowering) -> bool:
    return lowering.target is not LoweringTarget.TRACING


def _has_graphs(_: Program, lowering: Lowering) -> bool:
    return bool(lowering.graphs)


def _has_derivatives(program: Program, _: Lowering) -> bool:
    return bool(requests(program) or tangents(program))


def _is_whole(_: Program, lowering: Lowering) -> bool:
    """It will not be divided into positions, which a scan in blocks would mix."""
    return not lowering.entry.refreshed


def _may_drop_masked_terms(program: Program, lowering: Lowering) -> bool:
    """A term that is 0 may have a derivative that is not."""
    return not (_is_whole(program, lowering) or _has_derivatives(program, lowering))


def _has_kronecker_products(program: Program, _: Lowering) -> bool:
    return any(has_separable_term(equation.body) for equation in program.equations)


def _with_rounding(program: Program, lowering: Lowering) -> Program:
    rounding = {ROUNDING: Rational(1, 2**lowering.target.digits)}
    return program.with_equations(equation.substitute(rounding) for equation in program.equations)


def _guard_exactness(program: Program, lowering: Lowering) -> Program:
    """Past 2⁵³ no format is exact, and an output is handed over as the real number that it then is."""
    entry, digits = lowering.entry, lowering.target.digits
    return guard_integers(program, entry.results if digits < 53 else entry.commits.values(), digits)


def _associate(program: Program, lowering: Lowering) -> Program:
    """What training computes only once stays as it is, unless its factors are cheaper to read than it is."""
    written = {*lowering.entry.commits, *lowering.entry.refreshed}
    changing = [name for name, tensor in program.tensors.items() if name in written or tensor.examples]
    constant = frozenset(program.tensors.keys() - program.descendants(changing) if written else ())
    outer = {equation.tensor for equation in program.equations if is_outer_product(equation)}
    return associate(program, lowering.kept(program) | (constant - outer))


NORMALISE = _plain("normalise", normalise)
MERGE = _plain("merge", merge)
INLINE = Pass("inline", lambda p, c: inline(p, c.kept(p)), _may_drop_names)
PROPAGATE_COPIES = Pass("propagate copies", lambda p, c: inline(p, c.kept(p), copies_only=True), _may_drop_names)
CSE = Pass("cse", lambda p, _: cse(p, varied(p)), _may_drop_names)
SEPARATE = _plain("separate", separate)
KRONECKER_FACTORS = Pass("kronecker factors", lambda p, _: apply_to_factors(p, varied(p)))
FACTOR = _plain("factor", factor)
NAME_COSTLY = _plain("name costly", name_costly)
ASSOCIATE = Pass("contraction order", _associate)
DIAGONALS = Pass("diagonals", lambda p, c: store_diagonals(p, varied(p), c.results))
UNMARK_MATRICES = _plain("unmark matrices", unmark_primitives)
FAILURES = Phase("failures", (
    Pass("report failures", lambda p, c: watch(p, c.results, c.reasons), _has_checks),
    Pass("drop failures", lambda p, _: without_failures(p), _has_no_checks),
))  # fmt: skip
SIMPLIFY = Phase("simplify", (NORMALISE, MERGE, INLINE, SEPARATE, CSE), repeat=Repeat.TO_FIXED_POINT)

PIPELINE = (
    Phase("prepare", (
        _plain("random jumps", refuse_random_jumps),
        _plain("removable points", mend_points),
        Pass("implicit steps", lambda p, c: drop_unused_steps(p, c.results - {FAILED})),
        Pass("aim tangents", lambda p, c: aim_tangents(p, c.target.has_checks)),
        _plain("solvers' checks", answer_solvers),
        Pass("rounding", _with_rounding),
        KRONECKER_FACTORS,
    )),
    Phase("guard", (
        Pass("cases", lambda p, _: guard_cases(p), _has_checks),
        Pass("integers", _guard_exactness, _has_checks),
        Pass("matrices", lambda p, _: mark_primitives(p), _has_checks),
        FAILURES, UNMARK_MATRICES,
    )),
    Phase("rewrite", (
        NORMALISE, DIAGONALS,
        Pass("rank changes", lambda p, _: guard_ranks(p), _has_checks),
        NORMALISE,
        Pass("restrict to edges", lambda p, c: restrict_to_edges(p, c.graphs, c.kept(p)), _has_graphs),
        Pass("masks", lambda p, _: masks_to_guards(p), _may_drop_masked_terms),
        Pass("stabilise", lambda p, c: stabilise(p, varied(p), bool(c.entry.commits) or not c.target.has_checks)),
        KRONECKER_FACTORS, FAILURES, NORMALISE,
        Pass("scans", lambda p, _: scans(p), _is_whole),
        Pass("low rank", lambda p, _: distribute_low_rank(p, varied(p))),
        Pass("contraction order", _associate, _has_kronecker_products),  # while each of those is still one operand
    )),
    Phase("differentiate", (
        SIMPLIFY, DIAGONALS, NORMALISE,
        _plain("spectral functions", smooth_matrix_functions),
        FACTOR, ASSOCIATE, NAME_COSTLY, CSE, PROPAGATE_COPIES, CSE, PROPAGATE_COPIES, FACTOR,
        _plain("forward mode", answer_tangents),
        _plain("reverse mode", differentiate_innermost),
        FAILURES, UNMARK_MATRICES, NORMALISE, DIAGONALS,
    ), _has_derivatives, Repeat.WHILE),
    Phase("finish derivatives", (_plain("drop markers", drop_markers),), reaches=Stage.DIFFERENTIATED),
    Phase("optimise", (
        SIMPLIFY,
        _plain("logistic", share_exponentials),
        DIAGONALS, NORMALISE, FACTOR,
        Phase("sparse graphs", (
            NORMALISE, Pass("store on edges", lambda p, c: store_on_edges(p, c.graphs, c.results)), MERGE,
        ), _has_graphs),
        NAME_COSTLY, CSE, PROPAGATE_COPIES, SIMPLIFY, FACTOR, MERGE, PROPAGATE_COPIES, ASSOCIATE,
    ), reaches=Stage.LOWERED),
)  # fmt: skip


def lower(entry: Entry, target: LoweringTarget = LoweringTarget.FLOAT64, until: Stage = Stage.LOWERED) -> Entry:
    """It goes on from the entry's own stage."""
    manager = PassManager(entry, target)
    ends = {Stage.ENTRY: 0} | {phase.reaches: k + 1 for k, phase in enumerate(PIPELINE) if phase.reaches}
    for phase in PIPELINE[ends[entry.stage] : ends[until]]:
        manager.run(phase)
    return manager.entry
