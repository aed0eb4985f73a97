"""The middle of the compiler, in order.

    (elaborate)  text → Program with symbolic sizes
    (fixing)     sizes get values, ranges are checked, ragged families are split, and rules become assignments
    (entries)    one thing to compute; evaluation bars and the step's lines become copies of equations
    lower        turn failures into checks, stabilise, then differentiate, then simplify

Copies are made before anything is rewritten, and a name that is differentiated by is never looked through: once
log π is stabilised, L no longer reads π. Stabilising comes before differentiating, so that gradients are stable too.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from sympy import Expr, Rational

from .calculus.differentiate import differentiate_innermost, requests, varied
from .calculus.implicit import drop_unused_steps
from .calculus.jumps import refuse_random_jumps
from .calculus.points import mend_points
from .calculus.ranks import guard_ranks
from .calculus.spectral import smooth_matrix_functions
from .cases import guard_cases
from .emit.support.common import FAILED
from .entries import Entry
from .exactness import guard_whole_numbers
from .failures import Reason, watch, without_failures
from .matrix_checks import mark_primitives, unmark_primitives
from .program import Program
from .rewrite.associate import associate
from .rewrite.diagonals import store_diagonals
from .rewrite.factor import factor, name_costly
from .rewrite.graphs import restrict_to_edges, store_on_edges
from .rewrite.inline import inline, merge
from .rewrite.logistic import share_exponentials
from .rewrite.normalise import normalise
from .rewrite.scans import scans
from .rewrite.share import share
from .rewrite.stabilise import stabilise
from .scalars import ONE, ROUNDING, ZERO, is_op, transform

Pass = Callable[[Program], Program]


def stages(entry: Entry, left_out: Container[str] = ()) -> Iterator[tuple[str, Entry]]:
    """The entry after each pass. The last has no requests left."""

    def current() -> Program:
        return entry.program

    reasons: list[Reason] = []
    for name, rewrite in _passes(entry, current, reasons):
        program = entry.program if name in left_out else rewrite(entry.program)
        outputs = {**entry.outputs, FAILED: FAILED} if FAILED in program.tensors else entry.outputs
        entry = replace(entry, outputs=outputs, reasons=tuple(reasons)).with_program(program)
        yield name, entry


def _passes(entry: Entry, current: Callable[[], Program], reasons: list[Reason]) -> Iterator[tuple[str, Pass]]:
    results = frozenset([*entry.results, FAILED])
    graphs = {n: (entry.program.tensors[n], count) for n, count in entry.graphs.items() if n in entry.program.tensors}
    table: dict[str, Pass] = {
        "normalise": normalise,
        "jumps": refuse_random_jumps,
        "points": mend_points,
        "guard": lambda program: _guarded(program, entry),
        "watch": lambda program: watch(program, results, reasons) if entry.digits else without_failures(program),
        "unmark": unmark_primitives,
        "spectral": smooth_matrix_functions,
        "implicit": lambda program: drop_unused_steps(program, results - {FAILED}),
        "diagonals": lambda program: store_diagonals(program, varied(program), results),
        "ranks": guard_ranks if entry.digits else lambda program: program,
        "restrict": lambda program: restrict_to_edges(program, graphs, results | varied(program)),
        "stabilise": lambda program: stabilise(program, varied(program), bool(entry.commits) or not entry.digits),
        "scans": scans,
        "merge": merge,
        "inline": lambda program: inline(program, results | varied(program)),
        "copies": lambda program: inline(program, results | varied(program), copies_only=True),
        "share": lambda program: share(program, varied(program)),
        "factor": factor,
        "associate": lambda program: associate(program, results | varied(program) | _constants(program, entry)),
        "name": name_costly,
        "differentiate": differentiate_innermost,
        "unstop": _without_stops,
        "logistic": share_exponentials,
        "edges": lambda program: store_on_edges(program, graphs, results),
    }

    def run(names: str) -> Iterator[tuple[str, Pass]]:
        yield from ((name, table[name]) for name in names.split())

    def tidy() -> Iterator[tuple[str, Pass]]:
        before = None
        while before != (before := len(current().equations)):
            yield from run("normalise merge inline share")

    yield from run("jumps points implicit guard watch unmark normalise diagonals ranks normalise")
    yield from run("restrict " * bool(graphs) + "stabilise watch normalise scans")
    while requests(current()):
        yield from tidy()
        yield from run("diagonals normalise spectral factor associate name share copies share copies factor")
        yield from run("differentiate watch unmark normalise diagonals")
    yield from run("unstop")
    yield from tidy()
    yield from run(
        "logistic diagonals normalise factor" + " normalise edges merge" * bool(graphs) + " name share copies"
    )
    yield from tidy()
    yield from run("factor merge copies associate")


def _guarded(program: Program, entry: Entry) -> Program:
    """Past 2⁵³ no format is exact, and an output is handed over as the real number that it then is."""
    rounding = {ROUNDING: Rational(1, 2 ** (entry.digits or 53))}
    program = program.with_equations(equation.substitute(rounding) for equation in program.equations)
    if entry.digits is None:
        return program
    exact = entry.results if entry.digits < 53 else entry.commits.values()
    return mark_primitives(guard_whole_numbers(guard_cases(program), exact, entry.digits))


def _constants(program: Program, entry: Entry) -> frozenset[str]:
    """What training computes only once."""
    changing = [name for name, tensor in program.tensors.items() if name in entry.commits or tensor.examples]
    return frozenset(program.tensors.keys() - program.descendants(changing) if entry.commits else ())


def _without_stops(program: Program) -> Program:
    """Nothing more will be differentiated, so `sg` and the marks that refuse a derivative mean nothing."""

    def unmarked(node: Expr) -> Expr:
        if is_op(node, "unfollowed"):
            return ZERO
        return node.args[0] if is_op(node, "sg", "implicit") else ONE if is_op(node, "once") else node

    return program.with_equations(e.map(lambda expr: transform(expr, unmarked)) for e in program.equations)


def lower(entry: Entry, keep_names: bool = False) -> Entry:
    """With `keep_names` it is slower, but each of the user's equations stays one of its own."""
    *_, (_, last) = stages(entry, ("inline", "copies", "share") if keep_names else ())
    return last
