"""Fewer tensors: sums of contributions become one formula, and a formula that is cheap or used once is inlined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from dataclasses import replace
from functools import partial

from sympy import Add, Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, TRUE, Read, is_leaf, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import COSTLY, conjuncts, select
from eqc.compiler.ir.program import Equation, Program, indices
from eqc.compiler.ir.traversal import replace_reads, substitute

from .digits import has_separable_term
from .normalise import element


def merge(program: Program) -> Program:
    """Add up the contributions to a sum that each give one term to an element."""
    equations: list[Equation] = []
    for name, parts in program.definitions.items():
        tensor, own = program.tensors[name], _in_common_loops(parts)
        simple = [e for e in own if e.op == Combine.SUM and not e.bound and e.covers(tensor)]
        simple = [e for e in simple if not any(is_op(part, ops.EDGE) for part in conjuncts(e.guard))]
        if not 0 < _terms(simple) <= cost_model.MAX_MERGED_TERMS or (
            len(own) > len(simple) and any(e.guard != TRUE for e in simple)
        ):
            equations += own
            continue
        first = simple[0]
        terms = [substitute(select(e.guard, e.body), dict(zip(e.at, first.at, strict=True))) for e in simple]
        whole = replace(
            first,
            body=sum(terms[1:], terms[0]),
            guard=TRUE,
            op=Combine.SUM if len(own) > len(simple) else Combine.ASSIGN,
        )
        equations += [whole, *(equation for equation in own if equation not in simple)]
    return program.with_equations(equations)


def _in_common_loops(own: list[Equation]) -> list[Equation]:
    """Plain sums over the same ranges become one, whose terms may then be shared. Contractions stay apart."""
    joined: list[Equation] = []
    for equation in own:
        recent = range(max(0, len(joined) - cost_model.MAX_MERGED_TERMS), len(joined))
        for position in recent if _is_plain_sum(equation) else ():
            fits = _terms([earlier := joined[position], equation]) <= cost_model.MAX_MERGED_TERMS
            if fits and _is_plain_sum(earlier) and len(earlier.loops) == len(equation.loops):
                renamed = equation.map(partial(substitute, values=_pairing(equation, earlier)))
                if (renamed.at, renamed.loops) == (earlier.at, earlier.loops):
                    joined[position] = replace(earlier, body=earlier.body + renamed.body)
                    break
        else:
            joined.append(equation)
    return joined


def _terms(equations: list[Equation]) -> int:
    return sum(len(Add.make_args(equation.body)) for equation in equations)


def _pairing(equation: Equation, other: Equation) -> dict[Expr, Expr]:
    return dict(zip(indices(equation.loops), indices(other.loops), strict=True))


def _is_plain_sum(equation: Equation) -> bool:
    is_sum = equation.op == Combine.SUM and bool(equation.bound) and equation.guard == TRUE
    return is_sum and any(symbols(read) >= set(indices(equation.loops)) for read in equation.reads)


def inline(program: Program, kept: Container[str], copies_only: bool = False) -> Program:
    """`kept` tensors stay, and so do their reads."""
    uses = Counter(read.name for equation in program.equations for read in equation.reads)
    named = {r.name for e in program.equations for r in (*reads(e.guard), *(e.reads if _needs_operands(e) else ()))}
    pinned = {read.name for e in program.equations if is_op(e.body, ops.PARTIAL) for read in e.reads}
    chosen: dict[str, Equation] = {}

    def expand(read: Read) -> Expr:
        return element(chosen[read.name], read) if read.name in chosen else read

    def expanded(equation: Equation) -> Equation:
        while any(read.name in chosen for read in equation.reads):
            equation = equation.map(lambda expr: replace_reads(expr, expand))
        return equation

    for name in (name for group in components(program.tensors, program.sources) for name in group):
        formula = program.formula(name)
        if (
            formula is None
            or formula.op != Combine.ASSIGN
            or name in kept
            or name in pinned
            or is_op(formula.body, ops.PARTIAL)
        ):
            continue
        formula = expanded(formula)
        if any(read.name == name for read in formula.reads):
            continue
        once = uses[name] == 1 and name not in named and _is_small(formula, program) and _at_no_cost(name, program)
        if is_leaf(formula.body) or (not copies_only and (once or _is_trivial(formula))):
            chosen[name] = formula
            for read in formula.reads:  # they are now read wherever this was
                uses[read.name] += uses[name] - 1
            named |= {read.name for read in formula.reads if name in named}
    return program.with_equations(expanded(equation) for equation in program.equations)


def _is_small(formula: Equation, program: Program) -> bool:
    """One that its reader repeats must be smaller, or a chain of them would double at each link.

    A derivative grows with the square of a formula's depth.
    """
    (reader,) = program.readers[formula.tensor]
    uses, depths = dict[Expr, int](), dict[Expr, int]()
    for node in nodes(reader.body):
        uses[node] = (isinstance(node, Read) and node.name == formula.tensor) + sum(uses[x] for x in node.args)
    for node in nodes(formula.body):
        depths[node] = 0 if is_leaf(node) else 1 + max((depths[x] for x in node.args), default=0)
    return (
        len(depths) < (cost_model.CHEAP_FORMULA if uses[reader.body] > 1 else cost_model.MAX_INLINED_NODES)
        and depths[formula.body] <= cost_model.MAX_INLINED_DEPTH
    )


def _needs_operands(equation: Equation) -> bool:
    return equation.op in PRIMITIVES or equation.op in (Combine.MAX, Combine.MIN)


def _is_trivial(formula: Equation) -> bool:
    """A delta or a mask of indices, a multiple of a scalar, or a Kronecker product, whose factors are far smaller."""
    body = formula.body
    if has_separable_term(body):
        parts = list(nodes(body))
        return len(parts) < cost_model.MAX_INLINED_NODES and not any(is_op(node, *COSTLY) for node in parts)
    if is_op(body, ops.SELECT) and not reads(body.args[0]) and all(is_leaf(x) or not reads(x) for x in body.args[1:]):
        return all(not node.is_Atom or node.is_integer or not symbols(node) or node == INFINITY for node in nodes(body))
    plain = all(node.is_Atom or node.is_Mul or node.is_Pow or isinstance(node, Read) for node in nodes(body))
    return (
        plain
        and len(reads(body)) < 2
        and symbols(body).isdisjoint(formula.at)
        and len(list(nodes(body))) <= cost_model.CHEAP_FORMULA
    )


def _at_no_cost(name: str, program: Program) -> bool:
    """Does its one reader take each element at most once?"""
    (reader,) = program.readers[name]
    read = next(read for read in reader.reads if read.name == name)
    every = all(loop.index in symbols(read) or loop.size == 1 for loop in reader.loops)
    return every and volume(reader.loops) <= volume(program.tensors[name].axes)
